//! Every kernel of this family.

use eider_core::parallel::GROUPS;
use eider_layout::basis::coefficient_count;

use crate::{TenoArguments, smooth, troubled as troubled_pass};

const fn tile_count(dimension: usize, order: usize) -> usize {
    coefficient_count(dimension, order - 1).div_ceil(GROUPS)
}

eider_core::kernels! {
    by_order {
        smooth_own(TenoArguments) =
            smooth::smooth_own::<f64, D, ORDER, { tile_count(D, ORDER) }>, smooth::own_table_shape(D, ORDER);
        smooth_own_single(TenoArguments) =
            smooth::smooth_own::<f32, D, ORDER, { tile_count(D, ORDER) }>,
            // With all 255, ptxas overreaches at order 6 and spills.
            smooth::own_table_shape(D, ORDER).with_registers(248);
        smooth_shared(TenoArguments) = smooth::smooth_shared::<D, ORDER, { tile_count(D, ORDER) }>, TeamShape::warps(4, 0);
        troubled(TenoArguments) = troubled_pass::troubled::<D, ORDER>, troubled_pass::troubled_shape(D, ORDER);
    }
}
