//! Brings the ranks' rows to the leader in global order, a bounded slab at a time.

use super::hdf::Written;
use crate::ranks::{Reduction, World};

/// Tests use small slabs, so that small meshes have several.
const SLAB_WORDS: usize = if cfg!(test) { 1 << 9 } else { 1 << 19 };

/// How many rows of this width, each after its key, make a slab.
pub fn rows_per_slab(width: usize) -> usize {
    (SLAB_WORDS / (width + 1)).max(1)
}

/// This rank's rows. Ranks that have the same key must have the same row for it.
pub struct Rows<'a> {
    /// Ascending.
    pub keys: &'a [u64],
    /// About how far apart the keys of all ranks are, where they are closest.
    pub spacing: u64,
    pub width: usize,
    /// Adds the `width` words of the row at this index.
    pub write: &'a dyn Fn(usize, &mut Vec<u64>),
}

/// A row as the leader gets it.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub key: u64,
    pub words: &'a [u64],
}

impl Rows<'_> {
    /// Collective: on the leader, calls `take` with each slab of rows in the order of their keys.
    pub fn gather(
        &self,
        world: &World,
        mut take: impl FnMut(&[Row]) -> hdf5::Result<()>,
    ) -> Written {
        let (span, mut next) = (rows_per_slab(self.width) as u64 * self.spacing, 0);
        loop {
            let own_start = self.keys.get(next).copied().unwrap_or(u64::MAX);
            let start = world.combine(own_start, Reduction::Min)?;
            if start == u64::MAX {
                return Ok(());
            }
            let end = self.keys.partition_point(|&key| key < start + span);
            let mut outgoing = vec![Vec::new(); world.size()];
            outgoing[0].reserve((end - next) * (1 + self.width));
            for index in next..end {
                outgoing[0].push(self.keys[index]);
                (self.write)(index, &mut outgoing[0]);
            }
            next = end;

            let incoming = world.all_to_all(outgoing)?;
            let mut rows: Vec<_> = incoming
                .iter()
                .flat_map(|list| list.chunks_exact(1 + self.width))
                .map(|record| Row {
                    key: record[0],
                    words: &record[1..],
                })
                .collect();
            rows.sort_by_key(|row| row.key);
            rows.dedup_by_key(|row| row.key);
            if world.is_root() {
                take(&rows)?;
            }
        }
    }
}

/// These words of each row in turn, as numbers.
pub fn numbers(rows: &[Row], columns: std::ops::Range<usize>) -> Vec<f64> {
    let words = rows.iter().flat_map(|row| &row.words[columns.clone()]);
    words.copied().map(f64::from_bits).collect()
}
