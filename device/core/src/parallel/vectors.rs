//! Which of a CPU's vector instructions the kernels use. The choice never changes the bits.

use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vectors {
    /// What every processor of its kind has.
    Baseline,
    Avx2,
    Avx512,
}

impl Vectors {
    pub const BY_NAME: [(&str, Self); 3] = [
        ("baseline", Self::Baseline),
        ("avx2", Self::Avx2),
        ("avx512", Self::Avx512),
    ];
    /// To compile sooner, a debug build for x86 has AVX2 alone.
    pub const ALL_ARE_BUILT: bool = !cfg!(debug_assertions);

    /// The best that the processor has, up to that which `EIDER_VECTORS` names.
    pub fn chosen() -> Self {
        static CHOSEN: LazyLock<Vectors> = LazyLock::new(|| {
            let best = Vectors::best();
            if cfg!(target_arch = "x86_64") && !Vectors::ALL_ARE_BUILT {
                assert!(
                    best >= Vectors::Avx2,
                    "a debug build needs AVX2: build with --release"
                );
                return Vectors::Avx2;
            }
            let wanted = std::env::var_os("EIDER_VECTORS").unwrap_or_default();
            let named = Vectors::BY_NAME
                .into_iter()
                .find(|(name, _)| wanted == *name);
            named.map_or(best, |(_, most)| best.min(most))
        });
        *CHOSEN
    }

    pub fn name(self) -> &'static str {
        Self::BY_NAME[self as usize].0
    }

    fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::is_x86_feature_detected as has;
            if has!("avx2") && has!("fma") {
                let is_wide = has!("avx512f") && has!("avx512dq") && has!("avx512vl");
                return if is_wide { Self::Avx512 } else { Self::Avx2 };
            }
        }
        Self::Baseline
    }
}
