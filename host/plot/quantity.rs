//! Finds what the user asks to see by its name.

use crate::error::{Error, Result};
use crate::fields::suffixes;
use crate::input::nearest;
use crate::output::Snapshot;

/// A label, and a value for each cell. A vector's own name stands for its magnitude.
pub fn read(snapshot: &Snapshot, name: &str) -> Result<(String, Vec<f64>)> {
    let mut choices = Vec::new();
    for (index, (field, components)) in snapshot.fields.iter().enumerate() {
        choices.push((field.clone(), index, None));
        let suffixes = suffixes(*components)
            .into_iter()
            .enumerate()
            .filter(|_| *components > 1);
        choices.extend(
            suffixes.map(|(place, suffix)| (format!("{field}{suffix}"), index, Some(place))),
        );
    }
    let names: Vec<&str> = choices.iter().map(|(name, ..)| &**name).collect();
    let chosen =
        position("field", name, &names).map_err(|error| error.at(snapshot.path.display()))?;
    let (_, index, component) = choices[chosen];

    let field = snapshot.field(index)?;
    let cells = field.values.chunks_exact(field.components);
    let magnitude = |vector: &[f64]| vector.iter().copied().fold(0.0, f64::hypot);
    Ok(match component {
        Some(axis) => (name.to_owned(), cells.map(|vector| vector[axis]).collect()),
        None if field.components > 1 => (format!("|{name}|"), cells.map(magnitude).collect()),
        None => (field.name, field.values),
    })
}

/// Where `name` is among `names`, each of which names a `kind` of thing.
pub fn position(kind: &str, name: &str, names: &[&str]) -> Result<usize> {
    names
        .iter()
        .position(|known| *known == name)
        .ok_or_else(|| {
            let guess = nearest(name, names)
                .map_or(String::new(), |near| format!("did you mean \"{near}\"? "));
            Error::input(format!("there is no {kind} {name:?}"))
                .help(format!("{guess}the {kind}s are: {}", names.join(", ")))
        })
}
