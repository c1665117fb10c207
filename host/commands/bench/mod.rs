//! `eider bench`: times the benchmark set.

mod answers;
mod chemistry;
mod results;
mod roofline;
mod steps;
mod taylor_green;

use std::fmt::Display;
use std::path::PathBuf;

use serde::Serialize;

use super::hpcg_report::describe;
use super::{Ending, Hardware, Overrides, note, print, print_json};
use crate::backend::Limits;
use crate::error::{Error, Result};
use crate::hpcg::{self, Format, Ordering, Plan, Settings};
use crate::input::suggestion;
use crate::output;
use crate::ranks::World;
use results::Results;

const HPCG: [(&str, Format); 2] = [("hpcg_dia", Format::Dia), ("hpcg_ell", Format::Ell)];
const HPCG_SIZE: usize = 256;

#[derive(clap::Args)]
pub struct Options {
    /// The workloads to run [default: all]
    names: Vec<String>,
    /// Write the results as JSON
    #[arg(long)]
    json: bool,
    /// A folder with Cantera's h2o2.yaml and gri30.yaml, for the chemistry workloads
    #[arg(long, value_name = "DIR")]
    mechanisms: Option<PathBuf>,
    /// Compare with the output of an earlier --json; exit 1 if a workload is over 5% slower
    #[arg(long, value_name = "OLD.json")]
    compare: Option<PathBuf>,
    /// Draw the kernels against the device's limits
    #[arg(long, value_name = "FILE.svg")]
    roofline: Option<PathBuf>,
    /// Time each flow and MHD workload on meshes from 4,096 cells to twice its own in each direction
    #[arg(long, conflicts_with_all = ["compare", "roofline"])]
    sweep: bool,
    /// Run nothing, but give the performance portability over the outputs of --json on several devices
    #[arg(long, value_name = "FILE.json", num_args = 1.., conflicts_with_all = ["names", "compare", "roofline", "sweep"])]
    portability: Vec<PathBuf>,
    #[command(flatten)]
    hardware: Hardware,
    #[command(flatten)]
    overrides: Overrides,
}

impl Options {
    fn wants(&self, name: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|wanted| wanted == name)
    }

    fn check_names(&self) -> Result<()> {
        let mut known = steps::WORKLOADS.map(|workload| workload.name).to_vec();
        if !self.sweep {
            known.extend(answers::QUESTIONS.map(|question| question.workload.name));
            known.extend(
                chemistry::WORKLOADS
                    .map(|workload| workload.name)
                    .into_iter()
                    .chain(HPCG.map(|(name, _)| name)),
            );
        }
        self.names
            .iter()
            .find(|name| !known.contains(&name.as_str()))
            .map_or(Ok(()), |name| {
                let which = if self.sweep { " to sweep" } else { "" };
                Err(
                    Error::input(format!("there is no workload \"{name}\"{which}"))
                        .at("eider bench")
                        .help(suggestion(name, &known)),
                )
            })
    }

    /// Shows a workload's figures at once, unless they are to be JSON, and keeps them.
    fn record(
        &self,
        results: &mut Results,
        name: &str,
        figures: &impl Serialize,
        text: impl Display,
    ) -> Result<()> {
        results.0.insert(name.into(), serde_json::json!(figures));
        if self.json {
            Ok(())
        } else {
            print(format!("{name}: {text}"))
        }
    }
}

pub fn bench(options: &Options, world: &World) -> Result<Ending> {
    if !options.portability.is_empty() {
        let saved = options
            .portability
            .iter()
            .map(|path| Results::read(path))
            .collect::<Result<Vec<_>>>()?;
        let table = results::portability(&saved);
        return if options.json {
            print_json(&table)
        } else {
            print(results::describe_portability(&table))
        }
        .map(|()| Ending::Done);
    }
    options.check_names()?;
    if !options.overrides.set.is_empty()
        && !steps::WORKLOADS
            .iter()
            .chain(answers::QUESTIONS.iter().map(|question| &question.workload))
            .any(|workload| options.wants(workload.name))
    {
        return Err(
            Error::input("these workloads are not cases, so they have no keys")
                .at("--set")
                .help("for HPCG at another size, use eider hpcg"),
        );
    }
    let old = options.compare.as_deref().map(Results::read).transpose()?;
    let mut results = Results::default();
    let outcome = if options.sweep {
        sweep(options, world, &mut results)
    } else {
        measure(options, world, &mut results)
    };
    // A workload that fails does not cost those before it.
    if options.json && (outcome.is_ok() || !results.0.is_empty()) {
        print_json(&results.0)?;
    }
    outcome?;
    if let Some(path) = &options.roofline {
        world.on_root(|| output::write_text(path, &roofline::roofline(&results.rooflines())?))?;
    }
    let comparisons = old.map_or(Vec::new(), |old| results.compare(&old));
    if let (Some(path), true) = (&options.compare, comparisons.is_empty()) {
        return Err(Error::input("the file has none of the workloads that ran")
            .at(path.display())
            .help("name workloads that it has"));
    }
    comparisons.iter().for_each(note);
    Ok(Ending::of_comparison(
        !comparisons.iter().any(results::Comparison::is_slower),
    ))
}

fn sweep(options: &Options, world: &World, results: &mut Results) -> Result<()> {
    let device = options.hardware.open(world)?;
    for workload in steps::WORKLOADS
        .iter()
        .filter(|workload| options.wants(workload.name))
    {
        note(format!("running {}", workload.name));
        let rows = workload.sweep(&options.overrides.set, &device)?;
        let text = rows
            .iter()
            .fold(device.name(), |text, row| format!("{text}\n{row}"));
        options.record(results, workload.name, &rows, text)?;
    }
    Ok(())
}

fn measure(options: &Options, world: &World, results: &mut Results) -> Result<()> {
    let mut reacting = Vec::new();
    for workload in chemistry::WORKLOADS
        .into_iter()
        .filter(|workload| options.wants(workload.name))
    {
        let (name, remedy) = (workload.name, workload.remedy());
        match workload.mechanism(options.mechanisms.as_deref())? {
            Some(mechanism) => reacting.push((workload, mechanism)),
            None if options.names.is_empty() => note(format!("skipped {name}: {remedy}")),
            None => {
                return Err(Error::input(format!("{name} has no mechanism"))
                    .at("eider bench")
                    .help(remedy));
            }
        }
    }
    let device = options.hardware.open(world)?;
    let limits = Limits::measure(&device)?;
    for workload in steps::WORKLOADS
        .iter()
        .filter(|workload| options.wants(workload.name))
    {
        note(format!("running {}", workload.name));
        let figures = workload.measure(&options.overrides.set, &device, limits)?;
        options.record(results, workload.name, &figures, &figures)?;
    }
    for question in answers::QUESTIONS
        .iter()
        .filter(|question| options.wants(question.workload.name))
    {
        let name = question.workload.name;
        note(format!("running {name}"));
        let figures = question.measure(&options.overrides.set, &device, limits)?;
        options.record(results, name, &figures, &figures)?;
    }
    for (workload, mechanism) in reacting {
        note(format!("running {}", workload.name));
        let figures = world.agree(workload.measure(&mechanism, &device))?;
        options.record(results, workload.name, &figures, &figures)?;
    }
    for (name, format) in HPCG.into_iter().filter(|(name, _)| options.wants(name)) {
        note(format!("running {name}"));
        let settings = Settings {
            size: [HPCG_SIZE; 3],
            ranks: None,
            format,
            colours: 8,
            carrier: None,
        };
        let rating = hpcg::rate(
            settings,
            Plan {
                ordering: Ordering::Colored,
                iterations: None,
                seconds: 0.0,
            },
            &device,
        )?;
        options.record(results, name, &rating, describe(&rating))?;
    }
    Ok(())
}
