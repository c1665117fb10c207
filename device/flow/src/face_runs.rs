//! Interior fluxes on a CPU, which lines up the points of a run of faces to solve them in vectors.
//!
//! Each face sees the operations of [`super::face_flux`] on a GPU, in the same order.

use core::ops::Range;
use eider_core::math::fma;

use eider_core::clock::Clock;
use eider_core::gas::{Conserved, Gas, MAX_VARIABLES};
use eider_core::geometry::FaceRule;

use eider_core::parallel::{GROUPS, unzip_run};
use eider_layout::arrays::States;
use eider_layout::shocks::is_in_shock;

use crate::Flow;
use crate::face::{Face, riemann};
use crate::face_flux::FluxArguments;
use crate::flux::{Flux, LowMach};
use crate::safeguard::Jump;
use crate::viscous::ViscousStates;

const RUN: usize = GROUPS;

type Row = [f64; RUN];

/// As many Riemann problems as a run has faces, with each of their numbers in a row of its own.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Problems<const D: usize> {
    sides: [[Row; MAX_VARIABLES]; 2],
    normals: [Row; D],
    /// The fields of each [`LowMach`].
    low_machs: [Row; 4],
    /// 1 where the safeguard adds a jump, and that jump's pressure, temperature and velocity.
    is_widened: Row,
    additions: [Row; MAX_VARIABLES],
    areas: Row,
    fluxes: [Row; MAX_VARIABLES],
}

impl<const D: usize> Problems<D> {
    #[inline(always)]
    fn set<const ARE_SPECIAL: bool>(
        &mut self,
        place: usize,
        face: &Face<D>,
        states: [Conserved<D>; 2],
        low_mach: bool,
    ) {
        for side in 0..2 {
            for variable in 0..D + 2 {
                self.sides[side][variable][place] = states[side][variable];
            }
        }
        for axis in 0..D {
            self.normals[axis][place] = face.normal[axis];
        }
        let (rows, low_mach) = (&mut self.low_machs, face.low_mach(low_mach));
        (rows[0][place], rows[1][place], rows[2][place]) =
            (low_mach.share, low_mach.least, low_mach.most);
        if ARE_SPECIAL {
            rows[3][place] = f64::from(low_mach.spares_shear);
            self.is_widened[place] = f64::from(face.addition.is_some());
        }
        if let Some(jump) = face.addition {
            (self.additions[0][place], self.additions[1][place]) =
                (jump.pressure, jump.temperature);
            for axis in 0..D {
                self.additions[2 + axis][place] = jump.velocity[axis];
            }
        }
        self.areas[place] = face.point_area;
    }

    #[inline(always)]
    fn solve<const ARE_SPECIAL: bool>(&mut self, flux: Flux, gas: Gas) {
        for place in 0..RUN {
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
                LowMach {
                    share: self.low_machs[0][place],
                    least: self.low_machs[1][place],
                    most: self.low_machs[2][place],
                    spares_shear: ARE_SPECIAL && self.low_machs[3][place] > 0.0,
                },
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
    let mut problems = [Problems::<D> {
        sides: [[[1.0; RUN]; MAX_VARIABLES]; 2],
        normals: [[0.0; RUN]; D],
        low_machs: [[0.0; RUN]; 4],
        is_widened: [0.0; RUN],
        additions: [[0.0; RUN]; MAX_VARIABLES],
        areas: [0.0; RUN],
        fluxes: [[0.0; RUN]; MAX_VARIABLES],
    }; FaceRule::MAX_POINTS];
    for first in places.clone().step_by(RUN) {
        let mut totals = [Conserved::<D>::ZERO; RUN];
        let (mut taken, mut ends, mut count) = ([None; RUN], [0; RUN], 0_usize);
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
                    problems[count / RUN].set::<ARE_SPECIAL>(
                        count % RUN,
                        &face,
                        states,
                        arguments.low_mach,
                    );
                    count += 1;
                }
            } else {
                totals[item] = face.special_integral(clock, arguments.low_mach);
            }
            (taken[item], ends[item]) = (Some(index), count);
        }
        let Some(&any) = taken.iter().flatten().next() else {
            continue;
        };
        let diffused = flow.model.transport.is_viscous.then(
            #[inline(always)]
            || diffusion::<D>(flow, taken.map(|index| index.unwrap_or(any))),
        );
        for problems in &mut problems[..count.div_ceil(RUN)] {
            problems.solve::<ARE_SPECIAL>(flux, gas);
        }
        let mut start = 0;
        for item in 0..RUN {
            let Some(index) = taken[item] else {
                continue;
            };
            // A point's variables together would be a vector gather, which some processors do very slowly.
            let mut total = Conserved::<D>::from_fn(|variable| {
                (start..ends[item]).fold(totals[item][variable], |sum, place| {
                    let (problems, place) = (&problems[place / RUN], place % RUN);
                    fma(problems.areas[place], problems.fluxes[variable][place], sum)
                })
            });
            start = ends[item];
            if let Some(diffused) = &diffused {
                total =
                    total.add_scaled(1.0, Conserved::from_fn(|variable| diffused[variable][item]));
            }
            flow.set_flux(index, total);
        }
    }
}

/// [`Face::diffusion`] for a run of faces, by variable.
#[inline(always)]
fn diffusion<const D: usize>(flow: &Flow, indices: [usize; RUN]) -> [[f64; RUN]; MAX_VARIABLES] {
    let (faces, mut numbers) = (
        &flow.mesh.faces,
        [[[0.0; RUN]; ViscousStates::MOST_NUMBERS]; 2],
    );
    let (mut cells, mut areas, mut offsets) = ([[0; 2]; RUN], [[0.0; RUN]; D], [[0.0; RUN]; D]);
    for item in 0..RUN {
        let (area, offset) = (
            faces.area::<D>(indices[item], 0),
            faces.centroid_offset::<D>(indices[item]),
        );
        cells[item] = faces.cells.get(indices[item]);
        for axis in 0..D {
            (areas[axis][item], offsets[axis][item]) = (area[axis], offset[axis]);
        }
    }
    for side in 0..2 {
        for pair in 0..ViscousStates::pairs_per_cell(D) {
            let mut pairs = [[0.0; 2]; RUN];
            for item in 0..RUN {
                pairs[item] = flow.viscous_states.pair(pair, cells[item][side] as usize);
            }
            // So many rows are more than a CPU follows by itself.
            flow.viscous_states
                .pairs
                .prefetch(pair * flow.viscous_states.cells + cells[0][side] as usize + 2 * GROUPS);
            [numbers[side][2 * pair], numbers[side][2 * pair + 1]] = unzip_run(pairs);
        }
    }
    let mut fluxes = [[0.0; RUN]; MAX_VARIABLES];
    for item in 0..RUN {
        let (mut sides, mut area, mut offset) =
            ([[0.0; ViscousStates::MOST_NUMBERS]; 2], [0.0; D], [0.0; D]);
        for number in 0..2 * ViscousStates::pairs_per_cell(D) {
            (sides[0][number], sides[1][number]) =
                (numbers[0][number][item], numbers[1][number][item]);
        }
        for axis in 0..D {
            (area[axis], offset[axis]) = (areas[axis][item], offsets[axis][item]);
        }
        let flux = ViscousStates::state_of::<D>(sides[0]).flux_to(
            &ViscousStates::state_of(sides[1]),
            offset,
            area,
        );
        for variable in 0..D + 2 {
            fluxes[variable][item] = flux[variable];
        }
    }
    fluxes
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
