//! TENO's choice of stencils for one family of waves at one face.

use bytemuck::{Pod, Zeroable};
use eider_core::geometry::MAX_FACES;
use eider_core::math::{max, min};

/// A cell is troubled above this variance of relative differences in density or pressure.
pub const TROUBLED_VARIANCE: f64 = 1e-3;

/// Indicators are relative to the local state, so this does not depend on the units.
const EPSILON: f64 = 1e-12;
/// The variance at which the cut-off is strictest.
const SHOCKED_VARIANCE: f64 = 1e-2;

/// The smoothness indicator of a sector that could not be fitted.
pub const MISSING: f64 = f64::INFINITY;
/// The bit for the central stencil. Bit `f` stands for the sector of face `f`, and a choice with
/// no bit set means the cell's mean.
pub const CENTRAL: u32 = 1 << MAX_FACES;

/// A cell that the smooth pass could not finish.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Troubled {
    pub batch_slot: usize,
    pub variance: f64,
}

/// Slides from 1e-10 in barely troubled cells to 1e-6 at shocks, evenly in its logarithm.
#[inline(always)]
pub fn cut_off(variance: f64) -> f64 {
    let severity = (variance - TROUBLED_VARIANCE) / (SHOCKED_VARIANCE - TROUBLED_VARIANCE);
    libm::exp(core::f64::consts::LN_10 * (4.0 * min(max(severity, 0.0), 1.0) - 10.0))
}

/// The central stencil if its weight passes the cut-off, else the sectors that pass among themselves.
#[inline(always)]
pub fn choose(central: f64, sectors: [f64; MAX_FACES], cut_off: f64) -> u32 {
    let mut best = MISSING;
    for indicator in sectors {
        best = min(indicator, best);
    }
    if best == MISSING {
        return 0;
    }
    // Weights are (indicator + epsilon)^-6, taken relative to the best so as not to overflow.
    let weight = |indicator: f64| {
        let ratio = min((best + EPSILON) / (indicator + EPSILON), 1e6);
        let cube = ratio * ratio * ratio;
        cube * cube
    };
    let (mut weights, mut total) = ([0.0; MAX_FACES], 0.0);
    for face in 0..MAX_FACES {
        if sectors[face] != MISSING {
            weights[face] = weight(sectors[face]);
            total += weights[face];
        }
    }
    if weight(central) >= cut_off * (total + weight(central)) {
        return CENTRAL;
    }
    let mut choice = 0;
    for face in 0..MAX_FACES {
        choice |= u32::from(weights[face] >= cut_off * total) << face;
    }
    choice
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stencils_that_cross_a_jump_are_left_out() {
        let sectors = |left, right| [left, right, MISSING, MISSING, MISSING, MISSING];
        assert_eq!(choose(1e-4, sectors(1e-4, 2e-4), 1e-6), CENTRAL);
        assert_eq!(choose(0.0, sectors(0.0, 0.0), 1e-6), CENTRAL);
        assert_eq!(choose(0.3, sectors(1e-4, 1.0), 1e-6), 0b01);
        assert_eq!(choose(0.3, sectors(1e-4, 2e-4), 1e-6), 0b11);
        assert_eq!(choose(0.3, sectors(MISSING, MISSING), 1e-6), 0);
    }

    #[test]
    fn the_cut_off_slides_between_its_ends() {
        for (variance, expected) in [
            (0.0, 1e-10),
            (1e-3, 1e-10),
            (5.5e-3, 1e-8),
            (1e-2, 1e-6),
            (9.0, 1e-6),
        ] {
            assert!((cut_off(variance) / expected - 1.0).abs() < 1e-12);
        }
    }
}
