//! Every kernel of this family.

use eider_core::parallel::View;

use crate::fit::{self, FitArguments};
use crate::keys::{self, KeyArguments};
use crate::moments::{self, MomentArguments};
use crate::pack::{self, CopyJob, FragmentJob, PickJob};
use crate::stencils::{self, NumberArguments, StencilArguments};

eider_core::kernels! {
    once {
        make_keys(KeyArguments) = keys::make_keys, keys::SHAPE;
        fit_tables(FitArguments) = fit::fit_tables, fit::SHAPE;
        copy_tables(View<CopyJob>) = pack::copy_tables, pack::COPY_SHAPE;
        copy_picks(View<PickJob>) = pack::copy_picks, pack::SHAPE;
        write_fragments(View<FragmentJob>) = pack::write_fragments, pack::SHAPE;
        write_stencils(StencilArguments) = stencils::write_stencils, pack::SHAPE;
        number_stencils(NumberArguments) = stencils::number_stencils, stencils::NUMBERING_SHAPE;
    }
    by_dimension {
        integrate_moments(MomentArguments) = moments::integrate_moments::<D>, moments::SHAPE;
    }
}
