//! MSH 2.2 lists a cell again for each further group that it is in.

use xxhash_rust::xxh3::xxh3_128;

use crate::error::Result;
use crate::mesh::elements::{Elements, arrange};
use crate::mesh::together::{Directory, send};
use crate::ranks::World;

/// Collective: keeps a cell's records in the group where it first appears. If there are two of
/// those, the cell is a true duplicate, which connecting reports. `groups` has each record's.
pub(super) fn drop_repeats(world: &World, elements: &mut Elements, groups: &[u32]) -> Result<()> {
    // Records of one cell meet at one rank, under a hash that is too long to collide.
    let records = groups.iter().enumerate().map(|(cell, &group)| {
        let hash = xxh3_128(bytemuck::bytes_of(&elements.corner_set(cell)));
        let [low, high]: [u64; 2] = bytemuck::cast(hash);
        let group_and_rank = u64::from(group) << 32 | world.rank() as u64;
        let home = (low % world.size() as u64) as usize;
        (home, [low, high, elements.global_ids[cell], group_and_rank])
    });
    let mut records = send(world, records)?;
    records.sort_unstable();
    let cells = records.chunk_by(|one, other| one[..2] == other[..2]);
    let repeats = cells.flat_map(|records| {
        let repeats = records
            .iter()
            .filter(|record| record[3] >> 32 != records[0][3] >> 32);
        repeats.map(|&[_, _, id, group_and_rank]| (group_and_rank as u32 as usize, id))
    });
    let mut repeats = send(world, repeats)?;
    drop(records);
    if !world.any(!repeats.is_empty())? {
        return Ok(());
    }
    repeats.sort_unstable();
    let mut kept: Vec<_> = (0..elements.cells.len() as u32).collect();
    kept.retain(|&cell| {
        repeats
            .binary_search(&elements.global_ids[cell as usize])
            .is_err()
    });
    elements.cells.arrange(0, &kept);
    arrange(&mut elements.global_ids, 0, &kept);
    arrange(&mut elements.labels, 0, &kept);
    let directory = Directory::new(world, elements.global_ids.iter().copied())?;
    elements.total_cells = directory.close_gaps(&mut elements.global_ids)?;
    Ok(())
}
