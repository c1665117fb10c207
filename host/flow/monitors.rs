//! Forces on boundaries and values at probes, as columns of the history.

use eider_device::sum;
use rustc_hash::FxHashMap;

use super::conditions::BoundaryNames;
use super::probes;
use super::setup::Setup;
use crate::case::Case;
use crate::error::Result;
use crate::mesh::{AXES, Mesh};
use crate::ranks::{Reduction, World};
use crate::solution::Readout;

pub struct Monitors {
    /// Each boundary's name, and its faces.
    forces: Vec<(String, Vec<u32>)>,
    /// Each probe's cell, if this rank owns it.
    probe_cells: Vec<Option<usize>>,
}

/// Its methods that return a `Result` are collective.
impl Monitors {
    pub fn new(case: &Case, mesh: &Mesh, world: &World) -> Result<Self> {
        let names = BoundaryNames::new(mesh);
        let force = |name: &String| Ok((name.clone(), names.find(name)?.faces.clone()));
        let monitors = || -> Result<Self> {
            Ok(Self {
                forces: case
                    .output
                    .forces
                    .iter()
                    .map(force)
                    .collect::<Result<_>>()?,
                probe_cells: probes::find_cells(mesh, &case.output.probes, world)?,
            })
        };
        monitors().map_err(|error| error.at(&case.output.place))
    }

    pub fn need_fluxes(&self) -> bool {
        !self.forces.is_empty()
    }

    /// The force on a boundary is the momentum that the gas loses through it.
    pub fn forces(&self, setup: &Setup, columns: &mut Vec<(String, f64)>) -> Result<()> {
        let (faces, dimension) = (setup.flow.faces, setup.dimension);
        // Radial forces cancel around a ring.
        let axes = if setup.flow.sections.is_empty() {
            dimension
        } else {
            1
        };
        if self.forces.is_empty() {
            return Ok(());
        }
        let boundary_faces = setup.boundary_faces.iter().map(|(face, _)| *face);
        let places: FxHashMap<_, usize> = boundary_faces.zip(0..).collect();
        let read = |axis: usize| {
            let first = (1 + axis) * faces.count + faces.interior;
            if axis < axes {
                setup.fluxes.read(first, places.len())
            } else {
                Ok(Vec::new())
            }
        };
        let fluxes = (0..AXES.len()).map(read).collect::<Result<Vec<_>>>()?;
        let mut totals = Vec::new();
        for (_, members) in &self.forces {
            for along in &fluxes {
                let flux = |face| along.get(*places.get(face)?).copied();
                totals.extend(sum::limbs(members.iter().filter_map(flux)));
            }
        }
        let world = setup.store.device.world();
        world.reduce(&mut totals, Reduction::Sum)?;
        let names = (self.forces.iter())
            .flat_map(|(name, _)| AXES.map(|letter| format!("{name}_f{letter}")));
        columns.extend(names.zip(totals.chunks(sum::LIMBS).map(sum::value)));
        Ok(())
    }

    pub fn probes(
        &self,
        case: &Case,
        setup: &Setup,
        level: usize,
        columns: &mut Vec<(String, f64)>,
    ) -> Result<()> {
        let read = |cell: usize| {
            let slot = setup.numbering.slots[cell] as usize;
            setup.read_out(case, level, slot..slot + 1)
        };
        let probes = self
            .probe_cells
            .iter()
            .map(|cell| cell.map(read).transpose())
            .collect::<Result<Vec<_>>>()?;
        let names = Readout::probe_names(&case.species(), false);
        columns.extend(Readout::probe_columns(
            &names,
            &probes,
            setup.store.device.world(),
        )?);
        Ok(())
    }
}
