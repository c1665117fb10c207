//! NASA's turbulent plate and aerofoil on their own grids, and a laminar plate, with default settings.

use crate::shared;
use crate::support::assert_near;
use crate::support::case::Case;
use crate::support::run::Run;

fn converge_within(case: Case, steps: u64) -> Run {
    let run = case.set("time.steps", steps).run();
    assert_eq!(run.summary()["converged"], true);
    run
}

#[test]
fn the_turbulent_plate_has_nasas_friction_and_drag() {
    let run = converge_within(Case::file(shared("cases/flat_plate.toml")), 150);
    assert_near(
        "cf",
        run.surface_at("wall", "cf_x", 0.97008) / 0.002705,
        1.0,
        0.005,
    );
    assert_near("CD", run.figure("wall_cd") / 0.002856, 1.0, 0.01);
}

#[test]
#[ignore = "long: `make conformance` runs it"]
fn the_aerofoil_has_nasas_lift_and_drag() {
    let run = converge_within(Case::file(shared("cases/aerofoil.toml")), 150);
    assert_near("CL", run.figure("airfoil_cl") / 1.091, 1.0, 0.02);
    assert_near("CD", run.figure("airfoil_cd") / 0.01227, 1.0, 0.25);
}

#[test]
#[ignore = "long: `make conformance` runs it"]
fn teno_gives_a_laminar_plate_the_friction_of_blasius() {
    let (reynolds, length, speed) = (
        1_301_233.0_f64,
        0.3048,
        0.2 * (1.4 * 287.05 * 297.62_f64).sqrt(),
    );
    let stream = format!("p = 97250, T = 297.62, velocity = {speed}");
    let case = Case::blank()
        .set(
            "mesh.file",
            shared("reference/aero/meshes/mesh_flatplate_65x65.su2").display(),
        )
        .table(
            "gas",
            format!("viscosity = '97250/287.05/297.62*{speed}*{length}/{reynolds}'"),
        )
        .table("initial", &stream)
        .table("reference", &stream)
        .table(
            "boundary.0",
            "on = 'inlet', type = 'inlet', total_p = 1e5, total_T = 300",
        )
        .table(
            "boundary.1",
            "on = ['outlet', 'farfield'], type = 'outlet', p = 97250",
        )
        .table("boundary.2", "on = 'symmetry', type = 'symmetry'")
        .table("boundary.3", "on = 'wall', type = 'wall'")
        .set("output.surfaces", "wall")
        .set("time.steady", true);
    let run = converge_within(case, 300);
    for x in [0.05, 0.1, 0.2, 0.25] {
        assert_near(
            "cf",
            run.surface_at("wall", "cf_x", x) * (reynolds * x / length).sqrt() / 0.664,
            1.0,
            0.02,
        );
    }
}

/// A GPU is needed to take it to its end.
#[test]
fn the_compressible_channel_starts_at_its_mass_flux() {
    let case = Case::file(shared("cases/channel.toml")).set("mesh.cells", "[12, 16, 8]");
    let run = case.set("time.steps", 3).run();
    let volume = run.history("mass")[0];
    assert_near(
        "the mass flux",
        run.solution().momentum(0) / volume,
        1.0,
        1e-12,
    );
    assert_eq!(run.column("profile.csv", "y").len(), 16);
}
