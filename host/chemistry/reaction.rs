//! A reaction, as its file describes it, in SI units with kmol.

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
}

/// k = `factor` T^`exponent` exp(-`activation_temperature`/T).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrhenius {
    pub factor: f64,
    pub exponent: f64,
    pub activation_temperature: f64,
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

impl Arrhenius {
    pub fn at(&self, temperature: f64) -> f64 {
        self.factor
            * libm::exp(
                self.exponent * libm::log(temperature) - self.activation_temperature / temperature,
            )
    }
}

impl Rate {
    pub fn collider(&self) -> Option<&Collider> {
        match self {
            Self::ThreeBody(_, collider) | Self::Falloff { collider, .. } => Some(collider),
            _ => None,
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
