//! The kernel that integrates the flux over boundary faces.

use eider_core::clock::Clock;
use eider_core::gas::{Conserved, Gas, Primitive};
use eider_core::math::{add_scaled, fma, leading, max, normalised, scale, subtract};
use eider_core::parallel::{Team, rolled};
use eider_layout::mixture::row;

use super::{Boundary, Contact};
use crate::Flow;
use crate::face::Face;
use crate::face_flux::FluxArguments;
use crate::viscous::ViscousState;

/// A one-sided fit counts for half where it takes the density or pressure this far from the mean.
const MOST_DEPARTURE: f64 = 0.1;

#[inline(always)]
pub fn boundary_flux<const D: usize>(arguments: &FluxArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, means)) = flow.state.stage_input::<D>() else {
        return;
    };
    for number in team.items(flow.boundaries.faces.len()) {
        let (boundary, index) = (
            flow.boundaries.faces.get(number),
            flow.mesh.faces.interior + number,
        );
        // Open boundaries need their full damping, or they would reflect sound.
        let is_closed = !boundary.properties().is_open;
        let mut face = Face::<D>::new(flow, &clock, means, index, arguments.flux, is_closed);
        let mut total = Conserved::<D>::ZERO;
        for point in 0..rolled(face.rule.point_count()) {
            let mut states = face.visit(point);
            if boundary.properties().is_transparent {
                let cell = flow.mesh.faces.cells.get(index)[0] as usize;
                let mean = flow.state.gas.primitive(means.get::<D>(cell));
                states = [tempered(states[0], mean, flow.stratification(cell)); 2];
            }
            let [inside, beyond] = sides(
                flow,
                flow.state.gas,
                &clock,
                boundary.at_point(point),
                &face,
                states,
            );
            total = total.add_scaled(
                face.point_area,
                face.convection(
                    flow.state.gas,
                    inside,
                    beyond,
                    arguments.low_mach && is_closed,
                ),
            );
        }
        if flow.model.transport.is_viscous {
            total = total.add_scaled(1.0, diffusion(flow, boundary, &face));
        }
        face.store(total);
    }
}

/// A one-sided fit overshoots at a jump in the last cell, which would hold a slow shock there for
/// good, so it then gives way to the mean. A departure up to `allowed` does not count.
#[inline(always)]
pub(crate) fn tempered<const D: usize>(
    fitted: Primitive<D>,
    mean: Primitive<D>,
    allowed: f64,
) -> Primitive<D> {
    let (density, pressure) = (
        mean.density - fitted.density,
        mean.pressure - fitted.pressure,
    );
    let departure = max(density.abs() / mean.density, pressure.abs() / mean.pressure);
    let departure = max(departure - allowed, 0.0) / MOST_DEPARTURE;
    let fourth_power = (departure * departure) * (departure * departure);
    let share = fourth_power / (1.0 + fourth_power);
    Primitive {
        density: fma(share, density, fitted.density),
        velocity: add_scaled(
            fitted.velocity,
            share,
            subtract(mean.velocity, fitted.velocity),
        ),
        pressure: fma(share, pressure, fitted.pressure),
    }
}

/// A point of a boundary face, in one stage.
#[derive(Clone, Copy)]
pub(crate) struct FacePoint<'a, const D: usize> {
    pub flow: &'a Flow,
    pub clock: &'a Clock,
    pub face: usize,
    pub contact: Contact<'a, D>,
}

/// What the Riemann solver meets at the point that was last visited.
#[inline(always)]
pub(crate) fn sides<const D: usize>(
    flow: &Flow,
    gas: Gas,
    clock: &Clock,
    here: Boundary,
    face: &Face<D>,
    [inside, source]: [Primitive<D>; 2],
) -> [Primitive<D>; 2] {
    let contact = Contact {
        boundaries: &flow.boundaries,
        boundary: here,
        gas,
        inside: source,
        normal: face.normal,
    };
    here.kind.sides(
        &FacePoint {
            flow,
            clock,
            face: face.index,
            contact,
        },
        inside,
    )
}

/// What viscosity and conduction know of a boundary face.
pub(crate) struct ViscousFace<const D: usize> {
    pub cell: ViscousState<D>,
    pub area: [f64; D],
    pub normal: [f64; D],
    /// Means over the face of the prescribed state, if there is one.
    pub given_velocity: [f64; D],
    pub given_rt: f64,
    /// What enters unit area of a [`Heated`](super::wall::Heated) wall.
    pub given_heat_flux: f64,
    centroid_offset: [f64; D],
}

impl<const D: usize> ViscousFace<D> {
    /// A point of a face, where a polynomial has this state, and whose cell's centroid is `height` away. The
    /// state is taken back by that height, so that [`Self::holding`] adds to its gradient only what it misses by.
    #[inline(always)]
    pub fn at_point(
        flow: &Flow,
        here: Boundary,
        cell: ViscousState<D>,
        (area, normal): ([f64; D], [f64; D]),
        height: f64,
    ) -> Self {
        let centroid_offset = scale(height, normal);
        let mut face = Self {
            cell: cell.moved(scale(-1.0, centroid_offset)),
            area,
            normal,
            given_velocity: [0.0; D],
            given_rt: 0.0,
            given_heat_flux: 0.0,
            centroid_offset,
        };
        if here.properties().is_prescribed {
            let given = flow.boundaries.given::<D>(here);
            (face.given_velocity, face.given_rt, face.given_heat_flux) =
                (given.velocity, given.rt(), given.pressure - given.density);
        }
        face
    }

    /// The flux through a side whose fits see no images, so that nothing else settles the slopes across it.
    #[inline(always)]
    pub fn without_slopes(&self) -> Conserved<D> {
        self.holding(self.cell.velocity, self.cell.rt)
            .flux(self.area)
    }

    /// The state on a face that holds these values.
    #[inline(always)]
    pub fn holding(&self, velocity: [f64; D], rt: f64) -> ViscousState<D> {
        let on_face = ViscousState {
            velocity,
            rt,
            ..self.cell
        };
        on_face.corrected(&self.cell, &on_face, self.centroid_offset, self.area)
    }
}

#[inline(always)]
pub(crate) fn diffusion<const D: usize>(
    flow: &Flow,
    boundary: Boundary,
    face: &Face<D>,
) -> Conserved<D> {
    let low = (boundary.kind).viscous_flux(&viscous_face(flow, boundary, face));
    face.fourth_order().blend(low)
}

#[inline(always)]
pub(crate) fn viscous_face<const D: usize>(
    flow: &Flow,
    boundary: Boundary,
    face: &Face<D>,
) -> ViscousFace<D> {
    let (faces, properties) = (&flow.mesh.faces, boundary.properties());
    let mut cell = flow
        .viscous_states
        .get::<D>(faces.cells.get(face.index)[0] as usize);
    if D == 3 && !faces.asides.is_empty() {
        cell = cell.moved(leading(faces.asides.get(face.index - faces.interior)));
    }
    let (mut given_velocity, mut given_rt, mut given_heat_flux) = ([0.0; D], 0.0, 0.0);
    if properties.is_prescribed {
        for point in 0..face.rule.point_count() {
            let (weight, here) = (face.rule.point(point).weight, boundary.at_point(point));
            let given = flow.boundaries.given::<D>(here);
            // A mixture conducts by its temperature, which is what its walls are given.
            let held = if flow.state.is_mixture() && properties.brings_gas() {
                flow.model
                    .mixture
                    .at_boundary_point(here.boundary_point)
                    .get(row::TEMPERATURE)
            } else {
                given.rt()
            };
            given_velocity = add_scaled(given_velocity, weight, given.velocity);
            given_rt = fma(weight, held, given_rt);
            given_heat_flux = fma(weight, given.pressure - given.density, given_heat_flux);
        }
    }
    if properties.is_no_slip && flow.turbulence_variables() > 0 {
        let wall = flow
            .model
            .turbulence
            .boundaries
            .get(face.index - faces.interior);
        (cell.viscosity, cell.conductivity, cell.rt) =
            (wall.viscosity, wall.conductivity, cell.rt + wall.recovery);
    }
    ViscousFace {
        cell,
        area: face.area,
        normal: normalised(face.area).0,
        given_velocity,
        given_rt,
        given_heat_flux,
        centroid_offset: faces.centroid_offset(face.index),
    }
}
