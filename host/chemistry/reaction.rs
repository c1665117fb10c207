//! A reaction, as its file describes it, in SI units with kmol.

pub use eider_chemistry::rates::Arrhenius;

/// Species' numbers, ascending, each with an amount.
pub type Amounts = Vec<(usize, f64)>;

#[derive(Clone, Debug, PartialEq)]
pub struct Reaction {
    pub equation: String,
    pub reactants: Amounts,
    pub products: Amounts,
    /// The exponents of the forward rate.
    pub orders: Amounts,
    pub is_reversible: bool,
    pub rate: Rate,
    /// A species on both sides that Cantera takes for a third body, and leaves out of creation and
    /// destruction. Here it is one more reactant and product.
    pub named_collider: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Rate {
    Elementary(Arrhenius),
    ThreeBody(Arrhenius, Collider),
    Falloff {
        low: Arrhenius,
        high: Arrhenius,
        broadening: Broadening,
        collider: Collider,
        /// Whether the rate falls from `low` as the pressure rises, rather than rising to `high`.
        is_chemically_activated: bool,
    },
    /// Pressures, ascending, each with the terms of its rate.
    Plog(Vec<(f64, Vec<Arrhenius>)>),
    Chebyshev {
        temperatures: [f64; 2],
        pressures: [f64; 2],
        /// Of log10 k: a row for each degree in temperature.
        coefficients: Vec<Vec<f64>>,
    },
}

/// The efficiencies of the species as third bodies.
#[derive(Clone, Debug, PartialEq)]
pub struct Collider {
    pub default: f64,
    pub efficiencies: Amounts,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Broadening {
    Lindemann,
    /// A, T3, T1 and T2. A temperature of zero drops its term.
    Troe([f64; 4]),
    /// A to E.
    Sri([f64; 5]),
}

impl Reaction {
    /// Products less reactants, for each species that changes.
    pub fn changes(&self) -> Amounts {
        let consumed = self
            .reactants
            .iter()
            .map(|&(species, amount)| (species, -amount));
        let mut changes = merged(self.products.iter().copied().chain(consumed));
        changes.retain(|&(_, change)| change != 0.0);
        changes
    }
}

impl Rate {
    pub fn collider(&self) -> Option<&Collider> {
        match self {
            Self::ThreeBody(_, collider) | Self::Falloff { collider, .. } => Some(collider),
            _ => None,
        }
    }

    pub fn multiply(&mut self, factor: f64) {
        match self {
            _ if factor == 1.0 => {}
            // The other forms take logarithms or ratios of their rates.
            _ if factor == 0.0 => {
                *self = Self::Elementary(Arrhenius {
                    factor,
                    exponent: 0.0,
                    activation_temperature: 0.0,
                });
            }
            Self::Elementary(rate) | Self::ThreeBody(rate, _) => rate.factor *= factor,
            Self::Falloff { low, high, .. } => {
                (low.factor, high.factor) = (low.factor * factor, high.factor * factor)
            }
            Self::Plog(levels) => {
                let terms = levels.iter_mut().flat_map(|(_, terms)| terms);
                terms.for_each(|term| term.factor *= factor);
            }
            Self::Chebyshev { coefficients, .. } => coefficients[0][0] += libm::log10(factor),
        }
    }

    /// Cantera's name for it.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Elementary(_) => "elementary",
            Self::ThreeBody(..) => "three-body",
            Self::Falloff {
                is_chemically_activated: false,
                ..
            } => "falloff",
            Self::Falloff { .. } => "chemically-activated",
            Self::Plog(_) => "pressure-dependent-Arrhenius",
            Self::Chebyshev { .. } => "Chebyshev",
        }
    }
}

impl Collider {
    pub fn efficiency(&self, species: usize) -> f64 {
        amount_of(&self.efficiencies, species).unwrap_or(self.default)
    }
}

pub fn amount_of(amounts: &Amounts, species: usize) -> Option<f64> {
    let place = amounts
        .binary_search_by_key(&species, |&(species, _)| species)
        .ok()?;
    Some(amounts[place].1)
}

/// Sorts by species, and adds up the amounts of each.
pub fn merged(amounts: impl IntoIterator<Item = (usize, f64)>) -> Amounts {
    let mut amounts: Amounts = amounts.into_iter().collect();
    amounts.sort_by_key(|&(species, _)| species);
    let total = |same: &[(usize, f64)]| (same[0].0, same.iter().map(|(_, amount)| amount).sum());
    amounts
        .chunk_by(|first, second| first.0 == second.0)
        .map(total)
        .collect()
}
