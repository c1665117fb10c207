//! Shock tubes are accurate, and stay positive.

use crate::riemann::exact_densities;
use crate::support::tube::Tube;
use crate::support::{RECONSTRUCTIONS, assert_near, check_all};

#[test]
fn sod_with_teno5_is_close_to_the_exact_solution() {
    let sod = Tube::named("sod");
    let run = sod.case(200).reconstruction("teno5").run();
    let error = run.solution().l1_error("rho", &exact_densities(&sod, 200));
    assert_near("the L1 error", error, 0.0, 0.003);
}

#[test]
fn every_tube_stays_positive_with_every_reconstruction() {
    check_all(Tube::all(), |tube| {
        check_all(RECONSTRUCTIONS, |reconstruction| {
            let run = tube.case(200).reconstruction(reconstruction).run();
            assert_eq!(run.summary()["time"], tube.end);
            assert!(
                run.solution().is_positive(),
                "{} with {reconstruction}",
                tube.name
            );
        });
    });
}
