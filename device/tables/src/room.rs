//! How much memory the setup kernels get for each cell.

use eider_core::geometry::Shape;
use eider_core::parallel::PARTS;
use eider_layout::basis::coefficient_count;
use eider_layout::table::{self, Layout};

use crate::ATTEMPTS;
use crate::Draft;
use crate::MAX_POOL;
use crate::MAX_SECTOR;
use crate::RUN;
use crate::key::Key;
use crate::request::{Recipe, Request};

/// A pool runs on to the end of its last shell, which on a lattice may be this far.
const SHELL: usize = 24;
/// Enough for a corner, or for a mesh that is one cell thick beside a wall.
const USUAL_IMAGES: usize = 32;

/// The most that a search can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct SearchRoom {
    pub candidates: usize,
    pub nodes: usize,
    pub images: usize,
}

impl SearchRoom {
    /// A search that would pass these limits stops growing, and the fit judges what it has.
    pub const FULL: Self = Self {
        candidates: 2048,
        nodes: 6144,
        images: 1024,
    };
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct FitRoom {
    /// That of every draft, whatever its own size.
    pub layout: Layout,
    /// The coefficients that a fit solves for, of which a gradient keeps only the slopes.
    pub columns: u32,
    /// The largest central stencil that a team has scratch for.
    pub rows: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// For each attempt.
    pub searches: [SearchRoom; ATTEMPTS],
    pub key_words: usize,
    pub fit: FitRoom,
    /// What most cells need, so that a GPU can hold more teams at once.
    pub tight_fit: Option<FitRoom>,
}

impl Room {
    /// Enough for any cell, and too much for a GPU's teams.
    pub fn full(recipe: Recipe) -> Self {
        Self {
            searches: [SearchRoom::FULL; ATTEMPTS],
            key_words: Key::words_for(most_points(recipe), MAX_POOL, SearchRoom::FULL.images),
            fit: fit_room(recipe, MAX_POOL),
            tight_fit: None,
        }
    }

    /// More than a cell's keys, moments and drafts take over all its attempts.
    pub fn most_bytes(&self) -> usize {
        let words =
            self.key_words + Draft::words(self.fit.layout) + self.fit.moment_words(MAX_POOL);
        (ATTEMPTS + 1) * words * size_of::<f64>()
    }

    /// Enough for nearly every cell, as far as teams with this much scratch allow.
    pub fn usual(recipe: Recipe, has_pointed_cells: bool, scratch_words: usize) -> Self {
        let pool = |attempt: usize| {
            let request = Request {
                recipe,
                shape: if has_pointed_cells {
                    Shape::Tetrahedron
                } else {
                    Shape::Hexahedron
                },
                attempt,
            };
            request.pool_sizes().1
        };
        let search = |attempt: usize| {
            // The last layer overshoots, and by most where many cells meet at a node.
            let (candidates, nodes) = if has_pointed_cells { (6, 3) } else { (3, 3) };
            let mut room = SearchRoom {
                candidates: (candidates * pool(attempt)).min(SearchRoom::FULL.candidates),
                nodes: (nodes * pool(attempt)).min(SearchRoom::FULL.nodes),
                images: USUAL_IMAGES,
            };
            while room.scratch_words() > scratch_words && room.candidates > 1 {
                (room.candidates, room.nodes) = (room.candidates * 7 / 8, room.nodes * 7 / 8);
            }
            room
        };
        let mut fit = fit_room(recipe, (pool(0) + SHELL).min(MAX_POOL));
        // A ring may be half of all before it.
        let entries = (pool(ATTEMPTS - 1) * 3 / 2 + SHELL).min(MAX_POOL);
        while fit.scratch_words() > scratch_words && usize::from(fit.layout.width) > PARTS {
            fit.layout.width -= PARTS as u16;
            fit.rows = fit.layout.width.into();
        }
        // The least stencil, and one step of growth.
        let rows = (2 * fit.columns * 9 / 8).next_multiple_of(RUN as u32);
        let is_tight = recipe.dimension == 3 && !has_pointed_cells && !recipe.is_for_gradients();
        Self {
            searches: core::array::from_fn(search),
            key_words: Key::words_for(most_points(recipe), entries, USUAL_IMAGES),
            fit,
            tight_fit: (is_tight && rows < fit.rows).then_some(FitRoom { rows, ..fit }),
        }
    }
}

fn most_points(recipe: Recipe) -> usize {
    table::most_points(recipe.dimension, recipe.order, recipe.is_axisymmetric)
        .max(recipe.most_given_points)
}

fn fit_room(recipe: Recipe, rows: usize) -> FitRoom {
    let Recipe {
        dimension,
        order,
        degree,
        ..
    } = recipe;
    FitRoom {
        layout: Layout {
            dimension: dimension as u16,
            coefficients: coefficient_count(dimension, order - 1) as u16,
            width: rows.next_multiple_of(PARTS) as u16,
            faces: 2 * dimension as u8,
            sector_width: if recipe.is_for_gradients() {
                0
            } else {
                MAX_SECTOR as u16
            },
            points: most_points(recipe) as u16,
            sides: recipe.most_sides as u8,
        },
        columns: coefficient_count(dimension, degree.max(order - 1)) as u32,
        rows: rows.next_multiple_of(PARTS) as u32,
    }
}
