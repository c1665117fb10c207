//! What a steady run adds to a step: its residual, and the totals that a closed domain keeps.

use eider_core::clock::counter;
use eider_core::math::{length, normalised};
use eider_core::sum;
use eider_flow::kernels;
use eider_flow::steady::ResidualArguments;
use eider_flow::totals::TotalArguments;

use super::conditions::Conditions;
use super::launch::{StageArguments, launch};
use crate::backend::{Arguments, Device, Slice, Work, arguments};
use crate::case::Case;
use crate::error::Result;
use crate::mesh::Mesh;
use crate::ranks::{Reduction, World};
use crate::time::Timekeeper;

/// A slip wall pushes along an axis if its unit normal has more than this along it.
const PARALLEL: f64 = 1e-9;

pub struct Steady {
    dimension: usize,
    owned: usize,
    residual: Arguments<ResidualArguments>,
    sum: Slice<u64>,
    /// The masses come first, because their refund brings momentum and energy with it.
    totals: Vec<Totals>,
}

struct Totals {
    arguments: Arguments<TotalArguments>,
    sums: Slice<u64>,
    count: usize,
}

impl Steady {
    /// Collective.
    pub fn new(
        case: &Case,
        mesh: &Mesh,
        conditions: &Conditions,
        at: &StageArguments,
        device: &Device,
    ) -> Result<Self> {
        let (world, dimension) = (device.world().clone(), mesh.dimension);
        let crosses = crossing(case, mesh, conditions, &world)?;
        let (is_open, first_scalar) = (crosses[0], dimension + 2 + case.species().len());
        let masses = if case.mixture.is_some() {
            dimension + 2..first_scalar
        } else {
            0..1
        };
        let scalars = (first_scalar..)
            .zip(&case.scalars)
            .filter(|(_, scalar)| scalar.kind.properties().is_conserved);
        let others = (1..dimension + 2)
            .filter(|&variable| !crosses[variable])
            .chain(scalars.map(|(variable, _)| variable));
        let mut totals = Vec::new();
        for (are_masses, kept) in [
            (true, masses.collect::<Vec<_>>()),
            (false, others.collect()),
        ] {
            if !is_open && !kept.is_empty() {
                let kept: Vec<_> = kept.into_iter().map(|variable| variable as u32).collect();
                let sums = device.zeroed(2 * kept.len() * sum::LIMBS)?;
                let arguments = arguments!(TotalArguments {
                    flow: at.flow,
                    variables: device.upload(&kept)?,
                    are_masses,
                    sums,
                    refunds: device.zeroed(first_scalar + case.scalars.len())?
                });
                totals.push(Totals {
                    arguments,
                    sums,
                    count: kept.len(),
                });
            }
        }
        let sum = device.zeroed(sum::LIMBS)?;
        let residual = arguments!(ResidualArguments {
            flow: at.flow,
            sum,
            total_cells: mesh.total_cells as f64,
            extent: extent(mesh, &world)?,
            is_open
        });
        Ok(Self {
            dimension,
            owned: mesh.owned,
            residual,
            sum,
            totals,
        })
    }

    /// It follows the first stage.
    pub fn judge(&self, at: &StageArguments, time: &Timekeeper) -> [Work; 4] {
        let arguments = arguments!(ResidualArguments {
            flow: at.flow,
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

    /// It follows the last stage.
    pub fn keep_totals(&self) -> impl Iterator<Item = Work> {
        self.totals.iter().flat_map(|totals| {
            let work = |kernel, items| launch("update", kernel, &totals.arguments, items).into();
            [
                work(kernels::sum_losses(self.dimension), self.owned),
                Work::reduce(totals.sums.clone(), Reduction::Sum, Vec::new()),
                work(kernels::find_refunds(), totals.count),
                work(kernels::refund_losses(self.dimension), self.owned),
            ]
        })
    }
}

/// Collective: whether anything but the fluxes between cells changes each conserved variable.
fn crossing(case: &Case, mesh: &Mesh, conditions: &Conditions, world: &World) -> Result<Vec<bool>> {
    let (dimension, mut crosses) = (mesh.dimension, vec![0; mesh.dimension + 2]);
    let mut note = |variable: usize, holds: bool| crosses[variable] |= u64::from(holds);
    for variable in 0..dimension + 2 {
        note(
            variable,
            case.sources
                .iter()
                .any(|source| source.changes(variable, dimension)),
        );
    }
    note(dimension + 1, case.scheme.double_flux);
    for (face, entry) in conditions.owned(mesh) {
        let condition = &case.boundaries[entry].condition;
        let (normal, _) = normalised(mesh.face_geometry(mesh.faces[face as usize].left).area);
        let properties = condition.kind.properties();
        note(0, properties.is_open);
        for (axis, along) in normal[..dimension].iter().enumerate() {
            note(1 + axis, properties.is_no_slip || along.abs() > PARALLEL);
        }
        let mut velocity = condition.given.iter().flat_map(|given| &given.velocity);
        let moves = velocity.any(|component| component.as_constant() != Some(0.0));
        note(dimension + 1, moves || properties.conducts);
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
