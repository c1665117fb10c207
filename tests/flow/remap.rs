//! Starts from a run on another mesh.

use crate::support::case::Case;
use crate::support::restart::assert_reproducible;
use crate::support::run::Run;
use crate::support::{assert_near, check_all, differences, largest};

const SMOOTH: &str = "rho = '2 + sin(3*x + y)', p = '2 + x*y', velocity = ['cos(2*y)']";

fn on(mesh: &str) -> Case {
    Case::blank()
        .table("mesh", mesh)
        .table("initial", SMOOTH)
        .sides("slip", "")
        .reconstruction("teno3")
        .table("time", "steps = 0")
}

fn from(old: &Run, case: Case) -> Case {
    case.table(
        "initial",
        format!("from = '{}'", old.folder.path().display()),
    )
}

#[track_caller]
fn assert_conserved(old: &Run, new: &Run, span: f64, columns: &[&str]) {
    for column in ["mass", "energy"].iter().chain(columns) {
        let before = span * old.history(column).last().unwrap();
        assert_near(
            column,
            new.history(column)[0],
            before,
            1e-12 * before.abs() + 1e-13,
        );
    }
    for axis in 0..3 {
        assert_near(
            "momentum",
            new.solution().momentum(axis),
            span * old.solution().momentum(axis),
            1e-12,
        );
    }
}

#[test]
fn totals_are_conserved_between_any_two_meshes() {
    let ring = |cells: &str| {
        format!("cells = {cells}, lower = [1, 0], upper = [2, 1.5], map = ['x*cos(y)', 'x*sin(y)']")
    };
    let rings = [ring("[4, 5]"), ring("[9, 13], shape = 'tri'")];
    let rows = [
        (
            "cells = [7], upper = 1",
            "cells = [23], upper = 1, jitter = 0.3",
            1.0,
        ),
        (
            "cells = [6, 5], upper = 1, shape = 'mixed', jitter = 0.3",
            "cells = [13, 4], upper = 1, map = ['x^1.3', 'y']",
            1.0,
        ),
        (
            "cells = [3, 4, 3], upper = 1, jitter = 0.25",
            "cells = [4, 3, 2], upper = 1, shape = 'mixed', jitter = 0.2",
            1.0,
        ),
        (
            "cells = [5, 4], upper = 1, shape = 'tri', jitter = 0.2",
            "cells = [3, 4, 3], upper = [1, 1, 2], shape = 'tet', jitter = 0.2",
            2.0,
        ),
        (
            "cells = [5, 4], upper = 1, jitter = 0.2, axisymmetric = true",
            "cells = [7, 9], upper = 1, shape = 'tri', axisymmetric = true",
            1.0,
        ),
        (&rings[0], &rings[1], 1.0),
    ];
    check_all(rows, |(old, new, span)| {
        let old = on(old).set("time.steps", 2).run();
        let run = from(&old, on(new)).run();
        if new.contains("cos") {
            // The two curved domains differ a little, and so it is the means that agree.
            let [before, after] =
                [&old, &run].map(|run| run.solution().field("volume").iter().sum::<f64>());
            assert_conserved(&old, &run, after / before, &[]);
        } else {
            assert_conserved(&old, &run, span, &[]);
        }
    });
}

/// Unlike the totals, this cannot be put right afterwards.
#[test]
fn a_step_stays_where_it_is() {
    let step = "rho = 'if(x < 0.5, 3, 1)', p = 1, velocity = [2, 1]";
    let old = on("cells = [4, 3, 2], upper = 1, shape = 'tet'")
        .table("initial", step)
        .run();
    let end = from(&old, on("cells = [3, 2, 3], upper = [0.9, 1, 1]"))
        .run()
        .solution();
    assert!(
        largest(differences(
            &end.field("rho"),
            &[3.0, 7.0 / 3.0, 1.0].repeat(6)
        )) < 1e-3
    );
    assert!(largest(differences(&end.field("p"), &[1.0; 18])) < 1e-12);
}

#[test]
fn a_smooth_flow_arrives_at_second_order() {
    let (fine, state) = (
        on("cells = [61, 57], upper = 1, shape = 'tri', jitter = 0.2"),
        SMOOTH,
    );
    let exact = fine
        .clone()
        .table("initial", state)
        .run()
        .solution()
        .field("rho");
    let error = |cells: usize| {
        let old = on(&format!(
            "cells = [{cells}, {cells}], upper = 1, jitter = 0.1, shape = 'mixed'"
        ))
        .table("initial", state)
        .run();
        from(&old, fine.clone())
            .run()
            .solution()
            .l1_error("rho", &exact)
    };
    let (coarse, finer) = (error(8), error(16));
    assert!(coarse > 3.3 * finer, "{coarse} {finer}");
}

#[test]
fn a_mixture_keeps_its_species_and_rans_leads_to_les() {
    let gas = |mesh| on(mesh).table("gas", "mechanism = 'built-in:hydrogen', scalars = ['dye']");
    let old = gas("cells = [6, 5], upper = 1, shape = 'tri', jitter = 0.2")
        .table("initial", "p = 1e5, T = '300 + 900*x', X = { H2 = 'y < 0.4', O2 = 'x', N2 = 1 }, velocity = ['9*y'], dye = 'x - y'")
        .set("rans.model", "sst")
        .run();
    let case =
        from(&old, gas("cells = [7, 8, 2], upper = 1, jitter = 0.1")).set("les.model", "sigma");
    let run = case.run();
    assert_conserved(
        &old,
        &run,
        1.0,
        &["mass_H2", "mass_O2", "mass_N2", "mass_dye"],
    );
    assert!(largest(run.solution().field("p").iter().map(|p| p / 1e5 - 1.0)) < 0.02);
    let stirred = case.reconstruction("muscl").set("chemistry.enabled", false);
    assert_reproducible(
        &stirred.table("initial.turbulence", "rms = 3, length = 0.5"),
        &[],
        &[],
    );
}

#[test]
fn a_checkpoint_will_do_and_cells_beyond_it_keep_their_own_state() {
    let old = on("cells = [8], upper = 1")
        .table("initial", "rho = 3, p = 1")
        .run();
    let longer = on("cells = [4], upper = 4").table("initial", "rho = 1, p = 1");
    let run = longer
        .set("initial.from", old.checkpoint(0).display())
        .run();
    let run = run.expect(0, &["2 of 4 cells lie beyond"]);
    assert!(
        largest(differences(
            &run.solution().field("rho"),
            &[3.0, 3.0, 1.0, 1.0]
        )) < 1e-14
    );
}

#[test]
fn a_run_outlives_the_one_that_it_started_from() {
    let old = on("cells = [5], upper = 1").table("define", "hot = 2, T = 'hot*(1 + x)'");
    let old = old.table("initial", "p = 1, T = 'T'").run();
    let longer = on("cells = [2], upper = 4")
        .set("define.hot", 4)
        .set("mesh.upper", "hot");
    let new = from(&old, longer).run();
    drop(old);
    // The second cell is beyond the old mesh, and has its initial state: the mean of 1 / T.
    assert_near(
        "rho",
        new.solution().field("rho")[1],
        (5.0_f64 / 3.0).ln() / 4.0,
        1e-4,
    );
    assert_conserved(
        &new,
        &from(&new, on("cells = [7], upper = 4")).run(),
        1.0,
        &[],
    );
}

#[test]
fn a_run_that_does_not_fit_is_refused() {
    let old = on("cells = [3, 3], upper = 1").run();
    let rows = [
        (
            from(&old, on("cells = [3], upper = 1")),
            "is 2D, but the mesh is 1D",
        ),
        (
            from(&old, on("cells = [3, 3], upper = 1")).set("gas.gamma", 1.3),
            "another gas",
        ),
        (
            from(&old, on("cells = [3, 3], lower = 5, upper = 6")),
            "nowhere near",
        ),
        (
            on("cells = [3], upper = 1").set("initial.from", "no/such"),
            "no run to start from",
        ),
    ];
    check_all(rows, |(case, words)| {
        drop(case.attempt().expect(2, &[words, "-->"]))
    });
}
