//! Small disturbances do not grow on the meshes where narrower stencils would feed them.

use crate::support::case::Case;
use crate::support::run::Snapshot;
use crate::support::{check_all, largest};
use crate::thin_layers::acoustic_energy;

fn check_decay(what: &str, case: Case, end: f64, size: impl Fn(&Snapshot) -> f64) {
    let run = case
        .set("time.end", end)
        .set("output.every", end / 2.0)
        .run();
    let sizes: Vec<_> = run.series().iter().map(|(_, state)| size(state)).collect();
    assert!(
        sizes.len() == 3 && sizes.is_sorted_by(|earlier, later| earlier > later),
        "{what}: {sizes:?}"
    );
}

#[test]
fn noise_carried_through_pointed_cells_fades() {
    check_all(
        [("pyramid", "teno4"), ("prism", "teno6")],
        |(shape, scheme)| {
            let case = Case::example("wave")
                .table(
                    "mesh",
                    format!("cells = [4, 4, 4], upper = 1, shape = '{shape}', jitter = 0.15"),
                )
                .periodic(0..3)
                .set("define.w", 0.5)
                .set("initial.rho", "1 + 1e-6*sin(977*x*y + 631*z*x + 411*y)")
                .reconstruction(scheme);
            let spread =
                |state: &Snapshot| largest(state.field("rho").iter().map(|density| density - 1.0));
            check_decay(shape, case, 8.0, spread);
        },
    );
}

const ROUGH: &str = "cells = [10, 10, 1], upper = [1, 1, 0.3], map = ['x - 0.7*sin(2*pi*x)/(2*pi) + 0.05*sin(2*pi*y)', 'y - 0.8*sin(2*pi*y)/(2*pi)', 'z']";
const SMOOTH: &str = "cells = [24, 6, 1], upper = [1, 0.25, 0.2], map = ['x - 0.3*sin(2*pi*x)/(2*pi)', 'y - 0.01*sin(8*pi*y)/pi + 0.05*sin(2*pi*x)', 'z']";
const NOISE: &str = "'1e-6*sin(7e3*x*y + 3e4*y)'";

fn stream(mesh: &str, velocity: String) -> Case {
    Case::blank()
        .table("mesh", mesh)
        .periodic(0..3)
        .set("gas.viscosity", 1e-8)
        .set("scheme.viscous_order", 2)
        .table(
            "initial",
            format!("rho = 1.4, p = 1, velocity = {velocity}"),
        )
}

#[test]
fn noise_in_a_fast_stream_through_graded_cells_fades() {
    let case = stream(ROUGH, format!("[1.5, {NOISE}]"));
    let sideways = |state: &Snapshot| largest(state.component("velocity", [1, 3]));
    check_decay("the stream", case, 8.0, sideways);
}

#[test]
fn shear_in_a_slow_stream_through_graded_cells_fades() {
    check_all([(ROUGH, 0.1), (SMOOTH, 0.3)], |(mesh, mach)| {
        let case = stream(
            mesh,
            format!("[{mach}, {NOISE}, '1e-6*sin(8e3*x*y + 2e4*x)']"),
        );
        let sideways = |state: &Snapshot| {
            let speeds = [1, 2].map(|axis| state.component("velocity", [axis, 3]));
            speeds.iter().flatten().map(|speed| speed * speed).sum()
        };
        check_decay(&format!("Mach {mach}"), case, 30.0, sideways);
    });
}

#[test]
fn a_pulse_between_curved_walls_decays() {
    let half_ring = "cells = [24, 7], upper = 1, jitter = 0.15, map = ['(1 + y)*sin(pi*x)', '(1 + y)*cos(pi*x)']";
    let pulse = "0.01*exp(-10*(x^2 + (y - 1)^2))";
    check_all(["teno4", "teno5", "teno6"], |scheme| {
        let case = Case::blank()
            .table("mesh", half_ring)
            .table(
                "initial",
                format!("rho = '1.4 + {pulse}', p = '1 + {pulse}'"),
            )
            .sides("slip", "")
            .reconstruction(scheme);
        check_decay(scheme, case, 20.0, acoustic_energy);
    });
}
