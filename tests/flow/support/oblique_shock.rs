//! Checks the shock over a ramp that starts at (0.5, 0), in a stream with p = 1.

use super::run::Snapshot;
use super::{assert_near, largest};

pub struct ObliqueShock {
    pub ramp_degrees: f64,
    pub shock_degrees: f64,
    pub pressure: f64,
}

/// The shock is thick beside the layer behind it until this far from the ramp's corner.
const CLEARANCE: f64 = 0.4;

impl ObliqueShock {
    pub fn check(&self, solution: &Snapshot) {
        let (mut behind, mut in_shock) = (Vec::new(), Vec::new());
        for ([x, y, _], pressure) in solution.centres().into_iter().zip(solution.field("p")) {
            let x = x - 0.5;
            if x < CLEARANCE {
                continue;
            }
            let sector = self.ramp_degrees + 5.0..self.shock_degrees - 10.0;
            if sector.contains(&y.atan2(x).to_degrees()) {
                behind.push(pressure / self.pressure - 1.0);
            }
            if (0.2..0.8).contains(&((pressure - 1.0) / (self.pressure - 1.0))) {
                in_shock.push([x, y]);
            }
        }
        assert_near(
            "the worst pressure error behind the shock",
            largest(behind),
            0.0,
            0.01,
        );
        let degrees = slope(&in_shock).atan().to_degrees();
        assert_near("the shock's angle", degrees, self.shock_degrees, 0.5);
    }
}

/// Of the least-squares line.
fn slope(points: &[[f64; 2]]) -> f64 {
    let mean_x = points.iter().map(|[x, _]| x).sum::<f64>() / points.len() as f64;
    let moment = |axis: usize| -> f64 {
        points
            .iter()
            .map(|point| (point[0] - mean_x) * point[axis])
            .sum()
    };
    moment(1) / moment(0)
}
