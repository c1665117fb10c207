//! Lays a mesh's faces out for the flux kernels, with the points of their two sides matched.

use arrayvec::ArrayVec;
use eider_core::geometry::{FaceGeometry, FaceRule, Shape, width};
use eider_core::math::{Vector, add, add_scaled, dot, length, normalised, scale, subtract};
use eider_core::parallel::GROUPS;
use eider_flow::boundary::Boundary;
use eider_layout::mesh::{
    CellFace, Cells, FaceFlag, Faces, LEAST_STRENGTH, MOST_STRENGTH, PointMap,
};
use eider_layout::table::GRADIENT_ORDER;
use eider_tables::Frame;
use multiversion::multiversion;
use rayon::prelude::*;

use super::boundary_points::BoundaryPoints;
use super::measure::Measure;
use super::transmissive::donor;
use crate::backend::{Arguments, Device, Slice, arguments};
use crate::error::Result;
use crate::mesh::{Mesh, Side};
use crate::tables::{NodeCells, Numbering};

/// A face is thin if it is this many times as wide as the centroids on its sides are apart. Beside a curved wall,
/// the wide quadratics of order 3 would feed a zigzag along it.
const fn thin_ratio(order: usize) -> f64 {
    if order == 3 { 4.0 } else { 8.3 }
}

/// How far a face's centre may be from the middle of the line between its cells' centroids, along
/// that line and aside, over its length. Layers that grow by a quarter and smooth meshes are not skewed.
const UNSKEWED: [f64; 2] = [0.06, 0.02];
/// Layers that grow by 2% are even.
const EVEN: [f64; 2] = [0.005, 0.002];

fn is_within(
    [most_along, most_aside]: [f64; 2],
    centroid_offset: Vector,
    from_middle: Vector,
) -> bool {
    let along = dot(from_middle, centroid_offset) / dot(centroid_offset, centroid_offset);
    let aside = length(add_scaled(from_middle, -along, centroid_offset));
    along.abs() <= most_along && aside <= most_aside * length(centroid_offset)
}

/// The mesh's number for each boundary face of an owned cell, and its condition.
pub type BoundaryFaces = Vec<(u32, Boundary)>;

pub struct Arrangement<'a> {
    pub mesh: &'a Mesh,
    pub measure: &'a Measure<'a>,
    pub node_cells: &'a NodeCells,
    pub numbering: &'a Numbering,
    /// By reconstructed cell.
    pub safeguards: &'a [f32],
    pub frames: &'a [Frame],
    pub near_exits: &'a [bool],
    pub order: usize,
    /// Of a cell.
    pub most_faces: usize,
    /// Whether some kernel asks for the offsets between centroids.
    pub has_offsets: bool,
    /// Whether the viscous terms are of fourth order.
    pub has_spreads: bool,
    /// That of an atmosphere, if there is one.
    pub gravity: Option<Vector>,
}

#[derive(Clone, Copy)]
pub struct FaceCounts {
    pub all: usize,
    pub with_flux: usize,
    /// The last ones.
    pub boundary: usize,
    /// Those of each face: its area, and its slopes if any face is warped.
    pub area_vectors: usize,
}

pub struct UploadedFaces {
    pub on_device: Arguments<Faces>,
    pub counts: FaceCounts,
    /// The mesh's number for each.
    pub order: Vec<u32>,
    pub boundary: BoundaryFaces,
    pub conditions: Slice<Boundary>,
    /// Those of [`Faces`].
    pub cells: Slice<[u32; 2]>,
    pub guarded: Slice<u32>,
}

/// What a face is to this rank, in the order that the kernels keep them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Interior,
    /// Between no owned cells, but wanted by the troubled pass of a halo cell.
    Halo,
    Open,
}

/// One face as the kernels see it.
struct Link {
    sides: [Side; 2],
    points: [PointMap; 2],
    areas: [Vector; 3],
    centroid_offset: Vector,
    /// That of [`Mesh::way_aside`], for an open face.
    aside: Option<Vector>,
    falls: [f64; 2],
}

/// Built twice because without FMA each `fma` is a library call.
#[multiversion(targets("x86_64+avx2+fma"))]
fn link(arrangement: &Arrangement, face: u32, is_transmissive: bool) -> Link {
    arrangement.link(face, is_transmissive)
}

impl Arrangement<'_> {
    pub fn upload(
        &self,
        boundary_points: &mut BoundaryPoints,
        device: &Device,
    ) -> Result<UploadedFaces> {
        let (mesh, numbering) = (self.mesh, self.numbering);
        let order = self.face_order();
        let first = |role| order.partition_point(|&face| self.role(face) < Some(role));
        let (with_flux, interior) = (first(Role::Halo), first(Role::Open));
        let boundaries: Vec<_> = order[interior..]
            .iter()
            .map(|&face| {
                // Most conditions never ask for them.
                let positions = std::iter::once(face).flat_map(|face| {
                    let patch = mesh.patch(mesh.faces[face as usize].left);
                    let rule = FaceRule::new(patch.straight.corner_count, self.order);
                    (0..rule.point_count())
                        .map(move |point| add(patch.straight.centre, patch.at(rule.point(point)).0))
                });
                boundary_points.boundary(face, positions)
            })
            .collect();
        let at = |(index, &face): (usize, &u32)| {
            link(
                self,
                face,
                index >= interior && boundaries[index - interior].properties().copies_inner_face,
            )
        };
        let links: Vec<_> = order.par_iter().enumerate().map(at).collect();

        let of_sides = |numbers: &[u32]| -> Vec<_> {
            links
                .par_iter()
                .map(|link| {
                    link.sides
                        .map(|side| numbers.get(side.cell as usize).copied().unwrap_or(0))
                })
                .collect()
        };
        let by_component = |vectors: usize, vector: fn(&Link, usize) -> Vector| -> Vec<_> {
            let mut values = Vec::with_capacity(vectors * mesh.dimension * links.len());
            for component in 0..vectors * mesh.dimension {
                let (number, axis) = (component / mesh.dimension, component % mesh.dimension);
                values.par_extend(links.par_iter().map(|link| vector(link, number)[axis]));
            }
            values
        };
        let area_vectors = if links
            .par_iter()
            .any(|link| link.points[0].is(FaceFlag::Warped))
        {
            mesh.dimension
        } else {
            1
        };
        let guarded: Vec<_> = (0..with_flux as u32)
            .into_par_iter()
            .filter(|&face| links[face as usize].points[0].has_safeguard())
            .collect();
        let (mut first_curved_points, mut curved_points) = (Vec::new(), Vec::new());
        let is_curved = |link: &Link| link.points[0].is(FaceFlag::Curved);
        if links.par_iter().any(is_curved) {
            let areas = |link: &Link| match is_curved(link) {
                true => self.measure.curved_areas(
                    link.sides[0],
                    FaceRule::new(mesh.face_nodes(link.sides[0]).count(), self.order),
                ),
                false => Vec::new(),
            };
            for areas in links.par_iter().map(areas).collect::<Vec<_>>() {
                first_curved_points.push(curved_points.len() as u32);
                curved_points.extend(areas);
            }
        }
        let (cells, guarded) = (
            device.upload(&of_sides(&numbering.slots))?,
            device.upload(&guarded)?,
        );
        let open = links[interior..].iter().map(|link| link.aside);
        let asides = match open.clone().any(|aside| aside.is_some()) {
            true => open.map(Option::unwrap_or_default).collect(),
            false => Vec::new(),
        };
        let sides = links.par_iter().map(|link| (link.sides, link.points[0]));
        let wanted = if self.has_spreads { links.len() } else { 0 };
        let faces = arguments!(Faces {
            spreads: self.upload_spreads(sides.take(wanted), device)?,
            first_curved_points: device.upload(&first_curved_points)?,
            curved_points: device.upload(&curved_points)?,
            count: links.len(),
            with_flux,
            interior,
            guarded,
            cells,
            batch_slots: device.upload(&of_sides(&numbering.batch_slots))?,
            points: device.upload(&links.par_iter().map(|link| link.points).collect::<Vec<_>>())?,
            areas: device.upload(&by_component(area_vectors, |link, vector| {
                link.areas[vector]
            }))?,
            centroid_offsets: device
                .upload(&by_component(self.has_offsets.into(), |link, _| {
                    link.centroid_offset
                }))?,
            asides: device.upload(&asides)?,
            falls: match self.gravity {
                Some(_) =>
                    device.upload(&links.iter().map(|link| link.falls).collect::<Vec<_>>())?,
                None => Slice::empty(),
            },
        });
        let counts = FaceCounts {
            all: links.len(),
            with_flux,
            boundary: boundaries.len(),
            area_vectors,
        };
        // Giving back this many pages takes long, and nothing need wait for it.
        rayon::spawn(move || drop(links));
        Ok(UploadedFaces {
            on_device: faces,
            cells,
            guarded,
            counts,
            conditions: device.upload(&boundaries)?,
            boundary: order[interior..].iter().copied().zip(boundaries).collect(),
            order,
        })
    }

    /// How many of each cell's faces the kernels take in an unrolled loop.
    pub fn unrolled_faces(&self, most: usize) -> usize {
        self.most_faces.min(2 * self.mesh.dimension).min(most)
    }

    /// The side of a face that this rank has most to do with.
    fn nearest_side(&self, face: u32) -> Side {
        let sides = self.mesh.faces[face as usize].sides();
        sides
            .min_by_key(|side| side.cell)
            .expect("a face has a side")
    }

    fn role(&self, face: u32) -> Option<Role> {
        let (mesh, cell) = (self.mesh, self.nearest_side(face).cell as usize);
        if cell >= mesh.owned {
            (cell < mesh.reconstructed).then_some(Role::Halo)
        } else if mesh.faces[face as usize].right.is_some() {
            Some(Role::Interior)
        } else {
            Some(Role::Open)
        }
    }

    /// By role. Neighbouring threads get the same face of neighbouring cells.
    fn face_order(&self) -> Vec<u32> {
        let key = |face: u32| {
            let (side, numbering) = (self.nearest_side(face), self.numbering);
            // Faces that have no role sort last.
            let Some(role) = self.role(face) else {
                return u128::MAX;
            };
            let cell = side.cell as usize;
            let rank = numbering.face_rank(self.mesh, side);
            let batch = numbering.batch_slots[cell] / GROUPS as u32;
            let place = (role as u128) << 40 | u128::from(batch) << 8 | rank as u128;
            place << 64 | u128::from(numbering.slots[cell]) << 32 | u128::from(face)
        };
        let faces = (0..self.mesh.faces.len() as u32).into_par_iter();
        let mut keys: Vec<_> = faces.map(key).collect();
        keys.par_sort_unstable();
        let count = keys.partition_point(|&key| key < u128::MAX);
        keys[..count].par_iter().map(|&key| key as u32).collect()
    }

    /// `order` is that of [`UploadedFaces`].
    pub fn upload_cells(
        &self,
        order: &[u32],
        most_unrolled: usize,
        failed_in: &Slice<u64>,
        device: &Device,
    ) -> Result<Arguments<Cells>> {
        let (mesh, numbering) = (self.mesh, self.numbering);
        let (most_faces, faces_each) = (self.most_faces, self.unrolled_faces(most_unrolled));
        let mut places = vec![0; mesh.faces.len()];
        (0..)
            .zip(order)
            .for_each(|(place, &face)| places[face as usize] = place as u32);
        let face_at = |cell: u32, rank: usize| {
            let (own, face) = mesh.faces_of(cell as usize).enumerate().find(|&(own, _)| {
                numbering.face_rank(
                    mesh,
                    Side {
                        cell,
                        face: own as u8,
                    },
                ) == rank
            })?;
            let is_left = mesh.faces[face as usize].left
                == Side {
                    cell,
                    face: own as u8,
                };
            Some(CellFace::new(
                places[face as usize] as usize,
                usize::from(!is_left),
            ))
        };
        let mut faces = Vec::with_capacity(faces_each * mesh.reconstructed);
        for rank in 0..faces_each {
            faces.par_extend(
                numbering
                    .cells
                    .par_iter()
                    .map(|&cell| face_at(cell, rank).unwrap_or(CellFace::NONE)),
            );
        }
        let (mut further_starts, mut further_faces) = (Vec::new(), Vec::new());
        if most_faces > faces_each {
            further_starts.push(0);
            for &cell in &numbering.cells {
                further_faces
                    .extend((faces_each..most_faces).map_while(|rank| face_at(cell, rank)));
                further_starts.push(further_faces.len() as u32);
            }
        }
        Ok(arguments!(Cells {
            owned: mesh.owned,
            reconstructed: mesh.reconstructed,
            faces_each,
            faces: device.upload(&faces)?,
            most_faces,
            further_starts: device.upload(&further_starts)?,
            further_faces: device.upload(&further_faces)?,
            volumes: device.upload(&numbering.by_slot(|cell| self.measure.volumes[cell]))?,
            global_ids: device.upload(&numbering.by_slot(|cell| mesh.global_ids[cell]))?,
            failed_in: *failed_in,
        }))
    }

    /// Whether a cell is thin, and ends in a point or an edge. A prism that is thin between its triangles does not.
    fn tapers(&self, cell: u32) -> bool {
        if !(self.frames.get(cell as usize)).is_some_and(|frame| frame.is_stretched) {
            return false;
        }
        match self.mesh.cells[cell as usize].shape {
            Shape::Triangle | Shape::Tetrahedron | Shape::Pyramid => true,
            Shape::Prism => (0..5)
                .map(|face| self.mesh.face_geometry(Side { cell, face }))
                .max_by(|one, other| length(one.area).total_cmp(&length(other.area)))
                .is_some_and(|largest| largest.corner_count == 4),
            _ => false,
        }
    }

    /// Where a face's points lie, relative to its centre.
    #[inline(always)]
    fn offsets(&self, geometry: &FaceGeometry) -> ArrayVec<Vector, { FaceRule::MAX_POINTS }> {
        let (rule, mut offsets) = (
            FaceRule::new(geometry.corner_count, self.order),
            ArrayVec::new(),
        );
        for point in 0..rule.point_count() {
            offsets.push(geometry.offset(rule.point(point)));
        }
        offsets
    }

    #[inline(always)]
    fn link(&self, face: u32, is_transmissive: bool) -> Link {
        let face = self.mesh.faces[face as usize];
        let left = self.mesh.face_geometry(face.left);
        let (right, inwards) = if is_transmissive {
            let (side, inwards) = donor(self.mesh, self.node_cells, face.left);
            (side, Some(inwards))
        } else {
            (face.right.unwrap_or(face.left), None)
        };
        let right_face = self.mesh.face_geometry(right);
        let shift = inwards.map_or([0.0; 3], |inwards| {
            add(inwards, subtract(left.centre, right_face.centre))
        });
        let (left_offsets, right_offsets) = (self.offsets(&left), self.offsets(&right_face));
        let nearest = |&offset: &Vector| {
            let distance = |point: usize| {
                subtract(right_offsets[point], add(offset, shift))
                    .map(|gap| gap * gap)
                    .iter()
                    .sum::<f64>()
            };
            (0..right_offsets.len())
                .map(|point| (distance(point), point))
                .min_by(|first, second| first.0.total_cmp(&second.0))
        };
        let [left_ranks, right_ranks] =
            [face.left, right].map(|side| self.numbering.point_ranks(self.mesh, side, self.order));
        let curved = !self
            .mesh
            .cells
            .view(face.left.cell as usize)
            .bulges()
            .is_empty()
            && self.mesh.patch(face.left).is_curved;
        let areas = if curved {
            [self.measure.area(face.left), [0.0; 3], [0.0; 3]]
        } else {
            self.measure.areas(&left)
        };
        let warped = areas[1..] != [[0.0; 3]; 2];
        let centroid = |side: Side| self.measure.centroids[side.cell as usize];
        let way = |side: Side, centre| self.mesh.way_to_face(side, [centroid(side), centre]);
        let from_left = way(face.left, left.centre);
        let from_right = face.right.map(|side| way(side, right_face.centre));
        let fall = |side: Side, centre| {
            dot(
                subtract(centre, centroid(side)),
                self.gravity.unwrap_or_default(),
            )
        };
        let aside = (face.right.is_none())
            .then(|| self.mesh.way_aside(face.left))
            .flatten();
        let mut centroid_offset = subtract(from_left, from_right.or(aside).unwrap_or_default());
        let (normal, size) = normalised(left.area);
        let depth = dot(centroid_offset, normal) * if face.right.is_some() { 1.0 } else { 2.0 };
        if curved && self.measure.is_axisymmetric {
            // A ring's mean normal leans towards its outer edge, which must not change the depth of a thin cell.
            let of_ring = normalised(areas[0]).0;
            let lost = dot(centroid_offset, subtract(normal, of_ring));
            centroid_offset = add_scaled(centroid_offset, lost, of_ring);
        }
        let thin = self.mesh.dimension > 1
            && width(self.mesh.dimension - 1, size) > thin_ratio(self.order) * depth;
        let from_middle = from_right.map(|from_right| scale(0.5, add(from_left, from_right)));
        let skewed = from_middle.is_some_and(|way| !is_within(UNSKEWED, centroid_offset, way));
        let even = from_middle.is_some_and(|way| is_within(EVEN, centroid_offset, way));
        let is_near_exit = |side: Side| self.near_exits.get(side.cell as usize) == Some(&true);
        let strength = |side: Side| self.safeguards.get(side.cell as usize).copied();
        let safeguard = face
            .right
            .filter(|_| self.order > GRADIENT_ORDER)
            .and_then(|right| {
                Some(strength(face.left)?.max(strength(right)?).max(if curved {
                    LEAST_STRENGTH
                } else {
                    0.0
                }))
            });
        let tapered = face.sides().any(|side| self.tapers(side.cell));
        // The full strength does not fade in a flow, whose own change across such a face would then feed sound.
        let most = if tapered { MOST_STRENGTH } else { f32::MAX };
        let right_points = left_offsets
            .iter()
            .filter_map(nearest)
            .map(|(_, point)| right_ranks[point]);
        let left_points = (0..left_offsets.len()).map(|point| left_ranks[point]);
        let points = [
            PointMap::new(left.corner_count, left_points)
                .with(FaceFlag::Warped, warped)
                .with(FaceFlag::Thin, thin)
                .with(FaceFlag::Skewed, skewed)
                .with(FaceFlag::Curved, curved)
                .with(FaceFlag::Even, even)
                .with(FaceFlag::Tapered, tapered)
                .with(FaceFlag::NearExit, face.sides().any(is_near_exit))
                .with_safeguard(safeguard.unwrap_or(0.0).min(most)),
            PointMap::new(left.corner_count, right_points),
        ];
        Link {
            sides: [face.left, right],
            points,
            areas,
            centroid_offset,
            aside,
            falls: [
                fall(face.left, left.centre),
                face.right.map_or(0.0, |side| fall(side, right_face.centre)),
            ],
        }
    }
}
