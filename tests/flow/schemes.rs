//! Every flux and limiter captures shocks, and MUSCL is of second order where there are none.

use crate::riemann::exact_densities;
use crate::support::case::Case;
use crate::support::check_all;
use crate::support::tube::Tube;

const CELLS: usize = 100;

/// First-order HLLC sets the scale of each tube's error.
fn check_tubes(tubes: impl IntoIterator<Item = Tube>, schemes: &[String]) {
    check_all(tubes, |tube| {
        let error = |scheme: &str| {
            let run = tube.case(CELLS).table("scheme", scheme).run();
            assert!(run.solution().is_positive(), "{} with {scheme}", tube.name);
            run.solution()
                .l1_error("rho", &exact_densities(&tube, CELLS))
        };
        let first_order = error("reconstruction = 'first-order'");
        check_all(schemes, |scheme| {
            let ratio = error(scheme) / first_order;
            assert!(
                ratio < 1.0,
                "{} with {scheme} has {ratio} of that error",
                tube.name
            );
        });
    });
}

#[test]
fn every_upwind_flux_beats_first_order_on_every_tube() {
    let schemes = ["hllc", "hll", "roe", "rhll", "rusanov"].map(|flux| {
        ["muscl", "teno5"].map(|name| format!("reconstruction = '{name}', flux = '{flux}'"))
    });
    check_tubes(Tube::all(), schemes.as_flattened());
}

#[test]
fn every_limiter_beats_first_order_on_every_tube() {
    let schemes = ["venkatakrishnan", "barth-jespersen", "none"]
        .map(|limiter| format!("reconstruction = 'muscl', limiter = '{limiter}'"));
    check_tubes(Tube::all(), &schemes);
}

#[test]
fn the_hybrid_flux_captures_the_shock_of_sod() {
    let sod = Tube::named("sod");
    check_all(["muscl", "teno5"], |scheme| {
        let run = sod
            .case(200)
            .reconstruction(scheme)
            .set("scheme.flux", "hybrid")
            .run();
        let error = run.solution().l1_error("rho", &exact_densities(&sod, 200));
        assert!(error < 0.01, "{scheme} has the L1 error {error}");
        // The shock is in cell 170.
        let pressures = run.solution().field("p");
        let is_near =
            |cells: &[f64], exact: f64| cells.iter().all(|p| (p / exact - 1.0).abs() < 0.05);
        assert!(
            is_near(&pressures[150..167], 0.30313) && is_near(&pressures[174..], 0.1),
            "{scheme} has the pressures {:.3?}",
            &pressures[150..180]
        );
    });
}

#[test]
fn muscl_is_of_second_order() {
    let rows = [
        ("none", "quad", 0.0),
        ("none", "tri", 0.15),
        ("venkatakrishnan", "quad", 0.0),
        ("venkatakrishnan", "mixed", 0.15),
    ];
    check_all(rows, |row @ (limiter, shape, jitter)| {
        let [coarse, fine] = [24, 48].map(|size| {
            let case = Case::example("wave")
                .set("mesh.cells", format!("[{size}, {size}]"))
                .set("mesh.shape", shape)
                .set("mesh.jitter", jitter)
                .table(
                    "scheme",
                    format!("reconstruction = 'muscl', limiter = '{limiter}'"),
                );
            let exact = case
                .clone()
                .set("define.head_start", 0.2)
                .set("time.steps", 0)
                .run();
            let found = case.set("time.end", 0.2).run();
            found
                .solution()
                .l1_error("rho", &exact.solution().field("rho"))
        });
        assert!(
            (coarse / fine).log2() > 1.75,
            "{row:?} has the errors {coarse:e} and {fine:e}"
        );
    });
}
