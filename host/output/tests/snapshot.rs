//! Snapshots, read back with HDF5 and with VTK itself.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use eider_core::geometry::{Cell, Shape};
use serde_json::json;
use tempfile::tempdir;

use super::{open, read_json};
use crate::mesh::Mesh;
use crate::output::snapshot::MOST_EMBEDDED_CELLS;
use crate::output::{CellData, Summary};

/// Each shape on the corners of the unit cube, numbered with x fastest.
const SHAPES: [(Shape, [u32; 8]); 7] = [
    (Shape::Line, [0, 1, 0, 0, 0, 0, 0, 0]),
    (Shape::Triangle, [0, 1, 2, 0, 0, 0, 0, 0]),
    (Shape::Quadrilateral, [0, 1, 3, 2, 0, 0, 0, 0]),
    (Shape::Tetrahedron, [0, 1, 2, 4, 0, 0, 0, 0]),
    (Shape::Hexahedron, [0, 1, 3, 2, 4, 5, 7, 6]),
    (Shape::Prism, [0, 1, 2, 4, 5, 6, 0, 0]),
    (Shape::Pyramid, [0, 1, 3, 2, 4, 0, 0, 0]),
];
const SIZES: [f64; 7] = [1.0, 0.5, 1.0, 1.0 / 6.0, 1.0, 0.5, 1.0 / 3.0];

/// The shapes in turn by global id. Snapshots need no faces.
fn mesh(count: usize) -> Mesh {
    let global_ids: Vec<u64> = (0..count as u64).collect();
    let shapes = global_ids
        .iter()
        .map(|&id| SHAPES[id as usize % SHAPES.len()]);
    Mesh {
        global_nodes: (0..8).collect(),
        total_nodes: 8,
        whole_nodes: 8,
        total_cells: count as u64,
        reconstructed: count,
        owners: Vec::new(),
        dimension: 3,
        nodes: (0..8)
            .map(|node| [0, 1, 2].map(|axis| f64::from(node >> axis & 1)))
            .collect(),
        next_twin: Vec::new(),
        cells: shapes
            .map(|(shape, nodes)| Cell { shape, nodes })
            .collect::<Vec<_>>()
            .into(),
        global_ids,
        owned: count,
        ..Mesh::default()
    }
}

fn write_series(root: &Path, count: usize, times: &[f64]) {
    let field = |name: &str, components, values| CellData {
        name: name.to_owned(),
        components,
        values,
    };
    let mesh = mesh(count);
    let mut folder = open(root);
    for &time in times {
        let fields = [
            field("volume", 1, SIZES.into_iter().cycle().take(count).collect()),
            field("velocity", 3, [time, 2.0, 3.0].repeat(count)),
            field("Y_a/b", 1, vec![1.0; count]),
        ];
        folder.write_snapshot(&mesh, time, &fields).unwrap();
    }
    folder.finish_snapshots().unwrap();
    folder.write_summary(&Summary::default()).unwrap();
}

#[test]
fn the_index_has_each_time_once_and_the_summary_names_the_last() {
    let root = tempdir().unwrap();
    write_series(root.path(), 7, &[0.0, 0.1, 0.1]);
    let files = json!([
        { "name": "snapshots/solution-000000.vtkhdf", "time": 0.0 },
        { "name": "snapshots/solution-000001.vtkhdf", "time": 0.1 },
    ]);
    assert_eq!(
        read_json(&root.path().join("solution.vtkhdf.series"))["files"],
        files
    );
    assert_eq!(
        read_json(&root.path().join("summary.json"))["solution"],
        files[1]["name"]
    );
    assert_eq!(
        fs::read_dir(root.path().join("snapshots")).unwrap().count(),
        2
    );
}

#[test]
fn an_index_that_is_edited_during_a_run_is_written_anew() {
    let (root, mesh) = (tempdir().unwrap(), mesh(7));
    let (mut folder, path) = (
        open(root.path()),
        root.path().join("solution.vtkhdf.series"),
    );
    for count in 1..5 {
        folder.write_snapshot(&mesh, count as f64, &[]).unwrap();
        assert_eq!(read_json(&path)["files"].as_array().unwrap().len(), count);
        if count == 2 {
            fs::write(&path, "{}").unwrap();
        }
    }
}

#[test]
fn only_a_large_mesh_is_linked_and_it_moves_with_its_snapshots() {
    for (count, linked) in [(7, false), (MOST_EMBEDDED_CELLS + 1, true)] {
        let root = tempdir().unwrap();
        write_series(root.path(), count, &[0.5]);
        let snapshots = open(root.path()).moved_aside().unwrap().join("snapshots");
        assert_eq!(snapshots.join("mesh.h5").exists(), linked);

        let file = hdf5::File::open(snapshots.join("solution-000000.vtkhdf")).unwrap();
        let types: Vec<u8> = file.dataset("VTKHDF/Types").unwrap().read_raw().unwrap();
        assert_eq!(
            (types.len(), &types[..7]),
            (count, &[3, 5, 9, 10, 12, 13, 14][..])
        );
        assert_eq!(
            file.dataset("VTKHDF/CellData/velocity").unwrap().shape(),
            [count, 3]
        );
        assert_eq!(
            file.dataset("VTKHDF/CellData/Y_a_b").unwrap().shape(),
            [count]
        );
    }
}

#[test]
#[ignore = "needs Python's vtk: `make conformance` runs it"]
fn vtk_reads_every_shape_from_a_moved_folder() {
    let python = env::var_os("EIDER_PYTHON").unwrap_or("python3".into());
    // A link must not find this other run's mesh in the working folder.
    let decoy = tempdir().unwrap();
    write_series(decoy.path(), MOST_EMBEDDED_CELLS + 2, &[0.0]);
    for count in [7, MOST_EMBEDDED_CELLS + 1] {
        let parent = tempdir().unwrap();
        let [written, moved] = ["written", "moved"].map(|name| parent.path().join(name));
        write_series(&written, count, &[0.0, 0.25]);
        fs::rename(written, &moved).unwrap();
        let output = Command::new(&python)
            .args(["-c", include_str!("read_with_vtk.py")])
            .arg(moved)
            .current_dir(decoy.path().join("snapshots"))
            .output()
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        assert_eq!(
            String::from_utf8_lossy(&output.stdout),
            format!("0.0 {count}\n0.25 {count}\n")
        );
    }
}

#[test]
fn a_large_snapshot_is_compressed() {
    let (root, count) = (tempdir().unwrap(), MOST_EMBEDDED_CELLS + 1);
    write_series(root.path(), count, &[0.0]);
    let path = root.path().join("snapshots/solution-000000.vtkhdf");
    assert!(fs::metadata(&path).unwrap().len() < count as u64);
    let velocity = hdf5::File::open(path)
        .unwrap()
        .dataset("VTKHDF/CellData/velocity")
        .unwrap();
    assert_eq!(
        velocity.read_raw::<f64>().unwrap(),
        [0.0, 2.0, 3.0].repeat(count)
    );
}

#[test]
fn a_failure_in_the_background_is_reported_and_left_out_of_the_index() {
    let (root, mesh) = (tempdir().unwrap(), mesh(MOST_EMBEDDED_CELLS + 1));
    let mut folder = open(root.path());
    folder.write_snapshot(&mesh, 0.0, &[]).unwrap();
    fs::create_dir(root.path().join("snapshots/solution-000001.vtkhdf")).unwrap();
    folder.write_snapshot(&mesh, 1.0, &[]).unwrap();
    assert!(
        folder
            .finish_snapshots()
            .unwrap_err()
            .to_string()
            .contains("solution-000001")
    );
    let index = read_json(&root.path().join("solution.vtkhdf.series"));
    assert_eq!(index["files"].as_array().unwrap().len(), 1);
}
