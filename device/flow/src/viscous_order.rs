//! Viscous fluxes of fourth order, from the gradients of TENO's central polynomials.
//!
//! Each cell integrates its own polynomial's flux over its faces. A face takes the mean of its two sides, and a
//! damping term in the jump between them (Nishikawa 2010). That replaces the flux of second order wherever
//! both cells are smooth, so the kernels of the fluxes know nothing of it.

use core::array::from_fn;

use eider_core::gas::{Conserved, MAX_VARIABLES};
use eider_core::math::{add, add_scaled, dot, fma, max, min, multiply, scale, subtract};
use eider_core::parallel::{GROUPS, Team, View, afresh, rolled};
use eider_layout::arrays::States;
use eider_layout::basis::{MAX_COEFFICIENTS, MAX_DEGREE, exponents};
use eider_layout::mesh::CellFace;
use eider_layout::selection::TROUBLED_VARIANCE;
use eider_layout::table::{CellTable, Layout};

use crate::Flow;
use crate::boundary::flux::{ViscousFace, diffusion};
use crate::face::Face;
use crate::flux::Flux;
use crate::gradients::GradientArguments;
use crate::viscous::ViscousState;

/// From this variance on, a cell's faces keep the flux of second order, which cannot overshoot.
const ROUGH_VARIANCE: f64 = 4.0 * TROUBLED_VARIANCE;

/// A value and its derivatives along three axes, side by side for a CPU's vectors.
type Jet = [f64; 4];

/// What a cell has found of one of its faces.
#[derive(Clone, Copy)]
struct SideFlux<const D: usize> {
    /// The whole of it at a boundary, and otherwise without the damping.
    flux: Conserved<D>,
    /// Means over the face.
    velocity: [f64; D],
    rt: f64,
    /// From 0 for a flux of second order to 1 for this one.
    share: f64,
}

/// Those of [`Flow::side_fluxes`].
pub const fn side_rows(dimension: usize) -> usize {
    2 * dimension + 3
}

impl<const D: usize> SideFlux<D> {
    #[inline(always)]
    fn place(flow: &Flow, face: usize, side: usize) -> (View<f64>, usize) {
        let stride = flow.mesh.faces.count;
        (
            flow.side_fluxes.from(side * side_rows(D) * stride + face),
            stride,
        )
    }

    #[inline(always)]
    fn read(flow: &Flow, face: usize, side: usize) -> Self {
        let (rows, stride) = Self::place(flow, face, side);
        let row = |row: usize| rows.get(row * stride);
        Self {
            flux: Conserved {
                density: 0.0,
                momentum: from_fn(row),
                energy: row(2 * D),
            },
            velocity: from_fn(|axis| row(D + axis)),
            rt: row(2 * D + 1),
            share: row(2 * D + 2),
        }
    }

    #[inline(always)]
    fn write(&self, flow: &Flow, face: CellFace) {
        let (rows, stride) = Self::place(flow, face.face(), face.side());
        for axis in 0..D {
            rows.set(axis * stride, self.flux.momentum[axis]);
            rows.set((D + axis) * stride, self.velocity[axis]);
        }
        rows.set(2 * D * stride, self.flux.energy);
        rows.set((2 * D + 1) * stride, self.rt);
        rows.set((2 * D + 2) * stride, self.share);
    }
}

/// A cell's central polynomial.
struct Polynomial<const D: usize> {
    count: usize,
    constant: [f64; MAX_VARIABLES],
    coefficients: [[f64; MAX_VARIABLES]; MAX_COEFFICIENTS],
    share: f64,
}

impl<const D: usize> Polynomial<D> {
    #[inline(always)]
    fn fit(states: States, cell: usize, table: &CellTable) -> Self {
        let (own, count, size) = (
            states.record::<D>(cell),
            table.layout.coefficients.into(),
            table.label(Layout::CENTRAL_SIZE),
        );
        let mut this = Self {
            count,
            constant: from_fn(|variable| own[variable]),
            coefficients: [[0.0; MAX_VARIABLES]; MAX_COEFFICIENTS],
            share: 0.0,
        };
        let (mut sums, mut squares, mut is_curved) = ([0.0; 2], [0.0; 2], false);
        for entry in 0..rolled(size) {
            let difference = subtract(states.record::<D>(table.slot(entry)), own);
            let jumps = [
                (difference[0] / own[0]).abs(),
                (difference[D + 2] / own[D + 2]).abs(),
            ];
            (sums, squares) = (add(sums, jumps), add(squares, multiply(jumps, jumps)));
            is_curved |= table.real(table.layout.central(entry, D)) != 0.0;
            for row in 0..rolled(count) {
                let weight = table.real(table.layout.central(entry, row));
                for variable in 0..D + 2 {
                    this.coefficients[row][variable] = fma(
                        weight,
                        difference[variable],
                        this.coefficients[row][variable],
                    );
                }
            }
        }
        for row in 0..rolled(count) {
            this.constant = add_scaled(
                this.constant,
                -table.real(table.layout.mean(row)),
                this.coefficients[row],
            );
        }
        let (means, mean_squares) = (
            scale(1.0 / size as f64, sums),
            scale(1.0 / size as f64, squares),
        );
        let [of_density, of_pressure] = subtract(mean_squares, multiply(means, means));
        let calm = min(
            max(
                (ROUGH_VARIANCE - max(of_density, of_pressure))
                    / (ROUGH_VARIANCE - TROUBLED_VARIANCE),
                0.0,
            ),
            1.0,
        );
        // It is smooth in the state, for Newton's method. A linear fit is worse than the gradients' own.
        this.share = if is_curved {
            calm * calm * fma(-2.0, calm, 3.0)
        } else {
            0.0
        };
        this
    }

    /// Each conserved variable at a point of the cell's frame.
    #[inline(always)]
    fn at(&self, point: [f64; 3]) -> [Jet; MAX_VARIABLES] {
        let mut powers = [[[1.0; 4]; MAX_DEGREE + 1]; 3];
        for axis in 0..D {
            let (mut lower, mut value) = (0.0, 1.0);
            for power in 0..MAX_DEGREE + 1 {
                powers[axis][power] = from_fn(|part| {
                    if part == 1 + axis {
                        power as f64 * lower
                    } else {
                        value
                    }
                });
                (lower, value) = (value, value * point[axis]);
            }
        }
        let mut jets: [Jet; MAX_VARIABLES] =
            from_fn(|variable| [self.constant[variable], 0.0, 0.0, 0.0]);
        for row in 0..rolled(self.count) {
            let [x, y, z] = exponents(D, afresh(row));
            let monomial = multiply(multiply(powers[0][x], powers[1][y]), powers[2][z]);
            for variable in 0..D + 2 {
                jets[variable] =
                    add_scaled(jets[variable], self.coefficients[row][variable], monomial);
            }
        }
        jets
    }
}

/// The state where the conserved variables are these, with no coefficients yet.
#[inline(always)]
fn viscous_state<const D: usize>(
    jets: [Jet; MAX_VARIABLES],
    frame: [[f64; D]; D],
    gamma: f64,
) -> ViscousState<D> {
    let per_density = 1.0 / jets[0][0];
    let per_mass = |jet: Jet| {
        let (value, mut gradient) = (jet[0] * per_density, [0.0; D]);
        for row in 0..D {
            gradient = add_scaled(
                gradient,
                per_density * fma(-value, jets[0][1 + row], jet[1 + row]),
                frame[row],
            );
        }
        (value, gradient)
    };
    let (mut velocity, mut velocity_gradient, (energy, mut heat_gradient)) =
        ([0.0; D], [[0.0; D]; D], per_mass(jets[D + 1]));
    for axis in 0..D {
        (velocity[axis], velocity_gradient[axis]) = per_mass(jets[1 + axis]);
        heat_gradient = add_scaled(heat_gradient, -velocity[axis], velocity_gradient[axis]);
    }
    ViscousState {
        velocity,
        rt: (gamma - 1.0) * fma(-0.5, dot(velocity, velocity), energy),
        velocity_gradient,
        rt_gradient: scale(gamma - 1.0, heat_gradient),
        hoop_rate: 0.0,
        viscosity: 0.0,
        conductivity: 0.0,
    }
}

/// The radius of a point of a ring's table.
#[inline(always)]
fn radius<const D: usize>(
    arguments: &GradientArguments,
    cell: usize,
    table: &CellTable,
    point: [f64; 3],
) -> f64 {
    let (frame, last) = (arguments.frame::<D>(cell), D - 1);
    let from_centroid = |axis: usize| point[axis] - table.real(table.layout.mean(axis));
    let rise =
        (from_centroid(last) - frame[last][0] * from_centroid(0) / frame[0][0]) / frame[last][last];
    1.0 / arguments.curvatures.get(cell) + rise
}

/// Its tables are TENO's.
#[inline(always)]
pub fn side_fluxes<const D: usize>(arguments: &GradientArguments, team: Team) {
    let (flow, tables, faces) = (
        &arguments.flow,
        &arguments.tables,
        &arguments.flow.mesh.faces,
    );
    let Some((clock, states)) = flow.state.stage_input::<D>() else {
        return;
    };
    for batch_slot in team.items(arguments.batch_count * GROUPS) {
        let batch = tables.batches.get(batch_slot / GROUPS);
        if batch_slot % GROUPS >= batch.cells as usize {
            continue;
        }
        let (cell, table) = (
            batch.cell(batch_slot % GROUPS),
            tables.of_cell(&batch, batch_slot % GROUPS),
        );
        let (polynomial, frame, gas) = (
            Polynomial::<D>::fit(states, cell, &table),
            arguments.frame::<D>(cell),
            flow.state.gas,
        );
        let mean = flow.viscous_states.get::<D>(cell);
        let eddy_viscosity =
            mean.viscosity - flow.model.transport.coefficients(gas, mean.rt, 0.0).0;
        for number in 0..rolled(flow.mesh.cells.most_faces) {
            let own = flow.mesh.cells.face(cell, number);
            if own == CellFace::NONE || (faces.with_flux..faces.interior).contains(&own.face()) {
                continue;
            }
            let mut face = Face::<D>::new(flow, &clock, states, own.face(), Flux::Hllc, false);
            let mut side = SideFlux {
                flux: Conserved::ZERO,
                velocity: [0.0; D],
                rt: 0.0,
                share: polynomial.share,
            };
            for index in 0..rolled(if polynomial.share > 0.0 {
                face.rule.point_count()
            } else {
                0
            }) {
                face.move_to(index);
                let point = table.point::<D>(face.place(own.side() == 0, index).1);
                let (mut state, area) = (
                    viscous_state::<D>(polynomial.at(point), frame, gas.gamma),
                    scale(face.point_area, face.normal),
                );
                if !(state.rt > 0.0 && state.rt < 10.0 * mean.rt) {
                    side.share = 0.0;
                    break;
                }
                (state.viscosity, state.conductivity) =
                    flow.model
                        .transport
                        .coefficients(gas, state.rt, eddy_viscosity);
                if flow.mesh.is_axisymmetric::<D>() {
                    // A face on the axis has no area, and must only stay finite.
                    state.hoop_rate = state.velocity[D - 1]
                        / max(
                            radius::<D>(arguments, cell, &table, point),
                            1e-9 * arguments.widths.get(cell),
                        );
                }
                let flux = match own.face().checked_sub(faces.interior) {
                    None => state.flux(area),
                    Some(number) => {
                        let (boundary, height) = (
                            flow.boundaries.faces.get(number),
                            dot(faces.centroid_offset(own.face()), face.normal),
                        );
                        boundary.kind.viscous_flux(&ViscousFace::at_point(
                            flow,
                            boundary.at_point(index),
                            state,
                            (area, face.normal),
                            height,
                        ))
                    }
                };
                let weight = face.rule.point(index).weight;
                side.flux = side.flux.add_scaled(1.0, flux);
                (side.velocity, side.rt) = (
                    add_scaled(side.velocity, weight, state.velocity),
                    fma(weight, state.rt, side.rt),
                );
            }
            side.write(flow, own);
        }
    }
}

/// What takes the viscous flux of a face from second order to fourth.
#[inline(always)]
pub(crate) fn correction<const D: usize>(flow: &Flow, face: &Face<D>) -> Conserved<D> {
    let (faces, left) = (&flow.mesh.faces, SideFlux::<D>::read(flow, face.index, 0));
    let (share, high, low) = if let Some(number) = face.index.checked_sub(faces.interior) {
        (
            left.share,
            left.flux,
            diffusion(flow, flow.boundaries.faces.get(number), face),
        )
    } else {
        let (right, [one, other]) = (
            SideFlux::<D>::read(flow, face.index, 1),
            faces.cells.get(face.index),
        );
        let across = scale(
            1.0 / dot(faces.centroid_offset(face.index), face.area),
            face.area,
        );
        let damping = ViscousState {
            velocity: scale(0.5, add(left.velocity, right.velocity)),
            velocity_gradient: from_fn(|axis| {
                scale(right.velocity[axis] - left.velocity[axis], across)
            }),
            rt_gradient: scale(right.rt - left.rt, across),
            hoop_rate: 0.0,
            ..flow
                .viscous_states
                .get::<D>(one as usize)
                .midway_to(&flow.viscous_states.get::<D>(other as usize))
        };
        (
            left.share * right.share,
            damping
                .flux(face.area)
                .add_scaled(1.0, left.flux.midway_to(right.flux)),
            face.diffusion(),
        )
    };
    if share > 0.0 && !face.falls_back() {
        Conserved::ZERO.add_scaled(share, high.minus(low))
    } else {
        Conserved::ZERO
    }
}

/// It follows the fluxes of some faces.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CorrectionArguments {
    pub flow: Flow,
    pub first_face: usize,
    pub faces: usize,
}

#[inline(always)]
pub fn correct_diffusion<const D: usize>(arguments: &CorrectionArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, states)) = flow.state.stage_input::<D>() else {
        return;
    };
    for index in team
        .items(arguments.faces)
        .map(|item| arguments.first_face + item)
    {
        let change = correction(
            flow,
            &Face::<D>::new(flow, &clock, states, index, Flux::Hllc, false),
        );
        for variable in 1..D + 2 {
            flow.set_flux_row(
                variable,
                index,
                flow.flux(variable, index) + change[variable],
            );
        }
    }
}
