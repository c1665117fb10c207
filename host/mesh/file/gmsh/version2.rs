//! The nodes and elements of MSH 2.2, where each element carries its physical group.

use super::contents::Contents;
use super::kinds::Kind;
use super::stream::Stream;
use crate::error::Result;

/// `parametric` nodes are followed by their entity and their place on it.
pub(super) fn read_nodes(
    stream: &mut Stream,
    contents: &mut Contents,
    parametric: bool,
) -> Result<()> {
    let count: usize = stream.text_integer()?;
    stream.begin_values()?;
    for _ in 0..count {
        let tag = stream.integer()?;
        contents.add_node_tag(stream, tag)?;
        contents.read_position(stream)?;
        if parametric {
            let dimension = stream.dimension()?;
            stream.skip_integers(1)?;
            // A node inside a volume has no parameters.
            stream.skip_reals(dimension % 3)?;
        }
    }
    Ok(())
}

pub(super) fn read_elements(stream: &mut Stream, contents: &mut Contents) -> Result<()> {
    contents.repeats_cells = true;
    let mut remaining: usize = stream.text_integer()?;
    stream.begin_values()?;
    while remaining > 0 {
        if stream.scanner.binary {
            let kind = Kind::read(stream)?;
            let (count, label_count): (usize, _) = (stream.integer()?, stream.integer()?);
            for _ in 0..count {
                let tag = stream.integer()?;
                read_element(stream, contents, kind, tag, label_count)?;
            }
            remaining = remaining.saturating_sub(count);
        } else {
            let (tag, kind) = (stream.integer()?, Kind::read(stream)?);
            let label_count = stream.integer()?;
            read_element(stream, contents, kind, tag, label_count)?;
            remaining -= 1;
        }
    }
    Ok(())
}

/// The first label is the physical group, or 0 for none. Then come the entity, a count of
/// partitions, the one that owns the element, and those that have it as a ghost.
fn read_element(
    stream: &mut Stream,
    contents: &mut Contents,
    kind: Kind,
    tag: u64,
    label_count: usize,
) -> Result<()> {
    let mut group = None;
    if label_count > 0 {
        group = Some(stream.integer::<i32>()?.unsigned_abs()).filter(|&group| group != 0);
    }
    if label_count > 1 {
        let entity = (kind.dimension(), stream.integer::<i64>()? as i32);
        group
            .into_iter()
            .for_each(|group| contents.copies.note_member(entity, group));
    }
    let mut partition = 0;
    if label_count >= 4 {
        stream.skip_integers(1)?;
        partition = stream.integer::<i32>()?.into();
        contents.partitions.has_ghosts |= label_count > 4;
    }
    let read = if label_count >= 4 { 4 } else { 2 };
    stream.skip_integers(label_count.saturating_sub(read))?;
    contents.partitions.note(kind.dimension(), partition);
    contents.read_element(stream, Stream::integer, kind, tag, group.as_slice())
}
