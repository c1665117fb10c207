//! Quick rows of the table in docs/validation.md: a smooth wave converges at the design order.

use crate::support::case::Case;
use crate::support::check_all;

/// The wave must cross a few cells, or a jittered mesh shows only its truncation error.
const END: f64 = 0.1;

struct Row {
    dimension: usize,
    shape: &'static str,
    sizes: [usize; 2],
    /// Enough that the error in time does not show.
    steps: u32,
}

impl Row {
    fn error(&self, size: usize, jitter: f64, order: u32) -> f64 {
        let (cells, shape) = (vec![size; self.dimension], self.shape);
        let mesh = format!("cells = {cells:?}, upper = 1, shape = '{shape}', jitter = {jitter}");
        let mut case = Case::example("wave")
            .table("mesh", mesh)
            .periodic(0..self.dimension)
            .reconstruction(format!("teno{order}"));
        for (axis, (name, speed)) in [("u", 1.2), ("v", 0.8), ("w", 0.5)].into_iter().enumerate() {
            let speed = if axis < self.dimension { speed } else { 0.0 };
            case = case.set(&format!("define.{name}"), speed);
        }
        let exact = case
            .clone()
            .set("define.head_start", END)
            .set("time.steps", 0)
            .run();
        let time = format!("end = {END}, dt = {}", END / f64::from(self.steps));
        let found = case.table("time", time).run();
        found
            .solution()
            .l1_error("rho", &exact.solution().field("rho"))
    }

    fn check(&self, orders: impl Iterator<Item = u32>) {
        let allowance = if self.dimension == 3 { 0.5 } else { 0.25 };
        let runs = orders.flat_map(|order| [(order, 0.0), (order, 0.15)]);
        check_all(runs, |(order, jitter)| {
            let [coarse, fine] = self.sizes.map(|size| self.error(size, jitter, order));
            let measured = (coarse / fine).log(self.sizes[1] as f64 / self.sizes[0] as f64);
            assert!(
                measured >= f64::from(order) - allowance,
                "TENO{order} has order {measured:.2} with jitter {jitter}: {coarse:e}, {fine:e}"
            );
        });
    }
}

#[test]
fn lines() {
    Row {
        dimension: 1,
        shape: "line",
        sizes: [24, 48],
        steps: 200,
    }
    .check(3..=6);
}

#[test]
fn quadrilaterals_and_triangles() {
    Row {
        dimension: 2,
        shape: "mixed",
        sizes: [16, 28],
        steps: 80,
    }
    .check(3..=6);
}

#[test]
#[ignore = "long: `make long-tests` runs it"]
fn hexahedra() {
    Row {
        dimension: 3,
        shape: "hex",
        sizes: [12, 16],
        steps: 24,
    }
    .check(4..=5);
}

#[test]
#[ignore = "long: `make long-tests` runs it"]
fn solids_of_every_shape() {
    Row {
        dimension: 3,
        shape: "mixed",
        sizes: [9, 12],
        steps: 24,
    }
    .check(5..=5);
}
