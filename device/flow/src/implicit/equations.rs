//! The kernels that turn a cell's stored rates into the residuals that Newton's method drives to zero.
//!
//! The equation of a transported amount has that of mass taken off, and a mixture's energy has what
//! its species bring at constant pressure. A Jacobian that leaves out those couplings is then close.

use eider_core::clock::Clock;
use eider_core::gas::{Conserved, Gas, Primitive};
use eider_core::math::{add_scaled, dot, fma, length, min, scale, sqrt};
use eider_core::parallel::{Team, View, rolled};
use eider_layout::mesh::CellFace;

use super::NewtonArguments;
use super::iterate::probe_share;
use crate::residual::contents;
use crate::turbulence::Term;

/// An equation is weighed against what the cell exchanges, in which sound counts for this share.
const ACOUSTIC_SHARE: f64 = 0.2;

/// How the conserved variables of a gas change with its first unknowns.
#[inline(always)]
pub(super) fn conserved_change<const D: usize>(
    gas: Gas,
    state: Primitive<D>,
    unknowns: Conserved<D>,
) -> Conserved<D> {
    let (density, impulse) = (
        state.density * unknowns.density,
        scale(sqrt(state.density * state.pressure), unknowns.momentum),
    );
    let kinetic = fma(
        0.5 * density,
        dot(state.velocity, state.velocity),
        dot(state.velocity, impulse),
    );
    Conserved {
        density,
        momentum: add_scaled(impulse, density, state.velocity),
        energy: fma(
            gas.energy_per_pressure * state.pressure,
            unknowns.energy,
            kinetic,
        ),
    }
}

impl NewtonArguments {
    /// The state that a cell's unknowns are changes of.
    #[inline(always)]
    pub(super) fn base<const D: usize>(&self, cell: usize) -> Primitive<D> {
        let values = self.of_cell::<D>(self.values, cell);
        Primitive {
            density: values.get(0),
            velocity: values.get_many(1),
            pressure: values.get(D + 1),
        }
    }

    /// Gives `keep` each residual of a cell in the stage's input.
    #[inline(always)]
    fn for_residuals<const D: usize>(&self, clock: &Clock, cell: usize, keep: impl Fn(usize, f64)) {
        let (flow, per_step) = (&self.flow, self.control.get(0).per_step);
        let (level, volume) = (
            flow.state.input_level(clock),
            flow.mesh.cells.volumes.get(cell),
        );
        let gain = |row: usize, held: f64| {
            let rate = self.rates.get(row * flow.mesh.cells.owned + cell);
            volume
                * if per_step > 0.0 {
                    fma(
                        per_step,
                        self.of_cell::<D>(self.known, cell).get(row) - held,
                        rate,
                    )
                } else {
                    rate
                }
        };
        let state = contents::<D>(flow, level, cell);
        let mut found = Conserved::<D>::from_fn(|row| gain(row, state[row]));
        for index in 0..flow.transported() {
            let value = flow.per_mass(clock, level, cell, index);
            let whole = gain(D + 2 + index, state.density * value);
            keep(D + 2 + index, fma(-value, found.density, whole));
            if index < flow.state.species {
                let mixture_state = flow.state.mixture_state(level, cell);
                found.energy -= flow.neutral_enthalpy(mixture_state, index) * whole;
            }
        }
        for row in 0..D + 2 {
            keep(row, found[row]);
        }
    }

    /// Adds to a cell's product what a change costs in pseudo-time, times a factor.
    #[inline(always)]
    fn add_inertia<const D: usize>(
        &self,
        clock: &Clock,
        cell: usize,
        factor: f64,
        change: View<f64>,
    ) {
        let (change, product) = (
            self.of_cell::<D>(change, cell),
            self.of_cell::<D>(self.product, cell),
        );
        let (inertias, scales) = (
            self.of_cell::<D>(self.inertias, cell),
            self.of_cell::<D>(self.scales, cell),
        );
        let (gas, state) = (
            self.flow.state.gas_in(clock.level, cell),
            self.base::<D>(cell),
        );
        let gained = conserved_change(gas, state, Conserved::from_fn(|row| change.get(row)));
        let add = |row: usize, amount: f64| {
            product.set(
                row,
                fma(factor * inertias.get(row), amount, product.get(row)),
            )
        };
        for row in 0..D + 2 {
            add(row, gained[row]);
        }
        for row in D + 2..product.len() {
            add(row, state.density * scales.get(row) * change.get(row));
        }
    }
}

/// Takes the stage's input as the state to change, and leaves its residuals as the product too.
#[inline(always)]
pub fn linearise<const D: usize>(arguments: &NewtonArguments, team: Team) {
    let (flow, control) = (&arguments.flow, arguments.control.get(0));
    let Some((clock, states)) = flow.state.stage_input::<D>() else {
        return;
    };
    let level = flow.state.input_level(&clock);
    for cell in team.items(flow.mesh.cells.owned) {
        let of_cell = |vector| arguments.of_cell::<D>(vector, cell);
        let (values, scales, state) = (
            of_cell(arguments.values),
            of_cell(arguments.scales),
            states.get::<D>(cell),
        );
        let pressure = states.record::<D>(cell)[D + 2];
        values.set(0, state.density);
        values.set_many(1, scale(1.0 / state.density, state.momentum));
        values.set(D + 1, pressure);
        scales.set(0, state.density);
        scales.set_many(1, [sqrt(pressure / state.density); D]);
        scales.set(D + 1, pressure);
        for index in 0..flow.transported() {
            values.set(D + 2 + index, flow.per_mass(&clock, level, cell, index));
            scales.set(D + 2 + index, flow.scale_of(&clock, cell, index));
        }
        if control.begins != 0 && control.per_step > 0.0 {
            find_known::<D>(arguments, &clock, cell);
        }
        arguments.for_residuals::<D>(
            &clock,
            cell,
            #[inline(always)]
            |row, residual| {
                of_cell(arguments.residuals).set(row, residual);
                of_cell(arguments.product).set(row, residual);
            },
        );
        if control.begins != 0 {
            find_weights_and_inertias::<D>(arguments, &clock, cell);
        }
    }
}

#[inline(always)]
fn find_known<const D: usize>(arguments: &NewtonArguments, clock: &Clock, cell: usize) {
    let (flow, known) = (
        &arguments.flow,
        arguments.of_cell::<D>(arguments.known, cell),
    );
    let (levels, share) = (
        [clock.level, flow.state.input_level(clock)],
        arguments.control.get(0).extrapolation,
    );
    let (start, now) = (
        contents::<D>(flow, levels[0], cell),
        contents::<D>(flow, levels[1], cell),
    );
    for row in 0..D + 2 {
        known.set(row, fma(share, now[row] - start[row], start[row]));
    }
    for index in 0..flow.transported() {
        let start = start.density * flow.per_mass(clock, levels[0], cell, index);
        known.set(
            D + 2 + index,
            fma(
                share,
                now.density * flow.per_mass(clock, levels[1], cell, index) - start,
                start,
            ),
        );
    }
}

#[inline(always)]
fn find_weights_and_inertias<const D: usize>(
    arguments: &NewtonArguments,
    clock: &Clock,
    cell: usize,
) {
    let (flow, control, state) = (
        &arguments.flow,
        arguments.control.get(0),
        arguments.base::<D>(cell),
    );

    let (gas, volume) = (
        flow.state.gas_in(clock.level, cell),
        flow.mesh.cells.volumes.get(cell),
    );
    let (mut carried, mut squares) = (0.0, 0.0);
    for number in 0..rolled(flow.mesh.cells.most_faces) {
        let face = flow.mesh.cells.face(cell, number);
        if face != CellFace::NONE {
            let area = flow.mesh.faces.area::<D>(face.face(), 0);
            (carried, squares) = (
                carried + dot(state.velocity, area).abs(),
                squares + dot(area, area),
            );
        }
    }
    let viscosity = if flow.model.transport.is_viscous {
        flow.viscous_states.get::<D>(cell).viscosity / state.density
    } else {
        0.0
    };
    let (sound, width) = (gas.sound_speed(state), arguments.widths.get(cell));
    // The step is that of a cube of the cell's volume. One for its thickness would hold back boundary layers.
    let cube = D as f64 * volume / width;
    let crossing = (sound + length(state.velocity) + 2.0 * viscosity / width) * cube;
    let inertia = if control.per_step > 0.0 {
        0.0
    } else {
        crossing / (control.courant_factor * arguments.courants(clock.level).get(cell))
    };
    let slow = 0.5 * carried + viscosity * squares / volume + control.per_step * volume;
    let exchanged = state.density * fma(ACOUSTIC_SHARE * sound, cube, slow);
    arguments
        .fastest
        .atomic_min(0, !(length(state.velocity) / sound).to_bits());

    let of_cell = |vector| arguments.of_cell::<D>(vector, cell);
    let (weights, inertias) = (of_cell(arguments.weights), of_cell(arguments.inertias));
    weights.set(0, 1.0 / exchanged);
    weights.set_many(1, [1.0 / (exchanged * sound); D]);
    weights.set(
        D + 1,
        1.0 / (exchanged * gas.energy_per_pressure * sound * sound),
    );
    for row in 0..D + 2 {
        inertias.set(row, inertia);
    }
    for index in 0..flow.transported() {
        let (row, mut inertia, mut exchanged) = (D + 2 + index, inertia, exchanged);
        let scale = of_cell(arguments.scales).get(row);
        if let Some(variable) = flow.turbulence_variable(index) {
            let turnover = volume * flow.turbulence(Term::Turnover, variable, cell);
            exchanged += turnover / scale;
            // Where turbulence feeds on itself, Newton's method would run it down to zero. This fades with the residual.
            if control.per_step == 0.0 {
                inertia += min(of_cell(arguments.residuals).get(row).abs(), turnover)
                    / (state.density * scale);
            }
        }
        weights.set(row, 1.0 / (exchanged * scale));
        inertias.set(row, inertia);
    }
}

/// The Jacobian times the direction, from the residuals of a probe along it.
#[inline(always)]
pub fn differentiate<const D: usize>(arguments: &NewtonArguments, team: Team) {
    let Some(clock) = arguments.flow.state.running_clock() else {
        return;
    };
    let per_share = 1.0 / probe_share(arguments);
    for cell in team.items(arguments.flow.mesh.cells.owned) {
        let (before, product) = (
            arguments.of_cell::<D>(arguments.residuals, cell),
            arguments.of_cell::<D>(arguments.product, cell),
        );
        arguments.for_residuals::<D>(
            &clock,
            cell,
            #[inline(always)]
            |row, residual| product.set(row, per_share * (before.get(row) - residual)),
        );
        arguments.add_inertia::<D>(&clock, cell, 1.0, arguments.direction);
    }
}

/// Leaves as the product what a trial lacks of solving its step in pseudo-time.
#[inline(always)]
pub fn assess<const D: usize>(arguments: &NewtonArguments, team: Team) {
    let Some(clock) = arguments.flow.state.running_clock() else {
        return;
    };
    for cell in team.items(arguments.flow.mesh.cells.owned) {
        let product = arguments.of_cell::<D>(arguments.product, cell);
        arguments.for_residuals::<D>(
            &clock,
            cell,
            #[inline(always)]
            |row, residual| product.set(row, residual),
        );
        arguments.add_inertia::<D>(&clock, cell, -1.0, arguments.taken);
    }
}
