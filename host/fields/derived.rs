//! Fields that output works out only when they are asked for.

use eider_core::math::{Vector, length};

use super::names::Needs;
use super::{CellData, Readout};

pub const MACH: &str = "mach";
pub const HEAT_RELEASE: &str = "heat_release";
pub const MIXTURE_FRACTION: &str = "mixture_fraction";
pub const CURRENT: &str = "current";
const VORTICITY: &str = "vorticity";
const Q_CRITERION: &str = "q_criterion";
const SCHLIEREN: &str = "schlieren";

pub const DERIVED: [(&str, Needs); 7] = [
    (MACH, Needs::Nothing),
    (VORTICITY, Needs::Nothing),
    (Q_CRITERION, Needs::Nothing),
    (SCHLIEREN, Needs::Nothing),
    (HEAT_RELEASE, Needs::Reactions),
    (MIXTURE_FRACTION, Needs::Streams),
    (CURRENT, Needs::Magnetism),
];

/// Those of a cell's density and of each component of its velocity.
pub type Gradients = [Vector; 4];

/// Of the vector whose components have these gradients.
pub fn curl(gradients: &[Vector]) -> Vector {
    [(2, 1), (0, 2), (1, 0)].map(|(one, other)| gradients[one][other] - gradients[other][one])
}

impl Readout {
    /// Whether one of these fields needs the cells' neighbours.
    pub fn needs_gradients(names: &[String]) -> bool {
        (names.iter()).any(|name| [VORTICITY, Q_CRITERION, SCHLIEREN, CURRENT].contains(&&**name))
    }

    pub fn derive_from(&mut self, gradients: &[Gradients]) {
        // Half of the rotation's square less the strain's.
        let q_criterion = |[_, velocity @ ..]: &Gradients| {
            let products = (0..9).map(|at| velocity[at / 3][at % 3] * velocity[at % 3][at / 3]);
            -0.5 * products.sum::<f64>()
        };
        let cells = gradients.iter();
        self.further.extend([
            CellData::vectors(VORTICITY, cells.clone().map(|cell| curl(&cell[1..]))),
            CellData::numbers(Q_CRITERION, cells.clone().map(q_criterion)),
            CellData::numbers(SCHLIEREN, cells.map(|cell| length(cell[0]))),
        ]);
    }

    /// Given each cell's ratio of specific heats.
    pub fn derive_mach(&mut self, gamma: impl Fn(usize) -> f64) {
        let cells = self.states.iter().enumerate();
        let mach =
            cells.map(|(cell, state)| length(state.velocity) / (gamma(cell) * state.rt()).sqrt());
        self.further.push(CellData::numbers(MACH, mach));
    }
}
