//! The solver against a matrix that the host multiplies by, on one rank and on several.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Coupling, Multigrid, Pattern, Unknowns, Vectors};
use crate::backend::Device;
use crate::ranks::World;

const UNKNOWNS: Unknowns = Unknowns {
    dimension: 2,
    separate: 2,
};
const COUPLED: usize = 4;
const BLOCKS: usize = 5;

/// A lattice whose rows are periodic, and whose layers are coupled ever less strongly.
#[derive(Clone, Copy, Debug)]
struct Lattice {
    size: [usize; 2],
    anisotropy: f64,
    seed: u64,
}

impl Lattice {
    fn noise(self, words: [usize; 3]) -> f64 {
        xxh3_64_with_seed(bytemuck::bytes_of(&words), self.seed) as i64 as f64 / i64::MAX as f64
    }

    /// The cell itself, and then each neighbour, with their weights.
    fn row(self, cell: usize) -> [Option<(usize, f64)>; BLOCKS] {
        let ([columns, layers], [x, y]) = (self.size, [cell % self.size[0], cell / self.size[0]]);
        let across = |layer: usize| self.anisotropy.powf(1.0 - layer as f64 / layers as f64);
        let beside = |step: usize| Some((cell - x + (x + step) % columns, 1.0));
        [
            Some((cell, 0.0)),
            beside(1),
            beside(columns - 1),
            (y > 0).then(|| (cell - columns, across(y))),
            (y + 1 < layers).then(|| (cell + columns, across(y + 1))),
        ]
    }

    /// Diffusion, with a drift between the coupled unknowns.
    fn number(self, cell: usize, block: usize, place: usize) -> f64 {
        let is_diagonal = place >= COUPLED * COUPLED || place.is_multiple_of(COUPLED + 1);
        match (block, is_diagonal) {
            (0, true) => {
                0.5 + self
                    .row(cell)
                    .iter()
                    .flatten()
                    .map(|(_, weight)| weight)
                    .sum::<f64>()
            }
            (_, true) => self.row(cell)[block].map_or(0.0, |(_, weight)| -weight),
            _ => 0.02 * self.noise([cell, block, place]),
        }
    }

    fn product(self, cell: usize, unknown: usize, vector: &[f64]) -> f64 {
        let terms = |(block, other): (usize, Option<(usize, f64)>)| {
            let values = &vector[other?.0 * UNKNOWNS.count()..];
            Some(match unknown.checked_sub(COUPLED) {
                Some(separate) => {
                    self.number(cell, block, COUPLED * COUPLED + separate) * values[unknown]
                }
                None => (0..COUPLED)
                    .map(|column| {
                        self.number(cell, block, column * COUPLED + unknown) * values[column]
                    })
                    .sum(),
            })
        };
        self.row(cell)
            .into_iter()
            .enumerate()
            .filter_map(terms)
            .sum()
    }

    /// By conjugate residuals, which give the iterates of GMRES.
    fn solve(self, right_side: &[f64], cycles: usize) -> Vec<f64> {
        let dot =
            |one: &[f64], other: &[f64]| one.iter().zip(other).map(|(a, b)| a * b).sum::<f64>();
        let add = |sum: &mut [f64], factor: f64, term: &[f64]| {
            sum.iter_mut()
                .zip(term)
                .for_each(|(sum, term)| *sum += factor * term)
        };
        let (mut solution, mut residual) = (vec![0.0; right_side.len()], right_side.to_vec());
        let (mut earlier, width) = (Vec::<[Vec<f64>; 2]>::new(), UNKNOWNS.count());
        while earlier.len() < cycles
            && dot(&residual, &residual) > 1e-24 * dot(right_side, right_side)
        {
            let mut direction = self.cycle(&residual, &World::alone());
            let mut product: Vec<_> = (0..direction.len())
                .map(|place| self.product(place / width, place % width, &direction))
                .collect();
            for [old_direction, old_product] in &earlier {
                let share = -dot(&product, old_product) / dot(old_product, old_product);
                add(&mut direction, share, old_direction);
                add(&mut product, share, old_product);
            }
            let share = dot(&residual, &product) / dot(&product, &product);
            add(&mut solution, share, &direction);
            add(&mut residual, -share, &product);
            earlier.push([direction, product]);
        }
        solution
    }

    /// Cells are dealt out in turn, so that every line crosses ranks. Each gives its own cells' results.
    fn cycle(self, right_side: &[f64], world: &World) -> Vec<f64> {
        let (device, width) = (Device::cpu(world), UNKNOWNS.count());
        let cells: Vec<_> = (world.rank()..right_side.len() / width)
            .step_by(world.size())
            .collect();
        let coupling = |entry: Option<(usize, f64)>| {
            entry.map_or(Coupling::NONE, |(cell, weight)| {
                Coupling::new(cell as u64, weight as f32)
            })
        };
        let couplings = cells
            .iter()
            .flat_map(|&cell| self.row(cell))
            .map(coupling)
            .collect();
        let vectors = Vectors::new(cells.len() * width, &device).unwrap();
        let multigrid = Multigrid::new(
            Pattern {
                blocks_per_row: BLOCKS,
                couplings,
            },
            UNKNOWNS,
            &vectors,
            &device,
        )
        .unwrap();
        let numbers = |&cell: &usize| {
            (0..BLOCKS * UNKNOWNS.block_width()).map(move |index| {
                self.number(
                    cell,
                    index / UNKNOWNS.block_width(),
                    index % UNKNOWNS.block_width(),
                )
            })
        };
        multigrid
            .matrix
            .write(0, &cells.iter().flat_map(numbers).collect::<Vec<_>>())
            .unwrap();
        let own = cells
            .iter()
            .flat_map(|cell| &right_side[cell * width..][..width]);
        vectors
            .right_side
            .write(0, &own.copied().collect::<Vec<_>>())
            .unwrap();
        device
            .prepare(multigrid.factor().into_iter().chain(multigrid.cycle()))
            .unwrap()
            .run()
            .unwrap();
        vectors.direction.read_all().unwrap()
    }
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_few_cycles_remove_an_error_with_the_same_bits_on_three_ranks(size in [1..12_usize, 3..150], decades in 0.0..6.0, seed: u64) {
        let (lattice, width) = (Lattice { size, anisotropy: 10_f64.powf(decades), seed }, UNKNOWNS.count());
        let places = 0..size[0] * size[1] * width;
        let exact: Vec<_> = places.clone().map(|place| 1.0 + lattice.noise([place, BLOCKS, 0])).collect();
        let right_side: Vec<_> = places.clone().map(|place| lattice.product(place / width, place % width, &exact)).collect();
        let found = lattice.cycle(&right_side, &World::alone());
        let error = lattice.solve(&right_side, 8).iter().zip(&exact).map(|(found, exact)| (found - exact).abs()).sum::<f64>() / exact.len() as f64;
        prop_assert!(error < 1e-3, "{error}");
        let parts = World::in_threads(3, |world| lattice.cycle(&right_side, world));
        for place in places {
            let cell = place / width;
            prop_assert_eq!(parts[cell % 3][cell / 3 * width + place % width].to_bits(), found[place].to_bits());
        }
    }
}
