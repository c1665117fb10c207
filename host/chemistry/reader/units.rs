//! Units: the defaults that a `units` entry sets, and those written after a number.

use eider_chemistry::ATMOSPHERE;
use eider_core::thermo::GAS_CONSTANT;

use super::yaml::Node;
use crate::error::Result;

/// Per kmol.
const AVOGADRO: f64 = 6.022_140_76e26;
const ELECTRON_VOLT: f64 = 1.602_176_634e-19;

/// The powers of mass, length, time, temperature and quantity.
type Dimension = [f64; 5];
const MASS: Dimension = [1.0, 0.0, 0.0, 0.0, 0.0];
const LENGTH: Dimension = [0.0, 1.0, 0.0, 0.0, 0.0];
const TIME: Dimension = [0.0, 0.0, 1.0, 0.0, 0.0];
const TEMPERATURE: Dimension = [0.0, 0.0, 0.0, 1.0, 0.0];
const QUANTITY: Dimension = [0.0, 0.0, 0.0, 0.0, 1.0];
const VOLUME: Dimension = [0.0, 3.0, 0.0, 0.0, 0.0];
const FORCE: Dimension = [1.0, 1.0, -2.0, 0.0, 0.0];
const PRESSURE: Dimension = [1.0, -1.0, -2.0, 0.0, 0.0];
const ENERGY: Dimension = [1.0, 2.0, -2.0, 0.0, 0.0];
const MOLAR_ENERGY: Dimension = [1.0, 2.0, -2.0, 0.0, -1.0];
const MOLAR_ENTROPY: Dimension = [1.0, 2.0, -2.0, -1.0, -1.0];

#[rustfmt::skip]
const NAMED: [(&[&str], f64, Dimension); 23] = [
    (&["1"], 1.0, [0.0; 5]), (&["g"], 1e-3, MASS), (&["K"], 1.0, TEMPERATURE),
    (&["m"], 1.0, LENGTH), (&["micron"], 1e-6, LENGTH), (&["angstrom", "Å"], 1e-10, LENGTH),
    (&["s"], 1.0, TIME), (&["min"], 60.0, TIME), (&["hr"], 3600.0, TIME),
    (&["mol", "gmol", "mole"], 1e-3, QUANTITY), (&["molec"], 1.0 / AVOGADRO, QUANTITY),
    (&["liter", "L", "l"], 1e-3, VOLUME), (&["cc"], 1e-6, VOLUME), (&["m³"], 1.0, VOLUME),
    (&["N"], 1.0, FORCE), (&["dyn"], 1e-5, FORCE),
    (&["Pa"], 1.0, PRESSURE), (&["atm"], ATMOSPHERE, PRESSURE), (&["bar"], 1e5, PRESSURE),
    (&["J"], 1.0, ENERGY), (&["cal"], 4.184, ENERGY), (&["erg"], 1e-7, ENERGY), (&["eV"], ELECTRON_VOLT, ENERGY),
];
#[rustfmt::skip]
const PREFIXES: [(&str, f64); 20] = [
    ("", 1.0), ("Y", 1e24), ("Z", 1e21), ("E", 1e18), ("P", 1e15), ("T", 1e12), ("G", 1e9), ("M", 1e6), ("k", 1e3),
    ("h", 1e2), ("d", 1e-1), ("c", 1e-2), ("m", 1e-3), ("u", 1e-6), ("n", 1e-9), ("p", 1e-12), ("f", 1e-15),
    ("a", 1e-18), ("z", 1e-21), ("y", 1e-24),
];

#[derive(Clone, Copy)]
struct Unit {
    /// In SI with kmol.
    size: f64,
    dimension: Dimension,
}

impl Unit {
    /// Reads a product such as `cm^3/mol/s`.
    fn parse(text: &str) -> Option<Self> {
        let (mut unit, mut sign) = (
            Self {
                size: 1.0,
                dimension: [0.0; 5],
            },
            1.0,
        );
        for part in text.split_inclusive(['*', '/']) {
            let factor = part.trim_end_matches(['*', '/']);
            let (name, power) = factor.split_once('^').unwrap_or((factor, "1"));
            // Cantera also reads `/s`.
            let name = if part == "/" { "1" } else { name.trim() };
            let (named, power) = (
                Self::named(name)?,
                sign * crate::input::number(power.trim())?,
            );
            unit.size *= libm::pow(named.size, power);
            unit.dimension =
                std::array::from_fn(|base| unit.dimension[base] + power * named.dimension[base]);
            sign = if part.ends_with('/') { -1.0 } else { 1.0 };
        }
        Some(unit).filter(|unit| unit.size.is_normal() && !text.ends_with(['*', '/']))
    }

    fn named(name: &str) -> Option<Self> {
        PREFIXES.iter().find_map(|(prefix, multiple)| {
            let stem = name.strip_prefix(prefix)?;
            let &(_, size, dimension) = NAMED.iter().find(|(names, ..)| names.contains(&stem))?;
            Some(Self {
                size: multiple * size,
                dimension,
            })
        })
    }

    fn size_as(self, dimension: Dimension) -> Option<f64> {
        let fits = self
            .dimension
            .iter()
            .zip(dimension)
            .all(|(own, wanted)| (own - wanted).abs() < 1e-9);
        fits.then_some(self.size)
    }

    /// In K, of an activation energy.
    fn activation_size(self) -> Option<f64> {
        let molar = self
            .size_as(MOLAR_ENERGY)
            .or(self.size_as(ENERGY).map(|size| size * AVOGADRO));
        molar
            .map(|size| size / GAS_CONSTANT)
            .or(self.size_as(TEMPERATURE))
    }
}

/// The sizes of the units that bare numbers are in.
#[derive(Clone, Copy)]
pub struct Units {
    length: f64,
    time: f64,
    quantity: f64,
    energy: f64,
    pressure: f64,
    /// In K. Without it, activation energies are in energy over quantity.
    activation: Option<f64>,
}

impl Units {
    pub const SI: Self = Self {
        length: 1.0,
        time: 1.0,
        quantity: 1.0,
        energy: 1.0,
        pressure: 1.0,
        activation: None,
    };

    /// These units, with the changes that an entry's own `units` make.
    pub fn within(mut self, entry: &Node) -> Result<Self> {
        let Some(block) = entry.get("units") else {
            return Ok(self);
        };
        let keys = [
            "length",
            "time",
            "quantity",
            "energy",
            "pressure",
            "activation-energy",
            "mass",
            "temperature",
            "current",
        ];
        block.expect_keys("\"units\"", &keys)?;
        for (key, value) in block.entries()? {
            let (key, unit) = (key.text()?, Unit::parse(value.text()?));
            let wrong = || value.is_not(&format!("a unit of {key}"));
            let size = |dimension| {
                unit.and_then(|unit| unit.size_as(dimension))
                    .ok_or_else(wrong)
            };
            match key {
                "length" => self.length = size(LENGTH)?,
                "time" => self.time = size(TIME)?,
                "quantity" => self.quantity = size(QUANTITY)?,
                "energy" => self.energy = size(ENERGY)?,
                "pressure" => self.pressure = size(PRESSURE)?,
                "activation-energy" => {
                    self.activation = Some(unit.and_then(Unit::activation_size).ok_or_else(wrong)?)
                }
                // Nothing that is read has a mass or a current in its unit.
                "mass" => drop(size(MASS)?),
                "temperature" if size(TEMPERATURE)? != 1.0 => return Err(value.is_not("K")),
                _ => {}
            }
        }
        Ok(self)
    }

    pub fn temperature(&self, node: &Node) -> Result<f64> {
        convert(node, 1.0, "K", |unit| unit.size_as(TEMPERATURE))
    }

    pub fn pressure(&self, node: &Node) -> Result<f64> {
        let pressure = convert(node, self.pressure, "Pa or atm", |unit| {
            unit.size_as(PRESSURE)
        })?;
        if pressure.is_normal() && pressure > 0.0 {
            Ok(pressure)
        } else {
            Err(node.is_not("a positive pressure"))
        }
    }

    pub fn molar_energy(&self, node: &Node) -> Result<f64> {
        convert(node, self.energy / self.quantity, "kJ/mol", |unit| {
            unit.size_as(MOLAR_ENERGY)
        })
    }

    pub fn molar_entropy(&self, node: &Node) -> Result<f64> {
        convert(node, self.energy / self.quantity, "J/mol/K", |unit| {
            unit.size_as(MOLAR_ENTROPY)
        })
    }

    pub fn activation_temperature(&self, node: &Node) -> Result<f64> {
        let size = self
            .activation
            .unwrap_or(self.energy / self.quantity / GAS_CONSTANT);
        convert(node, size, "cal/mol, eV or K", Unit::activation_size)
    }

    /// The size of the unit of a rate constant that multiplies this many concentrations.
    pub fn rate_size(&self, order: f64) -> f64 {
        libm::pow(
            self.length * self.length * self.length / self.quantity,
            order - 1.0,
        ) / self.time
    }

    pub fn rate_constant(&self, node: &Node, order: f64) -> Result<f64> {
        let power = order - 1.0;
        let example = if power == 0.0 {
            "1/s".into()
        } else {
            format!("cm^{}/mol^{}/s", (3.0 * power) as f32, power as f32)
        };
        convert(node, self.rate_size(order), &example, |unit| {
            unit.size_as([0.0, 3.0 * power, -1.0, 0.0, -power])
        })
    }
}

fn convert(
    node: &Node,
    default: f64,
    example: &str,
    size: impl Fn(Unit) -> Option<f64>,
) -> Result<f64> {
    let inline = node
        .as_text()
        .and_then(|text| text.split_once(char::is_whitespace));
    let value = match inline
        .and_then(|(number, unit)| Some((crate::input::number(number)?, unit.trim())))
    {
        None => node.number()? * default,
        Some((number, unit)) => {
            let wrong = || {
                node.error(format!("the unit of {node} is unknown or does not fit"))
                    .help(format!("use a unit like {example}"))
            };
            number * Unit::parse(unit).and_then(size).ok_or_else(wrong)?
        }
    };
    if value.is_finite() {
        Ok(value)
    } else {
        Err(node.error(format!("{node} is too large in SI units")))
    }
}
