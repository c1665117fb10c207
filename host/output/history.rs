//! `history.csv`, which grows by whole rows.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use csv::{QuoteStyle, ReaderBuilder, StringRecord, WriterBuilder};
use rustc_hash::FxHashMap;

use super::atomic::{self, write_error};
use super::layout::HISTORY;
use crate::error::{Error, Result};

pub struct History {
    path: PathBuf,
    names: Vec<String>,
    file: File,
    last_step: Option<u64>,
    /// Where the last row starts in the file.
    last_start: u64,
    /// Whether the state has changed since that row, without a step.
    pub is_outdated: bool,
}

impl History {
    /// Writes the header for rows like `columns`, and then the earlier rows under it.
    pub fn create(path: PathBuf, columns: &[(&str, f64)], earlier: &Rows) -> Result<Self> {
        let names: Vec<_> = columns.iter().map(|&(name, _)| name.to_owned()).collect();
        let known: FxHashMap<_, usize> = earlier.names.iter().zip(0..).collect();
        let places: Vec<_> = names.iter().map(|name| known.get(name).copied()).collect();
        let row = |(step, row): &(u64, StringRecord)| {
            let values = places
                .iter()
                .map(|place| place.map_or("NaN", |at| &row[at]).to_owned());
            [step.to_string()].into_iter().chain(values).collect()
        };
        let text = header(&names) + &lines(earlier.rows.iter().map(row), QuoteStyle::Necessary);
        let last = lines(earlier.rows.last().map(row), QuoteStyle::Necessary);
        atomic::write_text(&path, &text)?;
        let file = File::options().append(true).open(&path);
        let file = file.map_err(|cause| write_error(&path, cause))?;
        Ok(Self {
            path,
            names,
            file,
            last_step: earlier.last_step(),
            is_outdated: false,
            last_start: (text.len() - last.len()) as u64,
        })
    }

    /// Adds a row, unless this step has one that is up to date.
    pub fn append(&mut self, step: u64, columns: &[(&str, f64)]) -> Result<()> {
        if self.last_step == Some(step) && !self.is_outdated {
            return Ok(());
        }
        if !columns.iter().map(|(name, _)| name).eq(&self.names) {
            let message = format!("the history's columns changed at step {step}");
            return Err(Error::run(message).at(self.path.display()));
        }
        // `Debug` gives the shortest digits that read back to the same bits.
        let values = columns.iter().map(|(_, value)| format!("{value:?}"));
        let row = [step.to_string()].into_iter().chain(values).collect();
        self.write_row(step, &lines([row], QuoteStyle::Necessary))
            .map_err(|cause| write_error(&self.path, cause))?;
        (self.last_step, self.is_outdated) = (Some(step), false);
        Ok(())
    }

    /// It replaces any row of the same step.
    fn write_row(&mut self, step: u64, row: &str) -> io::Result<()> {
        if self.last_step == Some(step) {
            self.file.set_len(self.last_start)?;
        }
        let length = self.file.metadata()?.len();
        self.last_start = length;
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
    rows: Vec<(u64, StringRecord)>,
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
        let (names, rows) = read_rows(&text);
        let mut earlier = Self {
            names,
            ..Self::default()
        };
        for row in rows {
            let step = row.get(0).and_then(|step| step.parse().ok());
            let is_sound = parse_row(&row, earlier.names.len()).is_some();
            match step.filter(|&step| is_sound && Some(step) > earlier.last_step()) {
                Some(step) if step < before => earlier.rows.push((step, row)),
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
    let (names, rows) = read_rows(text);
    let column = |name| Column {
        name,
        values: Vec::new(),
    };
    let mut columns: Vec<_> = names.into_iter().map(column).collect();
    if rows.is_empty() {
        return Err("it has no rows".into());
    }
    for (number, row) in (1..).zip(&rows) {
        let values = parse_row(row, columns.len())
            .ok_or_else(|| format!("row {number} does not have a number for each column"))?;
        for (column, value) in columns.iter_mut().zip(values) {
            column.values.push(value);
        }
    }
    Ok(columns)
}

/// The names of the columns, and the rows. What follows the last line end is a row that is still
/// being written, or that a kill tore.
fn read_rows(text: &str) -> (Vec<String>, Vec<StringRecord>) {
    let whole = &text[..text.rfind('\n').map_or(0, |end| end + 1)];
    let mut reader = ReaderBuilder::new()
        .flexible(true)
        .from_reader(whole.as_bytes());
    let names = reader.headers().into_iter().flatten().map(name).collect();
    (names, reader.records().flatten().collect())
}

fn parse_row(row: &StringRecord, columns: usize) -> Option<Vec<f64>> {
    let values = row.iter().map(|value| value.trim().parse().ok());
    values
        .collect::<Option<Vec<_>>>()
        .filter(|values| values.len() == columns)
}

fn lines(rows: impl IntoIterator<Item = Vec<String>>, style: QuoteStyle) -> String {
    let mut writer = WriterBuilder::new()
        .quote_style(style)
        .from_writer(Vec::new());
    let written = rows
        .into_iter()
        .try_for_each(|row| writer.write_record(row));
    let bytes = written.ok().and(writer.into_inner().ok());
    String::from_utf8_lossy(&bytes.expect("rows of one length go into memory")).into_owned()
}

fn header(names: &[String]) -> String {
    headings(&[&["step".into()], names].concat())
}

/// Names come from users' meshes, so they may look like formulas, or hold what a spreadsheet of
/// another country takes for a separator.
pub(super) fn headings(names: &[String]) -> String {
    let heading = |name: &String| format!("{}{name}", if is_formula(name) { "'" } else { "" });
    let style = if names.iter().any(|name| name.contains([';', '\t'])) {
        QuoteStyle::Always
    } else {
        QuoteStyle::Necessary
    };
    lines([names.iter().map(heading).collect()], style)
}

/// The inverse of a heading of [`header`].
fn name(heading: &str) -> String {
    heading
        .strip_prefix('\'')
        .filter(|rest| is_formula(rest))
        .unwrap_or(heading)
        .to_owned()
}

fn is_formula(name: &str) -> bool {
    name.trim_start().starts_with(['=', '+', '-', '@'])
}
