//! One table on the host, and the forms that it takes on a device.

use eider_device::parallel::{GROUPS, Lane, PARTS, View, WARP};
use eider_device::teno::basis::Powers;
use eider_device::teno::reals::Precision;
use eider_device::teno::setup::{Fit, Outcome};
use eider_device::teno::table::Layout;

pub struct Table {
    pub layout: Layout,
    pub degree: usize,
    /// The entry of the pool for each entry of the stencil.
    pub stencil: Vec<u16>,
    reals: Vec<f64>,
    labels: Vec<u16>,
}

fn copied<T: Copy>(view: View<T>, length: usize) -> Vec<T> {
    (0..length).map(|index| view.get(index)).collect()
}

impl Table {
    pub fn from_fit(fit: &Fit, outcome: Outcome) -> Option<Self> {
        let Outcome::Table {
            layout,
            degree,
            stencil_size,
        } = outcome
        else {
            return None;
        };
        Some(Self {
            layout,
            degree,
            stencil: copied(fit.stencil, stencil_size),
            reals: copied(fit.reals, layout.real_count()),
            labels: copied(fit.labels, layout.label_count()),
        })
    }

    /// The smallest layout that holds each of the tables.
    pub fn common_layout(tables: &[&Self]) -> Layout {
        tables
            .iter()
            .fold(tables[0].layout, |common, table| Layout {
                width: common.width.max(table.layout.width),
                faces: common.faces.max(table.layout.faces),
                sector_width: common.sector_width.max(table.layout.sector_width),
                points: common.points.max(table.layout.points),
                ..common
            })
    }

    /// The reals and labels of the tables, padded to their common layout and interleaved.
    pub fn interleave(tables: &[&Self]) -> (Vec<f64>, Vec<u16>) {
        let (layout, stride) = (Self::common_layout(tables), tables.len());
        let (mut reals, mut labels) = (
            vec![0.0; layout.real_count() * stride],
            vec![0; layout.label_count() * stride],
        );
        for (column, table) in tables.iter().enumerate() {
            let own = table.layout;
            let mut copy_reals = |to: usize, from: std::ops::Range<usize>| {
                for (index, &value) in table.reals[from].iter().enumerate() {
                    reals[(to + index) * stride + column] = value;
                }
            };
            let mut copy_label =
                |to: usize, from: usize| labels[to * stride + column] = table.labels[from];
            copy_reals(0, 0..own.mean(0));
            copy_reals(layout.mean(0), own.mean(0)..own.coordinate(0, 0));
            copy_label(Layout::CENTRAL_SIZE, Layout::CENTRAL_SIZE);
            for point in 0..layout.points.into() {
                let from = table.point_or_first(point);
                copy_reals(
                    layout.coordinate(point, 0),
                    own.coordinate(from, 0)..own.coordinate(from + 1, 0),
                );
                copy_label(layout.point_face(point), own.point_face(from));
            }
            for face in 0..own.faces.into() {
                copy_reals(
                    layout.sector(face, 0, 0),
                    own.sector(face, 0, 0)..own.sector(face + 1, 0, 0),
                );
                copy_label(layout.sector_size(face), own.sector_size(face));
                for member in 0..own.sector_width.into() {
                    copy_label(
                        layout.sector_entry(face, member),
                        own.sector_entry(face, member),
                    );
                }
            }
        }
        (reals, labels)
    }

    fn point_or_first(&self, point: usize) -> usize {
        if point < self.layout.points.into() {
            point
        } else {
            0
        }
    }

    /// The fit and the basis at the face points, as the right factors of tensor-core products.
    pub fn fragments(&self, precision: Precision) -> Vec<f64> {
        let stored = |&real: &f64| match precision {
            Precision::Double => real,
            Precision::Single => f64::from(real as f32),
        };
        let reals: Vec<_> = self.reals.iter().map(stored).collect();
        let layout = self.layout;
        let (dimension, coefficients) = (
            usize::from(layout.dimension),
            usize::from(layout.coefficients),
        );
        let mut fragments = vec![0.0; layout.fragment_count()];
        for lane in (0..WARP).map(Lane) {
            let (row, column) = (lane.part(), lane.group());
            for tile in 0..layout.coefficient_tiles() {
                let coefficient = GROUPS * tile + PARTS * (column % 2) + column / 2;
                for step in
                    (0..usize::from(layout.width) / PARTS).filter(|_| coefficient < coefficients)
                {
                    let weight = reals[layout.central(PARTS * step + row, coefficient)];
                    fragments[layout.fit_fragment(step, tile) + lane.0] = weight;
                }
            }
            for tile in 0..layout.point_tiles() {
                let first = layout.coordinate(self.point_or_first(GROUPS * tile + column), 0);
                let powers = Powers::of([0, 1, 2].map(|axis| {
                    if axis < dimension {
                        reals[first + axis]
                    } else {
                        0.0
                    }
                }));
                for coefficient in (row..coefficients).step_by(PARTS) {
                    let value =
                        powers.basis(dimension, coefficient, reals[layout.mean(coefficient)]);
                    fragments[layout.point_fragment(tile, coefficient / PARTS) + lane.0] = value;
                }
            }
        }
        fragments
    }
}
