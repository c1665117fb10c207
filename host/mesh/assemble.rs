//! Numbers the faces, and links the periodic copies of nodes.

use super::connect::{Measures, Partners};
use super::elements::{ABSENT, Elements, NONE, find};
use super::face_lists::FaceLists;
use super::halo::Halo;
use super::{Boundary, Face, Mesh};
use crate::error::Result;
use crate::ranks::World;

/// The partner of a side that has none on any rank.
const OPEN: u32 = NONE - 1;

/// Collective.
pub(super) fn assemble(
    world: &World,
    mut elements: Elements,
    halo: Halo,
    mut partners: Partners,
    measures: Measures,
    total_nodes: u64,
) -> Result<Mesh> {
    let open_groups = elements.open_groups(world)?;
    let next_twin = rings(&elements);
    elements.families = Vec::new();
    for mark in &elements.marks {
        partners[mark.side as usize] = match mark.across {
            ABSENT => OPEN,
            side => held_side(&elements, &halo, side).unwrap_or(NONE),
        };
    }
    let faces = number_faces(&elements, &mut partners);
    let cell_faces = FaceLists::new(&elements, &partners);

    let mut members = vec![Vec::new(); elements.names.len()];
    for mark in elements.marks.iter().filter(|mark| mark.is_open()) {
        members[mark.group as usize].push(partners[mark.side as usize]);
    }
    let groups = elements.names.into_iter().zip(members).zip(open_groups);
    let boundaries =
        groups.filter_map(|((name, faces), open)| open.then_some(Boundary { name, faces }));
    Ok(Mesh {
        dimension: elements.dimension,
        nodes: elements.nodes,
        global_nodes: elements.global_nodes,
        total_nodes,
        whole_nodes: halo.whole_nodes,
        next_twin,
        cells: elements.cells,
        global_ids: elements.global_ids,
        total_cells: elements.total_cells,
        has_polyhedra: elements.dimension == 3 && elements.most_facets > 0,
        owned: halo.owned,
        reconstructed: halo.reconstructed,
        owners: halo.owners,
        volumes: measures.volumes,
        centroids: measures.centroids,
        faces,
        cell_faces,
        boundaries: boundaries.collect(),
        ..Mesh::default()
    })
}

/// Each ring goes through the copies that are here by ascending global number.
fn rings(elements: &Elements) -> Vec<u32> {
    let mut next_twin: Vec<_> = (0..elements.nodes.len() as u32).collect();
    let family = |node: u32| elements.families[node as usize];
    let members = next_twin.iter().copied();
    let mut members: Vec<_> = members.filter(|&node| family(node) != ABSENT).collect();
    members.sort_unstable_by_key(|&node| (family(node), elements.global_nodes[node as usize]));
    for ring in members.chunk_by(|&one, &other| family(one) == family(other)) {
        for (place, &node) in ring.iter().enumerate() {
            next_twin[node as usize] = ring[(place + 1) % ring.len()];
        }
    }
    next_twin
}

fn held_side(elements: &Elements, halo: &Halo, side: u64) -> Option<u32> {
    let (id, face) = elements.sides().split_global(side);
    let ends = [0, halo.owned, halo.reconstructed, elements.cells.len()];
    let mut runs = ends.windows(2);
    let cell = runs.find_map(|run| Some(run[0] + find(&elements.global_ids[run[0]..run[1]], id)?));
    Some(elements.sides().number(cell?, face))
}

/// Lists the faces in the order of their first sides, and replaces each side's partner by its face.
fn number_faces(elements: &Elements, partners: &mut [u32]) -> Vec<Face> {
    let begins_face = |number: usize, partner: u32| partner != NONE && partner as usize > number;
    let entries = partners.iter().enumerate();
    let count = entries
        .filter(|&(number, &partner)| begins_face(number, partner))
        .count();
    let mut faces = Vec::with_capacity(count);
    for number in 0..partners.len() {
        let (side, partner) = (number as u32, partners[number]);
        if begins_face(number, partner) {
            partners[number] = faces.len() as u32;
            let (left, right) = match partner {
                OPEN => (side, None),
                _ if elements.global_side(partner) < elements.global_side(side) => {
                    (partner, Some(side))
                }
                _ => (side, Some(partner)),
            };
            faces.push(Face {
                left: elements.sides().side(left),
                right: right.map(|side| elements.sides().side(side)),
            });
        } else if partner != NONE {
            partners[number] = partners[partner as usize];
        }
    }
    faces
}
