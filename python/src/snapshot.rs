//! [`eider::Snapshot`], with flat arrays.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::worker::{Listener, Worker};

#[pyclass(frozen, module = "eider._native")]
pub struct Snapshot(Worker<eider::Snapshot>);

#[pymethods]
impl Snapshot {
    #[new]
    fn new(py: Python, path: PathBuf) -> PyResult<Self> {
        let open = move |snapshot: &mut Option<_>, _: Listener| {
            *snapshot = Some(eider::Snapshot::open(&path)?);
            Ok(())
        };
        let worker = Worker::new(None)?;
        worker.call(py, true, |_| Ok(()), open)?;
        Ok(Self(worker))
    }

    fn cells(&self, py: Python) -> PyResult<usize> {
        self.0.with(py, |snapshot| Ok(snapshot.cells()))
    }

    fn field_names(&self, py: Python) -> PyResult<Vec<String>> {
        self.0.with(py, |snapshot| Ok(snapshot.field_names()))
    }

    fn field<'py>(&self, py: Python<'py>, name: String) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let values = self.0.with(py, move |snapshot| snapshot.field(&name))?;
        Ok(values.into_pyarray(py))
    }

    fn centres<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let centres = self.0.with(py, |snapshot| Ok(snapshot.centres()))?;
        Ok(centres.into_flattened().into_pyarray(py))
    }
}
