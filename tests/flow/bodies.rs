//! The forces on an airfoil and on a cylinder, in coarse rings of cells that need no mesh file.

use crate::support::airfoil::lift_and_drag;
use crate::support::case::Case;
use crate::support::{assert_near, largest};

/// Wraps a unit box around the example's body: x runs outwards from it, and y around it.
fn ring(example: &str, cells: [usize; 2], map: [&str; 2]) -> Case {
    let seam = "periodic = [['y_min', 'y_max']]";
    let mesh = format!("cells = {cells:?}, upper = 1, map = {map:?}, {seam}");
    Case::example(example)
        .table("mesh", mesh)
        .set("boundary.0.on", "x_min")
        .set("boundary.1.on", "x_max")
        .set("output.forces", "x_min")
}

#[test]
fn the_transonic_airfoil_settles_with_lift_and_wave_drag() {
    // Joukowski's ellipses around a plate, thickened to the NACA profile.
    let map = [
        "0.5 + (radius + 1/radius)*cos(2*pi*y)/4",
        "(radius - 1/radius)*sin(2*pi*y)/4 + if(y < 0.5, 1, -1)*thickness/radius",
    ];
    let thickness = "0.6*(0.2969*sqrt(s) - 0.126*s - 0.3516*s^2 + 0.2843*s^3 - 0.1036*s^4)";
    let run = ring("naca0012", [20, 64], map)
        .set("define.radius", "80^(x*(1 + 2*x)/3)")
        .set("define.s", "cos(pi*y)^2")
        .set("define.thickness", thickness)
        .set("time.tolerance", 1e-3)
        .set("time.steps", 5000)
        .run();
    let residual = run.history("residual").pop().unwrap();
    assert_near("the residual", residual, 0.0, 1e-3);
    let (lift, drag) = lift_and_drag(&run, "x_min");
    assert_near("CL", lift, 0.34, 0.02);
    assert_near("CD", drag, 0.0225, 0.0025);
}

/// The Strouhal number, the amplitude of the lift coefficient, and the mean drag coefficient.
fn shedding(time: &str) -> [f64; 3] {
    let run = ring(
        "cylinder",
        [24, 32],
        ["radius*cos(angle)", "radius*sin(angle)"],
    )
    .set("define.radius", "0.5*30^x")
    // Crowds the cells into the wake.
    .set("define.angle", "2*pi*y - 0.5*sin(2*pi*y)")
    .table("time", format!("end = 30{time}"))
    .set("output.history_every", if time.is_empty() { 10 } else { 1 })
    .run();
    let (time, force) = (run.history("time"), run.history("x_min_cl"));
    let rises = |&row: &usize| time[row] > 10.0 && force[row - 1] < 0.0 && force[row] >= 0.0;
    let crossings: Vec<_> = (1..time.len()).filter(rises).collect();
    let (first, last) = (crossings[0], crossings[crossings.len() - 1]);
    let when = |row: usize| {
        time[row] - (time[row] - time[row - 1]) * force[row] / (force[row] - force[row - 1])
    };
    let drag: f64 = run.history("x_min_cd")[first..last].iter().sum();
    [
        (crossings.len() - 1) as f64 / (when(last) - when(first)),
        largest(force[first..last].iter().copied()),
        drag / (last - first) as f64,
    ]
}

#[test]
fn the_cylinder_sheds_vortices_at_one_frequency_with_either_kind_of_step() {
    let [strouhal, amplitude, drag] = shedding("");
    // So coarse a wake sheds 5% too slowly.
    assert_near("the Strouhal number", strouhal, 0.165, 0.012);
    assert_near("the amplitude of CL", amplitude, 0.33, 0.08);
    assert_near("the mean CD", drag, 1.35, 0.1);
    assert_near(
        "that of implicit steps",
        shedding(", method = 'implicit', dt = 0.25")[0] / strouhal,
        1.0,
        0.02,
    );
}
