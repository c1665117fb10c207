//! Reads mesh files, telling their format from their content.

mod gmsh;
mod input;
mod scanner;
mod share;
mod su2;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::connect::Group;
use super::elements::Elements;
use crate::error::{Error, Result};
use crate::ranks::World;
use scanner::{Scanner, quote, unreadable};

/// Collective: this rank's share of a file. Cells may be wound either way, and nodes may be unused.
pub(super) fn read(world: &World, path: &Path) -> Result<(Elements, Vec<Group>)> {
    let open = || {
        // A device or a pipe might never end.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        File::open(path)
    };
    parse(world, open, &path.display().to_string())
}

/// `name` is the file's name, for messages.
pub(super) fn parse<R: Read>(
    world: &World,
    open: impl Fn() -> io::Result<R>,
    name: &str,
) -> Result<(Elements, Vec<Group>)> {
    let scan = || Result::Ok(Scanner::new(Box::new(open().map_err(unreadable)?), name));
    let parse = || {
        let mut scanner: Scanner = scan()?;
        match scanner.skip_space() {
            Some(b'$') => gmsh::read(world, scanner, name),
            _ if su2::begins(scan()?) => su2::read(world, scanner),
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
        [b'(', b'0'..=b'9', ..] => "it looks like Fluent's format".to_owned(),
        [0x1F, 0x8B, ..] | [b'P', b'K', 3, 4, ..] => "it is compressed".to_owned(),
        [0x89, b'H', b'D', b'F', ..] => "it is an HDF5 file, such as CGNS or MED".to_owned(),
        _ => format!("it begins with {}", quote(first_line)),
    };
    Error::input(format!("this is not a Gmsh or SU2 mesh: {what}"))
        .help("give a mesh in MSH 2.2, MSH 4.1 or SU2 format; Gmsh and meshio convert many others")
}
