//! The heat that reactions release in many states, for output.

use eider_chemistry::inspection::Inspection;
use eider_core::parallel::{VECTOR_WIDTH, View};
use rayon::prelude::*;

use super::plan::Plan;
use super::{Mechanism, Settings};
use crate::backend::Device;
use crate::error::Result;
use crate::ranks::World;

impl Mechanism {
    /// In W/m³. `state` gives a temperature, and the density of each species.
    pub fn heat_release_rates(
        &self,
        settings: &Settings,
        count: usize,
        state: impl Fn(usize) -> (f64, Vec<f64>) + Sync,
    ) -> Result<Vec<f64>> {
        let (device, plan) = (
            &Device::cpu(&World::alone()),
            Plan::of_rates(self, settings.c_reg),
        );
        let (tables, masses) = (
            (plan.upload(self, 1, device)?, self.upload_thermo(device)?),
            self.molar_masses(),
        );
        // SAFETY: the tables live to the end, and are asked of the mechanism's species alone.
        let (system, thermo) = unsafe { (tables.0.on_host(), tables.1.on_host()) };
        let rate = |memory: &mut Vec<f64>, index: usize| {
            let (temperature, mut amounts) = state(index);
            if temperature < settings.frozen_below {
                return 0.0;
            }
            amounts
                .iter_mut()
                .zip(&masses)
                .for_each(|(amount, mass)| *amount /= mass);
            // SAFETY: it outlives the inspection, and has every slot of the plan.
            let memory = unsafe { View::new(memory.as_mut_ptr(), memory.len()) };
            let (inspection, enthalpies) = (
                Inspection::new(&system, memory, &amounts, temperature),
                thermo.enthalpies(temperature),
            );
            let released = |(species, mass): (usize, &f64)| {
                -inspection.get(plan.slots.production + species as u32)
                    * mass
                    * enthalpies.of(species)
            };
            masses.iter().enumerate().map(released).sum()
        };
        let memory = || vec![0.0; plan.slots.count as usize * VECTOR_WIDTH];
        Ok((0..count).into_par_iter().map_init(memory, rate).collect())
    }
}
