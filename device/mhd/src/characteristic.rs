//! The seven waves that make up a small change of a state, along the normal of a face (Roe and Balsara 1996).

use eider_core::math::{Vector, dot, fma, max, min, quick_inverse, quick_sqrt};

/// Those of one state, each at a scale of its own. It is plain numbers, so that a run can hold one for each face.
#[derive(Clone, Copy)]
pub struct Basis(pub [f64; 11]);

/// Turns a pair through the angle that has this cosine and sine.
#[inline(always)]
fn turn([cosine, sine]: [f64; 2], [one, other]: [f64; 2]) -> [f64; 2] {
    [
        fma(cosine, one, sine * other),
        fma(cosine, other, -sine * one),
    ]
}

impl Basis {
    /// `stiffness` is gamma times the pressure, and the field's first component is the normal one.
    #[inline(always)]
    pub fn new(density: f64, stiffness: f64, [normal, first, second]: Vector) -> Self {
        let across = dot([first, second], [first, second]);
        let excess = fma(normal, normal, across) - stiffness;
        let split = quick_sqrt(fma(excess, excess, 4.0 * stiffness * across));
        // Where the fast and the slow wave have one speed, any two will do.
        let share = min(max(0.5 * (excess + split) * quick_inverse(split), 0.0), 1.0);
        let (fast_part, slow_part) = (quick_sqrt(1.0 - share), quick_sqrt(share));
        let (root_stiffness, root_density) = (quick_sqrt(stiffness), quick_sqrt(density));
        // The two speeds, each times the root of the density and the fast one.
        let (fast, slow) = (fma(0.5, excess + split, stiffness), root_stiffness * normal);
        let pushes = [fast_part * fast, -slow_part * slow];
        let (size, strength) = (quick_sqrt(dot(pushes, pushes)), quick_sqrt(across));
        let direction = |size: f64, [one, other]: [f64; 2], otherwise: [f64; 2]| {
            let per_size = quick_inverse(size);
            if size > 0.0 {
                [one * per_size, other * per_size]
            } else {
                otherwise
            }
        };
        let (motion, field) = (
            direction(size, pushes, [0.0, 1.0]),
            direction(strength, [first, second], [1.0, 0.0]),
        );
        let per_stiffness = quick_inverse(stiffness);
        Self([
            fast_part,
            slow_part,
            motion[0],
            motion[1],
            field[0],
            field[1],
            root_density,
            quick_inverse(root_density),
            root_stiffness,
            root_stiffness * per_stiffness,
            density * per_stiffness,
        ])
    }

    /// The strengths of the waves in a change of the numbers of a [`crate::riemann::Side`].
    #[inline(always)]
    pub fn waves(self, [density, u, v, w, pressure, first, second]: [f64; 7]) -> [f64; 7] {
        let [
            a,
            b,
            c,
            d,
            e,
            f,
            root_density,
            _,
            _,
            per_root_stiffness,
            per_sound_squared,
        ] = self.0;
        let ([drag, twist], [bend, swing]) = (turn([e, f], [v, w]), turn([e, f], [first, second]));
        // All but the last are in units of the field.
        let even = turn([a, b], [per_root_stiffness * pressure, bend]);
        let odd = turn([c, d], [root_density * u, root_density * drag]);
        [
            even[0] + odd[0],
            even[0] - odd[0],
            even[1] + odd[1],
            even[1] - odd[1],
            swing + root_density * twist,
            swing - root_density * twist,
            fma(-per_sound_squared, pressure, density),
        ]
    }

    /// The inverse of [`Self::waves`].
    #[inline(always)]
    pub fn change(self, waves: [f64; 7]) -> [f64; 7] {
        let [
            a,
            b,
            c,
            d,
            e,
            f,
            _,
            per_root_density,
            root_stiffness,
            _,
            per_sound_squared,
        ] = self.0;
        let sum = |pair: usize| 0.5 * (waves[2 * pair] + waves[2 * pair + 1]);
        let difference =
            |pair: usize| 0.5 * per_root_density * (waves[2 * pair] - waves[2 * pair + 1]);
        let ([squeeze, bend], [u, drag]) = (
            turn([a, -b], [sum(0), sum(1)]),
            turn([c, -d], [difference(0), difference(1)]),
        );
        let ([v, w], [first, second]) = (
            turn([e, -f], [drag, difference(2)]),
            turn([e, -f], [bend, sum(2)]),
        );
        let pressure = root_stiffness * squeeze;
        [
            fma(per_sound_squared, pressure, waves[6]),
            u,
            v,
            w,
            pressure,
            first,
            second,
        ]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn component() -> impl Strategy<Value = f64> {
        prop_oneof![Just(0.0), Just(1.0), -3.0..3.0]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        /// The linearised equations turn each wave into a multiple of itself.
        #[test]
        fn each_wave_travels_alone(
            density in 0.1..9.0,
            stiffness in prop_oneof![Just(1.0), 0.01..9.0],
            field in [component(), component(), component()],
            wave in 0..7_usize,
        ) {
            let (basis, [x, y, z]) = (Basis::new(density, stiffness, field), field);
            let alone = core::array::from_fn(|own| f64::from(own == wave));
            let change @ [_, u, v, w, p, first, second] = basis.change(alone);
            let push = (p + y * first + z * second) / density;
            let rates = [density * u, push, -x * first / density, -x * second / density, stiffness * u, y * u - x * v, z * u - x * w];
            for other in 0..7 {
                prop_assert!((basis.waves(change)[other] - alone[other]).abs() < 1e-13);
                prop_assert!(other == wave || basis.waves(rates)[other].abs() < 1e-6, "{:?}", basis.waves(rates));
            }
        }
    }
}
