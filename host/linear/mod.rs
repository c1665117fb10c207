//! Solves sparse linear systems on a device, with the same bits on any number of ranks.
//!
//! It knows no physics: a system is a block for each cell and for each of its neighbours.

mod fetch;
mod gmres;
mod graph;
mod hierarchy;
mod multigrid;
#[cfg(test)]
mod tests;

pub use gmres::{Gmres, Vectors};
pub use hierarchy::{Coupling, Pattern};
pub use multigrid::Multigrid;

use eider_core::parallel::Kernel;

use crate::backend::{Bind, Launch, Work};

/// How many unknowns a row has.
#[derive(Clone, Copy)]
pub struct Unknowns {
    /// Two more than this are coupled.
    pub dimension: usize,
    pub separate: usize,
}

impl Unknowns {
    pub fn count(self) -> usize {
        self.dimension + 2 + self.separate
    }

    /// The numbers of a block.
    pub fn block_width(self) -> usize {
        (self.dimension + 2).pow(2) + self.separate
    }
}

/// This module makes every array that its kernels take, and every index into them.
fn launch<A: Sync + 'static>(kernel: Kernel<A>, arguments: &impl Bind<A>, items: usize) -> Launch {
    // SAFETY: as above.
    unsafe { Launch::new("linear solver", kernel, arguments, items) }
}

fn work<A: Sync + 'static>(kernel: Kernel<A>, arguments: &impl Bind<A>, items: usize) -> Work {
    launch(kernel, arguments, items).into()
}
