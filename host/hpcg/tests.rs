//! The tests of validity on broken operators, and the bits on many ranks.

use eider_hpcg::DIAGONAL;
use eider_hpcg::problem::Task;

use super::*;
use crate::backend::{Device, Work};
use crate::ranks::World;

fn problem(size: [usize; 3], format: Format, colours: usize, world: &World) -> Problem {
    Problem::new(
        Settings {
            size,
            ranks: None,
            format,
            colours,
            carrier: None,
        },
        &Device::cpu(world),
    )
    .unwrap()
}

fn small() -> Problem {
    problem([8, 16, 8], Format::Ell, 8, &World::alone())
}

fn set_entry(problem: &Problem, point: [i32; 3], slot: usize, value: f64) {
    let finest = &problem.levels[0];
    finest
        .values
        .write(
            slot * finest.grid.length() + finest.grid.row(point),
            &[value],
        )
        .unwrap();
}

#[test]
fn the_spectral_test_fails_when_the_diagonal_is_wrong() {
    let problem = small();
    let before = problem
        .solver(Some(Ordering::Colored))
        .unwrap()
        .residuals(4)
        .unwrap();
    assert_eq!(
        validity::spectral(&problem, Ordering::Natural)
            .unwrap()
            .iterations,
        [Some(11), Some(1)]
    );
    assert!(
        validity::spectral(&problem, Ordering::Colored)
            .unwrap()
            .passed
    );
    assert_eq!(
        problem
            .solver(Some(Ordering::Colored))
            .unwrap()
            .residuals(4)
            .unwrap(),
        before
    );
    (0..8).for_each(|x| set_entry(&problem, [x, 0, 7], DIAGONAL, f64::from(7 + 2 * x)));
    assert!(
        !validity::spectral(&problem, Ordering::Colored)
            .unwrap()
            .passed
    );
}

#[test]
fn the_symmetry_test_fails_when_one_entry_is_wrong() {
    let problem = small();
    for ordering in [Ordering::Colored, Ordering::Natural] {
        assert!(
            validity::symmetry(&problem, ordering)
                .unwrap()
                .departures
                .iter()
                .all(|&departure| departure < 1e-3)
        );
    }
    set_entry(&problem, [3, 4, 5], 0, -1.01);
    let symmetry = validity::symmetry(&problem, Ordering::Colored).unwrap();
    assert!(
        !symmetry.passed && symmetry.departures.iter().all(|&departure| departure > 1.0),
        "{symmetry:?}"
    );
}

#[test]
fn the_reproducibility_test_fails_when_the_operator_drifts() {
    let problem = small();
    let solver = problem.solver(Some(Ordering::Colored)).unwrap();
    let last = || solver.residuals(3).unwrap()[3];
    let mut residuals = vec![last(), last()];
    assert_eq!(validity::reproducibility(&residuals).variance, 0.0);
    (0..8).for_each(|x| set_entry(&problem, [x, 4, 5], DIAGONAL, 13.0));
    residuals.push(last());
    assert!(!validity::reproducibility(&residuals).passed);
}

#[test]
fn products_have_the_same_bits_on_any_ranks_and_the_solver_converges() {
    for (format, colours) in [(Format::Dia, 8), (Format::Ell, 8), (Format::Dia, 27)] {
        let products =
            [(1, [48; 3]), (2, [24, 48, 48]), (8, [24; 3]), (27, [16; 3])].map(|(ranks, size)| {
                let run = |world: &World| {
                    let problem = problem(size, format, colours, world);
                    let (finest, vector, product) =
                        (&problem.levels[0], &problem.direction, &problem.product);
                    let work = [Work::from(finest.prepare(Task::Randomise(1), vector))]
                        .into_iter()
                        .chain(finest.multiply(vector, product));
                    let square = problem
                        .product_after(work.collect(), product, product)
                        .unwrap();
                    let residuals = problem
                        .solver(Some(Ordering::Colored))
                        .unwrap()
                        .residuals(if format == Format::Ell { 60 } else { 1 })
                        .unwrap();
                    assert!(
                        residuals.len() == 2 || residuals[60] < 1e-9,
                        "{ranks} ranks: {residuals:?}"
                    );
                    // Without a preconditioner, a solve is nothing but products and sums.
                    (square, problem.solver(None).unwrap().residuals(5).unwrap())
                };
                World::in_threads(ranks, run).swap_remove(0)
            });
        assert!(
            products.iter().all(|found| *found == products[0]),
            "{products:?}"
        );
    }
}

#[test]
fn the_flop_count_is_that_of_the_specification() {
    // 4096 rows, and 46³, 22³, 10³ and 4³ entries.
    let expected = 4.0 * 151.0 * 4096.0
        + 102.0 * 97_336.0
        + 50.0 * (10.0 * (97_336.0 + 10_648.0 + 1000.0) + 4.0 * 64.0);
    assert_eq!(
        counts::flops(&problem([16; 3], Format::Dia, 8, &World::alone()), 50).total(),
        expected
    );
}
