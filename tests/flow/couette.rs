//! The steady flow between two walls has the exact profiles and the exact drag.

use crate::support::case::Case;
use crate::support::run::Snapshot;
use crate::support::{assert_near, check_all};

const WALL_MACH: f64 = 2.0;
const SAMPLES: usize = 4000;

fn wall_speed() -> f64 {
    WALL_MACH * 1.4_f64.sqrt()
}

/// Where the velocity is this share of the wall's.
pub fn exact_temperature(share: f64) -> f64 {
    1.0 + 0.5 * share + 0.71 * 0.2 * WALL_MACH.powi(2) * share * (1.0 - share)
}

/// The integral of viscosity over velocity, which is the stress times the height, at even shares.
fn stress_times_height() -> Vec<f64> {
    let mut integrals = vec![0.0];
    for sample in 0..SAMPLES {
        let temperature = exact_temperature((sample as f64 + 0.5) / SAMPLES as f64);
        let viscosity = 0.05 * temperature.powf(1.5) * 1.4 / (temperature + 0.4);
        integrals.push(integrals[sample] + viscosity * wall_speed() / SAMPLES as f64);
    }
    integrals
}

/// The L1 errors of velocity and temperature.
fn errors(solution: &Snapshot) -> [f64; 2] {
    let integrals = stress_times_height();
    let share = |[_, y, _]: [f64; 3]| {
        let wanted = y * integrals[SAMPLES];
        let below = integrals.partition_point(|&integral| integral < wanted) - 1;
        let between = (wanted - integrals[below]) / (integrals[below + 1] - integrals[below]);
        (below as f64 + between) / SAMPLES as f64
    };
    let shares: Vec<_> = solution.centres().into_iter().map(share).collect();
    let velocity = solution.field("velocity");
    let slips = velocity.chunks(3).zip(&shares);
    let slip: f64 = slips
        .map(|(found, share)| (found[0] - share * wall_speed()).abs())
        .sum();
    let temperatures: Vec<_> = shares.iter().copied().map(exact_temperature).collect();
    [
        slip / shares.len() as f64,
        solution.l1_error("T", &temperatures),
    ]
}

#[test]
fn the_profiles_converge_at_second_order() {
    let rows = [
        ("muscl", "tri", 0.0),
        ("teno5", "quad", 0.0),
        ("teno5", "tri", 0.15),
    ];
    check_all(rows, |(scheme, shape, jitter)| {
        let [coarse, fine] = [6, 12].map(|rows| {
            let run = Case::example("couette")
                .reconstruction(scheme)
                .set("define.rows", rows)
                .set("mesh.shape", shape)
                .set("mesh.jitter", jitter)
                .set("time.tolerance", 1e-5)
                .set("output.history_every", 1000)
                .run();
            errors(&run.solution())
        });
        for (coarse, fine) in coarse.into_iter().zip(fine) {
            assert!(
                (coarse / fine).log2() > 1.75 && fine < 0.002,
                "{scheme} on {shape} has the errors {coarse:e} and {fine:e}"
            );
        }
    });
}

#[test]
fn the_gas_drags_each_wall_towards_the_speed_of_the_other() {
    let run = Case::example("couette")
        .set("output.forces", "[y_min, y_max]")
        .run();
    let drag = stress_times_height()[SAMPLES] * 2.0 / 12.0;
    for (column, expected) in [("y_min_fx", drag), ("y_max_fx", -drag)] {
        let found = *run.history(column).last().unwrap();
        assert_near(column, found, expected, 0.002 * drag);
    }
}
