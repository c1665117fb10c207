//! The kernel that integrates the history's quantities over the mesh.

use eider_core::parallel::{Team, View};
use eider_core::sum::{LIMBS, PartialSum};
use eider_layout::mixture::row;
use eider_layout::table::Tables;

use crate::{Flow, vorticity};

/// The names of the integrals, in the order of their sums. Those of each species and scalar follow.
pub const INTEGRALS: [&str; 4] = ["mass", "energy", "kinetic_energy", "enstrophy"];

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SumArguments {
    pub flow: Flow,
    /// Those of the face states.
    pub tables: Tables,
    /// Exact sums, one after the other, which are zero at the start.
    pub sums: View<u64>,
}

#[inline(always)]
pub fn integrate<const D: usize>(arguments: &SumArguments, team: Team) {
    let flow = &arguments.flow;
    let clock = flow.state.clock.get(0);
    let level = flow.state.start_level(&clock);
    let states = flow.state.level::<D>(level);
    let mut sums: [_; INTEGRALS.len()] =
        core::array::from_fn(|index| PartialSum::new(arguments.sums.part(index * LIMBS, LIMBS)));
    for cell in team.local_range(flow.mesh.cells.owned) {
        let (state, volume) = (states.get::<D>(cell), flow.mesh.cells.volumes.get(cell));
        let enstrophy = 0.5 * vorticity::mean_square::<D>(flow, &arguments.tables, states, cell);
        for (sum, density) in sums.iter_mut().zip([
            state.density,
            if flow.state.is_mixture() {
                flow.state.mixture_state(level, cell).get(row::ENERGY)
            } else {
                state.energy
            },
            state.kinetic_energy(),
            enstrophy,
        ]) {
            sum.add(density * volume);
        }
    }
    sums.iter_mut().for_each(PartialSum::flush);
    for index in 0..flow.transported() {
        let mut sum = PartialSum::new(
            arguments
                .sums
                .part((INTEGRALS.len() + index) * LIMBS, LIMBS),
        );
        for cell in team.local_range(flow.mesh.cells.owned) {
            let mass = states.pair(0, cell).0[0] * flow.mesh.cells.volumes.get(cell);
            sum.add(mass * flow.per_mass(&clock, level, cell, index));
        }
        sum.flush();
    }
}
