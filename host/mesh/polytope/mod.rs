//! Makes a cell of its faces: a standard shape if they are those of a sound one, or else a polytope.

mod facets;
mod prism;
mod stacks;
mod standard;

use eider_core::geometry::{Cell, Shape};
use eider_core::math::{Vector, add, dot, length, normalised, subtract};
use smallvec::SmallVec;

use super::cells::{CellView, Detail, Facet, Loop};
use super::face_key::FaceKey;
use super::points::mean;
pub(super) use facets::doubled_area;
pub(super) use prism::Prism;
pub(super) use stacks::cut_alike;

/// The most corners of a face. Cutting one costs their fourth power.
pub(super) const MOST_FACE_CORNERS: usize = 64;
/// The most corners of a cell, and the most facets.
pub(super) const MOST_PARTS: usize = u8::MAX as usize;
/// The area vectors of a closed cell cancel to this share of their lengths. Only hanging nodes that
/// one side leaves out keep them from cancelling altogether.
const MOST_GAP: f64 = 1e-5;

/// A face's nodes, in order round it.
pub(super) type Outline = SmallVec<[u32; 8]>;

pub(super) struct Built {
    pub cell: Cell,
    pub detail: Option<Detail>,
    /// For each of the cell's own faces, the given one that it is, or is a piece of.
    pub sources: SmallVec<[u8; 8]>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Defect {
    Open,
    TooLarge,
    Flat,
    Folded,
}

/// Positions and global numbers, by node.
#[derive(Clone, Copy)]
pub(super) struct Nodes<'a> {
    pub positions: &'a [Vector],
    pub numbers: &'a [u64],
}

impl Nodes<'_> {
    fn positions_of(self, face: &[u32]) -> SmallVec<[Vector; 8]> {
        face.iter()
            .map(|&node| self.positions[node as usize])
            .collect()
    }

    fn cut(self, face: &[u32]) -> Vec<Loop> {
        let numbers = face.iter().map(|&node| self.numbers[node as usize]);
        facets::cut(
            &self.positions_of(face),
            &SmallVec::<[u64; 8]>::from_iter(numbers),
        )
    }

    /// Those that a polyhedron with this face has.
    pub fn facets(self, face: &[u32]) -> impl Iterator<Item = Outline> {
        let node = |&corner: &u8| face[usize::from(corner)];
        (self.cut(face).into_iter()).map(move |piece| piece.corners().iter().map(node).collect())
    }

    /// Twice that of a polygon.
    pub fn area(self, face: &[u32]) -> Vector {
        facets::doubled_area(&self.positions_of(face))
    }
}

/// The faces may be wound either way. `is_marked` says which the file puts in a boundary.
pub(super) fn build(
    dimension: usize,
    faces: &mut [Outline],
    nodes: Nodes,
    is_marked: impl Fn(u8) -> bool,
) -> Result<Built, Defect> {
    if faces.len() > MOST_PARTS || faces.iter().any(|face| face.len() > MOST_FACE_CORNERS) {
        return Err(Defect::TooLarge);
    }
    let mut built = if dimension == 2 {
        polygon(faces, nodes)
    } else {
        polyhedron(faces, nodes)
    }?;
    if let Some(detail) = &mut built.detail {
        drop_flaps(&mut detail.facets, is_marked)?;
        let cell = CellView::new(&built.cell, Some(detail));
        let areas: Vec<_> = (0..cell.face_count())
            .map(|face| cell.straight_face(face, nodes.positions).area)
            .collect();
        let total: f64 = areas.iter().copied().map(length).sum();
        if !areas.iter().all(|&area| length(area) > 1e-12 * total) {
            return Err(Defect::Flat);
        }
        lead_with_principal_facets(&mut detail.facets, areas, 2 * dimension);
        built.sources = detail.facets.iter().map(|facet| facet.whole).collect();
    }
    Ok(built)
}

/// Two faces that share a bent edge may both have the facet at its bend. Those two enclose nothing, and without
/// them the cells beyond meet each other.
fn drop_flaps(facets: &mut Vec<Facet>, is_marked: impl Fn(u8) -> bool) -> Result<(), Defect> {
    let key = |facet: &Facet| {
        let corners = facet.outline.corners().iter().map(|&corner| corner.into());
        FaceKey::new(&SmallVec::<[u32; 4]>::from_iter(corners))
    };
    let mut keys = Vec::from_iter(facets.iter().map(key));
    keys.sort_unstable();
    for &[twin, _] in keys.array_windows().filter(|[one, other]| one == other) {
        if (facets.extract_if(.., |facet| key(facet) == twin)).any(|facet| is_marked(facet.whole)) {
            return Err(Defect::Folded);
        }
    }
    Ok(())
}

fn polygon(edges: &[Outline], nodes: Nodes) -> Result<Built, Defect> {
    let (mut corners, mut sources) = (Vec::new(), Vec::new());
    let mut node = edges.first().ok_or(Defect::Open)?[0];
    for _ in edges {
        let next = (0..edges.len())
            .find(|&edge| edges[edge].contains(&node) && !sources.contains(&(edge as u8)));
        let next = next
            .filter(|_| !corners.contains(&node))
            .ok_or(Defect::Open)?;
        corners.push(node);
        sources.push(next as u8);
        node = edges[next][usize::from(edges[next][0] == node)];
    }
    if node != corners[0] || corners.len() < 3 {
        return Err(Defect::Open);
    }
    if nodes.area(&corners)[2] < 0.0 {
        corners[1..].reverse();
        sources.reverse();
    }
    if let Some(&shape) = [Shape::Triangle, Shape::Quadrilateral].get(corners.len() - 3) {
        return Ok(Built {
            cell: super::elements::cell(shape, &corners),
            detail: None,
            sources: sources.into(),
        });
    }
    let facet = |(edge, whole): (usize, u8)| Facet {
        outline: Loop::new([edge, (edge + 1) % corners.len()].map(|corner| corner as u8)),
        whole,
    };
    let facets = sources.into_iter().enumerate().map(facet).collect();
    Ok(polytope(
        Shape::Polygon,
        Detail {
            corners,
            facets,
            ..Detail::default()
        },
    ))
}

fn polytope(shape: Shape, detail: Detail) -> Built {
    Built {
        cell: Cell {
            shape,
            nodes: [0; 8],
        },
        detail: Some(detail),
        sources: SmallVec::new(),
    }
}

fn polyhedron(faces: &mut [Outline], nodes: Nodes) -> Result<Built, Defect> {
    if let Some(built) = standard::recognise(faces, nodes.positions) {
        return Ok(built);
    }
    wind_outwards(faces, nodes)?;
    let mut detail = Detail::default();
    for (whole, face) in faces.iter().enumerate() {
        let mut places = SmallVec::<[u8; 8]>::new();
        for &node in face {
            let place = detail
                .corners
                .iter()
                .position(|&corner| corner == node)
                .unwrap_or_else(|| {
                    detail.corners.push(node);
                    detail.corners.len() - 1
                });
            places.push(place as u8);
        }
        detail
            .polygons
            .extend([face.len() as u8].iter().chain(&places));
        detail.facets.extend(nodes.cut(face).iter().map(|piece| {
            Facet {
                outline: Loop::new(
                    piece
                        .corners()
                        .iter()
                        .map(|&corner| places[usize::from(corner)]),
                ),
                whole: whole as u8,
            }
        }));
        if detail.corners.len().max(detail.facets.len()) > MOST_PARTS {
            return Err(Defect::TooLarge);
        }
    }
    Ok(polytope(Shape::Polyhedron, detail))
}

fn wind_outwards(faces: &mut [Outline], nodes: Nodes) -> Result<(), Defect> {
    let is_closed = |faces: &[Outline]| {
        let areas = faces.iter().map(|face| nodes.area(face));
        faces.len() > 3
            && length(areas.clone().fold([0.0; 3], add))
                <= MOST_GAP * areas.map(length).sum::<f64>()
    };
    // Opposite faces that are both wound wrongly would pass for closed, so the edges decide.
    wind_alike(faces);
    if !is_closed(faces) {
        return Err(Defect::Open);
    }
    // No one corner will do, as a thin cell's faces may be warped by more than its thickness.
    let position = |face: &Outline| mean(nodes.positions_of(face).into_iter());
    let cone = |face: &Outline| {
        dot(
            subtract(position(face), position(&faces[0])),
            nodes.area(face),
        )
    };
    if faces.iter().map(cone).sum::<f64>() < 0.0 {
        faces.iter_mut().for_each(|face| face.reverse());
    }
    Ok(())
}

/// Turns faces until those that share an edge pass along it in opposite ways.
fn wind_alike(faces: &mut [Outline]) {
    let mut edges = Vec::new();
    for (index, face) in faces.iter().enumerate() {
        let ends = face.iter().zip(face.iter().cycle().skip(1));
        edges.extend(ends.map(|(&from, &to)| ([from.min(to), from.max(to)], index, from < to)));
    }
    edges.sort_unstable();
    let mut is_turned = vec![None; faces.len()];
    while let Some(first) = is_turned.iter().position(Option::is_none) {
        is_turned[first] = Some(false);
        let mut has_news = true;
        while std::mem::take(&mut has_news) {
            for shared in edges.chunk_by(|one, other| one.0 == other.0) {
                if let [(_, one, one_way), (_, other, other_way)] = *shared
                    && let (Some(turned), None) | (None, Some(turned)) =
                        (is_turned[one], is_turned[other])
                {
                    let unknown = if is_turned[one].is_none() { one } else { other };
                    (is_turned[unknown], has_news) = (Some(turned ^ (one_way == other_way)), true);
                }
            }
        }
    }
    for (face, _) in faces
        .iter_mut()
        .zip(is_turned)
        .filter(|(_, turned)| *turned == Some(true))
    {
        face.reverse();
    }
}

/// TENO has a sector behind each of the first `count`, so each is large, and far from those before it.
fn lead_with_principal_facets(facets: &mut [Facet], mut areas: Vec<Vector>, count: usize) {
    for place in 0..count.min(facets.len()) {
        let merit = |facet: usize| {
            let (normal, size) = normalised(areas[facet]);
            let closest = areas[..place]
                .iter()
                .map(|&earlier| dot(normalised(earlier).0, normal))
                .fold(-1.0, f64::max);
            (1.0 - closest) * size.sqrt().sqrt()
        };
        let best = (place..facets.len()).max_by(|&one, &other| merit(one).total_cmp(&merit(other)));
        facets.swap(place, best.unwrap_or(place));
        areas.swap(place, best.unwrap_or(place));
    }
}
