//! The distinct tables, each fitted once and known by the hash of its key.

use std::collections::hash_map::Entry;

use eider_device::parallel::View;
use eider_device::teno::setup::ATTEMPTS;
use eider_device::teno::setup::fit::Fitted;
use eider_device::teno::setup::pack::Column;
use rustc_hash::FxHashMap;

use super::survey::Survey;
use super::workshop::{Key, Workshop};
use crate::error::Result;

/// An index into [`Catalogue::tables`].
pub type TableId = u32;

pub struct Table {
    pub fitted: Fitted,
    /// Both lie in the workshop at first, and on the shelves once the table is packed.
    pub column: Column,
    pub picks: View<u16>,
    /// How many cells have been given it.
    pub cells: u32,
}

/// What a cell was given.
#[derive(Clone, Copy)]
pub struct Found {
    pub table: TableId,
    /// Its `layers` are the most of any attempt.
    pub key: Key,
}

#[derive(Default)]
pub struct Catalogue {
    pub tables: Vec<Table>,
    /// A key that asks for a larger pool has none.
    by_hash: FxHashMap<[u64; 2], Option<TableId>>,
}

impl Catalogue {
    /// Finds or fits the table of each cell. Keys and new tables last until the next call.
    pub fn find(
        &mut self,
        survey: &Survey,
        workshop: &mut Workshop,
        cells: &[u32],
    ) -> Result<Vec<Found>> {
        let (jobs, mut found) = (workshop.begin(cells)?, vec![None; cells.len()]);
        let (mut waiting, mut layers): (Vec<_>, _) =
            ((0..cells.len()).collect(), vec![0; cells.len()]);
        for attempt in 0..ATTEMPTS {
            let jobs: Vec<_> = waiting.iter().map(|&index| jobs[index]).collect();
            let keys = workshop.make_keys(survey, attempt, &jobs)?;
            self.add(survey, workshop, &keys)?;
            for (&index, mut key) in waiting.iter().zip(keys) {
                layers[index] = key.summary.layers.max(layers[index]);
                key.summary.layers = layers[index];
                if !key.summary.is_lopsided {
                    found[index] =
                        self.by_hash[&key.summary.hash].map(|table| Found { table, key });
                }
            }
            waiting.retain(|&index| found[index].is_none());
            if waiting.is_empty() {
                break;
            }
        }
        let count = |found: Option<Found>| {
            let found = found.expect("the last attempt always gives a table");
            self.tables[found.table as usize].cells += 1;
            found
        };
        Ok(found.into_iter().map(count).collect())
    }

    fn add(&mut self, survey: &Survey, workshop: &mut Workshop, keys: &[Key]) -> Result<()> {
        let (mut new, mut last) = (Vec::new(), None);
        for key in keys.iter().filter(|key| !key.summary.is_lopsided) {
            // On a lattice most cells are like the one before.
            if last.replace(key.summary.hash) == Some(key.summary.hash) {
                continue;
            }
            if let Entry::Vacant(entry) = self.by_hash.entry(key.summary.hash) {
                entry.insert(None);
                new.push(*key);
            }
        }
        if new.is_empty() {
            return Ok(());
        }
        for (key, table) in new.iter().zip(workshop.fit(survey, &new)?) {
            if let Some((fitted, draft)) = table {
                self.by_hash
                    .insert(key.summary.hash, Some(self.tables.len() as TableId));
                let picks = draft.picks.part(0, fitted.stencil_size.into());
                self.tables.push(Table {
                    fitted,
                    column: draft.column(),
                    picks,
                    cells: 0,
                });
            }
        }
        Ok(())
    }
}
