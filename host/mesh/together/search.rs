//! Finds points that coincide, whichever ranks they come from.

use bytemuck::{Pod, Zeroable};
use eider_core::math::Vector;
use xxhash_rust::xxh3::xxh3_64;

use super::send;
use crate::error::Result;
use crate::mesh::points::distance;
use crate::ranks::World;

/// Space is dealt to the ranks in cubes this many tolerances wide.
const CUBE_WIDTH: f64 = 256.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::mesh) struct Spot {
    pub position: Vector,
    /// Its number in the whole mesh.
    pub number: u64,
    /// A rank that holds it, and its number there.
    pub rank: u32,
    pub index: u32,
}

/// The spots in or near this rank's cubes. They are sorted into bins twice as wide as the
/// tolerance, so that a search visits eight.
pub(in crate::mesh) struct PointSearch {
    pub spots: Vec<Spot>,
    ranks: usize,
    tolerance: f64,
    bins: Vec<([i64; 3], usize)>,
}

impl PointSearch {
    /// Collective. Spots with one number count as one.
    pub fn new(world: &World, own: impl Iterator<Item = Spot>, tolerance: f64) -> Result<Self> {
        let mut search = Self {
            spots: Vec::new(),
            ranks: world.size(),
            tolerance,
            bins: Vec::new(),
        };
        let copies = own.flat_map(|spot| {
            let homes: [usize; 8] = std::array::from_fn(|vertex| {
                let offset = |axis: usize| [-2.0, 2.0][vertex >> axis & 1] * tolerance;
                search.home([0, 1, 2].map(|axis| spot.position[axis] + offset(axis)))
            });
            let distinct = (0..8).filter(move |&at| !homes[..at].contains(&homes[at]));
            distinct.map(move |at| (homes[at], spot))
        });
        search.spots = send(world, copies)?;
        search.spots.sort_unstable_by_key(|spot| spot.number);
        search.spots.dedup_by_key(|spot| spot.number);
        let bin = |spot: &Spot| spot.position.map(|value| bin(value, tolerance));
        search.bins = search.spots.iter().map(bin).zip(0..).collect();
        search.bins.sort_unstable();
        Ok(search)
    }

    /// The rank that can search round a position.
    pub fn home(&self, position: Vector) -> usize {
        if self.ranks == 1 {
            return 0;
        }
        // Rounding keeps the planes through the origin, where boundaries often lie, off the cuts.
        let cube = position.map(|value| (value / (CUBE_WIDTH * self.tolerance)).round() as i64);
        (xxh3_64(bytemuck::bytes_of(&cube)) % self.ranks as u64) as usize
    }

    /// The spots within the tolerance of a position whose home is this rank.
    pub fn near(&self, position: Vector) -> impl Iterator<Item = &Spot> {
        let first = position.map(|value| bin(value - self.tolerance, self.tolerance));
        (0..8)
            .flat_map(move |vertex: i64| {
                let wanted = [0, 1, 2].map(|axis| first[axis].saturating_add(vertex >> axis & 1));
                let start = self.bins.partition_point(|(bin, _)| *bin < wanted);
                let from_start = self.bins[start..].iter();
                from_start.take_while(move |(bin, _)| *bin == wanted)
            })
            .map(|&(_, spot)| &self.spots[spot])
            .filter(move |spot| distance(spot.position, position) <= self.tolerance)
    }
}

fn bin(coordinate: f64, tolerance: f64) -> i64 {
    (coordinate / (2.0 * tolerance)).floor() as i64
}
