//! Chapman-Enskog theory of dilute gases, as in chapter 12 of Kee, Coltrin and Glarborg,
//! "Chemically Reacting Flow" (2003).

use std::f64::consts::{FRAC_2_PI, PI};

use eider_core::thermo::GAS_CONSTANT;

use super::collisions::Integrals;
use crate::chemistry::species::Molecule;

const BOLTZMANN: f64 = 1.380_649e-23;
const AVOGADRO: f64 = GAS_CONSTANT / BOLTZMANN;
/// A debye squared over a cubic angstrom, in K.
const DIPOLE_ENERGY: f64 = 1e-19 / BOLTZMANN;

/// Two molecules that meet.
pub struct Encounter {
    /// In kg.
    reduced_mass: f64,
    /// In square metres.
    cross_section: f64,
    well_depth: f64,
    integrals: Integrals,
}

impl Encounter {
    /// Of two molecules, each with its molar mass.
    pub fn new(
        (first, first_mass): (Molecule, f64),
        (second, second_mass): (Molecule, f64),
    ) -> Self {
        let mut diameter = 0.5 * (first.diameter + second.diameter);
        let mut well_depth = (first.well_depth * second.well_depth).sqrt();
        let reduced_dipole =
            0.5 * first.dipole * second.dipole * DIPOLE_ENERGY / (well_depth * cube(diameter));
        if (first.dipole > 0.0) != (second.dipole > 0.0) {
            // The polar one induces a dipole in the other.
            let (polar, plain) = if first.dipole > 0.0 {
                (first, second)
            } else {
                (second, first)
            };
            let strength = polar.dipole * polar.dipole * DIPOLE_ENERGY
                / (polar.well_depth * cube(polar.diameter));
            let induction = 1.0
                + 0.25 * plain.polarizability / cube(plain.diameter)
                    * strength
                    * (polar.well_depth / plain.well_depth).sqrt();
            diameter *= libm::pow(induction, -1.0 / 6.0);
            well_depth *= induction * induction;
        }
        Self {
            reduced_mass: first_mass * second_mass / (first_mass + second_mass) / AVOGADRO,
            cross_section: PI * diameter * diameter * 1e-20,
            well_depth,
            integrals: Integrals::new(reduced_dipole),
        }
    }

    /// The pressure times the binary diffusion coefficient.
    pub fn diffusion(&self, temperature: f64) -> f64 {
        let integral = self.integrals.diffusive(temperature / self.well_depth);
        3.0 / 16.0 * (2.0 * PI * cube(BOLTZMANN * temperature) / self.reduced_mass).sqrt()
            / (self.cross_section * integral)
    }

    /// Of a pure gas.
    pub fn viscosity(&self, temperature: f64) -> f64 {
        let integral = self.integrals.viscous(temperature / self.well_depth);
        5.0 / 16.0 * (2.0 * PI * self.reduced_mass * BOLTZMANN * temperature).sqrt()
            / (self.cross_section * integral)
    }

    /// Of a pure gas with this cp/R, by Warnatz's split into translation, rotation and vibration.
    pub fn conductivity(&self, molecule: &Molecule, heat_capacity: f64, temperature: f64) -> f64 {
        let (viscosity, rotation) = (self.viscosity(temperature), molecule.rotational_heat);
        let gas_constant = BOLTZMANN / (2.0 * self.reduced_mass);
        let mobility = self.diffusion(temperature) / (gas_constant * temperature * viscosity);
        let collisions =
            molecule.rotational_relaxation * self.parker(298.0) / self.parker(temperature);
        let exchange = FRAC_2_PI * (2.5 - mobility)
            / (collisions + FRAC_2_PI * (5.0 / 3.0 * rotation + mobility));
        let translational = 2.5 * (1.5 - exchange * rotation);
        let internal = mobility * (heat_capacity - 2.5 + exchange * rotation);
        viscosity * gas_constant * (translational + internal)
    }

    /// Parker's law: the rotational collision number varies as the inverse of this.
    fn parker(&self, temperature: f64) -> f64 {
        let depth = self.well_depth / temperature;
        1.0 + PI * (PI * depth).sqrt() * (0.5 + depth) + (0.25 * PI * PI + 2.0) * depth
    }
}

fn cube(value: f64) -> f64 {
    value * value * value
}
