//! Every field of a plasma.

use eider_core::parallel::VECTOR_WIDTH;
use eider_mhd::passes::FluxLayout;
use eider_mhd::runs::OVERHANG;
use eider_mhd::sources::BODY_ROWS;
use eider_mhd::storage::{BlockShape, row};

use crate::backend::Device;
use crate::case::Case;
use crate::fields::{Extents, FieldSpec, FieldStore, Layout, Location, Role};

pub const STATE: &str = "state";
pub const FAILED: &str = "failed";
pub const DAMPING: &str = "damping";
pub const BODY: &str = "body";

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

fn state(shape: &BlockShape) -> FieldSpec {
    let mut state =
        FieldSpec::new::<f64>(STATE, Location::Slots, shape.rows()).laid_out(Layout::Rows, 2);
    state.further_components = if shape.has_whole_half_step() {
        shape.rows()
    } else {
        row::MOMENTUM
    };
    state
}

fn marks() -> [FieldSpec; 2] {
    [
        FieldSpec::new::<u32>(FAILED, Location::Slots, 1),
        FieldSpec::new::<f32>(DAMPING, Location::Slots, 1),
    ]
}

pub fn specs(case: &Case, shape: &BlockShape) -> Vec<FieldSpec> {
    let scalars = case
        .scalars
        .iter()
        .map(|scalar| &scalar.name)
        .zip(row::SCALARS..);
    let state = state(shape)
        .with_columns(Role::Conserved, CONSERVED)
        .with_columns(Role::Transported, scalars);
    let body = FieldSpec::new::<f64>(BODY, Location::Slots, BODY_ROWS)
        .only_if(case.sources.body.is_some());
    [state].into_iter().chain(marks()).chain(body).collect()
}

/// For this many blocks.
pub fn extents(shape: &BlockShape, blocks: usize) -> Extents {
    const LINE: usize = 8;
    let slots = shape
        .slots
        .saturating_mul(blocks)
        .saturating_add(shape.lead() + OVERHANG);
    Extents {
        // With an odd number of cache lines in each, the rows of a cell do not compete for one set.
        slots: (slots.div_ceil(LINE) | 1).saturating_mul(LINE),
        ..Extents::default()
    }
}

/// The cells in a run of this device's kernels.
pub fn run_width(device: &Device) -> usize {
    if device.is_gpu() { 1 } else { VECTOR_WIDTH }
}

/// Those of one place in the arrays.
pub fn bytes_of_slot(specs: &[FieldSpec]) -> f64 {
    let one = Extents {
        slots: 1,
        ..Extents::default()
    };
    FieldStore::bytes(specs, &one) as f64
}

/// With its fluxes, but no force or heat.
pub fn bytes_of_block(shape: &BlockShape, device: &Device) -> f64 {
    let specs: Vec<_> = [state(shape)].into_iter().chain(marks()).collect();
    let layout = FluxLayout::new(shape, shape.size, run_width(device), false);
    shape.slots as f64 * bytes_of_slot(&specs) + (layout.words * size_of::<f64>()) as f64
}
