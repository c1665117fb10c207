//! Entries of `[[boundary]]` for a user to paste, from what a file says of each boundary or calls it.

use std::fmt::Write;

use crate::mesh::Mesh;

/// Words that a type or a name may hold, in the order that they are looked for, and the type that each suggests.
#[rustfmt::skip]
const GUESSES: [(&[&str], &str); 6] = [
    (&["far", "freestream"], "farfield"),
    (&["sym", "wedge", "axis", "empty"], "symmetry"),
    (&["slip", "inviscid"], "slip"),
    (&["wall"], "wall"),
    (&["inlet", "inflow"], "inlet"),
    (&["outlet", "outflow", "exit"], "outlet"),
];

/// The type of condition that a boundary is likely to want, if anything shows it.
pub fn likely_condition(mesh: &Mesh, name: &str) -> Option<&'static str> {
    let guess = |text: &str| {
        let text = text.to_lowercase();
        GUESSES
            .iter()
            .find(|(words, _)| words.iter().any(|word| text.contains(word)))
            .map(|guess| guess.1)
    };
    mesh.declared
        .types
        .get(name)
        .and_then(|kind| guess(kind))
        .or_else(|| guess(name))
}

/// They run as they stand, in air at rest, but their values are the user's to set.
pub fn boundary_entries(mesh: &Mesh) -> String {
    let mut text = String::from(
        "# For a case on this mesh. The types are guesses, and the values are yours to set.",
    );
    let velocity = format!("velocity = {:?}", vec![0; mesh.dimension]);
    for name in mesh.boundaries.iter().map(|boundary| &boundary.name) {
        let quoted = toml_edit::Value::from(name.as_str());
        if let Some(partner) = mesh.declared.partner(name) {
            write!(
                text,
                "\n\n# {name:?} needs no entry: it is joined to {partner:?}."
            )
            .expect("a string has room");
            continue;
        }
        let kind = likely_condition(mesh, name).unwrap_or("slip");
        let keys = match kind {
            "farfield" | "inlet" => format!("\n{velocity}\np = 101325\nT = 288.15"),
            "outlet" => "\np = 101325".into(),
            "wall" => "  # or \"slip\", in a gas without viscosity".into(),
            "slip" => "  # or \"wall\", for friction".into(),
            _ => String::new(),
        };
        write!(
            text,
            "\n\n[[boundary]]\non = {quoted}\ntype = \"{kind}\"{keys}"
        )
        .expect("a string has room");
    }
    text
}
