//! Body forces and heat, and a held mass flux.

use eider_core::fields::Fields;
use eider_core::math::{Vector, add_scaled, dot};
use eider_core::parallel::{Team, View, rolled};
use eider_core::sum::{self, LIMBS, PartialSum};

use crate::cells::fields_per_state;
use crate::storage::{Block, ordered_energy, row};

/// The three components of the force, and the heat.
pub const BODY_ROWS: usize = 4;
/// A smaller share of the flux is left lacking, so that making it up twice changes no bit.
const SLACK: f64 = 1e-13;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct BodyArguments {
    pub block: Block,
    /// The body's come after the states.
    pub fields: Fields,
    pub body: View<f64>,
}

#[inline(always)]
pub fn evaluate_body(arguments: &BodyArguments, team: Team) {
    let ((block, _, team), fields) = (&arguments.block.of_team(team), arguments.fields);
    let Some((clock, _)) = block.stage_input() else {
        return;
    };
    let (first, time) = (
        fields.states() * fields_per_state(fields),
        block.stage_time(&clock),
    );
    for number in team.items(block.cells()) {
        let place = block.place(number);
        for row in 0..rolled(BODY_ROWS) {
            let value = fields.value(first + row, block.centre(place), time);
            (arguments.body).set(row * block.length + block.cell(place), value);
        }
    }
}

/// The numbers that a drive keeps.
pub mod drive {
    /// What each cell is to gain.
    pub const GAIN: usize = 0;
    /// That of the last step, in unit volume.
    pub const FORCE: usize = 1;
    pub const COUNT: usize = 2;
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct DriveArguments {
    pub block: Block,
    /// A unit vector, and the mean of rho u along it that is held.
    pub direction: Vector,
    pub mass_flux: f64,
    pub base_cells: f64,
    /// Two exact sums, which are zero at the start.
    pub sums: View<u64>,
    pub numbers: View<f64>,
    /// After a step each cell gains the same momentum. At the start of a run each gains the same speed.
    pub is_in_step: bool,
}

impl DriveArguments {
    #[inline(always)]
    fn level(&self) -> Option<usize> {
        let clock = self.block.clock.get(0);
        clock
            .is_running()
            .then_some(clock.level ^ usize::from(self.is_in_step))
    }
}

#[inline(always)]
pub fn sum_mass_flux(arguments: &DriveArguments, team: Team) {
    let ((block, _, team), Some(level)) = (&arguments.block.of_team(team), arguments.level())
    else {
        return;
    };
    let (level, share) = (block.level(level), block.share_of_base());
    let sum = |index: usize| PartialSum::new(arguments.sums.part(index * LIMBS, LIMBS));
    let (mut momentum, mut mass) = (sum(0), sum(1));
    for number in team.local_range(block.cells()) {
        let cell = block.cell(block.place(number));
        momentum.add(share * dot(level.vector(row::MOMENTUM, cell), arguments.direction));
        mass.add(share * level.get(row::DENSITY, cell));
    }
    momentum.flush();
    mass.flush();
}

#[inline(always)]
pub fn find_shortfall(arguments: &DriveArguments, team: Team) {
    if !team.is_root() || arguments.level().is_none() {
        return;
    }
    let mean = |index: usize| {
        let total = sum::value(&arguments.sums.get_many::<LIMBS>(index * LIMBS));
        arguments.sums.set_many(index * LIMBS, [0; LIMBS]);
        total / arguments.base_cells
    };
    let (lack, density, numbers) = (arguments.mass_flux - mean(0), mean(1), arguments.numbers);
    if arguments.is_in_step {
        numbers.set(drive::GAIN, lack);
        numbers.set(drive::FORCE, lack / arguments.block.clock.get(0).dt);
    } else {
        let is_short = lack.abs() > SLACK * arguments.mass_flux;
        numbers.set(drive::GAIN, if is_short { lack / density } else { 0.0 });
    }
}

/// The pressure stays as it is.
#[inline(always)]
pub fn restore_mass_flux(arguments: &DriveArguments, team: Team) {
    let ((block, _, team), Some(level)) = (&arguments.block.of_team(team), arguments.level())
    else {
        return;
    };
    let gain = arguments.numbers.get(drive::GAIN);
    for number in team.items(if gain == 0.0 { 0 } else { block.cells() }) {
        let cell = block.cell(block.place(number));
        let mut contents = block.level(level).contents(cell);
        let (before, weight) = (
            ordered_energy(&contents).1,
            if arguments.is_in_step {
                1.0
            } else {
                contents.density
            },
        );
        contents.momentum = add_scaled(contents.momentum, weight * gain, arguments.direction);
        contents.energy += ordered_energy(&contents).1 - before;
        block.store(level, cell, &contents);
    }
}
