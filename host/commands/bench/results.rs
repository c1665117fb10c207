//! The figures of a run of the benchmarks, and what follows from several runs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::roofline::Roofline;
use crate::backend::{KernelFigures, Limits};
use crate::error::{Error, Result};

/// Runs of one build differ by a percent or two.
const LEAST_SPEED: f64 = 0.95;

/// By workload, as `--json` writes them.
#[derive(Default)]
pub struct Results(pub BTreeMap<String, Value>);

#[derive(Deserialize)]
struct Profiled {
    device: String,
    limits: Limits,
    kernels: BTreeMap<String, KernelFigures>,
}

pub struct Comparison {
    name: String,
    /// Over the old one.
    speed: f64,
    /// What else differs, which may explain it.
    differences: Vec<&'static str>,
}

#[derive(Default, Serialize)]
pub struct Portability {
    /// By device: the time that the workload's kernels need at its limits, over the time they took.
    efficiency: BTreeMap<String, f64>,
    /// Their harmonic mean (Pennycook, Sewall and Lee 2016), or zero if some device lacks it.
    portability: f64,
}

/// Of any scale, but the higher the better.
fn speed(figures: &Value) -> Option<f64> {
    let per_step = figures["ms_per_step"]
        .as_f64()
        .zip(figures["cells"].as_f64())
        .map(|(time, cells)| cells / time);
    per_step
        .or(figures["cells_per_second"].as_f64())
        .or(figures["gflops"].as_f64())
        .or(figures["seconds"].as_f64().map(f64::recip))
}

impl Results {
    pub fn read(path: &Path) -> Result<Self> {
        let fault = |cause: &dyn Display| {
            Error::input(format!("cannot read the results: {cause}"))
                .at(path.display())
                .help("give a file that `eider bench --json` wrote")
        };
        let file = File::open(path).map_err(|error| fault(&error))?;
        let results =
            Self(serde_json::from_reader(BufReader::new(file)).map_err(|error| fault(&error))?);
        if results.0.values().any(|figures| speed(figures).is_some()) {
            Ok(results)
        } else {
            Err(fault(&"they hold no workload"))
        }
    }

    fn profiled(&self) -> impl Iterator<Item = (&String, Profiled)> {
        self.0
            .iter()
            .filter_map(|(name, figures)| Some((name, Profiled::deserialize(figures).ok()?)))
    }

    pub fn compare(&self, old: &Self) -> Vec<Comparison> {
        let compare = |(name, new): (&String, &Value)| {
            let old = old.0.get(name)?;
            let differences = ["device", "cells", "ranks", "state_hash"]
                .into_iter()
                .filter(|&key| old[key] != new[key])
                .collect();
            Some(Comparison {
                name: name.clone(),
                speed: speed(new)? / speed(old)?,
                differences,
            })
        };
        self.0.iter().filter_map(compare).collect()
    }

    pub fn rooflines(&self) -> Vec<Roofline> {
        let roofline = |(
            name,
            Profiled {
                device,
                limits,
                kernels,
            },
        ): (&String, _)| Roofline {
            workload: name.clone(),
            device,
            limits,
            kernels,
        };
        self.profiled().map(roofline).collect()
    }
}

impl Comparison {
    pub fn is_slower(&self) -> bool {
        self.speed < LEAST_SPEED
    }
}

impl Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{:22} {:.3} times as fast{}",
            self.name,
            self.speed,
            if self.is_slower() { "  SLOWER" } else { "" }
        )?;
        self.differences
            .iter()
            .try_for_each(|key| write!(formatter, "  (other {key})"))
    }
}

pub fn portability(saved: &[Results]) -> BTreeMap<String, Portability> {
    let mut table = BTreeMap::<_, Portability>::new();
    for (
        name,
        Profiled {
            device, kernels, ..
        },
    ) in saved.iter().flat_map(Results::profiled)
    {
        let total = |term: fn(&KernelFigures) -> f64| kernels.values().map(term).sum::<f64>();
        let efficiency =
            total(|kernel| kernel.ms * kernel.share_of_bound) / total(|kernel| kernel.ms);
        table
            .entry(name.clone())
            .or_default()
            .efficiency
            .insert(device, efficiency);
    }
    let devices: BTreeSet<_> = table
        .values()
        .flat_map(|row| row.efficiency.keys().cloned())
        .collect();
    for row in table
        .values_mut()
        .filter(|row| row.efficiency.len() == devices.len())
    {
        row.portability = devices.len() as f64
            / row
                .efficiency
                .values()
                .map(|efficiency| 1.0 / efficiency)
                .sum::<f64>();
    }
    table
}

pub fn describe_portability(table: &BTreeMap<String, Portability>) -> String {
    let describe = |(name, row): (&String, &Portability)| {
        let parts: Vec<_> = row
            .efficiency
            .iter()
            .map(|(device, efficiency)| format!("{:.0}% on {device}", 100.0 * efficiency))
            .collect();
        format!(
            "{name:22} {:3.0}%, from {}",
            100.0 * row.portability,
            parts.join(", ")
        )
    };
    table.iter().map(describe).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn results(device: &str, ms: f64, share: f64) -> Results {
        let kernel = |ms: f64, share: f64| json!({ "ms": ms, "bytes": 1.0, "flops": 1.0, "share_of_bound": share });
        let (limits, kernels) = (
            json!({ "bytes_per_second": 1.0, "flops_per_second": 1.0 }),
            json!({ "a": kernel(3.0, share), "b": kernel(1.0, 0.0) }),
        );
        Results([("flow".into(), json!({ "device": device, "cells": 8, "ms_per_step": ms, "limits": limits, "kernels": kernels }))].into())
    }

    #[test]
    fn portability_is_the_harmonic_mean_of_efficiencies() {
        let table = portability(&[results("CPU", 1.0, 0.4), results("GPU", 1.0, 0.8)]);
        assert!((table["flow"].portability - 0.4).abs() < 1e-15);
    }

    #[test]
    fn only_a_loss_beyond_noise_is_slower() {
        let is_slower =
            |ms| results("GPU", ms, 1.0).compare(&results("GPU", 1.0, 1.0))[0].is_slower();
        assert_eq!([0.5, 1.04, 1.06].map(is_slower), [false, false, true]);
    }
}
