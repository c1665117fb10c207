//! Runs one case at several angles, and prints the pressure behind the shock on a wedge for each.

use eider::{Case, Options, Simulation, Until};

const WEDGE: &str = r#"
[define]
angle = "10*deg"

[mesh]
cells = [60, 40]
upper = [1.5, 1]
map = ["x", "y + (1 - y)*max(x - 0.25, 0)*tan(angle)"]

[gas]
R = 1

[initial]
rho = 1.4
p = 1
velocity = [3, 0]

[[boundary]]
on = "x_min"
type = "state"
rho = 1.4
p = 1
velocity = [3, 0]

[[boundary]]
on = "y_min"
type = "slip"

[[boundary]]
on = "*"
type = "transmissive"

[scheme]
reconstruction = "muscl"

[time]
end = 1

[output]
forces = ["y_min"]
"#;

fn main() -> eider::Result<()> {
    println!("degrees  pressure");
    for degrees in [5.0_f64, 10.0, 15.0] {
        let case = Case::parse(WEDGE, &[&format!("define.angle={degrees}*deg")])?;
        let mut simulation = Simulation::new(case, Options::default())?;
        simulation.advance(Until::End)?;
        let monitors = simulation.monitors()?;
        let drag = monitors.iter().find(|(name, _)| name == "y_min_fx");
        let height = 1.25 * degrees.to_radians().tan();
        println!(
            "{degrees:7}  {:8.3}",
            drag.expect("the case asks for it").1 / height
        );
    }
    Ok(())
}
