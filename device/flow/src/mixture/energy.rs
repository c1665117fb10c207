//! Gives TENO's face states the energy of their cell's own gas, in place of the surrogate gas's.
//!
//! The two energies differ by a multiple of the pressure, and a central polynomial is linear in the
//! means. So the pressure's polynomial turns the one into the other.

use eider_core::math::fma;
use eider_layout::mixture::energy_excess;
use eider_layout::positivity::is_above_floors;
use eider_layout::table::CellTable;

use crate::Flow;

/// Adds to each of a cell's points what its gas has beyond the surrogate gas's energy, given the
/// pressure's face increment at a point. Says whether all of them are above the floors.
#[inline(always)]
pub(super) fn to_own_gas<const D: usize>(
    flow: &Flow,
    level: usize,
    [cell, batch_slot]: [usize; 2],
    table: &CellTable,
    face_increment: impl Fn(usize) -> f64,
) -> bool {
    let (gas, mean) = (
        flow.state.mixture_state(level, cell).gas(),
        flow.state.level::<D>(level).record::<D>(cell),
    );
    let mut is_sound = true;
    for point in 0..table.layout.points.into() {
        let mut state = flow.state.face_states.get::<D>(batch_slot, point);
        state.energy = fma(
            energy_excess(gas),
            mean[D + 2] + face_increment(point),
            state.energy,
        );
        is_sound &= is_above_floors(gas, state, mean[0], mean[D + 2]);
        flow.state.face_states.set(batch_slot, point, state);
    }
    is_sound
}
