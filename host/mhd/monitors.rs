//! What a plasma's history has beyond integrals and probes.

use eider_mhd::cells::largest;
use eider_mhd::storage::BlockShape;

use crate::backend::{Device, Slice};
use crate::error::Result;
use crate::ranks::{Reduction, World};
use crate::solver::{Monitor, Solver};

/// The [`largest`] values of the last look.
#[derive(Clone)]
pub struct Largest {
    pub words: Slice<u64>,
    per_finest_spacing: f64,
}

impl Largest {
    pub fn new(block: &BlockShape, device: &Device) -> Result<Self> {
        Ok(Self {
            words: device.zeroed(largest::COUNT)?,
            per_finest_spacing: block.per_spacing.into_iter().fold(0.0, f64::max),
        })
    }

    pub fn clear(&self) -> Result<()> {
        self.words.write(0, &[u64::MAX; largest::COUNT])
    }

    /// Collective.
    pub fn read(&self, world: &World) -> Result<[f64; largest::COUNT]> {
        let mut words = self.words.read_all()?;
        world.reduce(&mut words, Reduction::Min)?;
        Ok(std::array::from_fn(|index| f64::from_bits(!words[index])))
    }

    pub fn relative_divergence(&self, most: [f64; largest::COUNT]) -> f64 {
        most[largest::DIVERGENCE]
            / self.per_finest_spacing
            / most[largest::FIELD].max(f64::MIN_POSITIVE)
    }
}

impl Monitor for Largest {
    fn columns(&self, solver: &dyn Solver) -> Result<Vec<(String, f64)>> {
        let divergence = self.relative_divergence(self.read(&solver.world())?);
        let floor_uses = solver.counts()?.floor_uses.unwrap_or(0);
        Ok(vec![
            ("max_div_b".into(), divergence),
            ("floor_uses".into(), floor_uses as f64),
        ])
    }
}
