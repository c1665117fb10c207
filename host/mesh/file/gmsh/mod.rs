//! Reads Gmsh's MSH format, versions 2.2, 4.1 and 4.2, in ASCII or binary.

mod contents;
mod kinds;
mod partitions;
mod periodic;
mod polytopes;
mod repeats;
mod stream;
mod version2;
mod version4;

use super::scanner::{Scanner, decode};
use crate::error::{Error, Result};

use crate::ranks::World;
use contents::Contents;
use stream::Stream;

#[derive(Clone, Copy, PartialEq)]
enum Version {
    Two,
    FourOne,
    FourTwo,
}

/// Collective.
pub(super) fn read(world: &World, scanner: Scanner, name: &str) -> Result<super::Contents> {
    let (mut stream, mut contents) = (Stream::new(scanner), Contents::new(world));
    let scan = scan(&mut stream, &mut contents);
    stream.scanner.settle(world, scan, contents.repeated_tag)?;
    contents.partitions.check_whole(name)?;
    contents.finish(world)
}

fn scan(stream: &mut Stream, contents: &mut Contents) -> Result<()> {
    let mut entities = version4::Entities::new();
    let mut version = None;
    let mut has_elements = false;
    while let Some(section) = stream.begin_section()? {
        match (section.as_str(), version) {
            ("meshformat", None) => version = Some(read_format(stream)?),
            ("meshformat", Some(_)) => drop(read_format(stream)?),
            ("nod", None) => return Err(unsupported(stream, "1")),
            ("physicalnames", _) => read_names(stream, contents)?,
            ("nodes" | "parametricnodes" | "elements", None) => {
                return Err(stream.scanner.error(
                    format!("{} comes before $MeshFormat", stream.scanner.section),
                    "export the mesh again as MSH 2.2, 4.1 or 4.2",
                ));
            }
            ("nodes" | "parametricnodes", Some(version)) => {
                contents.begin_nodes(stream)?;
                match version {
                    Version::Two => version2::read_nodes(stream, contents, section != "nodes"),
                    _ => version4::read_nodes(stream, contents),
                }?;
                contents.end_nodes(stream)?;
            }
            ("elements", Some(version)) => {
                has_elements = true;
                match version {
                    Version::Two => version2::read_elements(stream, contents),
                    _ => version4::read_blocks(stream, contents, &entities, version4::read_block),
                }?;
            }
            ("periodic", Some(Version::Two)) => contents.copies.read_version2(stream)?,
            ("periodic", Some(_)) => contents.copies.read_version4(stream)?,
            ("polytopes", Some(_)) => {
                has_elements = true;
                version4::read_blocks(stream, contents, &entities, polytopes::read_block)?;
            }
            ("ghostelements", Some(version)) if version != Version::Two => {
                contents.partitions.read_ghosts(stream, version)?;
            }
            ("overlaps2d" | "overlaps3d", Some(_)) => contents.partitions.read_overlaps(stream)?,
            ("entities" | "partitionedentities", Some(version)) if version != Version::Two => {
                version4::read_entities(
                    stream,
                    &mut entities,
                    version,
                    (section != "entities").then_some(&mut contents.partitions),
                )?;
            }
            _ => {
                stream.skip_section(&section)?;
                continue;
            }
        }
        stream.end_section(&section)?;
    }
    if !has_elements {
        return Err(stream.scanner.error(
            "the file ends early, with no $Elements section",
            "copy it again or, in Gmsh, generate the mesh before saving it",
        ));
    }
    Ok(())
}

fn read_format(stream: &mut Stream) -> Result<Version> {
    let number = stream.scanner.word()?.to_vec();
    let binary = stream.text_integer::<u8>()? != 0;
    let size_width = stream.text_integer()?;
    let version = match stream.scanner.real(&number)? {
        2.0..=2.2 => Version::Two,
        4.1 => Version::FourOne,
        4.2 => Version::FourTwo,
        other => return Err(unsupported(stream, &format!("{other:?}"))),
    };
    if binary {
        stream.switch_to_binary(size_width)?;
    }
    Ok(version)
}

fn unsupported(stream: &Stream, version: &str) -> Error {
    stream.scanner.error(
        format!("this is MSH version {version}, and only 2.2, 4.1 and 4.2 can be read"),
        "convert it:  gmsh old.msh -save -format msh41 -o new.msh",
    )
}

/// The names are text even in a binary file.
fn read_names(stream: &mut Stream, contents: &mut Contents) -> Result<()> {
    for _ in 0..stream.text_integer::<usize>()? {
        let group = (stream.text_integer()?, stream.text_integer()?);
        let name = match stream.scanner.rest_of_line() {
            [b'"', name @ .., b'"'] | name => name,
        };
        if !name.is_empty() {
            contents.names.insert(group, decode(name));
        }
    }
    Ok(())
}
