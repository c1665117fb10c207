//! The kernel that writes the Jacobian of a first-order scheme, to precondition the true one.
//!
//! Each owned cell has its own block, and then one for each face. Interior faces take Roe's flux with
//! its waves held fixed, and boundary faces are differenced.

use eider_core::characteristic::{Eigensystem, Waves};
use eider_core::clock::Clock;
use eider_core::gas::{Conserved, Gas, Primitive};
use eider_core::math::{add_scaled, dot, fma, length, max, normalised, scale, sqrt};
use eider_core::parallel::{Team, View, rolled};
use eider_layout::arrays::States;
use eider_layout::mesh::{CellFace, FaceFlag};

use super::NewtonArguments;
use super::equations::conserved_change;
use crate::boundary::Contact;
use crate::boundary::flux::viscous_face;
use crate::face::Face;
use crate::flux::{Flux, hll_share};
use crate::scalars::flux::turbulence_at;
use crate::turbulence::Term;

/// The relative change by which a boundary's flux is differenced.
const DIFFERENCE: f64 = 1e-7;

/// No wave is damped as if it were slower than these shares of the flow's speed and of sound's.
/// Across thin cells the first would outweigh viscosity.
const LEAST_DRIFT: f64 = 0.02;
const LEAST_SOUND: f64 = 0.05;

struct Row<'a, const D: usize> {
    arguments: &'a NewtonArguments,
    clock: Clock,
    states: States,
    cell: usize,
    gas: Gas,
    own: Primitive<D>,
    blocks: View<f64>,
}

#[inline(always)]
pub fn assemble_jacobian<const D: usize>(arguments: &NewtonArguments, team: Team) {
    let flow = &arguments.flow;
    let Some((clock, states)) = flow.state.stage_input::<D>() else {
        return;
    };
    let length = (1 + flow.mesh.cells.most_faces) * ((D + 2) * (D + 2) + flow.transported());
    for cell in team.items(flow.mesh.cells.owned) {
        let gas = flow.state.gas_in(flow.state.input_level(&clock), cell);
        let row = Row {
            arguments,
            clock,
            states,
            cell,
            gas,
            own: arguments.base::<D>(cell),
            blocks: arguments.matrix.part(cell * length, length),
        };
        row.begin();
        for number in 0..rolled(flow.mesh.cells.most_faces) {
            let face = flow.mesh.cells.face(cell, number);
            if face == CellFace::NONE {
                continue;
            } else if face.face() < flow.mesh.faces.interior {
                row.add_interior(face, row.block(1 + number));
            } else {
                row.add_boundary(face.face());
            }
        }
    }
}

#[inline(always)]
fn unit<const D: usize>(unknown: usize) -> Conserved<D> {
    Conserved::from_fn(|row| f64::from(row == unknown))
}

/// How the Euler flux through unit area changes with the first unknowns.
#[inline(always)]
fn flux_change<const D: usize>(
    gas: Gas,
    state: Primitive<D>,
    normal: [f64; D],
    unknowns: Conserved<D>,
) -> Conserved<D> {
    let (speed, pressure) = (
        dot(state.velocity, normal),
        state.pressure * unknowns.energy,
    );
    let mut carried = gas.conserved(state);
    carried.energy += state.pressure;
    let pushed = Conserved {
        density: 0.0,
        momentum: scale(pressure, normal),
        energy: speed * pressure,
    };
    pushed
        .add_scaled(speed, conserved_change(gas, state, unknowns))
        .add_scaled(sqrt(state.rt()) * dot(unknowns.momentum, normal), carried)
}

impl<const D: usize> Row<'_, D> {
    const COUPLED: usize = D + 2;

    #[inline(always)]
    fn block(&self, number: usize) -> View<f64> {
        self.blocks
            .from(number * (Self::COUPLED * Self::COUPLED + self.arguments.flow.transported()))
    }

    #[inline(always)]
    fn set_column(block: View<f64>, column: usize, values: Conserved<D>) {
        for row in 0..Self::COUPLED {
            block.set(column * Self::COUPLED + row, values[row]);
        }
    }

    #[inline(always)]
    fn add_to_own_column(&self, column: usize, factor: f64, values: Conserved<D>) {
        let before = Conserved::from_fn(|row| self.blocks.get(column * Self::COUPLED + row));
        Self::set_column(self.blocks, column, before.add_scaled(factor, values));
    }

    /// Adds what the cell loses of a transported amount for each unit that it has more.
    #[inline(always)]
    fn add_to_own_amount(&self, index: usize, loss: f64) {
        let (place, scales) = (
            Self::COUPLED * Self::COUPLED + index,
            self.arguments
                .of_cell::<D>(self.arguments.scales, self.cell),
        );
        self.blocks.set(
            place,
            fma(
                loss,
                scales.get(Self::COUPLED + index),
                self.blocks.get(place),
            ),
        );
    }

    /// Writes the terms of time and of sources.
    #[inline(always)]
    fn begin(&self) {
        let (arguments, flow) = (self.arguments, &self.arguments.flow);
        let (inertias, volume) = (
            arguments.of_cell::<D>(arguments.inertias, self.cell),
            flow.mesh.cells.volumes.get(self.cell),
        );
        let rate = arguments.control.get(0).per_step + flow.sponge_rate(self.cell);
        let inertia = |row: usize| fma(rate, volume, inertias.get(row));
        for column in 0..Self::COUPLED {
            Self::set_column(
                self.blocks,
                column,
                Conserved::ZERO.add_scaled(
                    inertia(0),
                    conserved_change(self.gas, self.own, unit(column)),
                ),
            );
        }
        if flow.mesh.is_axisymmetric::<D>() {
            // The ring's own pressure pushes outwards.
            let section: f64 = flow.mesh.sections.get(self.cell).weights.iter().sum();
            self.add_to_own_column(D + 1, -section * self.own.pressure, unit(2));
        }
        for index in 0..flow.transported() {
            let stiffness = flow.turbulence_variable(index).map_or(0.0, |variable| {
                flow.turbulence(Term::Stiffness, variable, self.cell)
            });
            self.blocks.set(Self::COUPLED * Self::COUPLED + index, 0.0);
            self.add_to_own_amount(
                index,
                fma(
                    self.own.density,
                    inertia(Self::COUPLED + index),
                    volume * stiffness,
                ),
            );
        }
    }

    #[inline(always)]
    fn add_interior(&self, face: CellFace, block: View<f64>) {
        let (arguments, flow, gas, index) =
            (self.arguments, &self.arguments.flow, self.gas, face.face());

        let other = flow.mesh.faces.cells.get(index)[1 - face.side()] as usize;
        let states = [
            self.own,
            flow.state.gas.primitive(self.states.get::<D>(other)),
        ];
        let (normal, area) = normalised(scale(-face.sign(), flow.mesh.faces.area::<D>(index, 0)));
        let mean = Primitive {
            density: 0.5 * (states[0].density + states[1].density),
            velocity: add_scaled(scale(0.5, states[0].velocity), 0.5, states[1].velocity),
            pressure: 0.5 * (states[0].pressure + states[1].pressure),
        };
        let (sound, speed) = (gas.sound_speed(mean), dot(mean.velocity, normal));
        let [left, right] = flow.ratios_beside(index);
        let smearing = if arguments.keeps_contacts {
            hll_share(if left > right { left } else { right })
        } else {
            1.0
        };
        let is_thin = flow.mesh.faces.points.get(index)[0].is(FaceFlag::Thin);
        let least = max(
            smearing * sound,
            if is_thin { 0.0 } else { LEAST_DRIFT } * length(mean.velocity),
        );
        let jump = (dot(states[0].velocity, normal) - dot(states[1].velocity, normal)).abs();
        let (acoustic, linear) = (fma(LEAST_SOUND, sound, jump), max(speed.abs(), least));
        let speeds = [
            max((speed - sound).abs(), acoustic),
            max((speed + sound).abs(), acoustic),
            linear,
            linear,
        ];
        let waves = Eigensystem::with_sound_speed(mean.density, mean.velocity, sound, normal);

        let (mut friction, mut conduction, mut reach) = (0.0, [0.0; 2], 0.0);
        if flow.model.transport.is_viscous {
            let sides = [
                flow.viscous_states.get::<D>(self.cell),
                flow.viscous_states.get::<D>(other),
            ];
            reach = flow.mesh.faces.reach::<D>(index);
            friction = 0.5 * reach * (sides[0].viscosity + sides[1].viscosity);
            conduction = scale(
                0.5 * reach * (sides[0].conductivity + sides[1].conductivity),
                [sides[0].rt, sides[1].rt],
            );
        }
        for side in 0..2 {
            let (state, sign) = (states[side], if side == 0 { 1.0 } else { -1.0 });
            for column in 0..Self::COUPLED {
                let unknowns = unit::<D>(column);

                let damping = waves.join(
                    gas,
                    Waves::ZERO.add_scaled(
                        speeds,
                        waves.split(gas, conserved_change(gas, state, unknowns)),
                    ),
                );
                let convected = flux_change(gas, state, normal, unknowns).add_scaled(sign, damping);
                let stress = scale(
                    friction * sqrt(state.rt()),
                    add_scaled(
                        unknowns.momentum,
                        dot(unknowns.momentum, normal) / 3.0,
                        normal,
                    ),
                );
                let energy = fma(
                    conduction[side],
                    unknowns.energy - unknowns.density,
                    dot(stress, mean.velocity),
                );
                let found = Conserved::ZERO
                    .add_scaled(0.5 * area, convected)
                    .add_scaled(
                        sign,
                        Conserved {
                            density: 0.0,
                            momentum: stress,
                            energy,
                        },
                    );
                if side == 0 {
                    self.add_to_own_column(column, 1.0, found)
                } else {
                    Self::set_column(block, column, found)
                }
            }
        }

        let inflow = max(face.sign() * flow.flux(0, index), 0.0);
        for amount in 0..flow.transported() {
            let diffusion = match amount.checked_sub(flow.state.species) {
                _ if !flow.model.transport.is_viscous => 0.0,
                None => conduction[0] / (gas.gamma * gas.energy_per_pressure * self.own.rt()),
                Some(scalar) => {
                    let kind = flow.model.scalars.kinds.get(scalar);
                    0.5 * reach
                        * (kind.diffusivity::<D>(flow, self.cell, scalar)
                            + kind.diffusivity::<D>(flow, other, scalar))
                }
            };
            self.add_to_own_amount(amount, inflow + diffusion);
            block.set(
                Self::COUPLED * Self::COUPLED + amount,
                -(inflow + diffusion) * flow.scale_of(&self.clock, other, amount),
            );
        }
    }

    #[inline(always)]
    fn add_boundary(&self, index: usize) {
        let (flow, own) = (&self.arguments.flow, self.own);
        let boundary = flow.boundaries.faces.get(index - flow.mesh.faces.interior);
        let (face, properties) = (
            Face::<D>::new(flow, &self.clock, self.states, index, Flux::Hllc, false),
            boundary.properties(),
        );
        let mut unchanged = Conserved::ZERO;
        // The first turn changes nothing.
        for turn in 0..rolled(1 + Self::COUPLED) {
            let change = Conserved::ZERO.add_scaled(DIFFERENCE, unit::<D>(turn.wrapping_sub(1)));
            let inside = Primitive {
                density: own.density * (1.0 + change.density),
                velocity: add_scaled(own.velocity, sqrt(own.rt()), change.momentum),
                pressure: own.pressure * (1.0 + change.energy),
            };
            let source = if properties.copies_inner_face {
                own
            } else {
                inside
            };
            let beyond = boundary.kind.exterior(&Contact {
                boundaries: &flow.boundaries,
                boundary,
                gas: self.gas,
                inside: source,
                normal: face.normal,
            });
            let mut flux = Conserved::ZERO.add_scaled(
                length(face.area),
                Flux::Hllc.solve(self.gas, inside, beyond, face.normal),
            );
            if flow.model.transport.is_viscous {
                let mut viscous = viscous_face(flow, boundary, &face);
                (viscous.cell.velocity, viscous.cell.rt) = (
                    inside.velocity,
                    viscous.cell.rt * (1.0 + change.energy - change.density),
                );
                flux = flux.add_scaled(1.0, boundary.kind.viscous_flux(&viscous));
            }
            match turn.checked_sub(1) {
                None => unchanged = flux,
                Some(column) => {
                    self.add_to_own_column(column, 1.0 / DIFFERENCE, flux.minus(unchanged))
                }
            }
        }

        let inflow = if properties.brings_gas() {
            max(-flow.flux(0, index), 0.0)
        } else {
            0.0
        };
        for amount in 0..flow.transported() {
            let conductance = flow
                .turbulence_variable(amount)
                .map_or(0.0, |variable| turbulence_at::<D>(flow, index, variable).1);
            self.add_to_own_amount(amount, inflow + conductance);
        }
    }
}
