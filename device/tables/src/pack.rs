//! The kernels that copy tables to the places and forms in which the passes read them.

use eider_core::geometry::WeightLabel;
use eider_core::math::{Vector, fma, largest_noted, max};
use eider_core::parallel::{GROUPS, Lane, PARTS, Team, TeamShape, View, WARP, rolled};
use eider_layout::basis::Powers;
use eider_layout::face_means::{mean_slope, means_per_face};
use eider_layout::reals::{CENTRAL_STENCIL, Reals, STENCILS, TableReals, unit_for};
use eider_layout::table::Layout;

/// The tables of a batch share cache lines, so one team takes them all.
pub const SHAPE: TeamShape = TeamShape {
    items: GROUPS,
    ..TeamShape::THREADS
};

pub const COPY_SHAPE: TeamShape = TeamShape {
    scratch_words: STENCILS,
    ..SHAPE
};

/// Where one table lies, alone or interleaved with others.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Column {
    pub reals: Reals,
    pub labels: View<u16>,
    pub stride: u32,
    pub layout: Layout,
}

impl Column {
    #[inline(always)]
    fn reals(&self) -> TableReals {
        TableReals {
            reals: self.reals,
            stride: self.stride as usize,
            layout: self.layout,
        }
    }

    /// A stencil's members, and the coefficients that they fit.
    #[inline(always)]
    fn extent(&self, stencil: usize) -> (usize, usize) {
        let layout = self.layout;
        if stencil == CENTRAL_STENCIL {
            (self.label(Layout::CENTRAL_SIZE), layout.coefficients.into())
        } else if stencil < layout.faces.into() {
            (
                self.label(layout.sector_size(stencil)),
                layout.sector_coefficients(),
            )
        } else {
            (0, layout.sector_coefficients())
        }
    }

    #[inline(always)]
    fn label(&self, index: usize) -> usize {
        self.labels.get(index * self.stride as usize).into()
    }

    #[inline(always)]
    fn powers_at(&self, point: usize) -> Powers<1> {
        let mut position: Vector = [0.0; 3];
        for axis in 0..3 {
            if axis < self.layout.dimension.into() {
                position[axis] = self.reals().get(self.layout.coordinate(point, axis));
            }
        }
        Powers::of(position)
    }

    /// A function of the basis at a point. Padding repeats the first.
    #[inline(always)]
    fn at_point(&self, point: usize, coefficient: usize) -> f64 {
        let layout = self.layout;
        let point = if point < layout.points.into() {
            point
        } else {
            0
        };
        let mean = self.reals().get(layout.mean(coefficient));
        (self.powers_at(point)).basis(layout.dimension.into(), coefficient, mean)
    }

    /// One of its means over a side, or zero past the last mean.
    #[inline(always)]
    fn over_side(&self, side: usize, mean: usize, coefficient: usize) -> f64 {
        let (layout, dimension) = (self.layout, self.layout.dimension.into());
        if mean >= means_per_face(dimension) {
            return 0.0;
        }
        let points = layout.points_of_side(side, |index| self.label(index) as u16);
        let moment = |monomial: usize| {
            let mut sum = 0.0;
            for point in points.start..rolled(points.end) {
                let weight = WeightLabel(self.label(layout.point_weight(point)) as u16).weight();
                sum = fma(
                    weight,
                    self.powers_at(point).monomial(dimension, monomial)[0],
                    sum,
                );
            }
            sum
        };
        match mean.checked_sub(1) {
            None => moment(coefficient) - self.reals().get(layout.mean(coefficient)),
            Some(axis) => mean_slope(dimension, coefficient, axis, |lower| [moment(lower)])
                .map_or(0.0, |[mean]| mean),
        }
    }

    #[inline(always)]
    fn set_label(&self, index: usize, value: usize) {
        self.labels.set(index * self.stride as usize, value as u16);
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct CopyJob {
    pub from: Column,
    pub to: Column,
    /// The table's own, before padding.
    pub points: usize,
    pub sides: usize,
}

/// Pads each table to its new layout, as [`Layout`] says.
#[inline(always)]
pub fn copy_tables(jobs: &View<CopyJob>, team: Team) {
    for index in team.each(jobs.len()) {
        let CopyJob {
            from,
            to,
            points,
            sides,
        } = jobs.get(index);
        let (old, new, given, kept) = (from.layout, to.layout, from.reals(), to.reals());
        if kept.is_single() {
            choose_units(&from, kept, team);
        }
        let (size, coefficients) = from.extent(CENTRAL_STENCIL);
        if team.is_root() {
            to.set_label(Layout::CENTRAL_SIZE, size);
        }
        for task in team.tasks(new.mean(0) / PARTS) {
            let (run, coefficient) = split(task, coefficients);
            let mut weights = [0.0; PARTS];
            for part in 0..PARTS {
                if PARTS * run + part < size {
                    weights[part] = given.central(PARTS * run + part, coefficient);
                }
            }
            kept.set_central_run(run, coefficient, weights);
        }
        for index in team.tasks(new.coordinate(0, 0) - new.mean(0)) {
            kept.set(new.mean(0) + index, given.get(old.mean(0) + index));
        }
        for point in team.tasks(new.points.into()) {
            let source = if point < points { point } else { 0 };
            to.set_label(new.point_face(point), from.label(old.point_face(source)));
            for axis in 0..new.dimension.into() {
                kept.set(
                    new.coordinate(point, axis),
                    given.get(old.coordinate(source, axis)),
                );
            }
        }
        for index in team.tasks(new.label_count() - new.side_end(0)) {
            let label = match index.checked_sub(new.sides.into()) {
                None if index < sides => from.label(old.side_end(index)),
                Some(point) if sides > 0 && point < points => from.label(old.point_weight(point)),
                _ => 0,
            };
            to.set_label(new.side_end(0) + index, label);
        }
        for face in 0..new.faces.into() {
            let (members, coefficients) = from.extent(face);
            if team.is_root() {
                to.set_label(new.sector_size(face), members);
            }
            for task in team.tasks(usize::from(new.sector_width).div_ceil(2) * coefficients) {
                let (pair, coefficient) = split(task, coefficients);
                let weight = |member| {
                    if member < members {
                        given.sector(face, member, coefficient)
                    } else {
                        0.0
                    }
                };
                kept.set_sector_pair(
                    face,
                    pair,
                    coefficient,
                    [weight(2 * pair), weight(2 * pair + 1)],
                );
            }
            for member in team.tasks(new.sector_width.into()) {
                let entry = if member < members {
                    from.label(old.sector_entry(face, member))
                } else {
                    0
                };
                to.set_label(new.sector_entry(face, member), entry);
            }
        }
    }
}

/// A task's row and column. A GPU divides far sooner in 32 bits.
#[inline(always)]
fn split(task: usize, columns: usize) -> (usize, usize) {
    let row = (task as u32 / columns as u32) as usize;
    (row, task - row * columns)
}

/// A table that has units keeps them, so that every copy of it has the same weights.
#[inline(always)]
fn choose_units(from: &Column, kept: TableReals, team: Team) {
    let (given, noted) = (from.reals(), team.scratch.cast::<u64>());
    for stencil in team.tasks(STENCILS) {
        noted.set(stencil, u64::MAX);
    }
    team.barrier();
    for stencil in 0..if given.is_single() {
        0
    } else {
        rolled(STENCILS)
    } {
        let ((members, coefficients), mut largest) = (from.extent(stencil), 0.0);
        for task in team.tasks(members * coefficients) {
            let (member, coefficient) = split(task, coefficients);
            largest = max(given.weight(stencil, member, coefficient).abs(), largest);
        }
        noted.atomic_min(stencil, !largest.to_bits());
    }
    team.barrier();
    for stencil in team.tasks(STENCILS) {
        let unit = if given.is_single() {
            given.unit(stencil)
        } else {
            unit_for(stencil, largest_noted(noted.get(stencil)))
        };
        kept.set_unit(stencil, unit);
    }
    team.barrier();
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FragmentJob {
    pub table: Column,
    pub fragments: View<f64>,
}

/// Writes the fit, and the basis at the face points and over the sides, as the right factors of tensor-core products.
#[inline(always)]
pub fn write_fragments(jobs: &View<FragmentJob>, team: Team) {
    for index in team.each(jobs.len()) {
        let FragmentJob { table, fragments } = jobs.get(index);
        let layout = table.layout;
        let coefficients = usize::from(layout.coefficients);
        let fit_values = layout.point_fragment(0, 0);
        for index in team.tasks(fit_values) {
            let (lane, tiles) = (Lane(index % WARP), layout.coefficient_tiles());
            let (step, tile) = (index / WARP / tiles, index / WARP % tiles);
            let coefficient = GROUPS * tile + PARTS * (lane.group() % 2) + lane.group() / 2;

            let weight = if coefficient < coefficients {
                table
                    .reals()
                    .central(PARTS * step + lane.part(), coefficient)
            } else {
                0.0
            };
            fragments.set(layout.fit_fragment(step, tile) + lane.0, weight);
        }
        for index in team.tasks(layout.fragment_count() - fit_values) {
            let (lane, steps) = (Lane(index % WARP), coefficients.div_ceil(PARTS));
            let (tile, step) = (index / WARP / steps, index / WARP % steps);
            let coefficient = PARTS * step + lane.part();
            let value = match tile.checked_sub(layout.point_tiles()) {
                _ if coefficient >= coefficients => 0.0,
                None => table.at_point(GROUPS * tile + lane.group(), coefficient),
                Some(tile) => {
                    table.over_side(2 * tile + lane.group() % 2, lane.group() / 2, coefficient)
                }
            };
            fragments.set(layout.point_fragment(tile, step) + lane.0, value);
        }
    }
}

/// The first view is copied to the second.
pub type PickJob = [View<u16>; 2];

/// Saves the [`super::Draft::picks`] of tables that more cells will use.
#[inline(always)]
pub fn copy_picks(jobs: &View<PickJob>, team: Team) {
    for index in team.each(jobs.len()) {
        let [from, to] = jobs.get(index);
        for pick in team.tasks(to.len()) {
            to.set(pick, from.get(pick));
        }
    }
}
