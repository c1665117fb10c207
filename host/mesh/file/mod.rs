//! Reads mesh files, telling their format from their content.

mod scanner;
mod su2;

use std::fs;
use std::io;
use std::path::Path;

use super::elements::Elements;
use crate::error::{Error, Result};
use scanner::Scanner;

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
    su2::read(Scanner::new(bytes, name)).map_err(|error| error.at(name))
}
