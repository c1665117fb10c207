//! Every kernel of this family.

use eider_core::parallel::{Team, TeamShape};
use eider_core::sum::SUM_SHAPE;

use crate::riemann::Solver;
use crate::storage::Block;
use crate::{cells, fallback, ghosts as rim, shocks, stage as march, step_size as courant, tiles};

const THREADS: TeamShape = TeamShape::THREADS;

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
        mhd_integrate(cells::SumArguments) = cells::integrate, SUM_SHAPE;
    }
}
