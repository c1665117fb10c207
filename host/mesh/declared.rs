//! What a mesh file says of its boundaries, beyond where they are.

use std::collections::BTreeMap;

use crate::case::{MeshSettings, Periodic};

#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// Each boundary's type, in the words of its format.
    pub types: BTreeMap<String, String>,
    /// Boundaries that are periodic copies of each other.
    pub pairs: Vec<[String; 2]>,
    /// Whether a pair says only that its sides are meshed alike, as in Gmsh.
    pub pairs_are_hints: bool,
    /// The axis along which the file's mesh is one cell thick, and that thickness, if it was read as 2D.
    pub extrusion: Option<(usize, f64)>,
}

impl Declared {
    /// The case's own pairs, and the file's whose boundaries the case does not name.
    pub(super) fn pairs_to_join(&self, settings: &MeshSettings) -> Vec<Periodic> {
        let own = &settings.periodic;
        let is_named = |name: &String| {
            let has_it = |pair: &Periodic| matches!(pair, Periodic::Pair(one, other) if one == name || other == name);
            settings.with_conditions.contains(name) || own.iter().any(has_it)
        };
        let has_default = settings.with_conditions.iter().any(|name| name == "*");
        let is_wanted = |pair: &&[String; 2]| {
            !(pair.iter().any(is_named) || has_default && self.pairs_are_hints)
        };
        let declared = self.pairs.iter().filter(is_wanted).cloned();
        own.iter()
            .cloned()
            .chain(declared.map(Periodic::Declared))
            .collect()
    }

    pub fn partner(&self, name: &str) -> Option<&String> {
        let side = |pair: &[String; 2]| pair.iter().position(|own| own == name);
        self.pairs
            .iter()
            .find_map(|pair| Some(&pair[1 - side(pair)?]))
    }
}
