//! Runs the kernels that make keys and fit tables, and redoes on the host what outgrows a team.

use eider_device::kernels;
use eider_device::parallel::View;
use eider_device::teno::setup::fit::{FitArguments, FitJob, Fitted, Outcome};
use eider_device::teno::setup::keys::{KeyArguments, KeyJob, Summary};
use eider_device::teno::setup::moments::MomentArguments;
use eider_device::teno::setup::{Draft, FitRoom, Recipe, Room, Topology};

use super::geometry::SetupGeometry;
use crate::backend::{Arena, Device, Launch};
use crate::error::Result;

pub const PHASE: &str = "setup";
/// Cells that the host redoes together.
const REDONE_AT_ONCE: usize = 256;

/// Work for the host while a GPU fits tables.
pub type Meanwhile<'a> = &'a mut dyn FnMut() -> Result<()>;

/// A processor, with the room that it gives to a cell.
pub struct Processor {
    pub device: Device,
    pub arena: Arena,
    room: Room,
}

pub struct TableFitter {
    recipe: Recipe,
    /// Keys and drafts lie in its arena, wherever they were made.
    pub processor: Processor,
    host: Processor,
    /// Drafts that came to nothing.
    spare_drafts: Vec<View<f64>>,
    /// How many searches and fits the host redid.
    pub redone: usize,
}

/// A cell's key in a processor's memory.
#[derive(Clone, Copy)]
pub struct Key {
    pub words: View<f64>,
    pub summary: Summary,
}

impl Processor {
    fn new(device: &Device, room: Room, most_bytes: usize) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            arena: Arena::new(device, most_bytes)?,
            room,
        })
    }

    fn make_keys(
        &mut self,
        topology: Topology,
        recipe: Recipe,
        attempt: usize,
        jobs: &[KeyJob],
    ) -> Result<Vec<Key>> {
        let (room, used) = (self.room.searches[attempt], self.arena.used);
        let (summaries, uploaded) = (self.arena.take(jobs.len())?, self.arena.upload(jobs)?);
        let arguments = KeyArguments {
            topology,
            recipe,
            attempt,
            room,
            jobs: uploaded,
            summaries,
        };
        let launch = Launch::new(PHASE, kernels::make_keys(), arguments, jobs.len());
        self.device
            .launch([launch.with_scratch(room.scratch_words())])?;
        let summaries = self.arena.memory.read(summaries)?;
        self.arena.used = used;
        let key = |(job, summary): (&KeyJob, Summary)| Key {
            words: job.key.part(0, summary.words as usize),
            summary,
        };
        Ok(jobs.iter().zip(summaries).map(key).collect())
    }

    fn fit(
        &mut self,
        topology: Topology,
        dimension: usize,
        keys: &[Key],
        drafts: &[View<f64>],
        meanwhile: Meanwhile,
    ) -> Result<Vec<Outcome>> {
        let (room, used) = (self.room.fit, self.arena.used);
        let undecided = vec![Outcome::NeedsRoom; keys.len()];
        if room.scratch_words() > self.device.most_scratch_words() {
            return Ok(undecided);
        }
        let longest = keys
            .iter()
            .map(|key| key.summary.entries)
            .max()
            .unwrap_or(0);
        let moments = self
            .arena
            .take_many(keys.len(), room.moment_words(longest as usize))?;
        let job = |((key, &draft), moments): ((&Key, _), View<f64>)| FitJob {
            key: key.words,
            moments: moments.part(0, room.moment_words(key.summary.entries as usize)),
            draft,
        };
        let jobs: Vec<_> = keys.iter().zip(drafts).zip(moments).map(job).collect();
        let (outcomes, jobs) = (self.arena.upload(&undecided)?, self.arena.upload(&jobs)?);
        let fit = |room: FitRoom| {
            let arguments = FitArguments {
                room,
                jobs,
                outcomes,
            };
            Launch::new(PHASE, kernels::fit_tables(), arguments, jobs.len())
                .with_scratch(room.scratch_words())
        };
        let moments = Launch::new(
            PHASE,
            kernels::integrate_moments(dimension),
            MomentArguments { topology, jobs },
            jobs.len(),
        );
        self.device.launch(
            [Some(moments), self.room.tight_fit.map(fit), Some(fit(room))]
                .into_iter()
                .flatten(),
        )?;
        self.arena.used = used;
        meanwhile()?;
        self.arena.memory.read(outcomes)
    }

    fn take_drafts(&mut self, count: usize) -> Result<Vec<View<f64>>> {
        let words = Draft::words(self.room.fit.layout);
        Ok(self.arena.take_many(count, words)?.collect())
    }

    fn copy_to(&self, other: &mut Self, words: View<f64>) -> Result<View<f64>> {
        other.arena.upload(&self.arena.memory.read(words)?)
    }
}

impl TableFitter {
    /// For up to `cells` at once, on teams with at most this much scratch.
    pub fn new(
        geometry: &SetupGeometry,
        recipe: Recipe,
        device: &Device,
        cells: usize,
        scratch_words: usize,
    ) -> Result<Self> {
        let (usual, full) = (
            Room::usual(recipe, geometry.has_pointed_cells(), scratch_words),
            Room::full(recipe),
        );
        Ok(Self {
            recipe,
            processor: Processor::new(device, usual, cells * full.most_bytes())?,
            host: Processor::new(
                &Device::cpu(device.world()),
                full,
                REDONE_AT_ONCE * full.most_bytes(),
            )?,
            spare_drafts: Vec::new(),
            redone: 0,
        })
    }

    /// Gives back every key and draft, and makes room for the keys of these cells.
    pub fn begin(&mut self, cells: &[u32]) -> Result<Vec<KeyJob>> {
        self.processor.arena.used = 0;
        self.spare_drafts.clear();
        key_jobs(&mut self.processor, cells.iter().copied())
    }

    pub fn make_keys(
        &mut self,
        geometry: &SetupGeometry,
        attempt: usize,
        jobs: &[KeyJob],
    ) -> Result<Vec<Key>> {
        let mut keys = self
            .processor
            .make_keys(geometry.on_device, self.recipe, attempt, jobs)?;
        let too_large: Vec<_> = (0..keys.len())
            .filter(|&index| keys[index].words.is_empty())
            .collect();
        self.redone += too_large.len();
        for indices in too_large.chunks(REDONE_AT_ONCE) {
            self.host.arena.used = 0;
            let jobs = key_jobs(
                &mut self.host,
                indices.iter().map(|&index| jobs[index].cell),
            )?;
            let redone = self
                .host
                .make_keys(geometry.on_host()?, self.recipe, attempt, &jobs)?;
            for (&index, key) in indices.iter().zip(redone) {
                keys[index] = Key {
                    words: self.host.copy_to(&mut self.processor, key.words)?,
                    ..key
                };
            }
        }
        Ok(keys)
    }

    /// The table of each key, or none if a larger pool may do better.
    pub fn fit(
        &mut self,
        geometry: &SetupGeometry,
        keys: &[Key],
        meanwhile: Meanwhile,
    ) -> Result<Vec<Option<(Fitted, Draft)>>> {
        let dimension = self.recipe.dimension;
        let new = keys.len().saturating_sub(self.spare_drafts.len());
        self.spare_drafts.extend(self.processor.take_drafts(new)?);
        let drafts = self
            .spare_drafts
            .split_off(self.spare_drafts.len() - keys.len());
        let (mut tables, mut too_large) = (vec![None; keys.len()], Vec::new());
        for (index, outcome) in self
            .processor
            .fit(geometry.on_device, dimension, keys, &drafts, meanwhile)?
            .into_iter()
            .enumerate()
        {
            match outcome {
                Outcome::Table(fitted) => {
                    tables[index] = Some((
                        fitted,
                        Draft::new(drafts[index], self.processor.room.fit.layout),
                    ))
                }
                Outcome::Retry => self.spare_drafts.push(drafts[index]),
                Outcome::NeedsRoom => too_large.push(index),
            }
        }
        self.redone += too_large.len();
        for indices in too_large.chunks(REDONE_AT_ONCE) {
            self.host.arena.used = 0;
            let (mut copies, drafts) = (Vec::new(), self.host.take_drafts(indices.len())?);
            for key in indices.iter().map(|&index| keys[index]) {
                copies.push(Key {
                    words: self.processor.copy_to(&mut self.host, key.words)?,
                    ..key
                });
            }
            let outcomes = self.host.fit(
                geometry.on_host()?,
                dimension,
                &copies,
                &drafts,
                &mut || Ok(()),
            )?;
            for ((&index, outcome), draft) in indices.iter().zip(outcomes).zip(drafts) {
                if let Outcome::Table(fitted) = outcome {
                    let words = self.host.copy_to(&mut self.processor, draft)?;
                    tables[index] = Some((fitted, Draft::new(words, self.host.room.fit.layout)));
                }
            }
        }
        Ok(tables)
    }
}

fn key_jobs(
    processor: &mut Processor,
    cells: impl ExactSizeIterator<Item = u32>,
) -> Result<Vec<KeyJob>> {
    let keys = processor
        .arena
        .take_many(cells.len(), processor.room.key_words)?;
    let job = |(cell, key)| KeyJob { cell, key };
    Ok(cells.zip(keys).map(job).collect())
}
