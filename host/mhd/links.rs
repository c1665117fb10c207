//! What a rank's blocks take from their neighbours, and the copies that it keeps of other ranks' blocks.

use std::collections::BTreeMap;

use eider_mhd::levels::ghosts::GhostBrood;
use eider_mhd::levels::parcels::{Cargo, Parcel};
use eider_mhd::levels::{Neighbour, Placement, Relation, Spot, ZONES, place_of};
use eider_mhd::passes::FluxLayout;
use eider_mhd::storage::{BlockShape, side_bit};
use rustc_hash::FxHashMap;

use super::forest::{Forest, zone_steps};
use super::sides::Sides;
use crate::backend::{Device, Peer, Slice, Traffic};
use crate::error::Result;
use crate::ranks::World;

/// A rank's part of a forest.
pub struct Share {
    pub forest: Forest,
    pub owners: Vec<usize>,
    /// The leaves that it advances, which come first in the arrays, and the others that those touch.
    pub owned: Vec<usize>,
    pub halo: Vec<usize>,
    /// The place in the arrays of each of those.
    pub numbers: FxHashMap<usize, usize>,
}

impl Share {
    pub fn new(forest: Forest, world: &World) -> Self {
        let owners = forest.owners(world.size());
        let is_own = |leaf: &usize| owners[*leaf] == world.rank();
        let owned: Vec<_> = (0..owners.len()).filter(is_own).collect();
        let touched = owned.iter().flat_map(|&leaf| forest.around(leaf));
        let mut halo: Vec<_> = touched
            .map(|(_, other, _)| other)
            .filter(|other| !is_own(other))
            .collect();
        halo.sort_unstable();
        halo.dedup();
        Self {
            numbers: owned.iter().chain(&halo).copied().zip(0..).collect(),
            forest,
            owners,
            owned,
            halo,
        }
    }

    pub fn placement(&self, leaf: usize, base: &BlockShape, sides: &Sides) -> Placement {
        let own = self.forest.leaves[leaf];
        let mut placement = Placement {
            refinement: own.level,
            origin: own.place.map(|index| index * base.size[0] as u32),
            sides: Default::default(),
            first_id: (leaf * base.cells()) as u64,
        };
        placement.sides = sides.of(&base.placed(0, placement));
        // For each zone of another level, the sides that it is beyond.
        let others = || {
            let zones = self
                .forest
                .around(leaf)
                .filter(|zone| zone.2 != Relation::Same);
            zones.map(|(zone, ..)| {
                let steps = zone_steps(zone);
                let beyond = (0..base.dimension).filter(|&axis| steps[axis].is_multiple_of(3));
                beyond
                    .map(|axis| side_bit(axis, steps[axis] / 3))
                    .sum::<u32>()
            })
        };
        let seams = others().filter(|sides| sides.is_power_of_two());
        placement.sides.seams = seams.fold(0, |all, side| all | side);
        // Of the sides at an edge or a corner, the last has the longest lines in memory.
        placement.sides.touching = others().fold(placement.sides.seams, |all, sides| {
            all | u32::from(all & sides == 0) << sides.ilog2()
        });
        placement
    }
}

/// Parcels that go between ranks.
pub struct Post {
    pub outgoing: Slice<Parcel>,
    pub incoming: Slice<Parcel>,
    pub sent: Slice<u64>,
    pub received: Slice<u64>,
    pub peers: Vec<Peer>,
}

impl Post {
    pub fn traffic(&self) -> Traffic {
        Traffic::Swap {
            sent: self.sent.clone(),
            received: self.received.clone(),
            peers: self.peers.clone(),
        }
    }
}

pub struct Links {
    pub neighbours: Slice<Neighbour>,
    pub pairs: Slice<Spot>,
    pub broods: Slice<GhostBrood>,
    pub nodes: Slice<Spot>,
    /// The blocks that touch a finer one.
    pub coarser: Slice<u32>,
    pub ghosts: Post,
    pub fluxes: Post,
}

/// The first and the last place of a box.
type Bounds = [[usize; 3]; 2];

impl Links {
    pub fn new(
        share: &Share,
        base: &BlockShape,
        layout: FluxLayout,
        device: &Device,
    ) -> Result<Self> {
        let outside = Neighbour {
            number: 0,
            relation: Relation::Outside,
        };
        let (side, ghosts) = (base.size[0] as i16, base.reconstruction.ghosts() as i16);
        let mut pairs = spots(base.dimension, -ghosts..side + ghosts, |index| {
            !(0..side).contains(&index)
        });
        pairs.retain(|[x, ..]| x % 2 == 0);
        let (mut by_zone, mut broods) = (vec![Vec::new(); ZONES], Vec::new());
        for &first in pairs.iter().filter(|[_, y, z, _]| (y | z) % 2 == 0) {
            by_zone[base.zone(place_of(first))].push(first);
        }
        let (mut neighbours, mut coarser) = (vec![outside; ZONES * share.owned.len()], Vec::new());
        for (own, &leaf) in share.owned.iter().enumerate() {
            for (zone, other, relation) in share.forest.around(leaf) {
                let number = share.numbers[&other] as u32;
                neighbours[own * ZONES + zone] = Neighbour { number, relation };
                coarser.extend((relation == Relation::Finer).then_some(own as u32));
                if relation == Relation::Coarser {
                    let block = own as u32;
                    broods.extend(
                        by_zone[zone]
                            .iter()
                            .map(|&first| GhostBrood { block, first }),
                    );
                }
            }
        }
        coarser.dedup();
        let post = |cargo| post(share, cargo, base, layout, device);
        Ok(Self {
            neighbours: device.upload(&neighbours)?,
            pairs: device.upload(&pairs)?,
            broods: device.upload(&broods)?,
            nodes: device.upload(&spots(base.dimension, 0..=side, |index| index % side == 0))?,
            coarser: device.upload(&coarser)?,
            ghosts: post(Cargo::Ghosts)?,
            fluxes: post(Cargo::Fluxes)?,
        })
    }
}

/// The places of a lattice that are outer ones along some axis.
fn spots(
    dimension: usize,
    indices: impl Iterator<Item = i16>,
    is_outer: impl Fn(i16) -> bool,
) -> Vec<Spot> {
    let (indices, mut spots) = (Vec::from_iter(indices), Vec::new());
    let along = |axis: usize| if axis < dimension { &indices[..] } else { &[0] };
    for &z in along(2) {
        for &y in along(1) {
            let line = along(0).iter().map(|&x| [x, y, z, 0]);
            spots
                .extend(line.filter(|spot| spot[..dimension].iter().any(|&index| is_outer(index))));
        }
    }
    spots
}

/// What a block reads of the one that covers a zone: cells for its ghosts, or nodes for its seams.
fn wanted(reader: &BlockShape, zone: usize, relation: Relation, cargo: Cargo) -> Option<Bounds> {
    let (side, steps, mut bounds) = (reader.size[0], zone_steps(zone), [[0; 3]; 2]);
    // A coarser cell's slopes take one more.
    let reach = reader.reconstruction.ghosts() + if relation == Relation::Coarser { 2 } else { 0 };
    for axis in 0..reader.dimension {
        [bounds[0][axis], bounds[1][axis]] = match (cargo, steps[axis]) {
            (Cargo::Fluxes, 0) => [side, side],
            (Cargo::Fluxes, 3) => [0, 0],
            (Cargo::Fluxes, _) => [0, side],
            (_, 0) => [reach.wrapping_neg(), usize::MAX],
            (_, 3) => [side, side + reach - 1],
            (_, step) => [(step - 1) * side / 2, step * side / 2 - 1],
        };
    }
    if cargo == Cargo::Fluxes {
        return (relation == Relation::Finer).then_some(bounds);
    }
    let [first, last] = bounds.map(|place| reader.seen_from(relation, place));
    let further = |axis: usize| usize::from(relation == Relation::Finer && axis < reader.dimension);
    Some([first, [0, 1, 2].map(|axis| last[axis] + further(axis))])
}

/// Each rank works out both what it wants and what is wanted of it, in the same order.
fn post(
    share: &Share,
    cargo: Cargo,
    base: &BlockShape,
    layout: FluxLayout,
    device: &Device,
) -> Result<Post> {
    let (rank, ranks) = (device.world().rank(), device.world().size());
    // What goes out and what comes in, by the peer and the leaf.
    let mut boxes: [BTreeMap<(usize, usize), Bounds>; 2] = Default::default();
    for &reader in share.owned.iter().chain(&share.halo).filter(|_| ranks > 1) {
        let origin = share.forest.leaves[reader]
            .place
            .map(|index| index as usize * base.size[0]);
        let shape = BlockShape { origin, ..*base };
        for (zone, source, relation) in share.forest.around(reader) {
            let (to, from) = (share.owners[reader], share.owners[source]);
            if (to == rank) != (from == rank)
                && let Some([first, last]) = wanted(&shape, zone, relation, cargo)
            {
                let (way, peer) = if from == rank { (0, to) } else { (1, from) };
                let known = boxes[way].entry((peer, source)).or_insert([first, last]);
                for axis in 0..3 {
                    known[0][axis] = known[0][axis].min(first[axis]);
                    known[1][axis] = known[1][axis].max(last[axis]);
                }
            }
        }
    }
    let mut mail = [Mail::new(ranks), Mail::new(ranks)];
    for (mail, boxes) in mail.iter_mut().zip(boxes) {
        for ((peer, leaf), [first, last]) in boxes {
            let number = share.numbers[&leaf];
            let cell = match cargo {
                Cargo::Fluxes => {
                    layout.first_of(number)
                        + (0..3)
                            .map(|axis| first[axis] * layout.strides[axis])
                            .sum::<usize>()
                }
                Cargo::Ghosts | Cargo::Cells => number * base.slots + base.cell(first),
            };
            let size = [0, 1, 2].map(|axis| (last[axis] + 1 - first[axis]) as u32);
            let word = mail.reserve(peer, size, cargo.words_per_cell(base));
            mail.parcels.push(Parcel { cell, word, size });
        }
    }
    let [outgoing, incoming] = mail;
    Ok(Post {
        peers: outgoing.peers(&incoming, rank),
        outgoing: device.upload(&outgoing.parcels)?,
        incoming: device.upload(&incoming.parcels)?,
        sent: device.zeroed(outgoing.words)?,
        received: device.zeroed(incoming.words)?,
    })
}

/// Parcels that go one way, laid end to end by their peers.
pub struct Mail {
    pub parcels: Vec<Parcel>,
    pub words: usize,
    by_rank: Vec<usize>,
}

impl Mail {
    pub fn new(ranks: usize) -> Self {
        Self {
            parcels: Vec::new(),
            words: 0,
            by_rank: vec![0; ranks],
        }
    }

    /// Gives the first word of the room that it makes.
    pub fn reserve(&mut self, peer: usize, size: [u32; 3], words_per_cell: usize) -> usize {
        let words = size.iter().product::<u32>() as usize * words_per_cell;
        self.by_rank[peer] += words;
        self.words += words;
        self.words - words
    }

    /// The other ranks that this goes to, or that `incoming` comes from.
    pub fn peers(&self, incoming: &Self, own: usize) -> Vec<Peer> {
        let peer = |rank: usize| Peer {
            rank,
            sent: self.by_rank[rank],
            received: incoming.by_rank[rank],
        };
        let peers = (0..self.by_rank.len())
            .filter(|&rank| rank != own)
            .map(peer);
        peers.filter(|peer| peer.sent + peer.received > 0).collect()
    }
}
