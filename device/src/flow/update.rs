//! The kernel that gathers each cell's fluxes and takes one Runge-Kutta stage.

use super::storage::{CellFace, Flow};
use crate::clock::{Clock, Stage, counter};
use crate::gas::Conserved;
use crate::geometry::FaceRule;
use crate::math::fma;
use crate::parallel::Team;

#[inline(always)]
pub fn update<const D: usize>(flow: &Flow, team: Team) {
    let Some((clock, input)) = flow.stage_input::<D>() else {
        return;
    };
    let (start, output) = (
        flow.level::<D>(clock.level),
        flow.level::<D>(clock.level ^ 1),
    );
    count_troubled(flow, team);
    for cell in team.items(flow.cells.owned) {
        let (before, first) = (input.get::<D>(cell), start.get::<D>(cell));
        let change = before.minus(first).add_scaled(
            step_per_volume(flow, &clock, cell),
            residual(flow, &clock, cell, before),
        );
        let mut after = first.add_scaled(flow.stage.weight(), change);
        let mut primitive = flow.gas.primitive(after);
        if !primitive.is_physical() {
            // The attempt is lost, but it goes on from a sound state to find every other failure.
            (after, primitive) = (before, flow.gas.primitive(before));
            note_failure(flow, &clock, cell);
        }
        output.set(cell, after, primitive.pressure);
    }
}

/// Adds this stage's troubled cells to those of the run, and empties the lists.
#[inline(always)]
pub(super) fn count_troubled(flow: &Flow, team: Team) {
    if team.index == 0 && team.is_root() {
        let (troubled, before) = (
            flow.counters.get(counter::TROUBLED),
            flow.counters.get(counter::TROUBLED_EVER),
        );
        flow.counters
            .set(counter::TROUBLED_EVER, before.wrapping_add(troubled));
        flow.counters.set(counter::TROUBLED, 0);
        flow.counters.set(counter::IN_SHOCK, 0);
    }
}

#[inline(always)]
pub(super) fn step_per_volume(flow: &Flow, clock: &Clock, cell: usize) -> f64 {
    let dt = if clock.is_steady() {
        clock.cfl * clock.share_of_step() * flow.local_steps.get(cell)
    } else {
        clock.dt
    };
    dt / flow.cells.volumes.get(cell)
}

/// What a cell with this mean state gains in unit time.
#[inline(always)]
pub(super) fn residual<const D: usize>(
    flow: &Flow,
    clock: &Clock,
    cell: usize,
    mean: Conserved<D>,
) -> Conserved<D> {
    let mut residual = inflow::<D>(flow, cell);
    if flow.is_axisymmetric::<D>() {
        residual[2] += radial_force::<D>(flow, clock, cell, mean);
    }
    residual
}

#[inline(always)]
pub(super) fn note_failure(flow: &Flow, clock: &Clock, cell: usize) {
    let id = flow.cells.global_ids.get(cell);
    flow.counters.atomic_min(counter::FAILED_CELL, id);
    if flow.stage != Stage::Observe && flow.cells.failed_in.get(cell) < clock.first_attempt {
        flow.cells.failed_in.set(cell, clock.attempt);
        flow.counters.atomic_min(counter::NEW_FAILURE, id);
    }
}

#[inline(always)]
fn inflow<const D: usize>(flow: &Flow, cell: usize) -> Conserved<D> {
    let mut total = Conserved::<D>::ZERO;
    for number in 0..2 * D {
        let face = flow.cells.face(cell, number);
        if face != CellFace::NONE {
            let flux = Conserved::from_fn(|variable| {
                flow.fluxes.get(variable * flow.faces.count + face.face())
            });
            total = total.add_scaled(if face.side() == 0 { -1.0 } else { 1.0 }, flux);
        }
    }
    total
}

/// The outward push on a ring of its own pressure, less its hoop stress.
#[inline(always)]
fn radial_force<const D: usize>(
    flow: &Flow,
    clock: &Clock,
    cell: usize,
    mean: Conserved<D>,
) -> f64 {
    let section = flow.sections.get(cell);
    let takes_mean = flow.order == 1 || clock.falls_back(flow.cells.failed_in.get(cell));
    let stress = if flow.transport.is_viscous {
        flow.viscous_states.get::<D>(cell).hoop_stress()
    } else {
        0.0
    };
    let mut force = 0.0;
    for point in 0..FaceRule::MAX_POINTS {
        if point < section.points.into() {
            let at_point = || {
                flow.face_states.get::<D>(
                    section.batch_slot as usize,
                    usize::from(section.first_point) + point,
                )
            };
            let pressure = flow
                .gas
                .primitive(if takes_mean { mean } else { at_point() })
                .pressure;
            force = fma(section.weights[point], pressure - stress, force);
        }
    }
    force
}
