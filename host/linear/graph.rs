//! Lines, colours and aggregates of a weighted graph. Ties go to the lower number.

use arrayvec::ArrayVec;
use std::ops::{Index, Range};

use eider_linear::lines::MOST_ROWS;

/// A link is part of a line only if it has this share of the strongest link of both its rows,
const LINE_SHARE: f32 = 0.5;
/// and is this many times the weakest link of one.
const LEAST_ANISOTROPY: f32 = 1.5;
/// A row would rather stay single than pair by less than this share of its best link.
const PAIRING_SHARE: f32 = 0.25;
const NONE: u32 = u32::MAX;

/// Lists, end to end.
#[derive(Clone)]
pub struct Lists<T> {
    pub starts: Vec<u32>,
    pub items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self {
            starts: vec![0],
            items: Vec::new(),
        }
    }
}

impl<T> Lists<T> {
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
    }

    pub fn numbers(&self) -> Range<u32> {
        0..self.count() as u32
    }

    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        self.numbers().map(|number| &self[number])
    }
}

impl<T> Index<u32> for Lists<T> {
    type Output = [T];

    fn index(&self, number: u32) -> &[T] {
        &self.items
            [self.starts[number as usize] as usize..self.starts[number as usize + 1] as usize]
    }
}

impl Lists<u32> {
    pub fn singles(items: Vec<u32>) -> Self {
        Self {
            starts: (0..=items.len() as u32).collect(),
            items,
        }
    }

    /// The list that each number is in, if each is in one.
    pub fn inverse(&self) -> Vec<u32> {
        let mut lists = vec![0; self.items.len()];
        for (list, items) in (0..).zip(self.iter()) {
            items.iter().for_each(|&item| lists[item as usize] = list);
        }
        lists
    }
}

#[derive(Clone, Copy)]
pub struct Link {
    pub to: u32,
    pub weight: f32,
}

pub type Graph = Lists<Link>;

impl Graph {
    /// The graph of some groups of rows, with one link between two groups and none within one.
    pub fn merged(&self, groups: &Lists<u32>) -> Self {
        let (group_of, mut merged, mut links) =
            (groups.inverse(), Self::default(), Vec::<Link>::new());
        for (group, members) in (0..).zip(groups.iter()) {
            for link in members.iter().flat_map(|&member| &self[member]) {
                let to = group_of[link.to as usize];
                match links.iter_mut().find(|known| known.to == to) {
                    Some(known) => known.weight += link.weight,
                    None if to != group => links.push(Link { to, ..*link }),
                    None => {}
                }
            }
            links.sort_unstable_by_key(|link| link.to);
            merged.push(links.drain(..));
        }
        merged
    }

    /// Chains through thin cells, which grow from the thinnest. Every other row is a line by itself.
    pub fn lines(&self) -> Lists<u32> {
        let mut ends: Vec<u32> = self.numbers().collect();
        let (mut lengths, mut beside) = (vec![1; self.count()], vec![[NONE; 2]; self.count()]);
        for (_, one, other) in self.candidates() {
            let [one, other] = [one, other].map(|row| row as usize);
            let length = lengths[one] + lengths[other];
            if beside[one][1] == NONE
                && beside[other][1] == NONE
                && ends[one] as usize != other
                && length <= MOST_ROWS
            {
                let far = [ends[one], ends[other]];
                for (side, (row, to)) in [(one, other), (other, one)].into_iter().enumerate() {
                    let place = usize::from(beside[row][0] != NONE);
                    beside[row][place] = to as u32;
                    (ends[far[side] as usize], lengths[far[side] as usize]) =
                        (far[1 - side], length);
                }
            }
        }
        let mut lines = Lists::default();
        for first in self
            .numbers()
            .filter(|&row| beside[row as usize][1] == NONE && ends[row as usize] >= row)
        {
            let step = |&(before, row): &(u32, u32)| {
                let mut onward = beside[row as usize].into_iter();
                onward
                    .find(|&next| next != before && next != NONE)
                    .map(|next| (row, next))
            };
            lines.push(std::iter::successors(Some((NONE, first)), step).map(|(_, row)| row));
        }
        lines
    }

    /// The links that lines may take, the most anisotropic first.
    fn candidates(&self) -> Vec<(u32, u32, u32)> {
        let extremes = |links: &[Link]| {
            let weights = links.iter().map(|link| link.weight);
            let strongest = weights.clone().fold(0.0, f32::max);
            // A chain is a line, however even it is.
            let weakest = weights.fold(strongest, f32::min)
                / if links.len() > 2 {
                    1.0
                } else {
                    LEAST_ANISOTROPY * 2.0
                };
            [weakest, strongest]
        };
        let (extremes, mut found): (Vec<_>, _) = (self.iter().map(extremes).collect(), Vec::new());
        for (row, links) in (0..).zip(self.iter()) {
            for link in links.iter().filter(|link| link.to > row) {
                let (own, other) = (extremes[row as usize], extremes[link.to as usize]);
                let anisotropy = link.weight / own[0].min(other[0]);
                if anisotropy >= LEAST_ANISOTROPY
                    && link.weight >= LINE_SHARE * own[1].max(other[1])
                {
                    found.push((!anisotropy.to_bits(), row, link.to));
                }
            }
        }
        found.sort_unstable();
        found
    }

    /// The lowest colour for each row in turn that no neighbour has.
    pub fn colours(&self) -> Vec<u32> {
        let mut colours = vec![NONE; self.count()];
        for (row, links) in self.iter().enumerate() {
            let is_free = |colour: &u32| {
                links
                    .iter()
                    .all(|link| colours[link.to as usize] != *colour)
            };
            colours[row] = (0..).find(is_free).expect("there are few neighbours");
        }
        colours
    }

    /// Groups of up to two rows each way. A line's own errors are gone after one sweep, so only the
    /// first pairing is along lines, and only to make them shorter.
    pub fn aggregates(&self, lines: &Lists<u32>, directions: usize) -> Lists<u32> {
        let mut groups = self.pairs(lines.items.iter().copied(), |_, _| true);
        let line_of = lines.inverse();
        for _ in 1..directions {
            let (graph, line) = (self.merged(&groups), |group: u32| {
                line_of[groups[group][0] as usize]
            });
            let pairs = graph.pairs(graph.numbers(), |one, other| line(one) != line(other));
            let mut joined = Lists::default();
            for pair in pairs.iter() {
                joined.push(pair.iter().flat_map(|&group| &groups[group]).copied());
            }
            groups = joined;
        }
        groups
    }

    /// A row whose neighbours are all taken joins the pair that it is most strongly linked to.
    fn pairs(
        &self,
        order: impl Iterator<Item = u32>,
        may_pair: impl Fn(u32, u32) -> bool,
    ) -> Lists<u32> {
        let (mut group_of, mut groups) = (vec![NONE; self.count()], Vec::<ArrayVec<u32, 3>>::new());
        for row in order {
            if group_of[row as usize] != NONE {
                continue;
            }
            let links = self[row].iter().filter(|link| may_pair(row, link.to));
            let least = PAIRING_SHARE * links.clone().map(|link| link.weight).fold(0.0, f32::max);
            let strong = links.filter(|link| link.weight >= least);
            let group = |link: &Link| groups.get(group_of[link.to as usize] as usize);
            let partner = strongest(strong.clone().filter(|link| group(link).is_none()));
            let host =
                strongest(strong.filter(|link| group(link).is_some_and(|group| !group.is_full())));
            let number = match (partner, host) {
                (None, Some(host)) => group_of[host as usize],
                _ => {
                    groups.push(ArrayVec::new());
                    groups.len() as u32 - 1
                }
            };
            for member in [row].into_iter().chain(partner) {
                group_of[member as usize] = number;
                groups[number as usize].push(member);
            }
        }
        let mut pairs = Lists::default();
        groups.into_iter().for_each(|group| pairs.push(group));
        pairs
    }
}

/// Weights that differ by little count as equal, so that an even mesh pairs evenly.
fn strongest<'a>(links: impl Iterator<Item = &'a Link>) -> Option<u32> {
    Some(
        links
            .reduce(|best, link| {
                if link.weight > 1.1 * best.weight {
                    link
                } else {
                    best
                }
            })?
            .to,
    )
}
