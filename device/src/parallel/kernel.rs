//! A kernel body made ready to launch on either processor.

use core::ops::Range;

use super::{View, WARP};

/// What one team of a kernel needs, and how much it does.
#[derive(Clone, Copy, Debug)]
pub struct TeamShape {
    pub lanes: usize,
    pub scratch_words: usize,
    pub items: usize,
    /// The most registers that a GPU thread may use. Fewer let more threads run at once.
    pub registers: usize,
}

impl TeamShape {
    /// One item for each lane.
    pub const THREADS: Self = Self {
        lanes: 128,
        scratch_words: 0,
        items: 128,
        registers: 255,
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

    pub const fn with_registers(self, registers: usize) -> Self {
        Self { registers, ..self }
    }
}

/// One instance of a kernel that takes the `#[repr(C)]` arguments `A`.
pub struct Kernel<A> {
    /// The name of its PTX entry: the Rust function's, then the dimension and order.
    pub name: &'static str,
    pub shape: TeamShape,
    /// Runs a range of the teams, given how many there are in all and one team's scratch.
    pub run_on_cpu: fn(&A, Range<usize>, usize, View<f64>),
}

/// Compiles a function, with all that it inlines, for each family of CPU vector instructions, and
/// picks one at run time. Without them every fused multiply-add would be a library call.
macro_rules! vectorised {
    ($function:item) => {
        #[cfg_attr(
            target_arch = "x86_64",
            multiversion::multiversion(targets(
                "x86_64+avx512f+avx512dq+avx512vl+fma",
                "x86_64+avx2+fma"
            ))
        )]
        $function
    };
}
pub(crate) use vectorised;

/// Makes the PTX entry and the CPU loop of a kernel body, and gives its [`Kernel`].
macro_rules! instance {
    ($name:expr, $arguments:ty, $body:expr, $shape:expr) => {{
        use $crate::parallel::{Kernel, Team, TeamShape, View};
        const SHAPE: TeamShape = $shape;

        #[cfg(target_arch = "nvptx64")]
        #[unsafe(export_name = $name)]
        extern "ptx-kernel" fn entry(arguments: $arguments) {
            $body(&arguments, $crate::parallel::target::enter::<{ SHAPE.registers }>(SHAPE));
        }

        $crate::parallel::vectorised! {
            fn run_on_cpu(arguments: &$arguments, teams: core::ops::Range<usize>, count: usize, scratch: View<f64>) {
                for index in teams {
                    $body(arguments, Team { index, count, shape: SHAPE, scratch });
                }
            }
        }

        Kernel { name: $name, shape: SHAPE, run_on_cpu }
    }};
}
pub(crate) use instance;
