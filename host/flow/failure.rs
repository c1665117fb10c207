//! Says why a run cannot go on.

use eider_device::flow::clock::{Clock, Stage, Status};
use eider_device::flow::mixture::row;
use eider_device::flow::mixture::split::reaction_span;

use super::Solver;
use crate::chemistry::Reactor;
use crate::error::{Error, Result};

impl Solver<'_> {
    /// Collective. After a failure, the state is that before the failed step.
    pub fn check_for_failure(&self) -> Result<()> {
        let (
            Clock {
                status,
                step,
                time,
                failed_cell,
                ..
            },
            mesh,
        ) = (*self.clock(), self.mesh());
        let when = format!("step {} (from t = {time:e})", step + 1);
        let cell = mesh.global_ids[..mesh.owned]
            .binary_search(&failed_cell)
            .ok();
        let error = match (status, cell, self.case.chemistry()) {
            (Status::Running | Status::Arrived | Status::Paused, ..) => return Ok(()),
            (Status::Stalled, ..) => Error::run(format!("{when} is too small to advance the time"))
                .help("look in the last state for a near-vacuum, and check the boundary values at that time"),
            (_, None, _) => return self.world().agree(Ok(())),
            (Status::Unreacted, Some(cell), Some((mechanism, settings))) => {
                let problem = format!("the reactions of {} could not be integrated in {when}, even with smaller steps", mesh.describe_cell(cell));
                let command = self.reactor(cell)?.command(mechanism, settings);
                Error::run(problem).help(format!("check the mechanism's rates at this state, which this command repeats:\n    {command}"))
            }
            (_, Some(cell), _) => Error::run(format!(
                "the flow went non-physical in {when}: {} lost its positive density or pressure, even with first-order fluxes",
                mesh.describe_cell(cell)
            ))
            .help("lower `cfl` or `dt` in [time], and check the boundary conditions near that cell"),
        };
        self.world().agree(Err(error.at(&self.case.place)))
    }

    /// A cell as the next step hands it to the chemistry.
    fn reactor(&self, cell: usize) -> Result<Reactor> {
        let (setup, clock, slot) = (
            &self.setup,
            self.clock(),
            self.setup.numbering.slots[cell] as usize,
        );
        let makeup = (0..setup.flow.mixture.rows())
            .map(|row| setup.read_makeup(clock.level, row, slot..slot + 1));
        let (makeup, density) = (
            makeup.collect::<Result<Vec<_>>>()?.concat(),
            setup.read_records(clock.level, slot..slot + 1)?[0][0],
        );
        Ok(Reactor {
            densities: makeup[row::FRACTIONS..]
                .iter()
                .map(|fraction| density * fraction)
                .collect(),
            temperature: makeup[row::TEMPERATURE],
            span: reaction_span(
                clock,
                Stage::First,
                makeup[row::OWED_TIME],
                makeup[row::LEAD_TIME],
            ),
            step: makeup[row::CHEMISTRY_STEP],
        })
    }
}
