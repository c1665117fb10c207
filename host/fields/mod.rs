//! Named fields: on a device, as a checkpoint holds them, and as users see them.

mod cell_data;
mod derived;
mod names;
mod readout;
mod solution;
mod spec;
mod store;
mod surface;

pub use cell_data::{CellData, STRESSES, suffixes};
pub use derived::{CURRENT, Gradients, HEAT_RELEASE, MACH, MIXTURE_FRACTION, curl};
pub use names::{Contents, LEVEL, MEANS};
pub use readout::{QUANTITIES, Readout};
pub use solution::{
    KEYS_PER_FACE, NO_RESIDUAL, RunState, Solution, Table, flow_variables, hash_of_parts, point_key,
};
pub use spec::{Extents, FieldSpec, Layout, Location, Role};
pub use store::FieldStore;
pub use surface::{SURFACE_FIELDS, Surface, SurfaceFace};
