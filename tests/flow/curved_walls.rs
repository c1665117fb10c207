//! The order holds up to curved walls, and a periodic sector stands for its annulus.

use crate::support::case::Case;
use crate::support::run::Run;
use crate::support::{check_all, differences, largest};

/// A ring from radius 1, about z.
fn ring(radius: f64, angle: &str, cells: &[usize], shape: &str) -> Case {
    let [lower, upper, map] = if cells.len() == 3 {
        [", 0", ", 0.1", ", 'z'"]
    } else {
        [""; 3]
    };
    let keys = format!(
        "cells = {cells:?}, shape = '{shape}', lower = [1, 0{lower}], upper = [{radius}, '{angle}'{upper}]"
    );
    Case::blank().set("define.r2", "x^2 + y^2").table(
        "mesh",
        format!("{keys}, map = ['x*cos(y)', 'x*sin(y)'{map}]"),
    )
}

/// It is steady, and at Mach 0.5 on the inner circle.
const VORTEX: &str = "rho = '(1.05 - 0.05/r2)^2.5', p = '(1.05 - 0.05/r2)^3.5/1.4', velocity = ['-0.5*y/r2', '0.5*x/r2']";

/// The orders of the mean and of the largest of some errors, as the cells are halved.
pub fn orders(errors: [Vec<f64>; 2]) -> [f64; 2] {
    let [coarse, fine] = errors.map(|errors| {
        [
            errors.iter().map(|error| error.abs()).sum::<f64>() / errors.len() as f64,
            largest(errors),
        ]
    });
    [0, 1].map(|norm| (coarse[norm] / fine[norm]).log2())
}

pub fn drift(run: &Run, field: &str) -> Vec<f64> {
    let series = run.series();
    differences(&series[0].1.field(field), &series[1].1.field(field)).collect()
}

#[test]
fn a_vortex_between_circles_converges_at_fourth_order() {
    let open = |ends: &str| format!("[{{ on = ['x_min', 'x_max'], type = 'slip' }}, {ends}]");
    let given = open(&format!("{{ on = '*', type = 'state', {VORTEX} }}"));
    let through = open(&format!(
        "{{ on = 'y_min', type = 'inlet', {VORTEX} }}, {{ on = 'y_max', type = 'outlet', p = '(1.05 - 0.05/r2)^3.5/1.4' }}"
    ));
    check_all(
        [
            ("quad", &given),
            ("tri", &given),
            ("quad", &through),
            ("hex", &given),
        ],
        |(shape, boundary)| {
            let [mean, worst] = orders([6, 12].map(|across| {
                let case = match shape {
                    "hex" => ring(1.384, "pi/6", &[across, across, 1], shape)
                        .set(
                            "mesh.upper",
                            format!("[1.384, 'pi/6', {}]", 0.5 / across as f64),
                        )
                        .periodic(2..3),
                    _ => ring(1.384, "pi/6", &[across, across], shape),
                };
                drift(
                    &case
                        .table("initial", VORTEX)
                        .set("boundary", boundary)
                        .set("time.end", 1)
                        .set("output.every", 1)
                        .run(),
                    "rho",
                )
            }));
            assert!(
                mean > 3.8 && worst > 3.3,
                "{shape}, {boundary}: the orders are {mean} and {worst}"
            );
        },
    );
}

/// The safeguard follows the vortex's own jumps, so it does not hold sound as faint as this.
#[test]
fn sound_does_not_grow_across_a_vortex_in_a_graded_duct() {
    let mesh = "cells = [4, 18], upper = [4, 18], periodic = ['x'], map = ['r*sin(x*pi/48)', 'r*cos(x*pi/48)']";
    let vortex = "rho = 'warmth^2.5', p = 'warmth^3.5/1.4', velocity = ['-0.1*y/r2', '0.1*x/r2']";
    let pressures = Case::blank()
        .set("define.r", "1 + 0.5*(1.15^y - 1)/(1.15^18 - 1)")
        .set("define.r2", "x^2 + y^2")
        .set("define.warmth", "1.002 - 0.002/r2")
        .table("mesh", mesh)
        .table("initial", vortex)
        .sides("slip", "")
        .set("time.steps", 6000)
        .table("output", "probes = [[0.1, 1.02]], history_every = 10")
        .run()
        .history("probe0_p");
    let [early, late] = [0, 300].map(|first| {
        let span = &pressures[first..][..300];
        largest(span.iter().map(|pressure| pressure - span[0]))
    });
    assert!(late < early, "{early:e}, then {late:e}");
}

#[test]
fn a_uniform_flow_stays_uniform_among_curved_faces() {
    let solid = "cells = [4, 3, 3], upper = 1, shape = 'mixed', map = ['(1 + y)*sin(x)*cos(z)', '(1 + y)*cos(x)*cos(z)', '(1 + y)*sin(z)']";
    let revolved = "cells = [10, 6], upper = 1, shape = 'mixed', axisymmetric = true, map = ['(1 + y)*cos(pi*x)', '(1 + y)*sin(pi*x)']";
    check_all(
        [(solid, "[0.3, 0.2, 0.1]"), (revolved, "[0.3, 0]")],
        |(mesh, velocity)| {
            let state = format!("rho = 1.4, p = 1, velocity = {velocity}");
            let case = Case::blank()
                .table("mesh", mesh)
                .table("initial", &state)
                .sides("farfield", &state)
                .set("time.steps", 10);
            assert!(case.report()["curved_volume"].as_f64() > case.report()["volume"].as_f64());
            assert!(
                largest(
                    case.run()
                        .solution()
                        .field("p")
                        .iter()
                        .map(|pressure| pressure - 1.0)
                ) < 1e-14
            );
        },
    );
}

#[test]
fn noise_does_not_grow_in_narrow_channels_or_graded_ducts() {
    let channel =
        |cells: &str| format!("cells = {cells}, upper = 1, map = ['x', 'y*(1 + 0.2*x^2)']");
    let rows = [
        (channel("[12, 3]"), "slip'", 500),
        (channel("[4, 3]"), "slip'", 500),
        (channel("[6, 2]"), "slip'", 500),
        (channel("[4, 2]"), "slip'", 500),
        (
            "cells = [16, 2], upper = 1, map = ['(1 + y)*sin(pi*x/2)', '(1 + y)*cos(pi*x/2)']"
                .into(),
            "slip'",
            500,
        ),
        (
            "cells = [48, 5], upper = 1, map = ['(5 + y)*sin(pi*x/2)', '(5 + y)*cos(pi*x/2)']"
                .into(),
            "slip'",
            1500,
        ),
        (
            "cells = [4, 4, 3], upper = 1, map = ['x', 'y', 'z*(1 + 0.2*x*y)']".into(),
            "slip'",
            100,
        ),
        (
            "cells = [20], upper = 20, map = ['1.1^x']".into(),
            "outlet', p = 1",
            12000,
        ),
    ];
    check_all(rows, |(mesh, end, steps)| {
        let case = Case::blank().table("mesh", &mesh).table(
            "initial",
            "rho = 1.4, p = '1 + 1e-8*sin(2e4*x*x + 5e4*y + 3e4*z)'",
        );
        let case = case.set(
            "boundary",
            format!("[{{ on = 'x_max', type = '{end} }}, {{ on = '*', type = 'slip' }}]"),
        );
        let speed = largest(
            case.set("time.steps", steps)
                .set("output.history_every", steps)
                .run()
                .solution()
                .field("velocity"),
        );
        assert!(speed < 1e-8, "{mesh}: {speed:e}");
    });
}

#[test]
fn couette_flow_between_circles_converges_at_fourth_order() {
    let velocity = "velocity = ['-y*(0.4/r2 - 0.1)', 'x*(0.4/r2 - 0.1)']";
    let exact = format!(
        "T = '1 + 0.16*0.72/3.5*(1 - 1/r2 - 0.75*log(r2)/log(4))', p = 'exp(0.005*r2 - 0.04*log(r2) - 0.08/r2)', {velocity}"
    );
    check_all(["quad", "tri"], |shape| {
        let [order, _] = orders([8, 16].map(|cells| {
            let case = ring(2.0, "pi/4", &[cells; 2], shape)
                .periodic(1..2)
                .table("gas", "R = 1, viscosity = 0.05, prandtl = 0.72");
            let case = case
                .table("initial", &exact)
                .sides("wall", &format!("T = 1, {velocity}"))
                .set("scheme.viscous_order", 4);
            let [start, end] = ["steps = 1, dt = 1e-14", "steady = true, tolerance = 1e-8"]
                .map(|time| case.clone().table("time", time).run().solution());
            differences(&start.field("velocity"), &end.field("velocity")).collect()
        }));
        assert!(order > 3.7, "{shape}: the order is {order}");
    });
}

#[test]
fn a_sector_has_the_flow_of_its_annulus_and_loses_nothing() {
    check_all(
        [(&[5, 8][..], "quad"), (&[4, 8], "tri"), (&[3, 8, 2], "hex")],
        |(cells, shape)| {
            let [sector, annulus] = [1, 5].map(|sectors| {
                let mut counts = cells.to_vec();
                counts[1] *= sectors;
                let case = ring(1.5, &format!("{sectors}*2*pi/5"), &counts, shape)
                    .periodic(1..2)
                    .sides("slip", "")
                    .reconstruction("teno4");
                let case = case
                    .table("initial", VORTEX)
                    .set("initial.p", "(1 + 0.02*cos(5*atan2(y, x)))/1.4")
                    .set("gas.viscosity", 0.002);
                case.table("time", "steps = 30, dt = 0.01").run()
            });
            let (part, whole) = (
                sector.solution().field("velocity"),
                annulus.solution().field("velocity"),
            );
            let count = part.len() / cells.get(2).unwrap_or(&1);
            assert!(
                largest(differences(&part[..count], &whole[..count])) < 1e-7,
                "{shape}"
            );
            for total in ["mass", "energy"].map(|column| sector.history(column)) {
                assert!(
                    (total[total.len() - 1] / total[0] - 1.0).abs() < 1e-14,
                    "{shape}"
                );
            }
        },
    );
}

#[test]
fn a_sector_may_reach_its_axis_but_must_then_divide_the_turn() {
    let wedge = |degrees: u32| {
        let sides = "NMARK= 3\nMARKER_TAG= a\nMARKER_ELEMS= 2\n3 0 1\n3 1 3\nMARKER_TAG= b\nMARKER_ELEMS= 2\n3 0 2\n3 2 4\nMARKER_TAG= rim\nMARKER_ELEMS= 1\n3 3 4\n";
        let (sine, cosine) = f64::from(degrees).to_radians().sin_cos();
        let points = format!(
            "NPOIN= 5\n0 0\n1 0\n{cosine} {sine}\n2 0\n{} {}\n",
            2.0 * cosine,
            2.0 * sine
        );
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(
            &file,
            format!("NDIME= 2\nNELEM= 2\n5 0 1 2\n9 1 3 4 2\n{points}{sides}"),
        )
        .unwrap();
        let case = Case::blank()
            .table(
                "mesh",
                format!("file = {:?}, periodic = [['a', 'b']]", file.path()),
            )
            .sides("slip", "");
        case.table("initial", "rho = 1, p = '1 + 0.01*(x^2 + y^2)'")
            .set("time.steps", 20)
            .attempt()
    };
    let mass = wedge(20).expect(0, &[]).history("mass");
    assert!((mass[mass.len() - 1] / mass[0] - 1.0).abs() < 1e-14);
    wedge(25).expect(2, &["reaches its axis", "whole number"]);
}
