//! Cargo runs no tests of a build script, so its parts are included here.

#[path = "../ptx/spaces.rs"]
mod spaces;
