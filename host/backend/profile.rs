//! How near each kernel of a program comes to its device's limits.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Limits, Timing};

/// Timings by kernel, summed over some runs of a program.
#[derive(Default)]
pub struct Profile {
    /// Seconds, bytes and flops.
    totals: BTreeMap<&'static str, [f64; 3]>,
    runs: usize,
}

/// One kernel's part in a run of a program.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct KernelFigures {
    pub ms: f64,
    pub bytes: f64,
    pub flops: f64,
    /// The time that its bytes or its flops need at the device's limits, over the time that it took.
    pub share_of_bound: f64,
}

impl Profile {
    pub fn add(&mut self, timings: Vec<Timing>) {
        self.runs += 1;
        for Timing { name, time, cost } in timings {
            let total = self.totals.entry(name).or_default();
            *total = eider_core::math::add(*total, [time.as_secs_f64(), cost.bytes, cost.flops]);
        }
    }

    pub fn figures(&self, limits: Limits) -> BTreeMap<&'static str, KernelFigures> {
        let figures = |(&name, total): (_, &[f64; 3])| {
            let [seconds, bytes, flops] = total.map(|total| total / self.runs as f64);
            let bound = (bytes / limits.bytes_per_second).max(flops / limits.flops_per_second);
            (
                name,
                KernelFigures {
                    ms: 1e3 * seconds,
                    bytes,
                    flops,
                    share_of_bound: bound / seconds,
                },
            )
        };
        self.totals.iter().map(figures).collect()
    }
}

/// A table, with a line break before each row.
pub fn describe_kernels(kernels: &BTreeMap<&'static str, KernelFigures>, limits: Limits) -> String {
    let mut text = format!(
        "\n  {:28} {:>9} {:>9} {:>9} {:>9}",
        "kernel", "ms", "GB/s", "GFLOP/s", "of bound"
    );
    for (
        name,
        KernelFigures {
            ms,
            bytes,
            flops,
            share_of_bound,
        },
    ) in kernels
    {
        text += &format!("\n  {name:28} {ms:9.3}");
        if *bytes > 0.0 {
            text += &format!(
                " {:9.1} {:9.1} {:8.0}%",
                1e-6 * bytes / ms,
                1e-6 * flops / ms,
                100.0 * share_of_bound
            );
        }
    }
    text + &format!(
        "\n  {:38} {:9.1} {:9.1}",
        "the device's limits",
        1e-9 * limits.bytes_per_second,
        1e-9 * limits.flops_per_second
    )
}
