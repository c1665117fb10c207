//! One small mesh in every format: a 2 x 1 channel of a square and two triangles, whose left
//! side is `inlet` and whose right side is `outlet`.

pub const SU2: &str = "NDIME= 2
NELEM= 3
9 0 1 4 3 0
5 1 2 5 1
5 1 5 4 2
NPOIN= 6
0 0 0
1.0e0 0 1
2 0 2
0 1 3
1 1 4
2 1 5
NMARK= 2
MARKER_TAG= inlet
MARKER_ELEMS= 1
3 0 3
MARKER_TAG= outlet
MARKER_ELEMS= 1
3 2 5
";

/// In these templates a letter gives a value's type in a binary file: `i` for `int`, `s` for
/// `size_t` and `r` for `double`. Lines that begin with `b` and `a` are only in binary or ASCII.
const VERSION_2: &str = r#"$MeshFormat
a 2.2 0 8
b 2.2 1 8
b i1
$EndMeshFormat
$PhysicalNames
2
1 1 "inlet"
1 2 "outlet"
$EndPhysicalNames
$Nodes
6
i10 r0 r0 r0
i2 r1.0e0 r0 r0
i3 r2 r0 r0
i4 r0 r1 r0
i5 r1 r1 r0
i6 r2 r1 r0
$EndNodes
$Elements
5
a 1 1 2 1 1 10 4
a 2 1 2 2 2 3 6
a 3 3 2 1 1 10 2 5 4
a 4 2 2 1 1 2 3 6
a 5 2 2 1 1 2 6 5
b i1 i2 i2 i1 i1 i1 i10 i4 i2 i2 i2 i3 i6
b i3 i1 i2 i3 i1 i1 i10 i2 i5 i4
b i2 i2 i2 i4 i1 i1 i2 i3 i6 i5 i1 i1 i2 i6 i5
$EndElements
"#;

const VERSION_4: &str = r#"$MeshFormat
a 4.1 0 8
b 4.1 1 8
b i1
$EndMeshFormat
$PhysicalNames
2
1 1 "inlet"
1 2 "outlet"
$EndPhysicalNames
$Entities
s0 s2 s1 s0
i1 r0 r0 r0 r0 r1 r0 s1 i1 s0
i2 r2 r0 r0 r2 r1 r0 s1 i-2 s0
i1 r0 r0 r0 r2 r1 r0 s1 i1 s2 i1 i-2
$EndEntities
$Nodes
s1 s6 s2 s10
i2 i1 i0 s6
s10 s2 s3 s4 s5 s6
r0 r0 r0
r1.0e0 r0 r0
r2 r0 r0
r0 r1 r0
r1 r1 r0
r2 r1 r0
$EndNodes
$Elements
s4 s5 s1 s5
i1 i1 i1 s1
s1 s10 s4
i1 i2 i1 s1
s2 s3 s6
i2 i1 i3 s1
s3 s10 s2 s5 s4
i2 i1 i2 s2
s4 s2 s3 s6
s5 s2 s6 s5
$EndElements
"#;

/// Its cells are polygons, and a point is embedded in its surface.
const VERSION_4_2: &str = r#"$MeshFormat
a 4.2 0 8
b 4.2 1 8
b i1
$EndMeshFormat
$PhysicalNames
2
1 1 "inlet"
1 2 "outlet"
$EndPhysicalNames
$Entities
s1 s2 s1 s0
i7 r1 r0 r0 s0
i1 r0 r0 r0 r0 r1 r0 s1 i1 s0 s0
i2 r2 r0 r0 r2 r1 r0 s1 i-2 s0 s0
i1 r0 r0 r0 r2 r1 r0 s1 i1 s2 i1 i-2 s1 i0 i7
$EndEntities
$Nodes
s1 s6 s2 s10
i2 i1 i0 s6
s10 s2 s3 s4 s5 s6
r0 r0 r0
r1.0e0 r0 r0
r2 r0 r0
r0 r1 r0
r1 r1 r0
r2 r1 r0
$EndNodes
$Elements
s2 s2 s1 s2
i1 i1 i1 s1
s1 s10 s4
i1 i2 i1 s1
s2 s3 s6
$EndElements
$Polytopes
s1 s3 s3 s5
i2 i1 i34 s3
s0 s13 s19 s25
s3 s4 s10 s2 s5 s4
s2 s10 s2 s5 s10 s5 s4
s4 s3 s2 s3 s6
s0
s5 s3 s2 s6 s5
s0
$EndPolytopes
"#;

fn lines_without<'a>(template: &'a str, skipped: &str) -> impl Iterator<Item = &'a str> {
    let lines = template
        .lines()
        .filter(move |line| !line.starts_with(skipped));
    lines.map(|line| line.trim_start_matches(['a', 'b', ' ']))
}

fn ascii(template: &str) -> String {
    let line = |line: &str| {
        let words = line
            .split(' ')
            .map(|word| word.trim_start_matches(['i', 's', 'r']));
        words.collect::<Vec<_>>().join(" ") + "\n"
    };
    lines_without(template, "b ").map(line).collect()
}

fn binary(template: &str, big_endian: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    for line in lines_without(template, "a ") {
        if !line.starts_with(['i', 's', 'r']) {
            let gap = if line.starts_with("$End") { "\n" } else { "" };
            bytes.extend(format!("{gap}{line}\n").bytes());
            continue;
        }
        for word in line.split(' ') {
            let mut value = match word.split_at(1) {
                ("i", text) => text.parse::<i32>().unwrap().to_le_bytes().to_vec(),
                ("s", text) => text.parse::<u64>().unwrap().to_le_bytes().to_vec(),
                (_, text) => text.parse::<f64>().unwrap().to_le_bytes().to_vec(),
            };
            if big_endian {
                value.reverse();
            }
            bytes.extend(value);
        }
    }
    bytes
}

pub fn version_2() -> String {
    ascii(VERSION_2)
}

pub fn version_4() -> String {
    ascii(VERSION_4)
}

pub fn version_4_2() -> String {
    ascii(VERSION_4_2)
}

pub fn texts() -> [String; 4] {
    [SU2.to_owned(), version_2(), version_4(), version_4_2()]
}

pub fn all() -> Vec<Vec<u8>> {
    let orders = |template| [false, true].map(|big_endian| binary(template, big_endian));
    let binaries = [VERSION_2, VERSION_4, VERSION_4_2]
        .into_iter()
        .flat_map(orders);
    texts()
        .map(String::into_bytes)
        .into_iter()
        .chain(binaries)
        .collect()
}
