//! How a flow's states and mesh lie in memory.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::boundary::Boundary;
use super::flux::is_in_shock;
use super::mixture::Mixture;
use super::nonreflecting::Acoustic;
use super::transport::{Transport, ViscousState};
use crate::clock::{Clock, Stage, counter};
use crate::gas::{Conserved, Gas, MAX_VARIABLES, Primitive};
use crate::geometry::FaceRule;
use crate::parallel::{GROUPS, View};

/// Two values that a GPU thread reads with one instruction.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Pair(pub [f64; 2]);

/// The conserved variables of a cell and then its pressure, with room to spare below 3D.
pub type Record = [f64; MAX_VARIABLES + 1];

/// One level of cell averages: owned cells, then the halo, then mirror images.
/// Each pair of variables is an array of its own.
#[derive(Clone, Copy)]
pub struct States {
    pairs: View<Pair>,
    slots: usize,
}

impl States {
    pub const fn pairs_per_slot(dimension: usize) -> usize {
        (dimension + 4) / 2
    }

    #[inline(always)]
    pub fn pair(self, pair: usize, slot: usize) -> Pair {
        self.pairs.get(pair * self.slots + slot)
    }

    #[inline(always)]
    pub fn prefetch<const D: usize>(self, slot: usize) {
        for pair in 0..Self::pairs_per_slot(D) {
            self.pairs.prefetch(pair * self.slots + slot);
        }
    }

    #[inline(always)]
    pub fn set_pair(self, pair: usize, slot: usize, values: Pair) {
        self.pairs.set(pair * self.slots + slot, values);
    }

    #[inline(always)]
    pub fn record<const D: usize>(self, slot: usize) -> Record {
        let mut record = [0.0; MAX_VARIABLES + 1];
        for pair in 0..Self::pairs_per_slot(D) {
            [record[2 * pair], record[2 * pair + 1]] = self.pair(pair, slot).0;
        }
        record
    }

    #[inline(always)]
    pub fn get<const D: usize>(self, slot: usize) -> Conserved<D> {
        let record = self.record::<D>(slot);
        Conserved::from_fn(|variable| record[variable])
    }

    #[inline(always)]
    pub fn set<const D: usize>(self, slot: usize, state: Conserved<D>, pressure: f64) {
        let value = |index: usize| {
            if index < D + 2 {
                state[index]
            } else {
                pressure
            }
        };
        for pair in 0..Self::pairs_per_slot(D) {
            self.set_pair(pair, slot, Pair([value(2 * pair), value(2 * pair + 1)]));
        }
    }

    #[inline(always)]
    pub fn copy<const D: usize>(self, from: Self, slot: usize) {
        for pair in 0..Self::pairs_per_slot(D) {
            self.set_pair(pair, slot, from.pair(pair, slot));
        }
    }
}

/// Each cell's [`ViscousState`], with each pair of its numbers an array of its own.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ViscousStates {
    pub pairs: View<Pair>,
    pub cells: usize,
}

impl ViscousStates {
    const MOST_NUMBERS: usize = 2 * Self::pairs_per_cell(3);

    /// A row for each velocity component and for R T, then the coefficients and the hoop rate.
    pub const fn pairs_per_cell(dimension: usize) -> usize {
        ((dimension + 1) * (dimension + 1) + 3) / 2
    }

    #[inline(always)]
    pub fn get<const D: usize>(self, cell: usize) -> ViscousState<D> {
        let mut numbers = [0.0; Self::MOST_NUMBERS];
        for pair in 0..Self::pairs_per_cell(D) {
            [numbers[2 * pair], numbers[2 * pair + 1]] = self.pairs.get(pair * self.cells + cell).0;
        }
        let row = |row: usize| {
            (
                numbers[row * (D + 1)],
                from_fn(|axis| numbers[row * (D + 1) + 1 + axis]),
            )
        };
        let ((rt, rt_gradient), rest) = (row(D), (D + 1) * (D + 1));
        ViscousState {
            velocity: from_fn(|axis| row(axis).0),
            rt,
            velocity_gradient: from_fn(|axis| row(axis).1),
            rt_gradient,
            viscosity: numbers[rest],
            conductivity: numbers[rest + 1],
            hoop_rate: if D == 2 { numbers[rest + 2] } else { 0.0 },
        }
    }

    #[inline(always)]
    pub fn set<const D: usize>(self, cell: usize, diffusion: &ViscousState<D>) {
        let number = |index: usize| match (index / (D + 1), index % (D + 1)) {
            (row, 0) if row < D => diffusion.velocity[row],
            (row, column) if row < D => diffusion.velocity_gradient[row][column - 1],
            (row, 0) if row == D => diffusion.rt,
            (row, column) if row == D => diffusion.rt_gradient[column - 1],
            (_, column) => [
                diffusion.viscosity,
                diffusion.conductivity,
                diffusion.hoop_rate,
            ][column],
        };
        for pair in 0..Self::pairs_per_cell(D) {
            self.pairs.set(
                pair * self.cells + cell,
                Pair([number(2 * pair), number(2 * pair + 1)]),
            );
        }
    }
}

/// Reconstructed states at face points, with the cells of a batch side by side.
/// A cell's batch slot is `GROUPS` times its batch plus its place in the batch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FaceStates {
    pub values: View<f64>,
    pub points_per_cell: usize,
}

impl FaceStates {
    #[inline(always)]
    fn first<const D: usize>(self, batch_slot: usize, point: usize) -> usize {
        (batch_slot / GROUPS * self.points_per_cell + point) * (D + 2) * GROUPS
            + batch_slot % GROUPS
    }

    #[inline(always)]
    pub fn get<const D: usize>(self, batch_slot: usize, point: usize) -> Conserved<D> {
        let first = self.first::<D>(batch_slot, point);
        Conserved::from_fn(|variable| self.values.get(first + variable * GROUPS))
    }

    /// One variable at one point, for the cells of a batch.
    #[inline(always)]
    pub fn line<const D: usize>(self, batch: usize, point: usize, variable: usize) -> View<f64> {
        self.values.part(
            self.first::<D>(batch * GROUPS, point) + variable * GROUPS,
            GROUPS,
        )
    }

    /// Brings some points of a whole batch into a CPU's cache, which must hold what it writes.
    #[inline(always)]
    pub fn prefetch<const D: usize>(self, batch_slot: usize, points: core::ops::Range<usize>) {
        for line in points.start * (D + 2)..points.end * (D + 2) {
            self.values
                .prefetch(self.first::<D>(batch_slot, 0) + line * GROUPS);
        }
    }

    #[inline(always)]
    pub fn set<const D: usize>(self, batch_slot: usize, point: usize, state: Conserved<D>) {
        let first = self.first::<D>(batch_slot, point);
        for variable in 0..D + 2 {
            self.values.set(first + variable * GROUPS, state[variable]);
        }
    }
}

/// Which of a cell's points is each point of a face's rule, and what kind of face it is.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct PointMap(u64);

/// What sets a face apart from those of a lattice of cubes.
#[derive(Clone, Copy, Debug)]
pub enum FaceFlag {
    /// Its area vector changes across it.
    Warped,
    /// It is far wider than its cells are deep.
    Thin,
    /// Its centre is far from midway between its cells' centroids.
    Skewed,
}

impl PointMap {
    const POINT_BITS: usize = 6;
    const CORNERS_AT: usize = Self::POINT_BITS * FaceRule::MAX_POINTS;
    const FLAGS_AT: usize = Self::CORNERS_AT + 3;
    /// The last four bits hold the strength of the safeguard, in eighths.
    const SAFEGUARD_AT: usize = Self::FLAGS_AT + 3;

    pub fn new(corner_count: usize, points: impl Iterator<Item = u8>) -> Self {
        let place = |bits, (index, point)| bits | u64::from(point) << (index * Self::POINT_BITS);
        Self(
            points
                .enumerate()
                .fold((corner_count as u64) << Self::CORNERS_AT, place),
        )
    }

    pub fn with(self, flag: FaceFlag, has_it: bool) -> Self {
        Self(self.0 | u64::from(has_it) << (Self::FLAGS_AT + flag as usize))
    }

    pub fn with_safeguard(self, strength: f32) -> Self {
        let eighths = ((8.0 * strength + 0.5) as u64).min(u64::MAX >> Self::SAFEGUARD_AT);
        Self(self.0 | eighths << Self::SAFEGUARD_AT)
    }

    #[inline(always)]
    pub fn has_safeguard(self) -> bool {
        self.0 >> Self::SAFEGUARD_AT != 0
    }

    #[inline(always)]
    pub fn safeguard(self) -> f64 {
        f64::from((self.0 >> Self::SAFEGUARD_AT) as u32) / 8.0
    }

    #[inline(always)]
    pub fn point(self, index: usize) -> usize {
        (self.0 >> (index * Self::POINT_BITS)) as usize % (1 << Self::POINT_BITS)
    }

    #[inline(always)]
    pub fn rule<const D: usize>(self, order: usize) -> FaceRule {
        FaceRule::new(
            if D < 3 {
                D
            } else {
                (self.0 >> Self::CORNERS_AT) as usize % 8
            },
            order,
        )
    }

    #[inline(always)]
    pub fn is(self, flag: FaceFlag) -> bool {
        self.0 >> (Self::FLAGS_AT + flag as usize) & 1 != 0
    }
}

/// One of a cell's faces, and which side of it the cell is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct CellFace(u32);

impl CellFace {
    /// Fills the list of a cell that has fewer faces than others.
    pub const NONE: Self = Self(u32::MAX);

    pub fn new(face: usize, side: usize) -> Self {
        Self((2 * face + side) as u32)
    }

    #[inline(always)]
    pub fn face(self) -> usize {
        self.0 as usize / 2
    }

    /// 0 on the left, where the area vector points away from the cell, and 1 on the right.
    #[inline(always)]
    pub fn side(self) -> usize {
        self.0 as usize % 2
    }
}

/// The faces, interior ones first. The right side of a boundary face is where its condition
/// takes the inner state from, which is the left side again unless it is transmissive.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Faces {
    pub count: usize,
    /// The interior faces of owned cells. Those of other reconstructed cells, which carry no flux,
    /// follow them and count as interior.
    pub with_flux: usize,
    pub interior: usize,
    /// Those with a flux that have a safeguard.
    pub guarded: View<u32>,
    pub cells: View<[u32; 2]>,
    pub batch_slots: View<[u32; 2]>,
    pub points: View<[PointMap; 2]>,
    /// By component: the area vector, then its slopes along the face's coordinates.
    pub areas: View<f64>,
    /// By component: from the left centroid to the right one, or to the centre of a boundary face.
    pub centroid_offsets: View<f64>,
    pub boundaries: View<Boundary>,
}

impl Faces {
    /// Vector 0 is the area, and vectors 1 and 2 are its slopes.
    #[inline(always)]
    pub fn area<const D: usize>(&self, face: usize, vector: usize) -> [f64; D] {
        from_fn(|axis| self.areas.get((vector * D + axis) * self.count + face))
    }

    #[inline(always)]
    pub fn centroid_offset<const D: usize>(&self, face: usize) -> [f64; D] {
        from_fn(|axis| self.centroid_offsets.get(axis * self.count + face))
    }
}

/// The cells that this rank advances, and after them the halo cells that it reconstructs too.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cells {
    pub owned: usize,
    pub reconstructed: usize,
    pub faces_each: usize,
    /// Every cell's first face, then every cell's second, in an order fixed by geometry.
    pub faces: View<CellFace>,
    pub volumes: View<f64>,
    pub global_ids: View<u64>,
    /// The attempt in which each cell last began to fail.
    pub failed_in: View<u64>,
}

impl Cells {
    #[inline(always)]
    pub fn face(&self, cell: usize, number: usize) -> CellFace {
        if number < self.faces_each {
            self.faces.get(number * self.reconstructed + cell)
        } else {
            CellFace::NONE
        }
    }
}

/// A cell's section in the plane of the mesh, as a quadrature rule over points of its table.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Section {
    pub batch_slot: u32,
    pub first_point: u16,
    pub points: u16,
    /// 2 pi times each point's share of the area.
    pub weights: [f64; FaceRule::MAX_POINTS],
}

/// What every kernel of a stage can reach.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Flow {
    pub stage: Stage,
    pub gas: Gas,
    pub transport: Transport,
    /// The order of the reconstruction, which fixes the face rules.
    pub order: usize,
    pub clock: View<Clock>,
    pub counters: View<u64>,
    /// Two levels of [`States`], and a third if the flow reacts.
    pub levels: View<Pair>,
    pub slots: usize,
    pub cells: Cells,
    pub faces: Faces,
    pub face_states: FaceStates,
    /// By variable: what crosses each face from left to right in unit time.
    pub fluxes: View<f64>,
    /// The states that the case file gives at boundary points.
    pub prescribed: View<Primitive<3>>,
    /// Two levels for each boundary point, of what non-reflecting boundaries remember.
    pub acoustics: View<Acoustic>,
    pub viscous_states: ViscousStates,
    /// Which cells the hybrid flux takes to be in a shock.
    pub shocked: View<bool>,
    /// By batch slot: the highest pressure around a cell over the lowest, or 1 where TENO finds it smooth.
    pub pressure_ratios: View<f32>,
    /// Room to list the cells whose ratios are a shock's. It is empty where no flux will ask for them.
    pub cells_in_shock: View<u32>,
    /// Each cell's stable step in a steady run. It is empty otherwise.
    pub local_steps: View<f64>,
    /// The cells' points that carry the radial source of axisymmetric flow. It is empty otherwise.
    pub sections: View<Section>,
    pub mixture: Mixture,
}

impl Flow {
    #[inline(always)]
    pub fn is_axisymmetric<const D: usize>(&self) -> bool {
        D == 2 && !self.sections.is_empty()
    }

    #[inline(always)]
    pub fn level<const D: usize>(&self, level: usize) -> States {
        let length = States::pairs_per_slot(D) * self.slots;
        States {
            pairs: self.levels.part(level * length, length),
            slots: self.slots,
        }
    }

    #[inline(always)]
    pub fn set_flux<const D: usize>(&self, face: usize, total: Conserved<D>) {
        for variable in 0..D + 2 {
            self.fluxes
                .set(variable * self.faces.count + face, total[variable]);
        }
    }

    #[inline(always)]
    pub fn set_pressure_ratio(&self, batch_slot: usize, cell: usize, ratio: f32) {
        self.pressure_ratios.set(batch_slot, ratio);
        if is_in_shock(ratio) && !self.cells_in_shock.is_empty() {
            let place = self.counters.atomic_add(counter::IN_SHOCK, 1);
            self.cells_in_shock.set(place as usize, cell as u32);
        }
    }

    /// The ratios of pressures of a face's two cells.
    #[inline(always)]
    pub fn ratios_beside(&self, face: usize) -> [f32; 2] {
        let batch_slots = self.faces.batch_slots.get(face);
        batch_slots.map(|batch_slot| self.pressure_ratios.get(batch_slot as usize))
    }

    /// The level that a step starts from, and that a look at the solution sees.
    #[inline(always)]
    pub fn start_level(&self, clock: &Clock) -> usize {
        if self.mixture.reacts {
            Self::REACTED_LEVEL
        } else {
            clock.level
        }
    }

    /// The level that this stage takes its fluxes from.
    #[inline(always)]
    pub fn input_level(&self, clock: &Clock) -> usize {
        match self.stage {
            Stage::First | Stage::Observe => self.start_level(clock),
            Stage::Second | Stage::Third => clock.level ^ 1,
        }
    }

    /// The clock and the states that this stage starts from, unless the run has stopped.
    #[inline(always)]
    pub fn stage_input<const D: usize>(&self) -> Option<(Clock, States)> {
        let clock = self.clock.get(0);
        (clock.is_running() || self.stage == Stage::Observe)
            .then(|| (clock, self.level::<D>(self.input_level(&clock))))
    }
}
