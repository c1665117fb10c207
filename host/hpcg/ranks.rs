//! The grid of ranks that HPCG 3.1 takes when it is given none.

use crate::ranks::RankGrid;

pub fn usual_grid(ranks: usize) -> RankGrid {
    let powers = prime_powers(ranks);
    RankGrid(match powers[..] {
        [] => [1; 3],
        [(prime, power)] => [2, 1, 0].map(|extra| prime.pow((power + extra) / 3)),
        [(small, 1), (large, 1)] => [small, large, 1],
        [(small, 2), (large, 1)] => [small, large, small],
        [(small, 1), (large, 2)] => [small, large, large],
        [(small, 1), (middle, 1), (large, 1)] => [small, middle, large],
        _ => {
            let with_x = |x| {
                divisors(ranks / x)
                    .into_iter()
                    .skip(1)
                    .map(move |y| [x, y, ranks / x / y])
            };
            let grids = divisors(ranks).into_iter().skip(1).flat_map(with_x);
            // Of those with the least surface, this is the first.
            grids
                .min_by_key(|[x, y, z]| x * y + y * z + z * x)
                .expect("there are several factors")
        }
    })
}

/// By rising prime.
fn prime_powers(whole: usize) -> Vec<(usize, u32)> {
    let (mut number, mut powers) = (whole, Vec::new());
    for factor in 2..=whole {
        let mut power = 0;
        while number.is_multiple_of(factor) {
            (number, power) = (number / factor, power + 1);
        }
        powers.extend((power > 0).then_some((factor, power)));
    }
    powers
}

/// With the power of the smallest prime changing fastest.
fn divisors(number: usize) -> Vec<usize> {
    prime_powers(number)
        .into_iter()
        .fold(vec![1], |earlier, (prime, most)| {
            let times = |power| {
                earlier
                    .iter()
                    .map(move |divisor| divisor * prime.pow(power))
            };
            (0..=most).flat_map(times).collect()
        })
}

#[cfg(test)]
mod tests {
    use super::usual_grid;

    #[test]
    fn grids_are_those_of_the_reference() {
        for grid in [
            [1, 1, 1],
            [2, 1, 1],
            [2, 2, 1],
            [2, 3, 1],
            [2, 3, 2],
            [4, 2, 2],
            [2, 3, 3],
            [2, 3, 5],
            [4, 4, 3],
        ] {
            assert_eq!(usual_grid(grid.iter().product()).0, grid);
        }
    }
}
