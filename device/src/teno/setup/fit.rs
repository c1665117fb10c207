//! Chooses a key's central and sector stencils, and writes its table.

use super::key::Key;
use super::least_squares::LeastSquares;
use super::{GRADIENT_ORDER, MAX_POINTS, MAX_POOL, sector_size};
use crate::geometry::MAX_FACES;
use crate::math::{dot, max};
use crate::parallel::{PARTS, Team, View};
use crate::teno::basis::{
    MAX_COEFFICIENTS, MAX_SECTOR_COEFFICIENTS, SECTOR_DEGREE, coefficient_count, exponents,
};
use crate::teno::table::Layout;

const MAX_SECTOR: usize = 48;
/// A cell on the edge between two sectors belongs to both.
const SECTOR_OVERLAP: f64 = 1e-4;

const LARGEST: Layout = Layout {
    dimension: 3,
    coefficients: MAX_COEFFICIENTS as u16,
    width: MAX_POOL as u16,
    faces: MAX_FACES as u16,
    sector_width: MAX_SECTOR as u16,
    points: MAX_POINTS as u16,
};

#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    /// A larger pool may do better.
    Retry,
    /// The table is in the [`Fit`]'s `reals` and `labels`, and its stencil in `stencil`.
    Table {
        layout: Layout,
        degree: usize,
        stencil_size: usize,
    },
}

pub struct Fit {
    pub reals: View<f64>,
    pub labels: View<u16>,
    /// The pool entry of each stencil entry: the central stencil, then cells that only sectors use.
    pub stencil: View<u16>,
    solver: LeastSquares,
    /// The pool entries within one sector, and then their number.
    cone: View<u16>,
    sector_members: View<u16>,
    sector_weights: View<f64>,
}

impl Fit {
    const SECTOR_WEIGHTS: usize = MAX_FACES * MAX_SECTOR * MAX_SECTOR_COEFFICIENTS;
    pub const SCRATCH_WORDS: usize = LARGEST.real_count()
        + LARGEST.label_count()
        + LeastSquares::SCRATCH_WORDS
        + Self::SECTOR_WEIGHTS
        + MAX_POOL;

    pub fn new(scratch: &mut View<f64>) -> Self {
        Self {
            solver: LeastSquares::new(scratch),
            reals: scratch.take(LARGEST.real_count()),
            labels: scratch.take(LARGEST.label_count()),
            stencil: scratch.take(MAX_POOL),
            cone: scratch.take(MAX_SECTOR + 1),
            sector_members: scratch.take(MAX_FACES * MAX_SECTOR),
            sector_weights: scratch.take(Self::SECTOR_WEIGHTS),
        }
    }

    #[inline(always)]
    pub(super) fn run(&self, team: Team, key: &Key) -> Outcome {
        let header = key.header.get(0);
        let (dimension, faces, is_last) = (
            header.dimension as usize,
            header.faces as usize,
            header.is_last != 0,
        );
        let coefficients = coefficient_count(dimension, header.order as usize - 1);
        self.solver.prepare(
            team,
            key,
            coefficient_count(dimension, header.highest_degree()),
        );
        let is_gradient = header.order as usize == GRADIENT_ORDER;

        let mut sector_sizes = [0; MAX_FACES];
        for face in (0..faces).filter(|_| !is_gradient) {
            sector_sizes[face] = self.fit_sector(team, key, face);
            if sector_sizes[face] == 0 && !is_last {
                return Outcome::Retry;
            }
        }

        let neighbours = self.stencil.part(0, header.entries as usize - 1);
        for member in team.tasks(neighbours.len()) {
            neighbours.set(member, member as u16 + 1);
        }
        team.barrier();
        let (mut degree, mut size) = (header.degree as usize, 0);
        while degree > 0 {
            let columns = coefficient_count(dimension, degree);
            // A gradient takes its whole pool, which must leave a quadratic a few cells to spare.
            let spare = if degree > 1 && dimension > 1 {
                columns / 2
            } else {
                0
            };
            let least = if is_gradient {
                neighbours.len().max(columns + spare)
            } else {
                header.cells_per_coefficient as usize * columns
            };
            size = self.grow(team, key, neighbours, least, columns);
            if size > 0 {
                break;
            }
            if !is_last {
                return Outcome::Retry;
            }
            degree -= 1;
        }

        let layout = Layout {
            dimension: dimension as u16,
            coefficients: coefficients as u16,
            width: size.max(1).next_multiple_of(PARTS) as u16,
            faces: faces as u16,
            sector_width: sector_sizes.into_iter().fold(0, usize::max) as u16,
            points: header.points as u16,
        };
        self.write_reals(team, key, layout, degree, size, sector_sizes);
        if team.leads() {
            self.write_labels(key, layout, size, sector_sizes);
        }
        team.barrier();
        let entries = (0..faces).flat_map(|face| {
            (0..sector_sizes[face]).map(move |member| layout.sector_entry(face, member))
        });
        let stencil_size = entries.fold(size, |size, label| {
            size.max(usize::from(self.labels.get(label)) + 1)
        });
        Outcome::Table {
            layout,
            degree,
            stencil_size,
        }
    }

    /// Fits to the nearest `least` of `entries` or more, in whole shells, until the fit is sound.
    /// Returns how many it took, or zero.
    #[inline(always)]
    fn grow(
        &self,
        team: Team,
        key: &Key,
        entries: View<u16>,
        least: usize,
        columns: usize,
    ) -> usize {
        let dimension = key.header.get(0).dimension as usize;
        let shell = |member: usize| key.shell(dimension, entries.get(member).into());
        let mut size = least;
        while size <= entries.len() {
            while size < entries.len() && shell(size) == shell(size - 1) {
                size += 1;
            }
            if self.solver.solve(team, key, entries.part(0, size), columns) {
                return size;
            }
            // Each try costs a factorisation, so grow by more than one cell.
            size = (size + size / 8).min(entries.len()).max(size + 1);
        }
        0
    }

    /// A face's sector holds the cells that the centroid sees through that face.
    #[inline(always)]
    fn fit_sector(&self, team: Team, key: &Key, face: usize) -> usize {
        let header = key.header.get(0);
        let dimension = header.dimension as usize;
        if team.leads() {
            let mut count = 0;
            for entry in 1..header.entries as usize {
                let offset = self.solver.moments.offset(dimension, entry);
                let mut furthest = 0.0;
                for other in 0..header.faces as usize {
                    furthest = max(dot(key.planes.get(other), offset), furthest);
                }
                if count < MAX_SECTOR
                    && dot(key.planes.get(face), offset) >= (1.0 - SECTOR_OVERLAP) * furthest
                {
                    self.cone.set(count, entry as u16);
                    count += 1;
                }
            }
            self.cone.set(MAX_SECTOR, count as u16);
        }
        team.barrier();
        let cone = self.cone.part(0, self.cone.get(MAX_SECTOR).into());
        let columns = coefficient_count(dimension, SECTOR_DEGREE);
        let size = self.grow(team, key, cone, sector_size(dimension), columns);
        for member in team.tasks(size) {
            let row = face * MAX_SECTOR + member;
            self.sector_members.set(row, cone.get(member));
            for column in 0..columns {
                self.sector_weights.set(
                    row * MAX_SECTOR_COEFFICIENTS + column,
                    self.solver.weight(member, column),
                );
            }
        }
        team.barrier();
        size
    }

    #[inline(always)]
    fn write_reals(
        &self,
        team: Team,
        key: &Key,
        layout: Layout,
        degree: usize,
        size: usize,
        sector_sizes: [usize; MAX_FACES],
    ) {
        let (dimension, coefficients) = (
            usize::from(layout.dimension),
            usize::from(layout.coefficients),
        );
        for entry in team.tasks(layout.width.into()) {
            for coefficient in 0..coefficients {
                let is_fitted = entry < size && coefficient < coefficient_count(dimension, degree);
                let weight = if is_fitted {
                    self.solver.weight(entry, coefficient)
                } else {
                    0.0
                };
                self.reals.set(layout.central(entry, coefficient), weight);
            }
        }
        for coefficient in team.tasks(coefficients) {
            self.reals.set(
                layout.mean(coefficient),
                self.solver.moments.get(coefficient, 0),
            );
            self.reals.set(
                layout.smoothness(coefficient),
                self.smoothness(layout, coefficient),
            );
        }
        for point in team.tasks(layout.points.into()) {
            for axis in 0..dimension {
                self.reals.set(
                    layout.coordinate(point, axis),
                    key.points.get(point).position[axis],
                );
            }
        }
        for face in 0..layout.faces.into() {
            for member in team.tasks(layout.sector_width.into()) {
                for column in 0..layout.sector_coefficients() {
                    let index = (face * MAX_SECTOR + member) * MAX_SECTOR_COEFFICIENTS + column;
                    let weight = if member < sector_sizes[face] {
                        self.sector_weights.get(index)
                    } else {
                        0.0
                    };
                    self.reals.set(layout.sector(face, member, column), weight);
                }
            }
        }
    }

    /// The mean over the cell of the squares of all of a monomial's derivatives, from the cell's
    /// moments. This is the diagonal of the smoothness matrix of Jiang and Shu (1996). The rest of
    /// it, and the terms in moments above the table's degree, are a few percent, whereas stencils
    /// are told apart by factors of ten.
    #[inline(always)]
    fn smoothness(&self, layout: Layout, coefficient: usize) -> f64 {
        let dimension = layout.dimension.into();
        let powers = exponents(dimension, coefficient);
        // The square of the factor that comes down when `powers` are differentiated to `left`.
        let factor_squared = |left: [usize; 3]| {
            let factor: usize = (0..3)
                .map(|axis| (left[axis] + 1..=powers[axis]).product::<usize>())
                .product();
            (factor * factor) as f64
        };
        let mut total = factor_squared([0; 3]);
        for moment in 0..layout.coefficients.into() {
            let doubled = exponents(dimension, moment);
            let left = [doubled[0] / 2, doubled[1] / 2, doubled[2] / 2];
            if left != powers
                && (0..3).all(|axis| doubled[axis].is_multiple_of(2) && left[axis] <= powers[axis])
            {
                total += factor_squared(left) * self.solver.moments.get(moment, 0);
            }
        }
        total
    }

    #[inline(always)]
    fn write_labels(
        &self,
        key: &Key,
        layout: Layout,
        size: usize,
        sector_sizes: [usize; MAX_FACES],
    ) {
        self.labels.set(Layout::CENTRAL_SIZE, size as u16);
        for point in 0..layout.points.into() {
            self.labels
                .set(layout.point_face(point), key.points.get(point).face as u16);
        }
        let mut stencil_size = size;
        for face in 0..layout.faces.into() {
            self.labels
                .set(layout.sector_size(face), sector_sizes[face] as u16);
            for member in 0..layout.sector_width.into() {
                let mut place = 0;
                if member < sector_sizes[face] {
                    let entry = self.sector_members.get(face * MAX_SECTOR + member);
                    place = size.min(usize::from(entry) - 1);
                    while place < stencil_size && self.stencil.get(place) != entry {
                        place += 1;
                    }
                    self.stencil.set(place, entry);
                    stencil_size = stencil_size.max(place + 1);
                }
                self.labels
                    .set(layout.sector_entry(face, member), place as u16);
            }
        }
    }
}
