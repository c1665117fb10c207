//! The integrator's kernel. A team tries one step in all its cells at once, and puts the next cell
//! of the queue in the place of each that finishes.

use eider_core::number::Number;
use eider_core::parallel::{Team, TeamShape, VECTOR_WIDTH, WARP, run_inlay};

use crate::ReactorArguments;
use crate::control::{Control, Phase};
use crate::queue;
use crate::rodas::{self, Attempt};
use crate::wide::{Wide, each};
use crate::work::{Column, Work, pitch};

type Controls = [Control; VECTOR_WIDTH];

/// The slots that hold the stages' solutions, for each unknown.
pub const KEPT_STAGES: u32 = rodas::STAGES - 1;
/// The host sets the lanes and the scratch to suit the mechanism. An item is a team.
pub const REACT_SHAPE: TeamShape = TeamShape {
    items: 1,
    ..TeamShape::THREADS.with_registers(128)
};

/// Each thread has a cell to itself. The host sets the scratch.
pub const COMPILED_SHAPE: TeamShape = TeamShape {
    lanes: WARP,
    items: 1,
    ..TeamShape::THREADS.narrow()
};

/// It reads the mechanism from tables. The slots are in the team's scratch if they fit, and
/// otherwise in the device's memory.
#[inline(always)]
pub fn react<const IS_IN_SCRATCH: bool>(arguments: &ReactorArguments, team: Team) {
    let system = &arguments.system;
    let (slots, columns, parts) = (system.slots.count, arguments.columns, arguments.parts);
    let work = if IS_IN_SCRATCH {
        Column::in_scratch(team, slots, columns, parts)
    } else {
        let words = pitch(slots) * columns as usize * VECTOR_WIDTH;
        Column::in_memory(
            team,
            arguments.memory.part(team.index * words, words),
            columns,
            parts,
        )
    };
    system.prepare(work);
    integrate(
        arguments,
        team,
        work,
        #[inline(always)]
        |mut attempt, control| {
            attempt.try_step(system, work, |[temperature, rate]| {
                if control.phase == Phase::Running {
                    record(arguments, control, [temperature.0[0], rate.0[0]]);
                }
            });
            attempt
        },
    );
}

/// Its inlay is the step of [`react`], traced for one mechanism. It keeps no trace of the steps.
#[inline(always)]
pub fn react_compiled(arguments: &ReactorArguments, team: Team) {
    let work = Column::in_scratch(team, arguments.system.slots.ticket + 1, WARP as u32, 1);
    integrate(
        arguments,
        team,
        work,
        #[inline(always)]
        |attempt, _| {
            attempt.store(&arguments.system.slots, work);
            // SAFETY: the host traced it for these slots.
            unsafe { run_inlay(work.memory) };
            Attempt::load(&arguments.system.slots, work)
        },
    );
}

/// `try_step` is also given the first cell's control.
#[inline(always)]
fn integrate(
    arguments: &ReactorArguments,
    team: Team,
    work: Column,
    try_step: impl Fn(Attempt<Wide>, &Control) -> Attempt<Wide>,
) {
    let mut controls = [Control::IDLE; VECTOR_WIDTH];
    loop {
        if work.is_root() {
            take_cells(arguments, &controls, work);
        }
        if !team.any(work.is_root() && work.get(arguments.system.slots.ticket).may_be_above(-1.0)) {
            return;
        }
        for lane in 0..VECTOR_WIDTH {
            start(arguments, &mut controls[lane], lane, work);
        }
        let tolerance =
            |kind: usize| each!(|lane| controls[lane].tolerances(&arguments.tolerances)[kind]);
        let attempt = Attempt {
            step: each!(|lane| controls[lane].step),
            rest: each!(|lane| controls[lane].span - controls[lane].time),
            relative_tolerance: tolerance(0),
            absolute_tolerance: tolerance(1),
            inverse_size: 0.0.into(),
            error: 0.0.into(),
        };
        let Attempt { step, error, .. } = try_step(attempt, &controls[0]);
        let is_accepted = each!(|lane| {
            let control = &mut controls[lane];
            control.step = step.0[lane];
            f64::from(
                control.phase == Phase::Running
                    && control.judge(error.0[lane], &arguments.tolerances),
            )
        });
        accept(arguments, is_accepted, work);
        for lane in 0..VECTOR_WIDTH {
            hand_in(arguments, &mut controls[lane], lane, work);
        }
    }
}

#[inline(always)]
fn record(arguments: &ReactorArguments, control: &Control, [temperature, rate]: [f64; 2]) {
    let place = control.accepted as usize;
    if place + 1 < arguments.trace.len() {
        arguments
            .trace
            .set(place, [control.time, temperature, rate]);
        arguments.trace.set(place + 1, [-1.0; 3]);
    }
}

#[inline(always)]
fn take_cells(arguments: &ReactorArguments, controls: &Controls, work: Column) {
    for lane in 0..VECTOR_WIDTH {
        if controls[lane].phase == Phase::Idle {
            work.set_lane(
                arguments.system.slots.ticket,
                lane,
                queue::take(arguments).map_or(-1.0, f64::from),
            );
        }
    }
}

/// Reads in a new cell, or one that starts again.
#[inline(always)]
fn start(arguments: &ReactorArguments, control: &mut Control, lane: usize, work: Column) {
    let (batch, slots) = (&arguments.batch, &arguments.system.slots);
    if control.phase == Phase::Idle {
        let ticket = work.get_lane(slots.ticket, lane);
        if ticket < 0.0 {
            *control = Control::IDLE;
            control.phase = Phase::Retired;
            for unknown in work.tasks(slots.unknowns()) {
                work.set_lane(slots.accepted + unknown, lane, f64::NAN);
            }
            return;
        }
        let cell = ticket as u32;
        *control = Control::new(
            cell,
            batch.spans.get(cell as usize),
            batch.steps.get(cell as usize),
        );
    }
    if control.phase != Phase::Starting {
        return;
    }
    let (cell, mut density, mut total) = (control.cell as usize, 0.0, 0.0);
    for species in 0..slots.species as usize {
        density += arguments.density(species, cell);
        total += arguments.concentration(species, cell);
    }
    (control.phase, control.density) = (Phase::Running, density);
    for unknown in work.tasks(slots.unknowns()) {
        let value = if unknown < slots.species {
            arguments.concentration(unknown as usize, cell)
        } else if unknown == slots.species {
            total
        } else {
            batch.temperatures.get(cell)
        };
        work.set_lane(slots.accepted + unknown, lane, value);
    }
}

#[inline(always)]
fn accept(arguments: &ReactorArguments, is_accepted: Wide, work: Column) {
    let slots = &arguments.system.slots;
    for unknown in work.tasks(slots.unknowns()) {
        let slot = slots.accepted + unknown;
        work.set(
            slot,
            is_accepted.if_above(0.0, work.get(unknown), work.get(slot)),
        );
    }
}

/// Writes out a cell that is done or has failed.
#[inline(always)]
fn hand_in(arguments: &ReactorArguments, control: &mut Control, lane: usize, work: Column) {
    if !matches!(control.phase, Phase::Done | Phase::Failed) {
        return;
    }
    let (batch, slots, cell) = (
        &arguments.batch,
        &arguments.system.slots,
        control.cell as usize,
    );
    for unknown in work.tasks(slots.unknowns()) {
        // The total is of no more use, so the step takes its row.
        let value = if unknown == slots.species {
            control.step
        } else {
            work.get_lane(slots.accepted + unknown, lane)
        };
        arguments
            .results
            .set(unknown as usize * batch.stride + cell, value);
    }
    if work.is_root() {
        batch.costs.set(cell, control.cost);
        batch
            .failures
            .set(cell, u32::from(control.phase == Phase::Failed));
    }
    control.phase = Phase::Idle;
}
