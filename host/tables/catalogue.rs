//! The distinct tables, each fitted once and known by the hash of its key.

use eider_tables::ATTEMPTS;
use eider_tables::fit::Fitted;
use eider_tables::pack::Column;
use rustc_hash::FxHashMap;

use super::fitter::{Key, Meanwhile, TableFitter};
use super::geometry::SetupGeometry;
use crate::backend::{Arguments, Slice};
use crate::error::Result;

/// An index into [`Catalogue::tables`].
pub type TableId = u32;

pub struct Table {
    pub fitted: Fitted,
    /// Both lie in the fitter at first, and in the storage once the table is packed.
    pub column: Arguments<Column>,
    pub picks: Slice<u16>,
    /// How many cells have been given it.
    pub cells: u32,
}

/// What each of some cells was given.
pub struct Found {
    pub tables: Vec<TableId>,
    /// Their `layers` are the most of any attempt.
    pub keys: Vec<Key>,
}

pub struct Catalogue {
    pub tables: Vec<Table>,
    /// A number for each distinct key.
    by_hash: FxHashMap<[u64; 2], u32>,
    /// By that number. A key that asks for a larger pool has none.
    fits: Vec<Option<TableId>>,
}

impl Catalogue {
    /// The room costs nothing until it is used.
    pub fn for_cells(cells: usize) -> Self {
        Self {
            tables: Vec::with_capacity(cells),
            by_hash: FxHashMap::default(),
            fits: Vec::with_capacity(cells),
        }
    }

    /// Makes room for this many times the keys so far, which spares rehashing on the way.
    pub fn expect_growth(&mut self, growth: f64) {
        let more = (growth - 1.0) * self.by_hash.len() as f64;
        self.by_hash.reserve(more as usize);
    }

    /// Finds or fits the table of each cell. Keys and new tables last until the next call.
    pub fn find(
        &mut self,
        geometry: &SetupGeometry,
        fitter: &mut TableFitter,
        cells: &[u32],
        meanwhile: Meanwhile,
    ) -> Result<Found> {
        let jobs = fitter.begin(cells);
        let mut keys = fitter.make_keys(geometry, 0, &jobs)?;
        let mut tables = self.add(geometry, fitter, &keys, meanwhile)?;
        for attempt in 1..ATTEMPTS {
            let waiting: Vec<_> = (0..cells.len())
                .filter(|&index| tables[index].is_none())
                .collect();
            if waiting.is_empty() {
                break;
            }
            let jobs: Vec<_> = waiting.iter().map(|&index| jobs[index].clone()).collect();
            let wider = fitter.make_keys(geometry, attempt, &jobs)?;
            let found = self.add(geometry, fitter, &wider, meanwhile)?;
            for ((index, mut key), table) in waiting.into_iter().zip(wider).zip(found) {
                key.summary.layers = key.summary.layers.max(keys[index].summary.layers);
                key.summary.leaves_halo |= keys[index].summary.leaves_halo;
                (keys[index], tables[index]) = (key, table);
            }
        }
        let count = |table: Option<TableId>| {
            let table = table.expect("the last attempt always gives a table");
            self.tables[table as usize].cells += 1;
            table
        };
        let tables = tables.into_iter().map(count).collect();
        Ok(Found { tables, keys })
    }

    /// Fits the keys that are new, and gives every key's table.
    fn add(
        &mut self,
        geometry: &SetupGeometry,
        fitter: &mut TableFitter,
        keys: &[Key],
        meanwhile: Meanwhile,
    ) -> Result<Vec<Option<TableId>>> {
        let mut new = Vec::with_capacity(keys.len());
        let mut number = |key: &Key| {
            *self.by_hash.entry(key.summary.hash).or_insert_with(|| {
                new.push(key.clone());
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
            fitter.fit(geometry, &new, meanwhile)?
        };
        for table in fitted {
            self.fits
                .push(table.is_some().then_some(self.tables.len() as TableId));
            self.tables.extend(table.map(|(fitted, draft)| Table {
                fitted,
                column: draft.column,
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
