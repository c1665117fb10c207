//! The entities, nodes and elements of MSH 4.1 and 4.2, where entities carry the physical groups.

use std::collections::BTreeMap;

use super::Version;
use super::contents::Contents;
use super::kinds::Kind;
use super::partitions::Partitions;
use super::stream::Stream;
use crate::error::Result;

#[derive(Default)]
pub(super) struct Entity {
    groups: Vec<u32>,
    /// The first that it is in, or zero.
    partition: i32,
    /// It holds copies of other partitions' cells.
    is_ghost: bool,
}

/// By dimension and tag.
pub(super) type Entities = BTreeMap<(usize, i32), Entity>;

/// A face is stored once for each of its groups, so this bounds the memory that a file can claim.
const MAX_GROUPS_PER_ENTITY: usize = 64;

pub(super) fn read_entities(
    stream: &mut Stream,
    entities: &mut Entities,
    version: Version,
    partitions: Option<&mut Partitions>,
) -> Result<()> {
    stream.begin_values()?;
    let partitioned = partitions.is_some();
    if let Some(partitions) = partitions {
        partitions.count = Some(stream.size()?);
        for _ in 0..stream.size::<usize>()? {
            let tag = stream.integer()?;
            stream.skip_integers(1)?;
            // Its dimension is not given, and any real entity with its tag comes later.
            for dimension in 1..4 {
                let ghost = || Entity {
                    is_ghost: true,
                    ..Entity::default()
                };
                entities.entry((dimension, tag)).or_insert_with(ghost);
            }
        }
    }
    for (dimension, count) in four_sizes(stream)?.into_iter().enumerate() {
        for _ in 0..count {
            let tag = stream.integer()?;
            let (mut parent_dimension, mut partition) = (dimension, 0);
            if partitioned {
                parent_dimension = stream.dimension()?;
                stream.skip_integers(1)?;
                if let Some(others) = stream.size::<usize>()?.checked_sub(1) {
                    partition = stream.integer()?;
                    stream.skip_integers(others)?;
                }
            }
            stream.skip_reals(if dimension == 0 { 3 } else { 6 })?;
            let groups = read_groups(stream)?;
            if dimension > 0 {
                // The entities that bound it, and the dimensions and tags of those embedded in it.
                skip_list(stream, 1)?;
                if version == Version::FourTwo {
                    skip_list(stream, 2)?;
                }
            }
            // A cut between partitions may inherit the groups of the region that it cuts.
            if parent_dimension == dimension {
                entities.insert(
                    (dimension, tag),
                    Entity {
                        groups,
                        partition,
                        is_ghost: false,
                    },
                );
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

/// Reads a section of elements or of polytopes. `read_block` is given the groups of each block's entity.
pub(super) fn read_blocks(
    stream: &mut Stream,
    contents: &mut Contents,
    entities: &Entities,
    read_block: fn(&mut Stream, &mut Contents, &[u32]) -> Result<()>,
) -> Result<()> {
    stream.begin_values()?;
    let ([blocks, ..], unknown) = (four_sizes(stream)?, Entity::default());
    for _ in 0..blocks {
        let key = (stream.dimension()?, stream.integer()?);
        let entity = entities.get(&key).unwrap_or(&unknown);
        if !entity.is_ghost {
            contents.partitions.note(key.0, entity.partition.into());
        }
        for &group in &entity.groups {
            contents.copies.note_member(key, group);
        }
        read_block(stream, contents, &entity.groups)?;
    }
    Ok(())
}

pub(super) fn read_block(
    stream: &mut Stream,
    contents: &mut Contents,
    groups: &[u32],
) -> Result<()> {
    let kind = Kind::read(stream)?;
    for _ in 0..stream.size::<usize>()? {
        let tag = stream.size()?;
        contents.read_element(stream, Stream::size, kind, tag, groups)?;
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

fn skip_list(stream: &mut Stream, integers_each: usize) -> Result<()> {
    let count: usize = stream.size()?;
    stream.skip_integers(count.saturating_mul(integers_each))
}
