//! Decides which blocks a case has: at its start, as it runs, and from a checkpoint.

use std::sync::Mutex;

use eider_core::math::Vector;
use eider_mhd::levels::roughness::verdict;
use eider_mhd::storage::BlockShape;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::fields;
use super::forest::{Forest, Leaf, Roots, zone_steps};
use super::links::Share;
use crate::backend::{Device, describe_bytes};
use crate::case::{AXES, Expression, Refine};
use crate::error::{Error, Result};
use crate::fields::Table;
use crate::mesh;
use crate::ranks::{Reduction, World};

/// Those of a checkpoint's table of blocks, which are fixed for good.
const COLUMNS: [&str; 4] = ["level", "x", "y", "z"];
/// Places are counted in 32 bits along an axis, and in 64 through the box.
const MOST_FINEST_ALONG_AXIS: f64 = 1e9;
const MOST_FINEST_CELLS: f64 = 1e16;
/// Of those that are searched in one block. Only a field whose bounds say nothing needs as many.
const MOST_BOXES: usize = 4096;
/// A verdict has the least level of `where` above its own bits.
const LEVEL_SHIFT: u32 = 32;

pub struct Refinement {
    pub settings: Refine,
    /// That of the first block at the base level.
    base: BlockShape,
    roots: Roots,
    /// What `where` asks of the blocks that have been seen, if it does not depend on time.
    known: Mutex<FxHashMap<Leaf, u32>>,
}

impl Refinement {
    pub fn new(settings: &Refine, base: BlockShape) -> Result<Self> {
        let (side, cells) = (settings.block, &base.whole[..base.dimension]);
        let refusal = |problem: String| Error::input(problem).at(&settings.place);
        if let Some(axis) = cells.iter().position(|count| count % side != 0) {
            let fits = |side: &usize| cells.iter().all(|count| count % side == 0);
            let other = (2 * base.reconstruction.ghosts()..=32)
                .filter(|side| side % 2 == 0)
                .filter(fits);
            let other = other.min_by_key(|other| other.abs_diff(side));
            let problem = format!(
                "the {} cells along {} do not make whole blocks of {side}",
                cells[axis], AXES[axis]
            );
            let or = other.map_or(String::new(), |other| format!(", or set  block = {other}"));
            return Err(
                refusal(problem).help(format!("make each of mesh.cells a multiple of {side}{or}"))
            );
        }
        let finest = cells
            .iter()
            .map(|&count| count as f64 * f64::from(1 << settings.levels));
        if finest.clone().any(|count| count > MOST_FINEST_ALONG_AXIS)
            || finest.product::<f64>() > MOST_FINEST_CELLS
        {
            let problem = format!(
                "the finest level would have over {MOST_FINEST_ALONG_AXIS:e} cells along an axis, or {MOST_FINEST_CELLS:e} in all"
            );
            return Err(refusal(problem).help("use fewer levels or fewer cells"));
        }
        Ok(Self {
            settings: settings.clone(),
            roots: Roots {
                dimension: base.dimension,
                counts: [0, 1, 2].map(|axis| (base.whole[axis] / base.size[axis]) as u32),
                is_periodic: base.is_periodic,
            },
            base,
            known: Mutex::default(),
        })
    }

    /// The steps between regrids, in which no wave at the usual Courant numbers crosses the [`Self::margin`].
    pub fn interval(&self) -> Option<u64> {
        (self.settings.is_adaptive()).then_some(self.settings.block as u64 / 2)
    }

    pub fn margin(&self) -> usize {
        self.settings.block.div_ceil(4)
    }

    /// What `where` asks for at the start. Without a device, nothing is refused for its size.
    pub fn first_forest(&self, device: Option<&Device>) -> Result<Forest> {
        self.check_fit(self.roots.counts.map(f64::from).iter().product(), device)?;
        let mut forest = Forest::of_roots(self.roots);
        loop {
            let wanted = |&leaf: &Leaf| Ok(self.least_level(leaf, 0.0)?.max(leaf.level));
            let wanted: Vec<_> = forest.leaves.par_iter().map(wanted).collect();
            match forest.adapted(&wanted.into_iter().collect::<Result<Vec<_>>>()?) {
                Some(leaves) => forest = self.forest(leaves, device)?,
                None => return Ok(forest),
            }
        }
    }

    /// The leaves must be those of [`Forest::adapted`].
    pub fn forest(&self, leaves: Vec<Leaf>, device: Option<&Device>) -> Result<Forest> {
        self.check_fit(leaves.len() as f64, device)?;
        Ok(Forest::new(self.roots, leaves).expect("adapted leaves fill the box, in balance"))
    }

    /// Without the copies of other ranks' blocks.
    fn check_fit(&self, blocks: f64, device: Option<&Device>) -> Result<()> {
        let Some(device) = device else {
            return Ok(());
        };
        let own = (blocks / device.world().size() as f64).ceil();
        let (bytes, room) = (
            own * fields::bytes_of_block(&self.base, device),
            (device.capacity() as f64).min(
                fields::bytes_of_block(&self.base, device) * f64::from(u32::MAX / 2)
                    / self.base.slots as f64,
            ),
        );
        if bytes <= room {
            return Ok(());
        }
        let problem = format!(
            "{blocks} blocks need {} of memory on each rank, but {}",
            describe_bytes(bytes),
            device.describe_room(room)
        );
        Err(Error::input(problem)
            .at(&self.settings.place)
            .help("use fewer levels, a higher threshold, or more ranks with a device each"))
    }

    /// Those of the cells so many levels coarser that lie in a block, in its own cells from the box's corner.
    fn centres_within(&self, leaf: Leaf, depth: u32) -> impl Iterator<Item = Vector> {
        let (side, width) = (self.settings.block as f64, f64::from(1 << depth));
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let first =
                |ends: u32| (f64::from(leaf.place[axis] + ends) * side / width - 0.5).ceil() as u64;
            if axis < self.roots.dimension {
                first(0)..first(1)
            } else {
                0..1
            }
        });
        let lines = z.flat_map(move |k| y.clone().map(move |j| [j, k]));
        lines.flat_map(move |[j, k]| {
            x.clone()
                .map(move |i| [i, j, k].map(|index| (index as f64 + 0.5) * width))
        })
    }

    /// The most that `where` asks at the centres of the finest level within a block, or `known` if that
    /// is more. Boxes of them are halved until their bounds rule them out.
    fn most_at_finest(&self, field: &Expression, leaf: Leaf, time: f64, known: u32) -> u32 {
        let (levels, mut most) = (self.settings.levels, known);
        let (finest, side) = (
            self.base.refined(levels),
            self.settings.block << (levels - leaf.level),
        );
        let first = leaf.place.map(|index| index as usize * side);
        let last =
            [0, 1, 2].map(|axis| first[axis] + if axis < finest.dimension { side - 1 } else { 0 });
        let mut boxes = vec![[first, last]];
        for _ in 0..MOST_BOXES {
            // A block is split only once at a time.
            let Some([first, last]) = boxes.pop().filter(|_| most < levels.min(leaf.level + 1))
            else {
                break;
            };
            let corners =
                [first, last].map(|place| finest.position(place.map(|index| index as f64 + 0.5)));
            let axis = (0..3)
                .max_by_key(|&axis| last[axis] - first[axis])
                .unwrap_or(0);
            if first == last {
                most = most.max(field.evaluate(corners[0], time).ceil() as u32);
            } else if field.upper_bound(corners, time) > f64::from(most) {
                let (mut lower, mut upper) = ([first, last], [first, last]);
                lower[1][axis] = first[axis].midpoint(last[axis]);
                upper[0][axis] = lower[1][axis] + 1;
                boxes.extend([lower, upper]);
            }
        }
        most.min(levels)
    }

    /// The most that `where` asks at the centres of a block's cells, of the coarser ones that it has
    /// replaced, and of the finest that could replace it.
    fn least_level(&self, leaf: Leaf, time: f64) -> Result<u32> {
        let Some(field) = &self.settings.least_level else {
            return Ok(0);
        };
        let known = || self.known.lock().expect("no thread panics with the lock");
        if let Some(&level) = known().get(&leaf) {
            return Ok(level);
        }
        let (block, mut most) = (self.base.refined(leaf.level), 0.0_f64);
        let centres = (0..=leaf.level).flat_map(|depth| self.centres_within(leaf, depth));
        for centre in centres.map(|steps| block.position(steps)) {
            let value = field.evaluate(centre, time);
            if value.is_nan() {
                let problem = format!(
                    "refine.where is not a number at {}",
                    mesh::describe(&centre[..block.dimension])
                );
                return Err(Error::input(problem)
                    .at(&self.settings.place)
                    .help("make it give a level everywhere in the box"));
            }
            most = most.max(value);
        }
        let level = self.most_at_finest(field, leaf, time, most.ceil() as u32);
        if !field.depends_on_time {
            known().insert(leaf, level);
        }
        Ok(level)
    }

    /// Collective: the level that each leaf should have, from the verdicts on this rank's.
    pub fn wanted_levels(
        &self,
        share: &Share,
        verdicts: &[u64],
        time: f64,
        world: &World,
    ) -> Result<Vec<u32>> {
        let (forest, mut all) = (&share.forest, vec![0; share.forest.leaves.len()]);
        let least = |&number: &usize| self.least_level(forest.leaves[number], time);
        let least: Vec<Result<u32>> = share.owned.par_iter().map(least).collect();
        let least = world.agree(least.into_iter().collect::<Result<Vec<_>>>())?;
        for ((&number, &verdict), least) in share.owned.iter().zip(verdicts).zip(least) {
            all[number] = verdict | u64::from(least) << LEVEL_SHIFT;
        }
        world.reduce(&mut all, Reduction::Sum)?;
        let mut wanted = Vec::from_iter(all.iter().map(|word| (word >> LEVEL_SHIFT) as u32));
        for (number, (leaf, &word)) in forest.leaves.iter().zip(&all).enumerate() {
            if word & verdict::UNEVEN != 0 {
                wanted[number] = wanted[number].max(leaf.level);
            }
            for (zone, other, _) in forest.around(number).filter(|_| word & verdict::ROUGH != 0) {
                let step = |axis: usize| {
                    if axis < self.roots.dimension {
                        zone_steps(zone)[axis].div_ceil(2)
                    } else {
                        1
                    }
                };
                if word & verdict::towards([0, 1, 2].map(step)) != 0 {
                    wanted[other] = wanted[other].max((leaf.level + 1).min(self.settings.levels));
                }
            }
        }
        Ok(wanted)
    }

    /// This rank's rows of a checkpoint's table.
    pub fn table(share: &Share) -> Table {
        let row = |&number: &usize| {
            let Leaf {
                level,
                place: [x, y, z],
            } = share.forest.leaves[number];
            [level, x, y, z].map(f64::from)
        };
        Table {
            names: COLUMNS.map(String::from).into(),
            keys: share.owned.iter().map(|&number| number as u64).collect(),
            values: share.owned.iter().flat_map(row).collect(),
        }
    }

    /// The inverse, from all the rows.
    pub fn stored_forest(&self, values: &[f64], device: &Device) -> Result<Forest> {
        let leaf = |row: &[f64; COLUMNS.len()]| Leaf {
            level: row[0] as u32,
            place: [row[1] as u32, row[2] as u32, row[3] as u32],
        };
        let leaves: Vec<_> = values.as_chunks().0.iter().map(leaf).collect();
        self.check_fit(leaves.len() as f64, Some(device))?;
        let problem = match leaves.iter().map(|leaf| leaf.level).max() {
            None => "the checkpoint is of a run without [refine]".into(),
            Some(finest) if finest > self.settings.levels => {
                format!(
                    "the checkpoint has blocks of level {finest}, and the case has {} levels",
                    self.settings.levels
                )
            }
            Some(_) => match Forest::new(self.roots, leaves) {
                Some(forest) => return Ok(forest),
                None => format!(
                    "the checkpoint's blocks do not fit the case's box, so it had other mesh.cells, or another refine.block than {}",
                    self.settings.block
                ),
            },
        };
        Err(Error::input(problem)
            .help("use the [mesh] and [refine] of the run that wrote it, or leave out --restart"))
    }
}
