//! Reads mesh files, telling their format from their content.

mod gmsh;
mod scanner;
mod su2;

use std::borrow::Cow;
use std::fs;
use std::io;
use std::path::Path;

use super::elements::Elements;
use crate::error::{Error, Result};
use scanner::{Scanner, quote};

pub(super) fn read(path: &Path) -> Result<Elements> {
    let contents = || {
        // A device or a pipe might never end.
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        fs::read(path)
    };
    let name = path.display().to_string();
    let bytes = contents().map_err(|cause| {
        Error::input(format!("cannot read the mesh: {cause}"))
            .at(&name)
            .help("check the path; in a case file it is relative to that file")
    })?;
    parse(&bytes, &name)
}

/// `name` is the file's name, for messages.
pub(super) fn parse(bytes: &[u8], name: &str) -> Result<Elements> {
    let bytes = without_byte_order_mark(bytes);
    let mut scanner = Scanner::new(&bytes, name);
    let elements = match scanner.skip_space() {
        Some(b'$') => gmsh::read(scanner),
        _ if su2::begins(scanner.clone()) => su2::read(scanner),
        _ => Err(unknown_format(scanner.rest_of_line())),
    };
    elements.map_err(|error| error.at(name))
}

/// Also turns the UTF-16 that Notepad and PowerShell write into UTF-8.
fn without_byte_order_mark(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (text, unit): (_, fn([u8; 2]) -> u16) = match bytes {
        [0xEF, 0xBB, 0xBF, text @ ..] => return text.into(),
        [0xFF, 0xFE, text @ ..] => (text, u16::from_le_bytes),
        [0xFE, 0xFF, text @ ..] => (text, u16::from_be_bytes),
        _ => return bytes.into(),
    };
    let units: Vec<_> = text.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units).into_bytes().into()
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
