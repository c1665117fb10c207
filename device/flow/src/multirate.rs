//! Multirate steps, in which each tier of cells takes three steps for one of the tier before.
//!
//! The residual is split by faces, as in Schlegel and others (2009). A face is of the finer tier of
//! its cells, and both get the same from it, so every amount is conserved. Each tier's part is
//! integrated by MRI-GARK-ERK33a (Sandu 2019), whose stages are a third of a step apart. So time goes
//! forward in ticks, the tiers that are due at one all see the same states, and in between a tier's
//! gain is a polynomial in time.

use eider_core::clock::{Clock, counter};
use eider_core::gas::Conserved;
use eider_core::math::fma;
use eider_core::parallel::{GROUPS, Team, View, rolled};
use eider_layout::mesh::FaceList;
use eider_layout::table::{Layout, Tables};

use crate::Flow;
use crate::residual::{Sink, Terms, residual};
use crate::time_step::judge_step;
use crate::update::{count_troubled, note_failure};

/// The stages of a tier's step, and the steps that the next tier takes meanwhile.
pub const STAGES: usize = 3;
/// What a cell keeps for each equation: the gain of whole steps, and each stage's residual from its
/// own tier and from the next.
pub const ROWS: usize = 1 + 2 * STAGES;
const OWN: usize = 1;
const FINER: usize = OWN + STAGES;

/// What a tier does at one tick.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Beat {
    /// The tier's step, over the longest.
    pub share: f64,
    /// That of each stage's residual in the gain from the start of the tier's step to the next tick.
    weights: [f64; STAGES],
    /// The latest to have begun.
    stage: usize,
    pub is_due: bool,
    ends_step: bool,
}

impl Beat {
    pub fn new(tier: u32, tiers: u32, tick: usize) -> Self {
        let per_stage = STAGES.pow(tiers - 1 - tier);
        let (stage, into_stage) = (tick / per_stage % STAGES, tick % per_stage + 1);
        let (time, share) = (
            into_stage as f64 / per_stage as f64,
            1.0 / STAGES.pow(tier) as f64,
        );
        // The integrals of Sandu's forcing, with delta = -1/2. A whole step is Heun's of third order.
        let weights = match stage {
            0 => [time / 3.0, 0.0, 0.0],
            1 => [(1.0 - time) / 3.0, 2.0 * time / 3.0, 0.0],
            _ => {
                let bend = 0.25 * time * time;
                [bend, 2.0 * (1.0 - time) / 3.0, time - bend]
            }
        };
        Self {
            share,
            weights: weights.map(|weight| share * weight),
            stage,
            is_due: into_stage == 1,
            ends_step: stage == STAGES - 1 && into_stage == per_stage,
        }
    }

    #[inline(always)]
    pub fn begins_step(self) -> bool {
        self.is_due && self.stage == 0
    }
}

/// With a single rate there are no beats.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tiers {
    /// By owned cell: its own, and the finest of its faces, which is at most the next.
    pub of_cells: View<[u8; 2]>,
    pub of_faces: View<u8>,
    /// By tier, at this tick.
    pub beats: View<Beat>,
}

impl Tiers {
    /// That of an owned cell's own tier.
    #[inline(always)]
    pub fn beat(&self, cell: usize) -> Option<Beat> {
        if self.beats.is_empty() {
            None
        } else {
            Some(self.beats.get(self.of_cells.get(cell)[0].into()))
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TickArguments {
    pub flow: Flow,
    /// By equation, then by the [`ROWS`], then by owned cell.
    pub history: View<f64>,
    /// The counter of troubled cells after the last tick at which every tier was due.
    pub troubled_ever: View<u64>,
    pub is_first: bool,
    /// The coarsest tier that is due at the next tick.
    pub next_due: u8,
}

/// One cell's part of [`TickArguments::history`].
#[derive(Clone, Copy)]
struct History {
    values: View<f64>,
    stride: usize,
    own: Beat,
    /// That of its finer faces, if it has any.
    finer: Option<Beat>,
}

impl History {
    #[inline(always)]
    fn get(&self, equation: usize, row: usize) -> f64 {
        self.values.get((equation * ROWS + row) * self.stride)
    }

    #[inline(always)]
    fn set(&self, equation: usize, row: usize, value: f64) {
        self.values
            .set((equation * ROWS + row) * self.stride, value);
    }

    /// The finer faces are due whenever the others are, so what is left of the residual is the own tier's.
    #[inline(always)]
    fn keep(&self, equation: usize, residual: f64) {
        let mut own = residual;
        if let Some(finer) = self.finer {
            own -= self.get(equation, FINER + finer.stage);
        }
        self.set(equation, OWN + self.own.stage, own);
    }

    /// What a tier has given in its step so far. Later stages hold what some other step left there.
    #[inline(always)]
    fn gain_from(&self, equation: usize, first_row: usize, beat: Beat) -> f64 {
        let mut gain = 0.0;
        for stage in 0..STAGES {
            if stage <= beat.stage {
                let residual = self.get(equation, first_row + stage);
                gain = fma(beat.weights[stage], residual, gain);
            }
        }
        gain
    }

    /// The gain from the start of the longest step to the next tick, over that step's size.
    #[inline(always)]
    fn advance(&self, equation: usize, is_first: bool) -> f64 {
        let (mut whole, mut partial, mut is_changed) = (0.0, 0.0, is_first);
        if !is_first {
            whole = self.get(equation, 0);
        }
        for (first_row, beat) in [(FINER, self.finer), (OWN, Some(self.own))] {
            match beat {
                Some(beat) if beat.ends_step => {
                    whole += self.gain_from(equation, first_row, beat);
                    is_changed = true;
                }
                Some(beat) => partial += self.gain_from(equation, first_row, beat),
                None => {}
            }
        }
        if is_changed {
            self.set(equation, 0, whole);
        }
        whole + partial
    }
}

impl<const D: usize> Sink<D> for History {
    #[inline(always)]
    fn flow(&mut self, residual: Conserved<D>) {
        for variable in 0..D + 2 {
            self.keep(variable, residual[variable]);
        }
    }

    /// A mixture has a single rate.
    #[inline(always)]
    fn species(&mut self, _: usize, _: f64) {}

    #[inline(always)]
    fn scalar(&mut self, index: usize, residual: f64) {
        self.keep(D + 2 + index, residual);
    }
}

/// Keeps the residuals that are due, and writes the states of the next tick. A state follows from the
/// history alone, so it may be left unwritten at ticks when nothing reads it.
#[inline(always)]
pub fn take_tick<const D: usize>(arguments: &TickArguments, team: Team) {
    let (flow, tiers) = (&arguments.flow, &arguments.flow.tiers);
    let Some((clock, input)) = flow.state.stage_input::<D>() else {
        return;
    };
    for cell in team.items(flow.mesh.cells.owned) {
        let [own, finest] = tiers.of_cells.get(cell);
        let mut history = History {
            values: arguments.history.from(cell),
            stride: flow.mesh.cells.owned,
            own: tiers.beats.get(own.into()),
            finer: (finest > own).then_some(tiers.beats.get(finest.into())),
        };
        if let Some(finer) = history.finer
            && finer.is_due
        {
            let faces = flow.mesh.cells.faces_of::<D>(cell);
            for equation in 0..rolled(D + 2 + flow.model.scalars.count()) {
                let inflow = inflow_from(flow, faces, finest, equation);
                history.set(equation, FINER + finer.stage, inflow);
            }
        }
        if history.own.is_due {
            let mean = input.get::<D>(cell);
            residual(flow, &clock, cell, Terms::All, mean, &mut history);
        }
        if history.own.begins_step() && !arguments.is_first {
            judge_step::<D>(flow, &clock, flow.state.input_level(&clock), cell);
        }
        let is_physical = write_state::<D>(arguments, &clock, cell, &history);
        // Which other cells are written depends on the partition.
        if !is_physical && finest >= arguments.next_due {
            note_failure(flow, &clock, cell);
        }
    }
}

#[inline(always)]
fn inflow_from<const D: usize>(flow: &Flow, faces: FaceList<D>, tier: u8, row: usize) -> f64 {
    let mut total = 0.0;
    faces.for_each(
        #[inline(always)]
        |face| {
            if flow.tiers.of_faces.get(face.face()) == tier {
                total = fma(face.sign(), flow.flux(row, face.face()), total);
            }
        },
    );
    total
}

/// Says whether the state is physical. If not, that of the step's start takes its place.
#[inline(always)]
fn write_state<const D: usize>(
    arguments: &TickArguments,
    clock: &Clock,
    cell: usize,
    history: &History,
) -> bool {
    let (flow, gas) = (&arguments.flow, arguments.flow.state.gas);
    let step = clock.dt / flow.mesh.cells.volumes.get(cell);
    let start = flow.state.level::<D>(clock.level).get::<D>(cell);
    let gain = Conserved::from_fn(
        #[inline(always)]
        |variable| history.advance(variable, arguments.is_first),
    );
    let mut state = start.add_scaled(step, gain);
    let is_physical = gas.primitive(state).is_physical();
    if !is_physical {
        state = start;
    }
    (flow.state.level::<D>(clock.level ^ 1)).set(cell, state, gas.primitive(state).pressure);
    for index in 0..flow.model.scalars.count() {
        let gain = history.advance(D + 2 + index, arguments.is_first);
        let mut value = flow.scalar_values(clock, clock.level, index).get(cell);
        if is_physical {
            value = fma(step, gain, start.density * value) / state.density;
        }
        flow.set_next_scalar(clock, cell, index, value);
    }
    is_physical
}

/// Empties the tick's lists. Troubled cells count only when every tier is due, because which others
/// are reconstructed depends on the partition.
#[inline(always)]
pub fn end_tick(arguments: &TickArguments, team: Team) {
    let (flow, counters) = (&arguments.flow, arguments.flow.state.counters);
    if flow.state.running_clock().is_none() || !team.is_root() {
        return;
    }
    count_troubled(flow, team);
    if flow.tiers.beats.get(0).is_due {
        (arguments.troubled_ever).set(0, counters.get(counter::TROUBLED_EVER));
    } else {
        counters.set(counter::TROUBLED_EVER, arguments.troubled_ever.get(0));
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ReachArguments {
    pub tables: Tables,
    /// By reconstructed cell: the finest tier that needs its face states.
    pub tiers: View<u8>,
    /// By slot, with its bits turned over: the finest tier that reads its state.
    pub reach: View<u64>,
}

/// Gives the members of each cell's stencils its tier. It has an item for each batch slot.
#[inline(always)]
pub fn spread_tiers(arguments: &ReachArguments, team: Team) {
    let tables = &arguments.tables;
    for batch_slot in team.items(tables.batches.len() * GROUPS) {
        let (batch, group) = (tables.batches.get(batch_slot / GROUPS), batch_slot % GROUPS);
        let tier = u64::from(arguments.tiers.get(batch.cell(group)));
        if !batch.holds(group) || tier == 0 {
            continue;
        }
        let table = tables.of_cell(&batch, group);
        for entry in 0..rolled(table.label(Layout::CENTRAL_SIZE)) {
            arguments.reach.atomic_min(table.slot(entry), !tier);
        }
        for face in 0..rolled(table.layout.faces.into()) {
            for member in 0..rolled(table.label(table.layout.sector_size(face))) {
                let entry = table.label(table.layout.sector_entry(face, member));
                arguments.reach.atomic_min(table.slot(entry), !tier);
            }
        }
    }
}
