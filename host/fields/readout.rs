//! What users see of cells: in snapshots, at probes and through the library.

use eider_core::gas::Primitive;
use eider_core::math::Vector;

/// Some cells, as the host reads them back.
pub struct Readout {
    pub states: Vec<Primitive<3>>,
    pub temperatures: Vec<f64>,
    pub volumes: Vec<f64>,
    /// Only a plasma has any.
    pub magnetic_fields: Vec<Vector>,
    /// Only a flow with a turbulence model has any.
    pub eddy_viscosities: Vec<f64>,
    /// The mass fraction of each species, and then each scalar, with their names.
    pub transported: Vec<(String, Vec<f64>)>,
}

/// Something that follows from a [`Readout`].
pub struct Quantity {
    pub name: &'static str,
    /// Whether snapshots have it unless a case says otherwise.
    pub is_default: bool,
    pub needs: Needs,
    value: Value,
}

#[derive(Clone, Copy)]
pub enum Needs {
    Nothing,
    Magnetism,
    Turbulence,
}

impl Needs {
    pub fn is_met(self, is_magnetised: bool, is_turbulent: bool) -> bool {
        match self {
            Self::Nothing => true,
            Self::Magnetism => is_magnetised,
            Self::Turbulence => is_turbulent,
        }
    }
}

enum Value {
    Number(fn(&Readout, usize) -> f64),
    Vector(fn(&Readout, usize) -> Vector),
}

const fn usual(name: &'static str, value: Value) -> Quantity {
    Quantity {
        name,
        is_default: true,
        needs: Needs::Nothing,
        value,
    }
}

#[rustfmt::skip]
pub const QUANTITIES: &[Quantity] = &[
    usual("rho", Value::Number(|cells, cell| cells.states[cell].density)),
    usual("velocity", Value::Vector(|cells, cell| cells.states[cell].velocity)),
    usual("p", Value::Number(|cells, cell| cells.states[cell].pressure)),
    usual("T", Value::Number(|cells, cell| cells.temperatures[cell])),
    usual("volume", Value::Number(|cells, cell| cells.volumes[cell])),
    Quantity { needs: Needs::Turbulence, ..usual("eddy_viscosity", Value::Number(|cells, cell| cells.eddy_viscosities[cell])) },
    Quantity { needs: Needs::Magnetism, ..usual("B", Value::Vector(|cells, cell| cells.magnetic_fields[cell])) },
];

impl Readout {
    /// How many components a field has, and those of each cell in turn.
    pub fn field(&self, name: &str) -> Option<(usize, Vec<f64>)> {
        if let Some((_, values)) = self.transported.iter().find(|(own, _)| own == name) {
            return Some((1, values.clone()));
        }
        let quantity = QUANTITIES.iter().find(|quantity| quantity.name == name)?;
        let cells = 0..self.states.len();
        match quantity.value {
            _ if !quantity.needs.is_met(
                self.magnetic_fields.len() == cells.len(),
                self.eddy_viscosities.len() == cells.len(),
            ) =>
            {
                None
            }
            Value::Number(value) => Some((1, cells.map(|cell| value(self, cell)).collect())),
            Value::Vector(value) => Some((3, cells.flat_map(|cell| value(self, cell)).collect())),
        }
    }
}
