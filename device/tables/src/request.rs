//! How many cells a stencil takes, and how it weighs them.

use eider_core::geometry::Shape;
use eider_layout::basis::{SECTOR_DEGREE, coefficient_count};
use eider_layout::mesh::{LEAST_STRENGTH, MOST_STRENGTH};
use eider_layout::table::GRADIENT_ORDER;

use crate::ATTEMPTS;
use crate::search::Pool;

/// A first layer of tetrahedra is far more than a gradient needs.
const GRADIENT_POOL: usize = 32;

/// The highest degree beside a boundary with no mirror, and its cells to a coefficient.
const ONE_SIDED_DEGREE: usize = 3;
const ONE_SIDED_CELLS: usize = 4;

/// The cells that a sector should have.
#[inline(always)]
pub(super) const fn sector_size(dimension: usize) -> usize {
    [2, 10, 18][dimension - 1]
}

#[inline(always)]
pub(super) fn is_box(shape: Shape) -> bool {
    shape.count_in_box() == 1.0 && !shape.is_polytope()
}

/// What every table of one kind has in common.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Recipe {
    pub dimension: usize,
    pub order: usize,
    /// The degree of the fit: one less than the order, or 2 for the slopes of a quadratic.
    pub degree: usize,
    /// Whether means are weighted by the radius, and the table has points inside the cell too.
    pub is_axisymmetric: bool,
    /// Whether the flow has eddies as small as the cells, which the fit should damp as little as it can.
    pub resolves_eddies: bool,
    /// The most points that the host gives any cell.
    pub most_given_points: usize,
    /// The most faces that a cell has, if the polynomials are to be averaged over them. Otherwise it is zero.
    pub most_sides: usize,
}

impl Recipe {
    #[inline(always)]
    pub fn is_for_gradients(&self) -> bool {
        self.order == GRADIENT_ORDER
    }
}

/// One cell's request for a table.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub recipe: Recipe,
    pub shape: Shape,
    pub attempt: usize,
}

impl Request {
    /// The highest degree that has no growing modes.
    #[inline(always)]
    pub fn degree(&self, pool: &Pool) -> usize {
        if !pool.roughness.allows_curvature(self.is_box())
            || pool.trend.narrows_fast && pool.roughness.is_steep()
        {
            1
        } else if pool.is_near_bend {
            // There is no mirror, so the stencil lies to one side.
            let allows_cubic = pool.has_only_held_walls
                || !pool.trend.narrows
                    && (pool.roughness.allows_one_sided_cubic(self.is_box())
                        || pool.trend.opens_out && !pool.is_near_outlet);
            let most = if allows_cubic {
                ONE_SIDED_DEGREE
            } else {
                SECTOR_DEGREE
            };
            most.min(self.recipe.order - 1).min(pool.most_degree)
        } else {
            self.recipe.degree
        }
    }

    /// Sound between walls would grow under such a fit, but for a wide stencil, flat weights and the safeguard.
    #[inline(always)]
    fn is_one_sided_cubic(&self, pool: &Pool) -> bool {
        pool.is_near_bend && self.degree(pool) == ONE_SIDED_DEGREE
    }

    /// Whether the flow is to hold the cell's polynomial to a wall. That steadies a cell that
    /// has a face opposite the wall, but not one that ends in a point.
    #[inline(always)]
    pub fn needs_hold(&self, pool: &Pool) -> bool {
        let is_blunt = self.is_box() || self.shape == Shape::Prism || self.shape.is_polytope();
        pool.is_at_wall && is_blunt && self.degree(pool) > 1
    }

    /// Whether a cell of a lattice takes the [compact quartic](Self::is_compact_quartic), even if it is not stretched.
    #[inline(always)]
    pub fn looks_for_lattice(&self) -> bool {
        self.recipe.resolves_eddies
            && self.shape == Shape::Hexahedron
            && self.recipe.degree == 4
            && self.attempt == 0
    }

    /// Those of the [`Header`](crate::key::Header). Unless the third ring counts for far less than the
    /// second, a stream feeds long waves that zigzag across it. A lattice needs the least damping.
    #[inline(always)]
    pub fn ring_divisors(&self, pool: &Pool) -> [u8; 2] {
        if pool.is_lattice {
            [4, 81]
        } else if self.is_compact_quartic(pool) {
            [10, 60]
        } else {
            [0; 2]
        }
    }

    /// Among smooth layers of hexahedra, three rings with steep weights are stable, and damp a small eddy half as much as four.
    #[inline(always)]
    fn is_compact_quartic(&self, pool: &Pool) -> bool {
        self.shape == Shape::Hexahedron
            && pool.is_by_rings
            && pool.roughness.is_smooth()
            && self.degree(pool) == 4
    }

    /// Where a channel has too few rows for a one-sided fit, its bends alone would give it full rank, and sound
    /// would grow across it. The corners of other shapes would lose their cubic at 0.1, and at 0.07 so would
    /// the polyhedra on a concave wall.
    #[inline(always)]
    pub fn least_independence(&self, pool: &Pool) -> f64 {
        match self.shape {
            _ if !self.is_one_sided_cubic(pool) => 0.0,
            Shape::Quadrilateral | Shape::Polygon => 0.1,
            Shape::Polyhedron => 0.04,
            _ => 0.07,
        }
    }

    /// The least size of the central stencil. Two cells to a coefficient leave growing modes at
    /// degree 5 among pointed cells, and too few rings at degree 2 or in bent layers.
    #[inline(always)]
    pub fn cells_per_coefficient(&self, pool: Option<&Pool>) -> usize {
        let is_low = pool.is_some_and(|pool| {
            pool.is_by_rings && self.degree(pool) == 2 || pool.roughness.is_bent()
        });
        if pool.is_some_and(|pool| self.is_one_sided_cubic(pool)) {
            ONE_SIDED_CELLS
        } else if pool.is_some_and(|pool| self.is_compact_quartic(pool)) {
            1
        } else if is_low || self.recipe.degree == 5 && self.shape.is_pointed() {
            3
        } else {
            2
        }
    }

    /// How many of a pool's entries the central stencil takes, before it fills its last shell.
    #[inline(always)]
    pub fn central_size(&self, pool: &Pool) -> usize {
        if self.recipe.is_for_gradients() {
            return pool.entries - 1;
        }
        let columns = coefficient_count(self.recipe.dimension, self.degree(pool));
        (self.cells_per_coefficient(Some(pool)) * columns).min(pool.entries - 1)
    }

    /// A row of the fit is weighted by 1 / distance², but by no more than one over this. Unless the
    /// cells are boxes, a polynomial that leans on its closest few has growing modes.
    #[inline(always)]
    pub fn nearest_squared(&self, pool: &Pool) -> f64 {
        let is_lattice = self.is_box() && pool.roughness.is_mild() && !pool.roughness.is_mixed();
        match self.recipe.degree {
            _ if pool.is_by_rings && !is_lattice || self.is_one_sided_cubic(pool) => 4.0,
            _ if self.recipe.is_for_gradients() || !self.shape.is_pointed() => 1.0,
            5 => 12.0,
            _ => 3.0,
        }
    }

    #[inline(always)]
    pub fn is_box(&self) -> bool {
        is_box(self.shape)
    }

    /// Whether such cells differ much in size even where the mesh is smooth.
    #[inline(always)]
    pub fn sizes_scatter(&self) -> bool {
        matches!(self.shape, Shape::Tetrahedron | Shape::Pyramid)
    }

    /// The strength of the safeguard at the cell's faces.
    #[inline(always)]
    pub fn safeguard(&self, pool: &Pool) -> f32 {
        let (roughness, degree) = (pool.roughness, self.recipe.degree);
        let needed = roughness.safeguard(
            pool.is_near_bend,
            self.sizes_scatter(),
            self.is_box() & (degree == 5),
        );
        if self.is_one_sided_cubic(pool) {
            // The upwinding of the fits of odd degree beyond it is too weak to help.
            return needed.max(if self.is_box() && degree % 2 == 1 {
                MOST_STRENGTH
            } else {
                roughness.one_sided_safeguard(self.is_box() && pool.is_near_outlet)
            });
        }
        // Among irregular triangles, degree 5 is at the edge of stability on any mesh.
        if degree == 5 && self.shape == Shape::Triangle {
            needed.max(LEAST_STRENGTH)
        } else {
            needed
        }
    }

    /// The search adds layers until it has the first number of cells, and keeps the second.
    #[inline(always)]
    pub fn pool_sizes(&self) -> (usize, usize) {
        let Recipe {
            dimension, degree, ..
        } = self.recipe;
        if self.recipe.is_for_gradients() {
            return (2 * dimension, GRADIENT_POOL);
        }
        // Room for the central stencil to grow, and for a sector at every face.
        let first = ((self.cells_per_coefficient(None) + 1) * coefficient_count(dimension, degree))
            .max(2 * dimension * sector_size(dimension));
        let size = first * [4, 7, 12][self.attempt] / 4;
        (size, size)
    }
}

/// No search for a table of this order goes on once it has more cells than this. One by rings may
/// pass as many layers as one by vertices does with several times the cells.
pub fn most_searched(dimension: usize, order: usize) -> usize {
    let request = Request {
        recipe: Recipe {
            dimension,
            order,
            degree: order - 1,
            is_axisymmetric: false,
            resolves_eddies: false,
            most_given_points: 0,
            most_sides: 0,
        },
        shape: Shape::Tetrahedron,
        attempt: ATTEMPTS - 1,
    };
    request.pool_sizes().0
}
