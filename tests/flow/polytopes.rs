//! Flows on polygons and polyhedra.

#[path = "../../host/commands/verify/honeycomb.rs"]
mod honeycomb;

use tempfile::NamedTempFile;

use crate::support::case::Case;
use crate::support::process::{Process, eider};
use crate::support::{assert_near, check_all, differences, largest};
use honeycomb::Honeycomb;

/// The file must outlast the case.
pub fn on_honeycomb(counts: &[usize], map: impl Fn([f64; 3]) -> [f64; 3]) -> (Case, NamedTempFile) {
    on_mesh(&Honeycomb::new(counts, map))
}

fn on_mesh(mesh: &Honeycomb) -> (Case, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, mesh.text()).unwrap();
    (
        Case::blank().table("mesh", format!("file = {:?}", file.path())),
        file,
    )
}

#[test]
fn a_wave_keeps_each_schemes_order() {
    check_all(
        [("muscl", 2.0), ("teno3", 3.0), ("teno5", 5.0)],
        |(scheme, order)| {
            let [coarse, fine] = [16, 32].map(|rows| {
                let (case, _file) = on_honeycomb(&[2 * rows, rows], |point| point);
                let case = case.periodic(0..2).table(
                    "initial",
                    "rho = '1 + 0.01*sin(2*pi*(x + y))', p = 1, velocity = [4, 4]",
                );
                let series = case
                    .reconstruction(scheme)
                    .table("time", "end = 0.125, cfl = 0.4")
                    .set("output.every", 0.125)
                    .run()
                    .series();
                series[1].1.l1_error("rho", &series[0].1.field("rho"))
            });
            assert!(
                (coarse / fine).log2() > order - 0.4,
                "{scheme}: {coarse:e}, {fine:e}"
            );
        },
    );
}

/// Squares whose first rows are split in four, as a mesher refines towards a wall. `counts` are of the small ones.
fn split_squares(
    counts: [usize; 2],
    fine_rows: usize,
    map: impl Fn([f64; 3]) -> [f64; 3],
) -> Honeycomb {
    let mut rings = Vec::new();
    for (rows, side) in [(0..fine_rows, 1), (fine_rows..counts[1], 2)] {
        for j in rows.step_by(side) {
            for i in (0..counts[0]).step_by(side) {
                let mut ring = vec![[i, j], [i + side, j], [i + side, j + side], [i, j + side]];
                if j == fine_rows {
                    ring.insert(1, [i + 1, j]);
                }
                rings.push(ring);
            }
        }
    }
    Honeycomb::of_rings(&counts, &rings, 0.0, map)
}

#[test]
fn a_wave_keeps_its_order_along_hanging_nodes() {
    let [coarse, fine] = [24, 48].map(|count| {
        let (case, _file) = on_mesh(&split_squares([count; 2], count / 2, |point| point));
        let density = "1 + 0.01*sin(2*pi*x)*cos(pi*y)";
        let series = (case.periodic(0..1).sides("slip", ""))
            .table(
                "initial",
                format!("rho = '{density}', p = 1, velocity = [8]"),
            )
            .table("time", "end = 0.125, cfl = 0.4")
            .set("output.every", 0.125)
            .run()
            .series();
        let [before, after] = [0, 1].map(|index| series[index].1.field("rho"));
        largest(differences(&before, &after))
    });
    assert!((coarse / fine).log2() > 4.0, "{coarse:e}, {fine:e}");
}

#[test]
fn a_curved_wall_keeps_its_cubic_under_hanging_nodes() {
    let bend = |[x, y, _]: [f64; 3]| {
        [(0.1 * x).sin(), (0.1 * x).cos(), 0.0].map(|part| (1.0 + 0.23 * y) * part)
    };
    let (case, _file) = on_mesh(&split_squares([12, 28], 2, bend));
    let case = (case.sides("slip", ""))
        .table("initial", "rho = 1.4, p = '1 + 1e-8*sin(2e4*x*x + 5e4*y)'")
        .table(
            "time",
            "steps = 1500, steady = true, method = 'explicit', tolerance = 1e-300",
        );
    case.assert_keeps_cubics();
    assert!(largest(case.run().solution().field("velocity")) < 1e-9);
}

#[test]
fn no_zigzag_grows_along_a_wall_that_is_four_thin_rows_from_hanging_nodes() {
    let bend = |[x, y, _]: [f64; 3]| [x.sin(), x.cos(), 0.0].map(|part| (1.0 + 0.14 * y) * part);
    let (case, _file) = on_mesh(&split_squares([20, 14], 6, bend));
    let case = (case.sides("slip", "").reconstruction("teno3"))
        .table("initial", "rho = 1.4, p = '1 + 1e-8*sin(2e4*x*x + 5e4*y)'")
        .table(
            "time",
            "steps = 500, steady = true, method = 'explicit', tolerance = 1e-300",
        );
    assert!(largest(case.run().solution().field("velocity")) < 1e-8);
}

#[test]
fn noise_does_not_grow_on_graded_and_bent_ones() {
    check_all(
        [
            (&[20, 9][..], 5, 2000),
            (&[20, 9], 6, 2000),
            (&[8, 4, 3], 4, 300),
        ],
        |(counts, order, steps)| {
            let radius = |y: f64| 1.0 + (3_f64.powf(y) - 1.0) / 2.0;
            let (case, _file) = on_honeycomb(counts, |[x, y, z]| {
                [
                    radius(y) * x.sin(),
                    radius(y) * x.cos(),
                    z * (1.0 + 0.2 * x * y),
                ]
            });
            let case = case
                .table(
                    "initial",
                    "rho = 1.4, p = '1 + 1e-8*sin(2e4*x*x + 5e4*y + 3e4*z)'",
                )
                .sides("slip", "");
            let time =
                format!("steps = {steps}, steady = true, method = 'explicit', tolerance = 1e-300");
            let state = case
                .reconstruction(format!("teno{order}"))
                .table("time", time)
                .run()
                .solution();
            assert!(
                largest(state.field("velocity")) < 1e-9,
                "{counts:?}, order {order}"
            );
        },
    );
}

#[test]
fn a_shock_tube_has_its_star_state_and_can_be_plotted() {
    check_all([&[120, 3][..], &[120, 2, 2]], |counts| {
        let (case, _file) = on_honeycomb(counts, |[x, y, z]| [x, 0.04 * y, 0.04 * z]);
        let case = case
            .table(
                "initial",
                "rho = 'if(x < 0.5, 1, 0.125)', p = 'if(x < 0.5, 1, 0.1)'",
            )
            .sides("slip", "")
            .reconstruction("teno4");
        let run = case
            .set("time.end", 0.2)
            .set(
                "output.probes",
                format!("[{:?}]", &[0.7, 0.01, 0.01][..counts.len()]),
            )
            .run();
        assert_near(
            "the star pressure",
            *run.history("probe0_p").last().unwrap(),
            0.30313,
            0.005,
        );
        assert_near(
            "the largest density",
            largest(run.solution().field("rho")),
            1.0,
            0.01,
        );
        let picture = run.path("rho.png");
        Process::run(
            eider(&["plot"])
                .arg(run.folder.path())
                .arg("--to")
                .arg(&picture),
        )
        .expect(0, &[]);
        assert!(picture.exists());
    });
}

#[test]
fn implicit_steps_find_the_stress_between_sliding_walls() {
    check_all(
        [("muscl", &[8, 6, 2][..]), ("teno5", &[12, 8])],
        |(scheme, counts)| {
            let (case, _file) = on_honeycomb(counts, |point| point);
            let walls = "[{ on = 'y_max', type = 'wall', T = 1, velocity = [0.1] }, { on = 'y_min', type = 'wall', T = 1 }, { on = '*', type = 'symmetry' }]";
            let case = case
                .periodic(0..1)
                .table("gas", "R = 1, viscosity = 0.02")
                .table("initial", "p = 1, T = 1")
                .set("boundary", walls);
            let run = case
                .reconstruction(scheme)
                .set("time.steady", true)
                .set("output.forces", "y_min")
                .run();
            assert!(run.summary()["converged"] == true && run.figure("steps") < 60.0);
            assert_near(
                "the drag",
                *run.history("y_min_fx").last().unwrap(),
                0.002,
                1e-5,
            );
        },
    );
}

/// The box is well inside, where no profile is limited and no total is put right.
/// Warped faces are cut into flat triangles, which moves a centroid very slightly.
#[test]
fn a_linear_field_is_remapped_exactly_and_a_slice_has_polygons() {
    check_all([&[16, 12][..], &[10, 8, 5]], |counts| {
        let (case, _file) = on_honeycomb(counts, |[x, y, z]| {
            [x, y + 0.1 * x * x, z * (1.0 + 0.1 * x * y)]
        });
        let start = |case: Case| {
            case.table("initial", "rho = '1 + x + 2*y + z', p = 1")
                .sides("slip", "")
                .reconstruction("muscl")
                .table("time", "steps = 0")
        };
        let plane = ["y=0.5", "z=0.45"][counts.len() - 2];
        let old = start(case)
            .set("output.slice", format!("[{{ at = '{plane}' }}]"))
            .run();
        assert!(old.open("slices/slice-0-000000.vtkhdf").field("rho").len() >= 8);
        let inner = start(Case::blank()).table(
            "mesh",
            format!(
                "cells = {:?}, lower = 0.4, upper = 0.6",
                vec![3; counts.len()]
            ),
        );
        let exact = inner.run().solution().field("rho");
        let found = inner
            .set("initial.rho", 9)
            .set("initial.from", old.folder.path().display())
            .run();
        assert_near(
            "the error",
            found.solution().l1_error("rho", &exact),
            0.0,
            1e-8,
        );
    });
}
