//! The geometry of cuts, the ticks of axes, and the pixels of whole pictures.

use std::fs;
use std::path::Path;

use eider_core::math::Vector;
use tempfile::{TempDir, tempdir};

use super::axis::Axis;
use super::palette::{Colour, colour};
use super::*;
use crate::case::Case;
use crate::error::Fault;
use crate::fields::CellData;
use crate::mesh::{self, Mesh};
use crate::output::{Folder, read_history};
use crate::ranks::World;

const SOLIDS: [&str; 5] = ["hex", "tet", "prism", "pyramid", "mixed"];
const LINE: &str = "cells = [8], upper = [2]";
const SQUARES: &str = "cells = [8, 4], upper = [2, 1]";

fn solid(shape: &str, jitter: f64) -> String {
    format!("cells = [4, 4, 4], upper = [2, 1, 3], shape = '{shape}', jitter = {jitter}")
}

fn load(keys: &str) -> (Case, Mesh) {
    let text = format!("mesh = {{ {keys} }}\ninitial = {{ rho = 1, p = 1 }}\ntime.steps = 0");
    let case = crate::case::parse(&text, "box.toml", Path::new(""), &[]).unwrap();
    let mesh = mesh::load(&case.mesh, false).unwrap();
    (case, mesh)
}

/// An output folder whose last snapshot has this density and a velocity of (3, -4, 0).
fn folder(keys: &str, density: fn(Vector) -> f64) -> TempDir {
    let (root, (case, mesh)) = (tempdir().unwrap(), load(keys));
    let field = |name: &str, components, values| CellData {
        name: name.to_owned(),
        components,
        values,
    };
    let fields = [
        field(
            "rho",
            1,
            mesh.centroids.iter().copied().map(density).collect(),
        ),
        field("velocity", 3, [3.0, -4.0, 0.0].repeat(mesh.owned)),
    ];
    let mut folder = Folder::create(&World::alone(), root.path(), false, &case).unwrap();
    folder.write_snapshot(&mesh, 0.0, &[]).unwrap();
    folder.write_snapshot(&mesh, 0.5, &fields).unwrap();
    root
}

fn draw(root: &TempDir, name: &str, slice: Option<&str>, limits: Limits) -> Result<Picture> {
    let slice = slice.map(|text| text.parse().unwrap());
    snapshot(&Snapshot::last(root.path())?, name, slice, limits, None)
}

fn draw_history(text: &str, name: &str, limits: Limits) -> Result<Picture> {
    let root = tempdir().unwrap();
    fs::write(root.path().join("history.csv"), text).unwrap();
    history(&read_history(root.path())?, name, limits, None)
}

fn window(across: [f64; 2], up: [f64; 2]) -> Limits {
    Limits {
        window: Some([across, up].map(Interval::around)),
        range: None,
    }
}

/// The rows of pixels inside the axes, from the top. The border is the first long black line.
fn content(picture: &Picture) -> Vec<&[Colour]> {
    const BLACK: Colour = [0; 3];
    let rows: Vec<_> = picture
        .pixels
        .as_chunks()
        .0
        .chunks(picture.size[0] as usize)
        .collect();
    let is_border = |row: &[Colour]| row.windows(100).any(|run| run == [BLACK; 100]);
    let top = rows.iter().position(|row| is_border(row)).unwrap() + 1;
    let start = rows[top - 1]
        .windows(100)
        .position(|run| run == [BLACK; 100])
        .unwrap();
    let mut sides = (start..rows[top].len())
        .filter(|&column| rows[top..top + 30].iter().all(|row| row[column] == BLACK));
    let (left, right) = (sides.next().unwrap(), sides.next().unwrap());
    let inside = rows[top..].iter().map(|row| &row[left + 1..right]);
    inside.take_while(|row| !is_border(row)).collect()
}

/// The colour at these fractions of the axes.
fn colour_at(picture: &Picture, [across, up]: [f64; 2]) -> Colour {
    let rows = content(picture);
    let row = rows[((1.0 - up) * rows.len() as f64) as usize];
    row[(across * row.len() as f64) as usize]
}

fn areas(mesh: &Mesh, plane: &str) -> Vec<f64> {
    let mut areas = vec![0.0; mesh.cells.len()];
    let section = Section::slice(&mesh.nodes, &mesh.cells, plane.parse().unwrap()).unwrap();
    section.for_each_outline(|cell, outline| {
        let doubled = outline
            .iter()
            .map(|[from, to]| from[0] * to[1] - to[0] * from[1]);
        areas[cell] = doubled.sum::<f64>().abs() / 2.0;
    });
    areas
}

#[test]
fn cuts_tile_the_cross_section() {
    for shape in SOLIDS {
        for jitter in [0.0, 0.15] {
            let (_, mesh) = load(&solid(shape, jitter));
            for (plane, area) in [
                ("x=0", 3.0),
                ("x=0.7", 3.0),
                ("y=0.5", 6.0),
                ("z=1.5", 2.0),
                ("z=3", 2.0),
            ] {
                let total: f64 = areas(&mesh, plane).iter().sum();
                assert!(
                    (total - area).abs() < 1e-10,
                    "{shape}, {jitter}, {plane}: {total}"
                );
            }
        }
    }
}

#[test]
fn the_cuts_of_each_cell_add_up_to_its_volume() {
    const LAYERS: u32 = 400;
    for shape in SOLIDS {
        let (_, mesh) = load(&solid(shape, 0.0));
        let mut left = mesh.volumes.clone();
        for layer in 0..LAYERS {
            let plane = format!("y={}", (f64::from(layer) + 0.5) / f64::from(LAYERS));
            for (volume, area) in left.iter_mut().zip(areas(&mesh, &plane)) {
                *volume -= area / f64::from(LAYERS);
            }
        }
        assert!(left.iter().all(|volume| volume.abs() < 1e-5), "{shape}");
    }
}

#[test]
fn a_constant_field_is_one_colour_without_seams_in_the_shape_of_the_domain() {
    let flat =
        ["quad", "tri", "mixed"].map(|shape| format!("{SQUARES}, shape = '{shape}', jitter = 0.2"));
    for keys in flat
        .into_iter()
        .chain(SOLIDS.map(|shape| solid(shape, 0.15)))
    {
        let picture = draw(&folder(&keys, |_| 0.0), "rho", None, Limits::default()).unwrap();
        let rows = content(&picture);
        assert_eq!([rows[0].len(), rows.len()], [1400, 700], "{keys}");
        let middle = colour(0.5);
        assert!(rows.concat().iter().all(|&pixel| pixel == middle), "{keys}");
    }
}

#[test]
fn values_have_their_colours_in_their_places() {
    let steps = |[x, y, z]: Vector| x.floor() + 2.0 * (2.0 * y).floor() + 4.0 * (z / 1.5).floor();
    let (flat, deep) = (folder(SQUARES, steps), folder(&solid("mixed", 0.0), steps));
    let fitted = Limits::default();
    let range = |lower, upper| Limits {
        range: Some(Interval { lower, upper }),
        window: None,
    };
    #[rustfmt::skip]
    let table = [
        (&flat, "rho", None, fitted, [0.1, 0.1], colour(0.0)),
        (&flat, "rho", None, fitted, [0.9, 0.1], colour(1.0 / 3.0)),
        (&flat, "rho", None, fitted, [0.9, 0.9], colour(1.0)),
        (&flat, "rho", None, range(0.0, 2.0), [0.9, 0.1], colour(0.5)),
        (&flat, "rho", None, range(0.0, 2.0), [0.9, 0.9], colour(1.0)),
        (&flat, "rho", None, window([1.0, 3.0], [0.0, 1.0]), [0.1, 0.1], colour(0.0)),
        (&flat, "rho", None, window([1.0, 3.0], [0.0, 1.0]), [0.9, 0.1], [255; 3]),
        (&flat, "velocity", None, range(0.0, 20.0), [0.5, 0.5], colour(0.25)),
        (&flat, "velocity_y", None, range(-5.0, 3.0), [0.5, 0.5], colour(0.125)),
        (&deep, "rho", None, range(0.0, 8.0), [0.9, 0.1], colour(0.625)),
        (&deep, "rho", Some("x=0.3"), range(0.0, 8.0), [0.9, 0.1], colour(0.25)),
        (&deep, "rho", Some("y=1"), range(0.0, 8.0), [0.1, 0.9], colour(0.75)),
    ];
    for (row, (root, name, slice, limits, place, wanted)) in table.into_iter().enumerate() {
        assert_eq!(
            colour_at(&draw(root, name, slice, limits).unwrap(), place),
            wanted,
            "row {row}"
        );
    }
}

#[test]
fn curves_pass_through_their_points() {
    let fitted = Limits::default();
    let profile = folder(LINE, |[x, ..]| x * x);
    #[rustfmt::skip]
    let table = [
        (draw(&profile, "rho", None, window([0.0, 2.0], [0.0, 4.0])), [0.5625, 0.3164]),
        (draw(&profile, "velocity", None, fitted), [0.3, 0.5]),
        (draw_history("step,time,a\n0,0,0\n1,3,1\n2,4,2\n3,", "a", fitted), [0.75, 0.5]),
        (draw_history("step,time,a\n0,0,0\n1,0,1\n4,0,2\n", "a", fitted), [0.25, 0.5]),
        (draw_history("step,residual\n0,0\n1,1\n2,1e-3\n5,1e-6\n", "residual", fitted), [0.4, 0.5]),
        (draw_history("step,\"'=a,\"\"b\"\n0,NaN\n1,7\n2,inf\n", "=a,\"b", fitted), [0.5, 0.5]),
    ];
    for (row, (picture, place)) in table.into_iter().enumerate() {
        assert_eq!(
            colour_at(&picture.unwrap(), place),
            curve::COLOUR,
            "row {row}"
        );
    }
}

#[test]
fn ticks_are_round_and_distinct() {
    for (scale, ends, wanted) in [
        (Scale::Linear, [-0.3, 0.1], "-0.3 -0.2 -0.1 0.0 0.1"),
        (
            Scale::Linear,
            [101_324.9, 101_325.1],
            "101324.90 101324.95 101325.00 101325.05 101325.10",
        ),
        (
            Scale::Linear,
            [0.0, 2e-20],
            "0 5e-21 1.0e-20 1.5e-20 2.0e-20",
        ),
        (Scale::Logarithmic, [1e-8, 2.0], "1e-8 1e-6 1e-4 1e-2 1e0"),
        (Scale::Logarithmic, [0.3, 0.9], "0.4 0.6 0.8"),
    ] {
        let axis = Axis {
            label: "",
            interval: Interval::around(ends),
            scale,
        };
        let texts: Vec<_> = axis.ticks(5).into_iter().map(|tick| tick.text).collect();
        assert_eq!(texts.join(" "), wanted);
    }
}

#[test]
fn extreme_values_are_drawn() {
    for values in [
        ["NaN", "NaN"],
        ["-1.7e308", "1.7e308"],
        ["5e-324", "0"],
        ["1e-323", "1.7e308"],
    ] {
        for name in ["a", "residual"] {
            let text = format!("step,{name}\n0,{}\n1,{}\n", values[0], values[1]);
            draw_history(&text, name, Limits::default()).unwrap();
        }
    }
    let root = folder(SQUARES, |_| f64::NAN);
    for limits in [
        window([0.0, 1e-300], [0.0, 1e300]),
        window([0.0, 3e-308], [0.0, 3e-308]),
    ] {
        draw(&root, "rho", None, limits).unwrap();
    }
}

#[test]
fn refusals_say_what_is_valid() {
    let (flat, deep) = (
        folder(SQUARES, |_| 1.0),
        folder(&solid("hex", 0.0), |_| 1.0),
    );
    let damaged = folder(LINE, |_| 1.0);
    fs::write(
        damaged.path().join("snapshots/solution-000001.vtkhdf"),
        "text",
    )
    .unwrap();
    let fitted = Limits::default();
    #[rustfmt::skip]
    let table = [
        (draw(&flat, "mach", None, fitted), "rho, velocity, velocity_x, velocity_y, velocity_z"),
        (draw(&flat, "rho", Some("z=0"), fitted), "a 2D mesh cannot be sliced"),
        (draw(&flat, "rho", None, window([2.0, 3.0], [0.0, 1.0])), "x runs from 0 to 2, and y from 0 to 1"),
        (draw(&deep, "rho", Some("z=3.1"), fitted), "z runs from 0 to 3"),
        (draw(&deep, "rho", Some("x=nan"), fitted), "x runs from 0 to 2"),
        (draw(&tempdir().unwrap(), "rho", None, fitted), "holds no snapshot"),
        (draw(&damaged, "rho", None, fitted), "cannot read the snapshot"),
        (draw_history("step,mass\n0,1\n", "lift", fitted), "the columns are: step, mass"),
        (draw_history("step,mass\n0\n", "mass", fitted), "row 1"),
        (draw_history("step,mass\n", "mass", fitted), "no rows"),
        (draw_history("step,residual\n0,1\n", "residual", window([0.0, 1.0], [0.0, 1.0])), "above 0"),
    ];
    for (outcome, words) in table {
        let error = outcome.err().expect(words);
        assert!(
            error.fault == Fault::Input && error.to_string().contains(words),
            "{error}"
        );
    }
}
