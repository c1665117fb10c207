//! Shows how far a run has come and how long it has left.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::{is_silent, note};
use crate::simulation::Progress;

const BAR_STEPS: u64 = 1000;
/// Without a terminal, a plain line is written this often.
const LINE_INTERVAL: Duration = Duration::from_secs(10);

pub struct ProgressDisplay {
    bar: ProgressBar,
    start: Instant,
    /// The share that was done before a restart.
    done_at_start: f64,
    last_line: Instant,
}

impl ProgressDisplay {
    pub fn new(progress: &Progress) -> Self {
        let style =
            ProgressStyle::with_template("{bar:24} {wide_msg}").expect("the template is valid");
        let bar = if is_silent() {
            ProgressBar::hidden()
        } else {
            ProgressBar::new(BAR_STEPS)
        };
        Self {
            bar: bar.with_style(style),
            done_at_start: progress.share_done,
            start: Instant::now(),
            last_line: Instant::now(),
        }
    }

    /// Lets something else be written.
    pub fn above(&self, write: impl FnOnce()) {
        self.bar.suspend(write);
    }

    pub fn show(&mut self, progress: &Progress) {
        let done = progress.share_done;
        let left = Duration::try_from_secs_f64(
            self.start.elapsed().as_secs_f64() * (1.0 - done) / (done - self.done_at_start),
        )
        .map_or("unknown time".into(), |left| {
            HumanDuration(left).to_string()
        });
        let loads = progress
            .loads
            .map_or(String::new(), |[lift, drag, moment]| {
                format!("cl = {lift:.5}  cd = {drag:.6}  cm = {moment:.5}  ")
            });
        let state = if let Some(residual) = progress.residual {
            format!("residual = {residual:.2e}  {loads}at most ")
        } else {
            format!(
                "t = {:.4e}  dt = {:.2e}  {loads}",
                progress.time, progress.dt
            )
        };
        let line = format!(
            "{:3.0}%  step {}  {state}{left} left",
            100.0 * done,
            progress.step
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

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
