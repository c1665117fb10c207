//! The kernel that reconstructs mass fractions with TENO's tables.
//!
//! It fits rho (Y - Y of the cell), whose means are known exactly, and divides by the density at
//! each point. All species take the same stencils, so that their departures add up to zero.

use super::slopes::{LEAST_SCALE, RUN, bounded_share, most_rise, run_of};
use crate::flow::storage::Flow;
use crate::geometry::MAX_FACES;
use crate::math::{add_scaled, max, multiply, scale, subtract};
use crate::parallel::{GROUPS, Team, rolled};
use crate::teno::basis::{MAX_COEFFICIENTS, Powers};
use crate::teno::selection::{CENTRAL, MISSING, choose, cut_off};
use crate::teno::table::{CellTable, Layout};
use crate::teno::{TROUBLED_VARIANCE, TenoArguments};

/// Coefficients that are summed together, with one reading of the fractions.
const ROWS: usize = 5;

type Run = [f64; RUN];
type Polynomial = [Run; MAX_COEFFICIENTS];

#[inline(always)]
pub fn species_teno<const D: usize>(arguments: &TenoArguments, team: Team) {
    let (flow, tables) = (&arguments.flow, &arguments.tables);
    let Some((clock, _)) = flow.stage_input::<D>() else {
        return;
    };
    for seat in team.items(tables.batches.len() * GROUPS) {
        let batch = tables.batches.get(seat / GROUPS);
        if seat % GROUPS < batch.cells as usize {
            let (cell, table) = (
                batch.cell(seat % GROUPS),
                tables.of_cell(&batch, seat % GROUPS),
            );
            Cell::<D> {
                flow,
                level: flow.input_level(&clock),
                cell,
                seat,
                table,
            }
            .reconstruct();
        }
    }
}

struct Cell<'a, const D: usize> {
    flow: &'a Flow,
    level: usize,
    cell: usize,
    seat: usize,
    table: CellTable,
}

impl<const D: usize> Cell<'_, D> {
    /// Stencil `MAX_FACES` is the central one, as in a choice.
    const STENCILS: usize = MAX_FACES + 1;

    #[inline(always)]
    fn runs(&self) -> impl Iterator<Item = (usize, Run)> {
        let own = self.flow.makeup(self.level, self.cell);
        (0..self.flow.mixture.species())
            .step_by(RUN)
            .map(move |first| (first, run_of(self.flow, own, first)))
    }

    #[inline(always)]
    fn reconstruct(&self) {
        let (variance, mut polynomial) = (self.variance(), [[0.0; RUN]; MAX_COEFFICIENTS]);
        let choice = if variance > TROUBLED_VARIANCE {
            self.choose(variance, &mut polynomial)
        } else {
            CENTRAL
        };
        self.flow
            .mixture
            .shares
            .set(self.cell, f64::from(variance <= TROUBLED_VARIANCE));
        let rows = self.rows(if choice == CENTRAL { MAX_FACES } else { 0 });
        for (first, own) in self.runs() {
            polynomial[..rows].fill([0.0; RUN]);
            for stencil in (0..rolled(Self::STENCILS)).filter(|stencil| choice >> stencil & 1 != 0)
            {
                self.add_fit(stencil, first, own, &mut polynomial);
            }
            self.depart(
                &polynomial[..rows],
                1.0 / f64::from(choice.count_ones().max(1)),
                first,
                own,
            );
        }
    }

    /// The largest mean square of a species' relative differences over the central stencil.
    #[inline(always)]
    fn variance(&self) -> f64 {
        let (size, mut largest) = (self.size(MAX_FACES), 0.0);
        for (first, own) in self.runs() {
            let mut squares = [0.0; RUN];
            for entry in 0..size {
                let changes = subtract(
                    run_of(
                        self.flow,
                        self.flow.makeup(self.level, self.table.slot(entry)),
                        first,
                    ),
                    own,
                );
                squares = add_scaled(squares, 1.0, multiply(changes, changes));
            }
            for item in 0..RUN {
                largest = max(
                    squares[item] / ((own[item] + LEAST_SCALE) * (own[item] + LEAST_SCALE)),
                    largest,
                );
            }
        }
        largest / size.max(1) as f64
    }

    #[inline(always)]
    fn choose(&self, variance: f64, polynomial: &mut Polynomial) -> u32 {
        let (mut indicators, density) = ([MISSING; MAX_FACES + 1], self.density(self.cell));
        for stencil in (0..rolled(Self::STENCILS)).filter(|&stencil| self.size(stencil) > 0) {
            let (rows, mut indicator) = (self.rows(stencil), 0.0);
            for (first, own) in self.runs() {
                polynomial[..rows].fill([0.0; RUN]);
                self.add_fit(stencil, first, own, polynomial);
                let mut squares = [0.0; RUN];
                for (row, &values) in polynomial[..rows].iter().enumerate() {
                    squares = add_scaled(
                        squares,
                        self.table.real(self.table.layout.smoothness(row)),
                        multiply(values, values),
                    );
                }
                for item in (0..RUN).filter(|item| first + item < self.flow.mixture.species()) {
                    let scale = density * (own[item] + LEAST_SCALE);
                    indicator += squares[item] / (scale * scale);
                }
            }
            indicators[stencil] = indicator;
        }
        let [sectors @ .., central] = indicators;
        choose(central, sectors, cut_off(variance))
    }

    #[inline(always)]
    fn density(&self, slot: usize) -> f64 {
        self.flow.level::<D>(self.level).pair(0, slot).0[0]
    }

    #[inline(always)]
    fn size(&self, stencil: usize) -> usize {
        match stencil {
            MAX_FACES => self.table.label(Layout::CENTRAL_SIZE),
            face if face < self.table.layout.faces.into() => {
                self.table.label(self.table.layout.sector_size(face))
            }
            _ => 0,
        }
    }

    #[inline(always)]
    fn rows(&self, stencil: usize) -> usize {
        let layout = self.table.layout;
        if stencil == MAX_FACES {
            layout.coefficients.into()
        } else {
            layout.sector_coefficients()
        }
    }

    #[inline(always)]
    fn add_fit(&self, stencil: usize, first: usize, own: Run, polynomial: &mut Polynomial) {
        let (table, layout, rows, is_central) = (
            &self.table,
            self.table.layout,
            self.rows(stencil),
            stencil == MAX_FACES,
        );
        let weights = if is_central {
            0
        } else {
            layout.sector(stencil, 0, 0)
        };
        for first_row in (0..rows).step_by(ROWS) {
            let mut sums = [[0.0; RUN]; ROWS];
            for member in 0..self.size(stencil) {
                let slot = table.slot(if is_central {
                    member
                } else {
                    table.label(layout.sector_entry(stencil, member))
                });
                let changes = scale(
                    self.density(slot),
                    subtract(
                        run_of(self.flow, self.flow.makeup(self.level, slot), first),
                        own,
                    ),
                );
                for row in 0..ROWS {
                    sums[row] = add_scaled(
                        sums[row],
                        table.real(weights + member * rows + (first_row + row).min(rows - 1)),
                        changes,
                    );
                }
            }
            for row in 0..ROWS {
                if first_row + row < rows {
                    polynomial[first_row + row] =
                        add_scaled(polynomial[first_row + row], 1.0, sums[row]);
                }
            }
        }
    }

    /// Writes a run's departures from `weight` times a polynomial, within the bounds of each species.
    #[inline(always)]
    fn depart(&self, polynomial: &[Run], weight: f64, first: usize, own: Run) {
        let (flow, layout, mut extremes) = (self.flow, self.table.layout, [[0.0; 2]; RUN]);
        let count = RUN.min(flow.mixture.species() - first);
        for point in 0..layout.points.into() {
            let (powers, mut values) = (Powers::of(self.table.point::<D>(point)), [0.0; RUN]);
            for (row, &coefficients) in polynomial.iter().enumerate() {
                values = add_scaled(
                    values,
                    powers.basis(D, row, self.table.real(layout.mean(row))),
                    coefficients,
                );
            }
            let values = scale(
                weight / flow.face_states.get::<D>(self.seat, point).density,
                values,
            );
            for item in 0..RUN {
                extremes[item] = [
                    max(values[item], extremes[item][0]),
                    max(-values[item], extremes[item][1]),
                ];
                if item < count {
                    flow.departures(self.seat, point)
                        .set((first + item) * GROUPS, values[item]);
                }
            }
        }
        let most_rise = most_rise::<D>(flow, self.level, self.cell);
        for item in 0..RUN {
            let share = bounded_share(own[item], extremes[item], most_rise);
            for point in 0..if item < count && share < 1.0 {
                layout.points.into()
            } else {
                0
            } {
                let (departures, place) =
                    (flow.departures(self.seat, point), (first + item) * GROUPS);
                departures.set(place, share * departures.get(place));
            }
        }
    }
}
