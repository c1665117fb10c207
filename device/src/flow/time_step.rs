//! The largest stable time step.

use super::clock::tally;
use super::gas::{Gas, Primitive};
use super::storage::{CellFace, Flow, States};
use crate::math::{dot, fma, length, max};
use crate::parallel::{Team, View};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TimeStepArguments {
    pub flow: Flow,
    /// Receives every cell's own step, unless it is empty.
    pub each_cell: View<f64>,
}

#[inline(always)]
pub fn time_step<const D: usize>(arguments: &TimeStepArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((_, states)) = flow.stage_input::<D>() else {
        return;
    };
    for cell in team.items(flow.cells.count) {
        let dt = stable_step::<D>(flow, states, cell);
        // Positive numbers are ordered as their bits are.
        flow.tallies.atomic_min(tally::STABLE_DT, dt.to_bits());
        if !arguments.each_cell.is_empty() {
            arguments.each_cell.set(cell, dt);
        }
    }
}

/// The volume that the fastest wave sweeps through a face in unit time.
#[inline(always)]
fn sweep<const D: usize>(gas: Gas, state: Primitive<D>, area: [f64; D]) -> f64 {
    fma(
        gas.sound_speed(state),
        length(area),
        dot(state.velocity, area).abs(),
    )
}

#[inline(always)]
fn stable_step<const D: usize>(flow: &Flow, states: States, cell: usize) -> f64 {
    let (faces, state) = (&flow.faces, flow.gas.primitive(states.get::<D>(cell)));
    let mut swept = 0.0;
    for number in 0..2 * D {
        let face = flow.cells.face(cell, number);
        if face == CellFace::NONE {
            continue;
        }
        let area = faces.area::<D>(face.face(), 0);
        let mut fastest = sweep(flow.gas, state, area);
        if let Some(index) = face.face().checked_sub(faces.interior) {
            let boundary = faces.boundaries.get(index);
            if boundary.kind.is_prescribed() {
                for point in 0..faces.points.get(face.face())[0]
                    .rule::<D>(flow.order)
                    .point_count()
                {
                    let outside = boundary.at_point(point).prescribed(flow.prescribed);
                    fastest = max(sweep(flow.gas, outside, area), fastest);
                }
            }
        }
        swept += fastest;
    }
    2.0 * flow.cells.volumes.get(cell) / swept
}
