//! The kernel that integrates viscous fluxes over interior faces.
//!
//! Values and gradients are taken as linear across a face, with their exact means. The flux is then of fourth order at the
//! points of the face's [`Spreads`], whatever its own rule. A CPU takes some faces together.

use eider_core::gas::{Conserved, MAX_VARIABLES};
use eider_core::math::{
    add, add_products, add_scaled, column, dot, fma, min, multiply, quick_inverse, scale,
    set_column, subtract,
};
use eider_core::parallel::{Team, VECTOR_WIDTH, View, afresh, rolled};
use eider_core::unrolled;
use eider_layout::face_means::Variables;
use eider_layout::mesh::Spreads;

use super::ViscousFlux;
use super::point::{eddy_viscosity, is_trusted, viscous_state};
use super::side::{Gradients, Indices, Row, Side, Staging, ZEROS, prefetch};
use crate::Flow;
use crate::gradients::GradientArguments;
use crate::viscous::ViscousState;

#[inline(always)]
pub fn viscous_flux<const D: usize>(arguments: &GradientArguments, team: Team) {
    let (flow, count) = (&arguments.flow, arguments.flow.mesh.faces.with_flux);
    if flow.state.stage_input::<D>().is_none() {
        return;
    }
    let (mut for_left, mut for_right) = (Staging::EMPTY, Staging::EMPTY);
    for first in team.items(count) {
        if !first.is_multiple_of(VECTOR_WIDTH) {
            continue;
        }
        let mut faces = [first; VECTOR_WIDTH];
        for lane in 1..VECTOR_WIDTH {
            faces[lane] = (first + lane).min(count - 1);
        }
        if VECTOR_WIDTH > 1 {
            prefetch::<D>(flow, (first + 3 * VECTOR_WIDTH / 2).min(count - 1));
        }
        let sides = [
            Side::<D>::new(arguments, faces, 0, &mut for_left),
            Side::<D>::new(arguments, faces, 1, &mut for_right),
        ];
        let (means, mut sums) = Means::<D>::of_sides(arguments, faces, &sides);
        for spread in 0..rolled(Spreads::count(D)) {
            means.add_pair(arguments, faces, &sides, afresh(spread), &mut sums);
        }
        for lane in 0..VECTOR_WIDTH {
            let found = ViscousFlux {
                flux: Conserved::<D>::from_fn(|variable| sums.flux[variable][lane]),
                share: sums.share[lane],
            };
            found.write(flow, faces[lane]);
        }
    }
}

/// The fields of each face's [`ViscousFlux`], so far.
struct Sums {
    flux: Variables<VECTOR_WIDTH>,
    share: Row,
}

/// Over each face, and over its two sides.
struct Means<const D: usize> {
    values: Variables<VECTOR_WIDTH>,
    gradients: Gradients<D>,
    eddy_viscosity: Row,
    /// That of the cooler cell.
    cell_rt: Row,
}

impl<const D: usize> Means<D> {
    /// With sums that hold the damping.
    #[inline(always)]
    fn of_sides(
        arguments: &GradientArguments,
        faces: Indices,
        sides: &[Side<D>; 2],
    ) -> (Self, Sums) {
        let flow = &arguments.flow;
        let mut this = Self {
            values: [ZEROS; MAX_VARIABLES],
            gradients: [[ZEROS; D]; MAX_VARIABLES],
            eddy_viscosity: ZEROS,
            cell_rt: ZEROS,
        };
        // A GPU makes no load before an earlier branch, so they all come first.
        let geometry = [
            vectors::<D>(flow, flow.mesh.faces.areas, 0, faces),
            vectors::<D>(flow, flow.mesh.faces.centroid_offsets, 0, faces),
        ];
        let mut cells = [[flow.viscous_states.get::<D>(0); 2]; VECTOR_WIDTH];
        for lane in 0..VECTOR_WIDTH {
            for side in 0..2 {
                cells[lane][side] = flow.viscous_states.get::<D>(sides[side].cells[lane]);
            }
        }
        let values = [
            sides[0].add_means(&mut this.gradients),
            sides[1].add_means(&mut this.gradients),
        ];
        for variable in 0..D + 2 {
            this.values[variable] = scale(0.5, add(values[0][variable], values[1][variable]));
        }
        if VECTOR_WIDTH == 1 {
            sides[0].prefetch_quadratics();
            sides[1].prefetch_quadratics();
        }
        let (mut viscosities, mut conductivities) = (ZEROS, ZEROS);
        for lane in 0..VECTOR_WIDTH {
            let [left, right] = cells[lane];
            let both = left.midway_to(&right);
            (viscosities[lane], conductivities[lane]) = (both.viscosity, both.conductivity);
            this.cell_rt[lane] = min(left.rt, right.rt);
            this.eddy_viscosity[lane] =
                0.5 * (eddy_viscosity(flow, &left) + eddy_viscosity(flow, &right));
        }
        let mut sums = Sums {
            flux: [ZEROS; MAX_VARIABLES],
            share: multiply(sides[0].shares, sides[1].shares),
        };
        this.damp(
            flow,
            geometry,
            &values,
            [viscosities, conductivities],
            &mut sums,
        );
        (this, sums)
    }

    /// The flux of a gradient that makes the jump between the two sides' values, over the distance between their cells.
    #[inline(always)]
    fn damp(
        &self,
        flow: &Flow,
        [areas, offsets]: [[Row; D]; 2],
        values: &[Variables<VECTOR_WIDTH>; 2],
        [viscosities, conductivities]: [Row; 2],
        sums: &mut Sums,
    ) {
        for lane in 0..VECTOR_WIDTH {
            let (area, gamma) = (column(&areas, lane), flow.state.gas.gamma);
            let (left, right) = (
                Conserved::<D>::from_fn(|variable| values[0][variable][lane]),
                Conserved::<D>::from_fn(|variable| values[1][variable][lane]),
            );
            let (one, other) = (
                viscous_state(left, [[0.0; D]; _], gamma, 0.0),
                viscous_state(right, [[0.0; D]; _], gamma, 0.0),
            );
            let across = scale(quick_inverse(dot(column(&offsets, lane), area)), area);
            let mut damping = ViscousState {
                velocity: scale(0.5, add(one.velocity, other.velocity)),
                rt_gradient: scale(other.rt - one.rt, across),
                hoop_rate: 0.0,
                viscosity: viscosities[lane],
                conductivity: conductivities[lane],
                ..one
            };
            for axis in 0..D {
                damping.velocity_gradient[axis] =
                    scale(other.velocity[axis] - one.velocity[axis], across);
            }
            let flux = damping.flux(area);
            for variable in 1..D + 2 {
                sums.flux[variable][lane] = flux[variable];
            }
            let are_trusted = is_trusted(left.density, one.rt, self.cell_rt[lane])
                & is_trusted(right.density, other.rt, self.cell_rt[lane]);
            sums.share[lane] = if are_trusted { sums.share[lane] } else { 0.0 };
        }
    }

    /// Adds the fluxes at both ends of a spread.
    #[inline(always)]
    fn add_pair(
        &self,
        arguments: &GradientArguments,
        faces: Indices,
        sides: &[Side<D>; 2],
        spread: usize,
        sums: &mut Sums,
    ) {
        let (flow, spreads) = (&arguments.flow, &arguments.flow.mesh.faces.spreads);
        let offset = vectors::<D>(flow, spreads.offsets, spread, faces);
        let area_change = match spreads.areas.is_empty() {
            true => [ZEROS; D],
            false => vectors::<D>(flow, spreads.areas, spread, faces),
        };
        let mut gradient_changes = [[ZEROS; D]; MAX_VARIABLES];
        sides[0].add_changes(&offset, &mut gradient_changes);
        sides[1].add_changes(&offset, &mut gradient_changes);
        let mut changes = [ZEROS; MAX_VARIABLES];
        for variable in 0..D + 2 {
            for axis in 0..D {
                changes[variable] = add_products(
                    changes[variable],
                    self.gradients[variable][axis],
                    offset[axis],
                );
            }
        }
        let [radii] = match flow.mesh.is_axisymmetric::<D>() {
            true => vectors(flow, spreads.radii, 0, faces),
            false => [ZEROS],
        };
        let mut sign = 1.0;
        for _ in 0..rolled(2) {
            let mut point = Point {
                values: self.values,
                gradients: self.gradients,
                area: vectors::<D>(flow, flow.mesh.faces.areas, 0, faces),
                curvature: ZEROS,
            };
            for variable in 0..D + 2 {
                point.values[variable] =
                    add_scaled(point.values[variable], sign, changes[variable]);
                for axis in 0..D {
                    let gradient = &mut point.gradients[variable][axis];
                    *gradient = add_scaled(*gradient, sign, gradient_changes[variable][axis]);
                }
            }
            for axis in 0..D {
                let area = add_scaled(point.area[axis], sign, area_change[axis]);
                point.area[axis] = scale(0.5 / Spreads::count(D) as f64, area);
            }
            if flow.mesh.is_axisymmetric::<D>() {
                for lane in 0..VECTOR_WIDTH {
                    point.curvature[lane] = 1.0 / fma(sign, offset[D - 1][lane], radii[lane]);
                }
            }
            self.add_point(flow, &point, sums);
            sign = -sign;
        }
    }

    /// The loops that do the arithmetic have no branch, so that a CPU vectorises them.
    #[inline(always)]
    fn add_point(&self, flow: &Flow, point: &Point<D>, sums: &mut Sums) {
        let (gas, transport) = (flow.state.gas, flow.model.transport);
        let (mut velocity, mut rt, mut traction, mut heat) = ([ZEROS; D], ZEROS, [ZEROS; D], ZEROS);
        for lane in 0..VECTOR_WIDTH {
            let mut gradients = [[0.0; D]; MAX_VARIABLES];
            for variable in 0..D + 2 {
                gradients[variable] = column(&point.gradients[variable], lane);
            }
            let values = Conserved::from_fn(|variable| point.values[variable][lane]);
            let state = viscous_state(values, gradients, gas.gamma, point.curvature[lane]);
            let area = column(&point.area, lane);
            set_column(&mut velocity, lane, state.velocity);
            set_column(&mut traction, lane, state.traction(area));
            (rt[lane], heat[lane]) = (state.rt, dot(state.rt_gradient, area));
            let is_trusted = is_trusted(values.density, state.rt, self.cell_rt[lane]);
            sums.share[lane] = if is_trusted { sums.share[lane] } else { 0.0 };
        }
        let (mut viscosities, mut conductivities) = (ZEROS, ZEROS);
        for lane in 0..VECTOR_WIDTH {
            (viscosities[lane], conductivities[lane]) =
                transport.coefficients(gas, rt[lane], self.eddy_viscosity[lane]);
        }
        let mut energy = subtract(sums.flux[D + 1], multiply(conductivities, heat));
        for axis in 0..D {
            let momentum = scale(-1.0, multiply(viscosities, traction[axis]));
            energy = add_products(energy, momentum, velocity[axis]);
            sums.flux[1 + axis] = add(sums.flux[1 + axis], momentum);
        }
        sums.flux[D + 1] = energy;
    }
}

/// A point of each face, with its share of the area.
struct Point<const D: usize> {
    values: Variables<VECTOR_WIDTH>,
    gradients: Gradients<D>,
    area: [Row; D],
    curvature: Row,
}

/// One of the vectors that an array has for each face, by component.
#[inline(always)]
fn vectors<const D: usize>(
    flow: &Flow,
    array: View<f64>,
    number: usize,
    faces: Indices,
) -> [Row; D] {
    let mut rows = [ZEROS; D];
    for axis in 0..D {
        let row = array.from((number * D + axis) * flow.mesh.faces.count);
        if faces[VECTOR_WIDTH - 1] == faces[0] + VECTOR_WIDTH - 1 {
            rows[axis] = row.get_many(faces[0]);
        } else {
            unrolled!(VECTOR_WIDTH, |lane| rows[axis][lane] = row.get(faces[lane]));
        }
    }
    rows
}
