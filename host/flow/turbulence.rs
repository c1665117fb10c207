//! What a turbulence model adds to a flow's setup and to its stages.

use eider_flow::kernels;
use eider_flow::scalars::slopes::slope_rows;
use eider_flow::turbulence::Turbulence;
use eider_flow::turbulence::inflow::StartArguments;

use super::conditions::Conditions;
use super::faces::BoundaryFaces;
use super::fields::{SCALAR_SLOPES, TURBULENCE, TURBULENCE_AT_BOUNDARIES, WALL_DISTANCES};
use super::halo::{Halo, Rows};
use super::launch::{StageArguments, launch};
use super::setup::Setup;
use crate::backend::{Arguments, Device, Work, arguments};
use crate::case::{Case, RansModel};
use crate::error::Result;
use crate::fields::FieldStore;
use crate::mesh::{Mesh, distances_to};
use crate::tables::Numbering;

pub fn upload(
    case: &Case,
    conditions: &Conditions,
    faces: &BoundaryFaces,
    fields: &FieldStore,
    device: &Device,
) -> Result<Arguments<Turbulence>> {
    let given = |&(face, _): &(u32, _)| {
        // What flows back into an outlet has the initial turbulence.
        let condition = &case.boundaries[conditions.entry(face)].condition;
        condition
            .given
            .as_ref()
            .filter(|_| condition.backflow.is_none())
            .unwrap_or(&case.initial)
            .turbulence
    };
    let given: Vec<_> = faces
        .iter()
        .filter(|_| case.rans.is_some())
        .map(given)
        .collect();
    Ok(arguments!(Turbulence {
        model: case.rans.map_or(RansModel::None, |rans| rans.model),
        per_prandtl: case.rans.map_or(0.0, |rans| 1.0 / rans.prandtl),
        wall_distances: fields.array(WALL_DISTANCES),
        cells: fields.array(TURBULENCE),
        given: device.upload(&given)?,
        boundaries: fields.array(TURBULENCE_AT_BOUNDARIES),
    }))
}

pub struct Closure {
    dimension: usize,
    owned: usize,
    reconstructed: usize,
    halo: Halo,
}

impl Closure {
    /// Collective. It also finds the distances to the walls.
    pub fn new(
        mesh: &Mesh,
        numbering: &Numbering,
        faces: &BoundaryFaces,
        fields: &FieldStore,
        device: &Device,
    ) -> Result<Self> {
        let walls = faces
            .iter()
            .filter(|(_, boundary)| boundary.properties().is_no_slip)
            .map(|&(face, _)| face);
        let distances = distances_to(mesh, walls, device.world())?;
        let by_slot: Vec<_> = numbering.cells[..mesh.owned]
            .iter()
            .map(|&cell| distances[cell as usize])
            .collect();
        fields.array(WALL_DISTANCES).write(0, &by_slot)?;
        let (rows, first) = (
            fields.whole_rows(&[TURBULENCE, SCALAR_SLOPES]),
            fields.whole_rows(&[TURBULENCE]).len(),
        );
        let vectors = (first as u32..rows.len() as u32)
            .step_by(slope_rows(mesh.dimension))
            .collect();
        Ok(Self {
            dimension: mesh.dimension,
            owned: mesh.owned,
            reconstructed: mesh.reconstructed,
            halo: Halo::of_cells(
                mesh,
                &numbering.slots,
                |slot| slot < mesh.reconstructed,
                Rows { rows, vectors },
                device,
            )?,
        })
    }

    /// It follows the gradients.
    pub fn work(&self, at: &StageArguments) -> Vec<Work> {
        let over = |kernel, cells| Work::from(launch("turbulence", kernel, &at.flow, cells));
        let mut work = vec![over(kernels::close_turbulence(self.dimension), self.owned)];
        work.extend(self.halo.work(at, Vec::new()));
        work.push(over(
            kernels::add_eddy_diffusion(self.dimension),
            self.reconstructed,
        ));
        work
    }
}

impl Setup {
    /// Collective: makes the model's variables of what the initial state gives in their place.
    pub fn start_turbulence(&self) -> Result<()> {
        let (residual, at) = (&self.residual, self.first.observing().without_shock_list());
        if residual.closure.is_none() {
            return Ok(());
        }
        let arguments = arguments!(StartArguments {
            flow: at.flow,
            given: residual.case.initial.turbulence
        });
        let mut work = self.react(&at);
        work.extend(residual.molecular_gradients(&at, Vec::new()));
        work.push(
            launch(
                "setup",
                kernels::start_turbulence(self.dimension),
                &arguments,
                residual.owned,
            )
            .into(),
        );
        self.run_once(work)
    }
}
