//! Open boundaries let in what they are given, and let waves out.

use crate::support::case::Case;
use crate::support::run::Snapshot;
use crate::support::{assert_near, check_all, largest};

#[test]
fn a_state_that_depends_on_time_sends_in_its_wave() {
    let wave = |time| format!("rho = '1 + 0.1*sin(2*pi*(x - 2*{time}))', p = 1, velocity = 2");
    let channel = Case::blank()
        .sides("state", &wave("t"))
        .table("mesh", "cells = [64], upper = 1");
    let run = |time, duration| {
        channel
            .clone()
            .table("initial", wave(time))
            .table("time", duration)
            .run()
    };
    let (found, exact) = (run("0", "end = 0.7"), run("0.7", "steps = 0"));
    let error = found
        .solution()
        .l1_error("rho", &exact.solution().field("rho"));
    assert_near("the L1 error", error, 0.0, 2e-5);
}

#[test]
fn a_fast_inlet_into_gas_at_rest_survives_its_first_steps() {
    let inlet = "{ on = 'x_min', type = 'state', rho = 8, p = 100, velocity = 30 }";
    let others = "{ on = 'x_max', type = 'transmissive' }, { on = '*', type = 'slip' }";
    check_all(
        [
            "cells = [50]",
            "cells = [20, 6], shape = 'tri', jitter = 0.15",
        ],
        |mesh| {
            let run = Case::blank()
                .set("boundary", format!("[{inlet}, {others}]"))
                .table("mesh", format!("{mesh}, upper = 1"))
                .table("initial", "rho = 1.4, p = 1")
                .set("time.steps", 20)
                .run();
            assert!(run.solution().is_positive(), "{mesh}");
            // Every wave runs inwards, so the inlet passes its own mass flux.
            let gain = run.history("mass").last().unwrap() - 1.4;
            let flux = gain / run.summary()["time"].as_f64().unwrap();
            assert_near("the mass flux", flux, 8.0 * 30.0, 1.0);
        },
    );
}

const PULSE: f64 = 1e-3;

/// The largest departure of pressure or velocity from the stream, as a share of the pulse.
fn disturbance(snapshot: &Snapshot, stream: [f64; 3]) -> f64 {
    let velocities = snapshot
        .field("velocity")
        .into_iter()
        .zip(stream.iter().cycle());
    let pressures = snapshot
        .field("p")
        .into_iter()
        .map(|pressure| pressure - 1.0);
    largest(
        velocities
            .map(|(found, expected)| found - expected)
            .chain(pressures),
    ) / PULSE
}

fn check_pulse(sides: &str, shape: &str, stream: [f64; 3]) {
    let bump = format!("{PULSE}*exp(-((x - 0.5)^2 + (y - 0.5)^2)/0.15^2)");
    let run = Case::blank()
        .table(
            "mesh",
            format!("cells = [12, 12], upper = 1, shape = '{shape}', jitter = 0.15"),
        )
        .table(
            "initial",
            format!("rho = '1.4 + {bump}', p = '1 + {bump}', velocity = {stream:?}"),
        )
        .sides(sides, &format!("rho = 1.4, p = 1, velocity = {stream:?}"))
        .set("time.end", 12)
        .set("output.every", 1)
        .run();
    // Sound crosses the box in one unit of time.
    let series = run.series();
    let left: Vec<_> = series
        .iter()
        .map(|(_, snapshot)| disturbance(snapshot, stream))
        .collect();
    let (early, late) = (largest(left[2..6].to_vec()), largest(left[6..].to_vec()));
    assert!(
        early < 0.1 && late < 1.05 * early,
        "{shape} in the stream {stream:?} holds this share of the pulse at each time: {left:.4?}"
    );
}

fn check_pulses(sides: &str) {
    let rows = ["quad", "tri"].map(|shape| [(shape, [0.0; 3]), (shape, [0.3, 0.2, 0.0])]);
    check_all(rows.concat(), |(shape, stream)| {
        check_pulse(sides, shape, stream)
    });
}

#[test]
fn a_pulse_leaves_through_transmissive_sides() {
    check_pulses("transmissive");
}

#[test]
fn a_pulse_leaves_through_farfield_sides() {
    check_pulses("farfield");
}
