//! The chemistry cases of `eider verify`: batches of unlike reactors.

use crate::backend::Device;
use crate::chemistry::{Mechanism, Reactor, Reactors, Settings, samples};
use crate::commands::print;
use crate::error::Result;
use crate::ranks::World;

/// Each case's name, its mechanism, its cells and their longest span. On a GPU the last two take
/// several warps for a cell, with slots in device memory, and the last has slots beyond 16 bits.
type Case = (&'static str, fn() -> Result<Mechanism>, usize, f64);
const CASES: [Case; 5] = [
    ("hydrogen", samples::hydrogen, 150, 1e-5),
    ("every rate form", samples::forms, 45, 1e-6),
    ("40 species", || samples::chains(40, 200), 13, 1e-8),
    ("200 species", || samples::chains(200, 1000), 6, 1e-11),
    ("10,000 reactions", || samples::chains(30, 10_000), 5, 1e-13),
];

/// Compares a device with one CPU thread, and gives the number of cases that differ.
pub fn failures(device: &Device, one_thread: &rayon::ThreadPool) -> Result<usize> {
    let mut failures = 0;
    for (name, mechanism, count, span) in CASES {
        let mechanism = mechanism()?;
        let cells: Vec<_> = (0..count)
            .map(|cell| reactor(&mechanism, cell, span))
            .collect();
        let expected = one_thread
            .install(|| outcome(&mechanism, &cells, &Device::cpu(&World::alone()), false))?;
        let found = |compiles| outcome(&mechanism, &cells, device, compiles);
        let is_same = found(false)? == expected && (!device.is_gpu() || found(true)? == expected);
        failures += usize::from(!is_same);
        print(format!(
            "{:30} {expected:016x}  {}",
            format!("chemistry   {name}"),
            if is_same { "same bits" } else { "DIFFERENT" }
        ))?;
    }
    Ok(failures)
}

/// Some are too cold to react, some have no time to, and the fourth fails.
fn reactor(mechanism: &Mechanism, cell: usize, longest: f64) -> Reactor {
    let share = |salt: usize| ((cell + 1) * (2 * salt + 7919) % 101) as f64 / 101.0;
    let moles: Vec<_> = (0..mechanism.species_count())
        .map(|species| libm::pow(share(species + 3), 6.0))
        .collect();
    let temperature = 400.0 + 2200.0 * share(0);
    let densities = mechanism.densities(
        temperature,
        libm::pow(10.0, 4.0 + 3.0 * share(1)),
        &mechanism.mass_fractions(&moles),
    );
    Reactor {
        densities,
        temperature: if cell == 3 {
            f64::INFINITY
        } else {
            temperature
        },
        span: longest * (cell % 5) as f64 / 4.0,
        step: 0.0,
    }
}

/// After two calls, the second of which starts from the first's steps and costs.
fn outcome(
    mechanism: &Mechanism,
    cells: &[Reactor],
    device: &Device,
    compiles: bool,
) -> Result<u64> {
    let settings = Settings {
        frozen_below: 500.0,
        ..Settings::DEFAULT
    };
    let mut reactors = Reactors::new(mechanism, &settings, cells.len(), device)?;
    if !compiles {
        reactors = reactors.without_compiling();
    }
    reactors.write(cells)?;
    let program = device.prepare(
        [0; 2]
            .into_iter()
            .flat_map(|_| reactors.launches(cells.len())),
    )?;
    program.run()?;
    reactors.hash()
}
