//! The rotated flux keeps a Mach stem straight where Roe's kinks it.

use crate::support::case::Case;
use crate::support::mach_stem::MachStem;

#[test]
fn the_stem_is_straight_with_teno_on_triangles() {
    MachStem::of(Case::example("double_mach").threads(2), 48).check();
}

#[test]
fn the_rotated_flux_cures_the_kinked_stem() {
    let bend = |flux| {
        let case = Case::example("double_mach").reconstruction("first-order");
        MachStem::of(case.set("mesh.shape", "quad").set("scheme.flux", flux), 60).bend()
    };
    let (kinked, cured) = (bend("roe"), bend("rhll"));
    assert!(kinked > 0.02 && cured < 0.01, "bends of {kinked}, {cured}");
}
