//! The kernel that checks, in each stage, the boundary values that change with time.

use eider_core::clock::{Stage, counter};
use eider_core::parallel::Team;

use super::points::PrescribeArguments;
use crate::time_step::judge_step;

/// A bad value is reported as its cell's global id, below the number of its state in the fields.
pub const CELL_BITS: usize = 44;

/// Finds values that are not physical, and inflows that have outrun the size of the step.
#[inline(always)]
pub fn check_boundaries<const D: usize>(arguments: &PrescribeArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, _)) = flow.state.stage_input::<D>() else {
        return;
    };
    for number in team.items(flow.boundaries.faces.len()) {
        let (boundary, face) = (
            flow.boundaries.faces.get(number),
            flow.mesh.faces.interior + number,
        );
        if !boundary.properties().is_prescribed {
            continue;
        }
        let cell = flow.mesh.faces.cells.get(face)[0] as usize;
        for point in 0..flow.mesh.faces.points.get(face)[0]
            .rule::<D>(flow.mesh.order)
            .point_count()
        {
            let boundary_point = boundary.at_point(point).boundary_point as usize;
            if !flow
                .boundaries
                .given::<3>(boundary.at_point(point))
                .is_physical()
            {
                let state = arguments.boundary_points.get(boundary_point).state as u64;
                flow.state.counters.atomic_min(
                    counter::BAD_BOUNDARY,
                    state << CELL_BITS | flow.mesh.cells.global_ids.get(cell),
                );
            }
        }
        // The first stage's values have set the step's size.
        let is_due = flow.tiers.beat(cell).is_none_or(|beat| beat.is_due);
        if flow.state.stage != Stage::First && is_due && boundary.properties().brings_gas() {
            judge_step::<D>(flow, &clock, flow.state.start_level(&clock), cell);
        }
    }
}
