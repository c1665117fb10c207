//! The names of a run's files, relative to its output folder.

use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::Path;
use std::{fs, io};

pub const CASE: &str = "case.toml";
pub const HISTORY: &str = "history.csv";
pub const SERIES: &str = "solution.vtkhdf.series";
pub const SUMMARY: &str = "summary.json";
/// The mesh that snapshots link to. It lies among them.
pub const LINKED_MESH: &str = "mesh.h5";
/// Ends a file's name until the file is whole.
pub const PARTIAL: &str = ".partial";
/// Comes before that in the name of a snapshot that is yet to be compressed.
pub const DRAFT: &str = ".draft";

pub const SNAPSHOTS: Numbered = Numbered {
    folder: "snapshots",
    prefix: "solution-",
    digits: 6,
    suffix: ".vtkhdf",
};

pub const CHECKPOINTS: Numbered = Numbered {
    folder: "checkpoints",
    prefix: "step-",
    digits: 10,
    suffix: ".h5",
};

/// A subfolder of files that differ by a number, padded so that they sort in order.
pub struct Numbered {
    pub folder: &'static str,
    prefix: &'static str,
    digits: usize,
    suffix: &'static str,
}

impl Numbered {
    pub fn name(&self, number: u64) -> String {
        let Self {
            folder,
            prefix,
            digits,
            suffix,
        } = self;
        format!("{folder}/{prefix}{number:0digits$}{suffix}")
    }

    /// The inverse of [`Self::name`].
    pub fn number(&self, name: &str) -> Option<u64> {
        let (_, digits) = name.strip_suffix(self.suffix)?.split_once(self.prefix)?;
        let number = digits.parse().ok()?;
        (self.name(number) == name).then_some(number)
    }

    /// Those that an output folder has, in no order.
    pub fn numbers(&self, root: &Path) -> io::Result<Vec<u64>> {
        let names = self.entries(root)?;
        Ok(names.iter().filter_map(|name| self.number(name)).collect())
    }

    /// A subfolder that cannot be listed just now is an error, and not an empty one.
    fn entries(&self, root: &Path) -> io::Result<Vec<String>> {
        let path = root.join(self.folder);
        let names = if is_folder(&path)? {
            entries(&path)?
        } else {
            Vec::new()
        };
        let within = |name: &String| format!("{}/{name}", self.folder);
        Ok(names.iter().map(within).collect())
    }
}

pub fn linked_mesh() -> String {
    format!("{}/{LINKED_MESH}", SNAPSHOTS.folder)
}

/// The entries of an output folder that bear a name which a run writes, sorted.
pub fn reserved_entries(root: &Path) -> io::Result<Vec<String>> {
    let mut names = entries(root)?;
    names.extend(SNAPSHOTS.entries(root)?);
    names.extend(CHECKPOINTS.entries(root)?);
    names.retain(|name| {
        let unfinished = name.strip_suffix(PARTIAL);
        is_reserved(unfinished.map_or(name, |name| name.trim_end_matches(DRAFT)))
    });
    names.sort();
    Ok(names)
}

/// Unlike [`Path::is_dir`], it fails if it cannot tell, as for a link to a disk that is not mounted.
pub fn is_folder(path: &Path) -> io::Result<bool> {
    match fs::symlink_metadata(path) {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(false),
        _ => Ok(fs::metadata(path)?.is_dir()),
    }
}

fn is_reserved(name: &str) -> bool {
    [CASE, HISTORY, SERIES, SUMMARY, &linked_mesh()].contains(&name)
        || SNAPSHOTS.number(name).is_some()
        || CHECKPOINTS.number(name).is_some()
}

fn entries(folder: &Path) -> io::Result<Vec<String>> {
    fs::read_dir(folder)?
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
        .collect()
}
