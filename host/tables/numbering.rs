//! Where the kernels keep each cell of the mesh.

use eider_core::geometry::FaceRule;
use eider_core::parallel::GROUPS;
use eider_tables::Ranks;
use rayon::prelude::*;

use super::batches::Group;
use crate::mesh::{Mesh, Side};

pub struct Numbering {
    /// The reconstructed cells in the order of their slots, which has the owned ones first.
    pub cells: Vec<u32>,
    /// The slot of each cell's state. Cells that are not reconstructed keep their numbers.
    pub slots: Vec<u32>,
    /// Where each reconstructed cell's face states are.
    pub batch_slots: Vec<u32>,
    ranks: Vec<Ranks>,
}

impl Numbering {
    /// Gives out the slots. The batch slots follow once the groups are in the order of their batches.
    pub(super) fn new(mesh: &Mesh, groups: &[Group], ranks: Vec<Ranks>) -> Self {
        let cells: Vec<_> = groups
            .iter()
            .flat_map(|group| &group.cells)
            .copied()
            .collect();
        let mut slots: Vec<_> = (0..mesh.cells.len() as u32).collect();
        for (slot, &cell) in cells.iter().enumerate() {
            slots[cell as usize] = slot as u32;
        }
        Self {
            batch_slots: vec![0; cells.len()],
            cells,
            slots,
            ranks,
        }
    }

    pub(super) fn batch_slot(&mut self, batches: &[Group]) {
        for (batch, group) in batches.iter().enumerate() {
            for (place, &cell) in group.cells.iter().enumerate() {
                self.batch_slots[cell as usize] = (batch * GROUPS + place) as u32;
            }
        }
    }

    /// The place that the kernels give to one of a reconstructed cell's faces.
    #[inline(always)]
    pub fn face_rank(&self, mesh: &Mesh, side: Side) -> usize {
        match mesh.cells.detail(side.cell as usize) {
            Some(_) => side.face.into(),
            None => self.ranks[side.cell as usize].faces[usize::from(side.face)].into(),
        }
    }

    /// Its cell's number for each point of a face's rule, or zeros if that cell is not reconstructed.
    #[inline(always)]
    pub fn point_ranks(
        &self,
        mesh: &Mesh,
        side: Side,
        order: usize,
    ) -> [u16; FaceRule::MAX_POINTS] {
        let (cell, face) = (mesh.cells.view(side.cell as usize), usize::from(side.face));
        match (self.ranks.get(side.cell as usize), cell.detail) {
            (None, _) => [0; FaceRule::MAX_POINTS],
            (Some(ranks), None) => ranks.points[face].map(u16::from),
            (Some(_), Some(_)) => {
                let before: usize = cell
                    .faces()
                    .take(face)
                    .map(|face| FaceRule::new(face.len(), order).point_count())
                    .sum();
                std::array::from_fn(|point| (before + point) as u16)
            }
        }
    }

    /// A value for each reconstructed cell, in the order of their slots.
    pub fn by_slot<T: Send>(&self, of_cell: impl Fn(usize) -> T + Sync) -> Vec<T> {
        self.cells
            .par_iter()
            .map(|&cell| of_cell(cell as usize))
            .collect()
    }
}
