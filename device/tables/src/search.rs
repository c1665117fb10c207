//! Finds the cells around a cell, periodic and mirror images among them, and ranks them.
//!
//! Among like cells the rank is by distance. Where the mesh is graded, stretched, mixed or bent, the nearest
//! cells lie to one side, and a fit to them has growing modes. There it is by rings of face neighbours.

use eider_core::math::{Matrix, Vector, dot, max, min, subtract, trace};
use eider_core::parallel::{Team, View};

use crate::gap::{Gap, Trend};
use crate::lattice::{self, Lattice};
use crate::request::Request;
use crate::room::SearchRoom;
use crate::roughness::{Roughness, is_graded, is_patchy};
use crate::topology::Topology;
use crate::walk::{Candidate, Start, Trail};
use crate::{Level, MAX_POOL};

const DISTANCE_AT: usize = 39;
/// In radians a ring. A wall that turns faster has a crease, or is too coarse for its height to be smooth.
const MOST_TURN: f64 = 0.2;
const NO_BENDS: Matrix = [[0.0; 3]; 3];

/// What a search found.
#[derive(Clone, Copy)]
pub(super) struct Pool {
    /// Counting the cell itself.
    pub entries: usize,
    pub images: usize,
    /// No fewer than the layers of vertex neighbours that it looked at.
    pub layers: u32,
    /// Whether the mesh has no more cells to give.
    pub is_exhausted: bool,
    pub is_near_bend: bool,
    pub is_near_outlet: bool,
    /// Whether the cell itself touches a wall that has no mirror.
    pub is_at_wall: bool,
    pub leaves_halo: bool,
    /// Those of its [`Gap`].
    pub most_degree: usize,
    pub trend: Trend,
    pub has_only_held_walls: bool,
    pub is_by_rings: bool,
    /// Only if the request [looks for one](Request::looks_for_lattice).
    pub is_lattice: bool,
    pub roughness: Roughness,
}

pub(super) struct Search {
    room: SearchRoom,
    pub trail: Trail,
    /// In the place of the set of what was visited, once the walk is over.
    sort_keys: View<u64>,
    /// The nearest candidates in order, the cell itself first.
    ranked: View<u16>,
    /// Whether positions are in the coordinates of the cell's [`Level`].
    pub is_unbent: bool,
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
            is_unbent: false,
        }
    }

    /// An entry of the pool. Entry 0 is the searching cell.
    #[inline(always)]
    pub fn entry(&self, entry: usize) -> Candidate {
        self.trail.candidates.get(self.ranked.get(entry).into())
    }

    /// The ring of an entry, or else a number that is equal for entries at the same distance.
    #[inline(always)]
    pub fn shell(&self, entry: usize) -> u32 {
        (self.sort_keys.get(self.ranked.get(entry).into()) >> DISTANCE_AT) as u32
    }

    /// There is no pool if the search needs more room.
    #[inline(always)]
    pub fn run(
        &mut self,
        team: Team,
        topology: &Topology,
        cell: u32,
        request: &Request,
    ) -> Option<Pool> {
        let may_take_rings = !request.recipe.is_for_gradients();
        let is_stretched = may_take_rings && topology.frames.get(cell as usize).is_stretched;
        let mut is_lattice = request.looks_for_lattice() && Lattice::may_hold(topology, cell);
        let mut start = Start {
            topology,
            cell,
            is_for_gradient: !may_take_rings,
            is_by_rings: is_stretched || is_lattice,
            known_bends: NO_BENDS,
        };
        let is_bent = topology.has_level(cell) && topology.levels.get(cell as usize).is_bent;
        self.is_unbent =
            is_bent || topology.has_level(cell) && topology.frames.get(cell as usize).is_stretched;
        let (mut layers, mut leaves_halo) = (0, false);
        loop {
            let (least, size) = if is_lattice {
                (lattice::POOL - 1, lattice::POOL)
            } else {
                request.pool_sizes()
            };
            let found = self.trail.walk(team, &start, least);
            if found.is_cut_short && self.room != SearchRoom::FULL {
                return None;
            }
            (layers, leaves_halo) = (found.layers.max(layers), leaves_halo | found.leaves_halo);
            let is_near_bend = trace(found.bends) > 0.0;
            if is_lattice && (is_near_bend || !Lattice::holds(self, &start, found.candidates)) {
                (is_lattice, start.is_by_rings) = (false, is_stretched);
                continue;
            }
            // Bends decide which mirrors are sound, so a walk that meets some is made again.
            if is_near_bend && trace(start.known_bends) == 0.0 {
                (start.known_bends, start.is_by_rings) = (found.bends, may_take_rings);
                continue;
            }
            let count = found.candidates;
            self.rank(team, &start, count, is_lattice);
            let limit = count.min(MAX_POOL);
            let mut entries = limit.min(size + 1);
            while entries < limit && self.shell(entries) == self.shell(entries - 1) {
                entries += 1;
            }
            // Among few cells, scatter can pass for a trend.
            let sample = limit.min(entries * if request.sizes_scatter() { 2 } else { 1 });
            if may_take_rings
                && !start.is_by_rings
                && (is_graded(self, topology, sample)
                    || is_patchy(self, topology, request, entries))
            {
                start.is_by_rings = true;
                continue;
            }
            let gap = if is_near_bend && may_take_rings {
                Gap::new(self, &start, entries, request.is_box())
            } else {
                Gap::WIDE
            };
            let mut pool = Pool {
                entries,
                images: found.images,
                layers: layers.max(gap.layers),
                is_exhausted: count <= least,
                is_near_bend,
                is_at_wall: is_near_bend && start.is_at_wall(),
                is_near_outlet: found.meets_outlet,
                leaves_halo: leaves_halo | gap.leaves_halo,
                most_degree: gap.degree,
                trend: gap.trend,
                has_only_held_walls: gap.has_only_held_walls,
                is_by_rings: start.is_by_rings,
                is_lattice,
                roughness: if start.is_by_rings && !is_lattice {
                    Roughness::new(self, topology, entries)
                } else {
                    Roughness::NONE
                },
            };
            let leaves_wall = self.is_unbent && !self.is_on_smooth_wall(topology, request, &pool);
            if leaves_wall && !is_bent {
                self.is_unbent = false;
                continue;
            }
            // A line does not follow the velocity as it turns along the wall.
            if is_bent && may_take_rings && (leaves_wall || request.degree(&pool) == 1) {
                pool.roughness = pool.roughness.bent();
            }
            return Some(pool);
        }
    }

    /// Whether the central stencil stands on the cell's own wall, and that turns gently from ring to ring.
    #[inline(always)]
    fn is_on_smooth_wall(&self, topology: &Topology, request: &Request, pool: &Pool) -> bool {
        let (own, last) = (self.entry(0).index, self.shell(request.central_size(pool)));
        let mut entry = 1;
        while entry < pool.entries && self.shell(entry) <= last {
            let Candidate { index, image } = self.entry(entry);
            let image = self.trail.images.get(image as usize);
            let (cosine, turn) = (
                topology.cosine_of_walls([own, index], &image),
                MOST_TURN * f64::from(self.shell(entry)),
            );
            if !Level::are_of_one_wall(cosine)
                || pool.is_by_rings && cosine < 1.0 - 0.5 * turn * turn
            {
                return false;
            }
            entry += 1;
        }
        true
    }

    /// A candidate's centroid in the frame of the searching cell, whose own is `origin`.
    #[inline(always)]
    pub fn position(&self, topology: &Topology, origin: Vector, candidate: Candidate) -> Vector {
        let offset = subtract(topology.centroids.get(candidate.index as usize), origin);
        let image = self.trail.images.get(candidate.image as usize);
        let position = image.place(offset);
        if !self.is_unbent {
            return position;
        }
        let own = self.trail.candidates.get(0).index;
        topology.unbend([own, candidate.index], &image, position, 0.0)
    }

    #[inline(always)]
    fn rank(&self, team: Team, start: &Start, count: usize, is_lattice: bool) {
        let topology = start.topology;
        let origin = topology.centroids.get(start.cell as usize);
        for index in team.tasks(count) {
            let position = self.position(topology, origin, self.trail.candidates.get(index));
            let shell = if is_lattice {
                Lattice::new(topology, start.cell).shell(position)
            } else if start.is_by_rings {
                self.trail.layers.get(index).into()
            } else {
                coarse_distance(position)
            };
            let key = sort_key(shell, position);
            self.sort_keys.set(index, if index == 0 { 0 } else { key });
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

/// Coarse enough that round-off cannot reorder.
#[inline(always)]
fn coarse_distance(position: Vector) -> u64 {
    (u64::from((dot(position, position) as f32).to_bits()) + 64) >> 7
}

/// Orders by shell and then, as coarsely, by z, y and x.
#[inline(always)]
fn sort_key(shell: u64, position: Vector) -> u64 {
    let mut key = shell;
    for axis in (0..3).rev() {
        key =
            key << (DISTANCE_AT / 3) | min(max(position[axis] * 64.0 + 4096.5, 0.0), 8191.0) as u64;
    }
    key
}
