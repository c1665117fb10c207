//! Traces the integrator's step for one mechanism, so that a GPU reads no table and keeps a cell in registers.

use std::sync::Arc;

use eider_chemistry::react::COMPILED_SHAPE;
use eider_chemistry::rodas::{Attempt, STAGES, combine_stages};
use eider_chemistry::system::System;
use eider_chemistry::work::{Work, pitch};

use super::Mechanism;
use super::plan::Plan;
use crate::backend::Device;
use crate::backend::trace::{Block, Trace, Traced, Tracer};
use crate::error::Result;
use crate::ranks::World;

/// About 15 species. More would spill most of a cell to memory, and `ptxas` takes over 100 s for
/// GRI-Mech.
const MOST_SLOTS: u32 = 800;

impl Work<Traced> for &Tracer {
    fn get(self, slot: u32) -> Traced {
        self.load(slot)
    }

    fn set(self, slot: u32, value: Traced) {
        self.store(slot, value);
    }
}

pub fn is_worthwhile(plan: &Plan) -> bool {
    plan.slots.count <= MOST_SLOTS
}

/// That of `react_compiled`, and the words of scratch that a team needs.
pub fn inlay(plan: &Plan, mechanism: &Mechanism) -> Result<(Arc<str>, usize)> {
    let tables = plan.upload(mechanism, 1, &Device::cpu(&World::alone()))?;
    // SAFETY: the tables live to the end, and a tracer has every slot.
    let step = trace_step(&unsafe { tables.on_host() });
    Ok((
        step.to_ptx().into(),
        pitch(step.words) * COMPILED_SHAPE.lanes,
    ))
}

/// Stages share their blocks, which then fit a GPU's cache of instructions.
pub fn trace_step(system: &System) -> Trace {
    let slots = &system.slots;
    let block = |phase: &dyn Fn(&mut Attempt<Traced>, &Tracer)| {
        Block::trace(|tracer| {
            system.prepare(tracer);
            let mut attempt = Attempt::load(slots, tracer);
            phase(&mut attempt, tracer);
            attempt.store(slots, tracer);
        })
    };
    let mut blocks = vec![
        block(&|attempt, work| {
            combine_stages(slots, 0, work);
            attempt.find_right_side(system, true, work, |_| {});
        }),
        block(&|attempt, work| attempt.find_right_side(system, false, work, |_| {})),
        block(&|_, work| system.solution.run(work)),
        block(&|attempt, work| attempt.finish(system, work)),
    ];
    let [first_right_side, right_side, solution, finish] = [0, 1, 2, 3];
    let mut order = vec![first_right_side, solution];
    for stage in 1..STAGES {
        order.extend([blocks.len(), right_side, solution]);
        blocks.push(block(&|_, work| combine_stages(slots, stage, work)));
    }
    order.push(finish);
    Trace::new(blocks, order, slots.ticket + 1)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::chemistry::samples;

    #[derive(Clone, Copy)]
    struct Plain<'a>(&'a [Cell<f64>]);

    impl Work<f64> for Plain<'_> {
        fn get(self, slot: u32) -> f64 {
            self.0[slot as usize].get()
        }

        fn set(self, slot: u32, value: f64) {
            self.0[slot as usize].set(value);
        }
    }

    #[test]
    fn a_traced_step_has_the_bits_of_one_from_tables() {
        for mechanism in [
            samples::hydrogen(),
            samples::forms(),
            samples::chains(12, 40),
        ] {
            let (mechanism, device) = (mechanism.unwrap(), Device::cpu(&World::alone()));
            let tables = Plan::new(&mechanism, 1e-12)
                .unwrap()
                .upload(&mechanism, 1, &device)
                .unwrap();
            // SAFETY: the tables live to the end, and every slot is checked.
            let system = unsafe { tables.on_host() };
            let (slots, trace, mut finite) = (system.slots, trace_step(&system), 0);
            for seed in 0..40 {
                let share = |salt: u32| f64::from((seed + 1) * (2 * salt + 7919) % 101) / 101.0;
                let memory = vec![Cell::new(f64::NAN); slots.count as usize];
                let work = Plain(&memory);
                let amounts =
                    Vec::from_iter((0..slots.species).map(|salt| share(salt + 2).powi(6) * 1e-2));
                let rest = [amounts.iter().sum(), 400.0 + 2600.0 * share(0)];
                for (slot, &value) in (slots.accepted..).zip(amounts.iter().chain(&rest)) {
                    work.set(slot, value);
                }
                let mut attempt = Attempt {
                    step: f64::from(seed % 2) * 1e-12,
                    rest: 2e-12 * share(1) + 1e-13,
                    relative_tolerance: 1e-6,
                    absolute_tolerance: 1e-10,
                    inverse_size: 0.0,
                    error: 0.0,
                };
                attempt.store(&slots, work);
                system.prepare(work);
                let words = || Vec::from_iter((0..slots.ticket).map(|slot| work.get(slot)));
                let mut traced = words();
                trace.run(&mut traced);
                attempt.try_step(&system, work, |_| {});
                attempt.store(&slots, work);
                assert_eq!(format!("{traced:?}"), format!("{:?}", words()));
                finite += u32::from(attempt.error.is_finite());
            }
            assert!(finite > 30, "{finite}");
        }
    }
}
