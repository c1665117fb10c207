//! Every kernel of this family.

use eider_core::parallel::{Kernel, Team, TeamShape};
use eider_core::sum::SUM_SHAPE;

use crate::averages::{self, AverageArguments};
use crate::boundary::ghosts::{self, GhostArguments};
use crate::boundary::hold::{self, HoldArguments};
use crate::boundary::points::{self, PrescribeArguments};
use crate::boundary::surface::{self, SurfaceArguments};
use crate::boundary::{self, checks, wall_model};
use crate::derived::{self, DerivedArguments};
use crate::eddies::{self, InletArguments, StirArguments};
use crate::face_flux::{self, FluxArguments};
use crate::flux::{Flux, with_fluxes};
use crate::gradients::{self as slopes, GradientArguments};
use crate::halo::{self, HaloArguments, TurnArguments};
use crate::implicit::blend::{self, BlendArguments};
use crate::implicit::{NewtonArguments, equations, iterate, jacobian};
use crate::initial::{self, InitialArguments};
use crate::integrals::{self, SumArguments};
use crate::least_mach::{self, MachArguments};
use crate::mixture::soret::{self, SoretArguments};
use crate::mixture::{self, split::SplitArguments, teno::SpeciesArguments};
use crate::multirate::{self, ReachArguments, TickArguments};
use crate::residual::{self, StoreArguments};
use crate::restore::{self as restoring, RestoreArguments};
use crate::sources::gravity::{self, BalanceArguments};
use crate::sources::mass_flux::{self, DriveArguments};
use crate::sources::prescribe::{self, SourceArguments};
use crate::steady::{self, RESIDUAL_SHAPE, ResidualArguments};
use crate::time_step::{self as step_size, StepArguments};
use crate::totals::{self, TotalArguments};
use crate::turbulence::closure;
use crate::turbulence::inflow::{self, StartArguments};
use crate::{Flow, scalars, update as stage, viscous_order};

const THREADS: TeamShape = TeamShape::THREADS.narrow();

macro_rules! interior_flux {
    ($($variant:ident $name:literal $file:ident,)*) => {
        eider_core::apart!(interior_flux, pub fn interior_flux(dimension: usize, flux: Flux) -> Kernel<FluxArguments> {
            match flux {
                $(Flux::$variant => {
                    #[inline(always)]
                    fn body<const D: usize>(arguments: &FluxArguments, team: Team) {
                        face_flux::interior_flux::<D>(arguments, Flux::$variant, team);
                    }
                    eider_core::kernels!(@dimensions dimension [1 2 3] concat!("interior_flux_", $name), FluxArguments, body::<D>,
                        TeamShape::THREADS.with_registers(flux_registers(D, Flux::$variant)))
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
        (3, Flux::Hybrid) => 128,
        (3, _) | (_, Flux::RotatedHll) => 168,
        (2, Flux::Hllc) => 96,
        _ => 128,
    }
}

eider_core::kernels! {
    once {
        judge_residual(ResidualArguments) = steady::judge_residual, THREADS;
        find_refunds(TotalArguments) = totals::find_refunds, THREADS;
        prescribe_boundaries(PrescribeArguments) = points::prescribe_boundaries, THREADS;
        find_driving_force(DriveArguments) = mass_flux::find_driving_force, THREADS;
        find_shortfall(DriveArguments) = mass_flux::find_shortfall, THREADS;
        find_soret_coefficients(SoretArguments) = soret::find_soret_coefficients, THREADS;
        resize_steps(NewtonArguments) = iterate::resize_steps, THREADS;
        set_least_mach(MachArguments) = least_mach::set_least_mach, THREADS;
        end_tick(TickArguments) = multirate::end_tick, THREADS;
        spread_tiers(ReachArguments) = multirate::spread_tiers, THREADS;
        pack_halo(HaloArguments) = halo::pack_halo, THREADS;
        unpack_halo(HaloArguments) = halo::unpack_halo, THREADS;
        turn_halo(TurnArguments) = halo::turn_halo, THREADS;
    }
    by_dimension {
        initial_state(InitialArguments) = initial::initial_state::<D>, THREADS;
        restore(RestoreArguments) = restoring::restore::<D>, THREADS;
        time_step(StepArguments) = step_size::time_step::<D>, THREADS.with_registers(if D == 3 { 128 } else { 64 });
        fill_ghosts(GhostArguments) = ghosts::fill_ghosts::<D>, THREADS;
        hold_to_walls(HoldArguments) = hold::hold_to_walls::<D>, THREADS;
        gradients(GradientArguments) = slopes::gradients::<D>, THREADS.with_registers(128);
        muscl(GradientArguments) = slopes::muscl::<D>, THREADS.with_registers(if D == 3 { 128 } else { 96 });
        muscl_with_gradients(GradientArguments) = slopes::muscl_with_gradients::<D>, THREADS.with_registers(if D == 3 { 168 } else { 128 });
        sum_residual(ResidualArguments) = steady::sum_residual::<D>, RESIDUAL_SHAPE;
        sum_losses(TotalArguments) = totals::sum_losses::<D>, RESIDUAL_SHAPE;
        refund_losses(TotalArguments) = totals::refund_losses::<D>, THREADS;
        check_boundaries(PrescribeArguments) = checks::check_boundaries::<D>, THREADS;
        special_flux(FluxArguments) = face_flux::special_flux::<D>, TeamShape::THREADS.with_registers(168);
        boundary_flux(FluxArguments) = boundary::flux::boundary_flux::<D>, THREADS;
        viscous_flux(GradientArguments) = viscous_order::interior::viscous_flux::<D>, TeamShape::THREADS.with_registers(if D == 3 { 255 } else { 168 });
        boundary_viscous_flux(GradientArguments) = viscous_order::boundary::boundary_viscous_flux::<D>, THREADS;
        layer_viscous_flux(GradientArguments) = viscous_order::layers::layer_viscous_flux::<D>, THREADS;
        update(Flow) = stage::update::<D, true>, THREADS.with_registers(80);
        general_update(Flow) = stage::update::<D, false>, THREADS;
        take_tick(TickArguments) = multirate::take_tick::<D>, THREADS;
        mix_wall_cells(GradientArguments) = wall_model::mix_wall_cells::<D>, THREADS;
        model_walls(Flow) = wall_model::model_walls::<D>, THREADS;
        prescribe_sources(SourceArguments) = prescribe::prescribe_sources::<D>, THREADS;
        find_face_errors(BalanceArguments) = gravity::find_face_errors::<D>, THREADS;
        correct_face_states(BalanceArguments) = gravity::correct_face_states::<D>, TeamShape::THREADS;
        find_imbalances(BalanceArguments) = gravity::find_imbalances::<D>, THREADS;
        sum_pushes(DriveArguments) = mass_flux::sum_pushes::<D>, RESIDUAL_SHAPE;
        sum_mass_flux(DriveArguments) = mass_flux::sum_mass_flux::<D>, SUM_SHAPE.narrow();
        restore_mass_flux(DriveArguments) = mass_flux::restore_mass_flux::<D>, THREADS;
        stir_cells(StirArguments) = eddies::stir_cells::<D>, THREADS;
        stir_inlet(InletArguments) = eddies::stir_inlet::<D>, THREADS;
        accumulate(AverageArguments) = averages::accumulate::<D>, THREADS;
        output_gradients(DerivedArguments) = derived::output_gradients::<D>, THREADS;
        add_soret_fluxes(SoretArguments) = soret::add_soret_fluxes::<D>, THREADS;
        store_residual(StoreArguments) = residual::store_residual::<D>, THREADS;
        scalar_slopes(GradientArguments) = scalars::slopes::scalar_slopes::<D>, THREADS;
        scalar_flux(Flow) = scalars::flux::scalar_flux::<D>, THREADS;
        species_slopes(GradientArguments) = mixture::slopes::species_slopes::<D>, THREADS.with_registers(168);
        species_teno(SpeciesArguments) = mixture::teno::species_teno::<D>, THREADS.with_registers(128);
        mixture_flux(FluxArguments) = mixture::flux::mixture_flux::<D>, THREADS.with_registers(168);
        mixture_boundary_flux(FluxArguments) = mixture::flux::mixture_boundary_flux::<D>, THREADS;
        mixture_update(Flow) = mixture::update::mixture_update::<D, true>, THREADS.with_registers(128);
        general_mixture_update(Flow) = mixture::update::mixture_update::<D, false>, THREADS.with_registers(168);
        fill_reactors(SplitArguments) = mixture::split::fill_reactors::<D>, THREADS;
        empty_reactors(SplitArguments) = mixture::split::empty_reactors::<D>, THREADS;
        start_turbulence(StartArguments) = inflow::start_turbulence::<D>, THREADS;
        close_turbulence(Flow) = closure::close_turbulence::<D>, THREADS;
        add_eddy_diffusion(Flow) = closure::add_eddy_diffusion::<D>, THREADS;
        blend_troubled(BlendArguments) = blend::blend_troubled::<D>, THREADS;
        note_fastest(MachArguments) = least_mach::note_fastest::<D>, THREADS;
        linearise(NewtonArguments) = equations::linearise::<D>, THREADS;
        assemble_jacobian(NewtonArguments) = jacobian::assemble_jacobian::<D>, THREADS;
        probe(NewtonArguments) = iterate::probe::<D>, THREADS;
        differentiate(NewtonArguments) = equations::differentiate::<D>, THREADS;
        try_direction(NewtonArguments) = iterate::try_direction::<D>, THREADS;
        assess(NewtonArguments) = equations::assess::<D>, THREADS;
        surface_values(SurfaceArguments) = surface::surface_values::<D>, THREADS;
        integrate(SumArguments) = integrals::integrate::<D>, SUM_SHAPE.narrow();
    }
    also (1..=3).flat_map(|dimension| Flux::BY_NAME.iter().map(move |&(_, flux)| interior_flux(dimension, flux).name));
}
