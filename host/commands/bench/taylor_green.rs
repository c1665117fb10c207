//! The answer of the Taylor-Green vortex at Re 1600: the peaks of its enstrophy and of its dissipation.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::error::Result;
use crate::solver::{Solver, observe};

/// From the spectral simulation of van Rees and others (2011).
const ENSTROPHY: f64 = 10.2861;
const DISSIPATION: f64 = 0.0128575;
/// Dissipation is the fall of the kinetic energy over this time, which evens out the ripple that sound leaves.
const WINDOW: f64 = 0.2;
const STEPS_BETWEEN_SAMPLES: u64 = 16;

#[derive(Serialize)]
pub struct Peaks {
    enstrophy: f64,
    dissipation: f64,
    enstrophy_error: f64,
    dissipation_error: f64,
}

/// Means over the mass, whose density is 1 on average.
struct Sample {
    time: f64,
    energy: f64,
    enstrophy: f64,
}

impl Sample {
    fn take(solver: &dyn Solver) -> Result<Self> {
        let columns = observe(solver)?;
        let column = |wanted| {
            columns
                .iter()
                .find(|(name, _)| name == wanted)
                .map_or(f64::NAN, |&(_, value)| value)
        };
        Ok(Self {
            time: solver.clock().time,
            energy: column("kinetic_energy") / column("mass"),
            enstrophy: column("enstrophy") / column("mass"),
        })
    }
}

impl Peaks {
    pub fn find(solver: &mut dyn Solver) -> Result<Self> {
        let mut samples = vec![Sample::take(solver)?];
        while solver.clock().is_running() {
            solver.advance(STEPS_BETWEEN_SAMPLES)?;
            solver.check_for_failure()?;
            samples.push(Sample::take(solver)?);
        }
        Ok(Self::of(&samples))
    }

    fn of(samples: &[Sample]) -> Self {
        let fall = |start: &Sample| {
            let end = samples.get(samples.partition_point(|end| end.time < start.time + WINDOW))?;
            Some((start.energy - end.energy) / (end.time - start.time))
        };
        let dissipation = samples.iter().filter_map(fall).fold(0.0, f64::max);
        let enstrophy = samples
            .iter()
            .map(|sample| sample.enstrophy)
            .fold(0.0, f64::max);
        Self {
            enstrophy,
            dissipation,
            enstrophy_error: (enstrophy / ENSTROPHY - 1.0).abs(),
            dissipation_error: (dissipation / DISSIPATION - 1.0).abs(),
        }
    }
}

impl Display for Peaks {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "peak enstrophy {:.3}, off by {:.1}%; peak dissipation {:.6}, off by {:.1}%",
            self.enstrophy,
            100.0 * self.enstrophy_error,
            self.dissipation,
            100.0 * self.dissipation_error
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_peaks_of_known_curves_are_found() {
        let sample = |time: f64| Sample {
            time,
            energy: 0.1 - 0.9 * DISSIPATION * (time - 9.0).atan(),
            enstrophy: 1.2 * ENSTROPHY / (1.0 + (time - 8.0).powi(2)),
        };
        let peaks = Peaks::of(&Vec::from_iter(
            (0..400).map(|index| sample(0.025 * f64::from(index))),
        ));
        assert!((peaks.enstrophy_error - 0.2).abs() < 1e-12);
        assert!((peaks.dissipation_error - 0.103).abs() < 1e-3);
    }
}
