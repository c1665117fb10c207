//! Every field of a plasma.

use eider_mhd::storage::{BlockShape, row};

use crate::fields::{Extents, FieldSpec, FieldStore, Layout, Location, Role};

pub const STATE: &str = "state";
pub const FAILED: &str = "failed";
pub const DAMPING: &str = "damping";

/// What a checkpoint holds, with the field on each of a cell's faces. The names are fixed for good.
const CONSERVED: [(&str, usize); 11] = [
    ("rho", row::DENSITY),
    ("momentum_x", row::MOMENTUM),
    ("momentum_y", row::MOMENTUM + 1),
    ("momentum_z", row::MOMENTUM + 2),
    ("energy", row::ENERGY),
    ("Bx_lower", row::LOWER_FIELD),
    ("By_lower", row::LOWER_FIELD + 1),
    ("Bz_lower", row::LOWER_FIELD + 2),
    ("Bx_upper", row::UPPER_FIELD),
    ("By_upper", row::UPPER_FIELD + 1),
    ("Bz_upper", row::UPPER_FIELD + 2),
];

pub fn specs() -> Vec<FieldSpec> {
    let mut state = FieldSpec::new::<f64>(STATE, Location::Slots, row::COUNT)
        .laid_out(Layout::Rows, 2)
        .with_columns(Role::Conserved, CONSERVED);
    // The half step has only the rows that fluxes need.
    state.further_components = row::MOMENTUM;
    vec![
        state,
        FieldSpec::new::<u32>(FAILED, Location::Slots, 1),
        FieldSpec::new::<f32>(DAMPING, Location::Slots, 1),
    ]
}

pub fn extents(block: &BlockShape) -> Extents {
    Extents {
        slots: block.length,
        ..Extents::default()
    }
}

/// It is a number, as a block that is refused may have more than can be counted.
pub fn bytes(block: &BlockShape) -> f64 {
    let one = Extents {
        slots: 1,
        ..Extents::default()
    };
    block.length as f64 * FieldStore::bytes(&specs(), &one) as f64
}
