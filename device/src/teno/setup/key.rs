//! A pool's geometry in its cell's frame, rounded and in a canonical order.

use bytemuck::{Pod, Zeroable};

use super::search::{Search, Topology};
use super::{ATTEMPTS, GRADIENT_ORDER, MAX_POINTS, MAX_POOL, Request};
use crate::geometry::{FaceGeometry, FaceRule, MAX_FACES};
use crate::math::{Vector, add, dot, scale, subtract};
use crate::parallel::{Team, View};
use crate::teno::basis::SECTOR_DEGREE;

/// Adding and then subtracting this rounds to 2^-26 of the cell. That is a hundred times the
/// noise in a transfinite Gmsh block, and fine enough that sixth order can still be measured.
const ROUNDER: f64 = 1.5 * (1 << (52 - 26)) as f64;
/// No cell's edges are likely to be at right angles to this.
const GENERIC_DIRECTION: Vector = [1.0, 0.371, 0.113];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Header {
    pub dimension: u32,
    pub order: u32,
    /// The highest degree to try.
    pub degree: u32,
    /// Whether no larger pool will follow, so that the fit must make do.
    pub is_last: u32,
    pub faces: u32,
    pub points: u32,
    pub entries: u32,
    pub cells_per_coefficient: u32,
    pub nearest_squared: f64,
}

impl Header {
    /// Of the table or of the fit, whichever is higher.
    #[inline(always)]
    pub fn highest_degree(self) -> usize {
        self.degree.max(self.order - 1) as usize
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Point {
    pub position: Vector,
    pub face: u64,
}

/// The parts of a key lie one after the other, as [`Key::words`] gives them.
pub struct Key {
    words: View<f64>,
    pub(super) header: View<Header>,
    /// For each face, the vector whose product with a position is 1 on the face's plane.
    pub(super) planes: View<Vector>,
    pub(super) points: View<Point>,
    /// For each entry, its shell and then the vertices of its cube.
    entries: View<f64>,
    /// Face centres and points in the cell's own order, and their places in the key.
    centres: View<Vector>,
    unsorted: View<Point>,
    face_ranks: View<u8>,
    point_ranks: View<u8>,
}

#[inline(always)]
fn rounded(vector: Vector) -> Vector {
    subtract(add(vector, [ROUNDER; 3]), [ROUNDER; 3])
}

#[inline(always)]
const fn entry_words(dimension: usize) -> usize {
    1 + (components(dimension) << dimension)
}

/// In 2D a vertex has a third component: the weight that means give it.
#[inline(always)]
pub(super) const fn components(dimension: usize) -> usize {
    if dimension == 1 { 1 } else { 3 }
}

impl Key {
    const FIXED_WORDS: usize =
        (size_of::<Header>() + MAX_POINTS * size_of::<Point>()) / size_of::<f64>() + 3 * MAX_FACES;
    pub const SCRATCH_WORDS: usize = 2 * Self::FIXED_WORDS + MAX_POOL * entry_words(3) + MAX_POINTS;

    pub fn new(scratch: &mut View<f64>) -> Self {
        Self {
            words: *scratch,
            header: scratch.take(1),
            planes: scratch.take(MAX_FACES),
            points: scratch.take(MAX_POINTS),
            entries: scratch.take(MAX_POOL * entry_words(3)),
            centres: scratch.take(MAX_FACES),
            unsorted: scratch.take(MAX_POINTS),
            face_ranks: scratch.take(MAX_FACES),
            point_ranks: scratch.take(MAX_POINTS),
        }
    }

    /// The whole key. Two cells share a table if these are the same bits.
    pub fn words(&self) -> View<f64> {
        let header = self.header.get(0);
        self.words.part(
            0,
            Self::FIXED_WORDS + header.entries as usize * entry_words(header.dimension as usize),
        )
    }

    /// The table's number for a face, given its number in the cell's shape.
    pub fn face_rank(&self, face: usize) -> u8 {
        self.face_ranks.get(face)
    }

    /// The table's number for a point of a face's rule.
    pub fn point_rank(&self, face: usize, point: usize) -> u8 {
        self.point_ranks.get(face * FaceRule::MAX_POINTS + point)
    }

    #[inline(always)]
    pub(super) fn shell(&self, dimension: usize, entry: usize) -> f64 {
        self.entries.get(entry * entry_words(dimension))
    }

    #[inline(always)]
    pub(super) fn coordinate(
        &self,
        dimension: usize,
        entry: usize,
        vertex: usize,
        axis: usize,
    ) -> f64 {
        self.entries
            .get(entry * entry_words(dimension) + 1 + vertex * components(dimension) + axis)
    }

    #[inline(always)]
    pub(super) fn write(
        &self,
        team: Team,
        topology: &Topology,
        request: &Request,
        search: &Search,
    ) {
        let found = search.found.get(0);
        let (faces, mut points) = self.write_faces(team, topology, request);
        if request.is_axisymmetric {
            points += self.write_section(team, topology, request, points);
        }
        for entry in team.tasks(found.pool as usize) {
            match topology.dimension {
                1 => self.write_entry::<1>(topology, request, search, entry),
                2 => self.write_entry::<2>(topology, request, search, entry),
                _ => self.write_entry::<3>(topology, request, search, entry),
            }
        }
        if team.leads() {
            // Beside a wall with no mirror, a degree above two has growing modes.
            let is_fragile = found.near_bend != 0;
            let header = Header {
                dimension: topology.dimension as u32,
                order: request.order as u32,
                degree: if is_fragile {
                    SECTOR_DEGREE.min(request.order - 1)
                } else {
                    request.degree
                } as u32,
                is_last: (request.attempt + 1 == ATTEMPTS
                    || found.exhausted != 0
                    || request.order == GRADIENT_ORDER)
                    .into(),
                faces: faces as u32,
                points: points as u32,
                entries: found.pool,
                nearest_squared: request.nearest_squared(),
                cells_per_coefficient: request.cells_per_coefficient(found.near_bend != 0) as u32,
            };
            self.header.set(0, header);
        }
        team.barrier();
    }

    #[inline(always)]
    fn write_entry<const D: usize>(
        &self,
        topology: &Topology,
        request: &Request,
        search: &Search,
        entry: usize,
    ) {
        let origin = topology.centroids.get(request.cell as usize);
        let candidate = search.entry(entry);
        let (cell, image) = (
            topology.cells.get(candidate.index as usize),
            search.images.get(candidate.image as usize),
        );
        let corners = cell.shape.collapsed_cube();
        let (mut cube, mut leanings) = ([[0.0; 3]; 8], [0.0; D]);
        for vertex in 0..1 << D {
            let node = topology
                .nodes
                .get(cell.nodes[corners[vertex] as usize] as usize);
            let mut position = image.place(subtract(node, origin));
            let height = dot(position, GENERIC_DIRECTION);
            if D == 2 {
                // An image keeps the radius of its cell, whose mean it carries.
                position[2] = if request.is_axisymmetric {
                    node[1] / origin[1]
                } else {
                    1.0
                };
            }
            cube[vertex] = rounded(position);
            for axis in 0..D {
                leanings[axis] += if vertex >> axis & 1 == 1 {
                    height
                } else {
                    -height
                };
            }
        }
        // Turning each edge the same way makes a mirrored box the same as a shifted one.
        let flips = (0..D).fold(0, |flips, axis| {
            flips | usize::from(leanings[axis] < 0.0) << axis
        });
        let words = self.entries.part(entry * entry_words(D), entry_words(D));
        words.set(0, search.shell(entry) as f64);
        for vertex in 0..1 << D {
            for axis in 0..components(D) {
                words.set(
                    1 + (vertex ^ flips) * components(D) + axis,
                    cube[vertex][axis],
                );
            }
        }
    }

    /// Writes points inside the cell, after those on its faces, and returns how many. Each is
    /// treated like the face that it lies towards.
    #[inline(always)]
    fn write_section(
        &self,
        team: Team,
        topology: &Topology,
        request: &Request,
        first: usize,
    ) -> usize {
        let (cell, origin) = (
            topology.cells.get(request.cell as usize),
            topology.centroids.get(request.cell as usize),
        );
        let section = FaceGeometry::of_plane_cell(&cell, |node| {
            request
                .frame
                .apply(subtract(topology.nodes.get(node as usize), origin))
        });
        let rule = FaceRule::new(section.corner_count, request.order);
        for index in team.tasks(rule.point_count()) {
            let position = rounded(add(section.centre, section.offset(rule.point(index))));
            let reach = |face: usize| dot(self.planes.get(face), position);
            let face = (1..section.corner_count).fold(0, |best, face| {
                if reach(face) > reach(best) {
                    face
                } else {
                    best
                }
            });
            self.points.set(
                first + index,
                Point {
                    position,
                    face: face as u64,
                },
            );
        }
        rule.point_count()
    }

    /// Writes the faces and their points, sorted by position. Returns how many there are of each.
    #[inline(always)]
    fn write_faces(&self, team: Team, topology: &Topology, request: &Request) -> (usize, usize) {
        const UNUSED: u64 = u64::MAX;
        let (cell, origin) = (
            topology.cells.get(request.cell as usize),
            topology.centroids.get(request.cell as usize),
        );
        let faces = cell.shape.faces();
        let rule = |face: usize| FaceRule::new(faces[face].len(), request.order);
        let place = |node: u32| {
            request
                .frame
                .apply(subtract(topology.nodes.get(node as usize), origin))
        };
        for face in team.tasks(MAX_FACES) {
            self.planes.set(face, [0.0; 3]);
            for index in face * FaceRule::MAX_POINTS..(face + 1) * FaceRule::MAX_POINTS {
                self.points.set(index, Point::zeroed());
                self.unsorted.set(
                    index,
                    Point {
                        position: [0.0; 3],
                        face: UNUSED,
                    },
                );
            }
            if face < faces.len() {
                let geometry = FaceGeometry::new(&cell, face, place);
                self.centres.set(face, rounded(geometry.centre));
                for index in 0..rule(face).point_count() {
                    let position = rounded(add(
                        geometry.centre,
                        geometry.offset(rule(face).point(index)),
                    ));
                    self.unsorted.set(
                        face * FaceRule::MAX_POINTS + index,
                        Point {
                            position,
                            face: face as u64,
                        },
                    );
                }
            }
        }
        team.barrier();
        for face in team.tasks(faces.len()) {
            let centre = (self.centres.get(face), face);
            let rank = (0..faces.len())
                .filter(|&other| (self.centres.get(other), other) < centre)
                .count();
            let geometry = FaceGeometry::new(&cell, face, place);
            self.face_ranks.set(face, rank as u8);
            self.planes.set(
                rank,
                rounded(scale(
                    1.0 / dot(geometry.area, geometry.centre),
                    geometry.area,
                )),
            );
        }
        team.barrier();
        for index in team.tasks(MAX_POINTS) {
            let Point { position, face } = self.unsorted.get(index);
            if face == UNUSED {
                continue;
            }
            let (face, face_rank) = (face as usize, self.face_ranks.get(face as usize));
            let earlier_faces =
                (0..faces.len()).filter(|&other| self.face_ranks.get(other) < face_rank);
            let first = face * FaceRule::MAX_POINTS;
            let earlier_points = (first..first + rule(face).point_count())
                .filter(|&other| (self.unsorted.get(other).position, other) < (position, index));
            let rank = earlier_faces
                .map(|other| rule(other).point_count())
                .sum::<usize>()
                + earlier_points.count();
            self.point_ranks.set(index, rank as u8);
            self.points.set(
                rank,
                Point {
                    position,
                    face: face_rank.into(),
                },
            );
        }
        (
            faces.len(),
            (0..faces.len()).map(|face| rule(face).point_count()).sum(),
        )
    }
}
