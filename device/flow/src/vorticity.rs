//! The mean of the squared vorticity over a cell, for the history's enstrophy.

use eider_core::math::{IDENTITY, Matrix, add, add_scaled, cross, dot, padded, scale, subtract};
use eider_core::parallel::{GROUPS, afresh, rolled};
use eider_layout::arrays::States;
use eider_layout::basis::coefficient_of;
use eider_layout::mesh::CellFace;
use eider_layout::table::{CellTable, GRADIENT_ORDER, Tables};

use crate::Flow;

/// It follows the gradients, and with TENO the face states, whose tables these are.
#[inline(always)]
pub(crate) fn mean_square<const D: usize>(
    flow: &Flow,
    tables: &Tables,
    states: States,
    cell: usize,
) -> f64 {
    if D == 1 {
        0.0
    } else if flow.mesh.order > GRADIENT_ORDER {
        from_face_states::<D>(flow, tables, states, cell)
    } else {
        from_differences::<D>(flow, cell)
    }
}

/// The vorticity's projection on linear functions, from the velocity midway between the two states at each face
/// point, as in a discontinuous Galerkin method. A fit's slopes would miss much of a barely resolved eddy.
#[inline(always)]
fn from_face_states<const D: usize>(
    flow: &Flow,
    tables: &Tables,
    states: States,
    cell: usize,
) -> f64 {
    let (mesh, first) = (&flow.mesh, flow.mesh.cells.face(cell, 0));
    let batch_slot = first.own(mesh.faces.batch_slots.get(first.face())) as usize;
    let table = tables.of_cell(
        &tables.batches.get(batch_slot / GROUPS),
        batch_slot % GROUPS,
    );
    let (own, per_volume) = (
        flow.state.gas.primitive(states.get::<D>(cell)).velocity,
        1.0 / mesh.cells.volumes.get(cell),
    );
    let (centroid, spread) = moments::<D>(&table);
    // The means of the vorticity, and of its product with each coordinate of the frame.
    let (mut mean, mut products) = ([0.0; 3], [[0.0; 3]; 3]);
    for number in 0..rolled(mesh.cells.most_faces) {
        let face = mesh.cells.face(cell, number);
        if face == CellFace::NONE {
            continue;
        }
        let (batch_slots, maps) = (
            mesh.faces.batch_slots.get(face.face()),
            mesh.faces.points.get(face.face()),
        );
        let (rule, is_interior) = (
            maps[0].rule::<D>(mesh.order),
            face.face() < mesh.faces.interior,
        );
        for index in 0..rolled(rule.point_count()) {
            let index = afresh(index);
            let mut velocities = [[0.0; D]; 2];
            for side in 0..2 {
                let (batch_slot, map) = if side == 1 && is_interior {
                    (batch_slots[1], maps[1])
                } else {
                    (batch_slots[0], maps[0])
                };
                let state = flow
                    .state
                    .face_states
                    .get::<D>(batch_slot as usize, map.point(index));
                velocities[side] = scale(0.5 / state.density, state.momentum);
            }
            let turning = cross(
                padded(mesh.area_at::<D>(face.face(), maps[0], index)),
                padded(subtract(add(velocities[0], velocities[1]), own)),
            );
            let turning = scale(face.sign() * rule.point(index).weight * per_volume, turning);
            let offset = subtract(table.point::<D>(face.own(maps).point(index)), centroid);
            mean = add(mean, turning);
            for axis in 0..D {
                products[axis] = add_scaled(products[axis], offset[axis], turning);
            }
        }
    }
    let [x, y, z] = spread;
    let (cofactors, mut variance) = ([cross(y, z), cross(z, x), cross(x, y)], 0.0);
    for row in 0..D {
        for column in 0..D {
            variance += cofactors[row][column] * dot(products[row], products[column]);
        }
    }
    dot(mean, mean) + variance / dot(x, cofactors[0])
}

/// A cell's centroid in its frame, and its second moments about that. Beyond `D` those are the identity's.
#[inline(always)]
fn moments<const D: usize>(table: &CellTable) -> ([f64; 3], Matrix) {
    let (mut centroid, mut spread) = ([0.0; 3], IDENTITY);
    for row in 0..D {
        centroid[row] = table.real(table.layout.mean(row));
        for column in 0..row + 1 {
            let mut powers = [0; 3];
            powers[row] += 1;
            powers[column] += 1;
            spread[row][column] = table.real(table.layout.mean(coefficient_of(D, powers)))
                - centroid[row] * centroid[column];
            spread[column][row] = spread[row][column];
        }
    }
    (centroid, spread)
}

/// A fit of second order smooths away much of a barely resolved eddy, so the differences
/// across the faces put back what viscosity sees of it. Among cubes that gives the mean over the corners.
#[inline(always)]
fn from_differences<const D: usize>(flow: &Flow, cell: usize) -> f64 {
    let (faces, mut own) = (&flow.mesh.faces, flow.viscous_states.get::<D>(cell));
    if !flow.model.transport.is_viscous {
        return own.vorticity_squared();
    }
    let (per_volume, mut spread) = (1.0 / flow.mesh.cells.volumes.get(cell), 0.0);
    for pass in 0..rolled(2) {
        let gradient = own.velocity_gradient;
        for number in 0..rolled(flow.mesh.cells.most_faces) {
            let face = flow.mesh.cells.face(cell, number);
            if face == CellFace::NONE || face.face() >= faces.interior {
                continue;
            }
            let (area, offset) = (
                faces.area::<D>(face.face(), 0),
                faces.centroid_offset::<D>(face.face()),
            );
            let [left, right] = faces.cells.get(face.face());
            let mut missed = subtract(
                flow.viscous_states.get::<D>(right as usize).velocity,
                flow.viscous_states.get::<D>(left as usize).velocity,
            );
            for axis in 0..D {
                missed[axis] -= dot(gradient[axis], offset);
                if pass == 0 {
                    own.velocity_gradient[axis] = add_scaled(
                        own.velocity_gradient[axis],
                        0.5 * per_volume * missed[axis],
                        area,
                    );
                }
            }
            if pass == 1 {
                let turning = cross(padded(area), padded(missed));
                spread += 0.5 * per_volume * dot(turning, turning) / dot(offset, area);
            }
        }
    }
    own.vorticity_squared() + spread
}
