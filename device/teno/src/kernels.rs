//! Every kernel of this family.

use eider_core::parallel::GROUPS;
use eider_layout::basis::coefficient_count;

use crate::{TenoArguments, smooth, troubled as troubled_pass};

const fn tile_count(dimension: usize, order: usize) -> usize {
    coefficient_count(dimension, order - 1).div_ceil(GROUPS)
}

/// The fewest that spill nothing.
const fn shared_registers(dimension: usize, order: usize) -> usize {
    match (dimension, order) {
        (3, 6) => 255,
        (3, 5) => 168,
        (3, _) | (2, 6) => 128,
        _ => 96,
    }
}

eider_core::kernels! {
    by_order {
        smooth_own(TenoArguments) =
            smooth::smooth_own::<f64, D, ORDER, { tile_count(D, ORDER) }>, smooth::own_table_shape(D, ORDER);
        smooth_own_single(TenoArguments) =
            smooth::smooth_own::<f32, D, ORDER, { tile_count(D, ORDER) }>,
            smooth::own_table_shape(D, ORDER);
        smooth_shared(TenoArguments) = smooth::smooth_shared::<D, ORDER, { tile_count(D, ORDER) }>,
            TeamShape::warps(4, 0).with_registers(shared_registers(D, ORDER));
        troubled(TenoArguments) = troubled_pass::troubled::<D, ORDER>, troubled_pass::troubled_shape(D, ORDER);
    }
}
