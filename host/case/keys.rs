//! Which keys a case may hold, and how they bear on each other.
//!
//! To add a key, name it in `TABLES` and read it where its table is read.

use super::document::{Entry, Node, Value, qualified};
use crate::error::{Error, Result};
use crate::suggest::{nearest, suggestion};

/// The keys of each table, starting with the root. A table that is not listed takes any key.
#[rustfmt::skip]
const TABLES: &[(&str, &[&str])] = &[
    ("", &["define", "mesh", "gas", "chemistry", "mhd", "initial", "boundary", "scheme", "les", "time", "output", "parallel"]),
    ("parallel", &["partition", "exchange"]),
    ("mesh", &["file", "scale", "cells", "lower", "upper", "shape", "jitter", "map", "periodic", "axisymmetric"]),
    ("gas", &["gamma", "R", "viscosity", "prandtl", "mechanism", "phase", "transport"]),
    ("mhd", &["gamma"]),
    ("chemistry", &["enabled", "rtol", "atol", "frozen_below", "c_reg"]),
    ("initial", &["rho", "p", "T", "velocity", "X", "Y", "phi", "fuel", "oxidiser", "B", "A", "profile"]),
    ("boundary", &["on", "where", "type", "rho", "p", "T", "velocity", "X", "Y", "phi", "fuel", "oxidiser", "B", "nonreflecting", "backflow"]),
    ("boundary.nonreflecting", &["length", "sigma"]),
    ("scheme", &["reconstruction", "limiter", "flux", "low_mach", "double_flux", "tables"]),
    ("les", &["model", "thickened_flame"]),
    ("les.thickened_flame", &["thickness", "speed", "T_unburnt", "T_burnt", "cells"]),
    ("time", &["end", "steps", "cfl", "dt", "wall_limit", "steady", "tolerance"]),
    ("output", &["every", "fields", "history_every", "checkpoint_every", "checkpoint_seconds", "keep_checkpoints", "snapshots", "forces", "probes"]),
    // Last, so that a stray `T` is sent to [initial].
    ("gas.viscosity", &["reference", "T", "sutherland"]),
    ("boundary.backflow", &["T", "X", "Y", "phi", "fuel", "oxidiser"]),
];

/// Keys that are read in some cases only.
struct Conditional {
    table: &'static str,
    keys: &'static [&'static str],
    /// Keys of the same table that decide it. If `--set` changes one of them, then what the file
    /// says for `keys` may go unused.
    decided_by: &'static [&'static str],
    needs: &'static str,
}

#[rustfmt::skip]
const CONDITIONAL: &[Conditional] = &[
    only("mesh", &["scale"], &["cells"], "a mesh file"),
    only("mesh", &["lower", "upper", "shape", "jitter", "map"], &["file"], "a box"),
    only("", &["chemistry"], &[], "a mechanism that has reactions"),
    only("", &["gas"], &[], "a case that has no [mhd]"),
    only("scheme", &["low_mach", "double_flux", "tables"], &[], "a case that has no [mhd]"),
    only("gas", &["prandtl"], &["mechanism"], "a viscosity"),
    only("gas", &["gamma", "R", "viscosity"], &["mechanism"], "one gas, and a mechanism gives its own"),
    only("gas", &["phase", "transport"], &[], "a mechanism"),
    only("initial", &["X", "Y", "phi"], &[], "a mechanism"),
    only("initial", &["B", "A"], &[], "[mhd]"),
    only("boundary", &["rho"], &["type"], "the types state, farfield and inlet"),
    only("boundary", &["p"], &["type"], "the types state, farfield, inlet and outlet"),
    only("boundary", &["T", "velocity"], &["type"], "the types state, farfield, inlet and wall"),
    only("boundary", &["X", "Y", "phi"], &["type"], "a mechanism, and the types state, farfield and inlet"),
    only("boundary", &["B"], &["type"], "[mhd] and the type state"),
    only("boundary", &["nonreflecting"], &["type"], "an inlet or outlet"),
    only("boundary", &["backflow"], &["type"], "an outlet"),
    only("boundary.backflow", &["X", "Y", "phi"], &[], "a mechanism"),
    only("initial", &["fuel", "oxidiser"], &["X", "Y"], "a mechanism, and phi"),
    only("boundary", &["fuel", "oxidiser"], &["type", "X", "Y"], "a mechanism, and phi"),
    only("boundary.backflow", &["fuel", "oxidiser"], &["X", "Y"], "a mechanism, and phi"),
    only("scheme", &["limiter"], &["reconstruction"], "reconstruction = \"muscl\""),
    only("time", &["tolerance"], &["steady"], "steady = true"),
    only("output", &["every", "fields"], &["snapshots"], "snapshots = true"),
];

const fn only(
    table: &'static str,
    keys: &'static [&'static str],
    decided_by: &'static [&'static str],
    needs: &'static str,
) -> Conditional {
    Conditional {
        table,
        keys,
        decided_by,
        needs,
    }
}

/// Refuses unknown keys, in `node` and below it. This comes before any
/// reading, so that a misspelt key is never reported as a missing one.
pub fn check_known(name: &str, node: &Node) -> Result<()> {
    if let Value::List(items) = &node.value {
        return items.iter().try_for_each(|item| check_known(name, item));
    }
    let Some(valid) = keys_of(name) else {
        return Ok(());
    };
    for entry in node.entries() {
        if !valid.contains(&&*entry.key) {
            return Err(unknown_key(name, entry, valid));
        }
        check_known(&qualified(name, &entry.key), &entry.node)?;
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

pub fn keys_of(table: &str) -> Option<&'static [&'static str]> {
    TABLES
        .iter()
        .find(|(name, _)| *name == table)
        .map(|(_, keys)| *keys)
}

fn unknown_key(table: &str, Entry { key, node, .. }: &Entry, valid: &[&str]) -> Error {
    let home = TABLES.iter().find(|(_, keys)| keys.contains(&&**key));
    let remedy = match home.filter(|_| nearest(key, valid).is_none()) {
        Some(("", _)) => format!("start a table of its own with [{key}]"),
        Some((home, _)) => format!("it belongs in [{home}]"),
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
    let applies = |rule: &&Conditional| rule.table == table && rule.keys.contains(&&**key);
    let Some(rule) = CONDITIONAL.iter().find(applies) else {
        return Err(error.help("remove it"));
    };
    let displaces =
        |other: &Entry| other.node.origin.is_override && rule.decided_by.contains(&&*other.key);
    if !node.origin.is_override && siblings.iter().any(displaces) {
        return Ok(());
    }
    Err(error.help(format!("remove it: it applies only with {}", rule.needs)))
}
