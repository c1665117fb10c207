//! The names of a run's files, relative to its output folder.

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
}

pub fn linked_mesh() -> String {
    format!("{}/{LINKED_MESH}", SNAPSHOTS.folder)
}

/// The entries of an output folder that bear a name which a run writes, sorted.
pub fn reserved_entries(root: &Path) -> io::Result<Vec<String>> {
    let mut names = entries(root)?;
    for folder in [SNAPSHOTS.folder, CHECKPOINTS.folder] {
        let path = root.join(folder);
        if path.is_dir() {
            names.extend(
                entries(&path)?
                    .iter()
                    .map(|name| format!("{folder}/{name}")),
            );
        }
    }
    names.retain(|name| is_reserved(name.strip_suffix(PARTIAL).unwrap_or(name)));
    names.sort();
    Ok(names)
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
