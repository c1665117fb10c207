//! Writes a honeycomb, and blocks, as other programs would.

use std::ffi::{CString, c_char, c_int};
use std::path::Path;
use std::rc::Rc;
use std::sync::LazyLock;

use libloading::Library;

use super::honeycomb::{Honeycomb, SIDES};

fn raw(labels: impl Iterator<Item = usize>) -> Vec<u8> {
    labels
        .flat_map(|label| (label as i32).to_le_bytes())
        .collect()
}

pub fn binary_fluent(mesh: &Honeycomb) -> Vec<u8> {
    let end = |index: usize| format!(")\nEnd of Binary Section   {index})\n").into_bytes();
    let mut bytes = format!(
        "(0 \"a (remark\")(2 3)(3010 (1 1 {:x} 1 3)(",
        mesh.nodes.len()
    )
    .into_bytes();
    bytes.extend(
        mesh.nodes
            .as_flattened()
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .chain(end(3010)),
    );
    for (zone, faces) in (2..).zip(mesh.zones()) {
        bytes.extend(format!("(2013 ({zone:x} 1 {:x} 2 5)\n(", faces.len()).bytes());
        for face in faces {
            let cells = [face.owner + 1, face.neighbour.map_or(0, |cell| cell + 1)];
            bytes.extend(raw([face.nodes.len()]
                .into_iter()
                .chain(face.nodes.iter().rev().map(|node| node + 1))
                .chain(cells)));
        }
        bytes.extend(
            end(2013).into_iter().chain(
                format!(
                    "(39 ({zone} wall {} 1)((roughness . 0)))",
                    SIDES[faces[0].side]
                )
                .bytes(),
            ),
        );
    }
    bytes
}

/// The files `boundary`, `points`, `faces`, `owner` and `neighbour`. `kind` gives each side's type and further keys.
pub fn foam(
    mesh: &Honeycomb,
    is_binary: bool,
    kind: impl Fn(usize) -> &'static str,
) -> [Vec<u8>; 5] {
    let format = if is_binary { "binary" } else { "ascii" };
    let file = |class: &str, body: Vec<u8>| {
        let header = format!(
            "/* a remark */\nFoamFile\n{{\n format {format};\n class {class};\n arch \"LSB;label=32;scalar=64\";\n}}\n// *** //\n"
        );
        [header.into_bytes(), body].concat()
    };
    let list = |count: usize, body: Vec<u8>| {
        [format!("\n{count}\n(").into_bytes(), body, b")".to_vec()].concat()
    };
    let labels = |labels: Vec<usize>| match is_binary {
        true => list(labels.len(), raw(labels.into_iter())),
        false => list(
            labels.len(),
            labels
                .iter()
                .flat_map(|label| format!(" {label}").into_bytes())
                .collect(),
        ),
    };
    let (mut patches, mut start) = (String::new(), 0);
    for faces in mesh.zones() {
        if faces[0].neighbour.is_none() {
            patches += &format!(
                "{} {{ type {}; inGroups 1(wall); nFaces {}; startFace {start}; }}\n",
                SIDES[faces[0].side],
                kind(faces[0].side),
                faces.len()
            );
        }
        start += faces.len();
    }
    let point = |&[x, y, z]: &[f64; 3]| match is_binary {
        true => [x, y, z].map(f64::to_le_bytes).concat(),
        false => format!("({x:?} {y:?} {z:?})\n").into_bytes(),
    };
    let faces = if is_binary {
        let ends = mesh.faces.iter().scan(0, |end, face| {
            Some(std::mem::replace(end, *end + face.nodes.len()) + face.nodes.len())
        });
        file(
            "faceCompactList",
            [
                labels([0].into_iter().chain(ends).collect()),
                labels(
                    mesh.faces
                        .iter()
                        .flat_map(|face| face.nodes.clone())
                        .collect(),
                ),
            ]
            .concat(),
        )
    } else {
        file(
            "faceList",
            list(
                mesh.faces.len(),
                mesh.faces
                    .iter()
                    .flat_map(|face| labels(face.nodes.clone()))
                    .collect(),
            ),
        )
    };
    [
        file("polyBoundaryMesh", list(6, patches.into_bytes())),
        file(
            "vectorField",
            list(
                mesh.nodes.len(),
                mesh.nodes.iter().flat_map(point).collect(),
            ),
        ),
        faces,
        file(
            "labelList",
            labels(mesh.faces.iter().map(|face| face.owner).collect()),
        ),
        file(
            "labelList",
            labels(
                mesh.faces
                    .iter()
                    .filter_map(|face| face.neighbour)
                    .collect(),
            ),
        ),
    ]
}

/// A node of a CGNS file in its HDF5 container.
#[derive(Clone)]
pub struct Node {
    file: Rc<OpenFile>,
    id: f64,
}

struct OpenFile(c_int);

// SAFETY: the library's constructors are its own affair.
static CGNS: LazyLock<Library> = LazyLock::new(|| unsafe { Library::new("libcgns.so") }.unwrap());

/// Calls a function of `cgns_io.h`, which must succeed.
macro_rules! cgio {
    ($name:literal, $($value:expr => $kind:ty),*) => {
        // SAFETY: each caller gives the types of the header.
        assert_eq!(0, hdf5::sync::sync(|| unsafe { CGNS.get::<unsafe extern "C" fn($($kind),*) -> c_int>($name).unwrap()($($value),*) }))
    };
}

impl Drop for OpenFile {
    fn drop(&mut self) {
        cgio!(b"cgio_close_file", self.0 => c_int);
    }
}

impl Node {
    pub fn base(path: &Path, dimension: i32) -> Self {
        let (path, mut number, mut id) = (CString::new(path.to_str().unwrap()).unwrap(), 0, 0.0);
        let (write, hdf5) = (1, 2);
        cgio!(b"cgio_open_file", path.as_ptr() => *const c_char, write => c_int, hdf5 => c_int, &mut number => *mut c_int);
        cgio!(b"cgio_get_root_id", number => c_int, &mut id => *mut f64);
        Self {
            file: Rc::new(OpenFile(number)),
            id,
        }
        .integers("Base", "CGNSBase_t", [dimension, dimension])
    }

    pub fn group(&self, name: &str, label: &str) -> Self {
        self.array::<u8>(name, label, "MT", &[])
    }

    fn array<T>(&self, name: &str, label: &str, kind: &str, values: &[T]) -> Self {
        let [name, label, kind] = [name, label, kind].map(|text| CString::new(text).unwrap());
        let (mut node, length) = (self.clone(), values.len() as i64);
        cgio!(
            b"cgio_new_node", self.file.0 => c_int, self.id => f64,
            name.as_ptr() => *const c_char, label.as_ptr() => *const c_char, kind.as_ptr() => *const c_char,
            (length > 0).into() => c_int, &length => *const i64, values.as_ptr() => *const T, &mut node.id => *mut f64
        );
        node
    }

    pub fn integers(&self, name: &str, label: &str, values: impl IntoIterator<Item = i32>) -> Self {
        self.array(name, label, "I4", &Vec::from_iter(values))
    }

    pub fn reals(&self, name: &str, values: impl IntoIterator<Item = f64>) {
        self.array(name, "DataArray_t", "R8", &Vec::from_iter(values));
    }

    pub fn text(&self, name: &str, label: &str, text: &str) -> Self {
        self.array(name, label, "C1", text.as_bytes())
    }

    pub fn zone(&self, name: &str, kind: &str, sizes: &[i32], nodes: &[[f64; 3]]) -> Self {
        let zone = self.integers(name, "Zone_t", sizes.iter().copied());
        zone.text("ZoneType", "ZoneType_t", kind);
        let grid = zone.group("GridCoordinates", "GridCoordinates_t");
        for (axis, name) in ["CoordinateX", "CoordinateY", "CoordinateZ"]
            .into_iter()
            .enumerate()
        {
            grid.reals(name, nodes.iter().map(|node| node[axis]));
        }
        zone
    }

    /// With offsets, as from version 4 on, or else with each list's count before it.
    fn section(&self, name: &str, kind: i32, first: i32, lists: &[Vec<i32>], has_offsets: bool) {
        let section = self.integers(name, "Elements_t", [kind, 0]);
        section.integers(
            "ElementRange",
            "IndexRange_t",
            [first, first + lists.len() as i32 - 1],
        );
        let entries = lists.iter().flat_map(|list| {
            (!has_offsets)
                .then_some(list.len() as i32)
                .into_iter()
                .chain(list.clone())
        });
        section.integers("ElementConnectivity", "DataArray_t", entries);
        if has_offsets {
            section.integers(
                "ElementStartOffset",
                "DataArray_t",
                (0..=lists.len()).map(|end| lists[..end].concat().len() as i32),
            );
        }
    }
}

pub fn cgns(mesh: &Honeycomb, path: &Path, has_offsets: bool) {
    let zone = Node::base(path, 3).zone(
        "Zone",
        "Unstructured",
        &[mesh.nodes.len() as i32, mesh.cells as i32, 0],
        &mesh.nodes,
    );
    let faces: Vec<_> = mesh
        .faces
        .iter()
        .map(|face| face.nodes.iter().map(|&node| node as i32 + 1).collect())
        .collect();
    let mut cells = vec![Vec::new(); mesh.cells];
    for (face, number) in mesh.faces.iter().zip(1..) {
        cells[face.owner].push(number);
        // Some writers leave the signs out.
        face.neighbour
            .into_iter()
            .for_each(|cell| cells[cell].push(if has_offsets { -number } else { number }));
    }
    zone.section("Faces", 22, 1, &faces, has_offsets);
    zone.section("Cells", 23, faces.len() as i32 + 1, &cells, has_offsets);
    let (conditions, mut first) = (zone.group("ZoneBC", "ZoneBC_t"), 1);
    for faces in mesh.zones() {
        if faces[0].neighbour.is_none() {
            let condition = conditions.text(SIDES[faces[0].side], "BC_t", "BCWall");
            condition.text("GridLocation", "GridLocation_t", "FaceCenter");
            condition.integers(
                "PointRange",
                "IndexRange_t",
                [first, first + faces.len() as i32 - 1],
            );
        }
        first += faces.len() as i32;
    }
}
