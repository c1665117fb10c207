//! How far the cells of a pool are from those of a lattice, and what a fit gives up for that.

use eider_core::geometry::Shape;
use eider_core::math::{
    IDENTITY, Vector, add, add_outer, add_scaled, dot, length, max, min, scale,
};
use eider_core::parallel::rolled;
use eider_layout::mesh::{FULL_STRENGTH, LEAST_STRENGTH, MOST_STRENGTH};

use crate::frame::inverse_cholesky;
use crate::request::Request;
use crate::search::Search;
use crate::topology::Topology;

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
/// In place of the first, for quadrilaterals and hexahedra, whose sizes do not scatter.
const MOST_SIZE_RATIO_OF_BOXES: f64 = 3.0;
/// The same, where pyramids and the tetrahedra between them cut like blocks into unlike shares.
const MOST_SIZE_RATIO_BESIDE_PYRAMIDS: f64 = 10.0;
/// The cells of a dual mesh scatter widely, and one with hanging nodes meets cells of half its sides. The many faces
/// of such polytopes keep a fit steady up to these.
const MOST_SIZE_RATIO_BESIDE_POLYTOPES: f64 = 40.0;
const MOST_DISTORTION_BESIDE_POLYTOPES: f64 = 3.5;
/// Among quadrilaterals and hexahedra that grow faster, a cubic fit to one side has growing modes, unless they
/// [open out](crate::gap::Trend::opens_out) from a wall.
const MOST_SIZE_RATIO_FOR_CUBIC: f64 = 1.5;
/// Where they grow faster than this towards a boundary, so has a quadratic.
const STEEP_SIZE_RATIO: f64 = 1.83;
/// Beyond this, layers are bent so far that entropy and shear would grow along them in a flow,
/// unless the fit is wide and the safeguard at its strongest.
const BENT_DISTORTION: f64 = 4.0;
/// Beyond this, a fit that leans on its first ring has growing modes.
const MILD_DISTORTION: f64 = 1.4;
/// Layers that grow by up to 14% are within these.
const SMOOTH_SIZE_RATIO: f64 = 1.3;
const SMOOTH_DISTORTION: f64 = 1.15;
/// Cells whose sizes differ by more than this share are irregular.
const MOST_SCATTER: f64 = 0.05;

#[derive(Clone, Copy)]
pub(super) struct Roughness {
    /// The most that a near cell is larger or smaller than the pool's own.
    size_ratio: f64,
    /// The most that a near cell is further away, in cells' widths, than its ring says. It is large
    /// where thin layers bend by more than their thickness.
    distortion: f64,
    /// A bit for each shape among the near cells.
    shapes: u32,
    is_stretched: bool,
}

/// A cell's volume, times the number of such cells that fill a box.
#[inline(always)]
pub(super) fn size(topology: &Topology, cell: u32) -> f64 {
    topology.volumes.get(cell as usize) * topology.shape(cell).count_in_box()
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
    topology.shape(cell).dimension() as f64 * length(moment) > LEAST_GRADING * spread
}

/// Whether a fit by distance would have growing modes. It has among cells of several shapes, irregular prisms, and
/// unlike boxes or polytopes if its degree is odd, as the upwinding is then weak. So has a quartic among irregular
/// oblong boxes: the nearest lie in too few rows, and their scatter alone gives it full rank.
#[inline(always)]
pub(super) fn is_patchy(
    search: &Search,
    topology: &Topology,
    request: &Request,
    entries: usize,
) -> bool {
    let (cell, degree) = (search.entry(0).index, request.recipe.degree);
    let near = entries.min([1, 13, 27][request.recipe.dimension - 1]);
    let is_short_of_rows = degree == 4 && topology.frames.get(cell as usize).is_oblong;
    let (own, origin) = (size(topology, cell), topology.centroids.get(cell as usize));
    let minds_any_change = (request.is_box() || request.shape.is_polytope()) && degree % 2 == 1;
    let minds_scatter =
        request.is_box() && is_short_of_rows || request.shape == Shape::Prism && degree > 2;
    let slope = if minds_scatter {
        slope_of_sizes(search, topology, near)
    } else {
        [0.0; 3]
    };
    let mut is_patchy = false;
    for entry in 1..rolled(near) {
        let other = search.entry(entry);
        let expected = own + dot(slope, search.position(topology, origin, other));
        is_patchy |= topology.shape(other.index) != request.shape
            || (minds_any_change || minds_scatter)
                && (size(topology, other.index) - expected).abs() > MOST_SCATTER * own;
    }
    is_patchy
}

/// By least squares over the first `entries` of a pool.
#[inline(always)]
fn slope_of_sizes(search: &Search, topology: &Topology, entries: usize) -> Vector {
    let cell = search.entry(0).index;
    let (own, origin) = (size(topology, cell), topology.centroids.get(cell as usize));
    // Its start gives no slope along an axis that the cells do not span.
    let (mut moment, mut spread) = ([0.0; 3], IDENTITY.map(|row| scale(1e-3, row)));
    for entry in 1..rolled(entries) {
        let other = search.entry(entry);
        let position = search.position(topology, origin, other);
        moment = add_scaled(moment, size(topology, other.index) - own, position);
        spread = add_outer(spread, 1.0, position);
    }
    let [x, y, z] = inverse_cholesky(3, spread).map(|row| scale(dot(row, moment), row));
    add(add(x, y), z)
}

impl Roughness {
    pub const NONE: Self = Self {
        size_ratio: 1.0,
        distortion: 1.0,
        shapes: 0,
        is_stretched: false,
    };

    /// Of a pool that is ranked by rings.
    #[inline(always)]
    pub fn new(search: &Search, topology: &Topology, entries: usize) -> Self {
        let cell = search.entry(0).index;
        let (own, origin) = (size(topology, cell), topology.centroids.get(cell as usize));
        let (mut roughness, mut entry) = (Self::NONE, 0);
        while entry < entries && search.shell(entry) <= NEAR_RINGS {
            let candidate = search.entry(entry);
            let other = size(topology, candidate.index);
            let distance = length(search.position(topology, origin, candidate));
            roughness = Self {
                is_stretched: topology.frames.get(cell as usize).is_stretched,
                shapes: roughness.shapes | 1 << topology.shape(candidate.index) as u32,
                size_ratio: max(max(other, own) / min(other, own), roughness.size_ratio),
                distortion: max(
                    distance / f64::from(search.shell(entry).max(1)),
                    roughness.distortion,
                ),
            };
            entry += 1;
        }
        roughness
    }

    /// For layers that bend, whatever the positions of the pool's cells say.
    #[inline(always)]
    pub fn bent(self) -> Self {
        Self {
            distortion: f64::MAX,
            ..self
        }
    }

    #[inline(always)]
    pub fn is_bent(self) -> bool {
        self.distortion > BENT_DISTORTION
    }

    /// Among thin pyramids, sound would grow at a wall.
    #[inline(always)]
    pub fn allows_one_sided_cubic(self, is_box: bool) -> bool {
        if is_box {
            self.size_ratio <= MOST_SIZE_RATIO_FOR_CUBIC && self.is_mild()
        } else {
            !(self.is_stretched && self.has(Shape::Pyramid))
        }
    }

    #[inline(always)]
    fn has(self, shape: Shape) -> bool {
        self.shapes >> shape as u32 & 1 != 0
    }

    #[inline(always)]
    pub fn is_steep(self) -> bool {
        self.size_ratio > STEEP_SIZE_RATIO
    }

    #[inline(always)]
    pub fn is_mixed(self) -> bool {
        self.shapes.count_ones() > 1
    }

    #[inline(always)]
    pub fn is_mild(self) -> bool {
        self.distortion <= MILD_DISTORTION
    }

    #[inline(always)]
    pub fn is_smooth(self) -> bool {
        self.size_ratio <= SMOOTH_SIZE_RATIO
            && self.distortion <= SMOOTH_DISTORTION
            && !self.is_mixed()
    }

    #[inline(always)]
    pub fn allows_curvature(self, is_box: bool) -> bool {
        let (size_ratio, distortion) = if self.has(Shape::Polygon) || self.has(Shape::Polyhedron) {
            (
                MOST_SIZE_RATIO_BESIDE_POLYTOPES,
                MOST_DISTORTION_BESIDE_POLYTOPES,
            )
        } else if self.has(Shape::Pyramid) {
            (MOST_SIZE_RATIO_BESIDE_PYRAMIDS, MOST_DISTORTION)
        } else if is_box {
            (MOST_SIZE_RATIO_OF_BOXES, MOST_DISTORTION)
        } else {
            (MOST_SIZE_RATIO, MOST_DISTORTION)
        };
        self.size_ratio <= size_ratio && self.distortion <= distortion
    }

    /// The least that a one-sided cubic needs. Where boxes grow towards an outlet, a duct's sound would grow too.
    #[inline(always)]
    pub fn one_sided_safeguard(self, is_box_near_outlet: bool) -> f32 {
        let grading = if is_box_near_outlet {
            self.size_ratio - 1.0
        } else {
            0.0
        };
        min(1.0 + 4.0 * grading, MOST_STRENGTH.into()) as f32
    }

    /// The strength of the safeguard that the cell's faces need.
    #[inline(always)]
    pub fn safeguard(self, is_near_bend: bool, scatters: bool, is_quintic_box: bool) -> f32 {
        if self.size_ratio < ALIKE && self.is_mild() && !is_near_bend {
            return 0.0;
        }
        if self.is_bent() {
            return FULL_STRENGTH;
        }
        let most = if scatters { 1.0 } else { MOST_STRENGTH.into() };
        let slope = if is_quintic_box && self.is_stretched {
            1.7
        } else {
            1.3
        };
        min(
            max(slope * (self.size_ratio - 1.0), LEAST_STRENGTH.into()),
            most,
        ) as f32
    }
}
