//! Reads `initial.from`, the run that a case starts from.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use crate::case::reader::Section;
use crate::case::{self, Case};
use crate::error::{Error, Result};

/// The most runs in a chain, each of which may take its `[initial]` from the one before.
const LONGEST_CHAIN: usize = 16;

#[derive(Clone, Debug)]
pub struct Origin {
    /// An output folder, or a checkpoint in one.
    pub path: PathBuf,
    /// Where the key stands, as `file:line`.
    pub place: String,
}

impl Origin {
    pub fn read(initial: &mut Section, folder: &Path) -> Result<Option<Self>> {
        let Some(given) = initial.get("from") else {
            return Ok(None);
        };
        let path = given.path(folder)?;
        initial.rewrite("from", (&*path.to_string_lossy()).into());
        Ok(Some(Self {
            path,
            place: given.node.origin.place.to_string(),
        }))
    }

    pub fn refusal(&self, problem: impl Into<String>) -> Error {
        Error::input(problem.into()).at(&self.place)
    }

    /// That which the run wrote into its folder. It gives the mesh and the gas.
    pub fn case(&self) -> Result<Case> {
        thread_local!(static DEPTH: Cell<usize> = const { Cell::new(0) });
        let levels = if self.path.is_file() { 2 } else { 0 };
        let folder = self.path.ancestors().nth(levels).unwrap_or(&self.path);
        let file = folder.join("case.toml");
        if !file.is_file() {
            return Err(self
                .refusal(format!(
                    "there is no run to start from: {} is missing",
                    file.display()
                ))
                .help("name a run's output folder, or a checkpoint that lies in one"));
        }
        if DEPTH.get() == LONGEST_CHAIN {
            return Err(self
                .refusal("the runs that this one starts from go round in a circle, or are too many")
                .help("give two of rho, p and T in [initial] as well"));
        }
        DEPTH.set(DEPTH.get() + 1);
        let found = case::load(&file, &[]);
        DEPTH.set(DEPTH.get() - 1);
        found
    }
}
