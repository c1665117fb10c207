//! Slices and lines.

use crate::support::case::Case;
use crate::support::restart::{assert_reproducible, files};
use crate::support::{assert_near, check_all, largest};

fn ramp(shape: &str) -> Case {
    Case::empty()
        .table(
            "mesh",
            format!("cells = [5, 4, 3], upper = [5, 4, 3], shape = '{shape}', jitter = 0.15"),
        )
        .table("initial", "rho = '1 + x + 10*z', p = 1")
        .sides("slip", "")
        .reconstruction("muscl")
        .table("time", "steps = 0")
        .set(
            "output.slice",
            "[{ at = 'z=1.4', fields = ['rho', 'mach'] }]",
        )
        .set(
            "output.line",
            "[{ from = [-1, 2.2, 0.5], to = [5, 2.2, 0.5], points = 13 }]",
        )
}

#[test]
fn a_slice_has_the_cells_of_its_plane_and_a_line_the_points_in_the_mesh() {
    check_all(["hex", "mixed"], |shape| {
        let run = ramp(shape).run();
        let slice = run.open("slices/slice-0-000000.vtkhdf");
        let (centres, densities) = (slice.centres(), slice.field("rho"));
        assert!(centres.len() == 20 || shape != "hex");
        assert!(largest(centres.iter().map(|centre| centre[2] - 1.4)) < 1e-14);
        assert!(
            largest(
                centres
                    .iter()
                    .zip(densities)
                    .map(|([x, ..], rho)| rho - x - 15.0)
            ) < 7.0
        );

        let column = |name| run.column("lines/line-0-000000.csv", name);
        assert_eq!(column("distance").len(), 11);
        assert_near("the first", column("distance")[0], 1.0, 1e-14);
        assert!(
            largest(
                column("x")
                    .iter()
                    .zip(column("rho"))
                    .map(|(x, rho)| rho - x - 6.0)
            ) < 4.0
        );
        assert_eq!(column("velocity_z"), [0.0; 11]);
    });
}

fn filmed() -> Case {
    ramp("hex")
        .table("time", "end = 0.5, dt = 0.07")
        .set("output.slice.0.every", 0.2)
        .set("output.line.0.every", 0.15)
}

#[test]
fn each_has_its_own_times_and_a_restart_takes_them_up() {
    let (whole, time) = (filmed().run(), |run: &crate::support::run::Run, number| {
        run.column(&format!("lines/line-0-00000{number}.csv"), "time")[0]
    });
    assert_eq!(
        [0, 1, 2, 3, 4].map(|number| time(&whole, number)),
        [0.0, 0.15, 0.3, 0.15 * 3.0, 0.5]
    );
    assert_eq!(
        (whole.series().len(), files(&whole.path("slices")).len()),
        (1, 4)
    );
    assert_eq!(
        whole.state_hash(),
        filmed().table("output", "").run().state_hash()
    );

    let run = filmed()
        .set("time.steps", 3)
        .run()
        .then(&filmed().restart("latest"))
        .expect(0, &[]);
    assert!(files(&run.path("lines")) == files(&whole.path("lines")));
    for index in ["slice-0.vtkhdf.series", "line-0.csv.series"] {
        assert_eq!(run.read(index), whole.read(index));
    }
    let run = run
        .then(&filmed().table("output", "").option("--overwrite"))
        .expect(0, &[]);
    assert!(files(&run.path("lines")).is_empty() && !run.path("line-0.csv.series").exists());
}

#[test]
fn a_slice_on_a_layer_of_nodes_has_no_slivers_and_the_fields_of_the_snapshots() {
    let case = ramp("tet")
        .set("mesh.jitter", 0)
        .set("output.fields", "mach");
    let run = case.set("output.slice", "[{ at = 'z = 4/2' }]").run();
    assert_eq!(
        run.open("slices/slice-0-000000.vtkhdf").field("mach").len(),
        2 * 5 * 4
    );
}

#[test]
fn a_line_is_the_same_on_ranks() {
    assert_reproducible(&ramp("mixed"), &[], &["lines/line-0-000000.csv"]);
}

#[test]
fn a_plasma_has_lines_and_slices_too() {
    let run = ramp("hex")
        .set("mesh.jitter", 0)
        .table("scheme", "")
        .table("mhd", "")
        .run();
    assert_eq!(run.column("lines/line-0-000000.csv", "B_x"), [0.0; 11]);
    assert_eq!(
        run.open("slices/slice-0-000000.vtkhdf").field("rho").len(),
        20
    );
}

#[test]
fn one_that_misses_the_mesh_is_refused() {
    let rows = [
        ("output.slice.0.at", "'z=4'", "z runs from 0 to 3"),
        ("output.slice.0.at", "'middle'", "as in z=0.5"),
        ("output.line.0.to", "[-2, 0, 0]", "misses the mesh"),
    ];
    check_all(rows, |(key, value, words)| {
        let case = ramp("hex").set(key, value);
        case.check().expect(2, &[words]);
        drop(case.attempt().expect(2, &[words]))
    });
}
