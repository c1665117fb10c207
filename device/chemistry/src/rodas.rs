//! One step of RODAS: a Rosenbrock method of order 4, with an embedded one of order 3, from section
//! VI.4 of Hairer and Wanner, "Solving Ordinary Differential Equations II".

use eider_core::number::Number;
use eider_core::parallel::rolled;

use crate::control::step_size;
use crate::system::{Slots, System};
use crate::work::Work;

pub const STAGES: u32 = 6;
const GAMMA: f64 = 0.25;
/// Each stage's weights of the stages before it, in its state and in its right side.
#[rustfmt::skip]
static WEIGHTS: [[f64; 2]; 15] = [
    [1.544, -5.6688],
    [0.946_678_528_081_582_6, -2.430_093_356_833_875], [0.255_701_169_898_328_4, -0.206_359_915_709_191_5],
    [3.314_825_187_068_521, -0.107_352_905_815_137_5], [2.896_124_015_972_201, -9.594_562_251_023_355],
    [0.998_641_913_997_781_7, -20.470_286_148_096_16],
    [1.221_224_509_226_641, 7.496_443_313_967_647], [6.019_134_481_288_629, -10.246_804_314_643_52],
    [12.537_083_329_320_87, -33.999_903_528_199_05], [-0.687_886_036_105_895, 11.708_908_932_061_6],
    [1.221_224_509_226_641, 8.083_246_795_921_522], [6.019_134_481_288_629, -7.981_132_988_064_893],
    [12.537_083_329_320_87, -31.521_594_328_743_71], [-0.687_886_036_105_895, 16.319_305_431_231_36],
    [1.0, -6.058_818_238_834_054],
];
/// A first step changes no species by more than about this many tolerances.
const FIRST_CHANGE: f64 = 1e3;

/// A try at one step from the accepted state, which leaves the new one as the state.
#[derive(Clone, Copy)]
pub struct Attempt<N> {
    /// The size to try. The first stage estimates one in place of zero.
    pub step: N,
    /// The time that is left.
    pub rest: N,
    pub relative_tolerance: N,
    /// As a partial density.
    pub absolute_tolerance: N,
    pub inverse_size: N,
    /// The mean square of the errors over their tolerances, or infinity. It starts from zero.
    pub error: N,
}

pub const ATTEMPT_SLOTS: usize = 6;

impl<N: Number> Attempt<N> {
    #[inline(always)]
    pub fn load(slots: &Slots, work: impl Work<N>) -> Self {
        let get = |index: u32| work.get(slots.attempt + index);
        Self {
            step: get(0),
            rest: get(1),
            relative_tolerance: get(2),
            absolute_tolerance: get(3),
            inverse_size: get(4),
            error: get(5),
        }
    }

    #[inline(always)]
    pub fn store(&self, slots: &Slots, work: impl Work<N>) {
        let values = [
            self.step,
            self.rest,
            self.relative_tolerance,
            self.absolute_tolerance,
            self.inverse_size,
            self.error,
        ];
        for index in 0..ATTEMPT_SLOTS {
            work.set(slots.attempt + index as u32, values[index]);
        }
    }

    /// The root gives the first stage's T and dT/dt to `observe`.
    #[inline(always)]
    pub fn try_step(&mut self, system: &System, work: impl Work<N>, observe: impl Fn([N; 2])) {
        for stage in 0..rolled(STAGES as usize) as u32 {
            combine_stages(&system.slots, stage, work);
            self.find_right_side(system, stage == 0, work, |found| {
                if stage == 0 {
                    observe(found);
                }
            });
            system.solution.run(work);
        }
        self.finish(system, work);
    }

    /// The first stage also factors the Jacobian. The root gives T and dT/dt to `observe`.
    #[inline(always)]
    pub fn find_right_side(
        &mut self,
        system: &System,
        is_first: bool,
        work: impl Work<N>,
        observe: impl FnOnce([N; 2]),
    ) {
        let slots = &system.slots;
        let temperature = system.evaluate(work, is_first, |_, _| {});
        self.error = temperature.value.if_above(0.0, self.error, f64::INFINITY);
        if is_first {
            if self.step.if_above(0.0, 0.0, 1.0).may_be_above(0.0) {
                self.step = self
                    .step
                    .if_above(0.0, self.step, self.first_step(system, work));
            }
            self.inverse_size = step_size(self.step, self.rest).inverse();
        }
        for unknown in work.tasks(slots.temperature()) {
            let right = slots.right + unknown;
            work.set(
                right,
                work.get(right)
                    .fma(self.inverse_size, work.get(slots.production + unknown)),
            );
        }
        if work.is_root() {
            let shift = is_first.then_some(self.inverse_size * (-1.0 / GAMMA));
            let (rate, right) = (
                system.heating(&temperature, work, shift),
                slots.right + slots.temperature(),
            );
            work.set(
                right,
                work.get(right).fma(self.inverse_size, rate) * work.get(slots.row_scale),
            );
            observe([temperature.value, rate]);
        }
        work.barrier();
        if is_first {
            system.factorisation.run(work);
        }
    }

    /// That of an unknown of this size.
    #[inline(always)]
    fn tolerance(&self, system: &System, unknown: u32, size: N) -> N {
        let relative = self.relative_tolerance * size;
        if unknown < system.slots.species {
            self.absolute_tolerance
                .fma(system.inverse_molar_masses.get(unknown as usize), relative)
        } else {
            relative
        }
    }

    #[inline(always)]
    fn first_step(&self, system: &System, work: impl Work<N>) -> N {
        // Its inverse is longer than any span.
        let mut fastest = N::from(crate::TINY);
        for species in 0..system.slots.species {
            let tolerance = self.tolerance(system, species, work.get(species));
            fastest = (work.get(system.slots.production + species).abs() * tolerance.inverse())
                .max(fastest);
        }
        (fastest.inverse() * FIRST_CHANGE).max(1e-20).min(self.rest)
    }

    /// The last stage's solution is both the last change and the error.
    #[inline(always)]
    pub fn finish(&mut self, system: &System, work: impl Work<N>) {
        let slots = &system.slots;
        for unknown in work.tasks(slots.unknowns()) {
            let (old, change) = (
                work.get(slots.accepted + unknown),
                work.get(slots.right + unknown),
            );
            let new = work.get(unknown) + change;
            let tolerance = self.tolerance(system, unknown, old.abs().max(new.abs()));
            // Falling further below zero is an error too.
            let error = (-(-old).max(0.0) - new).max(change.abs()) * tolerance.inverse();
            work.set(unknown, new);
            work.set(slots.right + unknown, error);
        }
        work.barrier();

        // The determinant changes sign when a step outruns a growing mode, such as a branching chain.
        // The method then damps the mode, and the error shows nothing while it is below the tolerance.
        let (mut sum, mut sign) = (self.error, N::from(-1.0));
        for unknown in 0..slots.unknowns() {
            let error = work.get(slots.right + unknown);
            sum = error.fma(error, sum);
            sign = work.get(slots.pivots + unknown).if_above(0.0, sign, -sign);
        }
        self.error = sign.if_above(
            0.0,
            sum * (1.0 / f64::from(slots.unknowns())),
            f64::INFINITY,
        );
    }
}

/// Keeps the last stage's solution. Sets this one's state, and h times what the earlier stages add
/// to its right side.
#[inline(always)]
pub fn combine_stages<N: Number>(slots: &Slots, stage: u32, work: impl Work<N>) {
    let first_weight = (stage * stage - stage) / 2;
    for unknown in work.tasks(slots.unknowns()) {
        let slot = |stage: u32| slots.stages + stage * slots.unknowns() + unknown;
        if stage > 0 {
            work.set(slot(stage - 1), work.get(slots.right + unknown));
        }
        let (mut change, mut right) = (N::from(0.0), N::from(0.0));
        for earlier in 0..stage {
            let (value, weights) = (
                work.get(slot(earlier)),
                WEIGHTS[(first_weight + earlier) as usize],
            );
            (change, right) = (value.fma(weights[0], change), value.fma(weights[1], right));
        }
        work.set(unknown, work.get(slots.accepted + unknown) + change);
        work.set(slots.right + unknown, right);
    }
    work.barrier();
}
