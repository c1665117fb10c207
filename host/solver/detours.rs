//! Steps that a run takes to look ahead, and then undoes. All here is collective.

use eider_core::clock::{Clock, Status};

use super::{Frame, Solver};
use crate::error::Result;
use crate::fields::Solution;

/// A place in a run to go back to.
pub struct Bookmark {
    clock: Clock,
    counters: Vec<u64>,
    /// There is no need of it after one step, which leaves its start in the other level of states.
    solution: Option<Solution>,
}

/// The state at the time of the pause, from a short step that the run itself does not take.
/// There is none if that step fails.
pub fn read_out_at_pause(solver: &mut dyn Solver, names: &[String]) -> Result<Option<Frame>> {
    let (paused, counters) = (*solver.clock(), solver.timekeeper().counters.read_all()?);
    if paused.pause_time <= paused.time {
        return Frame::of(solver, names).map(Some);
    }
    solver.timekeeper_mut().set(Clock {
        status: Status::Running,
        end: paused.pause_time,
        last_step: u64::MAX,
        pause_time: f64::INFINITY,
        is_aside: true,
        ..paused
    })?;
    while solver.clock().is_running() && solver.clock().step == paused.step {
        solver.advance(1)?;
    }
    let mut solution = None;
    if solver.clock().is_running() {
        // The step was halved, and the next would overwrite the run's own level of states.
        let halfway = *solver.clock();
        solver.timekeeper_mut().set(paused)?;
        solution = Some(solver.solution()?);
        solver.timekeeper_mut().set(halfway)?;
        while solver.clock().is_running() {
            solver.advance(1)?;
        }
    }
    let has_finished = solver.clock().status == Status::Finished;
    let values = has_finished.then(|| Frame::of(solver, names)).transpose()?;
    go_back(
        solver,
        &Bookmark {
            clock: paused,
            counters,
            solution,
        },
    )?;
    Ok(values)
}

/// It must be between steps.
pub fn bookmark(solver: &dyn Solver) -> Result<Bookmark> {
    Ok(Bookmark {
        clock: *solver.clock(),
        counters: solver.timekeeper().counters.read_all()?,
        solution: Some(solver.solution()?),
    })
}

/// Undoes every step since the bookmark.
pub fn go_back(solver: &mut dyn Solver, bookmark: &Bookmark) -> Result<()> {
    let attempt = solver.clock().attempt;
    let clock = Clock {
        attempt,
        first_attempt: attempt,
        ..bookmark.clock
    };
    if let Some(solution) = &bookmark.solution {
        solver.timekeeper_mut().set(clock)?;
        solver.resume(solution)?;
    }
    solver.timekeeper().counters.write(0, &bookmark.counters)?;
    solver.timekeeper_mut().set(clock)
}
