//! YAML as a tree that knows its lines. Scalars stay text, so that the species NO is not `false`.

use std::fmt::Display;
use std::rc::Rc;

use granit_parser::{Event, Parser};
use rustc_hash::FxHashMap;

use super::notes::Notes;
use crate::error::{Error, Result};
use crate::input::{nearest, number};

const DEEPEST_NESTING: usize = 32;
/// An alias counts for all that it stands for.
const MOST_VALUES: usize = 8_000_000;
const MOST_BRACKETED: usize = 1_000_000;
/// In characters, of a value that a message quotes.
const LONGEST_QUOTE: usize = 60;

#[derive(Clone)]
pub struct Node {
    source: Rc<Source>,
    line: usize,
    value: Value,
}

struct Source {
    file: String,
    notes: Notes,
}

#[derive(Clone)]
enum Value {
    Text(Rc<str>),
    List(Rc<[Node]>),
    Map(Rc<[(Node, Node)]>),
}

/// A list or map whose end has not been read.
struct Open {
    line: usize,
    anchor: usize,
    values_before: usize,
    items: Vec<Node>,
}

pub fn parse(text: &str, file: &str, notes: &Notes) -> Result<Node> {
    let source = Rc::new(Source {
        file: file.into(),
        notes: notes.clone(),
    });
    let node = |line, value| Node {
        source: source.clone(),
        line,
        value,
    };
    let fault = |line, message: &str| Error::input(message).at(format!("{file}:{line}"));
    // The parser may hold all of a bracketed list before it gives its first item.
    if text.matches([',', '[', '{']).count() > MOST_BRACKETED {
        return Err(Error::input(format!(
            "the file holds over {MOST_BRACKETED} values in brackets"
        ))
        .at(file)
        .help("use a reduced mechanism"));
    }
    let (mut open, mut root, mut values) = (Vec::<Open>::new(), None, 0);
    let mut anchors = FxHashMap::<usize, (Node, usize)>::default();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| {
            fault(error.marker().line(), &format!("this is not valid YAML: {}", error.info()))
                .help("check the brackets, quotes and indentation here and just above; indent with spaces")
        })?;
        let line = span.start.line();
        let (finished, anchor, values_before) = match event {
            Event::Scalar {
                value: text,
                anchor_id: anchor,
                ..
            } => (
                node(line, Value::Text(text.as_ref().into())),
                anchor,
                values,
            ),
            Event::Alias {
                anchor_id: anchor, ..
            } => {
                let (target, size) = anchors
                    .get(&anchor)
                    .ok_or_else(|| fault(line, "this alias refers to what holds it"))?;
                values += size - 1;
                (target.clone(), 0, values)
            }
            Event::SequenceStart {
                anchor_id: anchor, ..
            }
            | Event::MappingStart {
                anchor_id: anchor, ..
            } => {
                if open.len() == DEEPEST_NESTING {
                    return Err(fault(
                        line,
                        &format!("lists and maps are nested over {DEEPEST_NESTING} deep"),
                    ));
                }
                open.push(Open {
                    line,
                    anchor,
                    values_before: values,
                    items: Vec::new(),
                });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(closed) = open.pop() else { continue };
                let value = if matches!(event, Event::SequenceEnd { .. }) {
                    Value::List(closed.items.into())
                } else {
                    map(&closed.items)?
                };
                (
                    node(closed.line, value),
                    closed.anchor,
                    closed.values_before,
                )
            }
            _ => continue,
        };
        values += 1;
        if values > MOST_VALUES {
            return Err(fault(
                line,
                &format!("the file holds over {MOST_VALUES} values"),
            ));
        }
        if anchor != 0 {
            anchors.insert(anchor, (finished.clone(), values - values_before));
        }
        match open.last_mut() {
            Some(parent) => parent.items.push(finished),
            None if root.is_none() => root = Some(finished),
            None if finished.as_text().is_some_and(is_null) => {}
            None => {
                finished.note("a second YAML document is ignored, as in Cantera");
                break;
            }
        }
    }
    root.ok_or_else(|| Error::input("the file is empty").at(file))
}

fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null")
}

/// The last of a repeated key counts.
fn map(items: &[Node]) -> Result<Value> {
    let (mut entries, mut places) = (Vec::new(), FxHashMap::default());
    for [key, value] in items.as_chunks::<2>().0 {
        let place = *places.entry(key.text()?).or_insert(entries.len());
        if place < entries.len() {
            key.note(format!(
                "the key {key} appears twice, and the last counts, as in Cantera"
            ));
            entries[place] = (key.clone(), value.clone());
        } else {
            entries.push((key.clone(), value.clone()));
        }
    }
    Ok(Value::Map(entries.into()))
}

impl Node {
    pub fn file(&self) -> &str {
        &self.source.file
    }

    pub fn place(&self) -> String {
        format!("{}:{}", self.file(), self.line)
    }

    pub fn error(&self, message: impl Display) -> Error {
        Error::input(message).at(self.place())
    }

    /// Tells the user of something here that they may not have meant.
    pub fn note(&self, remark: impl Display) {
        self.source.notes.add(self.place(), remark.to_string());
    }

    pub fn is_not(&self, expected: &str) -> Error {
        self.error(format!("expected {expected}, but found {self}"))
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value {
            Some(text)
        } else {
            None
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn text(&self) -> Result<&str> {
        self.as_text().ok_or_else(|| self.is_not("a name"))
    }

    pub fn number(&self) -> Result<f64> {
        self.as_text()
            .and_then(number)
            .ok_or_else(|| self.is_not("a number").help("write numbers like 1.5e+13"))
    }

    pub fn at_least_zero(&self) -> Result<f64> {
        Some(self.number()?)
            .filter(|&number| number >= 0.0)
            .ok_or_else(|| self.is_not("zero or a positive number"))
    }

    pub fn list(&self) -> Result<&[Node]> {
        match &self.value {
            Value::List(items) => Ok(items),
            Value::Text(text) if is_null(text) => Ok(&[]),
            _ => Err(self.is_not("a list")),
        }
    }

    pub fn entries(&self) -> Result<&[(Node, Node)]> {
        if let Value::Map(entries) = &self.value {
            Ok(entries)
        } else {
            Err(self.is_not("keys with values"))
        }
    }

    /// The value of a key, if this is a map that has it.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Map(entries) = &self.value else {
            return None;
        };
        entries
            .iter()
            .find(|(known, _)| known.as_text() == Some(key))
            .map(|(_, value)| value)
    }

    pub fn require(&self, key: &str) -> Result<&Node> {
        self.entries()?;
        self.get(key).ok_or_else(|| {
            self.error(format!("this entry lacks the key \"{key}\""))
                .help("add it")
        })
    }

    /// False if the key is absent.
    pub fn flag(&self, key: &str) -> Result<bool> {
        let Some(value) = self.get(key) else {
            return Ok(false);
        };
        match value.as_text().map(str::to_lowercase).as_deref() {
            Some("true") => Ok(true),
            Some("false") => Ok(false),
            _ => Err(value.is_not("true or false")),
        }
    }

    /// Notes any other key, which Cantera ignores too. It may be a slip, or the author's own.
    pub fn expect_keys(&self, owner: &str, keys: &[&str]) -> Result<()> {
        let keys = [keys, &["note", "description", "units"]].concat();
        for (key, _) in self.entries()? {
            if !keys.contains(&key.text()?) {
                let near = nearest(key.text()?, &keys);
                let guess =
                    near.map_or(String::new(), |near| format!("; did you mean \"{near}\"?"));
                key.note(format!(
                    "the key {key} of {owner} is ignored, as in Cantera{guess}"
                ));
            }
        }
        Ok(())
    }

    /// This text, if it is one of the choices.
    pub fn choice<'a>(&self, what: &str, choices: &[&'a str]) -> Result<&'a str> {
        let text = self.text()?;
        if let Some(choice) = choices
            .iter()
            .find(|choice| choice.eq_ignore_ascii_case(text))
        {
            return Ok(choice);
        }
        Err(self
            .error(format!("{what} {self} is not supported"))
            .help(format!("use one of: {}", choices.join(", "))))
    }
}

impl Display for Node {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.value {
            Value::Text(text) if text.is_empty() => write!(formatter, "nothing"),
            Value::Text(text) => {
                let start: String = text.chars().take(LONGEST_QUOTE).collect();
                write!(
                    formatter,
                    "{start:?}{}",
                    if start.len() < text.len() { "..." } else { "" }
                )
            }
            Value::List(items) => write!(formatter, "a list of {}", items.len()),
            Value::Map(_) => write!(formatter, "keys with values"),
        }
    }
}
