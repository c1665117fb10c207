//! An explicit step of a flow, made of its reactions and of residuals.

use eider_core::clock::{Stage, counter};
use eider_flow::time_step::StepArguments;
use eider_flow::{Flow, kernels};

use super::launch::{StageArguments, launch};
use super::residual::Sink;
use super::setup::Setup;
use super::sources::Drive;
use crate::backend::{Launch, Slice, Work, arguments};
use crate::time::SSPRK3;

impl Setup {
    /// One attempt at a step.
    pub fn step(&self) -> Vec<Work> {
        let mut work = self.react(&self.first);
        for (at, sink) in self.stages() {
            work.extend(match at.stage {
                Stage::First => self.first_stage(&at, &sink),
                _ => self.residual.work(&at, &sink),
            });
        }
        work.extend(self.finish_step());
        work
    }

    fn stages(&self) -> Vec<(StageArguments, Sink<'_>)> {
        match &self.multirate {
            Some(multirate) => (0..multirate.ticks())
                .map(|tick| (multirate.at(&self.first, tick), Sink::Tick(multirate, tick)))
                .collect(),
            None => (SSPRK3.stages())
                .map(|(stage, coefficients)| (self.first.at(stage, coefficients), Sink::RkUpdate))
                .collect(),
        }
    }

    /// That of a run whose mass flux is made up after each step. Newton's method finds a steady one
    /// itself, and a uniform push would upset its thin cells at walls.
    pub fn kept_drive(&self) -> Option<&Drive> {
        let is_newton = self.steady.is_some() && self.residual.case.is_implicit();
        self.residual.drive.as_ref().filter(|_| !is_newton)
    }

    /// All that follows the last stage, of an implicit step too.
    pub fn finish_step(&self) -> Vec<Work> {
        let mut work: Vec<_> = self.totals.keep().collect();
        work.extend(
            self.kept_drive()
                .into_iter()
                .flat_map(|drive| drive.restore(&self.first, true)),
        );
        work.push(self.time.least(counter::FAILURES, Vec::new()));
        work.extend(self.accumulate());
        work.push(self.time.end_step());
        work
    }

    /// It also chooses the size of the step, and judges a steady run. In a look, the stage is not kept.
    pub fn first_stage(&self, at: &StageArguments, sink: &Sink) -> Vec<Work> {
        let mut work = self.residual.work_around(at, sink, |outer| {
            let mut work = vec![self.time_step(at, self.steady.is_some()).into()];
            if at.stage == Stage::First {
                work.extend(self.time.begin_step(outer));
            } else {
                work.extend(outer.into_iter().map(Work::from));
            }
            work
        });
        if self.residual.case.output.average.is_some() {
            work.push(self.surface_values(at).into());
        }
        work.extend(
            self.steady
                .iter()
                .flat_map(|steady| steady.judge(at, sink, &self.time)),
        );
        work
    }

    /// The start of a step, up to where each owned cell's stable size is known.
    pub fn stable_steps(&self, local_steps: &Slice<f64>) -> Vec<Work> {
        let mut at = self.stages()[0].0.without_shock_list();
        at.flow = arguments!(Flow {
            local_steps: local_steps.part(0, self.residual.owned),
            ..at.flow
        });
        let mut work = self.react(&at);
        work.extend(self.residual.gradients(&at, Vec::new()));
        work.push(self.time_step(&at, true).into());
        work
    }

    /// Writes the level that the stage starts from, if that takes reactions.
    pub fn react(&self, at: &StageArguments) -> Vec<Work> {
        self.chemistry
            .iter()
            .flat_map(|chemistry| chemistry.work(at))
            .collect()
    }

    fn time_step(&self, at: &StageArguments, keeps_steps: bool) -> Launch {
        let (kernel, cells) = (kernels::time_step(self.dimension), self.residual.owned);
        let arguments = arguments!(StepArguments {
            flow: at.flow,
            keeps_steps,
            takes_long_steps: self.takes_long_steps
        });
        launch("time step", kernel, &arguments, cells)
            .costing_each(cells, self.residual.costs.time_step)
    }
}
