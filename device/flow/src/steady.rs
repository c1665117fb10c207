//! Kernels that measure a steady run's residual, and stop the run when it is small.
//!
//! Both come after a first stage, whose change or stored rates are what each cell gains. So the
//! residual belongs to the state that the step starts from, and to nothing that came before.

use eider_core::clock::{Clock, Stage, Status, counter};
use eider_core::gas::Conserved;
use eider_core::math::{add_scaled, dot, fma, length, max, min, scale, sqrt, subtract};
use eider_core::parallel::{Team, TeamShape, View};
use eider_core::sum::{self, LIMBS, PartialSum};

use crate::Flow;
use crate::residual::contents;
use crate::time_step::diffusivity;
use crate::turbulence::Term;
use crate::update::step_per_volume;

pub const RESIDUAL_SHAPE: TeamShape = TeamShape {
    items: 4 * TeamShape::THREADS.lanes,
    ..TeamShape::THREADS.narrow()
};

/// An error is spread over many cells, each of which gains only a part of it. So the residual is
/// this many times what one cell gains.
const SPREAD: f64 = 50.0;
/// Gas at rest has no fluxes, so it counts as moving at this Mach number, or if that is slower,
const RESTING_MACH: f64 = 1e-3;
/// at this share of the speed of diffusion across the mesh.
const RESTING_DIFFUSION: f64 = 0.1;
/// A rarer species, or a smaller scalar, is measured as if it had this value.
const TRACE: f64 = 1e-3;
/// A step cannot be relied on to remove a relative change this small.
const ROUND_OFF: f64 = 1e-14;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ResidualArguments {
    pub flow: Flow,
    /// An exact sum, which is zero at the start.
    pub sum: View<u64>,
    /// The number of cells on all ranks, and the diagonal of the box around them.
    pub total_cells: f64,
    pub extent: f64,
    /// Whether gas can cross some boundary.
    pub is_open: bool,
    /// Those of [`StoreArguments`](crate::residual::StoreArguments), unless the stage has taken its step.
    pub rates: View<f64>,
    /// Room for each owned cell's residual and the equation that has it, or else nothing.
    pub by_cell: View<[f64; 2]>,
}

#[inline(always)]
pub fn sum_residual<const D: usize>(arguments: &ResidualArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, _)) = flow.state.stage_input::<D>() else {
        return;
    };
    let mut total = PartialSum::new(arguments.sum);
    for cell in team.local_range(flow.mesh.cells.owned) {
        let Worst { residual, equation } = residual_of::<D>(arguments, &clock, cell);
        if !arguments.by_cell.is_empty() {
            arguments.by_cell.set(cell, [residual, equation as f64]);
        }
        total.add(residual * residual);
    }
    total.flush();
}

struct Worst {
    residual: f64,
    /// Among the rows of fluxes, of which the first of momentum stands for all.
    equation: usize,
}

impl Worst {
    #[inline(always)]
    fn note(&mut self, equation: usize, residual: f64) {
        if residual > self.residual {
            *self = Self { residual, equation };
        }
    }
}

/// The largest, among a cell's equations, of its net gain over the size of its fluxes.
///
/// What the cell's own state would carry through a face, such as its pressure, is taken off the
/// flux. It cancels around the cell, and would hide the forces that drive a slow flow.
#[inline(always)]
fn residual_of<const D: usize>(arguments: &ResidualArguments, clock: &Clock, cell: usize) -> Worst {
    let (flow, level) = (&arguments.flow, clock.level);
    let (before, after) = (
        contents::<D>(flow, level, cell),
        contents::<D>(flow, level ^ 1, cell),
    );
    let (gas, pressure) = (
        flow.state.gas_in(level, cell),
        flow.state.level::<D>(level).record::<D>(cell)[D + 2],
    );
    let velocity = scale(1.0 / before.density, before.momentum);
    let faces = flow.mesh.cells.faces_of::<D>(cell);

    let ([mut mass, mut momentum, mut energy], [mut carried, mut surface]) = ([0.0; 3], [0.0; 2]);
    faces.for_each(
        #[inline(always)]
        |face| {
            let (area, found) = (
                flow.mesh.faces.area::<D>(face.face(), 0),
                Conserved::<D>::from_fn(|row| flow.flux(row, face.face())),
            );
            let volume = dot(velocity, area);
            let own_force = add_scaled(scale(volume, before.momentum), pressure, area);
            mass += fma(-volume, before.density, found.density).abs();
            momentum += magnitude(subtract(found.momentum, own_force));
            energy += fma(-volume, before.energy + pressure, found.energy).abs();
            (carried, surface) = (carried + volume.abs(), surface + length(area));
        },
    );

    let (sound_speed, speed) = (
        sqrt(gas.gamma * pressure / before.density),
        length(velocity),
    );
    let (resting, signal) = if flow.model.transport.is_viscous {
        let diffusion = diffusivity::<D>(flow, cell, before.density) / arguments.extent;
        let resting = min(RESTING_MACH * sound_speed, RESTING_DIFFUSION * diffusion);
        (resting, resting)
    } else {
        (RESTING_MACH * sound_speed, sound_speed)
    };
    // A stream flushes an error out. In a closed domain it only takes it round.
    let (carried, resting) = if arguments.is_open {
        (carried, surface * max(resting - speed, 0.0))
    } else {
        (0.0, surface * resting)
    };
    let enthalpy = fma(
        gas.gamma * gas.energy_per_pressure,
        pressure,
        before.kinetic_energy(),
    );

    let (rates, volume) = (arguments.rates, flow.mesh.cells.volumes.get(cell));
    let step = if rates.is_empty() {
        step_per_volume(flow, clock, cell)
    } else {
        flow.local_steps.get(cell) / volume
    };
    let gain = |row: usize| step * volume * rates.get(row * flow.mesh.cells.owned + cell);
    let step = step / SPREAD;
    // `min` makes 1 of what is not a number.
    let ratio = |change: f64, amount: f64, size: f64| {
        min(
            max(0.0, change.abs() - ROUND_OFF * amount) / (step * size),
            1.0,
        )
    };
    let change = if rates.is_empty() {
        after.minus(before)
    } else {
        Conserved::from_fn(gain)
    };
    let moved = before.density * (carried + resting);
    let mut worst = Worst {
        residual: ratio(change.density, before.density, mass + moved),
        equation: 0,
    };
    worst.note(
        D + 1,
        ratio(
            change.energy,
            before.energy.abs() + enthalpy,
            fma(enthalpy, carried + resting, energy),
        ),
    );
    let pushed = before.density * fma(carried, speed, resting * signal);
    worst.note(
        1,
        ratio(
            magnitude(change.momentum),
            before.density * (sound_speed + speed),
            momentum + pushed,
        ),
    );

    for index in 0..flow.transported() {
        let value = flow.per_mass(clock, level, cell, index);
        let (typical, amount, turnover) = match index.checked_sub(flow.state.species) {
            None => (max(value, TRACE), 1.0, 0.0),
            Some(variable) if variable < flow.turbulence_variables() => {
                let scale = flow.turbulence(Term::Scale, variable, cell);
                (
                    scale,
                    scale,
                    volume * flow.turbulence(Term::Turnover, variable, cell),
                )
            }
            // A scalar has any sign and unit.
            Some(_) => (max(value.abs(), TRACE), max(value.abs(), 1.0), 0.0),
        };
        let (own, mut size) = (before.density * value, moved * typical + turnover);
        faces.for_each(
            #[inline(always)]
            |face| {
                let volume = dot(velocity, flow.mesh.faces.area::<D>(face.face(), 0));
                size += fma(-volume, own, flow.flux(D + 2 + index, face.face())).abs();
            },
        );
        let change = if rates.is_empty() {
            fma(
                after.density,
                flow.per_mass(clock, level ^ 1, cell, index),
                -own,
            )
        } else {
            gain(D + 2 + index)
        };
        worst.note(D + 2 + index, ratio(change, before.density * amount, size));
    }
    worst
}

/// A norm that takes no squares, which could overflow.
#[inline(always)]
fn magnitude<const D: usize>(vector: [f64; D]) -> f64 {
    let mut sum = 0.0;
    for component in vector {
        sum += component.abs();
    }
    sum
}

/// Ends the run, and drops the attempt, if the state that it started from has converged.
#[inline(always)]
pub fn judge_residual(arguments: &ResidualArguments, team: Team) {
    let flow = &arguments.flow;
    let (mut clock, is_a_look) = (flow.state.clock.get(0), flow.state.stage == Stage::Observe);
    if !team.is_root() || !(clock.is_running() || is_a_look) {
        return;
    }
    let squares = sum::value(&arguments.sum.get_many::<LIMBS>(0));
    arguments.sum.set_many(0, [0; LIMBS]);
    // A cell that fails keeps its state, and a repeated step has other fluxes.
    let is_sound =
        flow.state.counters.get(counter::FAILED_CELL) == u64::MAX && clock.is_between_steps();
    clock.residual = if is_sound {
        sqrt(squares / arguments.total_cells)
    } else {
        1.0
    };
    if clock.has_converged() && !is_a_look {
        (clock.status, clock.dt) = (Status::Finished, clock.dt_before);
        flow.state
            .counters
            .set(counter::TROUBLED_EVER, clock.troubled_before);
    }
    flow.state.clock.set(0, clock);
}
