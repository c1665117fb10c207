//! Turns what a state says of its turbulence into a model's variables.

use eider_core::gas::Primitive;
use eider_core::math::{add, dot, length, max, sqrt};
use eider_core::parallel::{Team, rolled};

use super::spalart_allmaras::damping;
use super::{MOST_VARIABLES, RansModel, sst};
use crate::Flow;

/// The free stream of NASA's Turbulence Modeling Resource: the variable of Spalart and Allmaras over
/// the viscosity, k over the squared speed of sound, and omega over that by the viscosity.
const AMBIENT_CHI: f64 = 3.0;
const AMBIENT_K: f64 = 9e-9;
const AMBIENT_OMEGA: f64 = 1e-6;

/// What a state has in place of the model's variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Given {
    Variables,
    Nothing,
    /// The eddy viscosity over the molecular one, and for SST then the intensity.
    Ratios,
}

impl Given {
    /// For gas in this state, and with this kinematic viscosity.
    #[inline(always)]
    pub(super) fn variables<const D: usize>(
        self,
        model: RansModel,
        given: [f64; MOST_VARIABLES],
        (state, gamma): (Primitive<D>, f64),
        viscosity: f64,
    ) -> [f64; MOST_VARIABLES] {
        let sound_squared = gamma * state.rt();
        match (self, model) {
            (Self::Variables, _) => given,
            (Self::Nothing, RansModel::Sst) => [
                AMBIENT_K * sound_squared,
                AMBIENT_OMEGA * sound_squared / viscosity,
            ],
            (Self::Nothing, _) => [AMBIENT_CHI * viscosity, 0.0],
            (Self::Ratios, RansModel::Sst) => {
                // Gas at rest would have no omega.
                let k = max(
                    1.5 * given[1] * given[1] * dot(state.velocity, state.velocity),
                    1e-3 * AMBIENT_K * sound_squared,
                );
                [k, k / (given[0] * viscosity)]
            }
            (Self::Ratios, _) => [undamped(given[0]) * viscosity, 0.0],
        }
    }
}

/// The chi at which chi fv1 is this.
#[inline(always)]
fn undamped(ratio: f64) -> f64 {
    let mut chi = ratio + sqrt(sqrt(ratio / damping(1.0)));
    for _ in 0..rolled(8) {
        let fv1 = damping(chi);
        chi -= (chi * fv1 - ratio) / (fv1 * (4.0 - 3.0 * fv1));
    }
    chi
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct StartArguments {
    pub flow: Flow,
    pub given: Given,
}

/// It follows the initial state, once the molecular viscosities are known.
#[inline(always)]
pub fn start_turbulence<const D: usize>(arguments: &StartArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, states)) = flow.state.stage_input::<D>() else {
        return;
    };
    let (level, last) = (
        flow.state.input_level(&clock),
        flow.turbulence_variables() - 1,
    );
    let values = [
        flow.scalar_values(&clock, level, 0),
        flow.scalar_values(&clock, level, last),
    ];
    // From the free stream's turbulence, a layer would stay laminar for long enough to separate.
    let is_guess = clock.is_steady()
        && matches!(arguments.given, Given::Nothing)
        && flow.model.turbulence.model == RansModel::Sst;
    for cell in team.items(flow.mesh.cells.owned) {
        let state = flow.state.gas.primitive(states.get::<D>(cell));
        let viscosity = flow.viscous_states.get::<D>(cell).viscosity / state.density;
        let mut found = arguments.given.variables(
            flow.model.turbulence.model,
            [values[0].get(cell), values[1].get(cell)],
            (state, flow.state.gas_in(level, cell).gamma),
            viscosity,
        );
        if is_guess {
            let distance = flow.model.turbulence.wall_distances.get(cell);
            found = add(
                found,
                sst::typical_layer(viscosity, distance, length(state.velocity)),
            );
        }
        // With one variable, the two are the same.
        values[1].set(cell, found[1]);
        values[0].set(cell, found[0]);
    }
}
