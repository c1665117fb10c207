//! `eider verify`: checks that nothing but the case decides the bits of a result.

use std::path::Path;

use eider_device::kernels;

use super::recorder::solution;
use super::{Hardware, print};
use crate::backend::Device;
use crate::case::{self, Case};
use crate::error::{Error, Result};
use crate::flow::Solver;
use crate::mesh::{self, Mesh};
use crate::tables::Sharing;

const CASE: &str = include_str!("verify.toml");
const RECONSTRUCTIONS: [&str; 5] = ["first-order", "teno3", "teno4", "teno5", "teno6"];
/// Regular meshes, whose cells share tables, and jittered ones of every shape.
const MESHES: [(&str, &str); 6] = [
    ("1D regular", "{ cells = [61], upper = [1] }"),
    ("1D jittered", "{ cells = [37], upper = [1], jitter = 0.2 }"),
    ("2D regular", "{ cells = [21, 18], upper = [1, 1] }"),
    (
        "2D mixed",
        "{ cells = [11, 9], upper = [1, 1], shape = 'mixed', jitter = 0.15 }",
    ),
    (
        "3D regular",
        "{ cells = [9, 7, 3], upper = [1, 1, 0.4], periodic = ['z'] }",
    ),
    (
        "3D mixed",
        "{ cells = [4, 4, 3], upper = [1, 1, 0.8], shape = 'mixed', jitter = 0.15 }",
    ),
];

/// Everything that a run leaves behind, as bits.
#[derive(PartialEq)]
struct Outcome {
    state_hash: String,
    /// The time, the last step and the integrals.
    numbers: Vec<u64>,
    repeated_steps: u64,
    troubled_share: f64,
}

/// Says whether every comparison agreed.
pub fn verify(hardware: &Hardware) -> Result<bool> {
    let device = hardware.open()?;
    let mut sharings = vec![Sharing::Plain, Sharing::Never];
    if device.runs_tensor_kernels() {
        sharings.push(Sharing::Tensor);
    }
    let one_thread = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .map_err(Error::run)?;
    let (mut failures, mut repeated_steps) = (0, 0);
    for (name, mesh) in MESHES {
        for reconstruction in RECONSTRUCTIONS {
            let overrides = [
                format!("mesh={mesh}"),
                format!("scheme.reconstruction={reconstruction}"),
            ];
            let case = case::parse(
                &in_dimension(&name[..1]),
                "verify",
                Path::new(""),
                &overrides,
            )?;
            let mesh = mesh::load(&case.mesh)?;
            let expected =
                one_thread.install(|| outcome(&case, &mesh, &Device::cpu(), Sharing::Tensor))?;
            let mut verdict = String::from("same bits");
            for &sharing in &sharings {
                if outcome(&case, &mesh, &device, sharing)? != expected {
                    verdict = format!("DIFFERENT with table sharing {sharing:?}");
                    failures += 1;
                }
            }
            repeated_steps += expected.repeated_steps;
            let troubled = 100.0 * expected.troubled_share;
            print(format!(
                "{name:12} {reconstruction:12} {troubled:3.0}% troubled  {}  {verdict}",
                expected.state_hash
            ))?;
        }
    }

    let used = device.kernels_used();
    let can_run = |name: &&str| device.runs_tensor_kernels() || !name.starts_with("smooth_shared");
    let missed: Vec<_> = kernels::names()
        .filter(can_run)
        .filter(|name| !used.contains(name))
        .collect();
    if !missed.is_empty() || repeated_steps == 0 {
        return Err(Error::run(format!(
            "the cases left out kernels {missed:?} or never fell back to first order"
        )));
    }
    let verdict = if failures == 0 {
        "passed".into()
    } else {
        format!("FAILED {failures} comparisons")
    };
    print(format!(
        "{verdict}: {} kernels on {}, against one CPU thread",
        used.len(),
        device.name()
    ))?;
    if !device.is_gpu() {
        print("skipped: the comparison with a GPU")?;
    }
    Ok(failures == 0)
}

/// The case, with no velocity along the axes that the mesh lacks.
fn in_dimension(dimension: &str) -> String {
    CASE.replace("dimension = 3", &format!("dimension = {dimension}"))
}

fn outcome(case: &Case, mesh: &Mesh, device: &Device, sharing: Sharing) -> Result<Outcome> {
    let mut solver = Solver::with_sharing(case, mesh, device, sharing)?;
    solver.finish()?;
    let (clock, integrals) = (
        solver.clock(),
        solver.integrals()?.into_iter().map(|(_, value)| value),
    );
    Ok(Outcome {
        state_hash: solution(mesh, &solver)?.hash(),
        numbers: [clock.time, clock.dt]
            .into_iter()
            .chain(integrals)
            .map(f64::to_bits)
            .collect(),
        repeated_steps: clock.repeated_steps,
        troubled_share: solver.troubled_share()?,
    })
}
