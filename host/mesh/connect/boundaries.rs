//! Sorts the open faces into named boundaries.

use std::collections::BTreeMap;

use eider_device::geometry::MAX_FACES;

use super::faces::SortedSides;
use crate::error::{Error, Result};
use crate::mesh::elements::Elements;
use crate::mesh::{Boundary, Face, UNTAGGED};

/// Named faces with a cell on each side are left out: they need no condition.
pub(super) fn collect(
    elements: &Elements,
    sides: &SortedSides,
    faces: &[Face],
    cell_faces: &[[u32; MAX_FACES]],
) -> Result<Vec<Boundary>> {
    let mut groups = BTreeMap::<&str, Vec<u32>>::new();
    let mut tagged = vec![false; faces.len()];
    let mut strays = Vec::new();
    for (name, keys) in &elements.groups {
        let members = groups.entry(name).or_default();
        let mut missing = Vec::new();
        for &key in keys {
            match sides.find(key) {
                Some(side) => members.push(cell_faces[side.cell as usize][side.face as usize]),
                None => missing.push(key),
            }
        }
        members.retain(|&face| faces[face as usize].right.is_none());
        for &face in members.iter() {
            tagged[face as usize] = true;
        }
        if let Some(first) = missing.first() {
            let near = elements.describe_nodes(first.corners());
            strays.push(format!("{} of {name:?}, one near {near}", missing.len()));
        }
    }
    if !strays.is_empty() {
        let strays = strays.join("; ");
        return Err(
            Error::input(format!("some boundary faces touch no cell: {strays}")).help(
                "save the cells behind them too: in Gmsh, put every part of the domain in a \
                 Physical Surface (2D) or Physical Volume (3D)",
            ),
        );
    }
    let untagged = (0..faces.len()).filter(|&face| faces[face].right.is_none() && !tagged[face]);
    let members = groups.entry(UNTAGGED).or_default();
    members.extend(untagged.map(|face| face as u32));

    let boundary = |(name, mut faces): (&str, Vec<u32>)| {
        faces.sort_unstable();
        faces.dedup();
        let name = name.to_owned();
        (!faces.is_empty()).then_some(Boundary { name, faces })
    };
    Ok(groups.into_iter().filter_map(boundary).collect())
}
