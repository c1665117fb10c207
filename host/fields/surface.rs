//! What users see of a boundary.

use bytemuck::{Pod, Zeroable};
use eider_core::math::Vector;

pub const SURFACE_COLUMNS: [&str; 12] = [
    "x",
    "y",
    "z",
    "area",
    "p",
    "T",
    "cp",
    "cf_x",
    "cf_y",
    "cf_z",
    "y_plus",
    "heat_flux",
];

pub struct Surface {
    pub name: String,
    /// Only the leader has any. In 2D they are in order along the boundary.
    pub faces: Vec<SurfaceFace>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SurfaceFace {
    /// Its cell's global id, and its number in that cell.
    pub key: [u64; 2],
    pub corner_count: u64,
    /// The corners' numbers in the whole mesh, and their positions.
    pub nodes: [u64; 4],
    pub corners: [Vector; 4],
    pub values: [f64; SURFACE_COLUMNS.len()],
}
