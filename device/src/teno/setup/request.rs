//! How many cells a stencil takes, and how it weighs them.

use super::{ATTEMPTS, GRADIENT_ORDER};
use crate::teno::basis::coefficient_count;

/// A first layer of tetrahedra is far more than a gradient needs.
const GRADIENT_POOL: usize = 32;

/// The cells that a sector should have.
#[inline(always)]
pub(super) const fn sector_size(dimension: usize) -> usize {
    [2, 10, 18][dimension - 1]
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
    pub is_stretched: bool,
    pub is_pointed: bool,
    pub attempt: usize,
}

impl Request {
    /// The least size of the central stencil. Each size above two cells to a coefficient is there
    /// because a smaller one has growing modes: in graded layers of thin cells, where the stencil
    /// lies to one side of a curved wall, and at the odd degrees, which damp least.
    #[inline(always)]
    pub fn cells_per_coefficient(&self, near_bend: bool) -> usize {
        match (self.is_stretched, self.recipe.degree) {
            (true, 3) => 5,
            (true, _) => 4,
            (false, 5) if self.is_pointed => 3,
            _ if near_bend => 3,
            _ => 2,
        }
    }

    /// A row of the fit is weighted by 1 / distance², but by no more than one over this. Among
    /// pointed cells, a polynomial that leans on its closest few has growing modes.
    #[inline(always)]
    pub fn nearest_squared(&self) -> f64 {
        match (
            self.is_pointed && !self.recipe.is_for_gradients(),
            self.recipe.degree,
        ) {
            (true, 5) => 12.0,
            (true, _) => 3.0,
            (false, _) => 1.0,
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
        let first = ((self.cells_per_coefficient(false) + 1)
            * coefficient_count(dimension, degree))
        .max(2 * dimension * sector_size(dimension));
        let size = first * [4, 7, 12][self.attempt] / 4;
        (size, size)
    }
}

/// No search for a table of this order goes on once it has more cells than this.
pub fn most_searched(dimension: usize, order: usize) -> usize {
    let request = Request {
        recipe: Recipe {
            dimension,
            order,
            degree: order - 1,
            is_axisymmetric: false,
        },
        is_stretched: true,
        is_pointed: true,
        attempt: ATTEMPTS - 1,
    };
    request.pool_sizes().0
}
