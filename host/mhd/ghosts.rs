//! Finds where each ghost cell takes its state from: this block, another rank's, or the case.

use eider_device::math::Vector;
use eider_device::mhd::ghosts::{Ghost, WORDS_PER_CELL};
use eider_device::mhd::storage::{Block, GHOSTS};
use eider_device::parallel::View;

use super::blocks::Blocks;
use super::sides::{Sides, Source};
use crate::backend::{Peer, Store};
use crate::error::Result;

pub struct Ghosts {
    pub local: View<Ghost>,
    pub remote: View<Ghost>,
    /// Only their sources count.
    pub wanted_by_others: View<Ghost>,
    pub prescribed: View<Ghost>,
    pub corners: View<Vector>,
    pub sent: View<u64>,
    pub received: View<u64>,
    pub peers: Vec<Peer>,
}

/// Every ghost's place in a block.
pub fn places(block: &Block) -> impl Iterator<Item = [isize; 3]> {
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
    pub fn new(sides: &Sides, blocks: &Blocks, block: &Block, store: &mut Store) -> Result<Self> {
        let world = store.device.world().clone();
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
            local: store.upload(&local)?,
            remote: store.upload(&remote)?,
            wanted_by_others: store.upload(&asked)?,
            prescribed: store.upload(&prescribed)?,
            corners: store.upload(&corners)?,
            sent: store.zeroed(WORDS_PER_CELL * asked.len())?,
            received: store.zeroed(WORDS_PER_CELL * remote.len())?,
            peers,
        })
    }
}
