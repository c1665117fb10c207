//! Finds the scalars that a case asks for. Each one's name is a key of states.

use eider_flow::scalars::ScalarKind;

use super::rans;
use crate::case::document::{Node, Value};
use crate::case::keys::{Keys, STATES, keys_of};
use crate::case::reader::{Section, Setting};
use crate::case::{Rans, ScalarSpec};
use crate::chemistry::Mechanism;
use crate::error::Result;
use crate::fields::{MEANS, QUANTITIES};

/// Those of tables that bring scalars of their own. `gas.scalars` is declared with its table.
pub const KEYS: &[Keys] = &[];

const MOST_SCALARS: usize = 64;
/// Columns of probes and checkpoints, and a field of the library.
const RESERVED: [&str; 14] = [
    "u",
    "v",
    "w",
    "energy",
    "momentum_x",
    "momentum_y",
    "momentum_z",
    "gamma",
    "residual",
    "courant",
    "span",
    "velocity_x",
    "velocity_y",
    "velocity_z",
];

/// The names that [`scalars`] will give, before any table is read.
pub fn names(document: &Node) -> Vec<String> {
    let table = document.member("mhd").or(document.member("gas"));
    let Some(given) = table.and_then(|table| table.member("scalars")) else {
        return Vec::new();
    };
    let items = match &given.value {
        Value::List(items) => &items[..],
        _ => std::slice::from_ref(given),
    };
    let name = |item: &Node| match &item.value {
        Value::Text(name) => Some(name.clone()),
        _ => None,
    };
    items.iter().filter_map(name).collect()
}

/// The table is `[gas]` or `[mhd]`, which has further names `reserved`.
pub fn scalars(
    mut table: Section,
    reserved: &[&str],
    mechanism: Option<&Mechanism>,
    rans: Option<Rans>,
) -> Result<Vec<ScalarSpec>> {
    let list = |list: Setting| {
        list.distinct_list(0..=MOST_SCALARS, |item| {
            free_name(item, mechanism, reserved)
        })
    };
    let names = table.optional("scalars", list)?;
    let passive = |name| ScalarSpec {
        name,
        kind: ScalarKind::Passive,
        default: 0.0,
    };
    let turbulent = rans
        .into_iter()
        .flat_map(|rans| rans::variables(rans.model));
    Ok(turbulent
        .chain(names.into_iter().flatten().map(passive))
        .collect())
}

fn free_name(item: &Setting, mechanism: Option<&Mechanism>, reserved: &[&str]) -> Result<String> {
    let name = item.text()?;
    let is_word = name.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if !is_word {
        return Err(item
            .must_be("a word")
            .help("use letters, digits and _, and begin with a letter"));
    }
    let keys = STATES
        .into_iter()
        .filter_map(keys_of)
        .flatten()
        .map(|key| -> &str { key });
    let mut taken = keys
        .chain(RESERVED)
        .chain(reserved.iter().copied())
        .chain(QUANTITIES.iter().map(|quantity| quantity.name))
        .chain(mechanism.into_iter().flat_map(Mechanism::species_names));
    if ["Y_", "mean_"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
        || MEANS.contains(&&*name)
        || taken.any(|taken| taken == name)
    {
        let problem = format!(
            "a scalar cannot be called {name:?}, which is the name of a key, a field or a species"
        );
        return Err(item
            .node
            .error(problem)
            .help("choose another, such as \"dye\""));
    }
    Ok(name)
}
