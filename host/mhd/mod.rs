//! Runs magnetohydrodynamics on a box, which is uniform or made of blocks on several levels.

mod blocks;
mod cells;
mod derived;
mod fields;
mod forest;
mod ghosts;
mod grid;
mod launches;
mod links;
mod monitors;
mod refinement;
mod regrid;
mod sides;
mod solver;
mod stages;

pub use solver::PlasmaSolver;
