//! The case of `eider verify` for inverses and roots, over the whole range of numbers.

use eider_common::kernels;
use xxhash_rust::xxh3::xxh3_64;

use crate::backend::{Device, Launch};
use crate::commands::print;
use crate::error::Result;
use crate::ranks::World;

const FRACTION: u64 = (1 << 52) - 1;

/// Compares a device with the CPU, and gives the number of cases that differ.
pub fn failures(device: &Device) -> Result<usize> {
    let values = values();
    let expected = results(&values, &Device::cpu(&World::alone()))?;
    let found = results(&values, device)?;
    let different = (0..found.len()).find(|&index| found[index] != expected[index]);
    let verdict = different.map_or("same bits".into(), |index| {
        format!("DIFFERENT for {:e}", values[index % values.len()])
    });
    let hash = xxh3_64(bytemuck::cast_slice(&expected));
    print(format!("{:30} {hash:016x}  {verdict}", "rounding"))?;
    Ok(usize::from(different.is_some()))
}

/// For each sign and exponent, the fractions at either end, which are the hardest to round, and random ones.
fn values() -> Vec<f64> {
    let of_exponent = |top: u64| {
        let ends = (0..64).flat_map(|step| [step, FRACTION - step]);
        let random = (0..128).map(move |draw: u64| xxh3_64(&(top << 32 | draw).to_le_bytes()));
        ends.chain(random)
            .map(move |fraction| f64::from_bits(top << 52 | fraction & FRACTION))
    };
    (0..1 << 12).flat_map(of_exponent).collect()
}

/// The bits of the inverses and then of the roots. All that are not numbers count as the same.
fn results(values: &[f64], device: &Device) -> Result<Vec<u64>> {
    let count = values.len();
    let results = device.zeroed::<f64>(2 * count)?;
    let arrays = [
        device.upload(values)?,
        results.part(0, count),
        results.part(count, count),
    ];
    // SAFETY: the arrays have one length.
    device
        .launch([unsafe { Launch::new("rounding", kernels::invert_and_root(), &arrays, count) }])?;
    let bits = |value: f64| if value.is_nan() { f64::NAN } else { value }.to_bits();
    Ok(results.read_all()?.into_iter().map(bits).collect())
}
