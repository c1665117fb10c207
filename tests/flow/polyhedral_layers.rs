//! Thin layers of polyhedra on a curved wall, whose polygons are warped by more than their thickness.

use tempfile::NamedTempFile;

use crate::polytopes::on_honeycomb;
use crate::support::case::Case;
use crate::support::{check_all, largest};

/// Of the sector, in radians.
const ARC: f64 = 0.6;

/// A periodic sector of a ring from radius 1, with uneven hexagons that lean. `height` takes the share of the layers.
fn ring(columns: usize, layers: usize, height: impl Fn(f64) -> f64) -> (Case, NamedTempFile) {
    let (case, file) = on_honeycomb(&[2 * columns, 3, layers], |[x, y, z]| {
        let (wave, height) = (std::f64::consts::TAU * x, height(z));
        let arc = ARC * (x + 0.03 * (wave + 2.0 * y).sin()) + 0.1 * height;
        let (radius, width) = (1.0 + height, ARC / columns as f64);
        [radius * arc.sin(), radius * arc.cos(), 2.6 * width * y]
    });
    (case.set("mesh.periodic", "[['x_min', 'x_max']]"), file)
}

/// Layers that grow from both walls of a gap.
fn gap(depth: f64, growth: f64) -> impl Fn(f64) -> f64 {
    move |share| 0.5 * depth * (1.0 + (growth * (2.0 * share - 1.0)).tanh() / growth.tanh())
}

/// The worst on the inner wall. A force of 2 mu K / r round the ring gives the speed K (C (r - 1/r) - r ln r), where C
/// stops it at the outer wall.
fn error_of_friction(scheme: &str, [columns, layers]: [usize; 2], depth: f64, growth: f64) -> f64 {
    let (outer, viscosity, rate) = (1.0 + depth, 0.02 * depth, 0.05 / (depth * depth));
    let stop = outer * outer * outer.ln() / (outer * outer - 1.0);
    let turn = |size: String| format!("['-y*{size}', 'x*{size}']");
    let velocity = turn(format!("{rate}*({stop}*(1 - 1/r2) - log(r2)/2)"));
    let walls =
        "[{ on = ['z_min', 'z_max'], type = 'wall', T = 1 }, { on = '*', type = 'symmetry' }]";
    let (case, _file) = ring(columns, layers, gap(depth, growth));
    let run = (case.reconstruction(scheme).set("boundary", walls))
        .set("define.r2", "x^2 + y^2")
        .table("gas", format!("R = 1, viscosity = {viscosity}"))
        .table("initial", format!("p = 1, T = 1, velocity = {velocity}"))
        .set(
            "source.force",
            turn(format!("{}/r2", 2.0 * viscosity * rate)),
        )
        .table("reference", "velocity = [1, 0], rho = 2, p = 1")
        .set("output.surfaces", "z_min")
        .table("time", "steady = true, tolerance = 1e-6")
        .run();
    assert_eq!(run.summary()["converged"], true);
    let exact = viscosity * rate * (2.0 * stop - 1.0);
    let [along_x, along_y] = ["cf_x", "cf_y"].map(|name| run.surface("z_min", name));
    let stresses = along_x.iter().zip(along_y).map(|(x, y)| x.hypot(y));
    largest(stresses.map(|stress| stress / exact - 1.0))
}

#[test]
fn a_driven_flow_has_its_friction_on_every_facet() {
    let rows = [
        ("muscl", 0.003, 1e-2),
        ("muscl", 0.05, 1e-2),
        ("teno5", 0.003, 1e-3),
    ];
    check_all(rows, |(scheme, depth, tolerance)| {
        let error = error_of_friction(scheme, [6, 12], depth, 1.2);
        assert!(error < tolerance, "{scheme}, {depth}: {error:e}");
    });
}

/// The half cells at the sector's sides are hexahedra, and the second layers grow by 65%.
#[test]
fn a_cubic_finds_that_friction_far_better_than_a_line() {
    check_all(
        [([12, 48], 2.0, 3e-4), ([8, 24], 3.0, 1e-3)],
        |(counts, growth, tolerance)| {
            let [line, cubic] =
                ["muscl", "teno5"].map(|scheme| error_of_friction(scheme, counts, 0.2, growth));
            assert!(
                cubic < tolerance && cubic < line / 10.0,
                "{growth}: {line:e}, {cubic:e}"
            );
        },
    );
}

#[test]
fn a_uniform_flow_stays_uniform_in_them() {
    let (case, _file) = ring(8, 14, |share| 4e-4 * (1.3_f64.powf(14.0 * share) - 1.0));
    let state = "rho = 1.4, p = 1, velocity = [0, 0, 0.3]";
    let case = (case.table("initial", state).sides("farfield", state)).set("time.steps", 5);
    let pressures = case.run().solution().field("p");
    assert!(largest(pressures.iter().map(|pressure| pressure - 1.0)) < 1e-13);
}

/// In the first gap, the cells at the outer wall still stand on the inner one.
#[test]
fn noise_fades_where_they_grow_towards_a_wall() {
    check_all(
        [(0.024, 1.24), (0.06, 1.33)],
        |(first, growth): (f64, f64)| {
            let (case, _file) = ring(5, 10, |share| first * (growth.powf(10.0 * share) - 1.0));
            let run = case
                .table(
                    "initial",
                    "rho = 1.4, p = '1 + 1e-8*sin(2e4*x*x + 5e4*y + 3e4*z)'",
                )
                .sides("slip", "")
                .table(
                    "time",
                    "steps = 1500, steady = true, method = 'explicit', tolerance = 1e-300",
                )
                .run();
            let noise = largest(run.solution().field("velocity"));
            assert!(noise < 1e-9, "{growth}: {noise:e}");
        },
    );
}
