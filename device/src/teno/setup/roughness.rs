//! How far the cells of a pool are from those of a lattice, and what a fit gives up for that.

use super::search::Search;
use super::topology::Topology;
use crate::math::{add_scaled, dot, length, max, min};
use crate::parallel::rolled;

/// A mesh is graded where its cells grow by more than this from one to the next. The jitter of a
/// lattice gives about a quarter of it.
const LEAST_GRADING: f64 = 0.08;
/// Roughness is judged over this many rings.
const NEAR_RINGS: u32 = 2;
/// Cells within this ratio of sizes are alike.
const ALIKE: f64 = 1.1;
/// Beyond either of these, only a linear fit has no growing modes.
const MOST_SIZE_RATIO: f64 = 5.0;
const MOST_DISTORTION: f64 = 2.2;
/// Beyond this, so has a fit that leans on its first ring.
const MILD_DISTORTION: f64 = 1.4;
/// The strength at which upwinding just feeds no wave.
pub(super) const LEAST_SAFEGUARD: f32 = 0.5;

#[derive(Clone, Copy)]
pub(super) struct Roughness {
    /// The most that a near cell is larger or smaller than the pool's own.
    size_ratio: f64,
    /// The most that a near cell is further away, in cells' widths, than its ring says. It is large
    /// where thin layers bend by more than their thickness.
    distortion: f64,
}

/// A cell's volume, times the number of such cells that fill a box.
#[inline(always)]
fn size(topology: &Topology, cell: u32) -> f64 {
    let shape = topology.cells.get_with(cell as usize, |cell| cell.shape);
    topology.volumes.get(cell as usize) * shape.count_in_box()
}

/// Whether the sizes of the first `entries` of a pool have a trend. Irregularity alone has none.
#[inline(always)]
pub(super) fn is_graded(search: &Search, topology: &Topology, entries: usize) -> bool {
    let cell = search.entry(0).index;
    let (own, origin) = (size(topology, cell), topology.centroids.get(cell as usize));
    let (mut moment, mut spread) = ([0.0; 3], 0.0);
    for entry in 1..rolled(entries) {
        let candidate = search.entry(entry);
        let (other, position) = (
            size(topology, candidate.index),
            search.position(topology, origin, candidate),
        );
        moment = add_scaled(moment, 2.0 * (other - own) / (other + own), position);
        spread += dot(position, position);
    }
    let shape = topology.cells.get_with(cell as usize, |cell| cell.shape);
    shape.dimension() as f64 * length(moment) > LEAST_GRADING * spread
}

impl Roughness {
    pub const NONE: Self = Self {
        size_ratio: 1.0,
        distortion: 1.0,
    };

    /// Of a pool that is ranked by rings.
    #[inline(always)]
    pub fn new(search: &Search, topology: &Topology, entries: usize) -> Self {
        let cell = search.entry(0).index;
        let (own, origin) = (size(topology, cell), topology.centroids.get(cell as usize));
        let (mut roughness, mut entry) = (Self::NONE, 1);
        while entry < entries && search.shell(entry) <= NEAR_RINGS {
            let candidate = search.entry(entry);
            let other = size(topology, candidate.index);
            let distance = length(search.position(topology, origin, candidate));
            roughness = Self {
                size_ratio: max(max(other, own) / min(other, own), roughness.size_ratio),
                distortion: max(
                    distance / f64::from(search.shell(entry)),
                    roughness.distortion,
                ),
            };
            entry += 1;
        }
        roughness
    }

    #[inline(always)]
    pub fn is_mild(self) -> bool {
        self.distortion <= MILD_DISTORTION
    }

    #[inline(always)]
    pub fn allows_curvature(self) -> bool {
        self.size_ratio <= MOST_SIZE_RATIO && self.distortion <= MOST_DISTORTION
    }

    /// The strength of the [safeguard](crate::flow::safeguard) that the cell's faces need.
    #[inline(always)]
    pub fn safeguard(self, is_near_bend: bool, scatters: bool) -> f32 {
        if self.size_ratio < ALIKE && self.is_mild() && !is_near_bend {
            return 0.0;
        }
        let most = if scatters { 1.0 } else { 2.0 };
        min(
            max(1.3 * (self.size_ratio - 1.0), LEAST_SAFEGUARD.into()),
            most,
        ) as f32
    }
}
