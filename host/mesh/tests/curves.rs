//! Curved boundaries, and integration over cells that are no standard shape.

use std::f64::consts::PI;

use eider_core::math::{Vector, add_scaled};

use super::honeycomb::Honeycomb;
use super::*;
use crate::mesh::{CellRule, Report, distances_to};

/// A file's faceted mesh, with its curved volume and its straight one.
fn volumes(counts: &[usize], map: impl Fn(Vector) -> Vector) -> (Mesh, [f64; 2]) {
    let mesh = parse(Honeycomb::new(counts, map).text()).unwrap();
    assert_sound(&mesh);
    let report = serde_json::to_value(Report::new(&mesh)).unwrap();
    (
        mesh,
        ["curved_volume", "volume"].map(|key| report[key].as_f64().unwrap()),
    )
}

#[test]
fn facets_give_back_a_circle_a_sphere_and_a_wave_at_fourth_order() {
    let ring = |[x, y, z]: Vector| [(1.0 + y) * (2.0 * x).sin(), (1.0 + y) * (2.0 * x).cos(), z];
    let shell = |[x, y, z]: Vector| {
        [x.cos() * z.cos(), x.sin() * z.cos(), z.sin()].map(|part| (1.0 + y) * part)
    };
    // It has an inflection at a node.
    let wave = |[x, y, z]: Vector| [x, y * (1.0 + 0.1 * (1.5 * PI * x).cos()), z];
    let rows = [
        (&ring as &dyn Fn(Vector) -> Vector, 0, 3.0),
        (&ring, 1, 3.0),
        (&shell, 12, 7.0 / 3.0 * 1_f64.sin()),
        (&wave, 0, 1.0 - 0.1 / (1.5 * PI)),
    ];
    for (map, layers, exact) in rows {
        // The errors of the ends and of the middle may cancel, so the order shows in their envelope.
        for along in [12, 24, 48] {
            let counts = [along, 2, if layers > 1 { along } else { layers }];
            let [curved, straight] = volumes(&counts[..2 + usize::from(layers > 0)], map)
                .1
                .map(|volume| (volume - exact).abs());
            assert!(
                curved < straight * (2.0 / along as f64).powi(2),
                "{exact}, {counts:?}: {curved}, {straight}"
            );
        }
    }
}

#[test]
fn slight_kinks_stay_sharp_and_flat_runs_flat() {
    for counts in [&[12, 2][..], &[12, 2, 3]] {
        let (ramp, _) = volumes(counts, |[x, y, z]| {
            [x, y + (1.0 - y) * 0.05 * (x - 0.5).max(0.0), z]
        });
        assert!(ramp.cells.views().all(|cell| cell.bulges().is_empty()));
        // A flat run that goes smoothly over into a parabola.
        let (bend, [volume, _]) = volumes(counts, |[x, y, z]| {
            [x, y + (1.0 - y) * 0.5 * (x - 0.5).max(0.0).powi(2), z]
        });
        let is_flat = |cell: usize| bend.cells.view(cell).bulges().is_empty();
        assert!((0..bend.owned).all(|cell| bend.centroids[cell][0] > 0.45 || is_flat(cell)));
        assert!((volume - (1.0 - 0.5 / 24.0)).abs() < 2e-6, "{volume}");
    }
}

fn mapped(keys: &str) -> Mesh {
    let text =
        format!("mesh = {{ upper = 1, {keys} }}\ninitial = {{ p = 1, T = 1 }}\ntime.steps = 1");
    let settings = crate::case::parse(&text, "case", "".as_ref(), &[])
        .unwrap()
        .mesh;
    let whole = load(&settings, true);
    parts::check(&whole, 3, Partitioner::MultiJagged, 0, |spread| {
        load_part(&settings, spread)
    });
    whole.inspect(assert_sound).unwrap()
}

#[test]
fn a_map_gives_the_true_shape_unless_that_spoils_a_cell_or_it_is_turned_off() {
    for shape in ["hex", "tet", "mixed"] {
        let map = "['(1 + y)*sin(x)*cos(z)', '(1 + y)*cos(x)*cos(z)', '(1 + y)*sin(z)']";
        let volume: f64 = mapped(&format!(
            "cells = [6, 2, 6], shape = '{shape}', map = {map}"
        ))
        .volumes
        .iter()
        .sum();
        assert!(
            (volume - 7.0 / 3.0 * 1_f64.sin()).abs() < 1e-7,
            "{shape}: {volume}"
        );
    }
    let wavy = mapped(
        "cells = [8, 3, 2], periodic = ['x', 'z'], map = ['x', 'y + 0.05*sin(2*pi*x + 1)', 'z']",
    );
    assert!(wavy.cells.detailed().count() == 32 && wavy.straightened_faces == 0);
    let ring = |thickness: f64| {
        format!(
            "cells = [8, 4], map = ['(1 + {thickness}*y)*sin(x)', '(1 + {thickness}*y)*cos(x)']"
        )
    };
    let thin = mapped(&ring(1e-4));
    let area: f64 = thin.volumes.iter().sum();
    assert!(
        thin.straightened_faces == 0 && (area / 1.00005e-4 - 1.0).abs() < 1e-7,
        "{area}"
    );
    // A flat side cannot follow the wall, and is too near it.
    let wedged = mapped("cells = [2, 1], map = ['x', '0.01*y + 0.1*(1 - y)*(cos(4*pi*x) - 1)']");
    assert_eq!(wedged.straightened_faces, 2);
    assert_eq!(
        mapped(&(ring(1.0) + ", feature_angle = 0"))
            .cells
            .detailed()
            .count(),
        0
    );
    assert_eq!(
        mapped("cells = [4, 4, 4], map = ['x^3', 'y + x^3', 'z^2']")
            .cells
            .detailed()
            .count(),
        0
    );
}

#[test]
fn thin_layers_on_a_sphere_are_shells() {
    let map = [
        "sin(0.5*x)*cos(0.4*y)",
        "cos(0.5*x)*cos(0.4*y)",
        "sin(0.4*y)",
    ]
    .map(|part| format!("(1 + 1e-4*(3^(6*z) - 1))*{part}"));
    for (shape, each) in [("hex", 1), ("prism", 2), ("tet", 6)] {
        let mesh = mapped(&format!(
            "cells = [4, 3, 6], shape = '{shape}', map = {map:?}"
        ));
        for cell in 0..mesh.owned {
            let standing = mesh.standing(cell).expect("it is in a layer");
            let (rule, heights) = standing.rule(3, mesh.volumes[cell]);
            for (point, height) in rule.points.iter().zip(heights) {
                // A point is off its floor's normal by under its height times a cell's angle.
                let exact = length(add(rule.origin, point.offset)) - 1.0;
                assert!(
                    point.volume > 0.0
                        && (height - exact).abs() < 1e-7 + 0.5 * (0.125 * exact).powi(2),
                    "{shape}: {height}, {exact}"
                );
            }
        }
        assert_eq!(mesh.owned, each * 72);
    }
}

/// Regular hexagons have ties between their cuts, and the layers lean by more than the shortest edges.
#[test]
fn thin_polyhedra_are_cut_alike_and_fill_a_cylindrical_shell() {
    let height = |share: f64| 1e-5 * (3_f64.powf(8.0 * share) - 1.0);
    let text = Honeycomb::new(&[16, 3, 8], |[x, y, z]| {
        let squeezed = x + 0.06 * (1.0 - (16.0 * std::f64::consts::PI * x).cos()) / 2.0;
        let (arc, radius) = (0.8 * squeezed + 0.1 * height(z), 1.0 + height(z));
        [radius * arc.sin(), radius * arc.cos(), 0.26 * y]
    })
    .text();
    let mesh = parse(text).unwrap();
    assert_eq!(mesh.straightened_faces, 0);
    let per_layer = mesh.owned / 8;
    for (layer, volumes) in mesh.volumes.chunks(per_layer).enumerate() {
        let [inner, outer] = [layer, layer + 1].map(|level| 1.0 + height(level as f64 / 8.0));
        let ratio = volumes.iter().sum::<f64>() / (0.4 * 0.26 * (outer * outer - inner * inner));
        assert!((ratio - 1.0).abs() < 1e-3, "layer {layer}: {ratio}");
    }
    let wall = mesh.boundaries.iter().find(|it| it.name == "z_min");
    let faces = wall.unwrap().faces.iter().copied();
    let distances = distances_to(&mesh, faces, &World::alone()).unwrap();
    for (cell, distance) in distances[..6 * per_layer].iter().enumerate() {
        let [low, high] = [0, 1].map(|step| height((cell / per_layer + step) as f64 / 8.0));
        let ratio = distance / (0.5 * (low + high));
        assert!(
            mesh.column(cell).is_some() && (ratio - 1.0).abs() < 0.02,
            "cell {cell}: {ratio}"
        );
    }
}

#[test]
fn the_short_rules_of_polytopes_integrate_every_quintic() {
    for counts in [&[5, 3][..], &[5, 3, 2]] {
        let mesh = Honeycomb::new(counts, |[x, y, z]| [x, y, z + z * (1.0 - z) * x * y * y]);
        let mesh = parse(mesh.text()).unwrap();
        let rules: Vec<CellRule> = (0..mesh.owned)
            .map(|cell| mesh.cell_rule(cell, 5).compressed(mesh.dimension, 5))
            .collect();
        let powers = (0..216).map(|index| [index % 6, index / 6 % 6, index / 36]);
        for powers in powers.filter(|powers| {
            powers.iter().sum::<i32>() <= 5 && (counts.len() == 3 || powers[2] == 0)
        }) {
            let integral = |rule: &CellRule| -> f64 {
                let monomial = |at: Vector| {
                    (0..3)
                        .map(|axis| at[axis].powi(powers[axis]))
                        .product::<f64>()
                };
                rule.points
                    .iter()
                    .map(|point| {
                        point.volume * monomial(add_scaled(rule.origin, 1.0, point.offset))
                    })
                    .sum()
            };
            assert_close(
                rules.iter().map(integral).sum(),
                1.0 / f64::from(powers.iter().map(|power| power + 1).product::<i32>()),
            );
        }
    }
}
