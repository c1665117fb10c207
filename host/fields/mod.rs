//! Named fields: on a device, as a checkpoint holds them, and as users see them.

mod readout;
mod solution;
mod spec;
mod store;
mod surface;

pub use readout::{QUANTITIES, Readout};
pub use solution::{
    KEYS_PER_FACE, NO_RESIDUAL, RunState, Solution, Table, flow_variables, hash_of_parts, point_key,
};
pub use spec::{Extents, FieldSpec, Layout, Location, Role};
pub use store::FieldStore;
pub use surface::{SURFACE_COLUMNS, Surface, SurfaceFace};
