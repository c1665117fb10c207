//! A small mesh of polygons or polyhedra, which no box has. The tests use this file too.

use std::collections::BTreeMap;
use std::fmt::Write;

pub const SIDES: [&str; 6] = ["x_min", "x_max", "y_min", "y_max", "z_min", "z_max"];

pub struct Face {
    /// They are wound out of the owner.
    pub nodes: Vec<usize>,
    pub owner: usize,
    pub neighbour: Option<usize>,
    /// Its place in [`SIDES`], if it has no neighbour.
    pub side: usize,
}

/// Rows of hexagons that fill the unit square, each row with a half one. In 3D they are stacked.
pub struct Honeycomb {
    pub dimension: usize,
    pub nodes: Vec<[f64; 3]>,
    /// The interior ones first, and then side by side.
    pub faces: Vec<Face>,
    pub cells: usize,
}

impl Honeycomb {
    /// `counts` are those of half cells along x, of rows, and of any layers. `map` moves the nodes.
    pub fn new(counts: &[usize], map: impl Fn([f64; 3]) -> [f64; 3]) -> Self {
        let (columns, mut rings) = (counts[0], Vec::new());
        for j in 0..counts[1] {
            let joints: Vec<_> = (0..=columns)
                .filter(|i| i % columns == 0 || (i + j) % 2 == 0)
                .collect();
            for &[from, to] in joints.array_windows() {
                let side = |j| (from..=to).map(move |i| [i, j]);
                rings.push(side(j).chain(side(j + 1).rev()).collect());
            }
        }
        Self::of_rings(counts, &rings, 0.15, map)
    }

    /// Any cells, each as the column and row of its corners. Inner rows of nodes zigzag by a share of their spacing.
    pub fn of_rings(
        counts: &[usize],
        rings: &[Vec<[usize; 2]>],
        zigzag: f64,
        map: impl Fn([f64; 3]) -> [f64; 3],
    ) -> Self {
        let (dimension, [columns, rows, layers]) = (
            counts.len(),
            [0, 1, 2].map(|axis| counts.get(axis).copied().unwrap_or(0)),
        );
        let index = |node: usize| {
            [
                node % (columns + 1),
                node / (columns + 1) % (rows + 1),
                node / (columns + 1) / (rows + 1),
            ]
        };
        let position = |node: usize| {
            let [i, j, k] = index(node);
            let rise = if j % rows == 0 {
                0.0
            } else {
                zigzag * (1.0 - 2.0 * ((i + j) % 2) as f64)
            };
            map([
                i as f64 / columns as f64,
                (j as f64 + rise) / rows as f64,
                k as f64 / layers.max(1) as f64,
            ])
        };
        let (per_row, per_layer) = (columns + 1, (columns + 1) * (rows + 1));
        let (mut faces, mut cells) = (BTreeMap::<Vec<usize>, Face>::new(), 0);
        for k in 0..layers.max(1) {
            for ring in rings {
                let ring: Vec<_> = (ring.iter())
                    .map(|[i, j]| i + per_row * j + per_layer * k)
                    .collect();
                let edges = ring.iter().zip(ring.iter().cycle().skip(1));
                let mut own: Vec<_> = edges
                    .map(|(&from, &to)| {
                        [from, to, to + per_layer, from + per_layer][..2 * dimension - 2].to_vec()
                    })
                    .collect();
                if dimension == 3 {
                    own.extend([
                        ring.iter().rev().copied().collect(),
                        ring.iter().map(|node| node + per_layer).collect(),
                    ]);
                }
                for nodes in own {
                    let is_on = |&side: &usize| {
                        nodes.iter().all(|&node| {
                            index(node)[side / 2] == side % 2 * [columns, rows, layers][side / 2]
                        })
                    };
                    let (side, mut key) =
                        ((0..2 * dimension).find(is_on).unwrap_or(0), nodes.clone());
                    key.sort_unstable();
                    faces
                        .entry(key)
                        .and_modify(|face| face.neighbour = Some(cells))
                        .or_insert(Face {
                            nodes,
                            owner: cells,
                            neighbour: None,
                            side,
                        });
                }
                cells += 1;
            }
        }
        let mut faces: Vec<_> = faces.into_values().collect();
        faces.sort_by_key(|face| (face.neighbour.is_none(), face.side));
        Self {
            dimension,
            nodes: (0..per_layer * (layers + 1)).map(position).collect(),
            faces,
            cells,
        }
    }

    /// The interior faces, and then those of each side.
    pub fn zones(&self) -> impl Iterator<Item = &[Face]> {
        self.faces.chunk_by(|one, other| {
            (one.neighbour.is_some(), one.side) == (other.neighbour.is_some(), other.side)
        })
    }

    /// In Fluent's format.
    pub fn text(&self) -> String {
        let (dimension, mut first) = (self.dimension, 1);
        let mut text = format!(
            "(2 {dimension})\n(13 (0 1 {:x} 0))\n(12 (0 1 {:x} 0))\n",
            self.faces.len(),
            self.cells
        );
        let mut line = |line: String| writeln!(text, "{line}").expect("a string has room");
        line(format!("(10 (1 1 {:x} 1 {dimension})(", self.nodes.len()));
        self.nodes
            .iter()
            .for_each(|node| line(node.map(|value| format!("{value:?}"))[..dimension].join(" ")));
        line("))".into());
        for (zone, faces) in (2..).zip(self.zones()) {
            let (kind, words) = if zone == 2 {
                (2, "interior inside".into())
            } else {
                (3, format!("wall {}", SIDES[faces[0].side]))
            };
            line(format!(
                "(45 ({zone} {words})())\n(13 ({zone:x} {first:x} {:x} {kind} 0)(",
                first + faces.len() - 1
            ));
            for Face {
                nodes,
                owner,
                neighbour,
                ..
            } in faces
            {
                let corners: Vec<_> = nodes.iter().map(|node| format!("{:x}", node + 1)).collect();
                line(format!(
                    "{} {} {:x} {:x}",
                    nodes.len(),
                    corners.join(" "),
                    neighbour.map_or(0, |cell| cell + 1),
                    owner + 1
                ));
            }
            line("))".into());
            first += faces.len();
        }
        text
    }
}
