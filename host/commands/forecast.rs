//! A case's wall time, from the pace of its first steps.

use std::fmt::{self, Display};
use std::time::{Duration, Instant};

use indicatif::HumanDuration;
use serde::Serialize;

use crate::backend::Device;
use crate::case::Case;
use crate::error::Result;
use crate::solver::Solver;

/// Twice as many steps are timed again until they take this long.
const ENOUGH_SECONDS: f64 = 0.05;
const MOST_TIMED_STEPS: u64 = 64;

#[derive(Serialize)]
pub struct Forecast {
    device: String,
    /// If every step is as long as the first.
    steps: u64,
    ms_per_step: f64,
    wall_seconds: f64,
    #[serde(skip)]
    may_converge: bool,
}

impl Forecast {
    /// There is none if the steps are implicit, as their cost varies a hundredfold, or if the first ones fail.
    /// The solver is left at its start.
    pub fn new(case: &Case, solver: &mut dyn Solver, device: &Device) -> Result<Option<Self>> {
        if case.is_implicit() || !solver.clock().is_running() {
            return Ok(None);
        }
        let (mut attempts, mut first_dt) = (1, None);
        let per_step = loop {
            let (start, before) = (Instant::now(), solver.clock().attempt);
            solver.advance(attempts)?;
            let (seconds, clock) = (start.elapsed().as_secs_f64(), solver.clock());
            // The very first step also brings the arrays into memory.
            let is_enough = first_dt.is_some() && seconds > ENOUGH_SECONDS;
            first_dt.get_or_insert(clock.dt);
            if is_enough || attempts == MOST_TIMED_STEPS || !clock.is_running() {
                break seconds / clock.attempt.saturating_sub(before).max(1) as f64;
            }
            attempts *= if seconds > ENOUGH_SECONDS { 1 } else { 2 };
        };
        let (clock, has_failed) = (*solver.clock(), solver.check_for_failure().is_err());
        solver.reset()?;
        let steps = clock
            .last_step
            .min((clock.end / first_dt.unwrap_or(0.0)).ceil() as u64);
        Ok((!has_failed).then(|| Self {
            device: device.name(),
            steps,
            ms_per_step: 1e3 * per_step,
            wall_seconds: per_step * steps as f64,
            may_converge: clock.is_steady(),
        }))
    }
}

impl Display for Forecast {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let time = match Duration::try_from_secs_f64(self.wall_seconds) {
            Ok(time) if self.wall_seconds > 100.0 => HumanDuration(time).to_string(),
            _ => format!("{:.1} s", self.wall_seconds),
        };
        let how = if self.may_converge {
            "at most"
        } else {
            "about"
        };
        write!(
            formatter,
            "wall time: {how} {time} on {}, for {} steps of {:.3} ms",
            self.device, self.steps, self.ms_per_step
        )
    }
}
