//! The integrator's kernel. A team tries one step in all its cells at once, and puts the next cell
//! of the queue in the place of each that finishes.

use eider_core::parallel::{Team, TeamShape, VECTOR_WIDTH};

use crate::ReactorArguments;
use crate::control::{Control, Phase};
use crate::queue;
use crate::rodas::{self, Controls};
use crate::wide::{Wide, each};
use crate::work::Work;

/// The slots that hold the stages' solutions, for each unknown.
pub const KEPT_STAGES: u32 = rodas::STAGES - 1;
/// The host sets the lanes and the scratch to suit the mechanism. An item is a team.
pub const REACT_SHAPE: TeamShape = TeamShape {
    items: 1,
    ..TeamShape::THREADS.with_registers(128)
};

/// The slots are in the team's scratch if they fit, and otherwise in the device's memory.
#[inline(always)]
pub fn react<const IS_IN_SCRATCH: bool>(arguments: &ReactorArguments, team: Team) {
    let slots = &arguments.system.slots;
    let words = slots.count as usize * arguments.columns as usize * VECTOR_WIDTH;
    let memory = if IS_IN_SCRATCH {
        team.scratch
    } else {
        arguments.memory.part(team.index * words, words)
    };
    let work = Work::new(team, memory, arguments.columns, arguments.parts);
    let mut controls = [Control::IDLE; VECTOR_WIDTH];
    arguments.system.prepare(work);
    loop {
        if work.is_root() {
            take_cells(arguments, &controls, work);
        }
        work.barrier();
        if !work.any_in_team(slots.ticket) {
            return;
        }
        for lane in 0..VECTOR_WIDTH {
            start(arguments, &mut controls[lane], lane, work);
        }

        let errors = rodas::try_step(arguments, &mut controls, work);
        let is_accepted = each!(|lane| {
            let control = &mut controls[lane];
            f64::from(
                control.phase == Phase::Running
                    && control.judge(errors.0[lane], &arguments.tolerances),
            )
        });
        accept(arguments, is_accepted, work);
        for lane in 0..VECTOR_WIDTH {
            hand_in(arguments, &mut controls[lane], lane, work);
        }
    }
}

#[inline(always)]
fn take_cells(arguments: &ReactorArguments, controls: &Controls, work: Work) {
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
fn start(arguments: &ReactorArguments, control: &mut Control, lane: usize, work: Work) {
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
fn accept(arguments: &ReactorArguments, is_accepted: Wide, work: Work) {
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
fn hand_in(arguments: &ReactorArguments, control: &mut Control, lane: usize, work: Work) {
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
