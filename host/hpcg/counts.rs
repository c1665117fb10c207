//! What HPCG 3.1 counts for a set of iterations, whatever is really done, and where the time goes.

use serde::Serialize;

use super::Problem;
use super::problem::LEVELS;
use crate::backend::Timing;

/// A figure for each of HPCG's four kernels.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct ByKernel {
    pub ddot: f64,
    pub waxpby: f64,
    pub spmv: f64,
    pub mg: f64,
}

impl ByKernel {
    pub fn total(self) -> f64 {
        self.ddot + self.waxpby + self.spmv + self.mg
    }

    pub fn times(self, factor: f64) -> Self {
        Self {
            ddot: factor * self.ddot,
            waxpby: factor * self.waxpby,
            spmv: factor * self.spmv,
            mg: factor * self.mg,
        }
    }
}

pub fn flops(problem: &Problem, iterations: usize) -> ByKernel {
    let (iterations, entries) = (iterations as f64, |level| problem.extent(level).1);
    let cycle = 10.0 * (0..LEVELS - 1).map(entries).sum::<f64>() + 4.0 * entries(LEVELS - 1);
    let on_vectors = 2.0 * (3.0 * iterations + 1.0) * problem.extent(0).0;
    ByKernel {
        ddot: on_vectors,
        waxpby: on_vectors,
        spmv: 2.0 * (iterations + 1.0) * entries(0),
        mg: iterations * cycle,
    }
}

/// The bytes read, and those written. The model has a residual and a second sweep write a number
/// for each entry of the matrix.
pub fn traffic(problem: &Problem, iterations: usize) -> [f64; 2] {
    const NUMBER: f64 = 8.0;
    const ENTRY: f64 = 12.0;
    let (iterations, (rows, entries)) = (iterations as f64, problem.extent(0));
    let (passes, products) = (3.0 * iterations + 1.0, iterations + 1.0);
    let mut read = 4.0 * passes * rows * NUMBER + products * (entries * ENTRY + rows * NUMBER);
    let mut written = (passes * (1.0 + rows) + products * rows) * NUMBER;
    for level in 0..LEVELS {
        let ((rows, entries), above_coarsest) =
            (problem.extent(level), f64::from(level + 1 < LEVELS));
        let after_first_sweep = 3.0 * entries * ENTRY + 2.0 * rows * NUMBER;
        read += iterations
            * (2.0 * entries * ENTRY + rows * NUMBER + above_coarsest * after_first_sweep);
        written += iterations * (rows + above_coarsest * 2.0 * entries) * NUMBER;
    }
    [read, written]
}

/// The share of an iteration's time that each kernel takes, and that of the dot products' reductions
/// over ranks, from its launches in order.
pub fn shares_of_time(timings: &[Timing]) -> (ByKernel, f64) {
    let (mut seconds, mut reductions, mut last) = (ByKernel::default(), 0.0, "");
    let cycle = timings
        .iter()
        .take_while(|timing| timing.name != "hpcg_dot")
        .count();
    for (index, timing) in timings.iter().enumerate() {
        let time = timing.time.as_secs_f64();
        let is_reduction = timing.name == "exchange" && last == "hpcg_gather";
        reductions += if is_reduction { time } else { 0.0 };
        *match timing.name {
            _ if index < cycle => &mut seconds.mg,
            "hpcg_dot" | "hpcg_gather" | "hpcg_conclude" => &mut seconds.ddot,
            _ if is_reduction => &mut seconds.ddot,
            "hpcg_turn" | "hpcg_advance" => &mut seconds.waxpby,
            _ => &mut seconds.spmv,
        } += time;
        last = timing.name;
    }
    (
        seconds.times(1.0 / seconds.total()),
        reductions / seconds.total(),
    )
}
