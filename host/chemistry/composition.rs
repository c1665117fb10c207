//! Amounts of species, from Cantera's strings or from an equivalence ratio.

use super::Mechanism;
use crate::error::{Error, Result};
use crate::input::number;

/// The molecules of O2 that an atom takes up in complete combustion, as Cantera counts them.
const OXYGEN_NEEDS: [(&str, f64); 4] = [("C", 1.0), ("S", 1.0), ("H", 0.25), ("O", -0.5)];

/// By species, in moles. The mixture at an equivalence ratio phi has `phi * fuel + oxidiser`.
#[derive(Clone, Debug)]
pub struct Stoichiometric {
    pub fuel: Vec<f64>,
    pub oxidiser: Vec<f64>,
}

impl Mechanism {
    /// Each species' amount in a list such as `H2:2, O2:1`, or in one name. A name may hold a comma.
    pub fn amounts(&self, list: &str) -> Result<Vec<f64>> {
        let is_separator = |letter: char| letter == ',' || letter == ';' || letter.is_whitespace();
        let malformed = |message: String| {
            Error::input(message).help("write the list like \"H2:2,O2:1,N2:3.76\"")
        };
        let (mut amounts, mut rest) = (
            vec![None; self.species_count()],
            list.trim_matches(is_separator),
        );
        if let Some(only) = self.names.find(rest) {
            (amounts[only], rest) = (Some(1.0), "");
        }
        while !rest.is_empty() {
            // A name may hold a colon too, but then no number follows it.
            let splits = rest.match_indices(':').map(|(at, _)| {
                let after = rest[at + 1..].trim_start();
                let (text, after) = after.split_once(is_separator).unwrap_or((after, ""));
                (rest[..at].trim(), text, after)
            });
            let is_known = |(name, text, _): &(&str, &str, &str)| {
                self.names.find(name).is_some() && number(text).is_some()
            };
            let (name, text, after) = (splits
                .clone()
                .take(2)
                .find(is_known)
                .or_else(|| splits.clone().next()))
            .ok_or_else(|| malformed(format!("\"{rest}\" has no amount")))?;
            let amount = number(text).ok_or_else(|| {
                malformed(format!("the amount of {name}, \"{text}\", is not a number"))
            })?;
            if amounts[self.species_index(name)?].replace(amount).is_some() {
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

    /// The same, none of them negative.
    pub fn shares(&self, list: &str) -> Result<Vec<f64>> {
        let shares = self.amounts(list)?;
        if shares.iter().any(|&share| share < 0.0) {
            return Err(
                Error::input("a fraction is negative").help("give zero, or leave the species out")
            );
        }
        Ok(shares)
    }

    /// The O2 that a molecule of each species takes up.
    fn oxygen_needs(&self) -> Vec<f64> {
        let need_of = |element: &String| {
            let known = OXYGEN_NEEDS
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(element));
            known.map_or(0.0, |&(_, need)| need)
        };
        let needs: Vec<_> = self.elements.iter().map(need_of).collect();
        self.species
            .iter()
            .map(|species| weighted(&species.atoms, &needs))
            .collect()
    }

    /// Bilger's (1990) of each pure species. A mixture's is their mean by mass.
    pub fn mixture_fractions(&self, streams: &Stoichiometric) -> Vec<f64> {
        let (needs, masses) = (self.oxygen_needs(), self.molar_masses());
        let [fuel, oxidiser] = [&streams.fuel, &streams.oxidiser]
            .map(|moles| weighted(moles, &needs) / weighted(moles, &masses));
        let of_species = |(need, mass): (&f64, f64)| (need / mass - oxidiser) / (fuel - oxidiser);
        needs.iter().zip(masses).map(of_species).collect()
    }

    /// Scales the moles of a fuel so that those of an oxidiser just burn it.
    pub fn stoichiometric(&self, fuel: Vec<f64>, oxidiser: Vec<f64>) -> Result<Stoichiometric> {
        let needs = self.oxygen_needs();
        let need = |moles: &[f64]| weighted(&needs, moles);
        let (needed, offered) = (need(&fuel), -need(&oxidiser));
        if !(needed > 0.0 && offered > 0.0) {
            let problem = if needed > 0.0 {
                "the oxidiser has no oxygen to spare"
            } else {
                "the fuel needs no oxygen"
            };
            return Err(Error::input(format!("there is no equivalence ratio, as {problem}"))
                .help("give them like  fuel = \"CH4\"  and  oxidiser = \"O2:1, N2:3.76\",  or give mole fractions"));
        }
        let fuel = fuel
            .iter()
            .map(|moles| moles * (offered / needed))
            .collect();
        Ok(Stoichiometric { fuel, oxidiser })
    }
}

fn weighted(values: &[f64], weights: &[f64]) -> f64 {
    values
        .iter()
        .zip(weights)
        .map(|(value, weight)| value * weight)
        .sum()
}
