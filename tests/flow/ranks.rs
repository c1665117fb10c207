//! The number of ranks and the partitioner change nothing but the speed.

use std::f64::consts::TAU;
use std::fmt::Write;
use std::fs;

use crate::support::case::Case;
use crate::support::check_all;
use crate::support::process::{Process, eider, launched};
use crate::support::run::Run;

const PARTITIONERS: [&str; 3] = ["multi-jagged", "hilbert", "graph"];
const RANKS: [usize; 3] = [2, 3, 7];

fn results(run: &Run) -> [String; 3] {
    let summary = run.summary();
    let keys = [
        "state_hash",
        "steps",
        "cells",
        "troubled_share",
        "lowered_cells",
        "repeated_steps",
    ];
    let fields = ["rho", "velocity", "p", "volume"].map(|name| run.solution().field(name));
    [
        keys.map(|key| summary[key].to_string()).join(" "),
        fs::read_to_string(run.folder.path().join("history.csv")).unwrap(),
        format!("{fields:?} {:?}", run.solution().centres()),
    ]
}

/// Returns the run on one rank.
fn check(case: Case, divisions: impl IntoIterator<Item = (usize, &'static str)>) -> Run {
    let case = case.set("output.history_every", 1);
    let alone = case.run();
    check_all(divisions, |(ranks, partitioner)| {
        let case = case
            .clone()
            .ranks(ranks)
            .set("parallel.partition", partitioner);
        let run = case.run();
        let said = format!("partition: {partitioner} on {ranks} ranks, imbalance");
        run.process
            .expect(0, &[&said, "largest halo", "exchange: mpi-host"]);
        assert_eq!(run.summary()["ranks"], ranks);
        assert!(results(&run) == results(&alone), "{case:?}");
    });
    alone
}

fn every_division() -> impl Iterator<Item = (usize, &'static str)> {
    RANKS
        .into_iter()
        .flat_map(|ranks| PARTITIONERS.map(|name| (ranks, name)))
}

/// Each rank count and each partitioner once.
fn some_divisions(turn: usize) -> impl Iterator<Item = (usize, &'static str)> {
    RANKS
        .into_iter()
        .zip(PARTITIONERS.into_iter().cycle().skip(turn))
}

fn blast(mesh: &str) -> Case {
    Case::blank()
        .table("mesh", mesh)
        .set("initial.rho", "1 + 0.2*sin(2*pi*(x + 2*y + z))")
        .set(
            "initial.p",
            "if((x - 0.4)^2 + (y - 0.3)^2 + z^2 < 0.3^2, 8, 1)",
        )
        .set("time.steps", 5)
}

/// A ring of triangles and quadrilaterals, as a Gmsh file whose cells are in no useful order.
fn ring() -> String {
    const AROUND: usize = 32;
    const LAYERS: usize = 9;
    let node = |layer: usize, step: usize| 1 + layer * AROUND + step % AROUND;
    let mut text = String::from("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n2\n");
    text += "1 1 \"body\"\n1 2 \"far\"\n$EndPhysicalNames\n$Nodes\n";
    writeln!(text, "{}", (LAYERS + 1) * AROUND).unwrap();
    for index in 0..(LAYERS + 1) * AROUND {
        let radius = 0.5 * 1.2_f64.powi((index / AROUND) as i32);
        let (y, x) = (TAU * (index % AROUND) as f64 / AROUND as f64).sin_cos();
        writeln!(text, "{} {} {} 0", index + 1, radius * x, radius * y).unwrap();
    }
    let mut elements = Vec::new();
    for step in 0..AROUND {
        for (group, layer) in [(1, 0), (2, LAYERS)] {
            elements.push(format!(
                "1 2 {group} 1 {} {}",
                node(layer, step),
                node(layer, step + 1)
            ));
        }
    }
    for block in (0..LAYERS * AROUND).map(|index| index * 101 % (LAYERS * AROUND)) {
        let corner = |(out, on)| node(block / AROUND + out, block % AROUND + on);
        let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)].map(corner);
        if block % 3 == 0 {
            elements.push(format!("3 2 3 1 {a} {b} {c} {d}"));
        } else {
            elements.extend([
                format!("2 2 3 1 {a} {b} {c}"),
                format!("2 2 3 1 {a} {c} {d}"),
            ]);
        }
    }
    writeln!(text, "$EndNodes\n$Elements\n{}", elements.len()).unwrap();
    for (index, element) in elements.iter().enumerate() {
        writeln!(text, "{} {element}", index + 1).unwrap();
    }
    text + "$EndElements\n"
}

#[test]
fn viscous_teno_on_a_gmsh_file_with_forces_and_probes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ring.msh");
    fs::write(&path, ring()).unwrap();
    let state = "rho = 1, p = 1, velocity = [1.5, 0.1]";
    let sides =
        format!("[{{ on = 'body', type = 'wall' }}, {{ on = 'far', type = 'farfield', {state} }}]");
    let case = Case::blank()
        .table("mesh", format!("file = {path:?}"))
        .table("initial", state)
        .set("gas.viscosity", 0.01)
        .set("boundary", sides)
        .set("output.forces", "['body']")
        .set("output.probes", "[[-0.6, 0], [0, 0.72], [1, -1]]")
        .set("time.steps", 6);
    let run = check(case, every_division());
    assert!(run.summary()["troubled_share"].as_f64() > Some(0.0));
}

#[test]
fn les_with_muscl_in_a_periodic_box() {
    let case = blast("cells = [9, 8, 7], upper = 1, jitter = 0.15")
        .periodic(0..3)
        .reconstruction("muscl")
        .set(
            "initial.velocity",
            "['sin(2*pi*y)', 'sin(2*pi*z)', 'cos(2*pi*x)']",
        )
        .set("gas.viscosity", 0.001)
        .set("les.model", "sigma")
        .set("scheme.flux", "hybrid");
    check(case, every_division());
}

#[test]
fn ranks_with_fewer_cells_than_a_stencil() {
    let slab = blast("cells = [4, 2, 1], upper = 1").periodic(1..3);
    check(slab.sides("transmissive", ""), every_division());
}

#[test]
fn teno_between_mirrors_on_a_mesh_much_wider_than_the_halo() {
    let triangles = blast("cells = [60, 14], upper = [2, 0.5], shape = 'tri', jitter = 0.15");
    check(
        triangles
            .sides("transmissive", "")
            .set("scheme.flux", "rhll"),
        some_divisions(0),
    );
    let lattice = blast("cells = [42, 5, 5], upper = [4, 0.5, 0.5]").periodic(2..3);
    check(
        lattice.sides("symmetry", "").set("output.every", 0.004),
        some_divisions(1),
    );
}

#[test]
fn a_failure_on_one_rank_ends_all_with_one_message() {
    let tube = || Case::example("sod").ranks(3);
    let failures = [
        (
            tube().set("initial.p", "if(x > 0.9, -1, 1)"),
            2,
            "not physical in cell 180",
        ),
        (
            tube().set("boundary", "[{ on = 'x_min', type = 'symmetry' }]"),
            2,
            "1 face of boundary \"x_max\"",
        ),
        (tube().set("output.probes", "[[2]]"), 2, "outside the mesh"),
        (
            tube().set("parallel.exchange", "nccl"),
            2,
            "the ranks have no GPU",
        ),
        (
            tube().set("parallel.exchange", "mpi-device"),
            2,
            "cannot be used",
        ),
        (
            tube().table("time", "steps = 50, dt = 0.1"),
            1,
            "non-physical",
        ),
    ];
    check_all(failures, |(case, status, phrase)| {
        let process = case.attempt().process;
        process.expect(status, &[phrase]);
        assert_eq!(
            process.stderr.matches("error: ").count(),
            1,
            "{}",
            process.stderr
        );
    });
}

#[test]
fn bench_reports_the_whole_run() {
    let arguments = [
        "bench",
        "muscl_2d",
        "--json",
        "--device",
        "cpu",
        "--threads",
        "1",
    ];
    let mut command = eider(&arguments);
    command.args(["--set", "mesh.cells=[24, 24]", "--set", "time.steps=2"]);
    let divided = Process::run(&mut launched(2, &command)).json();
    let (divided, alone) = (
        &divided["muscl_2d"],
        &Process::run(&mut command).json()["muscl_2d"],
    );
    for key in ["cells", "state_hash"] {
        assert_eq!(divided[key], alone[key]);
    }
    assert_eq!(
        (&divided["ranks"], &divided["owned_cells"]),
        (&2.into(), &288.into())
    );
    assert!(divided["kernel_ms_per_step"]["exchange"].as_f64() > Some(0.0));
}
