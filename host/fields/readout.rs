//! What users see of cells: in snapshots, at probes and through the library.

use eider_core::gas::Primitive;
use eider_core::math::Vector;

use super::CellData;
use super::names::Needs;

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
    /// The derived fields and the means that were asked for.
    pub further: Vec<CellData>,
}

/// A field that snapshots have unless a case says otherwise.
pub struct Quantity {
    pub name: &'static str,
    pub needs: Needs,
    value: Value,
}

enum Value {
    Number(fn(&Readout, usize) -> f64),
    Vector(fn(&Readout, usize) -> Vector),
}

const fn usual(name: &'static str, value: Value) -> Quantity {
    Quantity {
        name,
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
    /// The case must have the field, and the readout must have been asked for it.
    pub fn named(&self, name: &str) -> CellData {
        if let Some((_, values)) = self.transported.iter().find(|(own, _)| own == name) {
            return CellData::numbers(name, values.iter().copied());
        }
        let (quantity, cells) = (
            QUANTITIES.iter().find(|quantity| quantity.name == name),
            0..self.states.len(),
        );
        match quantity.map(|quantity| &quantity.value) {
            Some(Value::Number(value)) => {
                CellData::numbers(name, cells.map(|cell| value(self, cell)))
            }
            Some(Value::Vector(value)) => {
                CellData::vectors(name, cells.map(|cell| value(self, cell)))
            }
            None => (self
                .further
                .iter()
                .find(|field| field.name == name)
                .cloned())
            .expect("a case names only its own fields"),
        }
    }
}
