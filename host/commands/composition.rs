//! The arguments that give a mechanism and a state of its gas.

use std::path::PathBuf;

use super::note;
use super::numbers::{Parsed, within};
use crate::chemistry::Mechanism;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct Gas {
    /// A Cantera YAML file
    #[arg(value_name = "MECH")]
    mechanism: PathBuf,
    /// The phase to read [default: the file's first]
    #[arg(long, value_name = "NAME")]
    phase: Option<String>,
    /// Temperature
    #[arg(long = "T", value_name = "K", value_parser = temperature, allow_negative_numbers = true)]
    pub temperature: f64,
    /// Mole fractions, as in "H2:2,O2:1"; they are normalised
    #[arg(long = "X", value_name = "LIST", group = "composition")]
    mole_fractions: Option<String>,
    /// Mass fractions, in the same form
    #[arg(long = "Y", value_name = "LIST", group = "composition")]
    mass_fractions: Option<String>,
    /// An equivalence ratio, in place of fractions
    #[arg(long, value_name = "RATIO", group = "composition", requires_all = ["fuel", "oxidiser"], value_parser = |text: &str| within(text, 0.0, 1e30))]
    phi: Option<f64>,
    /// Its fuel, in moles, as in "CH4"
    #[arg(long, value_name = "LIST", requires = "phi")]
    fuel: Option<String>,
    /// Its oxidiser, in moles, as in "O2:1,N2:3.76"
    #[arg(long, alias = "oxidizer", value_name = "LIST", requires = "phi")]
    oxidiser: Option<String>,
}

impl Gas {
    pub fn load(&self) -> Result<Mechanism> {
        let mechanism = Mechanism::load(&self.mechanism, self.phase.as_deref())?;
        mechanism
            .notes
            .iter()
            .for_each(|text| note(format!("note: {text}")));
        Ok(mechanism)
    }

    pub fn mass_fractions(&self, mechanism: &Mechanism) -> Result<Vec<f64>> {
        let shares =
            |option: &str, list: &str| mechanism.shares(list).map_err(|error| error.at(option));
        if let (Some(phi), Some(fuel), Some(oxidiser)) = (self.phi, &self.fuel, &self.oxidiser) {
            let parts =
                mechanism.stoichiometric(shares("--fuel", fuel)?, shares("--oxidiser", oxidiser)?);
            let parts = parts.map_err(|error| error.at("--phi"))?;
            let both = parts.fuel.iter().zip(parts.oxidiser);
            let moles: Vec<_> = both.map(|(fuel, oxidiser)| phi * fuel + oxidiser).collect();
            return Ok(mechanism.mass_fractions(&moles));
        }
        let (option, list) = match (&self.mole_fractions, &self.mass_fractions) {
            (Some(list), _) => ("--X", list),
            (None, Some(list)) => ("--Y", list),
            (None, None) => {
                return Err(Error::input("the composition is missing")
                    .help("add --X or --Y, as in --X \"H2:2,O2:1\""));
            }
        };
        let mut shares = shares(option, list)?;
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        Ok(if self.mole_fractions.is_some() {
            mechanism.mass_fractions(&shares)
        } else {
            shares
        })
    }
}

fn temperature(text: &str) -> Parsed {
    within(text, 1.0, 1e5)
}

pub fn pressure(text: &str) -> Parsed {
    within(text, 1e-20, 1e20)
}
