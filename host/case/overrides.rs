//! Applies `--set key=value` arguments to a case.

use super::document::{DEEPEST_NESTING, Entry, Node, Origin, Value, qualified};
use crate::error::{Error, Result};

pub fn apply(root: &mut Node, argument: &str) -> Result<()> {
    let origin = Origin {
        place: format!("--set {argument}").into(),
        is_override: true,
    };
    assign(root, argument, &origin).map_err(|error| error.at(&origin.place))
}

fn assign(root: &mut Node, argument: &str, origin: &Origin) -> Result<()> {
    let malformed = || {
        Error::input("an override must have the form table.key=value")
            .help("for example  --set time.steps=10  or  --set boundary.0.type=slip")
    };
    let (key, value) = argument.split_once('=').ok_or_else(malformed)?;
    let key = key.replace('[', ".").replace(']', "");
    let parts: Vec<&str> = key.split('.').map(str::trim).collect();
    if parts.contains(&"") || parts.len() > DEEPEST_NESTING {
        return Err(malformed());
    }
    let mut node = root;
    let mut name = String::new();
    for part in parts {
        // An error in a table that several overrides have made is not the first one's.
        if node.origin.is_override && node.origin.place != origin.place {
            node.origin.place = format!("--set {name}.*").into();
        }
        node = child(node, &name, part, origin)?;
        name = qualified(&name, part);
    }
    *node = parse_value(value, origin, 0)?;
    Ok(())
}

/// The member `part` of the table or list called `name`, which is added if it is missing.
fn child<'a>(
    parent: &'a mut Node,
    name: &str,
    part: &str,
    origin: &Origin,
) -> Result<&'a mut Node> {
    let index = part.parse::<usize>().ok();
    let empty = origin.holding(Value::Table(Vec::new()));
    // What was added for the previous part turns out to be a list.
    if index.is_some()
        && !name.is_empty()
        && matches!(&parent.value, Value::Table(entries) if entries.is_empty())
    {
        parent.value = Value::List(Vec::new());
    }
    match &mut parent.value {
        Value::Table(entries) => Ok(&mut Entry::find_or_add(entries, part, empty).node),
        Value::List(items) => {
            let count = items.len();
            if index == Some(count) {
                items.push(empty);
            }
            index.and_then(|index| items.get_mut(index)).ok_or_else(|| {
                Error::input(format!(
                    "{name} is a list of {count}, with no entry {part:?}"
                ))
                .help(format!(
                    "number its entries from {name}.0; {name}.{count} adds one"
                ))
            })
        }
        other => Err(
            Error::input(format!("{name} is {other}, which has no part {part:?}"))
                .help(format!("set {name} as a whole")),
        ),
    }
}

/// A TOML value, or else text. A shell strips the quotes from `["x","y"]`, so the items of a list
/// may be bare too.
fn parse_value(text: &str, origin: &Origin, nesting: usize) -> Result<Node> {
    let text = text.trim();
    if text.is_empty() {
        return Err(
            Error::input("a value is missing").help("put one after the = and between commas")
        );
    }
    let error = match text.parse::<toml_edit::Value>() {
        Ok(value) => return Node::from_toml(&value, origin),
        Err(error) => error,
    };
    if !text.starts_with(['[', '{', '"', '\'']) {
        return Ok(origin.holding(text.into()));
    }
    match text
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    {
        Some(inside) if nesting < DEEPEST_NESTING => {
            let items = split_items(inside).map(|item| parse_value(item, origin, nesting + 1));
            Ok(origin.holding(Value::List(items.collect::<Result<_>>()?)))
        }
        _ => Err(
            Error::input(format!("not a valid TOML value: {}", error.message())).help(
                "close every bracket and quote, and guard the argument from the shell with '...'",
            ),
        ),
    }
}

/// Splits at the commas that no bracket encloses.
fn split_items(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_isize;
    text.split(move |character| {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0
    })
}
