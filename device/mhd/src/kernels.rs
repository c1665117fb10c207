//! Every kernel of this family.

use eider_core::parallel::{Team, TeamShape};
use eider_core::sum::SUM_SHAPE;

use crate::levels::{TEAM_EACH, ghosts as links, parcels, regrid, roughness, seams};
use crate::riemann::Solver;
use crate::storage::Block;
use crate::{
    cells, fallback, ghosts as rim, passes, shocks, sources, stage as march, step_size as courant,
    tiles,
};

const THREADS: TeamShape = TeamShape::THREADS;
const NARROW: TeamShape = THREADS.narrow();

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

eider_core::kernels! {
    once {
        mhd_hlld(march::StageArguments) = mhd_stage::<0, true>, march::shape(Solver::Hlld);
        mhd_hlld_special(march::StageArguments) = mhd_stage::<0, false>, march::shape(Solver::Hlld);
        mhd_hlle(march::StageArguments) = mhd_stage::<1, true>, march::shape(Solver::Hlle);
        mhd_hlle_special(march::StageArguments) = mhd_stage::<1, false>, march::shape(Solver::Hlle);
        mhd_roe(march::StageArguments) = mhd_stage::<2, true>, march::shape(Solver::Roe);
        mhd_roe_special(march::StageArguments) = mhd_stage::<2, false>, march::shape(Solver::Roe);
        mhd_march(passes::PassArguments) = passes::march, passes::MARCH_SHAPE;
        mhd_fluxes(passes::PassArguments) = passes::find_fluxes, THREADS.with_registers(168);
        mhd_edges(passes::PassArguments) = passes::find_edges, THREADS;
        mhd_update(passes::PassArguments) = passes::update, THREADS.with_registers(128);
        mhd_link_ghosts(links::LinkArguments) = links::link_ghosts, NARROW.with_registers(128);
        mhd_prolong_ghosts(links::LinkArguments) = links::prolong_ghosts, NARROW;
        mhd_add_poynting_fluxes(seams::SeamArguments) = seams::add_poynting_fluxes, TEAM_EACH;
        mhd_correct_seams(seams::SeamArguments) = seams::correct_seams, TEAM_EACH;
        mhd_move_parcels(parcels::ParcelArguments) = parcels::move_parcels, TEAM_EACH;
        mhd_find_largest(roughness::RoughnessArguments) = roughness::find_largest, TEAM_EACH;
        mhd_judge_roughness(roughness::RoughnessArguments) = roughness::judge_roughness, TEAM_EACH;
        mhd_split_blocks(regrid::RegridArguments) = regrid::split_blocks, TEAM_EACH;
        mhd_merge_blocks(regrid::RegridArguments) = regrid::merge_blocks, TEAM_EACH;
        mhd_evaluate_body(sources::BodyArguments) = sources::evaluate_body, NARROW;
        mhd_sum_mass_flux(sources::DriveArguments) = sources::sum_mass_flux, SUM_SHAPE.narrow();
        mhd_find_shortfall(sources::DriveArguments) = sources::find_shortfall, NARROW;
        mhd_restore_mass_flux(sources::DriveArguments) = sources::restore_mass_flux, NARROW;
        mhd_copy_ghosts(rim::CopyArguments) = rim::copy_ghosts, THREADS;
        mhd_pack_ghosts(rim::CopyArguments) = rim::pack_ghosts, THREADS;
        mhd_prescribe_ghosts(rim::PrescribeArguments) = rim::prescribe_ghosts, NARROW;
        mhd_initial_state(cells::InitialArguments) = cells::initial_state, NARROW;
        mhd_restore(Block) = cells::restore, THREADS;
        mhd_time_step(Block) = courant::time_step, THREADS;
        mhd_judge_fixed_step(Block) = courant::judge_fixed_step, THREADS;
        mhd_choose_damping(Block) = shocks::choose_damping, THREADS.with_registers(48);
        mhd_sort_tiles(march::StageArguments) = tiles::sort_tiles, tiles::SORTING_SHAPE;
        mhd_count_floors(Block) = fallback::count_floors, THREADS;
        mhd_integrate(cells::SumArguments) = cells::integrate, SUM_SHAPE;
    }
}
