//! A kernel body made ready to launch on either processor.

use core::ops::Range;

use super::{View, WARP};

/// What one team of a kernel needs, and how much it does.
#[derive(Clone, Copy, Debug)]
pub struct TeamShape {
    pub lanes: usize,
    /// A launch may raise it, for a kernel whose arguments say how much it takes.
    pub scratch_words: usize,
    pub items: usize,
    /// The most registers that a GPU thread may use. Fewer let more threads run at once.
    pub registers: usize,
    /// Whether it has an AVX-512 copy. One that works a value at a time would only be slower to compile.
    pub is_wide: bool,
}

impl TeamShape {
    /// One item for each lane.
    pub const THREADS: Self = Self {
        lanes: 128,
        scratch_words: 0,
        items: 128,
        registers: 255,
        is_wide: true,
    };

    /// One item for each warp.
    pub const fn warps(count: usize, scratch_words_each: usize) -> Self {
        Self {
            lanes: count * WARP,
            scratch_words: count * scratch_words_each,
            items: count,
            ..Self::THREADS
        }
    }

    pub const fn narrow(self) -> Self {
        Self {
            is_wide: false,
            ..self
        }
    }

    pub const fn with_registers(self, registers: usize) -> Self {
        Self { registers, ..self }
    }
}

/// One instance of a kernel that takes the `#[repr(C)]` arguments `A`.
pub struct Kernel<A> {
    /// The name of its PTX entry: the Rust function's, then the dimension and order.
    pub name: &'static str,
    pub shape: TeamShape,
    /// Runs a range of the teams, given how many there are in all and one team's scratch. The
    /// arguments must keep the contract of [`View::new`].
    pub run_on_cpu: unsafe fn(&A, Range<usize>, usize, View<f64>),
}

impl<A> Kernel<A> {
    /// For a kernel whose arguments say how much scratch it takes.
    pub fn with_scratch(mut self, words: usize) -> Self {
        self.shape.scratch_words = words;
        self
    }
}

/// Whether a kernel's name holds one of the comma-separated words in `EIDER_SKIP_KERNELS`. Work on
/// a few kernels goes faster when the others are not compiled.
#[doc(hidden)]
pub const fn is_skipped(name: &str) -> bool {
    let Some(words) = option_env!("EIDER_SKIP_KERNELS") else {
        return false;
    };
    let (words, name) = (words.as_bytes(), name.as_bytes());
    let (mut word, mut place, mut matched) = (0, 0, 0);
    while word < words.len() {
        let is_whole = word + matched == words.len() || words[word + matched] == b',';
        if is_whole && matched > 0 {
            return true;
        } else if is_whole || place == name.len() {
            while word < words.len() && words[word] != b',' {
                word += 1;
            }
            (word, place, matched) = (word + 1, 0, 0);
        } else if place + matched < name.len() && name[place + matched] == words[word + matched] {
            matched += 1;
        } else {
            (place, matched) = (place + 1, 0);
        }
    }
    false
}

/// Compiles a function, with all that it inlines, for each family of a CPU's vector instructions,
/// and calls that of `Vectors::chosen`. Without them every fused multiply-add would be a library
/// call. The body may use the constant `HAS_WIDE_REGISTERS`, and `wide if` may leave AVX-512 out.
#[macro_export]
macro_rules! vectorised {
    ($(#[$note:meta])* $visibility:vis fn $name:ident($($argument:ident: $kind:ty),*) $(-> $result:ty)? $body:block $(wide if $is_wide:expr)?) => {
        $(#[$note])*
        $visibility fn $name($($argument: $kind),*) $(-> $result)? {
            #[allow(dead_code)]
            const HAS_WIDE_REGISTERS: bool = false;
            #[cfg(not(target_arch = "x86_64"))]
            return $body;

            #[cfg(target_arch = "x86_64")]
            {
                #[target_feature(enable = "avx512f,avx512dq,avx512vl,fma")]
                fn avx512($($argument: $kind),*) $(-> $result)? {
                    #[allow(dead_code)]
                    const HAS_WIDE_REGISTERS: bool = true;
                    if const { true $(&& $is_wide)? } $body else { avx2($($argument),*) }
                }
                #[target_feature(enable = "avx2,fma")]
                fn avx2($($argument: $kind),*) $(-> $result)? $body
                #[inline(never)]
                fn baseline($($argument: $kind),*) $(-> $result)? $body

                use $crate::parallel::Vectors;
                // SAFETY: `chosen` gives only what the processor has.
                match Vectors::chosen() {
                    Vectors::Avx512 if Vectors::ALL_ARE_BUILT => unsafe { avx512($($argument),*) },
                    Vectors::Baseline if Vectors::ALL_ARE_BUILT => baseline($($argument),*),
                    _ => unsafe { avx2($($argument),*) },
                }
            }
        }
    };
}

/// Makes the PTX entry and the CPU loop of a kernel body, and gives its [`Kernel`].
#[macro_export]
macro_rules! instance {
    ($name:expr, $arguments:ty, $body:expr, $shape:expr) => {{
        use $crate::parallel::{Kernel, Team, TeamShape, View};
        const SHAPE: TeamShape = $shape;

        #[inline(always)]
        fn run(arguments: &$arguments, team: Team) {
            if const { $crate::parallel::is_skipped($name) } {
                panic!("EIDER_SKIP_KERNELS left this kernel out of the build");
            } else {
                $body(arguments, team);
            }
        }

        #[cfg(target_arch = "nvptx64")]
        #[unsafe(export_name = $name)]
        extern "ptx-kernel" fn entry(arguments: $arguments) {
            // SAFETY: the host launches it with this shape.
            run(&arguments, unsafe { $crate::parallel::target::enter::<{ SHAPE.registers }>(SHAPE) });
        }

        $crate::vectorised! {
            fn run_on_cpu(arguments: &$arguments, teams: core::ops::Range<usize>, count: usize, scratch: View<f64>) {
                for index in teams {
                    run(arguments, Team { index, count, shape: SHAPE, scratch, has_wide_registers: HAS_WIDE_REGISTERS });
                }
            } wide if SHAPE.is_wide
        }

        Kernel { name: $name, shape: SHAPE, run_on_cpu }
    }};
}
