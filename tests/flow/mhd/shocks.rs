//! Strong shocks leave no stripes, ringing or hot cell, and other waves do not pay for that.

use super::{AXES, boxed, duct};
use crate::support::{assert_near, check_all, differences, largest};

/// Quirk's test, at Mach 6. A plane shock is stable, so a streak of 0.07% must fade.
#[test]
fn a_shock_along_the_grid_stays_plane() {
    check_all(
        [(2, 0, "hlld"), (2, 1, "roe"), (3, 2, "hlld")],
        |(dimension, axis, flux)| {
            let (case, vector) = duct(dimension, axis, [80, 6 - dimension]);
            let (along, across) = (AXES[axis], AXES[(axis + 1) % dimension]);
            let state = |behind: &str| {
                format!(
                    "rho = 'if({behind}, 1.4*216/41, 1.4 + 1e-3*({across} < 1/80 && {along} < 0.15))', \
                 p = 'if({behind}, 251/6, 1)', velocity = {}, B = {}",
                    vector([&format!("175/36*({behind})"), "0", "0"]),
                    vector(["0.1", "0", "0"])
                )
            };
            let case = case
                .table("initial", state(&format!("{along} < 0.05")))
                .set("mhd.gamma", 1.4);
            let solution = case
                .set("scheme.flux", flux)
                .set("time.end", 0.14)
                .run()
                .solution();
            let cells: Vec<_> = solution
                .centres()
                .into_iter()
                .zip(solution.field("rho"))
                .collect();
            let behind = || cells.iter().filter(|(centre, _)| centre[axis] > 0.82);
            let stripes = behind().flat_map(|(centre, density)| {
                let beside =
                    behind().filter(move |(other, _)| (other[axis] - centre[axis]).abs() < 1e-9);
                beside.map(move |(_, other)| other / density - 1.0)
            });
            assert_near("the stripes", largest(stripes), 0.0, 1e-4);
        },
    );
}

/// The jump conditions at Mach 3, in a frame where the shock creeps at 0.1.
#[test]
fn a_slow_shock_does_not_ring() {
    let initial = "rho = 'if(x < 0.75, 5.4, 1.4)', p = 'if(x < 0.75, 31/3, 1)', \
                   velocity = ['0.1 - if(x < 0.75, 7/9, 3)'], B = [0.1]";
    let case = boxed(&[100], initial)
        .set("mhd.gamma", 1.4)
        .set("time.end", 1.5);
    let density = &case.run().solution().field("rho")[60..85];
    let swings = density
        .iter()
        .flat_map(|one| density.iter().map(move |other| one - other));
    assert_near("the ringing", largest(swings) / 5.4, 0.0, 0.005);
}

/// A shock of Mach 2.5 leaves a pressure of 57/8, which its reflection raises by a factor of 64/15.
#[test]
fn a_reflected_shock_leaves_the_wall_at_the_right_temperature() {
    let initial = "rho = 'if(x < 0.3, 1.4, 14/3)', p = 'if(x < 0.3, 1, 57/8)', velocity = ['-1.75*(x > 0.3)'], B = [0.01]";
    let ratio = (8.0 * 7.125 - 1.0) / (7.125 + 6.0);
    let exact = 7.125 / (14.0 / 3.0) * ratio * (ratio + 6.0) / (6.0 * ratio + 1.0);
    check_all(["hlld", "roe"], |flux| {
        let case = boxed(&[100], initial)
            .set("mhd.gamma", 1.4)
            .set("time.end", 0.35);
        let case = case.set(
            "boundary",
            "[{ on = 'x_min', type = 'slip' }, { on = '*', type = 'transmissive' }]",
        );
        let temperature = case.set("scheme.flux", flux).run().solution().field("T");
        assert_near(flux, temperature[0] / exact, 1.0, 0.005);
    });
}

#[test]
fn a_contact_with_shear_stays_exact() {
    // The total pressure is 1.5 on both sides.
    let initial = "rho = 'if(y < 0.5, 1, 100)', p = 'if(y < 0.5, 1, 0.375)', velocity = ['if(y < 0.5, 9, -9)'], \
                   B = ['if(y < 0.5, 1, 0)', 0, 'if(y < 0.5, 0, 1.5)']";
    let case = boxed(&[4, 12], initial).periodic(0..1);
    let [start, end] = [0, 30].map(|steps| case.clone().set("time.steps", steps).run().solution());
    for name in ["rho", "velocity", "B"] {
        assert_near(
            name,
            largest(differences(&start.field(name), &end.field(name))),
            0.0,
            1e-11,
        );
    }
}
