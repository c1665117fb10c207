//! What every solver must do, at seeded random states.

use eider_core::math::{sqrt, subtract};
use proptest::prelude::*;

use super::*;

fn side() -> impl Strategy<Value = Side> {
    let across = || prop_oneof![4 => [-2.0..2.0, -2.0..2.0], 1 => Just([0.0; 2])];
    (0.1..4.0, -2.0..2.0, across(), 0.1..4.0, across()).prop_map(
        |(density, speed, sideways, pressure, field)| Side {
            density,
            speed,
            sideways,
            pressure,
            field,
        },
    )
}

fn face(normal_field: f64) -> Face {
    Face {
        gas: Gas::new(5.0 / 3.0),
        normal_field,
    }
}

#[track_caller]
fn assert_close(found: Amounts, expected: Amounts) {
    assert!(
        subtract(found, expected)
            .iter()
            .all(|error| error.abs() < 1e-12 * eider_core::math::length(expected).max(100.0)),
        "{found:?} is not {expected:?}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn roe_waves_add_up_to_the_jumps(left in side(), right in side(), normal in prop_oneof![4 => -2.0..2.0, 1 => Just(0.0)]) {
        let face = face(normal);
        assert_close(roe::waves(face, left, right, |_| 1.0).0, subtract(face.amounts(right), face.amounts(left)));
        assert_close(roe::waves(face, left, right, |speed| speed).0, subtract(face.flux(right), face.flux(left)));
    }

    #[test]
    fn solvers_are_consistent_upwind_and_symmetric(left in side(), right in side(), normal in -2.0..2.0) {
        for &(_, solver) in Solver::BY_NAME {
            assert_close(solver.solve(face(normal), left, left), face(normal).flux(left));
            let mirrored = |side: Side| Side { speed: -side.speed, ..side };
            let mut back = scale(-1.0, solver.solve(face(-normal), mirrored(right), mirrored(left)));
            back[1] = -back[1];
            assert_close(solver.solve(face(normal), left, right), back);
            let (left, right) = (Side { speed: 20.0, ..left }, Side { speed: 20.1, pressure: left.pressure, field: left.field, sideways: left.sideways, ..right });
            assert_close(solver.solve(face(normal), left, right), face(normal).flux(left));
        }
    }

    #[test]
    fn hlld_and_roe_keep_a_standing_contact_and_alfven_wave(left in side(), density in 0.1..4.0, normal in 0.1..2.0) {
        for solver in [Solver::Hlld, Solver::Roe] {
            let still = Side { speed: 0.0, ..left };
            assert_close(solver.solve(face(normal), still, Side { density, ..still }), face(normal).flux(still));
            let (left, turned) = (Side { speed: normal / sqrt(left.density), ..left }, [-left.field[1], left.field[0]]);
            let sideways = add_scaled(left.sideways, 1.0 / sqrt(left.density), subtract(turned, left.field));
            assert_close(solver.solve(face(normal), left, Side { sideways, field: turned, ..left }), face(normal).flux(left));
        }
    }
}
