//! The list of a run's snapshots or of one slice or line, and the index of it that ParaView opens.

use std::fs::File;
use std::io::{self, BufRead};
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde_json::json;

use super::layout::{Numbered, SNAPSHOTS, surface_of};
use super::{atomic, hdf, vtkhdf};
use crate::error::{Error, Result};

const OPENING: &str = "{\n  \"file-series-version\": \"1.0\",\n  \"files\": [\n";
const CLOSING: &str = "\n  ]\n}\n";

/// Only the leader's has entries.
pub struct Series {
    naming: Numbered,
    /// By rising time.
    entries: Vec<Entry>,
    /// Damaged snapshots, which are left where they are.
    unlisted: Vec<u64>,
    next_number: u64,
    /// The bytes of the index, if it is known to list every entry.
    index_length: Option<u64>,
}

#[derive(Clone, Copy)]
struct Entry {
    number: u64,
    time: f64,
}

impl Entry {
    fn line(&self, naming: &Numbered) -> String {
        let entry = json!({ "name": naming.name(self.number), "time": self.time });
        format!("    {entry}")
    }
}

impl Default for Series {
    fn default() -> Self {
        Self::new(SNAPSHOTS)
    }
}

impl Series {
    pub fn new(naming: Numbered) -> Self {
        Self {
            naming,
            entries: Vec::new(),
            unlisted: Vec::new(),
            next_number: 0,
            index_length: None,
        }
    }

    /// The snapshots among a folder's `names`. Each holds its own time, and the index may have been
    /// lost or edited, so that has no say.
    pub fn find(naming: Numbered, root: &Path, names: &[String]) -> Result<Self> {
        let mut series = Self::new(naming.clone());
        for number in names.iter().filter_map(|name| naming.number(name)) {
            let path = root.join(naming.name(number));
            match read_time(&path) {
                Ok(time) if time.is_finite() => series.entries.push(Entry { number, time }),
                Err(cause) if cause.raw_os_error().is_some() => {
                    return Err(Error::input(format!("cannot read the snapshot: {cause}"))
                        .at(path.display())
                        .help("try again when it can be read, or move it away"));
                }
                _ => series.unlisted.push(number),
            }
        }
        let entries = &mut series.entries;
        entries.sort_by(|one, other| one.time.total_cmp(&other.time));
        Ok(series)
    }

    /// Takes away the snapshots after this time, and returns them.
    pub fn split_after(&mut self, time: f64) -> Self {
        let kept = self.entries.partition_point(|entry| entry.time <= time);
        let later = self.entries.split_off(kept);
        let numbers = self.entries.iter().map(|entry| &entry.number);
        let highest = numbers.chain(&self.unlisted).max();
        self.next_number = highest.map_or(0, |number| number.saturating_add(1));
        self.index_length = None;
        Self {
            entries: later,
            ..Self::new(self.naming.clone())
        }
    }

    /// The snapshots, relative to the output folder.
    pub fn names(&self) -> impl DoubleEndedIterator<Item = String> {
        self.entries
            .iter()
            .map(|entry| self.naming.name(entry.number))
    }

    pub fn last_time(&self) -> Option<f64> {
        self.entries.last().map(|entry| entry.time)
    }

    /// The name for a snapshot. An index cannot hold one time twice, so it may be the last one's.
    pub fn name_for(&self, time: f64) -> String {
        self.naming.name(self.number_for(time))
    }

    pub fn number_for(&self, time: f64) -> u64 {
        let same = self.entries.last().filter(|last| last.time == time);
        same.map_or(self.next_number, |last| last.number)
    }

    /// Whether a file is that of a surface at one of these snapshots.
    pub fn has_surface(&self, name: &str) -> bool {
        surface_of(name).is_some_and(|(_, number)| {
            self.entries
                .binary_search_by_key(&number, |entry| entry.number)
                .is_ok()
        })
    }

    /// Lists a snapshot that is now whole, under [`Self::name_for`].
    pub fn add(&mut self, root: &Path, time: f64) -> Result<()> {
        if self.last_time() == Some(time) {
            return Ok(());
        }
        let number = self.next_number;
        self.entries.push(Entry { number, time });
        self.next_number = number.saturating_add(1);
        let extended = self.index_length.take().map(|length| {
            let addition = format!(",\n{}{CLOSING}", Entry { number, time }.line(&self.naming));
            extend(&root.join(self.naming.index()), length, &addition)
        });
        self.index_length = extended.and_then(io::Result::ok);
        match self.index_length {
            Some(_) => Ok(()),
            None => self.write_index(root),
        }
    }

    /// A series with no snapshots has no index.
    pub fn write_index(&mut self, root: &Path) -> Result<()> {
        let path = root.join(self.naming.index());
        if self.entries.is_empty() {
            return atomic::remove(&path);
        }
        let lines: Vec<_> = self
            .entries
            .iter()
            .map(|entry| entry.line(&self.naming))
            .collect();
        let text = format!("{OPENING}{}{CLOSING}", lines.join(",\n"));
        atomic::write_text(&path, &text)?;
        self.index_length = Some(text.len() as u64);
        Ok(())
    }
}

/// Writes over the closing of an index that is as it was left, and gives its new length. Writing it
/// whole each time would cost the square of its length.
fn extend(path: &Path, length: u64, addition: &str) -> io::Result<u64> {
    let file = File::options().write(true).open(path)?;
    if file.metadata()?.len() != length {
        return Err(io::Error::other("the index was edited"));
    }
    let start = length - CLOSING.len() as u64;
    file.write_all_at(addition.as_bytes(), start)?;
    Ok(start + addition.len() as u64)
}

/// A line's table has it as its first number.
fn read_time(path: &Path) -> io::Result<f64> {
    if path.extension().is_some_and(|end| end == "csv") {
        let row = io::BufReader::new(File::open(path)?)
            .lines()
            .nth(1)
            .transpose()?;
        let time = row.and_then(|row| row.split(',').next()?.parse().ok());
        return Ok(time.unwrap_or(f64::NAN));
    }
    let time = hdf::open(path).and_then(|file| vtkhdf::read_time(&file));
    time.map_err(hdf::root_cause)
}
