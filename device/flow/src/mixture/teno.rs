//! The kernel that reconstructs a mixture with TENO's tables, between the smooth and troubled passes.
//!
//! It fits the moles n and each species' n (Y W - Y W of the cell), whose means are known exactly,
//! and divides by n at each point. All take the same stencils, so that the mole fractions add up to 1.

use eider_core::clock::{Clock, counter};
use eider_core::geometry::MAX_FACES;
use eider_core::math::{add_scaled, fma, max, multiply, scale, subtract};
use eider_core::parallel::{GROUPS, Team, View, rolled};
use eider_layout::basis::{MAX_COEFFICIENTS, Powers};
use eider_layout::mixture::{MixtureState, row, to_surrogate};
use eider_layout::positivity::FLOOR;
use eider_layout::selection::{CENTRAL, MISSING, TROUBLED_VARIANCE, Troubled, choose, cut_off};
use eider_layout::table::{CellTable, Layout, Tables};

use super::Mixture;
use super::energy::to_own_gas;
use super::runs::{Bounds, LEAST_SCALE, RUN, Run, run_of};
use crate::Flow;

/// Coefficients that are summed together, with one reading of the stencil.
const ROWS: usize = 5;
/// Up to this variance, a composition is uniform but for round-off.
const UNIFORM_VARIANCE: f64 = 1e-26;
/// A flux that smears contacts draws on every face at the speed of sound, so a species' mean over the
/// points may pass the cell's by only this share.
const MOST_MEAN_RISE: f64 = 0.2;

type Polynomial<const N: usize> = [[f64; N]; MAX_COEFFICIENTS];

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SpeciesArguments {
    pub flow: Flow,
    pub tables: Tables,
    /// The list that the troubled pass takes.
    pub troubled: View<Troubled>,
}

#[inline(always)]
pub fn species_teno<const D: usize>(arguments: &SpeciesArguments, team: Team) {
    let (flow, tables) = (&arguments.flow, &arguments.tables);
    let Some((clock, _)) = flow.state.stage_input::<D>() else {
        return;
    };
    for batch_slot in team.items(tables.batches.len() * GROUPS) {
        let batch = tables.batches.get(batch_slot / GROUPS);
        if batch.holds(batch_slot % GROUPS) {
            let (cell, table) = (
                batch.cell(batch_slot % GROUPS),
                tables.of_cell(&batch, batch_slot % GROUPS),
            );
            let cell = Cell::<D> {
                flow,
                level: flow.state.input_level(&clock),
                cell,
                batch_slot,
                table,
            };
            cell.finish_or_hand_on(arguments);
            cell.reconstruct(&clock);
        }
    }
}

struct Cell<'a, const D: usize> {
    flow: &'a Flow,
    level: usize,
    cell: usize,
    batch_slot: usize,
    table: CellTable,
}

impl<const D: usize> Cell<'_, D> {
    /// Stencil `MAX_FACES` is the central one, as in a choice.
    const STENCILS: usize = MAX_FACES + 1;

    #[inline(always)]
    fn mixture_state(&self, slot: usize) -> MixtureState {
        self.flow.state.mixture_state(self.level, slot)
    }

    /// Each run's first row, and the cell's own values.
    #[inline(always)]
    fn runs(&self) -> impl Iterator<Item = (usize, Run)> {
        (row::MOLES..self.flow.state.mixture_rows())
            .step_by(RUN)
            .map(move |first| {
                (
                    first,
                    run_of(self.flow, self.mixture_state(self.cell), first),
                )
            })
    }

    /// Lists the cell for the troubled pass, if one gas with its gamma would be troubled.
    #[inline(always)]
    fn finish_or_hand_on(&self, arguments: &SpeciesArguments) {
        let (flow, batch_slot, mut polynomial) =
            (self.flow, self.batch_slot, [[0.0]; MAX_COEFFICIENTS]);
        let pressure = |slot| flow.state.level::<D>(self.level).record::<D>(slot)[D + 2];
        let own = pressure(self.cell);
        self.add_fit(MAX_FACES, |slot| [pressure(slot) - own], &mut polynomial);
        let is_sound = to_own_gas::<D>(
            flow,
            self.level,
            [self.cell, batch_slot],
            &self.table,
            |point| self.evaluate(&polynomial[..self.rows(MAX_FACES)], point)[0],
        );
        let variance = flow.state.variances.get(self.cell);
        if variance > TROUBLED_VARIANCE || !is_sound {
            let place = flow.state.counters.atomic_add(counter::TROUBLED, 1) as usize;
            return arguments.troubled.set(
                place,
                Troubled {
                    batch_slot,
                    variance,
                },
            );
        }
        let gas = self.mixture_state(self.cell).gas();
        for point in 0..self.table.layout.points.into() {
            let state = to_surrogate(gas, flow.state.face_states.get::<D>(batch_slot, point));
            flow.state.face_states.set(batch_slot, point, state);
        }
    }

    #[inline(always)]
    fn reconstruct(&self, clock: &Clock) {
        let (mixture, mut polynomial) = (&self.flow.model.mixture, [[0.0; RUN]; MAX_COEFFICIENTS]);
        let of_species = self.variance();
        let variance = max(of_species, self.flow.state.variances.get(self.cell));
        let choice = if variance > TROUBLED_VARIANCE && of_species > UNIFORM_VARIANCE {
            self.choose(variance, &mut polynomial)
        } else {
            CENTRAL
        };
        self.flow.state.variances.set(self.cell, of_species);
        mixture.blends.set(self.cell, self.blend());
        let rows = self.rows(if choice == CENTRAL { MAX_FACES } else { 0 });
        let mut bounds = Bounds::new::<D>(self.flow, clock, self.cell);
        for (first, own) in self.runs() {
            polynomial[..rows].fill([0.0; RUN]);
            for stencil in (0..rolled(Self::STENCILS)).filter(|stencil| choice >> stencil & 1 != 0)
            {
                self.add_fit(
                    stencil,
                    |slot| self.changes(slot, first, own),
                    &mut polynomial,
                );
            }
            let weight = 1.0 / f64::from(choice.count_ones().max(1));
            self.depart(&polynomial[..rows], weight, first, own, &mut bounds);
        }
        mixture.shares.set(self.cell, bounds.common_share());
    }

    /// What is fitted, in a cell of a stencil.
    #[inline(always)]
    fn changes(&self, slot: usize, first: usize, own: Run) -> Run {
        let mixture_state = self.mixture_state(slot);
        let differences = subtract(run_of(self.flow, mixture_state, first), own);
        let mut changes = scale(mixture_state.get(row::MOLES), differences);
        if first == row::MOLES {
            changes[0] = differences[0];
        }
        changes
    }

    /// What a change in a species' row is judged against.
    #[inline(always)]
    fn size_of(&self, row: usize, own: f64) -> f64 {
        let gas_constants = self.flow.model.mixture.thermo.gas_constants;
        own + LEAST_SCALE / gas_constants.get(row - row::FRACTIONS)
    }

    /// The largest mean square of a species' relative differences over the central stencil.
    #[inline(always)]
    fn variance(&self) -> f64 {
        let (size, mut largest) = (self.size(MAX_FACES), 0.0);
        for (first, own) in self.runs() {
            let mut squares = [0.0; RUN];
            for entry in 0..size {
                let mixture_state = self.mixture_state(self.table.slot(entry));
                let changes = subtract(run_of(self.flow, mixture_state, first), own);
                squares = add_scaled(squares, 1.0, multiply(changes, changes));
            }
            for item in 0..RUN {
                if (row::FRACTIONS..self.flow.state.mixture_rows()).contains(&(first + item)) {
                    let scale = self.size_of(first + item, own[item]);
                    largest = max(squares[item] / (scale * scale), largest);
                }
            }
        }
        largest / size.max(1) as f64
    }

    /// How much of the density's variation is that of the molar mass. At an interface it is all, and
    /// the density must follow the species. In one gas it is none, and the density follows the waves.
    /// Where the cell is smooth, the two densities are the same.
    #[inline(always)]
    fn blend(&self) -> f64 {
        let read = |slot| {
            let mixture_state = self.mixture_state(slot);
            [
                mixture_state.get(row::MOLAR_MASS),
                mixture_state.get(row::MOLES),
            ]
        };
        let (own, mut squares) = (read(self.cell), [0.0; 2]);
        for entry in 0..self.size(MAX_FACES) {
            // Each times the other's mean, which makes both changes of density.
            let changes = subtract(read(self.table.slot(entry)), own);
            let changes = multiply(changes, [own[1], own[0]]);
            squares = add_scaled(squares, 1.0, multiply(changes, changes));
        }
        let noise = UNIFORM_VARIANCE * (own[0] * own[1]) * (own[0] * own[1]);
        if squares[0] > noise {
            squares[0] / (squares[0] + squares[1])
        } else {
            0.0
        }
    }

    #[inline(always)]
    fn choose(&self, variance: f64, polynomial: &mut Polynomial<RUN>) -> u32 {
        let mut indicators = [MISSING; MAX_FACES + 1];
        let moles = self.mixture_state(self.cell).get(row::MOLES);
        for stencil in (0..rolled(Self::STENCILS)).filter(|&stencil| self.size(stencil) > 0) {
            let (rows, mut indicator) = (self.rows(stencil), 0.0);
            for (first, own) in self.runs() {
                polynomial[..rows].fill([0.0; RUN]);
                self.add_fit(stencil, |slot| self.changes(slot, first, own), polynomial);
                let mut squares = [0.0; RUN];
                for (row, &values) in polynomial[..rows].iter().enumerate() {
                    squares = add_scaled(
                        squares,
                        self.table.real(self.table.layout.smoothness(row)),
                        multiply(values, values),
                    );
                }
                for item in (0..RUN).filter(|item| first + item < self.flow.state.mixture_rows()) {
                    let scale = if first + item == row::MOLES {
                        moles
                    } else {
                        moles * self.size_of(first + item, own[item])
                    };
                    indicator += squares[item] / (scale * scale);
                }
            }
            indicators[stencil] = indicator;
        }
        let [sectors @ .., central] = indicators;
        choose(central, sectors, cut_off(variance))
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
    fn add_fit<const N: usize>(
        &self,
        stencil: usize,
        changes_in: impl Fn(usize) -> [f64; N],
        polynomial: &mut Polynomial<N>,
    ) {
        let (table, layout, rows, is_central) = (
            &self.table,
            self.table.layout,
            self.rows(stencil),
            stencil == MAX_FACES,
        );
        for first_row in (0..rows).step_by(ROWS) {
            let mut sums = [[0.0; N]; ROWS];
            for member in 0..self.size(stencil) {
                let slot = table.slot(if is_central {
                    member
                } else {
                    table.label(layout.sector_entry(stencil, member))
                });
                let changes = changes_in(slot);
                for row in 0..ROWS {
                    sums[row] = add_scaled(
                        sums[row],
                        table
                            .reals
                            .weight(stencil, member, (first_row + row).min(rows - 1)),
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

    #[inline(always)]
    fn evaluate<const N: usize>(&self, polynomial: &[[f64; N]], point: usize) -> [f64; N] {
        let (powers, mut values) = (Powers::of(self.table.point::<D>(point)), [0.0; N]);
        for (row, &coefficients) in polynomial.iter().enumerate() {
            let mean = self.table.real(self.table.layout.mean(row));
            values = add_scaled(values, powers.basis(D, row, mean), coefficients);
        }
        values
    }

    /// Writes a run's numbers from `weight` times a polynomial, within the bounds of each species.
    #[inline(always)]
    fn depart(&self, polynomial: &[Run], weight: f64, first: usize, own: Run, bounds: &mut Bounds) {
        let (flow, points) = (self.flow, usize::from(self.table.layout.points));
        let is_species =
            |item| (row::FRACTIONS..flow.state.mixture_rows()).contains(&(first + item));
        let place = |item| Mixture::place_at_point(first + item) * GROUPS;
        let molar_mass = self.mixture_state(self.cell).get(row::MOLAR_MASS);
        let (mut extremes, mut sums, mut most_moles) = ([[0.0; 2]; RUN], [0.0; RUN], own[0]);
        let mut counted = 0.0;
        for point in 0..points {
            let (values, numbers) = (
                self.evaluate(polynomial, point),
                flow.at_point(self.batch_slot, point),
            );
            if first == row::MOLES {
                let moles = max(fma(weight, values[0], own[0]), FLOOR * own[0]);
                numbers.set(0, moles);
                most_moles = max(moles, most_moles);
            }
            let values = scale(weight / (numbers.get(0) * molar_mass), values);
            if flow.model.mixture.smears_contacts && !self.table.is_padding::<D>(point) {
                (sums, counted) = (add_scaled(sums, 1.0, values), counted + 1.0);
            }
            for item in 0..RUN {
                extremes[item] = [
                    max(values[item], extremes[item][0]),
                    max(-values[item], extremes[item][1]),
                ];
                if is_species(item) {
                    numbers.set(place(item), values[item]);
                }
            }
        }
        if first == row::MOLES {
            bounds.allow_for(own[0], most_moles);
        }
        for item in 0..RUN {
            if !is_species(item) {
                continue;
            }
            let [rise, mut fall] = extremes[item];
            if flow.model.mixture.smears_contacts {
                fall = max(sums[item] / (MOST_MEAN_RISE * counted), fall);
            }
            let gas_constant = flow
                .model
                .mixture
                .thermo
                .gas_constants
                .get(first + item - row::FRACTIONS);
            let share = bounds.share(
                gas_constant * own[item],
                scale(gas_constant * molar_mass, [rise, fall]),
            );
            for point in 0..if share < 1.0 { points } else { 0 } {
                let numbers = flow.at_point(self.batch_slot, point);
                numbers.set(place(item), share * numbers.get(place(item)));
            }
        }
    }
}
