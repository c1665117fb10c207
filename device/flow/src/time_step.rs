//! The largest stable time step.

use eider_core::clock::{Clock, counter};
use eider_core::gas::{Gas, Primitive};
use eider_core::math::{dot, fma, max, min, quick_quotient, quick_sqrt};
use eider_core::parallel::{Team, rolled};
use eider_layout::arrays::States;
use eider_layout::mesh::CellFace;

use crate::Flow;
use crate::boundary::Inflow;
use crate::safeguard::relative_jump;

/// The gas may raise the Courant number of a step in progress by this factor, or up to 1.
const MOST_SPEED_UP: f64 = 1.25;
/// With this share of sound's rate, the Fourier modes of a lattice are stable up to a Courant number of 1.
const SOUND_SHARE: f64 = 0.8;
/// Long steps fade out between this relative jump and twice it. Three such jumps in a row trouble no cell.
const CALM_JUMP: f64 = 0.01;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct StepArguments {
    pub flow: Flow,
    /// Whether to write [`Flow::local_steps`].
    pub keeps_steps: bool,
    /// Whether every cell has the compact quartic of a lattice, and may take a [longer step](spared_rate).
    pub takes_long_steps: bool,
}

#[inline(always)]
pub fn time_step<const D: usize>(arguments: &StepArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, states)) = flow.state.stage_input::<D>() else {
        return;
    };
    for cell in team.items(flow.mesh.cells.owned) {
        let mut dt = stable_step::<D>(
            flow,
            flow.state.gas_in(flow.state.input_level(&clock), cell),
            states,
            cell,
            clock.is_steady(),
        );
        if D == 3 && arguments.takes_long_steps {
            dt /= fma(-dt, spared_rate::<D>(flow, states, cell), 1.0);
        }
        if let Some(beat) = flow.tiers.beat(cell) {
            dt /= beat.share;
        }
        // Positive numbers are ordered as their bits are.
        flow.state
            .counters
            .atomic_min(counter::STABLE_DT, dt.to_bits());
        if arguments.keeps_steps {
            flow.local_steps.set(cell, dt);
        }
    }
}

/// How much less than the inverse of its [`stable_step`] a cell of a lattice needs.
///
/// That step allows for sound through every face at once, but a wave has one direction. So its rate is bound by the
/// longest sum of the cell's three area vectors. Troubled cells need the short step.
#[inline(always)]
fn spared_rate<const D: usize>(flow: &Flow, states: States, cell: usize) -> f64 {
    let (faces, gas) = (&flow.mesh.faces, flow.state.gas);
    let (own, state) = (
        flow.mesh.cells.first_faces_of::<D>(cell).first,
        gas.primitive(states.get::<D>(cell)),
    );
    let (mut areas, mut jump) = ([[[0.0; D]; 2]; D], 0.0);
    for number in 0..2 * D {
        let face = own[number / 2][number % 2];
        areas[number / 2][number % 2] = faces.area::<D>(face.face(), 0);
        // At a boundary that is the cell itself.
        let [left, right] = faces.cells.get(face.face());
        let other = states.record::<D>(face.own([right, left]) as usize);
        jump = max(relative_jump(state.density, other[0]).abs(), jump);
        jump = max(relative_jump(state.pressure, other[D + 2]).abs(), jump);
    }
    let (mut sum, mut products) = (0.0, 0.0);
    for &area in areas.as_flattened() {
        sum += quick_sqrt(dot(area, area));
        for &other in areas.as_flattened() {
            products += dot(area, other).abs();
        }
    }
    let calm = min(max(2.0 - jump * (1.0 / CALM_JUMP), 0.0), 1.0);
    calm * gas.sound_speed(state) * fma(-SOUND_SHARE, quick_sqrt(products), sum)
        / (2.0 * flow.mesh.cells.volumes.get(cell))
}

/// Has the step halved if a cell, with its state in this level, has outrun it. A fixed step is left alone.
#[inline(always)]
pub(crate) fn judge_step<const D: usize>(flow: &Flow, clock: &Clock, level: usize, cell: usize) {
    let (gas, states) = (flow.state.gas_in(level, cell), flow.state.level::<D>(level));
    let stable = stable_step::<D>(flow, gas, states, cell, false);
    let dt = clock.dt * flow.tiers.beat(cell).map_or(1.0, |beat| beat.share);
    if clock.cfl > 0.0 && dt > max(MOST_SPEED_UP * clock.cfl, 1.0) * stable {
        let id = flow.mesh.cells.global_ids.get(cell);
        flow.state.counters.atomic_min(counter::OUTRUN_CELL, id);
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

/// The same for the gas that an outlet lets back in, if there may be any.
#[inline(always)]
fn backflow_sweep<const D: usize>(
    gas: Gas,
    inside: Primitive<D>,
    given: Primitive<D>,
    area: [f64; D],
) -> f64 {
    let size = quick_sqrt(dot(area, area));
    // What a sound wave takes off the outflow as it brings the gas to the outlet's pressure.
    let slowing = quick_quotient(
        given.pressure - inside.pressure,
        inside.density * gas.sound_speed(inside),
    );
    let inflow = fma(size, slowing, -dot(inside.velocity, area));
    if inflow > 0.0 {
        let sound = size * gas.sound_speed(given);
        sound + min(inflow, sound)
    } else {
        0.0
    }
}

/// That of the fastest diffusion in a cell.
#[inline(always)]
pub(crate) fn diffusivity<const D: usize>(flow: &Flow, cell: usize, density: f64) -> f64 {
    if flow.model.transport.is_viscous && flow.state.is_mixture() {
        flow.fastest_mixed_diffusivity(cell)
    } else if flow.model.transport.is_viscous {
        flow.viscous_states
            .get::<D>(cell)
            .diffusivity(flow.state.gas, density)
    } else {
        0.0
    }
}

#[inline(always)]
pub(crate) fn stable_step<const D: usize>(
    flow: &Flow,
    gas: Gas,
    states: States,
    cell: usize,
    is_local: bool,
) -> f64 {
    let (faces, state) = (
        &flow.mesh.faces,
        flow.state.gas.primitive(states.get::<D>(cell)),
    );
    let diffusivity = diffusivity::<D>(flow, cell, state.density);
    let (mut swept, mut squared_areas) = (0.0, 0.0);
    // Most cells need only their faces' areas, whose loads then overlap.
    let mut is_plain = !is_local && flow.mesh.cells.most_faces == flow.mesh.cells.faces_each;
    let (own, mut areas) = (
        flow.mesh.cells.first_faces_of::<D>(cell).first,
        [[[0.0; D]; 2]; D],
    );
    for number in 0..2 * D {
        let face = own[number / 2][number % 2];
        let area = faces.area::<D>(
            if face == CellFace::NONE {
                0
            } else {
                face.face()
            },
            0,
        );
        if face != CellFace::NONE {
            areas[number / 2][number % 2] = area;
            is_plain &= face.face() < faces.interior;
        }
    }
    for number in 0..2 * D {
        let area = areas[number / 2][number % 2];
        swept += sweep(gas, state, area);
        squared_areas += dot(area, area);
    }
    if !is_plain {
        (swept, squared_areas) = (0.0, 0.0);
    }
    for number in 0..rolled(if is_plain {
        0
    } else {
        flow.mesh.cells.most_faces
    }) {
        let face = flow.mesh.cells.face(cell, number);
        if face == CellFace::NONE {
            continue;
        }

        let area = faces.area::<D>(face.face(), 0);
        let mut fastest = sweep(gas, state, area);
        if let Some(index) = face.face().checked_sub(faces.interior) {
            let boundary = flow.boundaries.faces.get(index);
            if boundary.properties().brings_gas() {
                for point in 0..faces.points.get(face.face())[0]
                    .rule::<D>(flow.mesh.order)
                    .point_count()
                {
                    let outside = flow.boundaries.given(boundary.at_point(point));
                    let entering = if boundary.properties().inflow == Inflow::Backflow {
                        backflow_sweep(gas, state, outside, area)
                    } else {
                        sweep(gas, outside, area)
                    };
                    fastest = max(entering, fastest);
                }
            }
        } else if is_local {
            // No smaller step elsewhere protects this cell from a faster neighbour.
            let neighbour = states.get::<D>(faces.cells.get(face.face())[1 - face.side()] as usize);
            fastest = max(
                sweep(gas, flow.state.gas.primitive(neighbour), area),
                fastest,
            );
        }
        swept += fastest;
        squared_areas += dot(area, area);
    }
    let volume = flow.mesh.cells.volumes.get(cell);
    let swept = fma(2.0 * volume, flow.sponge_rate(cell), swept);
    2.0 * volume
        / if diffusivity > 0.0 {
            swept + 4.0 * diffusivity * squared_areas / volume
        } else {
            swept
        }
}
