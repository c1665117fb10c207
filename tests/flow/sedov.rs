//! Sedov's blast stays spherical, and reaches the exact radius to within the shock's width.

use crate::support::case::Case;
use crate::support::front::front;
use crate::support::{assert_near, check_all, largest};

const SIDE: f64 = 1.1;

/// `copies` of the mesh make up the sphere. Each direction is a step from cell to cell.
fn check(case: Case, cells: usize, copies: f64, directions: &[[usize; 3]]) {
    let run = case.run();
    let (energy, pressure) = (run.history("energy"), run.solution().field("p"));
    assert_near("the last energy", *energy.last().unwrap(), energy[0], 1e-12);
    let exact = 1.032777 * (copies * energy[0]).powf(0.2);
    assert_near("the exact radius", exact, 1.0, 1e-3);
    let centres = run.solution().centres();
    check_all(directions, |[x, y, z]| {
        let stride = x + cells * (y + cells * z);
        let ray: Vec<_> = (0..cells).map(|step| pressure[step * stride]).collect();
        let steps = front(&ray, largest(ray.iter().copied()) / 2.0);
        let along = |axis: usize| centres[0][axis] * (1.0 - steps) + centres[stride][axis] * steps;
        let radius = along(0).hypot(along(1)).hypot(along(2));
        let what = format!("the radius along ({x}, {y}, {z})");
        assert_near(&what, radius, exact, 1.3 * SIDE / cells as f64);
    });
}

#[test]
fn the_axisymmetric_blast_has_the_exact_radius() {
    let directions = [[1, 0, 0], [1, 1, 0], [0, 1, 0]];
    check(Case::example("sedov"), 64, 2.0, &directions);
}

#[test]
fn the_blast_in_an_octant_has_the_exact_radius() {
    let case = Case::example("sedov")
        .set("mesh.axisymmetric", false)
        .set("mesh.cells", "[20, 20, 20]");
    check(case, 20, 8.0, &[[1, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]]);
}
