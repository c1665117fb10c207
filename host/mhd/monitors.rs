//! What a plasma's history has beyond integrals and probes.

use eider_mhd::cells::largest;
use eider_mhd::sources::drive;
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

/// The number of cells, where that can change.
pub struct CellCount;

impl Monitor for CellCount {
    fn columns(&self, solver: &dyn Solver) -> Result<Vec<(String, f64)>> {
        Ok(vec![("cells".into(), solver.total_cells() as f64)])
    }
}

/// That which held the mass flux in the last step, from the numbers of the drive.
pub struct DrivingForce(pub Slice<f64>);

impl Monitor for DrivingForce {
    fn columns(&self, _: &dyn Solver) -> Result<Vec<(String, f64)>> {
        Ok(vec![(
            "driving_force".into(),
            self.0.read_all()?[drive::FORCE],
        )])
    }
}
