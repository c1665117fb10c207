//! Shows how a device rounds the functions that each processor finds in its own way.

use eider_core::math::{quick_inverse, quick_sqrt};
use eider_core::parallel::{Team, View};

/// Puts the inverse of each value in the second array, and its root in the third.
#[inline(always)]
pub fn invert_and_root(&[values, inverses, roots]: &[View<f64>; 3], team: Team) {
    for index in team.items(values.len()) {
        inverses.set(index, quick_inverse(values.get(index)));
        roots.set(index, quick_sqrt(values.get(index)));
    }
}
