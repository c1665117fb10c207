//! What ranks do together while they build a mesh. Every function here is collective.

mod directory;
mod search;

use bytemuck::Pod;
use eider_core::math::Vector;

use super::points::Bounds;
use crate::error::{Error, Result};
use crate::ranks::{Reduction, World};

pub(super) use directory::Directory;
pub(super) use search::{PointSearch, Spot};

/// Sends each item to its rank. Returns those that came, by sender and then in the order sent.
pub(super) fn send<T: Pod>(
    world: &World,
    items: impl IntoIterator<Item = (usize, T)>,
) -> Result<Vec<T>> {
    let mut outgoing = vec![Vec::new(); world.size()];
    for (rank, item) in items {
        outgoing[rank].push(item);
    }
    let mut lists = world.all_to_all(outgoing)?.into_iter();
    let mut all = lists.next().unwrap_or_default();
    all.reserve_exact(lists.as_slice().iter().map(Vec::len).sum());
    lists.for_each(|list| all.extend(list));
    Ok(all)
}

/// Every rank's items, on every rank.
pub(super) fn everyones<T: Pod>(world: &World, own: Vec<T>) -> Result<Vec<T>> {
    Ok(world.all_to_all(vec![own; world.size()])?.concat())
}

/// The sum of the lower ranks' counts, and of all.
pub(super) fn count_before(world: &World, count: usize) -> Result<(u64, u64)> {
    let counts = world.gather(count as u64)?;
    Ok((counts[..world.rank()].iter().sum(), counts.iter().sum()))
}

/// A word that sorts as the number does.
pub fn ordered(value: f64) -> u64 {
    // Adding zero makes the two signed zeros one.
    let bits = (value + 0.0).to_bits();
    if bits >> 63 == 0 {
        bits | 1 << 63
    } else {
        !bits
    }
}

/// The inverse of [`ordered`].
pub(super) fn from_ordered(word: u64) -> f64 {
    f64::from_bits(if word >> 63 == 1 {
        word ^ 1 << 63
    } else {
        !word
    })
}

/// The box round every rank's points.
pub(super) fn bounds(world: &World, points: impl IntoIterator<Item = Vector>) -> Result<Bounds> {
    let own = Bounds::new(points);
    let mut words = [own.lower.map(ordered), own.upper.map(|end| !ordered(end))];
    world.reduce(words.as_flattened_mut(), Reduction::Min)?;
    Ok(Bounds {
        lower: words[0].map(from_ordered),
        upper: words[1].map(|word| from_ordered(!word)),
    })
}

/// The lowest rank among those with the least key.
fn least_rank<const N: usize>(world: &World, mut key: Option<[u64; N]>) -> Result<Option<usize>> {
    if !world.any(key.is_some())? {
        return Ok(None);
    }
    for word in 0..N {
        let least = world.combine(key.map_or(u64::MAX, |key| key[word]), Reduction::Min)?;
        key = key.filter(|key| key[word] == least);
    }
    let rank = key.map_or(u64::MAX, |_| world.rank() as u64);
    Ok(Some(world.combine(rank, Reduction::Min)? as usize))
}

/// The value with the least key on any rank.
pub(super) fn least<T: Pod>(world: &World, own: Option<(u64, T)>) -> Result<Option<T>> {
    let Some(rank) = least_rank(world, own.map(|(key, _)| [key]))? else {
        return Ok(None);
    };
    let value = own.map(|(_, value)| value).into_iter().collect();
    Ok(world.broadcast(rank, value)?.pop())
}

/// Of many faults, the one with the least key, so that every partition reports the same.
pub(super) struct FirstFault<const N: usize>(Option<([u64; N], Error)>);

impl<const N: usize> FirstFault<N> {
    pub fn new() -> Self {
        Self(None)
    }

    /// Not collective.
    pub fn note(&mut self, key: [u64; N], error: impl FnOnce() -> Error) {
        if self.0.as_ref().is_none_or(|(first, _)| key < *first) {
            self.0 = Some((key, error()));
        }
    }

    pub fn settle(self, world: &World) -> Result<()> {
        let Some(rank) = least_rank(world, self.0.as_ref().map(|(key, _)| *key))? else {
            return Ok(());
        };
        let own = self.0.filter(|_| rank == world.rank());
        world.agree(own.map_or(Ok(()), |(_, error)| Err(error)))
    }
}

/// Reports the fault with the least key, if any rank has one.
pub(super) fn first_fault(world: &World, own: Option<(u64, Error)>) -> Result<()> {
    FirstFault(own.map(|(key, error)| ([key], error))).settle(world)
}
