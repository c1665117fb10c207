//! `history.csv`, which grows by whole rows.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use super::atomic::{self, write_error};
use crate::error::{Error, Result};

pub struct History {
    path: PathBuf,
    names: Vec<String>,
    file: File,
}

impl History {
    /// Writes the header for rows like `columns`.
    pub fn create(path: PathBuf, columns: &[(&str, f64)]) -> Result<Self> {
        let names: Vec<_> = columns.iter().map(|&(name, _)| name.to_owned()).collect();
        let headings = names.iter().map(|name| heading(name));
        atomic::write_text(&path, &line("step".to_owned(), headings))?;
        let file = File::options().append(true).open(&path);
        let file = file.map_err(|cause| write_error(&path, cause))?;
        Ok(Self { path, names, file })
    }

    pub fn append(&mut self, step: u64, columns: &[(&str, f64)]) -> Result<()> {
        if !columns.iter().map(|(name, _)| name).eq(&self.names) {
            let message = format!("the history's columns changed at step {step}");
            return Err(Error::run(message).at(self.path.display()));
        }
        // `Debug` gives the shortest digits that read back to the same bits.
        let values = columns.iter().map(|(_, value)| format!("{value:?}"));
        self.append_whole(&line(step.to_string(), values))
            .map_err(|cause| write_error(&self.path, cause))
    }

    fn append_whole(&mut self, row: &str) -> io::Result<()> {
        let length = self.file.metadata()?.len();
        self.file.write_all(row.as_bytes()).inspect_err(|_| {
            // A full disk may have taken part of the row.
            self.file.set_len(length).ok();
        })
    }

    pub fn sync(&self) -> Result<()> {
        let outcome = self.file.sync_data();
        outcome.map_err(|cause| write_error(&self.path, cause))
    }
}

fn line(first: String, others: impl Iterator<Item = String>) -> String {
    others.fold(first, |line, field| line + "," + &field) + "\n"
}

/// Names come from users' meshes, so they may hold separators or look like formulas.
fn heading(name: &str) -> String {
    let is_formula = name.trim_start().starts_with(['=', '+', '-', '@']);
    let text = format!("{}{name}", if is_formula { "'" } else { "" });
    if text.contains([',', ';', '"', '\t', '\n', '\r']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
