//! The section `$Periodic`, which pairs entities whose meshes are copies.

use std::collections::{BTreeMap, BTreeSet};

use super::stream::Stream;
use crate::error::Result;

/// A dimension and a tag.
type Entity = (usize, i32);

#[derive(Default)]
pub(super) struct Copies {
    /// Each entity's original.
    originals: BTreeMap<Entity, i32>,
    /// The entities of each physical group.
    members: BTreeMap<(usize, u32), BTreeSet<i32>>,
}

impl Copies {
    pub fn note_member(&mut self, (dimension, entity): Entity, group: u32) {
        self.members
            .entry((dimension, group))
            .or_default()
            .insert(entity);
    }

    /// In version 2 it is text, even in a binary file.
    pub fn read_version2(&mut self, stream: &mut Stream) -> Result<()> {
        for _ in 0..stream.text_integer::<usize>()? {
            self.originals.insert(
                (stream.text_integer()?, stream.text_integer()?),
                stream.text_integer()?,
            );
            if stream.scanner.skip_space() == Some(b'A') {
                stream.scanner.rest_of_line();
            }
            for _ in 0..stream.text_integer::<usize>()? {
                stream.scanner.word()?;
                stream.scanner.word()?;
            }
        }
        Ok(())
    }

    pub fn read_version4(&mut self, stream: &mut Stream) -> Result<()> {
        stream.begin_values()?;
        for _ in 0..stream.size::<usize>()? {
            self.originals
                .insert((stream.dimension()?, stream.integer()?), stream.integer()?);
            let affine = stream.size()?;
            stream.skip_reals(affine)?;
            for _ in 0..stream.size::<usize>()? {
                stream.size::<u64>()?;
                stream.size::<u64>()?;
            }
        }
        Ok(())
    }

    /// The groups of a dimension that are wholly copies of another: the original's tag, and the copy's.
    pub fn pairs(&self, dimension: usize) -> Vec<[u32; 2]> {
        let groups = self
            .members
            .iter()
            .filter(|(group, _)| group.0 == dimension);
        let by_members: BTreeMap<_, _> = groups
            .clone()
            .map(|(group, members)| (members, group.1))
            .collect();
        let pair = |(group, members): (&(usize, u32), &BTreeSet<i32>)| {
            let originals = members.iter().map(|&entity| {
                self.originals
                    .get(&(dimension, entity))
                    .map(|tag| tag.wrapping_abs())
            });
            Some([
                *by_members.get(&originals.collect::<Option<BTreeSet<_>>>()?)?,
                group.1,
            ])
        };
        groups
            .filter_map(pair)
            .filter(|[original, copy]| original != copy)
            .collect()
    }
}
