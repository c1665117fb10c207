//! Every kernel of this family.

use eider_core::parallel::{TeamShape, View};

use crate::step::{self, ClockArguments};
use crate::{limits, rounding};

const THREADS: TeamShape = TeamShape::THREADS;

eider_core::kernels! {
    once {
        begin_step(ClockArguments) = step::begin_step, THREADS;
        end_step(ClockArguments) = step::end_step, THREADS;
        stream([View<f64>; 2]) = limits::stream, THREADS;
        multiply_add(View<f64>) = limits::multiply_add, THREADS;
        invert_and_root([View<f64>; 3]) = rounding::invert_and_root, THREADS;
    }
}
