//! Reaches the ranks that hold a node, when no rank knows them all.

use bytemuck::Pod;

use super::{count_before, send};
use crate::error::Result;
use crate::ranks::{Reduction, World};

/// Each rank is the home of an even range of keys, and knows who has listed them.
pub(in crate::mesh) struct Directory<'a> {
    pub world: &'a World,
    /// The keys in each home's range.
    span: u64,
    /// In ascending order. A rank that is alone needs none.
    entries: Vec<Entry>,
}

/// A key's place in its home's range, and a rank that listed it.
type Entry = [u32; 2];

impl<'a> Directory<'a> {
    /// A rank lists each key once. Keys are below 2^32 times the number of ranks.
    pub fn new(world: &'a World, keys: impl Iterator<Item = u64> + Clone) -> Result<Self> {
        let (mut span, mut entries) = (u64::MAX, Vec::new());
        if world.size() > 1 {
            let highest = world.combine(keys.clone().max().unwrap_or(0), Reduction::Max)?;
            span = highest / world.size() as u64 + 1;
            let rank = world.rank() as u32;
            let entry = |key: u64| ((key / span) as usize, [(key % span) as u32, rank]);
            entries = send(world, keys.map(entry))?;
            entries.sort_unstable();
        }
        Ok(Self {
            world,
            span,
            entries,
        })
    }

    fn by_key(&self) -> impl Iterator<Item = &[Entry]> {
        self.entries.chunk_by(|one, other| one[0] == other[0])
    }

    /// Gives each item to every rank that listed its key. A rank that is alone gets them all.
    pub fn post<T: Pod>(&self, items: Vec<T>, key: impl Fn(&T) -> u64) -> Result<Vec<T>> {
        if self.world.size() == 1 {
            return Ok(items);
        }
        let addressed = items.into_iter();
        let addressed = addressed.map(|item| ((key(&item) / self.span) as usize, item));
        let has_home = |(home, _): &(usize, T)| *home < self.world.size();
        let at_home = send(self.world, addressed.filter(has_home))?;
        let copies = at_home.into_iter().flat_map(|item| {
            let place = (key(&item) % self.span) as u32;
            let start = self.entries.partition_point(|entry| entry[0] < place);
            let holders = self.entries[start..].iter();
            let holders = holders.take_while(move |entry| entry[0] == place);
            holders.map(move |entry| (entry[1] as usize, item))
        });
        send(self.world, copies)
    }

    /// This rank's keys that another has listed too.
    pub fn shared(&self) -> Result<Vec<u64>> {
        let start = self.span * self.world.rank() as u64;
        let entries = self.by_key().filter(|entries| entries.len() > 1).flatten();
        let keys = entries.map(|&[place, rank]| (rank as usize, start + u64::from(place)));
        send(self.world, keys)
    }

    /// Numbers the keys of all ranks from 0, in order and with no gaps, and returns their count.
    /// `keys` are those that this rank listed, and ascend.
    pub fn close_gaps(self, keys: &mut Vec<u64>) -> Result<u64> {
        if self.world.size() == 1 {
            keys.iter_mut().zip(0..).for_each(|(key, new)| *key = new);
            return Ok(keys.len() as u64);
        }
        let (before, total) = count_before(self.world, self.by_key().count())?;
        let numbers = self.by_key().zip(before..).flat_map(|(entries, number)| {
            entries.iter().map(move |entry| (entry[1] as usize, number))
        });
        *keys = send(self.world, numbers)?;
        Ok(total)
    }
}
