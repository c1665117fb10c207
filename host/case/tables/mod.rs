//! Turns each table of a case into its settings. The defaults are here.

pub mod flow;
pub mod mesh;
pub mod run;
