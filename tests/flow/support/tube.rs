//! The six shock tubes, on [0, 1] with the jump in the middle.

use serde::Deserialize;

use super::case::Case;

/// Density, velocity and pressure.
pub type State = [f64; 3];

#[derive(Deserialize)]
pub struct Tube {
    pub name: String,
    pub left: State,
    pub right: State,
    pub end: f64,
}

impl Tube {
    pub fn all() -> [Self; 6] {
        serde_json::from_str(include_str!("../../data/tubes.json")).unwrap()
    }

    pub fn named(name: &str) -> Self {
        Self::all()
            .into_iter()
            .find(|tube| tube.name == name)
            .unwrap()
    }

    pub fn case(&self, cells: usize) -> Case {
        let [rho, velocity, p] = [0, 1, 2]
            .map(|index| format!("'if(x < 0.5, {}, {})'", self.left[index], self.right[index]));
        Case::blank()
            .table("mesh", format!("cells = [{cells}], upper = 1"))
            .table(
                "initial",
                format!("rho = {rho}, velocity = {velocity}, p = {p}"),
            )
            .sides("transmissive", "")
            .table("time", format!("end = {}, cfl = 0.8", self.end))
    }
}
