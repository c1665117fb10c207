//! Stepping through time. It knows nothing of what a residual is made of.

mod explicit;
mod timekeeper;

pub use explicit::{Explicit, SSPRK3};
pub use timekeeper::Timekeeper;

use crate::backend::Timing;
use crate::error::Result;

/// Its methods are collective, and leave the timekeeper with the clock as it then is.
pub trait Integrator {
    /// Makes this many attempts at a step, and waits for them. Those after a stop do nothing.
    fn advance(&self, time: &mut Timekeeper, attempts: u64) -> Result<()>;
    /// Makes one attempt, and times each kernel.
    fn profile(&self, time: &mut Timekeeper) -> Result<Vec<Timing>>;
}
