//! The states on the two sides of a face, and the flux through it.

use eider_core::clock::{Clock, Stage};
use eider_core::math::{add_scaled, dot, max, min, quick_inverse, scale, subtract};

use crate::fallback::FIRST_ORDER;
use crate::reconstruction::linear;
use crate::riemann::{Amounts, Face, Side, Solver, lax_friedrichs};
use crate::storage::{Block, Level, pick, row, side_bit, turned};
use crate::walls;

/// How sharply the edge field's upwinding turns with the mass flux's Courant number.
const UPWIND_SHARPNESS: f64 = 1024.0;

#[derive(Clone, Copy)]
pub struct FaceFlux {
    pub flux: Amounts,
    /// That of the cell behind, in the fields of the face's edges.
    pub upwind_weight: f64,
}

impl FaceFlux {
    /// `densities` is the sum of those on the two sides.
    #[inline(always)]
    pub fn new(flux: Amounts, densities: f64, dt: f64, per_spacing: f64) -> Self {
        let courant = UPWIND_SHARPNESS * dt * per_spacing * flux[0] * quick_inverse(densities);
        Self {
            flux,
            upwind_weight: 0.5 + min(max(courant, -0.5), 0.5),
        }
    }

    /// The rates at which it changes a cell's five amounts, and then E along the next two axes and the weight.
    #[inline(always)]
    pub fn stored(self, per_spacing: f64) -> ([f64; 5], [f64; 3]) {
        let [mass, normal, first, second, energy, one, other] = self.flux;
        (
            scale(per_spacing, [mass, normal, first, second, energy]),
            [other, -one, self.upwind_weight],
        )
    }

    #[inline(always)]
    pub fn from_stored(rates: [f64; 5], face: [f64; 3], per_spacing: f64) -> Self {
        let [mass, normal, first, second, energy] = scale(quick_inverse(per_spacing), rates);
        Self {
            flux: [mass, normal, first, second, energy, -face[1], face[0]],
            upwind_weight: face[2],
        }
    }
}

/// The face between a cell and the one before it along an axis.
#[derive(Clone, Copy)]
pub struct LowerFace<'a> {
    block: &'a Block,
    axis: usize,
    cell: usize,
    stride: usize,
    is_first: bool,
    /// Whether the cell is a ghost. Beyond the box's end it does not know the face's field.
    is_past_end: bool,
}

impl<'a> LowerFace<'a> {
    #[inline(always)]
    pub fn new(block: &'a Block, place: [usize; 3], axis: usize) -> Self {
        Self {
            block,
            axis,
            cell: block.cell(place),
            stride: block.steps_along(axis).0,
            is_first: pick(place, axis) == 0,
            is_past_end: pick(place, axis) == pick(block.size, axis),
        }
    }

    /// Whether it lies in one of these sides of the block.
    #[inline(always)]
    fn is_in(self, sides: u32) -> bool {
        (self.is_first || self.is_past_end)
            && sides & side_bit(self.axis, self.is_past_end.into()) != 0
    }

    /// The same for the sides that have a condition, whose bits in a ghost's conditions start at `shift`.
    #[inline(always)]
    fn has_condition(self, sides: u32, shift: usize) -> bool {
        let (conditions, ghost) = (
            self.block.conditions,
            self.cell - usize::from(!self.is_past_end) * self.stride,
        );
        self.is_in(sides)
            && (conditions.is_empty() || conditions.get(ghost) >> (shift + self.axis) & 1 != 0)
    }

    #[inline(always)]
    pub fn is_wall(self) -> bool {
        self.has_condition(self.block.sides.walls, 0)
    }

    /// Whether it lies between two levels.
    #[inline(always)]
    pub fn is_seam(self) -> bool {
        self.is_in(self.block.sides.seams)
    }

    /// The energy that the field carries through it, in a repeat. `edge` gives E along an axis, on the
    /// face's lower or upper edge towards another.
    #[inline(always)]
    pub fn poynting_flux(self, clock: &Clock, edge: impl Fn(usize, usize, usize) -> f64) -> f64 {
        let mean = |along: usize, towards: usize| {
            0.5 * (edge(along, towards, 0) + edge(along, towards, 1))
        };
        let (first, second) = (turned(self.axis, 1), turned(self.axis, 2));
        dot(
            self.sideways_field(self.block.level(clock.level)),
            [-mean(second, first), mean(first, second)],
        )
    }

    #[inline(always)]
    pub fn is_first_order(self) -> bool {
        !self.block.is_predictor() && self.damping() == FIRST_ORDER
    }

    #[inline(always)]
    pub fn solve(self, solver: Solver, input: Level, clock: &Clock) -> FaceFlux {
        let sides = self.sides(input, self.block.stage == Stage::Last);
        let flux = solver.solve(self.shared(input), sides[0], sides[1]);
        self.face_flux(flux, sides, clock)
    }

    /// What a shock, a repeated step or a wall makes of the solver's flux.
    #[inline(always)]
    pub fn amend(self, mut face_flux: FaceFlux, input: Level, clock: &Clock) -> FaceFlux {
        let (block, is_whole) = (self.block, !self.block.is_predictor());
        let damping = if is_whole { self.damping() } else { 0.0 };
        let (start, is_first_order) = (block.level(clock.level), damping == FIRST_ORDER);
        let level = if is_first_order { start } else { input };
        let shared = self.shared(level);
        // A shock beside a given state may not hold back its supersonic inflow.
        if is_first_order || damping > 0.0 && !self.has_condition(block.sides.given, 3) {
            let sides = self.sides(level, !is_first_order);
            let mut flux = lax_friedrichs(shared, sides[0], sides[1]);
            if damping < 1.0 {
                flux = add_scaled(
                    face_flux.flux,
                    damping.into(),
                    subtract(flux, face_flux.flux),
                );
            }
            face_flux = self.face_flux(flux, sides, clock);
        }
        let flux = &mut face_flux.flux;
        if is_whole && clock.is_repeat() {
            // `fallback::poynting_gain` takes the place of this part.
            flux[4] -= dot(self.sideways_field(start), [flux[5], flux[6]]);
        }
        if self.is_wall() {
            let (inside, outward) = if self.is_past_end {
                (self.cell - self.stride, 1.0)
            } else {
                (self.cell, -1.0)
            };
            *flux = walls::flux(
                *flux,
                level,
                [self.axis, inside],
                shared.normal_field,
                outward,
            );
        }
        face_flux
    }

    /// Whether [`Self::amend`] has anything to do.
    #[inline(always)]
    pub fn needs_amending(self, clock: &Clock) -> bool {
        let is_whole = !self.block.is_predictor();
        self.is_wall() || is_whole && (clock.is_repeat() || self.damping() > 0.0)
    }

    #[inline(always)]
    fn face_flux(self, flux: Amounts, [left, right]: [Side; 2], clock: &Clock) -> FaceFlux {
        let per_spacing = self.block.steps_along(self.axis).1;
        FaceFlux::new(flux, left.density + right.density, clock.dt, per_spacing)
    }

    /// The mean of the two cells' fields across the normal.
    #[inline(always)]
    fn sideways_field(self, level: Level) -> [f64; 2] {
        let mean = |steps: usize| {
            let axis = turned(self.axis, steps);
            0.5 * (level.field(axis, self.cell - self.stride) + level.field(axis, self.cell))
        };
        [mean(1), mean(2)]
    }

    /// The larger of the two cells'. A predictor has none.
    #[inline(always)]
    fn damping(self) -> f32 {
        let damping = self.block.damping;
        let (behind, ahead) = (damping.get(self.cell - self.stride), damping.get(self.cell));
        if behind > ahead { behind } else { ahead }
    }

    #[inline(always)]
    fn shared(self, level: Level) -> Face {
        Face {
            gas: self.block.gas,
            normal_field: if self.is_past_end && self.is_in(self.block.sides.ends) {
                level.get(row::UPPER_FIELD + self.axis, self.cell - self.stride)
            } else {
                level.get(row::LOWER_FIELD + self.axis, self.cell)
            },
        }
    }

    /// The cells' own states, or with van Leer's slopes.
    #[inline(always)]
    fn sides(self, input: Level, is_linear: bool) -> [Side; 2] {
        let Self {
            axis, cell, stride, ..
        } = self;
        let variables = |cell: usize| -> [f64; 7] {
            let velocity = |steps: usize| input.get(row::VELOCITY + turned(axis, steps), cell);
            let field = |steps: usize| input.field(turned(axis, steps), cell);
            [
                input.get(row::DENSITY, cell),
                velocity(0),
                velocity(1),
                velocity(2),
                input.get(row::PRESSURE, cell),
                field(1),
                field(2),
            ]
        };
        let (mut left, mut right) = (variables(cell - stride), variables(cell));
        if is_linear {
            let (before, after) = (variables(cell - 2 * stride), variables(cell + stride));
            for item in 0..7 {
                [left[item], right[item]] =
                    linear([before[item], left[item], right[item], after[item]]);
            }
        }
        [Side::new(left), Side::new(right)]
    }
}
