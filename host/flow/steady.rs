//! Measures a steady run's residual.

use eider_core::clock::{Stage, counter};
use eider_core::sum;
use eider_flow::kernels;
use eider_flow::steady::ResidualArguments;

use super::launch::{StageArguments, launch};
use super::residual::Sink;
use crate::backend::{Arguments, Device, Slice, Work, arguments};
use crate::error::Result;
use crate::mesh::Mesh;
use crate::ranks::Reduction;
use crate::time::Timekeeper;

pub struct Steady {
    dimension: usize,
    owned: usize,
    residual: Arguments<ResidualArguments>,
    sum: Slice<u64>,
    /// That of [`ResidualArguments`], as a look has left it.
    pub by_cell: Slice<[f64; 2]>,
}

impl Steady {
    /// Collective.
    pub fn new(mesh: &Mesh, is_open: bool, at: &StageArguments, device: &Device) -> Result<Self> {
        let (sum, by_cell) = (device.zeroed(sum::LIMBS)?, device.zeroed(mesh.owned)?);
        let residual = arguments!(ResidualArguments {
            flow: at.flow,
            sum,
            total_cells: mesh.total_cells as f64,
            extent: mesh.whole_bounds(device.world())?.diagonal(),
            is_open,
            rates: Slice::empty(),
            by_cell: Slice::empty(),
        });
        Ok(Self {
            dimension: mesh.dimension,
            owned: mesh.owned,
            residual,
            sum,
            by_cell,
        })
    }

    /// It follows the first stage.
    pub fn judge(&self, at: &StageArguments, sink: &Sink, time: &Timekeeper) -> [Work; 4] {
        let rates = match sink {
            Sink::RkUpdate | Sink::Tick(..) => Slice::empty(),
            Sink::Store(rates) => rates.clone(),
        };
        let by_cell = if at.stage == Stage::Observe {
            self.by_cell.clone()
        } else {
            Slice::empty()
        };
        let arguments = arguments!(ResidualArguments {
            flow: at.flow,
            rates,
            by_cell,
            ..self.residual
        });
        [
            launch(
                "update",
                kernels::sum_residual(self.dimension),
                &arguments,
                self.owned,
            )
            .into(),
            Work::reduce(self.sum.clone(), Reduction::Sum, Vec::new()),
            time.least(counter::FAILED_CELL..counter::FAILED_CELL + 1, Vec::new()),
            launch("update", kernels::judge_residual(), &arguments, 1).into(),
        ]
    }
}
