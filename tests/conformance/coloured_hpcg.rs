//! HPCG's solver at its plainest, with the points swept in any order of eight colours.

const LEVELS: u32 = 4;

/// Where a level's points are in its vectors, x fastest.
#[derive(Clone, Copy)]
struct Cube(usize);

impl Cube {
    fn point(self, row: usize) -> [usize; 3] {
        [row % self.0, row / self.0 % self.0, row / self.0 / self.0]
    }

    fn row(self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.0 + y) * self.0 + x
    }

    /// A row has 26 on its diagonal, and -1 for each neighbour.
    fn product(self, vector: &[f64], row: usize) -> f64 {
        let [xs, ys, zs] = self
            .point(row)
            .map(|at| at.saturating_sub(1)..self.0.min(at + 2));
        let mut sum = 27.0 * vector[row];
        for z in zs {
            for y in ys.clone() {
                sum -= xs.clone().map(|x| vector[self.row([x, y, z])]).sum::<f64>();
            }
        }
        sum
    }

    fn multiply(self, vector: &[f64]) -> Vec<f64> {
        Vec::from_iter((0..vector.len()).map(|row| self.product(vector, row)))
    }

    fn smooth(self, order: &[usize], right_side: &[f64], solution: &mut [f64]) {
        for &colour in order.iter().chain(order.iter().rev()) {
            for index in 0..solution.len() / 8 {
                let [x, y, z] = Cube(self.0 / 2).point(index).map(|at| 2 * at);
                let row = self.row([x + colour % 2, y + colour / 2 % 2, z + colour / 4]);
                solution[row] += (right_side[row] - self.product(solution, row)) / 26.0;
            }
        }
    }

    fn cycle(self, order: &[usize], levels: u32, right_side: &[f64]) -> Vec<f64> {
        let (coarse, mut solution) = (Cube(self.0 / 2), vec![0.0; right_side.len()]);
        self.smooth(order, right_side, &mut solution);
        if levels > 1 {
            let rows =
                (0..solution.len() / 8).map(|row| self.row(coarse.point(row).map(|at| 2 * at)));
            let residual = Vec::from_iter(
                rows.clone()
                    .map(|row| right_side[row] - self.product(&solution, row)),
            );
            for (row, change) in rows.zip(coarse.cycle(order, levels - 1, &residual)) {
                solution[row] += change;
            }
            self.smooth(order, right_side, &mut solution);
        }
        solution
    }
}

fn dot(first: &[f64], second: &[f64]) -> f64 {
    first
        .iter()
        .zip(second)
        .map(|(first, second)| first * second)
        .sum()
}

/// After each iteration, over that at the start.
pub fn residuals(side: usize, order: [usize; 8]) -> impl Iterator<Item = f64> {
    let cube = Cube(side);
    let mut residual = cube.multiply(&vec![1.0; side.pow(3)]);
    let (first, mut direction, mut before) =
        (dot(&residual, &residual), vec![0.0; residual.len()], 1.0);
    std::iter::repeat_with(move || {
        let preconditioned = cube.cycle(&order, LEVELS, &residual);
        let now = dot(&residual, &preconditioned);
        for (direction, value) in direction.iter_mut().zip(preconditioned) {
            *direction = value + now / before * *direction;
        }
        let product = cube.multiply(&direction);
        let step = now / dot(&direction, &product);
        for (residual, value) in residual.iter_mut().zip(product) {
            *residual -= step * value;
        }
        before = now;
        (dot(&residual, &residual) / first).sqrt()
    })
}
