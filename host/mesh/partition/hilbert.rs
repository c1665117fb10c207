//! The Hilbert curve in any dimension, by the method of Skilling (2004), "Programming the Hilbert
//! curve", AIP Conference Proceedings 707.

/// The place on the curve of a site whose coordinates have `bits` bits. It overwrites them.
pub(super) fn index(site: &mut [u32], bits: u32) -> u128 {
    // Turn and mirror the finer levels into the frame of the cube that holds them.
    for level in (1..bits).rev() {
        let finer = (1 << level) - 1;
        for axis in 0..site.len() {
            let mirrors = (site[axis] >> level & 1).wrapping_neg();
            let exchanged = (site[0] ^ site[axis]) & finer & !mirrors;
            site[0] ^= exchanged | finer & mirrors;
            site[axis] ^= exchanged;
        }
    }
    // The interleaved bits are now the Gray code of the place.
    let (mut place, mut parity) = (0, 0);
    for level in (0..bits).rev() {
        for coordinate in site.iter() {
            parity ^= coordinate >> level & 1;
            place = place << 1 | u128::from(parity);
        }
    }
    place
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_curve_visits_every_site_by_single_steps() {
        for dimension in 1..=3 {
            let site = |number: u32| [0, 1, 2].map(|axis| number >> (3 * axis) & 7);
            let placed = |site: [u32; 3]| (super::index(&mut { site }[..dimension], 3), site);
            let mut path: Vec<_> = (0..1 << (3 * dimension)).map(site).map(placed).collect();
            path.sort_unstable();
            for (pair, place) in path.windows(2).zip(1..) {
                let steps = (0..3).map(|axis| pair[0].1[axis].abs_diff(pair[1].1[axis]));
                assert_eq!((pair[1].0, steps.sum::<u32>()), (place, 1));
            }
        }
    }
}
