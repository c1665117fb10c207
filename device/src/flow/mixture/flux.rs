//! The kernels that integrate a mixture's fluxes over faces.
//!
//! The Riemann solver sees a perfect gas. Its mass flux then carries the upwind fractions
//! (Larrouturou 1991), and the energy that the perfect gas lacks.

use super::diffusion::diffuse_species;
use super::{Makeup, Mixture, row};
use crate::flow::boundary_flux::{diffusion, sides, visit};
use crate::flow::face_flux::{Face, FluxArguments};
use crate::flow::storage::Flow;
use crate::gas::{Conserved, Gas, Primitive};
use crate::math::{add, dot, fma, max, min};
use crate::parallel::{GROUPS, Team, View, rolled};
use crate::teno::setup::GRADIENT_ORDER;

#[inline(always)]
pub fn mixture_flux<const D: usize>(arguments: &FluxArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, means)) = flow.stage_input::<D>() else {
        return;
    };
    let level = flow.input_level(&clock);
    for index in team.backwards().items(flow.faces.with_flux) {
        let mut face = Face::<D>::new(flow, &clock, means, index, arguments.flux, true);
        let mut crossing = Crossing::new(flow, level, index);
        for point in 0..rolled(face.rule.point_count()) {
            let states = face.visit(point);
            crossing.convect(&face, point, states, None, arguments.low_mach);
        }
        if flow.transport.is_viscous {
            let [left, right] = diffuse_species::<D>(flow, level, index, face.area);
            crossing.add(face.diffusion());
            crossing.total.energy += left;
            crossing.right_energy += right;
        }
        crossing.store(&face);
    }
}

/// No species diffuses through a boundary.
#[inline(always)]
pub fn mixture_boundary_flux<const D: usize>(arguments: &FluxArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, means)) = flow.stage_input::<D>() else {
        return;
    };
    for number in team.items(flow.faces.boundaries.len()) {
        let (boundary, index) = (
            flow.faces.boundaries.get(number),
            flow.faces.interior + number,
        );
        let is_closed = !boundary.kind.is_open();
        let mut face = Face::<D>::new(flow, &clock, means, index, arguments.flux, is_closed);
        let mut crossing = Crossing::new(flow, flow.input_level(&clock), index);
        for point in 0..rolled(face.rule.point_count()) {
            let states = visit(flow, means, boundary, &mut face, point);
            let here = boundary.at_point(point);
            let states = sides(flow, crossing.makeups[0].gas(), &clock, here, &face, states);
            let given = boundary
                .kind
                .brings_gas()
                .then(|| flow.mixture.at_site(here.site));
            crossing.convect(&face, point, states, given, arguments.low_mach && is_closed);
        }
        if flow.transport.is_viscous {
            crossing.add(diffusion(flow, boundary, &face));
        }
        crossing.store(&face);
    }
}

/// What has been found to cross one face.
struct Crossing<'a, const D: usize> {
    flow: &'a Flow,
    index: usize,
    cells: [u32; 2],
    makeups: [Makeup; 2],
    total: Conserved<D>,
    /// With double flux, each side has an energy flux of its own.
    right_energy: f64,
}

/// The fractions on one side of a point, before they are made to add up to 1.
#[derive(Clone, Copy)]
struct Upwind {
    makeup: Makeup,
    departures: View<f64>,
    share: f64,
}

impl Upwind {
    #[inline(always)]
    fn fraction(self, species: usize) -> f64 {
        let mean = self.makeup.fraction(species);
        if self.share > 0.0 {
            max(
                fma(self.share, self.departures.get(species * GROUPS), mean),
                0.0,
            )
        } else {
            mean
        }
    }
}

impl<'a, const D: usize> Crossing<'a, D> {
    #[inline(always)]
    fn new(flow: &'a Flow, level: usize, index: usize) -> Self {
        let cells = flow.faces.cells.get(index);
        let makeups = [
            flow.makeup(level, cells[0] as usize),
            flow.makeup(level, cells[1] as usize),
        ];
        Self {
            flow,
            index,
            cells,
            makeups,
            total: Conserved::ZERO,
            right_energy: 0.0,
        }
    }

    #[inline(always)]
    fn add(&mut self, flux: Conserved<D>) {
        self.total = self.total.add_scaled(1.0, flux);
        self.right_energy += flux.energy;
    }

    /// `given` is the gas beyond a boundary that brings its own.
    #[inline(always)]
    fn convect(
        &mut self,
        face: &Face<D>,
        point: usize,
        [left, right]: [Primitive<D>; 2],
        given: Option<Makeup>,
        low_mach: bool,
    ) {
        let (mixture, area) = (&self.flow.mixture, face.point_area);
        let gammas = [
            self.makeups[0].get(row::GAMMA),
            given.unwrap_or(self.makeups[1]).get(row::GAMMA),
        ];
        // Between unlike gases, high orders need the full damping of sound.
        let is_smooth = |cell: u32| {
            self.flow.order <= GRADIENT_ORDER || mixture.shares.get(cell as usize) > 0.0
        };
        let low_mach = low_mach && is_smooth(self.cells[0]) && is_smooth(self.cells[1]);
        // The stiffer gas has the faster waves. With double flux, each side's own follows.
        let stiffer = Gas::new(max(gammas[0], gammas[1]));
        let (mut flux, mut right_energy) = (Conserved::<D>::ZERO, 0.0);
        for solution in 0..rolled(if mixture.is_double_flux { 3 } else { 1 }) {
            let gas = if solution == 0 {
                stiffer
            } else {
                Gas::new(if solution == 1 { gammas[0] } else { gammas[1] })
            };
            let found = face.convection(gas, left, right, low_mach);
            // The kinetic energy must go with the mass that both sides agree on.
            let velocity = add(left.velocity, right.velocity);
            let energy = fma(
                0.125 * dot(velocity, velocity),
                flux.density - found.density,
                found.energy,
            );
            match solution {
                0 => flux = found,
                1 => flux.energy = energy,
                _ => right_energy = energy,
            }
        }

        let is_from_left = flux.density >= 0.0;
        let upwind = self.upwind(face, point, is_from_left, given);
        let (mut sum, mut gas_constant) = (0.0, 0.0);
        for species in 0..mixture.species() {
            let fraction = upwind.fraction(species);
            (sum, gas_constant) = (
                sum + fraction,
                fma(
                    fraction,
                    mixture.thermo.gas_constants.get(species),
                    gas_constant,
                ),
            );
        }
        let (per_sum, mass) = (1.0 / sum, area * flux.density);
        for species in 0..mixture.species() {
            let place =
                (Mixture::first_species_flux(D) + species) * self.flow.faces.count + self.index;
            let before = if point == 0 {
                0.0
            } else {
                self.flow.fluxes.get(place)
            };
            self.flow
                .fluxes
                .set(place, fma(mass, per_sum * upwind.fraction(species), before));
        }
        if !mixture.is_double_flux {
            let warmth = if face.is_central() {
                (left.pressure + right.pressure) / (left.density + right.density)
            } else if is_from_left {
                left.warmth()
            } else {
                right.warmth()
            };
            // At a sharp contact this may be far from any cell's, where the fits no longer hold.
            let (temperature, usual) = (
                warmth * sum / gas_constant,
                upwind.makeup.get(row::TEMPERATURE),
            );
            let near = min(max(temperature, 0.5 * usual), 2.0 * usual);
            let caloric = mixture
                .thermo
                .at_temperature(near, |species| per_sum * upwind.fraction(species));
            let energy = fma(caloric.cv, temperature - near, caloric.energy);
            flux.energy = fma(
                flux.density,
                fma(-stiffer.energy_per_pressure, warmth, energy),
                flux.energy,
            );
        }
        self.total = self.total.add_scaled(area, flux);
        self.right_energy = fma(area, right_energy, self.right_energy);
    }

    #[inline(always)]
    fn upwind(&self, face: &Face<D>, point: usize, is_left: bool, given: Option<Makeup>) -> Upwind {
        let flow = self.flow;
        let (cell, makeup) = if is_left {
            (self.cells[0], self.makeups[0])
        } else {
            (self.cells[1], self.makeups[1])
        };
        let flat = |makeup| Upwind {
            makeup,
            departures: View::empty(),
            share: 0.0,
        };
        match given {
            Some(given) if !is_left => flat(given),
            _ if flow.order == 1 || face.falls_back() => flat(makeup),
            _ => {
                let (seat, point) = face.place(is_left, point);
                let share = if flow.order == GRADIENT_ORDER {
                    flow.mixture.shares.get(cell as usize)
                } else {
                    1.0
                };
                Upwind {
                    makeup,
                    departures: flow.departures(seat, point),
                    share,
                }
            }
        }
    }

    #[inline(always)]
    fn store(&self, face: &Face<D>) {
        face.store(self.total);
        if self.flow.mixture.is_double_flux {
            self.flow.fluxes.set(
                (D + 2) * self.flow.faces.count + self.index,
                self.right_energy,
            );
        }
    }
}
