//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::layout::PARTIAL;
use crate::error::{Error, Result};

/// Has `fill` write a temporary file, which then replaces `path`, also across a power cut.
pub fn write_with(path: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    let partial = partial(path);
    // The parent of a bare name is empty, which names no folder.
    let folder = &Path::new(".").join(path.parent().unwrap_or(path));
    let attempt = || {
        if !folder.is_dir() {
            fs::create_dir(folder)?;
            sync_folder(&folder.join(".."))?;
        }
        fill(&partial)?;
        File::options().write(true).open(&partial)?.sync_all()?;
        fs::rename(&partial, path)?;
        sync_folder(folder)
    };
    attempt().map_err(|cause| {
        // This frees space on a full disk. If it fails too, the first cause is the one to report.
        fs::remove_file(&partial).ok();
        write_error(path, cause)
    })
}

/// A file's name until it is whole.
pub fn partial(path: &Path) -> PathBuf {
    let mut partial = PathBuf::from(path);
    partial.as_mut_os_string().push(PARTIAL);
    partial
}

pub fn write_text(path: &Path, text: &str) -> Result<()> {
    write_with(path, |partial| fs::write(partial, text))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_with(path, |partial| {
        fs::write(partial, serde_json::to_string_pretty(value)? + "\n")
    })
}

/// Gives `target` the content of `source`, if that exists. Where it can be, the file is shared.
/// That is safe because only the history and the index change in place, and a restart replaces those.
pub fn share(source: &Path, target: &Path) -> Result<()> {
    if !source.exists() {
        return Ok(());
    }
    let copy = |partial: &Path| fs::copy(source, partial).map(drop);
    let folder = target.parent().expect("an output file lies in a folder");
    fs::create_dir_all(folder)
        .and_then(|()| fs::hard_link(source, target))
        .or_else(|_| write_with(target, copy))
}

/// A file that is not there is no error.
pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(write_error(path, cause)),
        _ => Ok(()),
    }
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    // Some network file systems cannot sync a folder.
    let unsupported = [ErrorKind::InvalidInput, ErrorKind::Unsupported];
    match File::open(folder)?.sync_all() {
        Err(cause) if unsupported.contains(&cause.kind()) => Ok(()),
        outcome => outcome,
    }
}

pub fn write_error(path: &Path, cause: io::Error) -> Error {
    let remedy = match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            "free some space, or name a folder on another disk with --output"
        }
        _ => "name a folder that you can write to with --output",
    };
    Error::run(format!("cannot write the output: {cause}"))
        .at(path.display())
        .help(remedy)
}
