//! Joins boundaries that are translates or rotations of each other.

mod matching;
mod motion;
mod recut;

use bytemuck::{Pod, Zeroable};
use eider_core::math::{Vector, dot};

use super::elements::{Elements, find};
use super::points::{AXES, Bounds, distance};
use super::together::{Directory, bounds};
use crate::case::Periodic;
use crate::error::{Error, Result};
use crate::ranks::World;

pub(super) use motion::Motion;

/// Between a node and its copy, as a share of the mesh. OpenFOAM rounds to six digits.
const MOST_GAP: f64 = 2e-5;

/// Two sides that have been joined.
pub(super) struct Join {
    pub motion: Motion,
    /// The global numbers of this rank's nodes on the first side, and of their copies on the second.
    pub links: Vec<[u64; 2]>,
    pub second_group: Option<usize>,
}

/// This rank's share of one of the two sets of faces to join.
struct End {
    name: String,
    group: Option<usize>,
    sides: Vec<u32>,
}

/// A node here, and the global number of a periodic copy of it.
type Link = (u32, u64);

/// Tells a node where its copy on the first side would have it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Translate {
    twin: u64,
    source: u64,
    position: Vector,
}

/// Collective: sets the marks' `across` and the families of nodes that a shift joins. Returns the nodes that it moved too.
pub(super) fn join(
    world: &World,
    elements: &mut Elements,
    pairs: &[Periodic],
) -> Result<(Vec<Join>, Vec<usize>)> {
    let (mut joins, mut moved, mut links) = (Vec::new(), Vec::new(), Vec::new());
    if pairs.is_empty() {
        return Ok((joins, moved));
    }
    let directory = Directory::new(world, elements.global_nodes.iter().copied())?;
    let bounds = bounds(world, elements.nodes.iter().copied())?;
    let open_groups = elements.open_groups(world)?;
    for pair in pairs {
        let named = |name| named(elements, &open_groups, name);
        let mut ends = match pair {
            Periodic::Axis(axis) => extremes(world, elements, &bounds, *axis)?,
            Periodic::Pair(first, second) | Periodic::Declared([first, second]) => {
                [named(first)?, named(second)?]
            }
        };
        let is_declared = matches!(pair, Periodic::Declared(_));
        let is_joined =
            |side: &u32| !elements.marks[elements.marks_of(*side..side + 1).start].is_open();
        if is_declared && world.any(ends.iter().any(|end| end.sides.iter().any(is_joined)))? {
            continue;
        }
        let motion = share_rotation(
            Motion::find(world, elements, &bounds, &ends)?,
            &joins,
            &mut ends,
            &bounds,
        )?;
        let new_links = matching::join_faces(world, elements, &bounds, &ends, motion).map_err(|error| match is_declared {
    true => error.help("the mesh file declares them periodic: mesh them alike, or name each in a [[boundary]] entry to keep them apart"),
    false => error,
})?;
        let numbers = new_links
            .iter()
            .map(|&(node, twin)| [elements.global_nodes[node as usize], twin]);
        joins.push(Join {
            motion,
            links: numbers.collect(),
            second_group: ends[1].group,
        });
        let translates = new_links.iter().map(|&(node, twin)| Translate {
            twin,
            source: elements.global_nodes[node as usize],
            position: motion.place(elements.nodes[node as usize]),
        });
        let mut translates = directory.post(translates.collect(), |translate| translate.twin)?;
        translates.sort_unstable_by_key(|translate| translate.source);
        let is_shift = matches!(motion, Motion::Shift(_));
        links.extend(new_links.into_iter().filter(|_| is_shift));
        for translate in translates {
            let twin = held(elements, translate.twin);
            links.extend(is_shift.then_some((twin as u32, translate.source)));
            // Uniform flow stays uniform only if both cells see the same face.
            if translate.twin != translate.source
                && distance(elements.nodes[twin], translate.position) > bounds.round_off()
            {
                elements.nodes[twin] = translate.position;
                moved.push(twin);
            }
        }
    }
    find_families(&directory, elements, &links)?;
    Ok((joins, moved))
}

/// Gives a rotation the very numbers of any earlier one, and swaps the ends if they go the other way.
fn share_rotation(
    motion: Motion,
    joins: &[Join],
    ends: &mut [End; 2],
    bounds: &Bounds,
) -> Result<Motion> {
    let earlier = joins
        .iter()
        .map(|join| join.motion)
        .find(|motion| matches!(motion, Motion::Turn(_)));
    let (Motion::Turn(own), Some(Motion::Turn(earlier))) = (motion, earlier) else {
        return Ok(motion);
    };
    if !earlier.repeats(&own, bounds.diagonal()) {
        return Err(Error::input(format!(
            "{} and {} differ by another rotation than the pair before them",
            ends[0].name, ends[1].name
        ))
        .help("a mesh can be one sector about one axis: give the other sides conditions"));
    }
    if dot(own.axis, earlier.axis) < 0.0 {
        ends.reverse();
    }
    Ok(Motion::Turn(earlier))
}

fn held(elements: &Elements, node: u64) -> usize {
    find(&elements.global_nodes, node).expect("the directory knows who holds a node")
}

/// Passes the lowest number along the links, until all the copies of a node have it.
fn find_families(directory: &Directory, elements: &mut Elements, links: &[Link]) -> Result<()> {
    let mut has_news = vec![true; elements.nodes.len()];
    loop {
        let links = links.iter().filter(|&&(node, _)| has_news[node as usize]);
        let news = links.map(|&(node, twin)| {
            let (family, own) = (
                elements.families[node as usize],
                elements.global_nodes[node as usize],
            );
            [twin, family.min(own).min(twin)]
        });
        let news: Vec<_> = news.collect();
        if !directory.world.any(!news.is_empty())? {
            return Ok(());
        }
        has_news.fill(false);
        for [node, family] in directory.post(news, |&[node, _]| node)? {
            let node = held(elements, node);
            if family < elements.families[node] {
                (elements.families[node], has_news[node]) = (family, true);
            }
        }
    }
}

fn named(elements: &Elements, open_groups: &[bool], name: &str) -> Result<End> {
    let Some(group) = elements.group(name).filter(|&group| open_groups[group]) else {
        let names = elements.names.iter().zip(open_groups);
        let names: Vec<_> = names
            .filter_map(|(name, open)| open.then_some(name))
            .collect();
        return Err(Error::input(format!(
            "`periodic` names {name:?}, which is not a boundary"
        ))
        .help(format!("choose from {names:?}")));
    };
    Ok(End {
        name: format!("{name:?}"),
        group: Some(group),
        sides: elements.sides_in(group).collect(),
    })
}

/// The boundary faces in the two planes that bound the mesh along an axis.
fn extremes(world: &World, elements: &Elements, bounds: &Bounds, axis: usize) -> Result<[End; 2]> {
    let label = AXES[axis];
    if axis >= elements.dimension {
        return Err(Error::input(format!(
            "a {}D mesh cannot be periodic in {label}",
            elements.dimension
        ))
        .help(format!("remove \"{label}\" from `periodic`")));
    }
    let mut sides: Vec<_> = elements.marks.iter().map(|mark| mark.side).collect();
    sides.dedup();
    let tolerance = elements.tolerance(world, (bounds, MOST_GAP), sides.iter().copied())?;
    let end = |which: &str, plane: f64| {
        let in_plane = |node: usize| (elements.nodes[node][axis] - plane).abs() <= tolerance;
        let mut sides = sides.clone();
        sides.retain(|&side| elements.face_nodes(side).all(in_plane));
        let name = format!("the side of {which} {label}");
        if !world.any(!sides.is_empty())? {
            return Err(Error::input(format!(
                "no boundary face lies in the plane {label} = {plane}, so {name} cannot be periodic"
            ))
            .help("name the two boundaries, as in  periodic = [[\"left\", \"right\"]]"));
        }
        Ok(End {
            name,
            group: None,
            sides,
        })
    };
    Ok([
        end("lowest", bounds.lower[axis])?,
        end("highest", bounds.upper[axis])?,
    ])
}
