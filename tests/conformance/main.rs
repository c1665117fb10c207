//! Checks against the shared test material, in `$EIDER_SHARED` or `../shared`.

mod chemistry;
mod coloured_hpcg;
mod double_mach;
mod hpcg;
mod meshes;
mod mhd;
mod naca0012;
mod other_formats;
mod perf;
mod python;
#[expect(dead_code, reason = "the flow tests use the rest")]
#[path = "../flow/support/mod.rs"]
mod support;
mod tubes;
mod turbulence;
mod wedge;

use std::env;
use std::path::{Path, PathBuf};

fn shared(name: &str) -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    let path = env::var_os("EIDER_SHARED")
        .map_or_else(beside, PathBuf::from)
        .join(name);
    assert!(path.exists(), "{path:?} is missing: set EIDER_SHARED");
    path
}
