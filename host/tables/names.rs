//! What stencils refer to before there are slots: cells, and mirror images named as they are met.

use eider_core::parallel::View;
use eider_tables::stencils::{Images, Marks, StencilArguments, StencilJob};
use rayon::prelude::*;

use super::Numbering;
use super::geometry::SetupGeometry;
use super::mirrors::{Met, MirrorImage};
use crate::backend::{Arguments, Device, Slice, arguments};
use crate::error::Result;
use crate::mesh::Mesh;

pub struct Names {
    cells: usize,
    owned: usize,
    places: Slice<u64>,
    is_read: Slice<u64>,
    reads_halo: Slice<u64>,
}

/// A copy of a device's [`Marks`].
pub struct Bits(Vec<u64>);

impl Bits {
    pub fn has(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 != 0
    }
}

/// A copy of [`Names`] on the host.
pub struct NamesUsed {
    cells: usize,
    places: Vec<u64>,
    /// By name, for images and for the cells of the halo.
    pub is_read: Bits,
    /// By cell.
    pub reads_halo: Bits,
}

impl Names {
    /// Room for the images of all but the thinnest meshes.
    pub fn usual_places(mesh: &Mesh) -> usize {
        let boundary_faces = mesh
            .faces
            .iter()
            .filter(|face| face.right.is_none())
            .count();
        16 * boundary_faces + 4096
    }

    pub fn new(mesh: &Mesh, places: usize, device: &Device) -> Result<Self> {
        let (cells, marks) = (mesh.cells.len(), |count: usize| {
            device.zeroed(count.div_ceil(64))
        });
        Ok(Self {
            cells,
            owned: mesh.owned,
            places: device.zeroed(places)?,
            is_read: marks(cells + places + 1)?,
            reads_halo: marks(cells)?,
        })
    }

    pub fn arguments(&self, jobs: Arguments<View<StencilJob>>) -> Arguments<StencilArguments> {
        arguments!(StencilArguments {
            jobs,
            images: arguments!(Images {
                first_name: self.cells as u32,
                places: self.places
            }),
            owned: self.owned as u32,
            is_read: arguments!(Marks {
                words: self.is_read
            }),
            reads_halo: arguments!(Marks {
                words: self.reads_halo
            }),
        })
    }

    pub fn read(&self) -> Result<NamesUsed> {
        Ok(NamesUsed {
            cells: self.cells,
            places: self.places.read_all()?,
            is_read: Bits(self.is_read.read_all()?),
            reads_halo: Bits(self.reads_halo.read_all()?),
        })
    }
}

impl NamesUsed {
    /// Whether some image found no place, so that the stencils must be made again with more.
    pub fn has_overflowed(&self) -> bool {
        self.is_read.has(self.cells + self.places.len())
    }

    pub fn images(&self) -> impl Iterator<Item = u32> {
        let names = self.cells..self.cells + self.places.len();
        names
            .filter(|&name| self.is_read.has(name))
            .map(|name| name as u32)
    }

    /// The cell that a name stands for, and the mirrors that act on it in order.
    pub fn resolve(&self, mut name: u32) -> (u32, Vec<u32>) {
        let mut mirrors = Vec::new();
        while let Some(place) = (name as usize).checked_sub(self.cells) {
            let (source, mirror) = Images::decode(self.places[place]).expect("the name is in use");
            mirrors.insert(0, mirror);
            name = source;
        }
        (name, mirrors)
    }

    /// The slot of each name, and the images in the order of theirs, which follows their cells'.
    /// There are none if the mesh's halo is too thin to find an image's faces.
    pub fn slots(
        &self,
        geometry: &SetupGeometry,
        numbering: &Numbering,
    ) -> Option<(Vec<u32>, Vec<MirrorImage>)> {
        let mesh = geometry.mesh;
        let sort_key = |name: u32| {
            let (cell, mirrors) = self.resolve(name);
            (
                cell as usize >= mesh.owned,
                mirrors,
                numbering.slots[cell as usize],
                cell,
                name,
            )
        };
        let names: Vec<_> = self.images().collect();
        let mut images: Vec<_> = names.into_par_iter().map(sort_key).collect();
        images.par_sort_unstable();
        let mut slots = numbering.slots.clone();
        slots.resize(self.cells + self.places.len(), 0);
        for (place, &(.., name)) in images.iter().enumerate() {
            slots[name as usize] = (self.cells + place) as u32;
        }
        let (planes, node_cells) = (&geometry.planes, geometry.node_cells);
        let behind_faces = |met: &mut Met, (_, mirrors, _, cell, _): (_, Vec<u32>, _, u32, _)| {
            let face = |mirror| planes.nearest_face(mesh, node_cells, cell, mirror, met);
            let faces = mirrors.into_iter().map(face).collect::<Option<_>>()?;
            Some(MirrorImage { cell, faces })
        };
        Some((
            slots,
            images
                .into_par_iter()
                .map_init(Met::default, behind_faces)
                .collect::<Option<_>>()?,
        ))
    }
}
