//! Every kernel, in each dimension and order that it is compiled for.

use crate::chemistry::migration::{self, MigrationArguments};
use crate::chemistry::queue::{self, QUEUE_SHAPE};
use crate::chemistry::react::{self as integrator, REACT_SHAPE};
use crate::chemistry::{ReactorArguments, settle};
use crate::clock::{self, ClockArguments};
use crate::flow::boundary_checks;
use crate::flow::boundary_flux as boundary_faces;
use crate::flow::face_flux::{self, FluxArguments};
use crate::flow::flux::{Flux, with_fluxes};
use crate::flow::ghosts::{self, GhostArguments};
use crate::flow::gradients::{self as slopes, GradientArguments};
use crate::flow::halo::{self, HaloArguments};
use crate::flow::initial::{self, InitialArguments, PrescribeArguments};
use crate::flow::integrals::{self, INTEGRATE_SHAPE, SumArguments};
use crate::flow::mixture::{self, split::SplitArguments};
use crate::flow::steady::{self, RESIDUAL_SHAPE, ResidualArguments};
use crate::flow::storage::Flow;
use crate::flow::time_step as step_size;
use crate::flow::totals::{self, TotalArguments};
use crate::flow::update as stage;
use crate::hpcg::{matrix, problem, smoother, surface, vectors};
use crate::limits;
use crate::mhd::riemann::Solver;
use crate::mhd::{
    cells, fallback, ghosts as rim, shocks, stage as march, step_size as courant, storage::Block,
    tiles,
};
use crate::parallel::{GROUPS, Kernel, Team, TeamShape, View, instance};
use crate::teno::basis::coefficient_count;
use crate::teno::setup::fit::{self, FitArguments};
use crate::teno::setup::keys::{self, KeyArguments};
use crate::teno::setup::moments::{self, MomentArguments};
use crate::teno::setup::pack::{self, CopyJob, FragmentJob, PickJob};
use crate::teno::setup::stencils::{self, NumberArguments, StencilArguments};
use crate::teno::{TenoArguments, smooth, troubled as troubled_pass};

/// Gives a function a module of its own. Modules are compiled side by side, and an incremental
/// build redoes only those that changed.
macro_rules! apart {
    ($name:ident, $function:item) => {
        mod $name {
            use super::*;
            $function
        }
        pub use $name::$name;
    };
}

/// Declares a function that returns each kernel's instance, and `names`, which lists them all.
/// A row's body and shape may use the constants `D` and `ORDER`.
macro_rules! kernels {
    (
        once { $($plain:ident($plain_arguments:ty) = $plain_body:expr, $plain_shape:expr;)* }
        by_dimension { $($spatial:ident($spatial_arguments:ty) = $spatial_body:expr, $spatial_shape:expr;)* }
        by_order { $($ordered:ident($ordered_arguments:ty) = $ordered_body:expr, $ordered_shape:expr;)* }
    ) => {
        $(apart!($plain, pub fn $plain() -> Kernel<$plain_arguments> {
            instance!(stringify!($plain), $plain_arguments, $plain_body, $plain_shape)
        });)*

        $(apart!($spatial, pub fn $spatial(dimension: usize) -> Kernel<$spatial_arguments> {
            kernels!(@dimensions dimension [1 2 3] stringify!($spatial), $spatial_arguments, $spatial_body, $spatial_shape)
        });)*

        $(apart!($ordered, pub fn $ordered(dimension: usize, order: usize) -> Kernel<$ordered_arguments> {
            kernels!(@orders (dimension, order) [1 3, 1 4, 1 5, 1 6, 2 3, 2 4, 2 5, 2 6, 3 3, 3 4, 3 5, 3 6]
                $ordered($ordered_arguments) = $ordered_body, $ordered_shape)
        });)*

        /// The name of every instance.
        pub fn names() -> impl Iterator<Item = &'static str> {
            let ordered = |dimension| (3..=6).flat_map(move |order| [$($ordered(dimension, order).name),*]);
            let fluxes = |dimension| Flux::BY_NAME.iter().map(move |&(_, flux)| interior_flux(dimension, flux).name);
            let spatial = move |dimension| {
                [$($spatial(dimension).name),*].into_iter().chain(ordered(dimension)).chain(fluxes(dimension))
            };
            [$($plain().name),*].into_iter().chain((1..=3).flat_map(spatial))
        }
    };
    (@dimensions $chosen:ident [$($dimension:literal)*] $name:expr, $arguments:ty, $body:expr, $shape:expr) => {
        match $chosen {
            $($dimension => {
                const D: usize = $dimension;
                instance!(concat!($name, "_", $dimension, "d"), $arguments, $body, $shape)
            })*
            _ => unreachable!("meshes have one to three dimensions"),
        }
    };
    (@orders $chosen:tt [$($dimension:literal $order:literal),*] $name:ident($arguments:ty) = $body:expr, $shape:expr) => {
        match $chosen {
            $(($dimension, $order) => {
                const D: usize = $dimension;
                const ORDER: usize = $order;
                instance!(concat!(stringify!($name), "_", $dimension, "d_order", $order), $arguments, $body, $shape)
            })*
            _ => unreachable!("TENO has orders 3 to 6"),
        }
    };
}

macro_rules! interior_flux {
    ($($variant:ident $name:literal $file:ident,)*) => {
        apart!(interior_flux, pub fn interior_flux(dimension: usize, flux: Flux) -> Kernel<FluxArguments> {
            match flux {
                $(Flux::$variant => {
                    #[inline(always)]
                    fn body<const D: usize>(arguments: &FluxArguments, team: Team) {
                        face_flux::interior_flux::<D>(arguments, Flux::$variant, team);
                    }
                    kernels!(@dimensions dimension [1 2 3] concat!("interior_flux_", $name), FluxArguments, body::<D>,
                        THREADS.with_registers(flux_registers(D, Flux::$variant)))
                })*
            }
        });
    };
}
with_fluxes!(interior_flux);

/// The fewest that spill nothing. In 3D, more threads at once would evict the face states that
/// neighbours share on an irregular mesh.
const fn flux_registers(dimension: usize, flux: Flux) -> usize {
    match (dimension, flux) {
        (3, Flux::RotatedHll) => 255,
        (3, _) | (_, Flux::RotatedHll) => 168,
        (2, Flux::Hllc) => 96,
        _ => 128,
    }
}

/// The solver is given by its place in [`Solver::BY_NAME`].
#[inline(always)]
fn mhd_stage<const SOLVER: usize, const IS_PLAIN: bool>(
    arguments: &march::StageArguments,
    team: Team,
) {
    march::stage(
        arguments,
        const { Solver::BY_NAME[SOLVER].1 },
        IS_PLAIN,
        team,
    );
}

const THREADS: TeamShape = TeamShape::THREADS;

const fn tile_count(dimension: usize, order: usize) -> usize {
    coefficient_count(dimension, order - 1).div_ceil(GROUPS)
}

kernels! {
    once {
        queue_reactors(ReactorArguments) = queue::queue_reactors, QUEUE_SHAPE;
        react(ReactorArguments) = integrator::react::<true>, REACT_SHAPE;
        react_in_memory(ReactorArguments) = integrator::react::<false>, REACT_SHAPE;
        settle_reactors(ReactorArguments) = settle::settle_reactors, THREADS;
        pack_reactors(MigrationArguments) = migration::pack_reactors, THREADS;
        unpack_reactors(MigrationArguments) = migration::unpack_reactors, THREADS;
        begin_step(ClockArguments) = clock::begin_step, THREADS;
        end_step(ClockArguments) = clock::end_step, THREADS;
        judge_residual(ResidualArguments) = steady::judge_residual, THREADS;
        find_refunds(TotalArguments) = totals::find_refunds, THREADS;
        prescribe_boundaries(PrescribeArguments) = initial::prescribe_boundaries, THREADS;
        stream([View<f64>; 2]) = limits::stream, THREADS;
        multiply_add(View<f64>) = limits::multiply_add, THREADS;
        mhd_hlld(march::StageArguments) = mhd_stage::<0, true>, march::SHAPE;
        mhd_hlld_special(march::StageArguments) = mhd_stage::<0, false>, march::SHAPE;
        mhd_hlle(march::StageArguments) = mhd_stage::<1, true>, march::SHAPE;
        mhd_hlle_special(march::StageArguments) = mhd_stage::<1, false>, march::SHAPE;
        mhd_roe(march::StageArguments) = mhd_stage::<2, true>, march::SHAPE;
        mhd_roe_special(march::StageArguments) = mhd_stage::<2, false>, march::SHAPE;
        mhd_copy_ghosts(rim::CopyArguments) = rim::copy_ghosts, THREADS;
        mhd_pack_ghosts(rim::CopyArguments) = rim::pack_ghosts, THREADS;
        mhd_prescribe_ghosts(rim::PrescribeArguments) = rim::prescribe_ghosts, THREADS;
        mhd_initial_state(cells::InitialArguments) = cells::initial_state, THREADS;
        mhd_restore(Block) = cells::restore, THREADS;
        mhd_time_step(Block) = courant::time_step, THREADS;
        mhd_judge_fixed_step(Block) = courant::judge_fixed_step, THREADS;
        mhd_choose_damping(Block) = shocks::choose_damping, THREADS.with_registers(48);
        mhd_sort_tiles(march::StageArguments) = tiles::sort_tiles, tiles::SORTING_SHAPE;
        mhd_count_floors(Block) = fallback::count_floors, THREADS;
        mhd_integrate(cells::SumArguments) = cells::integrate, INTEGRATE_SHAPE;
        hpcg_prepare_rows(problem::ProblemArguments) = problem::prepare_rows, THREADS;
        hpcg_multiply_dia(matrix::ProductArguments) = matrix::multiply::<false>, matrix::SHAPE;
        hpcg_multiply_ell(matrix::ProductArguments) = matrix::multiply::<true>, matrix::SHAPE;
        hpcg_restrict_dia(matrix::TransferArguments) = matrix::restrict::<false>, matrix::SHAPE;
        hpcg_restrict_ell(matrix::TransferArguments) = matrix::restrict::<true>, matrix::SHAPE;
        hpcg_prolong(matrix::TransferArguments) = matrix::prolong, THREADS;
        hpcg_sweep_dia(smoother::SweepArguments) = smoother::sweep_colour::<false>, matrix::SHAPE.with_registers(32);
        hpcg_sweep_ell(smoother::SweepArguments) = smoother::sweep_colour::<true>, matrix::SHAPE.with_registers(32);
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
        make_keys(KeyArguments) = keys::make_keys, keys::SHAPE;
        fit_tables(FitArguments) = fit::fit_tables, fit::SHAPE;
        copy_tables(View<CopyJob>) = pack::copy_tables, pack::SHAPE;
        copy_picks(View<PickJob>) = pack::copy_picks, pack::SHAPE;
        write_fragments(View<FragmentJob>) = pack::write_fragments, pack::SHAPE;
        write_stencils(StencilArguments) = stencils::write_stencils, pack::SHAPE;
        number_stencils(NumberArguments) = stencils::number_stencils, stencils::NUMBERING_SHAPE;
    }
    by_dimension {
        integrate_moments(MomentArguments) = moments::integrate_moments::<D>, moments::SHAPE;
        initial_state(InitialArguments) = initial::initial_state::<D>, THREADS;
        time_step(Flow) = step_size::time_step::<D>, THREADS.with_registers(if D == 3 { 255 } else { 40 });
        pack_halo(HaloArguments) = halo::pack_halo::<D>, THREADS;
        unpack_halo(HaloArguments) = halo::unpack_halo::<D>, THREADS;
        fill_ghosts(GhostArguments) = ghosts::fill_ghosts::<D>, THREADS;
        gradients(GradientArguments) = slopes::gradients::<D>, THREADS.with_registers(128);
        muscl(GradientArguments) = slopes::muscl::<D>, THREADS.with_registers(if D == 3 { 128 } else { 96 });
        muscl_with_gradients(GradientArguments) = slopes::muscl_with_gradients::<D>, THREADS.with_registers(if D == 3 { 168 } else { 128 });
        sum_residual(ResidualArguments) = steady::sum_residual::<D>, RESIDUAL_SHAPE;
        sum_losses(TotalArguments) = totals::sum_losses::<D>, RESIDUAL_SHAPE;
        refund_losses(TotalArguments) = totals::refund_losses::<D>, THREADS;
        check_boundaries(PrescribeArguments) = boundary_checks::check_boundaries::<D>, THREADS;
        special_flux(FluxArguments) = face_flux::special_flux::<D>, THREADS.with_registers(168);
        boundary_flux(FluxArguments) = boundary_faces::boundary_flux::<D>, THREADS;
        update(Flow) = stage::update::<D>, THREADS;
        species_slopes(GradientArguments) = mixture::slopes::species_slopes::<D>, THREADS.with_registers(168);
        species_teno(TenoArguments) = mixture::teno::species_teno::<D>, THREADS.with_registers(128);
        mixture_flux(FluxArguments) = mixture::flux::mixture_flux::<D>, THREADS;
        mixture_boundary_flux(FluxArguments) = mixture::flux::mixture_boundary_flux::<D>, THREADS;
        mixture_update(Flow) = mixture::update::mixture_update::<D>, THREADS.with_registers(128);
        fill_reactors(SplitArguments) = mixture::split::fill_reactors::<D>, THREADS;
        empty_reactors(SplitArguments) = mixture::split::empty_reactors::<D>, THREADS;
        integrate(SumArguments) = integrals::integrate::<D>, INTEGRATE_SHAPE;
    }
    by_order {
        smooth_own(TenoArguments) =
            smooth::smooth_own::<f64, D, ORDER, { tile_count(D, ORDER) }>, smooth::own_table_shape(D, ORDER);
        smooth_own_single(TenoArguments) =
            smooth::smooth_own::<f32, D, ORDER, { tile_count(D, ORDER) }>, smooth::own_table_shape(D, ORDER);
        smooth_shared(TenoArguments) = smooth::smooth_shared::<D, ORDER, { tile_count(D, ORDER) }>, TeamShape::warps(4, 0);
        troubled(TenoArguments) = troubled_pass::troubled::<D, ORDER>, troubled_pass::troubled_shape(D, ORDER);
    }
}
