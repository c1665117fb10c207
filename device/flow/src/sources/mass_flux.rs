//! A uniform force that holds the mean of rho u along a direction, and the kernels that find it.
//!
//! In each stage the force cancels whatever else pushes on the gas, so it follows from the state
//! alone. What the mean then lacks, at the start or by steps that do not conserve, is made up at once.

use eider_core::gas::Conserved;
use eider_core::math::{Vector, dot, leading, scale};
use eider_core::parallel::{Team, View};
use eider_core::sum::{self, LIMBS, PartialSum};

use super::{Source, SourceCell, Term};
use crate::Flow;

/// A smaller share of the flux is left lacking, so that making it up twice changes no bit.
const SLACK: f64 = 1e-13;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct MassFlux {
    /// A unit vector.
    pub direction: Vector,
    pub size: f64,
}

impl Term for MassFlux {
    #[inline(always)]
    fn add<const D: usize>(self, at: &SourceCell<D>, residual: Conserved<D>) -> Conserved<D> {
        let force = at.flow.model.sources.driving_force.get(0);
        at.pushed(residual, scale(force, leading(self.direction)))
    }

    fn changes(self, variable: usize, dimension: usize) -> bool {
        variable > dimension || variable > 0 && self.direction[variable - 1] != 0.0
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct DriveArguments {
    pub flow: Flow,
    pub held: MassFlux,
    /// That of the whole mesh.
    pub volume: f64,
    /// Three exact sums, which are zero at the start.
    pub sums: View<u64>,
    /// One number: the speed that all the gas is to gain.
    pub shortfall: View<f64>,
    /// Whether that is for the state that a step has made, or else for the solution.
    pub is_in_step: bool,
}

impl DriveArguments {
    #[inline(always)]
    fn sum(&self, index: usize) -> PartialSum {
        PartialSum::new(self.sums.part(index * LIMBS, LIMBS))
    }

    #[inline(always)]
    fn take(&self, index: usize) -> f64 {
        let value = sum::value(&self.sums.get_many::<LIMBS>(index * LIMBS));
        self.sums.set_many(index * LIMBS, [0; LIMBS]);
        value
    }

    #[inline(always)]
    fn level(&self) -> Option<usize> {
        let clock = self.flow.state.running_clock()?;
        Some(clock.level ^ usize::from(self.is_in_step))
    }
}

/// It follows the fluxes through the boundaries.
#[inline(always)]
pub fn sum_pushes<const D: usize>(arguments: &DriveArguments, team: Team) {
    let (flow, direction) = (&arguments.flow, leading::<D>(arguments.held.direction));
    let Some((clock, states)) = flow.state.stage_input::<D>() else {
        return;
    };
    let (faces, terms) = (&flow.mesh.faces, flow.model.sources.terms);
    let (mut total, mut sizes, mut momentum) =
        (arguments.sum(0), arguments.sum(1), arguments.sum(2));
    for number in team.local_range(flow.boundaries.faces.len()) {
        let face = faces.interior + number;
        if (faces.cells.get(face)[0] as usize) < flow.mesh.cells.owned {
            let flux = core::array::from_fn(|axis| flow.flux(1 + axis, face));
            total.add(-dot(flux, direction));
            sizes.add(dot(flux, direction).abs());
        }
    }
    for cell in team
        .local_range(usize::from(terms.len() > 1 || flow.model.is_implicit) * flow.mesh.cells.owned)
    {
        let (at, mut gain) = (
            SourceCell {
                flow,
                clock: &clock,
                cell,
                mean: states.get::<D>(cell),
            },
            Conserved::ZERO,
        );
        for index in 0..terms.len() {
            match terms.get(index) {
                Source::MassFlux(_) => {}
                term => gain = term.add(&at, gain),
            }
        }
        total.add(dot(gain.momentum, direction));
        momentum.add(at.volume() * dot(at.mean.momentum, direction));
    }
    total.flush();
    sizes.flush();
    momentum.flush();
}

#[inline(always)]
pub fn find_driving_force(arguments: &DriveArguments, team: Team) {
    if team.is_root() {
        let (push, size, momentum) = (arguments.take(0), arguments.take(1), arguments.take(2));
        // Without a pull towards the flux that is wanted, any flux would solve Newton's equations.
        let lack = if arguments.flow.model.is_implicit {
            1.0 - momentum / (arguments.held.size * arguments.volume)
        } else {
            0.0
        };
        let force = (lack * size - push) / arguments.volume;
        arguments.flow.model.sources.driving_force.set(0, force);
    }
}

#[inline(always)]
pub fn sum_mass_flux<const D: usize>(arguments: &DriveArguments, team: Team) {
    let (flow, Some(level)) = (&arguments.flow, arguments.level()) else {
        return;
    };
    let (mut momentum, mut mass) = (arguments.sum(0), arguments.sum(1));
    for cell in team.local_range(flow.mesh.cells.owned) {
        let (state, volume) = (
            flow.state.level::<D>(level).get::<D>(cell),
            flow.mesh.cells.volumes.get(cell),
        );
        momentum.add(volume * dot(state.momentum, leading(arguments.held.direction)));
        mass.add(volume * state.density);
    }
    momentum.flush();
    mass.flush();
}

#[inline(always)]
pub fn find_shortfall(arguments: &DriveArguments, team: Team) {
    if team.is_root() {
        let wanted = arguments.held.size * arguments.volume;
        let (lack, mass) = (wanted - arguments.take(0), arguments.take(1));
        let is_short = lack.abs() > SLACK * wanted && mass > 0.0;
        (arguments.shortfall).set(0, if is_short { lack / mass } else { 0.0 });
    }
}

#[inline(always)]
pub fn restore_mass_flux<const D: usize>(arguments: &DriveArguments, team: Team) {
    let (flow, speed) = (&arguments.flow, arguments.shortfall.get(0));
    let (Some(level), true) = (arguments.level(), speed != 0.0) else {
        return;
    };
    for cell in team.items(flow.mesh.cells.owned) {
        flow.accelerate::<D>(level, cell, scale(speed, leading(arguments.held.direction)));
    }
}
