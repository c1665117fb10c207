//! What the command line cannot reach.

use std::path::Path;

use super::{Arrays, FlowSolver, memory};
use crate::backend::Device;
use crate::case::{self, Case};
use crate::mesh;
use crate::ranks::World;
use crate::solver::Solver;
use crate::tables::Forecast;

fn quadrants() -> Case {
    let overrides = [
        "mesh.cells=[24, 24]",
        "mesh.shape=tri",
        "time.steps=6",
        "scheme.reconstruction=teno5",
    ];
    let text = include_str!("../../cases/quadrants.toml");
    case::parse(
        text,
        "quadrants.toml",
        Path::new(""),
        &overrides.map(String::from),
    )
    .unwrap()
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
        memory::check_fit(&case, &mesh, forecast, &device).map_err(|error| error.to_string())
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
