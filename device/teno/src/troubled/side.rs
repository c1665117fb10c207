//! One face of a troubled cell: its choice of stencils for each family of waves, and the states that follow.

use eider_core::characteristic::{Eigensystem, FAMILIES, Waves};
use eider_core::gas::Conserved;
use eider_core::geometry::MAX_FACES;
use eider_core::math::{fma, min, normalised};
use eider_core::parallel::{afresh, rolled};
use eider_layout::basis::{MAX_SECTOR_COEFFICIENTS, Powers};
use eider_layout::mesh::CellFace;
use eider_layout::positivity::allowed_share;
use eider_layout::selection::{CENTRAL, MISSING, choose, cut_off};

use super::Member;

type Choices = [u32; FAMILIES];

impl<const D: usize, const ORDER: usize> Member<'_, D, ORDER> {
    /// Reworks a face's points, and gives the share of their departures that positivity allows.
    #[inline(always)]
    pub(super) fn rework(&self, number: usize) -> f64 {
        let face = self.arguments.mesh.cells.face(self.cell, number);
        if face == CellFace::NONE {
            return 1.0;
        }
        let eigensystem = self.eigensystem(face);
        let (choices, layout) = (self.choices(&eigensystem), self.table.layout);
        let (mut first, mut share) = (0, 1.0);
        // Each lane lists its points first, so that all work on one of theirs at the same time.
        while afresh(first) < layout.points.into() {
            let mut own = 0_u32;
            for point in 0..(usize::from(layout.points) - first).min(u32::BITS as usize) {
                own |= u32::from(self.table.label(layout.point_face(first + point)) == number)
                    << point;
            }
            while own != 0 {
                let point = first + own.trailing_zeros() as usize;
                share = min(self.rework_point(&eigensystem, choices, point), share);
                own &= own - 1;
            }
            first += u32::BITS as usize;
        }
        share
    }

    /// The waves of the mean of the two cells at a face.
    #[inline(always)]
    fn eigensystem(&self, face: CellFace) -> Eigensystem {
        let faces = &self.arguments.mesh.faces;
        let other = if face.face() < faces.interior {
            faces
                .cells
                .get_with(face.face(), |cells| cells[1 - face.side()]) as usize
        } else {
            self.cell
        };
        let mean = self.mean(self.cell).midway_to(self.mean(other));
        let (normal, _) = normalised(faces.area::<D>(face.face(), 0));
        Eigensystem::new(self.gas, self.gas.primitive(mean), normal)
    }

    #[inline(always)]
    fn coefficient(&self, stencil: usize, row: usize) -> Conserved<D> {
        Conserved::from_fn(|variable| self.row(stencil, row).get(variable))
    }

    /// The smoothness indicators of one stencil, for each family.
    #[inline(always)]
    fn indicators(
        &self,
        eigensystem: &Eigensystem,
        stencil: usize,
        rows: usize,
    ) -> [f64; FAMILIES] {
        let mut indicators = [0.0; FAMILIES];
        for row in 0..rows {
            let squares = eigensystem
                .split(self.gas, self.coefficient(stencil, row))
                .squares();
            let weight = self.table.real(self.table.layout.smoothness(row));
            for family in 0..FAMILIES {
                indicators[family] = fma(weight, squares[family], indicators[family]);
            }
        }
        indicators
    }

    /// These loops stay rolled. Their values move up, so that no index varies.
    #[inline(always)]
    fn choices(&self, eigensystem: &Eigensystem) -> Choices {
        let mut central = self.indicators(eigensystem, Self::FACES, rolled(Self::CENTRAL_ROWS));
        let mut sectors = [[MISSING; MAX_FACES]; FAMILIES];
        for sector in 0..rolled(Self::FACES) {
            let (sector, mut found) = (afresh(sector), [MISSING; FAMILIES]);
            if self.sector_size(sector) > 0 {
                found = self.indicators(eigensystem, sector, Self::SECTOR_ROWS);
            }
            for family in 0..FAMILIES {
                push(&mut sectors[family][..Self::FACES], found[family]);
            }
        }
        let (cut_off, mut choices) = (cut_off(self.variance), [0; FAMILIES]);
        for _ in 0..rolled(FAMILIES) {
            push(&mut choices, choose(central[0], sectors[0], cut_off));
            push(&mut central, MISSING);
            push(&mut sectors, [MISSING; MAX_FACES]);
        }
        choices
    }

    /// Replaces, in the state that the smooth pass stored, each family whose central stencil failed.
    #[inline(always)]
    fn rework_point(&self, eigensystem: &Eigensystem, choices: Choices, point: usize) -> f64 {
        let (face_states, table, gas) = (self.arguments.state.face_states, &self.table, self.gas);
        let (mean, mut state) = (
            self.mean(self.cell),
            face_states.get::<D>(self.batch_slot, point),
        );
        if choices.iter().any(|&choice| choice != CENTRAL) {
            let powers = Powers::of(table.point::<D>(point));
            let mut basis = [0.0; MAX_SECTOR_COEFFICIENTS];
            for row in 0..Self::SECTOR_ROWS {
                basis[row] = powers.basis(D, row, table.real(table.layout.mean(row)));
            }
            let central = eigensystem.split(gas, state.minus(mean));
            let mut waves = Waves::ZERO.add_scaled(shares(choices, CENTRAL), central);
            let mut chosen = choices.iter().fold(0, |all, choice| all | choice) & !CENTRAL;
            while chosen != 0 {
                let (sector, mut departure) =
                    (chosen.trailing_zeros() as usize, Conserved::<D>::ZERO);
                for row in 0..Self::SECTOR_ROWS {
                    departure = departure.add_scaled(basis[row], self.coefficient(sector, row));
                }
                waves = waves.add_scaled(
                    shares(choices, 1 << sector),
                    eigensystem.split(gas, departure),
                );
                chosen &= chosen - 1;
            }
            state = mean.add_scaled(1.0, eigensystem.join(gas, waves));
            face_states.set(self.batch_slot, point, state);
        }
        allowed_share(gas, state, mean, self.pressure(self.cell))
    }
}

/// Drops the first value, and adds one at the end.
#[inline(always)]
fn push<T: Copy>(values: &mut [T], last: T) {
    for place in 1..values.len() {
        values[place - 1] = values[place];
    }
    values[values.len() - 1] = last;
}

/// The weight of one stencil in each family: the stencils chosen have equal weights.
#[inline(always)]
fn shares(choices: Choices, stencil: u32) -> [f64; FAMILIES] {
    static RECIPROCALS: [f64; MAX_FACES + 1] = [0.0, 1.0, 0.5, 1.0 / 3.0, 0.25, 0.2, 1.0 / 6.0];
    let mut shares = [0.0; FAMILIES];
    for family in 0..FAMILIES {
        if choices[family] & stencil != 0 {
            shares[family] = RECIPROCALS[choices[family].count_ones() as usize % RECIPROCALS.len()];
        }
    }
    shares
}
