//! Checks cells, and finds how they meet.

mod boundaries;
mod faces;
mod hanging;
mod orient;
mod probes;
mod seams;

use super::elements::{Elements, Mark};
use super::halo::Halo;
use super::together::{Directory, FirstFault};
use crate::error::{Error, Result};
use crate::ranks::World;
pub(super) use boundaries::{Group, NamedFaces};
pub(super) use faces::{Partners, SortedSides};
pub(super) use hanging::check_hanging_nodes;
pub(super) use orient::{Measures, measure_as_wound, orient_and_measure, oriented};
pub(super) use seams::check_seams;

/// Far beyond any real length, and small enough that moments of cells cannot overflow.
const MAX_COORDINATE: f64 = 1e30;

/// Collective.
pub(super) fn check_coordinates(world: &World, elements: &Elements) -> Result<()> {
    let mut fault = FirstFault::new();
    for (&node, &number) in elements.nodes.iter().zip(&elements.global_nodes) {
        if !node.iter().all(|value| value.abs() <= MAX_COORDINATE) {
            fault.note([number], || {
                Error::input(format!(
                    "a node lies at {}, beyond the limit of {MAX_COORDINATE:e}",
                    elements.describe(node)
                ))
                .help("check the coordinates and their scale: lengths are in metres")
            });
        }
    }
    fault.settle(world)
}

/// Collective: pairs the sides, and returns the marks of the owned ones that are left over.
pub(super) fn pair_and_mark(
    directory: &Directory,
    elements: &Elements,
    layer: &Halo,
    named: NamedFaces,
) -> Result<(Partners, Vec<Mark>)> {
    let mut overlaps = FirstFault::new();
    let sides = SortedSides::new(elements, &mut overlaps);
    overlaps.settle(directory.world)?;
    let marks = boundaries::mark(directory, elements, layer, &sides, named)?;
    Ok((sides.partners, marks))
}
