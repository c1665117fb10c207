//! A batch of constant-volume reactors on a device.
//!
//! A flow fills [`Reactors::batch`] with a kernel of its own, runs [`Reactors::launches`], and reads
//! the batch back with another. The host takes no part in between, so all can be in one graph.

use std::sync::Arc;

use eider_chemistry::queue::CLASSES;
use eider_chemistry::settle::MOST_ELEMENTS;
use eider_chemistry::{ReactorArguments, Tolerances, kernels};
use eider_core::parallel::Kernel;
use eider_core::reactors::Batch;
use xxhash_rust::xxh3::Xxh3;

use super::plan::Plan;
use super::shape::{MOST_TEAMS, Shape};
use super::{Mechanism, compile};
use crate::backend::{Arguments, Bind, Device, Launch, Slice, arguments};
use crate::error::{Error, Result};

const PHASE: &str = "chemistry";
/// A try may take this many steps, over the fourth root of the relative tolerance.
const STEP_ALLOWANCE: f64 = 1000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub rtol: f64,
    /// On a mass fraction.
    pub atol: f64,
    /// In K. Colder cells are left as they are.
    pub frozen_below: f64,
    /// In kmol/m^3: the concentration below which an order under one is regularised.
    pub c_reg: f64,
}

impl Settings {
    pub const DEFAULT: Self = Self {
        rtol: 1e-6,
        atol: 1e-10,
        frozen_below: 0.0,
        c_reg: 1e-12,
    };

    pub fn most_steps(&self) -> u32 {
        (STEP_ALLOWANCE / self.rtol.clamp(f64::EPSILON, 1e-4).sqrt().sqrt()) as u32
    }
}

/// All that decides the result of one cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Reactor {
    /// By species.
    pub densities: Vec<f64>,
    pub temperature: f64,
    pub span: f64,
    /// Zero for none.
    pub step: f64,
}

/// The buffers are those of [`Batch`], which says what they hold. They start as zeros.
pub struct Reactors {
    pub densities: Slice<f64>,
    pub temperatures: Slice<f64>,
    pub spans: Slice<f64>,
    pub steps: Slice<f64>,
    pub costs: Slice<u32>,
    pub failures: Slice<u32>,
    pub batch: Arguments<Batch>,
    capacity: usize,
    species: usize,
    arguments: Arguments<ReactorArguments>,
    shape: Shape,
    /// The inlay of `react_compiled`, with the scratch that it needs.
    compiled: Option<(Arc<str>, usize)>,
}

impl Reactors {
    /// Room for `capacity` cells, which is the batch's stride.
    pub fn new(
        mechanism: &Mechanism,
        settings: &Settings,
        capacity: usize,
        device: &Device,
    ) -> Result<Self> {
        let (plan, species) = (
            Plan::new(mechanism, settings.c_reg)?,
            mechanism.species.len(),
        );
        let shape = Shape::new(&plan.slots, capacity, device);
        let numbers = |rows: usize| device.zeroed::<f64>(rows * capacity);
        let (densities, temperatures, spans, steps) =
            (numbers(species)?, numbers(1)?, numbers(1)?, numbers(1)?);
        let (costs, failures) = (device.zeroed(capacity)?, device.zeroed(capacity)?);
        let batch = arguments!(Batch {
            densities,
            stride: capacity,
            temperatures,
            spans,
            steps,
            costs,
            failures,
        });
        let arguments = arguments!(ReactorArguments {
            batch,
            cells: 0,
            frozen_below: settings.frozen_below,
            tolerances: Tolerances {
                relative: settings.rtol,
                absolute: settings.atol,
                most_steps: settings.most_steps(),
            },
            system: plan.upload(mechanism, shape.parts, device)?,

            atoms: device.upload(&reacting_atoms(mechanism)?)?,
            counts: device.zeroed(CLASSES + 1)?,
            queues: device.zeroed(CLASSES * capacity)?,
            results: device.zeroed((species + 2) * capacity)?,
            memory: device.zeroed(shape.memory_words)?,
            columns: shape.columns as u32,
            parts: shape.parts as u32,
            trace: Slice::empty(),
        });
        Ok(Self {
            densities,
            temperatures,
            spans,
            steps,
            costs,
            failures,
            batch,
            capacity,
            species,
            arguments,
            shape,
            compiled: (device.is_gpu() && compile::is_worthwhile(&plan))
                .then(|| compile::inlay(&plan, mechanism))
                .transpose()?,
        })
    }

    /// The same bits from tables, as a mechanism that is too large to compile gets them.
    pub fn without_compiling(self) -> Self {
        Self {
            compiled: None,
            ..self
        }
    }

    /// Advance the first `cells` cells. They may be launched any number of times in one graph.
    pub fn launches(&self, cells: usize) -> Vec<Launch> {
        self.traced_launches(cells, Slice::empty())
    }

    /// With a trace, as [`ReactorArguments`] describes it.
    pub fn traced_launches(&self, cells: usize, trace: Slice<[f64; 3]>) -> Vec<Launch> {
        assert!(cells <= self.capacity);
        let compiled = self.compiled.as_ref().filter(|_| trace.is_empty());
        let arguments = arguments!(ReactorArguments {
            cells,
            trace,
            ..self.arguments
        });
        let react = if let Some((inlay, words)) = compiled {
            let kernel = kernels::react_compiled().with_scratch(*words);
            let teams = MOST_TEAMS.min(cells.div_ceil(kernel.shape.lanes));
            launch(kernel, &arguments, teams).with_inlay(inlay.clone())
        } else {
            let (shape, is_in_scratch) = (&self.shape, self.shape.memory_words == 0);
            let kernel = if is_in_scratch {
                kernels::react
            } else {
                kernels::react_in_memory
            };
            let mut kernel = kernel().with_scratch(shape.scratch_words);
            kernel.shape.lanes = shape.columns * shape.parts;
            launch(
                kernel,
                &arguments,
                shape.teams.min(cells.div_ceil(shape.cells)),
            )
        };
        vec![
            launch(kernels::queue_reactors(), &arguments, cells),
            react,
            launch(kernels::settle_reactors(), &arguments, cells),
        ]
    }

    /// Sets the first cells.
    pub fn write(&self, cells: &[Reactor]) -> Result<()> {
        let row = |value: &dyn Fn(&Reactor) -> f64| cells.iter().map(value).collect::<Vec<_>>();
        for species in 0..self.species {
            self.densities.write(
                species * self.capacity,
                &row(&|cell| cell.densities[species]),
            )?;
        }
        self.temperatures.write(0, &row(&|cell| cell.temperature))?;
        self.spans.write(0, &row(&|cell| cell.span))?;
        self.steps.write(0, &row(&|cell| cell.step))
    }

    /// Of everything that the kernels write.
    pub fn hash(&self) -> Result<u64> {
        let mut hash = Xxh3::new();
        for numbers in [&self.densities, &self.temperatures, &self.steps] {
            hash.update(bytemuck::cast_slice(&numbers.read_all()?));
        }
        for counts in [&self.costs, &self.failures] {
            hash.update(bytemuck::cast_slice(&counts.read_all()?));
        }
        Ok(hash.digest())
    }

    /// A cell as it is now. One that failed is as it came in.
    pub fn read(&self, cell: usize) -> Result<Reactor> {
        let value =
            |buffer: &Slice<f64>, row: usize| Ok(buffer.read(row * self.capacity + cell, 1)?[0]);
        Ok(Reactor {
            densities: (0..self.species)
                .map(|species| value(&self.densities, species))
                .collect::<Result<_>>()?,
            temperature: value(&self.temperatures, 0)?,
            span: value(&self.spans, 0)?,
            step: value(&self.steps, 0)?,
        })
    }
}

impl Reactor {
    /// The shell command that repeats this cell's integration, bit for bit.
    pub fn command(&self, mechanism: &Mechanism, settings: &Settings) -> String {
        let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
        let present = mechanism
            .species
            .iter()
            .zip(&self.densities)
            .filter(|(_, density)| **density != 0.0);
        let densities: Vec<_> = present
            .map(|(species, density)| format!("{}:{density:e}", species.name))
            .collect();
        format!(
            "eider reactor {} --phase {} --T {} --densities {} --end {:e} --first-step {:e} --rtol {:e} --atol {:e} --c-reg {:e}",
            quoted(&mechanism.file),
            quoted(&mechanism.phase),
            self.temperature,
            quoted(&densities.join(",")),
            self.span,
            self.step,
            settings.rtol,
            settings.atol,
            settings.c_reg,
        )
    }
}

/// For each species, its atoms of the elements that reactions move. An inert one gets none.
fn reacting_atoms(mechanism: &Mechanism) -> Result<Vec<[f64; MOST_ELEMENTS]>> {
    let mut reacts = vec![false; mechanism.species.len()];
    mechanism
        .reactions
        .iter()
        .flat_map(|reaction| reaction.changes())
        .for_each(|(species, _)| reacts[species] = true);
    let count = |species: usize, element: usize| {
        if reacts[species] {
            mechanism.species[species].atoms[element]
        } else {
            0.0
        }
    };
    let is_moved =
        |&element: &usize| (0..reacts.len()).any(|species| count(species, element) != 0.0);
    let elements: Vec<_> = (0..mechanism.elements.len()).filter(is_moved).collect();
    if elements.len() > MOST_ELEMENTS {
        return Err(Error::input(format!(
            "the reactions involve {} elements, and the limit is {MOST_ELEMENTS}",
            elements.len()
        ))
        .at(&mechanism.file)
        .help("leave out the species of an element that the case does not hold"));
    }
    let atoms = |species| {
        std::array::from_fn(|place| {
            elements
                .get(place)
                .map_or(0.0, |&element| count(species, element))
        })
    };
    Ok((0..reacts.len()).map(atoms).collect())
}

/// Every array here has a row of `capacity` for each species or value, and a plan indexes its own.
fn launch<A: Sync + 'static>(kernel: Kernel<A>, arguments: &impl Bind<A>, items: usize) -> Launch {
    // SAFETY: as above.
    unsafe { Launch::new(PHASE, kernel, arguments, items) }
}
