//! Reads `initial.from`, the run that a case starts from.

use std::path::{Path, PathBuf};

use crate::case::document::{Entry, Node, Value};
use crate::case::reader::Section;
use crate::case::{self, Case};
use crate::error::{Error, Result};

/// A table that has none of the first four has no state of its own.
const OF_STATE: [&str; 10] = [
    "rho", "p", "T", "profile", "velocity", "phi", "X", "Y", "fuel", "oxidiser",
];

#[derive(Clone, Debug)]
pub struct Origin {
    /// An output folder, or a checkpoint in one.
    pub path: PathBuf,
    /// Where the key stands, as `file:line`.
    pub place: String,
}

impl Origin {
    pub fn read(initial: &mut Section, folder: &Path) -> Result<Option<Self>> {
        let Some(given) = initial.get("from") else {
            return Ok(None);
        };
        let path = given.path(folder)?;
        initial.rewrite("from", (&*path.to_string_lossy()).into());
        Ok(Some(Self {
            path,
            place: given.node.origin.place.to_string(),
        }))
    }

    pub fn refusal(&self, problem: impl Into<String>) -> Error {
        Error::input(problem.into()).at(&self.place)
    }

    fn case_file(&self) -> Result<PathBuf> {
        let levels = if self.path.is_file() { 2 } else { 0 };
        let file = (self.path.ancestors().nth(levels).unwrap_or(&self.path)).join("case.toml");
        if file.is_file() {
            return Ok(file);
        }
        Err(self.refusal(format!("there is no run to start from: {} is missing", file.display()))
            .help("name a run's output folder, or a checkpoint in one; a restart needs neither if [initial] has a state too"))
    }

    /// That which the run wrote into its folder. It gives the mesh and the gas.
    pub fn case(&self) -> Result<Case> {
        case::load(&self.case_file()?, &[])
    }
}

/// Gives a case that starts from a run, and has no initial state, that run's. Outlets and gravity need
/// one. It is copied into the document, so that the filled-in case stands alone.
pub fn inherit_state(document: &mut Node, folder: &Path) -> Result<()> {
    let Some(initial) = document.member("initial") else {
        return Ok(());
    };
    let (
        Some(
            from @ Node {
                value: Value::Text(name),
                ..
            },
        ),
        false,
    ) = (
        initial.member("from"),
        OF_STATE[..4]
            .iter()
            .any(|key| initial.member(key).is_some()),
    )
    else {
        return Ok(());
    };
    let origin = Origin {
        path: if from.origin.is_override {
            name.into()
        } else {
            folder.join(name)
        },
        place: from.origin.place.to_string(),
    };
    let file = origin.case_file()?;
    let old = Node::parse(&case::read_case(&file)?, &file.display().to_string())?;
    let entries_of = |document: &Node, table| {
        document
            .member(table)
            .map_or(Vec::new(), |table| table.entries().to_vec())
    };
    let (mut definitions, mut state) = (entries_of(&old, "define"), entries_of(&old, "initial"));
    state.retain(|entry| OF_STATE.contains(&&*entry.key));

    // The old names get a prefix that none of the case's own has.
    let (own, mut prefix) = (entries_of(document, "define"), String::from("old_"));
    while own.iter().any(|entry| entry.key.starts_with(&prefix)) {
        prefix += "old_";
    }
    let names: Vec<_> = definitions.iter().map(|entry| entry.key.clone()).collect();
    let is_expression = |entry: &&mut Entry| {
        !matches!(entry.node.value, Value::Text(_))
            || !["profile", "X", "Y", "fuel", "oxidiser"].contains(&&*entry.key)
    };
    for entry in state
        .iter_mut()
        .filter(is_expression)
        .chain(&mut definitions)
    {
        rename(&mut entry.node, &names, &prefix);
    }
    definitions
        .iter_mut()
        .for_each(|entry| entry.key.insert_str(0, &prefix));
    let empty = document.origin.holding(Value::Table(Vec::new()));
    for (table, added) in [("define", definitions), ("initial", state)] {
        if let (Value::Table(tables), false) = (&mut document.value, added.is_empty())
            && let Value::Table(entries) =
                &mut Entry::find_or_add(tables, table, empty.clone()).node.value
        {
            for Entry { key, node, .. } in added {
                Entry::find_or_add(entries, &key, node);
            }
        }
    }
    Ok(())
}

fn rename(node: &mut Node, names: &[String], prefix: &str) {
    let is_in_word = |letter: char| letter.is_alphanumeric() || "_.".contains(letter);
    match &mut node.value {
        Value::Text(text) => {
            let renamed = |piece: &str| {
                let word = piece.trim_end_matches(|letter| !is_in_word(letter));
                format!(
                    "{}{piece}",
                    if names.iter().any(|name| name == word) {
                        prefix
                    } else {
                        ""
                    }
                )
            };
            *text = text
                .split_inclusive(|letter| !is_in_word(letter))
                .map(renamed)
                .collect();
        }
        Value::List(items) => items
            .iter_mut()
            .for_each(|item| rename(item, names, prefix)),
        Value::Table(entries) => {
            (entries.iter_mut()).for_each(|entry| rename(&mut entry.node, names, prefix))
        }
        _ => {}
    }
}
