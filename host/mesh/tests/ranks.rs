//! Meshes spread over ranks: many kinds against the whole, and the quality of the partitions.

use std::fmt::Write;

use eider_core::geometry::Shape;

use super::*;
use crate::mesh::Bounds;

const PARTITIONERS: &[Partitioner] = &[
    Partitioner::MultiJagged,
    Partitioner::Hilbert,
    #[cfg(feature = "mpi")]
    Partitioner::Graph,
];

fn spread(
    settings: &MeshSettings,
    ranks: usize,
    partitioner: Partitioner,
    reach: usize,
) -> Vec<Mesh> {
    let whole = Ok(load(settings, true).unwrap());
    parts::check(&whole, ranks, partitioner, reach, |spread| {
        load_part(settings, spread)
    })
}

/// A box that is periodic along its first `periodic` axes.
fn box_of(shape: BoxShape, cells: &[usize], jitter: f64, periodic: usize) -> MeshSettings {
    let axes: Vec<_> = (0..periodic).map(Periodic::Axis).collect();
    settings(MeshSource::Box(lattice(shape, cells, jitter)), &axes)
}

/// Pairings of a rank count and a partitioner, each in turn.
fn layouts() -> impl Iterator<Item = (usize, Partitioner)> {
    let with_each = |ranks| {
        PARTITIONERS
            .iter()
            .map(move |&partitioner| (ranks, partitioner))
    };
    [2, 3, 7].into_iter().flat_map(with_each).cycle()
}

fn cut_faces(parts: &[Mesh]) -> usize {
    let count = |part: &Mesh| {
        let is_owned = |side: Side| (side.cell as usize) < part.owned;
        let is_cut = |face: &&Face| {
            face.right
                .is_some_and(|right| is_owned(face.left) && !is_owned(right))
        };
        part.faces.iter().filter(is_cut).count()
    };
    parts.iter().map(count).sum()
}

#[test]
fn parts_of_boxes_agree_with_the_whole() {
    let mut layouts = layouts().zip([0, 20, 45, 100, 7].into_iter().cycle());
    for (shape, dimension) in SHAPES {
        let large: &[usize] = [&[300][..], &[19, 14], &[8, 6, 5]][dimension - 1];
        for cells in [large, &[7, 1, 2][..dimension], &[2, 4, 1][..dimension]] {
            for periodic in 0..=dimension {
                let ((ranks, partitioner), reach) = layouts.next().unwrap();
                spread(
                    &box_of(shape, cells, 0.2, periodic),
                    ranks,
                    partitioner,
                    reach,
                );
            }
        }
    }
}

#[test]
fn halos_are_as_deep_as_the_widest_stencils_and_no_deeper() {
    // A ball of 510 cubes has 4 layers, and its centre may be 1 layer out.
    for part in spread(
        &box_of(BoxShape::Hex, &[26, 9, 9], 0.0, 3),
        2,
        Partitioner::MultiJagged,
        510,
    ) {
        assert_eq!(
            [part.owned, part.reconstructed, part.cells.len()],
            [13, 15, 23].map(|layers| layers * 81)
        );
    }
    spread(
        &box_of(BoxShape::Tri, &[30, 24], 0.2, 0),
        3,
        Partitioner::Hilbert,
        210,
    );
}

#[test]
fn a_rank_may_own_one_cell_but_not_none() {
    for &partitioner in PARTITIONERS {
        for (cells, parts) in [(7, 7), (6, 0)] {
            let settings = box_of(BoxShape::Line, &[cells], 0.0, 1);
            assert_eq!(spread(&settings, 7, partitioner, 45).len(), parts);
        }
    }
}

#[test]
fn lattices_are_cut_along_planes_that_suit_their_extent_in_cells() {
    for (cells, ranks, block) in [
        (&[8, 8, 8][..], 8, &[4, 4, 4][..]),
        (&[4, 8, 12], 6, &[4, 4, 4]),
        (&[3, 28], 7, &[3, 4]),
        (&[16, 12], 12, &[4, 4]),
    ] {
        let shape = [BoxShape::Quad, BoxShape::Hex][cells.len() - 2];
        for part in spread(
            &box_of(shape, cells, 0.0, 0),
            ranks,
            Partitioner::MultiJagged,
            0,
        ) {
            let bounds = Bounds::new(part.centroids[..part.owned].iter().copied());
            for (axis, &count) in cells.iter().enumerate() {
                let spacing = (UPPER[axis] - LOWER[axis]) / count as f64;
                let found = 1.0 + (bounds.upper[axis] - bounds.lower[axis]) / spacing;
                assert_close(found, block[axis] as f64);
            }
        }
    }
}

#[test]
fn partitions_are_balanced_and_compact_on_a_prime_count() {
    for &partitioner in PARTITIONERS {
        let parts = spread(
            &box_of(BoxShape::Quad, &[42, 42], 0.0, 0),
            7,
            partitioner,
            0,
        );
        assert!(parts.iter().all(|part| part.owned <= 42 * 6 * 102 / 100));
        // Seven slabs would cut 6 x 42 faces.
        let cut = cut_faces(&parts);
        assert!(cut < 5 * 42, "{partitioner:?} cuts {cut} faces");
    }
}

/// A mesh as an SU2 file and as an MSH 2.2 file. Cells and nodes are shuffled, every other node is
/// unused, positions have eight digits, and in the MSH file some cells are listed twice.
fn as_files(mesh: &Mesh) -> [String; 2] {
    let shuffled = |count: usize| {
        let mut order: Vec<_> = (0..count).collect();
        order.sort_by_key(|index| xxhash_rust::xxh3::xxh3_64(&index.to_le_bytes()));
        order
    };
    let (mut points, mut nodes, mut numbers) =
        (String::new(), String::new(), vec![0; mesh.nodes.len()]);
    for (number, node) in shuffled(2 * mesh.nodes.len()).into_iter().enumerate() {
        numbers[node / 2] = number;
        let noise = 3e-8 * (number % 3) as f64;
        let [x, y, z] = mesh.nodes[node / 2].map(|value| value + noise);
        writeln!(points, "{x:.7e} {y:.7e} {z:.7e}").unwrap();
        writeln!(nodes, "{} {x:.7e} {y:.7e} {z:.7e}", 1 + 3 * number).unwrap();
    }
    let mut elements = Vec::new();
    let mut add = |shape: Shape, group: usize, corners: &[u32]| {
        let (su2, gmsh) =
            [(3, 1), (5, 2), (9, 3), (10, 4), (12, 5), (13, 6), (14, 7)][shape as usize];
        let (mut row, mut record) = (
            su2.to_string(),
            format!("{} {gmsh} 1 {group}", elements.len() + 1),
        );
        for &corner in corners {
            write!(row, " {}", numbers[corner as usize]).unwrap();
            write!(record, " {}", 1 + 3 * numbers[corner as usize]).unwrap();
        }
        elements.push(record + "\n");
        row + "\n"
    };
    let mut su2 = format!("NDIME= {}\nNELEM= {}\n", mesh.dimension, mesh.cells.len());
    for cell in shuffled(mesh.cells.len()) {
        su2 += &add(mesh.cells[cell].shape, 1, mesh.cells.corners(cell));
        if cell % 5 == 0 {
            add(mesh.cells[cell].shape, 2, mesh.cells.corners(cell));
        }
    }
    write!(su2, "NPOIN= {}\n{points}NMARK= 3\n", 2 * mesh.nodes.len()).unwrap();
    for (group, boundary) in (1..=3).zip(&mesh.boundaries) {
        writeln!(
            su2,
            "MARKER_TAG= {group}\nMARKER_ELEMS= {}",
            boundary.faces.len()
        )
        .unwrap();
        for &face in &boundary.faces {
            let corners: Vec<_> = mesh.face_nodes(mesh.faces[face as usize].left).collect();
            su2 += &add(
                [Shape::Line, Shape::Triangle, Shape::Quadrilateral][corners.len() - 2],
                group,
                &corners,
            );
        }
    }
    let gmsh = format!(
        "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n{}\n{nodes}$EndNodes\n$Elements\n{}\n{}$EndElements\n",
        2 * mesh.nodes.len(),
        elements.len(),
        elements.concat()
    );
    [su2, gmsh]
}

#[test]
fn parts_of_untidy_files_agree_with_the_whole() {
    let mut layouts = layouts();
    for cells in [&[13, 12][..], &[9, 7, 6], &[5, 4, 1]] {
        let model = load(&box_of(BoxShape::Mixed, cells, 0.2, 0), true).unwrap();
        let pairs = [
            Periodic::Pair("2".into(), "1".into()),
            Periodic::Axis(1),
            Periodic::Axis(2),
        ];
        for periodic in 0..=cells.len() {
            let fingerprints = as_files(&model).map(|text| {
                let file = tempfile::NamedTempFile::new().unwrap();
                std::fs::write(&file, text).unwrap();
                let path = file.path().to_owned();
                let settings = settings(MeshSource::File { path, scale: 0.1 }, &pairs[..periodic]);
                let (ranks, partitioner) = layouts.next().unwrap();
                let parts = spread(&settings, ranks, partitioner, 30);
                assert_eq!(parts[0].total_cells, model.total_cells);
                assert_eq!(parts[0].total_nodes, model.total_nodes);
                parts
                    .iter()
                    .map(Mesh::fingerprint)
                    .fold(0, u64::wrapping_add)
            });
            assert_eq!(fingerprints[0], fingerprints[1]);
        }
    }
}

#[test]
fn a_file_is_read_alike_wherever_its_pieces_end() {
    let expected = parse_alone(samples::SU2.as_bytes()).unwrap().fingerprint();
    for sample in samples::all() {
        for length in (0..sample.len()).step_by(3) {
            let padded = [&vec![b' '; (1 << 16) - length], &sample[..]].concat();
            assert_eq!(parse_alone(&padded).unwrap().fingerprint(), expected);
        }
    }
    // The two halves of a letter fall in different pieces.
    let text = samples::SU2.replace("inlet", "𝄞");
    let padding = " ".repeat((1 << 15) - 2 - text.find('𝄞').unwrap());
    let wide = format!("\u{feff}{padding}{text}");
    let wide: Vec<_> = wide.encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert!(parse_alone(&wide).unwrap().boundary("𝄞").is_some());
}
