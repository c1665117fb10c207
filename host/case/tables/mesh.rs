//! Reads `[mesh]`.

use std::collections::BTreeSet;
use std::path::Path;

use eider_core::math::Vector;

use crate::case::keys::{Keys, only};
use crate::case::reader::{POSITIVE, Range, Section, Setting};
use crate::case::{BoxSettings, BoxShape, MeshSettings, MeshSource, Periodic};
use crate::error::{Error, Result};

#[rustfmt::skip]
pub const KEYS: &[Keys] = &[
    Keys::of("mesh", &["file", "scale", "cells", "lower", "upper", "shape", "jitter", "map", "cut", "periodic", "axisymmetric", "feature_angle"]).with(&[
        only(&["scale"], &["cells"], "a mesh file"),
        only(&["lower", "upper", "shape", "jitter", "map"], &["file"], "a box"),
        only(&["cut"], &["file"], "a box with a map, in 2D or 3D"),
    ]),
];

pub const AXES: [&str; 3] = ["x", "y", "z"];

const MOST_BOX_CELLS: u64 = u32::MAX as u64;

/// The shapes of each dimension, the default first.
pub(super) const SHAPES: [&[(&str, BoxShape)]; 3] = [
    &[("line", BoxShape::Line)],
    &[
        ("quad", BoxShape::Quad),
        ("tri", BoxShape::Tri),
        ("mixed", BoxShape::Mixed),
    ],
    &[
        ("hex", BoxShape::Hex),
        ("tet", BoxShape::Tet),
        ("prism", BoxShape::Prism),
        ("pyramid", BoxShape::Pyramid),
        ("mixed", BoxShape::Mixed),
    ],
];

pub fn mesh(mut table: Section, folder: &Path) -> Result<MeshSettings> {
    table.at_most(1, &["file", "cells"])?;
    let source = if let Some(file) = table.get("file") {
        let path = file.path(folder)?;
        table.rewrite("file", (&*path.to_string_lossy()).into());
        let scale = table.or("scale", 1.0).number(POSITIVE)?;
        MeshSource::File { path, scale }
    } else if let Some(cells) = table.get("cells") {
        MeshSource::Box(generated_box(&mut table, &cells)?)
    } else {
        return Err(table
            .needs("a file or a box")
            .help("add  file = \"wing.msh\",  or  cells = [100, 50]  and  upper = [2, 1]"));
    };
    let periodic = periodic(&table.or_list::<&str>("periodic", []))?;
    Ok(MeshSettings {
        source,
        periodic,
        axisymmetric: table.or("axisymmetric", false).flag()?,
        feature_angle: table
            .or("feature_angle", MeshSettings::FEATURE_ANGLE)
            .number(Range::Within(0.0, 90.0))?,
        with_conditions: Vec::new(),
        place: table.place(),
    })
}

/// Refuses a periodic axis that a mesh of this dimension lacks.
pub fn check_dimension(mesh: &MeshSettings, dimension: usize) -> Result<()> {
    let is_periodic = |axis: &usize| mesh.periodic.contains(&Periodic::Axis(*axis));
    let Some(axis) = (dimension..AXES.len())
        .find(is_periodic)
        .map(|axis| AXES[axis])
    else {
        return Ok(());
    };
    Err(Error::input(format!(
        "mesh.periodic names {axis}, but the mesh is {dimension}D"
    ))
    .at(&mesh.place)
    .help(format!("remove \"{axis}\" from it")))
}

fn generated_box(table: &mut Section, cells: &Setting) -> Result<BoxSettings> {
    let counts = cells.list(1..=3, |count| count.count(1))?;
    if counts.iter().copied().fold(1, u64::saturating_mul) > MOST_BOX_CELLS {
        let problem = format!("mesh.cells asks for more than {MOST_BOX_CELLS} cells");
        return Err(cells.node.error(problem).help("use fewer cells"));
    }
    let dimension = counts.len();
    let lower = corner(&table.or_list("lower", vec![0.0; dimension]), dimension)?;
    let given_upper = table.require("upper", &format!("{:?}", vec![1; dimension]))?;
    let upper = corner(&given_upper, dimension)?;
    if let Some(axis) = (0..dimension).find(|&axis| !POSITIVE.contains(upper[axis] - lower[axis])) {
        let (name, from, to) = (AXES[axis], lower[axis], upper[axis]);
        return Err(given_upper
            .node
            .error(format!("the box runs from {from:?} to {to:?} along {name}"))
            .help("make mesh.upper exceed mesh.lower, by a finite length, on every axis"));
    }
    let map = table.optional("map", |map| {
        one_per_axis(&map, dimension, Setting::fixed_field)
    })?;
    Ok(BoxSettings {
        cut: map.is_some()
            && dimension > 1
            && table.optional("cut", |cut| cut.flag())? == Some(true),
        cells: counts.into_iter().map(|count| count as usize).collect(),
        lower,
        upper,
        shape: shape(table, dimension)?,
        jitter: table.or("jitter", 0.0).number(Range::Within(0.0, 0.5))?,
        map,
    })
}

fn one_per_axis<'a, T>(
    setting: &Setting<'a>,
    dimension: usize,
    read: impl FnMut(&Setting<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    let items = setting.items();
    if items.len() != dimension {
        return Err(setting
            .must_be(format!("a list of {dimension}"))
            .help("give one item for each count in mesh.cells"));
    }
    items.iter().map(read).collect()
}

/// A bare number stands for every axis.
fn corner(setting: &Setting, dimension: usize) -> Result<Vector> {
    let mut corner = [0.0; 3];
    if setting.is_list() {
        let coordinates = one_per_axis(setting, dimension, |item| item.number(Range::Any))?;
        corner[..dimension].copy_from_slice(&coordinates);
    } else {
        corner[..dimension].fill(setting.number(Range::Any)?);
    }
    Ok(corner)
}

fn shape(table: &mut Section, dimension: usize) -> Result<BoxShape> {
    let suitable = SHAPES[dimension - 1];
    let given = table.or("shape", suitable[0].0);
    given.choice(suitable).map_err(|error| {
        if given.choice(&SHAPES.concat()).is_err() {
            return error;
        }
        let names: Vec<&str> = suitable.iter().map(|(name, _)| *name).collect();
        given
            .must_be(format!("a {dimension}D shape"))
            .help(format!("use one of: {}", names.join(", ")))
    })
}

fn periodic(setting: &Setting) -> Result<Vec<Periodic>> {
    let mut all = Vec::new();
    let mut joined = BTreeSet::new();
    for item in setting.items() {
        let (periodic, is_new) = if item.is_list() {
            let names = item.list(2..=2, Setting::text)?;
            let is_new = names.iter().all(|name| joined.insert(name.clone()));
            (Periodic::Pair(names[0].clone(), names[1].clone()), is_new)
        } else {
            let axis = item.choice(&[0, 1, 2].map(|axis| (AXES[axis], axis))).map_err(|error| {
                error.help("give axes as [\"x\", \"y\"], or pairs of boundaries as [[\"left\", \"right\"]]")
            })?;
            (Periodic::Axis(axis), !all.contains(&Periodic::Axis(axis)))
        };
        if !is_new {
            let problem = format!("{} repeats an axis or a boundary", item.name);
            return Err(item.node.error(problem).help("name each one once"));
        }
        all.push(periodic);
    }
    Ok(all)
}
