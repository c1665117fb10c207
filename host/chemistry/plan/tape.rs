//! Turns a sequence of sums into a tape: levels, in each of which no sum depends on another.

use eider_chemistry::tape::{Bundle, Tape, Task};

use crate::backend::{Arguments, Device, arguments};
use crate::error::Result;

pub type Slot = u32;
/// The slots of a product's two factors.
pub type Term = [Slot; 2];

/// The most terms of one task, which leaves its count of bundles within 16 bits.
const LONGEST_SUM: usize = 1 << 16;

/// The fewest terms that are worth a task of their own on a GPU.
const LEAST_PART: usize = 7;

/// Sets `target` to `source` plus the products, added in their order.
#[derive(Clone)]
pub struct Sum {
    pub target: Slot,
    pub source: Slot,
    pub terms: Vec<Term>,
    /// Whether to store -1 over that.
    pub is_pivot: bool,
}

#[derive(Clone, Default)]
pub struct Sequence(pub Vec<Sum>);

impl Sequence {
    pub fn push(&mut self, target: Slot, mut source: Slot, terms: impl IntoIterator<Item = Term>) {
        let mut terms: Vec<_> = terms.into_iter().collect();
        while terms.len() > LONGEST_SUM {
            let rest = terms.split_off(LONGEST_SUM);
            self.0.push(Sum {
                target,
                source,
                terms,
                is_pivot: false,
            });
            (source, terms) = (target, rest);
        }
        if source != target || !terms.is_empty() {
            self.0.push(Sum {
                target,
                source,
                terms,
                is_pivot: false,
            });
        }
    }

    /// Each sum at the first level where it reads and overwrites what it would in sequence.
    ///
    /// At least `least_part` terms that are ready early are added then, which keeps their order and
    /// leaves less for the threads of a later level to wait on.
    fn levels(&self, slots: u32, least_part: usize) -> Vec<Vec<Sum>> {
        let (mut readable, mut writable) = (vec![0; slots as usize], vec![0; slots as usize]);
        let mut levels: Vec<Vec<Sum>> = Vec::new();
        for sum in &self.0 {
            let (target, mut source) = (sum.target as usize, sum.source);
            let first = writable[target].max(readable[source as usize]);
            let ready = |term: &Term| {
                term.map(|slot| readable[slot as usize])
                    .into_iter()
                    .fold(first, usize::max)
            };
            let ready: Vec<_> = sum.terms.iter().map(ready).collect();
            let last = ready.iter().copied().fold(first, usize::max);
            let reads_target = sum.terms.iter().flatten().any(|&slot| slot == sum.target);
            let (mut parts, mut start, mut level) = (Vec::new(), 0, first);
            for end in 1..if reads_target { 0 } else { ready.len() } {
                level = level.max(ready[end - 1]);
                if end - start >= least_part && ready[end] > level {
                    parts.push((level, start..end));
                    start = end;
                }
            }
            parts.push((last, start..ready.len()));
            levels.resize(levels.len().max(last + 1), Vec::new());
            for (level, terms) in parts {
                let terms = sum.terms[terms].to_vec();
                for &slot in terms.iter().flatten().chain([&source]) {
                    writable[slot as usize] = writable[slot as usize].max(level + 1);
                }
                levels[level].push(Sum {
                    source,
                    terms,
                    is_pivot: sum.is_pivot && level == last,
                    ..*sum
                });
                source = sum.target;
            }
            (readable[target], writable[target]) = (last + 1, last + 1);
        }
        // Threads that run in step then get sums of like lengths.
        levels
            .iter_mut()
            .for_each(|level| level.sort_by_key(|sum| std::cmp::Reverse(sum.terms.len())));
        levels
    }

    /// `padding` must be a product that is minus zero, which changes no sum.
    pub fn upload(&self, slots: u32, padding: Term, device: &Device) -> Result<Arguments<Tape>> {
        let has_short_slots = slots <= 1 << u16::BITS;
        let (mut ends, mut tasks, mut bundles) = (Vec::new(), Vec::new(), Vec::new());
        let least_part = if device.is_gpu() {
            LEAST_PART
        } else {
            usize::MAX
        };
        for level in self.levels(slots, least_part) {
            for sum in level {
                let first_bundle = bundles.len();
                for terms in sum.terms.chunks(if has_short_slots { 4 } else { 2 }) {
                    let term = |index: usize| terms.get(index).unwrap_or(&padding);
                    let word = |index: usize| {
                        if has_short_slots {
                            term(index)[0] | term(index)[1] << u16::BITS
                        } else {
                            term(index / 2)[index % 2]
                        }
                    };
                    bundles.push(Bundle(std::array::from_fn(word)));
                }
                tasks.push(Task {
                    target: sum.target,
                    source: sum.source,
                    first_bundle: first_bundle as u32,
                    bundles: (bundles.len() - first_bundle) as u16,
                    is_pivot: sum.is_pivot,
                });
            }
            ends.push(tasks.len() as u32);
        }
        tasks.push(Task::default());
        bundles.push(Bundle::default());
        Ok(arguments!(Tape {
            levels: device.upload(&ends)?,
            tasks: device.upload(&tasks)?,
            bundles: device.upload(&bundles)?,
            has_short_slots,
        }))
    }
}
