//! The sink that takes one Runge-Kutta stage, and its kernel for one gas.

use eider_core::clock::{Clock, Stage, counter};
use eider_core::gas::Conserved;
use eider_core::math::{fma, max, min};
use eider_core::parallel::Team;

use crate::Flow;
use crate::residual::{Sink, Terms, residual};

/// One cell in one stage.
#[derive(Clone, Copy)]
pub(crate) struct RkUpdate<'a, const D: usize> {
    pub flow: &'a Flow,
    pub clock: &'a Clock,
    pub cell: usize,
    /// The size of the step over the cell's volume.
    pub step: f64,
    /// At the step's start, and the stage's input and output.
    pub first: Conserved<D>,
    pub before: Conserved<D>,
    pub after: Conserved<D>,
}

impl<'a, const D: usize> RkUpdate<'a, D> {
    #[inline(always)]
    pub fn new(
        flow: &'a Flow,
        clock: &'a Clock,
        cell: usize,
        [first, before]: [Conserved<D>; 2],
    ) -> Self {
        Self {
            flow,
            clock,
            cell,
            step: step_per_volume(flow, clock, cell),
            first,
            before,
            after: before,
        }
    }

    #[inline(always)]
    pub fn advanced(&self, residual: Conserved<D>) -> Conserved<D> {
        let change = self
            .before
            .minus(self.first)
            .add_scaled(self.step, residual);
        self.first
            .add_scaled(self.flow.state.coefficients.weight, change)
    }

    /// The new amount in unit volume of something that had these in unit mass, at the step's start and
    /// in the stage's input.
    #[inline(always)]
    pub fn amount(&self, [first, before]: [f64; 2], residual: f64) -> f64 {
        let at_start = self.first.density * first;
        let change = fma(self.step, residual, self.before.density * before - at_start);
        fma(self.flow.state.coefficients.weight, change, at_start)
    }
}

impl<const D: usize> Sink<D> for RkUpdate<'_, D> {
    #[inline(always)]
    fn flow(&mut self, residual: Conserved<D>) {
        self.after = self.advanced(residual);
    }

    /// A mixture wraps this sink in one of its own.
    #[inline(always)]
    fn species(&mut self, _: usize, _: f64) {}

    #[inline(always)]
    fn scalar(&mut self, index: usize, residual: f64) {
        let (flow, clock, cell) = (self.flow, self.clock, self.cell);
        let values = |level| flow.scalar_values(clock, level, index);
        let given = [
            values(clock.level).get(cell),
            values(flow.state.input_level(clock)).get(cell),
        ];
        let value = self.amount(given, residual) / self.after.density;
        flow.set_next_scalar(clock, cell, index, value);
    }
}

impl Flow {
    /// Writes a stage's output, within the scalar's bounds.
    #[inline(always)]
    pub(crate) fn set_next_scalar(&self, clock: &Clock, cell: usize, index: usize, value: f64) {
        let [least, most] = self.model.scalars.kinds.get(index).properties().bounds;
        (self.scalar_values(clock, clock.level ^ 1, index)).set(cell, min(max(value, least), most));
    }
}

#[inline(always)]
pub fn update<const D: usize, const IS_PLAIN: bool>(flow: &Flow, team: Team) {
    let terms = Terms::new(IS_PLAIN);
    let Some((clock, input)) = flow.state.stage_input::<D>() else {
        return;
    };
    let (start, output) = (
        flow.state.level::<D>(clock.level),
        flow.state.level::<D>(clock.level ^ 1),
    );
    count_troubled(flow, team);
    for cell in team.items(flow.mesh.cells.owned) {
        let (before, first) = (input.get::<D>(cell), start.get::<D>(cell));
        let mut sink = RkUpdate::new(flow, &clock, cell, [first, before]);
        residual(flow, &clock, cell, terms, before, &mut sink);
        let mut after = sink.after;
        let mut primitive = flow.state.gas.primitive(after);
        if !primitive.is_physical() {
            // The attempt is lost, but it goes on from a sound state to find every other failure.
            (after, primitive) = (before, flow.state.gas.primitive(before));
            note_failure(flow, &clock, cell);
        }
        output.set(cell, after, primitive.pressure);
    }
}

/// Adds this stage's troubled cells to those of the run, and empties the lists.
#[inline(always)]
pub(crate) fn count_troubled(flow: &Flow, team: Team) {
    if team.index == 0 && team.is_root() {
        let (troubled, before) = (
            flow.state.counters.get(counter::TROUBLED),
            flow.state.counters.get(counter::TROUBLED_EVER),
        );
        flow.state
            .counters
            .set(counter::TROUBLED_EVER, before.wrapping_add(troubled));
        flow.state.counters.set(counter::TROUBLED, 0);
        flow.state.counters.set(counter::IN_SHOCK, 0);
    }
}

#[inline(always)]
pub(crate) fn step_per_volume(flow: &Flow, clock: &Clock, cell: usize) -> f64 {
    let dt = if clock.is_steady() {
        clock.cfl * clock.share_of_step() * flow.local_steps.get(cell)
    } else {
        clock.dt
    };
    dt / flow.mesh.cells.volumes.get(cell)
}

#[inline(always)]
pub(crate) fn note_failure(flow: &Flow, clock: &Clock, cell: usize) {
    let id = flow.mesh.cells.global_ids.get(cell);
    flow.state.counters.atomic_min(counter::FAILED_CELL, id);
    if flow.state.stage != Stage::Observe
        && flow.mesh.cells.failed_in.get(cell) < clock.first_attempt
    {
        flow.mesh.cells.failed_in.set(cell, clock.attempt);
        flow.state.counters.atomic_min(counter::NEW_FAILURE, id);
    }
}
