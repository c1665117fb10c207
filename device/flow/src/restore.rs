//! The kernel that completes cells of which the host has written a part.

use eider_core::gas::{Conserved, Primitive};
use eider_core::parallel::Team;
use eider_layout::mixture::{row, surrogate};

use crate::Flow;

/// What the host has written, besides the density, momentum, species and scalars.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Known {
    /// All else that a checkpoint holds.
    Checkpoint,
    Pressure,
    /// The energy, and for a mixture a guess at the temperature. A cell that they do not suit gets no density.
    Energy,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct RestoreArguments {
    pub flow: Flow,
    pub known: Known,
}

#[inline(always)]
pub fn restore<const D: usize>(arguments: &RestoreArguments, team: Team) {
    let (flow, gas) = (&arguments.flow, arguments.flow.state.gas);
    let level = flow.state.clock.get(0).level;
    let states = flow.state.level::<D>(level);
    for cell in team.items(flow.mesh.cells.owned) {
        let (mut state, pressure) = (states.get::<D>(cell), states.record::<D>(cell)[D + 2]);
        if !flow.state.is_mixture() {
            if arguments.known == Known::Pressure {
                state.energy = gas
                    .conserved(Primitive {
                        pressure,
                        ..gas.primitive(state)
                    })
                    .energy;
            }
            states.set(cell, state, gas.primitive(state).pressure);
            continue;
        }
        let own = flow.state.mixture_state(level, cell);
        if arguments.known == Known::Pressure {
            flow.set_mixed_at_pressure(level, cell, state, pressure);
            own.set(row::OWED_TIME, 0.0);
        } else if arguments.known == Known::Energy {
            state.energy = own.get(row::ENERGY);
            let energy = (state.energy - state.kinetic_energy()) / state.density;
            let (thermo, guess) = (&flow.model.mixture.thermo, own.get(row::TEMPERATURE));
            match thermo.at_energy(energy, guess, |species| own.fraction(species)) {
                Some(caloric) => flow.set_mixed(level, cell, state, caloric),
                None => states.set(cell, Conserved::<D>::ZERO, 0.0),
            }
        } else {
            let gas_constant = flow
                .model
                .mixture
                .thermo
                .gas_constant(|species| own.fraction(species));
            own.set(row::MOLAR_MASS, 1.0 / gas_constant);
            own.set(row::MOLES, state.density * gas_constant);
            states.set(cell, surrogate(state, pressure), pressure);
        }
    }
}
