//! Every kernel of this family.

use eider_core::parallel::TeamShape;

use crate::migration::{self, MigrationArguments};
use crate::queue::{self, QUEUE_SHAPE};
use crate::react::{self as integrator, COMPILED_SHAPE, REACT_SHAPE};
use crate::{ReactorArguments, settle};

const THREADS: TeamShape = TeamShape::THREADS;

eider_core::kernels! {
    once {
        queue_reactors(ReactorArguments) = queue::queue_reactors, QUEUE_SHAPE;
        react(ReactorArguments) = integrator::react::<true>, REACT_SHAPE;
        react_in_memory(ReactorArguments) = integrator::react::<false>, REACT_SHAPE;
        react_compiled(ReactorArguments) = integrator::react_compiled, COMPILED_SHAPE;
        settle_reactors(ReactorArguments) = settle::settle_reactors, THREADS;
        pack_reactors(MigrationArguments) = migration::pack_reactors, THREADS;
        unpack_reactors(MigrationArguments) = migration::unpack_reactors, THREADS;
    }
}
