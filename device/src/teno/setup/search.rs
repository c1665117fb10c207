//! Finds the cells around a cell, periodic and mirror images among them, and ranks them.

use super::MAX_POOL;
use super::request::Request;
use super::room::SearchRoom;
use super::topology::Topology;
use super::walk::{Candidate, Start, Trail};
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
}

impl Search {
    pub fn scratch_words(room: SearchRoom) -> usize {
        Trail::scratch_words(room) + room.candidates.div_ceil(4)
    }

    #[inline(always)]
    pub fn new(scratch: &mut View<f64>, room: SearchRoom) -> Self {
        let trail = Trail::new(scratch, room);
        Self {
            room,
            trail,
            sort_keys: trail.visited.slots,
            ranked: scratch.take(room.candidates),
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
            let is_for_gradient = request.recipe.is_for_gradients();
            let start = Start {
                topology,
                cell,
                is_for_gradient,
                known_bends,
            };
            let found = self.trail.walk(team, &start, least);
            if found.is_cut_short && self.room != SearchRoom::FULL {
                return None;
            }
            layers = found.layers.max(layers);
            if !has_bends(found.bends) || has_bends(known_bends) {
                break found;
            }
            known_bends = found.bends;
        };
        let count = found.candidates;
        self.rank(team, topology, cell, count);
        let limit = count.min(MAX_POOL);
        let mut entries = limit.min(size + 1);
        while entries < limit && self.shell(entries) == self.shell(entries - 1) {
            entries += 1;
        }
        Some(Pool {
            entries,
            images: found.images,
            layers,
            is_exhausted: count <= least,
            is_near_bend: has_bends(known_bends),
        })
    }

    /// A candidate's centroid in the frame of the searching cell, whose own is `origin`.
    #[inline(always)]
    pub fn position(&self, topology: &Topology, origin: Vector, candidate: Candidate) -> Vector {
        let offset = subtract(topology.centroids.get(candidate.index as usize), origin);
        self.trail
            .images
            .get(candidate.image as usize)
            .place(offset)
    }

    #[inline(always)]
    fn rank(&self, team: Team, topology: &Topology, cell: u32, count: usize) {
        let origin = topology.centroids.get(cell as usize);
        for index in team.tasks(count) {
            let position = self.position(topology, origin, self.trail.candidates.get(index));
            self.sort_keys
                .set(index, if index == 0 { 0 } else { sort_key(position) });
        }
        team.barrier();
        for index in team.tasks(count) {
            let (key, mut rank) = (self.sort_keys.get(index), 0_u32);
            for other in 0..count {
                rank += u32::from(self.sort_keys.get(other) < key + u64::from(other < index));
            }
            self.ranked.set(rank as usize, index as u16);
        }
        team.barrier();
    }
}

#[inline(always)]
fn has_bends(bends: Matrix) -> bool {
    bends[0][0] + bends[1][1] + bends[2][2] > 0.0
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
