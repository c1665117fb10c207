//! The heat that an optically thin mixture radiates.

use eider_core::exponential::polynomial;
use eider_core::gas::Conserved;
use eider_core::math::{fma, max, min};
use eider_layout::mixture::row;

use super::{SourceCell, Term};

const STEFAN_BOLTZMANN: f64 = 5.670_374_419e-8;
const ATMOSPHERE: f64 = 101_325.0;
/// The temperatures that the fits are for. Beyond them the coefficients stay as at the ends.
const RANGE: [f64; 2] = [300.0, 2500.0];

/// The gases that radiate.
pub const EMITTERS: [&str; 4] = ["H2O", "CO2", "CH4", "CO"];

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Radiation {
    /// That of the surroundings.
    pub temperature: f64,
    /// The number of each of [`EMITTERS`] among the species.
    pub species: [Option<u32>; EMITTERS.len()],
}

/// Planck's mean absorption coefficients, in 1/(m atm): the fits to RADCAL of Barlow and others (2001).
#[inline(always)]
fn absorptions(temperature: f64) -> [f64; EMITTERS.len()] {
    let kelvins = min(max(temperature, RANGE[0]), RANGE[1]);
    let (inverse, of_monoxide) = (
        1000.0 / kelvins,
        if kelvins <= 750.0 {
            [4.7869, -0.06953, 2.95775e-4, -4.25732e-7, 2.02894e-10]
        } else {
            [10.09, -0.01183, 4.7753e-6, -5.87209e-10, -2.5334e-14]
        },
    );
    let of_water = [-0.23093, -1.1239, 9.4153, -2.9988, 0.51382, -1.8684e-5];
    let of_dioxide = [18.741, -121.31, 273.5, -194.05, 56.31, -5.8169];
    let of_methane = [6.6334, -0.0035686, 1.6682e-8, 2.5611e-10, -2.6558e-14];
    [
        polynomial(of_water, inverse),
        polynomial(of_dioxide, inverse),
        polynomial(of_methane, kelvins),
        polynomial(of_monoxide, kelvins),
    ]
}

impl Term for Radiation {
    #[inline(always)]
    fn add<const D: usize>(self, at: &SourceCell<D>, mut residual: Conserved<D>) -> Conserved<D> {
        let (gas, thermo) = (
            at.flow.state.mixture_state(at.level(), at.cell),
            &at.flow.model.mixture.thermo,
        );
        let temperature = gas.get(row::TEMPERATURE);
        let (absorptions, mut per_metre) = (absorptions(temperature), 0.0);
        for emitter in 0..EMITTERS.len() {
            if let Some(species) = self.species[emitter] {
                let per_rt = gas.fraction(species as usize) * at.mean.density / ATMOSPHERE;
                let pressure = per_rt * thermo.gas_constants.get(species as usize) * temperature;
                per_metre = fma(pressure, absorptions[emitter], per_metre);
            }
        }
        let fourth_power = |value: f64| (value * value) * (value * value);
        let excess = fourth_power(temperature) - fourth_power(self.temperature);
        residual.energy -= 4.0 * STEFAN_BOLTZMANN * at.volume() * per_metre * excess;
        residual
    }

    fn changes(self, variable: usize, dimension: usize) -> bool {
        variable == dimension + 1
    }
}
