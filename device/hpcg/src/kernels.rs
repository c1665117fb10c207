//! Every kernel of this family.

use eider_core::parallel::TeamShape;

use crate::smoother::{FEW_SLOTS, MANY_SLOTS};
use crate::{matrix, problem, smoother, surface, vectors};

const THREADS: TeamShape = TeamShape::THREADS;

eider_core::kernels! {
    once {
        hpcg_prepare_rows(problem::ProblemArguments) = problem::prepare_rows, THREADS;
        hpcg_multiply_dia(matrix::ProductArguments) = matrix::multiply::<false>, matrix::SHAPE;
        hpcg_multiply_ell(matrix::ProductArguments) = matrix::multiply::<true>, matrix::SHAPE;
        hpcg_restrict_dia(matrix::TransferArguments) = matrix::restrict::<false>, matrix::SHAPE;
        hpcg_restrict_ell(matrix::TransferArguments) = matrix::restrict::<true>, matrix::SHAPE;
        hpcg_prolong(matrix::TransferArguments) = matrix::prolong, THREADS;
        hpcg_sweep_dia(smoother::SweepArguments) = smoother::sweep_colour::<false, FEW_SLOTS>, matrix::SHAPE.with_registers(32);
        hpcg_sweep_ell(smoother::SweepArguments) = smoother::sweep_colour::<true, FEW_SLOTS>, matrix::SHAPE.with_registers(32);
        hpcg_coarse_sweep_dia(smoother::SweepArguments) = smoother::sweep_colour::<false, MANY_SLOTS>, THREADS;
        hpcg_coarse_sweep_ell(smoother::SweepArguments) = smoother::sweep_colour::<true, MANY_SLOTS>, THREADS;
        hpcg_wavefront_dia(smoother::SweepArguments) = smoother::sweep_wavefront::<false>, THREADS;
        hpcg_wavefront_ell(smoother::SweepArguments) = smoother::sweep_wavefront::<true>, THREADS;
        hpcg_pack(surface::PackArguments) = surface::pack, THREADS;
        hpcg_surface(surface::SurfaceArguments) = surface::multiply_surface, THREADS;
        hpcg_dot(vectors::VectorArguments) = vectors::dot, vectors::SUM_SHAPE;
        hpcg_advance(vectors::VectorArguments) = vectors::advance, vectors::SUM_SHAPE;
        hpcg_turn(vectors::VectorArguments) = vectors::turn, THREADS;
        hpcg_start(vectors::VectorArguments) = vectors::start, THREADS;
        hpcg_gather(vectors::VectorArguments) = vectors::gather, THREADS;
        hpcg_conclude(vectors::VectorArguments) = vectors::conclude, THREADS;
    }
}
