//! The kernel that finds what users ask to see on boundary faces, beyond their fluxes.

use bytemuck::{Pod, Zeroable};
use eider_core::math::{Vector, dot, length, padded, scale, sqrt, subtract};
use eider_core::parallel::{Team, View};
use eider_layout::mixture::row;

use super::flux::viscous_face;
use super::wall_model::layer;
use super::{BoundaryKind, along};
use crate::Flow;
use crate::face::Face;
use crate::flux::Flux;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SurfaceValues {
    pub pressure: f64,
    /// As a [`ViscousState`](crate::viscous::ViscousState) has it: R T for one gas.
    pub temperature: f64,
    /// Of the gas on the face, and along it.
    pub shear_stress: Vector,
    /// That of the cell's centroid.
    pub y_plus: f64,
    /// Into the gas.
    pub heat_flux: f64,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SurfaceArguments {
    pub flow: Flow,
    /// By boundary face.
    pub values: View<SurfaceValues>,
}

/// It follows the fluxes through the boundaries.
#[inline(always)]
pub fn surface_values<const D: usize>(arguments: &SurfaceArguments, team: Team) {
    let (flow, faces) = (&arguments.flow, &arguments.flow.mesh.faces);
    let Some((clock, means)) = flow.state.stage_input::<D>() else {
        return;
    };
    for number in team.items(flow.boundaries.faces.len()) {
        let (boundary, index) = (flow.boundaries.faces.get(number), faces.interior + number);
        let (face, cell) = (
            Face::<D>::new(flow, &clock, means, index, Flux::Hllc, false),
            faces.cells.get(index)[0] as usize,
        );
        let (state, per_area) = (
            flow.state.gas.primitive(means.get::<D>(cell)),
            1.0 / length(face.area),
        );
        let temperature = if flow.state.is_mixture() {
            flow.state
                .mixture_state(flow.state.input_level(&clock), cell)
                .get(row::TEMPERATURE)
        } else {
            state.rt()
        };
        let mut values = SurfaceValues {
            pressure: state.pressure,
            temperature,
            ..SurfaceValues::zeroed()
        };
        let mut force = core::array::from_fn(|axis| flow.flux(1 + axis, index));
        if flow.model.transport.is_viscous {
            let (viscous, height) = (
                viscous_face(flow, boundary, &face),
                dot(faces.centroid_offset(index), face.normal),
            );
            let flux = face
                .fourth_order()
                .blend(boundary.kind.viscous_flux(&viscous));
            let stress = along(scale(per_area, flux.momentum), face.normal);
            (force, values.shear_stress) = (subtract(force, flux.momentum), padded(stress));
            if boundary.kind == BoundaryKind::ModelledWall && cell < flow.mesh.cells.owned {
                let level = flow.state.input_level(&clock);
                let layer = layer(flow, level, (boundary, index), &viscous);
                (values.shear_stress, values.heat_flux) = (padded(layer.stress), layer.heat_flux);
                values.temperature = layer.temperature;
                values.y_plus =
                    height * sqrt(layer.density * length(layer.stress)) / layer.viscosity;
            } else if boundary.properties().is_no_slip {
                let worked = dot(flux.momentum, along(viscous.given_velocity, face.normal));
                values.heat_flux = if boundary.properties().conducts {
                    per_area * (worked - flux.energy)
                } else {
                    0.0
                };
                values.temperature = match boundary.kind {
                    BoundaryKind::IsothermalWall => viscous.given_rt,
                    _ => viscous.cell.rt + values.heat_flux * height / viscous.cell.conductivity,
                };
                values.y_plus = height * sqrt(state.density * length(stress))
                    / flow.molecular_viscosity::<D>(cell);
            }
        }
        if !boundary.properties().is_open {
            values.pressure = per_area * dot(force, face.normal);
        }
        arguments.values.set(number, values);
    }
}
