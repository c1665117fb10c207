//! Turns raw elements into a checked mesh.

mod boundaries;
mod faces;
mod orient;
mod seams;

use super::Mesh;
use super::elements::{Elements, NONE};
use super::points::describe;
use crate::error::{Error, Result};

/// Far beyond any real length, and small enough that moments of cells cannot overflow.
const MAX_COORDINATE: f64 = 1e30;

pub(super) fn connect(mut elements: Elements) -> Result<Mesh> {
    check_coordinates(&elements)?;
    let (volumes, centroids) = orient::orient_and_measure(&mut elements)?;
    let sides = faces::SortedSides::new(&elements)?;
    let (faces, cell_faces) = sides.number_faces();
    let boundaries = boundaries::collect(&elements, &sides, &faces, &cell_faces)?;
    drop(sides);
    drop_unused_nodes(&mut elements);
    let mesh = Mesh {
        dimension: elements.dimension,
        next_twin: (0..elements.nodes.len() as u32).collect(),
        global_nodes: (0..elements.nodes.len() as u64).collect(),
        total_nodes: elements.nodes.len() as u64,
        whole_nodes: elements.nodes.len(),
        total_cells: elements.cells.len() as u64,
        reconstructed: elements.cells.len(),
        owners: Vec::new(),
        nodes: elements.nodes,
        global_ids: (0..elements.cells.len() as u64).collect(),
        owned: elements.cells.len(),
        cells: elements.cells,
        volumes,
        centroids,
        faces,
        cell_faces,
        boundaries,
    };
    seams::check(&mesh)?;
    Ok(mesh)
}

fn check_coordinates(elements: &Elements) -> Result<()> {
    let in_range = |value: &f64| value.abs() <= MAX_COORDINATE;
    let mut nodes = elements.nodes.iter();
    match nodes.find(|node| !node.iter().all(in_range)) {
        None => Ok(()),
        Some(&node) => Err(Error::input(format!(
            "a node lies at {}, beyond the limit of {MAX_COORDINATE:e}",
            describe(&node[..elements.dimension])
        ))
        .help("check the coordinates and their scale: lengths are in metres")),
    }
}

fn drop_unused_nodes(elements: &mut Elements) {
    let mut numbers = vec![NONE; elements.nodes.len()];
    for &node in elements.cells.iter().flat_map(|cell| cell.corners()) {
        numbers[node as usize] = 0;
    }
    let mut kept = 0;
    for (node, number) in numbers.iter_mut().enumerate() {
        if *number != NONE {
            elements.nodes[kept] = elements.nodes[node];
            *number = kept as u32;
            kept += 1;
        }
    }
    if kept == elements.nodes.len() {
        return;
    }
    elements.nodes.truncate(kept);
    for cell in &mut elements.cells {
        for node in &mut cell.nodes[..cell.shape.corner_count()] {
            *node = numbers[*node as usize];
        }
    }
}
