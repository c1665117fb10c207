//! The Soret effect, by which light species diffuse towards hot gas.
//!
//! It has kernels of its own, so that a case without it pays nothing.

use eider_core::math::{dot, fma, max, min, scale};
use eider_core::parallel::{Team, View};
use eider_layout::mixture::row;

use super::Mixture;
use super::diffusion::Coefficients;
use crate::Flow;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SoretArguments {
    pub flow: Flow,
    /// By species, then reconstructed cell: the thermal diffusion coefficients. Scratch as long follows them.
    pub coefficients: View<f64>,
}

/// It follows the other coefficients.
#[inline(always)]
pub fn find_soret_coefficients(arguments: &SoretArguments, team: Team) {
    let flow = &arguments.flow;
    let Some(clock) = flow.state.running_clock() else {
        return;
    };
    let (cells, species) = (flow.mesh.cells.reconstructed, flow.state.species);
    for cell in team.items(cells) {
        let gas = (flow.state).mixture_state(flow.state.input_level(&clock), cell);
        let (rows, factor) = (
            arguments.coefficients.from(cell),
            Coefficients::new(flow, cell).thickening(),
        );
        flow.model.mixture.transport.thermal_diffusion(
            gas.get(row::TEMPERATURE),
            |index| gas.fraction(index),
            (rows.from(species * cells), cells),
            |index, coefficient| rows.set(index * cells, factor * coefficient),
        );
    }
}

/// It follows the fluxes between cells.
#[inline(always)]
pub fn add_soret_fluxes<const D: usize>(arguments: &SoretArguments, team: Team) {
    let (flow, faces) = (&arguments.flow, &arguments.flow.mesh.faces);
    let Some(clock) = flow.state.running_clock() else {
        return;
    };
    let (thermo, level) = (&flow.model.mixture.thermo, flow.state.input_level(&clock));
    for face in team.items(faces.with_flux) {
        let [left, right] = faces.cells.get(face);
        let cells = [left as usize, right as usize];
        let gases = [
            flow.state.mixture_state(level, cells[0]),
            flow.state.mixture_state(level, cells[1]),
        ];
        let (from, to) = (
            flow.viscous_states.get::<D>(cells[0]),
            flow.viscous_states.get::<D>(cells[1]),
        );
        let area = faces.area::<D>(face, 0);
        let middle = (from.midway_to(&to)).corrected(&from, &to, faces.centroid_offset(face), area);
        let drive = -dot(middle.rt_gradient, area) / middle.rt;
        // A coefficient is in proportion to its species, so this bound draws on no cell that has none.
        let drift = |species: usize| {
            let rows = (arguments.coefficients).from(species * flow.mesh.cells.reconstructed);
            let [left, right] = scale(drive, [rows.get(cells[0]), rows.get(cells[1])]);
            min(
                max(0.5 * (left + right), -2.0 * right.abs()),
                2.0 * left.abs(),
            )
        };
        let mut net = 0.0;
        for species in 0..thermo.species() {
            net += drift(species);
        }
        // A flow of the whole gas makes up for that.
        let donor = if net < 0.0 { gases[0] } else { gases[1] };
        let (enthalpies, mut energy) = (thermo.enthalpies(middle.rt), 0.0);
        for species in 0..thermo.species() {
            let (row, mass) = (
                Mixture::first_species_flux(D) + species,
                fma(-net, donor.fraction(species), drift(species)),
            );
            flow.set_flux_row(row, face, flow.flux(row, face) + mass);
            energy = fma(enthalpies.of(species), mass, energy);
            for side in 0..2 {
                if flow.model.mixture.is_double_flux {
                    let neutral = flow.neutral_enthalpy(gases[side], species);
                    let own = (enthalpies.of(species) - neutral) * mass;
                    flow.add_to_own_energy::<D>(face, side, own);
                }
            }
        }
        flow.set_flux_row(D + 1, face, flow.flux(D + 1, face) + energy);
    }
}
