//! The Euler equations on an unstructured mesh: the physics, and the kernels of a time step.

pub mod boundary;
pub mod characteristic;
pub mod clock;
pub mod face_flux;
pub mod fields;
pub mod flux;
pub mod gas;
pub mod ghosts;
pub mod integrals;
pub mod storage;
pub mod time_step;
pub mod update;
