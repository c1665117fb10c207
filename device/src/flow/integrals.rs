//! The kernel that integrates the history's quantities over the mesh.

use super::mixture::row;
use super::storage::Flow;
use crate::parallel::{Team, TeamShape, View};
use crate::sum::{LIMBS, PartialSum};

/// The names of the integrals, in the order of their sums. The mass of each species follows.
pub const INTEGRALS: [&str; 4] = ["mass", "energy", "kinetic_energy", "enstrophy"];
/// Many cells to a lane keep most additions out of shared words.
pub const INTEGRATE_SHAPE: TeamShape = TeamShape {
    items: 32 * TeamShape::THREADS.lanes,
    ..TeamShape::THREADS
};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SumArguments {
    pub flow: Flow,
    /// Exact sums, one after the other, which are zero at the start.
    pub sums: View<u64>,
}

#[inline(always)]
pub fn integrate<const D: usize>(arguments: &SumArguments, team: Team) {
    let flow = &arguments.flow;
    let level = flow.start_level(&flow.clock.get(0));
    let states = flow.level::<D>(level);
    let mut sums: [_; INTEGRALS.len()] =
        core::array::from_fn(|index| PartialSum::new(arguments.sums.part(index * LIMBS, LIMBS)));
    for cell in team.local_range(flow.cells.owned) {
        let (state, volume) = (states.get::<D>(cell), flow.cells.volumes.get(cell));
        let enstrophy = 0.5 * flow.viscous_states.get::<D>(cell).vorticity_squared();
        for (sum, density) in sums.iter_mut().zip([
            state.density,
            if flow.is_mixture() {
                flow.mixture_state(level, cell).get(row::ENERGY)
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
    for species in 0..flow.mixture.species() {
        let mut sum = PartialSum::new(
            arguments
                .sums
                .part((INTEGRALS.len() + species) * LIMBS, LIMBS),
        );
        for cell in team.local_range(flow.cells.owned) {
            let mass = states.pair(0, cell).0[0] * flow.cells.volumes.get(cell);
            sum.add(mass * flow.mixture_state(level, cell).fraction(species));
        }
        sum.flush();
    }
}
