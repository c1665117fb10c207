//! Finds the cells around a cell, periodic and mirror images among them, and ranks them.

use super::MAX_POOL;
use super::request::Request;
use super::room::SearchRoom;
use super::topology::Topology;
use super::walk::{Candidate, Found, Trail, Walk};
use crate::math::{Matrix, Vector, dot, max, min, subtract};
use crate::parallel::{Team, View};

const DISTANCE_AT: usize = 39;
const NO_BENDS: Matrix = [[0.0; 3]; 3];

/// What a search found.
#[derive(Clone, Copy)]
pub(super) struct Pool {
    /// Counting the cell itself.
    pub entries: usize,
    pub images: usize,
    /// How far it looked, in layers of vertex neighbours.
    pub layers: u32,
    /// Whether the mesh has no more cells to give.
    pub is_exhausted: bool,
    pub is_near_bend: bool,
}

pub(super) struct Search {
    room: SearchRoom,
    pub trail: Trail,
    /// In the place of the set of what was visited, once the walk is over.
    sort_keys: View<u64>,
    /// The nearest candidates in order, the cell itself first.
    ranked: View<u16>,
    found: View<Found>,
}

impl Search {
    pub fn scratch_words(room: SearchRoom) -> usize {
        Trail::scratch_words(room)
            + room.candidates.div_ceil(4)
            + size_of::<Found>() / size_of::<f64>()
    }

    #[inline(always)]
    pub fn new(scratch: &mut View<f64>, room: SearchRoom) -> Self {
        let trail = Trail::new(scratch, room);
        Self {
            room,
            trail,
            sort_keys: trail.visited.slots,
            ranked: scratch.take(room.candidates),
            found: scratch.take(1),
        }
    }

    /// An entry of the pool. Entry 0 is the searching cell.
    #[inline(always)]
    pub fn entry(&self, entry: usize) -> Candidate {
        self.trail.candidates.get(self.ranked.get(entry).into())
    }

    /// Equal for entries at the same distance.
    #[inline(always)]
    pub fn shell(&self, entry: usize) -> u32 {
        (self.sort_keys.get(self.ranked.get(entry).into()) >> DISTANCE_AT) as u32
    }

    /// There is no pool if the search needs more room.
    #[inline(always)]
    pub fn run(
        &self,
        team: Team,
        topology: &Topology,
        cell: u32,
        request: &Request,
    ) -> Option<Pool> {
        let (least, size) = request.pool_sizes();
        // A mirror is sound only if it is at right angles to every bend nearby. So a walk that
        // meets bends is made again, knowing of them.
        let (mut known_bends, mut layers) = (NO_BENDS, 0);
        let found = loop {
            self.trail.visited.clear(team);
            team.barrier();
            if team.leads() {
                let is_for_gradient = request.recipe.is_for_gradients();
                let walk = Walk::new(self.trail, topology, cell, is_for_gradient, known_bends);
                self.found.set(0, walk.grow(least));
            }
            team.barrier();
            let found = self.found.get(0);
            if found.is_cut_short != 0 && self.room != SearchRoom::FULL {
                return None;
            }
            layers = found.layers.max(layers);
            if found.bends == NO_BENDS || known_bends != NO_BENDS {
                break found;
            }
            known_bends = found.bends;
        };
        let count = found.candidates as usize;
        self.rank(team, topology, cell, count);
        let limit = count.min(MAX_POOL);
        let mut entries = limit.min(size + 1);
        while entries < limit && self.shell(entries) == self.shell(entries - 1) {
            entries += 1;
        }
        Some(Pool {
            entries,
            images: found.images as usize,
            layers,
            is_exhausted: count <= least,
            is_near_bend: known_bends != NO_BENDS,
        })
    }

    #[inline(always)]
    fn rank(&self, team: Team, topology: &Topology, cell: u32, count: usize) {
        let origin = topology.centroids.get(cell as usize);
        for index in team.tasks(count) {
            let Candidate { index: cell, image } = self.trail.candidates.get(index);
            let offset = subtract(topology.centroids.get(cell as usize), origin);
            let position = self.trail.images.get(image as usize).place(offset);
            self.sort_keys
                .set(index, if index == 0 { 0 } else { sort_key(position) });
        }
        team.barrier();
        let (earlier, later) = (
            |index| self.sort_keys.part(0, index),
            |index| self.sort_keys.part(index, count - index),
        );
        for index in team.tasks(count) {
            let key = self.sort_keys.get(index);
            let rank = count_below(earlier(index), key + 1) + count_below(later(index), key);
            self.ranked.set(rank, index as u16);
        }
        team.barrier();
    }
}

#[inline(always)]
fn count_below(keys: View<u64>, bound: u64) -> usize {
    let mut count = 0;
    for index in 0..keys.len() {
        count += usize::from(keys.get(index) < bound);
    }
    count
}

/// Orders by distance and then by z, y and x, all coarse enough that round-off cannot reorder.
#[inline(always)]
fn sort_key(position: Vector) -> u64 {
    let mut key = (u64::from((dot(position, position) as f32).to_bits()) + 64) >> 7;
    for axis in (0..3).rev() {
        key =
            key << (DISTANCE_AT / 3) | min(max(position[axis] * 64.0 + 4096.5, 0.0), 8191.0) as u64;
    }
    key
}
