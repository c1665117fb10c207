//! What a mesh's tables will come to, judged from a sample of its cells.

use eider_core::parallel::GROUPS;
use eider_layout::table::GRADIENT_ORDER;

use super::Build;
use crate::error::Result;

#[derive(Clone, Copy, Debug)]
pub struct Forecast {
    /// Those of TENO's weights, which single precision shrinks.
    pub weight_bytes: usize,
    pub other_bytes: usize,
    pub batch_slots: usize,
    pub points_per_cell: usize,
    pub images: usize,
}

impl Build<'_> {
    pub fn forecast(&self) -> Result<Forecast> {
        let (mesh, groups) = (self.geometry.mesh, &self.builder.groups);
        let growth = self.growth();
        let (batch_slots, points) = (
            growth * (groups.len() * GROUPS) as f64,
            self.builder.points_per_cell(),
        );
        let (mut weights, mut rest) = self.builder.storage.projected_bytes(growth);
        if self.wanted.order > GRADIENT_ORDER {
            // Gradients have tables of their own where TENO has, over a layer of neighbours.
            let alone =
                groups.iter().filter(|group| !group.is_shared).count() as f64 / groups.len() as f64;
            let (entries, sides) = [(4, 2), (12, 4), (32, 6)][mesh.dimension - 1];
            let table = size_of::<f64>() * mesh.dimension * (entries + 2 + sides);
            rest += batch_slots * ((size_of::<u32>() * entries) as f64 + alone * table as f64);
        } else {
            rest += std::mem::take(&mut weights);
        }
        Ok(Forecast {
            weight_bytes: weights as usize,
            other_bytes: rest as usize,
            batch_slots: batch_slots as usize,
            points_per_cell: points,
            images: (growth * self.names.read()?.images().count() as f64) as usize,
        })
    }
}
