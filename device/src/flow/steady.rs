//! Kernels that measure a steady run's residual, and stop the run when it is small.

use super::integrals::SumArguments;
use crate::clock::{Clock, Status, tally};
use crate::math::{dot, max, sqrt};
use crate::parallel::{Team, TeamShape};
use crate::sum::{self, LIMBS, PartialSum};

pub const RESIDUAL_SHAPE: TeamShape = TeamShape {
    items: 4 * TeamShape::THREADS.lanes,
    ..TeamShape::THREADS
};

/// Sums the squared relative change of every variable in the step just attempted. Density alone
/// would call a shear flow converged before it had started.
#[inline(always)]
pub fn sum_residual<const D: usize>(arguments: &SumArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, start)) = flow.stage_input::<D>() else {
        return;
    };
    let mut total = PartialSum::new(arguments.sums);
    for cell in team.share(flow.cells.owned) {
        let before = start.get::<D>(cell);
        let change = flow
            .level::<D>(clock.level ^ 1)
            .get::<D>(cell)
            .minus(before);
        let (density, energy) = (
            change.density / before.density,
            change.energy / before.energy,
        );
        let mut square = density * density
            + energy * energy
            + dot(change.momentum, change.momentum) / (before.density * before.energy);
        for species in 0..flow.mixture.species() {
            let fraction = |level: usize| flow.makeup(level, cell).fraction(species);
            let change = fraction(clock.level ^ 1) - fraction(clock.level);
            square += change * change;
        }
        total.add(square);
    }
    total.flush();
}

/// Comes just before `end_step`.
#[inline(always)]
pub fn judge_residual(arguments: &SumArguments, team: Team) {
    let flow = &arguments.flow;
    let clock = flow.clock.get(0);
    if !team.leads() || clock.status != Status::Running {
        return;
    }
    let residual = sqrt(sum::value(&arguments.sums.get_many::<LIMBS>(0)));
    arguments.sums.set_many(0, [0; LIMBS]);
    if flow.tallies.get(tally::FAILED_CELL) == u64::MAX {
        flow.clock.set(
            0,
            Clock {
                residual,
                largest_residual: max(residual, clock.largest_residual),
                ..clock
            },
        );
    }
}
