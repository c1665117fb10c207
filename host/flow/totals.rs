//! The totals that a closed domain keeps, which local and implicit steps would let drift.

use eider_core::math::normalised;
use eider_core::sum;
use eider_flow::kernels;
use eider_flow::totals::TotalArguments;

use super::conditions::Conditions;
use super::launch::{StageArguments, launch};
use crate::backend::{Arguments, Device, Slice, Work, arguments};
use crate::case::Case;
use crate::error::Result;
use crate::mesh::Mesh;
use crate::ranks::{Reduction, World};

/// A slip wall pushes along an axis if its unit normal has more than this along it.
const PARALLEL: f64 = 1e-9;

pub struct Totals {
    dimension: usize,
    owned: usize,
    /// Whether gas can cross some boundary. It is known only if the steps do not conserve.
    pub is_open: bool,
    /// The masses come first, because their refund brings momentum and energy with it.
    groups: Vec<Group>,
}

struct Group {
    arguments: Arguments<TotalArguments>,
    sums: Slice<u64>,
    count: usize,
}

impl Totals {
    /// Collective.
    pub fn new(
        case: &Case,
        mesh: &Mesh,
        conditions: &Conditions,
        at: &StageArguments,
        device: &Device,
    ) -> Result<Self> {
        let dimension = mesh.dimension;
        let mut totals = Self {
            dimension,
            owned: mesh.owned,
            is_open: true,
            groups: Vec::new(),
        };
        if case.time.steady.is_none() && !case.is_implicit() {
            return Ok(totals);
        }
        let crosses = crossing(case, mesh, conditions, device.world())?;
        totals.is_open = crosses[0];
        let first_scalar = dimension + 2 + case.species().len();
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
        for (are_masses, kept) in [
            (true, masses.collect::<Vec<_>>()),
            (false, others.collect()),
        ] {
            if !totals.is_open && !kept.is_empty() {
                let kept: Vec<_> = kept.into_iter().map(|variable| variable as u32).collect();
                let sums = device.zeroed(2 * kept.len() * sum::LIMBS)?;
                let arguments = arguments!(TotalArguments {
                    flow: at.flow,
                    variables: device.upload(&kept)?,
                    are_masses,
                    sums,
                    refunds: device.zeroed(first_scalar + case.scalars.len())?
                });
                totals.groups.push(Group {
                    arguments,
                    sums,
                    count: kept.len(),
                });
            }
        }
        Ok(totals)
    }

    /// It follows the last stage.
    pub fn keep(&self) -> impl Iterator<Item = Work> {
        self.groups.iter().flat_map(|group| {
            let work = |kernel, items| launch("update", kernel, &group.arguments, items).into();
            [
                work(kernels::sum_losses(self.dimension), self.owned),
                Work::reduce(group.sums.clone(), Reduction::Sum, Vec::new()),
                work(kernels::find_refunds(), group.count),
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
                .terms
                .iter()
                .any(|source| source.changes(variable, dimension)),
        );
    }
    note(dimension + 1, case.scheme.double_flux);
    // A sector's sides keep only the momentum along its axis.
    for (axis, along) in mesh
        .rotation
        .iter()
        .flat_map(|rotation| rotation.axis[..dimension].iter().enumerate())
    {
        note(1 + axis, along.abs() < 1.0);
    }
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
