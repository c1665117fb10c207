//! The airfoil has the accepted lift and drag on SU2's mesh.

use crate::shared;
use crate::support::airfoil::lift_and_drag;
use crate::support::assert_near;
use crate::support::case::Case;

#[test]
#[ignore = "long: `make conformance` runs it"]
fn the_airfoil_has_the_accepted_lift_and_drag() {
    let mesh = shared("meshes/public/mesh_NACA0012_inv.su2");
    let case = Case::example("naca0012").set("mesh.file", mesh.display());
    let run = case
        .table("scheme", "")
        .set("time.steps", 300)
        .threads(2)
        .run();
    assert_eq!(run.summary()["converged"], true);
    let (lift, drag) = lift_and_drag(&run, "airfoil");
    assert_near("CL", lift, 0.34, 0.02);
    assert_near("CD", drag, 0.0225, 0.0025);
}
