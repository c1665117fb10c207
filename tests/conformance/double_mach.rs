//! The shared double Mach reflection has a straight stem, on a coarser mesh.

use crate::shared;
use crate::support::case::Case;
use crate::support::mach_stem::MachStem;

#[test]
#[ignore = "long: `make conformance` runs it"]
fn the_double_mach_stem_is_straight() {
    MachStem::of(Case::file(shared("cases/double_mach.toml")).threads(2), 48).check();
}
