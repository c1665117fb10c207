//! Bad input and failed runs end with their own status, the place and a remedy.

use crate::support::case::Case;
use crate::support::check_all;

#[test]
fn bad_input_exits_with_2() {
    let sod = || Case::example("sod");
    let rows = [
        (
            Case::file("tests/data/misspelt.toml"),
            [
                "unknown key \"jiter\"",
                "misspelt.toml:4",
                "did you mean \"jitter\"",
            ],
        ),
        (
            sod().set("mesh.file", "tests/data/truncated.su2"),
            ["ends early", "truncated.su2:8", "export it again"],
        ),
        (
            sod().set("boundary.0.on", "x_min"),
            [
                "has no condition",
                "sod.toml",
                "[[boundary]]  on = \"x_max\"",
            ],
        ),
        (
            sod().set("initial.p", "0.5 - x"),
            ["not physical", "cell 100 at (0.5025)", "must be positive"],
        ),
    ];
    check_all(rows, |(case, [cause, place, remedy])| {
        let run = case.attempt();
        run.process
            .expect(2, &["error: ", cause, "--> ", place, "help: ", remedy]);
        assert_eq!(run.process.stdout, "");
        assert_eq!(run.folder.path().read_dir().unwrap().count(), 0);
    });
}

#[test]
fn a_run_that_goes_non_physical_exits_with_1_and_keeps_its_last_good_state() {
    // Sod's tube fails at once. The wave lasts until its unstable mode has grown.
    let rows = [
        (Case::example("sod").set("time.cfl", 50), false),
        (Case::example("wave").set("time.dt", 0.03), true),
    ];
    check_all(rows, |(case, takes_steps)| {
        let failed = case.attempt();
        let summary = failed.summary();
        let steps = summary["steps"].as_u64().unwrap();
        let step = format!("non-physical in step {} ", steps + 1);
        failed
            .process
            .expect(1, &[&step, ": cell ", " at (0.", "help: "]);
        assert_eq!(summary["status"], "failed");
        assert_eq!(steps > 0, takes_steps);

        let stopped = case.set("time.steps", steps).run();
        assert_eq!(failed.state_hash(), stopped.state_hash());
        assert_eq!(failed.solution().field("p"), stopped.solution().field("p"));
        assert!(failed.solution().is_positive());
        let checkpoint = format!("checkpoints/step-{steps:010}.h5");
        assert!(failed.folder.path().join(checkpoint).is_file());
    });
}

/// A box with gas at rest and these entries. Other sides slip.
fn with_boundaries(entries: &str) -> Case {
    Case::blank()
        .table("mesh", "cells = [4, 4], upper = 1")
        .table("initial", "p = 1, T = 1")
        .set("gas.viscosity", 0.01)
        .set(
            "boundary",
            format!("[{entries}, {{ on = '*', type = 'slip' }}]"),
        )
        .set("time.end", 0.5)
}

#[test]
fn an_entry_that_matches_no_face_or_an_inlet_that_points_out_is_refused() {
    let inlet = |side: &str, velocity: &str| {
        format!("{{ on = {side}, type = 'inlet', p = 1, T = 1, velocity = '{velocity}' }}")
    };
    let rows = [
        (
            "{ on = '*', type = 'slip' }, { on = 'x_min', type = 'wall' }".into(),
            ["\"x_min\" matches no face", "move this one above"],
        ),
        (
            "{ on = '*', where = 'y > 50', type = 'wall' }".into(),
            ["matches no face", "its `where`"],
        ),
        (
            inlet("'x_max'", "0.1"),
            ["\"x_max\" points out", "4 of its 4 faces"],
        ),
        (
            inlet("['x_min', 'x_max']", "-0.1*t"),
            ["\"x_min\" points out", "signs"],
        ),
    ];
    check_all(rows, |(entries, phrases): (String, _)| {
        with_boundaries(&entries)
            .attempt()
            .expect(2, &phrases)
            .expect(2, &["--> --set boundary"]);
    });
    let sound = [
        inlet("'x_max'", "0.1*sin(20*t)"),
        inlet("'y_max'", "0.1"),
        "{ on = '*', type = 'wall' }".into(),
    ];
    check_all(sound, |entries| drop(with_boundaries(&entries).run()));
}

#[test]
fn a_boundary_value_that_stops_being_physical_fails_the_run_then() {
    let rows = [
        "type = 'wall', T = '1 - 4*t'",
        "type = 'state', p = 1, T = 1, velocity = '0.1*sqrt(0.25 - t)'",
        "type = 'outlet', p = 1, backflow = { T = 'if(t < 0.25, 1, -1)' }",
    ];
    check_all(rows, |keys| {
        let run = with_boundaries(&format!("{{ on = 'x_max', {keys} }}")).attempt();
        let run = run.expect(
            1,
            &[
                "\"x_max\" stop being physical",
                "--> --set boundary",
                "help: ",
            ],
        );
        let time = run.summary()["time"].as_f64().unwrap();
        assert!((0.15..0.25).contains(&time), "{keys} fails from t = {time}");
    });
}
