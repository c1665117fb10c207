//! Kernels that evaluate a case's expressions: the initial state, and states at boundaries.

use super::mixture::{MixtureState, row};
use super::outlet::Backflow;
use super::storage::Flow;
use crate::chemistry::Thermo;
use crate::fields::{FLOW_FIELDS, Fields, Temperature};
use crate::gas::{Conserved, Primitive};
use crate::geometry::{Cell, CellGeometry};
use crate::math::{Vector, add};
use crate::parallel::{Team, View, rolled};

impl Fields {
    /// A mixture's fractions go to `mixture_state`. With a negative one, the state has no density.
    #[inline(always)]
    pub(super) fn state(
        self,
        state: usize,
        position: Vector,
        time: f64,
        thermo: &Thermo,
        mixture_state: Option<MixtureState>,
    ) -> Primitive<3> {
        let (mut values, mut sum, count) = ([0.0; FLOW_FIELDS], 0.0, FLOW_FIELDS + self.species);
        // Left to unroll, this loop would hold five copies of the interpreter.
        for field in 0..rolled(count) {
            let value = self.value(state * count + field, position, time);
            if field < FLOW_FIELDS {
                values[field] = value;
            } else if let Some(mixture_state) = mixture_state {
                mixture_state.set_fraction(field - FLOW_FIELDS, value);
                sum += if value >= 0.0 { value } else { f64::NAN };
            }
        }
        let ([mut density, x, y, z, mut pressure], mut gas_constant) = (values, self.gas_constant);
        if let Some(mixture_state) = mixture_state {
            mixture_state.normalise(self.species, sum);
            gas_constant = thermo.gas_constant(|species| mixture_state.fraction(species));
        }
        match self.temperatures.get(state) {
            _ if gas_constant.is_nan() => density = 0.0,
            Temperature::InNeither => {}
            Temperature::InDensity => density = pressure / (gas_constant * density),
            Temperature::InPressure => pressure *= density * gas_constant,
        }
        Primitive {
            density,
            velocity: [x, y, z],
            pressure,
        }
    }
}

/// A place where a boundary's state is needed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BoundaryPoint {
    pub position: Vector,
    /// Which state of the [`Fields`] applies.
    pub state: usize,
    /// An outlet's.
    pub backflow: Option<Backflow>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct PrescribeArguments {
    pub flow: Flow,
    pub fields: Fields,
    pub boundary_points: View<BoundaryPoint>,
}

#[inline(always)]
pub fn prescribe_boundaries(arguments: &PrescribeArguments, team: Team) {
    let flow = &arguments.flow;
    let time = flow.clock.get(0).stage_time(flow.stage);
    for index in team.items(arguments.boundary_points.len()) {
        let boundary_point = arguments.boundary_points.get(index);
        let mixture_state = flow
            .is_mixture()
            .then(|| flow.mixture.at_boundary_point(index as u32));
        let (fields, thermo) = (arguments.fields, &flow.mixture.thermo);
        let state = if let Some(backflow) = boundary_point.backflow {
            backflow.prescribe(
                (fields, boundary_point.state),
                boundary_point.position,
                time,
                thermo,
                mixture_state,
            )
        } else {
            fields.state(
                boundary_point.state,
                boundary_point.position,
                time,
                thermo,
                mixture_state,
            )
        };
        flow.prescribed.set(index, state);
        if let Some(mixture_state) = mixture_state {
            mixture_state.set_caloric(flow.mixture.at_pressure(
                mixture_state,
                state.density,
                state.pressure,
            ));
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct InitialArguments {
    pub flow: Flow,
    /// Its first state is the initial one.
    pub fields: Fields,
    pub cells: View<Cell>,
    pub nodes: View<Vector>,
}

/// Averages the conserved variables over each cell. For a mixture the energy is that of a perfect gas
/// with the cell's gamma, so that a uniform pressure stays uniform. A cell gets no density, and so is
/// refused, if the state is not physical at one of its points.
#[inline(always)]
pub fn initial_state<const D: usize>(arguments: &InitialArguments, team: Team) {
    let flow = &arguments.flow;
    let per_direction = CellGeometry::points_for_degree(flow.order - 1);
    for cell in team.items(arguments.cells.len()) {
        let geometry = CellGeometry::new(&arguments.cells.get(cell), |node| {
            arguments.nodes.get(node as usize)
        });
        // Summing departures from the first point keeps a uniform state exactly uniform.
        let (mut first, mut departure, mut volume) =
            (Conserved::<D>::ZERO, Conserved::<D>::ZERO, 0.0);
        let (mut physical, mut pressures) = (true, 0.0);
        // The second level is free to hold the fractions at a point.
        let (species, at_point) = (
            flow.mixture.species(),
            flow.is_mixture().then(|| flow.mixture_state(1, cell)),
        );
        for index in 0..geometry.point_count(per_direction) {
            let point = geometry.point(per_direction, index);
            let position = add(geometry.origin, point.offset);
            let share = point.volume
                * if flow.is_axisymmetric::<D>() {
                    position[1]
                } else {
                    1.0
                };
            let primitive = arguments
                .fields
                .state(0, position, 0.0, &flow.mixture.thermo, at_point)
                .leading();
            physical &= primitive.is_physical();
            let state = flow.gas.conserved(primitive);
            if index == 0 {
                first = state;
            }
            departure = departure.add_scaled(share, state.minus(first));
            volume += share;
            pressures += share * primitive.pressure;
            for species in 0..species {
                let (masses, mass) = (
                    flow.mixture_state(0, cell),
                    share * state.density * flow.mixture_state(1, cell).fraction(species),
                );
                masses.set_fraction(
                    species,
                    if index == 0 {
                        mass
                    } else {
                        masses.fraction(species) + mass
                    },
                );
            }
        }
        let mean = if physical {
            first.add_scaled(1.0 / volume, departure)
        } else {
            Conserved::ZERO
        };
        let pressure = flow.gas.primitive(mean).pressure;
        if flow.is_mixture() {
            let mixture_state = flow.mixture_state(0, cell);
            mixture_state.normalise(
                species,
                (0..species)
                    .map(|species| mixture_state.fraction(species))
                    .sum(),
            );
            for row in [row::OWED_TIME, row::LEAD_TIME, row::CHEMISTRY_STEP] {
                mixture_state.set(row, 0.0);
            }
            // Motion within the cell counts as heat, as it does in one gas.
            let at_points = pressures / volume;
            let heat = flow.gas.energy_per_pressure * (pressure - at_points);
            let caloric = flow
                .mixture
                .at_pressure(mixture_state, mean.density, at_points);
            let pressure = at_points + heat * caloric.gas_constant / caloric.cv;
            if !flow.set_mixed_at_pressure(0, cell, mean, pressure) {
                flow.level::<D>(0).set(cell, Conserved::<D>::ZERO, 0.0);
            }
        } else {
            flow.level::<D>(0).set(cell, mean, pressure);
        }
    }
}
