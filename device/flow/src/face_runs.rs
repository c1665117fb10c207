//! Interior fluxes on a CPU, which lines up the points of a run of faces to solve them in vectors.
//!
//! Each face sees the operations of [`super::face_flux`] on a GPU, in the same order.

use core::ops::Range;

use eider_core::clock::Clock;
use eider_core::gas::{Conserved, Gas, MAX_VARIABLES};
use eider_core::geometry::FaceRule;
use eider_core::math::fma;
use eider_core::parallel::GROUPS;
use eider_layout::arrays::States;
use eider_layout::shocks::is_in_shock;

use crate::Flow;
use crate::face::{Face, riemann};
use crate::face_flux::FluxArguments;
use crate::flux::Flux;
use crate::safeguard::Jump;

const RUN: usize = 8;
const MOST_POINTS: usize = RUN * FaceRule::MAX_POINTS;

type Row = [f64; MOST_POINTS];

/// Riemann problems, with each of their numbers in a row of its own.
#[repr(C, align(64))]
struct Problems<const D: usize> {
    sides: [[Row; MAX_VARIABLES]; 2],
    normals: [Row; D],
    /// How much of the low-Mach correction to make.
    corrections: Row,
    /// 1 where the safeguard adds a jump, and that jump's pressure, temperature and velocity.
    is_widened: Row,
    additions: [Row; MAX_VARIABLES],
    areas: Row,
    fluxes: [Row; MAX_VARIABLES],
}

impl<const D: usize> Problems<D> {
    #[inline(always)]
    fn set(&mut self, place: usize, face: &Face<D>, states: [Conserved<D>; 2], low_mach: bool) {
        for side in 0..2 {
            for variable in 0..D + 2 {
                self.sides[side][variable][place] = states[side][variable];
            }
        }
        for axis in 0..D {
            self.normals[axis][place] = face.normal[axis];
        }
        self.corrections[place] = face.correction(low_mach);
        self.is_widened[place] = f64::from(face.addition.is_some());
        if let Some(jump) = face.addition {
            (self.additions[0][place], self.additions[1][place]) =
                (jump.pressure, jump.temperature);
            for axis in 0..D {
                self.additions[2 + axis][place] = jump.velocity[axis];
            }
        }
        self.areas[place] = face.point_area;
    }

    /// Rounding the count up costs less than finishing one by one.
    #[inline(always)]
    fn solve<const ARE_SPECIAL: bool>(&mut self, count: usize, flux: Flux, gas: Gas) {
        for place in 0..count.next_multiple_of(RUN).min(MOST_POINTS) {
            let [left, right] = &self.sides;
            let plain = [
                gas.primitive(Conserved::from_fn(|variable| left[variable][place])),
                gas.primitive(Conserved::from_fn(|variable| right[variable][place])),
            ];
            let addition = Jump {
                pressure: self.additions[0][place],
                temperature: self.additions[1][place],
                velocity: core::array::from_fn(|axis| self.additions[2 + axis][place]),
            };
            let widened = addition.widen(plain);
            let [left, right] = if ARE_SPECIAL && self.is_widened[place] > 0.0 {
                widened
            } else {
                plain
            };
            let found = riemann::<D>(
                flux,
                gas,
                left,
                right,
                core::array::from_fn(|axis| self.normals[axis][place]),
                self.corrections[place],
            );
            for variable in 0..D + 2 {
                self.fluxes[variable][place] = found[variable];
            }
        }
    }
}

/// Takes the faces at some places of a list, which has only special ones or else all.
#[inline(always)]
pub(super) fn integrate<const D: usize, const ARE_SPECIAL: bool>(
    arguments: &FluxArguments,
    flux: Flux,
    clock: &Clock,
    means: States,
    places: Range<usize>,
    face_at: impl Fn(usize) -> Option<usize>,
) {
    let (flow, gas) = (&arguments.flow, arguments.flow.state.gas);
    let mut problems = Problems::<D> {
        sides: [[[1.0; MOST_POINTS]; MAX_VARIABLES]; 2],
        normals: [[0.0; MOST_POINTS]; D],
        corrections: [0.0; MOST_POINTS],
        is_widened: [0.0; MOST_POINTS],
        additions: [[0.0; MOST_POINTS]; MAX_VARIABLES],
        areas: [0.0; MOST_POINTS],
        fluxes: [[0.0; MOST_POINTS]; MAX_VARIABLES],
    };
    for first in places.clone().step_by(RUN) {
        let (mut totals, mut diffused) = ([Conserved::<D>::ZERO; RUN], [Conserved::ZERO; RUN]);
        let (mut taken, mut ends, mut count) = ([None; RUN], [0; RUN], 0);
        for (item, place) in (first..places.end.min(first + RUN)).enumerate() {
            let Some(index) = face_at(place) else {
                continue;
            };
            prefetch::<D>(flow, index + RUN);
            let mut face = Face::<D>::new(flow, clock, means, index, flux, true);
            let is_shocked = flow.ratios_beside(index).into_iter().any(is_in_shock);
            if ARE_SPECIAL {
                face.find_addition(clock, arguments.low_mach);
            } else if is_shocked || face.is_guarded() {
                continue;
            } else {
                face = face.out_of_shock();
            }
            if face.is_riemann() && !is_shocked {
                for point in 0..face.rule.point_count() {
                    let states = face.visit_conserved(point);
                    problems.set(count, &face, states, arguments.low_mach);
                    count += 1;
                }
            } else {
                totals[item] = face.special_integral(clock, arguments.low_mach);
            }
            (taken[item], ends[item]) = (Some(index), count);
            if flow.model.transport.is_viscous {
                diffused[item] = face.diffusion();
            }
        }
        problems.solve::<ARE_SPECIAL>(count, flux, gas);
        let mut start = 0;
        for item in 0..RUN {
            let Some(index) = taken[item] else {
                continue;
            };
            // A point's variables together would be a vector gather, which some processors do very slowly.
            let mut total = Conserved::from_fn(|variable| {
                let places = start..ends[item];
                let points = problems.areas[places.clone()]
                    .iter()
                    .zip(&problems.fluxes[variable][places]);
                points.fold(totals[item][variable], |sum, (&area, &found)| {
                    fma(area, found, sum)
                })
            });
            start = ends[item];
            if flow.model.transport.is_viscous {
                total = total.add_scaled(1.0, diffused[item]);
            }
            flow.set_flux(index, total);
        }
    }
}

/// Each cache line of face states serves a batch, so only a face that begins on another asks for them.
#[inline(always)]
fn prefetch<const D: usize>(flow: &Flow, face: usize) {
    if face >= flow.mesh.faces.with_flux || flow.mesh.order == 1 {
        return;
    }
    let (batch_slots, before) = (
        flow.mesh.faces.batch_slots.get(face),
        flow.mesh.faces.batch_slots.get(face - 1),
    );
    let (maps, maps_before) = (
        flow.mesh.faces.points.get(face),
        flow.mesh.faces.points.get(face - 1),
    );
    for side in 0..2 {
        let (batch_slot, map) = (batch_slots[side] as usize, maps[side]);
        if batch_slot / GROUPS != before[side] as usize / GROUPS
            || map.point(0) != maps_before[side].point(0)
        {
            for index in 0..map.rule::<D>(flow.mesh.order).point_count() {
                flow.state
                    .face_states
                    .prefetch::<D>(batch_slot, map.point(index)..map.point(index) + 1);
            }
        }
    }
}
