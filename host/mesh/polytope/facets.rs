//! Cuts a polygon in space into quadrilaterals, and triangles where it must.

use eider_core::math::{Vector, add, cross, dot, subtract};

use crate::mesh::cells::Loop;

/// A piece with less than this share of its polygon's area is flat, or turned over.
const LEAST_SHARE: f64 = 1e-6;

#[derive(Clone, Copy, PartialEq)]
enum Triangles {
    /// One if the count of corners is odd.
    Fewest,
    /// A polygon that is far from convex may have no other cut.
    Any,
}

/// Twice the area vector.
pub(in crate::mesh) fn doubled_area(corners: &[Vector]) -> Vector {
    let spoke = |corner: &Vector| subtract(*corner, corners[0]);
    corners.array_windows().fold([0.0; 3], |sum, [from, to]| {
        add(sum, cross(spoke(from), spoke(to)))
    })
}

/// The cut whose worst piece is the best. The pieces are wound as the polygon is, and are the same
/// from wherever and whichever way its corners are listed, given their `numbers` in the whole mesh.
pub(super) fn cut(corners: &[Vector], numbers: &[u64]) -> Vec<Loop> {
    let count = corners.len();
    if count <= 4 {
        return vec![Loop::new(0..count as u8)];
    }
    let first = (0..count)
        .min_by_key(|&corner| numbers[corner])
        .unwrap_or(0);
    let is_backwards = numbers[(first + 1) % count] > numbers[(first + count - 1) % count];
    let place = |step: usize| (first + if is_backwards { count - step } else { step }) % count;
    let ordered: Vec<_> = (0..count).map(|step| corners[place(step)]).collect();
    let piece = |steps: Loop| {
        let mut places: Vec<_> = steps
            .corners()
            .iter()
            .map(|&step| place(step.into()) as u8)
            .collect();
        if is_backwards {
            places.reverse();
        }
        Loop::new(places)
    };
    let (mut pieces, normal) = (
        best_pieces(&ordered, Triangles::Fewest),
        doubled_area(&ordered),
    );
    let is_lost = |piece: &Loop| {
        let corners = Vec::from_iter(piece.corners().iter().map(|&at| ordered[usize::from(at)]));
        dot(doubled_area(&corners), normal) < LEAST_SHARE * dot(normal, normal)
    };
    if pieces.iter().any(is_lost) {
        pieces = best_pieces(&ordered, Triangles::Any);
    }
    pieces.into_iter().map(piece).collect()
}

/// The least Jacobian near a piece's corners. One with a straight angle, as at a hanging node, will do.
pub(super) fn quality(corners: &[Vector], piece: Loop, normal: Vector) -> f64 {
    let count = piece.corners().len();
    let corner = |at: usize| corners[usize::from(piece.corners()[at % count])];
    let turn = |at: usize| {
        dot(
            cross(
                subtract(corner(at + 1), corner(at)),
                subtract(corner(at + 2), corner(at + 1)),
            ),
            normal,
        )
    };
    let turns = (0..count).map(turn);
    0.8 * turns.clone().fold(f64::INFINITY, f64::min) + 0.2 * turns.sum::<f64>() / count as f64
}

/// By dynamic programming over the parts that a diagonal cuts off.
fn best_pieces(corners: &[Vector], allowed: Triangles) -> Vec<Loop> {
    let (count, normal) = (corners.len(), doubled_area(corners));
    // For the corners from one to another: the quality, and the piece on the diagonal between them.
    let mut best = vec![(f64::INFINITY, Loop::new([])); count * count];
    for span in 2..count {
        for from in 0..count - span {
            let to = from + span;
            let triangles =
                (from + 1..to).map(|third| Loop::new([from, third, to].map(|at| at as u8)));
            let quadrilaterals = (from + 1..to).flat_map(|second| {
                (second + 1..to)
                    .map(move |third| Loop::new([from, second, third, to].map(|at| at as u8)))
            });
            let mut found = (f64::NEG_INFINITY, Loop::new([]));
            for piece in triangles.chain(quadrilaterals) {
                let parts = piece
                    .corners()
                    .array_windows()
                    .map(|&[from, to]| (usize::from(from), usize::from(to)));
                // A part with an even span has a triangle.
                let triangles = parts
                    .clone()
                    .filter(|(from, to)| (to - from) % 2 == 0)
                    .count()
                    + piece.corners().len() % 2;
                if triangles > 1 && allowed == Triangles::Fewest {
                    continue;
                }
                let worst = parts
                    .map(|(from, to)| best[from * count + to].0)
                    .fold(quality(corners, piece, normal), f64::min);
                if worst > found.0 || found.1.corners().is_empty() {
                    found = (worst, piece);
                }
            }
            best[from * count + to] = found;
        }
    }
    let (mut pieces, mut waiting) = (Vec::new(), vec![[0, count as u8 - 1]]);
    while let Some([from, to]) = waiting.pop() {
        if to - from > 1 {
            let piece = best[usize::from(from) * count + usize::from(to)].1;
            waiting.extend(piece.corners().array_windows());
            pieces.push(piece);
        }
    }
    pieces
}
