//! The kernel that checks, in each stage, the boundary values that change with time.

use super::initial::PrescribeArguments;
use super::time_step::stable_step;
use crate::clock::{Stage, counter};
use crate::math::max;
use crate::parallel::Team;

/// An inflow may raise the Courant number of a step in progress by this factor, or up to 1.
const MOST_SPEED_UP: f64 = 1.25;
/// A bad value is reported as its cell's global id, below the number of its state in the fields.
pub const CELL_BITS: usize = 44;

/// Finds values that are not physical, and inflows that have outrun the size of the step.
#[inline(always)]
pub fn check_boundaries<const D: usize>(arguments: &PrescribeArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, _)) = flow.stage_input::<D>() else {
        return;
    };
    for number in team.items(flow.faces.boundaries.len()) {
        let (boundary, face) = (
            flow.faces.boundaries.get(number),
            flow.faces.interior + number,
        );
        if !boundary.kind.is_prescribed() {
            continue;
        }
        let cell = flow.faces.cells.get(face)[0] as usize;
        for point in 0..flow.faces.points.get(face)[0]
            .rule::<D>(flow.order)
            .point_count()
        {
            let boundary_point = boundary.at_point(point).boundary_point as usize;
            if !flow.prescribed.get(boundary_point).is_physical() {
                let state = arguments.boundary_points.get(boundary_point).state as u64;
                flow.counters.atomic_min(
                    counter::BAD_BOUNDARY,
                    state << CELL_BITS | flow.cells.global_ids.get(cell),
                );
            }
        }
        // The first stage's values have set the step's size, unless the case fixes it.
        if flow.stage != Stage::First && clock.cfl > 0.0 && boundary.kind.brings_gas() {
            let level = flow.start_level(&clock);
            let stable = stable_step::<D>(
                flow,
                flow.gas_in(level, cell),
                flow.level::<D>(level),
                cell,
                false,
            );
            if clock.dt > max(MOST_SPEED_UP * clock.cfl, 1.0) * stable {
                flow.counters
                    .atomic_min(counter::OUTRUN_CELL, flow.cells.global_ids.get(cell));
            }
        }
    }
}
