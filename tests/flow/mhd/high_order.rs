//! PPM and WENO-Z.

use super::{boxed, check_conserved, plasma, run_checked};
use crate::support::case::Case;
use crate::support::restart::assert_reproducible;
use crate::support::{assert_near, check_all, differences};

const METHODS: [&str; 2] = ["ppm", "wenoz"];

/// That of a circularly polarised Alfvén wave, which is exact at any size, after one period.
fn wave_error(reconstruction: &str, cells: usize) -> f64 {
    let initial = "rho = 1, p = 0.1, velocity = [0, 's', 'c'], B = [1, 's', 'c']";
    let case = boxed(&[cells], initial)
        .table("define", "s = '0.1*sin(2*pi*x)', c = '0.1*cos(2*pi*x)'")
        .periodic(0..1)
        .reconstruction(reconstruction);
    let [start, end] =
        [case.clone().set("time.steps", 0), case].map(|case| case.run().solution().field("B"));
    differences(&start, &end).map(f64::abs).sum::<f64>() / cells as f64
}

#[test]
fn a_wave_has_a_fraction_of_the_error_and_converges_at_third_order() {
    check_all(METHODS, |name| {
        let error = wave_error(name, 64);
        assert!(error < 0.02 * wave_error("plm", 64), "{error}");
        let order = (wave_error(name, 32) / error).log2();
        assert!(order > 2.9, "{order}");
    });
}

#[test]
fn the_shock_tube_has_its_plateaus() {
    check_all(METHODS, |name| {
        let solution = run_checked(Case::example("brio_wu").reconstruction(name)).solution();
        let plateaus = [
            (&solution.field("rho")[300..322], 0.235),
            (&solution.component("B", [1, 3])[340..405], -0.902),
        ];
        for (values, expected) in plateaus {
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            assert_near("the plateau", mean, expected, 0.002);
            // The slow shock sheds waves, which these schemes do not damp.
            assert!(values.iter().all(|value| (value - expected).abs() < 0.008));
        }
    });
}

#[test]
fn a_blast_in_a_strong_field_needs_no_floor() {
    check_all(METHODS, |name| {
        let initial =
            "rho = 1, p = 'if((x - 0.5)^2 + (y - 0.5)^2 < 0.01, 1000, 0.1)', B = [20, 20]";
        let case = boxed(&[48, 48], initial)
            .periodic(0..2)
            .set("mhd.gamma", 1.4);
        let run = run_checked(case.reconstruction(name).set("time.end", 0.01));
        check_conserved(&run, [0.0; 3]);
        assert_ne!(run.summary()["repeated_steps"], 0);
    });
}

#[test]
fn ranks_and_restarts_do_not_change_the_bits() {
    check_all(METHODS, |name| {
        assert_reproducible(&plasma().reconstruction(name), &["B"], &[])
    });
}
