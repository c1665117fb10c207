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
