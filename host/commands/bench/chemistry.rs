//! The chemistry workloads of `eider bench`: a batch of reactors at every stage of an ignition.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;
use std::time::Instant;

use eider_chemistry::ATMOSPHERE;
use serde::Serialize;

use crate::backend::Device;
use crate::chemistry::{Mechanism, Reactor, Reactors, Settings, samples};
use crate::error::{Error, Result};

const STATES: usize = 64;
/// The times that the cells advance by, in seconds.
const SPAN: f64 = 1e-6;
const SHORT_SPAN: f64 = 1e-8;
const TIMED_CALLS: usize = 3;

pub struct Workload {
    pub name: &'static str,
    /// Cantera's name for the mechanism.
    file: &'static str,
    built_in: Option<fn() -> Result<Mechanism>>,
    moles: &'static str,
    temperature: f64,
    /// The time that the states cover.
    duration: f64,
    cells: usize,
}

pub const WORKLOADS: [Workload; 2] = [
    Workload {
        name: "chemistry_h2o2",
        file: "h2o2.yaml",
        built_in: Some(samples::hydrogen),
        moles: "H2:2, O2:1, N2:3.76",
        temperature: 1200.0,
        duration: 1e-4,
        cells: 262_144,
    },
    Workload {
        name: "chemistry_gri30",
        file: "gri30.yaml",
        built_in: None,
        moles: "CH4:1, O2:2, N2:7.52",
        temperature: 1500.0,
        duration: 2.2e-3,
        cells: 65_536,
    },
];

#[derive(Serialize)]
pub struct Figures {
    device: String,
    cells: usize,
    #[serde(flatten)]
    call: Call,
    /// The same over [`SHORT_SPAN`].
    short_span: Call,
    device_bytes_per_cell: f64,
}

#[derive(Serialize)]
struct Call {
    span: f64,
    cells_per_second: f64,
    steps_per_cell: f64,
    state_hash: String,
    kernel_ms: BTreeMap<&'static str, f64>,
}

impl Workload {
    /// Nothing, if it needs a folder and has none.
    pub fn mechanism(&self, folder: Option<&Path>) -> Result<Option<Mechanism>> {
        match folder {
            Some(folder) => Mechanism::load(&folder.join(self.file), None).map(Some),
            None => self.built_in.map(|built_in| built_in()).transpose(),
        }
    }

    pub fn remedy(&self) -> String {
        format!(
            "give --mechanisms, with a folder that holds Cantera's {}",
            self.file
        )
    }

    pub fn measure(&self, mechanism: &Mechanism, device: &Device) -> Result<Figures> {
        let states = self.states(mechanism, device)?;
        let reactors = Reactors::new(mechanism, &Settings::DEFAULT, self.cells, device)?;
        Ok(Figures {
            device: device.name(),
            cells: self.cells,
            call: self.time(&reactors, &states, SPAN, device)?,
            short_span: self.time(&reactors, &states, SHORT_SPAN, device)?,
            device_bytes_per_cell: device.bytes() as f64 / self.cells as f64,
        })
    }

    /// Evenly spaced in time, from the start to the end of the duration.
    fn states(&self, mechanism: &Mechanism, device: &Device) -> Result<Vec<Reactor>> {
        let fractions = mechanism.mass_fractions(&mechanism.amounts(self.moles)?);
        let densities = mechanism.densities(self.temperature, ATMOSPHERE, &fractions);
        let until = |state: usize| Reactor {
            densities: densities.clone(),
            temperature: self.temperature,
            span: self.duration * state as f64 / (STATES - 1) as f64,
            step: 0.0,
        };
        let reactors = Reactors::new(mechanism, &Settings::DEFAULT, STATES, device)?;
        reactors.write(&(0..STATES).map(until).collect::<Vec<_>>())?;
        let program = device.prepare(reactors.launches(STATES))?;
        program.run()?;
        self.check(&reactors)?;
        (0..STATES).map(|state| reactors.read(state)).collect()
    }

    fn time(
        &self,
        reactors: &Reactors,
        states: &[Reactor],
        span: f64,
        device: &Device,
    ) -> Result<Call> {
        let cell = |cell: usize| Reactor {
            span,
            step: 0.0,
            ..states[cell % STATES].clone()
        };
        let cells: Vec<_> = (0..self.cells).map(cell).collect();
        let program = device.prepare(reactors.launches(self.cells))?;
        reactors.write(&cells)?;
        program.run()?;
        let (steps, costs) = (reactors.steps.read_all()?, reactors.costs.read_all()?);
        let reset = || {
            reactors
                .write(&cells)
                .and(reactors.steps.write(0, &steps))
                .and(reactors.costs.write(0, &costs))
        };

        let mut seconds = [0.0; TIMED_CALLS];
        for call in &mut seconds {
            reset()?;
            let start = Instant::now();
            program.run()?;
            reactors.failures.read(0, 1)?;
            *call = start.elapsed().as_secs_f64();
        }
        seconds.sort_by(f64::total_cmp);
        self.check(reactors)?;
        let steps: f64 = reactors.costs.read_all()?.into_iter().map(f64::from).sum();
        let state_hash = format!("{:016x}", reactors.hash()?);
        reset()?;
        Ok(Call {
            span,
            cells_per_second: self.cells as f64 / seconds[TIMED_CALLS / 2],
            steps_per_cell: steps / self.cells as f64,
            state_hash,
            kernel_ms: program
                .profile()?
                .into_iter()
                .map(|timing| (timing.name, 1e3 * timing.time.as_secs_f64()))
                .collect(),
        })
    }

    fn check(&self, reactors: &Reactors) -> Result<()> {
        match reactors
            .failures
            .read_all()?
            .iter()
            .position(|&mark| mark != 0)
        {
            Some(cell) => {
                Err(Error::run(format!("the chemistry of cell {cell} failed")).at(self.name))
            }
            None => Ok(()),
        }
    }
}

impl Display for Figures {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (rate, kilobytes) = (
            self.call.cells_per_second / 1e6,
            self.device_bytes_per_cell / 1e3,
        );
        write!(
            formatter,
            "{rate:.3}M cells a second on {}\n  {} cells, {kilobytes:.2} KB each",
            self.device, self.cells
        )?;
        for Call {
            span,
            cells_per_second,
            steps_per_cell,
            ..
        } in [&self.call, &self.short_span]
        {
            write!(
                formatter,
                "\n  over {span:e} s: {:.3}M cells a second, {steps_per_cell:.2} steps a cell",
                cells_per_second / 1e6
            )?;
        }
        self.call
            .kernel_ms
            .iter()
            .try_for_each(|(kernel, time)| write!(formatter, "\n  {kernel:28} {time:9.3} ms"))
    }
}
