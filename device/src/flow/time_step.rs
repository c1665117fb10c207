//! The largest stable time step.

use super::storage::{CellFace, Flow, States};
use crate::clock::tally;
use crate::gas::{Gas, Primitive};
use crate::math::{dot, fma, max, quick_sqrt};
use crate::parallel::Team;

#[inline(always)]
pub fn time_step<const D: usize>(flow: &Flow, team: Team) {
    let Some((clock, states)) = flow.stage_input::<D>() else {
        return;
    };
    for cell in team.items(flow.cells.owned) {
        let dt = stable_step::<D>(
            flow,
            flow.gas_in(flow.input_level(&clock), cell),
            states,
            cell,
            clock.is_steady(),
        );
        // Positive numbers are ordered as their bits are.
        flow.tallies.atomic_min(tally::STABLE_DT, dt.to_bits());
        if !flow.local_steps.is_empty() {
            flow.local_steps.set(cell, dt);
        }
    }
}

/// The volume that the fastest wave sweeps through a face in unit time.
#[inline(always)]
fn sweep<const D: usize>(gas: Gas, state: Primitive<D>, area: [f64; D]) -> f64 {
    fma(
        gas.sound_speed(state),
        quick_sqrt(dot(area, area)),
        dot(state.velocity, area).abs(),
    )
}

#[inline(always)]
fn stable_step<const D: usize>(
    flow: &Flow,
    gas: Gas,
    states: States,
    cell: usize,
    is_local: bool,
) -> f64 {
    let (faces, state) = (&flow.faces, flow.gas.primitive(states.get::<D>(cell)));
    let diffusivity = if flow.transport.is_viscous && flow.is_mixture() {
        flow.fastest_mixed_diffusivity(cell)
    } else if flow.transport.is_viscous {
        flow.diffusions
            .get::<D>(cell)
            .diffusivity(flow.gas, state.density)
    } else {
        0.0
    };
    let (mut swept, mut squared_areas) = (0.0, 0.0);
    for number in 0..2 * D {
        let face = flow.cells.face(cell, number);
        if face == CellFace::NONE {
            continue;
        }
        let area = faces.area::<D>(face.face(), 0);
        let mut fastest = sweep(gas, state, area);
        if let Some(index) = face.face().checked_sub(faces.interior) {
            let boundary = faces.boundaries.get(index);
            if boundary.kind.brings_gas() {
                for point in 0..faces.points.get(face.face())[0]
                    .rule::<D>(flow.order)
                    .point_count()
                {
                    let outside = boundary.at_point(point).prescribed(flow.prescribed);
                    fastest = max(sweep(gas, outside, area), fastest);
                }
            }
        } else if is_local {
            // No smaller step elsewhere protects this cell from a faster neighbour.
            let neighbour = states.get::<D>(faces.cells.get(face.face())[1 - face.side()] as usize);
            fastest = max(sweep(gas, flow.gas.primitive(neighbour), area), fastest);
        }
        swept += fastest;
        squared_areas += dot(area, area);
    }
    let volume = flow.cells.volumes.get(cell);
    2.0 * volume
        / if diffusivity > 0.0 {
            swept + 4.0 * diffusivity * squared_areas / volume
        } else {
            swept
        }
}
