//! How one kernel body runs on both a GPU and a CPU.
//!
//! A kernel is written as phases, each a loop over lanes or tasks, with barriers between them.
//! On the GPU a thread takes its own turn of each loop; on the CPU one thread takes every turn.
//! `gpu` and `cpu` give the same primitives, and nothing else knows which is in use.

#[cfg_attr(target_arch = "nvptx64", path = "gpu.rs")]
#[cfg_attr(not(target_arch = "nvptx64"), path = "cpu.rs")]
#[doc(hidden)]
pub mod target;

mod kernel;
mod registry;
mod team;
#[cfg(not(target_arch = "nvptx64"))]
mod vectors;
mod view;
mod warp;

pub use kernel::{Kernel, TeamShape, is_skipped};
pub use target::{HELD_LANES, VECTOR_WIDTH, afresh, rolled, run_inlay, unzip, unzip_groups};
pub use team::Team;
#[cfg(not(target_arch = "nvptx64"))]
pub use vectors::Vectors;
pub use view::View;
pub use warp::{GROUPS, Lane, Lanes, PARTS, WARP, Warp};

/// [`unzip_groups`] for any processor's registers.
#[inline(always)]
pub fn unzip_run(pairs: [[f64; 2]; GROUPS]) -> [[f64; GROUPS]; 2] {
    // SAFETY: it does not take them to be wide.
    unsafe { unzip_groups::<false>(pairs) }
}

/// A loop of up to 11 turns, written out. The compiler would keep a long one rolled, with its arrays in memory.
#[macro_export]
macro_rules! unrolled {
    ($count:expr, |$index:ident| $body:expr) => {
        $crate::unrolled!($count, $index, $body, 0 1 2 3 4 5 6 7 8 9 10)
    };
    ($count:expr, $index:ident, $body:expr, $($turn:literal)*) => {{
        const { assert!($count <= 11) };
        $(if let Some($index) = $crate::parallel::turn($turn, $count) {
            $body;
        })*
    }};
}

#[doc(hidden)]
#[inline(always)]
pub fn turn(index: usize, count: usize) -> Option<usize> {
    (index < count).then_some(index)
}
