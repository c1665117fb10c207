//! The entities, nodes and elements of MSH 4.1, where entities carry the physical groups.

use std::collections::BTreeMap;

use super::contents::Contents;
use super::kinds::Kind;
use super::stream::Stream;
use crate::error::Result;

/// The physical groups of each entity, by its dimension and tag.
pub(super) type Entities = BTreeMap<(usize, i32), Vec<u32>>;

/// A face is stored once for each of its groups, so this bounds the memory that a file can claim.
const MAX_GROUPS_PER_ENTITY: usize = 64;

pub(super) fn read_entities(
    stream: &mut Stream,
    entities: &mut Entities,
    partitioned: bool,
) -> Result<()> {
    stream.begin_values()?;
    if partitioned {
        let (_partitions, ghosts): (usize, usize) = (stream.size()?, stream.size()?);
        stream.skip_integers(ghosts.saturating_mul(2))?;
    }
    for (dimension, count) in four_sizes(stream)?.into_iter().enumerate() {
        for _ in 0..count {
            let tag = stream.integer()?;
            let mut parent_dimension = dimension;
            if partitioned {
                parent_dimension = stream.dimension()?;
                stream.skip_integers(1)?;
                skip_list(stream)?;
            }
            stream.skip_reals(if dimension == 0 { 3 } else { 6 })?;
            let groups = read_groups(stream)?;
            if dimension > 0 {
                skip_list(stream)?;
            }
            // A cut between partitions may inherit the groups of the region that it cuts.
            if parent_dimension == dimension {
                entities.insert((dimension, tag), groups);
            }
        }
    }
    Ok(())
}

/// A group's tag is negative where the entity is in it reversed.
fn read_groups(stream: &mut Stream) -> Result<Vec<u32>> {
    let count: usize = stream.size()?;
    if count > MAX_GROUPS_PER_ENTITY {
        return Err(stream.scanner.error(
            format!(
                "an entity is in {count} groups, more than the limit of {MAX_GROUPS_PER_ENTITY}"
            ),
            "remove the physical groups that the case does not use",
        ));
    }
    (0..count)
        .map(|_| stream.integer().map(i32::unsigned_abs))
        .collect()
}

pub(super) fn read_nodes(stream: &mut Stream, contents: &mut Contents) -> Result<()> {
    stream.begin_values()?;
    let [blocks, ..] = four_sizes(stream)?;
    for _ in 0..blocks {
        let dimension = stream.dimension()?;
        stream.skip_integers(1)?;
        let parametric = stream.integer::<u8>()? != 0;
        let count: usize = stream.size()?;
        for _ in 0..count {
            let tag = stream.size()?;
            contents.add_node_tag(stream, tag)?;
        }
        for _ in 0..count {
            contents.read_position(stream)?;
            stream.skip_reals(if parametric { dimension } else { 0 })?;
        }
    }
    Ok(())
}

pub(super) fn read_elements(
    stream: &mut Stream,
    contents: &mut Contents,
    entities: &Entities,
) -> Result<()> {
    stream.begin_values()?;
    let [blocks, ..] = four_sizes(stream)?;
    for _ in 0..blocks {
        let entity = (stream.dimension()?, stream.integer()?);
        let groups = entities.get(&entity).map_or(&[][..], Vec::as_slice);
        let kind = Kind::read(stream)?;
        for _ in 0..stream.size::<usize>()? {
            let tag = stream.size()?;
            contents.read_element(stream, Stream::size, kind, tag, groups)?;
        }
    }
    Ok(())
}

/// The header of a section.
fn four_sizes(stream: &mut Stream) -> Result<[u64; 4]> {
    Ok([
        stream.size()?,
        stream.size()?,
        stream.size()?,
        stream.size()?,
    ])
}

fn skip_list(stream: &mut Stream) -> Result<()> {
    let count = stream.size()?;
    stream.skip_integers(count)
}
