//! A troubled cell's polynomials. A lane fits its face's sector, and a part of the central one.

use eider_core::gas::Conserved;
use eider_core::math::fma;
use eider_core::parallel::{PARTS, afresh};
use eider_layout::basis::MAX_SECTOR_COEFFICIENTS;
use eider_layout::mixture::energy_excess;
use eider_layout::reals::Precision;
use eider_layout::table::Layout;

use super::Member;

/// The most coefficients that a lane sums beside a run of the central stencil.
const MOST_CENTRAL_ROWS: usize = 6;

impl<const D: usize, const ORDER: usize> Member<'_, D, ORDER> {
    #[inline(always)]
    pub(super) fn fit(&self, face: usize) {
        // A GPU cannot keep loads in flight past a test of the precision.
        match self.table.reals.reals.precision {
            Precision::Double => self.fit_in(Precision::Double, face),
            Precision::Single => self.fit_in(Precision::Single, face),
        }
    }

    #[inline(always)]
    fn fit_in(&self, precision: Precision, face: usize) {
        let (table, mut reals) = (&self.table, self.table.reals);
        reals.reals.precision = precision;
        let rounds = Self::CENTRAL_ROWS.div_ceil(Self::FACES * MOST_CENTRAL_ROWS);
        let rows = Self::CENTRAL_ROWS
            .div_ceil(Self::FACES * rounds)
            .min(Self::CENTRAL_ROWS);
        let mut next = face * rows;
        while afresh(next) < Self::CENTRAL_ROWS {
            // The last rows overlap those before, which keeps every offset a constant.
            let first = next.min(Self::CENTRAL_ROWS - rows);
            let sums = self.sums::<PARTS>(
                rows,
                table.label(Layout::CENTRAL_SIZE),
                #[inline(always)]
                |entry| table.slot(entry),
                #[inline(always)]
                |run, row| reals.central_run(run, first + row),
            );
            for row in 0..rows {
                if first + row >= next {
                    self.keep(Self::FACES, first + row, sums[row]);
                }
            }
            next += Self::FACES * rows;
        }
        let sums = self.sums::<1>(
            Self::SECTOR_ROWS,
            self.sector_size(face),
            #[inline(always)]
            |member| table.slot(table.label(table.layout.sector_entry(face, member))),
            #[inline(always)]
            |member, row| [reals.sector(face, member, row)],
        );
        for row in 0..Self::SECTOR_ROWS {
            self.keep(face, row, sums[row]);
        }
    }

    #[inline(always)]
    fn keep(&self, stencil: usize, row: usize, coefficient: Conserved<D>) {
        for variable in 0..D + 2 {
            self.row(stencil, row).set(variable, coefficient[variable]);
        }
    }

    /// Some coefficients, from a stencil that is padded to whole runs of `RUN` members.
    #[inline(always)]
    fn sums<const RUN: usize>(
        &self,
        rows: usize,
        size: usize,
        slot: impl Fn(usize) -> usize,
        weights: impl Fn(usize, usize) -> [f64; RUN],
    ) -> [Conserved<D>; MAX_SECTOR_COEFFICIENTS] {
        let (mean, runs) = (self.states.get::<D>(self.cell), size.div_ceil(RUN));
        let mut sums = [Conserved::<D>::ZERO; MAX_SECTOR_COEFFICIENTS];
        if runs == 0 {
            return sums;
        }
        // Slots are read a run ahead, so that a GPU waits only for the states.
        let mut slots = [0; RUN];
        for member in 0..RUN {
            slots[member] = slot(member) as u32;
        }
        let mut run = 0;
        while afresh(run) < runs {
            let mut differences = [mean; RUN];
            for member in 0..RUN {
                differences[member] = self.states.get::<D>(slots[member] as usize).minus(mean);
                slots[member] = slot(RUN * (run + 1).min(runs - 1) + member) as u32;
            }
            for row in 0..rows {
                let weights = weights(run, row);
                for member in 0..RUN {
                    sums[row] = sums[row].add_scaled(weights[member], differences[member]);
                }
            }
            run += 1;
        }
        let (excess, own) = (energy_excess(self.gas), self.pressure(self.cell));
        run = 0;
        while self.arguments.state.is_mixture() && afresh(run) < runs {
            let mut differences = [0.0; RUN];
            for member in 0..RUN {
                differences[member] = excess * (self.pressure(slot(RUN * run + member)) - own);
            }
            for row in 0..rows {
                let weights = weights(run, row);
                for member in 0..RUN {
                    sums[row].energy = fma(weights[member], differences[member], sums[row].energy);
                }
            }
            run += 1;
        }
        sums
    }
}
