//! The blocks of a refined box, and which touch which. Every rank has all of it.

use eider_mhd::levels::{Relation, ZONES};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// A block. They are ordered by level, and then with x fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    pub level: u32,
    /// Among the blocks that the whole box would have at that level.
    pub place: [u32; 3],
}

/// The blocks of the base level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Roots {
    pub dimension: usize,
    pub counts: [u32; 3],
    pub is_periodic: [bool; 3],
}

/// Leaves that fill the box. Those that touch are at most one level apart.
#[derive(Debug)]
pub struct Forest {
    pub roots: Roots,
    pub leaves: Vec<Leaf>,
    /// The leaf that covers each zone of each, or `OUTSIDE`.
    zones: Vec<[u32; ZONES]>,
    numbers: FxHashMap<Leaf, u32>,
}

const OUTSIDE: u32 = u32::MAX;

impl Leaf {
    pub fn parent(self) -> Option<Self> {
        Some(Self {
            level: self.level.checked_sub(1)?,
            place: self.place.map(|index| index / 2),
        })
    }

    /// The number has a bit for each axis along which it is the upper one.
    pub fn child(self, number: u32) -> Self {
        Self {
            level: self.level + 1,
            place: [0, 1, 2].map(|axis| 2 * self.place[axis] + (number >> axis & 1)),
        }
    }

    /// Its place along Morton's curve, in a forest with no level above `finest`.
    fn along_curve(self, finest: u32) -> u128 {
        let corner = self
            .place
            .map(|index| u128::from(index) << (finest - self.level));
        let bit = |bit: usize| (corner[bit % 3] >> (bit / 3) & 1) << bit;
        (0..3 * u32::BITS as usize).map(bit).sum()
    }
}

/// The steps of a zone along each axis, from 0 to 3.
pub fn zone_steps(zone: usize) -> [usize; 3] {
    [zone % 4, zone / 4 % 4, zone / 16]
}

impl Roots {
    pub fn children(self) -> std::ops::Range<u32> {
        0..1 << self.dimension
    }

    /// The block of the next level that a zone would be, unless it is beyond the box.
    fn zone_of(self, leaf: Leaf, zone: usize) -> Option<Leaf> {
        let (level, mut place) = (leaf.level + 1, [0; 3]);
        for (axis, own) in place.iter_mut().enumerate().take(self.dimension) {
            let count = i64::from(self.counts[axis]) << level;
            let index = 2 * i64::from(leaf.place[axis]) + zone_steps(zone)[axis] as i64 - 1;
            if !self.is_periodic[axis] && !(0..count).contains(&index) {
                return None;
            }
            *own = index.rem_euclid(count) as u32;
        }
        Some(Leaf { level, place })
    }

    fn holds(self, leaf: Leaf) -> bool {
        let shift = |axis: usize| if axis < self.dimension { leaf.level } else { 0 };
        (0..3).all(|axis| leaf.place[axis] >> shift(axis) < self.counts[axis])
    }
}

impl Forest {
    pub fn of_roots(roots: Roots) -> Self {
        let [x, y, z] = roots.counts;
        let places = (0..z).flat_map(|k| (0..y).flat_map(move |j| (0..x).map(move |i| [i, j, k])));
        let leaves = places.map(|place| Leaf { level: 0, place });
        Self::new(roots, leaves.collect()).expect("the roots fill the box")
    }

    /// There is none unless the leaves fill the box once, with no jump of two levels.
    pub fn new(roots: Roots, mut leaves: Vec<Leaf>) -> Option<Self> {
        leaves.sort_unstable_by_key(
            |&Leaf {
                 level,
                 place: [x, y, z],
             }| (level, z, y, x),
        );
        let numbers: FxHashMap<_, _> = leaves.iter().copied().zip(0..).collect();
        let finest = leaves.last()?.level;
        let share = |level: u32| 1_u128 << (roots.dimension as u32 * (finest - level));
        let is_apart = |leaf: &Leaf| {
            let mut ancestors = std::iter::successors(leaf.parent(), |leaf| leaf.parent());
            roots.holds(*leaf) && !ancestors.any(|ancestor| numbers.contains_key(&ancestor))
        };
        let whole = roots.counts.map(u128::from).iter().product::<u128>() * share(0);
        let filled: u128 = leaves.iter().map(|leaf| share(leaf.level)).sum();
        if filled != whole || numbers.len() < leaves.len() || !leaves.iter().all(is_apart) {
            return None;
        }
        let zones_of = |&leaf: &Leaf| {
            let mut zones = [OUTSIDE; ZONES];
            for (zone, number) in zones
                .iter_mut()
                .enumerate()
                .take(1 << (2 * roots.dimension))
            {
                if let Some(finer) = roots.zone_of(leaf, zone) {
                    let mut covers =
                        std::iter::successors(Some(finer), |leaf| leaf.parent()).take(3);
                    *number = covers.find_map(|leaf| numbers.get(&leaf).copied())?;
                }
            }
            Some(zones)
        };
        Some(Self {
            zones: leaves.par_iter().map(zones_of).collect::<Option<_>>()?,
            roots,
            leaves,
            numbers,
        })
    }

    pub fn number(&self, leaf: Leaf) -> Option<usize> {
        self.numbers.get(&leaf).map(|&number| number as usize)
    }

    /// Each zone of a leaf that is in the box, with the leaf that covers it.
    pub fn around(&self, number: usize) -> impl Iterator<Item = (usize, usize, Relation)> {
        let zones = self.zones[number].iter().enumerate();
        zones
            .filter(|&(_, &other)| other != OUTSIDE)
            .map(move |(zone, &other)| {
                let relation = match self.leaves[other as usize]
                    .level
                    .cmp(&self.leaves[number].level)
                {
                    std::cmp::Ordering::Less => Relation::Coarser,
                    std::cmp::Ordering::Equal => Relation::Same,
                    std::cmp::Ordering::Greater => Relation::Finer,
                };
                (zone, other as usize, relation)
            })
    }

    /// The leaf that holds a point, given the block that would hold it on each level.
    pub fn find(&self, place_at: impl Fn(u32) -> [u32; 3]) -> Option<usize> {
        let leaf = |level| {
            self.number(Leaf {
                level,
                place: place_at(level),
            })
        };
        (0..=self.leaves.last()?.level).find_map(leaf)
    }

    /// The rank of each leaf. Each has an equal stretch of Morton's curve.
    pub fn owners(&self, ranks: usize) -> Vec<usize> {
        let (count, mut owners) = (self.leaves.len(), vec![0; self.leaves.len()]);
        if ranks > 1 {
            let (mut order, finest) = (Vec::from_iter(0..count), self.leaves[count - 1].level);
            order.sort_by_cached_key(|&number| self.leaves[number].along_curve(finest));
            for (position, number) in order.into_iter().enumerate() {
                owners[number] = position * ranks / count;
            }
        }
        owners
    }

    /// The leaves that come nearest to the levels that are wanted of these, with none below its own
    /// and none more than one from where it is. There are none if nothing changes.
    pub fn adapted(&self, wanted: &[u32]) -> Option<Vec<Leaf>> {
        let near = |(leaf, &wanted): (&Leaf, &u32)| {
            wanted.clamp(leaf.level.saturating_sub(1), leaf.level + 1)
        };
        let mut levels: Vec<_> = self.leaves.iter().zip(wanted).map(near).collect();
        let mut waiting = Vec::from_iter(0..levels.len());
        while let Some(number) = waiting.pop() {
            let (leaf, mut least) = (self.leaves[number], levels[number]);
            for (_, other, _) in self.around(number) {
                least = least.max(levels[other].saturating_sub(1));
            }
            if let Some(parent) = leaf.parent().filter(|_| least < leaf.level) {
                let stays = |child| {
                    self.number(parent.child(child))
                        .is_none_or(|sibling| levels[sibling] >= leaf.level)
                };
                least += u32::from(self.roots.children().any(stays));
            }
            if least > levels[number] {
                levels[number] = least;
                waiting.extend(self.around(number).map(|(_, other, _)| other));
            }
        }
        let mut leaves = Vec::new();
        for (&leaf, &level) in self.leaves.iter().zip(&levels) {
            match level.cmp(&leaf.level) {
                std::cmp::Ordering::Equal => leaves.push(leaf),
                std::cmp::Ordering::Greater => {
                    leaves.extend(self.roots.children().map(|child| leaf.child(child)))
                }
                std::cmp::Ordering::Less => {
                    leaves.extend(leaf.parent().filter(|parent| parent.child(0) == leaf))
                }
            }
        }
        (leaves != self.leaves).then_some(leaves)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_wishes_leave_a_forest_that_grants_them(
            dimension in 1..=3_usize,
            counts in [1..4_u32, 1..3_u32, 1..3_u32],
            is_periodic: [bool; 3],
            rounds in prop::collection::vec(prop::collection::vec(0..40_u32, 61), 6),
        ) {
            let counts = [0, 1, 2].map(|axis| if axis < dimension { counts[axis] } else { 1 });
            let roots = Roots { dimension, counts, is_periodic };
            let mut forest = Forest::of_roots(roots);
            for wishes in rounds {
                let wish = |(leaf, wish): (&Leaf, &u32)| match wish {
                    0..3 => (leaf.level + 1).min(3),
                    3 => leaf.level,
                    _ => 0,
                };
                let wanted: Vec<_> = forest.leaves.iter().zip(wishes.iter().cycle()).map(wish).collect();
                let leaves = forest.adapted(&wanted).unwrap_or(forest.leaves.clone());
                let next = Forest::new(roots, leaves).expect("they fill the box, in balance");
                for (&leaf, &wanted) in forest.leaves.iter().zip(&wanted) {
                    let is_split = next.number(leaf.child(0)).is_some();
                    prop_assert!(is_split || wanted < leaf.level + u32::from(next.number(leaf).is_some()));
                }
                let owners = next.owners(3);
                let share = |rank| owners.iter().filter(|&&owner| owner == rank).count();
                prop_assert!((0..3).all(|rank| share(rank).abs_diff(owners.len() / 3) <= 1));
                forest = next;
            }
        }
    }

    #[test]
    fn leaves_with_a_gap_an_overlap_or_a_jump_make_no_forest() {
        let roots = Roots {
            dimension: 1,
            counts: [2, 1, 1],
            is_periodic: [false; 3],
        };
        let is_forest = |leaves: &[(u32, u32)]| {
            let leaves = leaves.iter().map(|&(level, x)| Leaf {
                level,
                place: [x, 0, 0],
            });
            Forest::new(roots, leaves.collect()).is_some()
        };
        assert!(is_forest(&[(0, 0), (1, 2), (2, 6), (2, 7)]));
        assert!(!is_forest(&[(0, 0), (1, 2)]));
        assert!(!is_forest(&[(0, 0), (1, 0), (1, 1)]));
        assert!(!is_forest(&[(0, 0), (2, 4), (2, 5), (1, 3)]));
    }
}
