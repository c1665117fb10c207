//! A species, as its file describes it.

use eider_device::chemistry::GAS_CONSTANT;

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

/// The place of a name, or of the only one that differs from it in case alone.
pub fn find(names: &[impl AsRef<str>], name: &str) -> Option<usize> {
    let names = || names.iter().map(AsRef::as_ref).enumerate();
    let exact = names().find(|(_, known)| *known == name);
    let mut alike = names().filter(|(_, known)| known.eq_ignore_ascii_case(name));
    let found = exact.or_else(|| alike.next().filter(|_| alike.next().is_none()));
    found.map(|(index, _)| index)
}
