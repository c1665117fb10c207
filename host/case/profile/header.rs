//! Finds a profile's line of names, under any title, and reads their units.

use super::numbers::is_number;
use super::split::{SEPARATORS, Splitter};

/// What the columns that give something are called, and their other names.
pub const KNOWN: [(&str, &[&str]); 7] = [
    ("x", &["grid"]),
    ("u", &["velocity"]),
    ("v", &[]),
    ("w", &[]),
    ("rho", &["density"]),
    ("p", &["pressure"]),
    ("T", &["temperature"]),
];

pub struct Header {
    pub line: usize,
    pub separator: Option<char>,
    pub names: Vec<String>,
    /// Empty where none is given.
    pub units: Vec<String>,
    /// How many of the file's lines with content come before its rows.
    pub length: usize,
}

impl Header {
    /// The line with the name `along` that stands over numbers. It may be a comment, as NumPy writes it.
    /// Failing that, it is the first that is no comment.
    pub fn find(lines: &[(usize, &str)], along: &str, splitter: &mut Splitter) -> Option<Self> {
        let mut found: Option<Self> = None;
        for (index, &(line, text)) in lines.iter().enumerate() {
            if let Some(header) = found.as_mut().filter(|_| !is_comment(text)) {
                let items = splitter.split(text, header.separator);
                let x = header.column_of(along).and_then(|column| items.get(column));
                if x.is_some_and(|x| is_number(x)) {
                    break;
                } else if x.is_some_and(|x| {
                    super::units::factor(along, bare(x)).is_some() && !x.is_empty()
                }) {
                    let units = header.units.iter_mut().zip(&items);
                    units.for_each(|(unit, item)| *unit = bare(item).into());
                    header.length = index + 1;
                    break;
                }
            }
            let own = Self::new(line, text, index + 1, splitter);
            if own.column_of(along).is_some()
                && (!is_comment(text)
                    || found
                        .as_ref()
                        .is_none_or(|found| is_comment(lines[found.length - 1].1)))
            {
                found = Some(own);
            } else if !is_comment(text)
                && (own.names.len() > 1 && own.names.iter().all(|name| is_number(name)))
            {
                break;
            }
        }
        found.or_else(|| {
            let index = lines.iter().position(|(_, text)| !is_comment(text))?;
            Some(Self::new(
                lines[index].0,
                lines[index].1,
                index + 1,
                splitter,
            ))
        })
    }

    fn new(line: usize, text: &str, length: usize, splitter: &mut Splitter) -> Self {
        let text = if is_comment(text) {
            text.trim_start().trim_start_matches('#')
        } else {
            text
        };
        let divides = |&separator: &char| {
            let names = splitter.split(text, Some(separator));
            names.iter().filter(|name| !name.is_empty()).count() > 1
        };
        let separator = SEPARATORS.into_iter().find(divides);
        let mut headings: Vec<String> = Vec::new();
        for word in splitter.split(text, separator) {
            match headings.last_mut() {
                Some(last) if separator.is_none() && word.starts_with(['[', '(']) => {
                    *last += &format!(" {word}")
                }
                _ => headings.push(word),
            }
        }
        let (mut names, units): (Vec<_>, _) = headings
            .iter()
            .map(|heading| name_and_unit(heading))
            .unzip();
        // Cantera's flames have the density as D, which elsewhere may be a diameter or a diffusivity.
        let is_flame = names.iter().any(|name| name == "grid");
        for (known, others) in KNOWN {
            let is_other = |name: &&mut String| {
                others.iter().any(|other| other.eq_ignore_ascii_case(name))
                    || is_flame && known == "rho" && *name == "D"
            };
            // A lone t beside a temperature is a time.
            let is_own =
                |name: &String| name == known || known != "T" && name.eq_ignore_ascii_case(known);
            if !names.iter().any(is_own)
                && let Some(name) = names.iter_mut().find(is_other)
            {
                *name = known.into();
            }
        }
        Self {
            line,
            separator,
            names,
            units,
            length,
        }
    }

    fn column_of(&self, along: &str) -> Option<usize> {
        self.names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(along))
    }
}

/// Splits `p [bar]` or `p (bar)`. A species such as CH2(S) keeps its brackets.
fn name_and_unit(heading: &str) -> (String, String) {
    let opening = heading
        .ends_with([']', ')'])
        .then(|| heading.rfind(['[', '(']))
        .flatten();
    let (name, unit) = heading.split_at(opening.unwrap_or(heading.len()));
    let is_species = name.get(1..2) == Some("_") && !name.ends_with(' ');
    if is_species || name.is_empty() {
        (heading.into(), String::new())
    } else {
        (name.trim_end().into(), bare(unit).into())
    }
}

fn bare(unit: &str) -> &str {
    unit.trim_matches(['[', ']', '(', ')', ' '])
}

/// A spreadsheet's errors begin as comments do.
pub fn is_comment(line: &str) -> bool {
    let errors = ["DIV/0!", "N/A", "NAME?", "NULL!", "NUM!", "REF!", "VALUE!"];
    line.trim_start()
        .strip_prefix('#')
        .is_some_and(|rest| !errors.iter().any(|error| rest.starts_with(error)))
}
