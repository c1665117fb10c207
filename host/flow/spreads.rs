//! Works out the faces' [`Spreads`].

use eider_core::geometry::FacePoint;
use eider_core::math::{Vector, scale, subtract};
use eider_layout::mesh::{PointMap, Spreads};
use rayon::prelude::*;

use super::faces::Arrangement;
use crate::backend::{Arguments, Device, arguments};
use crate::error::Result;
use crate::mesh::Side;

const MOST_SPREADS: usize = Spreads::count(3);

struct FaceSpreads {
    ranks: [u8; 2],
    offsets: [Vector; MOST_SPREADS],
    areas: [Vector; MOST_SPREADS],
    radius: f64,
}

/// In a face's own coordinates. Each of those has a variance of 1/12, but in a triangle of 1/18, with a covariance of -1/36.
fn in_coordinates(corner_count: usize) -> [[f64; 2]; MOST_SPREADS] {
    let root = |denominator: f64| denominator.recip().sqrt();
    match corner_count {
        1 => [[0.0; 2]; 2],
        2 => [[root(12.0), 0.0], [0.0; 2]],
        3 => [[1.0 / 3.0, -1.0 / 6.0], [0.0, root(12.0)]],
        _ => [[root(6.0), 0.0], [0.0, root(6.0)]],
    }
}

impl Arrangement<'_> {
    /// It takes each face's sides, and the points of its left one.
    pub(super) fn upload_spreads(
        &self,
        faces: impl IndexedParallelIterator<Item = ([Side; 2], PointMap)> + Clone,
        device: &Device,
    ) -> Result<Arguments<Spreads>> {
        let (dimension, has_areas) = (
            self.mesh.dimension,
            !faces.clone().all(|(_, points)| points.has_one_area()),
        );
        let faces: Vec<_> = faces.map(|(sides, _)| self.spreads(sides)).collect();
        let rows = |count: usize, number: &(dyn Fn(&FaceSpreads, usize) -> f64 + Sync)| {
            let mut values = Vec::with_capacity(count * faces.len());
            for row in 0..count {
                values.par_extend(faces.par_iter().map(|face| number(face, row)));
            }
            device.upload(&values)
        };
        let components = Spreads::count(dimension) * dimension;
        Ok(arguments!(Spreads {
            ranks: device.upload(&Vec::from_iter(faces.iter().map(|face| face.ranks)))?,
            offsets: rows(components, &|face, row| {
                face.offsets[row / dimension][row % dimension]
            })?,
            areas: rows(usize::from(has_areas) * components, &|face, row| {
                face.areas[row / dimension][row % dimension]
            })?,
            radii: rows(self.measure.is_axisymmetric.into(), &|face, _| face.radius)?,
        }))
    }

    /// The twist of a quadrilateral is left out. It has a hundredth of the variance of one that is far from regular.
    fn spreads(&self, sides: [Side; 2]) -> FaceSpreads {
        let (mesh, patch) = (self.mesh, self.mesh.patch(sides[0]));
        let ends = in_coordinates(patch.straight.corner_count).map(|spread| {
            [1.0, -1.0].map(|sign| {
                let [u, v] = scale(sign, spread);
                let (offset, area) = patch.at(FacePoint { u, v, weight: 0.0 });
                (offset, scale(self.measure.sweep(&patch, offset), area))
            })
        });
        let [(ahead, _), (behind, _)] = ends[0];
        FaceSpreads {
            ranks: sides.map(|side| match (side.cell as usize) < mesh.reconstructed {
                true => self.numbering.face_rank(mesh, side) as u8,
                false => 0,
            }),
            offsets: ends.map(|[ahead, behind]| scale(0.5, subtract(ahead.0, behind.0))),
            areas: ends.map(|[ahead, behind]| scale(0.5, subtract(ahead.1, behind.1))),
            radius: patch.straight.centre[1] + 0.5 * (ahead[1] + behind[1]),
        }
    }
}

#[cfg(test)]
mod tests {
    use eider_core::geometry::FaceRule;

    use super::*;

    #[test]
    fn the_ends_of_the_spreads_have_a_face_s_second_moments() {
        for (corner_count, dimension) in [(1, 1), (2, 2), (3, 3), (4, 3)] {
            let rule = FaceRule::new(corner_count, 6);
            let spreads = &in_coordinates(corner_count)[..Spreads::count(dimension)];
            for [one, other] in [[0, 0], [0, 1], [1, 1]] {
                let exact: f64 = (0..rule.point_count())
                    .map(|index| rule.point(index))
                    .map(|FacePoint { u, v, weight }| weight * [u, v][one] * [u, v][other])
                    .sum();
                let sum: f64 = spreads.iter().map(|way| way[one] * way[other]).sum();
                assert!((sum / spreads.len() as f64 - exact).abs() < 1e-16);
            }
        }
    }
}
