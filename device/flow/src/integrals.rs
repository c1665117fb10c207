//! The kernel that integrates the history's quantities over the mesh.

use eider_core::math::{add_scaled, cross, dot, padded, subtract};
use eider_core::parallel::{Team, View, rolled};
use eider_core::sum::{LIMBS, PartialSum};
use eider_layout::mesh::CellFace;
use eider_layout::mixture::row;
use eider_layout::table::GRADIENT_ORDER;

use crate::Flow;

/// The names of the integrals, in the order of their sums. Those of each species and scalar follow.
pub const INTEGRALS: [&str; 4] = ["mass", "energy", "kinetic_energy", "enstrophy"];

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SumArguments {
    pub flow: Flow,
    /// Exact sums, one after the other, which are zero at the start.
    pub sums: View<u64>,
}

/// Its mean over a cell. A fit of second order smooths away much of a barely resolved eddy, so the differences
/// across the faces put back what viscosity sees of it. Among cubes that gives the mean over the corners.
#[inline(always)]
fn vorticity_squared<const D: usize>(flow: &Flow, cell: usize) -> f64 {
    let (faces, mut own) = (&flow.mesh.faces, flow.viscous_states.get::<D>(cell));
    if flow.mesh.order > GRADIENT_ORDER || !flow.model.transport.is_viscous {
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

#[inline(always)]
pub fn integrate<const D: usize>(arguments: &SumArguments, team: Team) {
    let flow = &arguments.flow;
    let clock = flow.state.clock.get(0);
    let level = flow.state.start_level(&clock);
    let states = flow.state.level::<D>(level);
    let mut sums: [_; INTEGRALS.len()] =
        core::array::from_fn(|index| PartialSum::new(arguments.sums.part(index * LIMBS, LIMBS)));
    for cell in team.local_range(flow.mesh.cells.owned) {
        let (state, volume) = (states.get::<D>(cell), flow.mesh.cells.volumes.get(cell));
        let enstrophy = 0.5 * vorticity_squared::<D>(flow, cell);
        for (sum, density) in sums.iter_mut().zip([
            state.density,
            if flow.state.is_mixture() {
                flow.state.mixture_state(level, cell).get(row::ENERGY)
            } else {
                state.energy
            },
            state.kinetic_energy(),
            enstrophy,
        ]) {
            sum.add(density * volume);
        }
    }
    sums.iter_mut().for_each(PartialSum::flush);
    for index in 0..flow.transported() {
        let mut sum = PartialSum::new(
            arguments
                .sums
                .part((INTEGRALS.len() + index) * LIMBS, LIMBS),
        );
        for cell in team.local_range(flow.mesh.cells.owned) {
            let mass = states.pair(0, cell).0[0] * flow.mesh.cells.volumes.get(cell);
            sum.add(mass * flow.per_mass(&clock, level, cell, index));
        }
        sum.flush();
    }
}
