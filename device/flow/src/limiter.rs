//! Slope limiters for MUSCL.

use eider_core::math::{fma, min, quick_quotient};

/// Venkatakrishnan's limiter leaves alone changes well below this share of the variable's scale.
/// His own threshold is a power of the cell's size, and so depends on the units.
const SMOOTH_CHANGE: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Limiter {
    Venkatakrishnan,
    BarthJespersen,
    None,
}

impl Limiter {
    /// The share of a slope to keep. `changes` are the most that it rises and falls at a face,
    /// and `room` the most that the neighbours do. None of them is negative.
    #[inline(always)]
    pub fn factor(self, changes: [f64; 2], room: [f64; 2], scale_squared: f64) -> f64 {
        // Each side gives a fraction, and only the smaller is divided out.
        let (mut above, mut below) = (1.0, 1.0);
        for side in 0..2 {
            let (change, room) = (changes[side], room[side]);
            let (top, bottom) = match self {
                // Barth and Jespersen (1989).
                Self::BarthJespersen => (room, change),
                // Venkatakrishnan (1995).
                Self::Venkatakrishnan => {
                    let common = fma(
                        room,
                        room + change,
                        SMOOTH_CHANGE * SMOOTH_CHANGE * scale_squared,
                    );
                    (fma(room, change, common), fma(2.0 * change, change, common))
                }
                Self::None => return 1.0,
            };
            if top * below < above * bottom {
                (above, below) = (top, bottom);
            }
        }
        min(quick_quotient(above, below), 1.0)
    }
}
