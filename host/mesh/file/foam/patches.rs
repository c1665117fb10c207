//! The file `boundary`, which names runs of faces.

use std::ops::Range;

use super::INCONSISTENT;
use super::stream::Stream;
use crate::error::Result;
use crate::mesh::file::loose::{GroupId, Loose};
use crate::mesh::file::scanner::decode;

pub(super) struct Patch {
    pub faces: Range<u64>,
    pub group: GroupId,
}

/// Those that have faces, in their order. It notes their names and types.
pub(super) fn read(stream: &mut Stream, loose: &mut Loose) -> Result<Vec<Patch>> {
    let (mut patches, mut list) = (Vec::<Patch>::new(), stream.begin_list(loose.limit())?);
    while stream.goes_on(&mut list)? {
        let name = decode(stream.token()?);
        let mut entries = stream.dictionary()?;
        let number = |key: &str| match entries.get(key) {
            Some(value) => stream.scanner.integer::<u64>(value.as_bytes()),
            None => Err(stream
                .scanner
                .error(format!("the patch {name:?} has no {key}"), INCONSISTENT)),
        };
        let (start, count) = (number("startFace")?, number("nFaces")?);
        let (kind, partner) = (
            entries.remove("type").unwrap_or_default(),
            entries.remove("neighbourPatch"),
        );
        if count == 0 {
            continue;
        } else if kind.starts_with("processor") {
            return Err(stream.scanner.error(
                "this is one processor's part of a mesh",
                "join the parts with reconstructParMesh; Eider divides the mesh itself",
            ));
        } else if patches.last().is_some_and(|last| last.faces.end != start) {
            return Err(stream.scanner.error(
                format!("the patch {name:?} does not start where the one before it ends"),
                INCONSISTENT,
            ));
        }
        let mut add = |name: String, faces| {
            let group = patches.len() as GroupId;
            patches.push(Patch { faces, group });
            loose.empty.extend((kind == "empty").then_some(group));
            loose.declared.types.insert(name.clone(), kind.clone());
            loose.names.insert(group, name);
        };
        let pair = match (kind == "cyclic", partner) {
            // Before version 2, and in foam-extend, one patch holds both sides.
            (true, None) => {
                let halves = [0, 1].map(|half| format!("{name}_half{half}"));
                add(halves[0].clone(), start..start + count / 2);
                add(halves[1].clone(), start + count / 2..start + count);
                Some(halves)
            }
            (_, partner) => {
                add(name.clone(), start..start + count);
                partner
                    .filter(|_| kind.starts_with("cyclic"))
                    .map(|partner| [name, partner])
            }
        };
        let is_new = |pair: &[String; 2]| loose.declared.partner(&pair[0]).is_none();
        let pair = pair.filter(is_new);
        loose.declared.pairs.extend(pair);
    }
    stream.scanner.finish()?;
    Ok(patches)
}
