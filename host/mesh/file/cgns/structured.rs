//! The cells and the sides of a structured block.

use eider_core::geometry::Shape;
use rustc_hash::FxHashSet;

use super::Reader;
use super::library::Node;
use super::patches::Patch;
use crate::error::Result;
use crate::mesh::file::loose::{Part, Purpose};

/// Counted from 0.
type Index = [i64; 3];

/// Every index from one to another, with the first axis fastest.
fn indices(lower: Index, upper: Index) -> impl Iterator<Item = Index> {
    (lower[2]..=upper[2]).flat_map(move |k| {
        (lower[1]..=upper[1]).flat_map(move |j| (lower[0]..=upper[0]).map(move |i| [i, j, k]))
    })
}

struct Block {
    dimension: usize,
    /// The index of the last node.
    last: Index,
    first_node: u64,
}

impl Block {
    fn node(&self, [i, j, k]: Index) -> u64 {
        self.first_node + (i + (self.last[0] + 1) * (j + (self.last[1] + 1) * k)) as u64
    }

    /// The corners of the cell or the face that reaches one step from an index along some axes.
    fn corners(&self, first: Index, axes: &[usize]) -> Vec<u64> {
        let corner = |&steps: &u8| {
            let mut index = first;
            axes.iter()
                .enumerate()
                .for_each(|(bit, &axis)| index[axis] += i64::from(steps >> bit & 1));
            self.node(index)
        };
        [0, 1, 3, 2, 4, 5, 7, 6][..1 << axes.len()]
            .iter()
            .map(corner)
            .collect()
    }

    /// The faces of the block's sides whose corners are all between two nodes.
    fn faces_within(&self, lower: Index, upper: Index) -> impl Iterator<Item = Vec<u64>> {
        let sides = (0..self.dimension)
            .flat_map(|normal| [0, self.last[normal]].map(|level| (normal, level)));
        sides
            .filter(move |&(normal, level)| (lower[normal]..=upper[normal]).contains(&level))
            .flat_map(move |(normal, level)| {
                let (axes, mut from, mut to): (Vec<_>, _, _) = (
                    (0..self.dimension).filter(|&axis| axis != normal).collect(),
                    lower,
                    upper,
                );
                (from[normal], to[normal]) = (level, level);
                axes.iter().for_each(|&axis| to[axis] -= 1);
                indices(from, to).map(move |first| self.corners(first, &axes))
            })
    }

    fn faces_of(&self, patch: &Patch) -> Result<Vec<Vec<u64>>> {
        let index = |given: &[i64]| -> Index {
            std::array::from_fn(|axis| given.get(axis).map_or(0, |index| index.saturating_sub(1)))
        };
        let given: Vec<_> = patch.indices.chunks(self.dimension).map(index).collect();
        if given
            .iter()
            .any(|index| (0..3).any(|axis| !(0..=self.last[axis]).contains(&index[axis])))
        {
            return Err(patch.node.error("an index is outside the block"));
        }
        match (patch.is_range, &given[..]) {
            (true, &[from, to]) => {
                let (mut lower, mut upper) = (
                    [0, 1, 2].map(|axis| from[axis].min(to[axis])),
                    [0, 1, 2].map(|axis| from[axis].max(to[axis])),
                );
                if !patch.is_of_nodes() {
                    let is_side = |&axis: &usize| {
                        lower[axis] == upper[axis]
                            && (lower[axis] == 0 || lower[axis] + 1 >= self.last[axis])
                    };
                    let named = ["IFace", "JFace", "KFace"]
                        .iter()
                        .position(|name| patch.location.starts_with(name));
                    let Some(normal) = named.or((0..self.dimension)
                        .filter(is_side)
                        .max_by_key(|&axis| self.last[axis]))
                    else {
                        return Ok(Vec::new());
                    };
                    upper = [0, 1, 2].map(|axis| self.last[axis].min(upper[axis] + 1));
                    lower[normal] = if lower[normal] == 0 {
                        0
                    } else {
                        self.last[normal]
                    };
                    upper[normal] = lower[normal];
                }
                Ok(self.faces_within(lower, upper).collect())
            }
            (false, _) if patch.is_of_nodes() => {
                let nodes: FxHashSet<_> = given.into_iter().map(|index| self.node(index)).collect();
                Ok(self
                    .faces_within([0; 3], self.last)
                    .filter(|face| face.iter().all(|node| nodes.contains(node)))
                    .collect())
            }
            _ => Err(patch
                .node
                .error("a block's patch must be a range, or a list of vertices")),
        }
    }
}

impl Reader {
    /// Returns its count of nodes.
    pub(super) fn structured(&mut self, zone: &Node) -> Result<u64> {
        let (dimension, sizes) = (self.loose.dimension, zone.integers()?.all()?);
        if sizes.len() != 3 * dimension || sizes[..dimension].iter().any(|&size| size < 2) {
            return Err(zone.error(format!(
                "the sizes are not those of a block of {dimension} dimensions"
            )));
        }
        let count = self.check_count(
            zone,
            self.first_node,
            sizes[..dimension]
                .iter()
                .copied()
                .fold(1, i64::saturating_mul),
        )?;
        // Nothing is made of a size that the coordinates do not bear out.
        let across = zone.require("GridCoordinates")?.require("CoordinateX")?;
        if across.reals()?.count() < count {
            return Err(across.error(format!("there are too few coordinates for {count} nodes")));
        }
        let last = std::array::from_fn(|axis| if axis < dimension { sizes[axis] - 1 } else { 0 });
        let (block, shape) = (
            Block {
                dimension,
                last,
                first_node: self.first_node,
            },
            [Shape::Line, Shape::Quadrilateral, Shape::Hexahedron][dimension - 1],
        );
        for first in indices([0; 3], last.map(|last| 0.max(last - 1))) {
            if self.loose.keeps(self.cells) {
                self.loose.add(
                    self.cells,
                    Part::Whole(shape),
                    &block.corners(first, &[0, 1, 2][..dimension]),
                );
            }
            self.cells += 1;
        }
        let mut named = FxHashSet::default();
        for patch in self.patches(zone)? {
            let Some(group) = patch.group else { continue };
            for face in block.faces_of(&patch)? {
                self.list(Purpose::Names(group), &face);
                named.insert(face);
            }
        }
        self.may_merge.extend(
            block
                .faces_within([0; 3], last)
                .filter(|face| !named.contains(face))
                .flatten(),
        );
        Ok(count)
    }
}
