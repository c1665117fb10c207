//! How the integrator's work is laid out on a processor. This changes its speed, never its bits.

use eider_chemistry::system::Slots;
use eider_core::parallel::{VECTOR_WIDTH, WARP};

use crate::backend::Device;

/// The shared memory that any GPU gives a team.
const MOST_SCRATCH_WORDS: usize = 48 * 1024 / size_of::<f64>();
/// The least teams that one multiprocessor should hold, and the most lanes of each.
const TEAMS_TOGETHER: usize = 2;
const MOST_LANES: usize = 256;
/// Even with few reactions, since a call lasts as long as its slowest cell.
const LEAST_PARTS: usize = 8;
/// Enough to fill any GPU. Teams take cells until none is left, and late ones end at once.
const MOST_TEAMS: usize = 4096;
/// For the slots of a mechanism that is too large for shared memory.
const MOST_MEMORY_WORDS: usize = (256 << 20) / size_of::<f64>();

pub struct Shape {
    pub columns: usize,
    /// The threads that share a cell.
    pub parts: usize,
    /// Those that a team works on at once.
    pub cells: usize,
    pub teams: usize,
    /// The slots are either in each team's scratch or, for all teams, in the device's memory.
    pub scratch_words: usize,
    pub memory_words: usize,
}

impl Shape {
    pub fn new(slots: &Slots, reactions: usize, capacity: usize, device: &Device) -> Self {
        let words = slots.count as usize;
        if !device.is_gpu() {
            let teams = rayon::current_num_threads().min(capacity.div_ceil(VECTOR_WIDTH));
            let fits = words <= MOST_SCRATCH_WORDS;
            return Self {
                columns: 1,
                parts: 1,
                cells: VECTOR_WIDTH,
                teams,
                scratch_words: if fits { words * VECTOR_WIDTH } else { 0 },
                memory_words: if fits {
                    0
                } else {
                    teams * words * VECTOR_WIDTH
                },
            };
        }
        let parts = (reactions / 4)
            .next_power_of_two()
            .clamp(LEAST_PARTS, 2 * WARP);
        let fits = words <= MOST_SCRATCH_WORDS;
        let columns = if fits {
            // Where a whole warp has one part, none of its lanes waits for another's task.
            let room = device.most_scratch_words() / TEAMS_TOGETHER / words;
            if parts < WARP {
                (MOST_LANES / parts).min(WARP).min(1 << room.max(1).ilog2())
            } else {
                1
            }
        } else {
            4
        };
        let teams = MOST_TEAMS.min(capacity.div_ceil(columns));
        if fits {
            return Self {
                columns,
                parts,
                cells: columns,
                teams,
                scratch_words: columns * words,
                memory_words: 0,
            };
        }
        let teams = teams.min(MOST_MEMORY_WORDS.div_ceil(columns * words));
        Self {
            columns,
            parts,
            cells: columns,
            teams,
            scratch_words: 0,
            memory_words: teams * columns * words,
        }
    }
}
