//! Whole cases: their settings, their overrides and their errors.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

const TUBE: &str = r#"[define]
left = "x < 0.5"
[mesh]
cells = [20, 4]
upper = [1, 0.2]
[gas]
R = 2
[initial]
rho = "if(left, 1, 0.125)"
p = 3
[[boundary]]
on = "x_min"
type = "state"
rho = "1 + t"
T = 4
velocity = [1, 0]
[[boundary]]
on = "*"
type = "slip"
[time]
end = 0.2
cfl = 0.5
"#;

const VISCOUS: &str = "gas.viscosity=1";
const CUBE: &str = "mesh={ cells = [2, 2, 2], upper = 1 }";
const STEADY: &str = "time={ steady = true }";
const FIXED_INFLOW: &str = "boundary.0.rho=1";

fn read(text: &str, overrides: &[&str]) -> Result<Case> {
    let overrides: Vec<String> = overrides.iter().map(|text| text.to_string()).collect();
    parse(text, "tube.toml", Path::new("/cases"), &overrides)
}

/// The settings as text, without the places, which differ between spellings of one case.
fn describe(case: &Case) -> String {
    let case = Case {
        filled_in: String::new(),
        ..case.clone()
    };
    let text = format!("{case:#?}");
    let lines = text.lines().filter(|line| !line.contains("place: "));
    lines.flat_map(str::split_whitespace).collect()
}

/// Checks that the settings (with no spaces) or else the error hold each of `parts`. Settings must
/// survive being filled in and read from another folder, and an error must have a place and a remedy.
#[track_caller]
fn check(outcome: Result<Case>, parts: &[&str]) {
    let found = match outcome {
        Ok(case) => {
            let again = parse(&case.filled_in, &case.place, Path::new("/other"), &[]).unwrap();
            assert_eq!(describe(&again), describe(&case));
            assert_eq!(again.filled_in, case.filled_in);
            describe(&case)
        }
        Err(error) => {
            let text = error.to_string();
            assert!(
                text.contains("\n  --> ") && text.contains("\n  help: "),
                "{text}"
            );
            text
        }
    };
    for part in parts {
        assert!(found.contains(part), "no {part:?} in:\n{found}");
    }
}

#[test]
fn defaults() {
    let text = "mesh = { cells = 8, upper = 1 }\ninitial = { p = 'atm', T = 300 }\ntime.steps = 0";
    check(
        read(text, &[]),
        &[
            "name:\"tube\"",
            "cells:[8,],lower:[0.0,0.0,0.0,],upper:[1.0,0.0,0.0,],shape:Line,jitter:0.0,map:None",
            "gamma:1.4,gas_constant:287.05",
            "axisymmetric:false",
            "transport:None,subgrid:None",
            "boundaries:[]",
            "reconstruction:Teno{order:5,},flux:Hllc,low_mach:true",
            "end:None,steps:Some(0,),step_size:Cfl(0.8,),steady:None",
            "every:None,fields:[\"rho\",\"velocity\",\"p\",\"T\",\"volume\",]",
            "means:[],history_every:10",
            "checkpoint_every:None,checkpoint_seconds:900.0,keep_checkpoints:Some(3,)",
            "snapshots:true,layout:Cells,forces:[],surfaces:[],probes:[]",
        ],
    );
}

#[test]
fn any_two_of_density_pressure_and_temperature_give_the_state() {
    for pair in [
        "rho = 'x', p = '6*x*t'",
        "rho = 'x', T = '3*t'",
        "p = '6*x*t', T = '3*t'",
    ] {
        let state = read(TUBE, &[&format!("initial={{ {pair}, velocity = 'y' }}")])
            .unwrap()
            .initial;
        let [u, v, w] = state.velocity;
        let values = [state.density, state.pressure, u, v, w]
            .map(|field| field.evaluate([2.0, 7.0, 0.0], 5.0));
        assert_eq!(values, [2.0, 60.0, 7.0, 0.0, 0.0], "{pair}");
    }
}

#[test]
fn edits_of_the_file() {
    let nested = format!("R = {}1{}", "{a.a.a.a=".repeat(70), "}".repeat(70));
    #[rustfmt::skip]
    let table: &[(&str, &str, &[&str])] = &[
        ("cells = [20, 4]\nupper = [1, 0.2]", "file = 'a.msh'", &["path:\"/cases/a.msh\",scale:1.0"]),
        ("cells =", "cels =", &["unknown key \"cels\" in [mesh]", "tube.toml:4", "mean \"cells\"?"]),
        ("[time]", "[tiem]", &["tube.toml:20", "mean \"time\"?"]),
        ("T = 4", "t = 4", &["tube.toml:15", "mean \"T\"?"]),
        ("R = 2", "cfl = 2", &["it belongs in [time]"]),
        ("R = 2", "R = 2\nR = 3", &["duplicate key", "tube.toml:8"]),
        ("R = 2", "R\u{a0}= 2", &["not valid TOML at", "\\u{a0}", "tube.toml:7"]),
        ("R = 2", "R = 1/2", &["not valid TOML", "tube.toml:7"]),
        ("R = 2", "R = 2020-01-01", &["no key takes a date", "tube.toml:7"]),
        ("R = 2", &nested, &["nest more than 16 deep", "tube.toml:7"]),
        ("R = 2", "prandtl = 1", &["gas.prandtl is unused", "tube.toml:7", "a viscosity"]),
        ("R = 2", "phase = 'a'\nmechanism = 'b'", &["cannot read", "/b"]),
        ("\"state\"", "\"outlet\"", &["needs the key \"p\"", "tube.toml:11"]),
        ("\"slip\"", "\"inlet\"", &["needs the key \"velocity\"", "tube.toml:17"]),
        ("\"state\"", "\"wall\"", &["boundary.rho is unused", "tube.toml:14"]),
        ("[gas]", "[mhd]", &["unknown key \"R\" in [mhd]", "tube.toml:7"]),
        ("\"state\"", "\"slip\"", &["boundary.rho is unused", "tube.toml:14"]),
        ("type = \"slip\"", "", &["needs the key \"type\"", "tube.toml:17"]),
        ("upper = [1, 0.2]", "", &["upper = [1, 1]", "tube.toml:3"]),
        ("[1, 0.2]", "[\n1,\n'lefft']", &["mean \"left\"?", "tube.toml:7"]),
        ("cells = [20, 4]", "", &["needs a file or a box"]),
        ("[gas]", "file = 'a.msh'\n[gas]", &["only 1 of file, cells", "tube.toml:6"]),
        ("p = 3", "", &["needs two of rho, p and T", "tube.toml:8"]),
        ("p = 3", "p = 3\nT = 1", &["only 2 of rho, p, T", "tube.toml:11"]),
        ("end = 0.2", "", &["needs end or steps"]),
        ("end = 0.2", "end = 0.2\ndt = 1", &["only 1 of cfl, dt"]),
    ];
    for (from, to, parts) in table {
        check(read(&TUBE.replace(from, to), &[]), parts);
    }
}

#[test]
fn accepted_overrides() {
    let here = format!("path:{:?}", std::env::current_dir().unwrap().join("a.su2"));
    let here: String = here.split_whitespace().collect();
    #[rustfmt::skip]
    let table: &[(&[&str], &str)] = &[
        (&["time.steps=10"], "end:Some(0.2,),steps:Some(10,)"),
        (&["time.steps=1", "time.steps = 1e3"], "steps:Some(1000,)"),
        (&["time={ steps = 3 }"], "end:None,steps:Some(3,),step_size:Cfl(0.8,)"),
        (&["time.dt=1d-3"], "step_size:Fixed(0.001,)"),
        (&["mesh.file=a.su2"], &here),
        (&["mesh.cells=[0.3/0.1, min(n, 9)]", "define.n=5"], "cells:[3,5,]"),
        (&["mesh.cells.1=7", "mesh.lower=-1"], "cells:[20,7,],lower:[-1.0,-1.0,0.0,]"),
        (&["mesh.periodic=[y,[a,b]]"], "periodic:[Axis(1,),Pair(\"a\",\"b\",),]"),
        (&["mesh.shape=Tri", "mesh.jitter=.25", "mesh.map=['x^2', 'y']"], "shape:Tri,jitter:0.25,map:Some("),
        (&["scheme.reconstruction=teno3", "scheme.low_mach=False"], "order:3,},flux:Hllc,low_mach:false"),
        (&["scheme.tables=f64", "scheme.double_flux=false", "time.steady=false", "mesh.axisymmetric=false"], "Case{"),
        (&["boundary.0.type=transmissive"], "kind:Transmissive"),
        (&["boundary[0].type=farfield"], "kind:Farfield,given:Some("),
        (&["boundary.2={ on = ['a', 3], type = 'slip', where = 'x > 0' }"], "on:[\"a\",\"3\",],only_where:Some("),
        (&["initial.T=1", "initial.p=5"], "density:Expression{instructions:[Instruction{value:2.5,"),
        (&["initial.velocity=[1, 2, 'if(0, x, 0)']"], "Case{"),
        (&["output.fields=[p,T]", "output.every=1/8"], "every:Some(0.125,),fields:[\"p\",\"T\",]"),
        (&["output.checkpoint_every=5"], "checkpoint_every:Some(5,)"),
        (&["output.snapshots=false", "output.keep_checkpoints=all"], "keep_checkpoints:None,snapshots:false"),
        (&["gas.viscosity=1/8"], "viscosity:Constant(0.125,),prandtl:0.71"),
        (&["gas.viscosity={ reference = 2, T = 3, sutherland = 4 }", "gas.prandtl=1"], "Sutherland{reference:2.0,temperature:3.0,sutherland:4.0,},prandtl:1.0"),
        (&[VISCOUS, CUBE, "les={}"], "subgrid:Some(Sigma,)"),
        (&[VISCOUS, CUBE, "les.model=wale"], "subgrid:Some(Wale,)"),
        (&[VISCOUS, CUBE, "les.model=vreman"], "subgrid:Some(Vreman,)"),
        (&["mesh.axisymmetric=true", "mesh.periodic=x"], "axisymmetric:true"),
        (&["scheme.reconstruction=muscl", "scheme.flux=rhll"], "limiter:Venkatakrishnan,},flux:RotatedHll"),
        (&["scheme.reconstruction=muscl", "scheme.limiter=barth-jespersen", "scheme.flux=hll"], "limiter:BarthJespersen,},flux:Hll,"),
        (&["scheme.reconstruction=muscl", "scheme.limiter=none", "scheme.flux=hybrid"], "limiter:None,},flux:Hybrid"),
        (&["scheme.flux=Roe"], "flux:Roe"),
        (&["scheme.flux=rusanov"], "flux:Rusanov"),
        (&[VISCOUS, "boundary.1.type=wall"], "kind:AdiabaticWall"),
        (&[VISCOUS, "boundary.0.type=wall"], "kind:IsothermalWall"),
        (&[VISCOUS, "boundary.0.type=wall"], "pressure:Expression{instructions:[Instruction{value:4.0,"),
        (&["boundary.0.type=inlet"], "kind:Inlet,"),
        (&["boundary.0.type=inlet", "boundary.0.nonreflecting.length=2"], "parameter:0.125,"),
        (&["boundary.0.type=outlet", "boundary.0.p=7"], "pressure:Expression{instructions:[Instruction{value:7.0,"),
        (&["boundary.1={ on = '*', type = 'outlet', p = 1, nonreflecting = { length = 2, sigma = 0 } }"], "kind:NonreflectingOutlet"),
        (&["boundary.1={ on = '*', type = 'outlet', p = 1, nonreflecting = { length = 2, sigma = 3 } }"], "parameter:1.5,"),
        (&[STEADY, FIXED_INFLOW], "end:None,steps:Some(1000,),step_size:Cfl(5.0,),steady:Some(Steady{tolerance:1e-6,"),
        (&[STEADY, FIXED_INFLOW, "time.steps=5", "time.tolerance=0.5"], "steps:Some(5,),step_size:Cfl(5.0,),steady:Some(Steady{tolerance:0.5,"),
        (&["output.forces=[y_min, 3]"], "forces:[\"y_min\",\"3\",]"),
        (&["output.probes=[[1/2, 0.1], [1, 0, 0]]"], "probes:[[0.5,0.1,0.0,],[1.0,0.0,0.0,],]"),
    ];
    for (overrides, part) in table {
        check(read(TUBE, overrides), &[part]);
    }
}

#[test]
fn refused_overrides() {
    for (argument, part) in [
        ("time.steps", "the form table.key=value"),
        ("time..steps=1", "the form table.key=value"),
        ("time.steps=", "a value is missing"),
        ("steps=1", "it belongs in [time]"),
        ("time.stpes=1", "mean \"steps\"?"),
        ("time=1", "time must be a table"),
        ("time.end.a=1", "set time.end as a whole"),
        ("time.end=x", "may not depend on x, y, z or t"),
        ("time.end=inf", "a finite number above 0"),
        ("time.cfl=0", "a finite number above 0"),
        ("time.steps=-1", "a whole number from 0"),
        ("time.steps=2.5", "a whole number from 0"),
        ("time.tolerance=1e-3", "only with steady = true"),
        (
            "time={ steady = true, tolerance = 1 }",
            "at least 0 and below 1",
        ),
        ("gas.viscosity=0", "a finite number above 0"),
        ("gas.viscosity=x", "may not depend on x, y, z or t"),
        (
            "gas.viscosity={ reference = 1, T = 1 }",
            "needs the key \"sutherland\"",
        ),
        ("gas.viscosity.refrence=1", "mean \"reference\"?"),
        ("les.model=smagorinsky", "use one of: sigma, wale, vreman"),
        ("les.thickened_flame.cells=5", "needs the key \"T_unburnt\""),
        ("define.lfet=1", "mean \"left\"?"),
        ("gas.gamma=1", "above 1"),
        ("gas.R=1-2", "\"1-2\" = -1.0"),
        ("mesh.cells=[1,2", "not a valid TOML value"),
        ("mesh.cells=[1,2,3,4]", "a list of 1 to 3"),
        ("mesh.cells=[0,2]", "mesh.cells[0] is out of range"),
        ("mesh.cells=[1e15,1e15]", "more than 4294967295 cells"),
        ("mesh.upper=[1]", "a list of 2"),
        ("mesh.upper=[1,0]", "from 0.0 to 0.0 along y"),
        ("mesh.jitter=0.5", "at least 0 and below 0.5"),
        ("mesh.shape=hex", "a 2D shape"),
        ("mesh.scale=2", "only with a mesh file"),
        ("mesh.map=[x,t]", "mesh.map[1] may not depend on t"),
        ("mesh.periodic=[left,right]", "pairs of boundaries"),
        ("mesh.periodic=[x,x]", "repeats an axis"),
        ("mesh.periodic=[[a,a]]", "repeats an axis or a boundary"),
        ("initial.p=0/0", "= NaN"),
        ("initial.T=300", "give exactly 2 of them with --set"),
        (
            "initial={ rho = 1e300, T = 1e300 }",
            "the gas law gives inf",
        ),
        ("initial.velocity=[]", "a list of 1 to 3"),
        (
            "initial.velocity=[0,0,x]",
            "a z component, but the mesh is 2D",
        ),
        ("boundary={ on = 'a' }", "[[boundary]]"),
        ("boundary.type=slip", "number its entries from boundary.0"),
        ("boundary.5.type=slip", "boundary.2 adds one"),
        ("boundary.1.on=[]", "a list of 1 or more"),
        ("boundary.1.where=t>1", "may not depend on t"),
        ("boundary.1.p=1", "boundary.p is unused"),
        (
            "boundary.0.nonreflecting.length=1",
            "an outlet, or an inlet with a velocity",
        ),
        (
            "boundary.1={ on = 'a', type = 'wall', T = 1, p = 1 }",
            "boundary.p is unused",
        ),
        (
            "boundary.1={ on = 'a', type = 'wall', T = 0 }",
            "a finite number above 0",
        ),
        (
            "boundary.1={ on = 'a', type = 'outlet', p = 1, T = 1 }",
            "boundary.T is unused",
        ),
        (
            "boundary.1={ on = 'a', type = 'outlet', p = 1, nonreflecting = {} }",
            "needs the key \"length\"",
        ),
        (
            "boundary.1={ on = 'a', type = 'inlet', velocity = 1, T = 1 }",
            "needs two of rho, p and T",
        ),
        ("boundary.1.type=symetry", "mean \"symmetry\"?"),
        ("scheme.flux=Hlld", "cannot be \"Hlld\""),
        ("scheme.limiter=none", "scheme.limiter is unused"),
        ("scheme.low_mach=1", "true or false"),
        ("output.history_every=0", "a whole number from 1"),
        ("output.forces=[a,b,a]", "repeats \"a\""),
        ("output.probes=[[1,2,3,4]]", "a list of 1 to 3"),
        (
            "output.probes=[0.5,0.1]",
            "no y coordinate, but the mesh is 2D",
        ),
        (
            "output.probes=[[0.5,0.1,1]]",
            "a z coordinate, but the mesh is 2D",
        ),
        ("output.fields=[p,p]", "repeats \"p\""),
        (
            "output.fields=[entropy]",
            "use one of: rho, velocity, p, T, volume",
        ),
    ] {
        check(
            read(TUBE, &[argument]),
            &[part, &format!("--> --set {argument}\n")],
        );
    }
}

#[test]
fn an_override_drops_the_keys_that_it_leaves_unused() {
    #[rustfmt::skip]
    let table = [
        ("[scheme]\nreconstruction = 'muscl'\nlimiter = 'none'", "scheme.reconstruction=teno5", "Teno{order:5,}"),
        ("steady = true\ntolerance = 1e-3", "time.steady=false", "steady:None"),
        ("[[boundary]]\non = 'a'\ntype = 'outlet'\np = 1\nnonreflecting.length = 1", "boundary.2.type=slip", "Case{"),
    ];
    for (addition, argument, part) in table {
        check(read(&format!("{TUBE}{addition}"), &[argument]), &[part]);
    }
}

#[test]
fn incompatible_pairs_are_refused_by_name() {
    const LES: &str = "les.model=sigma";
    const AXISYMMETRIC: &str = "mesh.axisymmetric=true";
    #[rustfmt::skip]
    let table: &[(&[&str], &[&str])] = &[
        (&["boundary.1.type=wall"], &["\"wall\" cannot be used with a gas without viscosity", "tube.toml:17 and tube.toml:6", "\"slip\""]),
        (&[CUBE, LES], &["[les] cannot be used with a gas without viscosity"]),
        (&[VISCOUS, LES], &["[les] cannot be used with a mesh that is not 3D", "--set les.model=sigma and tube.toml:3"]),
        (&[VISCOUS, LES, AXISYMMETRIC], &["[les] cannot be used with mesh.axisymmetric"]),
        (&[CUBE, AXISYMMETRIC], &["mesh.axisymmetric cannot be used with a mesh that is not 2D"]),
        (&[AXISYMMETRIC, "mesh.periodic=y"], &["mesh.axisymmetric cannot be used with a mesh that is periodic in y"]),
        (&[AXISYMMETRIC, "mesh.periodic=[[y_max, y_min]]"], &["periodic in y"]),
        (&["time.steady=true"], &["time.steady cannot be used with time.end", "--set time.steady=true and tube.toml:21"]),
        (&[STEADY, "time.dt=1"], &["time.steady cannot be used with time.dt"]),
        (&[STEADY, "output.every=1"], &["time.steady cannot be used with output.every"]),
        (&[STEADY, VISCOUS, CUBE, LES], &["time.steady cannot be used with [les]"]),
        (&[STEADY, "boundary.0.type=inlet", "boundary.0.nonreflecting.length=1"], &["time.steady cannot be used with a nonreflecting boundary"]),
        (&[STEADY], &["time.steady cannot be used with a boundary value that depends on t", "tube.toml:11"]),
        (&[STEADY, "boundary.0.type=outlet", "boundary.0.p=1+t"], &["depends on t"]),
        (&[STEADY, VISCOUS, "boundary.0.type=wall", "boundary.0.T=1+t"], &["depends on t"]),
        (&[STEADY, VISCOUS, "boundary.0.type=wall", "boundary.0.velocity=[0, t]"], &["depends on t"]),
        (&[STEADY, FIXED_INFLOW, "scheme.flux=hybrid"], &["time.steady cannot be used with scheme.flux = \"hybrid\""]),
    ];
    for (overrides, parts) in table {
        check(read(TUBE, overrides), parts);
    }
}

#[test]
fn a_mesh_file_is_checked_once_its_dimension_is_known() {
    for (argument, dimension, part) in [
        ("boundary.0.velocity=[1,2]", 2, "Case{"),
        (
            "boundary.0.velocity=[1,2]",
            1,
            "a y component, but the mesh is 1D",
        ),
        (
            "boundary.1={ on = '*', type = 'wall', velocity = [0, 0, 1] }",
            2,
            "a z component, but the mesh is 2D",
        ),
        ("les.model=wale", 3, "Case{"),
        ("les.model=wale", 2, "a mesh that is not 3D"),
        ("mesh.axisymmetric=true", 2, "Case{"),
        ("mesh.axisymmetric=true", 1, "a mesh that is not 2D"),
        ("output.probes=[[1,2]]", 2, "Case{"),
        ("output.probes=[[1,2]]", 3, "no z coordinate"),
        ("mesh.periodic=z", 3, "Case{"),
        ("mesh.periodic=z", 2, "names z, but the mesh is 2D"),
    ] {
        let case = read(TUBE, &["mesh.file=a.msh", VISCOUS, argument]).unwrap();
        check(case.check_dimension(dimension).map(|()| case), &[part]);
    }
}

#[test]
fn files_as_people_save_them() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tube.toml");
    check(load(&path, &[]), &["cannot read the case file"]);
    let clean = describe(&read(TUBE, &[]).unwrap());
    let windows = format!("\u{feff}{}", TUBE.replace('\n', "\r\n").replace(' ', "\t"));
    let table: [(Vec<u8>, &[&str]); 5] = [
        (windows.clone().into(), &[&clean]),
        (windows.replace("cfl", "clf").into(), &["tube.toml:22"]),
        (b"[gas]\n# 20 \xb0C".into(), &["not UTF-8", "tube.toml:2"]),
        (
            TUBE.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            &["not UTF-8"],
        ),
        (
            vec![b'\n'; (LARGEST_FILE_MIB << 20) + 1],
            &["at most 1 MiB"],
        ),
    ];
    for (bytes, parts) in table {
        std::fs::write(&path, bytes).unwrap();
        check(load(&path, &[]), parts);
    }
}

const SCRAPS: &[&str] = &[
    "", "[", "]", "{", "}", "\"", "=", ".", ",", "\n", "#", "-", "0", "9e99", "nan", "t", "é", "(",
    "[[", "true",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn a_damaged_file_is_read_or_refused(start: Index, cut in 0..4_usize, scrap in select(SCRAPS)) {
        let (head, tail) = TUBE.split_at(start.index(TUBE.len()));
        check(read(head, &[]), &[]);
        check(read(&format!("{head}{scrap}{}", tail.get(cut..).unwrap_or("")), &[]), &[]);
    }

    #[test]
    fn any_override_is_applied_or_refused(
        key in "(define|mesh|initial|boundary|time|output)(\\.(0|1|2|cells|periodic|velocity|on|steps|left)){0,3}",
        value in prop::collection::vec(select(SCRAPS), 0..4),
    ) {
        check(read(TUBE, &[&format!("{key}={}", value.concat())]), &[]);
    }
}
