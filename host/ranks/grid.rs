//! Lays ranks out as a grid of blocks, with x fastest.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RankGrid(pub [usize; 3]);

impl RankGrid {
    /// The grid of least cost, among those that have any. A tie keeps x whole.
    pub fn cheapest(ranks: usize, cost: impl Fn([usize; 3]) -> Option<f64>) -> Option<Self> {
        let divisors =
            |count: usize| (1..=count).filter(move |&divisor| count.is_multiple_of(divisor));
        let grids =
            divisors(ranks).flat_map(|x| divisors(ranks / x).map(move |y| [x, y, ranks / x / y]));
        let costs = grids.filter_map(|grid| Some((cost(grid)?, grid)));
        costs
            .min_by(|one, other| one.0.total_cmp(&other.0))
            .map(|(_, grid)| Self(grid))
    }

    pub fn place(self, rank: usize) -> [usize; 3] {
        [
            rank % self.0[0],
            rank / self.0[0] % self.0[1],
            rank / self.0[0] / self.0[1],
        ]
    }

    pub fn rank(self, [x, y, z]: [usize; 3]) -> usize {
        x + self.0[0] * (y + self.0[1] * z)
    }
}
