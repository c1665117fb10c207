//! Lays batches, stencils and tables out in a device's memory.

use eider_device::parallel::{GROUPS, PARTS, WARP};
use eider_device::teno::reals::{Precision, Reals};
use eider_device::teno::table::{Batch, Tables};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Numbering;
use super::batches::Group;
use super::stencils::Stencil;
use super::table::Table;
use crate::backend::{Buffer, Store};
use crate::error::Result;

/// Batches packed between uploads, which bounds the host's second copy.
const BATCHES_AT_ONCE: usize = 1024;

/// A batch, with the tables that it is the first to use.
struct Plan<'a> {
    batch: Batch,
    stencils: Vec<&'a Stencil>,
    rows: usize,
    new_tables: Vec<&'a Table>,
}

/// How much of each array is taken.
#[derive(Clone, Copy, Default)]
struct Lengths {
    stencils: usize,
    reals: usize,
    labels: usize,
    fragments: usize,
}

/// Batches for the tensor-core kernel get one table and its fragments, and the rest interleaved tables.
pub fn upload(
    batches: &[Group],
    numbering: &Numbering,
    stencils: &[Stencil],
    precision: Precision,
    store: &mut Store,
) -> Result<Tables> {
    let (plans, lengths) = plan(batches, numbering, stencils);
    let device = &store.device;
    let (slots, reals) = (
        Buffer::zeroed(device, lengths.stencils)?,
        Buffer::zeroed(device, lengths.reals * precision.words())?,
    );
    let (labels, fragments) = (
        Buffer::zeroed(device, lengths.labels)?,
        Buffer::zeroed(device, lengths.fragments)?,
    );
    for plans in plans.chunks(BATCHES_AT_ONCE) {
        let rows: Vec<_> = plans.par_iter().map(Plan::slots).collect();
        slots.write(plans[0].batch.stencils, &rows.concat())?;

        let with_tables = plans.par_iter().filter(|plan| !plan.new_tables.is_empty());
        for (plan, tables) in with_tables
            .map(|plan| (plan, Table::interleave(&plan.new_tables)))
            .collect::<Vec<_>>()
        {
            let words = match precision {
                Precision::Double => bytemuck::cast_slice(&tables.0).to_vec(),
                Precision::Single => tables.0.iter().map(|&real| real as f32).collect(),
            };
            reals.write(plan.batch.reals * precision.words(), &words)?;
            labels.write(plan.batch.labels, &tables.1)?;
            if let [table] = plan.new_tables[..] {
                fragments.write(plan.batch.fragments, &table.fragments(precision))?;
            }
        }
    }
    let batches: Vec<_> = plans.iter().map(|plan| plan.batch).collect();
    Ok(Tables {
        batches: store.upload(&batches)?,
        stencils: store.keep(slots),
        reals: Reals::new(store.keep(reals), precision),
        labels: store.keep(labels),
        fragments: store.keep(fragments),
    })
}

fn plan<'a>(
    batches: &[Group],
    numbering: &Numbering,
    stencils: &'a [Stencil],
) -> (Vec<Plan<'a>>, Lengths) {
    let (mut plans, mut lengths, mut placed) =
        (Vec::new(), Lengths::default(), FxHashMap::default());
    for Group { cells, is_tensor } in batches {
        let members: Vec<_> = (0..GROUPS)
            .map(|place| &stencils[cells[place.min(cells.len() - 1)] as usize])
            .collect();
        let stride = if *is_tensor { 1 } else { GROUPS };
        let mut tables: Vec<&Table> = members[..stride]
            .iter()
            .map(|stencil| &*stencil.table)
            .collect();
        let layout = Table::common_layout(&tables);
        let longest = members
            .iter()
            .map(|stencil| stencil.entries.len())
            .fold(layout.width.into(), usize::max);
        let rows = longest.next_multiple_of(PARTS);

        let identity: Vec<_> = tables
            .iter()
            .map(|&table| std::ptr::from_ref(table))
            .collect();
        let start = *placed.entry(identity).or_insert(lengths);
        let batch = Batch {
            stencils: lengths.stencils,
            reals: start.reals,
            labels: start.labels,
            fragments: start.fragments,
            first_cell: numbering.slots[cells[0] as usize],
            cells: cells.len() as u32,
            layout,
            stride: stride as u32,
        };
        lengths.stencils += rows * GROUPS;
        if start.reals == lengths.reals {
            lengths.reals += (layout.real_count() * stride).next_multiple_of(WARP);
            lengths.labels += layout.label_count() * stride;
            lengths.fragments += if stride == 1 {
                layout.fragment_count()
            } else {
                0
            };
        } else {
            tables.clear();
        }
        plans.push(Plan {
            batch,
            stencils: members,
            rows,
            new_tables: tables,
        });
    }
    (plans, lengths)
}

impl Plan<'_> {
    /// A short stencil is filled up with its own cell, whose difference is zero.
    fn slots(&self) -> Vec<u32> {
        let slot = |index: usize| {
            let (entry, place) = (index / GROUPS, index % GROUPS);
            self.stencils[place]
                .entries
                .get(entry)
                .copied()
                .unwrap_or(self.batch.cell(place) as u32)
        };
        (0..self.rows * GROUPS).map(slot).collect()
    }
}
