//! Ideal magnetohydrodynamics on uniform boxes, by the scheme of Stone and Gardiner (2009).
//!
//! Magnetic pressure is B²/2. A step is two launches of [`stage`], each after [`ghosts`].

pub mod cells;
pub mod ghosts;
pub mod riemann;
pub mod stage;
pub mod storage;
