//! Finds where each ghost cell takes its state from: this block, another rank's, or the case.

use eider_device::math::Vector;
use eider_device::mhd::ghosts::{Ghost, WORDS_PER_CELL};
use eider_device::mhd::storage::{Block, GHOSTS};
use eider_device::parallel::View;

use super::blocks::Blocks;
use crate::backend::{Peer, Store};
use crate::case::{BoundaryEntry, Case, Condition, side_names};
use crate::error::{Error, Result};
use crate::suggest::suggestion;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Periodic,
    Mirror,
    Copy,
    /// By its number among the case's states, of which the initial one is the first.
    State(u32),
}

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

fn sides(case: &Case, dimension: usize) -> Result<Vec<[Side; 2]>> {
    let is_periodic = |axis: &usize| {
        case.mesh
            .periodic
            .iter()
            .any(|periodic| periodic.joins(*axis))
    };
    let open: Vec<_> = (0..dimension)
        .filter(|axis| !is_periodic(axis))
        .flat_map(side_names)
        .collect();
    for entry in &case.boundaries {
        if let Some(name) = entry
            .on
            .iter()
            .find(|&name| name != "*" && !open.contains(name))
        {
            let open: Vec<_> = open.iter().map(String::as_str).collect();
            let remedy = if open.is_empty() {
                "every side is periodic, so remove the entry".into()
            } else {
                suggestion(name, &open)
            };
            return Err(Error::input(format!("the mesh has no boundary \"{name}\""))
                .at(&entry.place)
                .help(remedy));
        }
    }
    let side = |name: String| {
        let index = case
            .boundaries
            .iter()
            .position(|entry| entry.on.iter().any(|on| on == "*" || *on == name))
            .ok_or_else(|| {
                let remedy = format!(
                    "add\n    [[boundary]]\n    on = \"{name}\"\n    type = \"transmissive\""
                );
                Error::input(format!("the boundary \"{name}\" has no condition"))
                    .at(&case.place)
                    .help(remedy)
            })?;
        let is_state = |entry: &&BoundaryEntry| matches!(entry.condition, Condition::State(_));
        Result::Ok(match case.boundaries[index].condition {
            Condition::State(_) => {
                Side::State(case.boundaries[..=index].iter().filter(is_state).count() as u32)
            }
            Condition::Symmetry => Side::Mirror,
            _ => Side::Copy,
        })
    };
    let both = |axis: usize| {
        let [lower, upper] = side_names(axis).map(|name| {
            if is_periodic(&axis) {
                Ok(Side::Periodic)
            } else {
                side(name)
            }
        });
        Ok([lower?, upper?])
    };
    (0..dimension).map(both).collect()
}

/// The cell of the box that a place outside it copies, and the axes that it is mirrored along.
/// Otherwise the state that holds there.
fn source(
    sides: &[[Side; 2]],
    whole: [usize; 3],
    mut place: [isize; 3],
) -> std::result::Result<([usize; 3], u32), u32> {
    let mut mirrors = 0;
    for (axis, sides) in sides.iter().enumerate() {
        let (index, count) = (&mut place[axis], whole[axis] as isize);
        while !(0..count).contains(index) {
            *index = match sides[usize::from(*index >= 0)] {
                Side::Periodic => index.rem_euclid(count),
                Side::Copy => (*index).clamp(0, count - 1),
                Side::Mirror => {
                    mirrors ^= 1 << axis;
                    if *index < 0 {
                        -1 - *index
                    } else {
                        2 * count - 1 - *index
                    }
                }
                Side::State(state) => return Err(state),
            };
        }
    }
    Ok((place.map(|index| index as usize), mirrors))
}

/// Every ghost's place in a block.
fn places(block: &Block) -> impl Iterator<Item = [isize; 3]> {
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
    pub fn new(case: &Case, blocks: &Blocks, block: &Block, store: &mut Store) -> Result<Self> {
        let (world, sides) = (store.device.world().clone(), sides(case, block.dimension)?);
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
            match source(&sides, blocks.whole, global) {
                Ok((source, mirrors)) if blocks.owner(source) == world.rank() => {
                    local.push(Ghost {
                        cell,
                        source: cell_of(source),
                        mirrors,
                    })
                }
                Ok((source, mirrors)) => {
                    remote[blocks.owner(source)].push((cell, mirrors));
                    wanted[blocks.owner(source)].push(source);
                }
                Err(state) => {
                    prescribed.push(Ghost {
                        cell,
                        source: state,
                        mirrors: 0,
                    });
                    corners.push(global.map(|index| index as f64));
                }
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
