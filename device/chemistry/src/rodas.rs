//! One step of RODAS: a Rosenbrock method of order 4, with an embedded one of order 3, from section
//! VI.4 of Hairer and Wanner, "Solving Ordinary Differential Equations II".

use eider_core::math::{max, min};
use eider_core::parallel::VECTOR_WIDTH;

use crate::ReactorArguments;
use crate::control::{Control, Phase};
use crate::wide::{Wide, each};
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

pub type Controls = [Control; VECTOR_WIDTH];

/// Tries a step from the accepted state, and leaves the new one as the state. Gives the mean square
/// of the errors over their tolerances.
#[inline(always)]
pub fn try_step(arguments: &ReactorArguments, controls: &mut Controls, work: Work) -> Wide {
    let (system, slots) = (&arguments.system, &arguments.system.slots);
    let (mut inverse_step, mut is_warm) = (Wide::ZERO, Wide::ONE);
    for stage in 0..eider_core::parallel::rolled(STAGES as usize) as u32 {
        combine_stages(arguments, stage, work);
        work.barrier();
        let temperature = system.evaluate(work, stage == 0, |_, _| {});
        is_warm = temperature.value.if_above(0.0, is_warm, 0.0);
        if stage == 0 {
            estimate_first_steps(arguments, controls, work);
            inverse_step = 1.0 / each!(|lane| controls[lane].size());
        }
        for unknown in work.tasks(slots.temperature()) {
            let right = slots.right + unknown;
            work.set(
                right,
                work.get(right)
                    .fma(inverse_step, work.get(slots.production + unknown)),
            );
        }
        if work.is_root() {
            let rate = system.heating(
                &temperature,
                work,
                (stage == 0).then_some(inverse_step * (-1.0 / GAMMA)),
            );
            let right = slots.right + slots.temperature();
            work.set(
                right,
                work.get(right).fma(inverse_step, rate) * work.get(slots.row_scale),
            );
            if stage == 0 && !arguments.trace.is_empty() && controls[0].phase == Phase::Running {
                record(arguments, &controls[0], [temperature.value.0[0], rate.0[0]]);
            }
        }
        work.barrier();
        if stage == 0 {
            system.factorisation.run(work);
        }
        system.solution.run(work);
    }
    is_warm.if_above(0.0, finish(arguments, controls, work), f64::INFINITY)
}

/// Keeps the last stage's solution. Sets this one's state, and h times what the earlier stages add
/// to its right side.
#[inline(always)]
fn combine_stages(arguments: &ReactorArguments, stage: u32, work: Work) {
    let slots = &arguments.system.slots;
    let first_weight = (stage * stage - stage) / 2;
    for unknown in work.tasks(slots.unknowns()) {
        let slot = |stage: u32| slots.stages + stage * slots.unknowns() + unknown;
        if stage > 0 {
            work.set(slot(stage - 1), work.get(slots.right + unknown));
        }
        let (mut change, mut right) = (Wide::ZERO, Wide::ZERO);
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
}

#[inline(always)]
fn estimate_first_steps(arguments: &ReactorArguments, controls: &mut Controls, work: Work) {
    let slots = &arguments.system.slots;
    for lane in 0..VECTOR_WIDTH {
        let control = &mut controls[lane];
        if control.step == 0.0 {
            let ([relative, absolute], mut fastest) =
                (control.tolerances(&arguments.tolerances), 0.0);
            for species in 0..slots.species {
                let tolerance = absolute * arguments.inverse_molar_masses.get(species as usize)
                    + relative * work.get_lane(species, lane);
                fastest = max(
                    work.get_lane(slots.production + species, lane).abs() / tolerance,
                    fastest,
                );
            }
            control.step = min(max(FIRST_CHANGE / fastest, 1e-20), control.span);
        }
    }
}

#[inline(always)]
fn record(arguments: &ReactorArguments, control: &Control, [temperature, rate]: [f64; 2]) {
    let place = control.accepted as usize;
    if place + 1 < arguments.trace.len() {
        arguments
            .trace
            .set(place, [control.time, temperature, rate]);
        arguments.trace.set(place + 1, [-1.0; 3]);
    }
}

/// The last stage's solution is both the last change and the error.
#[inline(always)]
fn finish(arguments: &ReactorArguments, controls: &Controls, work: Work) -> Wide {
    let slots = &arguments.system.slots;
    let (mut relative, mut absolute) = (Wide::ZERO, Wide::ZERO);
    for lane in 0..VECTOR_WIDTH {
        [relative.0[lane], absolute.0[lane]] = controls[lane].tolerances(&arguments.tolerances);
    }
    for unknown in work.tasks(slots.unknowns()) {
        let (old, change) = (
            work.get(slots.accepted + unknown),
            work.get(slots.right + unknown),
        );
        let new = work.get(unknown) + change;
        let mut tolerance = relative * old.abs().max(new.abs());
        if unknown < slots.species {
            tolerance = absolute.fma(
                arguments.inverse_molar_masses.get(unknown as usize),
                tolerance,
            );
        }
        // Falling further below zero is an error too.
        let error = (-(-old).max(0.0) - new).max(change.abs()) / tolerance;
        work.set(unknown, new);
        work.set(slots.right + unknown, error);
    }
    work.barrier();

    // The determinant changes sign when a step outruns a growing mode, such as a branching chain.
    // The method then damps the mode, and the error shows nothing while it is below the tolerance.
    let (mut sum, mut sign) = (Wide::ZERO, Wide::all(-1.0));
    for unknown in 0..slots.unknowns() {
        let error = work.get(slots.right + unknown);
        sum = error.fma(error, sum);
        sign = work.get(slots.pivots + unknown).if_above(0.0, sign, -sign);
    }
    sign.if_above(0.0, sum / f64::from(slots.unknowns()), f64::INFINITY)
}
