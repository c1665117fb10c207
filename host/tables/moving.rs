//! TENO's tables on a mesh whose nodes move, which are rebuilt only where a move can be seen.

use eider_core::math::{Vector, add};
use eider_core::parallel::GROUPS;
use eider_layout::basis::Powers;
use eider_layout::table::Layout;
use eider_tables::Frame;
use eider_tables::Mirrored;
use xxhash_rust::xxh3::Xxh3;

use super::builder::{Builder, Plan};
use super::geometry::{SetupGeometry, frames};
use super::mirrors::{Planes, rounded};
use super::names::{Names, NamesUsed};
use super::storage::StoredTable;
use super::{NodeCells, curve};
use crate::backend::Device;
use crate::error::Result;
use crate::mesh::Mesh;

/// One rank holds the whole mesh.
pub struct MovingTables {
    pub mesh: Mesh,
    node_cells: NodeCells,
    plan: Plan,
    device: Device,
    built: Built,
}

struct Built {
    builder: Builder,
    names: Names,
    used: NamesUsed,
    /// By the names of mirrors.
    normals: Vec<Vector>,
    frames: Vec<Frame>,
}

impl Built {
    fn new(mesh: &Mesh, node_cells: &NodeCells, plan: Plan, device: &Device) -> Result<Self> {
        let geometry = SetupGeometry::new(
            mesh,
            node_cells,
            Planes::new(mesh, &|_| Mirrored::All, Vec::new()),
            frames(mesh),
            plan.recipe,
            device,
        )?;
        let (cells, mut places) = (
            curve::order(mesh, 0..mesh.cells.len(), None),
            Names::usual_places(mesh),
        );
        loop {
            let (mut builder, names) = (
                Builder::new(&geometry, plan, device)?,
                Names::new(mesh, places, device)?,
            );
            let used = add_all(&mut builder, &geometry, &names, &cells)?;
            if !used.has_overflowed() {
                return Ok(Self {
                    builder,
                    names,
                    used,
                    normals: geometry.planes.normals,
                    frames: geometry.frames,
                });
            }
            places *= 4;
        }
    }
}

fn add_all(
    builder: &mut Builder,
    geometry: &SetupGeometry,
    names: &Names,
    cells: &[u32],
) -> Result<NamesUsed> {
    for chunk in cells.chunks(builder.chunk) {
        builder.add(geometry, names, chunk, 0, |_| Ok(()))?;
    }
    names.read()
}

impl MovingTables {
    pub fn new(mesh: Mesh, plan: Plan, device: &Device) -> Result<Self> {
        let node_cells = NodeCells::new(&mesh);
        let built = Built::new(&mesh, &node_cells, plan, device)?;
        Ok(Self {
            mesh,
            node_cells,
            plan,
            device: device.clone(),
            built,
        })
    }

    /// How many searches and fits outgrew a team, and were redone on the host.
    pub fn redone(&self) -> usize {
        self.built.builder.fitter.redone
    }

    /// The cells, in ascending order, whose searches saw any of these nodes.
    pub fn cells_within_reach(&self, nodes: &[u32]) -> Vec<u32> {
        let (mesh, records) = (&self.mesh, &self.built.builder.records);
        let (mut is_seen, mut within) = (vec![false; mesh.cells.len()], Vec::new());
        let mut nodes = nodes.to_vec();
        for distance in 0..=records
            .iter()
            .map(|record| record.layers)
            .max()
            .unwrap_or(0)
        {
            let around = nodes
                .iter()
                .flat_map(|&node| mesh.twins(node))
                .flat_map(|node| self.node_cells.of(node));
            let layer: Vec<_> = around
                .copied()
                .filter(|&cell| !std::mem::replace(&mut is_seen[cell as usize], true))
                .collect();
            within.extend(
                layer
                    .iter()
                    .filter(|&&cell| records[cell as usize].layers >= distance),
            );
            nodes = layer
                .iter()
                .flat_map(|&cell| mesh.cells.corners(cell as usize))
                .copied()
                .collect();
            nodes.sort_unstable();
            nodes.dedup();
        }
        within.sort_unstable();
        within
    }

    /// Gives these cells new batch slots, with tables for the mesh as it is now. Once the batch slots that have
    /// been left outnumber those in use, every cell is built again to give back their memory.
    pub fn rebuild_cells(&mut self, cells: &[u32]) -> Result<()> {
        let (mesh, built) = (&self.mesh, &mut self.built);
        let batch_slots = built.builder.groups.len() * GROUPS + 2 * cells.len();
        if batch_slots < (Builder::MOST_BATCH_SLOTS_PER_CELL - 1) * mesh.cells.len() {
            let planes = Planes::new(mesh, &|_| Mirrored::All, built.normals.clone());
            let geometry = SetupGeometry::new(
                mesh,
                &self.node_cells,
                planes,
                frames(mesh),
                self.plan.recipe,
                &self.device,
            )?;
            built.used = add_all(&mut built.builder, &geometry, &built.names, cells)?;
            (built.normals, built.frames) = (geometry.planes.normals, geometry.frames);
            if !built.used.has_overflowed() {
                return Ok(());
            }
        }
        self.built = Built::new(mesh, &self.node_cells, self.plan, &self.device)?;
        Ok(())
    }

    fn read(&self, cell: usize) -> Result<StoredTable> {
        let batch_slot = self.built.builder.records[cell].batch_slot as usize;
        self.built
            .builder
            .storage
            .read(batch_slot / GROUPS, batch_slot % GROUPS, &self.device)
    }

    /// The central polynomial of a cell at each of its table's points, with their positions.
    pub fn face_values(&self, cell: usize, means: &[f64]) -> Result<Vec<(Vector, f64)>> {
        let (
            StoredTable {
                layout,
                reals,
                labels,
                stencil,
            },
            built,
        ) = (self.read(cell)?, &self.built);
        let (dimension, mut coefficients) =
            (self.mesh.dimension, vec![0.0; layout.coefficients.into()]);
        for (entry, &name) in stencil[..labels[Layout::CENTRAL_SIZE].into()]
            .iter()
            .enumerate()
        {
            let difference = means[built.used.resolve(name).0 as usize] - means[cell];
            for (index, coefficient) in coefficients.iter_mut().enumerate() {
                *coefficient += reals[layout.central(entry, index)] * difference;
            }
        }
        let value = |point: usize| {
            let (mut local, mut offset, frame) = ([0.0; 3], [0.0; 3], built.frames[cell].matrix);
            // A frame is lower triangular.
            for axis in 0..dimension {
                local[axis] = reals[layout.coordinate(point, axis)];
                let known: f64 = (0..axis)
                    .map(|earlier| frame[axis][earlier] * offset[earlier])
                    .sum();
                offset[axis] = (local[axis] - known) / frame[axis][axis];
            }
            let powers = Powers::of(local);
            let term = |(index, coefficient): (usize, &f64)| {
                coefficient * powers.basis(dimension, index, reals[layout.mean(index)])
            };
            (
                add(self.mesh.centroids[cell], offset),
                means[cell] + coefficients.iter().enumerate().map(term).sum::<f64>(),
            )
        };
        let table = &built.builder.catalogue.tables[built.builder.records[cell].table as usize];
        Ok((0..table.fitted.layout.points.into()).map(value).collect())
    }

    /// For each cell, a hash of every bit of its stencil and table, but not of where they lie.
    pub fn hashes(&self) -> Result<Vec<u64>> {
        (0..self.mesh.cells.len())
            .map(|cell| self.hash(cell))
            .collect()
    }

    fn hash(&self, cell: usize) -> Result<u64> {
        let (
            StoredTable {
                layout,
                reals,
                labels,
                stencil,
            },
            built,
        ) = (self.read(cell)?, &self.built);
        let (record, mut hash) = (built.builder.records[cell], Xxh3::new());
        let fitted = built.builder.catalogue.tables[record.table as usize].fitted;
        let (faces, points) = (fitted.layout.faces.into(), fitted.layout.points.into());
        let mut parts = vec![
            (
                0..layout.central(labels[Layout::CENTRAL_SIZE].into(), 0),
                0..layout.sector_size(faces),
            ),
            (
                layout.mean(0)..layout.coordinate(points, 0),
                layout.point_face(0)..layout.point_face(points),
            ),
        ];
        for face in 0..faces {
            let members = labels[layout.sector_size(face)].into();
            let weights = layout.sector(face, 0, 0)..layout.sector(face, members, 0);
            parts.push((
                weights,
                layout.sector_entry(face, 0)..layout.sector_entry(face, members),
            ));
        }
        for (of_reals, of_labels) in parts {
            hash.update(bytemuck::cast_slice(&reals[of_reals]));
            hash.update(bytemuck::cast_slice(&labels[of_labels]));
        }
        for &name in &stencil[..fitted.stencil_size.into()] {
            let (source, mirrors) = built.used.resolve(name);
            hash.update(&source.to_le_bytes());
            for mirror in mirrors {
                hash.update(bytemuck::bytes_of(&rounded(built.normals[mirror as usize])));
            }
        }
        hash.update(bytemuck::bytes_of(&record.ranks));
        Ok(hash.digest())
    }
}
