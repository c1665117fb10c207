//! Makes the stencils and tables of one kind, a chunk of cells at a time.

use bytemuck::Zeroable;
use eider_core::parallel::GROUPS;
use eider_layout::reals::Precision;
use eider_tables::pack::{CopyJob, FragmentJob, PickJob};
use eider_tables::stencils::StencilJob;
use eider_tables::{Ranks, Recipe, Room, kernels};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::batches::{Group, Sharing};
use super::catalogue::{Catalogue, Found, TableId};
use super::fitter::{Processor, TableFitter, launch};
use super::geometry::SetupGeometry;
use super::names::Names;
use super::storage::{Packing, TableStorage};
use crate::backend::{Device, Growing, arguments};
use crate::error::Result;

/// A group's tables are padded to its largest, so this many cells along the curve are grouped by
/// size. More would save little, and part neighbours.
const SORTED_CELLS: usize = 8 * GROUPS;

/// How tables are to be made. Only the recipe and the precision bear on their bits.
#[derive(Clone, Copy)]
pub struct Plan {
    pub recipe: Recipe,
    pub precision: Precision,
    pub sharing: Sharing,
    /// The most that a team may have.
    pub scratch_words: usize,
}

impl Plan {
    /// For TENO in double precision, with all the scratch that a device has.
    pub fn teno(dimension: usize, order: usize, device: &Device) -> Self {
        Self {
            recipe: Recipe {
                dimension,
                order,
                degree: order - 1,
                is_axisymmetric: false,
                resolves_eddies: false,
                most_given_points: 0,
                most_sides: 0,
            },
            precision: Precision::Double,
            sharing: Sharing::Tensor,
            scratch_words: device.most_scratch_words(),
        }
    }
}

/// What is known of a cell once it has a table.
#[derive(Clone, Copy, Zeroable)]
pub struct Record {
    pub table: TableId,
    /// Its group's number times `GROUPS`, plus its place there.
    pub batch_slot: u32,
    /// No fewer than the layers of vertex neighbours that its searches looked at.
    pub layers: u32,
    pub safeguard: f32,
    pub ranks: Ranks,
    pub is_lattice: bool,
    pub is_unbent: bool,
    pub is_held: bool,
}

pub struct Builder {
    plan: Plan,
    /// The most cells to add at once.
    pub chunk: usize,
    pub fitter: TableFitter,
    pub catalogue: Catalogue,
    pub storage: TableStorage,
    picks: Growing<u16>,
    pub groups: Vec<Group>,
    /// The last group of each shared table, for owned cells and for others.
    filling: FxHashMap<(TableId, bool), usize>,
    /// By cell, once [`Self::add`] has been called.
    pub records: Vec<Record>,
    /// Whether some search needed cells beyond the halo, which leaves its table unfit for use.
    pub leaves_halo: bool,
}

impl Builder {
    /// The most batch slots for each cell of the mesh, with those that are empty or have been left.
    pub const MOST_BATCH_SLOTS_PER_CELL: usize = 4;

    pub fn new(geometry: &SetupGeometry, mut plan: Plan, device: &Device) -> Result<Self> {
        plan.recipe.most_given_points = geometry.details.most_points();
        // A cell's keys, moments and draft take about 40 times its states and fluxes, for which
        // they make way. A GPU needs more cells than a CPU to keep it busy.
        let cells = geometry.mesh.reconstructed;
        let most = if device.is_gpu() { 16384 } else { 4096 };
        let chunk = (cells / 96).clamp(512, most).next_multiple_of(GROUPS);
        let (batch_slots, largest) = (
            Self::MOST_BATCH_SLOTS_PER_CELL * (cells + chunk),
            Room::full(plan.recipe).fit.layout,
        );
        Ok(Self {
            plan,
            chunk,
            fitter: TableFitter::new(geometry, plan.recipe, device, chunk, plan.scratch_words)?,
            catalogue: Catalogue::for_cells(cells),
            storage: TableStorage::new(device, plan.precision, batch_slots, largest)?,
            picks: Growing::new(device, batch_slots * usize::from(largest.width))?,
            groups: Vec::new(),
            filling: FxHashMap::default(),
            records: Vec::new(),
            leaves_halo: false,
        })
    }

    /// Puts cells in groups, keeping to their order as far as sharing allows. They must all be
    /// owned or all not. `position` is that of the first along the curve. `meanwhile` is given
    /// the groups so far, whenever the host would wait for tables.
    pub fn add(
        &mut self,
        geometry: &SetupGeometry,
        names: &Names,
        cells: &[u32],
        position: usize,
        mut meanwhile: impl FnMut(&[Group]) -> Result<()>,
    ) -> Result<()> {
        let (known, mut packing) = (self.catalogue.tables.len(), Packing::with_room(self.chunk));
        let meanwhile = &mut || meanwhile(&self.groups);
        let found = self
            .catalogue
            .find(geometry, &mut self.fitter, cells, meanwhile)?;
        let (mut batch_slots, mut alone) = (vec![0; cells.len()], Vec::new());
        for (index, (&cell, &table)) in cells.iter().zip(&found.tables).enumerate() {
            if self.plan.sharing == Sharing::Never
                || self.catalogue.tables[table as usize].cells < GROUPS as u32
            {
                alone.push(index);
                continue;
            }
            let kind = (table, (cell as usize) < geometry.mesh.owned);
            let group = self.filling.entry(kind).or_insert(self.groups.len());
            if self
                .groups
                .get(*group)
                .is_none_or(|group| group.cells.len() == GROUPS)
            {
                let is_tensor = self.plan.sharing == Sharing::Tensor;
                let members = &[table; GROUPS][..if is_tensor { 1 } else { GROUPS }];
                self.storage
                    .open(members, &self.catalogue.tables, &mut packing);
                *group = self.groups.len();
                let cells = Vec::with_capacity(GROUPS);
                self.groups.push(Group {
                    number: *group,
                    position: position + index,
                    cells,
                    is_shared: true,
                    is_tensor,
                });
            }
            batch_slots[index] = *group * GROUPS + self.groups[*group].cells.len();
            self.groups[*group].cells.push(cell);
        }
        for near in alone.chunks_mut(SORTED_CELLS) {
            near.sort_by_key(|&index| {
                let layout = self.catalogue.tables[found.tables[index] as usize]
                    .fitted
                    .layout;
                (layout.points, layout.width)
            });
        }
        for indices in alone.chunks(GROUPS) {
            let first =
                self.open_interleaved(indices, cells, &found, position + indices[0], &mut packing);
            (first..)
                .zip(indices)
                .for_each(|(batch_slot, &index)| batch_slots[index] = batch_slot);
        }
        self.record(geometry.mesh.reconstructed, cells, &found, &batch_slots);
        self.pack(names, packing, known, &found, &batch_slots)
    }

    fn record(&mut self, total: usize, cells: &[u32], found: &Found, batch_slots: &[usize]) {
        let blank = rayon::iter::repeat_n(Record::zeroed(), total - self.records.len());
        self.records.par_extend(blank);
        for (index, &cell) in cells.iter().enumerate() {
            let summary = &found.keys[index].summary;
            self.records[cell as usize] = Record {
                table: found.tables[index],
                batch_slot: batch_slots[index] as u32,
                layers: summary.layers,
                safeguard: summary.safeguard,
                ranks: summary.ranks,
                is_lattice: summary.is_lattice,
                is_unbent: summary.is_unbent,
                is_held: summary.is_held,
            };
            self.leaves_halo |= summary.leaves_halo;
        }
    }

    /// Makes the groups of another builder, with interleaved tables.
    pub fn add_like(
        &mut self,
        geometry: &SetupGeometry,
        names: &Names,
        groups: &[&Group],
    ) -> Result<()> {
        for groups in groups.chunks(self.chunk / GROUPS) {
            let (known, mut packing, mut batch_slots) = (
                self.catalogue.tables.len(),
                Packing::with_room(self.chunk),
                Vec::new(),
            );
            let cells: Vec<_> = groups
                .iter()
                .flat_map(|group| &group.cells)
                .copied()
                .collect();
            let found = self
                .catalogue
                .find(geometry, &mut self.fitter, &cells, &mut || Ok(()))?;
            for group in groups {
                let indices: Vec<_> =
                    (batch_slots.len()..batch_slots.len() + group.cells.len()).collect();
                let first =
                    self.open_interleaved(&indices, &cells, &found, group.position, &mut packing);
                batch_slots.extend(first..first + indices.len());
            }
            self.pack(names, packing, known, &found, &batch_slots)?;
        }
        Ok(())
    }

    pub fn points_per_cell(&self) -> usize {
        let points = self
            .catalogue
            .tables
            .iter()
            .map(|table| table.fitted.layout.points);
        points.max().unwrap_or(0).into()
    }

    /// Gives back the memory that only more cells would need.
    pub fn finish(self) -> (Vec<Group>, TableStorage, Vec<Ranks>) {
        (
            self.groups,
            self.storage,
            self.records.par_iter().map(|record| record.ranks).collect(),
        )
    }

    /// Makes a group of some of a chunk's cells, and gives its first batch slot.
    fn open_interleaved(
        &mut self,
        indices: &[usize],
        cells: &[u32],
        found: &Found,
        position: usize,
        packing: &mut Packing,
    ) -> usize {
        let members: [_; GROUPS] =
            std::array::from_fn(|place| found.tables[indices[place.min(indices.len() - 1)]]);
        self.storage.open(&members, &self.catalogue.tables, packing);
        let (number, cells) = (
            self.groups.len(),
            indices.iter().map(|&index| cells[index]).collect(),
        );
        self.groups.push(Group {
            number,
            position,
            cells,
            is_shared: false,
            is_tensor: false,
        });
        number * GROUPS
    }

    /// Writes a chunk's stencils, and moves the tables after the `known` ones out of the fitter.
    fn pack(
        &mut self,
        names: &Names,
        packing: Packing,
        known: usize,
        found: &Found,
        batch_slots: &[usize],
    ) -> Result<()> {
        let tables = &mut self.catalogue.tables;
        let mut picks = Vec::with_capacity(tables.len() - known);
        for table in &mut tables[known..] {
            let first = self.picks.promise(table.picks.len());
            let kept = self.picks.slice().from(first);
            picks.push([std::mem::replace(&mut table.picks, kept.clone()), kept]);
        }
        for (table, column) in packing.copied {
            tables[table as usize].column = column;
        }
        let (groups, storage, tables) = (&self.groups, &self.storage, &*tables);
        let cells = found.tables.iter().zip(&found.keys).zip(batch_slots);
        let stencils = cells.flat_map(|((&table, key), &batch_slot)| {
            // Empty places repeat the last cell.
            let (group, place) = (batch_slot / GROUPS, batch_slot % GROUPS);
            let end = if place + 1 == groups[group].cells.len() {
                GROUPS
            } else {
                place + 1
            };
            (place..end).map(move |place| {
                arguments!(StencilJob {
                    key: key.words,
                    picks: tables[table as usize].picks,
                    stencil: storage.stencil(group, place),
                })
            })
        });
        let Processor { arena, device, .. } = &mut self.fitter.processor;
        let (copies, fragments) = (packing.copies, packing.fragments);
        let counts = [picks.len(), copies.len(), fragments.len()];
        let mut places = 0;
        let stencils = arena.upload_jobs(stencils.inspect(|_| places += 1))?;
        device.launch([
            launch(
                kernels::copy_picks(),
                &arena.upload_jobs::<PickJob>(picks)?,
                counts[0],
            ),
            launch(
                kernels::copy_tables(),
                &arena.upload_jobs::<CopyJob>(copies)?,
                counts[1],
            ),
            launch(
                kernels::write_fragments(),
                &arena.upload_jobs::<FragmentJob>(fragments)?,
                counts[2],
            ),
            launch(
                kernels::write_stencils(),
                &names.arguments(stencils),
                places,
            ),
        ])
    }
}
