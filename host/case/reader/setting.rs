//! Reads one value as a number, name, list or field, and checks its range.

use std::fmt::{self, Display};
use std::hash::Hash;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::case::Expression;
use crate::case::document::{Node, Value};
use crate::case::expression::{Scope, Term, compile};
use crate::error::{Error, Result};
use crate::input::suggestion;

/// Up to here every whole number is an `f64`.
const LARGEST_COUNT: f64 = (1_u64 << 53) as f64;

/// The finite numbers that a key takes.
#[derive(Clone, Copy)]
pub enum Range {
    Any,
    Above(f64),
    AtLeast(f64),
    /// From the first up to, but without, the second.
    Within(f64, f64),
}

pub const POSITIVE: Range = Range::Above(0.0);

impl Range {
    pub fn contains(self, value: f64) -> bool {
        value.is_finite()
            && match self {
                Self::Any => true,
                Self::Above(bound) => value > bound,
                Self::AtLeast(bound) => value >= bound,
                Self::Within(start, end) => (start..end).contains(&value),
            }
    }
}

impl Display for Range {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Any => write!(formatter, "a finite number"),
            Self::Above(bound) => write!(formatter, "a finite number above {bound}"),
            Self::AtLeast(bound) => write!(formatter, "a finite number of at least {bound}"),
            Self::Within(start, end) => write!(formatter, "at least {start} and below {end}"),
        }
    }
}

#[derive(Clone)]
pub struct Setting<'a> {
    /// Such as `mesh.cells[1]`.
    pub name: String,
    pub node: Node,
    pub scope: &'a Scope,
}

impl Setting<'_> {
    /// Says that the value is not what is `wanted`.
    pub fn must_be(&self, wanted: impl Display) -> Error {
        self.node.mismatch(&self.name, wanted)
    }

    pub fn is_list(&self) -> bool {
        matches!(self.node.value, Value::List(_))
    }

    pub fn is_table(&self) -> bool {
        matches!(self.node.value, Value::Table(_))
    }

    pub fn flag(&self) -> Result<bool> {
        match self.node.value {
            Value::Flag(flag) => Ok(flag),
            Value::Text(_) => self.choice(&[("true", true), ("false", false)]),
            _ => Err(self.must_be("true or false").help("write true or false")),
        }
    }

    /// A name. Whole numbers count, since meshes often number their boundaries.
    pub fn text(&self) -> Result<String> {
        match &self.node.value {
            Value::Text(text) if !text.is_empty() => Ok(text.clone()),
            Value::Integer(integer) => Ok(integer.to_string()),
            _ => Err(self.must_be("a name").help("write the name in quotes")),
        }
    }

    /// One of `choices`, by its name in any letter case.
    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let given = self.text().unwrap_or_default();
        let exact = choices.iter().find(|(name, _)| *name == given);
        let chosen = exact.or_else(|| {
            choices
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(&given))
        });
        chosen.map(|(_, choice)| *choice).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
            let problem = format!("{} cannot be {}", self.name, self.node.value);
            self.node.error(problem).help(suggestion(&given, &names))
        })
    }

    /// An absolute path. A file's paths start from `folder`, and an override's from the working folder.
    pub fn path(&self, folder: &Path) -> Result<PathBuf> {
        let start = if self.node.origin.is_override {
            Path::new("")
        } else {
            folder
        };
        std::path::absolute(start.join(self.text()?)).map_err(|error| {
            self.node
                .error(format!("cannot resolve {}: {error}", self.name))
                .help("give an absolute path")
        })
    }

    /// The items of a list. A bare value is a list of one.
    pub fn items(&self) -> Vec<Self> {
        let Value::List(items) = &self.node.value else {
            return vec![self.clone()];
        };
        let item = |(index, node): (usize, &Node)| Self {
            name: format!("{}[{index}]", self.name),
            node: node.clone(),
            scope: self.scope,
        };
        items.iter().enumerate().map(item).collect()
    }

    /// What `read` makes of each item of a list whose length lies in `lengths`.
    pub fn list<T>(
        &self,
        lengths: RangeInclusive<usize>,
        read: impl FnMut(&Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let items = self.items();
        if lengths.contains(&items.len()) {
            return items.iter().map(read).collect();
        }
        let remedy = if items.len() < *lengths.start() {
            "add the missing items"
        } else {
            "remove the extra items"
        };
        let wanted = match lengths.into_inner() {
            (least, usize::MAX) => format!("{least} or more"),
            (least, most) if least == most => format!("{least}"),
            (least, most) => format!("{least} to {most}"),
        };
        Err(self.must_be(format!("a list of {wanted}")).help(remedy))
    }

    /// As `list`, but refuses an item that repeats an earlier one.
    pub fn distinct_list<T: Eq + Hash>(
        &self,
        lengths: RangeInclusive<usize>,
        read: impl FnMut(&Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let values = self.list(lengths, read)?;
        let repeat = {
            let mut seen = FxHashSet::default();
            values.iter().position(|value| !seen.insert(value))
        };
        match repeat {
            None => Ok(values),
            Some(index) => {
                let node = &self.items()[index].node;
                let problem = format!("{} repeats {}", self.name, node.value);
                Err(node.error(problem).help("name each one once"))
            }
        }
    }

    pub fn number(&self, range: Range) -> Result<f64> {
        self.field(range)?.constant.ok_or_else(|| {
            self.node
                .error(format!("{} may not depend on x, y, z or t", self.name))
                .help("use only numbers, and names that stand for numbers")
        })
    }

    /// A whole number of at least `least`.
    pub fn count(&self, least: u64) -> Result<u64> {
        if let Value::Integer(integer @ 0..) = self.node.value
            && integer.unsigned_abs() >= least
        {
            return Ok(integer.unsigned_abs());
        }
        let value = self.number(Range::Any)?;
        let whole = value.round();
        // A length over a spacing, such as 0.3/0.1, misses its whole number by round-off.
        let is_whole = (value - whole).abs() <= 8.0 * f64::EPSILON * whole;
        if is_whole && (least as f64..=LARGEST_COUNT).contains(&whole) {
            return Ok(whole as u64);
        }
        Err(self.out_of_range(value, format!("a whole number from {least} to 2^53")))
    }

    /// A function of place and time. `range` is checked only if it is constant.
    pub fn field(&self, range: Range) -> Result<Rc<Term>> {
        let term = self.scope.term(&self.name, &self.node)?;
        match term.constant {
            Some(value) if !range.contains(value) => Err(self.out_of_range(value, range)),
            _ => Ok(term),
        }
    }

    /// As `field`, but compiled.
    pub fn expression(&self, range: Range) -> Result<Expression> {
        self.compile(&*self.field(range)?)
    }

    /// A function of place alone.
    pub fn fixed_field(&self) -> Result<Expression> {
        let term = self.field(Range::Any)?;
        if term.depends_on_time {
            let problem = format!("{} may not depend on t", self.name);
            return Err(self
                .node
                .error(problem)
                .help("it is evaluated once: use only x, y and z"));
        }
        self.compile(&term)
    }

    /// Compiles a term that stands for this setting.
    pub fn compile(&self, term: &Term) -> Result<Expression> {
        compile(term).map_err(|error| self.node.locate(error))
    }

    fn out_of_range(&self, value: f64, wanted: impl Display) -> Error {
        let given = &self.node.value;
        let result = if matches!(given, Value::Text(_)) {
            format!(" = {value:?}")
        } else {
            String::new()
        };
        self.node
            .error(format!("{} is out of range: {given}{result}", self.name))
            .help(format!("make it {wanted}"))
    }
}
