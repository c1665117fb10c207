//! Generated boxes, open and periodic.

use std::collections::BTreeSet;
use std::path::Path;

use eider_core::math::subtract;

use super::*;
use crate::case;
use crate::mesh::points::{AXES, Bounds};

fn ring(mesh: &Mesh, node: u32) -> Vec<u32> {
    let next = |&member: &u32| Some(mesh.next_twin[member as usize]).filter(|&next| next != node);
    std::iter::successors(Some(node), next).collect()
}

#[test]
fn every_shape_fills_its_box() {
    for (shape, dimension) in SHAPES {
        for jitter in [0.0, 0.2] {
            let mesh = generate(shape, &[7, 6, 5][..dimension], jitter, &[]).unwrap();
            assert_sound(&mesh);
            let size = subtract(UPPER, LOWER);
            let volume = size[..dimension].iter().product();
            assert_close(mesh.volumes.iter().sum(), volume);
            assert_eq!(mesh.boundaries.len(), 2 * dimension);
            for axis in 0..dimension {
                for end in ["min", "max"] {
                    let area = boundary_area(&mesh, &format!("{}_{end}", AXES[axis]));
                    assert_close(area, volume / size[axis]);
                }
            }
            let bounds = Bounds::new(mesh.nodes);
            assert_eq!(bounds.lower[..dimension], LOWER[..dimension]);
            assert_eq!(bounds.upper[..dimension], UPPER[..dimension]);
        }
    }
}

#[test]
fn periodic_boxes_close_at_any_thickness() {
    let axes = [0, 1, 2].map(Periodic::Axis);
    for (shape, dimension) in SHAPES {
        for cells in [[1, 1, 1], [2, 2, 2], [3, 1, 2], [4, 3, 5]] {
            let mesh = generate(shape, &cells[..dimension], 0.2, &axes[..dimension]).unwrap();
            assert_sound(&mesh);
            assert!(mesh.boundaries.is_empty());
            for (node, position) in mesh.nodes.iter().enumerate() {
                let on_side = |&axis: &usize| [LOWER[axis], UPPER[axis]].contains(&position[axis]);
                let copies = 1 << (0..dimension).filter(on_side).count();
                assert_eq!(ring(&mesh, node as u32).len(), copies);
            }
        }
    }
}

#[test]
fn other_sides_stay_open() {
    let pair = Periodic::Pair("y_max".into(), "y_min".into());
    let mesh = generate(BoxShape::Mixed, &[3, 4], 0.1, &[pair]).unwrap();
    assert_sound(&mesh);
    let names: Vec<_> = mesh.boundaries.iter().map(|group| &group.name).collect();
    assert_eq!(names, ["x_max", "x_min"]);
}

#[test]
fn cells_are_translates_with_x_fastest() {
    let mesh = generate(BoxShape::Tet, &[4, 3, 2], 0.0, &[]).unwrap();
    let step = [0.5, 0.7 / 3.0, 1.2];
    for (index, cell) in mesh.cells.views().enumerate() {
        let block = [index / 6 % 4, index / 24 % 3, index / 72];
        let shift = [0, 1, 2].map(|axis| block[axis] as f64 * step[axis]);
        for (&node, &model) in cell.corners.iter().zip(mesh.cells.corners(index % 6)) {
            let expected = add(mesh.nodes[model as usize], shift);
            assert!(distance(mesh.nodes[node as usize], expected) < 1e-15);
        }
    }
}

#[test]
fn a_mixed_box_has_every_shape() {
    for (cells, count) in [(&[2, 2][..], 2), (&[2, 2, 1], 4)] {
        let mesh = generate(BoxShape::Mixed, cells, 0.0, &[]).unwrap();
        let shapes: BTreeSet<_> = mesh.cells.iter().map(|cell| cell.shape).collect();
        assert_eq!(shapes.len(), count);
    }
}

#[test]
fn jitter_moves_only_interior_nodes_and_by_its_share() {
    let [plain, moved] = [0.0, 0.2].map(|jitter| generate(BoxShape::Hex, &[8; 3], jitter, &[]));
    let mut largest: f64 = 0.0;
    for (before, after) in plain.unwrap().nodes.iter().zip(&moved.unwrap().nodes) {
        let on_side = (0..3).any(|axis| [LOWER[axis], UPPER[axis]].contains(&before[axis]));
        assert_eq!(before == after, on_side);
        for axis in 0..3 {
            let spacing = (UPPER[axis] - LOWER[axis]) / 8.0;
            largest = largest.max((after[axis] - before[axis]).abs() / spacing);
        }
    }
    assert!((0.19..=0.2).contains(&largest), "{largest}");
}

/// A jittered unit square, periodic in x.
fn mapped(map: &str) -> Result<Mesh> {
    let text = format!(
        "mesh = {{ cells = [4, 4], upper = [1, 1], jitter = 0.1, periodic = ['x'], map = {map} }}
        initial = {{ rho = 1, p = 1 }}
        time = {{ steps = 0 }}"
    );
    let mesh = case::parse(&text, "case.toml", Path::new(""), &[])
        .unwrap()
        .mesh;
    load_from(mesh.source, &mesh.periodic)
}

#[test]
fn a_map_moves_the_jittered_nodes() {
    let plain = mapped("['x', 'y']").unwrap();
    // It mirrors the cells and shears the periodic sides.
    let mesh = mapped("['y - 2*x', 'y*y']").unwrap();
    assert_sound(&mesh);
    for (&[x, y, _], &node) in plain.nodes.iter().zip(&mesh.nodes) {
        assert_close(distance(node, [y - 2.0 * x, y * y, 0.0]), 0.0);
    }
}

#[test]
fn bad_maps_are_refused() {
    for (map, phrase) in [
        ("['x', 'log(y)']", "takes the node at (0, 0) to (0, -inf)"),
        ("['x', 'abs(y - 0.3)']", "tangled"),
        ("['x', 'y * (1 + x)']", "has no partner"),
    ] {
        assert_refused(mapped(map), &[phrase]);
    }
}

#[test]
fn too_much_jitter_is_refused() {
    for (shape, dimension) in SHAPES {
        let result = generate(shape, &[12; 3][..dimension], 2.0, &[]);
        assert_refused(result, &["tangled", "near (", "jitter", "case.toml:1"]);
    }
}

#[test]
fn absurd_sizes_are_refused() {
    for cells in [[usize::MAX; 3], [2000; 3], [1 << 32, 1, 1]] {
        let result = generate(BoxShape::Mixed, &cells, 0.0, &[]);
        assert_refused(result, &["more than the limit"]);
    }
}

#[test]
fn impossible_pairs_are_refused() {
    let pair = |first: &str, second: &str| Periodic::Pair(first.into(), second.into());
    for (pairs, phrase) in [
        (vec![Periodic::Axis(2)], "2D mesh cannot be periodic in z"),
        (vec![pair("x_min", "right")], "\"right\", which is not"),
        (vec![pair("x_min", "y_min")], "has no partner"),
        (vec![pair("x_min", "x_min")], "twice"),
        (vec![Periodic::Axis(0), pair("x_max", "x_min")], "twice"),
    ] {
        assert_refused(generate(BoxShape::Quad, &[3, 3], 0.0, &pairs), &[phrase]);
    }
}

#[test]
fn fingerprints_add_over_ranks_and_see_every_change() {
    let whole = generate(BoxShape::Mixed, &[3, 3], 0.1, &[]).unwrap();
    let (mut first, mut second) = (whole.clone(), whole.clone());
    first.owned = 5;
    second.cells.reverse();
    second.global_ids.reverse();
    second.owned -= 5;
    let sum = first.fingerprint().wrapping_add(second.fingerprint());
    assert_eq!(sum, whole.fingerprint());

    let (mut moved, mut renumbered) = (whole.clone(), whole.clone());
    moved.nodes[5][0] = moved.nodes[5][0].next_up();
    renumbered.global_ids.swap(0, 1);
    assert_ne!(moved.fingerprint(), whole.fingerprint());
    assert_ne!(renumbered.fingerprint(), whole.fingerprint());
}
