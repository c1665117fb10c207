//! Turns each table of a case into its settings. The defaults are here.

pub mod boundary;
pub mod composition;
pub mod eddies;
pub mod gas;
pub mod mesh;
pub mod origin;
pub mod output;
pub mod plasma;
pub mod rans;
pub mod reference;
pub mod run;
pub mod scalars;
pub mod sources;
pub mod state;

pub use mesh::AXES;

use super::keys::Keys;
use super::{Flux, MhdReconstruction, MhdSolver};
use crate::backend::Carrier;

pub const KEYS: [&[Keys]; 12] = [
    mesh::KEYS,
    gas::KEYS,
    plasma::KEYS,
    state::KEYS,
    boundary::KEYS,
    scalars::KEYS,
    rans::KEYS,
    reference::KEYS,
    sources::KEYS,
    eddies::KEYS,
    run::KEYS,
    output::KEYS,
];

/// The names that a key may take, if it is a choice.
pub fn choices(key: &str) -> Vec<&'static str> {
    fn names<T>(choices: &[(&'static str, T)]) -> Vec<&'static str> {
        choices.iter().map(|&(name, _)| name).collect()
    }
    let mut names = match key {
        "mesh.shape" => names(&mesh::SHAPES.concat()),
        "gas.transport" => names(gas::DIFFUSIONS),
        "boundary.model" => names(boundary::WALL_MODELS),
        "boundary.type" => names(boundary::CONDITIONS),
        "scheme.reconstruction" => [
            names(run::RECONSTRUCTIONS),
            names(MhdReconstruction::BY_NAME),
        ]
        .concat(),
        "scheme.limiter" => names(run::LIMITERS),
        "scheme.flux" => [names(Flux::BY_NAME), names(MhdSolver::BY_NAME)].concat(),
        "scheme.tables" => names(run::PRECISIONS),
        "output.layout" => names(output::LAYOUTS),
        "les.model" => names(gas::SUBGRID_MODELS),
        "rans.model" => names(rans::MODELS),
        "time.method" => names(run::METHODS),
        "parallel.partition" => names(run::PARTITIONERS),
        "parallel.exchange" => names(Carrier::BY_NAME),
        _ => Vec::new(),
    };
    names.sort_unstable();
    names.dedup();
    names
}
