//! The troubled pass: stencil selection in characteristic variables, then positivity.
//!
//! A team is a warp that takes a few cells at a time, with a lane for each face. All that it keeps
//! is in its own scratch, so memory does not grow with the troubled share.

mod fits;
mod side;

use eider_core::clock::{Stage, counter};
use eider_core::gas::{Conserved, Gas};
use eider_core::math::{max, min};
use eider_core::parallel::{GROUPS, Team, TeamShape, View, WARP, afresh};
use eider_layout::arrays::States;
use eider_layout::basis::{SECTOR_DEGREE, coefficient_count};
use eider_layout::mixture::to_surrogate;
use eider_layout::selection::Troubled;
use eider_layout::shocks::pressure_ratio;
use eider_layout::table::{CellTable, Layout};

use crate::TenoArguments;

/// What a lane hands to the others of its cell.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Findings {
    /// Of its face's departures from the mean, that which positivity allows.
    share: f64,
    /// In its part of the cells around.
    highest_pressure: f64,
    lowest_pressure: f64,
}

/// Each sector's coefficients and then the central ones. An odd count spreads cells over the scratch's banks.
const fn words_per_cell(dimension: usize, order: usize) -> usize {
    let rows = coefficient_count(dimension, order - 1)
        + 2 * dimension * coefficient_count(dimension, SECTOR_DEGREE);
    (rows * (dimension + 2)) | 1
}

pub const fn troubled_shape(dimension: usize, order: usize) -> TeamShape {
    let items = WARP / (2 * dimension);
    TeamShape {
        lanes: WARP,
        scratch_words: items * words_per_cell(dimension, order)
            + WARP * size_of::<Findings>() / size_of::<f64>(),
        items,
        registers: if dimension == 3 { 255 } else { 168 },
        is_wide: false,
    }
}

/// Any number of teams share the work, in rounds.
#[inline(always)]
pub fn troubled<const D: usize, const ORDER: usize>(arguments: &TenoArguments, team: Team) {
    let Some((clock, _)) = arguments.state.stage_input::<D>() else {
        return;
    };
    let (level, total) = (
        arguments.state.input_level(&clock),
        arguments.state.counters.get(counter::TROUBLED) as usize,
    );
    let (faces, words, size, mut scratch) = (
        2 * D,
        words_per_cell(D, ORDER),
        team.shape.items,
        team.scratch,
    );
    let (coefficients, findings) = (
        scratch.take::<f64>(size * words),
        scratch.take::<Findings>(WARP),
    );
    let mut first = team.index * size;
    while first < total {
        let lanes = size.min(total - first) * faces;
        let member = |lane: usize| {
            let place = afresh(lane) / faces;
            Member::<D, ORDER>::new(
                arguments,
                level,
                arguments.troubled.get(first + place),
                coefficients.part(place * words, words),
            )
        };
        for lane in team.tasks(lanes) {
            member(lane).fit(lane % faces);
        }
        team.barrier();
        for lane in team.tasks(lanes) {
            let member = member(lane);
            let [highest_pressure, lowest_pressure] = member.pressures(lane % faces);
            let share = member.rework(lane % faces);
            findings.set(
                lane,
                Findings {
                    share,
                    highest_pressure,
                    lowest_pressure,
                },
            );
        }
        team.barrier();
        for lane in team.tasks(lanes) {
            member(lane).finish(lane % faces, findings.part(lane - lane % faces, faces));
        }
        first += team.count * size;
    }
}

/// One troubled cell.
#[derive(Clone, Copy)]
struct Member<'a, const D: usize, const ORDER: usize> {
    arguments: &'a TenoArguments,
    states: States,
    batch_slot: usize,
    cell: usize,
    variance: f64,
    table: CellTable,
    /// A mixture's cell is reconstructed as a perfect gas with its own gamma.
    gas: Gas,
    coefficients: View<f64>,
}

impl<'a, const D: usize, const ORDER: usize> Member<'a, D, ORDER> {
    const FACES: usize = 2 * D;
    const CENTRAL_ROWS: usize = coefficient_count(D, ORDER - 1);
    const SECTOR_ROWS: usize = coefficient_count(D, SECTOR_DEGREE);

    #[inline(always)]
    fn new(
        arguments: &'a TenoArguments,
        level: usize,
        Troubled {
            batch_slot,
            variance,
        }: Troubled,
        coefficients: View<f64>,
    ) -> Self {
        let batch = arguments.tables.batch::<D, ORDER>(batch_slot / GROUPS);
        let cell = batch.cell(batch_slot % GROUPS);
        Self {
            arguments,
            states: arguments.state.level::<D>(level),
            batch_slot,
            cell,
            variance,
            table: arguments.tables.of_cell(&batch, batch_slot % GROUPS),
            gas: arguments.state.gas_in(level, cell),
            coefficients,
        }
    }

    #[inline(always)]
    fn mean(&self, slot: usize) -> Conserved<D> {
        if self.arguments.state.is_mixture() {
            self.states.as_gas::<D>(self.gas, slot)
        } else {
            self.states.get::<D>(slot)
        }
    }

    #[inline(always)]
    fn pressure(&self, slot: usize) -> f64 {
        self.states.record::<D>(slot)[D + 2]
    }

    /// Where one coefficient of a stencil is. Stencil `FACES` is the central one.
    #[inline(always)]
    fn row(&self, stencil: usize, row: usize) -> View<f64> {
        self.coefficients
            .part((stencil * Self::SECTOR_ROWS + row) * (D + 2), D + 2)
    }

    #[inline(always)]
    fn sector_size(&self, face: usize) -> usize {
        if face < self.table.layout.faces.into() {
            self.table.label(self.table.layout.sector_size(face))
        } else {
            0
        }
    }

    /// The highest and the lowest in a lane's part of the cells around.
    #[inline(always)]
    fn pressures(&self, face: usize) -> [f64; 2] {
        // A stencil's nearest cells come first, and this many surround a box.
        let around = const { 3_usize.pow(D as u32) - 1 };
        let last = self.table.label(Layout::CENTRAL_SIZE).clamp(1, around) - 1;
        let [mut highest, mut lowest] = [self.pressure(self.cell); 2];
        for turn in 0..around.div_ceil(Self::FACES) {
            let other = self.pressure(self.table.slot((turn * Self::FACES + face).min(last)));
            (highest, lowest) = (max(other, highest), min(other, lowest));
        }
        [highest, lowest]
    }

    /// Scales a lane's part of the points, and tells the fluxes how strong a shock the cell is in.
    #[inline(always)]
    fn finish(&self, face: usize, findings: View<Findings>) {
        let (solution, mut all) = (&self.arguments.state, findings.get(0));
        for other in 1..Self::FACES {
            let other = findings.get(other);
            all = Findings {
                share: min(other.share, all.share),
                highest_pressure: max(other.highest_pressure, all.highest_pressure),
                lowest_pressure: min(other.lowest_pressure, all.lowest_pressure),
            };
        }
        if face == 0 {
            let ratio = pressure_ratio(all.highest_pressure, all.lowest_pressure);
            solution.set_pressure_ratio(self.batch_slot, self.cell, ratio);
            // The rank that owns a cell counts it.
            if solution.stage != Stage::Observe && self.cell >= self.arguments.mesh.cells.owned {
                solution
                    .counters
                    .atomic_add(counter::TROUBLED_EVER, 1_u64.wrapping_neg());
            }
        }
        let mut point = face;
        while (all.share != 1.0 || solution.is_mixture())
            && afresh(point) < self.table.layout.points.into()
        {
            let mut state = solution.face_states.get::<D>(self.batch_slot, point);
            if all.share != 1.0 {
                let mean = self.mean(self.cell);
                state = mean.add_scaled(all.share, state.minus(mean));
            }
            if solution.is_mixture() {
                state = to_surrogate(self.gas, state);
            }
            solution.face_states.set(self.batch_slot, point, state);
            point += Self::FACES;
        }
    }
}
