//! Viscous fluxes of fourth order, from the gradients of TENO's central polynomials.
//!
//! Each cell integrates its own polynomial's flux over its faces. A face takes the mean of its two sides, and a
//! damping term in the jump between them (Nishikawa 2010). That replaces the flux of second order wherever
//! both cells are smooth, so the kernels of the fluxes know nothing of it.

use core::array::from_fn;
use eider_layout::polynomials::FaceSlopes;

use eider_core::clock::Clock;
use eider_core::gas::{Conserved, MAX_VARIABLES};
use eider_core::math::{add, add_scaled, dot, fma, max, min, quick_inverse, scale};
use eider_core::parallel::{GROUPS, Team, VECTOR_WIDTH, View, afresh, rolled};
use eider_layout::arrays::States;
use eider_layout::basis::coefficient_count;
use eider_layout::mesh::CellFace;
use eider_layout::selection::TROUBLED_VARIANCE;
use eider_layout::table::CellTable;

use crate::Flow;
use crate::boundary::flux::{ViscousFace, diffusion};
use crate::face::Face;
use crate::flux::Flux;
use crate::gradients::GradientArguments;
use crate::viscous::ViscousState;

/// From this variance on, a cell's faces keep the flux of second order, which cannot overshoot.
const ROUGH_VARIANCE: f64 = 4.0 * TROUBLED_VARIANCE;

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

/// The state where the conserved variables have these values, and these slopes in a frame. It has no coefficients yet.
#[inline(always)]
fn viscous_state<const D: usize>(
    values: Conserved<D>,
    slopes: [[f64; D]; MAX_VARIABLES],
    frame: [[f64; D]; D],
    gamma: f64,
) -> ViscousState<D> {
    let per_density = quick_inverse(values.density);
    let (mut per_mass, mut gradients) = ([0.0; MAX_VARIABLES], [[0.0; D]; MAX_VARIABLES]);
    for variable in 1..D + 2 {
        per_mass[variable] = values[variable] * per_density;
        let in_frame = scale(
            per_density,
            add_scaled(slopes[variable], -per_mass[variable], slopes[0]),
        );
        for row in 0..D {
            for column in 0..row + 1 {
                gradients[variable][column] = fma(
                    in_frame[row],
                    frame[row][column],
                    gradients[variable][column],
                );
            }
        }
    }
    let (mut velocity, mut velocity_gradient, mut heat_gradient) =
        ([0.0; D], [[0.0; D]; D], gradients[D + 1]);
    for axis in 0..D {
        (velocity[axis], velocity_gradient[axis]) = (per_mass[1 + axis], gradients[1 + axis]);
        heat_gradient = add_scaled(heat_gradient, -velocity[axis], velocity_gradient[axis]);
    }
    ViscousState {
        velocity,
        rt: (gamma - 1.0) * fma(-0.5, dot(velocity, velocity), per_mass[D + 1]),
        velocity_gradient,
        rt_gradient: scale(gamma - 1.0, heat_gradient),
        hoop_rate: 0.0,
        viscosity: 0.0,
        conductivity: 0.0,
    }
}

/// How much of the flux of fourth order a cell allows. It is smooth in the state, for Newton's method.
#[inline(always)]
fn share<const D: usize>(table: &CellTable, variance: f64) -> f64 {
    // A linear fit is worse than the gradients' own.
    let mut is_curved = false;
    for coefficient in D..coefficient_count(D, 2) {
        is_curved |= table.reals.central(0, coefficient) != 0.0;
    }
    let calm = (ROUGH_VARIANCE - variance) * (1.0 / (ROUGH_VARIANCE - TROUBLED_VARIANCE));
    let calm = min(max(calm, 0.0), f64::from(is_curved));
    calm * calm * fma(-2.0, calm, 3.0)
}

/// One face of one cell, whose points are being added up.
#[derive(Clone, Copy)]
struct Side<'a, const D: usize> {
    cell: usize,
    /// None where this rank needs no flux. In an `Option` of the whole, a GPU would copy the arguments to its stack.
    own: CellFace,
    face: Face<'a, D>,
    table: CellTable,
    eddy_viscosity: f64,
    /// A polynomial that is hotter than this somewhere is not to be trusted.
    most_rt: f64,
    sum: SideFlux<D>,
}

impl<'a, const D: usize> Side<'a, D> {
    #[inline(always)]
    fn new(
        arguments: &'a GradientArguments,
        clock: &Clock,
        states: States,
        batch_slot: usize,
        number: usize,
    ) -> Self {
        let (flow, batch) = (
            &arguments.flow,
            arguments.tables.batches.get(batch_slot / GROUPS),
        );
        let (cell, faces) = (batch.cell(batch_slot % GROUPS), &flow.mesh.faces);
        let own = flow.mesh.cells.face(cell, number);
        let is_needed = batch.holds(batch_slot % GROUPS)
            && own != CellFace::NONE
            && !(faces.with_flux..faces.interior).contains(&own.face());
        let (table, mean) = (
            arguments.tables.of_cell(&batch, batch_slot % GROUPS),
            flow.viscous_states.get::<D>(cell),
        );
        let transport = flow.model.transport;
        let eddy_viscosity = if transport.has_eddy_viscosity {
            mean.viscosity - transport.coefficients(flow.state.gas, mean.rt, 0.0).0
        } else {
            0.0
        };
        Self {
            cell,
            own: if is_needed { own } else { CellFace::NONE },
            face: Face::new(
                flow,
                clock,
                states,
                if is_needed { own.face() } else { 0 },
                Flux::Hllc,
                false,
            ),
            table,
            eddy_viscosity,
            most_rt: 10.0 * mean.rt,
            sum: SideFlux {
                flux: Conserved::ZERO,
                velocity: [0.0; D],
                rt: 0.0,
                share: share::<D>(&table, flow.state.variances.get(cell)),
            },
        }
    }

    #[inline(always)]
    fn point_count(&self) -> usize {
        usize::from(self.own != CellFace::NONE && self.sum.share > 0.0)
            * self.face.rule.point_count()
    }

    /// Asks a GPU's cache for what each point would otherwise wait for.
    #[inline(always)]
    fn prefetch(&self, arguments: &GradientArguments, batch_slot: usize) {
        arguments.prefetch::<D>(batch_slot, self.cell, true);
        for index in 0..rolled(self.point_count()) {
            let (batch_slot, point) = self.face.place(self.own.side() == 0, afresh(index));
            arguments
                .flow
                .state
                .face_states
                .prefetch::<D>(batch_slot, point..point + 1);
        }
    }

    /// Where a point is in the cell's frame.
    #[inline(always)]
    fn position(&self, index: usize) -> [f64; 3] {
        self.table
            .point::<D>(self.face.place(self.own.side() == 0, index).1)
    }

    #[inline(always)]
    fn add_point(
        &mut self,
        arguments: &GradientArguments,
        index: usize,
        slopes: [[f64; D]; MAX_VARIABLES],
    ) {
        let (flow, face) = (&arguments.flow, &mut self.face);
        let (faces, gas) = (&flow.mesh.faces, flow.state.gas);
        face.move_to(index);
        let (area, normal, weight) = (
            scale(face.point_area, face.normal),
            face.normal,
            face.rule.point(index).weight,
        );
        let values = face.reconstructed(self.own.side(), index);
        let mut state = viscous_state(
            values,
            slopes,
            arguments.frame::<D>(afresh(self.cell)),
            gas.gamma,
        );
        if !(values.density > 0.0 && state.rt > 0.0 && state.rt < self.most_rt) {
            self.sum.share = 0.0;
            return;
        }
        (state.viscosity, state.conductivity) =
            flow.model
                .transport
                .coefficients(gas, state.rt, self.eddy_viscosity);
        if flow.mesh.is_axisymmetric::<D>() {
            // A face on the axis has no area, and must only stay finite.
            let offset = arguments.offset::<D>(self.cell, &self.table, self.position(index));
            let radius = 1.0 / arguments.curvatures.get(self.cell) + offset[D - 1];
            state.hoop_rate =
                state.velocity[D - 1] / max(radius, 1e-9 * arguments.widths.get(self.cell));
        }
        let flux = match self.own.face().checked_sub(faces.interior) {
            None => state.flux(area),
            Some(number) => {
                let (boundary, height) = (
                    flow.boundaries.faces.get(number),
                    dot(faces.centroid_offset(self.own.face()), normal),
                );
                boundary.kind.viscous_flux(&ViscousFace::at_point(
                    flow,
                    boundary.at_point(index),
                    state,
                    (area, normal),
                    height,
                ))
            }
        };
        self.sum.flux = self.sum.flux.add_scaled(1.0, flux);
        self.sum.velocity = add_scaled(self.sum.velocity, weight, state.velocity);
        self.sum.rt = fma(weight, state.rt, self.sum.rt);
    }
}

/// The items of [`side_fluxes`] for each batch slot. A polytope's further faces are taken in rounds.
pub const fn sides_at_once(dimension: usize) -> usize {
    2 * dimension
}

/// Its tables are TENO's. A CPU takes the cells of a batch together.
#[inline(always)]
pub fn side_fluxes<const D: usize>(arguments: &GradientArguments, team: Team) {
    let Some((clock, states)) = arguments.flow.state.stage_input::<D>() else {
        return;
    };
    let most_faces = arguments.flow.mesh.cells.most_faces;
    let at_once = most_faces.min(sides_at_once(D));
    for item in team.items(arguments.batch_count * at_once * GROUPS) {
        if !item.is_multiple_of(VECTOR_WIDTH) {
            continue;
        }
        let (batch, mut number) = (item / GROUPS / at_once, item / GROUPS % at_once);
        if VECTOR_WIDTH == 1 {
            let (degree, shares) = (arguments.flow.mesh.order - 1, at_once * GROUPS);
            arguments
                .flow
                .state
                .polynomials
                .prefetch::<D>(degree, batch, item % shares, shares);
        }
        while number < most_faces {
            integrate_sides::<D>(
                arguments,
                &clock,
                states,
                afresh(batch * GROUPS + item % GROUPS),
                number,
            );
            number += at_once;
        }
    }
}

/// The weights and the positions of one point of each side. Those that lack it give it no weight.
#[inline(always)]
fn points<const D: usize>(
    sides: &[Side<D>; VECTOR_WIDTH],
    index: usize,
) -> ([f64; VECTOR_WIDTH], [[f64; VECTOR_WIDTH]; 3]) {
    let (mut weights, mut positions) = ([0.0; VECTOR_WIDTH], [[0.0; VECTOR_WIDTH]; 3]);
    for lane in 0..VECTOR_WIDTH {
        if VECTOR_WIDTH == 1 || index < sides[lane].point_count() {
            weights[lane] = sides[lane].face.rule.point(index).weight;
            [positions[0][lane], positions[1][lane], positions[2][lane]] =
                sides[lane].position(index);
        }
    }
    (weights, positions)
}

/// The face with this number of each cell from a batch slot on.
#[inline(always)]
fn integrate_sides<const D: usize>(
    arguments: &GradientArguments,
    clock: &Clock,
    states: States,
    batch_slot: usize,
    number: usize,
) {
    let (flow, mut sides) = (
        &arguments.flow,
        [Side::<D>::new(arguments, clock, states, batch_slot, number); VECTOR_WIDTH],
    );
    let mut most_points = sides[0].point_count();
    for lane in 1..VECTOR_WIDTH {
        sides[lane] = Side::new(arguments, clock, states, batch_slot + lane, number);
        most_points = sides[lane].point_count().max(most_points);
    }
    if VECTOR_WIDTH == 1 {
        sides[0].prefetch(arguments, batch_slot);
    }
    let (polynomials, most_points) = (flow.state.polynomials, rolled(most_points));
    macro_rules! slopes_of_degree {
        ($degree:literal) => {
            FaceSlopes::<D, VECTOR_WIDTH>::new::<$degree>(
                polynomials,
                batch_slot,
                most_points,
                #[inline(always)]
                |index| points(&sides, afresh(index)),
            )
        };
    }
    let slopes = match flow.mesh.order {
        4 => slopes_of_degree!(3),
        5 => slopes_of_degree!(4),
        _ => slopes_of_degree!(5),
    };
    for lane in 0..VECTOR_WIDTH {
        let side = &mut sides[lane];
        for index in 0..rolled(side.point_count()) {
            let index = afresh(index);
            side.add_point(arguments, index, slopes.at(lane, side.position(index)));
        }
    }
    for side in &sides {
        if side.own != CellFace::NONE {
            side.sum.write(flow, side.own);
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
