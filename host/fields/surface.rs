//! What users see of a boundary.

use bytemuck::{Pod, Zeroable};
use eider_core::math::Vector;

/// Those of a face's values after its centre, with their counts of components. The means come last.
pub const SURFACE_FIELDS: [(&str, usize); 12] = [
    ("area", 1),
    ("p", 1),
    ("T", 1),
    ("cp", 1),
    ("cf", 3),
    ("y_plus", 1),
    ("heat_flux", 1),
    ("mean_p", 1),
    ("mean_T", 1),
    ("mean_cp", 1),
    ("mean_cf", 3),
    ("mean_heat_flux", 1),
];

pub struct Surface {
    pub name: String,
    pub has_means: bool,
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
    pub values: [f64; 19],
}
