//! Measures what a device can do at best.

use eider_common::kernels;
use eider_common::limits::{OPERATIONS_PER_ITEM, STREAM_WORDS};
use serde::{Deserialize, Serialize};

use super::{Device, Launch, Timing};
use crate::backend::Slice;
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
            // Parts a power of two apart would share the same sets of each cache.
            ((1 << 23) + 4168, 1024 * rayon::current_num_threads())
        };
        let (from, to) = (
            device.zeroed(STREAM_WORDS * length)?,
            device.zeroed(length)?,
        );
        // A host gives every page that was never written the same zeros, which stay in its cache.
        let ones = vec![1.0; if device.is_gpu() { 0 } else { length }];
        (0..STREAM_WORDS).try_for_each(|part| from.write(part * length, &ones))?;
        let values = device.zeroed(8 * items)?;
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

fn launches(from: &Slice<f64>, to: &Slice<f64>, values: &Slice<f64>) -> [Launch; 2] {
    let stream = [from.part(0, STREAM_WORDS * to.len()), to.clone()];
    // SAFETY: that is all that the first reads, and the second keeps to its array's length.
    unsafe {
        [
            Launch::new("limits", kernels::stream(), &stream, to.len()),
            Launch::new("limits", kernels::multiply_add(), values, values.len() / 8),
        ]
    }
}

/// Of what the kernels make of a few numbers.
pub fn hash_of_limit_kernels(device: &Device) -> Result<u64> {
    let numbers: Vec<_> = (1..=9 * STREAM_WORDS)
        .map(|number| 1.0 / number as f64)
        .collect();
    let (from, to) = (device.upload(&numbers)?, device.zeroed(9)?);
    device.launch(launches(&from, &to, &to))?;
    Ok(xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(
        &to.read_all()?,
    )))
}
