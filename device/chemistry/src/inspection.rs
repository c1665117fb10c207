//! The system at one state, for commands and tests to look into.

use std::vec::Vec;

use eider_core::parallel::{Team, TeamShape, View};

use crate::system::System;
use crate::tape::Tape;
use crate::wide::Wide;
use crate::work::{Column, Work};

pub struct Inspection {
    work: Column,
    /// Each reaction's forward and reverse rates of progress, in the kernel's order.
    pub progress: Vec<[f64; 2]>,
    /// dT/dt.
    pub heating: f64,
}

impl Inspection {
    /// The system's tables and `memory`, with `VECTOR_WIDTH` words a slot, must be the host's.
    pub fn new(
        system: &System,
        memory: View<f64>,
        concentrations: &[f64],
        temperature: f64,
    ) -> Self {
        let team = Team {
            index: 0,
            count: 1,
            shape: TeamShape::THREADS,
            scratch: memory.part(0, 0),
            has_wide_registers: false,
        };
        let (work, mut progress) = (Column::in_memory(team, memory, 1, 1), Vec::new());
        system.prepare(work);
        for (slot, &value) in (0..).zip(
            concentrations
                .iter()
                .chain(&[concentrations.iter().sum(), temperature]),
        ) {
            work.set(slot, Wide::from(value));
        }
        let temperature = system.evaluate(work, true, |_, rates| {
            progress.push(rates.map(|rate| rate.0[0]))
        });
        let heating = system.heating(&temperature, work, Some(Wide::from(0.0))).0[0];
        Self {
            work,
            progress,
            heating,
        }
    }

    pub fn run(&self, tape: &Tape) {
        tape.run(self.work);
    }

    pub fn get(&self, slot: u32) -> f64 {
        self.work.get_lane(slot, 0)
    }
}
