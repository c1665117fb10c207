//! The kernel in which cells integrate their viscous fluxes over interior faces.

use eider_core::gas::{Conserved, MAX_VARIABLES};
use eider_core::math::{column, dot, fma, scale, set_column};
use eider_core::parallel::{GROUPS, Team, VECTOR_WIDTH, afresh, rolled};
use eider_layout::mesh::CellFace;
use eider_layout::polynomials::FaceSlopes;
use eider_layout::table::Batch;

use super::SideFlux;
use super::side::{Side, face_slopes, points, viscous_state};
use crate::gradients::GradientArguments;

/// A number for each of the cells that a thread takes together.
type Row = [f64; VECTOR_WIDTH];
const ZEROS: Row = [0.0; VECTOR_WIDTH];

/// The items of [`side_fluxes`] for each batch slot. A polytope's further faces are taken in rounds.
pub const fn sides_at_once(dimension: usize) -> usize {
    2 * dimension
}

/// Its tables are TENO's. A CPU takes the cells of a batch together.
#[inline(always)]
pub fn side_fluxes<const D: usize>(arguments: &GradientArguments, team: Team) {
    if arguments.flow.state.stage_input::<D>().is_none() {
        return;
    }
    let most_faces = arguments.flow.mesh.cells.most_faces;
    let at_once = most_faces.min(sides_at_once(D)) as u32;
    for item in team.items(arguments.batch_count * at_once as usize * GROUPS) {
        if !item.is_multiple_of(VECTOR_WIDTH) {
            continue;
        }
        let task = (item / GROUPS) as u32;
        let (batch, mut number) = ((task / at_once) as usize, (task % at_once) as usize);
        if VECTOR_WIDTH == 1 {
            let (state, share) = (&arguments.flow.state, number * GROUPS + item % GROUPS);
            let (degree, shares) = (arguments.flow.mesh.order - 1, at_once as usize * GROUPS);
            state
                .polynomials
                .prefetch::<D>(degree, batch, share, shares);
            state.face_states.prefetch_share::<D>(batch, share, shares);
        }
        while number < most_faces {
            integrate::<D>(arguments, afresh(batch * GROUPS + item % GROUPS), number);
            number += at_once as usize;
        }
    }
}

/// A cell's face, and whether this kernel is to find its flux. If not, the side has no points.
#[inline(always)]
fn side<const D: usize>(
    arguments: &GradientArguments,
    batch: &Batch,
    batch_slot: usize,
    number: usize,
) -> (Side<D>, bool) {
    let (mesh, group) = (&arguments.flow.mesh, batch_slot % GROUPS);
    let own = mesh.cells.face(batch.cell(group), number);
    let is_needed =
        batch.holds(group) && own != CellFace::NONE && own.face() < mesh.faces.with_flux;
    let own = if is_needed { own } else { CellFace::new(0, 0) };
    let mut side = Side::new(arguments, batch, batch_slot, own);
    side.share = if is_needed { side.share } else { 0.0 };
    (side, is_needed)
}

/// The face with this number of each cell from a batch slot on.
#[inline(always)]
fn integrate<const D: usize>(arguments: &GradientArguments, batch_slot: usize, number: usize) {
    let batch = arguments.tables.batches.get(batch_slot / GROUPS);
    let (first, is_needed) = side::<D>(arguments, &batch, batch_slot, number);
    let (mut sides, mut are_needed) = ([first; VECTOR_WIDTH], [is_needed; VECTOR_WIDTH]);
    let mut most_points = first.point_count(arguments);
    for lane in 1..VECTOR_WIDTH {
        (sides[lane], are_needed[lane]) = side(arguments, &batch, batch_slot + lane, number);
        most_points = sides[lane].point_count(arguments).max(most_points);
    }
    if VECTOR_WIDTH == 1 {
        first.prefetch(arguments);
    }
    let slopes = face_slopes(arguments, &sides, most_points);
    let mut sums = Sums::<D> {
        momentum: [ZEROS; D],
        energy: ZEROS,
        velocity: [ZEROS; D],
        rt: ZEROS,
        is_trusted: [true; VECTOR_WIDTH],
    };
    for index in 0..rolled(most_points) {
        sums.add(arguments, &sides, &slopes, afresh(index));
    }
    for lane in 0..VECTOR_WIDTH {
        if are_needed[lane] {
            let flux = Conserved {
                density: 0.0,
                momentum: column(&sums.momentum, lane),
                energy: sums.energy[lane],
            };
            let found = SideFlux {
                flux,
                velocity: column(&sums.velocity, lane),
                rt: sums.rt[lane],
                share: if sums.is_trusted[lane] {
                    sides[lane].share
                } else {
                    0.0
                },
            };
            found.write(&arguments.flow, sides[lane].own);
        }
    }
}

/// Those of each lane's [`SideFlux`], over the points so far.
struct Sums<const D: usize> {
    momentum: [Row; D],
    energy: Row,
    velocity: [Row; D],
    rt: Row,
    is_trusted: [bool; VECTOR_WIDTH],
}

impl<const D: usize> Sums<D> {
    /// The loops that do the arithmetic have no branch, so that a CPU vectorises them.
    #[inline(always)]
    fn add(
        &mut self,
        arguments: &GradientArguments,
        sides: &[Side<D>; VECTOR_WIDTH],
        slopes: &FaceSlopes<D, VECTOR_WIDTH>,
        index: usize,
    ) {
        let (gas, transport) = (arguments.flow.state.gas, arguments.flow.model.transport);
        let (weights, positions) = points(arguments, sides, index);
        let has_point = |lane: usize| VECTOR_WIDTH == 1 || weights[lane] > 0.0;
        let (mut values, mut frames) = ([[1.0; VECTOR_WIDTH]; MAX_VARIABLES], [[ZEROS; D]; D]);
        let (mut areas, mut curvatures) = ([ZEROS; D], ZEROS);
        for lane in 0..VECTOR_WIDTH {
            if has_point(lane) {
                let side = &sides[lane];
                let (state, frame) = (
                    side.values(arguments, index),
                    arguments.frame::<D>(afresh(side.cell)),
                );
                for variable in 0..D + 2 {
                    values[variable][lane] = state[variable];
                }
                for row in 0..D {
                    set_column(&mut frames[row], lane, frame[row]);
                }
                set_column(&mut areas, lane, side.area(arguments, index));
                curvatures[lane] = side.curvature(arguments, index);
            }
        }
        let slopes = slopes.at(positions);
        let (mut velocity, mut rt, mut traction, mut heat) = ([ZEROS; D], ZEROS, [ZEROS; D], ZEROS);
        for lane in 0..VECTOR_WIDTH {
            let (mut own_slopes, mut frame) = ([[0.0; D]; MAX_VARIABLES], [[0.0; D]; D]);
            for variable in 0..D + 2 {
                own_slopes[variable] = column(&slopes[variable], lane);
            }
            for row in 0..D {
                frame[row] = column(&frames[row], lane);
            }
            let own_values = Conserved::from_fn(|variable| values[variable][lane]);
            let state = viscous_state(own_values, own_slopes, frame, gas.gamma, curvatures[lane]);
            let area = scale(weights[lane], column(&areas, lane));
            set_column(&mut velocity, lane, state.velocity);
            set_column(&mut traction, lane, state.traction(area));
            (rt[lane], heat[lane]) = (state.rt, dot(state.rt_gradient, area));
        }
        let (mut viscosities, mut conductivities) = (ZEROS, ZEROS);
        for lane in 0..VECTOR_WIDTH {
            if has_point(lane) {
                self.is_trusted[lane] &= sides[lane].trusts(values[0][lane], rt[lane]);
                (viscosities[lane], conductivities[lane]) =
                    transport.coefficients(gas, rt[lane], sides[lane].eddy_viscosity);
            }
        }
        for lane in 0..VECTOR_WIDTH {
            let mut energy = fma(-conductivities[lane], heat[lane], self.energy[lane]);
            for axis in 0..D {
                let momentum = -viscosities[lane] * traction[axis][lane];
                energy = fma(momentum, velocity[axis][lane], energy);
                self.momentum[axis][lane] += momentum;
                self.velocity[axis][lane] = fma(
                    weights[lane],
                    velocity[axis][lane],
                    self.velocity[axis][lane],
                );
            }
            self.energy[lane] = energy;
            self.rt[lane] = fma(weights[lane], rt[lane], self.rt[lane]);
        }
    }
}
