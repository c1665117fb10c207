//! A rank's cells and faces.

use core::array::from_fn;
use core::ops::Range;
use eider_core::math::{Vector, add_scaled, dot, leading};

use eider_core::geometry::{FacePoint, FaceRule};
use eider_core::parallel::{View, rolled};

/// The strength of the safeguard at which upwinding just feeds no wave.
pub const LEAST_STRENGTH: f32 = 0.5;
/// The most that a face can hold. It alone does not fade in a flow.
pub const FULL_STRENGTH: f32 = 1.875;
/// The most that does.
pub const MOST_STRENGTH: f32 = 1.75;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Mesh {
    /// The order of the reconstruction, which fixes the face rules.
    pub order: usize,
    pub cells: Cells,
    pub faces: Faces,
    /// Whether it is revolved about x. Only then are there sections.
    pub is_revolved: bool,
    pub sections: View<Section>,
}

impl Mesh {
    #[inline(always)]
    pub fn is_axisymmetric<const D: usize>(&self) -> bool {
        D == 2 && self.is_revolved
    }

    /// The area vector that a face would have if it were all as it is at a point. The map is its left side's.
    #[inline(always)]
    pub fn area_at<const D: usize>(&self, face: usize, map: PointMap, index: usize) -> [f64; D] {
        let faces = &self.faces;
        if D > 1 && map.is(FaceFlag::Curved) {
            faces.curved_area(face, index)
        } else if D > 1 && map.is(FaceFlag::Warped) {
            faces.warped_area(
                face,
                faces.area(face, 0),
                map.rule::<D>(self.order).point(index),
            )
        } else {
            faces.area(face, 0)
        }
    }
}

/// Which of a cell's points is each point of a face's rule, and what kind of face it is.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct PointMap(u64);

/// What a flux must know of a face's shape and place.
#[derive(Clone, Copy, Debug)]
pub enum FaceFlag {
    /// Its area vector changes across it.
    Warped,
    /// It is far wider than its cells are deep.
    Thin,
    /// Its centre is far from midway between its cells' centroids.
    Skewed,
    /// Its area vector is listed for each point. An interior one has a safeguard too.
    Curved,
    /// Its centre is all but exactly midway between its cells' centroids, so a central flux feeds no wave.
    Even,
    /// It is a few cells from a boundary that gas may leave by, so it must damp a sawtooth.
    NearExit,
    /// One of its cells is thin, and ends in a point or an edge, so shear must be damped even in gas at rest.
    Tapered,
}

impl PointMap {
    /// A face's points are consecutive, so each is told from the first.
    const POINT_BITS: usize = 4;
    const FIRST_AT: usize = Self::POINT_BITS * FaceRule::MAX_POINTS;
    const FIRST_BITS: usize = 15;
    const CORNERS_AT: usize = Self::FIRST_AT + Self::FIRST_BITS;
    const FLAGS_AT: usize = Self::CORNERS_AT + 2;
    /// The last four bits hold the strength of the safeguard, in eighths.
    const SAFEGUARD_AT: usize = Self::FLAGS_AT + 7;

    pub fn new(corner_count: usize, points: impl Iterator<Item = u16> + Clone) -> Self {
        let first = points.clone().min().unwrap_or(0);
        let place = |bits, (index, point): (usize, u16)| {
            bits | u64::from(point - first) << (index * Self::POINT_BITS)
        };
        Self(points.enumerate().fold(
            (corner_count as u64 - 1) << Self::CORNERS_AT | u64::from(first) << Self::FIRST_AT,
            place,
        ))
    }

    pub fn with(self, flag: FaceFlag, has_it: bool) -> Self {
        Self(self.0 | u64::from(has_it) << (Self::FLAGS_AT + flag as usize))
    }

    pub fn with_safeguard(self, strength: f32) -> Self {
        let eighths = ((8.0 * strength + 0.5) as u64).min(u64::MAX >> Self::SAFEGUARD_AT);
        Self(self.0 | eighths << Self::SAFEGUARD_AT)
    }

    #[inline(always)]
    pub fn has_safeguard(self) -> bool {
        self.0 >> Self::SAFEGUARD_AT != 0
    }

    #[inline(always)]
    pub fn safeguard(self) -> f64 {
        f64::from((self.0 >> Self::SAFEGUARD_AT) as u32) / 8.0
    }

    #[inline(always)]
    pub fn point(self, index: usize) -> usize {
        (self.0 >> Self::FIRST_AT) as usize % (1 << Self::FIRST_BITS)
            + (self.0 >> (index * Self::POINT_BITS)) as usize % (1 << Self::POINT_BITS)
    }

    #[inline(always)]
    pub fn rule<const D: usize>(self, order: usize) -> FaceRule {
        FaceRule::new(
            if D < 3 {
                D
            } else {
                (self.0 >> Self::CORNERS_AT) as usize % 4 + 1
            },
            order,
        )
    }

    /// Whether the area vector is the same at every point.
    #[inline(always)]
    pub fn has_one_area(self) -> bool {
        !(self.is(FaceFlag::Warped) | self.is(FaceFlag::Curved))
    }

    #[inline(always)]
    pub fn is(self, flag: FaceFlag) -> bool {
        self.0 >> (Self::FLAGS_AT + flag as usize) & 1 != 0
    }
}

/// One of a cell's faces, and which side of it the cell is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct CellFace(u32);

impl CellFace {
    /// Fills the list of a cell that has fewer faces than others.
    pub const NONE: Self = Self(u32::MAX);

    pub fn new(face: usize, side: usize) -> Self {
        Self((2 * face + side) as u32)
    }

    #[inline(always)]
    pub fn face(self) -> usize {
        self.0 as usize / 2
    }

    /// 0 on the left, where the area vector points away from the cell, and 1 on the right.
    #[inline(always)]
    pub fn side(self) -> usize {
        self.0 as usize % 2
    }

    /// The cell's of the values for a face's two sides. An index would put them in local memory.
    #[inline(always)]
    pub fn own<T: Copy>(self, [left, right]: [T; 2]) -> T {
        if self.side() == 0 { left } else { right }
    }

    /// That with which the face's flux counts towards the cell.
    #[inline(always)]
    pub fn sign(self) -> f64 {
        if self.side() == 0 { -1.0 } else { 1.0 }
    }
}

/// The faces, interior ones first. The right side of a boundary face is where its condition
/// takes the inner state from, which is the left side again unless it is transmissive.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Faces {
    pub count: usize,
    /// The interior faces of owned cells. Those of other reconstructed cells, which carry no flux,
    /// follow them and count as interior.
    pub with_flux: usize,
    pub interior: usize,
    /// Those with a flux that have a safeguard.
    pub guarded: View<u32>,
    pub cells: View<[u32; 2]>,
    pub batch_slots: View<[u32; 2]>,
    pub points: View<[PointMap; 2]>,
    /// By component: the area vector, then its slopes along the face's coordinates.
    pub areas: View<f64>,
    /// By component: from the left centroid to the right one, or to the centre of a boundary face.
    pub centroid_offsets: View<f64>,
    /// By boundary face, if any is a facet under a thin layer: the part of that way along the wall, which the offset then lacks.
    pub asides: View<Vector>,
    /// In an atmosphere: the work of gravity on unit mass from each side's centroid to the face's centre.
    pub falls: View<[f64; 2]>,
    /// By face, if any is curved: where its points start in the next.
    pub first_curved_points: View<u32>,
    /// The area vector that a face would have if it were all as it is at a point.
    pub curved_points: View<Vector>,
    pub spreads: Spreads,
}

/// What viscous terms of fourth order need of the faces. It is empty without them.
///
/// A face has [some](Self::count) spreads. The points at plus and minus each from its middle, with equal weights, have the second
/// moments of the face itself.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Spreads {
    /// The number that each side's cell gives the face.
    pub ranks: View<[u8; 2]>,
    /// By spread, axis and face.
    pub offsets: View<f64>,
    /// Likewise, how the area vector changes over them. There are none if no face is warped or curved.
    pub areas: View<f64>,
    /// Of each face's middle, in axisymmetric flow.
    pub radii: View<f64>,
}

impl Spreads {
    /// That of a point is zero.
    pub const fn count(dimension: usize) -> usize {
        if dimension == 3 { 2 } else { 1 }
    }
}

impl Faces {
    /// Vector 0 is the area, and vectors 1 and 2 are its slopes.
    #[inline(always)]
    pub fn area<const D: usize>(&self, face: usize, vector: usize) -> [f64; D] {
        from_fn(|axis| self.areas.get((vector * D + axis) * self.count + face))
    }

    /// [`Mesh::area_at`] for a face that is warped, given its mean area vector.
    #[inline(always)]
    pub fn warped_area<const D: usize>(
        &self,
        face: usize,
        area: [f64; D],
        point: FacePoint,
    ) -> [f64; D] {
        let along_u = add_scaled(area, point.u, self.area(face, 1));
        if D == 3 {
            add_scaled(along_u, point.v, self.area(face, 2))
        } else {
            along_u
        }
    }

    #[inline(always)]
    pub fn curved_area<const D: usize>(&self, face: usize, point: usize) -> [f64; D] {
        leading(
            self.curved_points
                .get(self.first_curved_points.get(face) as usize + point),
        )
    }

    #[inline(always)]
    pub fn centroid_offset<const D: usize>(&self, face: usize) -> [f64; D] {
        from_fn(|axis| self.centroid_offsets.get(axis * self.count + face))
    }

    /// The area over the distance between the centroids along its normal.
    #[inline(always)]
    pub fn reach<const D: usize>(&self, face: usize) -> f64 {
        let area = self.area::<D>(face, 0);
        dot(area, area) / dot(self.centroid_offset(face), area)
    }
}

/// The cells that this rank advances, and after them the halo cells that it reconstructs too.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cells {
    pub owned: usize,
    pub reconstructed: usize,
    /// How many of each cell's faces are in `faces`. It is at most `2 D`, as many as a box has.
    pub faces_each: usize,
    /// Every cell's first face, then every cell's second, in an order fixed by geometry.
    pub faces: View<CellFace>,
    /// The most faces that a cell has. Only if that is above `faces_each` are there further lists.
    pub most_faces: usize,
    /// Where each cell's further faces start, and where the last one's end.
    pub further_starts: View<u32>,
    pub further_faces: View<CellFace>,
    pub volumes: View<f64>,
    pub global_ids: View<u64>,
    /// The attempt in which each cell last began to fail.
    pub failed_in: View<u64>,
}

impl Cells {
    /// It is [`CellFace::NONE`] past the cell's last.
    #[inline(always)]
    pub fn face(&self, cell: usize, number: usize) -> CellFace {
        if number < self.faces_each {
            return self.faces.get(number * self.reconstructed + cell);
        }
        let place = self.further(cell).nth(number - self.faces_each);
        place.map_or(CellFace::NONE, |place| self.further_faces.get(place))
    }

    #[inline(always)]
    fn further(&self, cell: usize) -> Range<usize> {
        if self.most_faces > self.faces_each {
            let [start, end] = self.further_starts.get_many(cell);
            start as usize..end as usize
        } else {
            0..0
        }
    }

    #[inline(always)]
    pub fn faces_of<const D: usize>(&self, cell: usize) -> FaceList<D> {
        let places = self.further(cell);
        FaceList {
            further: self.further_faces.part(places.start, places.len()),
            ..self.first_faces_of(cell)
        }
    }

    /// Those that are unrolled, which are all of them unless there are further lists.
    #[inline(always)]
    pub fn first_faces_of<const D: usize>(&self, cell: usize) -> FaceList<D> {
        let mut first = [[CellFace::NONE; 2]; D];
        for number in 0..2 * D {
            if number < self.faces_each {
                first[number / 2][number % 2] = self.faces.get(number * self.reconstructed + cell);
            }
        }
        FaceList {
            first,
            further: self.further_faces.part(0, 0),
        }
    }
}

/// One cell's faces, however many.
#[derive(Clone, Copy)]
pub struct FaceList<const D: usize> {
    pub first: [[CellFace; 2]; D],
    further: View<CellFace>,
}

impl<const D: usize> FaceList<D> {
    /// The loop over the first `2 D` is unrolled. `visit` must be `#[inline(always)]`, as it is called
    /// from two places, and a CPU would not give a separate copy the kernel's vector instructions.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(CellFace)) {
        for number in 0..2 * D {
            let face = self.first[number / 2][number % 2];
            if face != CellFace::NONE {
                visit(face);
            }
        }
        if !self.further.is_empty() {
            for place in 0..rolled(self.further.len()) {
                visit(self.further.get(place));
            }
        }
    }
}

/// A cell's section in the plane of the mesh, as a quadrature rule over points of its table.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Section {
    pub batch_slot: u32,
    pub first_point: u16,
    pub points: u16,
    /// 2 pi times each point's share of the area.
    pub weights: [f64; FaceRule::MAX_POINTS],
}
