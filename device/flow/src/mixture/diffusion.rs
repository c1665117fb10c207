//! The transport coefficients of a mixture's cells, and what diffuses through their faces.

use eider_core::math::{add, add_scaled, dot, fma, max, min, multiply, quick_inverse, scale};
use eider_core::parallel::View;
use eider_layout::mixture::{MixtureState, row};

use super::Mixture;
use super::thickening::Place;
use crate::Flow;
use crate::face::Face;
use crate::subgrid;
use crate::viscous::ViscousState;

/// One cell's: its fastest diffusivity, the pace of its reactions, its thickening, each species' rho D, and the
/// gradients of the temperature and of each species' mass in a mole.
#[derive(Clone, Copy)]
pub(super) struct Coefficients {
    values: View<f64>,
    stride: usize,
    species: usize,
}

impl Coefficients {
    const FASTEST: usize = 0;
    pub const PACE: usize = 1;
    const THICKENING: usize = 2;
    pub const FIXED_ROWS: usize = 3;

    #[inline(always)]
    pub fn new(flow: &Flow, cell: usize) -> Self {
        Self {
            values: flow.model.mixture.coefficients.from(cell),
            stride: flow.mesh.cells.reconstructed,
            species: flow.state.species,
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

    /// A nearly pure gas's own diffusivity depends on the ratios of its traces, so it has no derivative.
    /// It also carries next to nothing, and may give way to any `usual` value.
    #[inline(always)]
    fn smooth_near_purity(self, mixture_state: MixtureState, usual: f64) {
        const TRACES: f64 = 1e-3;
        for species in 0..self.species {
            let (row, others) = (
                Self::FIXED_ROWS + species,
                1.0 - mixture_state.fraction(species),
            );
            if others < TRACES {
                self.set(row, fma(others / TRACES, self.get(row) - usual, usual));
            }
        }
    }

    /// The time that a cell reacts for in unit time.
    #[inline(always)]
    pub fn pace(self) -> f64 {
        self.get(Self::PACE)
    }

    /// What its molecular diffusion is multiplied by.
    #[inline(always)]
    pub fn thickening(self) -> f64 {
        self.get(Self::THICKENING)
    }

    /// Where the gradient of a mixture state's row begins. The moles have none.
    #[inline(always)]
    fn first_of<const D: usize>(self, row: usize) -> usize {
        Self::FIXED_ROWS + self.species + row.saturating_sub(row::MOLES) * D
    }

    #[inline(always)]
    pub fn gradient<const D: usize>(self, row: usize) -> [f64; D] {
        core::array::from_fn(|axis| self.get(self.first_of::<D>(row) + axis))
    }

    #[inline(always)]
    pub fn set_gradient<const D: usize>(self, row: usize, gradient: [f64; D]) {
        for axis in 0..D {
            self.set(self.first_of::<D>(row) + axis, gradient[axis]);
        }
    }
}

impl Flow {
    /// Adds what eddies carry to each species' rho D.
    #[inline(always)]
    pub(crate) fn add_to_diffusivities(&self, cell: usize, eddies: f64, density: f64) {
        /// Heat diffuses gamma times as fast at constant volume, and gamma is at most this.
        const LARGEST_GAMMA: f64 = 5.0 / 3.0;
        let own = Coefficients::new(self, cell);
        for row in Coefficients::FIXED_ROWS..Coefficients::FIXED_ROWS + self.state.species {
            own.set(row, own.get(row) + eddies);
        }
        own.set(
            Coefficients::FASTEST,
            own.get(Coefficients::FASTEST) + LARGEST_GAMMA * eddies / density,
        );
    }

    /// What unit mass of a species brings to some gas without changing its pressure.
    #[inline(always)]
    pub(crate) fn neutral_enthalpy(&self, mixture_state: MixtureState, species: usize) -> f64 {
        let (thermo, gas) = (&self.model.mixture.thermo, mixture_state.gas());
        let temperature = mixture_state.get(row::TEMPERATURE);
        thermo.enthalpies(temperature).of(species)
            - gas.gamma * gas.energy_per_pressure * thermo.gas_constants.get(species) * temperature
    }

    /// Of momentum, heat or any species.
    #[inline(always)]
    pub(crate) fn fastest_mixed_diffusivity(&self, cell: usize) -> f64 {
        Coefficients::new(self, cell).get(Coefficients::FASTEST)
    }
}

/// Makes a cell's [`ViscousState`], which has only its eddy viscosity, that of the mixture. Its R T
/// becomes the temperature itself. Its gradients must be known.
#[inline(always)]
pub(super) fn find_coefficients<const D: usize>(
    flow: &Flow,
    mixture_state: MixtureState,
    cell: usize,
    density: f64,
    width: f64,
) {
    let (mixture, own, surrogate) = (
        &flow.model.mixture,
        Coefficients::new(flow, cell),
        flow.viscous_states.get::<D>(cell),
    );
    let (temperature, gas, eddy_viscosity) = (
        mixture_state.get(row::TEMPERATURE),
        mixture_state.gas(),
        surrogate.viscosity,
    );
    let cv = gas.energy_per_pressure * quick_inverse(mixture_state.get(row::MOLAR_MASS));
    let place = Place {
        mixture_state,
        gradients: own,
        cp: gas.gamma * cv,
        width,
    };
    let factors = mixture
        .thickening
        .factors::<D>(&mixture.flame, &place, eddy_viscosity / density);
    let eddy_diffusivity = factors.subgrid * eddy_viscosity * (1.0 / subgrid::PRANDTL);
    let mut fastest = 0.0;
    let mut keep = |species: usize, molecular: f64| {
        let diffusivity = fma(factors.diffusion, molecular, eddy_diffusivity);
        own.set(Coefficients::FIXED_ROWS + species, diffusivity);
        fastest = max(diffusivity, fastest);
    };
    let conduction = mixture.transport.mixture_averaged(
        temperature,
        |species| mixture_state.fraction(species),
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
    if flow.model.is_implicit {
        let usual = fma(
            factors.diffusion,
            conduction.unity_lewis_diffusivity(gas.gamma * cv),
            eddy_diffusivity,
        );
        own.smooth_near_purity(mixture_state, usual);
    }
    let diffusion = ViscousState {
        rt: temperature,
        rt_gradient: own.gradient(row::TEMPERATURE),
        viscosity: conduction.viscosity + eddy_viscosity,
        conductivity: fma(
            factors.diffusion,
            conduction.conductivity,
            gas.gamma * cv * eddy_diffusivity,
        ),
        ..surrogate
    };
    flow.viscous_states.set(cell, &diffusion);
    own.set(
        Coefficients::FASTEST,
        max(
            max(4.0 / 3.0 * diffusion.viscosity, diffusion.conductivity / cv),
            fastest,
        ) / density,
    );
    own.set(Coefficients::PACE, factors.reaction);
    own.set(Coefficients::THICKENING, factors.diffusion);
}

/// Adds to an interior face's fluxes of species what diffuses. Gives the energy that goes with it,
/// and that which each side sees with double flux.
#[inline(always)]
pub(super) fn diffuse_species<const D: usize>(
    flow: &Flow,
    level: usize,
    face: &Face<D>,
) -> (f64, [f64; 2]) {
    let (thermo, [left, right]) = (
        &flow.model.mixture.thermo,
        flow.mesh.faces.cells.get(face.index),
    );
    let mixture_states = [
        flow.state.mixture_state(level, left as usize),
        flow.state.mixture_state(level, right as usize),
    ];
    let (left, right, centroid_offset, area) = (
        Coefficients::new(flow, left as usize),
        Coefficients::new(flow, right as usize),
        flow.mesh.faces.centroid_offset::<D>(face.index),
        face.area,
    );
    let reach = dot(area, area) / dot(centroid_offset, area);
    let molar_masses = [
        mixture_states[0].get(row::MOLAR_MASS),
        mixture_states[1].get(row::MOLAR_MASS),
    ];
    let per_mole = quick_inverse(molar_masses[0] + molar_masses[1]);
    // What diffuses down a species' mole fraction, and its part in a flow from each side.
    let on_face = |species: usize| {
        let fractions = [
            mixture_states[0].fraction(species),
            mixture_states[1].fraction(species),
        ];
        let ([from, to], row) = (multiply(fractions, molar_masses), row::FRACTIONS + species);
        let gradient = scale(0.5, add(left.gradient::<D>(row), right.gradient(row)));
        // The gradient is corrected as that of heat is. Bounding what a skewed face adds, and the
        // parts, keeps either from drawing on a cell that has none to give.
        let (aside, most) = (
            fma(-dot(gradient, centroid_offset), reach, dot(gradient, area)),
            reach * min(from, to),
        );
        let slope = fma(to - from, reach, min(max(aside, -most), most));
        let (row, middle) = (Coefficients::FIXED_ROWS + species, 0.5 * (from + to));
        (
            -(left.get(row) + right.get(row)) * per_mole * slope,
            [min(middle, 2.0 * from), min(middle, 2.0 * to)],
        )
    };
    let (mut diffused, mut totals) = (0.0, [0.0; 2]);
    for species in 0..thermo.species() {
        let (mass, parts) = on_face(species);
        (diffused, totals) = (diffused + mass, add(totals, parts));
    }
    // A flow of the whole gas makes up for the mass that has diffused.
    let is_from_left = diffused < 0.0;
    let correction = -diffused * quick_inverse(if is_from_left { totals[0] } else { totals[1] });

    let temperatures = [
        mixture_states[0].get(row::TEMPERATURE),
        mixture_states[1].get(row::TEMPERATURE),
    ];
    let enthalpies = thermo.enthalpies(0.5 * (temperatures[0] + temperatures[1]));
    let (mut energy, mut neutral) = (0.0, [0.0; 2]);
    for species in 0..thermo.species() {
        let (mass, parts) = on_face(species);
        let part = if is_from_left { parts[0] } else { parts[1] };
        let mass = fma(part, correction, mass);
        let place = (Mixture::first_species_flux(D) + species) * flow.mesh.faces.count + face.index;
        flow.fluxes.set(place, flow.fluxes.get(place) + mass);
        energy = fma(enthalpies.of(species), mass, energy);
        for side in 0..2 {
            // A side that follows its pressure leaves out what the species brings at constant pressure.
            if flow.model.mixture.is_double_flux {
                let enthalpy = flow.neutral_enthalpy(mixture_states[side], species);
                neutral[side] = fma(enthalpy, mass, neutral[side]);
            }
        }
    }
    (energy, add_scaled([energy; 2], -1.0, neutral))
}
