//! How the integrator's work is laid out on a processor. This changes its speed, never its bits.

use eider_chemistry::system::Slots;
use eider_chemistry::tape::SLOT_BITS;
use eider_chemistry::work::pitch;
use eider_core::parallel::{VECTOR_WIDTH, WARP};

use crate::backend::Device;

/// The threads of a team, which has a multiprocessor to itself. Its cells share each read of a table.
const LANES: usize = 512;
const MOST_PARTS: usize = 128;
/// Fewer cells than these multiprocessors could hold are spread over them all.
const MULTIPROCESSORS: usize = 132;
/// Enough to fill any GPU. Teams take cells until none is left, and late ones end at once.
pub const MOST_TEAMS: usize = 2048;
/// For the slots of a mechanism that is too large for shared memory.
const MOST_MEMORY_WORDS: usize = (256 << 20) / size_of::<f64>();
const COLUMNS_IN_MEMORY: usize = 4;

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
    pub fn new(slots: &Slots, capacity: usize, device: &Device) -> Self {
        let words = pitch(slots.count);
        let fits = words <= device.most_scratch_words().min(1 << SLOT_BITS);
        let (columns, parts, cells, most_teams) = if device.is_gpu() {
            let room = if fits {
                device.most_scratch_words() / words
            } else {
                COLUMNS_IN_MEMORY
            };
            let columns = capacity.div_ceil(MULTIPROCESSORS).clamp(1, room.min(WARP));
            (
                columns,
                MOST_PARTS.min(LANES / columns),
                columns,
                MOST_TEAMS,
            )
        } else {
            (1, 1, VECTOR_WIDTH, rayon::current_num_threads())
        };
        let (mut teams, words) = (most_teams.min(capacity.div_ceil(cells)), cells * words);
        if !fits {
            teams = teams.min(MOST_MEMORY_WORDS.div_ceil(words));
        }
        Self {
            columns,
            parts,
            cells,
            teams,
            scratch_words: if fits { words } else { 0 },
            memory_words: if fits { 0 } else { teams * words },
        }
    }
}
