//! The cases of `eider verify` that compare stencils and tables themselves.

use std::path::Path;

use crate::backend::Device;
use crate::case;
use crate::commands::print;
use crate::error::Result;
use crate::mesh::{self, Mesh};
use crate::ranks::World;
use crate::tables::{MovingTables, Plan};

/// Each has walls, and all but the first are periodic in x. The map curves two walls.
const MESHES: [(&str, &str); 8] = [
    ("line", "cells = [9], upper = 1"),
    ("tri", "cells = [5, 4], upper = 1, periodic = ['x']"),
    (
        "quad",
        "cells = [6, 6], upper = 1, periodic = ['x'], map = ['x', 'y/9 + sin(2*pi*x)/50']",
    ),
    ("hex", "cells = [3, 3, 2], upper = 1, periodic = ['x']"),
    (
        "tet",
        "cells = [2, 2, 1], upper = [1, 1, 0.5], periodic = ['x']",
    ),
    ("prism", "cells = [2, 2, 2], upper = 1, periodic = ['x']"),
    (
        "pyramid",
        "cells = [2, 2, 1], upper = [1, 1, 0.5], periodic = ['x']",
    ),
    ("mixed", "cells = [3, 2, 2], upper = 1, periodic = ['x']"),
];
/// By dimension, scratch in which some searches or fits cannot be done.
const CRAMPED_WORDS: [usize; 3] = [100, 1200, 3000];

/// Compares a device with one CPU thread, and gives the number of cases that differ.
pub fn failures(device: &Device, one_thread: &rayon::ThreadPool) -> Result<usize> {
    let mut failures = 0;
    for (shape, keys) in MESHES {
        let settings = format!("mesh={{ shape = '{shape}', jitter = 0.15, {keys} }}");
        let mesh = mesh::load(
            &case::parse(
                super::cases::CASE,
                shape,
                Path::new(""),
                &[settings, "define.dimension=1".into()],
            )?
            .mesh,
            false,
        )?;
        let (mut is_same, mut redone, mut sum) = (true, 0, 0u64);
        for order in 3..=6 {
            let (expected, _) = one_thread
                .install(|| hashes(&mesh, order, &Device::cpu(&World::alone()), usize::MAX))?;
            for scratch_words in [
                device.most_scratch_words(),
                CRAMPED_WORDS[mesh.dimension - 1],
            ] {
                let (found, count) = hashes(&mesh, order, device, scratch_words)?;
                (is_same, redone) = (is_same && found == expected, redone + count);
            }
            sum = expected.into_iter().fold(sum, u64::wrapping_add);
        }
        let verdict = match (is_same, redone) {
            (false, _) => "DIFFERENT",
            (true, 0) => "FAILED to outgrow the scratch",
            (true, _) => "same bits",
        };
        failures += usize::from(!is_same || redone == 0);
        print(format!(
            "{:30} {sum:016x}  {verdict}",
            format!("tables      {shape}")
        ))?;
    }
    Ok(failures)
}

/// Also says how much the host redid.
fn hashes(
    mesh: &Mesh,
    order: usize,
    device: &Device,
    scratch_words: usize,
) -> Result<(Vec<u64>, usize)> {
    let plan = Plan {
        scratch_words,
        ..Plan::teno(mesh.dimension, order, device)
    };
    let tables = MovingTables::new(mesh.clone(), plan, device)?;
    Ok((tables.hashes()?, tables.redone()))
}
