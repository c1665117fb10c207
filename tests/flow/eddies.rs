//! The hybrid flux adds no energy to eddies, and the sub-grid models take some away.

use crate::support::case::Case;
use crate::support::{assert_near, check_all, largest};

fn taylor_green() -> Case {
    Case::example("taylor_green")
        .set("mesh.cells", "[8, 8, 8]")
        .table(
            "scheme",
            "reconstruction = 'muscl', limiter = 'none', flux = 'hybrid'",
        )
        .table("time", "end = 3")
}

fn final_energy(case: Case) -> f64 {
    *case.run().history("kinetic_energy").last().unwrap()
}

#[test]
fn the_hybrid_flux_keeps_the_energy_of_an_inviscid_vortex() {
    check_all(
        [
            "reconstruction = 'muscl', limiter = 'none'",
            "reconstruction = 'teno5'",
        ],
        |scheme| {
            let run = taylor_green()
                .table("gas", "R = 'mean_pressure'")
                .table("scheme", format!("{scheme}, flux = 'hybrid'"))
                .set("time.end", 6)
                .run();
            let energies = run.history("kinetic_energy");
            let shares: Vec<_> = energies.iter().map(|energy| energy / energies[0]).collect();
            // At Mach 0.1, compression lends and borrows a little.
            let (peak, last) = (largest(shares.clone()), shares[shares.len() - 1]);
            assert!(
                peak < 1.005 && last > 0.95,
                "{scheme} peaks at {peak} and ends at {last}"
            );
        },
    );
}

#[test]
fn each_model_drains_the_vortex() {
    let unmodelled = final_energy(taylor_green());
    check_all(["sigma", "wale", "vreman"], |model| {
        let share = final_energy(taylor_green().set("les.model", model)) / unmodelled;
        assert!(
            (0.8..0.99).contains(&share),
            "{model} leaves {share} of the energy"
        );
    });
}

#[test]
fn sigma_leaves_a_plane_flow_alone() {
    let velocity = "['sin(x)*cos(2*y)', '-cos(x)*sin(2*y)/2']";
    let plane = taylor_green()
        .set("mesh.cells", "[10, 10, 2]")
        .table(
            "initial",
            format!("velocity = {velocity}, p = 'mean_pressure', T = 1"),
        )
        .table("time", "end = 1, dt = 0.005");
    let unmodelled = final_energy(plane.clone());
    let share = |model| final_energy(plane.clone().set("les.model", model)) / unmodelled;
    assert_near("the share that Sigma leaves", share("sigma"), 1.0, 1e-7);
    assert!(
        share("vreman") < 0.999,
        "this flow would hide a wrong model"
    );
}
