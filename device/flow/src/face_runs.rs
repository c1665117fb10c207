//! Interior fluxes on a CPU, which lines up a run of faces to solve them in vectors.
//!
//! Each face sees the operations of [`super::face_flux`] on a GPU, in the same order.

use core::array::from_fn;
use core::ops::Range;

use eider_core::clock::Clock;
use eider_core::gas::{Conserved, Gas, MAX_VARIABLES, Primitive};
use eider_core::geometry::FaceRule;
use eider_core::math::{add_products, column, normalised, set_column};
use eider_core::parallel::{GROUPS, unzip_run};
use eider_layout::arrays::States;
use eider_layout::shocks::is_in_shock;

use crate::Flow;
use crate::face::Face;
use crate::face_flux::FluxArguments;
use crate::flux::{Flux, LowMach};
use crate::safeguard::Jump;
use crate::viscous::ViscousStates;
use crate::viscous_order::{ViscousFlux, viscous_rows};

const RUN: usize = GROUPS;

/// A number for each face of a run.
type Row = [f64; RUN];
type Rows = [Row; MAX_VARIABLES];

/// The same point of each face of a run.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Point<const D: usize> {
    /// Conserved at first, and then as the solver takes them.
    sides: [Rows; 2],
    /// The area vector, and then its direction.
    normals: [Row; D],
    sizes: Row,
    weights: Row,
    fluxes: Rows,
}

/// They are apart from the [`Run`], or the compiler would fear an overlap and use no vectors.
type Points<const D: usize> = [Point<D>; FaceRule::MAX_POINTS];

#[repr(C, align(64))]
struct Run<const D: usize> {
    /// The fields of each [`LowMach`].
    low_machs: [Row; 4],
    /// 1 where the safeguard adds a jump, and that jump's pressure, temperature and velocity.
    is_widened: Row,
    additions: Rows,
    totals: Rows,
    /// How many points each face has left to solve.
    point_counts: [usize; RUN],
    /// Those that the weights belong to.
    rules: [Option<FaceRule>; RUN],
    indices: [usize; RUN],
    fall_back: [bool; RUN],
    count: usize,
}

#[inline(always)]
fn primitive_at<const D: usize>(rows: &Rows, item: usize) -> Primitive<D> {
    Primitive {
        density: rows[0][item],
        velocity: from_fn(|axis| rows[1 + axis][item]),
        pressure: rows[D + 1][item],
    }
}

impl<const D: usize> Point<D> {
    const EMPTY: Self = Self {
        sides: [[[1.0; RUN]; MAX_VARIABLES]; 2],
        normals: [[1.0; RUN]; D],
        sizes: [0.0; RUN],
        weights: [0.0; RUN],
        fluxes: [[0.0; RUN]; MAX_VARIABLES],
    };
}

impl<const D: usize> Run<D> {
    const EMPTY: Self = Self {
        low_machs: [[0.0; RUN]; 4],
        is_widened: [0.0; RUN],
        additions: [[0.0; RUN]; MAX_VARIABLES],
        totals: [[0.0; RUN]; MAX_VARIABLES],
        point_counts: [0; RUN],
        rules: [None; RUN],
        indices: [0; RUN],
        fall_back: [false; RUN],
        count: 0,
    };

    /// Adds a face that has this much of its flux already, and this many points to solve.
    #[inline(always)]
    fn push(&mut self, index: usize, total: Conserved<D>, points: usize) {
        let item = self.count % RUN;
        for variable in 0..D + 2 {
            self.totals[variable][item] = total[variable];
        }
        (self.indices[item], self.point_counts[item]) = (index, points);
        self.count += 1;
    }

    #[inline(always)]
    fn push_problems<const ARE_SPECIAL: bool>(
        &mut self,
        points: &mut Points<D>,
        face: &Face<D>,
        drag: Conserved<D>,
        low_mach: bool,
    ) {
        let (item, count) = (self.count % RUN, face.rule.point_count());
        if self.rules[item] != Some(face.rule) {
            self.rules[item] = Some(face.rule);
            for (index, point) in points[..count].iter_mut().enumerate() {
                point.weights[item] = face.rule.point(index).weight;
            }
        }
        for side in 0..2 {
            for (index, point) in points[..count].iter_mut().enumerate() {
                let state = face.state_at(side, index);
                for variable in 0..D + 2 {
                    point.sides[side][variable][item] = state[variable];
                }
            }
        }
        for (index, point) in points[..count].iter_mut().enumerate() {
            let area = face.area_at(index);
            for axis in 0..D {
                point.normals[axis][item] = area[axis];
            }
        }
        let (rows, low_mach) = (&mut self.low_machs, face.low_mach(low_mach));
        (rows[0][item], rows[1][item], rows[2][item]) =
            (low_mach.share, low_mach.least, low_mach.most);
        if ARE_SPECIAL {
            rows[3][item] = f64::from(low_mach.spares_shear);
            self.is_widened[item] = f64::from(face.addition.is_some());
        }
        if let Some(jump) = face.addition {
            (self.additions[0][item], self.additions[1][item]) = (jump.pressure, jump.temperature);
            for axis in 0..D {
                self.additions[2 + axis][item] = jump.velocity[axis];
            }
        }
        self.push(face.index, drag, count);
    }

    /// In loops that are short enough for a processor to overlap their divisions and roots.
    #[inline(always)]
    fn solve<const ARE_SPECIAL: bool>(&mut self, points: &mut Points<D>, flux: Flux, gas: Gas) {
        self.point_counts[self.count..].fill(0);
        let count = self.point_counts.into_iter().max().unwrap_or(0);
        let points = &mut points[..count];
        for point in &mut *points {
            for item in 0..RUN {
                let (normal, size) = normalised::<D>(from_fn(|axis| point.normals[axis][item]));
                for axis in 0..D {
                    point.normals[axis][item] = normal[axis];
                }
                point.sizes[item] = size;
                let [left, right] = &point.sides;
                let plain = [
                    gas.primitive(Conserved::from_fn(|variable| left[variable][item])),
                    gas.primitive(Conserved::from_fn(|variable| right[variable][item])),
                ];
                let addition = Jump {
                    pressure: self.additions[0][item],
                    temperature: self.additions[1][item],
                    velocity: from_fn(|axis| self.additions[2 + axis][item]),
                };
                let widened = addition.widen(plain);
                let [left, right] = if ARE_SPECIAL && self.is_widened[item] > 0.0 {
                    widened
                } else {
                    plain
                };
                let low_mach = LowMach {
                    share: self.low_machs[0][item],
                    least: self.low_machs[1][item],
                    most: self.low_machs[2][item],
                    spares_shear: ARE_SPECIAL && self.low_machs[3][item] > 0.0,
                };
                let (left, right) = low_mach.correct::<D>(gas, left, right, normal);
                for (rows, state) in point.sides.iter_mut().zip([left, right]) {
                    (rows[0][item], rows[D + 1][item]) = (state.density, state.pressure);
                    for axis in 0..D {
                        rows[1 + axis][item] = state.velocity[axis];
                    }
                }
            }
        }
        for (index, point) in points.iter_mut().enumerate() {
            for item in 0..RUN {
                let found = flux.solve::<D>(
                    gas,
                    primitive_at(&point.sides[0], item),
                    primitive_at(&point.sides[1], item),
                    from_fn(|axis| point.normals[axis][item]),
                );
                // Adding 0 times -0 changes no bit of a sum.
                let is_own = index < self.point_counts[item];
                for variable in 0..D + 2 {
                    point.fluxes[variable][item] = if is_own { found[variable] } else { -0.0 };
                }
                let area = point.weights[item] * point.sizes[item];
                point.sizes[item] = if is_own { area } else { 0.0 };
            }
            for variable in 0..D + 2 {
                let total = &mut self.totals[variable];
                *total = add_products(*total, point.sizes, point.fluxes[variable]);
            }
        }
    }

    /// Stores the faces' fluxes, and empties the run.
    #[inline(always)]
    fn finish<const ARE_SPECIAL: bool>(&mut self, points: &mut Points<D>, flow: &Flow, flux: Flux) {
        let any = self.indices[0];
        self.indices[self.count..].fill(any);
        prefetch_rest::<D>(flow, self.indices);
        self.solve::<ARE_SPECIAL>(points, flux, flow.state.gas);
        if flow.model.transport.is_viscous {
            let diffused = diffusion::<D>(flow, self.indices, self.fall_back);
            for variable in 0..D + 2 {
                for item in 0..RUN {
                    self.totals[variable][item] += diffused[variable][item];
                }
            }
        }
        for (item, &index) in self.indices[..self.count].iter().enumerate() {
            let total = Conserved::<D>::from_fn(|variable| self.totals[variable][item]);
            flow.set_flux(index, total);
        }
        self.count = 0;
    }
}

/// Takes the faces at some places of a list, which has only special ones or else all.
#[inline(always)]
pub(super) fn integrate<const D: usize, const ARE_SPECIAL: bool>(
    arguments: &FluxArguments,
    flux: Flux,
    clock: &Clock,
    means: States,
    mut places: Range<usize>,
    face_at: impl Fn(usize) -> Option<usize>,
) {
    let (flow, mut run) = (&arguments.flow, Run::<D>::EMPTY);
    let mut points = [Point::EMPTY; FaceRule::MAX_POINTS];
    while !places.is_empty() {
        while run.count < RUN
            && let Some(place) = places.next()
        {
            let Some(index) = face_at(place) else {
                continue;
            };
            prefetch::<D>(flow, index + 2 * RUN);
            let mut face = Face::<D>::new(flow, clock, means, index, flux, true);
            let is_shocked = flow.ratios_beside(index).into_iter().any(is_in_shock);
            let mut drag = Conserved::ZERO;
            if ARE_SPECIAL {
                drag = face.guard(clock, arguments.low_mach);
            } else if is_shocked || face.is_guarded() {
                continue;
            } else {
                face = face.out_of_shock();
            }
            run.fall_back[run.count % RUN] = face.falls_back();
            if face.is_riemann() && !is_shocked {
                run.push_problems::<ARE_SPECIAL>(&mut points, &face, drag, arguments.low_mach);
            } else {
                run.push(
                    index,
                    face.special_integral(drag, clock, arguments.low_mach),
                    0,
                );
            }
        }
        if run.count > 0 {
            run.finish::<ARE_SPECIAL>(&mut points, flow, flux);
        }
    }
}

/// [`Face::diffusion`] for a run of faces, by variable.
#[inline(always)]
fn diffusion<const D: usize>(flow: &Flow, indices: [usize; RUN], fall_back: [bool; RUN]) -> Rows {
    if !flow.model.has_viscous_fluxes {
        return second_order::<D>(flow, indices);
    }
    let (mut highs, mut are_whole) = ([ViscousFlux::<D>::NONE; RUN], true);
    for item in 0..RUN {
        if !fall_back[item] {
            highs[item] = ViscousFlux::read(flow, indices[item]);
        }
        are_whole &= highs[item].is_whole();
    }
    let mut fluxes = if are_whole {
        [[0.0; RUN]; MAX_VARIABLES]
    } else {
        second_order::<D>(flow, indices)
    };
    for item in 0..RUN {
        let flux = highs[item].blend(Conserved::from_fn(|variable| fluxes[variable][item]));
        for variable in 0..D + 2 {
            fluxes[variable][item] = flux[variable];
        }
    }
    fluxes
}

#[inline(always)]
fn second_order<const D: usize>(flow: &Flow, indices: [usize; RUN]) -> Rows {
    let (faces, mut numbers) = (
        &flow.mesh.faces,
        [[[0.0; RUN]; ViscousStates::MOST_NUMBERS]; 2],
    );
    let (mut cells, mut areas, mut offsets) = ([[0; 2]; RUN], [[0.0; RUN]; D], [[0.0; RUN]; D]);
    for item in 0..RUN {
        cells[item] = faces.cells.get(indices[item]);
        set_column(&mut areas, item, faces.area(indices[item], 0));
        set_column(&mut offsets, item, faces.centroid_offset(indices[item]));
    }
    for side in 0..2 {
        for pair in 0..ViscousStates::pairs_per_cell(D) {
            let mut pairs = [[0.0; 2]; RUN];
            for item in 0..RUN {
                pairs[item] = flow.viscous_states.pair(pair, cells[item][side] as usize);
            }
            [numbers[side][2 * pair], numbers[side][2 * pair + 1]] = unzip_run(pairs);
        }
    }
    let mut fluxes = [[0.0; RUN]; MAX_VARIABLES];
    for item in 0..RUN {
        let mut sides = [[0.0; ViscousStates::MOST_NUMBERS]; 2];
        for number in 0..2 * ViscousStates::pairs_per_cell(D) {
            (sides[0][number], sides[1][number]) =
                (numbers[0][number][item], numbers[1][number][item]);
        }
        let flux = ViscousStates::state_of::<D>(sides[0]).flux_to(
            &ViscousStates::state_of(sides[1]),
            column(&offsets, item),
            column(&areas, item),
        );
        for variable in 0..D + 2 {
            fluxes[variable][item] = flux[variable];
        }
    }
    fluxes
}

/// Asks for what a run needs once it is solved, and for later faces. So many rows are more than a
/// CPU follows by itself.
#[inline(always)]
fn prefetch_rest<const D: usize>(flow: &Flow, indices: [usize; RUN]) {
    let (faces, states, later) = (&flow.mesh.faces, flow.viscous_states, indices[0] + 6 * RUN);
    faces.cells.prefetch_anywhere(later);
    faces.batch_slots.prefetch_anywhere(later);
    faces.points.prefetch_anywhere(later);
    faces.points.prefetch_anywhere(later + RUN / 2);
    for row in 0..D {
        faces.areas.prefetch_anywhere(row * faces.count + later);
    }
    for row in 0..D + 2 {
        flow.fluxes.prefetch_anywhere(row * faces.count + later);
    }
    if !flow.model.transport.is_viscous {
        return;
    }
    if flow.model.has_viscous_fluxes {
        for row in 0..viscous_rows(D) {
            (flow.viscous_fluxes).prefetch_anywhere(row * faces.count + later);
        }
        return;
    }
    for row in 0..D {
        faces
            .centroid_offsets
            .prefetch_anywhere(row * faces.count + later);
    }
    for item in [0, RUN / 2, RUN - 1] {
        for cell in faces.cells.get(indices[item]) {
            for pair in 0..ViscousStates::pairs_per_cell(D) {
                states
                    .pairs
                    .prefetch_anywhere(pair * states.cells + cell as usize);
            }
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
