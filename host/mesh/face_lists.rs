//! The faces of every cell, however many it has.

use super::elements::Elements;

#[derive(Clone, Debug, Default)]
pub struct FaceLists {
    /// Where each cell's list starts, and where the last one ends.
    starts: Vec<u32>,
    faces: Vec<u32>,
}

impl FaceLists {
    /// `by_side` has a face for each of [`Elements::sides`].
    pub(super) fn new(elements: &Elements, by_side: &[u32]) -> Self {
        let counts = elements.cells.views().map(|cell| cell.face_count());
        let mut lists = Self {
            starts: vec![0],
            faces: Vec::with_capacity(counts.clone().sum()),
        };
        for (count, sides) in counts.zip(by_side.chunks(elements.sides().per_cell)) {
            lists.faces.extend(&sides[..count]);
            lists.starts.push(lists.faces.len() as u32);
        }
        lists
    }

    /// In the order of the cell's shape. One at the edge of the halo, whose other cell is not here,
    /// is `u32::MAX`.
    #[inline]
    pub fn of(&self, cell: usize) -> &[u32] {
        &self.faces[self.starts[cell] as usize..self.starts[cell + 1] as usize]
    }

    /// The most that any cell has.
    pub fn longest(&self) -> usize {
        self.starts
            .array_windows()
            .map(|[start, end]| (end - start) as usize)
            .max()
            .unwrap_or(0)
    }
}
