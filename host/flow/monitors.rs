//! What a flow's history has columns for, and the launches that a look at them needs.

use eider_flow::integrals::{INTEGRALS, SumArguments};
use eider_flow::kernels;
use rustc_hash::FxHashMap;

use super::conditions::BoundaryNames;
use super::fields::FLUXES;
use super::launch::launch;
use super::measure::Measure;
use super::setup::Setup;
use crate::backend::{Slice, Work, arguments};
use crate::case::Case;
use crate::error::Result;
use crate::mesh::{Mesh, find_cells};
use crate::monitors::{Forces, Integrals, Patch, PatchFace, Probes, ResidualNorm, WindAxes};
use crate::ranks::World;
use crate::solver::Monitor;

pub struct Monitors {
    pub list: Vec<Box<dyn Monitor>>,
    /// Those that a look must make.
    pub sums: Slice<u64>,
    pub surfaces: Vec<Patch>,
}

/// Where in a mesh the monitors look. It is found before the tables, so that a slip costs no wait.
pub struct Watched {
    /// Their faces' places are the mesh's numbers, until the kernels have their own.
    forces: Vec<Patch>,
    surfaces: Vec<Patch>,
    probes: Probes,
}

impl Watched {
    /// Collective.
    pub fn new(case: &Case, mesh: &Mesh, measure: &Measure, world: &World) -> Result<Self> {
        let names = BoundaryNames::new(mesh);
        let face = |&face: &u32| {
            let side = mesh.faces[face as usize].left;
            let geometry = ((side.cell as usize) < mesh.owned).then(|| mesh.face_geometry(side))?;
            Some(PatchFace {
                place: face as usize,
                centre: geometry.centre,
                area: measure.area(side),
            })
        };
        let patch = |name: &String| {
            Ok(Patch {
                name: name.clone(),
                faces: names.find(name)?.faces.iter().filter_map(face).collect(),
            })
        };
        let watched = || -> Result<Self> {
            Ok(Self {
                forces: case
                    .output
                    .forces
                    .iter()
                    .map(patch)
                    .collect::<Result<_>>()?,
                surfaces: case
                    .output
                    .surfaces
                    .iter()
                    .map(patch)
                    .collect::<Result<_>>()?,
                probes: Probes::new(case, find_cells(mesh, &case.output.probes, world)?),
            })
        };
        watched().map_err(|error| error.at(&case.output.place))
    }

    pub fn into_monitors(mut self, case: &Case, setup: &Setup) -> Result<Monitors> {
        let places: FxHashMap<_, usize> = setup
            .boundary_faces
            .iter()
            .map(|&(face, _)| face as usize)
            .zip(0..)
            .collect();
        for face in self
            .forces
            .iter_mut()
            .chain(&mut self.surfaces)
            .flat_map(|patch| &mut patch.faces)
        {
            face.place = places[&face.place];
        }
        let names = INTEGRALS
            .map(String::from)
            .into_iter()
            .chain(case.transported_names(["mass_"; 2]));
        let integrals = Integrals::new(names.collect(), 1.0, &setup.device)?;
        let sums = integrals.sums.clone();
        let mut list: Vec<Box<dyn Monitor>> = vec![Box::new(integrals)];
        list.extend(
            setup
                .residual
                .drive
                .iter()
                .map(|drive| Box::new(drive.force.clone()) as _),
        );
        list.push(Box::new(ResidualNorm));
        list.push(Box::new(forces(case, setup, self.forces)));
        list.push(Box::new(self.probes));
        Ok(Monitors {
            sums,
            list,
            surfaces: self.surfaces,
        })
    }
}

fn forces(case: &Case, setup: &Setup, patches: Vec<Patch>) -> Forces {
    let axes = match (patches.is_empty(), case.mesh.axisymmetric) {
        (true, _) => 0,
        // Radial forces cancel around a ring.
        (false, true) => 1,
        (false, false) => setup.dimension,
    };
    let (fluxes, faces) = (setup.fields.array(FLUXES), setup.residual.faces);
    Forces {
        patches,
        wind: case
            .reference
            .map(|reference| WindAxes::new(reference, setup.dimension, case.mesh.axisymmetric)),
        fluxes: (0..axes)
            .map(|axis| fluxes.part((2 + axis) * faces.all - faces.boundary, faces.boundary))
            .collect(),
    }
}

/// This rank's part of the integrals, and the fluxes through the boundaries if they are wanted.
pub fn look(case: &Case, setup: &Setup, sums: &Slice<u64>) -> Vec<Work> {
    let (at, residual) = (
        setup.first.observing().without_shock_list(),
        &setup.residual,
    );
    let has_loads = !(case.output.forces.is_empty() && case.output.surfaces.is_empty());
    let mut launches = residual.face_states(&at);
    if has_loads || residual.drive.is_some() {
        launches.extend(residual.boundary_fluxes_alone(&at));
    }
    launches.push(setup.surface_values(&at));
    let arguments = arguments!(SumArguments {
        flow: at.flow,
        tables: *residual.reconstruction.tables(),
        sums: *sums
    });
    launches.push(launch(
        "history",
        kernels::integrate(setup.dimension),
        &arguments,
        residual.owned,
    ));
    let mut work = setup.react(&at);
    work.extend(residual.gradients(&at, Vec::new()));
    work.extend(launches.into_iter().map(Work::from));
    work.extend(
        residual
            .drive
            .iter()
            .flat_map(|drive| drive.find_force(&at)),
    );
    work
}
