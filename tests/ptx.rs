//! Cargo runs no tests of a build script, so its parts are included here. So is an edit
//! of kernels that a build without a GPU leaves out.

#[path = "../host/backend/cuda/chosen.rs"]
mod chosen;
#[path = "../ptx/spaces.rs"]
mod spaces;
