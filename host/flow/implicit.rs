//! The arrays and programs of an implicit step, which [`Newton`](super::newton::Newton) drives.

use eider_core::clock::{Stage, StageCoefficients};
use eider_core::math::length;
use eider_core::parallel::Kernel;
use eider_flow::implicit::{Control, NewtonArguments};
use eider_flow::{Flow, kernels};

use super::fields::{COURANTS, PRESSURE_RATIOS};
use super::launch::{StageArguments, launch};
use super::residual::Sink;
use super::setup::Setup;
use crate::backend::{Arguments, Program, Slice, Work, arguments};
use crate::case::Case;
use crate::error::Result;
use crate::linear::{Coupling, Gmres, Multigrid, Pattern, Unknowns, Vectors};
use crate::mesh::{Mesh, Side};

/// Rates, values, scales, residuals, inertias, what a trial took, and what a stage knows.
const OWN_VECTORS: usize = 7;

fn unknowns(case: &Case, dimension: usize) -> Unknowns {
    Unknowns {
        dimension,
        separate: case.species().len() + case.scalars.len(),
    }
}

/// Beyond the flow's fields.
pub fn bytes_per_cell(case: &Case, dimension: usize, faces: usize) -> usize {
    let unknowns = unknowns(case, dimension);
    let vectors = (OWN_VECTORS + Gmres::VECTORS) * unknowns.count() * size_of::<f64>();
    usize::from(case.is_implicit()) * (vectors + Multigrid::bytes_per_row(unknowns, 1 + faces))
}

pub struct Programs {
    pub control: Slice<Control>,
    pub rates: Slice<f64>,
    /// That of [`NewtonArguments`], on this rank.
    pub fastest: Slice<u64>,
    pub vectors: Vectors,
    pub gmres: Gmres,
    /// Finds the rates at the step's start, sizes the step, and judges a steady run.
    pub begin: Box<dyn Program>,
    /// Each takes the state whose rates were found last as the one to change: the step's start, or a trial.
    pub linearise_start: Box<dyn Program>,
    pub linearise_trial: Box<dyn Program>,
    /// Makes the preconditioner for a steady step's start, or in time for a trial.
    pub factor: Box<dyn Program>,
    /// Moves the spare level of states along the direction, and leaves what that lacks as the product.
    pub trial: Box<dyn Program>,
    /// Keeps the last trial.
    pub finish: Box<dyn Program>,
}

impl Programs {
    /// Collective.
    pub fn new(setup: &Setup, mesh: &Mesh) -> Result<Self> {
        let (device, residual, case) = (&setup.device, &setup.residual, &setup.residual.case);
        let (dimension, owned, is_steady) =
            (setup.dimension, mesh.owned, case.time.steady.is_some());
        let length = owned * residual.equations();
        let (vectors, control, rates) = (
            Vectors::new(length, device)?,
            device.zeroed(1)?,
            device.zeroed(length)?,
        );
        let multigrid = Multigrid::new(
            pattern(setup, mesh),
            unknowns(case, dimension),
            &vectors,
            device,
        )?;
        let fastest = device.zeroed(1)?;
        let arguments = arguments!(NewtonArguments {
            flow: setup.first.flow,
            control,
            rates,
            widths: residual.reconstruction.widths,
            courants: setup.fields.array(COURANTS),
            values: device.zeroed(length)?,
            scales: device.zeroed(length)?,
            residuals: device.zeroed(length)?,
            known: device.zeroed(if is_steady { 0 } else { length })?,
            inertias: device.zeroed(length)?,
            weights: vectors.weights,
            direction: vectors.direction,
            direction_size: vectors.direction_size(),
            taken: device.zeroed(length)?,
            allowed: device.zeroed(owned)?,
            product: vectors.product,
            matrix: multigrid.matrix,
            keeps_contacts: case.scheme.flux.keeps_contacts(),
            fastest,
        });
        let each = |kernel: Kernel<NewtonArguments>, flow: &Arguments<Flow>| -> Work {
            launch(
                "update",
                kernel,
                &arguments!(NewtonArguments {
                    flow: *flow,
                    ..arguments
                }),
                owned,
            )
            .into()
        };

        // The host sets the clock's step to that of each stage.
        let at_end = StageCoefficients {
            weight: 1.0,
            time: 1.0,
        };
        let (start, trial, sink) = (
            &setup.first,
            &setup.first.at(Stage::Last, at_end),
            &Sink::Store(rates.clone()),
        );
        // The ratios are in single precision, so they would jump within a probe.
        let spare_ratios = Some(device.zeroed(setup.fields.stride(PRESSURE_RATIOS))?);
        let probe = &StageArguments {
            spare_ratios,
            ..setup.first.at(Stage::Middle, at_end)
        };
        let evaluate = |before, at: &StageArguments, after| {
            let mut work = vec![each(before, &at.flow)];
            work.extend(residual.work(at, sink));
            work.push(each(after, &at.flow));
            work
        };
        let operator = evaluate(
            kernels::probe(dimension),
            probe,
            kernels::differentiate(dimension),
        );
        let gmres = Gmres::new(&vectors, multigrid.cycle(), operator, device)?;

        let mut factor = vec![each(
            kernels::assemble_jacobian(dimension),
            if is_steady { &start.flow } else { &trial.flow },
        )];
        factor.extend(multigrid.factor());
        let mut finish =
            Vec::from_iter(is_steady.then(|| each(kernels::resize_steps(), &start.flow)));
        finish.extend(setup.finish_step());
        device.world().in_lockstep(|| {
            Ok(Self {
                begin: device.prepare(setup.first_stage(start, sink))?,
                linearise_start: device
                    .prepare([each(kernels::linearise(dimension), &start.flow)])?,
                linearise_trial: device
                    .prepare([each(kernels::linearise(dimension), &trial.flow)])?,
                factor: device.prepare(factor)?,
                trial: device.prepare(evaluate(
                    kernels::try_direction(dimension),
                    trial,
                    kernels::assess(dimension),
                ))?,
                finish: device.prepare(finish)?,
                fastest,
                control,
                rates,
                vectors,
                gmres,
            })
        })
    }
}

/// A row for each slot, with its faces in the kernels' order. A face's area stands for its coupling.
/// That across the seam of a sector is left to GMRES.
fn pattern(setup: &Setup, mesh: &Mesh) -> Pattern {
    let (blocks_per_row, numbering) = (1 + setup.most_faces, &setup.numbering);
    let mut couplings = vec![Coupling::NONE; blocks_per_row * mesh.owned];
    for (row, &cell) in couplings.chunks_mut(blocks_per_row).zip(&numbering.cells) {
        row[0] = Coupling::new(mesh.global_ids[cell as usize], 0.0);
        for (number, face) in mesh.faces_of(cell as usize).enumerate() {
            let (face, own) = (
                mesh.faces[face as usize],
                Side {
                    cell,
                    face: number as u8,
                },
            );
            if let Some(other) = face
                .sides()
                .find(|&side| side != own && mesh.source_of(side.cell as usize).0 == 0)
            {
                let area = length(mesh.face_geometry(face.left).area);
                row[1 + numbering.face_rank(mesh, own)] =
                    Coupling::new(mesh.global_ids[other.cell as usize], area as f32);
            }
        }
    }
    Pattern {
        blocks_per_row,
        couplings,
    }
}
