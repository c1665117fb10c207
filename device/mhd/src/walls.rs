//! Rigid, perfectly conducting walls, along which the electric field is zero.
//!
//! Nothing crosses one but momentum, and the field through it never changes. Where there is such a
//! field its lines are tied to the wall and hold the plasma still. Elsewhere the plasma slips.

use eider_core::math::quick_sqrt;

use crate::faces::LowerFace;
use crate::riemann::Amounts;
use crate::runs::moved;
use crate::storage::{Block, Level, row, turned};

/// Whether the edge along an axis, at a cell's lowest corner, lies in a wall.
#[inline(always)]
pub fn holds_edge(block: &Block, place: [usize; 3], along: usize) -> bool {
    let is_beside_wall = |across: usize, other: usize| {
        LowerFace::new(block, place, across).is_wall()
            || !block.conditions.is_empty()
                && LowerFace::new(block, moved(place, other, -1), across).is_wall()
    };
    let (first, second) = (turned(along, 1), turned(along, 2));
    is_beside_wall(first, second) || is_beside_wall(second, first)
}

/// Makes a wall's flux from that between the cell `inside` and its mirror image, which slides along
/// with it. The Alfvén wave that stops the sliding adds a drag. `outward` is the sign of the normal.
#[inline(always)]
pub fn flux(
    mirrored: Amounts,
    level: Level,
    [axis, inside]: [usize; 2],
    normal_field: f64,
    outward: f64,
) -> Amounts {
    let impedance = outward * normal_field.abs() * quick_sqrt(level.get(row::DENSITY, inside));
    let stress = |steps: usize| {
        mirrored[1 + steps] + impedance * level.get(row::VELOCITY + turned(axis, steps), inside)
    };
    [0.0, mirrored[1], stress(1), stress(2), 0.0, 0.0, 0.0]
}
