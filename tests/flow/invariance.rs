//! What a result may not depend on: threads, output, units, and directions in which nothing varies.

use crate::support::case::Case;
use crate::support::tube::Tube;
use crate::support::{assert_near, check_all, differences, largest};

/// A blast with smooth and troubled cells, in units with this length, density and speed.
fn blast([length, density, speed]: [f64; 3]) -> Case {
    let inside = format!("x^2 + y^2 < (0.43*{length})^2");
    let pressure = density * speed * speed;
    let mesh = format!("cells = [20, 18], upper = {length}, shape = 'mixed', jitter = 0.15");
    Case::blank()
        .table("mesh", mesh)
        .set("initial.rho", format!("{density}*if({inside}, 1, 0.125)"))
        .set("initial.p", format!("{pressure}*if({inside}, 1, 0.1)"))
        .sides("symmetry", "")
        .set("time.end", 0.1 * length / speed)
}

#[test]
fn the_bits_do_not_depend_on_threads_or_output() {
    let case = || blast([1.0; 3]);
    let expected = case().run().state_hash();
    let variants = [
        case().threads(2),
        case().threads(5),
        case().set("output.every", 0.013),
        case().set("output.history_every", 1),
        case().set("output.checkpoint_every", 7),
        case().set("output.snapshots", false),
    ];
    check_all(variants, |case| {
        assert_eq!(case.run().state_hash(), expected, "{case:?}")
    });
    assert_ne!(case().set("time.cfl", 0.79).run().state_hash(), expected);
}

#[test]
fn results_scale_with_the_units() {
    let expected = blast([1.0; 3]).run();
    check_all(
        [[1e-6, 1e-7, 3e4], [1e5, 1e4, 1e-3]],
        |units @ [_, density, speed]| {
            let run = blast(units).run();
            for (name, unit) in [
                ("rho", density),
                ("velocity", speed),
                ("p", density * speed * speed),
            ] {
                let found: Vec<_> = run
                    .solution()
                    .field(name)
                    .iter()
                    .map(|value| value / unit)
                    .collect();
                let error = largest(differences(&found, &expected.solution().field(name)));
                assert_near(
                    &format!("the change of {name} in {units:?}"),
                    error,
                    0.0,
                    1e-9,
                );
            }
        },
    );
}

#[test]
fn a_slab_one_cell_thick_gives_the_answer_of_a_line() {
    let tube = Tube::named("sod")
        .case(100)
        .table("time", "end = 0.2, dt = 0.002");
    let expected = tube.run().solution().field("rho");
    let slabs = [(2, 0.01), (2, 1.0), (3, 0.01), (3, 1.0)];
    check_all(slabs, |(dimension, thickness)| {
        let (cells, upper) = (
            &[100, 1, 1][..dimension],
            &[1.0, thickness, thickness][..dimension],
        );
        let slab = tube
            .clone()
            .table("mesh", format!("cells = {cells:?}, upper = {upper:?}"));
        let ends = "{ on = ['x_min', 'x_max'], type = 'transmissive' }";
        let planes = format!("[{ends}, {{ on = '*', type = 'symmetry' }}]");
        let cases = [
            slab.clone().periodic(1..dimension),
            slab.set("boundary", planes),
        ];
        check_all(cases, |case| {
            let run = case.run();
            // The stencils differ from a line's, so the answers agree only to half their error.
            let difference = run.solution().l1_error("rho", &expected);
            assert_near(
                &format!("the L1 difference in {case:?}"),
                difference,
                0.0,
                0.002,
            );
            let velocity = run.solution().field("velocity");
            let across = largest(velocity.chunks(3).flat_map(|cell| [cell[1], cell[2]]));
            assert_near(&format!("the velocity across {case:?}"), across, 0.0, 1e-10);
        });
    });
}
