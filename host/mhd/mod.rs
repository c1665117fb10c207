//! Runs ideal magnetohydrodynamics on a uniform box.

mod blocks;
mod cells;
mod derived;
mod fields;
mod ghosts;
mod launches;
mod monitors;
mod sides;
mod solver;

pub use solver::PlasmaSolver;
