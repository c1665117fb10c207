//! Conducting walls that the field passes through.

use std::f64::consts::PI;

use super::{FLUXES, boxed, drift, duct, run_checked};
use crate::support::{assert_near, check_all, largest};

#[test]
fn a_closed_box_keeps_its_mass_and_energy() {
    let initial = "rho = 1, p = '1 + 9*(x < 0.4 && y < 0.5)', velocity = ['y', 'sin(3*x)', 0.5], \
                   B = [1, 0.5, -0.7], A = ['sin(2*y)/4', 0, 'cos(3*x + y)/3']";
    check_all([&[24][..], &[9, 8], &[5, 4, 6]], |cells| {
        for flux in FLUXES {
            let case = boxed(cells, initial).sides("slip", "").set("time.end", 0.3);
            let run = run_checked(case.set("scheme.flux", flux));
            for name in ["mass", "energy"] {
                assert_near(name, drift(&run, name), 0.0, 1e-14);
            }
        }
    });
}

#[test]
fn plasma_rests_in_an_oblique_field() {
    let case = boxed(&[4, 3, 5], "rho = 1, p = 1, B = [1, 0.5, -0.7]").sides("symmetry", "");
    assert_near(
        "the speed",
        largest(case.run().solution().field("velocity")),
        0.0,
        1e-13,
    );
}

/// The lines are tied at both ends, like a string's.
#[test]
fn a_standing_alfven_wave_converges() {
    check_all([(1, 0), (2, 1), (3, 2)], |(dimension, axis)| {
        let error = |cells: usize| {
            let (case, vector) = duct(dimension, axis, [cells, 1]);
            let wave = format!("1e-5*sin(pi*{})", super::AXES[axis]);
            let case = case
                .set("initial.velocity", vector(["0", &wave, "0"]))
                .set("initial.B", vector(["1", "0", "0"]));
            let velocity = case
                .sides("slip", "")
                .set("time.end", 0.75)
                .run()
                .solution()
                .field("velocity");
            let error = |cell: usize| {
                let exact = (PI * (cell as f64 + 0.5) / cells as f64).sin() * (0.75 * PI).cos();
                (1e5 * velocity[3 * cell + (axis + 1) % 3] - exact).abs()
            };
            (0..cells).map(error).sum::<f64>() / cells as f64
        };
        let (coarse, fine) = (error(64), error(128));
        assert!(fine < 5e-4 && coarse > 3.0 * fine, "{coarse} and {fine}");
    });
}
