//! The kernel that searches around cells and writes their keys.

use eider_core::geometry::MAX_FACES;
use eider_core::parallel::{Team, TeamShape, View};

use crate::ATTEMPTS;
use crate::MAX_POOL;
use crate::SECTOR_OVERLAP;
use crate::key::{Entry, Header, Key};
use crate::outline::{Outline, Ranks};
use crate::request::{Recipe, Request, sector_size};
use crate::room::SearchRoom;
use crate::search::{Pool, Search};
use crate::topology::Topology;

/// Much of a walk falls to one lane, so the more teams a GPU holds the better.
pub const SHAPE: TeamShape = TeamShape::warps(1, 0).with_registers(128);

const COUNT_BITS: u32 = MAX_POOL.ilog2() + 1;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct KeyJob {
    pub cell: u32,
    pub key: View<f64>,
}

/// What the host needs to know of a key.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C)]
pub struct Summary {
    pub hash: [u64; 2],
    /// The key's length, or zero if the cell needs more room. Nothing else is then set.
    pub words: u32,
    pub entries: u32,
    /// No fewer than the layers of vertex neighbours that the search looked at.
    pub layers: u32,
    /// The strength of the safeguard that the cell's faces need.
    pub safeguard: f32,
    pub ranks: Ranks,
    /// Whether the cell has the compact quartic of a lattice.
    pub is_lattice: bool,
    /// Whether its polynomial is in the coordinates of its [`Level`](crate::Level).
    pub is_unbent: bool,
    /// Whether the flow is to hold its polynomial to a wall.
    pub is_held: bool,
    /// Whether some sector is so short of cells that a fit would only ask for a larger pool.
    pub is_lopsided: bool,
    /// Whether the search needed cells beyond this rank's halo.
    pub leaves_halo: bool,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct KeyArguments {
    pub topology: Topology,
    pub recipe: Recipe,
    pub attempt: usize,
    pub room: SearchRoom,
    pub jobs: View<KeyJob>,
    pub summaries: View<Summary>,
}

impl SearchRoom {
    pub fn scratch_words(self) -> usize {
        Search::scratch_words(self) + Outline::SCRATCH_WORDS + 3
    }
}

#[inline(always)]
pub fn make_keys(arguments: &KeyArguments, team: Team) {
    let (topology, mut scratch) = (&arguments.topology, team.scratch);
    let (outline, hash, cones) = (
        Outline::new(&mut scratch),
        scratch.take::<u64>(2),
        scratch.take::<u64>(1),
    );
    let mut search = Search::new(&mut scratch, arguments.room);
    let job = arguments.jobs.get(team.index);
    let shape = topology.cells.get(job.cell as usize).shape;
    let request = Request {
        recipe: arguments.recipe,
        shape,
        attempt: arguments.attempt,
    };
    let mut summary = Summary {
        hash: [0; 2],
        words: 0,
        entries: 0,
        layers: 0,
        ranks: bytemuck::Zeroable::zeroed(),
        safeguard: 0.0,
        is_lattice: false,
        is_unbent: false,
        is_held: false,
        is_lopsided: false,
        leaves_halo: false,
    };
    if let Some(pool) = search.run(team, topology, job.cell, &request) {
        let header = header(topology, &search, &request, &pool);
        let words = Key::words_for(header.points as usize, pool.entries, pool.images);
        if words <= job.key.len() {
            let key = Key::new(job.key, header);
            if team.is_root() {
                job.key.cast().set(0, header);
                hash.set_many(0, [0; 2]);
                cones.set(0, 0);
            }
            copy_pool(team, &search, &key);
            outline.write(team, topology, job.cell, &key);
            team.barrier();
            let [one, other] = key.hash(team, topology).0;
            hash.atomic_add(0, one);
            hash.atomic_add(1, other);
            // The means of an axisymmetric mesh are not at its centroids.
            let may_retry = header.is_last == 0 && header.is_axisymmetric == 0;
            if may_retry {
                cones.atomic_add(0, count_cones(team, topology, &search, &key));
            }
            team.barrier();
            let is_short = |face: u32| {
                (cones.get(0) >> (COUNT_BITS * face)) % (1 << COUNT_BITS)
                    < sector_size(header.dimension as usize) as u64
            };
            summary.is_lopsided = may_retry && (0..header.faces).any(is_short);
            (summary.hash, summary.ranks) = (hash.get_many(0), outline.ranks.get(0));
            (summary.words, summary.entries, summary.layers) =
                (words as u32, header.entries, pool.layers);
            (summary.is_lattice, summary.is_unbent) = (pool.is_lattice, search.is_unbent);
            summary.is_held = request.needs_hold(&pool);
            (summary.safeguard, summary.leaves_halo) = (request.safeguard(&pool), pool.leaves_halo);
        }
    }
    if team.is_root() {
        arguments.summaries.set(team.index, summary);
    }
}

/// This lane's share of the entries in each face's cone, a little widened, with [`COUNT_BITS`] for each.
#[inline(always)]
fn count_cones(team: Team, topology: &Topology, search: &Search, key: &Key) -> u64 {
    let (origin, mut counts) = (topology.centroids.get(search.entry(0).index as usize), 0);
    for neighbour in team.tasks(key.entries.len() - 1) {
        let position = search.position(topology, origin, search.entry(neighbour + 1));
        let cones = key.cones(position, 10.0 * SECTOR_OVERLAP);
        for face in 0..MAX_FACES as u32 {
            counts += u64::from(cones >> face & 1) << (COUNT_BITS * face);
        }
    }
    counts
}

#[inline(always)]
fn header(topology: &Topology, search: &Search, request: &Request, pool: &Pool) -> Header {
    let (Request { recipe, shape, .. }, cell) = (*request, search.entry(0).index);
    let is_last = request.attempt + 1 == ATTEMPTS || pool.is_exhausted || recipe.is_for_gradients();
    let (faces, points) = match topology.points.of_cell(cell).len() {
        0 => (shape.faces().len(), Outline::point_count(shape, &recipe)),
        points => (topology.planes.of_cell(cell).len(), points),
    };
    Header {
        nearest_squared: request.nearest_squared(pool),
        least_independence: request.least_independence(pool),
        dimension: recipe.dimension as u32,
        order: recipe.order as u32,
        degree: request.degree(pool) as u32,
        is_last: is_last.into(),
        ring_divisors: request.ring_divisors(pool),
        faces: faces as u32,
        points: points as u32,
        entries: pool.entries as u32,
        cells_per_coefficient: request.cells_per_coefficient(Some(pool)) as u16,
        is_by_rings: pool.is_by_rings.into(),
        images: pool.images as u32,
        is_axisymmetric: recipe.is_axisymmetric.into(),
        is_unbent: search.is_unbent.into(),
    }
}

#[inline(always)]
fn copy_pool(team: Team, search: &Search, key: &Key) {
    for index in team.tasks(key.entries.len()) {
        let candidate = search.entry(index);
        let entry = Entry {
            cell: candidate.index,
            image: candidate.image,
            shell: search.shell(index),
        };
        key.entries.set(index, entry);
    }
    let (from, to) = (search.trail.images.cast::<u64>(), key.images.cast::<u64>());
    for word in team.tasks(to.len()) {
        to.set(word, from.get(word));
    }
}
