//! A case as a tree of values that remember where they came from, read from and written as TOML.

use std::fmt::{self, Display};
use std::ops::Range;
use std::rc::Rc;

use toml_edit::{DocumentMut, Item, TableLike};

use crate::error::{Error, Result};

/// Bounds the recursion of everything that walks the tree.
pub const DEEPEST_NESTING: usize = 16;
const LONGEST_QUOTATION: usize = 30;

#[derive(Clone, Debug)]
pub struct Origin {
    /// `file:line`, or the `--set` argument.
    pub place: Rc<str>,
    pub is_override: bool,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Value {
    Flag(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub node: Node,
    /// Whether the settings took anything from this entry.
    pub used: bool,
}

impl Entry {
    pub fn new(key: &str, node: Node) -> Self {
        Self {
            key: key.to_owned(),
            node,
            used: false,
        }
    }

    /// The entry for `key`, which is added with `default` if it is missing.
    pub fn find_or_add<'a>(entries: &'a mut Vec<Self>, key: &str, default: Node) -> &'a mut Self {
        let index = entries
            .iter()
            .position(|entry| entry.key == key)
            .unwrap_or_else(|| {
                entries.push(Self::new(key, default));
                entries.len() - 1
            });
        &mut entries[index]
    }
}

/// The dotted name of `key` in the table named `table`. The root's name is empty.
pub fn qualified(table: &str, key: &str) -> String {
    if table.is_empty() {
        key.to_owned()
    } else {
        format!("{table}.{key}")
    }
}

impl Origin {
    pub fn holding(&self, value: Value) -> Node {
        Node {
            value,
            origin: self.clone(),
        }
    }
}

impl Node {
    /// Reads the text of a case file, which messages call `file`.
    pub fn parse(text: &str, file: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let line_ends: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let origin_of = |span: Option<Range<usize>>| {
            let line = span.map(|span| 1 + line_ends.partition_point(|&end| end < span.start));
            let place = line.map_or(file.to_owned(), |line| format!("{file}:{line}"));
            Origin {
                place: place.into(),
                is_override: false,
            }
        };
        let document = toml_edit::Document::parse(text).map_err(|error| {
            // The quotation shows invisible characters, such as a no-break space, as escapes.
            let rest = error.span().and_then(|span| text.get(span.start..)?.lines().next());
            let quoted: String = rest.unwrap_or_default().chars().take(LONGEST_QUOTATION).collect();
            let near = if quoted.is_empty() { String::new() } else { format!(" at {quoted:?}") };
            Error::input(format!("not valid TOML{near}: {}", error.message()))
                .at(origin_of(error.span()).place)
                .help("write each key once, as  key = 0.5,  key = \"text or expression\"  or  key = [1, 2]")
        })?;
        Converter::new(&origin_of).node(None, |root| root.table(document.as_table()))
    }

    /// A value of which every part has the same origin.
    pub fn from_toml(value: &toml_edit::Value, origin: &Origin) -> Result<Self> {
        Converter::new(&|_| origin.clone()).node(None, |root| root.value(value))
    }

    /// This table as a TOML document.
    pub fn to_document(&self) -> String {
        let mut document = DocumentMut::new();
        for entry in self.entries() {
            let item = Item::Value(entry.node.value.to_toml());
            let item = item.into_table().map_or_else(|item| item, Item::Table);
            let item = item
                .into_array_of_tables()
                .map_or_else(|item| item, Item::ArrayOfTables);
            document.insert(&entry.key, item);
        }
        document.to_string()
    }

    /// The entries of a table. Any other value has none.
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Table(entries) => entries,
            _ => &[],
        }
    }

    /// The value of `key`, if this is a table that has it.
    pub fn member(&self, key: &str) -> Option<&Self> {
        let entry = self.entries().iter().find(|entry| entry.key == key)?;
        Some(&entry.node)
    }

    pub fn locate(&self, error: Error) -> Error {
        error.at(&self.origin.place)
    }

    pub fn error(&self, problem: impl Display) -> Error {
        self.locate(Error::input(problem))
    }

    /// Says that this value of `key` is not what is `wanted`.
    pub fn mismatch(&self, key: &str, wanted: impl Display) -> Error {
        self.error(format!("{key} must be {wanted}, but is {}", self.value))
    }
}

impl Value {
    fn to_toml(&self) -> toml_edit::Value {
        match self {
            Self::Flag(flag) => (*flag).into(),
            Self::Integer(integer) => (*integer).into(),
            Self::Float(float) => (*float).into(),
            Self::Text(text) => text.into(),
            Self::List(items) => items.iter().map(|item| item.value.to_toml()).collect(),
            Self::Table(entries) => entries
                .iter()
                .map(|entry| (&entry.key, entry.node.value.to_toml()))
                .collect(),
        }
    }
}

/// The value as a message names it.
impl Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag(flag) => write!(formatter, "{flag}"),
            Self::Integer(integer) => write!(formatter, "{integer}"),
            Self::Float(float) => write!(formatter, "{float:?}"),
            Self::Text(text) => write!(formatter, "{text:?}"),
            Self::List(items) => write!(formatter, "a list of {}", items.len()),
            Self::Table(_) => write!(formatter, "a table"),
        }
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<i64> for Value {
    fn from(integer: i64) -> Self {
        Self::Integer(integer)
    }
}

impl From<f64> for Value {
    fn from(float: f64) -> Self {
        Self::Float(float)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

/// Turns the parser's tree into nodes.
#[derive(Clone, Copy)]
struct Converter<'a> {
    origin_of: &'a dyn Fn(Option<Range<usize>>) -> Origin,
    nesting: usize,
}

impl<'a> Converter<'a> {
    fn new(origin_of: &'a dyn Fn(Option<Range<usize>>) -> Origin) -> Self {
        Self {
            origin_of,
            nesting: 0,
        }
    }

    /// The node that stands at `span`, whose value `convert` makes one level further down.
    fn node(
        self,
        span: Option<Range<usize>>,
        convert: impl FnOnce(Self) -> Result<Value>,
    ) -> Result<Node> {
        let origin = (self.origin_of)(span);
        let value = if self.nesting < DEEPEST_NESTING {
            convert(Self {
                nesting: self.nesting + 1,
                ..self
            })
        } else {
            Err(
                Error::input(format!("values nest more than {DEEPEST_NESTING} deep"))
                    .help("remove the extra levels"),
            )
        };
        Ok(origin.holding(value.map_err(|error| error.at(&origin.place))?))
    }

    fn table(self, table: &dyn TableLike) -> Result<Value> {
        let entry = |(key, item)| {
            let span = table.key(key).and_then(toml_edit::Key::span);
            Ok(Entry::new(key, self.node(span, |inner| inner.item(item))?))
        };
        table
            .iter()
            .map(entry)
            .collect::<Result<_>>()
            .map(Value::Table)
    }

    fn item(self, item: &Item) -> Result<Value> {
        match item {
            Item::None => Ok(Value::Table(Vec::new())),
            Item::Value(value) => self.value(value),
            Item::Table(table) => self.table(table),
            Item::ArrayOfTables(tables) => tables
                .iter()
                .map(|table| self.node(table.span(), |inner| inner.table(table)))
                .collect::<Result<_>>()
                .map(Value::List),
        }
    }

    fn value(self, value: &toml_edit::Value) -> Result<Value> {
        use toml_edit::Value as Toml;
        match value {
            Toml::Boolean(flag) => Ok(Value::Flag(*flag.value())),
            Toml::Integer(integer) => Ok(Value::Integer(*integer.value())),
            Toml::Float(float) => Ok(Value::Float(*float.value())),
            Toml::String(text) => Ok(Value::Text(text.value().clone())),
            Toml::InlineTable(table) => self.table(table),
            Toml::Array(items) => items
                .iter()
                .map(|item| self.node(item.span(), |inner| inner.value(item)))
                .collect::<Result<_>>()
                .map(Value::List),
            Toml::Datetime(_) => Err(Error::input("no key takes a date or a time of day")
                .help("give times as numbers of seconds")),
        }
    }
}
