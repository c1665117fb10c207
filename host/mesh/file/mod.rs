//! Reads mesh files, telling their format from their content.

mod cgns;
mod fluent;
mod foam;
mod gmsh;
mod input;
mod loose;
mod plane;
mod scanner;
mod share;
mod su2;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use super::Declared;
use super::connect::Group;
use super::curves::GivenFace;
use super::elements::Elements;
use crate::error::{Error, Result};
use crate::ranks::World;
use scanner::{Scanner, quote, unreadable};

const GZIP: [u8; 2] = [0x1F, 0x8B];

/// A rank's share of a file. Cells may be wound either way, and nodes may be unused.
#[derive(Default)]
pub(super) struct Contents {
    pub elements: Elements,
    pub groups: Vec<Group>,
    pub given: Vec<GivenFace>,
    pub declared: Declared,
}

/// A file's bytes, and whether they are gzipped.
fn open_raw(path: &Path) -> io::Result<(BufReader<File>, bool)> {
    // A device or a pipe might never end.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut file = BufReader::new(File::open(path)?);
    let is_gzipped = file.fill_buf()?.starts_with(&GZIP);
    Ok((file, is_gzipped))
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(match open_raw(path)? {
        (file, true) => Box::new(MultiGzDecoder::new(file)),
        (file, false) => Box::new(file),
    })
}

/// Collective.
pub(super) fn read(world: &World, path: &Path) -> Result<Contents> {
    let name = path.display().to_string();
    let read = || {
        // ParaView's empty file stands for its case.
        let case = path
            .parent()
            .filter(|_| path.is_file() && path.extension().is_some_and(|end| end == "foam"));
        if let Some(folder) = case.or(path.is_dir().then_some(path)) {
            return foam::read(world, folder);
        }
        let mut start = Vec::new();
        world.agree(
            open(path)
                .and_then(|file| file.take(32).read_to_end(&mut start))
                .map_err(unreadable),
        )?;
        if start.starts_with(b"\x89HDF")
            || start
                .get(4..)
                .is_some_and(|rest| rest.starts_with(b"ADF Database"))
        {
            return cgns::read(world, || unzipped(path).map_err(unreadable));
        }
        parse(world, || open(path), &name)
    };
    read().map_err(|error| error.at(&name))
}

/// The file itself, or a plain copy that lasts as long as the result.
fn unzipped(path: &Path) -> io::Result<Box<dyn AsRef<Path>>> {
    if !open_raw(path)?.1 {
        return Ok(Box::new(path.to_owned()));
    }
    let mut copy = tempfile::NamedTempFile::new()?;
    io::copy(&mut open(path)?, &mut copy)?;
    Ok(Box::new(copy))
}

/// Collective: reads a format that is one stream of bytes. `name` is the file's name, for messages.
pub(super) fn parse<R: Read>(
    world: &World,
    open: impl Fn() -> io::Result<R>,
    name: &str,
) -> Result<Contents> {
    let scan = || Result::Ok(Scanner::new(Box::new(open().map_err(unreadable)?), name));
    let parse = || {
        let mut scanner: Scanner = scan()?;
        match scanner.skip_space() {
            Some(b'$') => gmsh::read(world, scanner, name),
            _ if su2::begins(scan()?) => su2::read(world, scanner),
            Some(b'(') => fluent::read(world, scanner),
            _ => {
                let error = unknown_format(scanner.rest_of_line());
                Err(scanner.failure().unwrap_or(error))
            }
        }
    };
    parse().map_err(|error| error.at(name))
}

fn unknown_format(first_line: &[u8]) -> Error {
    let what = match first_line {
        [] => "it is empty".to_owned(),
        [b'P', b'K', 3, 4, ..] => "it is a zip archive".to_owned(),
        [b'/', b'*', ..] | [b'F', b'o', b'a', b'm', ..] => {
            "it looks like one of OpenFOAM's files, whose folder is wanted".to_owned()
        }
        _ => format!("it begins with {}", quote(first_line)),
    };
    Error::input(format!("this is not a mesh that can be read: {what}"))
        .help("give a Gmsh, SU2, CGNS or Fluent file, or an OpenFOAM folder; Gmsh and meshio convert many others")
}
