//! What the command line cannot reach.

use std::path::Path;

use super::{Arrays, FlowSolver, memory};
use crate::backend::Device;
use crate::case::{self, Case};
use crate::mesh;
use crate::ranks::World;
use crate::solver::Solver;
use crate::tables::Forecast;

fn parse(name: &str, text: &str, overrides: &[&str]) -> Case {
    let overrides = Vec::from_iter(overrides.iter().map(ToString::to_string));
    case::parse(text, name, Path::new(""), &overrides).unwrap()
}

fn quadrants() -> Case {
    let overrides = [
        "mesh.cells=[24, 24]",
        "mesh.shape=tri",
        "time.steps=6",
        "scheme.reconstruction=teno5",
    ];
    let text = include_str!("../../cases/quadrants.toml");
    parse("quadrants.toml", text, &overrides)
}

/// The meshes are large enough for whole teams to rest, and for a stale state to reach a stencil.
#[test]
fn teams_that_rest_in_a_tick_change_no_bit() {
    const FLAT: &str = "mesh={ cells = [44, 30], upper = 1, shape = 'mixed', jitter = 0.15, map = ['(60^x - 1)/59', 'y*(0.1 + x)'] }";
    const VISCOUS: &str = "gas.viscosity=1e-5";
    const WALL: &str = "boundary.0={ on = 'x_min', type = 'wall' }";
    #[rustfmt::skip]
    let rows: [&[&str]; 7] = [
        &[FLAT, VISCOUS, "scheme.reconstruction=teno5", "gas.scalars=[dye]", "initial.dye=y", "source.heat=x"],
        &[FLAT, "scheme.reconstruction=first-order", "boundary.3.type=transmissive", "define.exit_speed=40"],
        &[FLAT, VISCOUS, "scheme.flux=hybrid", "mesh.axisymmetric=true", "boundary.3={ on = '*', type = 'outlet', p = 0.4, nonreflecting = { length = 1 } }"],
        &[FLAT, "scheme.reconstruction=teno3", "source.gravity=[-1]", "initial={ p = 'exp(-x) + ripple*exit_speed*dimension', T = 1 }"],
        &["mesh={ cells = [64, 20], upper = 1, map = ['(200^x - 1)/199', 'y'] }", "scheme.reconstruction=teno6"],
        &["mesh={ cells = [56, 20], upper = 1, periodic = ['y'], map = ['0.002*500^x*cos(y)', '0.002*500^x*sin(y)'] }",
            VISCOUS, "scheme.reconstruction=teno4", "boundary=[{ on = '*', type = 'wall' }]"],
        &["mesh={ cells = [48, 6, 4], upper = 1, periodic = ['y', 'z'], map = ['(400^x - 1)/399', 'y', 'z'] }", "define.dimension=3",
            VISCOUS, "les.model=wale", "source.mass_flux=[0, 0.1]", "boundary=[{ on = '*', type = 'slip' }]", WALL, "boundary.0.model=equilibrium", "boundary.1={ on = '*', type = 'slip' }"],
    ];
    for row in rows {
        let outcome = |world: &World, skips_idle| {
            let keys = [
                &["define.dimension=2", "time.steps=1", "boundary.0.rho=1"],
                row,
            ]
            .concat();
            let case = parse("gas", include_str!("../commands/verify/gas.toml"), &keys);
            let device = Device::cpu(world);
            let arrays = Arrays {
                skips_idle,
                ..Arrays::fastest(&device)
            };
            let mut solver = FlowSolver::new(&case.into(), &device, arrays, None).unwrap();
            solver.finish().unwrap();
            let counts = solver.counts().unwrap();
            assert!(counts.multirate.is_some(), "{row:?}");
            (solver.state_hash().unwrap(), counts.troubled_share)
        };
        let expected = outcome(&World::alone(), false);
        assert_eq!(outcome(&World::alone(), true), expected, "{row:?}");
        let divided = World::in_threads(2, |world| outcome(world, true));
        assert_eq!(divided[0], expected, "{row:?} on ranks");
    }
}

#[test]
fn the_number_of_troubled_rounds_does_not_change_the_bits() {
    let (case, device) = (quadrants().into(), Device::cpu(&World::alone()));
    let hashes = [1000, 3, 1].map(|teams| {
        let mut solver = FlowSolver::new(&case, &device, Arrays::fastest(&device), None).unwrap();
        solver.setup.residual.reconstruction.troubled_teams = teams;
        solver.prepare_again().unwrap();
        solver.finish().unwrap();
        assert!(solver.counts().unwrap().troubled_share > 0.1);
        solver.state_hash().unwrap()
    });
    assert!(
        hashes[0] == hashes[1] && hashes[0] == hashes[2],
        "{hashes:?}"
    );
}

#[test]
fn a_case_that_cannot_fit_is_told_what_would() {
    let (case, device) = (quadrants(), Device::cpu(&World::alone()));
    let mesh = mesh::load(&case.mesh, false).unwrap();
    let check = |times_the_memory: f64| {
        let weight_bytes = (times_the_memory * device.capacity() as f64) as usize;
        let forecast = Forecast {
            weight_bytes,
            other_bytes: 0,
            batch_slots: 0,
            points_per_cell: 0,
            images: 0,
        };
        memory::check_fit(&case, &mesh, forecast, false, &device).map_err(|error| error.to_string())
    };
    assert_eq!(check(0.9), Ok(()));
    let message = check(1.5).unwrap_err();
    for phrase in [
        "quadrants.toml",
        "tables = \"f32\"",
        "2 ranks",
        "at most 691 cells",
    ] {
        assert!(message.contains(phrase), "{message}");
    }
    let message = check(4.0).unwrap_err();
    assert!(
        !message.contains("f32") && message.contains("5 ranks"),
        "{message}"
    );
}
