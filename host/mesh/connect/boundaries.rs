//! Sorts the open faces into named boundaries.

use bytemuck::{Pod, Zeroable};
use eider_core::math::Vector;

use super::faces::SortedSides;
use crate::error::{Error, Result};
use crate::mesh::UNTAGGED;
use crate::mesh::elements::{ABSENT, Elements, Labelling, Mark, NONE, find};
use crate::mesh::face_key::FaceKey;
use crate::mesh::halo::Halo;
use crate::mesh::points::mean;
use crate::mesh::together::{Directory, first_fault, least, send};
use crate::ranks::{Reduction, World};

/// This rank's share of the faces that a file lists under a name, each with its place in the file.
/// Every rank has the same groups, and several may have one name.
pub(in crate::mesh) struct Group {
    pub name: String,
    pub faces: Vec<(FaceKey, u64)>,
}

/// A named face on its way to the ranks that hold its lowest node.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Claim {
    corners: [u64; 4],
    group: u64,
    /// The rank that read it, and its place there.
    rank: u32,
    index: u32,
}

/// What to say of a named face if no cell has it.
struct Receipt {
    group: usize,
    place: u64,
    centre: Vector,
}

/// Named faces in a form that outlasts the moving of cells and nodes.
pub(in crate::mesh) struct NamedFaces {
    claims: Vec<Claim>,
    receipts: Vec<Receipt>,
}

impl NamedFaces {
    pub fn new(world: &World, elements: &Elements, groups: Vec<Group>) -> Self {
        let (mut claims, mut receipts) = (Vec::new(), Vec::new());
        for Group { name, faces } in groups {
            let group = elements.group(&name).expect("every group is listed");
            for (key, place) in faces {
                let corners = key.global(&elements.global_nodes);
                let position = |&number: &u64| {
                    let mut nodes = key.corners().iter().map(|&node| node as usize);
                    Some(
                        elements.nodes
                            [nodes.find(|&node| elements.global_nodes[node] == number)?],
                    )
                };
                claims.push(Claim {
                    corners,
                    group: group as u64,
                    rank: world.rank() as u32,
                    index: receipts.len() as u32,
                });
                receipts.push(Receipt {
                    group,
                    place,
                    centre: mean(corners.iter().filter_map(position)),
                });
            }
        }
        Self { claims, receipts }
    }

    /// In global numbers.
    pub fn keys(&self) -> impl Iterator<Item = [u64; 4]> {
        self.claims.iter().map(|claim| claim.corners)
    }
}

/// Collective: the marks of the owned cells. Named faces with a cell on each side are left out:
/// they need no condition.
pub(super) fn mark(
    directory: &Directory,
    elements: &Elements,
    layer: &Halo,
    sides: &SortedSides,
    named: NamedFaces,
) -> Result<Vec<Mark>> {
    let end = elements.sides().number(layer.owned, 0);
    let is_open = |side: u32| side < end && sides.partners[side as usize] == NONE;
    let mut marks = elements.marks[elements.marks_of(0..end)].to_vec();
    refuse_shared_walls(
        directory.world,
        elements,
        marks.iter().filter(|mark| !is_open(mark.side)),
    )?;
    // A box's cut has closed some of its sides.
    marks.retain(|mark| is_open(mark.side));
    let own_nodes = &elements.global_nodes[..layer.whole_nodes];
    let claims = directory.post(named.claims, |claim| claim.corners[0])?;
    let met = claims.into_iter().filter_map(|claim| {
        let count = claim.corners.iter().filter(|&&node| node != ABSENT).count();
        let mut corners = [0; 4];
        for (corner, &number) in corners.iter_mut().zip(&claim.corners[..count]) {
            *corner = find(own_nodes, number)? as u32;
        }
        let side = sides.find(FaceKey::new(&corners[..count]))?;
        if is_open(side) {
            marks.push(Mark::open(side, claim.group as usize));
        }
        Some((claim.rank as usize, claim.index))
    });
    let met = send(directory.world, met)?;
    refuse_strays(directory.world, elements, &named.receipts, &met)?;

    let mut is_tagged = vec![false; end as usize];
    marks
        .iter()
        .for_each(|mark| is_tagged[mark.side as usize] = true);
    let untagged = elements.group(UNTAGGED).expect("it is always listed");
    for cell in 0..layer.owned {
        let left_over = elements
            .sides_of(cell)
            .filter(|&side| is_open(side) && !is_tagged[side as usize]);
        marks.extend(left_over.map(|side| Mark::open(side, untagged)));
    }
    marks.sort_unstable();
    marks.dedup();
    Ok(marks)
}

/// Stencils pass through shared nodes, and so would see through such a wall.
fn refuse_shared_walls<'a>(
    world: &World,
    elements: &Elements,
    closed: impl Iterator<Item = &'a Mark>,
) -> Result<()> {
    let closed = closed.filter(|_| !matches!(elements.labelling, Labelling::Generated));
    let first = closed.min_by_key(|mark| elements.global_side(mark.side));
    first_fault(world, first.map(|mark| {
        let (name, centre) = (&elements.names[mark.group as usize], elements.face_geometry(mark.side).centre);
        let error = Error::input(format!("the boundary {name:?} has cells on both sides, which share its nodes, as at {}", elements.describe(centre)));
        (elements.global_side(mark.side), error.help("give each side its own nodes: in OpenFOAM with  mergeOrSplitBaffles -split,  in Fluent with  slit-face-zone"))
    }))
}

/// `met` lists the receipts whose faces some cell has.
fn refuse_strays(
    world: &World,
    elements: &Elements,
    receipts: &[Receipt],
    met: &[u32],
) -> Result<()> {
    let mut is_met = vec![false; receipts.len()];
    met.iter().for_each(|&index| is_met[index as usize] = true);
    let strays = receipts.iter().zip(is_met);
    let strays: Vec<_> = strays
        .filter_map(|(receipt, met)| (!met).then_some(receipt))
        .collect();
    let mut counts = vec![0; elements.names.len()];
    strays.iter().for_each(|stray| counts[stray.group] += 1);
    world.reduce(&mut counts, Reduction::Sum)?;

    let mut reports = Vec::new();
    for (group, count) in counts
        .into_iter()
        .enumerate()
        .filter(|&(_, count)| count > 0)
    {
        let own = strays.iter().filter(|stray| stray.group == group);
        let own = own.map(|stray| (stray.place, stray.centre));
        let first = least(world, own.min_by_key(|&(place, _)| place))?;
        let (name, near) = (
            &elements.names[group],
            elements.describe(first.unwrap_or_default()),
        );
        reports.push(format!("{count} of {name:?}, one near {near}"));
    }
    if reports.is_empty() {
        return Ok(());
    }
    let reports = reports.join("; ");
    Err(
        Error::input(format!("some boundary faces touch no cell: {reports}")).help(
            "save the cells behind them too: in Gmsh, put every part of the domain in a \
         Physical Surface (2D) or Physical Volume (3D)",
        ),
    )
}
