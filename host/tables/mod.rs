//! What the kernels need to know of a mesh's cells: their order, stencils and tables.

mod adjacency;
mod batches;
mod builder;
mod catalogue;
mod curve;
mod details;
mod fitter;
mod forecast;
mod geometry;
mod gradients;
mod lowered;
mod mirrors;
mod moving;
mod names;
mod numbering;
mod storage;
#[cfg(test)]
mod tests;

use std::ops::Range;

use eider_core::parallel::GROUPS;
use eider_layout::reals::Precision;
use eider_layout::table::{GRADIENT_ORDER, Tables};
use eider_tables::stencils::NumberArguments;
use eider_tables::{Frame, Mirrored, Recipe, kernels, most_searched};
use rayon::prelude::*;

use crate::backend::{Arguments, Device, arguments};
use crate::error::Result;
use crate::mesh::Mesh;
use batches::Group;
use builder::Builder;
use geometry::SetupGeometry;
use gradients::Gradients;
use mirrors::Planes;
use names::Names;
use storage::TableStorage;

pub use adjacency::NodeCells;
pub use batches::{Sharing, Zone, Zones};
pub use builder::Plan;
pub use details::{SECTION_POINTS, section_rule};
pub use forecast::Forecast;
pub use lowered::{LoweredCell, LoweredRegion, lowered_regions};
pub use mirrors::MirrorImage;
pub use moving::MovingTables;
pub use numbering::Numbering;
pub use storage::MeanSizes;

/// How many chunks, spread over the mesh, go first and give the [`Forecast`].
const SAMPLES: usize = 16;

/// What a case needs tables for.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// The order of the reconstruction.
    pub order: usize,
    /// Diffusion needs the gradients of a quadratic fit, as a linear one is first order on triangles.
    pub is_viscous: bool,
    /// For viscous terms of fourth order.
    pub has_face_means: bool,
    /// That of the [`Recipe`].
    pub resolves_eddies: bool,
    pub is_axisymmetric: bool,
    /// Whether a boundary face lets waves out without reflection.
    pub mirrored: &'a (dyn Fn(u32) -> Mirrored + Sync),
    pub sharing: Sharing,
    pub precision: Precision,
    /// By reconstructed cell. Those of a tier are kept together, as they are due together.
    pub tiers: Option<&'a [u8]>,
}

/// A mesh's tables on a device. Both kinds have the same batches.
pub struct CellTables {
    pub numbering: Numbering,
    pub batches: usize,
    pub gradients: Arguments<Tables>,
    pub teno: Option<Arguments<Tables>>,
    pub zones: Zones,
    /// Whether a stencil reads the slot of each cell of the halo, itself or in a mirror.
    pub is_read: Vec<bool>,
    /// The frame of each reconstructed cell, which its coefficients are in.
    pub frames: Vec<Frame>,
    /// The strength of the safeguard that the faces of each reconstructed cell need.
    pub safeguards: Vec<f32>,
    /// Whether every owned cell has the compact quartic of a lattice.
    pub is_lattice: bool,
    /// Whether the polynomial of each reconstructed cell is in the coordinates of its [`Level`](eider_tables::Level).
    pub are_unbent: Vec<bool>,
    /// Whether each is to be held to a wall.
    pub are_held: Vec<bool>,
    /// The owned cells whose polynomial is of a lower degree than was asked for.
    pub lowered: Vec<LoweredCell>,
    pub points_per_cell: usize,
    /// They take the slots after the mesh's cells, with the images of owned cells first.
    pub images: Vec<MirrorImage>,
    pub counts: TableCounts,
    /// Those of the gradients, and of the reconstruction.
    pub sizes: [MeanSizes; 2],
}

/// These count the reconstruction's tables for owned cells.
#[derive(Clone, Copy, Debug, Default)]
pub struct TableCounts {
    pub tables: usize,
    pub cells_sharing: usize,
    /// Those of all ranks.
    pub cells_lowered: usize,
}

/// The [`crate::mesh::Spread::reach`] that tables of this order are likely to need.
pub fn reach(dimension: usize, order: usize) -> usize {
    // Two layers, for a mirror image's source to find its boundary face.
    let least = [2, 16, 80][dimension - 1];
    most_searched(dimension, order.max(GRADIENT_ORDER)).max(least)
}

/// Those that a GPU's driver takes long over.
pub fn slow_kernels(dimension: usize) -> Vec<&'static str> {
    vec![
        kernels::make_keys().name,
        kernels::integrate_moments(dimension).name,
        kernels::fit_tables().name,
        kernels::copy_tables().name,
    ]
}

impl Wanted<'_> {
    fn gradients(&self, mesh: &Mesh, device: &Device) -> Plan {
        let degree = if self.is_viscous { 2 } else { 1 };
        Plan {
            recipe: Recipe {
                dimension: mesh.dimension,
                order: GRADIENT_ORDER,
                degree,
                is_axisymmetric: self.is_axisymmetric,
                resolves_eddies: self.resolves_eddies,
                most_given_points: 0,
                most_sides: 0,
            },
            precision: Precision::Double,
            // Only TENO gains enough from batches of one table to leave the curve's order for them.
            sharing: Sharing::Never,
            scratch_words: device.most_scratch_words(),
        }
    }

    fn reconstruction(&self, mesh: &Mesh, device: &Device) -> Plan {
        let gradients = self.gradients(mesh, device);
        if self.order <= GRADIENT_ORDER {
            return gradients;
        }
        let recipe = Recipe {
            order: self.order,
            degree: self.order - 1,
            most_sides: usize::from(self.has_face_means) * mesh.cell_faces.longest(),
            ..gradients.recipe
        };
        Plan {
            recipe,
            precision: self.precision,
            sharing: self.sharing,
            ..gradients
        }
    }
}

/// A mesh's tables in the making.
pub struct Build<'a> {
    wanted: Wanted<'a>,
    device: Device,
    geometry: SetupGeometry<'a>,
    names: Names,
    places: usize,
    builder: Builder,
    /// There are none if the reconstruction's tables are the gradients' too.
    gradients: Option<Gradients>,
    /// The owned cells, and then the others.
    curve: Vec<u32>,
    /// The parts of the curve that have no tables yet.
    waiting: Vec<Range<usize>>,
}

impl<'a> Build<'a> {
    /// Makes the tables of a sample of the cells.
    pub fn begin(
        mesh: &'a Mesh,
        node_cells: &'a NodeCells,
        wanted: Wanted<'a>,
        device: &Device,
    ) -> Result<Self> {
        // Parts of each are serial, and the others fill the idle cores meanwhile.
        let kinds = [0..mesh.owned, mesh.owned..mesh.reconstructed];
        let ((planes, curve), frames) = rayon::join(
            || {
                rayon::join(
                    || Planes::new(mesh, wanted.mirrored, Vec::new()),
                    || {
                        kinds
                            .map(|kind| curve::order(mesh, kind, wanted.tiers))
                            .concat()
                    },
                )
            },
            || geometry::frames(mesh),
        );
        let geometry = SetupGeometry::new(
            mesh,
            node_cells,
            planes,
            frames,
            wanted.reconstruction(mesh, device).recipe,
            device,
        )?;
        Self::with_places(geometry, curve, wanted, device, Names::usual_places(mesh))
    }

    fn with_places(
        geometry: SetupGeometry<'a>,
        curve: Vec<u32>,
        wanted: Wanted<'a>,
        device: &Device,
        places: usize,
    ) -> Result<Self> {
        let mesh = geometry.mesh;
        let builder = Builder::new(&geometry, wanted.reconstruction(mesh, device), device)?;
        let (kinds, size) = (
            [0..mesh.owned, mesh.owned..mesh.reconstructed],
            builder.chunk,
        );
        let chunks = |kind: Range<usize>| {
            kind.clone()
                .step_by(size)
                .map(move |first| first..kind.end.min(first + size))
        };
        let mut waiting: Vec<_> = kinds.into_iter().flat_map(chunks).collect();
        let (count, samples) = (waiting.len(), SAMPLES.min(waiting.len()));
        let sample: Vec<_> = (0..samples)
            .rev()
            .map(|index| waiting.remove((2 * index + 1) * count / (2 * samples)))
            .collect();
        let gradients = (wanted.order > GRADIENT_ORDER)
            .then(|| Gradients::new(&geometry, wanted.gradients(mesh, device), device));
        let mut build = Self {
            wanted,
            device: device.clone(),
            names: Names::new(mesh, places, device)?,
            places,
            builder,
            gradients: gradients.transpose()?,
            curve,
            waiting,
            geometry,
        };
        sample
            .into_iter()
            .rev()
            .try_for_each(|chunk| build.add(chunk))?;
        Ok(build)
    }

    fn add(&mut self, chunk: Range<usize>) -> Result<()> {
        let (geometry, names) = (&self.geometry, &self.names);
        let keep_up = |groups: &[Group]| match &mut self.gradients {
            Some(gradients) => gradients.keep_up(geometry, names, groups),
            None => Ok(()),
        };
        let cells = &self.curve[chunk.clone()];
        self.builder
            .add(geometry, names, cells, chunk.start, keep_up)
    }

    /// Whether the halo has already proved too thin.
    pub fn leaves_halo(&self) -> bool {
        self.builder.leaves_halo
    }

    /// All the cells, over those that have tables.
    fn growth(&self) -> f64 {
        let waiting: usize = self.waiting.iter().map(Range::len).sum();
        self.curve.len() as f64 / (self.curve.len() - waiting).max(1) as f64
    }

    /// There are none if the mesh's halo turns out to be too thin.
    pub fn finish(mut self) -> Result<Option<CellTables>> {
        let growth = self.growth();
        self.builder.catalogue.expect_growth(growth);
        if let Some(gradients) = &mut self.gradients {
            gradients.builder.catalogue.expect_growth(growth);
        }
        for chunk in std::mem::take(&mut self.waiting) {
            if !self.leaves_halo() {
                self.add(chunk)?;
            }
        }
        if self.leaves_halo() {
            return Ok(None);
        }
        let Self {
            wanted,
            device,
            geometry,
            names,
            places,
            builder,
            gradients,
            curve,
            ..
        } = self;
        let mesh = geometry.mesh;
        let (counts, lowered) = count(&builder, mesh.owned, wanted.order);
        let records = builder.records.par_iter();
        let safeguards = records.map(|record| record.safeguard).collect();
        let is_lattice = (builder.records[..mesh.owned].iter()).all(|record| record.is_lattice);
        let are_unbent = builder.records.iter().map(|it| it.is_unbent).collect();
        let are_held = builder.records.iter().map(|it| it.is_held).collect();
        let points_per_cell = builder.points_per_cell();
        let (mut groups, storage, ranks) = builder.finish();
        let finish = |gradients: Gradients| gradients.finish(&geometry, &names, &groups);
        let gradients = gradients.map(finish).transpose()?;
        let used = names.read()?;
        if used.has_overflowed() {
            drop((storage, gradients, names));
            return Self::with_places(geometry, curve, wanted, &device, 4 * places)?.finish();
        }

        groups.sort_by_key(|group| {
            (
                group.cells[0] as usize >= mesh.owned,
                !group.is_shared,
                group.position,
            )
        });
        let mut numbering = Numbering::new(mesh, &groups, ranks);
        let Some((slots, images)) = used.slots(&geometry, &numbering) else {
            return Ok(None);
        };
        let mut is_read = vec![false; mesh.cells.len()];
        for cell in mesh.owned..mesh.cells.len() {
            is_read[numbering.slots[cell] as usize] = used.is_read.has(cell);
        }
        let zones = batches::sort_into_zones(&mut groups, |cell| {
            cell as usize >= mesh.owned || used.reads_halo.has(cell as usize)
        });
        numbering.batch_slot(&groups);

        let slots = device.upload(&slots)?;
        let close = |storage: TableStorage, batch_of: &dyn Fn(usize) -> usize| {
            let stencils = storage.stencils.slice();
            let arguments = arguments!(NumberArguments { stencils, slots });
            device.launch([fitter::launch(
                kernels::number_stencils(),
                &arguments,
                stencils.len(),
            )])?;
            let batch = |group: &Group| {
                (
                    batch_of(group.number),
                    numbering.slots[group.cells[0] as usize],
                    group.cells.len() as u32,
                )
            };
            storage.close(groups.iter().map(batch), &device)
        };
        let of_gradients = gradients.as_ref().map_or(&storage, |(storage, _)| storage);
        let sizes = [of_gradients, &storage].map(TableStorage::mean_sizes);
        let reconstruction = close(storage, &|number| number)?;
        let (teno, gradients) = match gradients {
            Some((storage, batches)) => (
                Some(reconstruction),
                close(storage, &|number| batches[number])?,
            ),
            None => (None, reconstruction),
        };
        Ok(Some(CellTables {
            sizes,
            batches: groups.len(),
            teno,
            gradients,
            numbering,
            zones,
            is_read,
            frames: geometry.frames,
            safeguards,
            is_lattice,
            are_unbent,
            are_held,
            lowered,
            points_per_cell,
            images,
            counts,
        }))
    }
}

fn count(builder: &Builder, owned: usize, order: usize) -> (TableCounts, Vec<LoweredCell>) {
    let (tables, mut counts) = (&builder.catalogue.tables, TableCounts::default());
    let (mut is_counted, mut lowered) = (vec![false; tables.len()], Vec::new());
    for (cell, record) in (0..).zip(&builder.records[..if order > 1 { owned } else { 0 }]) {
        let table = &tables[record.table as usize];
        counts.tables += usize::from(!std::mem::replace(
            &mut is_counted[record.table as usize],
            true,
        ));
        counts.cells_sharing += usize::from(table.cells as usize >= GROUPS);
        let degree = table.fitted.degree;
        if usize::from(degree) + 1 < order {
            lowered.push(LoweredCell { cell, degree });
        }
    }
    (counts, lowered)
}
