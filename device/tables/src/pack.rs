//! The kernels that copy tables to the places and forms in which the passes read them.

use eider_core::parallel::{GROUPS, Lane, PARTS, Team, TeamShape, View, WARP};
use eider_layout::basis::Powers;
use eider_layout::reals::Reals;
use eider_layout::table::Layout;

/// The tables of a batch share cache lines, so one team takes them all.
pub const SHAPE: TeamShape = TeamShape {
    items: GROUPS,
    ..TeamShape::THREADS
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
    fn real(&self, index: usize) -> f64 {
        self.reals.get(index * self.stride as usize)
    }

    #[inline(always)]
    fn label(&self, index: usize) -> usize {
        self.labels.get(index * self.stride as usize).into()
    }

    #[inline(always)]
    fn set_real(&self, index: usize, value: f64) {
        self.reals.set(index * self.stride as usize, value);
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
    /// The table's own points, before padding.
    pub points: usize,
}

/// Pads each table to its new layout, as [`Layout`] says.
#[inline(always)]
pub fn copy_tables(jobs: &View<CopyJob>, team: Team) {
    for index in team.each(jobs.len()) {
        let CopyJob { from, to, points } = jobs.get(index);
        let (old, new) = (from.layout, to.layout);
        let copy = |old_first: usize, count: usize, new_first: usize, new_end: usize| {
            for index in team.tasks(new_end - new_first) {
                let value = if index < count {
                    from.real(old_first + index)
                } else {
                    0.0
                };
                to.set_real(new_first + index, value);
            }
        };
        let size = from.label(Layout::CENTRAL_SIZE);
        if team.is_root() {
            to.set_label(Layout::CENTRAL_SIZE, size);
        }
        copy(0, old.central(size, 0), 0, new.mean(0));
        copy(old.mean(0), usize::MAX, new.mean(0), new.coordinate(0, 0));
        for point in team.tasks(new.points.into()) {
            let source = if point < points { point } else { 0 };
            to.set_label(new.point_face(point), from.label(old.point_face(source)));
            for axis in 0..new.dimension.into() {
                to.set_real(
                    new.coordinate(point, axis),
                    from.real(old.coordinate(source, axis)),
                );
            }
        }
        for face in 0..new.faces.into() {
            let members = if face < old.faces.into() {
                from.label(old.sector_size(face))
            } else {
                0
            };
            if team.is_root() {
                to.set_label(new.sector_size(face), members);
            }
            let count = members * old.sector_coefficients();
            copy(
                old.sector(face, 0, 0),
                count,
                new.sector(face, 0, 0),
                new.sector(face + 1, 0, 0),
            );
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

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FragmentJob {
    pub table: Column,
    pub fragments: View<f64>,
}

/// Writes the fit, and the basis at the face points, as the right factors of tensor-core products.
#[inline(always)]
pub fn write_fragments(jobs: &View<FragmentJob>, team: Team) {
    for index in team.each(jobs.len()) {
        let FragmentJob { table, fragments } = jobs.get(index);
        let layout = table.layout;
        let (dimension, coefficients) = (
            usize::from(layout.dimension),
            usize::from(layout.coefficients),
        );
        let fit_values = layout.point_fragment(0, 0);
        for index in team.tasks(fit_values) {
            let (lane, tiles) = (Lane(index % WARP), layout.coefficient_tiles());
            let (step, tile) = (index / WARP / tiles, index / WARP % tiles);
            let coefficient = GROUPS * tile + PARTS * (lane.group() % 2) + lane.group() / 2;
            let place = layout.central(PARTS * step + lane.part(), coefficient);
            let weight = if coefficient < coefficients {
                table.real(place)
            } else {
                0.0
            };
            fragments.set(layout.fit_fragment(step, tile) + lane.0, weight);
        }
        for index in team.tasks(layout.fragment_count() - fit_values) {
            let (lane, steps) = (Lane(index % WARP), coefficients.div_ceil(PARTS));
            let (tile, step) = (index / WARP / steps, index / WARP % steps);
            let (point, coefficient) = (GROUPS * tile + lane.group(), PARTS * step + lane.part());
            let point = if point < layout.points.into() {
                point
            } else {
                0
            };
            let mut position = [0.0; 3];
            for axis in 0..3 {
                if axis < dimension {
                    position[axis] = table.real(layout.coordinate(point, axis));
                }
            }
            let value = if coefficient < coefficients {
                Powers::of(position).basis(
                    dimension,
                    coefficient,
                    table.real(layout.mean(coefficient)),
                )
            } else {
                0.0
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
