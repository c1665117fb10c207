//! Finds the shift or the rotation that takes one periodic side to the other.

use eider_core::math::{Vector, add, apply, length, normalised, scale, subtract};

use super::End;
use crate::error::Result;
use crate::mesh::elements::Elements;
use crate::mesh::points::Bounds;
use crate::mesh::rotation::Rotation;
use crate::mesh::together::bounds;
use crate::ranks::World;

/// Sides whose mean normals differ by less are parallel.
const PARALLEL: f64 = 1e-4;

#[derive(Clone, Copy)]
pub(in crate::mesh) enum Motion {
    Shift(Vector),
    Turn(Rotation),
}

impl Motion {
    /// Collective. Whether the sides match is for their faces to show.
    pub(super) fn find(
        world: &World,
        elements: &Elements,
        whole: &Bounds,
        ends: &[End; 2],
    ) -> Result<Self> {
        let [from, to] = [
            Totals::new(world, elements, whole, &ends[0])?,
            Totals::new(world, elements, whole, &ends[1])?,
        ];
        let directions = [
            normalised(from.normal).0,
            normalised(scale(-1.0, to.normal)).0,
        ];
        let is_turned =
            length(from.normal) > 0.01 && length(subtract(directions[0], directions[1])) > PARALLEL;
        if let Some(rotation) =
            Rotation::between([from.centre, to.centre], directions, whole.diagonal())
                .filter(|_| is_turned)
        {
            return Ok(Self::Turn(rotation));
        }
        let lower_corner = |end: &End| {
            let nodes = end.sides.iter().flat_map(|&side| elements.face_nodes(side));
            Result::Ok(bounds(world, nodes.map(|node| elements.nodes[node]))?.lower)
        };
        Ok(Self::Shift(subtract(
            lower_corner(&ends[1])?,
            lower_corner(&ends[0])?,
        )))
    }

    pub fn place(&self, point: Vector) -> Vector {
        match self {
            Self::Shift(shift) => add(point, *shift),
            Self::Turn(rotation) => rotation.place(1, point),
        }
    }

    pub fn direction(&self, vector: Vector) -> Vector {
        match self {
            Self::Shift(_) => vector,
            Self::Turn(rotation) => apply(&rotation.matrix(1), vector),
        }
    }
}

/// Means over a side, which do not depend on how its polygons are cut.
struct Totals {
    /// That of the faces' corners.
    centre: Vector,
    /// That of the unit normal.
    normal: Vector,
}

impl Totals {
    /// Collective. The sums are of integers, so that no partition changes them.
    fn new(world: &World, elements: &Elements, whole: &Bounds, end: &End) -> Result<Self> {
        const UNIT: f64 = (1_u128 << 80) as f64;
        let size = whole.diagonal();
        let (mut sums, mut add_to) = ([0_i128; 8], Vec::new());
        for &side in &end.sides {
            let area = scale(
                1.0 / if elements.dimension == 3 {
                    size * size
                } else {
                    size
                },
                elements.face_geometry(side).area,
            );
            add_to.extend((0..).zip([area[0], area[1], area[2], length(area)]));
            // Each whole face counts its corners once, at its first piece.
            let side = elements.sides().side(side);
            let (cell, face) = (
                elements.cells.view(side.cell as usize),
                usize::from(side.face),
            );
            if cell.begins_whole_face(face) {
                for &corner in cell.whole_corners(face) {
                    let [x, y, z] = scale(
                        1.0 / size,
                        subtract(
                            elements.nodes[cell.corners[usize::from(corner)] as usize],
                            whole.lower,
                        ),
                    );
                    add_to.extend((4..).zip([x, y, z, 1.0]));
                }
            }
            for (sum, value) in add_to.drain(..) {
                sums[sum] += (value * UNIT) as i128;
            }
        }
        let all = world.gather(sums.map(i128::to_le_bytes))?;
        let total = |sum: usize| {
            all.iter()
                .map(|own| i128::from_le_bytes(own[sum]))
                .sum::<i128>() as f64
        };
        Ok(Self {
            centre: add(whole.lower, scale(size / total(7), [4, 5, 6].map(total))),
            normal: scale(1.0 / total(3), [0, 1, 2].map(total)),
        })
    }
}
