//! Which keys a case may hold, and how they bear on each other.
//!
//! Each file of `tables/` declares the keys that it reads.

use super::document::{Entry, Node, Value, qualified};
use crate::error::{Error, Result};
use crate::input::{nearest, suggestion};

/// The tables that hold a state, and so take the names of scalars as keys too.
pub const STATES: [&str; 3] = ["initial", "boundary", "sponge"];

/// The keys of one table. A table that has none declared takes any.
pub struct Keys {
    table: &'static str,
    keys: &'static [&'static str],
    conditional: &'static [Conditional],
}

impl Keys {
    pub const fn of(table: &'static str, keys: &'static [&'static str]) -> Self {
        Self {
            table,
            keys,
            conditional: &[],
        }
    }

    pub const fn with(self, conditional: &'static [Conditional]) -> Self {
        Self {
            conditional,
            ..self
        }
    }
}

/// The keys of the root are the names of the tables.
#[rustfmt::skip]
const ROOT: Keys = Keys::of("", &["define"]).with(&[
    only(&["chemistry"], &[], "a mechanism that has reactions"),
    only(&["gas"], &[], "a case that has no [mhd]"),
    only(&["refine"], &[], "[mhd], which with no field solves for a plain gas"),
]);

fn tables() -> impl Iterator<Item = &'static Keys> {
    [&ROOT]
        .into_iter()
        .chain(super::tables::KEYS.into_iter().flatten())
}

/// Keys that are read in some cases only.
pub struct Conditional {
    keys: &'static [&'static str],
    /// Keys of the same table that decide it. If `--set` changes one of them, then what the file
    /// says for `keys` may go unused.
    decided_by: &'static [&'static str],
    needs: &'static str,
}

pub const fn only(
    keys: &'static [&'static str],
    decided_by: &'static [&'static str],
    needs: &'static str,
) -> Conditional {
    Conditional {
        keys,
        decided_by,
        needs,
    }
}

/// Refuses unknown keys, in `node` and below it. This comes before any
/// reading, so that a misspelt key is never reported as a missing one.
pub fn check_known(name: &str, node: &Node, scalars: &[String]) -> Result<()> {
    if let Value::List(items) = &node.value {
        return items
            .iter()
            .try_for_each(|item| check_known(name, item, scalars));
    }
    let Some(mut valid): Option<Vec<&str>> = keys_of(name) else {
        return Ok(());
    };
    if STATES.contains(&name) {
        valid.extend(scalars.iter().map(String::as_str));
    }
    for entry in node.entries() {
        if !valid.contains(&&*entry.key) {
            return Err(unknown_key(name, entry, &valid));
        }
        check_known(&qualified(name, &entry.key), &entry.node, scalars)?;
    }
    Ok(())
}

/// Refuses keys that were not read, except those that an override made idle, which are removed.
pub fn check_used(name: &str, node: &mut Node) -> Result<()> {
    match &mut node.value {
        Value::List(items) => items.iter_mut().try_for_each(|item| check_used(name, item)),
        Value::Table(entries) if keys_of(name).is_some() => {
            for entry in entries.iter().filter(|entry| !entry.used) {
                excuse_unused(name, entry, entries)?;
            }
            entries.retain(|entry| entry.used);
            entries
                .iter_mut()
                .try_for_each(|entry| check_used(&qualified(name, &entry.key), &mut entry.node))
        }
        _ => Ok(()),
    }
}

pub fn keys_of(table: &str) -> Option<Vec<&'static str>> {
    let mut keys = tables().find(|keys| keys.table == table)?.keys.to_vec();
    if table.is_empty() {
        let names = tables().map(|keys| keys.table);
        keys.extend(names.filter(|name| !name.is_empty() && !name.contains('.')));
    }
    Some(keys)
}

fn unknown_key(table: &str, Entry { key, node, .. }: &Entry, valid: &[&str]) -> Error {
    let has_it = |name: &&str| keys_of(name).is_some_and(|keys| keys.contains(&&**key));
    // A stray `T` is sent to [initial], and not to [gas.viscosity].
    let home = tables()
        .map(|keys| keys.table)
        .filter(has_it)
        .min_by_key(|name| name.contains('.'));
    let remedy = match home.filter(|_| nearest(key, valid).is_none()) {
        Some("") => format!("start a table of its own with [{key}]"),
        Some(home) => format!("it belongs in [{home}]"),
        None => suggestion(key, valid),
    };
    let within = if table.is_empty() {
        String::new()
    } else {
        format!(" in [{table}]")
    };
    node.error(format!("unknown key {key:?}{within}"))
        .help(remedy)
}

fn excuse_unused(table: &str, Entry { key, node, .. }: &Entry, siblings: &[Entry]) -> Result<()> {
    let error = node.error(format!("{} is unused in this case", qualified(table, key)));
    let mut rules = tables()
        .filter(|keys| keys.table == table)
        .flat_map(|keys| keys.conditional);
    let Some(rule) = rules.find(|rule| rule.keys.contains(&&**key)) else {
        return Err(error.help("remove it"));
    };
    let displaces =
        |other: &Entry| other.node.origin.is_override && rule.decided_by.contains(&&*other.key);
    if !node.origin.is_override && siblings.iter().any(displaces) {
        return Ok(());
    }
    Err(error.help(format!("remove it: it applies only with {}", rule.needs)))
}
