//! The module `eider._native`, which the package `eider` wraps.

mod signals;
mod simulation;
mod snapshot;
mod worker;

use std::ffi::OsString;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: eider::HugePages = eider::HugePages;

pyo3::create_exception!(eider, Error, PyException, "Any error of Eider's.");
pyo3::create_exception!(
    eider,
    CaseError,
    Error,
    "The input is wrong. The command would exit with 2."
);
pyo3::create_exception!(
    eider,
    RunError,
    Error,
    "The run failed. The command would exit with 1."
);

fn raised(error: eider::Error) -> PyErr {
    match error.fault {
        eider::Fault::Input => CaseError::new_err(error.to_string()),
        eider::Fault::Run => RunError::new_err(error.to_string()),
    }
}

#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| eider::command(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{CaseError, Error, RunError, command, simulation::Simulation, snapshot::Snapshot};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
