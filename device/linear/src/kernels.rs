//! Every kernel of this family.

use crate::krylov::{self, KrylovArguments, VECTOR_SHAPE};
use crate::lines::{self, BUNDLE_SHAPE, LineArguments};
use crate::transfer::{self as transfers, TRANSFER_SHAPE, TransferArguments};

eider_core::kernels! {
    once {
        transfer(TransferArguments) = transfers::transfer, TRANSFER_SHAPE;
        normalise(KrylovArguments) = krylov::normalise, VECTOR_SHAPE;
        keep_direction(KrylovArguments) = krylov::keep_direction, VECTOR_SHAPE;
        weigh(KrylovArguments) = krylov::weigh, VECTOR_SHAPE;
        project(KrylovArguments) = krylov::project, VECTOR_SHAPE;
        orthogonalise(KrylovArguments) = krylov::orthogonalise, VECTOR_SHAPE;
        combine_directions(KrylovArguments) = krylov::combine_directions, VECTOR_SHAPE;
    }
    by_dimension {
        factor_lines(LineArguments) = lines::factor_lines::<{ D + 2 }>, BUNDLE_SHAPE;
        relax_lines(LineArguments) = lines::relax_lines::<{ D + 2 }>, BUNDLE_SHAPE;
    }
}
