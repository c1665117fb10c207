//! Initial profiles: columns of numbers along x, in a text file.

use std::path::Path;

use super::Expression;
use super::reader::Range;
use crate::chemistry::Mechanism;
use crate::error::{Error, Result};

const LARGEST_FILE_MIB: usize = 64;
const LONGEST_LINE: usize = 1 << 20;
const KNOWN: [&str; 7] = ["x", "u", "v", "w", "rho", "p", "T"];
/// A fraction this far below zero is another solver's round-off, and counts as zero.
const NEGLIGIBLE: f64 = -1e-6;

pub struct Profile {
    pub place: String,
    names: Vec<String>,
    header_line: usize,
    /// By ascending x: each row's line, its x and its text. Only columns in use need hold numbers.
    rows: Vec<(usize, f64, String)>,
    separator: Option<char>,
}

impl Profile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = super::read_text(
            path,
            "profile",
            LARGEST_FILE_MIB,
            "give the path of a .csv file",
        )?;
        Self::parse(&text, &path.display().to_string())
    }

    pub fn parse(text: &str, place: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut lines = (1..).zip(text.split(['\n', '\r']));
        if let Some((line, _)) = lines.clone().find(|(_, text)| text.len() > LONGEST_LINE) {
            return Err(Error::input("the line is over 1 MiB long")
                .at(format!("{place}:{line}"))
                .help("give a row on each line"));
        }
        let has_content = |letter: char| !letter.is_whitespace() && !",;".contains(letter);
        let mut lines = lines
            .by_ref()
            .filter(|(_, line)| line.contains(has_content) && !is_comment(line));
        let empty = || {
            Error::input("the profile has no rows")
                .at(place)
                .help("give a line of names, such as  x,u,T,p,  and then the numbers")
        };
        let (header_line, header) = lines.next().ok_or_else(empty)?;
        let separator = [';', '\t', ','].into_iter().find(|&separator| {
            split(header, Some(separator))
                .iter()
                .filter(|name| !name.is_empty())
                .count()
                > 1
        });
        let mut profile = Self {
            place: place.into(),
            names: split(header, separator),
            header_line,
            rows: Vec::new(),
            separator,
        };
        let unnamed = || {
            profile
                .at(header_line, "the profile has no column \"x\"")
                .help("start it with a line of names, such as  x,u,T,p")
        };
        let (x, mut rows) = (profile.find("x")?.ok_or_else(unnamed)?, Vec::new());
        profile.check_time_column()?;
        let mut marks = [false; 2];
        for (line, text) in lines {
            let items = profile.items(text);
            marks = [0, 1].map(|mark| {
                marks[mark] || items.iter().any(|item| has_mark(item, ['.', ','][mark]))
            });
            if marks == [true; 2] {
                return Err(profile
                    .at(line, "the numbers have both points and commas")
                    .help("use one decimal mark, and none between thousands"));
            }
            if items.len() != profile.names.len() {
                let problem = format!(
                    "the row has {} values, but there are {} names",
                    items.len(),
                    profile.names.len()
                );
                return Err(profile
                    .at(line, problem)
                    .help("give each column a value, with the separator of the first line"));
            }
            rows.push((
                line,
                profile.number(line, x, &items, Range::Any)?,
                text.to_owned(),
            ));
        }
        if rows.first().ok_or_else(empty)?.1 > rows[rows.len() - 1].1 {
            rows.reverse();
        }
        if let Some(pair) = rows.windows(2).find(|pair| pair[1].1 < pair[0].1) {
            return Err(profile
                .at(pair[1].0, "x turns back here")
                .help("sort the rows by x"));
        }
        profile.rows = rows;
        Ok(profile)
    }

    /// The last may be empty.
    fn items(&self, row: &str) -> Vec<String> {
        let mut items = split(row, self.separator);
        let is_open = self
            .separator
            .is_some_and(|separator| row.trim_end_matches(' ').ends_with(separator));
        if is_open && items.len() + 1 == self.names.len() {
            items.push(String::new());
        }
        items
    }

    fn check_time_column(&self) -> Result<()> {
        let has = |name: &str| self.names.iter().any(|own| own == name);
        if has("t") && !has("T") && self.find("rho")?.is_some() && self.find("p")?.is_some() {
            return Err(self
                .at(
                    self.header_line,
                    "the column \"t\" may be a time or a temperature",
                )
                .help("name it T, or anything else if it is a time"));
        }
        Ok(())
    }

    /// Names the columns that give nothing.
    pub fn note(&self, mechanism: Option<&Mechanism>) -> Option<String> {
        let is_used = |name: &str| {
            KNOWN.iter().any(|known| known.eq_ignore_ascii_case(name))
                || mechanism.is_some_and(|mechanism| {
                    ["Y_", "X_"]
                        .iter()
                        .any(|prefix| species_in(name, prefix, mechanism).is_some())
                })
        };
        let unused: Vec<_> = self
            .names
            .iter()
            .filter(|name| !name.is_empty() && !is_used(name))
            .collect();
        let place = format!("{}:{}", self.place, self.header_line);
        (!unused.is_empty()).then(|| {
            format!(
                "{place}: the columns {unused:?} are ignored, as they are none of {}",
                KNOWN.join(", ")
            )
        })
    }

    fn at(&self, line: usize, problem: impl std::fmt::Display) -> Error {
        Error::input(problem).at(format!("{}:{line}", self.place))
    }

    /// Letter case counts only if it tells two columns apart.
    fn find(&self, name: &str) -> Result<Option<usize>> {
        for is_same in [str::eq, str::eq_ignore_ascii_case] {
            let mut columns =
                (0..self.names.len()).filter(|&column| is_same(&self.names[column], name));
            match (columns.next(), columns.next()) {
                (Some(_), Some(_)) => return Err(self.repeated(name)),
                (Some(column), None) => return Ok(Some(column)),
                (None, _) => {}
            }
        }
        Ok(None)
    }

    fn repeated(&self, name: &str) -> Error {
        self.at(
            self.header_line,
            format!("the profile has two columns for {name}"),
        )
        .help("remove one")
    }

    fn number(&self, line: usize, column: usize, items: &[String], range: Range) -> Result<f64> {
        let text = items[column].replace(['d', 'D'], "e");
        let text = if self.separator != Some(',') {
            text.replace(',', ".")
        } else {
            text
        };
        text.parse()
            .ok()
            .filter(|&value| range.contains(value))
            .ok_or_else(|| {
                self.at(
                    line,
                    format!("{} is {:?}", self.names[column], items[column]),
                )
                .help(format!("it must be {range}"))
            })
    }

    fn knots(
        &self,
        column: usize,
        range: Range,
        change: impl Fn(f64) -> f64,
    ) -> Result<Expression> {
        let knot = |(line, x, text): &(usize, f64, String)| {
            Ok([
                *x,
                change(self.number(*line, column, &self.items(text), range)?),
            ])
        };
        let knots: Vec<_> = self.rows.iter().map(knot).collect::<Result<_>>()?;
        if knots.iter().all(|knot| knot[1] == knots[0][1]) {
            return Ok(Expression::constant(knots[0][1]));
        }
        Ok(Expression {
            instructions: Vec::new(),
            knots,
            depends_on_time: false,
        })
    }

    pub fn column(&self, name: &str, range: Range) -> Result<Option<Expression>> {
        self.find(name)?
            .map(|column| self.knots(column, range, |value| value))
            .transpose()
    }

    /// From the columns `Y_<species>`, or if there are none, from `X_<species>`.
    pub fn masses(&self, mechanism: &Mechanism) -> Result<Option<Vec<Expression>>> {
        for (prefix, factors) in [
            ("Y_", vec![1.0; mechanism.species_count()]),
            ("X_", mechanism.molar_masses()),
        ] {
            let mut masses = vec![None; factors.len()];
            for (column, name) in self.names.iter().enumerate() {
                let Some(species) = species_in(name, prefix, mechanism) else {
                    continue;
                };
                let species = species
                    .map_err(|error| error.at(format!("{}:{}", self.place, self.header_line)))?;
                let mass = self.knots(column, Range::AtLeast(NEGLIGIBLE), |amount| {
                    amount.max(0.0) * factors[species]
                })?;
                if masses[species].replace(mass).is_some() {
                    return Err(self.repeated(name));
                }
            }
            if masses.iter().any(Option::is_some) {
                return Ok(Some(
                    masses
                        .into_iter()
                        .map(|mass| mass.unwrap_or(Expression::constant(0.0)))
                        .collect(),
                ));
            }
        }
        Ok(None)
    }
}

/// The species of a column with this prefix. One in lower case, such as `y_plus`, need not have any.
fn species_in(name: &str, prefix: &str, mechanism: &Mechanism) -> Option<Result<usize>> {
    let (start, rest) = name.split_at_checked(prefix.len())?;
    let species = start
        .eq_ignore_ascii_case(prefix)
        .then(|| mechanism.species_index(rest));
    species.filter(|species| species.is_ok() || start == prefix)
}

/// A spreadsheet's errors begin as comments do.
fn is_comment(line: &str) -> bool {
    let errors = ["DIV/0!", "N/A", "NAME?", "NULL!", "NUM!", "REF!", "VALUE!"];
    line.trim_start()
        .strip_prefix('#')
        .is_some_and(|rest| !errors.iter().any(|error| rest.starts_with(error)))
}

/// Whether an item is a number with this mark.
fn has_mark(item: &str, mark: char) -> bool {
    item.contains(mark) && item.replace(mark, ".").parse::<f64>().is_ok()
}

/// Splits at the separator, or else at spaces, except between quotes. An empty last item is dropped.
fn split(line: &str, separator: Option<char>) -> Vec<String> {
    let mut is_quoted = false;
    let items = line.split(|letter: char| {
        is_quoted ^= letter == '"';
        !is_quoted && separator.map_or(letter.is_whitespace(), |separator| letter == separator)
    });
    let items = items.map(|item| item.trim().trim_matches('"').trim().to_owned());
    let mut items: Vec<_> = items
        .filter(|item| separator.is_some() || !item.is_empty())
        .collect();
    items.pop_if(|item| item.is_empty());
    items
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::case::reader::POSITIVE;

    const CLEAN: &str = "x,note,T\n0,cold,300\n0.5,warm,450.5\n1,hot,2000\n";

    fn temperatures(text: &str) -> Result<Vec<[f64; 2]>> {
        Ok(Profile::parse(text, "p.csv")?
            .column("T", POSITIVE)?
            .map_or(Vec::new(), |column| column.knots))
    }

    #[test]
    fn what_could_be_misread_is_refused_or_named() {
        for (text, cause) in [
            ("x\tT\n0.5\t1,200", "points and commas"),
            ("x,t,rho,p\n0,0.2,1,1", "a time or a temperature"),
            ("x,T\n0,300\n#DIV/0!,400", "#DIV/0!"),
        ] {
            let error = temperatures(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
        let note = Profile::parse("x,T,u (m/s)\n0,1,2", "p.csv")
            .unwrap()
            .note(None);
        assert!(note.unwrap().contains("[\"u (m/s)\"]"));
    }

    #[test]
    fn files_as_people_save_them_read_alike() {
        for text in [
            CLEAN,
            "\u{feff}\"X\", \"a, b\", t\r\n\r\n0,,3D2\r\n.5,,450.5\r\n1,,2E+3\r\n,,\r\n",
            "# by hand\nx;T;\n0;300;\n0,5;450,5;\n1;2000;",
            "x\tT\r1\t2000\r0.5\t450.5\r0\t300",
            "x,T,note\n0,300,\n0.5,450.5,warm\n1,2000,",
            "\tx\tT\n0\t0\t300\n1\t0.5\t450.5\n2\t1\t2000",
            "  x    T\n  0  300\n 0.5  450.5\n 1 2000",
        ] {
            assert_eq!(
                temperatures(text).unwrap(),
                [[0.0, 300.0], [0.5, 450.5], [1.0, 2000.0]],
                "{text:?}"
            );
        }
    }

    #[test]
    fn faults_are_named_with_their_lines() {
        for (text, phrases) in [
            ("", ["no rows", "p.csv"]),
            ("x,T\n", ["no rows", "p.csv"]),
            ("0,300\n1,400", ["no column \"x\"", "p.csv:1"]),
            ("x,T\n0,300\n\n1,4,5", ["3 values", "p.csv:4"]),
            ("x,T\n0,300\n2,400\n1,500", ["turns back", "p.csv:4"]),
            ("x,T\n0,300\n1,nan", ["T is \"nan\"", "p.csv:3"]),
            ("x,T,T\n0,300,1", ["two columns", "p.csv:1"]),
        ] {
            let message = temperatures(text).unwrap_err().to_string();
            assert!(
                phrases.iter().all(|phrase| message.contains(phrase)),
                "{message}"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_damaged_file_gives_sorted_knots_or_an_error(place in 0..CLEAN.len(), length in 0..4_usize, insert in "[-,;\t\n\"#.0-9eé]{0,3}") {
            let text = format!("{}{insert}{}", &CLEAN[..place], &CLEAN[CLEAN.len().min(place + length)..]);
            prop_assert!(temperatures(&text).unwrap_or_default().is_sorted_by_key(|knot| knot[0]));
        }
    }
}
