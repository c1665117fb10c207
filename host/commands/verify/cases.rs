//! The small cases that between them reach every kernel of flow and MHD.

use std::path::Path;

use super::honeycomb::Honeycomb;
use crate::case::{Flux, MhdSolver};
use crate::error::{Error, Result};

pub const CASE: &str = include_str!("gas.toml");
const MIXTURE: &str = include_str!("mixture.toml");
const PLASMA: &str = include_str!("plasma.toml");
const RECONSTRUCTIONS: [&str; 6] = ["first-order", "muscl", "teno3", "teno4", "teno5", "teno6"];
/// Regular meshes, whose cells share tables, and jittered ones of every shape.
const MESHES: [(usize, &str, &str); 6] = [
    (1, "regular", "{ cells = [61], upper = [1] }"),
    (
        1,
        "jittered",
        "{ cells = [37], upper = [1], jitter = 0.2, map = ['graded'] }",
    ),
    (2, "regular", "{ cells = [21, 18], upper = [1, 1] }"),
    (
        2,
        "mixed",
        "{ cells = [11, 9], upper = [1, 1], shape = 'mixed', jitter = 0.15, map = ['graded', 'y'] }",
    ),
    (
        3,
        "regular",
        "{ cells = [11, 7, 2], upper = [1, 1, 0.3], periodic = ['z'] }",
    ),
    (
        3,
        "mixed",
        "{ cells = [4, 3, 2], upper = [1, 1, 0.6], shape = 'mixed', jitter = 0.15, map = ['graded', 'y', 'z'] }",
    ),
];

/// Enough for several tiles along each axis.
const PLASMA_CELLS: [&str; 3] = [
    "mesh.cells=[700]",
    "mesh.cells=[45, 37]",
    "mesh.cells=[37, 19, 11]",
];

const REFINED_CELLS: [&str; 3] = [
    "mesh.cells=[96]",
    "mesh.cells=[24, 16]",
    "mesh.cells=[16, 8, 8]",
];

const DIFFUSING: &str = "mhd={ gamma = 1.4, viscosity = 0.01, resistivity = 0.02, scalars = ['dye'], floors = { rho = 0.8 } }";
const PUSHED: &str =
    "source={ gravity = [-1], force = ['t*x'], heat = 'r', mass_flux = [0, 0, 0.1] }";
const PATCH: &str = "boundary.0.where=y < 0.4";

#[rustfmt::skip]
const PLASMAS: &[(&str, &[&str])] = &[
    ("mhd fixed step", &["time.dt=1e-4"]),
    ("mhd wenoz", &["scheme.reconstruction=wenoz", DIFFUSING, "initial.dye=x < 0.4", PATCH]),
    ("mhd isothermal", &["scheme.reconstruction=ppm", "mhd={ sound_speed = 0.5 }", PUSHED, "initial={ rho = '1 + 9*(r < 0.15)', B = [1, 'x'] }", "boundary.0={ on = 'x_min', type = 'state', rho = 2 }"]),
];

#[rustfmt::skip]
const REFINED_PLASMAS: &[(&str, &[&str])] = &[
    ("mhd adaptive", &["refine={ levels = 1, block = 4, on = ['p', 'dye'], threshold = 0.5, where = 'x > 0.8 && t == 0' }", DIFFUSING, "initial.dye=x < 0.4", PUSHED, PATCH]),
    ("mhd ideal blocks", &["refine={ levels = 2, block = 4, where = 'x > 0.8 && y < 0.2 && z < 0.2 && t == 0', on = ['p'], threshold = 50 }", "time.steps=3"]),
    ("mhd static", &["refine={ levels = 1, block = 8, where = 'x < 0.1 && y < 0.1' }", "scheme.reconstruction=ppm", "time.steps=2"]),
];

const VISCOUS: &str = "gas.viscosity={ reference = 0.004, T = 1, sutherland = 0.4 }";
const STEADY: &str = "time.steady=true";
const EXPLICIT: &str = "time.method=explicit";
const TIERS: &str = "define.graded=(400^x - 1)/399";
const FEW_STEPS: &str = "time.steps=2";

/// Each row's name, its dimensions, and the keys that it sets. They run on the irregular meshes.
#[rustfmt::skip]
const FEATURES: &[(&str, &[usize], &[&str])] = &[
    ("walls", &[1, 2, 3], &[VISCOUS, "boundary.3.type=wall", "boundary.3.T=1 + t", "boundary.1.type=outlet", "boundary.1.p=0.4"]),
    ("moving wall", &[2, 3], &["gas.viscosity=0.002", "boundary.3.type=wall", "boundary.3.velocity=[0.2]", "boundary.0.type=inlet"]),
    ("nonreflecting", &[1, 2, 3], &[
        "boundary.0.type=inlet", "boundary.0.nonreflecting={ length = 1 }", "define.exit_speed=0.3",
        "boundary.1.type=outlet", "boundary.1.p=0.4", "boundary.1.nonreflecting={ length = 1 }",
    ]),
    ("steady", &[1, 2, 3], &[STEADY, EXPLICIT, "boundary.0.rho=1", "scheme.limiter=barth-jespersen"]),
    ("steady and closed", &[1, 2, 3], &[STEADY, EXPLICIT, "boundary=[{ on = '*', type = 'slip' }]"]),
    ("backflow", &[1, 2, 3], &["boundary.1.type=outlet", "boundary.1.p=30", "boundary.1.backflow={ T = '2 + t' }"]),
    ("axisymmetric", &[2], &[VISCOUS, "mesh.axisymmetric=true", "scheme.limiter=none"]),
    ("axisymmetric teno", &[2], &[VISCOUS, "mesh.axisymmetric=true", "scheme.reconstruction=teno5"]),
    ("graded", &[1, 2, 3], &["scheme.reconstruction=teno5", "define.graded=(9^x - 1)/8"]),
    ("graded roe", &[1, 2, 3], &["scheme.reconstruction=teno3", "scheme.flux=roe", "define.graded=(9^x - 1)/8"]),
    ("smooth layers", &[3], &[
        "mesh={ cells = [7, 14, 3], upper = [1, 0.4, 1], map = ['x', 'y*(1 + 2*y)/1.8', 'z'], periodic = ['z'] }",
        VISCOUS, "scheme.reconstruction=teno5", "boundary.2={ on = 'y_min', type = 'wall' }",
    ]),
    ("bent layers", &[2], &[
        "mesh={ cells = [9, 12], upper = [1, 12], map = ['x', '0.25*x*x + 0.005*(1.4^y - 1)'] }",
        VISCOUS, "scheme.reconstruction=teno5", "boundary.2={ on = 'y_min', type = 'wall' }",
    ]),
    ("bent layers", &[3], &[
        "mesh={ cells = [6, 9, 2], upper = [1, 9, 0.3], map = ['x', '0.25*x*x + 0.01*(1.4^y - 1)', 'z'], periodic = ['z'] }",
        VISCOUS, "scheme.reconstruction=teno4", "boundary.2={ on = 'y_min', type = 'wall' }",
    ]),
    ("viscous order 4", &[1, 2, 3], &[VISCOUS, "scheme.reconstruction=teno4", "boundary.3.type=wall", "output.surfaces=x_max"]),
    ("held wall", &[1], &[VISCOUS, "scheme.reconstruction=teno4", "boundary.1={ on = 'x_max', type = 'wall' }"]),
    ("curved rings", &[2], &[VISCOUS, "scheme.reconstruction=teno5", "mesh.axisymmetric=true", "define.graded=x + 0.1*y*y"]),
    ("scalars", &[1, 2, 3], &[VISCOUS, "gas.scalars=[dye, ink]", "initial.dye=x < 0.4", "boundary.0.ink=1 + t", "boundary.1.type=outlet", "boundary.1.p=30"]),
    ("steady scalar", &[2], &[STEADY, EXPLICIT, "boundary=[{ on = '*', type = 'slip' }]", "gas.scalars=[dye]", "initial.dye=x"]),
    ("implicit", &[1, 2, 3], &[STEADY, FEW_STEPS, "boundary.0.rho=1", "scheme.reconstruction=teno3", "output.surfaces=x_max"]),
    ("implicit steps", &[2], &[VISCOUS, "time={ method = 'implicit', dt = 1e-3, steps = 1 }", "mesh.axisymmetric=true", "define.exit_speed=-3"]),
    ("spalart-allmaras", &[1, 2, 3], &[
        STEADY, FEW_STEPS, "gas.viscosity={ reference = 1e-4, T = 1, power = 0.7 }", "rans.model=sa", "output.surfaces=x_max",
        "boundary.0={ on = 'x_min', type = 'inlet', total_p = 1, total_T = 1, viscosity_ratio = 30 }",
        "boundary.1={ on = 'x_max', type = 'wall', heat_flux = -0.01, model = 'equilibrium' }",
    ]),
    ("sst", &[2, 3], &[
        "gas.viscosity=1e-4", "rans.model=sst", "gas.scalars=[dye]", "initial.intensity=0.1", "initial.viscosity_ratio=50", "boundary.3.type=wall",
        "boundary.0={ on = 'x_min', type = 'inlet', mass_flow = 0.1, T = 1, direction = [2, 1] }",
        "boundary.1={ on = 'x_max', type = 'wall', T = 1, model = 'equilibrium' }",
    ]),
    ("gravity", &[1, 2, 3], &[
        "initial={ p = 'exp(-x)', T = 1, velocity = ['ripple*exit_speed*dimension'] }", "source={ gravity = [-1], force = ['t*x'], heat = 'r' }",
        "scheme.reconstruction=teno3", "sponge=[{ rate = '9*x', p = 0.4, T = '1 + t' }]",
    ]),
    ("driven", &[1, 2, 3], &[
        VISCOUS, "source.mass_flux=[0.2]", "output={ surfaces = 'x_max', average = { from = 1e-4 } }",
        "boundary.1={ on = 'x_max', type = 'wall', heat_flux = 0.01, model = 'equilibrium' }",
    ]),
    ("multirate", &[1, 2, 3], &[
        TIERS, FEW_STEPS, VISCOUS, "scheme.reconstruction=teno4", "gas.scalars=[dye]", "initial.dye=x < 0.4", "source.heat=x",
        "boundary.0.rho=1", "boundary.0.type=inlet", "boundary.0.nonreflecting={ length = 1 }",
    ]),
    ("eddies", &[2, 3], &["initial.turbulence={ rms = 0.05, length = 0.5 }", "boundary.0.type=inlet", "boundary.0.turbulence={ rms = '0.1*y', length = 0.5 }"]),
    ("sigma", &[3], &[VISCOUS, "les.model=sigma", "scheme.reconstruction=teno3"]),
    ("wale", &[3], &[VISCOUS, "les.model=wale"]),
    ("vreman", &[3], &[VISCOUS, "les.model=vreman", "scheme.low_mach=false"]),
];

#[rustfmt::skip]
const MIXTURES: &[(&str, &[&str])] = &[
    ("mixture", &[]),
    ("mixture scalar", &[
        "gas.scalars=[dye]", "initial.dye=x < 0.4", "gas.soret=true", "gas.radiation={ T = 300 }", "output.average={}",
        "sponge=[{ rate = '1e4*x', p = 1e5, T = 400, X = 'N2' }]",
    ]),
    ("mixture teno", &["scheme.reconstruction=teno4", "gas.transport=none", "boundary.3.type=slip"]),
    ("mixture hll", &["scheme.reconstruction=teno3", "scheme.flux=hll", "chemistry.enabled=false"]),
    ("double flux", &["scheme.double_flux=true", "scheme.flux=roe", "gas.transport=unity-lewis", "chemistry.enabled=false"]),
    ("steady mixture", &[STEADY, EXPLICIT, "chemistry.enabled=false", "boundary=[{ on = '*', type = 'wall' }]"]),
    ("turbulent mixture", &[STEADY, FEW_STEPS, "chemistry.enabled=false", "boundary.0.T=1200", "rans.model=sst", "scheme.reconstruction=teno3"]),
    ("thickened flame", &[
        "les.thickened_flame={ thickness = 0.02, speed = 2, T_unburnt = 400, T_burnt = 2000 }", "scheme.flux=hybrid",
        "boundary.0.type=inlet", "boundary.0.nonreflecting={ length = 1 }", "boundary.1.type=outlet", "boundary.1.p=1e3",
    ]),
];

/// They run on polytopes, and on a curved periodic sector.
#[rustfmt::skip]
const ON_OTHER_MESHES: &[(&str, &str, &[&str])] = &[
    ("teno4", CASE, &[VISCOUS, "scheme.reconstruction=teno4"]),
    ("implicit sst", CASE, &[STEADY, FEW_STEPS, "boundary.0.rho=1", "gas.viscosity=1e-4", "rans.model=sst", "boundary.3.type=wall"]),
    ("mixture", MIXTURE, &["scheme.reconstruction=teno3", "chemistry.enabled=false"]),
];

/// Their names, dimensions and `[mesh]` tables. Files go into the folder.
fn other_meshes(folder: &Path) -> std::io::Result<Vec<(&'static str, usize, String)>> {
    let block = |[x, y, z]: [f64; 3]| [x, y + 0.2 * (1.0 - y) * x * x, z * (0.5 + 0.1 * x * y)];
    let layers = |[x, y, z]: [f64; 3]| [x, y, 0.01 * z * (1.0 + 4.0 * z) - 0.2 * x * x];
    let honeycombs = [
        ("polytope", Honeycomb::new(&[13, 7], block)),
        ("polytope", Honeycomb::new(&[7, 3, 2], block)),
        ("stacked", Honeycomb::new(&[7, 3, 5], layers)),
    ];
    let mut meshes = Vec::new();
    for (kind, honeycomb) in honeycombs {
        let dimension = honeycomb.dimension;
        let path = folder.join(format!("{kind}-{dimension}.msh"));
        std::fs::write(&path, honeycomb.text())?;
        meshes.push((
            kind,
            dimension,
            format!(
                "{{ file = {} }}",
                toml_edit::Value::from(&*path.to_string_lossy())
            ),
        ));
    }
    let sector = "{ cells = [5, 6, 2], lower = [0.5, 0, 0], upper = [1.1, 1.2, 0.3], map = ['x*cos(y)', 'x*sin(y)', 'z'], periodic = ['y'] }";
    meshes.push(("sector", 3, sector.into()));
    Ok(meshes)
}

/// A name, a text and `--set` arguments.
pub type Trial = (String, &'static str, Vec<String>);

pub fn cases(folder: &Path) -> Result<Vec<Trial>> {
    let mut cases = Vec::new();
    for (kind, dimension, mesh) in other_meshes(folder)
        .map_err(|cause| Error::run(format!("cannot write a mesh: {cause}")).at(folder.display()))?
    {
        for &(name, text, keys) in ON_OTHER_MESHES {
            let common = [
                format!("mesh={mesh}"),
                format!("define.dimension={dimension}"),
                "boundary.2.where=y > 0.7".into(),
            ];
            cases.push((
                format!("{dimension}D {kind:9}{name}"),
                text,
                common
                    .into_iter()
                    .chain(keys.iter().map(ToString::to_string))
                    .collect(),
            ));
        }
    }
    for (dimension, kind, mesh) in MESHES {
        let mut add = |text, name: &str, keys: &[&str]| {
            let common = [
                format!("mesh={mesh}"),
                format!("define.dimension={dimension}"),
            ];
            // A line has no face for the far field.
            let unused = (dimension == 1 && text != PLASMA)
                .then_some("boundary.2={ on = '*', type = 'slip' }");
            cases.push((
                format!("{dimension}D {kind:9}{name}"),
                text,
                common
                    .into_iter()
                    .chain(unused.iter().chain(keys).map(ToString::to_string))
                    .collect(),
            ));
        };
        for name in RECONSTRUCTIONS {
            let reconstruction = format!("scheme.reconstruction={name}");
            add(CASE, name, &[&reconstruction]);
            if name.starts_with("teno") && kind == "regular" {
                let other = if dimension == 3 && name != "teno6" {
                    "f64"
                } else {
                    "f32"
                };
                add(
                    CASE,
                    &format!("{name} {other}"),
                    &[&reconstruction, &format!("scheme.tables={other}")],
                );
            }
        }
        for (name, _) in MhdSolver::BY_NAME.iter().filter(|_| kind == "regular") {
            add(
                PLASMA,
                &format!("mhd {name}"),
                &[&format!("scheme.flux={name}"), PLASMA_CELLS[dimension - 1]],
            );
        }
        if kind == "regular" {
            for (name, keys) in PLASMAS {
                add(
                    PLASMA,
                    name,
                    &[&[PLASMA_CELLS[dimension - 1]], *keys].concat(),
                );
            }
            for (name, keys) in REFINED_PLASMAS {
                add(
                    PLASMA,
                    name,
                    &[&[REFINED_CELLS[dimension - 1]], *keys].concat(),
                );
            }
        } else {
            for (name, _) in Flux::BY_NAME {
                add(
                    CASE,
                    name,
                    &[&format!("scheme.flux={name}"), "gas.viscosity=0.001"],
                );
            }
            for (name, _, keys) in FEATURES
                .iter()
                .filter(|(_, dimensions, _)| dimensions.contains(&dimension))
            {
                add(CASE, name, keys);
            }
            for (name, keys) in MIXTURES {
                add(MIXTURE, name, keys);
            }
        }
    }
    Ok(cases)
}
