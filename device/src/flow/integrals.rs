//! The kernel that integrates the history's quantities over the mesh.

use super::storage::Flow;
use crate::parallel::{Team, TeamShape, View};
use crate::sum::{LIMBS, PartialSum};

/// The names of the integrals, in the order of their sums.
pub const INTEGRALS: [&str; 3] = ["mass", "energy", "kinetic_energy"];
/// Many cells to a lane keep most additions out of shared words.
pub const INTEGRATE_SHAPE: TeamShape = TeamShape {
    items: 64 * TeamShape::THREADS.lanes,
    ..TeamShape::THREADS
};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct IntegralArguments {
    pub flow: Flow,
    /// One exact sum for each of [`INTEGRALS`], zero at the start.
    pub sums: View<u64>,
}

#[inline(always)]
pub fn integrate<const D: usize>(arguments: &IntegralArguments, team: Team) {
    let flow = &arguments.flow;
    let states = flow.level::<D>(flow.clock.get(0).level);
    let mut sums: [_; INTEGRALS.len()] =
        core::array::from_fn(|index| PartialSum::new(arguments.sums.part(index * LIMBS, LIMBS)));
    let first = team.index * team.shape.items;
    for task in team.tasks(team.shape.items.min(flow.cells.count - first)) {
        let (state, volume) = (
            states.get::<D>(first + task),
            flow.cells.volumes.get(first + task),
        );
        for (sum, density) in
            sums.iter_mut()
                .zip([state.density, state.energy, state.kinetic_energy()])
        {
            sum.add(density * volume);
        }
    }
    sums.iter_mut().for_each(PartialSum::flush);
}
