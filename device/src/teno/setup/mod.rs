//! Stencils and tables, made by a team for one cell at a time.
//!
//! [`Search`] finds and ranks a pool of nearby cells. [`Key`] is the pool's geometry, scaled and
//! rounded. [`Fit`] makes a table from the key alone, so cells with equal keys can share it.
//! Only independent sums run in parallel, so the size of the team never changes the bits.

mod fit;
mod frame;
mod key;
mod least_squares;
mod moments;
mod search;
mod visited;

pub use fit::{Fit, Outcome};
pub use frame::{Frame, spread};
pub use key::Key;
pub use search::{Candidate, Lists, NodePlane, Search, Topology};

use super::basis::coefficient_count;
use crate::geometry::{FaceRule, MAX_FACES, Shape};
use crate::parallel::{Team, vectorised};

/// How many ever larger pools a cell may try.
pub const ATTEMPTS: usize = 3;
const MAX_POOL: usize = 512;
/// The most face points that a cell has.
const MAX_POINTS: usize = MAX_FACES * FaceRule::MAX_POINTS;

/// The cells that a sector should have.
const fn sector_size(dimension: usize) -> usize {
    [2, 10, 18][dimension - 1]
}

/// The order of a table that holds only slopes, fitted to the first layer of neighbours.
pub const GRADIENT_ORDER: usize = 2;
/// A first layer of tetrahedra is far more than a gradient needs.
const GRADIENT_POOL: usize = 32;

/// One cell's request for a table.
#[derive(Clone, Copy)]
pub struct Request {
    pub cell: u32,
    pub shape: Shape,
    pub frame: Frame,
    pub order: usize,
    /// The degree of the fit: one less than the order, or 2 for the slopes of a quadratic.
    pub degree: usize,
    /// Whether means are weighted by the radius, and the table has points inside the cell too.
    pub is_axisymmetric: bool,
    pub attempt: usize,
}

impl Request {
    /// The least size of the central stencil. Each size above two cells to a coefficient is there
    /// because a smaller one has growing modes: in graded layers of thin cells, where the stencil
    /// lies to one side of a curved wall, and at the odd degrees, which damp least.
    fn cells_per_coefficient(&self, near_bend: bool) -> usize {
        match (self.frame.is_stretched, self.degree) {
            (true, 3) => 5,
            (true, _) => 4,
            (false, 5) if self.is_pointed() => 3,
            _ if near_bend => 3,
            _ => 2,
        }
    }

    /// A row of the fit is weighted by 1 / distance², but by no more than one over this. Among
    /// pointed cells, a polynomial that leans on its closest few has growing modes.
    fn nearest_squared(&self) -> f64 {
        match (
            self.is_pointed() && self.order != GRADIENT_ORDER,
            self.degree,
        ) {
            (true, 5) => 12.0,
            (true, _) => 3.0,
            (false, _) => 1.0,
        }
    }

    fn is_pointed(&self) -> bool {
        matches!(
            self.shape,
            Shape::Tetrahedron | Shape::Prism | Shape::Pyramid
        )
    }

    /// The search adds layers until it has the first number of cells, and keeps the second.
    fn pool_sizes(&self, dimension: usize) -> (usize, usize) {
        if self.order == GRADIENT_ORDER {
            return (2 * dimension, GRADIENT_POOL);
        }
        // Room for the central stencil to grow, and for a sector at every face.
        let first = ((self.cells_per_coefficient(false) + 1)
            * coefficient_count(dimension, self.degree))
        .max(2 * dimension * sector_size(dimension));
        let size = first * [4, 7, 12][self.attempt] / 4;
        (size, size)
    }
}

/// No search for a table of this order goes on once it has more cells than this.
pub fn most_searched(dimension: usize, order: usize) -> usize {
    let request = Request {
        cell: 0,
        shape: Shape::Tetrahedron,
        frame: Frame {
            matrix: crate::math::IDENTITY,
            is_stretched: true,
        },
        order,
        degree: order - 1,
        is_axisymmetric: false,
        attempt: ATTEMPTS - 1,
    };
    request.pool_sizes(dimension).0
}

vectorised! {
    /// Searches for a cell's pool and writes its key.
    pub fn make_key(team: Team, topology: &Topology, request: &Request, search: &Search, key: &Key) {
        search.run(team, topology, request);
        key.write(team, topology, request, search);
    }
}

vectorised! {
    /// Fits the table of a key.
    pub fn make_table(team: Team, key: &Key, fit: &Fit) -> Outcome {
        fit.run(team, key)
    }
}
