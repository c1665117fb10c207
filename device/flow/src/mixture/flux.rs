//! The kernels that integrate a mixture's fluxes over faces.
//!
//! The Riemann solver sees a perfect gas. Its mass flux then carries the upwind fractions
//! (Larrouturou 1991), and the energy that the perfect gas lacks.

use eider_core::gas::{Conserved, Gas, Primitive};
use eider_core::math::{add, add_scaled, dot, fma, max, quick_inverse, scale};
use eider_core::parallel::{Team, VECTOR_WIDTH, rolled};
use eider_layout::mixture::{MixtureState, row};
use eider_layout::selection::TROUBLED_VARIANCE;
use eider_layout::table::GRADIENT_ORDER;

use super::counterflow::counterflow;
use super::diffusion::diffuse_species;
use super::side::Side;
use super::{Mixture, double_flux};
use crate::Flow;
use crate::boundary::Inflow;
use crate::boundary::flux::{diffusion, sides, tempered};
use crate::face::Face;
use crate::face_flux::FluxArguments;
use crate::flux::Flux;

#[inline(always)]
pub fn mixture_flux<const D: usize>(arguments: &FluxArguments, team: Team) {
    // The rarer fluxes would take a GPU's registers from the usual ones, so those get copies without.
    let gets_copy = VECTOR_WIDTH == 1 && !arguments.flow.model.mixture.is_double_flux;
    match arguments.flux {
        Flux::Hllc if gets_copy => integrate::<D>(&known_to_be(arguments, Flux::Hllc), team),
        Flux::Hybrid if gets_copy && arguments.flow.mesh.order == GRADIENT_ORDER => {
            let mut known = known_to_be(arguments, Flux::Hybrid);
            known.flow.mesh.order = GRADIENT_ORDER;
            integrate::<D>(&known, team);
        }
        _ => integrate::<D>(arguments, team),
    }
}

#[inline(always)]
fn known_to_be(arguments: &FluxArguments, flux: Flux) -> FluxArguments {
    let mut known = FluxArguments { flux, ..*arguments };
    known.flow.model.mixture.is_double_flux = false;
    known.flow.model.mixture.smears_contacts = false;
    known
}

#[inline(always)]
fn integrate<const D: usize>(arguments: &FluxArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, means)) = flow.state.stage_input::<D>() else {
        return;
    };
    let level = flow.state.input_level(&clock);
    for index in team.backwards().items(flow.mesh.faces.with_flux) {
        let mut face = Face::<D>::new(flow, &clock, means, index, arguments.flux, true);
        let drag = face.guard(&clock, arguments.low_mach);
        let mut face_flux = FaceFlux::new(arguments, level, index);
        face_flux.add(drag);
        for point in 0..rolled(face.rule.point_count()) {
            let meeting = face_flux.visit(&mut face, point);
            face_flux.convect(&face, point, meeting, arguments.low_mach);
        }
        face_flux.add(Conserved {
            energy: face.conduction_in_shock(&clock).unwrap_or(0.0),
            ..Conserved::ZERO
        });
        if flow.model.transport.is_viscous {
            let (energy, frozen) = diffuse_species::<D>(flow, level, &face);
            face_flux.add(face.diffusion());
            face_flux.total.energy += energy;
            face_flux.frozen_energies = add(face_flux.frozen_energies, frozen);
        }
        face_flux.store(&face);
    }
}

/// No species diffuses through a boundary.
#[inline(always)]
pub fn mixture_boundary_flux<const D: usize>(arguments: &FluxArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, means)) = flow.state.stage_input::<D>() else {
        return;
    };
    for number in team.items(flow.boundaries.faces.len()) {
        let (boundary, index) = (
            flow.boundaries.faces.get(number),
            flow.mesh.faces.interior + number,
        );
        let is_closed = !boundary.properties().is_open;
        let mut face = Face::<D>::new(flow, &clock, means, index, arguments.flux, is_closed);
        let mut face_flux = FaceFlux::new(arguments, flow.state.input_level(&clock), index);
        for point in 0..rolled(face.rule.point_count()) {
            let (mut meeting, here) = (face_flux.visit(&mut face, point), boundary.at_point(point));
            let gas = Gas::new(meeting.gammas[0]);
            if boundary.properties().is_transparent {
                // The mean's temperature, with the point's composition.
                let mut mean = flow
                    .state
                    .gas
                    .primitive(means.get::<D>(face_flux.cells[0] as usize));
                mean.density *= Side::flat(flow, face_flux.mixture_states[0]).gas_constant
                    * quick_inverse(meeting.sides[0].gas_constant);
                let allowed = flow.stratification(face_flux.cells[0] as usize);
                meeting.states = [tempered(meeting.states[0], mean, allowed); 2];
            }
            meeting.states = sides(flow, gas, &clock, here, &face, meeting.states);
            // Where gas leaves by a far field or an outlet, what lies beyond is that gas.
            let is_given = boundary.properties().inflow == Inflow::Prescribed
                || dot(meeting.states[1].velocity, face.normal) < 0.0;
            if boundary.properties().brings_gas() && is_given {
                let given = flow.model.mixture.at_boundary_point(here.boundary_point);
                (meeting.sides[1], meeting.gammas[1]) =
                    (Side::flat(flow, given), given.get(row::GAMMA));
            }
            face_flux.convect(&face, point, meeting, arguments.low_mach && is_closed);
        }
        if flow.model.transport.is_viscous {
            face_flux.add(diffusion(flow, boundary, &face));
        }
        face_flux.store(&face);
    }
}

/// What has been found to cross one face.
struct FaceFlux<'a, const D: usize> {
    flow: &'a Flow,
    flux: Flux,
    level: usize,
    index: usize,
    cells: [u32; 2],
    mixture_states: [MixtureState; 2],
    total: Conserved<D>,
    /// With double flux, each side has an energy flux of its own too.
    frozen_energies: [f64; 2],
}

/// The two gases that meet at a point.
#[derive(Clone, Copy)]
struct Meeting<const D: usize> {
    states: [Primitive<D>; 2],
    sides: [Side; 2],
    gammas: [f64; 2],
}

impl<'a, const D: usize> FaceFlux<'a, D> {
    #[inline(always)]
    fn new(arguments: &'a FluxArguments, level: usize, index: usize) -> Self {
        let flow = &arguments.flow;
        let cells = flow.mesh.faces.cells.get(index);
        let mixture_states = [
            flow.state.mixture_state(level, cells[0] as usize),
            flow.state.mixture_state(level, cells[1] as usize),
        ];
        Self {
            flow,
            flux: arguments.flux,
            level,
            index,
            cells,
            mixture_states,
            total: Conserved::ZERO,
            frozen_energies: [0.0; 2],
        }
    }

    #[inline(always)]
    fn add(&mut self, flux: Conserved<D>) {
        self.total = self.total.add_scaled(1.0, flux);
        self.frozen_energies = add(self.frozen_energies, [flux.energy; 2]);
    }

    #[inline(always)]
    fn visit(&self, face: &mut Face<D>, point: usize) -> Meeting<D> {
        let (flow, mut states) = (self.flow, face.visit(point));
        let is_flat = flow.mesh.order == 1 || face.falls_back();
        let is_from_left = dot(add(states[0].velocity, states[1].velocity), face.normal) >= 0.0;
        // A central flux has no sides, so both of its states take the upwind composition.
        let first = self.side(face, point, !face.is_central() || is_from_left, is_flat);
        let mut sides = [first; 2];
        if face.is_central() {
            let molar_mass = quick_inverse(first.gas_constant);
            for side in 0..2 {
                states[side].density = self.mixture_states[side].get(row::MOLES) * molar_mass;
            }
        } else {
            sides[1] = self.side(face, point, false, is_flat);
            for side in 0..2 {
                if !is_flat {
                    let cell = self.cells[side] as usize;
                    states[side] = sides[side].state(flow, self.level, cell, states[side]);
                }
            }
        }
        Meeting {
            states: face.widen(states),
            sides,
            gammas: [
                self.mixture_states[0].get(row::GAMMA),
                self.mixture_states[1].get(row::GAMMA),
            ],
        }
    }

    #[inline(always)]
    fn side(&self, face: &Face<D>, point: usize, is_left: bool, is_flat: bool) -> Side {
        let (cell, mixture_state) = if is_left {
            (self.cells[0], self.mixture_states[0])
        } else {
            (self.cells[1], self.mixture_states[1])
        };
        if is_flat {
            Side::flat(self.flow, mixture_state)
        } else {
            Side::at_point(
                self.flow,
                mixture_state,
                cell as usize,
                face.place(is_left, point),
            )
        }
    }

    #[inline(always)]
    fn convect(&mut self, face: &Face<D>, point: usize, meeting: Meeting<D>, low_mach: bool) {
        let (mixture, area) = (&self.flow.model.mixture, face.point_area);
        let ([left, right], sides, gammas) = (meeting.states, meeting.sides, meeting.gammas);
        // Between unlike gases, high orders need the full damping of sound.
        let is_smooth = |cell: u32| {
            self.flow.mesh.order <= GRADIENT_ORDER
                || self.flow.state.variances.get(cell as usize) <= TROUBLED_VARIANCE
        };
        let low_mach = low_mach && is_smooth(self.cells[0]) && is_smooth(self.cells[1]);
        // The stiffer gas has the faster waves. With double flux, each side's own follows.
        let stiffer = Gas::new(max(gammas[0], gammas[1]));
        let (mut flux, mut frozen) = (Conserved::<D>::ZERO, [0.0; 2]);
        for solution in 0..if mixture.is_double_flux { rolled(3) } else { 1 } {
            let gas = if solution == 0 {
                stiffer
            } else {
                Gas::new(if solution == 1 { gammas[0] } else { gammas[1] })
            };
            let found = face.convection(gas, left, right, low_mach);
            let energy = double_flux::energy(found, meeting.states, flux.density);
            match solution {
                0 => flux = found,
                1 => frozen[0] = energy,
                _ => frozen[1] = energy,
            }
        }
        self.frozen_energies = add_scaled(self.frozen_energies, area, frozen);

        let (is_from_left, mass) = (flux.density >= 0.0, flux.density.abs());
        let sign = if is_from_left { 1.0 } else { -1.0 };
        let smears = mixture.smears_contacts || self.flux == Flux::RotatedHll;
        let smeared_share = if smears { 1.0 } else { face.hll_share() };
        let against = if smeared_share == 0.0 {
            0.0
        } else {
            let states = if is_from_left {
                [left, right]
            } else {
                [right, left]
            };
            smeared_share * counterflow(stiffer, states, scale(sign, face.normal), mass)
        };
        for stream in 0..if against > 0.0 { rolled(2) } else { 1 } {
            let mass = sign
                * if stream == 0 {
                    mass + against
                } else {
                    -against
                };
            let (side, state) = if is_from_left == (stream == 0) {
                (sides[0], left)
            } else {
                (sides[1], right)
            };
            let rt = if face.is_central() {
                (left.pressure + right.pressure) / (left.density + right.density)
            } else {
                state.rt()
            };
            self.carry(side, area * mass, point + stream == 0);
            let caloric = mixture
                .thermo
                .at_temperature(rt / side.gas_constant, |species| side.fraction(species));
            let lacking = fma(-stiffer.energy_per_pressure, rt, caloric.energy);
            flux.energy = fma(mass, lacking, flux.energy);
        }
        self.total = self.total.add_scaled(area, flux);
    }

    /// Adds some of one side's gas to the fluxes of species.
    #[inline(always)]
    fn carry(&self, side: Side, mass: f64, is_first: bool) {
        let flow = self.flow;
        for species in 0..flow.state.species {
            let place =
                (Mixture::first_species_flux(D) + species) * flow.mesh.faces.count + self.index;
            let before = if is_first {
                0.0
            } else {
                flow.fluxes.get(place)
            };
            flow.fluxes
                .set(place, fma(mass, side.fraction(species), before));
        }
    }

    #[inline(always)]
    fn store(&self, face: &Face<D>) {
        face.store(self.total);
        if self.flow.model.mixture.is_double_flux {
            double_flux::store(self.flow, self.level, face, self.frozen_energies);
        }
    }
}
