//! Measures the Mach stem of the double Mach reflection.

use super::case::Case;
use super::front::front;
use super::{assert_near, differences, largest};

/// Halfway up the jump in density.
const FRONT_DENSITY: f64 = 4.7;
/// Safely under the triple point.
const HEIGHT: f64 = 0.35;

pub struct MachStem {
    /// Its x in each row of cells, from the wall upwards.
    positions: Vec<f64>,
    spacing: f64,
}

impl MachStem {
    pub fn of(case: Case, rows: usize) -> Self {
        let (columns, spacing) = (4 * rows, 1.0 / rows as f64);
        let case = case.set("mesh.cells", format!("[{columns}, {rows}]"));
        let density = case.run().solution().field("rho");
        let squares = density.chunks(density.len() / (rows * columns));
        let mean = |cells: &[f64]| cells.iter().sum::<f64>() / cells.len() as f64;
        let positions = (squares.map(mean).collect::<Vec<_>>().chunks(columns))
            .take((HEIGHT / spacing) as usize)
            .map(|row| (front(row, FRONT_DENSITY) + 0.5) * spacing)
            .collect();
        Self { positions, spacing }
    }

    /// The largest distance from the line through its two ends.
    pub fn bend(&self) -> f64 {
        let (foot, last) = (self.positions[0], self.positions.len() - 1);
        let lean = (self.positions[last] - foot) / last as f64;
        let rows = self.positions.iter().enumerate();
        largest(rows.map(|(row, x)| x - foot - lean * row as f64))
    }

    pub fn check(&self) {
        assert_near("the stem's foot", self.positions[0], 2.78, 0.02);
        assert_near("the stem's bend", self.bend(), 0.0, 0.01);
        let below = &self.positions[..self.positions.len() - 1];
        let shift = largest(differences(&self.positions[1..], below));
        assert_near("the shift between rows", shift, 0.0, self.spacing / 2.0);
    }
}
