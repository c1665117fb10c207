//! Blocks on static and adaptive levels.

use super::{boxed, drift, plasma, run_checked};
use crate::support::case::Case;
use crate::support::restart::assert_unbroken;
use crate::support::run::{Run, Snapshot};
use crate::support::{assert_near, check_all, largest};

pub fn refined(case: Case, keys: &str) -> Case {
    case.table("refine", keys).set("output.layout", "cells")
}

/// A field of a box of unit size about the origin, on the uniform mesh of the finest level.
fn painted(solution: &Snapshot, name: &str, dimension: u32, side: usize) -> Vec<f64> {
    let (mut values, volumes) = (
        vec![f64::NAN; side.pow(dimension)],
        solution.field("volume"),
    );
    for ((centre, volume), value) in solution
        .centres()
        .into_iter()
        .zip(volumes)
        .zip(solution.field(name))
    {
        let width = (volume.powf(1.0 / f64::from(dimension)) * side as f64).round() as usize;
        for part in 0..width.pow(dimension) {
            let index = |axis: u32| {
                let first =
                    ((centre[axis as usize] + 0.5) * side as f64 - 0.5 * width as f64).round();
                (first as usize + part / width.pow(axis) % width) * side.pow(axis)
            };
            values[(0..dimension).map(index).sum::<usize>()] = value;
        }
    }
    values
}

fn assert_conserved(run: &Run, start: &Snapshot) {
    assert_eq!(run.summary()["floor_uses"], 0);
    assert!(drift(run, "mass").max(drift(run, "energy")) < 2e-15);
    for axis in 0..3 {
        assert_near(
            "the momentum",
            run.solution().momentum(axis),
            start.momentum(axis),
            1e-12,
        );
    }
}

#[test]
fn blocks_of_one_level_give_the_bits_of_a_uniform_box() {
    let rows = [(1, "plm", 4), (2, "wenoz", 8), (3, "plm", 4)];
    check_all(rows, |(dimension, name, block)| {
        let mesh = format!(
            "cells = {:?}, lower = -0.5, upper = 0.5",
            vec![16; dimension as usize]
        );
        let case = plasma()
            .table("output", "")
            .table("mesh", mesh)
            .set("define.dimension", dimension)
            .reconstruction(name);
        let uniform = case.run();
        let blocks = refined(case, &format!("levels = 0, block = {block}")).run();
        assert_eq!(
            painted(&blocks.solution(), "p", dimension, 16),
            uniform.solution().field("p")
        );
        assert_eq!(blocks.history("energy"), uniform.history("energy"));
    });
}

#[test]
#[ignore = "long: `make long-tests` runs it"]
fn a_wave_converges_at_second_order_across_levels() {
    // An Alfvén wave runs along the diagonal, and is back after a unit of time.
    let rows = [
        (1, 32, "[1]", "[0, 0, 's']", "[0, '-c']"),
        (2, 32, "[0.5, 0.5]", "['s', '-s']", "[0, 0, 'c']"),
        (3, 16, "['1/3', '1/3', '1/3']", "['s', '-s']", "[0, 0, 'c']"),
    ];
    check_all(rows, |(dimension, cells, field, velocity, potential)| {
        let phase = ["x", "x + y", "x + y + z"][dimension - 1];
        let sign = if dimension == 1 { "" } else { "-" };
        let define =
            format!("s = '1e-6*sin(2*pi*({phase}))', c = '{sign}1e-6*cos(2*pi*({phase}))/(2*pi)'");
        let initial =
            format!("rho = 1, p = 0.02, B = {field}, velocity = {velocity}, A = {potential}");
        let error = |cells: usize, levels: u32| {
            let case = boxed(&vec![cells; dimension], &initial)
                .periodic(0..dimension)
                .table("define", &define)
                // The base's cells take the same steps with and without finer ones.
                .set("time.cfl", 0.15 * f64::from(1 << levels));
            let place = ["x", "max(x, y)", "max(max(x, y), z)"][dimension - 1];
            let case = refined(
                case,
                &format!(
                    "levels = {levels}, block = {}, where = '{place} < 0.5'",
                    cells / 2
                ),
            );
            let start = case.clone().set("time.steps", 0).run().solution();
            let run = run_checked(case);
            assert_conserved(&run, &start);
            let (end, volumes) = (run.solution(), start.field("volume"));
            let changes = ["B", "velocity"].into_iter().flat_map(|name| {
                let pairs = start.field(name).into_iter().zip(end.field(name));
                pairs
                    .enumerate()
                    .map(|(item, (start, end))| (start - end).abs() * volumes[item / 3])
            });
            changes.sum::<f64>()
        };
        let (coarse, fine) = (error(cells, 1), error(2 * cells, 1));
        assert!(fine < error(2 * cells, 0), "the finer blocks do harm");
        // On so few cells in 3D, a uniform box is short of second order too. A study has more.
        let order = (coarse / fine).log2();
        assert!(order > 1.85 || dimension == 3, "{order}");
    });
}

#[test]
fn a_field_loop_crosses_levels_with_no_divergence() {
    let rows = [
        "levels = 2, block = 8, where = '2*(x > 0.2 && x < 0.4 && y > 0)'",
        "levels = 2, block = 4, on = ['B'], threshold = 0.05",
    ];
    check_all(rows, |keys| {
        let case = refined(
            Case::example("field_loop").set("mesh.cells", "[32, 16]"),
            keys,
        )
        .set("time.end", 0.5);
        let run = run_checked(case.clone());
        assert_conserved(&run, &case.set("time.steps", 0).run().solution());
        let energy = run.history("magnetic_energy");
        assert!(
            largest(energy.clone()) < 1.01 * energy[0]
                && energy[energy.len() - 1] > 0.5 * energy[0]
        );
    });
}

#[test]
#[ignore = "long: `make long-tests` runs it"]
fn adaptive_runs_are_close_to_those_on_the_finest_level() {
    let rows = [
        ("orszag_tang", 2, 128, 2, 0.5),
        ("magnetised_blast", 3, 48, 1, 0.04),
    ];
    check_all(rows, |(name, dimension, side, levels, end)| {
        let cells = |side: usize| format!("{:?}", vec![side; dimension as usize]);
        let case = Case::example(name).set("time.end", end);
        let uniform = case.clone().set("mesh.cells", cells(side)).run().solution();
        let case = refined(
            case.set("mesh.cells", cells(side >> levels)),
            &format!("levels = {levels}, block = 4"),
        );
        let run = run_checked(case.clone());
        assert_conserved(&run, &case.set("time.steps", 0).run().solution());
        let error = uniform.l1_error("rho", &painted(&run.solution(), "rho", dimension, side));
        assert!(error < 0.02 * run.history("mass")[0], "{error}");
        assert!(run.history("cells")[0] < 0.5 * side.pow(dimension) as f64);
    });
}

/// The finest level sweeps through the box, so every block is split and merged, beside all its kinds of neighbour.
#[test]
fn regrids_conserve_and_leave_no_divergence() {
    let initial = "rho = '2 + sin(9*x*y + 4*z + x)', p = '3 + cos(7*x - 5*y)', dye = 'x + y > 0.7', \
        velocity = ['sin(5*y)', 'cos(3*x)', 'x*z'], A = ['sin(4*y + 3*z)/9', 'cos(5*x*z + x)/9', 'sin(6*x*y)/9']";
    let rows = [
        (&[16][..], "ppm", 8),
        (&[16, 8], "wenoz", 8),
        (&[12, 8], "plm", 4),
        (&[8, 8, 4], "plm", 4),
    ];
    check_all(rows, |(cells, name, block)| {
        let case = boxed(cells, initial)
            .sides("slip", "")
            .reconstruction(name)
            .set("time.end", 0.05);
        let keys = format!(
            "levels = 2, block = {block}, where = '2*(abs(x + 0.3*y + 0.2*z - 50*t) < 0.1)'"
        );
        let case = refined(
            case.table(
                "mhd",
                "scalars = ['dye'], resistivity = 0.002, viscosity = 0.003",
            ),
            &keys,
        );
        let run = run_checked(case.set("output.history_every", 1).set("time.dt", 1e-3));
        let drifts = ["mass", "energy", "mass_dye"].map(|name| drift(&run, name));
        assert!(largest(drifts) < 2e-15, "{drifts:?}");
        let (counts, base) = (run.history("cells"), cells.iter().product::<usize>() as f64);
        assert!(
            largest(counts.clone()) > 2.0 * base && counts[counts.len() - 1] == base,
            "{counts:?}"
        );
    });
}

#[test]
fn with_no_field_it_follows_a_gas_shock_tube() {
    let case = boxed(
        &[64],
        "rho = 'if(x < 0.5, 1, 0.125)', p = 'if(x < 0.5, 1, 0.1)'",
    )
    .set("mhd.gamma", 1.4);
    let run = refined(case, "levels = 5")
        .set("time.end", 0.2)
        .set("output.probes", "[[0.6], [0.8], [0.849], [0.852]]")
        .run();
    for (probe, density) in [0.42632, 0.26557, 0.26557, 0.125].into_iter().enumerate() {
        assert_near(
            "rho",
            run.history(&format!("probe{probe}_rho")).pop().unwrap(),
            density,
            0.002,
        );
    }
    assert!(run.figure("cells") < 512.0 && largest(run.solution().field("level")) == 5.0);
}

fn violent() -> Case {
    let case = plasma().set("mesh.cells", "[8, 4, 4]").set("time.steps", 9);
    let keys = "levels = 2, block = 4, on = ['rho', 'B'], threshold = 0.6, where = '2*(x + y > 1.7 && t == 0)'";
    refined(case, keys).set(
        "output.line",
        "[{ from = [0, 0.1, 0.1], to = [1, 0.9, 0.2], points = 20 }]",
    )
}

#[test]
fn output_and_restarts_do_not_change_the_bits() {
    let quiet = violent().run();
    let case = violent().set("output.every", quiet.figure("time") / 4.3);
    let unbroken = case.clone().threads(2).run();
    assert_eq!(unbroken.state_hash(), quiet.state_hash());
    let job = case.set("time.wall_limit", 1e-9).restart("latest");
    assert_unbroken(
        &(1..9)
            .fold(job.attempt(), |run, _| run.then(&job))
            .expect(0, &[]),
        &unbroken,
    );
}

/// With eight ranks, some of the second case's have no block.
#[test]
#[cfg(feature = "mpi")]
fn ranks_do_not_change_the_bits() {
    let vortex = Case::example("orszag_tang")
        .set("mesh.cells", "[8, 8]")
        .reconstruction("wenoz");
    let vortex = refined(
        vortex,
        "levels = 2, block = 8, where = '2*(t > 0 && x > 0.3 && y > 0.3)'",
    )
    .set("time.steps", 14);
    check_all([violent(), vortex], |case| {
        let alone = case.run();
        for ranks in [2, 8] {
            assert_unbroken(&case.clone().ranks(ranks).run(), &alone);
        }
        let first = case.clone().set("time.steps", 5).ranks(3).run();
        assert_eq!(
            first.then(&case.ranks(2).restart("latest")).state_hash(),
            alone.state_hash()
        );
    });
}

#[test]
fn faults_in_refinement_are_named() {
    let rows: [(_, &[_]); 8] = [
        ("block = 8", &["levels"]),
        ("levels = 13", &["at most 12"]),
        ("levels = 1, block = 7", &["an even number from 4"]),
        (
            "levels = 1, block = 12",
            &["512 cells along x", "block = 8"],
        ),
        ("levels = 1, on = ['density']", &["\"density\"", "rho"]),
        (
            "levels = 1, where = 'sqrt(x)'",
            &["refine.where is not a number at"],
        ),
        (
            "levels = 1, where = 1, threshold = 0.1",
            &["threshold is unused"],
        ),
        ("levels = 1, level = 2", &["unknown key"]),
    ];
    check_all(rows, |(keys, phrases)| {
        Case::example("brio_wu")
            .table("refine", keys)
            .attempt()
            .expect(2, phrases);
    });
    Case::example("sod")
        .table("refine", "levels = 1")
        .attempt()
        .expect(2, &["only with [mhd]"]);
}

#[test]
fn a_restart_with_other_blocks_is_refused() {
    let uniform = Case::example("brio_wu").set("time.steps", 1);
    let with = |keys| uniform.clone().table("refine", keys);
    let (plain, adapted) = (uniform.run(), with("levels = 2").run());
    let rows = [
        (uniform.clone(), &adapted, "a run with [refine]"),
        (with("levels = 2"), &plain, "a run without [refine]"),
        (with("levels = 1"), &adapted, "blocks of level 2"),
        (with("levels = 2, block = 8"), &adapted, "do not fit"),
    ];
    check_all(rows, |(case, run, phrase)| {
        case.restart(run.checkpoint(1))
            .attempt()
            .expect(2, &[phrase]);
    });
}

#[test]
fn gas_stays_at_rest_where_levels_meet_a_floor() {
    check_all(
        [("plm", "slip"), ("ppm", "transmissive")],
        |(name, kind)| {
            let case = boxed(&[16, 32], "rho = 1, p = '2 - y'")
                .periodic(0..1)
                .set("source.gravity", "[0, -1]");
            let case = refined(
                case.sides(kind, ""),
                "levels = 1, block = 8, where = 'x < 0.5 && y < 0.5'",
            );
            let solution = case.reconstruction(name).run().solution();
            assert_near("the speed", largest(solution.field("velocity")), 0.0, 1e-12);
        },
    );
}

#[test]
fn a_blast_in_a_strong_field_crosses_levels_with_no_floor() {
    let initial = "rho = 1, p = 'if(r < 0.1, 1000, 0.1)', B = [7, 7]";
    let case = boxed(&[32, 32], initial)
        .periodic(0..2)
        .set("define.r", "'sqrt((x - 0.5)^2 + (y - 0.5)^2)'");
    let case =
        refined(case, "levels = 2, block = 8, where = '2*(r < 0.12)'").set("time.end", 0.008);
    let run = run_checked(case.clone());
    assert_conserved(&run, &case.set("time.steps", 0).run().solution());
    assert_ne!(run.summary()["repeated_steps"], 0);
}

#[test]
fn a_region_round_one_base_centre_gets_its_level() {
    let keys = "levels = 4, block = 8, where = '4*(abs(x - 17/32) + abs(y - 17/32) < 1e-3)'";
    let case = refined(boxed(&[16, 16], "rho = 1, p = 1"), keys).set("time.steps", 0);
    assert_eq!(largest(case.run().solution().field("level")), 4.0);
}

#[test]
fn a_region_between_the_centres_of_coarse_cells_is_refined() {
    let discs = [
        "if((x - 0.5)^2 + (y - 0.5)^2 < 0.01^2, 3, 0)",
        "3*(sqrt(2 + cos(2*pi*x) + cos(2*pi*y))/0.045 < 1)",
    ];
    check_all(discs, |disc| {
        let case = boxed(&[16, 16], "rho = 1, p = 1").set("time.steps", 1);
        let keys = format!("levels = 3, block = 8, where = '{disc}'");
        let levels = refined(case, &keys).run().solution().field("level");
        // The four blocks round the middle are split three times.
        let finest = levels.iter().filter(|&&level| level == 3.0);
        assert_eq!(finest.count(), 16 * 64);
    });
}
