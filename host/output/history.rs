//! `history.csv`, which grows by whole rows.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::atomic::{self, write_error};
use super::layout::HISTORY;
use crate::error::{Error, Result};

pub struct History {
    path: PathBuf,
    names: Vec<String>,
    file: File,
    last_step: Option<u64>,
}

impl History {
    /// Writes the header for rows like `columns`, and then the earlier rows under it.
    pub fn create(path: PathBuf, columns: &[(&str, f64)], earlier: &Rows) -> Result<Self> {
        let names: Vec<_> = columns.iter().map(|&(name, _)| name.to_owned()).collect();
        let mut text = line("step".to_owned(), names.iter().map(|name| heading(name)));
        let known: FxHashMap<_, usize> = earlier.names.iter().zip(0..).collect();
        let places: Vec<_> = names.iter().map(|name| known.get(name).copied()).collect();
        for (step, row) in &earlier.rows {
            let values: Vec<_> = row.split(',').collect();
            let value = |place: &Option<usize>| place.map_or("NaN", |at| values[at]).to_owned();
            text += &line(step.to_string(), places.iter().map(value));
        }
        atomic::write_text(&path, &text)?;
        let file = File::options().append(true).open(&path);
        let file = file.map_err(|cause| write_error(&path, cause))?;
        Ok(Self {
            path,
            names,
            file,
            last_step: earlier.last_step(),
        })
    }

    /// Adds a row, unless this step has one.
    pub fn append(&mut self, step: u64, columns: &[(&str, f64)]) -> Result<()> {
        if self.last_step == Some(step) {
            return Ok(());
        }
        if !columns.iter().map(|(name, _)| name).eq(&self.names) {
            let message = format!("the history's columns changed at step {step}");
            return Err(Error::run(message).at(self.path.display()));
        }
        // `Debug` gives the shortest digits that read back to the same bits.
        let values = columns.iter().map(|(_, value)| format!("{value:?}"));
        self.append_whole(&line(step.to_string(), values))
            .map_err(|cause| write_error(&self.path, cause))?;
        self.last_step = Some(step);
        Ok(())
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

/// The sound rows of an earlier run's history, as they were written.
#[derive(Default)]
pub struct Rows {
    names: Vec<String>,
    rows: Vec<(u64, String)>,
    /// Whether the file has whole lines that are no rows of a run.
    pub has_strays: bool,
}

impl Rows {
    /// The rows before this step. A folder with no history has none.
    pub fn read(folder: &Path, before: u64) -> io::Result<Self> {
        let bytes = match fs::read(folder.join(HISTORY)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            outcome => outcome?,
        };
        let text = String::from_utf8_lossy(&bytes);
        let (names, body) = split_header(&text);
        let mut earlier = Self {
            names,
            ..Self::default()
        };
        // What follows the last line end is a row that a kill tore.
        for row in body[..body.rfind('\n').unwrap_or(0)].lines() {
            let step = row.split(',').next().and_then(|step| step.parse().ok());
            let is_sound = parse_row(row, earlier.names.len()).is_some();
            match step.filter(|&step| is_sound && Some(step) > earlier.last_step()) {
                Some(step) if step < before => earlier.rows.push((step, row.to_owned())),
                Some(_) => {}
                None => earlier.has_strays = true,
            }
        }
        Ok(earlier)
    }

    pub fn last_step(&self) -> Option<u64> {
        self.rows.last().map(|&(step, _)| step)
    }
}

/// A column as it is read back, with at least one value.
pub struct Column {
    pub name: String,
    pub values: Vec<f64>,
}

/// The history of the run in `folder`, which may still be going.
pub fn read_history(folder: &Path) -> Result<Vec<Column>> {
    let path = folder.join(HISTORY);
    let text = fs::read_to_string(&path).map_err(|cause| cause.to_string());
    text.and_then(|text| parse(&text)).map_err(|cause| {
        Error::input(format!("cannot read the history: {cause}"))
            .at(path.display())
            .help("name the output folder of a run, such as out/sod")
    })
}

fn parse(text: &str) -> std::result::Result<Vec<Column>, String> {
    let (names, body) = split_header(text);
    let column = |name| Column {
        name,
        values: Vec::new(),
    };
    let mut columns: Vec<_> = names.into_iter().map(column).collect();
    // What follows the last line end is a row that is still being written.
    let (rows, _) = body.rsplit_once('\n').ok_or("it has no rows")?;
    for (number, row) in (1..).zip(rows.split('\n')) {
        let values = parse_row(row, columns.len())
            .ok_or_else(|| format!("row {number} does not have a number for each column"))?;
        for (column, value) in columns.iter_mut().zip(values) {
            column.values.push(value);
        }
    }
    Ok(columns)
}

/// The names of the columns, and the text after them.
fn split_header(text: &str) -> (Vec<String>, &str) {
    let (header, body) = text.split_once(unquoted('\n')).unwrap_or_default();
    let headings = header.trim_end_matches('\r').split(unquoted(','));
    (headings.map(name).collect(), body)
}

fn parse_row(row: &str, columns: usize) -> Option<Vec<f64>> {
    let values = row.split(',').map(|value| value.trim().parse().ok());
    values
        .collect::<Option<Vec<_>>>()
        .filter(|values| values.len() == columns)
}

/// A pattern for `separator` outside quotes, in a search from the start.
fn unquoted(separator: char) -> impl FnMut(char) -> bool {
    let mut is_quoted = false;
    move |character| {
        is_quoted ^= character == '"';
        character == separator && !is_quoted
    }
}

/// The inverse of [`heading`].
fn name(heading: &str) -> String {
    let quoted = heading
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    let text = quoted.unwrap_or(heading);
    let formula = text.strip_prefix('\'').filter(|rest| is_formula(rest));
    formula.unwrap_or(text).replace("\"\"", "\"")
}

fn is_formula(name: &str) -> bool {
    name.trim_start().starts_with(['=', '+', '-', '@'])
}

fn line(first: String, others: impl Iterator<Item = String>) -> String {
    others.fold(first, |line, field| line + "," + &field) + "\n"
}

/// Names come from users' meshes, so they may hold separators or look like formulas.
fn heading(name: &str) -> String {
    let text = format!("{}{name}", if is_formula(name) { "'" } else { "" });
    if text.contains([',', ';', '"', '\t', '\n', '\r']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}
