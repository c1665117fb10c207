//! A list of cells, of which some have more to them than a standard shape and its corners.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use eider_core::geometry::{Cell, FaceGeometry, Shape};
use eider_core::math::Vector;

use super::column::{Column, Pillar};

/// Corners of a cell, by their places in it, that make an edge, a triangle or a quadrilateral.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Loop {
    corners: [u8; 4],
    count: u8,
}

impl Loop {
    pub fn new(corners: impl IntoIterator<Item = u8>) -> Self {
        let mut this = Self::zeroed();
        for corner in corners {
            this.corners[usize::from(this.count)] = corner;
            this.count += 1;
        }
        this
    }

    pub fn corners(&self) -> &[u8] {
        &self.corners[..self.count.into()]
    }
}

/// What the solver takes for a face of a polytope: an edge of a polygon, or a piece of a polyhedron's face.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Facet {
    pub outline: Loop,
    /// The face of the file's that it is a piece of.
    pub whole: u8,
}

/// How a curved edge or face departs from a straight one, as [`Patch`](super::Patch) takes it.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Bulge {
    pub terms: [Vector; 9],
    pub outline: Loop,
    padding: [u8; 3],
}

impl Bulge {
    pub fn new(outline: Loop, leading: &[Vector]) -> Self {
        let mut terms = [[0.0; 3]; 9];
        terms[..leading.len()].copy_from_slice(leading);
        Self {
            terms,
            outline,
            padding: [0; 3],
        }
    }
}

/// A standard shape has only bulges, a column and a pillar.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detail {
    /// Those of a polygon are in order round it.
    pub corners: Vec<u32>,
    /// A polyhedron's faces as its file has them: each one's count of corners, and then their places.
    pub polygons: Vec<u8>,
    /// They are wound outwards. The first few look in directions that are far apart.
    pub facets: Vec<Facet>,
    pub bulges: Vec<Bulge>,
    pub column: Option<Column>,
    pub pillars: Vec<Pillar>,
}

impl Detail {
    /// That of the edge or the face that has these corners, in this order.
    pub fn bulge(&self, corners: &[u8]) -> Option<&Bulge> {
        (self.bulges.iter()).find(|bulge| bulge.outline.corners() == corners)
    }

    pub fn has_bulge(&self, corners: &[u8]) -> bool {
        self.bulge(corners).is_some()
    }

    pub fn polygons(&self) -> impl Iterator<Item = &[u8]> + Clone {
        let mut rest = &self.polygons[..];
        std::iter::from_fn(move || {
            let (&count, after) = rest.split_first()?;
            let polygon;
            (polygon, rest) = after.split_at(count.into());
            Some(polygon)
        })
    }
}

/// As a slice it has each cell's shape, but the corners only of a standard one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cells {
    list: Vec<Cell>,
    /// It ends with the last cell that has any.
    details: Vec<Option<Box<Detail>>>,
}

/// One cell, of any kind.
#[derive(Clone, Copy)]
pub struct CellView<'a> {
    pub shape: Shape,
    pub corners: &'a [u32],
    pub detail: Option<&'a Detail>,
}

impl<'a> CellView<'a> {
    #[inline(always)]
    pub fn new(cell: &'a Cell, detail: Option<&'a Detail>) -> Self {
        let corners = match detail {
            Some(detail) if cell.shape.is_polytope() => &detail.corners,
            _ => &cell.nodes[..cell.shape.corner_count()],
        };
        Self {
            shape: cell.shape,
            corners,
            detail,
        }
    }

    /// The same cell as another detail shapes it.
    pub fn with(self, detail: &'a Detail) -> Self {
        Self {
            detail: Some(detail),
            ..self
        }
    }

    #[inline(always)]
    pub fn facets(self) -> &'a [Facet] {
        self.detail.map_or(&[], |detail| &detail.facets)
    }

    pub fn bulges(self) -> &'a [Bulge] {
        self.detail.map_or(&[], |detail| &detail.bulges)
    }

    #[inline(always)]
    pub fn face_count(self) -> usize {
        self.shape.faces().len() + self.facets().len()
    }

    /// The places of a face's corners, wound so that its area vector points out of the cell.
    #[inline(always)]
    pub fn face(self, face: usize) -> &'a [u8] {
        match self.shape.faces().get(face) {
            Some(corners) => corners,
            None => self.facets()[face].outline.corners(),
        }
    }

    pub fn faces(self) -> impl Iterator<Item = &'a [u8]> + Clone {
        (0..self.face_count()).map(move |face| self.face(face))
    }

    /// The number of the file's face that a face is a piece of.
    pub fn whole_face(self, face: usize) -> usize {
        self.facets()
            .get(face)
            .map_or(face, |facet| facet.whole.into())
    }

    /// The faces that are pieces of one of the file's.
    pub fn pieces(self, whole: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.face_count()).filter(move |&face| self.whole_face(face) == whole)
    }

    /// The corners of a polyhedron's face, by its number in the file.
    pub fn polygon(self, whole: usize) -> &'a [u8] {
        let polygon = self.detail.and_then(|detail| detail.polygons().nth(whole));
        polygon.unwrap_or_default()
    }

    /// The corners of the file's face that a face is a piece of.
    pub fn whole_corners(self, face: usize) -> &'a [u8] {
        match self.polygon(self.whole_face(face)) {
            [] => self.face(face),
            corners => corners,
        }
    }

    /// Whether a face is the first piece of the file's face.
    pub fn begins_whole_face(self, face: usize) -> bool {
        self.pieces(self.whole_face(face)).next() == Some(face)
    }

    #[inline(always)]
    pub fn face_nodes(self, face: usize) -> impl Iterator<Item = u32> + Clone + use<'a> {
        self.face(face)
            .iter()
            .map(move |&corner| self.corners[usize::from(corner)])
    }

    /// A face as its corners alone give it.
    #[inline(always)]
    pub fn straight_face(self, face: usize, nodes: &[Vector]) -> FaceGeometry {
        FaceGeometry::of_corners(self.face(face), face, |corner| {
            nodes[self.corners[corner] as usize]
        })
    }
}

impl Cells {
    #[inline(always)]
    pub fn view(&self, cell: usize) -> CellView<'_> {
        CellView::new(&self.list[cell], self.detail(cell))
    }

    pub fn views(&self) -> impl ExactSizeIterator<Item = CellView<'_>> + Clone {
        (0..self.list.len()).map(|cell| self.view(cell))
    }

    #[inline(always)]
    pub fn corners(&self, cell: usize) -> &[u32] {
        self.view(cell).corners
    }

    /// The corners of the first `count` cells, each as often as it is used.
    pub fn nodes_of_first(&self, count: usize) -> impl Iterator<Item = u32> + Clone {
        (0..count).flat_map(|cell| self.corners(cell)).copied()
    }

    #[inline(always)]
    pub fn detail(&self, cell: usize) -> Option<&Detail> {
        self.details.get(cell)?.as_deref()
    }

    pub fn detail_mut(&mut self, cell: usize) -> Option<&mut Detail> {
        self.details.get_mut(cell)?.as_deref_mut()
    }

    /// The cells that have one.
    pub fn detailed(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.details.len()).filter(|&cell| self.details[cell].is_some())
    }

    pub fn set_detail(&mut self, cell: usize, detail: Detail) {
        if self.details.len() <= cell {
            self.details.resize(cell + 1, None);
        }
        self.details[cell] = Some(Box::new(detail));
    }

    pub fn reserve(&mut self, more: usize) {
        self.list.reserve(more);
    }

    pub fn push(&mut self, cell: Cell) {
        self.list.push(cell);
    }

    pub fn push_polytope(&mut self, shape: Shape, detail: Detail) {
        self.push(Cell {
            shape,
            nodes: [0; 8],
        });
        self.set_detail(self.list.len() - 1, detail);
    }

    /// The old cell has no detail.
    pub fn replace(&mut self, place: usize, cell: Cell, detail: Option<Detail>) {
        self.list[place] = cell;
        if let Some(detail) = detail {
            self.set_detail(place, detail);
        }
    }

    pub fn truncate(&mut self, count: usize) {
        self.list.truncate(count);
        self.details.truncate(count);
    }

    pub fn renumber_nodes(&mut self, new: impl Fn(u32) -> u32) {
        let standard = self
            .list
            .iter_mut()
            .flat_map(|cell| &mut cell.nodes[..cell.shape.corner_count()]);
        let others = self
            .details
            .iter_mut()
            .flatten()
            .flat_map(|detail| &mut detail.corners);
        standard.chain(others).for_each(|node| *node = new(*node));
    }

    /// Replaces the cells from `first` on by those at these places, which are distinct.
    pub fn arrange(&mut self, first: usize, order: &[u32]) {
        super::elements::arrange(&mut self.list, first, order);
        if self.details.len() > first {
            let mut tail = self.details.split_off(first);
            let moved = order
                .iter()
                .map(|&at| tail.get_mut(at as usize - first)?.take());
            self.details.extend(moved);
        }
    }
}

impl From<Vec<Cell>> for Cells {
    fn from(list: Vec<Cell>) -> Self {
        Self {
            list,
            details: Vec::new(),
        }
    }
}

impl Deref for Cells {
    type Target = [Cell];

    #[inline(always)]
    fn deref(&self) -> &[Cell] {
        &self.list
    }
}

impl DerefMut for Cells {
    fn deref_mut(&mut self) -> &mut [Cell] {
        &mut self.list
    }
}
