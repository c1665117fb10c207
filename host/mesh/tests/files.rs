//! Mesh files: valid, odd and broken.

use std::fs;

use super::samples::{self, SU2};
use super::*;

#[track_caller]
fn assert_is_the_channel(mesh: Result<Mesh>) {
    let mesh = mesh.unwrap();
    assert_sound(&mesh);
    assert_eq!(mesh.fingerprint(), parse(SU2).unwrap().fingerprint());
    assert_eq!(mesh.nodes.len(), 6);
    for (found, expected) in mesh.volumes.iter().zip([1.0, 0.5, 0.5]) {
        assert_close(*found, expected);
    }
    let areas = ["inlet", "outlet", "untagged"].map(|name| boundary_area(&mesh, name));
    assert_eq!(areas, [1.0, 1.0, 4.0]);
}

#[track_caller]
fn edit(text: &str, changes: &[(&str, &str)]) -> String {
    changes.iter().fold(text.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "no {old:?} to change");
        text.replacen(old, new, 1)
    })
}

/// An SU2 file with no markers. Rows are separated by semicolons.
fn su2(dimension: usize, cells: &str, points: &str) -> String {
    let rows = |rows: &str| format!("{}\n{}", rows.split(';').count(), rows.replace(';', "\n"));
    let (cells, points) = (rows(cells), rows(points));
    format!("NDIME= {dimension}\nNELEM= {cells}\nNPOIN= {points}\nNMARK= 0\n")
}

fn load_text(text: &str, scale: f64, periodic: &[Periodic]) -> Result<Mesh> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let path = file.path().to_owned();
    load_from(MeshSource::File { path, scale }, periodic)
}

#[test]
fn every_format_gives_the_same_mesh() {
    for sample in samples::all() {
        assert_is_the_channel(parse(sample));
    }
}

#[test]
fn files_as_people_save_them_read_as_clean_ones() {
    for text in samples::texts() {
        for variant in [
            format!("\u{feff}{text}"),
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', " \n\n  "),
            text.replace(' ', "\t"),
            text.replace("1.0e0", "+0.1D+01"),
            text.to_lowercase(),
            text.trim_end().to_owned(),
        ] {
            assert_is_the_channel(parse(variant));
        }
        let wide = format!("\u{feff}{text}");
        let wide: Vec<_> = wide.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_is_the_channel(parse(wide));
    }
}

#[test]
fn oddities_do_not_change_the_mesh() {
    let version_2 = samples::version_2();
    for text in [
        // A clockwise cell.
        edit(SU2, &[("5 1 2 5", "5 1 5 2")]),
        // An unused point, comments, and a section of no use to a solver.
        edit(
            SU2,
            &[
                ("N= 6", "N= 7 % one more"),
                ("NMARK", "%\n9 9\nFFD_NBOX= 1\n0 0\nNMARK"),
            ],
        ),
        // A title, and a remark at the end.
        format!("2 cells or 3, made in 2019\nAOA_OFFSET= 0\n{SU2}\nEnd of grid 1\n"),
        // A named face between two cells.
        edit(
            SU2,
            &[("K= 2", "K= 3\nMARKER_TAG= cut\nMARKER_ELEMS= 1\n3 1 4")],
        ),
        // A cell in a second group.
        edit(
            &version_2,
            &[("ts\n5", "ts\n6"), ("$EndEl", "6 2 2 7 1 2 6 5\n$EndEl")],
        ),
        // A second-order triangle, whose shape only its boundary would give.
        edit(&version_2, &[("5 2 2 1 1 2 6 5", "5 9 2 1 1 2 6 5 2 6 5")]),
        // A polygon with a slit.
        edit(
            &samples::version_4_2(),
            &[("3 4 10 2 5 4", "3 6 10 6 10 2 5 4")],
        ),
        format!("$Comments\n$Nodes\n$EndComments\n{version_2}"),
    ] {
        assert_is_the_channel(parse(text));
    }
}

#[test]
fn each_shape_has_its_volume_either_way_round() {
    let cube = [
        [0, 0, 0],
        [1, 0, 0],
        [1, 1, 0],
        [0, 1, 0],
        [0, 0, 1],
        [1, 0, 1],
        [1, 1, 1],
        [0, 1, 1],
    ];
    for (dimension, cell, volume) in [
        (1, "3 0 1", 2.0),
        (2, "5 0 1 3", 1.0),
        (2, "9 0 1 2 3", 2.0),
        (3, "10 0 1 3 4", 1.0 / 3.0),
        (3, "12 0 1 2 3 4 5 6 7", 2.0),
        (3, "13 0 1 3 4 5 7", 1.0),
        (3, "14 0 1 2 3 6", 2.0 / 3.0),
    ] {
        for stretch in [2, -2] {
            let points = cube.map(|[x, y, z]| format!("{} {y} {z}", stretch * x));
            let mesh = parse(su2(dimension, cell, &points.join(";"))).unwrap();
            assert_sound(&mesh);
            assert_close(mesh.volumes[0], volume);
            assert_eq!(mesh.nodes.len(), mesh.cells.corners(0).len());
        }
    }
}

#[test]
fn lines_are_bounded_by_points() {
    let gmsh = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n3\n1 0 5 5\n2 3 5 5\n3 1 5 5\n\
                $EndNodes\n$Elements\n3\n1 15 1 7 2\n2 1 0 1 3\n3 1 0 2 3\n$EndElements\n";
    let marker = [("K= 0", "K= 1\nMARKER_TAG= 7\nMARKER_ELEMS= 1\n1 1")];
    for text in [
        gmsh.to_owned(),
        edit(&su2(1, "3 0 2;3 1 2", "0;3;1"), &marker),
    ] {
        let mesh = parse(text).unwrap();
        assert_sound(&mesh);
        assert_eq!(mesh.volumes, [1.0, 2.0]);
        let face = mesh.faces[mesh.boundary("7").unwrap().faces[0] as usize];
        assert_eq!(mesh.face_geometry(face.left).centre, [3.0, 0.0, 0.0]);
    }
}

#[test]
fn thin_and_concave_cells_are_valid() {
    for (text, volume) in [
        (su2(2, "9 0 1 2 3", "0 0;1 0;0.1 0.1;0 1"), 0.1),
        (su2(3, "10 0 1 2 3", "0 0 0;6 0 0;0 1e-6 0;0 0 1e-6"), 1e-12),
    ] {
        assert_close(parse(text).unwrap().volumes[0] / volume, 1.0);
    }
}

#[test]
fn touching_parts_need_shared_nodes_or_names() {
    let seam = su2(2, "5 0 1 2;5 3 4 5", "0 0;1 0;0 1;1 0;1 1;1e-12 1");
    assert_refused(parse(&seam), &["coincide", "2 pair"]);
    let wall = "K= 1\nMARKER_TAG= wall\nMARKER_ELEMS= 6\n3 0 1\n3 1 2\n3 2 0\n3 3 4\n3 4 5\n3 5 3";
    assert_sound(&parse(edit(&seam, &[("K= 0", wall)])).unwrap());
}

#[test]
fn bad_geometry_is_refused() {
    let points = "0 0;1 0;0 1;1 1;2 0;0.2 0.2;3 2";
    for (cells, phrase) in [
        ("5 0 1 4", "line 3 near (1, 0) has zero volume"),
        ("9 0 1 2 2", "two corners in the same place"),
        ("9 0 1 2 6", "folds over itself"),
        ("5 0 1 2;5 1 2 0", "duplicate cell"),
        ("5 0 1 2;5 1 2 5", "same side of the face"),
        ("5 0 1 2;5 1 2 3;5 1 2 6", "cells overlap"),
    ] {
        assert_refused(parse(su2(2, cells, points)), &[phrase]);
    }
}

#[test]
fn bad_su2_is_refused() {
    for (old, new, phrase) in [
        ("5 1 2 5", "5 1 2 6", "line 4 uses node 6"),
        ("3 2 5", "3 2 3", "1 of \"outlet\", one near (1, 0.5)"),
        ("1.0e0", "1,0", "decimals with a point"),
        ("1.0e0", "nan", "sample:8"),
        ("1.0e0", "1e200", "beyond the limit"),
        ("NELEM= 3", "NELEM= 2", "no more rows in NELEM"),
        ("NELEM= 3", "NELEM= 700000000", "found \"NPOIN=\""),
        ("NELEM= 3", "NELEM= 99999999999", "more than the limit"),
        ("NMARK= 2", "NMARK= 1", "more markers"),
        ("NDIME= 2", "NDIME= 3", "a 3D element"),
        ("NDIME= 2", "NDIME= 4", "not 1, 2 or 3"),
        ("NDIME= 2", "NZONE= 2", "more than one zone"),
        ("NDIME= 2", "A title", "the dimension is missing"),
    ] {
        assert_refused(parse(edit(SU2, &[(old, new)])), &[phrase]);
    }
    assert_refused(
        parse("Point(1) = {0, 0, 0};"),
        &["not a mesh that can be read"],
    );
}

#[test]
fn bad_gmsh_is_refused() {
    let version_2 = samples::version_2();
    for (old, new, phrase) in [
        ("2.2 0 8", "4 0 8", "version 4.0"),
        ("2.2 0 8", "2.2 1 8", "binary header is damaged"),
        ("2 6 5\n", "2 6 99\n", "element 5 uses node 99"),
        ("2 6 5\n", "2 3 6\n", "duplicate cell: element 5"),
        ("5 2 2 1", "5 34 2 1", "element type 34"),
        ("10 0 0 0", "2 0 0 0", "node 2 twice"),
        ("$Nodes\n6", "$Nodes\n5", "expected $EndNodes"),
        ("$Nodes\n6", "$Nodes\n99999999999999", "found \"$EndNodes\""),
        ("6 2 1 0", "6 2 1 1", "no volume cells"),
    ] {
        assert_refused(parse(edit(&version_2, &[(old, new)])), &[phrase]);
    }
    for (old, new, phrase) in [
        ("2 1 34 3", "2 1 3 3", "the type of a polygon"),
        ("4 3 2 3 6", "4 2 2 3", "element 4 has 2 corners"),
        ("4 3 2 3 6", "4 3 2 3 99", "element 4 uses node 99"),
        ("3 4 10 2 5 4", "3 6 10 2 5 4 2 6", "element 3 near"),
    ] {
        assert_refused(
            parse(edit(&samples::version_4_2(), &[(old, new)])),
            &[phrase],
        );
    }
    let tilted = [
        ("4 0 1 0", "4 0 1 1"),
        ("5 1 1 0", "5 1 1 1"),
        ("6 2 1 0", "6 2 1 1"),
    ];
    assert_refused(parse(edit(&version_2, &tilted)), &["constant z"]);
}

#[test]
fn one_file_of_a_split_mesh_is_refused() {
    let in_partitions = |of_cell: fn(usize) -> usize| {
        let (mut text, mut cells) = (String::new(), 0);
        for line in samples::version_2().lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                [tag, kind @ ("2" | "3"), "2", group, entity, ref nodes @ ..]
                    if nodes.len() > 2 =>
                {
                    cells += 1;
                    let (partition, nodes) = (of_cell(cells), nodes.join(" "));
                    text += &format!("{tag} {kind} 4 {group} {entity} 1 {partition} {nodes}\n");
                }
                _ => text += &format!("{line}\n"),
            }
        }
        parse(text)
    };
    assert_is_the_channel(in_partitions(|cell| 1 + cell % 2));
    assert_refused(in_partitions(|_| 2), &["only partition 2", "one file"]);
}

#[test]
fn only_regular_files_and_cases_are_read() {
    let folder = tempfile::tempdir().unwrap();
    for path in ["/dev/null".into(), folder.path().join("absent.msh")] {
        assert_refused(crate::mesh::read(&path), &["cannot read the mesh"]);
    }
    assert_refused(
        crate::mesh::read(folder.path()),
        &["holds no OpenFOAM mesh"],
    );
}

#[test]
fn scale_multiplies_lengths() {
    let mesh = load_text(SU2, 1e-3, &[]).unwrap();
    assert_close(mesh.volumes[0] * 1e6, 1.0);
}

#[test]
fn files_are_joined_by_axis_or_name_and_made_exact() {
    let noisy = edit(SU2, &[("2 1 5", "2.00000001 1 5")]);
    for pair in [
        Periodic::Axis(0),
        Periodic::Pair("inlet".into(), "outlet".into()),
    ] {
        let mesh = load_text(&noisy, 1.0, &[pair, Periodic::Axis(1)]).unwrap();
        assert_sound(&mesh);
        assert_eq!((mesh.faces.len(), mesh.boundaries.len()), (5, 0));
        assert_eq!(mesh.nodes[5], [2.0, 1.0, 0.0]);
    }
}

#[test]
fn sides_that_are_not_translates_are_refused() {
    let taller = edit(SU2, &[("2 1 5", "2 1.1 5")]);
    for (axis, phrase) in [(0, "(0, 0.5) has no partner"), (1, "no boundary face lies")] {
        let result = load_text(&taller, 1.0, &[Periodic::Axis(axis)]);
        assert_refused(result, &[phrase, "case.toml:1"]);
    }
    let pair = Periodic::Pair("inlet".into(), "untagged".into());
    assert_refused(load_text(SU2, 1.0, &[pair]), &["1 and 4 faces"]);
}
