//! Runs the kernels that make keys and fit tables, and redoes on the host what outgrows a team.

use bytemuck::Zeroable;
use eider_core::parallel::Kernel;
use eider_layout::reals::{Precision, Reals};
use eider_layout::table::Layout;
use eider_tables::fit::{FitArguments, FitJob, Fitted, Outcome};
use eider_tables::keys::{KeyArguments, KeyJob, Summary};
use eider_tables::moments::MomentArguments;
use eider_tables::pack::Column;
use eider_tables::{Draft, FitRoom, Recipe, Room, Topology, kernels};

use super::geometry::SetupGeometry;
use crate::backend::{Arena, Arguments, Bind, Device, Launch, Slice, arguments};
use crate::error::Result;

const PHASE: &str = "setup";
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
    spare_drafts: Vec<Slice<f64>>,
    /// How many searches and fits the host redid.
    pub redone: usize,
}

/// A cell, and the room for its key.
pub type KeyRoom = (u32, Slice<f64>);

/// A cell's key in a processor's memory.
#[derive(Clone)]
pub struct Key {
    pub words: Slice<f64>,
    pub summary: Summary,
}

/// The parts of a [`Draft`].
#[derive(Clone)]
pub struct Drafted {
    pub column: Arguments<Column>,
    pub picks: Slice<u16>,
}

impl Drafted {
    fn new(words: &Slice<f64>, layout: Layout) -> Self {
        let [labels, picks] = Draft::starts(layout);
        let reals = arguments!(Reals {
            words: words.part(0, labels).cast::<f32>(),
            precision: Precision::Double
        });
        let labels = words.part(labels, picks - labels).cast::<u16>();
        Self {
            column: arguments!(Column {
                reals,
                labels,
                stride: 1,
                layout
            }),
            picks: words.from(picks).cast(),
        }
    }
}

impl Processor {
    fn new(device: &Device, room: Room, most_bytes: usize) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            arena: Arena::new(device, most_bytes)?,
            room,
        })
    }

    fn give_back_to(&mut self, used: usize) {
        // SAFETY: jobs and outcomes are dropped by the call that takes them. Keys and drafts are
        // used up before the next chunk of cells begins.
        unsafe { self.arena.rewind(used) }
    }

    /// Gives back every key and draft, and makes room for the keys of these cells.
    fn begin(&mut self, cells: impl ExactSizeIterator<Item = u32>) -> Vec<KeyRoom> {
        self.give_back_to(0);
        let keys = self.arena.take_many(cells.len(), self.room.key_words);
        cells.zip(keys).collect()
    }

    fn make_keys(
        &mut self,
        topology: &Arguments<Topology>,
        recipe: Recipe,
        attempt: usize,
        cells: &[KeyRoom],
    ) -> Result<Vec<Key>> {
        let (room, used) = (self.room.searches[attempt], self.arena.used());
        let summaries = self.arena.upload(&vec![Summary::zeroed(); cells.len()])?;
        let job = |(cell, key): &KeyRoom| {
            arguments!(KeyJob {
                cell: *cell,
                key: *key
            })
        };
        let jobs = self.arena.upload_jobs::<KeyJob>(cells.iter().map(job))?;
        let arguments = arguments!(KeyArguments {
            topology: *topology,
            recipe,
            attempt,
            room,
            jobs,
            summaries
        });
        let kernel = kernels::make_keys().with_scratch(room.scratch_words());
        self.device
            .launch([launch(kernel, &arguments, cells.len())])?;
        let summaries = summaries.read_all()?;
        self.give_back_to(used);
        let key = |((_, words), summary): (&KeyRoom, Summary)| Key {
            words: words.part(0, summary.words as usize),
            summary,
        };
        Ok(cells.iter().zip(summaries).map(key).collect())
    }

    fn fit(
        &mut self,
        topology: &Arguments<Topology>,
        dimension: usize,
        keys: &[Key],
        drafts: &[Slice<f64>],
        meanwhile: Meanwhile,
    ) -> Result<Vec<Outcome>> {
        let (room, used) = (self.room.fit, self.arena.used());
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
            .take_many(keys.len(), room.moment_words(longest as usize));
        let job = |((key, draft), moments): ((&Key, &Slice<f64>), Slice<f64>)| {
            let moments = moments.part(0, room.moment_words(key.summary.entries as usize));
            arguments!(FitJob {
                key: key.words,
                moments,
                draft: *draft
            })
        };
        let jobs = keys.iter().zip(drafts).zip(moments).map(job);
        let (outcomes, jobs) = (
            self.arena.upload(&undecided)?,
            self.arena.upload_jobs::<FitJob>(jobs)?,
        );
        let fit = |room: FitRoom| {
            let kernel = kernels::fit_tables().with_scratch(room.scratch_words());
            launch(
                kernel,
                &arguments!(FitArguments {
                    room,
                    jobs,
                    outcomes
                }),
                keys.len(),
            )
        };
        let moments = arguments!(MomentArguments {
            topology: *topology,
            jobs
        });
        let moments = launch(kernels::integrate_moments(dimension), &moments, keys.len());
        let fits = self.room.tight_fit.into_iter().chain([room]).map(fit);
        self.device.launch([moments].into_iter().chain(fits))?;
        meanwhile()?;
        let outcomes = outcomes.read_all();
        self.give_back_to(used);
        outcomes
    }

    fn take_drafts(&mut self, count: usize) -> Vec<Slice<f64>> {
        self.arena
            .take_many(count, Draft::words(self.room.fit.layout))
    }

    /// Copies words from another processor.
    fn fetch(&mut self, words: &Slice<f64>) -> Result<Slice<f64>> {
        self.arena.upload(&words.read_all()?)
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
    pub fn begin(&mut self, cells: &[u32]) -> Vec<KeyRoom> {
        self.spare_drafts.clear();
        self.processor.begin(cells.iter().copied())
    }

    pub fn make_keys(
        &mut self,
        geometry: &SetupGeometry,
        attempt: usize,
        cells: &[KeyRoom],
    ) -> Result<Vec<Key>> {
        let mut keys =
            self.processor
                .make_keys(&geometry.on_device, self.recipe, attempt, cells)?;
        let too_large: Vec<_> = (0..keys.len())
            .filter(|&index| keys[index].words.is_empty())
            .collect();
        self.redone += too_large.len();
        for indices in too_large.chunks(REDONE_AT_ONCE) {
            let cells = self.host.begin(indices.iter().map(|&index| cells[index].0));
            let redone = self
                .host
                .make_keys(&geometry.on_host()?, self.recipe, attempt, &cells)?;
            for (&index, key) in indices.iter().zip(redone) {
                keys[index] = Key {
                    words: self.processor.fetch(&key.words)?,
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
    ) -> Result<Vec<Option<(Fitted, Drafted)>>> {
        let dimension = self.recipe.dimension;
        let new = keys.len().saturating_sub(self.spare_drafts.len());
        self.spare_drafts.extend(self.processor.take_drafts(new));
        let drafts = self
            .spare_drafts
            .split_off(self.spare_drafts.len() - keys.len());
        let (mut tables, mut too_large) = (vec![None; keys.len()], Vec::new());
        let outcomes =
            self.processor
                .fit(&geometry.on_device, dimension, keys, &drafts, meanwhile)?;
        for (index, (outcome, draft)) in outcomes.into_iter().zip(drafts).enumerate() {
            match outcome {
                Outcome::Table(fitted) => {
                    tables[index] =
                        Some((fitted, Drafted::new(&draft, self.processor.room.fit.layout)));
                }
                Outcome::Retry => self.spare_drafts.push(draft),
                Outcome::NeedsRoom => too_large.push(index),
            }
        }
        self.redone += too_large.len();
        for indices in too_large.chunks(REDONE_AT_ONCE) {
            self.host.give_back_to(0);
            let (mut copies, drafts) = (Vec::new(), self.host.take_drafts(indices.len()));
            for key in indices.iter().map(|&index| &keys[index]) {
                copies.push(Key {
                    words: self.host.fetch(&key.words)?,
                    ..*key
                });
            }
            let outcomes = self.host.fit(
                &geometry.on_host()?,
                dimension,
                &copies,
                &drafts,
                &mut || Ok(()),
            )?;
            for ((&index, outcome), draft) in indices.iter().zip(outcomes).zip(drafts) {
                if let Outcome::Table(fitted) = outcome {
                    let words = self.processor.fetch(&draft)?;
                    tables[index] = Some((fitted, Drafted::new(&words, self.host.room.fit.layout)));
                }
            }
        }
        Ok(tables)
    }
}

/// A job's arrays have the sizes of its [`Room`] or [`Layout`], which no kernel outgrows, and a checked
/// mesh indexes only its own nodes and cells.
pub(super) fn launch<A: Sync + 'static>(
    kernel: Kernel<A>,
    arguments: &impl Bind<A>,
    items: usize,
) -> Launch {
    // SAFETY: as above.
    unsafe { Launch::new(PHASE, kernel, arguments, items) }
}
