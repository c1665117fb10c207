//! A Mach stem stays straight, where a flux that keeps contacts would kink it.

use crate::support::case::Case;
use crate::support::mach_stem::MachStem;
use crate::support::{assert_near, check_all};

#[test]
#[ignore = "long: `make long-tests` runs it"]
fn the_stem_is_straight_with_teno_on_triangles() {
    MachStem::of(Case::example("double_mach").threads(2), 48).check();
}

#[test]
fn no_flux_kinks_the_stem() {
    check_all(["hllc", "roe", "rhll"], |flux| {
        let case = Case::example("double_mach").reconstruction("first-order");
        let stem = MachStem::of(case.set("mesh.shape", "quad").set("scheme.flux", flux), 60);
        assert_near(flux, stem.bend(), 0.0, 0.01);
    });
}
