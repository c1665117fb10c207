//! A named field on the host.

use eider_core::math::Vector;

/// The axes of each component of a symmetric tensor, in VTK's order.
pub const STRESSES: [(usize, usize); 6] = [(0, 0), (1, 1), (2, 2), (0, 1), (1, 2), (0, 2)];

/// What the name of a field gains for each of its components.
pub fn suffixes(components: usize) -> Vec<String> {
    const AXES: [char; 3] = ['x', 'y', 'z'];
    match components {
        1 => vec![String::new()],
        3 => AXES.map(|axis| format!("_{axis}")).into(),
        _ => STRESSES
            .map(|(one, other)| format!("_{}{}", AXES[one], AXES[other]))
            .into(),
    }
}

#[derive(Clone, Debug)]
pub struct CellData {
    pub name: String,
    pub components: usize,
    /// `values[cell * components + component]`, for the owned cells.
    pub values: Vec<f64>,
}

impl CellData {
    pub fn numbers(name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        Self {
            name: name.into(),
            components: 1,
            values: values.into_iter().collect(),
        }
    }

    pub fn vectors(name: &str, values: impl Iterator<Item = Vector>) -> Self {
        Self {
            components: 3,
            ..Self::numbers(name, values.flatten())
        }
    }

    /// From an array for each component.
    pub fn interleaved(name: &str, arrays: &[Vec<f64>]) -> Self {
        let of_cell = |cell: usize| arrays.iter().map(move |array| array[cell]);
        Self {
            components: arrays.len(),
            ..Self::numbers(name, (0..arrays[0].len()).flat_map(of_cell))
        }
    }

    pub fn of(&self, cell: usize) -> &[f64] {
        &self.values[cell * self.components..][..self.components]
    }
}
