//! The share of a file that one rank keeps. Every rank reads all of the file, so each knows what
//! the others have without being told.

use std::collections::BTreeSet;

use bytemuck::{Pod, Zeroable};
use eider_core::geometry::Cell;
use eider_core::math::Vector;
use rustc_hash::FxHashMap;

use super::Contents;
use crate::error::Result;
use crate::mesh::UNTAGGED;
use crate::mesh::connect::Group;
use crate::mesh::curves::GivenFace;
use crate::mesh::elements::{Elements, MAX_COUNT};
use crate::mesh::face_key::FaceKey;
use crate::mesh::together::send;
use crate::ranks::World;

/// Flags the number of a node that another rank keeps, until it has been fetched.
const BORROWED: u32 = 1 << 31;

/// Deals elements to the ranks in turn, when their count is not known. The runs grow with that
/// count, so that a rank's elements have nodes in common.
#[derive(Clone, Copy, Default)]
pub(super) struct Dealer {
    /// How many have been dealt.
    pub count: u64,
    run_length: u64,
    run_end: u64,
    next_rank: usize,
    is_own: bool,
}

impl Dealer {
    /// The next element's number, if this rank keeps it.
    pub fn deal(&mut self, share: &Share) -> Option<u64> {
        if self.count == self.run_end {
            if self.next_rank == 0 {
                self.run_length = 1 + self.count / (8 * share.ranks);
            }
            self.run_end += self.run_length;
            self.is_own = self.next_rank == share.rank;
            self.next_rank = (self.next_rank + 1) % share.ranks as usize;
        }
        self.count += 1;
        self.is_own.then_some(self.count - 1)
    }
}

pub(super) struct Share {
    rank: usize,
    ranks: u64,
    /// The nodes whose home is here, numbered by their place in the file, and the cells dealt here.
    pub elements: Elements,
    pub groups: Vec<Group>,
    /// Faces with high-order nodes: each one's count of corners, its order, and its nodes.
    pub curved: Vec<(usize, usize, Vec<u32>)>,
    /// The other nodes that elements here use, by tag.
    borrowed: FxHashMap<u64, u32>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Loan {
    index: u64,
    number: u64,
    position: Vector,
}

impl Share {
    pub fn new(world: &World) -> Self {
        Self {
            rank: world.rank(),
            ranks: world.size() as u64,
            elements: Elements::default(),
            groups: Vec::new(),
            curved: Vec::new(),
            borrowed: FxHashMap::default(),
        }
    }

    /// The most entries that a section may have.
    pub fn limit(&self) -> u64 {
        MAX_COUNT as u64 * self.ranks
    }

    /// Tags come in runs with one for each rank. This is the run's number.
    #[inline]
    pub fn run_of(&self, tag: u64) -> u64 {
        if self.ranks == 1 {
            tag
        } else {
            tag / self.ranks
        }
    }

    /// Each run begins at a scrambled rank, so that tags with a stride are spread evenly too.
    #[inline]
    fn home(&self, tag: u64) -> usize {
        let first = self.run_of(tag).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        ((tag + first) % self.ranks) as usize
    }

    #[inline]
    pub fn is_home(&self, tag: u64) -> bool {
        self.ranks == 1 || self.home(tag) == self.rank
    }

    /// A number for a node whose home is elsewhere.
    pub fn borrow(&mut self, tag: u64) -> u32 {
        let next = BORROWED | self.borrowed.len() as u32;
        *self.borrowed.entry(tag).or_insert(next)
    }

    pub fn add_cell(&mut self, cell: Cell, id: u64, label: u64) {
        self.elements.cells.push(cell);
        self.elements.global_ids.push(id);
        self.elements.labels.push(label);
    }

    /// Collective: fetches the borrowed nodes. `find` gives the place of one whose home is here.
    /// `others` are further nodes to renumber.
    pub fn finish(
        self,
        world: &World,
        others: &mut [u32],
        find: impl Fn(&Self, u64) -> u32,
    ) -> Result<Contents> {
        let requests = self.borrowed.iter().map(|(&tag, &index)| {
            (
                self.home(tag),
                [tag, u64::from(index ^ BORROWED), self.rank as u64],
            )
        });
        let loans = send(world, requests)?
            .into_iter()
            .map(|[tag, index, rank]| {
                let node = find(&self, tag) as usize;
                let loan = Loan {
                    index,
                    number: self.elements.global_nodes[node],
                    position: self.elements.nodes[node],
                };
                (rank as usize, loan)
            });
        let mut loans = send(world, loans)?;
        loans.sort_unstable_by_key(|loan| loan.index);

        let (mut elements, mut groups) = (self.elements, self.groups);
        let first = elements.nodes.len() as u32;
        elements
            .nodes
            .extend(loans.iter().map(|loan| loan.position));
        elements
            .global_nodes
            .extend(loans.iter().map(|loan| loan.number));
        let settle = |node: u32| {
            node.checked_sub(BORROWED)
                .map_or(node, |index| first + index)
        };
        elements.cells.renumber_nodes(settle);
        others.iter_mut().for_each(|node| *node = settle(*node));
        let given = self.curved.into_iter().map(|(corners, order, nodes)| {
            let nodes: Vec<_> = nodes
                .into_iter()
                .map(|node| elements.nodes[settle(node) as usize])
                .collect();
            GivenFace::of_element(corners, order, &nodes)
        });
        let given = given.collect();
        for (key, _) in groups.iter_mut().flat_map(|group| &mut group.faces) {
            let corners: Vec<_> = key.corners().iter().copied().map(settle).collect();
            *key = FaceKey::new(&corners);
        }
        let names = groups.iter().map(|group| group.name.as_str());
        let names: BTreeSet<_> = names.chain([UNTAGGED]).collect();
        elements.names = names.into_iter().map(str::to_owned).collect();
        Ok(Contents {
            elements,
            groups,
            given,
            ..Contents::default()
        })
    }
}
