//! What two cells share, by cutting the simplices of one with the planes of the other.

use eider_core::math::{Vector, add, add_scaled, cross, dot, length, normalised, scale, subtract};
use smallvec::SmallVec;

use crate::mesh::Mesh;

/// A corner is on a plane within this share of the cell's size.
const FLAT: f64 = 1e-12;

type Corners = SmallVec<[Vector; 4]>;

/// A cell with straight edges. Its faces are wound outwards.
pub struct Outline {
    pub dimension: usize,
    pub faces: Vec<Corners>,
}

/// In a cell that is far from convex, some have a negative volume.
#[derive(Clone, Copy)]
pub struct Simplex {
    corners: [Vector; 4],
    count: usize,
    volume: f64,
}

/// The integrals of 1 and of the position, each times the radius if the mesh is revolved.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    pub volume: f64,
    pub first: Vector,
}

/// The side of a plane that its unit normal points away from.
#[derive(Clone, Copy)]
struct HalfSpace {
    point: Vector,
    normal: Vector,
}

impl HalfSpace {
    /// That behind a face of a simplex, which has `inner` on that side.
    fn behind(face: &[Vector], inner: Vector) -> Self {
        let (normal, point) = (normalised(normal_of(face, inner)).0, face[0]);
        let way = -dot(subtract(inner, point), normal).signum();
        Self {
            point,
            normal: scale(way, normal),
        }
    }

    fn height(&self, point: Vector) -> f64 {
        dot(subtract(point, self.point), self.normal)
    }
}

/// Of a point, a segment or a triangle that is wound outwards, and as long as a parallelogram on it is large.
fn normal_of(face: &[Vector], inner: Vector) -> Vector {
    match *face {
        [point] => [(point[0] - inner[0]).signum(), 0.0, 0.0],
        [from, to] => cross(subtract(to, from), [0.0, 0.0, 1.0]),
        _ => cross(subtract(face[1], face[0]), subtract(face[2], face[0])),
    }
}

fn mean(points: impl Iterator<Item = Vector> + Clone) -> Vector {
    scale(
        1.0 / points.clone().count() as f64,
        points.fold([0.0; 3], add),
    )
}

impl Outline {
    pub fn of(mesh: &Mesh, cell: usize) -> Self {
        let view = mesh.cells.view(cell);
        let face = |face| {
            view.face_nodes(face)
                .map(|node| mesh.nodes[node as usize])
                .collect()
        };
        Self {
            dimension: mesh.dimension,
            faces: (0..view.face_count()).map(face).collect(),
        }
    }

    /// Each comes once for each of its faces.
    pub fn corners(&self) -> impl Iterator<Item = Vector> + Clone {
        self.faces.iter().flatten().copied()
    }

    fn slack(&self) -> f64 {
        let first = self.faces[0][0];
        let reach = self.corners().map(|corner| length(subtract(corner, first)));
        FLAT * reach.fold(0.0, f64::max) + 4.0 * f64::EPSILON * length(first)
    }

    /// They join the middle to the faces. A warped face is cut at its own middle, as the cell beyond it would cut it.
    pub fn simplices(&self) -> Vec<Simplex> {
        let (apex, slack, mut simplices) = (mean(self.corners()), self.slack(), Vec::new());
        let mut join = |base: &[Vector]| {
            let (mut corners, count) = ([apex; 4], base.len() + 1);
            corners[1..count].copy_from_slice(base);
            let volume = dot(normal_of(base, apex), subtract(base[0], apex))
                / [1.0, 2.0, 6.0][base.len() - 1];
            simplices.extend((volume != 0.0).then_some(Simplex {
                corners,
                count,
                volume,
            }));
        };
        for face in &self.faces {
            match face[..] {
                [a, b, c, d] if HalfSpace::behind(&[a, b, c], apex).height(d).abs() <= slack => {
                    join(&[a, b, c]);
                    join(&[a, c, d]);
                }
                [a, b, c, d] => {
                    let middle = mean(face.iter().copied());
                    for [from, to] in [[a, b], [b, c], [c, d], [d, a]] {
                        join(&[from, to, middle]);
                    }
                }
                _ => join(face),
            }
        }
        simplices
    }

    /// What it shares with the simplices of a cell, which may have more dimensions. It is then a prism along those.
    pub fn overlap(&self, pieces: &[Simplex], is_revolved: bool) -> Moments {
        let (apex, slack, mut shared) = (mean(self.corners()), self.slack(), Moments::default());
        let mut add_within = |sides: &[HalfSpace], sign: f64| {
            let is_beyond = |side: &HalfSpace| {
                let mut corners = pieces.iter().flat_map(Simplex::corners);
                corners.all(|&corner| side.height(corner) >= -slack)
            };
            if !sides.iter().any(is_beyond) {
                for &piece in pieces {
                    let volume = sign * piece.volume;
                    Simplex { volume, ..piece }
                        .clip(sides, slack, &mut |part| shared.add(part, is_revolved));
                }
            }
        };
        let sides: SmallVec<[_; 6]> = (self.faces.iter())
            .map(|face| HalfSpace::behind(&face[..self.dimension], apex))
            .collect();
        let is_flat = |(side, face): (&HalfSpace, &Corners)| {
            face.iter()
                .all(|&corner| side.height(corner).abs() <= slack)
        };
        let bounds_all =
            |side: &HalfSpace| self.corners().all(|corner| side.height(corner) <= slack);
        if sides.iter().zip(&self.faces).all(is_flat) && sides.iter().all(bounds_all) {
            add_within(&sides, 1.0);
        } else {
            for simplex in self.simplices() {
                add_within(&simplex.sides(), simplex.volume.signum());
            }
        }
        shared
    }
}

impl Simplex {
    fn corners(&self) -> &[Vector] {
        &self.corners[..self.count]
    }

    fn sides(&self) -> SmallVec<[HalfSpace; 4]> {
        let opposite = |corner: usize| {
            let mut face = Corners::from_slice(self.corners());
            let inner = face.remove(corner);
            HalfSpace::behind(&face, inner)
        };
        (0..self.count).map(opposite).collect()
    }

    /// Gives `keep` its parts that are within all the half-spaces. An edge that crosses a plane splits it in two.
    fn clip(self, sides: &[HalfSpace], slack: f64, keep: &mut impl FnMut(&Self)) {
        let Some((side, rest)) = sides.split_first() else {
            return keep(&self);
        };
        let heights = self.corners.map(|corner| side.height(corner));
        let find = |test: &dyn Fn(f64) -> bool| {
            heights[..self.count]
                .iter()
                .position(|&height| test(height))
        };
        match (
            find(&|height| height < -slack),
            find(&|height| height > slack),
        ) {
            (None, _) => {}
            (_, None) => self.clip(rest, slack, keep),
            (Some(inner), Some(outer)) => {
                let share = heights[inner] / (heights[inner] - heights[outer]);
                let crossing = add_scaled(
                    self.corners[inner],
                    share,
                    subtract(self.corners[outer], self.corners[inner]),
                );
                for (moved, share) in [(outer, share), (inner, 1.0 - share)] {
                    let mut half = Self {
                        volume: share * self.volume,
                        ..self
                    };
                    half.corners[moved] = crossing;
                    half.clip(sides, slack, keep);
                }
            }
        }
    }
}

impl Moments {
    pub fn of(pieces: &[Simplex], is_revolved: bool) -> Self {
        let mut moments = Self::default();
        pieces
            .iter()
            .for_each(|piece| moments.add(piece, is_revolved));
        moments
    }

    fn add(&mut self, simplex: &Simplex, is_revolved: bool) {
        let (corners, count) = (simplex.corners().iter().copied(), simplex.count as f64);
        let centroid = mean(corners.clone());
        let (weight, first) = if is_revolved {
            let products = corners.fold(
                scale(count * count * centroid[1], centroid),
                |sum, corner| add_scaled(sum, corner[1], corner),
            );
            (centroid[1], scale(1.0 / (count * (count + 1.0)), products))
        } else {
            (1.0, centroid)
        };
        self.volume += weight * simplex.volume;
        self.first = add_scaled(self.first, simplex.volume, first);
    }
}
