//! The kernels that close the averaged equations in each cell, and add the eddies to its diffusion.

use eider_core::clock::Clock;
use eider_core::gas::Primitive;
use eider_core::math::{
    add_scaled, dot, fma, length, normalised, padded, quick_inverse, scale, sqrt, subtract,
};
use eider_core::parallel::{Team, View, rolled};
use eider_layout::arrays::States;
use eider_layout::mesh::CellFace;
use eider_layout::mixture::row;

use super::gradients::{FIELDS, GaussSums};
use super::wall_law::WallUnits;
use super::{
    AtBoundary, EDDY_VISCOSITY, Layer, Local, MOST_VARIABLES, RansModel, Term, spalart_allmaras,
    squared, sst,
};
use crate::Flow;
use crate::boundary::{Boundary, along};
use crate::scalars::slopes::Slope;

/// Omega on a wall, over its value in the first cell's sublayer (Menter 1994).
const WALL_OMEGA: f64 = 10.0;

/// One owned cell in a stage's input.
struct Cell<'a, const D: usize> {
    flow: &'a Flow,
    index: usize,
    level: usize,
    states: States,
    /// With one variable, the two are the same.
    variables: [View<f64>; MOST_VARIABLES],
    state: Primitive<D>,
    /// The molecular ones.
    viscosity: f64,
    conductivity: f64,
}

#[inline(always)]
pub fn close_turbulence<const D: usize>(flow: &Flow, team: Team) {
    let Some((clock, states)) = flow.state.stage_input::<D>() else {
        return;
    };
    for index in team.items(flow.mesh.cells.owned) {
        Cell::<D>::new(flow, &clock, states, index).close();
    }
}

impl<'a, const D: usize> Cell<'a, D> {
    #[inline(always)]
    fn new(flow: &'a Flow, clock: &Clock, states: States, index: usize) -> Self {
        let (level, molecular) = (
            flow.state.input_level(clock),
            flow.viscous_states.get::<D>(index),
        );
        Self {
            flow,
            index,
            level,
            states,
            variables: [
                flow.scalar_values(clock, level, 0),
                flow.scalar_values(clock, level, flow.turbulence_variables() - 1),
            ],
            state: flow.state.gas.primitive(states.get::<D>(index)),
            viscosity: molecular.viscosity,
            conductivity: molecular.conductivity,
        }
    }

    #[inline(always)]
    fn fields(&self, slot: usize) -> [f64; FIELDS] {
        let state = self.states.get::<D>(slot);
        let [x, y, z] = padded(scale(quick_inverse(state.density), state.momentum));
        [
            x,
            y,
            z,
            state.density,
            self.variables[0].get(slot),
            self.variables[1].get(slot),
        ]
    }

    #[inline(always)]
    fn close(&self) {
        let (flow, cell, faces) = (self.flow, self.index, &self.flow.mesh.faces);
        let (own, mut sums, mut layer) = (self.fields(cell), GaussSums::<D>::EMPTY, None);
        for number in 0..rolled(flow.mesh.cells.most_faces) {
            let face = flow.mesh.cells.face(cell, number);
            if face == CellFace::NONE {
                continue;
            }
            let (area, offset) = (
                faces.area::<D>(face.face(), 0),
                faces.centroid_offset::<D>(face.face()),
            );
            if face.face() < faces.interior {
                let other = self.fields(faces.cells.get(face.face())[1 - face.side()] as usize);
                sums.add(
                    scale(0.5, area),
                    offset,
                    scale(-face.sign(), subtract(other, own)),
                );
            } else {
                sums.add(
                    area,
                    offset,
                    subtract(self.on_boundary(face.face(), own, &mut layer), own),
                );
            }
        }

        let (gradients, mut spin) = (sums.gradients(), 0.0);
        for row in 0..D {
            for column in 0..row {
                spin += squared(gradients[row][column] - gradients[column][row]);
            }
        }
        let at = Local {
            density: self.state.density,
            viscosity: self.viscosity / self.state.density,
            wall_distance: flow.model.turbulence.wall_distances.get(cell),
            vorticity: layer.map_or(sqrt(spin), |layer| layer.shear),
            values: [own[4], own[5]],
            cross_gradient: dot(gradients[4], gradients[5]),
            density_gradient: dot(gradients[4], gradients[3]),
        };
        let is_sst = flow.model.turbulence.model == RansModel::Sst;
        let mut closure = if is_sst {
            sst::close(&at)
        } else {
            spalart_allmaras::close(&at)
        };
        if let (true, Some(layer)) = (is_sst, layer) {
            sst::hold(&at, layer, &mut closure);
        }

        flow.turbulence_row(EDDY_VISCOSITY)
            .set(cell, closure.eddy_viscosity);
        for variable in 0..MOST_VARIABLES {
            if variable < flow.turbulence_variables() {
                let set = |term: Term, values: [f64; MOST_VARIABLES]| {
                    flow.turbulence_row(term.row(variable))
                        .set(cell, values[variable])
                };
                set(Term::Diffusivity, closure.diffusivities);
                set(Term::Scale, closure.scales);
                set(Term::Source, closure.sources);
                set(Term::Turnover, closure.turnovers);
                set(Term::Stiffness, closure.stiffnesses);
                // With no room, the variable is carried at first order, which keeps it positive.
                Slope {
                    gradient: gradients[4 + variable],
                    room: [0.0; 2],
                }
                .write(flow, variable, cell);
            }
        }
    }

    /// Writes a face's [`AtBoundary`], and gives the fields on it.
    #[inline(always)]
    fn on_boundary(
        &self,
        face: usize,
        own: [f64; FIELDS],
        layer: &mut Option<Layer>,
    ) -> [f64; FIELDS] {
        let (flow, turbulence, faces) = (
            self.flow,
            &self.flow.model.turbulence,
            &self.flow.mesh.faces,
        );
        let (number, rule) = (
            face - faces.interior,
            faces.points.get(face)[0].rule::<D>(flow.mesh.order),
        );
        let (boundary, (normal, _)) = (
            flow.boundaries.faces.get(number),
            normalised(faces.area::<D>(face, 0)),
        );
        let (properties, mut velocity, mut given) =
            (boundary.properties(), [0.0; D], [0.0; MOST_VARIABLES]);
        for point in 0..rolled(usize::from(properties.is_prescribed) * rule.point_count()) {
            let (weight, here) = (rule.point(point).weight, boundary.at_point(point));
            let scalar = |index| flow.model.scalars.given(here.boundary_point, index);
            velocity = add_scaled(velocity, weight, flow.boundaries.given::<D>(here).velocity);
            given = add_scaled(
                given,
                weight,
                [scalar(0), scalar(flow.turbulence_variables() - 1)],
            );
        }

        let mut found = AtBoundary {
            viscosity: self.viscosity,
            conductivity: self.conductivity,
            recovery: 0.0,
            values: [own[4], own[5]],
            diffusivities: [0.0; MOST_VARIABLES],
        };
        let mut on_face = [own[4], own[5]];
        let velocity = if properties.is_no_slip {
            let (velocity, height) = (
                along(velocity, normal),
                dot(faces.centroid_offset(face), normal),
            );
            self.on_wall(
                boundary,
                (
                    length(along(subtract(self.state.velocity, velocity), normal)),
                    height,
                ),
                &mut found,
                layer,
            );
            on_face = found.values;
            velocity
        } else if properties.is_open {
            let gas = (self.state, flow.state.gas_in(self.level, self.index).gamma);
            found.values = turbulence.given.get(number).variables(
                turbulence.model,
                given,
                gas,
                self.viscosity / self.state.density,
            );
            self.state.velocity
        } else {
            along(self.state.velocity, normal)
        };
        turbulence.boundaries.set(number, found);
        let [x, y, z] = padded(velocity);
        [x, y, z, own[3], on_face[0], on_face[1]]
    }

    /// The cell moves along the wall at this speed and height.
    #[inline(always)]
    fn on_wall(
        &self,
        boundary: Boundary,
        (speed, height): (f64, f64),
        found: &mut AtBoundary,
        layer: &mut Option<Layer>,
    ) {
        let (turbulence, kinematic) = (
            &self.flow.model.turbulence,
            self.viscosity / self.state.density,
        );
        if turbulence.model == RansModel::SpalartAllmaras {
            (found.values, found.diffusivities[0]) =
                ([0.0; 2], self.viscosity / spalart_allmaras::SIGMA);
        } else if !boundary.has_wall_function() {
            found.values = [0.0, WALL_OMEGA * sst::sublayer_omega(kinematic, height)];
            found.diffusivities = [self.viscosity; 2];
        }
        if boundary.has_wall_function() {
            let shortfall = if turbulence.model == RansModel::Sst {
                sst::SHORTFALL
            } else {
                spalart_allmaras::SHORTFALL
            };
            let (point, capacity) = (
                WallUnits::at(speed * height / kinematic, shortfall),
                self.flow.heat_capacity(self.level, self.index),
            );
            let prandtl = point.prandtl(
                capacity * self.viscosity / self.conductivity,
                1.0 / turbulence.per_prandtl,
            );
            found.viscosity = self.viscosity * point.stress_ratio();
            found.conductivity = capacity * found.viscosity / prandtl;
            found.recovery = 0.5 * prandtl * speed * speed / capacity;
            let friction_velocity = point.height * kinematic / height;
            let shear = squared(friction_velocity) / kinematic * point.slope();
            if layer.is_none_or(|other| shear > other.shear) {
                *layer = Some(Layer {
                    point,
                    friction_velocity,
                    shear,
                });
            }
        }
    }
}

impl Flow {
    /// At constant pressure, for the temperature of a [`ViscousState`](crate::viscous::ViscousState).
    #[inline(always)]
    pub(crate) fn heat_capacity(&self, level: usize, cell: usize) -> f64 {
        let gas = self.state.gas_in(level, cell);
        let capacity = gas.gamma * gas.energy_per_pressure;
        if self.state.is_mixture() {
            capacity / self.state.mixture_state(level, cell).get(row::MOLAR_MASS)
        } else {
            capacity
        }
    }
}

#[inline(always)]
pub fn add_eddy_diffusion<const D: usize>(flow: &Flow, team: Team) {
    let Some((clock, states)) = flow.state.stage_input::<D>() else {
        return;
    };
    for cell in team.items(flow.mesh.cells.reconstructed) {
        let (viscosity, mut diffusion) = (
            flow.turbulence_row(EDDY_VISCOSITY).get(cell),
            flow.viscous_states.get::<D>(cell),
        );
        let diffusivity = viscosity * flow.model.turbulence.per_prandtl;
        diffusion.viscosity += viscosity;
        diffusion.conductivity = fma(
            flow.heat_capacity(flow.state.input_level(&clock), cell),
            diffusivity,
            diffusion.conductivity,
        );
        flow.viscous_states.set(cell, &diffusion);
        if flow.state.is_mixture() {
            flow.add_to_diffusivities(cell, diffusivity, states.get::<D>(cell).density);
        }
    }
}
