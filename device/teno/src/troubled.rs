//! The troubled pass: stencil selection in characteristic variables, then positivity.
//!
//! A team takes a few cells at a time and splits each phase by stencil, face, family or point.
//! All that it keeps is in its own scratch, so memory does not grow with the troubled share.

use eider_core::characteristic::{Eigensystem, FAMILIES, Waves};
use eider_core::clock::{Stage, counter};
use eider_core::gas::{Conserved, Gas};
use eider_core::geometry::MAX_FACES;
use eider_core::math::{fma, max, min, normalised};
use eider_core::parallel::{GROUPS, Team, TeamShape, VECTOR_WIDTH, View, WARP, afresh, rolled};
use eider_layout::arrays::States;
use eider_layout::basis::{MAX_SECTOR_COEFFICIENTS, Powers, SECTOR_DEGREE, coefficient_count};
use eider_layout::mesh::CellFace;
use eider_layout::mixture::{energy_excess, to_surrogate};
use eider_layout::positivity::allowed_share;
use eider_layout::reals::Precision;
use eider_layout::selection::{CENTRAL, MISSING, Troubled, choose, cut_off};
use eider_layout::shocks::pressure_ratio;
use eider_layout::state::State;
use eider_layout::table::{CellTable, Layout, most_points};

use crate::TenoArguments;

/// Coefficients that one task fits.
const ROWS: usize = 3;
const LANES: usize = 192;

const fn cells_per_round(dimension: usize) -> usize {
    if dimension == 3 { 6 } else { 10 }
}

/// The central coefficients and then each sector's.
const fn rows_per_cell(dimension: usize, order: usize) -> usize {
    coefficient_count(dimension, order - 1)
        + 2 * dimension * coefficient_count(dimension, SECTOR_DEGREE)
}

pub const fn troubled_shape(dimension: usize, order: usize) -> TeamShape {
    let faces = 2 * dimension;
    let per_face =
        size_of::<Eigensystem>() / size_of::<f64>() + (faces + 1) * FAMILIES + FAMILIES / 2;
    let per_cell = rows_per_cell(dimension, order) * (dimension + 2)
        + faces * per_face
        + most_points(dimension, order, dimension == 2)
        + 2;
    let items = cells_per_round(dimension);
    TeamShape {
        lanes: LANES,
        scratch_words: items * per_cell,
        items,
        registers: 168,
        is_wide: false,
    }
}

#[inline(always)]
pub fn troubled<const D: usize, const ORDER: usize>(arguments: &TenoArguments, team: Team) {
    // A GPU cannot keep loads in flight past a test of the precision or the gas, so it gets a copy without.
    let is_usual =
        arguments.tables.reals.precision == Precision::Double && !arguments.state.is_mixture();
    if VECTOR_WIDTH == 1 && is_usual {
        let tables = arguments.tables.known_to_be(Precision::Double);
        let state = State {
            species: 0,
            ..arguments.state
        };
        work_in_rounds::<D, ORDER>(
            &TenoArguments {
                state,
                tables,
                ..*arguments
            },
            team,
        );
    } else {
        work_in_rounds::<D, ORDER>(arguments, team);
    }
}

#[inline(always)]
fn work_in_rounds<const D: usize, const ORDER: usize>(arguments: &TenoArguments, team: Team) {
    let Some((clock, _)) = arguments.state.stage_input::<D>() else {
        return;
    };
    let level = arguments.state.input_level(&clock);
    let total = arguments.state.counters.get(counter::TROUBLED) as usize;
    let size = cells_per_round(D);
    let mut first = team.index * size;
    while first < total {
        let cells = arguments.troubled.part(first, size.min(total - first));
        Round::<D, ORDER>::new(arguments, level, cells, team).run(team);
        first += team.count * size;
    }
}

/// Deals tasks to the lanes from one end and then from the other, so that those with the first and
/// longest tasks get no more.
#[inline(always)]
fn to_and_fro(team: Team, count: usize) -> impl Iterator<Item = usize> {
    let dealt = |turn: usize| {
        if (turn / LANES).is_multiple_of(2) {
            turn
        } else {
            turn + LANES - 1 - 2 * (turn % LANES)
        }
    };
    team.tasks(count.next_multiple_of(LANES))
        .map(dealt)
        .filter(move |&task| task < count)
}

/// The cells in hand, and the scratch arrays, which are indexed by a cell's place among them.
struct Round<'a, const D: usize, const ORDER: usize> {
    arguments: &'a TenoArguments,
    level: usize,
    states: States,
    cells: View<Troubled>,
    coefficients: View<f64>,
    cut_offs: View<f64>,
    eigensystems: View<Eigensystem>,
    /// By face, then stencil with the central one last.
    indicators: View<[f64; FAMILIES]>,
    choices: View<u32>,
    point_shares: View<f64>,
    cell_shares: View<f64>,
}

/// One troubled cell.
struct Member {
    batch_slot: usize,
    cell: usize,
    table: CellTable,
}

impl<'a, const D: usize, const ORDER: usize> Round<'a, D, ORDER> {
    const FACES: usize = 2 * D;
    const CENTRAL_ROWS: usize = coefficient_count(D, ORDER - 1);
    const SECTOR_ROWS: usize = coefficient_count(D, SECTOR_DEGREE);
    const POINTS: usize = most_points(D, ORDER, D == 2);

    #[inline(always)]
    fn new(arguments: &'a TenoArguments, level: usize, cells: View<Troubled>, team: Team) -> Self {
        let (mut scratch, size) = (team.scratch, cells_per_round(D));
        Self {
            arguments,
            level,
            states: arguments.state.level::<D>(level),
            cells,
            coefficients: scratch.take(size * rows_per_cell(D, ORDER) * (D + 2)),
            cut_offs: scratch.take(size),
            eigensystems: scratch.take(size * Self::FACES),
            indicators: scratch.take(size * Self::FACES * (Self::FACES + 1)),
            choices: scratch.take(size * Self::FACES * FAMILIES),
            point_shares: scratch.take(size * Self::POINTS),
            cell_shares: scratch.take(size),
        }
    }

    #[inline(always)]
    fn run(&self, team: Team) {
        let (cells, faces) = (self.cells.len(), self.cells.len() * Self::FACES);
        let (central_tasks, sector_tasks) = (
            Self::CENTRAL_ROWS.div_ceil(ROWS),
            Self::SECTOR_ROWS.div_ceil(ROWS),
        );
        // The long central fits have warps to themselves.
        let first_sector = (cells * central_tasks).next_multiple_of(WARP);
        let first_face = first_sector + faces * sector_tasks;
        for task in to_and_fro(team, first_face + faces + cells) {
            if task < first_sector {
                if task < cells * central_tasks {
                    self.fit_central(task / central_tasks, task % central_tasks * ROWS);
                }
            } else if task < first_face {
                let (face, row) = (
                    (task - first_sector) / sector_tasks,
                    (task - first_sector) % sector_tasks * ROWS,
                );
                self.fit_sector(face / Self::FACES, face % Self::FACES, row);
            } else if task < first_face + faces {
                self.find_eigensystem(task - first_face);
            } else {
                let place = task - first_face - faces;
                self.cut_offs
                    .set(place, cut_off(self.cells.get(place).variance));
                self.discount_if_in_halo(place);
            }
        }
        team.barrier();
        for task in to_and_fro(team, faces * (Self::FACES + 1)) {
            let stencil = Self::FACES - task / faces;
            self.measure(task % faces, stencil);
        }
        team.barrier();
        for task in team.tasks(faces * FAMILIES) {
            self.select(task / FAMILIES, task % FAMILIES);
        }
        team.barrier();
        // The pressures go to a warp that would be idle.
        let first_pressure = (cells * Self::POINTS).next_multiple_of(WARP);
        for task in to_and_fro(team, first_pressure + cells) {
            if let Some(place) = task.checked_sub(first_pressure) {
                self.compare_pressures(place);
            } else if task < cells * Self::POINTS {
                let (place, mut share) = (task / Self::POINTS, 1.0);
                self.for_points(
                    place,
                    task % Self::POINTS,
                    #[inline(always)]
                    |point| share = min(self.rework(place, point), share),
                );
                self.point_shares.set(task, share);
            }
        }
        team.barrier();
        for place in team.tasks(cells) {
            let mut share = 1.0;
            for point in 0..rolled(Self::POINTS) {
                share = min(self.point_shares.get(place * Self::POINTS + point), share);
            }
            self.cell_shares.set(place, share);
        }
        team.barrier();
        for task in team.tasks(cells * Self::POINTS) {
            let place = task / Self::POINTS;
            self.for_points(
                place,
                task % Self::POINTS,
                #[inline(always)]
                |point| self.scale(place, point),
            );
        }
    }

    /// Visits a task's points, of which only a polytope has more than one.
    #[inline(always)]
    fn for_points(&self, place: usize, mut point: usize, mut visit: impl FnMut(usize)) {
        let points = self.member(place).table.layout.points.into();
        while afresh(point) < points {
            visit(point);
            point += Self::POINTS;
        }
    }

    /// Tells the fluxes how strong a shock the cell is in.
    #[inline(always)]
    fn compare_pressures(&self, place: usize) {
        let Member {
            batch_slot,
            cell,
            table,
        } = self.member(place);
        let pressure = |slot: usize| self.states.record::<D>(slot)[D + 2];
        let (mut highest, mut lowest) = (pressure(cell), pressure(cell));
        // A stencil's nearest cells come first, and this many surround a box.
        // A fixed count keeps the loads in flight together.
        let last = table.label(Layout::CENTRAL_SIZE).max(1) - 1;
        for entry in 0..const { 3_usize.pow(D as u32) - 1 } {
            let other = pressure(table.slot(entry.min(last)));
            (highest, lowest) = (max(other, highest), min(other, lowest));
        }
        let ratio = pressure_ratio(highest, lowest);
        self.arguments
            .state
            .set_pressure_ratio(batch_slot, cell, ratio);
    }

    /// The rank that owns a cell counts it.
    #[inline(always)]
    fn discount_if_in_halo(&self, place: usize) {
        let arguments = self.arguments;
        if arguments.state.stage != Stage::Observe
            && self.member(place).cell >= arguments.mesh.cells.owned
        {
            arguments
                .state
                .counters
                .atomic_add(counter::TROUBLED_EVER, 1_u64.wrapping_neg());
        }
    }

    #[inline(always)]
    fn member(&self, place: usize) -> Member {
        let (batch_slot, tables) = (self.cells.get(place).batch_slot, &self.arguments.tables);
        let batch = tables.batch::<D, ORDER>(batch_slot / GROUPS);
        Member {
            batch_slot,
            cell: batch.cell(batch_slot % GROUPS),
            table: tables.of_cell(&batch, batch_slot % GROUPS),
        }
    }

    /// A mixture's cell is reconstructed as a perfect gas with its own gamma.
    #[inline(always)]
    fn gas(&self, cell: usize) -> Gas {
        self.arguments.state.gas_in(self.level, cell)
    }

    #[inline(always)]
    fn mean(&self, gas: Gas, slot: usize) -> Conserved<D> {
        if self.arguments.state.is_mixture() {
            self.states.as_gas::<D>(gas, slot)
        } else {
            self.states.get::<D>(slot)
        }
    }

    /// Where a stencil's coefficients are. Stencil `FACES` is the central one.
    #[inline(always)]
    fn coefficients(&self, place: usize, stencil: usize) -> View<f64> {
        self.coefficients
            .from((place * rows_per_cell(D, ORDER) + stencil * Self::SECTOR_ROWS) * (D + 2))
    }

    #[inline(always)]
    fn row(coefficients: View<f64>, row: usize) -> Conserved<D> {
        Conserved::from_fn(|variable| coefficients.get(row * (D + 2) + variable))
    }

    #[inline(always)]
    fn fit_central(&self, place: usize, first_row: usize) {
        let Member { cell, table, .. } = self.member(place);
        let size = table.label(Layout::CENTRAL_SIZE);
        let output = self.coefficients(place, Self::FACES);
        let weight = |entry, row| table.real(table.layout.central(entry, row));
        self.fit(
            cell,
            size,
            |entry| table.slot(entry),
            weight,
            first_row..Self::CENTRAL_ROWS,
            output,
        );
    }

    #[inline(always)]
    fn fit_sector(&self, place: usize, face: usize, first_row: usize) {
        let Member { cell, table, .. } = self.member(place);
        let slot = |member| table.slot(table.label(table.layout.sector_entry(face, member)));
        let weight = |member, row| table.real(table.layout.sector(face, member, row));
        let output = self.coefficients(place, face);
        self.fit(
            cell,
            Self::sector_size(&table, face),
            slot,
            weight,
            first_row..Self::SECTOR_ROWS,
            output,
        );
    }

    #[inline(always)]
    fn sector_size(table: &CellTable, face: usize) -> usize {
        if face < table.layout.faces.into() {
            table.label(table.layout.sector_size(face))
        } else {
            0
        }
    }

    /// Fits the first `ROWS` of `rows` from a stencil of `size` cells.
    #[inline(always)]
    fn fit(
        &self,
        cell: usize,
        size: usize,
        slot: impl Fn(usize) -> usize,
        weight: impl Fn(usize, usize) -> f64,
        rows: core::ops::Range<usize>,
        output: View<f64>,
    ) {
        let mean = self.states.get::<D>(cell);
        let mut sums = [Conserved::<D>::ZERO; ROWS];
        for member in 0..size {
            let difference = self.states.get::<D>(slot(member)).minus(mean);
            for offset in 0..ROWS {
                let row = (rows.start + offset).min(rows.end - 1);
                sums[offset] = sums[offset].add_scaled(weight(member, row), difference);
            }
        }
        if self.arguments.state.is_mixture() {
            let pressure = |slot| self.states.record::<D>(slot)[D + 2];
            let (excess, own) = (energy_excess(self.gas(cell)), pressure(cell));
            for member in 0..size {
                let difference = excess * (pressure(slot(member)) - own);
                for offset in 0..ROWS {
                    let row = (rows.start + offset).min(rows.end - 1);
                    sums[offset].energy = fma(weight(member, row), difference, sums[offset].energy);
                }
            }
        }
        for offset in 0..ROWS {
            if rows.start + offset < rows.end {
                for variable in 0..D + 2 {
                    output.set(
                        (rows.start + offset) * (D + 2) + variable,
                        sums[offset][variable],
                    );
                }
            }
        }
    }

    /// Takes the waves of the mean of the two cells at a face.
    #[inline(always)]
    fn find_eigensystem(&self, face_task: usize) {
        let arguments = self.arguments;
        let cell = self.member(face_task / Self::FACES).cell;
        let face = arguments.mesh.cells.face(cell, face_task % Self::FACES);
        if face == CellFace::NONE {
            return;
        }
        let is_interior = face.face() < arguments.mesh.faces.interior;
        let other = if is_interior {
            arguments.mesh.faces.cells.get(face.face())[1 - face.side()] as usize
        } else {
            cell
        };
        let gas = self.gas(cell);
        let mean = self.mean(gas, cell).midway_to(self.mean(gas, other));
        let (normal, _) = normalised(arguments.mesh.faces.area::<D>(face.face(), 0));
        self.eigensystems.set(
            face_task,
            Eigensystem::new(gas, gas.primitive(mean), normal),
        );
    }

    /// The smoothness indicators of one stencil, for each family of waves through one face.
    #[inline(always)]
    fn measure(&self, face_task: usize, stencil: usize) {
        let (place, arguments) = (face_task / Self::FACES, self.arguments);
        let Member { cell, table, .. } = self.member(place);
        let is_central = stencil == Self::FACES;
        let has_face = arguments.mesh.cells.face(cell, face_task % Self::FACES) != CellFace::NONE;
        let mut indicators = [MISSING; FAMILIES];
        if has_face && (is_central || Self::sector_size(&table, stencil) > 0) {
            indicators = [0.0; FAMILIES];
            let (gas, eigensystem, coefficients) = (
                self.gas(cell),
                self.eigensystems.get(face_task),
                self.coefficients(place, stencil),
            );
            for row in 0..rolled(if is_central {
                Self::CENTRAL_ROWS
            } else {
                Self::SECTOR_ROWS
            }) {
                let squares = eigensystem
                    .split(gas, Self::row(coefficients, row))
                    .squares();
                let weight = table.real(table.layout.smoothness(row));
                for family in 0..FAMILIES {
                    indicators[family] = fma(weight, squares[family], indicators[family]);
                }
            }
        }
        self.indicators
            .set(face_task * (Self::FACES + 1) + stencil, indicators);
    }

    #[inline(always)]
    fn select(&self, face_task: usize, family: usize) {
        let indicator =
            |stencil: usize| self.indicators.get(face_task * (Self::FACES + 1) + stencil)[family];
        let mut sectors = [MISSING; MAX_FACES];
        for sector in 0..Self::FACES {
            sectors[sector] = indicator(sector);
        }
        let choice = choose(
            indicator(Self::FACES),
            sectors,
            self.cut_offs.get(face_task / Self::FACES),
        );
        self.choices.set(face_task * FAMILIES + family, choice);
    }

    /// Replaces, in the state that the smooth pass stored, each family whose central stencil
    /// failed. Returns the share of the result that positivity allows.
    #[inline(always)]
    fn rework(&self, place: usize, point: usize) -> f64 {
        let (
            Member {
                batch_slot,
                cell,
                table,
            },
            arguments,
        ) = (self.member(place), self.arguments);

        let face_task = place * Self::FACES + table.label(table.layout.point_face(point));
        let choices: [u32; FAMILIES] = self.choices.get_many(face_task * FAMILIES);
        let gas = self.gas(cell);
        let mean = self.mean(gas, cell);
        let mut state = arguments.state.face_states.get::<D>(batch_slot, point);
        if choices.iter().any(|&choice| choice != CENTRAL) {
            let eigensystem = self.eigensystems.get(face_task);
            let powers = Powers::of(table.point::<D>(point));
            let mut basis = [0.0; MAX_SECTOR_COEFFICIENTS];
            for row in 0..Self::SECTOR_ROWS {
                basis[row] = powers.basis(D, row, table.real(table.layout.mean(row)));
            }
            let central = eigensystem.split(gas, state.minus(mean));
            let mut waves = Waves::ZERO.add_scaled(shares(choices, CENTRAL), central);
            for sector in 0..rolled(Self::FACES) {
                if choices.iter().any(|&choice| choice & 1 << sector != 0) {
                    let mut departure = Conserved::<D>::ZERO;
                    for row in 0..Self::SECTOR_ROWS {
                        departure = departure.add_scaled(
                            basis[row],
                            Self::row(self.coefficients(place, sector), row),
                        );
                    }
                    waves = waves.add_scaled(
                        shares(choices, 1 << sector),
                        eigensystem.split(gas, departure),
                    );
                }
            }
            state = mean.add_scaled(1.0, eigensystem.join(gas, waves));
            arguments.state.face_states.set(batch_slot, point, state);
        }
        allowed_share(gas, state, mean, self.states.record::<D>(cell)[D + 2])
    }

    #[inline(always)]
    fn scale(&self, place: usize, point: usize) {
        let (share, arguments) = (self.cell_shares.get(place), self.arguments);
        if share == 1.0 && !arguments.state.is_mixture() {
            return;
        }
        let Member {
            batch_slot, cell, ..
        } = self.member(place);
        let (gas, mut state) = (
            self.gas(cell),
            arguments.state.face_states.get::<D>(batch_slot, point),
        );
        if share != 1.0 {
            let mean = self.mean(gas, cell);
            state = mean.add_scaled(share, state.minus(mean));
        }
        if arguments.state.is_mixture() {
            state = to_surrogate(gas, state);
        }
        arguments.state.face_states.set(batch_slot, point, state);
    }
}

/// The weight of one stencil in each family: the stencils chosen have equal weights.
#[inline(always)]
fn shares(choices: [u32; FAMILIES], stencil: u32) -> [f64; FAMILIES] {
    const RECIPROCALS: [f64; MAX_FACES + 1] = [0.0, 1.0, 0.5, 1.0 / 3.0, 0.25, 0.2, 1.0 / 6.0];
    let mut shares = [0.0; FAMILIES];
    for family in 0..FAMILIES {
        if choices[family] & stencil != 0 {
            shares[family] = RECIPROCALS[choices[family].count_ones() as usize];
        }
    }
    shares
}
