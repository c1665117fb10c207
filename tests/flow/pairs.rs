//! Every pair of features runs, or is refused by name before the first step.

use eider_device::flow::flux::Flux;

use crate::support::case::Case;
use crate::support::check_all;

use Choice::{Boundary, Dimension, Keys, Periodic, Solver};

const STEPS: u32 = 3;
const AXES: [&str; 3] = ["x", "y", "z"];

enum Choice {
    Keys(&'static [(&'static str, &'static str)]),
    Boundary(&'static str),
    Dimension(usize),
    Periodic(&'static str),
    Solver(&'static str),
}

type Feature = (&'static str, Choice);

/// The features in one group are alternatives, so they make no pairs among themselves.
#[rustfmt::skip]
const GROUPS: &[&[Feature]] = &[
    &[("1D", Dimension(1)), ("2D", Dimension(2)), ("3D", Dimension(3))],
    &[("periodic in x", Periodic("x"))],
    &[("periodic in y", Periodic("y"))],
    &[("axisymmetric", Keys(&[("mesh.axisymmetric", "true")]))],
    &[
        ("first-order", Keys(&[("scheme.reconstruction", "first-order")])),
        ("venkatakrishnan", Keys(&[("scheme.limiter", "venkatakrishnan")])),
        ("barth-jespersen", Keys(&[("scheme.limiter", "barth-jespersen")])),
        ("unlimited", Keys(&[("scheme.limiter", "none")])),
        ("teno3", Keys(&[("scheme.reconstruction", "teno3")])),
        ("teno4", Keys(&[("scheme.reconstruction", "teno4")])),
        ("teno5", Keys(&[("scheme.reconstruction", "teno5")])),
        ("teno6", Keys(&[("scheme.reconstruction", "teno6")])),
    ],
    &[("no low_mach", Keys(&[("scheme.low_mach", "false")]))],
    &[
        ("inviscid", Keys(&[("gas", "{ R = 1 }")])),
        ("constant viscosity", Keys(&[("gas.viscosity", "0.02")])),
        ("sutherland", Keys(&[("gas.viscosity", "{ reference = 0.01, T = 1, sutherland = 0.4 }")])),
    ],
    &[
        ("les sigma", Keys(&[("les.model", "sigma")])),
        ("les wale", Keys(&[("les.model", "wale")])),
        ("les vreman", Keys(&[("les.model", "vreman")])),
    ],
    &[("symmetry", Boundary("type = 'symmetry'"))],
    &[("transmissive", Boundary("type = 'transmissive'"))],
    &[("farfield", Boundary("type = 'farfield', T = 1, p = 1, velocity = 0.1"))],
    &[
        ("state", Boundary("type = 'state', T = 1, p = 1")),
        ("state in time", Boundary("type = 'state', T = '1 + t', p = 1")),
    ],
    &[
        ("wall", Boundary("type = 'wall'")),
        ("wall, hot and moving", Boundary("type = 'wall', T = 2, velocity = 0.1")),
        ("wall in time", Boundary("type = 'wall', velocity = 't'")),
    ],
    &[
        ("inlet", Boundary("type = 'inlet', T = 1, p = 1, velocity = '0.1 - 0.2*x'")),
        ("nonreflecting inlet", Boundary("type = 'inlet', T = 1, p = 1, velocity = '0.1 - 0.2*x', nonreflecting = { length = 1 }")),
    ],
    &[
        ("outlet", Boundary("type = 'outlet', p = 1")),
        ("nonreflecting outlet", Boundary("type = 'outlet', p = 1, nonreflecting = { length = 1 }")),
    ],
    &[("steady", Keys(&[("time.steady", "true")]))],
    &[("end", Keys(&[("time.end", "10")]))],
    &[("dt", Keys(&[("time.dt", "0.001")]))],
    &[("every", Keys(&[("output.snapshots", "true"), ("output.every", "5")]))],
    &[("forces", Keys(&[("output.forces", "SIDE")]))],
    &[("probes", Keys(&[("output.probes", "[POINT]")]))],
];

/// Part of each feature's name in the table above, and the words for it in the message.
const REFUSED: &[[(&str, &str); 2]] = &[
    [("wall", "\"wall\""), ("inviscid", "without viscosity")],
    [("les ", "[les]"), ("inviscid", "without viscosity")],
    [("les ", "[les]"), ("axisymmetric", "axisymmetric")],
    [("les ", "[les]"), ("1D", "not 3D")],
    [("les ", "[les]"), ("2D", "not 3D")],
    [("axisymmetric", "axisymmetric"), ("1D", "not 2D")],
    [("axisymmetric", "axisymmetric"), ("3D", "not 2D")],
    [
        ("axisymmetric", "axisymmetric"),
        ("periodic in y", "periodic in y"),
    ],
    [("periodic in y", "periodic"), ("1D", "1D")],
    [("steady", "time.steady"), ("end", "time.end")],
    [("steady", "time.steady"), ("dt", "time.dt")],
    [("steady", "time.steady"), ("every", "output.every")],
    [("steady", "time.steady"), ("les ", "[les]")],
    [
        ("steady", "time.steady"),
        ("nonreflecting", "nonreflecting"),
    ],
    [("steady", "time.steady"), ("in time", "depends on t")],
    [("steady", "time.steady"), ("hybrid", "hybrid")],
];

/// A small viscous box with MUSCL, changed as the pair asks.
fn case(pair: [&Feature; 2]) -> Case {
    let has_model = pair.iter().any(|(name, _)| name.starts_with("les "));
    let mut dimension = if has_model { 3 } else { 2 };
    let (mut periodic, mut conditions, mut keys) = (Vec::new(), Vec::new(), Vec::new());
    for (_, choice) in pair {
        match *choice {
            Dimension(wanted) => dimension = wanted,
            Periodic(axis) => periodic.push(axis),
            Boundary(condition) => conditions.push(condition),
            Keys(more) => keys.extend(more.iter().copied()),
            Solver(name) => keys.push(("scheme.flux", name)),
        }
    }
    let open_axes = AXES[..dimension]
        .iter()
        .filter(|axis| !periodic.contains(axis));
    let sides: Vec<_> = open_axes
        .flat_map(|axis| [format!("{axis}_min"), format!("{axis}_max")])
        .collect();
    let cells = [&[8][..], &[4, 4], &[3, 3, 3]][dimension - 1];
    let mut case = Case::blank()
        .table(
            "mesh",
            format!("cells = {cells:?}, upper = 1, periodic = {periodic:?}"),
        )
        .table(
            "initial",
            "T = 1, p = '1 + 0.1*x*(1 + y)', velocity = '0.1 + 0.1*y*z'",
        )
        .set("gas.viscosity", 0.01)
        .reconstruction("muscl")
        .set("time.steps", STEPS)
        .set("output.snapshots", false);
    for (index, side) in sides.iter().enumerate() {
        let condition = conditions.get(index).unwrap_or(&"type = 'slip'");
        case = case.table(
            &format!("boundary.{index}"),
            format!("on = '{side}', {condition}"),
        );
    }
    let (side, point) = (
        format!("{:?}", &sides[..sides.len().min(1)]),
        vec![0.4; dimension],
    );
    keys.into_iter()
        .fold(case, |case, (key, value): (&str, &str)| {
            case.set(
                key,
                value
                    .replace("SIDE", &side)
                    .replace("POINT", &format!("{point:?}")),
            )
        })
}

fn check(pair @ [(first, _), (second, _)]: [&Feature; 2]) {
    let names = |[(one, _), (other, _)]: &&[(&str, &str); 2]| {
        first.contains(one) && second.contains(other)
            || first.contains(other) && second.contains(one)
    };
    let run = case(pair).attempt();
    if let Some([(_, one), (_, other)]) = REFUSED.iter().find(names) {
        run.process.expect(2, &[one, other, "help: "]);
        assert_eq!(run.folder.path().read_dir().unwrap().count(), 0);
    } else {
        run.process.expect(0, &[]);
        assert_eq!(run.summary()["steps"], STEPS, "{first} with {second}");
        let energies = run.history("kinetic_energy");
        let is_sound = energies.iter().all(|energy| (1e-4..0.1).contains(energy));
        assert!(
            is_sound,
            "{first} with {second} has the energies {energies:?}"
        );
    }
}

#[test]
fn every_pair_runs_or_is_refused_by_name() {
    let fluxes: Vec<_> = Flux::BY_NAME
        .iter()
        .map(|&(name, _)| (name, Solver(name)))
        .collect();
    let (groups, mut pairs) = ([GROUPS, &[&fluxes]].concat(), Vec::new());
    for (index, group) in groups.iter().enumerate() {
        for later in groups[index + 1..].iter().copied().flatten() {
            pairs.extend(group.iter().map(|feature| [feature, later]));
        }
    }
    check_all(pairs, check);
}
