//! One face of one cell, as that cell's central polynomial sees it.

use eider_core::gas::{Conserved, MAX_VARIABLES};
use eider_core::math::{add_scaled, dot, fma, max, min, quick_inverse, scale};
use eider_core::parallel::{GROUPS, afresh, rolled};
use eider_layout::basis::coefficient_count;
use eider_layout::mesh::{CellFace, PointMap};
use eider_layout::polynomials::FaceSlopes;
use eider_layout::selection::TROUBLED_VARIANCE;
use eider_layout::table::{Batch, CellTable};

use crate::gradients::GradientArguments;
use crate::viscous::ViscousState;

/// From this variance on, a cell's faces keep the flux of second order, which cannot overshoot.
const ROUGH_VARIANCE: f64 = 4.0 * TROUBLED_VARIANCE;

#[derive(Clone, Copy)]
pub(super) struct Side<const D: usize> {
    pub batch_slot: usize,
    pub cell: usize,
    pub own: CellFace,
    /// That of the face's left side, which has the flags, and that of this one.
    points: [PointMap; 2],
    table: CellTable,
    pub eddy_viscosity: f64,
    /// A polynomial that is hotter than this somewhere is not to be trusted.
    most_rt: f64,
    /// That of [`SideFlux`](super::SideFlux).
    pub share: f64,
}

impl<const D: usize> Side<D> {
    #[inline(always)]
    pub fn new(
        arguments: &GradientArguments,
        batch: &Batch,
        batch_slot: usize,
        own: CellFace,
    ) -> Self {
        let (flow, cell) = (&arguments.flow, batch.cell(batch_slot % GROUPS));
        let (table, mean) = (
            arguments.tables.of_cell(batch, batch_slot % GROUPS),
            flow.viscous_states.get::<D>(cell),
        );
        let (transport, points) = (flow.model.transport, flow.mesh.faces.points.get(own.face()));
        Self {
            batch_slot,
            cell,
            own,
            points: [points[0], own.own(points)],
            table,
            eddy_viscosity: if transport.has_eddy_viscosity {
                mean.viscosity - transport.coefficients(flow.state.gas, mean.rt, 0.0).0
            } else {
                0.0
            },
            most_rt: 10.0 * mean.rt,
            share: share::<D>(&table, flow.state.variances.get(cell)),
        }
    }

    #[inline(always)]
    pub fn point_count(&self, arguments: &GradientArguments) -> usize {
        let rule = self.points[0].rule::<D>(arguments.flow.mesh.order);
        usize::from(self.share > 0.0) * rule.point_count()
    }

    #[inline(always)]
    pub fn weight(&self, arguments: &GradientArguments, index: usize) -> f64 {
        let rule = self.points[0].rule::<D>(arguments.flow.mesh.order);
        rule.point(index).weight
    }

    /// Where a point is in the cell's frame.
    #[inline(always)]
    pub fn position(&self, index: usize) -> [f64; 3] {
        self.table.point::<D>(self.points[1].point(index))
    }

    #[inline(always)]
    pub fn values(&self, arguments: &GradientArguments, index: usize) -> Conserved<D> {
        let face_states = arguments.flow.state.face_states;
        face_states.get::<D>(self.batch_slot, self.points[1].point(index))
    }

    #[inline(always)]
    pub fn area(&self, arguments: &GradientArguments, index: usize) -> [f64; D] {
        (arguments.flow.mesh).area_at(afresh(self.own.face()), self.points[0], index)
    }

    /// One over a point's distance from the axis, in axisymmetric flow, and otherwise zero.
    #[inline(always)]
    pub fn curvature(&self, arguments: &GradientArguments, index: usize) -> f64 {
        if !arguments.flow.mesh.is_axisymmetric::<D>() {
            return 0.0;
        }
        let offset = arguments.offset::<D>(self.cell, &self.table, self.position(index));
        let radius = 1.0 / arguments.curvatures.get(self.cell) + offset[D - 1];
        // A face on the axis has no area, and must only stay finite.
        1.0 / max(radius, 1e-9 * arguments.widths.get(self.cell))
    }

    #[inline(always)]
    pub fn trusts(&self, density: f64, rt: f64) -> bool {
        (density > 0.0) & (rt > 0.0) & (rt < self.most_rt)
    }

    /// Asks a GPU's cache for what each point would otherwise wait for.
    #[inline(always)]
    pub fn prefetch(&self, arguments: &GradientArguments) {
        arguments.prefetch::<D>(self.batch_slot, self.cell, true);
    }
}

/// The weights and the positions of one point of each side. Those that lack it give it no weight.
#[inline(always)]
pub(super) fn points<const D: usize, const N: usize>(
    arguments: &GradientArguments,
    sides: &[Side<D>; N],
    index: usize,
) -> ([f64; N], [[f64; N]; 3]) {
    let (mut weights, mut positions) = ([0.0; N], [[0.0; N]; 3]);
    for lane in 0..N {
        if N == 1 || index < sides[lane].point_count(arguments) {
            weights[lane] = sides[lane].weight(arguments, index);
            [positions[0][lane], positions[1][lane], positions[2][lane]] =
                sides[lane].position(index);
        }
    }
    (weights, positions)
}

/// Of sides in consecutive batch slots.
#[inline(always)]
pub(super) fn face_slopes<const D: usize, const N: usize>(
    arguments: &GradientArguments,
    sides: &[Side<D>; N],
    most_points: usize,
) -> FaceSlopes<D, N> {
    macro_rules! of_degree {
        ($degree:literal) => {
            FaceSlopes::new::<$degree>(
                arguments.flow.state.polynomials,
                sides[0].batch_slot,
                rolled(most_points),
                #[inline(always)]
                |index| points(arguments, sides, afresh(index)),
            )
        };
    }
    match arguments.flow.mesh.order {
        4 => of_degree!(3),
        5 => of_degree!(4),
        _ => of_degree!(5),
    }
}

/// The state where the conserved variables have these values, and these slopes in a frame. Its coefficients are one.
#[inline(always)]
pub(super) fn viscous_state<const D: usize>(
    values: Conserved<D>,
    slopes: [[f64; D]; MAX_VARIABLES],
    frame: [[f64; D]; D],
    gamma: f64,
    curvature: f64,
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
        hoop_rate: if D == 2 {
            velocity[D - 1] * curvature
        } else {
            0.0
        },
        viscosity: 1.0,
        conductivity: 1.0,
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
