//! Cuts the polygons of a periodic side into the same facets as their copies.

use bytemuck::{Pod, Zeroable};
use eider_core::math::Vector;

use super::{End, Motion};
use crate::error::Result;
use crate::mesh::cells::Loop;
use crate::mesh::elements::Elements;
use crate::mesh::points::{distance, mean};
use crate::mesh::together::{PointSearch, Spot, everyones};
use crate::ranks::World;

/// A facet of the first side, where the second should have it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Piece {
    /// That of its polygon.
    centre: Vector,
    corners: [Vector; 4],
    count: u64,
    global_side: u64,
}

/// Each side that is a piece of a polygon, with that polygon's centre.
fn pieces<'a>(elements: &'a Elements, end: &'a End) -> impl Iterator<Item = (u32, Vector)> {
    end.sides.iter().filter_map(|&number| {
        let side = elements.sides().side(number);
        let cell = elements.cells.view(side.cell as usize);
        let corners = cell.whole_corners(side.face.into());
        let positions = corners
            .iter()
            .map(|&corner| elements.nodes[cell.corners[usize::from(corner)] as usize]);
        (corners.len() > 4).then(|| (number, mean(positions)))
    })
}

/// Collective. A polygon that has no copy stays as it is, for the matching to report.
pub(super) fn recut(
    world: &World,
    elements: &mut Elements,
    [from, to]: &[End; 2],
    motion: Motion,
    tolerance: f64,
) -> Result<()> {
    let piece = |(side, centre): (u32, Vector)| {
        let mut piece = Piece {
            centre: motion.place(centre),
            global_side: elements.global_side(side),
            ..Piece::zeroed()
        };
        for node in elements.face_nodes(side) {
            piece.corners[piece.count as usize] = motion.place(elements.nodes[node]);
            piece.count += 1;
        }
        piece
    };
    let copies = everyones(world, pieces(elements, from).map(piece).collect())?;
    let spots = copies.iter().zip(0..).map(|(piece, index)| Spot {
        position: piece.centre,
        number: piece.global_side,
        rank: 0,
        index,
    });
    let search = PointSearch::new(&World::alone(), spots, tolerance)?;
    let recut = |(side, centre): (u32, Vector)| {
        let side = elements.sides().side(side);
        let (cell, face) = (
            elements.cells.view(side.cell as usize),
            usize::from(side.face),
        );
        let mut copies: Vec<_> = search
            .near(centre)
            .map(|spot| copies[spot.index as usize])
            .collect();
        copies.sort_unstable_by_key(|piece| piece.global_side);
        let earlier = cell
            .pieces(cell.whole_face(face))
            .take_while(|&other| other < face)
            .count();
        let corner_at = |&place: &Vector| {
            let is_there = |corner: &u8| {
                distance(
                    elements.nodes[cell.corners[usize::from(*corner)] as usize],
                    place,
                ) <= tolerance
            };
            cell.whole_corners(face).iter().copied().find(is_there)
        };
        let piece = copies.get(earlier)?;
        let corners: Option<Vec<_>> = piece.corners[..piece.count as usize]
            .iter()
            .rev()
            .map(corner_at)
            .collect();
        Some((side, Loop::new(corners?)))
    };
    for (side, outline) in pieces(elements, to).filter_map(recut).collect::<Vec<_>>() {
        let detail = elements
            .cells
            .detail_mut(side.cell as usize)
            .expect("it is a polyhedron");
        detail.facets[usize::from(side.face)].outline = outline;
    }
    Ok(())
}
