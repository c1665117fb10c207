//! Every pair of features runs, or is refused by name before the first step.

use eider_flow::flux::Flux;

use crate::support::case::Case;
use crate::support::check_all;
use crate::support::run::Run;
use Choice::{Boundary, Dimension, Keys, Mixture, Periodic, Solver};

const STEPS: u32 = 3;
const AXES: [&str; 3] = ["x", "y", "z"];

enum Choice {
    Keys(&'static [(&'static str, &'static str)]),
    /// Hydrogen in air, with further keys.
    Mixture(&'static [(&'static str, &'static str)]),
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
        ("f32 tables", Keys(&[("scheme.reconstruction", "teno4"), ("scheme.tables", "f32")])),
    ],
    &[("no low_mach", Keys(&[("scheme.low_mach", "false")]))],
    &[
        ("inviscid", Keys(&[("gas", "{ R = 1 }")])),
        ("constant viscosity", Keys(&[("gas.viscosity", "0.02")])),
        ("sutherland", Keys(&[("gas.viscosity", "{ reference = 0.01, T = 1, sutherland = 0.4 }")])),
        ("mixture", Mixture(&[("chemistry.enabled", "false")])),
        ("inviscid mixture", Mixture(&[("chemistry.enabled", "false"), ("gas.transport", "none")])),
        ("double flux", Mixture(&[("chemistry.enabled", "false"), ("scheme.double_flux", "true")])),
        ("reactions", Mixture(&[("gas.transport", "unity-lewis")])),
        ("soret and radiation", Mixture(&[("chemistry.enabled", "false"), ("gas.soret", "true"), ("gas.radiation.T", "300")])),
    ],
    &[("scalar", Keys(&[("gas.scalars", "[dye]"), ("initial.dye", "x")]))],
    &[
        ("les sigma", Keys(&[("les.model", "sigma")])),
        ("les wale", Keys(&[("les.model", "wale")])),
        ("les vreman", Keys(&[("les.model", "vreman")])),
        ("rans sa", Keys(&[("rans.model", "sa")])),
        ("rans sst", Keys(&[("rans.model", "sst")])),
    ],
    &[("symmetry", Boundary("type = 'symmetry'"))],
    &[("transmissive", Boundary("type = 'transmissive'"))],
    &[("farfield", Boundary("type = 'farfield', T = 'hot', p = 'dense'GAS, velocity = '0.1*fast'"))],
    &[
        ("state", Boundary("type = 'state', T = 'hot', p = 'dense'GAS")),
        ("state in time", Boundary("type = 'state', T = 'hot*(1 + t)', p = 'dense'GAS")),
    ],
    &[
        ("wall", Boundary("type = 'wall'")),
        ("wall, hot and moving", Boundary("type = 'wall', T = '2*hot', velocity = '0.1*fast'")),
        ("wall, heated", Boundary("type = 'wall', heat_flux = 0.01")),
        ("wall, modelled", Boundary("type = 'wall', T = 'hot', model = 'equilibrium'")),
        ("wall in time", Boundary("type = 'wall', velocity = 't'")),
    ],
    &[
        ("inlet", Boundary("type = 'inlet', T = 'hot', p = 'dense'GAS, velocity = 'fast*(0.1 - 0.2*x)'")),
        ("total inlet", Boundary("type = 'inlet', total_T = 'hot', total_p = '1.1*dense'GAS")),
        ("mass inlet", Boundary("type = 'inlet', T = 'hot', mass_flow = '0.1*dense/fast'GAS")),
        ("nonreflecting inlet", Boundary("type = 'inlet', T = 'hot', p = 'dense'GAS, velocity = 'fast*(0.1 - 0.2*x)', nonreflecting = { length = 1 }")),
    ],
    &[
        ("outlet", Boundary("type = 'outlet', p = 'dense'")),
        ("nonreflecting outlet", Boundary("type = 'outlet', p = 'dense', nonreflecting = { length = 1 }")),
    ],
    &[
        ("steady", Keys(&[("time.steady", "true")] )),
        ("steady by local steps", Keys(&[("time.steady", "true"), ("time.method", "explicit")])),
        ("implicit", Keys(&[("time.method", "implicit"), ("time.dt", "0.02/fast")])),
    ],
    &[("end", Keys(&[("time.end", "10")]))],
    &[("dt", Keys(&[("time.dt", "0.001/fast")]))],
    &[("every", Keys(&[("output.snapshots", "true"), ("output.every", "5")]))],
    &[("forces", Keys(&[("output.forces", "SIDE"), ("output.surfaces", "SIDE")]))],
    &[("sources", Keys(&[
        ("source", "{ gravity = ['-0.1*fast^2'], force = ['0.1*dense'], heat = 'dense*x' }"),
        ("sponge", "[{ rate = 'fast*x', T = 'hot', p = 'dense'GAS }]"),
    ]))],
    &[("random eddies", Keys(&[("initial.turbulence", "{ rms = '0.01*fast', length = 0.5 }")]))],
    &[("means", Keys(&[("output.average.over", "x"), ("output.line", "[{ from = POINT, to = POINT, fields = ['mach', 'vorticity'] }]")]))],
    &[("probes", Keys(&[("output.probes", "[POINT]")]))],
];

/// Part of each feature's name in the table above, and the words for it in the message.
const REFUSED: &[[(&str, &str); 2]] = &[
    [("wall", "\"wall\""), ("inviscid", "without viscosity")],
    [("les ", "[les]"), ("inviscid", "without viscosity")],
    [("les ", "[les]"), ("axisymmetric", "axisymmetric")],
    [("rans ", "[rans]"), ("inviscid", "without viscosity")],
    [("implicit", "implicit"), ("reactions", "reacts")],
    [("implicit", "implicit"), ("double flux", "double_flux")],
    [("implicit", "implicit"), ("nonreflecting", "nonreflecting")],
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
    [("steady", "time.steady"), ("means", "output.average")],
    [("steady", "time.steady"), ("modelled", "wall model")],
    [("random eddies", "turbulence"), ("1D", "1D")],
    [
        ("random eddies", "turbulence"),
        ("axisymmetric", "axisymmetric"),
    ],
    [("steady", "time.steady"), ("reactions", "reacts")],
];

/// All that run with `[mhd]`. Every other is refused.
const WITH_MHD: &[&str] = &[
    "1D",
    "2D",
    "3D",
    "periodic in x",
    "periodic in y",
    "symmetry",
    "transmissive",
    "state",
    "state in time",
    "roe",
    "end",
    "dt",
    "every",
    "probes",
];
const MIXTURE_PRESSURE: f64 = 1e5;

fn is_mixture(features: &[&Feature]) -> bool {
    features
        .iter()
        .any(|(_, choice)| matches!(choice, Mixture(_)))
}

/// A viscous gas with MUSCL.
fn flow() -> Case {
    Case::blank()
        .set("gas.viscosity", 0.01)
        .reconstruction("muscl")
}

/// Puts it in a small box, changed as the features ask.
fn case(base: Case, pair: &[&Feature]) -> Case {
    let (scales, gas) = if is_mixture(pair) {
        (
            format!("hot = 1200, dense = {MIXTURE_PRESSURE}, fast = 700"),
            ", X = 'H2:2, O2:1, N2:3.76'",
        )
    } else {
        ("hot = 1, dense = 1, fast = 1".into(), "")
    };
    let has_model = pair.iter().any(|(name, _)| name.starts_with("les "));
    let mut dimension = if has_model { 3 } else { 2 };
    let (mut periodic, mut conditions, mut keys) = (Vec::new(), Vec::new(), Vec::new());
    for (_, choice) in pair {
        match *choice {
            Dimension(wanted) => dimension = wanted,
            Periodic(axis) => periodic.push(axis),
            Boundary(condition) => conditions.push(condition),
            Keys(more) => keys.extend(more.iter().copied()),
            Mixture(more) => {
                keys.push((
                    "gas",
                    "{ mechanism = 'built-in:hydrogen', transport = 'mixture-averaged' }",
                ));
                keys.extend(more.iter().copied());
            }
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
    let mut case = base
        .table("define", scales)
        .table(
            "mesh",
            format!("cells = {cells:?}, upper = 1, periodic = {periodic:?}"),
        )
        .table(
            "initial",
            format!(
                "T = 'hot', p = 'dense*(1 + 0.1*x*(1 + y))', velocity = 'fast*(0.1 + 0.1*y*z)'{gas}"
            ),
        )
        .set("time.steps", STEPS)
        .set("output.snapshots", false);
    for (index, side) in sides.iter().enumerate() {
        let condition = conditions
            .get(index)
            .unwrap_or(&"type = 'slip'")
            .replace("GAS", gas);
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
                    .replace("GAS", gas)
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
    let run = case(flow(), &pair).attempt();
    if let Some([(_, one), (_, other)]) = REFUSED.iter().find(names) {
        run.process.expect(2, &[one, other, "help: "]);
        assert_eq!(run.folder.path().read_dir().unwrap().count(), 0);
    } else {
        assert_sound(&run, &pair);
    }
}

fn assert_sound(run: &Run, features: &[&Feature]) {
    let names: Vec<_> = features.iter().map(|(name, _)| name).collect();
    run.process.expect(0, &[]);
    assert_eq!(run.summary()["steps"], STEPS, "{names:?}");
    let (energies, unit) = (
        run.history("kinetic_energy"),
        if is_mixture(features) {
            MIXTURE_PRESSURE
        } else {
            1.0
        },
    );
    // A steady state may be rest.
    let least = if names.contains(&&"steady") {
        0.0
    } else {
        1e-4
    };
    let is_sound = energies
        .iter()
        .all(|energy| (least..0.1).contains(&(energy / unit)));
    assert!(is_sound, "{names:?} have the energies {energies:?}");
}

fn fluxes() -> Vec<Feature> {
    Flux::BY_NAME
        .iter()
        .map(|&(name, _)| (name, Solver(name)))
        .collect()
}

#[test]
fn every_feature_runs_with_mhd_or_is_refused() {
    let fluxes = fluxes();
    check_all(GROUPS.iter().copied().flatten().chain(&fluxes), |feature| {
        let run = case(Case::empty().set("mhd.gamma", 1.4), &[feature]).attempt();
        if WITH_MHD.contains(&feature.0) {
            assert_sound(&run, &[feature]);
        } else {
            run.process.expect(2, &["help: "]);
            assert_eq!(run.folder.path().read_dir().unwrap().count(), 0);
        }
    });
}

#[test]
fn every_pair_runs_or_is_refused_by_name() {
    let fluxes = fluxes();
    let (groups, mut pairs) = ([GROUPS, &[&fluxes]].concat(), Vec::new());
    for (index, group) in groups.iter().enumerate() {
        for later in groups[index + 1..].iter().copied().flatten() {
            pairs.extend(group.iter().map(|feature| [feature, later]));
        }
    }
    check_all(pairs, check);
}
