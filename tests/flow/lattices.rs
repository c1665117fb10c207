//! Eddies on a lattice of hexahedra: the compact quartic, long steps, and the enstrophy that it holds.

use std::f64::consts::{PI, TAU};

use crate::support::case::Case;
use crate::support::{assert_near, check_all, largest};

/// A nearly inviscid gas whose speed of sound is 1, among cells of this map.
fn lattice(cells: &str, map: &str, state: &str) -> Case {
    Case::blank()
        .table(
            "mesh",
            format!("cells = {cells}, upper = {cells}, map = {map}"),
        )
        .periodic(0..3)
        .set("gas.viscosity", 1e-9)
        .set("scheme.viscous_order", 2)
        .table("initial", state)
}

const CUBES: &str = "['x', 'y', 'z']";
const AT_REST: &str = "rho = 1.4, p = 1";

fn first_step(case: Case) -> f64 {
    case.set("time.steps", 1).report()["dt"].as_f64().unwrap()
}

#[test]
fn a_smooth_flow_among_cubes_takes_long_steps_unless_its_step_is_chosen() {
    let (case, short) = (|state| lattice("[4, 4, 4]", CUBES, state), 0.8 / 3.0);
    let long = 1.0 / 3_f64.sqrt();
    assert_near("the step", first_step(case(AT_REST)), long, 1e-6);
    let chosen = case(AT_REST).set("time.cfl", 0.8);
    assert_near("a chosen step", first_step(chosen), short, 1e-6);
    let jump = case("rho = 'if(x < 2, 1.4, 2)', p = 1");
    assert_near("the step at a jump", first_step(jump), short, 1e-6);
    let graded = lattice("[8, 4, 4]", "['x + 0.01*sin(pi*x/4)', 'y', 'z']", AT_REST);
    assert_near("the step off a lattice", first_step(graded), short, 1e-3);
}

#[test]
fn long_steps_feed_no_noise_up_to_a_courant_number_of_one() {
    let rows = [
        (CUBES, 0.0),
        (CUBES, 0.3),
        ("['x', '0.7*y', '0.1*z']", 0.1),
        ("['x + 0.8*y', 'y + 0.5*z', 'z']", 0.0),
    ];
    check_all(rows, |(map, mach)| {
        let state = format!(
            "rho = 1.4, p = '1 + 1e-6*sin(2e4*x*x + 5e4*y*z + 3e4*z)', velocity = [{mach}, {mach}]"
        );
        let case = lattice("[4, 4, 4]", map, &state).table("time", "steps = 200, cfl = 1");
        let short = first_step(case.clone());
        let run = case.set("time.long_steps", true).run();
        assert!(run.history("dt")[1] > 1.2 * short, "{map}");
        let noise = largest(run.solution().field("p").iter().map(|found| found - 1.0));
        assert!(noise < 1e-7, "{map} at Mach {mach}: {noise:e}");
    });
}

#[test]
fn the_saved_case_takes_the_same_steps() {
    let case = lattice("[4, 4, 4]", CUBES, "rho = 1.4, p = '1 + 1e-3*sin(pi*x/2)'");
    let run = case.set("time.steps", 3).run();
    let again = Case::file(run.path("case.toml")).run();
    assert_eq!(again.state_hash(), run.state_hash());
}

/// It is the wave that a fit which leans on its first ring alone would feed.
#[test]
fn a_stream_does_not_feed_a_long_wave_that_zigzags_across_it() {
    let density = "1.4 + 1e-6*sin(pi*x/8)*sin(pi*z/0.1)";
    let state = format!("rho = '{density}', p = 1, velocity = [20]");
    // Slight grading makes layers of a lattice.
    let case = lattice(
        "[16, 1, 2]",
        "['x + 0.02*sin(pi*x/8)', 'y', '0.1*z']",
        &state,
    );
    let series = (case
        .table("time", "end = 8, cfl = 0.3")
        .set("output.every", 8))
    .run()
    .series();
    let [before, after] = [0, 1].map(|index| {
        let densities = series[index].1.field("rho");
        densities.iter().map(|rho| (rho - 1.4).powi(2)).sum::<f64>()
    });
    assert!(after < before, "its energy grows by {}", after / before);
}

#[test]
fn the_enstrophy_counts_eddies_of_a_few_cells() {
    check_all([(8, 0.002), (4, 0.04), (3, 0.12)], |(cells, tolerance)| {
        let state = format!("rho = 1.4, p = 1, velocity = ['0.01*sin(2*pi*y/{cells})']");
        let run = (lattice(&format!("[1, {cells}, 1]"), CUBES, &state).set("time.steps", 0)).run();
        let exact = 0.01 * 0.01 * PI * TAU / 2.0 / f64::from(cells);
        let ratio = run.history("enstrophy")[0] / exact;
        assert_near(&format!("at {cells} cells"), ratio, 1.0, tolerance);
    });
}
