//! Flexible GMRES (Saad 1993). The device holds the vectors, and the host their small triangular system.

use eider_core::math::largest_noted;
use eider_linear::kernels;
use eider_linear::krylov::{KrylovArguments, VECTOR_SHAPE, word};

use super::work;
use crate::backend::{Arguments, Device, Program, Slice, Timing, Work, arguments};
use crate::error::Result;
use crate::ranks::Reduction;

/// What the preconditioner and the operator read and write. Each row's unknowns lie together.
#[derive(Clone)]
pub struct Vectors {
    pub weights: Slice<f64>,
    pub right_side: Slice<f64>,
    pub direction: Slice<f64>,
    pub product: Slice<f64>,
    words: Slice<u64>,
}

impl Vectors {
    pub fn new(length: usize, device: &Device) -> Result<Self> {
        Ok(Self {
            weights: device.zeroed(length)?,
            right_side: device.zeroed(length)?,
            direction: device.zeroed(length)?,
            product: device.zeroed(length)?,
            words: device.zeroed(word::DOTS + Gmres::MOST_ITERATIONS)?,
        })
    }

    /// The word from which an operator learns the [`largest_noted`] element of the direction.
    pub fn direction_size(&self) -> Slice<u64> {
        self.words.part(word::LARGEST_DIRECTION, 1)
    }
}

/// Its methods are for [`World::in_lockstep`](crate::ranks::World::in_lockstep).
pub struct Gmres {
    words: Slice<u64>,
    resolution: f64,
    measure: Box<dyn Program>,
    iterate: Box<dyn Program>,
    combine: Box<dyn Program>,
}

impl Gmres {
    /// It does not restart: Newton's method does.
    const MOST_ITERATIONS: usize = 40;
    /// Those that it and its [`Vectors`] hold.
    pub const VECTORS: usize = 2 * Self::MOST_ITERATIONS + 5;

    /// Collective. `preconditioner` makes a direction of the right side, and `operator` its product.
    pub fn new(
        vectors: &Vectors,
        preconditioner: Vec<Work>,
        operator: Vec<Work>,
        device: &Device,
    ) -> Result<Self> {
        let (length, words) = (vectors.weights.len(), &vectors.words);
        let total = device.world().sum(length as u64)?;
        let resolution = (1_u64 << (61 - total.ilog2()).min(50)) as f64;
        let arguments: Arguments<_> = arguments!(KrylovArguments {
            words: *words,
            resolution,
            weights: vectors.weights,
            right_side: vectors.right_side,
            direction: vectors.direction,
            product: vectors.product,
            basis: device.zeroed((Self::MOST_ITERATIONS + 1) * length)?,
            directions: device.zeroed(Self::MOST_ITERATIONS * length)?,
        });
        let each = |kernel| work(kernel, &arguments, length);
        let reduce =
            |first, count, reduction| Work::reduce(words.part(first, count), reduction, Vec::new());
        let weigh = || {
            [
                each(kernels::weigh()),
                reduce(word::LARGEST_PRODUCT, 1, Reduction::Min),
            ]
        };
        let finish = || {
            [
                each(kernels::orthogonalise()),
                reduce(word::SQUARE, 1, Reduction::Sum),
            ]
        };

        let mut iterate = vec![each(kernels::normalise())];
        iterate.extend(preconditioner);
        iterate.extend([
            each(kernels::keep_direction()),
            reduce(word::LARGEST_DIRECTION, 1, Reduction::Min),
        ]);
        iterate.extend(operator.into_iter().chain(weigh()));
        iterate.extend([
            work(
                kernels::project(),
                &arguments,
                Self::MOST_ITERATIONS * length.next_multiple_of(VECTOR_SHAPE.items),
            ),
            reduce(word::DOTS, Self::MOST_ITERATIONS, Reduction::Sum),
        ]);
        iterate.extend(finish());
        device.world().in_lockstep(|| {
            Ok(Self {
                words: words.clone(),
                resolution,
                measure: device.prepare(weigh().into_iter().chain(finish()))?,
                iterate: device.prepare(iterate)?,
                combine: device.prepare([each(kernels::combine_directions())])?,
            })
        })
    }

    /// The weighted norm of the product. It is not a number if some element is not finite.
    pub fn norm(&self) -> Result<f64> {
        Ok(self.extend(&*self.measure, 0, 0.0)?[0])
    }

    /// Solves for the product that [`Self::norm`] has just measured, and leaves the result as the direction.
    /// It gives the share of that norm which is left.
    pub fn solve(&self, norm: f64, tolerance: f64) -> Result<f64> {
        let (mut columns, mut rotations) = (Vec::<Vec<f64>>::new(), Vec::<[f64; 2]>::new());
        let (mut rest, mut length) = (vec![norm], norm);
        while columns.len() < Self::MOST_ITERATIONS
            && rest[columns.len()].abs() > tolerance * norm
            && length > 0.0
        {
            let last = columns.len();
            let mut column = self.extend(&*self.iterate, last + 1, 1.0 / length)?;
            length = column[last + 1];
            for (row, &[cosine, sine]) in rotations.iter().enumerate() {
                let (upper, lower) = (column[row], column[row + 1]);
                (column[row], column[row + 1]) =
                    (cosine * upper + sine * lower, cosine * lower - sine * upper);
            }
            let radius = (column[last] * column[last] + length * length).sqrt();
            if !radius.is_normal() {
                break;
            }
            let (cosine, sine) = (column[last] / radius, length / radius);
            column[last] = radius;
            rest.push(-sine * rest[last]);
            rest[last] *= cosine;
            rotations.push([cosine, sine]);
            columns.push(column);
        }

        let (iterations, mut weights) = (columns.len(), rest);
        let left = weights.pop().expect("it began with the norm").abs();
        for (row, column) in columns.iter().enumerate().rev() {
            weights[row] /= column[row];
            for above in 0..row {
                weights[above] -= column[above] * weights[row];
            }
        }
        self.start(iterations, 0.0, &weights)?;
        self.combine.run()?;
        Ok(if norm > 0.0 { left / norm } else { 0.0 })
    }

    /// Times one iteration for the product.
    pub fn profile(&self) -> Result<Vec<Timing>> {
        self.start(1, 1.0 / self.norm()?, &[])?;
        self.iterate.profile()
    }

    fn start(&self, count: usize, normaliser: f64, weights: &[f64]) -> Result<()> {
        let mut words = vec![0; self.words.len()];
        (words[word::COUNT], words[word::NORMALISER]) = (count as u64, normaliser.to_bits());
        (words[word::LARGEST_DIRECTION], words[word::LARGEST_PRODUCT]) = (u64::MAX, u64::MAX);
        words[word::DOTS..][..weights.len()].copy_from_slice(bytemuck::cast_slice(weights));
        self.words.write(0, &words)
    }

    /// Adds a vector to the basis, and gives its part along each earlier one and then its length.
    fn extend(&self, program: &dyn Program, count: usize, normaliser: f64) -> Result<Vec<f64>> {
        self.start(count, normaliser, &[])?;
        program.run()?;
        let words = self.words.read_all()?;
        let size = Some(largest_noted(words[word::LARGEST_PRODUCT]))
            .filter(|size| size.is_finite())
            .unwrap_or(f64::NAN);
        let parts = words[word::DOTS..][..count]
            .iter()
            .map(|&sum| size / self.resolution * sum as i64 as f64);
        Ok(parts
            .chain([size * (words[word::SQUARE] as f64 / self.resolution).sqrt()])
            .collect())
    }
}
