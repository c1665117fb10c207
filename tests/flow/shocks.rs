//! Strong shocks with the default scheme: no carbuncle, stripes, ringing or overheated wall.

use crate::support::case::Case;
use crate::support::{assert_near, check_all, differences, largest};

/// The speed, relative to the gas ahead, of the shock that a piston drives into gas whose own speed
/// of sound is 1, and the ratios of density and pressure across it.
fn piston_shock(speed: f64) -> [f64; 3] {
    let shock = 0.6 * speed + (0.36 * speed * speed + 1.0).sqrt();
    [shock, shock / (shock - speed), 1.0 + 1.4 * shock * speed]
}

#[test]
fn gas_that_a_wall_stops_has_the_exact_state_up_to_the_wall() {
    check_all([0.3, 0.6, 1.2, 3.0, 10.0], |mach| {
        let [shock, compression, pressure] = piston_shock(mach);
        let sides = "[{ on = 'x_min', type = 'slip' }, { on = '*', type = 'transmissive' }]";
        let solution = Case::blank()
            .table("mesh", "cells = [100], upper = 1")
            .table("initial", format!("rho = 1.4, p = 1, velocity = [-{mach}]"))
            .set("boundary", sides)
            .set("time.end", 0.7 / (shock - mach))
            .run()
            .solution();
        let error = |field: &str, exact: f64, cells: std::ops::Range<usize>| {
            let values = solution.field(field);
            largest(values[cells].iter().map(|value| value / exact - 1.0))
        };
        let heating = error("T", pressure / (1.4 * compression), 0..15);
        assert_near("the wall's heating", heating, 0.0, 0.015);
        let ringing = error("rho", 1.4 * compression, 15..62);
        assert_near("the ringing", ringing, 0.0, 0.005);
    });
}

#[test]
fn cold_streams_that_collide_come_to_rest_without_ringing() {
    let density = Case::blank()
        .table("mesh", "cells = [200], lower = -0.5, upper = 0.5")
        .set("gas.gamma", "5/3")
        .table(
            "initial",
            "rho = 1, p = 1e-6, velocity = ['if(x < 0, 1, -1)']",
        )
        .sides("transmissive", "")
        .set("time.end", 0.6)
        .run()
        .solution()
        .field("rho");
    // Noh (1987).
    let error = largest(density[68..132].iter().map(|density| density / 4.0 - 1.0));
    assert_near("the error of density", error, 0.0, 0.02);
}

#[test]
fn a_shock_in_a_duct_stays_plane() {
    // Quirk (1994): every other node of the middle line is moved a little.
    let [shock, compression, pressure] = piston_shock(5.0);
    let behind = format!(
        "rho = {}, p = {pressure}, velocity = [5]",
        1.4 * compression
    );
    let map = "['x', 'y + if(abs(y - 4) < 0.5, 1e-3*cos(pi*x), 0)']";
    let sides =
        format!("[{{ on = 'x_min', type = 'state', {behind} }}, {{ on = '*', type = 'slip' }}]");
    let schemes = ["first-order", "muscl", "teno5"];
    let rows = schemes.map(|scheme| (scheme, "hllc"));
    check_all(
        [&rows[..], &[("muscl", "roe")]].concat(),
        |(scheme, flux)| {
            let density = Case::blank()
                .table(
                    "mesh",
                    format!("cells = [200, 8], upper = [200, 8], map = {map}"),
                )
                .table("initial", "rho = 1.4, p = 1")
                .set("boundary", &sides)
                .reconstruction(scheme)
                .set("scheme.flux", flux)
                .set("time.end", 190.0 / shock)
                .run()
                .solution()
                .field("rho");
            let stripes = largest(differences(&density[200..], &density[..1400]));
            // TENO's stencils differ at the moved nodes, which leaves 1% with any flux.
            let bound = if scheme == "teno5" { 0.015 } else { 0.001 };
            assert_near(scheme, stripes / (1.4 * compression), 0.0, bound);
        },
    );
}

#[test]
fn a_bow_shock_has_no_carbuncle() {
    let stream = "rho = 1.4, p = 1, velocity = [8]";
    let map = "['-radius*cos(angle)', 'radius*sin(angle)']";
    let sides = format!(
        "[{{ on = 'x_min', type = 'state', {stream} }}, {{ on = 'x_max', type = 'slip' }}, \
         {{ on = '*', type = 'transmissive' }}]"
    );
    let run = Case::blank()
        .set("define.angle", "(y - 0.5)*120*deg")
        .set("define.radius", "1 + (1 - x)*(0.7 + 0.9*angle^2)")
        .table("mesh", format!("cells = [12, 56], upper = 1, map = {map}"))
        .table("initial", stream)
        .set("boundary", sides)
        .set("time.end", 3)
        .set("output.probes", "[[-1.005, 0.005]]")
        .run();
    let (times, pressures) = (run.history("time"), run.history("probe0_p"));
    let late = &pressures[times.partition_point(|&time| time < 2.0)..];
    // Rayleigh's pitot pressure.
    let error = largest(late.iter().map(|pressure| pressure / 82.87 - 1.0));
    assert_near("the error at the nose", error, 0.0, 0.03);
}

#[test]
fn a_contact_and_a_shear_layer_at_rest_stay_one_face_wide() {
    let run = Case::blank()
        .table(
            "mesh",
            "cells = [20, 4], upper = [1, 0.2], periodic = ['y']",
        )
        .table(
            "initial",
            "rho = 'if(x < 0.5, 1, 8)', p = 1, velocity = [0, 'if(x < 0.5, -1, 1)']",
        )
        .sides("slip", "")
        .set("time.end", 0.5)
        .run();
    let solution = run.solution();
    let (density, velocity) = (solution.field("rho"), solution.field("velocity"));
    for (cell, exact) in [(9, [1.0, -1.0]), (10, [8.0, 1.0])] {
        assert_near("the density", density[cell], exact[0], 1e-6);
        assert_near("the velocity", velocity[3 * cell + 1], exact[1], 1e-6);
    }
}
