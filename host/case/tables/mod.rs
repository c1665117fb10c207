//! Turns each table of a case into its settings. The defaults are here.

pub mod flow;
pub mod gas;
pub mod mesh;
pub mod run;
pub mod state;
