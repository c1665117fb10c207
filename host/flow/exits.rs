//! Finds the cells just inside the boundaries that gas may leave by.
//!
//! Whatever disturbs a stream there leaves a standing sawtooth, which reaches upstream as far as nothing damps it.

use eider_flow::flux::Flux;
use rayon::prelude::*;

use super::conditions::Conditions;
use super::neighbours::{Neighbours, around};
use crate::case::Case;
use crate::error::Result;
use crate::mesh::Mesh;
use crate::ranks::World;

/// Under upwinding of fifth order, the sawtooth falls by a factor of 1.7 in each.
const LAYERS: usize = 4;

/// Collective: by reconstructed cell. It is empty if the flux damps a sawtooth everywhere.
pub fn near_exits(
    case: &Case,
    mesh: &Mesh,
    conditions: &Conditions,
    world: &World,
) -> Result<Vec<bool>> {
    let is_exit = |entry: usize| {
        let properties = case.boundaries[entry].condition.kind.properties();
        properties.is_open && !properties.must_point_inwards
    };
    let spares_eddies =
        case.scheme.flux == Flux::Hybrid || mesh.dimension == 3 && case.resolves_eddies();
    if !(spares_eddies && (0..case.boundaries.len()).any(is_exit)) {
        return Ok(Vec::new());
    }
    let mut marks = vec![0; mesh.owned];
    for (face, _) in conditions.owned(mesh).filter(|&(_, entry)| is_exit(entry)) {
        marks[mesh.faces[face as usize].left.cell as usize] = 1;
    }
    let halo = Neighbours::new(mesh, mesh.owned..mesh.reconstructed, world)?;
    for _ in 1..LAYERS {
        marks.extend(halo.fetch(&marks)?);
        let spread = |cell| around(mesh, &marks, cell).max().unwrap_or(0);
        marks = (0..mesh.owned).into_par_iter().map(spread).collect();
    }
    marks.extend(halo.fetch(&marks)?);
    Ok(marks.into_iter().map(|mark| mark > 0).collect())
}
