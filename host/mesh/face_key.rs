//! One name for a face, whoever lists its corners.

use super::CellView;
use super::elements::{ABSENT, NONE};

/// A face's corners, from the lowest towards the lower of its neighbours, so that every cell
/// and every boundary element names a face alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FaceKey([u32; 4]);

impl FaceKey {
    /// The key of one to four corners in order round a face.
    pub fn new(corners: &[u32]) -> Self {
        Self::with_winding(corners).0
    }

    /// The key of a cell's face, and whether the cell winds the face against the key. Cells on
    /// opposite sides of a face wind it in opposite ways.
    #[inline]
    pub fn of_cell(cell: CellView, face: usize) -> (Self, bool) {
        let node = |corner: u8| cell.corners[corner as usize];
        match *cell.face(face) {
            [a, b, c, d] => Self::with_winding(&[node(a), node(b), node(c), node(d)]),
            [a, b, c] => Self::with_winding(&[node(a), node(b), node(c)]),
            [a, b] => Self::with_winding(&[node(a), node(b)]),
            _ => (Self::new(&[cell.corners[face]]), face == 0),
        }
    }

    #[inline(always)]
    fn with_winding(corners: &[u32]) -> (Self, bool) {
        let (key, backwards) = canonical(corners, NONE);
        (Self(key), backwards)
    }

    pub fn lowest_node(&self) -> usize {
        self.0[0] as usize
    }

    /// The same face in the nodes' global numbers, with `ABSENT` past its corners.
    pub fn global(&self, global_nodes: &[u64]) -> [u64; 4] {
        let corners = self.corners();
        let mut numbers = [ABSENT; 4];
        for (number, &node) in numbers.iter_mut().zip(corners) {
            *number = global_nodes[node as usize];
        }
        canonical(&numbers[..corners.len()], ABSENT).0
    }

    pub fn corners(&self) -> &[u32] {
        &self.0[..self.0.iter().take_while(|&&node| node != NONE).count()]
    }
}

#[inline(always)]
fn canonical<T: Copy + Ord>(corners: &[T], padding: T) -> ([T; 4], bool) {
    let count = corners.len();
    let first = (0..count).min_by_key(|&at| corners[at]).unwrap_or(0);
    let mut key = [padding; 4];
    for step in 0..count {
        key[step] = corners[(first + step) % count];
    }
    if count < 3 {
        return (key, first != 0);
    }
    let backwards = key[1] > key[count - 1];
    if backwards {
        key.swap(1, count - 1);
    }
    (key, backwards)
}
