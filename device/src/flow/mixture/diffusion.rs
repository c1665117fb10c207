//! The transport coefficients of a mixture's cells, and what diffuses through their faces.

use super::{Makeup, Mixture, row};
use crate::flow::storage::Flow;
use crate::flow::subgrid;
use crate::flow::transport::Diffusion;
use crate::math::{add, add_scaled, dot, fma, max, min, scale};
use crate::parallel::View;

/// One cell's: its fastest diffusivity, the pace of its reactions, each species' rho D, and the
/// gradient of each fraction.
#[derive(Clone, Copy)]
pub(super) struct Coefficients {
    values: View<f64>,
    stride: usize,
    species: usize,
}

impl Coefficients {
    const FASTEST: usize = 0;
    const PACE: usize = 1;
    pub const FIXED_ROWS: usize = 2;

    #[inline(always)]
    pub fn new(flow: &Flow, cell: usize) -> Self {
        Self {
            values: flow.mixture.coefficients.from(cell),
            stride: flow.cells.reconstructed,
            species: flow.mixture.species(),
        }
    }

    #[inline(always)]
    fn get(self, row: usize) -> f64 {
        self.values.get(row * self.stride)
    }

    #[inline(always)]
    fn set(self, row: usize, value: f64) {
        self.values.set(row * self.stride, value);
    }

    /// The time that a cell reacts for in unit time.
    #[inline(always)]
    pub fn pace(self) -> f64 {
        self.get(Self::PACE)
    }

    #[inline(always)]
    fn gradient<const D: usize>(self, species: usize) -> [f64; D] {
        core::array::from_fn(|axis| self.get(Self::FIXED_ROWS + self.species + species * D + axis))
    }

    #[inline(always)]
    pub fn set_gradient<const D: usize>(self, species: usize, gradient: [f64; D]) {
        for axis in 0..D {
            self.set(
                Self::FIXED_ROWS + self.species + species * D + axis,
                gradient[axis],
            );
        }
    }
}

impl Flow {
    /// Of momentum, heat or any species.
    #[inline(always)]
    pub(in crate::flow) fn fastest_mixed_diffusivity(&self, cell: usize) -> f64 {
        Coefficients::new(self, cell).get(Coefficients::FASTEST)
    }
}

/// Makes a cell's [`Diffusion`], which has only its eddy viscosity, that of the mixture. Its warmth
/// becomes the temperature itself. The gradients of the fractions must be known.
#[inline(always)]
pub(super) fn find_coefficients<const D: usize>(
    flow: &Flow,
    makeup: Makeup,
    cell: usize,
    density: f64,
    width: f64,
) {
    let (mixture, own, stand_in) = (
        &flow.mixture,
        Coefficients::new(flow, cell),
        flow.diffusions.get::<D>(cell),
    );
    let (temperature, gas, eddy_viscosity) = (
        makeup.get(row::TEMPERATURE),
        makeup.gas(),
        stand_in.viscosity,
    );
    let (mut gas_constant, mut constant_gradient) = (0.0, [0.0; D]);
    for species in 0..mixture.species() {
        let constant = mixture.thermo.gas_constants.get(species);
        gas_constant = fma(constant, makeup.fraction(species), gas_constant);
        constant_gradient = add_scaled(constant_gradient, constant, own.gradient(species));
    }
    let cv = gas_constant * gas.energy_per_pressure;
    let factors = mixture
        .thickening
        .factors(temperature, width, eddy_viscosity / density);
    let eddy_diffusivity = factors.subgrid * eddy_viscosity * (1.0 / subgrid::PRANDTL);
    let mut fastest = 0.0;
    let mut keep = |species: usize, molecular: f64| {
        let diffusivity = fma(factors.diffusion, molecular, eddy_diffusivity);
        own.set(Coefficients::FIXED_ROWS + species, diffusivity);
        fastest = max(diffusivity, fastest);
    };
    let conduction = mixture.transport.mixture_averaged(
        temperature,
        |species| makeup.fraction(species),
        |species, molecular| {
            if !mixture.is_unity_lewis {
                keep(species, molecular);
            }
        },
    );
    for species in 0..if mixture.is_unity_lewis {
        mixture.species()
    } else {
        0
    } {
        keep(species, conduction.unity_lewis_diffusivity(gas.gamma * cv));
    }
    let diffusion = Diffusion {
        warmth: temperature,
        warmth_gradient: scale(
            1.0 / gas_constant,
            add_scaled(stand_in.warmth_gradient, -temperature, constant_gradient),
        ),
        viscosity: conduction.viscosity + eddy_viscosity,
        conductivity: fma(
            factors.diffusion,
            conduction.conductivity,
            gas.gamma * cv * eddy_diffusivity,
        ),
        ..stand_in
    };
    flow.diffusions.set(cell, &diffusion);
    own.set(
        Coefficients::FASTEST,
        max(
            max(4.0 / 3.0 * diffusion.viscosity, diffusion.conductivity / cv),
            fastest,
        ) / density,
    );
    own.set(Coefficients::PACE, factors.reaction);
}

/// Adds to an interior face's fluxes of species what diffuses, and gives the energy that goes with
/// it as each side sees it.
#[inline(always)]
pub(super) fn diffuse_species<const D: usize>(
    flow: &Flow,
    level: usize,
    face: usize,
    area: [f64; D],
) -> [f64; 2] {
    let (thermo, [left, right]) = (&flow.mixture.thermo, flow.faces.cells.get(face));
    let makeups = [
        flow.makeup(level, left as usize),
        flow.makeup(level, right as usize),
    ];
    let (left, right, span) = (
        Coefficients::new(flow, left as usize),
        Coefficients::new(flow, right as usize),
        flow.faces.span::<D>(face),
    );
    let reach = dot(area, area) / dot(span, area);
    // A species' fraction, its rho D, and its gradient times the area, corrected as that of heat is.
    let on_face = |species: usize| {
        let (from, to, row) = (
            makeups[0].fraction(species),
            makeups[1].fraction(species),
            Coefficients::FIXED_ROWS + species,
        );
        let gradient = scale(
            0.5,
            add(left.gradient::<D>(species), right.gradient(species)),
        );
        // Bounding what a skewed face adds keeps it from drawing on a cell that has none to give.
        let (aside, most) = (
            fma(-dot(gradient, span), reach, dot(gradient, area)),
            reach * min(from, to),
        );
        let slope = fma(to - from, reach, min(max(aside, -most), most));
        (
            0.5 * (from + to),
            0.5 * (left.get(row) + right.get(row)),
            slope,
        )
    };
    let (mut constants, mut diffused) = ([0.0; 2], [0.0; 2]);
    for species in 0..thermo.species() {
        let (fraction, diffusivity, slope) = on_face(species);
        constants = add_scaled(
            constants,
            thermo.gas_constants.get(species),
            [fraction, slope],
        );
        diffused = add_scaled(diffused, diffusivity, [fraction, slope]);
    }
    // W_k / W times the gradient of a mole fraction is that of Y_k, less Y_k times that of ln R.
    let growth = constants[1] / constants[0];
    let correction = fma(-growth, diffused[0], diffused[1]);

    let temperatures = [
        makeups[0].get(row::TEMPERATURE),
        makeups[1].get(row::TEMPERATURE),
    ];
    let enthalpies = thermo.enthalpies(0.5 * (temperatures[0] + temperatures[1]));
    let (is_double_flux, mut energies) = (flow.mixture.is_double_flux, [0.0; 2]);
    for species in 0..thermo.species() {
        let (fraction, diffusivity, slope) = on_face(species);
        let mass = fma(
            fraction,
            correction,
            -diffusivity * fma(-growth, fraction, slope),
        );
        let place = (Mixture::first_species_flux(D) + species) * flow.faces.count + face;
        flow.fluxes.set(place, flow.fluxes.get(place) + mass);
        let enthalpy = enthalpies.of(species);
        for side in 0..2 {
            // A side that follows its pressure leaves out what the species brings at constant pressure.
            let neutral = if is_double_flux {
                let (gas, temperature) = (makeups[side].gas(), temperatures[side]);
                thermo.enthalpies(temperature).of(species)
                    - gas.gamma
                        * gas.energy_per_pressure
                        * thermo.gas_constants.get(species)
                        * temperature
            } else {
                0.0
            };
            energies[side] = fma(enthalpy - neutral, mass, energies[side]);
        }
    }
    energies
}
