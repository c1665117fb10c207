//! What a flow hands to the chemistry.

use crate::parallel::View;

/// Adiabatic reactors of constant volume, which are advanced in place.
///
/// A cell's results depend only on its own densities, temperature, span and step. Its mass, elements
/// and energy are kept to round-off, and no density comes back negative.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Batch {
    /// Partial densities, at `species * stride + cell`. Negative ones count as zero.
    pub densities: View<f64>,
    pub stride: usize,
    pub temperatures: View<f64>,
    /// The time to advance each cell by. Zero leaves it untouched, as being too cold does.
    pub spans: View<f64>,
    /// The step size to try first, or zero for none. It comes back as the one to try next time.
    pub steps: View<f64>,
    /// The steps that each cell last tried. This only orders the work.
    pub costs: View<u32>,
    /// Comes back as 1 for a cell that could not be advanced, which keeps its state, else as 0.
    pub failures: View<u32>,
}
