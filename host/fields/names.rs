//! The names of the fields that a case has.

use super::QUANTITIES;
use super::derived::DERIVED;

/// What a case must have for a field to mean anything.
#[derive(Clone, Copy)]
pub enum Needs {
    Nothing,
    Magnetism,
    Refinement,
    Turbulence,
    Reactions,
    Streams,
}

/// That of a cell's block.
pub const LEVEL: &str = "level";

/// The means of a flow's state, in the order of their rows.
pub const MEANS: [&str; 7] = [
    "mean_rho",
    "mean_p",
    "mean_T",
    "rms_p",
    "mean_velocity",
    "favre_velocity",
    "reynolds_stress",
];

/// What a case holds, as far as its fields depend on that.
pub struct Contents<'a> {
    pub is_magnetised: bool,
    pub is_refined: bool,
    pub is_turbulent: bool,
    pub reacts: bool,
    /// Whether it names a fuel and an oxidiser.
    pub has_streams: bool,
    pub species: Vec<&'a str>,
    pub scalars: Vec<&'a str>,
}

impl Contents<'_> {
    fn having(&self, fields: impl Iterator<Item = (&'static str, Needs)>) -> Vec<String> {
        let is_met = |&(_, needs): &(_, Needs)| match needs {
            Needs::Nothing => true,
            Needs::Magnetism => self.is_magnetised,
            Needs::Refinement => self.is_refined,
            Needs::Turbulence => self.is_turbulent,
            Needs::Reactions => self.reacts,
            Needs::Streams => self.has_streams,
        };
        fields.filter(is_met).map(|(name, _)| name.into()).collect()
    }

    fn of_state(&self) -> Vec<String> {
        let quantities = QUANTITIES
            .iter()
            .map(|quantity| (quantity.name, quantity.needs));
        self.having(quantities.chain([(LEVEL, Needs::Refinement)]))
    }

    fn of_species(&self, prefix: &str) -> Vec<String> {
        let species = self.species.iter();
        species.map(|name| format!("{prefix}{name}")).collect()
    }

    fn of_scalars(&self) -> Vec<String> {
        self.scalars.iter().map(ToString::to_string).collect()
    }

    pub fn fractions(&self) -> Vec<String> {
        self.of_species("Y_")
    }

    /// Those of a snapshot, unless the case says otherwise. One name stands for all the mass fractions.
    pub fn usual(&self, fractions: &str) -> Vec<String> {
        let fractions = Vec::from_iter((!self.species.is_empty()).then(|| fractions.into()));
        [self.of_state(), fractions, self.of_scalars()].concat()
    }

    /// All but the means. A scalar takes the place of a derived field that has its name.
    pub fn all(&self) -> Vec<String> {
        let mut derived = [self.having(DERIVED.into_iter()), self.of_species("X_")].concat();
        derived.retain(|name| !self.scalars.contains(&&**name));
        [
            self.of_state(),
            self.fractions(),
            self.of_scalars(),
            derived,
        ]
        .concat()
    }

    pub fn means(&self) -> Vec<String> {
        let transported = [self.fractions(), self.of_scalars()].concat();
        let of_transported = transported.iter().map(|name| format!("mean_{name}"));
        (MEANS.map(String::from).into_iter().chain(of_transported)).collect()
    }
}
