//! What every flux must do, whatever the states.

use eider_core::math::{add_scaled, dot, normalised, reflect, scale};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const GAS: Gas = Gas::new(1.4);

fn state() -> impl Strategy<Value = Primitive<3>> {
    (0.1..10.0, [-3.0..3.0, -3.0..3.0, -3.0..3.0], 0.1..10.0).prop_map(
        |(density, velocity, pressure)| Primitive {
            density,
            velocity,
            pressure,
        },
    )
}

fn normal() -> impl Strategy<Value = [f64; 3]> {
    [0.1..1.0, -1.0..1.0, -1.0..1.0].prop_map(|vector| normalised(vector).0)
}

fn agree(first: Conserved<3>, second: Conserved<3>) -> bool {
    (0..5).all(|variable| {
        (first[variable] - second[variable]).abs() < 1e-10 * (1.0 + first[variable].abs())
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn equal_states_give_the_euler_flux(state in state(), normal in normal()) {
        for (name, flux) in Flux::BY_NAME {
            prop_assert!(agree(flux.solve(GAS, state, state, normal), GAS.flux(state, normal)), "{name}");
        }
        prop_assert!(agree(keep(GAS, state, state, normal), GAS.flux(state, normal)));
    }

    #[test]
    fn neither_side_is_favoured(left in state(), right in state(), normal in normal()) {
        for (name, flux) in Flux::BY_NAME {
            let back = Conserved::ZERO.minus(flux.solve(GAS, right, left, scale(-1.0, normal)));
            prop_assert!(agree(flux.solve(GAS, left, right, normal), back), "{name}");
        }
    }

    #[test]
    fn nothing_crosses_a_mirror(inside in state(), normal in normal()) {
        let image = Primitive { velocity: reflect(inside.velocity, normal), ..inside };
        for (name, flux) in Flux::BY_NAME {
            let Conserved { density, energy, .. } = flux.solve(GAS, inside, image, normal);
            prop_assert!(density.abs() < 1e-12 && energy.abs() < 1e-11, "{name}");
        }
    }

    #[test]
    fn supersonic_flow_takes_the_upwind_flux(left in state(), right in state(), normal in normal()) {
        let hurried = |state: Primitive<3>| Primitive { velocity: add_scaled(state.velocity, 30.0, normal), ..state };
        for flux in [Flux::Hllc, Flux::Hll, Flux::Roe] {
            prop_assert!(agree(flux.solve(GAS, hurried(left), hurried(right), normal), GAS.flux(hurried(left), normal)), "{flux:?}");
        }
    }

    #[test]
    fn a_contact_at_rest_stays_sharp(left in state(), density in 0.1..10.0, normal in normal()) {
        let left = Primitive { velocity: [0.0; 3], ..left };
        for flux in [Flux::Hllc, Flux::Roe, Flux::RotatedHll] {
            prop_assert!(agree(flux.solve(GAS, left, Primitive { density, ..left }, normal), GAS.flux(left, normal)), "{flux:?}");
        }
    }

    #[test]
    fn the_low_mach_correction_scales_the_jump(left in state(), right in state(), normal in normal()) {
        let mach = |state: Primitive<3>| eider_core::math::length(state.velocity) / GAS.sound_speed(state);
        let jump = |(left, right): (Primitive<3>, Primitive<3>)| dot(right.velocity, normal) - dot(left.velocity, normal);
        let expected = mach(left).max(mach(right)).clamp(0.1, 1.0) * jump((left, right));
        for spares_shear in [false, true] {
            let low_mach = LowMach { share: 1.0, least: 0.1, most: 1.0, spares_shear };
            prop_assert!((jump(low_mach.correct(GAS, left, right, normal)) - expected).abs() < 1e-12);
        }
    }

    #[test]
    fn a_stream_adds_no_damping_to_a_slow_eddy(state in state(), normal in normal()) {
        let slip = 0.05 * GAS.sound_speed(state);
        let other = Primitive { velocity: add_scaled(state.velocity, slip, normal), ..state };
        let low_mach = LowMach { share: 1.0, least: 0.1, most: 0.0, spares_shear: false };
        let (left, right) = low_mach.correct(GAS, state, other, normal);
        prop_assert!((dot(right.velocity, normal) - dot(left.velocity, normal) - 0.1 * slip).abs() < 1e-12);
    }
}
