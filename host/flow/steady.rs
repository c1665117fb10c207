//! What a steady run adds to a step: its residual, and the totals that a closed domain keeps.

use eider_device::clock::counter;
use eider_device::flow::steady::ResidualArguments;
use eider_device::flow::storage::Flow;
use eider_device::flow::totals::TotalArguments;
use eider_device::math::{length, normalised};
use eider_device::{kernels, sum};

use super::conditions::{Conditions, kind};
use crate::backend::{Launch, Store, Work};
use crate::case::{Case, Condition};
use crate::error::Result;
use crate::mesh::Mesh;
use crate::ranks::{Reduction, World};

/// A slip wall pushes along an axis if its unit normal has more than this along it.
const PARALLEL: f64 = 1e-9;

pub struct Steady {
    dimension: usize,
    residual: ResidualArguments,
    /// The masses come first, because their refund brings momentum and energy with it.
    totals: Vec<TotalArguments>,
}

impl Steady {
    /// Collective.
    pub fn new(
        case: &Case,
        mesh: &Mesh,
        conditions: &Conditions,
        flow: Flow,
        store: &mut Store,
    ) -> Result<Self> {
        let (world, dimension) = (store.device.world().clone(), mesh.dimension);
        let crosses = crossing(case, mesh, conditions, &world)?;
        let (is_open, variables) = (crosses[0], dimension + 2 + case.species().len());
        let masses = if flow.is_mixture() {
            dimension + 2..variables
        } else {
            0..1
        };
        let others = (1..dimension + 2).filter(|&variable| !crosses[variable]);
        let mut totals = Vec::new();
        for kept in [masses.collect::<Vec<_>>(), others.collect()] {
            if !is_open && !kept.is_empty() {
                let kept: Vec<_> = kept.into_iter().map(|variable| variable as u32).collect();
                totals.push(TotalArguments {
                    flow,
                    variables: store.upload(&kept)?,
                    sums: store.zeroed(2 * kept.len() * sum::LIMBS)?,
                    refunds: store.zeroed(variables)?,
                });
            }
        }
        Ok(Self {
            dimension,
            residual: ResidualArguments {
                flow,
                sum: store.zeroed(sum::LIMBS)?,
                total_cells: mesh.total_cells as f64,
                extent: extent(mesh, &world)?,
                is_open,
            },
            totals,
        })
    }

    /// It follows the first stage.
    pub fn judge(&self, flow: Flow) -> Vec<Work> {
        let arguments = ResidualArguments {
            flow,
            ..self.residual
        };
        let failure = flow.counters.part(counter::FAILED_CELL, 1);
        vec![
            Launch::new(
                "update",
                kernels::sum_residual(self.dimension),
                arguments,
                flow.cells.owned,
            )
            .into(),
            Work::reduce(arguments.sum, Reduction::Sum, Vec::new()),
            Work::reduce(failure, Reduction::Min, Vec::new()),
            Launch::new("update", kernels::judge_residual(), arguments, 1).into(),
        ]
    }

    /// It follows the last stage.
    pub fn keep_totals(&self) -> impl Iterator<Item = Work> {
        self.totals.iter().flat_map(|&arguments| {
            let launch = |kernel, items| Launch::new("update", kernel, arguments, items).into();
            let cells = arguments.flow.cells.owned;
            [
                launch(kernels::sum_losses(self.dimension), cells),
                Work::reduce(arguments.sums, Reduction::Sum, Vec::new()),
                launch(kernels::find_refunds(), arguments.variables.len()),
                launch(kernels::refund_losses(self.dimension), cells),
            ]
        })
    }
}

/// Collective: whether anything but the fluxes between cells changes each conserved variable.
fn crossing(case: &Case, mesh: &Mesh, conditions: &Conditions, world: &World) -> Result<Vec<bool>> {
    let (dimension, mut crosses) = (mesh.dimension, vec![0; mesh.dimension + 2]);
    let mut note = |variable: usize, holds: bool| crosses[variable] |= u64::from(holds);
    note(2, case.mesh.axisymmetric);
    note(dimension + 1, case.scheme.double_flux);
    for (face, entry) in conditions.owned(mesh) {
        let condition = &case.boundaries[entry].condition;
        let (normal, _) = normalised(mesh.face_geometry(mesh.faces[face as usize].left).area);
        note(0, kind(condition).is_open());
        for (axis, along) in normal[..dimension].iter().enumerate() {
            note(
                1 + axis,
                !matches!(condition, Condition::Symmetry) || along.abs() > PARALLEL,
            );
        }
        if let Condition::Wall {
            velocity,
            temperature,
            ..
        } = condition
        {
            let moves = velocity
                .iter()
                .any(|component| component.as_constant() != Some(0.0));
            note(dimension + 1, moves || temperature.is_some());
        }
    }
    world.reduce(&mut crosses, Reduction::Max)?;
    Ok(crosses.into_iter().map(|word| word != 0).collect())
}

/// Collective: the diagonal of the box around the mesh.
fn extent(mesh: &Mesh, world: &World) -> Result<f64> {
    let mut most = [[f64::MIN; 2]; 3];
    for &node in mesh.cells[..mesh.owned]
        .iter()
        .flat_map(|cell| cell.corners())
    {
        for ([up, down], coordinate) in most.iter_mut().zip(mesh.nodes[node as usize]) {
            (*up, *down) = (up.max(coordinate), down.max(-coordinate));
        }
    }
    let boxes = world.gather(most)?;
    let furthest = |axis: usize, way: usize| {
        boxes
            .iter()
            .map(|most| most[axis][way])
            .fold(f64::MIN, f64::max)
    };
    Ok(length(
        [0, 1, 2].map(|axis| furthest(axis, 0) + furthest(axis, 1)),
    ))
}
