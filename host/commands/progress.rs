//! Shows how far a run has come and how long it has left.

use std::time::{Duration, Instant};

use eider_device::clock::Clock;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::{is_silent, note};

const BAR_STEPS: u64 = 1000;
/// Without a terminal, a plain line is written this often.
const LINE_INTERVAL: Duration = Duration::from_secs(10);

pub struct Progress {
    bar: ProgressBar,
    start: Instant,
    /// The share that was done before a restart.
    done_at_start: f64,
    last_line: Instant,
}

impl Progress {
    pub fn new(clock: &Clock) -> Self {
        let style =
            ProgressStyle::with_template("{bar:24} {wide_msg}").expect("the template is valid");
        let bar = if is_silent() {
            ProgressBar::hidden()
        } else {
            ProgressBar::new(BAR_STEPS)
        };
        Self {
            bar: bar.with_style(style),
            done_at_start: share_done(clock),
            start: Instant::now(),
            last_line: Instant::now(),
        }
    }

    pub fn show(&mut self, clock: &Clock) {
        let done = share_done(clock);
        let left = Duration::try_from_secs_f64(
            self.start.elapsed().as_secs_f64() * (1.0 - done) / (done - self.done_at_start),
        )
        .map_or("unknown time".into(), |left| {
            HumanDuration(left).to_string()
        });
        let state = if clock.is_steady() {
            format!("residual = {:.2e}  at most", clock.residual)
        } else {
            format!("t = {:.4e}  dt = {:.2e} ", clock.time, clock.dt)
        };
        let line = format!(
            "{:3.0}%  step {}  {state} {left} left",
            100.0 * done,
            clock.step
        );
        if !self.bar.is_hidden() {
            self.bar.set_position((done * BAR_STEPS as f64) as u64);
            self.bar.set_message(line);
        } else if self.last_line.elapsed() >= LINE_INTERVAL {
            self.last_line = Instant::now();
            note(line);
        }
    }
}

fn share_done(clock: &Clock) -> f64 {
    (clock.time / clock.end).max(clock.step as f64 / clock.last_step as f64)
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
