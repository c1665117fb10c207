//! The HPCG benchmark: its problem, its solver, its tests of validity and its rating.

mod counts;
mod exchange;
mod level;
mod problem;
mod ranks;
mod rating;
mod solver;
#[cfg(test)]
mod tests;
pub mod validity;

use serde::Serialize;

pub use counts::ByKernel;
pub use problem::{MOST_ITERATIONS, Problem};
pub use rating::{LEAST_SIZE, OFFICIAL_SECONDS, Plan, REFERENCE_ITERATIONS, Rating, rate};

use crate::backend::Carrier;
use crate::ranks::RankGrid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// Diagonals, whose columns follow from the grid; HPCG's rules forbid it
    Dia,
    /// An index for every entry, as HPCG's rules ask
    Ell,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Ordering {
    /// Colour by colour
    #[value(alias = "coloured")]
    Colored,
    /// The reference's order
    Natural,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The points of each rank.
    pub size: [usize; 3],
    /// Along each axis, if the usual grid is not wanted.
    pub ranks: Option<RankGrid>,
    pub format: Format,
    /// 8 or 27.
    pub colours: usize,
    pub carrier: Option<Carrier>,
}
