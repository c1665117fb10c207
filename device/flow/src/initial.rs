//! The kernel that evaluates a case's expressions for the initial state.

use eider_core::fields::{FLOW_FIELDS, Fields, Temperature};
use eider_core::gas::{Conserved, Primitive};
use eider_core::geometry::{Cell, CellGeometry, CellPoint};
use eider_core::math::{Vector, add};
use eider_core::parallel::{Team, View, rolled};
use eider_core::thermo::Thermo;
use eider_layout::mixture::{MixtureState, row};

use crate::Flow;

/// A mixture's fractions go to `mixture_state`. With a negative one, the state has no density.
#[inline(always)]
pub(crate) fn evaluate_state(
    fields: Fields,
    state: usize,
    position: Vector,
    time: f64,
    thermo: &Thermo,
    mixture_state: Option<MixtureState>,
) -> Primitive<3> {
    let (mut values, mut sum, count) = ([0.0; FLOW_FIELDS], 0.0, FLOW_FIELDS + fields.species);
    // Left to unroll, this loop would hold five copies of the interpreter.
    for field in 0..rolled(count) {
        let value = fields.value(fields.first_of(state) + field, position, time);
        if field < FLOW_FIELDS {
            values[field] = value;
        } else if let Some(mixture_state) = mixture_state {
            mixture_state.set_fraction(field - FLOW_FIELDS, value);
            sum += if value >= 0.0 { value } else { f64::NAN };
        }
    }
    let ([mut density, x, y, z, mut pressure], mut gas_constant) = (values, fields.gas_constant);
    if let Some(mixture_state) = mixture_state {
        mixture_state.normalise(fields.species, sum);
        gas_constant = thermo.gas_constant(|species| mixture_state.fraction(species));
    }
    match fields.temperatures.get(state) {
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

#[derive(Clone, Copy)]
#[repr(C)]
pub struct InitialArguments {
    pub flow: Flow,
    /// Its first state is the initial one.
    pub fields: Fields,
    pub cells: View<Cell>,
    pub nodes: View<Vector>,
    /// If there are any, only these cells are done, each by its own rule. Any polytope or curved cell must be, afterwards.
    pub listed: View<ListedCell>,
    pub points: View<CellPoint>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ListedCell {
    pub slot: usize,
    pub origin: Vector,
    pub first_point: usize,
    pub points: usize,
}

/// Averages the conserved variables over each cell. For a mixture the energy is that of a perfect gas
/// with the cell's gamma, so that a uniform pressure stays uniform. A cell gets no density, and so is
/// refused, if the state is not physical at one of its points.
#[inline(always)]
pub fn initial_state<const D: usize>(arguments: &InitialArguments, team: Team) {
    let flow = &arguments.flow;
    let per_direction = CellGeometry::points_for_degree(flow.mesh.order - 1);
    let (is_listed, count) = (!arguments.listed.is_empty(), arguments.listed.len());
    for item in team.items(if is_listed {
        count
    } else {
        arguments.cells.len()
    }) {
        let listed = is_listed.then(|| arguments.listed.get(item));
        let cell = listed.map_or(item, |listed| listed.slot);
        let geometry = CellGeometry::new(&arguments.cells.get(cell), |node| {
            arguments.nodes.get(node as usize)
        });
        let (origin, points) = listed.map_or(
            (geometry.origin, geometry.point_count(per_direction)),
            |listed| (listed.origin, listed.points),
        );
        // Summing departures from the first point keeps a uniform state exactly uniform.
        let (mut first, mut departure, mut volume) =
            (Conserved::<D>::ZERO, Conserved::<D>::ZERO, 0.0);
        let (mut physical, mut pressures, mut mass) = (true, 0.0, 0.0);
        // The second level is free to hold the fractions at a point.
        let (species, at_point) = (
            flow.state.species,
            flow.state
                .is_mixture()
                .then(|| flow.state.mixture_state(1, cell)),
        );
        for index in 0..points {
            let point = match listed {
                Some(listed) => arguments.points.get(listed.first_point + index),
                None => geometry.point(per_direction, index),
            };
            let position = add(origin, point.offset);
            let share = point.volume
                * if flow.mesh.is_axisymmetric::<D>() {
                    position[1]
                } else {
                    1.0
                };
            let primitive = evaluate_state(
                arguments.fields,
                0,
                position,
                0.0,
                &flow.model.mixture.thermo,
                at_point,
            )
            .leading();
            physical &= primitive.is_physical();
            let state = flow.state.gas.conserved(primitive);
            if index == 0 {
                first = state;
            }
            departure = departure.add_scaled(share, state.minus(first));
            volume += share;
            pressures += share * primitive.pressure;
            mass += share * state.density;
            for scalar in 0..flow.model.scalars.count() {
                // The first level gathers departures from the first point, which the second keeps.
                let [means, firsts] =
                    [0, 1].map(|level| flow.model.scalars.values(flow.state.slots, level, scalar));
                let value = arguments.fields.scalar(0, scalar, position, 0.0);
                physical &= value.is_finite();
                if index == 0 {
                    firsts.set(cell, value);
                    means.set(cell, 0.0);
                }
                means.set(
                    cell,
                    means.get(cell) + share * state.density * (value - firsts.get(cell)),
                );
            }
            for species in 0..species {
                let (masses, mass) = (
                    flow.state.mixture_state(0, cell),
                    share * state.density * flow.state.mixture_state(1, cell).fraction(species),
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
        for scalar in 0..flow.model.scalars.count() {
            let [means, firsts] =
                [0, 1].map(|level| flow.model.scalars.values(flow.state.slots, level, scalar));
            means.set(cell, firsts.get(cell) + means.get(cell) / mass);
        }
        let mean = if physical {
            first.add_scaled(1.0 / volume, departure)
        } else {
            Conserved::ZERO
        };
        let pressure = flow.state.gas.primitive(mean).pressure;
        if flow.state.is_mixture() {
            let mixture_state = flow.state.mixture_state(0, cell);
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
            let heat = flow.state.gas.energy_per_pressure * (pressure - at_points);
            let caloric = flow
                .model
                .mixture
                .at_pressure(mixture_state, mean.density, at_points);
            let pressure = at_points + heat * caloric.gas_constant / caloric.cv;
            if !flow.set_mixed_at_pressure(0, cell, mean, pressure) {
                flow.state
                    .level::<D>(0)
                    .set(cell, Conserved::<D>::ZERO, 0.0);
            }
        } else {
            flow.state.level::<D>(0).set(cell, mean, pressure);
        }
    }
}
