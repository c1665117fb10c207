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
use crate::parallel::{Team, vectorised};

/// How many ever larger pools a cell may try.
pub const ATTEMPTS: usize = 3;
const MAX_POOL: usize = 512;
/// The most face points that a cell has.
const MAX_POINTS: usize = crate::geometry::MAX_FACES * crate::geometry::FaceRule::MAX_POINTS;

/// The cells that a sector should have.
const fn sector_size(dimension: usize) -> usize {
    [2, 10, 18][dimension - 1]
}

/// A pool has room for the central stencil to grow, and for a sector at every face.
fn pool_size(dimension: usize, degree: usize, attempt: usize) -> usize {
    let first =
        (3 * coefficient_count(dimension, degree)).max(2 * dimension * sector_size(dimension));
    first * [4, 7, 12][attempt] / 4
}

/// One cell's request for a table.
#[derive(Clone, Copy)]
pub struct Request {
    pub cell: u32,
    pub frame: Frame,
    pub order: usize,
    pub attempt: usize,
}

vectorised! {
    /// Searches for a cell's pool and writes its key.
    pub fn make_key(team: Team, topology: &Topology, request: &Request, search: &Search, key: &Key) {
        let size = pool_size(topology.dimension, request.order - 1, request.attempt);
        search.run(team, topology, request, size);
        key.write(team, topology, request, search);
    }
}

vectorised! {
    /// Fits the table of a key.
    pub fn make_table(team: Team, key: &Key, fit: &Fit) -> Outcome {
        fit.run(team, key)
    }
}
