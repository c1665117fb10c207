//! Measures what a device can do at best, and how near each kernel comes to that.

use std::collections::BTreeMap;

use eider_device::kernels;
use eider_device::limits::{OPERATIONS_PER_ITEM, STREAM_WORDS};
use serde::{Deserialize, Serialize};

use crate::backend::{Buffer, Device, Launch, Timing};
use crate::error::Result;

const TRIES: usize = 5;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    pub bytes_per_second: f64,
    /// In double precision, by fused multiply-adds and without tensor cores.
    pub flops_per_second: f64,
}

impl Limits {
    pub fn measure(device: &Device) -> Result<Self> {
        // The arrays are far larger than any cache, and the items fill every core many times over.
        let (length, items) = if device.is_gpu() {
            (1 << 25, 1 << 19)
        } else {
            (1 << 23, 1024 * rayon::current_num_threads())
        };
        let (from, to) = (
            Buffer::zeroed(device, STREAM_WORDS * length)?,
            Buffer::zeroed(device, length)?,
        );
        // A host gives every page that was never written the same zeros, which stay in its cache.
        let ones = vec![1.0; if device.is_gpu() { 0 } else { length }];
        (0..STREAM_WORDS).try_for_each(|part| from.write(part * length, &ones))?;
        let values = Buffer::zeroed(device, 8 * items)?;
        let program = device.prepare(launches(&from, &to, &values))?;
        let mut least = [f64::INFINITY; 2];
        for _ in 0..TRIES {
            for (least, Timing { time, .. }) in least.iter_mut().zip(program.profile()?) {
                *least = least.min(time.as_secs_f64());
            }
        }
        Ok(Self {
            bytes_per_second: ((STREAM_WORDS + 1) * length * size_of::<f64>()) as f64 / least[0],
            flops_per_second: (items * OPERATIONS_PER_ITEM) as f64 / least[1],
        })
    }
}

fn launches(from: &Buffer<f64>, to: &Buffer<f64>, values: &Buffer<f64>) -> [Launch; 2] {
    [
        Launch::new(
            "limits",
            kernels::stream(),
            [from.view(), to.view()],
            to.view().len(),
        ),
        Launch::new(
            "limits",
            kernels::multiply_add(),
            values.view(),
            values.view().len() / 8,
        ),
    ]
}

/// Of what the kernels make of a few numbers.
pub fn hash(device: &Device) -> Result<u64> {
    let numbers: Vec<_> = (1..=9 * STREAM_WORDS)
        .map(|number| 1.0 / number as f64)
        .collect();
    let (from, to) = (
        Buffer::from_slice(device, &numbers)?,
        Buffer::zeroed(device, 9)?,
    );
    device.launch(launches(&from, &to, &to))?;
    Ok(xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(
        &to.read_all()?,
    )))
}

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
            *total = eider_device::math::add(*total, [time.as_secs_f64(), cost.bytes, cost.flops]);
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
