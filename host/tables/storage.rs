//! The arrays on a device that hold batches of stencils and tables, and grow as they fill.

use arrayvec::ArrayVec;
use eider_core::parallel::{GROUPS, PARTS, WARP};
use eider_layout::reals::{Precision, Reals};
use eider_layout::table::{Batch, Layout, Tables};
use eider_tables::pack::{Column, CopyJob, FragmentJob};
use eider_tables::{Draft, kernels};
use rustc_hash::FxHashMap;

use super::catalogue::{Table, TableId};
use super::fitter::launch;
use crate::backend::{Arguments, Device, Growing, Slice, arguments};
use crate::error::Result;

pub struct TableStorage {
    pub stencils: Growing<u32>,
    reals: Growing<f32>,
    labels: Growing<u16>,
    fragments: Growing<f64>,
    precision: Precision,
    /// In the order that they were opened, with their stencils' lengths. They have no cells yet.
    batches: Vec<(Batch, usize)>,
    /// The first batch with each list of tables, and whether later ones share its memory.
    first_with: FxHashMap<ArrayVec<TableId, GROUPS>, (usize, bool)>,
}

/// What the kernels must do to fill the batches that have been opened.
pub struct Packing {
    pub copies: Vec<Arguments<CopyJob>>,
    /// The table of each copy, and where it goes.
    pub copied: Vec<(TableId, Arguments<Column>)>,
    pub fragments: Vec<Arguments<FragmentJob>>,
}

impl Packing {
    pub fn with_room(cells: usize) -> Self {
        Self {
            copies: Vec::with_capacity(cells),
            copied: Vec::with_capacity(cells),
            fragments: Vec::new(),
        }
    }
}

/// For each batch slot, without the sectors.
#[derive(Clone, Copy)]
pub struct MeanSizes {
    pub entries: f64,
    pub points: f64,
    /// Those of tables that no other batch uses, and so no cache holds.
    pub own_bytes: f64,
}

/// A stencil and its table, padded to their batch's layout.
pub struct StoredTable {
    pub layout: Layout,
    pub reals: Vec<f64>,
    pub labels: Vec<u16>,
    pub stencil: Vec<u32>,
}

impl TableStorage {
    /// For this many batch slots, with tables up to this layout.
    pub fn new(
        device: &Device,
        precision: Precision,
        batch_slots: usize,
        largest: Layout,
    ) -> Result<Self> {
        Ok(Self {
            stencils: Growing::new(device, batch_slots * Draft::most_picks(largest))?,
            reals: Growing::new(
                device,
                batch_slots * (precision.places(largest) + WARP) * precision.words(),
            )?,
            labels: Growing::new(device, batch_slots * largest.label_count())?,
            fragments: Growing::new(
                device,
                batch_slots.div_ceil(GROUPS) * largest.fragment_count(),
            )?,
            precision,
            batches: Vec::new(),
            first_with: FxHashMap::default(),
        })
    }

    /// Adds a batch of one table for the tensor-core kernel, or of `GROUPS` interleaved ones.
    pub fn open(&mut self, members: &[TableId], tables: &[Table], packing: &mut Packing) {
        if let Some((first, is_reused)) = self.first_with.get_mut(members) {
            *is_reused = true;
            let (batch, rows) = self.batches[*first];
            let stencils = self.stencils.promise(rows * GROUPS);
            self.batches.push((Batch { stencils, ..batch }, rows));
            return;
        }
        let fitted = || members.iter().map(|&table| tables[table as usize].fitted);
        let layout = fitted()
            .map(|fitted| fitted.layout)
            .reduce(covering)
            .expect("a batch has a table");
        let rows = fitted()
            .map(|fitted| fitted.stencil_size)
            .fold(layout.width, u16::max);
        let (rows, stride, words) = (
            usize::from(rows).next_multiple_of(PARTS),
            members.len(),
            self.precision.words(),
        );
        let fragments = if stride == 1 {
            layout.fragment_count()
        } else {
            0
        };
        let batch = Batch {
            stencils: self.stencils.promise(rows * GROUPS),
            reals: self
                .reals
                .promise((self.precision.places(layout) * stride).next_multiple_of(WARP) * words)
                / words,
            labels: self.labels.promise(layout.label_count() * stride),
            fragments: self.fragments.promise(fragments),
            first_cell: 0,
            cells: 0,
            layout,
            stride: stride as u32,
        };
        let number = self.batches.len();
        let list = members.iter().copied().collect();
        self.first_with.insert(list, (number, false));
        self.batches.push((batch, rows));
        for (place, &member) in members.iter().enumerate() {
            let table = &tables[member as usize];
            let Layout { points, sides, .. } = table.fitted.layout;
            let to = self.column(number, place);
            packing.copies.push(arguments!(CopyJob {
                from: table.column,
                to,
                points: usize::from(points),
                sides: usize::from(sides),
            }));
            packing.copied.push((member, to));
        }
        if stride == 1 {
            let fragments = self.fragments.slice().part(batch.fragments, fragments);
            packing.fragments.push(arguments!(FragmentJob {
                table: self.column(number, 0),
                fragments,
            }));
        }
    }

    fn reals_from(&self, first: usize) -> Arguments<Reals> {
        let words = self.reals.slice().from(first * self.precision.words());
        arguments!(Reals {
            words,
            precision: self.precision
        })
    }

    pub fn column(&self, batch: usize, place: usize) -> Arguments<Column> {
        let (
            Batch {
                reals,
                labels,
                layout,
                stride,
                ..
            },
            _,
        ) = self.batches[batch];
        let place = place % stride as usize;
        arguments!(Column {
            reals: self.reals_from(reals + place),
            labels: self.labels.slice().from(labels + place),
            stride,
            layout,
        })
    }

    /// Its entries are `GROUPS` apart.
    pub fn stencil(&self, batch: usize, place: usize) -> Slice<u32> {
        let (batch, rows) = self.batches[batch];
        self.stencils
            .slice()
            .part(batch.stencils + place, rows * GROUPS - place)
    }

    /// The bytes of the reals and of the rest, for `growth` times the cells. Tables that have
    /// been used again are taken to serve the new cells too.
    pub fn projected_bytes(&self, growth: f64) -> (f64, f64) {
        let stencils =
            size_of::<u32>() * self.stencils.len() + size_of::<Batch>() * self.batches.len();
        let (mut reals, mut rest) = (0.0, growth * stencils as f64);
        for &(first, is_reused) in self.first_with.values() {
            let (Batch { layout, stride, .. }, _) = self.batches[first];
            let copies = if is_reused { 1.0 } else { growth };
            let fragments = if stride == 1 {
                layout.fragment_count()
            } else {
                0
            };
            reals += copies
                * f64::from(stride)
                * (size_of::<f32>() * self.precision.words() * self.precision.places(layout))
                    as f64;
            rest += copies
                * (size_of::<u16>() * stride as usize * layout.label_count()
                    + size_of::<f64>() * fragments) as f64;
        }
        (reals, rest)
    }

    pub fn mean_sizes(&self) -> MeanSizes {
        let mean = |size: &dyn Fn(&Batch) -> usize| {
            self.batches
                .iter()
                .map(|(batch, _)| size(batch))
                .sum::<usize>() as f64
                / self.batches.len() as f64
        };
        let unshared = self
            .first_with
            .values()
            .filter(|(_, is_reused)| !is_reused)
            .map(|&(first, _)| self.batches[first].0);
        let reals: usize = unshared
            .map(|batch| {
                batch.stride as usize
                    * self
                        .precision
                        .place(batch.layout, batch.layout.sector(0, 0, 0))
            })
            .sum();
        MeanSizes {
            entries: mean(&|batch| batch.layout.width.into()),
            points: mean(&|batch| batch.layout.points.into()),
            own_bytes: (reals * self.precision.words() * size_of::<f32>()) as f64
                / (self.batches.len() * GROUPS) as f64,
        }
    }

    /// A copy of what one batch slot holds.
    pub fn read(&self, batch: usize, place: usize, device: &Device) -> Result<StoredTable> {
        let layout = self.batches[batch].0.layout;
        let (reals, labels) = (
            device.zeroed::<f64>(layout.real_count())?,
            device.zeroed(layout.label_count())?,
        );
        let to = arguments!(Column {
            reals: arguments!(Reals {
                words: reals.cast(),
                precision: Precision::Double
            }),
            labels,
            stride: 1,
            layout,
        });
        let job = arguments!(CopyJob {
            from: self.column(batch, place),
            to,
            points: usize::from(layout.points),
            sides: usize::from(layout.sides),
        });
        device.launch([launch(
            kernels::copy_tables(),
            &device.upload_each(&[job])?,
            1,
        )])?;
        Ok(StoredTable {
            layout,
            reals: reals.read_all()?,
            labels: labels.read_all()?,
            stencil: self
                .stencil(batch, place)
                .read_all()?
                .into_iter()
                .step_by(GROUPS)
                .collect(),
        })
    }

    /// Puts the batches in their last order. Each is given by its number, first slot and cells.
    pub fn close(
        self,
        order: impl Iterator<Item = (usize, u32, u32)>,
        device: &Device,
    ) -> Result<Arguments<Tables>> {
        let batch = |(number, first_cell, cells): (usize, _, _)| Batch {
            first_cell,
            cells,
            ..self.batches[number].0
        };
        Ok(arguments!(Tables {
            batches: device.upload(&order.map(batch).collect::<Vec<_>>())?,
            stencils: self.stencils.slice(),
            reals: self.reals_from(0),
            labels: self.labels.slice(),
            fragments: self.fragments.slice(),
        }))
    }
}

/// The smallest layout that holds tables of both.
fn covering(first: Layout, second: Layout) -> Layout {
    Layout {
        width: first.width.max(second.width),
        faces: first.faces.max(second.faces),
        sector_width: first.sector_width.max(second.sector_width),
        points: first.points.max(second.points),
        sides: first.sides.max(second.sides),
        ..first
    }
}
