//! The names of a run's files, relative to its output folder.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::BufRead;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::Path;
use std::{fs, io};

pub const CASE: &str = "case.toml";
pub const HISTORY: &str = "history.csv";
pub const SERIES: &str = "solution.vtkhdf.series";
pub const SUMMARY: &str = "summary.json";
pub const PROFILE: &str = "profile.csv";
pub const SURFACES: &str = "surfaces";
/// The mesh that snapshots link to. It lies among them.
pub const LINKED_MESH: &str = "mesh.h5";
/// Ends a file's name until the file is whole.
pub const PARTIAL: &str = ".partial";
/// Comes before that in the name of a snapshot that is yet to be compressed.
pub const DRAFT: &str = ".draft";

pub const SNAPSHOTS: Numbered = Numbered {
    folder: "snapshots",
    prefix: Cow::Borrowed("solution-"),
    digits: 6,
    suffix: ".vtkhdf",
};

pub const CHECKPOINTS: Numbered = Numbered {
    folder: "checkpoints",
    prefix: Cow::Borrowed("step-"),
    digits: 10,
    suffix: ".h5",
};

pub const FOLDERS: [&str; 5] = ["snapshots", "checkpoints", SURFACES, "slices", "lines"];

/// A subfolder of files that differ by a number, padded so that they sort in order.
#[derive(Clone)]
pub struct Numbered {
    pub folder: &'static str,
    prefix: Cow<'static, str>,
    digits: usize,
    suffix: &'static str,
}

impl Numbered {
    /// Those of the slice with this place in the case.
    pub fn slice(number: usize) -> Self {
        Self {
            folder: "slices",
            prefix: format!("slice-{number}-").into(),
            digits: 6,
            suffix: ".vtkhdf",
        }
    }

    pub fn line(number: usize) -> Self {
        Self {
            folder: "lines",
            prefix: format!("line-{number}-").into(),
            digits: 6,
            suffix: ".csv",
        }
    }

    /// The file that lists them with their times.
    pub fn index(&self) -> String {
        format!(
            "{}{}.series",
            self.prefix.trim_end_matches('-'),
            self.suffix
        )
    }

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
        let (_, digits) = name.strip_suffix(self.suffix)?.split_once(&*self.prefix)?;
        let number = digits.parse().ok()?;
        (self.name(number) == name).then_some(number)
    }

    /// Those that an output folder has, in no order.
    pub fn numbers(&self, root: &Path) -> io::Result<Vec<u64>> {
        let names = entries_in(root, self.folder)?;
        Ok(names.iter().filter_map(|name| self.number(name)).collect())
    }
}

/// A subfolder that cannot be listed just now is an error, and not an empty one.
fn entries_in(root: &Path, folder: &str) -> io::Result<Vec<String>> {
    let path = root.join(folder);
    let names = if is_folder(&path)? {
        entries(&path)?
    } else {
        Vec::new()
    };
    Ok(names
        .iter()
        .map(|name| format!("{folder}/{name}"))
        .collect())
}

/// A boundary's name may hold anything, and two must not become one.
fn file_stem(boundary: &str) -> String {
    let escape = |(place, letter): (usize, char)| match letter {
        '/' | '\\' | '%' | '\0'..' ' => format!("%{:02X}", letter as u32),
        '.' if place == 0 => "%2E".into(),
        _ => letter.into(),
    };
    boundary.char_indices().map(escape).collect()
}

pub fn surface_table(boundary: &str) -> String {
    format!("{SURFACES}/{}.csv", file_stem(boundary))
}

pub fn surface_snapshot(boundary: &str, number: u64) -> String {
    format!("{SURFACES}/{}-{number:06}.vtkhdf", file_stem(boundary))
}

/// The table and the number that go with a name of [`surface_snapshot`].
pub fn surface_of(name: &str) -> Option<(String, u64)> {
    let (stem, digits) = name.strip_suffix(".vtkhdf")?.rsplit_once('-')?;
    let number = digits.parse().ok()?;
    (stem.starts_with(&format!("{SURFACES}/")) && digits == format!("{number:06}"))
        .then(|| (format!("{stem}.csv"), number))
}

/// The slice or the line that a file or an index belongs to.
pub fn sample_of(name: &str) -> Option<Numbered> {
    let number = name.split(['-', '.']).nth(1)?.parse().ok()?;
    let has_it = |naming: &Numbered| naming.number(name).is_some() || naming.index() == name;
    [Numbered::slice(number), Numbered::line(number)]
        .into_iter()
        .find(has_it)
}

/// Whether a folder has a profile that a run wrote. A user may keep one of that name for `initial.profile`.
pub fn has_own_profile(root: &Path) -> bool {
    let mut titles = String::new();
    let read = fs::File::open(root.join(PROFILE))
        .and_then(|file| io::BufReader::new(file).read_line(&mut titles));
    read.is_ok() && titles.contains("mean_rho,mean_p,mean_T,rms_p")
}

pub fn linked_mesh() -> String {
    format!("{}/{LINKED_MESH}", SNAPSHOTS.folder)
}

/// The entries of an output folder that bear a name which a run writes, sorted.
pub fn reserved_entries(root: &Path) -> io::Result<Vec<String>> {
    let mut names = entries(root)?;
    for folder in FOLDERS {
        names.extend(entries_in(root, folder)?);
    }
    // A user may keep other tables beside those of surfaces.
    let tables: BTreeSet<_> = names
        .iter()
        .filter_map(|name| Some(surface_of(name)?.0))
        .collect();
    let has_profile = has_own_profile(root);
    names.retain(|name| {
        let name = name
            .strip_suffix(PARTIAL)
            .map_or(&**name, |name| name.trim_end_matches(DRAFT));
        is_reserved(name) || tables.contains(name) || has_profile && name == PROFILE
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
        || surface_of(name).is_some()
        || sample_of(name).is_some()
}

fn entries(folder: &Path) -> io::Result<Vec<String>> {
    fs::read_dir(folder)?
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
        .collect()
}
