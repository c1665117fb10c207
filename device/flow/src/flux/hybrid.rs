//! The hybrid flux near shocks. `face_flux` gives the other faces to `keep`.

pub use super::hllc::solve;
