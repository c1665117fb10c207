//! Finds where each ghost cell takes its state from: this block, another rank's, or the case.

use eider_core::math::Vector;
use eider_mhd::ghosts::{Ghost, WORDS_PER_CELL};
use eider_mhd::storage::{BlockShape, GHOSTS};

use super::blocks::Blocks;
use super::sides::{Sides, Source};
use crate::backend::{Device, Peer, Slice};
use crate::error::Result;

pub struct Ghosts {
    pub local: Slice<Ghost>,
    pub remote: Slice<Ghost>,
    /// Only their sources count.
    pub wanted_by_others: Slice<Ghost>,
    pub prescribed: Slice<Ghost>,
    pub corners: Slice<Vector>,
    pub sent: Slice<u64>,
    pub received: Slice<u64>,
    pub peers: Vec<Peer>,
}

/// Every ghost's place in a block.
pub fn places(block: &BlockShape) -> impl Iterator<Item = [isize; 3]> {
    let (size, dimension) = (block.size.map(|count| count as isize), block.dimension);
    let span = move |axis: usize| {
        let depth = if axis < dimension { GHOSTS as isize } else { 0 };
        -depth..size[axis] + depth
    };
    let row = move |y: isize, z: isize| {
        let is_inside = (0..size[1]).contains(&y) && (0..size[2]).contains(&z);
        (span(0).start..0)
            .chain(if is_inside { size[0] } else { 0 }..span(0).end)
            .map(move |x| [x, y, z])
    };
    span(2).flat_map(move |z| span(1).flat_map(move |y| row(y, z)))
}

impl Ghosts {
    /// Collective.
    pub fn new(
        sides: &Sides,
        blocks: &Blocks,
        block: &BlockShape,
        device: &Device,
    ) -> Result<Self> {
        let world = device.world().clone();
        let cell_of = |global: [usize; 3]| {
            block.cell([0, 1, 2].map(|axis| global[axis] - block.origin[axis])) as u32
        };
        let (mut local, mut prescribed, mut corners) = (Vec::new(), Vec::new(), Vec::new());
        let (mut remote, mut wanted) = (
            vec![Vec::new(); world.size()],
            vec![Vec::new(); world.size()],
        );
        for place in places(block) {
            let cell = block.cell(place.map(isize::cast_unsigned)) as u32;
            let global = [0, 1, 2].map(|axis| block.origin[axis] as isize + place[axis]);
            let Source {
                place,
                mirrors,
                state,
            } = sides.source(global);
            let ghost = |source| Ghost {
                cell,
                source,
                mirrors,
            };
            if let Some(state) = state {
                // The initial state comes first.
                prescribed.push(ghost(state.entry as u32 + 1));
                corners.push(place.map(|index| index as f64));
                continue;
            }
            let source = place.map(isize::cast_unsigned);
            let owner = blocks.owner(source);
            if owner == world.rank() {
                local.push(ghost(cell_of(source)));
            } else {
                remote[owner].push((cell, mirrors));
                wanted[owner].push(source);
            }
        }
        let asked = world.all_to_all(wanted)?;
        let peer = |rank: usize| Peer {
            rank,
            sent: WORDS_PER_CELL * asked[rank].len(),
            received: WORDS_PER_CELL * remote[rank].len(),
        };
        let peers = (0..world.size())
            .map(peer)
            .filter(|peer| peer.sent + peer.received > 0)
            .collect();
        let remote: Vec<_> = (0..)
            .zip(remote.concat())
            .map(|(source, (cell, mirrors))| Ghost {
                cell,
                source,
                mirrors,
            })
            .collect();
        let asked: Vec<_> = asked
            .concat()
            .into_iter()
            .map(|source| Ghost {
                cell: 0,
                source: cell_of(source),
                mirrors: 0,
            })
            .collect();
        Ok(Self {
            local: device.upload(&local)?,
            remote: device.upload(&remote)?,
            wanted_by_others: device.upload(&asked)?,
            prescribed: device.upload(&prescribed)?,
            corners: device.upload(&corners)?,
            sent: device.zeroed(WORDS_PER_CELL * asked.len())?,
            received: device.zeroed(WORDS_PER_CELL * remote.len())?,
            peers,
        })
    }
}
