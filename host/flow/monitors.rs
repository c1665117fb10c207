//! What a flow's history has columns for, and the launches that a look at them needs.

use eider_flow::integrals::{INTEGRALS, SumArguments};
use eider_flow::kernels;
use rustc_hash::FxHashMap;

use super::conditions::BoundaryNames;
use super::fields::FLUXES;
use super::launch::launch;
use super::setup::Setup;
use crate::backend::{Slice, Work, arguments};
use crate::case::Case;
use crate::error::Result;
use crate::mesh::{Mesh, find_cells};
use crate::monitors::{Forces, Integrals, Probes, ResidualNorm};
use crate::ranks::World;
use crate::solver::Monitor;

type Monitors = Vec<Box<dyn Monitor>>;

/// Where in a mesh the monitors look. It is found before the tables, so that a slip costs no wait.
pub struct Watched {
    /// Each boundary's name, and its faces.
    forces: Vec<(String, Vec<u32>)>,
    probes: Probes,
}

impl Watched {
    /// Collective.
    pub fn new(case: &Case, mesh: &Mesh, world: &World) -> Result<Self> {
        let names = BoundaryNames::new(mesh);
        let force = |name: &String| Ok((name.clone(), names.find(name)?.faces.clone()));
        let watched = || -> Result<Self> {
            Ok(Self {
                forces: case
                    .output
                    .forces
                    .iter()
                    .map(force)
                    .collect::<Result<_>>()?,
                probes: Probes::new(case, find_cells(mesh, &case.output.probes, world)?),
            })
        };
        watched().map_err(|error| error.at(&case.output.place))
    }

    /// With the sums that a look must make.
    pub fn into_monitors(self, case: &Case, setup: &Setup) -> Result<(Monitors, Slice<u64>)> {
        let names = INTEGRALS
            .map(String::from)
            .into_iter()
            .chain(case.transported_names(["mass_"; 2]));
        let integrals = Integrals::new(names.collect(), 1.0, &setup.device)?;
        let (sums, forces) = (integrals.sums.clone(), forces(case, setup, self.forces));
        Ok((
            vec![
                Box::new(integrals),
                Box::new(ResidualNorm),
                Box::new(forces),
                Box::new(self.probes),
            ],
            sums,
        ))
    }
}

fn forces(case: &Case, setup: &Setup, boundaries: Vec<(String, Vec<u32>)>) -> Forces {
    let places: FxHashMap<_, usize> = setup
        .boundary_faces
        .iter()
        .map(|&(face, _)| face)
        .zip(0..)
        .collect();
    let own = |faces: Vec<u32>| {
        faces
            .iter()
            .filter_map(|face| places.get(face).copied())
            .collect()
    };
    let axes = match (boundaries.is_empty(), case.mesh.axisymmetric) {
        (true, _) => 0,
        // Radial forces cancel around a ring.
        (false, true) => 1,
        (false, false) => setup.dimension,
    };
    let (fluxes, faces) = (setup.fields.array(FLUXES), setup.residual.faces);
    Forces {
        boundaries: boundaries
            .into_iter()
            .map(|(name, faces)| (name, own(faces)))
            .collect(),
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
    let mut launches = Vec::new();
    if !case.output.forces.is_empty() {
        launches = residual.boundary_fluxes_alone(&at);
    }
    launches.extend(residual.reconstruction.gradients_for_history(&at));
    let arguments = arguments!(SumArguments {
        flow: at.flow,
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
    work
}
