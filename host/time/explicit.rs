//! Explicit steps, each of which is one program that needs nothing of the host.

use eider_core::clock::{Stage, StageCoefficients};

use super::{Integrator, Timekeeper};
use crate::backend::{Device, Program, Timing, Work, in_range};
use crate::error::Result;

/// A scheme of two stages or more that needs two levels of states.
pub struct RungeKutta(&'static [StageCoefficients]);

/// Shu and Osher (1988).
pub const SSPRK3: RungeKutta = RungeKutta(&[
    StageCoefficients::EULER,
    StageCoefficients {
        weight: 0.25,
        time: 1.0,
    },
    StageCoefficients {
        weight: 2.0 / 3.0,
        time: 0.5,
    },
]);

impl RungeKutta {
    pub fn stages(&self) -> impl ExactSizeIterator<Item = (Stage, StageCoefficients)> {
        let last = self.0.len() - 1;
        self.0
            .iter()
            .enumerate()
            .map(move |(index, &coefficients)| match index {
                0 => (Stage::First, coefficients),
                _ if index < last => (Stage::Middle, coefficients),
                _ => (Stage::Last, coefficients),
            })
    }
}

pub struct Explicit(Box<dyn Program>);

impl Explicit {
    /// Collective, because NCCL makes its connections while a graph is captured.
    pub fn new(attempt: Vec<Work>, device: &Device) -> Result<Self> {
        device
            .world()
            .in_lockstep(|| device.prepare(attempt))
            .map(Self)
    }
}

impl Integrator for Explicit {
    fn advance(&self, time: &mut Timekeeper, attempts: u64) -> Result<()> {
        time.world.clone().in_lockstep(|| {
            in_range("steps", || (0..attempts).try_for_each(|_| self.0.run()))?;
            time.read()
        })
    }

    fn profile(&self, time: &mut Timekeeper) -> Result<Vec<Timing>> {
        time.world.clone().in_lockstep(|| {
            let timings = self.0.profile()?;
            time.read().map(|()| timings)
        })
    }
}
