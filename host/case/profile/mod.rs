//! Initial profiles: columns of numbers along x, in a text file.

mod header;
mod numbers;
mod split;
#[cfg(test)]
mod tests;
mod units;

use std::path::Path;

use super::Expression;
use super::reader::Range;
use crate::chemistry::Mechanism;
use crate::error::{Error, Result};
use header::{Header, KNOWN, is_comment};
use numbers::Marks;
use split::Splitter;
use units::Conversion;

const LARGEST_FILE_MIB: usize = 64;
const LONGEST_LINE: usize = 1 << 20;
/// A fraction this far below zero is another solver's round-off, and counts as zero.
const NEGLIGIBLE: f64 = -1e-6;

/// A mesh that spans less than this share of a profile suggests that their units differ.
const LEAST_SHARE_USED: f64 = 0.02;

pub struct Profile {
    pub place: String,
    header: Header,
    /// By ascending x: each row's line, its x and its items. Only columns in use need hold numbers.
    rows: Vec<(usize, f64, Vec<String>)>,
}

/// Where a profile of several rows begins and ends.
#[derive(Clone, Debug)]
pub struct Extent {
    place: String,
    range: [f64; 2],
}

impl Extent {
    /// Refuses a mesh, from one x to another, that would get only the first row or the last. It gives
    /// a warning for one that sees little more.
    pub fn check(&self, [lower, upper]: [f64; 2]) -> Result<Option<String>> {
        let [first, last] = self.range;
        let ranges = format!(
            "the profile runs from x = {first:?} to {last:?}, and the mesh from {lower:?} to {upper:?}"
        );
        let remedy = "if x is not in metres, give its unit in the heading, as in  x [mm]";
        if first >= upper || last <= lower {
            return Err(
                Error::input(format!("the profile misses the mesh: {ranges}"))
                    .at(&self.place)
                    .help(remedy),
            );
        }
        let is_sliver = upper - lower < LEAST_SHARE_USED * (last - first);
        Ok(is_sliver.then(|| format!("{}: {ranges}; {remedy}", self.place)))
    }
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
        let mut profile = Self::unsorted(text, place, "x")?;
        profile.check_time_column()?;
        let rows = &mut profile.rows;
        if rows[0].1 > rows[rows.len() - 1].1 {
            rows.reverse();
        }
        if let Some(pair) = profile.rows.windows(2).find(|pair| pair[1].1 < pair[0].1) {
            return Err(profile
                .at(pair[1].0, "x turns back here")
                .help("sort the rows by x"));
        }
        Ok(profile)
    }

    /// The points of a file in any order, as measurements are. A name may lack its suffix, as `cf` for
    /// `cf_x`, and the only other column of numbers need not be named for its quantity.
    pub fn read_points(path: &Path, [along, name]: [&str; 2]) -> Result<Vec<[f64; 2]>> {
        let text = super::read_text(
            path,
            "data",
            LARGEST_FILE_MIB,
            "give the path of a .csv file",
        )?;
        let table = Self::unsorted(&text, &path.display().to_string(), along)?;
        let (abscissa, stem) = (
            table.find(along)?,
            name.rsplit_once('_').map_or(name, |(stem, _)| stem),
        );
        let others: Vec<_> = (0..table.header.names.len())
            .filter(|&column| {
                Some(column) != abscissa
                    && table
                        .rows
                        .iter()
                        .any(|(.., items)| numbers::is_number(&items[column]))
            })
            .collect();
        let only = others.first().copied().filter(|_| others.len() == 1);
        let column = table
            .find(name)?
            .or(table.find(stem)?)
            .or(only)
            .ok_or_else(|| {
                table
                    .at(
                        table.header.line,
                        format!("the data have no column {name:?}"),
                    )
                    .help(format!(
                        "give one that name, of: {}",
                        table.header.names.join(", ")
                    ))
            })?;
        let conversion = table.conversion(column, name)?;
        let given = table
            .rows
            .iter()
            .filter(|(.., items)| !items[column].is_empty());
        if given.clone().next().is_none() {
            let empty = &table.header.names[column];
            return Err(table
                .at(
                    table.header.line,
                    format!("the column {empty:?} has no values"),
                )
                .help("fill it in"));
        }
        given
            .map(|(line, x, items)| {
                Ok([
                    *x,
                    table.number(*line, column, items, conversion, Range::Any)?,
                ])
            })
            .collect()
    }

    /// It has at least one row. `along` names the column that stands for x.
    fn unsorted(text: &str, place: &str, along: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let lines = (1..).zip(text.split(['\n', '\r']));
        if let Some((line, _)) = lines.clone().find(|(_, text)| text.len() > LONGEST_LINE) {
            return Err(Error::input("the line is over 1 MiB long")
                .at(format!("{place}:{line}"))
                .help("give a row on each line"));
        }
        let has_content = |letter: char| !letter.is_whitespace() && !",;".contains(letter);
        let lines: Vec<_> = lines
            .filter(|(_, line)| line.contains(has_content))
            .collect();
        let empty = || {
            Error::input("the profile has no rows")
                .at(place)
                .help(format!(
                    "give a line of names, with {along:?} among them, and then the numbers"
                ))
        };
        let mut splitter = Splitter::new();
        let mut profile = Self {
            place: place.into(),
            header: Header::find(&lines, along, &mut splitter).ok_or_else(empty)?,
            rows: Vec::new(),
        };
        let unnamed = || {
            profile
                .at(
                    profile.header.line,
                    format!("the profile has no column {along:?}"),
                )
                .help("start it with a line of names, such as  x,u,T,p")
        };
        let (x, mut rows) = (profile.find(along)?.ok_or_else(unnamed)?, Vec::new());
        let (mut marks, to_metres) = (Marks::default(), profile.conversion(x, along)?);
        for &(line, text) in lines[profile.header.length..]
            .iter()
            .filter(|(_, text)| !is_comment(text))
        {
            let items = profile.items(text, &mut splitter);
            items.iter().for_each(|item| marks.note(line, item));
            if marks.are_mixed() {
                return Err(profile
                    .at(line, "the numbers have both points and commas")
                    .help("use one decimal mark, and none between thousands"));
            }
            if items.len() != profile.header.names.len() {
                let problem = format!(
                    "the row has {} values, but there are {} names",
                    items.len(),
                    profile.header.names.len()
                );
                return Err(profile
                    .at(line, problem)
                    .help("give each column a value, with the separator of the first line"));
            }
            rows.push((
                line,
                profile.number(line, x, &items, to_metres, Range::Any)?,
                items,
            ));
        }
        if let Some((line, text)) = marks.doubt() {
            return Err(profile
                .at(
                    line,
                    format!(
                        "the comma in {text} may be a decimal mark, or stand between thousands"
                    ),
                )
                .help("save the numbers with decimal points, and no marks between thousands"));
        }
        rows.first().ok_or_else(empty)?;
        profile.rows = rows;
        Ok(profile)
    }

    pub fn extent(&self) -> Option<Extent> {
        let range = [self.rows.first()?.1, self.rows.last()?.1];
        (self.rows.len() > 1).then(|| Extent {
            place: self.place.clone(),
            range,
        })
    }

    /// The last may be empty.
    fn items(&self, row: &str, splitter: &mut Splitter) -> Vec<String> {
        let mut items = splitter.split(row, self.header.separator);
        let is_open = self
            .header
            .separator
            .is_some_and(|separator| row.trim_end_matches(' ').ends_with(separator));
        if is_open && items.len() + 1 == self.header.names.len() {
            items.push(String::new());
        }
        items
    }

    fn check_time_column(&self) -> Result<()> {
        let has = |name: &str| self.header.names.iter().any(|own| own == name);
        if has("t") && !has("T") && self.find("rho")?.is_some() && self.find("p")?.is_some() {
            return Err(self
                .at(
                    self.header.line,
                    "the column \"t\" may be a time or a temperature",
                )
                .help("name it T, or anything else if it is a time"));
        }
        Ok(())
    }

    /// Names the columns that give nothing.
    pub fn note(&self, mechanism: Option<&Mechanism>) -> Option<String> {
        let is_used = |name: &str| {
            KNOWN
                .iter()
                .any(|(known, _)| known.eq_ignore_ascii_case(name))
                || mechanism.is_some_and(|mechanism| {
                    ["Y_", "X_"]
                        .iter()
                        .any(|prefix| species_in(name, prefix, mechanism).is_some())
                })
        };
        let unused: Vec<_> = self
            .header
            .names
            .iter()
            .filter(|name| !name.is_empty() && !is_used(name))
            .collect();
        let place = format!("{}:{}", self.place, self.header.line);
        (!unused.is_empty()).then(|| {
            format!(
                "{place}: the columns {unused:?} are ignored, as they are none of {}",
                KNOWN.map(|(known, _)| known).join(", ")
            )
        })
    }

    fn at(&self, line: usize, problem: impl std::fmt::Display) -> Error {
        Error::input(problem).at(format!("{}:{line}", self.place))
    }

    /// Letter case counts only if it tells two columns apart.
    fn find(&self, name: &str) -> Result<Option<usize>> {
        for is_same in [str::eq, str::eq_ignore_ascii_case] {
            let mut columns = (0..self.header.names.len())
                .filter(|&column| is_same(&self.header.names[column], name));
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
            self.header.line,
            format!("the profile has two columns for {name}"),
        )
        .help("remove one")
    }

    /// `quantity` is the known name of the column, if it has one.
    fn conversion(&self, column: usize, quantity: &str) -> Result<Conversion> {
        let (name, unit) = (&self.header.names[column], &self.header.units[column]);
        units::factor(quantity, unit).ok_or_else(|| {
            self.at(
                self.header.line,
                format!("{unit:?} is not a known unit of {name}"),
            )
            .help(format!("use one of: {}", units::list(quantity)))
        })
    }

    fn number(
        &self,
        line: usize,
        column: usize,
        items: &[String],
        [size, zero]: Conversion,
        range: Range,
    ) -> Result<f64> {
        let value = numbers::parse(&items[column]).map(|value| value * size + zero);
        value.filter(|&value| range.contains(value)).ok_or_else(|| {
            self.at(
                line,
                format!("{} is {:?}", self.header.names[column], items[column]),
            )
            .help(format!("it must be {range}"))
        })
    }

    fn knots(
        &self,
        column: usize,
        quantity: &str,
        range: Range,
        change: impl Fn(f64) -> f64,
    ) -> Result<Expression> {
        let conversion = self.conversion(column, quantity)?;
        let knot = |(line, x, items): &(usize, f64, Vec<String>)| {
            Ok([
                *x,
                change(self.number(*line, column, items, conversion, range)?),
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
            cues: Vec::new(),
        })
    }

    pub fn column(&self, name: &str, range: Range) -> Result<Option<Expression>> {
        self.find(name)?
            .map(|column| self.knots(column, name, range, |value| value))
            .transpose()
    }

    /// From the columns `Y_<species>`, or if there are none, from `X_<species>`.
    pub fn masses(&self, mechanism: &Mechanism) -> Result<Option<Vec<Expression>>> {
        for (prefix, factors) in [
            ("Y_", vec![1.0; mechanism.species_count()]),
            ("X_", mechanism.molar_masses()),
        ] {
            let mut masses = vec![None; factors.len()];
            for (column, name) in self.header.names.iter().enumerate() {
                let Some(species) = species_in(name, prefix, mechanism) else {
                    continue;
                };
                let species = species
                    .map_err(|error| error.at(format!("{}:{}", self.place, self.header.line)))?;
                let mass = self.knots(column, prefix, Range::AtLeast(NEGLIGIBLE), |amount| {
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
