//! Local rebuilds, and the set of mirror images.

use std::path::Path;

use eider_core::math::{Vector, add, dot};
use eider_layout::reals::Precision;
use eider_tables::Mirrored;

use super::*;
use crate::case;
use crate::mesh;
use crate::ranks::World;

fn jittered(keys: &str) -> Mesh {
    let text =
        "[initial]\nrho = 1\np = 1\n[[boundary]]\non = '*'\ntype = 'slip'\n[time]\nsteps = 1";
    let settings = format!("mesh={{ jitter = 0.1, {keys} }}");
    mesh::load(
        &case::parse(text, "test", Path::new(""), &[settings])
            .unwrap()
            .mesh,
        false,
    )
    .unwrap()
}

fn build(mesh: &Mesh, order: usize) -> MovingTables {
    let device = Device::cpu(&World::alone());
    MovingTables::new(
        mesh.clone(),
        Plan::teno(mesh.dimension, order, &device),
        &device,
    )
    .unwrap()
}

/// Moves a node by a seeded twentieth of a cell, and says how many cells that rebuilt.
fn nudge(tables: &mut MovingTables, node: usize, seed: usize) -> usize {
    let random = |axis: usize| ((seed + 3) * (axis + 7) * 7919 % 101) as f64 / 1010.0 - 0.05;
    let step: Vector = std::array::from_fn(|axis| {
        if axis < tables.mesh.dimension {
            random(axis)
        } else {
            0.0
        }
    });
    let cells = tables.cells_within_reach(&[node as u32]);
    tables
        .mesh
        .move_nodes(&[(node, add(tables.mesh.nodes[node], step))])
        .unwrap();
    tables.rebuild_cells(&cells).unwrap();
    cells.len()
}

#[test]
fn a_local_rebuild_has_the_bits_of_a_full_setup() {
    for (keys, order) in [
        (
            "shape = 'tri', cells = [24, 12], upper = [24, 12], periodic = ['x']",
            5,
        ),
        ("shape = 'mixed', cells = [24, 12], upper = [24, 12]", 6),
        (
            "shape = 'prism', cells = [16, 3, 3], upper = [16, 3, 3], periodic = ['z']",
            4,
        ),
        ("shape = 'tet', cells = [14, 3, 2], upper = [14, 3, 2]", 3),
        ("shape = 'mixed', cells = [16, 3, 2], upper = [16, 3, 2]", 3),
    ] {
        let mut tables = build(&jittered(keys), order);
        let (before, nodes) = (tables.hashes().unwrap(), tables.mesh.nodes.len());
        // A corner, which bends the walls, and then nodes anywhere.
        for (seed, node) in [0, nodes / 2 + 5, nodes / 3].into_iter().enumerate() {
            let rebuilt = nudge(&mut tables, node, seed);
            assert!(
                rebuilt > 0 && rebuilt < tables.mesh.cells.len(),
                "{keys}: {rebuilt} cells"
            );
            assert!(
                tables.hashes().unwrap() == build(&tables.mesh, order).hashes().unwrap(),
                "{keys}: node {node}"
            );
        }
        assert!(tables.hashes().unwrap() != before);
    }
}

#[test]
fn rebuilds_without_end_keep_the_bits_and_a_linear_field() {
    let mut tables = build(
        &jittered("shape = 'tri', cells = [16, 16], upper = 16, periodic = ['y']"),
        4,
    );
    let middle =
        (0..tables.mesh.nodes.len()).filter(|&node| (tables.mesh.nodes[node][0] - 8.0).abs() < 2.5);
    for (seed, node) in middle.take(60).collect::<Vec<_>>().into_iter().enumerate() {
        nudge(&mut tables, node, seed);
    }
    assert!(tables.hashes().unwrap() == build(&tables.mesh, 4).hashes().unwrap());
    let (slope, centroids) = ([0.7, 0.0, 0.0], &tables.mesh.centroids);
    let means: Vec<_> = centroids
        .iter()
        .map(|&centroid| dot(slope, centroid))
        .collect();
    for cell in (0..means.len()).filter(|&cell| (centroids[cell][0] - 8.0).abs() < 3.0) {
        for (position, value) in tables.face_values(cell, &means).unwrap() {
            assert!(
                (value - dot(slope, position)).abs() < 1e-6,
                "{value} at {position:?}"
            );
        }
    }
}

#[test]
fn a_move_that_tangles_a_cell_changes_nothing() {
    let mut mesh = jittered("cells = [4, 4], upper = 4");
    let nodes = mesh.nodes.clone();
    for (node, position, cause) in [
        (6, [3.0, 3.0, 0.0], "tangle"),
        (6, [f64::NAN, 1.0, 0.0], "cannot move"),
        (6, [1.0, 1.0, 1.0], "cannot move"),
        (25, [1.0, 1.0, 0.0], "no node 25"),
    ] {
        let error = mesh
            .move_nodes(&[(7, [2.0, 1.0, 0.0]), (node, position)])
            .unwrap_err();
        assert!(error.message().contains(cause), "{error}");
        assert_eq!(mesh.nodes, nodes);
    }
}

#[test]
fn too_few_places_for_images_cost_only_time() {
    let (mesh, device) = (
        jittered("cells = [6, 5], upper = 6"),
        Device::cpu(&World::alone()),
    );
    let node_cells = NodeCells::new(&mesh);
    let wanted = Wanted {
        order: 5,
        is_viscous: true,
        has_face_means: true,
        resolves_eddies: false,
        is_axisymmetric: false,
        mirrored: &|_| Mirrored::All,
        sharing: Sharing::Tensor,
        precision: Precision::Double,
        tiers: None,
    };
    let images = |places| {
        let geometry = SetupGeometry::new(
            &mesh,
            &node_cells,
            Planes::new(&mesh, &|_| Mirrored::All, Vec::new()),
            geometry::frames(&mesh),
            wanted.reconstruction(&mesh, &device).recipe,
            &device,
        )
        .unwrap();
        let curve = curve::order(&mesh, 0..mesh.owned, None);
        let build = Build::with_places(geometry, curve, wanted, &device, places).unwrap();
        build.finish().unwrap().unwrap().images
    };
    assert!(images(3).len() > 50 && images(3) == images(4096));
}
