//! Notices a steady run whose flow grows without bound.

use eider_core::gas::Primitive;
use eider_core::math::dot;

use super::FlowSolver;
use crate::error::{Error, Result};
use crate::ranks::Reduction;
use crate::solver::{Solver, largest_in_cells};

/// Shocks and heating raise a steady flow's impact pressure by far less over those of its case.
const MOST_GROWTH: f64 = 1e3;

/// The largest impact pressures of a steady run.
#[derive(Clone, Copy)]
pub struct Growth {
    /// Among the initial and boundary states.
    given: f64,
    /// In the flow, when it was last looked at.
    last: f64,
}

/// p + rho u^2, which bounds the pressure of a gas that is brought to rest.
pub fn impact_pressure(state: &Primitive<3>) -> f64 {
    state.pressure + state.density * dot(state.velocity, state.velocity)
}

/// Its methods are collective.
impl FlowSolver {
    /// Takes the present flow as the one to compare with. The first time, it is the initial one.
    pub(super) fn note_growth(&mut self) -> Result<()> {
        if self.clock().is_steady() {
            let (last, _) = self.largest_impact_pressure()?;
            let at_sides = self
                .world()
                .combine(self.setup.largest_inflow.to_bits(), Reduction::Max)?;
            let given = self
                .growth
                .map_or(last.max(f64::from_bits(at_sides)), |growth| growth.given);
            self.growth = Some(Growth { given, last });
        }
        Ok(())
    }

    /// A flow that is falling from far above its case's states, as after a restart, is let be.
    pub(super) fn judge_growth(&mut self) -> Result<()> {
        let Some(Growth { given, last }) = self.growth else {
            return Ok(());
        };
        let (now, cell) = self.largest_impact_pressure()?;
        self.growth = Some(Growth { given, last: now });
        if now < last || now <= MOST_GROWTH * given {
            return Ok(());
        }
        let (step, mesh) = (self.clock().step, self.mesh());
        self.world().agree(cell.map_or(Ok(()), |cell| {
            Err(Error::run(format!(
                "the steady run diverges: by step {step}, p + rho u^2 in {} has risen to {now:.2e}, from at most {given:.2e} in the case's states",
                mesh.describe_cell(cell)
            ))
            .at(&self.case.place)
            .help("check that what enters can leave, as there may be no steady state; if there is one, start nearer to it, or lower `cfl` in [time]"))
        }))
    }

    /// With the first cell that has it, if this rank owns that.
    fn largest_impact_pressure(&self) -> Result<(f64, Option<usize>)> {
        let pressures: Vec<_> = self
            .read_out()?
            .states
            .iter()
            .map(impact_pressure)
            .collect();
        largest_in_cells(self, &pressures)
    }
}
