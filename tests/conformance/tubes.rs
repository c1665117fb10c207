//! The six shock tubes agree with the shared exact solutions.

use std::fs;

use crate::shared;
use crate::support::run::read_column;
use crate::support::tube::Tube;
use crate::support::{assert_near, check_all, largest};

/// The L1 error allowed, as a share of the field's largest value: a jump smeared over two cells.
const TOLERANCE: f64 = 0.005;

#[test]
fn tubes_agree_with_the_exact_solutions() {
    check_all(Tube::all(), |tube| {
        let file = shared(&format!("reference/flow/riemann-{}.csv", tube.name));
        let (reference, run) = (fs::read_to_string(file).unwrap(), tube.case(400).run());
        assert!(run.solution().is_positive(), "{}", tube.name);
        for field in ["rho", "p"] {
            let exact = read_column(&reference, field);
            let error = run.solution().l1_error(field, &exact) / largest(exact);
            assert_near(
                &format!("the error of {field} in {}", tube.name),
                error,
                0.0,
                TOLERANCE,
            );
        }
    });
}
