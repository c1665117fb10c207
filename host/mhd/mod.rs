//! Runs ideal magnetohydrodynamics on a uniform box.

mod blocks;
mod cells;
mod ghosts;
mod launches;
mod solver;

pub use solver::Solver;
