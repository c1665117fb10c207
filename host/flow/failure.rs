//! Says why a run cannot go on.

use eider_core::clock::{Stage, Status};
use eider_flow::boundary::checks::CELL_BITS;
use eider_flow::mixture::split::reaction_span;
use eider_layout::mixture::row;

use super::FlowSolver;
use super::fields::{MIXTURE, STATE};
use crate::case::states::PHYSICAL;
use crate::chemistry::Reactor;
use crate::error::{Error, Result};
use crate::solver::Solver;

impl FlowSolver {
    /// Speaks only if this rank owns the cell.
    pub(super) fn explain_failure(&self, code: u64, when: &str) -> Result<()> {
        let (mesh, global_id) = (self.mesh(), code % (1 << CELL_BITS));
        let Ok(cell) = mesh.global_ids[..mesh.owned].binary_search(&global_id) else {
            return Ok(());
        };
        let place = mesh.describe_cell(cell);
        if self.clock().status == Status::BadBoundary {
            let entry = &self.case.boundaries[(code >> CELL_BITS) as usize - 1];
            let (names, remedy) = (entry.on.join(", "), "check how its values change with t");
            return Err(Error::run(format!("the values of the boundary on {names:?} stop being physical in {when}, beside {place}"))
                .at(&entry.place)
                .help(format!("{remedy}: {PHYSICAL}")));
        }
        if let (Status::Unreacted, Some((mechanism, settings))) =
            (self.clock().status, self.case.chemistry())
        {
            let command = self.reactor(cell)?.command(mechanism, settings);
            return Err(Error::run(format!("the reactions of {place} could not be integrated in {when}, even with smaller steps"))
                .help(format!("check the mechanism's rates at this state, which this command repeats:\n    {command}")));
        }
        let clock = self.clock();
        let (tried, remedy) = if clock.halvings > 0 {
            (
                " and far smaller steps",
                "check the boundary conditions near that cell".into(),
            )
        } else {
            (
                "",
                format!(
                    "lower `cfl` or `dt` in [time]: the Courant number is {:.2}, and up to 1 is safe",
                    clock.courant
                ),
            )
        };
        Err(Error::run(format!("the flow went non-physical in {when}: {place} lost its positive density or pressure, even with first-order fluxes{tried}"))
            .help(remedy))
    }

    /// A cell as the next step hands it to the chemistry.
    fn reactor(&self, cell: usize) -> Result<Reactor> {
        let (setup, clock, slot) = (
            &self.setup,
            self.clock(),
            self.setup.numbering.slots[cell] as usize,
        );
        let read = |name, component| {
            Ok(setup
                .fields
                .read(name, clock.level, component, slot..slot + 1)?[0])
        };
        let rows = (0..row::FRACTIONS + self.case.species().len()).map(|row| read(MIXTURE, row));
        let (mixture_state, density) = (rows.collect::<Result<Vec<_>>>()?, read(STATE, 0)?);
        Ok(Reactor {
            densities: mixture_state[row::FRACTIONS..]
                .iter()
                .map(|fraction| density * fraction)
                .collect(),
            temperature: mixture_state[row::TEMPERATURE],
            span: reaction_span(
                clock,
                Stage::First,
                mixture_state[row::OWED_TIME],
                mixture_state[row::LEAD_TIME],
            ),
            step: mixture_state[row::CHEMISTRY_STEP],
        })
    }
}
