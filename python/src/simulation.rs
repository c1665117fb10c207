//! [`eider::Simulation`], with flat arrays.

use std::path::{Path, PathBuf};

use eider::{Case, DeviceChoice, Event, Options, Outcome, Restart, Until};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::CaseError;
use crate::signals::Watch;
use crate::worker::{Listener, Worker, closed};

#[derive(FromPyObject)]
pub struct Settings {
    /// That of a case file, unless there is a `text`.
    path: PathBuf,
    text: Option<String>,
    overrides: Vec<String>,
    output: Option<PathBuf>,
    overwrite: bool,
    restart: Option<PathBuf>,
    device: String,
    threads: Option<usize>,
}

#[pyclass(frozen, module = "eider._native")]
pub struct Simulation(Worker<eider::Simulation>);

fn tell(listener: &Bound<PyAny>, event: Event) -> PyResult<()> {
    let told = match event {
        Event::Progress(now) => listener.call_method1(
            "progress",
            (now.step, now.time, now.dt, now.residual, now.share_done),
        ),
        Event::Note(text) => listener.call_method1("note", (text,)),
        Event::Warning(text) => listener.call_method1("warning", (text,)),
        _ => return Ok(()),
    };
    told.map(drop)
}

#[pymethods]
impl Simulation {
    #[new]
    fn new(py: Python, settings: Settings) -> PyResult<Self> {
        let device = match &*settings.device {
            "auto" => DeviceChoice::Auto,
            "cpu" => DeviceChoice::Cpu,
            "gpu" => DeviceChoice::Gpu,
            other => {
                let message =
                    format!("error: device cannot be {other:?}\n  help: choose auto, cpu or gpu");
                return Err(CaseError::new_err(message));
            }
        };
        let restart = |path: PathBuf| {
            if path == Path::new("latest") {
                Restart::Latest
            } else {
                Restart::File(path)
            }
        };
        let options = Options {
            device,
            output: settings.output,
            overwrite: settings.overwrite,
            restart: settings.restart.map(restart),
        };
        let worker = Worker::new(settings.threads)?;
        let start = move |simulation: &mut Option<_>, _: Listener| {
            let overrides: Vec<_> = settings.overrides.iter().map(String::as_str).collect();
            let case = match &settings.text {
                Some(text) => Case::parse(text, &overrides)?,
                None => Case::load(&settings.path, &overrides)?,
            };
            *simulation = Some(eider::Simulation::new(case, options)?);
            Ok(())
        };
        worker.call(py, true, |_| Ok(()), start)?;
        Ok(Self(worker))
    }

    /// Says whether the case is at its end, and whether its wall limit has stopped it.
    fn advance(
        &self,
        py: Python,
        steps: Option<u64>,
        time: Option<f64>,
        listener: &Bound<PyAny>,
        raises_ctrl_c: bool,
        has_output: bool,
    ) -> PyResult<(bool, bool)> {
        let until = steps
            .map(Until::Steps)
            .or(time.map(Until::Time))
            .unwrap_or(Until::End);
        let work = move |simulation: &mut Option<eider::Simulation>, on: Listener| {
            let run = |simulation: &mut eider::Simulation| {
                let outcome = simulation.run(until, &mut *on)?;
                let _ = on(Event::Progress(simulation.progress()));
                Ok(outcome)
            };
            simulation.as_mut().map(run).transpose()
        };
        let watch = Watch::new(py, raises_ctrl_c, has_output);
        let on = |event| tell(listener, event).and_then(|()| watch.check());
        let outcome = self.0.call(py, false, on, work)?.ok_or_else(closed)?;
        Ok((
            outcome == Outcome::Finished,
            matches!(outcome, Outcome::Stopped(_)),
        ))
    }

    fn save(&self, py: Python) -> PyResult<()> {
        self.0.with(py, eider::Simulation::save)
    }

    /// Frees its memory and its output folder.
    fn close(&self, py: Python) -> PyResult<()> {
        let close = |simulation: &mut Option<_>, _: Listener| {
            *simulation = None;
            Ok(())
        };
        self.0.call(py, true, |_| Ok(()), close)
    }

    fn field<'py>(&self, py: Python<'py>, name: String) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let values = self.0.with(py, move |simulation| simulation.field(&name))?;
        Ok(values.into_pyarray(py))
    }

    fn set_field(&self, py: Python, name: String, values: PyReadonlyArray1<f64>) -> PyResult<()> {
        let values = values.to_vec()?;
        self.0
            .with(py, move |simulation| simulation.set_field(&name, &values))
    }

    fn centres<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let centres = self.0.with(py, |simulation| Ok(simulation.centres()))?;
        Ok(centres.into_flattened().into_pyarray(py))
    }

    fn cells(&self, py: Python) -> PyResult<u64> {
        self.0.with(py, |simulation| Ok(simulation.cells()))
    }

    fn field_names(&self, py: Python) -> PyResult<Vec<String>> {
        self.0.with(py, |simulation| Ok(simulation.field_names()))
    }

    fn species(&self, py: Python) -> PyResult<Vec<String>> {
        (self.0).with(py, |simulation| {
            Ok(simulation.species().into_iter().map(String::from).collect())
        })
    }

    fn monitors(&self, py: Python) -> PyResult<Vec<(String, f64)>> {
        self.0.with(py, |simulation| simulation.monitors())
    }

    fn time(&self, py: Python) -> PyResult<f64> {
        self.0.with(py, |simulation| Ok(simulation.time()))
    }

    fn steps(&self, py: Python) -> PyResult<u64> {
        self.0.with(py, |simulation| Ok(simulation.steps()))
    }

    fn converged(&self, py: Python) -> PyResult<Option<bool>> {
        self.0.with(py, |simulation| Ok(simulation.converged()))
    }

    fn state_hash(&self, py: Python) -> PyResult<String> {
        self.0.with(py, |simulation| simulation.state_hash())
    }
}
