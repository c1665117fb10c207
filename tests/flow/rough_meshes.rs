//! Noise does not grow on graded, curved, thin or mixed cells, and smooth grading costs no order.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::support::case::Case;
use crate::support::run::{Run, Snapshot};
use crate::support::{assert_near, check_all, largest};

const NOISE: f64 = 1e-8;

/// A layer of cells on a wall, which is bent into an arc of unit length.
#[derive(Clone, Debug)]
struct Layer {
    shape: &'static str,
    cells: Vec<usize>,
    /// How much larger each cell is than the last, along the wall and away from it.
    growths: [f64; 2],
    /// That of the cells at the wall.
    aspect_ratio: f64,
    /// The angle of the arc.
    bend: f64,
    jitter: f64,
}

fn layer(shapes: &'static [&str], cells: &'static [usize]) -> impl Strategy<Value = Layer> {
    let growths = [1.001..1.25, 1.001..1.5];
    let (bend, jitter) = (select(&[1e-9, 0.3, 1.0, 2.5][..]), select(&[0.0, 0.1][..]));
    (select(shapes), growths, 0.0..2.0, bend, jitter).prop_map(
        |(shape, growths, decades, bend, jitter)| Layer {
            shape,
            cells: cells.to_vec(),
            growths,
            aspect_ratio: 10_f64.powf(decades),
            bend,
            // Thin cells on an arc would fold.
            jitter: if bend < 0.1 || decades < 0.5 {
                jitter
            } else {
                0.0
            },
        },
    )
}

impl Layer {
    /// A gas with noise between slip walls. Its speed of sound is 1.
    fn case(&self) -> Case {
        let Self {
            shape,
            cells,
            growths: [along, away],
            aspect_ratio,
            bend,
            jitter,
        } = self;
        let (columns, width) = (cells[0], 1.0 / cells[0] as f64);
        // A triangle must clear the chord of its neighbour.
        let first = (width / aspect_ratio).max(bend * width * width);
        let mut map = if *bend < 0.1 {
            vec!["arc".into(), "height".into()]
        } else {
            ["sin", "cos"]
                .map(|part| format!("(1/{bend} + height)*{part}({bend}*arc)"))
                .to_vec()
        };
        map.extend((cells.len() == 3).then(|| format!("{width}*z")));
        let mesh = format!("cells = {cells:?}, upper = {cells:?}, map = {map:?}");
        Case::blank()
            .set(
                "define.arc",
                format!("({along}^x - 1)/({along}^{columns} - 1)"),
            )
            .set(
                "define.height",
                format!("{first}*({away}^y - 1)/({away} - 1)"),
            )
            .table(
                "mesh",
                format!("{mesh}, shape = '{shape}', jitter = {jitter}"),
            )
            .set(
                "initial.rho",
                format!("1.4*(1 + {NOISE}*sin(1e4*x*x + 3e4*y + 7e4*z))"),
            )
            .set(
                "initial.p",
                format!("1 + {NOISE}*sin(2e4*x*x + 5e4*y + 3e4*z)"),
            )
            .sides("slip", "")
    }

    fn check(&self, order: usize, is_steady: bool, steps: usize) -> Result<(), TestCaseError> {
        let steady = if is_steady {
            ", steady = true, method = 'explicit', tolerance = 1e-300"
        } else {
            ""
        };
        let case = self.case().reconstruction(format!("teno{order}"));
        let run = case.table("time", format!("steps = {steps}{steady}")).run();
        let noise = noise(&run.solution());
        prop_assert!(noise < NOISE, "the noise is {noise:e}");
        Ok(())
    }
}

fn noise(state: &Snapshot) -> f64 {
    let pressures = state.field("p").into_iter().map(|pressure| pressure - 1.0);
    largest(pressures.chain(state.field("velocity")))
}

/// Over the last two thirds of 60 rows. A slow mode stays below the first noise for long, so only these show it.
fn later_energies(run: &Run) -> [f64; 2] {
    let energies = run.history("kinetic_energy");
    [21, 41].map(|first| energies[first..][..20].iter().sum())
}

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn noise_does_not_grow_in_2d(
        layer in layer(&["quad", "tri", "mixed"], &[12, 10]),
        order in 3..=6_usize,
        is_steady in proptest::bool::weighted(0.75),
    ) {
        layer.check(order, is_steady, 2000)?;
    }
}

proptest! {
    #![proptest_config(seeded(5))]

    #[test]
    fn noise_does_not_grow_in_3d(
        layer in layer(&["hex", "prism", "tet", "pyramid", "mixed"], &[5, 5, 2]),
        order in 3..=6_usize,
    ) {
        layer.check(order, true, 400)?;
    }
}

#[test]
fn noise_does_not_grow_where_shapes_mix_beside_a_tight_bend() {
    let layer = Layer {
        shape: "mixed",
        cells: vec![14, 12],
        growths: [1.19, 1.44],
        aspect_ratio: 20.0,
        bend: 2.5,
        jitter: 0.0,
    };
    layer.check(5, true, 2500).unwrap();
}

#[test]
fn noise_does_not_grow_among_irregular_cells_that_are_a_little_stretched() {
    let rows = [
        ("mixed", [16, 8], 0.2, 5),
        ("mixed", [17, 7], 0.2, 3),
        ("mixed", [14, 9], 0.1, 4),
        ("mixed", [14, 9], 0.1, 6),
        ("quad", [14, 9], 0.1, 6),
        ("quad", [17, 7], 0.1, 5),
    ];
    check_all(rows, |(shape, cells, jitter, order)| {
        let mesh = format!("cells = {cells:?}, upper = 1, shape = '{shape}', jitter = {jitter}");
        let state = format!("rho = 1.4, p = '1 + {NOISE}*sin(2e4*x*x + 5e4*y)'");
        let case = Case::blank().table("mesh", mesh).table("initial", state);
        let case = case
            .sides("slip", "")
            .reconstruction(format!("teno{order}"));
        let noise = noise(&case.set("time.steps", 3000).run().solution());
        assert!(noise < NOISE, "{shape} at order {order}: {noise:e}");
    });
}

#[test]
fn noise_does_not_grow_among_irregular_prisms_or_oblong_hexahedra() {
    let rows = [("hex", 1.35, 5), ("prism", 1.0, 4)];
    check_all(rows, |(shape, length, order)| {
        let mesh =
            format!("cells = [5, 5, 5], upper = [{length}, 1, 1], shape = '{shape}', jitter = 0.2");
        let state = format!("rho = 1.4, p = '1 + {NOISE}*sin(2e4*x*x + 5e4*y + 3e4*z)'");
        let case = Case::blank().table("mesh", mesh).table("initial", state);
        let case = case.periodic(0..3).reconstruction(format!("teno{order}"));
        let noise = noise(&case.set("time.steps", 600).run().solution());
        assert!(noise < NOISE, "{shape} at order {order}: {noise:e}");
    });
}

#[test]
fn noise_does_not_grow_where_cells_grow_fast_towards_a_wall() {
    let layer = Layer {
        shape: "quad",
        cells: vec![12, 10],
        growths: [1.001, 1.48],
        aspect_ratio: 4.0,
        bend: 0.3,
        jitter: 0.0,
    };
    layer.check(5, true, 1500).unwrap();
}

#[test]
fn sound_does_not_grow_across_layers_that_grow_gently_towards_a_wall() {
    let mesh = "cells = [5, 18], upper = [5, 18], map = ['r*sin(x/50)', 'r*cos(x/50)']";
    let case = Case::blank()
        .set("define.r", "1 + 0.0044*(1.15^y - 1)")
        .table("mesh", mesh)
        .table(
            "initial",
            format!("rho = 1.4, p = '1 + {NOISE}*sin(5e7*y)'"),
        )
        .sides("slip", "")
        .set("time.steps", 3000)
        .set("output.history_every", 50);
    case.assert_keeps_cubics();
    let [middle, last] = later_energies(&case.run());
    assert!(last < middle, "{middle:e}, then {last:e}");
}

#[test]
fn noise_does_not_grow_in_thin_triangles_on_a_wavy_wall() {
    let mesh =
        "cells = [8, 12], upper = [8, 12], shape = 'tri', map = ['r*sin(arc)', 'r*cos(arc)']";
    let run = Case::blank()
        .set("define.wave", "sin(pi*x/4)")
        .set("define.arc", "0.16*(x + 0.382*wave)")
        .set(
            "define.r",
            "1 + 0.047*(1.17^y - 1)*(1 + wave/4) + 0.083*wave",
        )
        .table("mesh", mesh)
        .table(
            "initial",
            format!("rho = 1.4, p = '1 + {NOISE}*sin(2e4*x*x + 5e7*y)'"),
        )
        .sides("slip", "")
        .table(
            "time",
            "steps = 3000, steady = true, method = 'explicit', tolerance = 1e-300",
        )
        .run();
    let noise = noise(&run.solution());
    assert!(noise < NOISE, "{noise:e}");
}

#[test]
fn no_slow_mode_grows_in_a_bend_under_fits_of_odd_degree() {
    let no_slip = "[{ on = 'y_min', type = 'wall' }, { on = '*', type = 'slip' }]";
    check_all(
        [
            (4, 9, [1.1, 1.03], 2.2, 2.5, true),
            (6, 8, [1.3, 1.07], 4.0, 1.0, false),
        ],
        |(order, rows, growths, aspect_ratio, bend, is_viscous)| {
            let layer = Layer {
                shape: "quad",
                cells: vec![12, rows],
                growths,
                aspect_ratio,
                bend,
                jitter: 0.0,
            };
            let mut case = layer.case().reconstruction(format!("teno{order}"));
            if is_viscous {
                case = case.set("boundary", no_slip).set("gas.viscosity", 1e-7);
            }
            let time = "steps = 6000, steady = true, method = 'explicit', tolerance = 1e-300";
            let run = case
                .table("time", time)
                .set("output.history_every", 100)
                .run();
            let [middle, last] = later_energies(&run);
            assert!(last < middle, "order {order}: {middle:e}, then {last:e}");
        },
    );
}

/// Eight layers on a curved wall, under cells that no longer grow.
#[test]
fn layers_that_grow_fast_from_a_wall_keep_its_cubic_and_feed_no_noise() {
    check_all([(1.3, 4), (1.5, 5)], |(growth, order)| {
        let layers = format!("({growth}^min(y, 8) - 1)/({growth} - 1)");
        let mesh = "cells = [10, 14], upper = [10, 14], map = ['r*sin(x/100)', 'r*cos(x/100)']";
        let case = Case::blank()
            .set(
                "define.r",
                format!("1 + 5e-4*({layers} + {growth}^7*max(y - 8, 0))"),
            )
            .table("mesh", mesh)
            .table(
                "initial",
                format!("rho = 1.4, p = '1 + {NOISE}*sin(2e6*x*x + 5e6*y)'"),
            )
            .sides("slip", "")
            .reconstruction(format!("teno{order}"))
            .table(
                "time",
                "steps = 1500, steady = true, method = 'explicit', tolerance = 1e-300",
            );
        case.assert_keeps_cubics();
        let noise = noise(&case.run().solution());
        assert!(noise < NOISE, "at a growth of {growth}: {noise:e}");
    });
}

#[test]
fn a_narrow_channel_keeps_its_cubics_if_layers_grow_from_both_walls() {
    check_all([(8, 1.3), (10, 1.45)], |(rows, growth)| {
        let rise = |from: &str| format!("{growth}^min({from}, {rows}/2)");
        let radius = format!(
            "1 + 0.002*({} - {})",
            rise("y"),
            rise(&format!("{rows} - y"))
        );
        let map = "['r*sin(x/100)', 'r*cos(x/100)']";
        let case = Case::blank()
            .set("define.r", radius)
            .table(
                "mesh",
                format!("cells = [8, {rows}], upper = [8, {rows}], map = {map}"),
            )
            .table(
                "initial",
                format!("rho = 1.4, p = '1 + {NOISE}*sin(2e6*x*x + 5e6*y)'"),
            )
            .sides("slip", "")
            .set("time.steps", 1500);
        case.assert_keeps_cubics();
        let noise = noise(&case.run().solution());
        assert!(noise < NOISE, "with {rows} rows: {noise:e}");
    });
}

#[test]
fn jitter_among_mixed_shapes_lowers_no_degree() {
    let mesh = "cells = [6, 6, 6], upper = 1, shape = 'mixed', jitter = 0.15";
    let case = Case::example("wave").table("mesh", mesh).periodic(0..3);
    assert_eq!(case.reconstruction("teno4").report()["lowered_cells"], 0);
}

#[test]
#[ignore = "long: `make long-tests` runs it"]
fn smooth_grading_keeps_the_order() {
    let map = "['x + 0.1*sin(2*pi*x)', 'y + 0.1*sin(2*pi*y)']";
    for order in [3, 5] {
        let [coarse, fine] = [32, 48].map(|cells| {
            let case = Case::blank()
                .table(
                    "mesh",
                    format!("cells = [{cells}, {cells}], upper = 1, map = {map}"),
                )
                .periodic(0..2)
                .table(
                    "initial",
                    "rho = '1 + 0.01*sin(2*pi*(x + y))', p = 1, velocity = [4, 4]",
                )
                .reconstruction(format!("teno{order}"))
                // The wave has then moved by one length.
                .table("time", "end = 0.125, cfl = 0.3")
                .set("output.every", 0.125);
            assert_eq!(case.report()["lowered_cells"], 0);
            let series = case.run().series();
            series[1].1.l1_error("rho", &series[0].1.field("rho"))
        });
        assert_near("the order", (coarse / fine).log(1.5), order.into(), 0.5);
    }
}

#[test]
fn check_says_where_the_degree_is_lowered() {
    // Cells shrink tenfold at x = 10.
    let mesh = "cells = [30, 12], upper = [30, 12], map = ['if(x < 10, x, 9 + x/10)', 'y']";
    let report = Case::blank()
        .table("mesh", mesh)
        .table("initial", "rho = 1, p = 1")
        .sides("slip", "")
        .set("time.steps", 1)
        .report();
    let [region] = &report["lowered_regions"].as_array().unwrap()[..] else {
        panic!("{report}");
    };
    assert_eq!(region["cells"], report["lowered_cells"]);
    assert_eq!(region["boundaries"], serde_json::json!(["y_max", "y_min"]));
    let bound = |corner: usize| region["bounds"][corner][0].as_f64().unwrap();
    assert!(
        (7.0..10.0).contains(&bound(0)) && (10.05..10.5).contains(&bound(1)),
        "{region}"
    );
}
