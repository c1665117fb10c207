//! Taking an output folder for one run, without harm to what is already there.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64;

use super::atomic::write_error;
use super::layout::{self, CASE};
use crate::case::Case;
use crate::error::{Error, Result};

/// Marks a folder as a run's, and is locked while that run lives. It holds a hash of each
/// `case.toml` that the run has had, which tells that file from one that the user wrote or edited.
const MARKER: &str = ".eider";
/// The ranks of a job whose launcher was killed live on for a moment.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// The sole right to write into a folder, until dropped.
pub struct Claim {
    marker: File,
    /// What the marker held before.
    earlier_stamps: String,
    pub moved_aside: Option<PathBuf>,
}

impl Claim {
    /// Makes the folder if need be, and empties it of an earlier run's files.
    pub fn new(root: &Path, overwrite: bool, case: &Case) -> Result<Self> {
        let failed = |cause| write_error(root, cause);
        let (mut claim, earlier) = Self::take(root, case, "")?;
        if overwrite {
            for name in &earlier {
                fs::remove_file(root.join(name)).map_err(failed)?;
            }
        } else if !earlier.is_empty() {
            let aside = claim.make_aside(root).map_err(failed)?;
            for name in &earlier {
                move_into(&aside, root, name).map_err(failed)?;
            }
        }
        for folder in layout::FOLDERS {
            // This fails, as it should, where the user keeps files there too.
            fs::remove_dir(root.join(folder)).ok();
        }
        claim.marker.set_len(0).map_err(failed)?;
        claim.mark(case).map_err(failed)?;
        Ok(claim)
    }

    /// Takes a folder that holds a sound checkpoint, and leaves its files. It also lists them.
    pub fn keeping(root: &Path, case: &Case) -> Result<(Self, Vec<String>)> {
        // A copy of the folder may have left the marker behind.
        let (mut claim, names) = Self::take(root, case, &stamp(case.filled_in.as_bytes()))?;
        claim.mark(case).map_err(|cause| write_error(root, cause))?;
        Ok((claim, names))
    }

    /// Locks the folder and lists an earlier run's files, unless others are in the way.
    fn take(root: &Path, case: &Case, assumed_stamp: &str) -> Result<(Self, Vec<String>)> {
        let failed = |cause| write_error(root, cause);
        if root.exists() && !root.is_dir() {
            return Err(refusal("the output folder's name is taken by a file", root));
        }
        fs::create_dir_all(root).map_err(failed)?;
        refuse_to_replace_input(root, case)?;
        if !root.join(MARKER).exists() {
            // Refuse before leaving a marker in a folder that is someone else's.
            earlier_files(root, assumed_stamp)?;
        }
        let mut claim = Self::lock(root)?;
        claim.earlier_stamps = io::read_to_string(&claim.marker).map_err(failed)?;
        let names = earlier_files(root, &(claim.earlier_stamps.clone() + assumed_stamp))?;
        let mut tables = case
            .output
            .surfaces
            .iter()
            .map(|name| layout::surface_table(name));
        if let Some(table) =
            tables.find(|table| root.join(table).exists() && !names.contains(table))
        {
            return Err(refusal(
                "the output would replace a file that Eider did not write",
                &root.join(table),
            ));
        }
        Ok((claim, names))
    }

    /// Makes a subfolder for earlier results. A sibling might be on another disk or be forbidden.
    pub fn make_aside(&mut self, root: &Path) -> io::Result<PathBuf> {
        let mut number = 1;
        let aside = loop {
            let candidate = root.join(format!("previous-{number}"));
            match fs::create_dir(&candidate) {
                Ok(()) => break candidate,
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => number += 1,
                Err(cause) => return Err(cause),
            }
        };
        fs::write(aside.join(MARKER), &self.earlier_stamps)?;
        Ok(self.moved_aside.insert(aside).clone())
    }

    fn lock(root: &Path) -> Result<Self> {
        let mut options = File::options();
        let marker = options
            .read(true)
            .append(true)
            .create(true)
            .open(root.join(MARKER));
        let marker = marker.map_err(|cause| write_error(root, cause))?;
        match marker.try_lock() {
            Err(TryLockError::WouldBlock) => Err(busy(root)),
            // Many cluster file systems have no locks, and runs must work there.
            Ok(()) | Err(TryLockError::Error(_)) => Ok(Self {
                marker,
                earlier_stamps: String::new(),
                moved_aside: None,
            }),
        }
    }

    fn mark(&mut self, case: &Case) -> io::Result<()> {
        let stamp = stamp(case.filled_in.as_bytes());
        self.marker.write_all(stamp.as_bytes())?;
        self.marker.sync_all()
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is just starting shares the file.
        self.marker.unlock().ok();
    }
}

/// Gives a run that holds the folder a little time to end, and refuses the folder if it does not:
/// that run's checkpoints are yet to come. It changes nothing there.
pub fn wait_until_free(root: &Path) -> Result<()> {
    let (Ok(marker), start) = (File::open(root.join(MARKER)), Instant::now()) else {
        return Ok(());
    };
    while matches!(marker.try_lock_shared(), Err(TryLockError::WouldBlock)) {
        if start.elapsed() >= LONGEST_WAIT {
            return Err(busy(root));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    marker.unlock().ok();
    Ok(())
}

fn busy(root: &Path) -> Error {
    Error::input("another run is writing to this folder")
        .at(root.display())
        .help("wait for it to end, or name another folder with --output")
}

fn stamp(case_text: &[u8]) -> String {
    format!("{:016x}\n", xxh3_64(case_text))
}

fn refuse_to_replace_input(root: &Path, case: &Case) -> Result<()> {
    let profile = root.join(layout::PROFILE);
    if case.output.has_profile() && profile.exists() && !layout::has_own_profile(root) {
        return Err(refusal(
            "the output would replace a file that Eider did not write",
            &profile,
        ));
    }
    let target = root.join(CASE);
    match (fs::canonicalize(&target), fs::canonicalize(&case.place)) {
        (Ok(output), Ok(input)) if output == input => Err(refusal(
            "the output would replace the case file that is being run",
            &target,
        )),
        _ => Ok(()),
    }
}

/// The files of the run that left these stamps, or an error if another file is in the way.
fn earlier_files(root: &Path, stamps: &str) -> Result<Vec<String>> {
    let names = layout::reserved_entries(root).map_err(|cause| write_error(root, cause))?;
    for name in &names {
        let path = root.join(name);
        if stamps.is_empty() || !path.is_file() || path.is_symlink() {
            return Err(refusal(
                "the output would replace a file that Eider did not write",
                &path,
            ));
        }
        if name == CASE && !fs::read(&path).is_ok_and(|text| stamps.contains(&stamp(&text))) {
            return Err(refusal(
                "the output would replace a case file that was edited",
                &path,
            ));
        }
    }
    Ok(names)
}

fn refusal(message: &str, obstacle: &Path) -> Error {
    Error::input(message)
        .at(obstacle.display())
        .help("move this file away, or name another folder with --output")
}

pub fn move_into(aside: &Path, root: &Path, name: &str) -> io::Result<()> {
    let target = aside.join(name);
    fs::create_dir_all(target.parent().unwrap_or(aside))?;
    fs::rename(root.join(name), target)
}
