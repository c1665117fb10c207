//! Changes fields between steps: stirs a dye with a cellular flow that is put back every so often.

use std::f64::consts::TAU;

use eider::{Case, Options, Simulation, Until};

const BOX: &str = r#"
[mesh]
cells = [48, 48]
upper = [1, 1]
periodic = ["x", "y"]

[gas]
R = 1
scalars = ["dye"]

[initial]
rho = 1
p = 10
dye = "y < 0.3"

[time]
end = 0.5
"#;

fn main() -> eider::Result<()> {
    let mut simulation = Simulation::new(Case::parse(BOX, &[])?, Options::default())?;
    let swirl = |[x, y, _]: [f64; 3]| {
        let ((sin_x, cos_x), (sin_y, cos_y)) = ((TAU * x).sin_cos(), (TAU * y).sin_cos());
        [sin_x * cos_y, -cos_x * sin_y, 0.0]
    };
    let velocity: Vec<_> = simulation.centres().into_iter().flat_map(swirl).collect();
    for tenths in 1..=5 {
        simulation.set_field("velocity", &velocity)?;
        simulation.advance(Until::Time(f64::from(tenths) / 10.0))?;
        let dye = simulation.field("dye")?;
        let mixed = dye
            .iter()
            .filter(|&&value| 0.1 < value && value < 0.9)
            .count();
        println!(
            "t = {:.1}: {mixed} of {} cells are mixed",
            simulation.time(),
            dye.len()
        );
    }
    Ok(())
}
