//! The arguments that give a mechanism and a state of its gas.

use std::path::PathBuf;

use super::note;
use super::numbers::{Parsed, finite, within};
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
        let (option, list) = match (&self.mole_fractions, &self.mass_fractions) {
            (Some(list), _) => ("--X", list),
            (None, Some(list)) => ("--Y", list),
            (None, None) => {
                return Err(Error::input("the composition is missing")
                    .help("add --X or --Y, as in --X \"H2:2,O2:1\""));
            }
        };
        let mut shares = amounts(list, mechanism).map_err(|error| error.at(option))?;
        if shares.iter().any(|&share| share < 0.0) {
            return Err(Error::input("a fraction is negative")
                .at(option)
                .help("give zero, or leave the species out"));
        }
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        Ok(if self.mole_fractions.is_some() {
            mechanism.mass_fractions(&shares)
        } else {
            shares
        })
    }
}

/// Each species' amount in a list such as `H2:2, O2:1`. A name may hold a comma.
pub fn amounts(list: &str, mechanism: &Mechanism) -> Result<Vec<f64>> {
    let is_separator = |letter: char| letter == ',' || letter == ';' || letter.is_whitespace();
    let malformed =
        |message: String| Error::input(message).help("write the list like \"H2:2,O2:1,N2:3.76\"");
    let (mut amounts, mut rest) = (
        vec![None; mechanism.species_count()],
        list.trim_matches(is_separator),
    );
    while !rest.is_empty() {
        let (name, after) = rest
            .split_once(':')
            .ok_or_else(|| malformed(format!("\"{rest}\" has no amount")))?;
        let (name, after) = (name.trim(), after.trim_start());
        let (text, after) = after.split_once(is_separator).unwrap_or((after, ""));
        let amount = finite(text)
            .map_err(|_| malformed(format!("the amount of {name}, \"{text}\", is not a number")))?;
        if amounts[mechanism.species_index(name)?]
            .replace(amount)
            .is_some()
        {
            return Err(malformed(format!("{name} is given twice")));
        }
        rest = after.trim_start_matches(is_separator);
    }
    let total: f64 = amounts.iter().flatten().sum();
    if !(total.is_normal() && total > 0.0) {
        return Err(malformed(format!("the amounts sum to {}", total + 0.0)));
    }
    Ok(amounts.into_iter().map(Option::unwrap_or_default).collect())
}

fn temperature(text: &str) -> Parsed {
    within(text, 1.0, 1e5)
}

pub fn pressure(text: &str) -> Parsed {
    within(text, 1e-20, 1e20)
}
