//! Forces on boundaries and values at probes, as columns of the history.

use eider_device::math::{Vector, dot, subtract};
use eider_device::sum;
use rustc_hash::FxHashSet;

use super::conditions::find_boundary;
use super::setup::Setup;
use crate::case::Case;
use crate::error::{Error, Result};
use crate::mesh::{AXES, Mesh, Side, ordered};
use crate::ranks::{Reduction, World};
use crate::solution::Readout;

/// A probe may be this far outside the boundary, relative to the face's distance from the centroid.
const PROBE_TOLERANCE: f64 = 1e-6;
/// The same between cells, where the planes of warped faces leave gaps.
const WARP_TOLERANCE: f64 = 0.5;

pub struct Monitors {
    /// Each boundary's name, and its faces.
    forces: Vec<(String, FxHashSet<u32>)>,
    /// Each probe's cell, if this rank owns it.
    probe_cells: Vec<Option<usize>>,
}

/// Its methods that return a `Result` are collective.
impl Monitors {
    pub fn new(case: &Case, mesh: &Mesh, world: &World) -> Result<Self> {
        let force = |name: &String| {
            Ok((
                name.clone(),
                find_boundary(mesh, name)?.faces.iter().copied().collect(),
            ))
        };
        let monitors = || -> Result<Self> {
            Ok(Self {
                forces: case
                    .output
                    .forces
                    .iter()
                    .map(force)
                    .collect::<Result<_>>()?,
                probe_cells: case
                    .output
                    .probes
                    .iter()
                    .map(|&probe| cell_at(mesh, probe, world))
                    .collect::<Result<_>>()?,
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
        for (name, members) in &self.forces {
            for (axis, letter) in AXES.iter().enumerate() {
                let fluxes = if axis < axes {
                    let first = (1 + axis) * faces.count + faces.interior;
                    setup.fluxes.read(first, setup.open_faces.len())?
                } else {
                    Vec::new()
                };
                let terms = fluxes
                    .into_iter()
                    .zip(&setup.open_faces)
                    .filter(|(_, (face, _))| members.contains(face));
                let mut total = sum::limbs(terms.map(|(flux, _)| flux));
                setup
                    .store
                    .device
                    .world()
                    .reduce(&mut total, Reduction::Sum)?;
                columns.push((format!("{name}_f{letter}"), sum::value(&total)));
            }
        }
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

/// The cell that holds a point, if this rank owns it.
fn cell_at(mesh: &Mesh, point: Vector, world: &World) -> Result<Option<usize>> {
    // How far the point is beyond a cell's faces, unless it is clearly outside.
    let excess = |cell: usize| {
        let mut beyond = mesh.faces_of(cell).enumerate().map(|(number, index)| {
            let face = mesh.face_geometry(Side {
                cell: cell as u32,
                face: number as u8,
            });
            let excess = dot(subtract(point, face.centre), face.area)
                / dot(subtract(face.centre, mesh.centroids[cell]), face.area);
            let is_open = mesh.faces[index as usize].right.is_none();
            (excess
                <= if is_open {
                    PROBE_TOLERANCE
                } else {
                    WARP_TOLERANCE
                })
            .then_some(excess)
        });
        beyond
            .try_fold(f64::MIN, |most, excess| Some(most.max(excess?)))
            .map(|most| (most, cell))
    };
    let key = |&(excess, cell): &(f64, usize)| [ordered(excess), mesh.global_ids[cell]];
    let nearest = (0..mesh.owned).filter_map(excess).min_by_key(key);
    let own = nearest.as_ref().map_or([u64::MAX; 2], key);
    let best = world.gather(own)?.into_iter().min();
    let found = (best != Some([u64::MAX; 2])).then_some(nearest.filter(|_| best == Some(own)));
    found
        .map(|nearest| nearest.map(|(_, cell)| cell))
        .ok_or_else(|| {
            Error::input(format!(
                "the probe at {} is outside the mesh",
                mesh.describe(point)
            ))
            .help("move it inside; `eider check` gives the mesh's bounds")
        })
}
