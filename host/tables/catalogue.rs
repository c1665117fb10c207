//! The distinct tables, each fitted once and known by the hash of its key.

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
    /// A number for each distinct key.
    by_hash: FxHashMap<[u64; 2], u32>,
    /// By that number. A key that asks for a larger pool has none.
    fits: Vec<Option<TableId>>,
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
            let tables = self.add(survey, workshop, &keys)?;
            for ((&index, mut key), table) in waiting.iter().zip(keys).zip(tables) {
                layers[index] = key.summary.layers.max(layers[index]);
                key.summary.layers = layers[index];
                found[index] = table.map(|table| Found { table, key });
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

    /// Fits the keys that are new, and gives every key's table.
    fn add(
        &mut self,
        survey: &Survey,
        workshop: &mut Workshop,
        keys: &[Key],
    ) -> Result<Vec<Option<TableId>>> {
        let mut new = Vec::with_capacity(keys.len());
        let mut number = |key: &Key| {
            *self.by_hash.entry(key.summary.hash).or_insert_with(|| {
                new.push(*key);
                (self.fits.len() + new.len() - 1) as u32
            })
        };
        let numbers: Vec<_> = keys
            .iter()
            .map(|key| (!key.summary.is_lopsided).then(|| number(key)))
            .collect();
        let fitted = if new.is_empty() {
            Vec::new()
        } else {
            workshop.fit(survey, &new)?
        };
        for table in fitted {
            self.fits
                .push(table.is_some().then_some(self.tables.len() as TableId));
            self.tables.extend(table.map(|(fitted, draft)| Table {
                fitted,
                column: draft.column(),
                picks: draft.picks.part(0, fitted.stencil_size.into()),
                cells: 0,
            }));
        }
        Ok(numbers
            .into_iter()
            .map(|number| self.fits[number? as usize])
            .collect())
    }
}
