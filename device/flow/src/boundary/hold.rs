//! The kernel that makes a wall cell's polynomial heed its wall.
//!
//! A one-sided fit misses the wall's condition by a truncation error. If the flux merely drops that miss, sound comes
//! back stronger than it came. So a linear field takes most of it off the normal velocity, which keeps the order.
//! That stands for the wall's rows in the fit of Ollivier-Gooch and Van Altena (2002), which would need a table for each variable.

use eider_core::gas::Conserved;
use eider_core::math::{Vector, add, add_scaled, dot, fma, leading, scale};
use eider_core::parallel::{GROUPS, Team, View, rolled};
use eider_layout::table::Tables;

use crate::Flow;

/// Beyond this share of the isothermal speed of sound, a miss is a shock or a sudden start, which the wall's flux must stop.
const LARGE_MISS: f64 = 0.05;

/// A point of a wall's face.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct WallPoint {
    pub normal: Vector,
    /// The velocity that takes a unit off the miss.
    pub direction: Vector,
    /// Its product with a position in the cell's frame is the share of this point's miss to take off there.
    pub lever: Vector,
    /// Its number in the cell's table.
    pub point: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct WallCell {
    pub batch_slot: u32,
    /// Where its [`WallPoint`]s start and end.
    pub points: [u32; 2],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct HoldArguments {
    pub flow: Flow,
    pub tables: Tables,
    pub cells: View<WallCell>,
    pub points: View<WallPoint>,
}

/// It follows the reconstruction.
#[inline(always)]
pub fn hold_to_walls<const D: usize>(arguments: &HoldArguments, team: Team) {
    let (state, tables) = (&arguments.flow.state, &arguments.tables);
    if state.running_clock().is_none() {
        return;
    }
    for item in team.items(arguments.cells.len()) {
        let WallCell { batch_slot, points } = arguments.cells.get(item);
        let (batch_slot, mut slopes) = (batch_slot as usize, [[0.0; D]; D]);
        for index in points[0] as usize..points[1] as usize {
            let wall = arguments.points.get(index);
            let found = (state.gas).primitive(state.face_states.get::<D>(batch_slot, wall.point));
            let miss = dot(found.velocity, leading(wall.normal));
            let large = LARGE_MISS * LARGE_MISS * found.rt();
            let miss = miss * large / fma(miss, miss, large);
            for axis in 0..D {
                slopes[axis] = add_scaled(
                    slopes[axis],
                    -miss * wall.direction[axis],
                    leading(wall.lever),
                );
            }
        }
        let batch = tables.batches.get(batch_slot / GROUPS);
        let table = tables.of_cell(&batch, batch_slot % GROUPS);
        for point in 0..rolled(table.layout.points.into()) {
            let position = leading(table.point::<D>(point));
            let change = slopes.map(|slope| dot(slope, position));
            let old = state.face_states.get::<D>(batch_slot, point);
            let momentum = add_scaled(old.momentum, old.density, change);
            let work = dot(scale(0.5, add(old.momentum, momentum)), change);
            let new = Conserved {
                momentum,
                energy: old.energy + work,
                ..old
            };
            state.face_states.set(batch_slot, point, new);
        }
    }
}
