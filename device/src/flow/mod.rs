//! The Navier-Stokes equations on an unstructured mesh: the physics, and the kernels of a time step.

pub mod boundary;
pub mod boundary_checks;
pub mod boundary_flux;
pub mod characteristic;
mod face;
pub mod face_flux;
mod face_runs;
pub mod flux;
pub mod ghosts;
pub mod gradients;
pub mod halo;
pub mod initial;
pub mod integrals;
pub mod limiter;
pub mod mixture;
pub mod nonreflecting;
pub mod outlet;
pub mod safeguard;
mod shock;
pub mod steady;
pub mod storage;
pub mod subgrid;
pub mod time_step;
pub mod totals;
pub mod transport;
pub mod update;
