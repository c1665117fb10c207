//! Holds the ranks' parts of a mesh against the whole.

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::mesh::elements::NONE;

/// Loads the parts. They must keep every promise of `Mesh` and `Spread`, or fail as the whole does.
#[track_caller]
pub fn check(
    whole: &Result<Mesh>,
    ranks: usize,
    partitioner: Partitioner,
    reach: usize,
    load: impl Fn(Spread) -> Result<Mesh> + Sync,
) -> Vec<Mesh> {
    let parts = World::in_threads(ranks, |world| {
        load(Spread {
            world,
            partitioner,
            reach: &|_| reach,
            is_curved: true,
        })
    });
    let whole = match whole {
        Ok(whole) if whole.cells.len() >= ranks => whole,
        Ok(_) => {
            parts
                .into_iter()
                .for_each(|part| assert_refused(part, &["has only", "fewer ranks"]));
            return Vec::new();
        }
        Err(error) => {
            for part in parts {
                assert_eq!(part.map(drop).unwrap_err().to_string(), error.to_string());
            }
            return Vec::new();
        }
    };
    let parts: Vec<_> = parts.into_iter().map(Result::unwrap).collect();
    let mut owners = vec![NONE; whole.cells.len()];
    for (part, rank) in parts.iter().zip(0..) {
        assert!(part.owned > 0 && part.global_ids[..part.owned].is_sorted());
        if partitioner != Partitioner::Graph {
            assert!(part.owned.abs_diff(whole.owned / ranks) <= 1);
        }
        for &id in &part.global_ids[..part.owned] {
            assert_eq!(std::mem::replace(&mut owners[id as usize], rank), NONE);
        }
    }
    assert!(!owners.contains(&NONE));
    let sum = parts
        .iter()
        .map(Mesh::fingerprint)
        .fold(0, u64::wrapping_add);
    assert_eq!(sum, whole.fingerprint());

    let around = cells_around(whole);
    for part in &parts {
        let halo = part.global_ids[part.owned..].iter();
        assert!(halo.map(|&id| &owners[id as usize]).eq(&part.owners));
        let held: BTreeSet<_> = part.global_ids.iter().map(|&id| id as u32).collect();
        assert_eq!(held.len(), part.cells.len());
        check_cells(part, whole);
        check_faces(part, whole, &held);
        check_halo(part, whole, &held, &around, reach);
    }
    parts
}

/// The cells at each node and its copies.
fn cells_around(mesh: &Mesh) -> Vec<Vec<u32>> {
    let mut around = vec![Vec::new(); mesh.nodes.len()];
    for (cell, index) in mesh.cells.views().zip(0..) {
        for twin in cell.corners.iter().flat_map(|&node| mesh.twins(node)) {
            around[twin as usize].push(index);
        }
    }
    around
}

fn check_cells(part: &Mesh, whole: &Mesh) {
    let totals = |mesh: &Mesh| (mesh.dimension, mesh.total_cells, mesh.total_nodes);
    assert_eq!(totals(part), totals(whole));
    let distinct: BTreeSet<_> = part.global_nodes.iter().collect();
    assert_eq!(distinct.len(), part.nodes.len());
    for (node, &number) in part.nodes.iter().zip(&part.global_nodes) {
        assert_eq!(
            node.map(f64::to_bits),
            whole.nodes[number as usize].map(f64::to_bits)
        );
    }
    let facts = |mesh: &Mesh, cell: usize| {
        let corners = mesh.cells.corners(cell).iter();
        let corners: Vec<_> = corners
            .map(|&node| mesh.global_nodes[node as usize])
            .collect();
        let measures = (
            mesh.volumes[cell].to_bits(),
            mesh.centroids[cell].map(f64::to_bits),
        );
        (mesh.cells[cell].shape, corners, measures)
    };
    for (cell, &id) in part.global_ids.iter().enumerate() {
        assert_eq!(facts(part, cell), facts(whole, id as usize));
    }
}

fn check_faces(part: &Mesh, whole: &Mesh, held: &BTreeSet<u32>) {
    let global = |side: Side| Side {
        cell: part.global_ids[side.cell as usize] as u32,
        ..side
    };
    let is_held = |side: Side| held.contains(&side.cell);
    let mut global_faces = BTreeMap::new();
    for (cell, &id) in part.global_ids.iter().enumerate() {
        for (&face, &number) in part
            .cell_faces
            .of(cell)
            .iter()
            .zip(whole.cell_faces.of(id as usize))
        {
            let expected = whole.faces.get(number as usize);
            let expected =
                expected.filter(|face| is_held(face.left) && face.right.is_none_or(is_held));
            let found = (face != NONE).then(|| part.faces[face as usize]);
            assert_eq!(
                found.map(|face| (global(face.left), face.right.map(global))),
                expected.map(|face| (face.left, face.right))
            );
            global_faces.extend(found.map(|_| (face, number)));
        }
    }
    assert_eq!(
        global_faces.values().collect::<BTreeSet<_>>().len(),
        part.faces.len()
    );
    assert_eq!(part.boundaries.len(), whole.boundaries.len());
    for (found, expected) in part.boundaries.iter().zip(&whole.boundaries) {
        assert_eq!(found.name, expected.name);
        assert!(found.faces.is_sorted());
        let mut found: Vec<_> = found.faces.iter().map(|face| global_faces[face]).collect();
        found.sort_unstable();
        let mut expected = expected.faces.clone();
        expected.retain(|&face| is_held(whole.faces[face as usize].left));
        assert_eq!(found, expected);
    }
}

fn check_halo(part: &Mesh, whole: &Mesh, held: &BTreeSet<u32>, around: &[Vec<u32>], reach: usize) {
    let mut is_whole = vec![false; whole.nodes.len()];
    for (&number, node) in part.global_nodes[..part.whole_nodes].iter().zip(0..) {
        is_whole[number as usize] = true;
        assert!(
            around[number as usize]
                .iter()
                .all(|cell| held.contains(cell))
        );
        let ring = part
            .twins(node)
            .map(|twin| part.global_nodes[twin as usize] as u32);
        assert!(ring.eq(whole.twins(number as u32)));
    }

    let mut needed = BTreeSet::new();
    for face in part.global_ids[..part.owned]
        .iter()
        .flat_map(|&id| whole.faces_of(id as usize))
    {
        let face = whole.faces[face as usize];
        match face.right {
            Some(right) => needed.extend([face.left.cell, right.cell]),
            None => needed.extend(
                whole
                    .face_nodes(face.left)
                    .flat_map(|node| &around[node as usize]),
            ),
        }
    }
    let reconstructed = part.global_ids[..part.reconstructed].iter();
    assert_eq!(
        reconstructed.map(|&id| id as u32).collect::<BTreeSet<_>>(),
        needed
    );

    let mut seen_from = vec![NONE; whole.cells.len()];
    for centre in needed {
        seen_from[centre as usize] = centre;
        let (mut layer, mut count) = (vec![centre], 1);
        while !layer.is_empty() {
            let cells = std::mem::take(&mut layer).into_iter();
            for &node in cells.flat_map(|cell| whole.cells.corners(cell as usize)) {
                assert!(
                    is_whole[node as usize],
                    "the halo is too thin round cell {centre}"
                );
                let is_new = |&&cell: &&u32| {
                    std::mem::replace(&mut seen_from[cell as usize], centre) != centre
                };
                layer.extend(around[node as usize].iter().filter(is_new));
            }
            count += layer.len();
            if count > reach {
                break;
            }
        }
    }
}
