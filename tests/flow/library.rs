//! A program that drives a simulation gets what the command line does, and can change its fields.

use std::f64::consts::TAU;
use std::ops::ControlFlow;
use std::path::Path;

use eider::{DeviceChoice, Event, Fault, Options, Outcome, Restart, Simulation, Stop, Until};

use crate::support::case::Case;
use crate::support::{assert_near, differences};

const SMALL_FLAME: &[&str] = &["mesh.cells=[40]", "time={ steps = 30 }"];

fn on_cpu() -> Options {
    Options {
        device: DeviceChoice::Cpu,
        ..Options::default()
    }
}

fn into(folder: &Path) -> Options {
    Options {
        output: Some(folder.into()),
        ..on_cpu()
    }
}

fn simulation(example: &str, overrides: &[&str], options: Options) -> Simulation {
    let case = eider::Case::load(format!("cases/{example}.toml"), overrides).unwrap();
    Simulation::new(case, options).unwrap()
}

fn largest_difference(found: &[f64], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    differences(found, expected)
        .map(f64::abs)
        .fold(0.0, f64::max)
}

#[test]
fn steps_in_pieces_give_the_files_of_the_command_line() {
    let whole = Case::example("sod").set("output.every", 0.03).run();
    let folder = tempfile::tempdir().unwrap();
    let mut pieces = simulation("sod", &["output.every=0.03"], into(folder.path()));
    while pieces.advance(Until::Steps(7)).unwrap() == Outcome::Reached {
        assert_eq!(pieces.steps() % 7, 0);
    }
    assert_eq!(pieces.state_hash().unwrap(), whole.state_hash());
    assert_eq!(pieces.field("p").unwrap(), whole.solution().field("p"));
    for name in ["history.csv", "solution.vtkhdf.series"] {
        assert_eq!(
            std::fs::read_to_string(folder.path().join(name)).unwrap(),
            whole.read(name)
        );
    }
}

#[test]
fn a_time_is_landed_on_and_the_case_keeps_its_end() {
    let mut run = simulation("sod", &[], on_cpu());
    assert_eq!(run.advance(Until::Time(0.05)).unwrap(), Outcome::Reached);
    let short = Case::example("sod").set("time.end", 0.05).run();
    assert_eq!(
        (run.time(), run.state_hash().unwrap()),
        (0.05, short.state_hash())
    );
    for time in [0.01, f64::NAN] {
        assert_eq!(
            run.advance(Until::Time(time)).unwrap_err().fault,
            Fault::Input
        );
    }
    assert_eq!(run.advance(Until::Time(9.0)).unwrap(), Outcome::Finished);
    assert_eq!(run.time(), 0.2);
}

#[test]
fn a_stop_leaves_a_checkpoint_that_goes_on_to_the_same_bits() {
    let mut whole = simulation("flame", SMALL_FLAME, on_cpu());
    whole.advance(Until::End).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let mut first = simulation("flame", SMALL_FLAME, into(folder.path()));
    let stopped = first.run(Until::End, |event| match event {
        Event::Progress(progress) if progress.step > 0 => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    assert_eq!(stopped.unwrap(), Outcome::Stopped(Stop::Asked));
    first.advance(Until::Steps(3)).unwrap();
    first.save().unwrap();
    let step = first.steps();
    drop(first);

    let options = Options {
        restart: Some(Restart::Latest),
        ..into(folder.path())
    };
    let mut second = simulation("flame", SMALL_FLAME, options);
    assert!(second.steps() == step && step < 30);
    assert_eq!(second.advance(Until::End).unwrap(), Outcome::Finished);
    assert_eq!(second.state_hash().unwrap(), whole.state_hash().unwrap());
}

#[test]
fn fields_that_are_set_run_as_an_initial_state_does() {
    for (example, mesh) in [("sod", "mesh.cells=[100]"), ("brio_wu", "mesh.cells=[100]")] {
        let mut given = simulation(example, &[mesh], on_cpu());
        let mut set = simulation(example, &[mesh, "initial.rho=3", "initial.p=2"], on_cpu());
        for name in ["rho", "p"] {
            set.set_field(name, &given.field(name).unwrap()).unwrap();
        }
        for run in [&mut given, &mut set] {
            run.advance(Until::Steps(20)).unwrap();
        }
        let [found, expected] = [set, given].map(|run| run.field("velocity").unwrap());
        assert!(largest_difference(&found, &expected) < 1e-9, "{example}");
        assert!(expected.iter().any(|&speed| speed > 0.3));
    }
}

#[test]
fn a_new_composition_or_temperature_keeps_the_pressure() {
    let mut run = simulation("flame", SMALL_FLAME, on_cpu());
    run.advance(Until::Steps(5)).unwrap();
    let [pressures, temperatures] = ["p", "T"].map(|name| run.field(name).unwrap());
    let nitrogen: Vec<_> = run
        .species()
        .iter()
        .map(|&name| 2.0 * f64::from(name == "N2"))
        .collect();
    run.set_field("Y", &nitrogen.repeat(40)).unwrap();
    assert!(largest_difference(&run.field("T").unwrap(), &temperatures) < 1e-9);
    run.set_field("T", &[500.0; 40]).unwrap();
    assert!(largest_difference(&run.field("p").unwrap(), &pressures) < 1e-8);
    assert_eq!(run.field("Y_N2").unwrap(), [1.0; 40]);
    let expected = pressures[0] * 28.014 / (8314.46 * 500.0);
    assert_near(
        "the density",
        run.field("rho").unwrap()[0] / expected,
        1.0,
        1e-4,
    );
    assert_eq!(run.advance(Until::End).unwrap(), Outcome::Finished);
}

#[test]
fn a_bad_field_is_refused_and_changes_nothing() {
    let mut run = simulation("sod", &["mesh.cells=[4]"], on_cpu());
    let before = run.state_hash().unwrap();
    let rows: [(&str, &[f64], &str); 6] = [
        ("rho", &[1.0; 3], "3 values"),
        ("rho", &[1.0, 1.0, -1.0, 1.0], "cell 2"),
        ("T", &[1.0, f64::NAN, 1.0, 1.0], "cell 1"),
        ("velocity", &[1.0; 12], "out of the 1D mesh"),
        ("volume", &[1.0; 4], "can be set"),
        ("rh0", &[1.0; 4], "rho"),
    ];
    for (name, values, phrase) in rows {
        let error = run.set_field(name, values).unwrap_err().to_string();
        assert!(error.contains(phrase), "{error}");
    }
    assert!(run.field("B").is_err() && run.field("Y").is_err());
    assert_eq!(run.state_hash().unwrap(), before);
    assert!(run.field_names().iter().all(|name| run.field(name).is_ok()));
}

#[test]
fn a_steady_run_that_has_converged_goes_on_from_a_new_field() {
    let case = "mesh = { cells = [12], upper = [1] }\ngas = { R = 1 }\ninitial = { rho = 1, p = 1, velocity = [2] }
        boundary = [{ on = '*', type = 'farfield', rho = 1, p = 1, velocity = [2] }]\ntime = { steady = true }";
    let mut run = Simulation::new(eider::Case::parse(case, &[]).unwrap(), on_cpu()).unwrap();
    run.advance(Until::End).unwrap();
    assert_eq!((run.converged(), run.steps()), (Some(true), 0));
    run.set_field("rho", &[1.1; 12]).unwrap();
    assert_eq!(run.converged(), Some(false));
    run.advance(Until::End).unwrap();
    assert_eq!(run.converged(), Some(true));
    assert!(largest_difference(&run.field("rho").unwrap(), &[1.0; 12]) < 1e-6);
}

#[test]
fn the_residual_is_the_exact_rate_of_change_on_a_graded_mesh() {
    let case =
        "mesh = { cells = [200], upper = [1], periodic = ['x'], map = ['x + 0.05*sin(2*pi*x)'] }
        gas = { R = 1, scalars = ['dye'] }\ntime = { steps = 3 }
        initial = { rho = '2 + 0.1*sin(2*pi*x)', p = 1, velocity = [0.5], dye = 3 }";
    let start = || Simulation::new(eider::Case::parse(case, &[]).unwrap(), on_cpu()).unwrap();
    let (mut looked_at, mut plain) = (start(), start());
    let rates = |[x, ..]: [f64; 3]| {
        [1.0, 0.5, 0.125, 3.0].map(|per_mass| -0.05 * TAU * (TAU * x).cos() * per_mass)
    };
    let exact: Vec<_> = looked_at.centres().into_iter().flat_map(rates).collect();
    assert!(largest_difference(&looked_at.field("residual").unwrap(), &exact) < 2e-4);
    for run in [&mut looked_at, &mut plain] {
        run.advance(Until::End).unwrap();
    }
    assert_eq!(looked_at.state_hash().unwrap(), plain.state_hash().unwrap());
}
