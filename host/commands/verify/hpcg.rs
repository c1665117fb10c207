//! The cases of `eider verify` for HPCG, and for the kernels that measure a device.

use std::collections::BTreeSet;

use crate::backend::{Carrier, Device, DeviceChoice, hash_of_limit_kernels};
use crate::commands::print;
use crate::error::Result;
use crate::hpcg::{Format, Ordering, Problem, Settings, validity};
use crate::ranks::World;

const SIZE: [usize; 3] = [16, 8, 24];

/// Compares a device with one CPU thread, alone and on two ranks. Gives the number of cases that
/// differ, and the kernels that the ranks used.
pub fn failures(
    device: &Device,
    one_thread: &rayon::ThreadPool,
) -> Result<(usize, BTreeSet<&'static str>)> {
    let (mut failures, mut used) = (0, BTreeSet::new());
    let choice = if device.is_gpu() {
        DeviceChoice::Gpu
    } else {
        DeviceChoice::Cpu
    };
    let mut judge = |name: String, expected: u64, is_same: bool| {
        failures += usize::from(!is_same);
        print(format!(
            "{name:30} {expected:016x}  {}",
            if is_same { "same bits" } else { "DIFFERENT" }
        ))
    };
    for (format, colours, ordering) in [
        (Format::Dia, 8, Ordering::Colored),
        (Format::Ell, 27, Ordering::Colored),
        (Format::Dia, 27, Ordering::Natural),
        (Format::Ell, 8, Ordering::Natural),
    ] {
        let settings = Settings {
            size: SIZE,
            ranks: None,
            format,
            colours,
            carrier: Some(Carrier::MpiHost),
        };
        let mut divided = |choice| {
            let run = |world: &World| {
                let (device, _) = Device::open(choice, world)?;
                Ok((outcome(settings, ordering, &device)?, device.kernels_used()))
            };
            let (outcome, kernels) =
                World::in_threads(2, |world| world.agree(run(world))).swap_remove(0)?;
            used.extend(kernels);
            Result::Ok(outcome)
        };
        let expected =
            one_thread.install(|| outcome(settings, ordering, &Device::cpu(&World::alone())))?;
        let is_same = outcome(settings, ordering, device)? == expected
            && divided(choice)? == divided(DeviceChoice::Cpu)?;
        judge(
            format!("hpcg        {format:?} {colours} {ordering:?}").to_lowercase(),
            expected,
            is_same,
        )?;
    }
    let expected = one_thread.install(|| hash_of_limit_kernels(&Device::cpu(&World::alone())))?;
    judge(
        "limits".into(),
        expected,
        hash_of_limit_kernels(device)? == expected,
    )?;
    Ok((failures, used))
}

fn outcome(settings: Settings, ordering: Ordering, device: &Device) -> Result<u64> {
    let problem = Problem::new(settings, device)?;
    let mut numbers = problem.solver(Some(ordering))?.residuals(3)?;
    numbers.extend(validity::symmetry(&problem, ordering)?.departures);
    Ok(xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&numbers)))
}
