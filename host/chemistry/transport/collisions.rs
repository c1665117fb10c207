//! Collision integrals of the Stockmayer potential, from the tables of Monchick and Mason,
//! J. Chem. Phys. 35 (1961) 1676.

use std::array::from_fn;
use std::sync::LazyLock;

const ROWS: usize = 20;
const DIPOLES: [f64; 8] = [0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5];
/// The reduced temperature; then, at each reduced dipole moment, Omega(2,2)* and its ratio A* to
/// Omega(1,1)*.
#[rustfmt::skip]
const TABLE: [(f64, [f64; 8], [f64; 8]); ROWS] = [
    (0.1, [4.1005, 4.266, 4.833, 5.742, 6.729, 8.624, 10.34, 11.89], [1.0231, 1.066, 1.038, 1.040, 1.043, 1.050, 1.052, 1.051]),
    (0.2, [3.2626, 3.305, 3.516, 3.914, 4.433, 5.570, 6.637, 7.618], [1.0424, 1.045, 1.048, 1.052, 1.056, 1.065, 1.066, 1.064]),
    (0.3, [2.8399, 2.836, 2.936, 3.168, 3.511, 4.329, 5.126, 5.874], [1.0719, 1.067, 1.060, 1.055, 1.058, 1.068, 1.071, 1.071]),
    (0.4, [2.5310, 2.522, 2.586, 2.749, 3.004, 3.640, 4.282, 4.895], [1.0936, 1.087, 1.077, 1.069, 1.068, 1.075, 1.078, 1.078]),
    (0.5, [2.2837, 2.277, 2.329, 2.460, 2.665, 3.187, 3.727, 4.249], [1.1053, 1.098, 1.088, 1.080, 1.078, 1.082, 1.084, 1.084]),
    (0.6, [2.0838, 2.081, 2.130, 2.243, 2.417, 2.862, 3.329, 3.786], [1.1104, 1.104, 1.096, 1.089, 1.086, 1.089, 1.090, 1.090]),
    (0.8, [1.7902, 1.795, 1.840, 1.934, 2.070, 2.417, 2.788, 3.156], [1.1104, 1.107, 1.102, 1.099, 1.098, 1.100, 1.100, 1.099]),
    (1.0, [1.5929, 1.601, 1.644, 1.725, 1.838, 2.124, 2.435, 2.746], [1.1063, 1.104, 1.103, 1.103, 1.104, 1.108, 1.109, 1.108]),
    (1.4, [1.3551, 1.365, 1.400, 1.461, 1.544, 1.754, 1.989, 2.228], [1.0985, 1.099, 1.101, 1.104, 1.108, 1.115, 1.119, 1.120]),
    (2.0, [1.1757, 1.184, 1.209, 1.251, 1.307, 1.451, 1.618, 1.795], [1.0934, 1.094, 1.097, 1.102, 1.107, 1.116, 1.123, 1.128]),
    (3.0, [1.0388, 1.044, 1.059, 1.083, 1.117, 1.204, 1.310, 1.428], [1.0934, 1.095, 1.097, 1.099, 1.104, 1.113, 1.122, 1.129]),
    (4.0, [0.96988, 0.9732, 0.9830, 0.9991, 1.021, 1.079, 1.153, 1.236], [1.0965, 1.097, 1.099, 1.101, 1.104, 1.110, 1.118, 1.126]),
    (6.0, [0.89616, 0.8979, 0.9030, 0.9114, 0.9230, 0.9545, 0.9955, 1.044], [1.1025, 1.103, 1.104, 1.105, 1.106, 1.110, 1.115, 1.121]),
    (8.0, [0.85379, 0.8549, 0.8580, 0.8632, 0.8703, 0.8901, 0.9164, 0.9482], [1.1072, 1.107, 1.108, 1.108, 1.109, 1.112, 1.115, 1.119]),
    (12.0, [0.80184, 0.8024, 0.8039, 0.8065, 0.8101, 0.8201, 0.8337, 0.8504], [1.1133, 1.114, 1.113, 1.114, 1.114, 1.115, 1.117, 1.119]),
    (18.0, [0.75518, 0.7554, 0.7562, 0.7575, 0.7592, 0.7642, 0.7711, 0.7797], [1.1186, 1.119, 1.119, 1.119, 1.119, 1.119, 1.120, 1.121]),
    (30.0, [0.70097, 0.7011, 0.7014, 0.7019, 0.7026, 0.7047, 0.7076, 0.7112], [1.1243, 1.124, 1.124, 1.124, 1.124, 1.124, 1.125, 1.125]),
    (50.0, [0.65099, 0.6510, 0.6512, 0.6513, 0.6516, 0.6524, 0.6534, 0.6546], [1.1297, 1.130, 1.130, 1.130, 1.130, 1.130, 1.130, 1.129]),
    (75.0, [0.61397, 0.6141, 0.6143, 0.6145, 0.6147, 0.6148, 0.6148, 0.6147], [1.1339, 1.134, 1.134, 1.135, 1.135, 1.134, 1.134, 1.132]),
    (100.0, [0.58870, 0.5889, 0.5894, 0.5900, 0.5903, 0.5901, 0.5895, 0.5885], [1.1364, 1.137, 1.137, 1.138, 1.139, 1.138, 1.137, 1.135]),
];

static LOG_TEMPERATURES: LazyLock<[f64; ROWS]> =
    LazyLock::new(|| TABLE.map(|row| libm::log(row.0)));

/// The logarithms of the integrals at each row, for one dipole moment.
pub struct Integrals {
    viscous: [f64; ROWS],
    diffusive: [f64; ROWS],
}

impl Integrals {
    pub fn new(reduced_dipole: f64) -> Self {
        let across = |values| interpolate(&DIPOLES, values, reduced_dipole);
        let viscous = from_fn(|row| libm::log(across(&TABLE[row].1)));
        Self {
            viscous,
            diffusive: from_fn(|row| viscous[row] - libm::log(across(&TABLE[row].2))),
        }
    }

    /// Omega(2,2)*.
    pub fn viscous(&self, reduced_temperature: f64) -> f64 {
        libm::exp(interpolate(
            &*LOG_TEMPERATURES,
            &self.viscous,
            libm::log(reduced_temperature),
        ))
    }

    /// Omega(1,1)*.
    pub fn diffusive(&self, reduced_temperature: f64) -> f64 {
        libm::exp(interpolate(
            &*LOG_TEMPERATURES,
            &self.diffusive,
            libm::log(reduced_temperature),
        ))
    }
}

/// The cubic through the four nearest points, or beyond the ends the line through two.
fn interpolate(points: &[f64], values: &[f64], at: f64) -> f64 {
    let (above, count) = (points.partition_point(|&point| point < at), points.len());
    let used = match above {
        0 => 0..2,
        _ if above == count => count - 2..count,
        _ => above.clamp(2, count - 2) - 2..above.clamp(2, count - 2) + 2,
    };
    let term = |own: usize| {
        let others = used.clone().filter(|&other| other != own);
        let weights = others.map(|other| (at - points[other]) / (points[own] - points[other]));
        values[own] * weights.product::<f64>()
    };
    used.clone().map(term).sum()
}
