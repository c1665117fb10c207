//! A species, as its file describes it.

use eider_core::thermo::GAS_CONSTANT;
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, PartialEq)]
pub struct Species {
    pub name: String,
    pub molar_mass: f64,
    /// How many atoms it has of each of the phase's elements.
    pub atoms: Vec<f64>,
    pub thermo: Polynomials,
    pub molecule: Option<Molecule>,
}

impl Species {
    /// In J/(kg K).
    pub fn gas_constant(&self) -> f64 {
        GAS_CONSTANT / self.molar_mass
    }
}

/// Thermo of any model, in NASA's nine coefficients and at one atmosphere.
#[derive(Clone, Debug, PartialEq)]
pub struct Polynomials {
    /// The temperatures that the fit was made for.
    pub range: [f64; 2],
    /// The highest temperature that takes each polynomial but the last.
    pub boundaries: Vec<f64>,
    pub polynomials: Vec<[f64; 9]>,
}

/// The parameters of kinetic theory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Molecule {
    /// The rotational part of cv/R: 0 for an atom, 1 if linear, else 1.5.
    pub rotational_heat: f64,
    /// In angstroms.
    pub diameter: f64,
    /// In K.
    pub well_depth: f64,
    /// In debyes.
    pub dipole: f64,
    /// In cubic angstroms.
    pub polarizability: f64,
    /// The collision number at 298 K.
    pub rotational_relaxation: f64,
}

/// Looks up species' numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Names {
    exact: FxHashMap<String, usize>,
    /// By the name in lower case, where only one species has that.
    folded: FxHashMap<String, Option<usize>>,
}

impl Names {
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let mut own = Self::default();
        for (index, name) in names.enumerate() {
            own.exact.insert(name.into(), index);
            let entry = own.folded.entry(name.to_ascii_lowercase());
            entry.and_modify(|only| *only = None).or_insert(Some(index));
        }
        own
    }

    /// The species with this name, or the only one that differs from it in case alone.
    pub fn find(&self, name: &str) -> Option<usize> {
        let exact = self.exact.get(name).copied();
        exact.or_else(|| *self.folded.get(&name.to_ascii_lowercase())?)
    }
}
