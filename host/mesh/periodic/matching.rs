//! Pairs the faces of two periodic sides.
//!
//! A face of the first side goes to the rank that can search where its copy lies, then to the
//! owner of the face found there, which compares their corners and answers.

use bytemuck::{Pod, Zeroable};
use eider_core::math::{Vector, dot};

use super::recut::recut;
use super::{End, Link, MOST_GAP, Motion};
use crate::error::{Error, Result};
use crate::mesh::elements::{ABSENT, Elements};
use crate::mesh::points::{Bounds, distance};
use crate::mesh::together::{FirstFault, PointSearch, Spot, send};
use crate::ranks::{Reduction, World};

/// Bounds the memory in flight: in a mesh one cell thick, every cell has such a face.
const FACES_PER_ROUND: usize = 1 << 14;

/// A face of the first side.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Offer {
    centre: Vector,
    area: Vector,
    corners: [Vector; 4],
    global_side: u64,
    /// Its owner, and its number there.
    rank: u32,
    side: u32,
    /// The number of the side at its copy, on that side's rank.
    partner: u32,
    corner_count: u16,
    is_joined: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Answer {
    side: u64,
    global_partner: u64,
    /// The global number of each corner's copy.
    twins: [u64; 4],
}

struct Matcher<'a> {
    world: &'a World,
    elements: &'a mut Elements,
    ends: &'a [End; 2],
    motion: Motion,
    tolerance: f64,
    fault: FirstFault<1>,
}

/// Collective: returns the first end's links.
pub(super) fn join_faces(
    world: &World,
    elements: &mut Elements,
    mesh_bounds: &Bounds,
    ends: &[End; 2],
    motion: Motion,
) -> Result<Vec<Link>> {
    let [from, to] = ends;
    let mut counts = [from, to].map(|end| end.sides.len() as u64);
    world.reduce(&mut counts, Reduction::Sum)?;
    if counts[0] != counts[1] {
        let why = format!("they have {} and {} faces", counts[0], counts[1]);
        return Err(mismatch(ends, why));
    }
    let both = from.sides.iter().chain(&to.sides).copied();
    let tolerance = elements.tolerance(world, (mesh_bounds, MOST_GAP), both)?;
    if elements.most_facets > 0 {
        recut(world, elements, ends, motion, tolerance)?;
    }
    let centres = to.sides.iter().map(|&side| Spot {
        position: elements.face_geometry(side).centre,
        number: elements.global_side(side),
        rank: world.rank() as u32,
        index: side,
    });
    let search = PointSearch::new(world, centres, tolerance)?;

    let mut matcher = Matcher {
        world,
        elements,
        ends,
        motion,
        tolerance,
        fault: FirstFault::new(),
    };
    let mut links = Vec::new();
    let mut batches = from.sides.chunks(FACES_PER_ROUND);
    for _ in 0..world.combine(batches.len() as u64, Reduction::Max)? {
        links.extend(matcher.round(&search, batches.next().unwrap_or_default())?);
    }
    matcher.fault.settle(world)?;
    Ok(links)
}

fn mismatch([from, to]: &[End; 2], why: String) -> Error {
    let names = format!("{} and {}", from.name, to.name);
    Error::input(format!("{names} cannot be joined periodically: {why}")).help(
        "one must be a translate or a rotation of the other, face for face; in Gmsh, mesh them with \
         `Periodic Curve` or `Periodic Surface`",
    )
}

impl Matcher<'_> {
    fn round(&mut self, search: &PointSearch, sides: &[u32]) -> Result<Vec<Link>> {
        let (world, motion) = (self.world, self.motion);
        let offers = sides.iter().map(|&side| self.offer(side));
        let offers = offers.map(|offer| (search.home(motion.place(offer.centre)), offer));
        let forwarded = send(world, offers)?.into_iter().filter_map(|offer| {
            let Some(spot) = search.near(motion.place(offer.centre)).next() else {
                self.note_no_partner(&offer);
                return None;
            };
            let partner = spot.index;
            Some((spot.rank as usize, Offer { partner, ..offer }))
        });
        let offers = send(world, forwarded)?.into_iter();
        let answers = offers.filter_map(|offer| Some((offer.rank as usize, self.answer(&offer)?)));

        let mut links = Vec::new();
        for answer in send(world, answers)? {
            let side = answer.side as u32;
            if self.is_joined(side) {
                self.note_twice(&self.offer(side));
            }
            self.set_across(side, answer.global_partner);
            let nodes = self.elements.face_nodes(side).map(|node| node as u32);
            links.extend(nodes.zip(answer.twins));
        }
        links.sort_unstable();
        links.dedup();
        Ok(links)
    }

    fn offer(&self, side: u32) -> Offer {
        let face = self.elements.face_geometry(side);
        let mut corners = [[0.0; 3]; 4];
        for (corner, node) in corners.iter_mut().zip(self.elements.face_nodes(side)) {
            *corner = self.elements.nodes[node];
        }
        Offer {
            centre: face.centre,
            area: face.area,
            corners,
            global_side: self.elements.global_side(side),
            rank: self.world.rank() as u32,
            side,
            partner: 0,
            corner_count: self.elements.face_nodes(side).count() as u16,
            is_joined: self.is_joined(side).into(),
        }
    }

    fn answer(&mut self, offer: &Offer) -> Option<Answer> {
        let global_partner = self.elements.global_side(offer.partner);
        if global_partner == offer.global_side
            || offer.is_joined != 0
            || self.is_joined(offer.partner)
        {
            self.note_twice(offer);
            return None;
        }
        let Some(twins) = self.match_corners(offer) else {
            self.note_no_partner(offer);
            return None;
        };
        self.set_across(offer.partner, offer.global_side);
        Some(Answer {
            side: offer.side.into(),
            global_partner,
            twins,
        })
    }

    /// Pairs the corners of two faces, if the motion lays them back to back.
    fn match_corners(&self, offer: &Offer) -> Option<[u64; 4]> {
        let (elements, count) = (&*self.elements, usize::from(offer.corner_count));
        let nodes = elements.face_nodes(offer.partner);
        let area = elements.face_geometry(offer.partner).area;
        if nodes.clone().count() != count || dot(self.motion.direction(offer.area), area) >= 0.0 {
            return None;
        }
        let mut twins = [ABSENT; 4];
        for (twin, &corner) in twins.iter_mut().zip(&offer.corners[..count]) {
            let target = self.motion.place(corner);
            let is_twin = |&node: &usize| distance(elements.nodes[node], target) <= self.tolerance;
            *twin = elements.global_nodes[nodes.clone().find(is_twin)?];
        }
        Some(twins)
    }

    fn is_joined(&self, side: u32) -> bool {
        !self.elements.marks[self.elements.marks_of(side..side + 1).start].is_open()
    }

    fn set_across(&mut self, side: u32, across: u64) {
        let marks = self.elements.marks_of(side..side + 1);
        for mark in &mut self.elements.marks[marks] {
            mark.across = across;
        }
    }

    fn note_twice(&mut self, offer: &Offer) {
        self.fault.note([offer.global_side], || {
            Error::input(format!(
                "`periodic` uses the face at {} of {} twice",
                self.elements.describe(offer.centre),
                self.ends[0].name
            ))
            .help("name each axis or boundary once")
        });
    }

    fn note_no_partner(&mut self, offer: &Offer) {
        self.fault.note([offer.global_side], || {
            let why = format!(
                "the face at {} has no partner at {}",
                self.elements.describe(offer.centre),
                self.elements.describe(self.motion.place(offer.centre))
            );
            mismatch(self.ends, why)
        });
    }
}
