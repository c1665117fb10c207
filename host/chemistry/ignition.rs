//! One reactor, followed through time by the flow's own kernels.

use super::{Mechanism, Reactor, Reactors, Settings};
use crate::backend::Device;
use crate::error::{Error, Result};

/// The starts that a cell may make, each with its allowance of steps.
const STARTS: usize = 3;

pub struct Ignition {
    pub end: Reactor,
    /// Accepted and rejected.
    pub steps: u32,
    /// The time, T and dT/dt at the start of each step and at the end.
    history: Vec<[f64; 3]>,
}

impl Ignition {
    pub fn new(
        mechanism: &Mechanism,
        settings: &Settings,
        start: &Reactor,
        device: &Device,
    ) -> Result<Self> {
        let reactors = Reactors::new(mechanism, settings, 1, device)?;
        let trace = device.zeroed(STARTS * settings.most_steps() as usize + 2)?;
        reactors.write(std::slice::from_ref(start))?;
        let program = device.prepare(reactors.traced_launches(1, trace.clone()))?;
        program.run()?;

        let steps = reactors.costs.read(0, 1)?[0];
        let mut history = trace.read(0, steps as usize + 1)?;
        history.truncate(history.iter().position(|row| row[0] < 0.0).unwrap_or(1));
        let [time, temperature, rate] = history[history.len() - 1];
        if reactors.failures.read(0, 1)?[0] != 0 {
            return Err(Error::run(format!(
                "the reactor failed after {steps} steps, at {time:.6e} s and {temperature:.1} K"
            ))
            .help("check that the mechanism suits this state; `eider mixture` shows its rates"));
        }
        let end = reactors.read(0)?;
        if end.span > time {
            // The slope that makes the last step a parabola.
            history.push([
                end.span,
                end.temperature,
                2.0 * (end.temperature - temperature) / (end.span - time) - rate,
            ]);
        }
        Ok(Self {
            end,
            steps,
            history,
        })
    }

    /// When the temperature first reaches this, from the cubic through the ends of the step.
    pub fn time_of(&self, temperature: f64) -> Option<f64> {
        let step = self
            .history
            .windows(2)
            .find(|step| step[1][1] >= temperature)?;
        let ([start, before, first_rate], [end, after, last_rate]) = (step[0], step[1]);
        let (size, rise) = (end - start, after - before);
        let at = |share: f64| {
            let bend =
                (1.0 - share) * (first_rate * size - rise) - share * (last_rate * size - rise);
            before + share * (rise + (1.0 - share) * bend)
        };
        let (mut low, mut high) = (0.0, 1.0);
        for _ in 0..f64::MANTISSA_DIGITS {
            let middle = 0.5 * (low + high);
            *(if at(middle) < temperature {
                &mut low
            } else {
                &mut high
            }) = middle;
        }
        Some(start + high * size)
    }

    /// When the temperature rises fastest, unless that is at either end.
    pub fn time_of_fastest_rise(&self) -> Option<f64> {
        let starts = &self.history[..self.history.len() - 1];
        let fastest = (0..starts.len())
            .max_by(|&first, &second| starts[first][2].total_cmp(&starts[second][2]))?;
        let [before, middle, after] = [
            *starts.get(fastest.checked_sub(1)?)?,
            starts[fastest],
            *starts.get(fastest + 1)?,
        ];
        // A parabola's slope in the middle of an interval is that of the chord.
        let chord = |from: [f64; 3], to: [f64; 3]| {
            (
                0.5 * (from[0] + to[0]),
                (to[2] - from[2]) / (to[0] - from[0]),
            )
        };
        let ((early, rising), (late, falling)) = (chord(before, middle), chord(middle, after));
        Some(early + (late - early) * rising / (rising - falling))
            .filter(|time| time.is_finite() && middle[2] > 0.0)
    }
}
