//! Partitions the graph of cells and shared faces with METIS, which needs all of it on one rank.

use crate::error::{Error, Result};
use crate::mesh::connect::Partners;
use crate::mesh::elements::{Elements, NONE};
use crate::mesh::together::send;
use crate::ranks::World;

/// It keeps the leader's memory within a node's, and the graph within METIS's 32-bit indices.
const MAX_CELLS: u64 = 50_000_000;

const REMEDY: &str = "set  partition = \"multi-jagged\"  or  \"hilbert\"  in [parallel]";

pub(super) fn check(cells: u64) -> Result<()> {
    if cells <= MAX_CELLS {
        return Ok(());
    }
    Err(Error::input(format!(
        "the mesh has {cells} cells, and the graph partitioner takes at most {MAX_CELLS}"
    ))
    .help(REMEDY))
}

/// Collective. `neighbours` has the global ids of the cells that `partners` has beyond the owned.
pub(in crate::mesh) fn by_graph(
    world: &World,
    elements: &Elements,
    partners: Partners,
    neighbours: &[u64],
) -> Result<Vec<u32>> {
    let (ids, sides) = (&elements.global_ids, elements.sides());
    let id_of = |side: u32| {
        let cell = sides.side(side).cell as usize;
        *ids.get(cell)
            .unwrap_or_else(|| &neighbours[cell - ids.len()]) as u32
    };
    // A cell's id, then the id across each face.
    let (width, mut rows) = (1 + sides.per_cell, Vec::new());
    for (&id, partners) in ids.iter().zip(partners.chunks(sides.per_cell)) {
        rows.push(id as u32);
        rows.extend(
            partners
                .iter()
                .map(|&side| if side == NONE { id as u32 } else { id_of(side) }),
        );
    }
    for mark in elements.marks.iter().filter(|mark| !mark.is_open()) {
        let (side, (across, _)) = (sides.side(mark.side), sides.split_global(mark.across));
        rows[side.cell as usize * width + 1 + usize::from(side.face)] = across as u32;
    }
    let mut outgoing = vec![Vec::new(); world.size()];
    outgoing[0] = rows;
    let lists = world.all_to_all(outgoing)?;

    let mut holders = vec![0; lists.iter().map(Vec::len).sum::<usize>() / width];
    let mut across = vec![0; holders.len() * sides.per_cell];
    for (list, rank) in lists.into_iter().zip(0_u32..) {
        for row in list.chunks(width) {
            holders[row[0] as usize] = rank;
            across[row[0] as usize * sides.per_cell..][..sides.per_cell].copy_from_slice(&row[1..]);
        }
    }
    let parts = world.on_root(|| partition(across, sides.per_cell, world.size()))?;
    let answers = holders.into_iter().zip(parts.unwrap_or_default());
    send(world, answers.map(|(holder, part)| (holder as usize, part)))
}

/// `across` has a cell's own id where it has no neighbour.
fn partition(mut across: Vec<u32>, per_cell: usize, parts: usize) -> Result<Vec<u32>> {
    let (mut starts, mut edges) = (vec![0], Vec::new());
    for (others, cell) in across.chunks_mut(per_cell).zip(0..) {
        // Thin periodic meshes have loops and double edges, which METIS does not take.
        others.sort_unstable();
        let distinct = others.chunk_by(u32::eq).map(|run| run[0]);
        edges.extend(
            distinct
                .filter(|&other| other != cell)
                .map(|other| other as i32),
        );
        starts.push(edges.len() as i32);
    }
    let mut part_of = metis_parts(&starts, &edges, parts)?;
    fill_empty_parts(&mut part_of, parts);
    Ok(part_of)
}

#[cfg(feature = "mpi")]
fn metis_parts(starts: &[i32], edges: &[i32], parts: usize) -> Result<Vec<u32>> {
    /// With fewer cells in a part, METIS may run out of them as it bisects, and print a warning.
    const FEWEST_CELLS: usize = 32;
    let cells = starts.len() - 1;
    if cells < FEWEST_CELLS * parts || edges.is_empty() {
        return Ok((0..cells)
            .map(|cell| (cell * parts / cells) as u32)
            .collect());
    }
    let failed = |cause: &dyn std::fmt::Display| {
        Error::run(format!("METIS could not partition the mesh: {cause}")).help(REMEDY)
    };
    let mut part_of = vec![0; cells];
    let graph =
        metis::Graph::new(1, parts as i32, starts, edges).map_err(|cause| failed(&cause))?;
    // The slowest rank sets the pace, so allow 1% of imbalance and not the usual 3%.
    let graph = graph.set_option(metis::option::UFactor(10));
    graph
        .part_kway(&mut part_of)
        .map_err(|cause| failed(&cause))?;
    Ok(bytemuck::cast_slice(&part_of).to_vec())
}

/// Without MPI there are several ranks only in tests.
#[cfg(not(feature = "mpi"))]
fn metis_parts(_starts: &[i32], _edges: &[i32], _parts: usize) -> Result<Vec<u32>> {
    Err(Error::input("this binary was built without the graph partitioner").help(REMEDY))
}

/// METIS does not promise every part a cell.
fn fill_empty_parts(part_of: &mut [u32], parts: usize) {
    let mut counts = vec![0_usize; parts];
    part_of.iter().for_each(|&part| counts[part as usize] += 1);
    let mut empty: Vec<_> = (0..parts as u32)
        .filter(|&part| counts[part as usize] == 0)
        .collect();
    for part in part_of {
        if counts[*part as usize] > 1
            && let Some(other) = empty.pop()
        {
            counts[*part as usize] -= 1;
            *part = other;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_part_is_left_empty() {
        let mut part_of = [3, 0, 0, 0];
        super::fill_empty_parts(&mut part_of, 4);
        assert_eq!(part_of, [3, 2, 1, 0]);
    }

    #[test]
    fn too_large_a_graph_is_refused_with_a_remedy() {
        assert!(super::check(50_000_000).is_ok());
        let message = super::check(50_000_001).unwrap_err().to_string();
        assert!(message.contains("at most 50000000") && message.contains("multi-jagged"));
    }
}
