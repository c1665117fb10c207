//! Layers that are thinner than their wall's sagitta follow the wall, and keep the order up to it.

use std::fmt::Write;

use crate::curved_walls::{drift, orders};
use crate::support::case::Case;
use crate::support::{assert_near, check_all, differences, largest};

/// The angle of the sector.
const ARC: f64 = 0.8;

/// A periodic sector of a ring from radius 1, with twice as many rows as columns, and the name of its inner wall. The rows grow
/// from both walls, by about `exp(2*growth)` in all. Prisms stand on their triangles.
fn ring(columns: usize, shape: &str, depth: f64, growth: f64) -> (Case, &'static str) {
    let (rows, width) = (2 * columns, ARC / columns as f64);
    let circle = "'radius*sin(arc)', 'radius*cos(arc)'";
    let (mesh, away, wall) = match shape {
        "quad" | "tri" => (
            format!("cells = [{columns}, {rows}], upper = 1, map = [{circle}], periodic = ['x']"),
            "y",
            "y_min",
        ),
        _ => (
            format!(
                "cells = [{columns}, 1, {rows}], upper = [1, {width}, 1], map = [{circle}, 'y'], periodic = ['x', 'y']"
            ),
            "z",
            "z_min",
        ),
    };
    let case = Case::blank()
        .set("define.r2", "x^2 + y^2")
        .set("define.arc", format!("{ARC}*(x + 0.03*sin(2*pi*x))"))
        .set(
            "define.radius",
            format!("1 + {depth}*(1 + tanh({growth}*(2*{away} - 1))/tanh({growth}))/2"),
        )
        .table("mesh", format!("{mesh}, shape = '{shape}'"));
    (case, wall)
}

/// Gas of one temperature that turns as a solid body, with a factor on its density. Its speed of sound is 1.
fn swirl(mach: f64, factor: &str) -> String {
    let pressure = format!("exp(0.7*{mach}^2*(r2 - 1))");
    format!(
        "rho = '1.4*{pressure}*({factor})', p = '{pressure}', velocity = ['{mach}*y', '-{mach}*x']"
    )
}

fn assert_wall_keeps_cubics(case: &Case, wall: &str) {
    let report = case.report();
    assert_eq!(report["straightened_faces"], 0);
    for region in report["lowered_regions"].as_array().unwrap() {
        let is_at_wall = region["boundaries"]
            .as_array()
            .unwrap()
            .contains(&wall.into());
        assert!(!is_at_wall || region["degree"] == 3, "{report}");
    }
}

#[test]
fn wall_cells_keep_the_cubic_under_a_sagitta_of_many_layers() {
    check_all(["quad", "tri", "hex", "prism", "tet"], |shape| {
        let (case, wall) = ring(12, shape, 0.4, 3.0);
        let case = case.table("initial", swirl(0.1, "1"));
        assert_wall_keeps_cubics(&case.sides("slip", "").set("time.steps", 1), wall);
    });
}

#[test]
fn a_thin_warm_streak_goes_round_at_fourth_order() {
    let streak = format!("1 + 0.01*exp(-((sqrt(r2) - 1)/0.004)^2)*sin(2*pi*atan2(x, y)/{ARC})");
    check_all([("quad", 3.8), ("tri", 3.5)], |(shape, least)| {
        let [coarse, fine] = [8, 16].map(|columns| {
            let case = ring(columns, shape, 0.2, 2.5)
                .0
                .table("initial", swirl(ARC, &streak));
            let case = case.sides("slip", "").set("time.end", 1);
            drift(&case.set("output.every", 1).run(), "rho")
        });
        let [mean, worst] = orders([coarse, fine]);
        assert!(
            mean > least && worst > 3.3,
            "{shape}: the orders are {mean} and {worst}"
        );
    });
}

/// The worst on the inner wall, where the rate of shear is 0.08.
fn error_of_friction(shape: &str, columns: usize) -> f64 {
    let state = "T = '1 + 0.0016*0.72/3.5*(1 - 1/r2)', velocity = ['y*(0.04/r2 - 0.01)', '-x*(0.04/r2 - 0.01)']";
    let (case, wall) = ring(columns, shape, 0.5, 3.5);
    let run = case
        .table("gas", "R = 1, viscosity = 0.01, prandtl = 0.72")
        .table("initial", state)
        .set("initial.p", "exp(0.00005*r2 - 0.0004*log(r2) - 0.0008/r2)")
        .sides("wall", state)
        .table("reference", "velocity = [1, 0], rho = 2, p = 1")
        .set("output.surfaces", wall)
        .table("time", "steady = true, tolerance = 1e-8, steps = 30")
        .run();
    assert_eq!(run.summary()["converged"], true, "{shape}");
    let [along_x, along_y] = ["cf_x", "cf_y"].map(|name| run.surface(wall, name));
    let stresses = along_x.iter().zip(along_y).map(|(x, y)| x.hypot(y));
    largest(stresses.map(|stress| stress / 8e-4 - 1.0))
}

#[test]
fn couette_flow_in_such_layers_has_its_friction_at_fourth_order() {
    check_all(
        [("quad", 8), ("tri", 12), ("prism", 8)],
        |(shape, columns)| {
            let [coarse, fine] = [1, 2].map(|factor| error_of_friction(shape, factor * columns));
            assert!(
                fine < 1e-4 && (coarse / fine).log2() > 3.7,
                "{shape}: {coarse}, {fine}"
            );
        },
    );
}

#[test]
fn it_has_that_friction_under_thin_tetrahedra() {
    let error = error_of_friction("tet", 8);
    assert!(error < 2e-4, "{error:e}");
}

#[test]
fn viscosity_damps_noise_in_them_up_to_an_axis() {
    check_all(["quad", "tri"], |shape| {
        let mesh = "cells = [40, 14], upper = [1, 14], map = ['r*cos(pi*x)', 'r*sin(pi*x)']";
        let run = Case::blank()
            .set("define.r", "1 + 1e-4*(1.3^y - 1)")
            .table(
                "mesh",
                format!("{mesh}, axisymmetric = true, shape = '{shape}'"),
            )
            .set("gas.viscosity", 1)
            .table(
                "initial",
                "rho = 1.4, p = 1, velocity = ['1e-8*sin(2e4*x*x + 5e8*y)', 0]",
            )
            .set(
                "boundary",
                "[{ on = ['y_min', 'y_max'], type = 'wall' }, { on = '*', type = 'symmetry' }]",
            )
            .table(
                "time",
                "steps = 600, steady = true, method = 'explicit', tolerance = 1e-300",
            )
            .run();
        let noise = largest(run.solution().field("velocity"));
        assert!(noise < 2e-9, "{shape}: {noise:e}");
    });
}

#[test]
fn a_uniform_flow_stays_uniform_in_them() {
    let dome = "cells = [4, 3, 6], upper = [0.6, 0.4, 6], map = ['r*sin(x)*cos(y)', 'r*cos(x)*cos(y)', 'r*sin(y)']";
    let revolved = "cells = [12, 8], upper = [1, 8], axisymmetric = true, map = ['r*cos(pi*x)', 'r*sin(pi*x)']";
    let wavy = "cells = [8, 3, 8], upper = [1, 1, 8], periodic = ['x', 'y'], map = ['x', 'y', 'r + 0.02*sin(2*pi*x + 1) + 0.01*sin(2*pi*y + 2)']";
    let rows = [
        (dome, "hex", "z"),
        (dome, "prism", "z"),
        (dome, "tet", "z"),
        (wavy, "prism", "z"),
        (revolved, "tri", "y"),
        (revolved, "quad", "y"),
    ];
    check_all(rows, |(mesh, shape, away)| {
        let state = "rho = 1.4, p = 1, velocity = [0.3]";
        let case = Case::blank()
            .set("define.r", format!("1 + 0.002*(1.5^{away} - 1)"))
            .table("mesh", format!("{mesh}, shape = '{shape}'"))
            .table("initial", state)
            .sides("farfield", state)
            .set("time.steps", 10);
        assert_eq!(case.report()["straightened_faces"], 0, "{shape}");
        let pressures = case.run().solution().field("p");
        let worst = largest(pressures.iter().map(|pressure| pressure - 1.0));
        assert!(worst < 1e-13, "{shape}: {worst:e}");
    });
}

/// An O-grid of corner nodes round an ellipse, whose first cells are up to 400 times as wide as they are high.
fn ellipse(columns: usize, rows: usize) -> String {
    let node = |column: usize, row: usize| row * columns + column % columns;
    let mut text = format!("NDIME= 2\nNELEM= {}\n", columns * rows);
    for (row, column) in (0..rows * columns).map(|cell| (cell / columns, cell % columns)) {
        let corners = [(0, 0), (0, 1), (1, 1), (1, 0)];
        let [a, b, c, d] = corners.map(|(right, up)| node(column + right, row + up));
        writeln!(text, "9 {a} {b} {c} {d}").unwrap();
    }
    writeln!(text, "NPOIN= {}", columns * (rows + 1)).unwrap();
    for index in 0..columns * (rows + 1) {
        let (sine, cosine) =
            (std::f64::consts::TAU * (index % columns) as f64 / columns as f64).sin_cos();
        let height =
            6e-4 * (1.3_f64.powi((index / columns) as i32) - 1.0) / (0.6 * cosine).hypot(sine);
        writeln!(
            text,
            "{} {}",
            cosine * (1.0 + 0.6 * height),
            sine * (0.6 + height)
        )
        .unwrap();
    }
    text += "NMARK= 2\n";
    for (name, row) in [("body", 0), ("outside", rows)] {
        writeln!(text, "MARKER_TAG= {name}\nMARKER_ELEMS= {columns}").unwrap();
        for column in 0..columns {
            writeln!(text, "3 {} {}", node(column, row), node(column + 1, row)).unwrap();
        }
    }
    text
}

#[test]
fn they_follow_a_wall_that_is_recovered_from_facets_and_hold_their_probes() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, ellipse(90, 24)).unwrap();
    // Over the middle of a face, where the ellipse is two layers above its chord.
    let heights = [-1.5e-4, 1e-4, 3e-4, 6e-4];
    let probes = heights.map(|height| [0.0, 0.6 + height]);
    let case = Case::blank()
        .table("mesh", format!("file = {:?}", file.path()))
        .table(
            "initial",
            "rho = '1 + max(sqrt((0.6*x)^2 + y^2) - 0.6, 0)', p = 1",
        )
        .sides("slip", "")
        .set("output.probes", format!("{probes:?}"))
        .set("time.steps", 1);
    assert_wall_keeps_cubics(&case, "body");
    let run = case.run();
    // Each has its cell's mean. The first is between the facet and the wall.
    for (probe, middle) in [9e-5, 9e-5, 2.97e-4, 5.66e-4].into_iter().enumerate() {
        let found = run.history(&format!("probe{probe}_rho"))[0] - 1.0;
        assert_near("the height", found, middle, 3e-6);
    }
}

#[test]
fn noise_fades_over_a_crease() {
    let mesh = "cells = [12, 9], upper = [12, 9], map = ['r*sin(arc)', 'r*cos(arc)']";
    let run = Case::blank()
        .set("define.height", "0.00115*(1.49^y - 1)")
        .set(
            "define.arc",
            "0.05*(x + 0.955*sin(pi*x/6)) + 0.3*height*sin(pi*x/12)",
        )
        .set(
            "define.r",
            "1 + height + 0.0064*sin(pi*x/6) + 0.01*abs(x - 6)",
        )
        .table("mesh", mesh)
        .table("initial", "rho = 1.4, p = '1 + 1e-8*sin(2e4*x*x + 5e7*y)'")
        .sides("slip", "")
        .table("time", "steps = 3000")
        .run();
    let noise = largest(run.solution().field("velocity"));
    assert!(noise < 1e-8, "{noise:e}");
}

/// Between slip walls, in local steps: the last fifth of the run has less kinetic energy than the second.
fn assert_noise_fades(case: Case, steps: usize, name: &str) {
    let time = format!("steps = {steps}, steady = true, method = 'explicit', tolerance = 1e-300");
    let case = case.sides("slip", "").table("time", time);
    let energies = (case.set("output.history_every", steps / 100).run()).history("kinetic_energy");
    let [early, late] = [20, 80].map(|first| energies[first..][..20].iter().sum::<f64>());
    assert!(late < early, "{name}: {early:e}, then {late:e}");
}

/// Shear would grow in a corner of the triangles, and at the end of the quadrilaterals.
#[test]
fn noise_fades_where_they_lean_on_a_side_wall() {
    let rows = [
        (
            "tri",
            [12, 11],
            [0.031, 1.32],
            [0.13, 0.05],
            [0.0, 0.1],
            6000,
        ),
        (
            "tri",
            [11, 17],
            [0.0238, 1.17],
            [0.159, 0.044],
            [0.468, -0.21],
            6000,
        ),
        (
            "quad",
            [8, 18],
            [0.004, 1.32],
            [-0.13, 0.0],
            [0.22, -0.28],
            3000,
        ),
    ];
    check_all(
        rows,
        |(shape, cells, [first, growth], [curvature, wave], [sway, lean], steps)| {
            let mesh = format!("cells = {cells:?}, upper = {cells:?}, shape = '{shape}'");
            let case = Case::blank()
                .set("define.phase", format!("sin(2*pi*x/{})", cells[0]))
                .set(
                    "define.height",
                    format!("{first}*({growth}^y - 1)/({growth} - 1)"),
                )
                .set("define.r", format!("1/{curvature} + height + {wave}*phase"))
                .set(
                    "define.arc",
                    format!("{curvature}*(x + {sway}*phase + {lean}*height)"),
                )
                .table(
                    "mesh",
                    format!("{mesh}, map = ['r*sin(arc)', 'r*cos(arc)']"),
                )
                .table("initial", "rho = 1.4, p = '1 + 1e-8*sin(2e4*x*x + 5e6*y)'");
            assert_noise_fades(case, steps, &format!("{shape}, {cells:?}"));
        },
    );
}

/// The prisms lie on their walls, and then stand on them and grow towards the outer one.
#[test]
fn noise_fades_in_thin_layers_of_prisms_and_pyramids() {
    let rows = [
        ("prism", "[5, 8, 3]", "0.73*(1.06^y - 1)", "z", [0.08, 0.3]),
        ("prism", "[4, 4, 8]", "0.5*(1.3^z - 1)", "-y", [0.07, 0.0]),
        ("mixed", "[4, 7, 3]", "0.35*(1.08^y - 1)", "z", [0.06, 0.0]),
    ];
    check_all(rows, |(shape, cells, height, span, [curvature, lean])| {
        let map = format!("['r*sin(arc)', 'r*cos(arc)', '{span}']");
        let case = Case::blank()
            .set("define.height", height)
            .set("define.r", format!("1/{curvature} + height"))
            .set("define.arc", format!("{curvature}*(x + {lean}*height)"))
            .table(
                "mesh",
                format!("cells = {cells}, upper = {cells}, shape = '{shape}', map = {map}"),
            )
            .table(
                "initial",
                "rho = 1.4, p = '1 + 1e-8*sin(2e4*x*x + 5e6*y + 3e4*z)'",
            );
        assert_noise_fades(case, 1000, &format!("{shape}, {cells}"));
    });
}

/// The safeguard follows the jump of the means, so it cannot hold a mode that is smaller than the swirl's own gradient.
#[test]
fn sound_across_a_swirl_fades_in_them_and_where_cells_grow_towards_a_wall() {
    check_all([(1.15, 0.1), (1.08, 0.02)], |(growth, width)| {
        let radius = format!("1 + {width}/30*({growth}^y - 1)/({growth} - 1)");
        let mesh = format!(
            "cells = [5, 18], upper = [5, 18], map = ['r*sin({width}*x)', 'r*cos({width}*x)']"
        );
        let [noisy, quiet] = ["1 + 1e-8*sin(3e7*y)", "1"].map(|factor| {
            Case::blank()
                .set("define.r2", "x^2 + y^2")
                .set("define.r", &radius)
                .table("mesh", &mesh)
                .periodic(0..1)
                .table("initial", swirl(0.1, "1"))
                .set("initial.p", format!("exp(0.007*(r2 - 1))*({factor})"))
                .sides("slip", "")
                .set("time.end", 70.0 * width)
                .run()
                .solution()
                .field("p")
        });
        let noise = largest(differences(&noisy, &quiet));
        assert!(noise < 1e-8, "{growth}, {width}: {noise:e}");
    });
}
