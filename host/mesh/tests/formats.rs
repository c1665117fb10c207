//! Fluent's, OpenFOAM's and CGNS's formats, whole and damaged.

use std::fs;
use std::io::Write;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tempfile::tempdir;

use super::honeycomb::Honeycomb;
use super::writers::{self, Node};
use super::*;
use crate::mesh::{Report, boundary_entries};

const FOAM_FILES: [&str; 5] = ["boundary", "points", "faces", "owner", "neighbour"];

/// Its inner faces are warped, and its sides flat.
fn warped(counts: &[usize]) -> Honeycomb {
    Honeycomb::new(counts, |[x, y, z]| [x, y, z + z * (1.0 - z) * x * y * y])
}

fn open(path: &Path) -> Result<Mesh> {
    load_from(
        MeshSource::File {
            path: path.into(),
            scale: 1.0,
        },
        &[],
    )
}

fn report(mesh: &Mesh) -> Value {
    assert_sound(mesh);
    serde_json::to_value(Report::new(mesh)).unwrap()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn write_foam(folder: &Path, files: &[Vec<u8>; 5]) {
    fs::create_dir_all(folder).unwrap();
    FOAM_FILES
        .iter()
        .zip(files)
        .for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
}

#[test]
fn every_format_gives_the_same_polyhedra() {
    let (mesh, folder) = (warped(&[5, 3, 2]), tempdir().unwrap());
    let path = |name: &str| folder.path().join(name);
    fs::write(path("text.msh"), mesh.text().replace('\n', "\r\n")).unwrap();
    fs::write(
        path("binary.cas.gz"),
        gzipped(&writers::binary_fluent(&mesh)),
    )
    .unwrap();
    write_foam(
        &path("case/constant/polyMesh"),
        &writers::foam(&mesh, false, |_| "wall"),
    );
    fs::write(path("case/case.foam"), "").unwrap();
    write_foam(&path("binary"), &writers::foam(&mesh, true, |_| "wall"));
    fs::write(
        path("binary/faces.gz"),
        gzipped(&fs::read(path("binary/faces")).unwrap()),
    )
    .unwrap();
    fs::remove_file(path("binary/faces")).unwrap();
    writers::cgns(&mesh, &path("new.cgns"), true);
    writers::cgns(&mesh, &path("old.cgns"), false);
    fs::write(
        path("new.cgns.gz"),
        gzipped(&fs::read(path("new.cgns")).unwrap()),
    )
    .unwrap();
    let (interior, volumes) = (
        mesh.zones().next().unwrap().len(),
        parse(mesh.text()).unwrap().volumes,
    );
    for name in [
        "text.msh",
        "binary.cas.gz",
        "case",
        "case/case.foam",
        "binary",
        "new.cgns",
        "old.cgns",
        "new.cgns.gz",
    ] {
        let found = open(&path(name)).unwrap();
        let report = report(&found);
        assert_eq!(
            report["cells"],
            json!({ "hexahedron": 6, "polyhedron": 12 }),
            "{name}"
        );
        assert_eq!(
            [&report["interior_faces"], &report["boundary_faces"]],
            [interior, mesh.faces.len() - interior],
            "{name}"
        );
        assert_eq!(report["boundaries"]["z_max"]["faces"], 9, "{name}");
        assert_close(report["volume"].as_f64().unwrap(), 1.0);
        assert_close(boundary_area(&found, "z_min"), 1.0);
        found
            .volumes
            .iter()
            .zip(&volumes)
            .for_each(|(&found, &expected)| assert_close(found, expected));
    }
}

#[test]
fn an_empty_patch_makes_a_plane_mesh_and_cyclic_ones_are_joined() {
    let kinds = [
        "cyclicAMI; neighbourPatch x_max",
        "cyclicAMI; neighbourPatch x_min",
        "symmetryPlane",
        "patch",
        "empty",
        "empty",
    ];
    // The mesh is thin along y, and its own y becomes z.
    let (mesh, folder) = (
        Honeycomb::new(&[4, 3, 1], |[x, y, z]| [x, -0.1 * z, 2.0 * y]),
        tempdir().unwrap(),
    );
    write_foam(
        folder.path(),
        &writers::foam(&mesh, false, |side| kinds[side]),
    );
    let joined = report(&open(folder.path()).unwrap());
    assert_eq!(joined["cells"], json!({ "polygon": 5, "quadrilateral": 2 }));
    assert_eq!(
        (
            &joined["bounds"][1],
            &joined["two_dimensional"]["empty_axis"]
        ),
        (&json!([1.0, 2.0]), &json!("y"))
    );
    assert_eq!(
        Vec::from_iter(joined["boundaries"].as_object().unwrap().keys()),
        ["y_max", "y_min"]
    );

    let entries = boundary_entries(&crate::mesh::read(folder.path()).unwrap());
    assert!(
        entries.contains("on = \"y_min\"\ntype = \"symmetry\"")
            && !entries.contains("on = \"x_min\""),
        "{entries}"
    );
    let source = MeshSource::File {
        path: folder.path().into(),
        scale: 1.0,
    };
    let named = MeshSettings {
        with_conditions: vec!["x_min".into()],
        ..settings(source, &[])
    };
    assert_eq!(load(&named, true).unwrap().boundaries.len(), 4);
}

#[test]
fn a_line_of_cells_keeps_one_pair_of_its_empty_sides() {
    let (mesh, folder) = (Honeycomb::new(&[1, 1, 1], |at| at), tempdir().unwrap());
    write_foam(
        folder.path(),
        &writers::foam(
            &mesh,
            false,
            |side| if side < 2 { "patch" } else { "empty" },
        ),
    );
    let mesh = open(folder.path()).unwrap();
    assert_eq!((mesh.dimension, mesh.boundaries.len()), (2, 4));
    assert_eq!(boundary_entries(&mesh).matches("symmetry").count(), 2);
}

#[test]
fn a_case_with_two_meshes_must_say_which() {
    let folder = tempdir().unwrap();
    for (name, count) in [("constant", 2), ("2", 4), ("10", 6)] {
        write_foam(
            &folder.path().join(name).join("polyMesh"),
            &writers::foam(&warped(&[count, 1, 1]), false, |_| "wall"),
        );
    }
    assert_refused(open(folder.path()), &["time folder", "10 or"]);
    let cells = |name: &str| open(&folder.path().join(name)).unwrap().total_cells;
    assert_eq!(cells("10"), 3 * cells("constant"));
}

#[test]
fn a_sector_in_six_digits_is_joined() {
    let round = |value: f64| format!("{value:.5e}").parse().unwrap();
    let (mesh, folder) = (
        Honeycomb::new(&[4, 4, 2], |[x, y, z]| {
            [
                (1.0 + 0.5 * z) * (0.7 * x).cos(),
                (1.0 + 0.5 * z) * (0.7 * x).sin(),
                0.3 * y,
            ]
            .map(round)
        }),
        tempdir().unwrap(),
    );
    let kinds = [
        "cyclic; neighbourPatch x_max",
        "cyclic; neighbourPatch x_min",
    ];
    write_foam(
        folder.path(),
        &writers::foam(&mesh, false, |side| kinds.get(side).unwrap_or(&"wall")),
    );
    let source = MeshSource::File {
        path: folder.path().into(),
        scale: 1.0,
    };
    assert_eq!(
        load(&settings(source, &[]), false)
            .unwrap()
            .boundaries
            .len(),
        4
    );
}

#[test]
fn periodic_polygons_are_cut_alike() {
    let (mesh, folder) = (
        Honeycomb::new(&[6, 4, 2], |[x, y, z]| [x, y, z + 0.3 * x * y * y]),
        tempdir().unwrap(),
    );
    // With the upper nodes numbered backwards, ties between cuts fall the other way.
    let (last, count) = (mesh.nodes.len() - 1, mesh.nodes.len() / 3);
    let turned = |node: usize| {
        if node + count > last {
            2 * last + 1 - count - node
        } else {
            node
        }
    };
    let mut mesh = Honeycomb {
        nodes: (0..=last).map(|node| mesh.nodes[turned(node)]).collect(),
        ..mesh
    };
    mesh.faces
        .iter_mut()
        .flat_map(|face| &mut face.nodes)
        .for_each(|node| *node = turned(*node));
    fs::write(folder.path().join("mesh"), mesh.text()).unwrap();
    let source = MeshSource::File {
        path: folder.path().join("mesh"),
        scale: 1.0,
    };
    let joined = load_from(source, &[Periodic::Pair("z_min".into(), "z_max".into())]).unwrap();
    assert_eq!(report(&joined)["boundaries"].as_object().unwrap().len(), 4);
}

#[test]
fn blocks_are_joined_where_their_nodes_meet_and_may_collapse() {
    let (folder, angle) = (tempdir().unwrap(), 1.5_f64);
    let path = folder.path().join("blocks.cgns");
    let base = Node::base(&path, 3);
    base.group("S_2", "Family_t")
        .text("floor", "FamilyName_t", "floor");
    // A sector of a cylinder in two rings, of which the inner reaches the axis.
    for (name, radii) in [("core", [0.0, 0.5, 1.0]), ("ring", [1.0, 1.5, 2.0])] {
        let node = |index: usize| {
            let (radius, turn) = (radii[index % 3], angle * (index / 3 % 3) as f64 / 2.0);
            [radius * turn.cos(), radius * turn.sin(), (index / 9) as f64]
        };
        let zone = base.zone(
            name,
            "Structured",
            &[3, 3, 2, 2, 2, 1, 0, 0, 0],
            &Vec::from_iter((0..18).map(node)),
        );
        let conditions = zone.group("ZoneBC", "ZoneBC_t");
        let floor = conditions.text("part", "BC_t", "FamilySpecified");
        floor.text(
            "FamilyName",
            "FamilyName_t",
            if name == "core" { "floor" } else { "S_2" },
        );
        floor.integers("PointRange", "IndexRange_t", [3, 1, 1, 1, 3, 1]);
        let lid = conditions.text("lid", "BC_t", "BCOutflow");
        lid.text("GridLocation", "GridLocation_t", "KFaceCenter");
        lid.integers("PointRange", "IndexRange_t", [1, 1, 2, 2, 2, 2]);
    }
    drop(base);
    let (mesh, area) = (open(&path).unwrap(), 4.0 * (angle / 2.0).sin());
    assert_eq!(
        report(&mesh)["cells"],
        json!({ "hexahedron": 6, "prism": 2 })
    );
    assert_eq!(report(&mesh)["interior_faces"], 10);
    assert_close(boundary_area(&mesh, "floor"), area);
    assert_close(boundary_area(&mesh, "lid"), area);
}

#[test]
fn files_that_disagree_are_refused_with_the_place() {
    let (mesh, folder) = (warped(&[3, 2, 1]), tempdir().unwrap());
    let rows = [
        (
            0,
            "startFace 5",
            "startFace 6",
            &["boundary:", "does not start where"][..],
        ),
        (1, "\n24\n(", "\n99999999999\n(", &["points:", "limit"]),
        (1, "\n24\n(", "\n23\n(", &["points:", "expected \")\""]),
        (2, "( 0 ", "( 24 ", &["faces:", "point 24"]),
        (3, "( 0", "( 3", &["do not close", "element 0"]),
        (0, "type wall", "type processor", &["reconstructParMesh"]),
    ];
    for (file, from, to, phrases) in rows {
        let mut files = writers::foam(&mesh, false, |_| "wall");
        let text = String::from_utf8(files[file].clone()).unwrap();
        assert!(text.contains(from), "{text}");
        files[file] = text.replacen(from, to, 1).into_bytes();
        write_foam(folder.path(), &files);
        assert_refused(open(folder.path()), phrases);
    }
    assert_refused(
        parse(mesh.text().replacen(" 2 0)(", " 3 0)(", 1)),
        &["cells on both sides", "slit-face-zone"],
    );
    assert_refused(
        parse(mesh.text().replace("(10 (1 1 18", "(10 (1 1 fffffffff")),
        &["sample:", "limit"],
    );
    let path = folder.path().join("cut");
    writers::cgns(&mesh, &path, true);
    for whole in [fs::read(&path).unwrap(), gzipped(mesh.text().as_bytes())] {
        fs::write(&path, &whole[..whole.len() / 2]).unwrap();
        assert_refused(open(&path), &["cut", " it again"]);
    }
}

#[test]
fn truncation_is_noticed() {
    let (mesh, folder) = (warped(&[3, 2, 1]), tempdir().unwrap());
    let text = mesh.text();
    for length in 1..text.trim_end().len() {
        assert_refused(parse_alone(&text.as_bytes()[..length]), &["ends early"]);
    }
    for files in [false, true].map(|is_binary| writers::foam(&mesh, is_binary, |_| "wall")) {
        for (name, bytes) in FOAM_FILES.iter().zip(&files) {
            write_foam(folder.path(), &files);
            for length in (0..bytes.len()).step_by(3) {
                fs::write(folder.path().join(name), &bytes[..length]).unwrap();
                assert_refused(crate::mesh::read(folder.path()), &[name, "ends early"]);
            }
        }
    }
}

fn check_damaged(outcome: Result<Mesh>) {
    match outcome {
        Ok(mesh) => assert!(
            mesh.volumes.iter().all(|&volume| volume > 0.0)
                && !Report::new(&mesh).to_string().contains("NaN")
        ),
        refusal => assert_refused(refusal, &[]),
    }
}

fn changes() -> impl Strategy<Value = Vec<(Index, u8)>> {
    prop::collection::vec(
        (
            any::<Index>(),
            prop_oneof![any::<u8>(), select(&b"0123456789f-(){ "[..])],
        ),
        1..4,
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn changed_fluent_files_never_panic(form in 0..3, changes in changes()) {
        let mesh = warped(&[3, 2, 1][..if form == 0 { 2 } else { 3 }]);
        let mut bytes = if form == 2 { writers::binary_fluent(&mesh) } else { mesh.text().into_bytes() };
        changes.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
        check_damaged(parse_alone(&bytes).map_err(|error| error.at("sample")));
    }

    #[test]
    fn changed_foam_files_never_panic(is_binary: bool, is_plane: bool, file in 0..5_usize, changes in changes()) {
        let (folder, kind) = (tempdir().unwrap(), |side: usize| if is_plane && side > 3 { "empty" } else { "wall" });
        let mut files = writers::foam(&warped(&[3, 2, 1]), is_binary, kind);
        changes.into_iter().for_each(|(place, byte)| *place.get_mut(&mut files[file]) = byte);
        write_foam(folder.path(), &files);
        check_damaged(crate::mesh::read(folder.path()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// The container is the library's to check, so it is the numbers that change.
    #[test]
    fn changed_cgns_numbers_never_panic(
        has_offsets: bool,
        array in select(&["", "/Faces", "/Faces/ElementRange", "/Faces/ElementConnectivity", "/Cells/ElementRange", "/Cells/ElementConnectivity", "/ZoneBC/x_min/PointRange"][..]),
        place: Index,
        value in prop_oneof![-3..30, select(&[i32::MIN, i32::MAX][..])],
    ) {
        let folder = tempdir().unwrap();
        let path = folder.path().join("mesh.cgns");
        writers::cgns(&warped(&[3, 2, 1]), &path, has_offsets);
        let data = hdf5::File::open_rw(&path).unwrap().dataset(&format!("Base/Zone{array}/ data")).unwrap();
        let mut values = data.read_raw::<i32>().unwrap();
        *place.get_mut(&mut values) = value;
        data.write_raw(&values).unwrap();
        drop(data);
        check_damaged(crate::mesh::read(&path));
    }
}
