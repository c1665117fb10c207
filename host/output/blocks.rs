//! Snapshots as boxes of cells on their levels: VTKHDF's overlapping AMR, with no box under a finer one.

use std::ops::Range;

use eider_core::math::Vector;
use hdf5::Group;

use super::hdf::{Node, Written, read_attribute, write_attribute, write_numbers};
use super::{gdf, vtkhdf};
use crate::case::{BoxSettings, BoxShape};
use crate::fields::CellData;
use crate::mesh::{Mesh, Tiling};

const TYPE: &str = "OverlappingAMR";
const BOXES: &str = "AMRBox";

pub fn level_name(level: usize) -> String {
    format!("Level{level}")
}

/// Each level that has blocks, with their numbers. VTK takes an empty level for a fault.
pub fn levels(tiling: &Tiling) -> Vec<(u32, Range<usize>)> {
    let mut end = 0;
    let level = |blocks: &[(u32, _)]| {
        end += blocks.len();
        (blocks[0].0, end - blocks.len()..end)
    };
    tiling
        .blocks
        .chunk_by(|one, other| one.0 == other.0)
        .map(level)
        .collect()
}

/// VTK reads only solid blocks. Along an axis that the box lacks, they have one cell as wide as it is along x.
fn spacing(tiling: &Tiling, level: u32) -> Vector {
    let base = &tiling.base;
    let along =
        |axis: usize| (base.upper[axis] - base.lower[axis]) / (base.cells[axis] << level) as f64;
    [0, 1, 2].map(|axis| along(if axis < base.cells.len() { axis } else { 0 }))
}

pub fn origin(tiling: &Tiling) -> Vector {
    [0, 1, 2].map(|axis| {
        if axis < tiling.base.cells.len() {
            tiling.base.lower[axis]
        } else {
            0.0
        }
    })
}

/// Collective.
pub fn write(
    file: &Node,
    (mesh, tiling): (&Mesh, &Tiling),
    time: f64,
    fields: &[CellData],
) -> Written {
    let root = file.group("VTKHDF")?;
    root.lead(|root| {
        vtkhdf::describe::<{ TYPE.len() }>(root, TYPE, [1, 0], time)?;
        write_attribute(root, "Dimension", mesh.dimension as u64)?;
        write_numbers(root, "Origin", &origin(tiling))
    })?;
    let (per_block, mut groups) = (tiling.size.iter().product::<usize>(), Vec::new());
    for (number, (level, blocks)) in levels(tiling).into_iter().enumerate() {
        let group = root.group(&level_name(number))?;
        group.lead(|group| write_numbers(group, "Spacing", &spacing(tiling, level)))?;
        let ends = |&(_, first): &(u32, [usize; 3])| {
            [0, 1, 2].map(|axis| {
                [
                    first[axis] as i32,
                    (first[axis] + tiling.size[axis] - 1) as i32,
                ]
            })
        };
        let boxes: Vec<_> = tiling.blocks[blocks.clone()]
            .iter()
            .flat_map(ends)
            .flatten()
            .collect();
        group.array(BOXES, blocks.len() as u64, 6)?.append(&boxes)?;
        for empty in ["PointData", "FieldData"] {
            group.group(empty)?;
        }
        groups.push((group.group("CellData")?, blocks.len() * per_block));
    }
    for data in fields {
        let array = |(group, cells): &(Node, usize)| {
            let array = vtkhdf::field(group, &data.name, *cells as u64, data.components)?;
            Ok((array, cells * data.components))
        };
        let mut arrays = groups.iter().map(array).collect::<Written<Vec<_>>>()?;
        data.gather(file.world, mesh, |mut values| {
            for (array, room) in &mut arrays {
                let own;
                (own, values) = values.split_at(values.len().min(*room));
                *room -= own.len();
                array.append(own)?;
            }
            Ok(())
        })?;
    }
    file.lead(|file| gdf::describe(file, tiling, time, fields))
        .map(drop)
}

pub fn is_layout_of(root: &Group) -> bool {
    root.link_exists(&level_name(0))
}

/// The inverse of [`write`]: every cell, and the groups that have their fields in turn.
pub fn read(root: &Group) -> hdf5::Result<(Mesh, Vec<Group>)> {
    let vector = |owner: &Group, name: &str| -> hdf5::Result<Vector> {
        let values: Vec<f64> = owner.attr(name)?.read_raw()?;
        Ok(values
            .try_into()
            .map_err(|_| format!("{name} is not a vector"))?)
    };
    let (dimension, lower): (u64, _) =
        (read_attribute(root, "Dimension")?, vector(root, "Origin")?);
    let shapes = [BoxShape::Line, BoxShape::Quad, BoxShape::Hex];
    let shape = *shapes
        .get((dimension as usize).wrapping_sub(1))
        .ok_or("its dimension is damaged")?;
    let (mut blocks, mut size, mut cells, mut groups) = (Vec::new(), None, [1; 3], Vec::new());
    for level in (0..u16::BITS).take_while(|&level| root.link_exists(&level_name(level as usize))) {
        let group = root.group(&level_name(level as usize))?;
        for ends in group.dataset(BOXES)?.read_raw::<u32>()?.as_chunks::<6>().0 {
            let [first, end] =
                [0, 1].map(|side| [0, 1, 2].map(|axis| ends[2 * axis + side] as usize + side));
            let own = [0, 1, 2].map(|axis| end[axis].saturating_sub(first[axis]));
            if *size.get_or_insert(own) != own || own.contains(&0) {
                return Err("its blocks are damaged".into());
            }
            cells = [0, 1, 2].map(|axis| cells[axis].max(end[axis] >> level));
            blocks.push((level, first));
        }
        groups.push(group.group("CellData")?);
    }
    let (size, spacing) = (
        size.ok_or("it has no blocks")?,
        vector(&root.group(&level_name(0))?, "Spacing")?,
    );
    let (numbers, dimension) = (Vec::from_iter(0..blocks.len()), dimension as usize);
    let base = BoxSettings {
        cells: cells[..dimension].to_vec(),
        lower,
        upper: [0, 1, 2].map(|axis| lower[axis] + cells[axis] as f64 * spacing[axis]),
        shape,
        jitter: 0.0,
        map: None,
        cut: false,
    };
    let tiling = Tiling {
        base,
        is_periodic: [false; 3],
        size,
        blocks,
        adapts: false,
    };
    Ok((Mesh::of_blocks(tiling, &numbers), groups))
}
