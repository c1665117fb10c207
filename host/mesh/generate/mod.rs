//! Generates boxes: a lattice of blocks, each split into cells.

mod block;
mod cut;
mod split;

pub use block::Tiling;

use std::ops::Range;

use eider_core::geometry::Cell;
use eider_core::math::{Vector, length, scale};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::UNTAGGED;
use super::curves::GivenFace;
use super::elements::{Elements, MAX_COUNT, Mark};
use super::points::{describe, mean};
use super::together::{count_before, first_fault};
use crate::case::{BoxSettings, Expression, Periodic, side_names};
use crate::error::{Error, Result};
use crate::ranks::World;
use split::{CENTRE, Piece, pieces};

/// About what connecting a mesh takes at its peak.
const BYTES_PER_CELL: usize = 256;

/// Collective: the cells of this rank's share of the blocks, and if `is_curved` the faces that its map curves.
pub(super) fn generate(
    world: &World,
    settings: &BoxSettings,
    is_curved: bool,
) -> Result<(Elements, Vec<GivenFace>)> {
    let dimension = settings.cells.len();
    let blocks = [0, 1, 2].map(|axis| settings.cells.get(axis).copied().unwrap_or(1));
    let total_cells = count_cells(settings, blocks, world.size())?;
    let lattice = [0, 1, 2].map(|axis| blocks[axis] + usize::from(axis < dimension));
    let share = world.local_range(blocks.iter().product::<usize>() as u64);
    let share = share.start as usize..share.end as usize;

    let (global_nodes, skipped) = lattice_nodes(dimension, blocks, lattice, &share);
    let at = |&node: &u64| position(settings, index_in(lattice, node as usize));
    let mut names: Vec<_> = (0..dimension).flat_map(side_names).collect();
    names.push(UNTAGGED.to_owned());
    names.sort();
    let mut elements = Elements {
        dimension,
        nodes: global_nodes.par_iter().map(at).collect(),
        global_nodes,
        cells: Vec::with_capacity(total_cells.div_ceil(world.size())).into(),
        total_cells: total_cells as u64,
        names,
        ..Elements::default()
    };
    let groups = [0, 1, 2].map(|axis| side_names(axis).map(|name| elements.group(&name)));

    for number in share {
        let block = index_in(blocks, number);
        let pieces = pieces(settings.shape, dimension, block);
        let mut vertices = [0; 9];
        for (vertex, node) in vertices[..1 << dimension].iter_mut().enumerate() {
            *node = (lattice_node(lattice, block, vertex) - skipped[vertex / 2]) as u32;
        }
        if pieces[0].1.contains(&CENTRE) {
            let nodes = &mut elements.nodes;
            vertices[CENTRE as usize] = nodes.len() as u32;
            nodes.push(mean(vertices[..8].iter().map(|&node| nodes[node as usize])));
        }
        for piece @ &(shape, corners) in pieces {
            let mut cell = Cell {
                shape,
                nodes: [0; 8],
            };
            for (node, &vertex) in cell.nodes.iter_mut().zip(corners) {
                *node = vertices[vertex as usize];
            }
            for (axis, ends) in groups.iter().enumerate() {
                for (end, layer) in [0, blocks[axis] - 1].into_iter().enumerate() {
                    if block[axis] == layer
                        && let Some(group) = ends[end]
                        && let Some(face) = face_on_side(piece, axis, end)
                    {
                        let side = elements.sides().number(elements.cells.len(), face);
                        elements.marks.push(Mark::open(side, group));
                    }
                }
            }
            elements.cells.push(cell);
        }
    }

    // The nodes at the centres of blocks are numbered after the lattice's.
    let centres = elements.nodes.len() - elements.global_nodes.len();
    let first = lattice.iter().product::<usize>() as u64 + count_before(world, centres)?.0;
    elements.global_nodes.extend(first..first + centres as u64);
    let first = count_before(world, elements.cells.len())?.0;
    elements.global_ids = (first..first + elements.cells.len() as u64).collect();
    let mut given = Vec::new();
    if let Some(map) = &settings.map {
        let shape = |mark: &Mark| {
            let corners: Vec<_> = elements
                .face_nodes(mark.side)
                .map(|node| elements.nodes[node])
                .collect();
            Some(GivenFace::of_map(&corners, |point| mapped(map, point)))
                .filter(GivenFace::is_curved)
        };
        if is_curved && dimension > 1 {
            given = elements.marks.par_iter().filter_map(shape).collect();
        }
        apply_map(world, map, &mut elements)?;
        if settings.cut {
            cut::join(settings, map, lattice, &mut elements);
        }
    }
    Ok((elements, given))
}

fn mapped(map: &[Expression], point: Vector) -> Vector {
    [0, 1, 2].map(|axis| {
        map.get(axis)
            .map_or(0.0, |coordinate| coordinate.evaluate(point, 0.0))
    })
}

fn lattice_node(lattice: [usize; 3], block: [usize; 3], vertex: usize) -> usize {
    let [x, y, z] = [0, 1, 2].map(|axis| block[axis] + (vertex >> axis & 1));
    x + lattice[0] * (y + lattice[1] * z)
}

/// The nodes of a run of blocks lie in a run for each of a block's edges along x. Returns their
/// union, and how many nodes are left out before each run.
fn lattice_nodes(
    dimension: usize,
    blocks: [usize; 3],
    lattice: [usize; 3],
    share: &Range<usize>,
) -> (Vec<u64>, [usize; 4]) {
    let (mut nodes, mut skipped, mut end) = (Vec::new(), [0; 4], 0);
    if share.is_empty() {
        return (nodes, skipped);
    }
    let [first, last] = [share.start, share.end - 1].map(|number| index_in(blocks, number));
    for (edge, skipped) in skipped[..1 << (dimension - 1)].iter_mut().enumerate() {
        let start = lattice_node(lattice, first, 2 * edge).max(end);
        end = lattice_node(lattice, last, 2 * edge + 1) + 1;
        *skipped = start - nodes.len();
        nodes.extend(start as u64..end as u64);
    }
    (nodes, skipped)
}

/// Replaces axes by the names of their sides, which a `map` may have bent out of their planes.
pub(super) fn name_periodic_sides(settings: &BoxSettings, pairs: &[Periodic]) -> Vec<Periodic> {
    let by_name = |pair: &Periodic| match *pair {
        Periodic::Axis(axis) if axis < settings.cells.len() => {
            let [lower, upper] = side_names(axis);
            Periodic::Pair(lower, upper)
        }
        _ => pair.clone(),
    };
    pairs.iter().map(by_name).collect()
}

/// Counts the cells, and refuses a box that cannot be numbered or held.
fn count_cells(settings: &BoxSettings, blocks: [usize; 3], ranks: usize) -> Result<usize> {
    // Floating point cannot overflow here, and is exact within the limit.
    let count_like = |parity: [usize; 3]| {
        let repeats = [0, 1, 2].map(|axis| (blocks[axis] - parity[axis]).div_ceil(2) as f64);
        let pieces = pieces(settings.shape, settings.cells.len(), parity);
        pieces.len() as f64 * repeats.iter().product::<f64>()
    };
    let count: f64 = (0..8).map(|at| count_like(index_in([2; 3], at))).sum();
    let too_large = |why: String| {
        Error::input(format!("the box has {count:.3e} cells, {why}")).help("lower `cells`")
    };
    if count > (MAX_COUNT * ranks) as f64 {
        return Err(too_large(format!(
            "more than the limit of {MAX_COUNT} for each rank"
        )));
    }
    let bytes = (count as usize / ranks).saturating_mul(BYTES_PER_CELL);
    // Asking for it all at once fails now, where many smaller requests would be killed later.
    let mut trial = Vec::<u8>::new();
    if std::hint::black_box(&mut trial)
        .try_reserve_exact(bytes)
        .is_err()
    {
        let why = format!(
            "which need about {} GiB, more memory than there is",
            bytes >> 30
        );
        return Err(too_large(why));
    }
    Ok(count as usize)
}

/// The index of an entry in a lattice of this size, counted with x fastest.
fn index_in(size: [usize; 3], number: usize) -> [usize; 3] {
    let row = number / size[0];
    [number % size[0], row % size[1], row / size[1]]
}

fn position(settings: &BoxSettings, index: [usize; 3]) -> Vector {
    let counts = &settings.cells;
    let is_inside = (counts.iter().zip(index)).all(|(&count, at)| 0 < at && at < count);
    let offset = if is_inside && settings.jitter != 0.0 {
        scale(settings.jitter, random_offset(index, counts.len()))
    } else {
        [0.0; 3]
    };
    let mut position = [0.0; 3];
    for (axis, &count) in counts.iter().enumerate() {
        let (lower, upper) = (settings.lower[axis], settings.upper[axis]);
        position[axis] = if index[axis] == count {
            upper
        } else {
            lower + (upper - lower) * ((index[axis] as f64 + offset[axis]) / count as f64)
        };
    }
    position
}

/// Components in [-1, 1] that depend only on the node's place in the lattice.
fn random_offset(index: [usize; 3], dimension: usize) -> Vector {
    let bytes = index.map(|at| (at as u64).to_le_bytes());
    let mut offset = [0.0; 3];
    for (axis, component) in offset[..dimension].iter_mut().enumerate() {
        let hash = xxh3_64_with_seed(bytes.as_flattened(), axis as u64);
        *component = hash as i64 as f64 / i64::MAX as f64;
    }
    // A Kuhn tetrahedron is 1/√3 of a block across at its thinnest. With lengths held to √2, no
    // draw can flatten it at a jitter of 0.2, as offsets near the cube's corners could.
    let excess = length(offset) / std::f64::consts::SQRT_2;
    scale(1.0 / excess.max(1.0), offset)
}

/// The face of a piece that lies in its block's lower (0) or upper (1) side along an axis.
fn face_on_side(&(shape, vertices): &Piece, axis: usize, end: usize) -> Option<usize> {
    let on_side = |&corner: &u8| {
        let vertex = vertices[corner as usize];
        vertex != CENTRE && usize::from(vertex >> axis & 1) == end
    };
    let mut faces = shape.faces().iter();
    faces.position(|corners| corners.iter().all(on_side))
}

fn apply_map(world: &World, map: &[Expression], elements: &mut Elements) -> Result<()> {
    let nodes = (&mut elements.nodes, &elements.global_nodes).into_par_iter();
    let undefined = nodes.find_map_first(|(node, &number)| {
        let before = *node;
        *node = mapped(map, before);
        (!node.iter().all(|value| value.is_finite())).then_some((number, before, *node))
    });
    let fault = undefined.map(|(number, before, after)| {
        let error = Error::input(format!(
            "`map` takes the node at {} to {}",
            describe(&before[..map.len()]),
            describe(&after[..map.len()])
        ));
        (
            number,
            error.help("make it finite over the whole box, sides included"),
        )
    });
    first_fault(world, fault)
}
