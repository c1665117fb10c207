//! Finds where each ghost cell takes its state from: this block, another rank's, or the case.

use eider_core::math::{Vector, dot, multiply};
use eider_mhd::ghosts::{Ghost, words_per_cell};
use eider_mhd::storage::BlockShape;

use super::blocks::Blocks;
use super::sides::Sides;
use crate::backend::{Device, Peer, Slice};
use crate::error::Result;

pub struct Ghosts {
    pub local: Slice<Ghost>,
    pub remote: Slice<Ghost>,
    /// With gravity, those of [`eider_mhd::ghosts::CopyArguments`].
    pub local_falls: Slice<f64>,
    pub remote_falls: Slice<f64>,
    /// Only their sources count.
    pub wanted_by_others: Slice<Ghost>,
    pub prescribed: Slice<Ghost>,
    pub corners: Slice<Vector>,
    pub nearest: Slice<u64>,
    pub conditions: Slice<u8>,
    pub sent: Slice<u64>,
    pub received: Slice<u64>,
    pub peers: Vec<Peer>,
}

/// Every ghost's place in a block.
pub fn places(block: &BlockShape) -> impl Iterator<Item = [isize; 3]> {
    let (size, dimension) = (block.size.map(|count| count as isize), block.dimension);
    let ghosts = block.reconstruction.ghosts() as isize;
    let span = move |axis: usize| {
        let depth = if axis < dimension { ghosts } else { 0 };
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

/// Ghosts, each with how much lower its potential is than its source's.
#[derive(Clone, Default)]
struct Copies(Vec<Ghost>, Vec<f64>);

impl Ghosts {
    /// Collective for a uniform box, which has a `cut`. Refined blocks list only what is beyond the box.
    pub fn new(
        sides: &Sides,
        cut: Option<&Blocks>,
        shape: &BlockShape,
        blocks: &[BlockShape],
        device: &Device,
    ) -> Result<Self> {
        let world = device.world().clone();
        let (mut prescribed, mut corners, mut nearest) = (Vec::new(), Vec::new(), Vec::new());
        let (mut copies, mut wanted) = (
            vec![Copies::default(); world.size()],
            vec![Vec::new(); world.size()],
        );
        let mut conditions = vec![0; if sides.are_mixed() { shape.length } else { 0 }];
        for block in blocks
            .iter()
            .filter(|block| cut.is_some() || block.sides.ends != 0)
        {
            for place in places(block) {
                let cell = block.cell(place.map(isize::cast_unsigned));
                let global = [0, 1, 2].map(|axis| block.origin[axis] as isize + place[axis]);
                let is_open = |axis: usize| !block.is_periodic[axis];
                let is_beyond = |axis: usize| {
                    is_open(axis) && global[axis].cast_unsigned() >= block.whole[axis]
                };
                if cut.is_none() && !(0..3).any(is_beyond) {
                    continue;
                }
                let source = sides.source(block, global);
                if sides.are_mixed() {
                    conditions[cell] = source.conditions;
                }
                let ghost = |from: usize| Ghost {
                    cell: cell as u32,
                    source: from as u32,
                    mirrors: source.mirrors,
                };
                if let Some(state) = source.state {
                    // The initial state comes first.
                    prescribed.push(ghost(state.entry + 1));
                    corners.push(source.place.map(|index| index as f64));
                    nearest.push(block.global_id(nearest_cell(block, place, cut.is_some())));
                    continue;
                }
                let steps = [0, 1, 2]
                    .map(|axis| isize::from(is_open(axis)) * (global[axis] - source.place[axis]));
                let fall = dot(
                    multiply(steps.map(|steps| steps as f64), block.spacing),
                    block.physics.gravity,
                );
                let (owner, from) = match cut {
                    Some(cut) => {
                        let from = source.place.map(isize::cast_unsigned);
                        (cut.owner(from), from)
                    }
                    None => (
                        world.rank(),
                        [0, 1, 2].map(|axis| (global[axis] - steps[axis]).cast_unsigned()),
                    ),
                };
                copies[owner]
                    .1
                    .extend(block.physics.has_gravity().then_some(fall));
                if owner == world.rank() {
                    copies[owner].0.push(ghost(cell_of(block, from)));
                } else {
                    copies[owner].0.push(ghost(0));
                    wanted[owner].push(from);
                }
            }
        }
        let local = std::mem::take(&mut copies[world.rank()]);
        let asked = if cut.is_some() {
            world.all_to_all(wanted)?
        } else {
            wanted
        };
        let words = words_per_cell(shape);
        let peer = |rank: usize| Peer {
            rank,
            sent: words * asked[rank].len(),
            received: words * copies[rank].0.len(),
        };
        let peers = (0..world.size()).map(peer);
        let peers = peers.filter(|peer| peer.sent + peer.received > 0).collect();
        let remote = copies.iter().flat_map(|copies| &copies.0).zip(0..);
        let remote: Vec<_> = remote
            .map(|(&ghost, source)| Ghost { source, ..ghost })
            .collect();
        let remote_falls: Vec<_> = copies.into_iter().flat_map(|copies| copies.1).collect();
        let packed = |source| Ghost {
            cell: 0,
            source: cell_of(shape, source) as u32,
            mirrors: 0,
        };
        let asked: Vec<_> = asked.concat().into_iter().map(packed).collect();
        Ok(Self {
            local: device.upload(&local.0)?,
            local_falls: device.upload(&local.1)?,
            remote: device.upload(&remote)?,
            remote_falls: device.upload(&remote_falls)?,
            wanted_by_others: device.upload(&asked)?,
            prescribed: device.upload(&prescribed)?,
            corners: device.upload(&corners)?,
            nearest: device.upload(&nearest)?,
            conditions: device.upload(&conditions)?,
            sent: device.zeroed(words * asked.len())?,
            received: device.zeroed(words * remote.len())?,
            peers,
        })
    }
}

/// From a place in the whole box.
fn cell_of(block: &BlockShape, global: [usize; 3]) -> usize {
    block.cell([0, 1, 2].map(|axis| global[axis].wrapping_sub(block.origin[axis])))
}

/// The place of the cell that is nearest to a ghost. In a uniform box it may be another rank's, so
/// that it does not depend on the ranks.
pub fn nearest_cell(block: &BlockShape, place: [isize; 3], is_uniform: bool) -> [usize; 3] {
    [0, 1, 2].map(|axis| {
        let (first, count) = match is_uniform {
            true => (-(block.origin[axis] as isize), block.whole[axis]),
            false => (0, block.size[axis]),
        };
        place[axis]
            .clamp(first, first + count as isize - 1)
            .cast_unsigned()
    })
}
