//! Runs ideal magnetohydrodynamics on a uniform box.

mod blocks;
mod cells;
mod ghosts;
mod launches;
mod sides;
mod solver;

pub use solver::Solver;
