//! The rules of `eider_core::geometry` integrate polynomials exactly over meshes.

use eider_core::geometry::{CellGeometry, FaceRule};
use eider_core::math::{Vector, add_scaled};

use super::*;

/// The powers of every monomial of a degree.
fn monomials(dimension: usize, degree: usize) -> impl Iterator<Item = [i32; 3]> {
    let powers = (0..216).map(|code| [code % 6, code / 6 % 6, code / 36]);
    powers.filter(move |powers| {
        powers.iter().sum::<i32>() == degree as i32
            && powers[dimension..].iter().all(|&power| power == 0)
    })
}

fn value(powers: [i32; 3], at: Vector) -> f64 {
    (0..3).map(|axis| at[axis].powi(powers[axis])).product()
}

fn integrate(mesh: &Mesh, cell: usize, powers: [i32; 3]) -> f64 {
    let geometry = mesh.cell_geometry(cell);
    let count = CellGeometry::points_for_degree(powers.iter().sum::<i32>() as usize);
    let points = (0..geometry.point_count(count)).map(|index| geometry.point(count, index));
    points
        .map(|point| point.volume * value(powers, add(geometry.origin, point.offset)))
        .sum()
}

/// The flux of a monomial along x out of a cell.
fn outflow(mesh: &Mesh, cell: usize, powers: [i32; 3], order: usize) -> f64 {
    let mut total = 0.0;
    for face in 0..mesh.cells[cell].shape.faces().len() as u8 {
        let face = mesh.face_geometry(Side {
            cell: cell as u32,
            face,
        });
        let rule = FaceRule::of_full_order(face.corner_count, order);
        let [by_u, by_v] = face.area_slopes();
        for point in (0..rule.point_count()).map(|index| rule.point(index)) {
            let area = add_scaled(add_scaled(face.area, point.u, by_u), point.v, by_v);
            total += point.weight * area[0] * value(powers, add(face.centre, face.offset(point)));
        }
    }
    total
}

fn jittered_boxes() -> impl Iterator<Item = Mesh> {
    let jittered = |(shape, dimension)| generate(shape, &[3, 2, 2][..dimension], 0.2, &[]).unwrap();
    SHAPES.into_iter().map(jittered)
}

#[test]
fn cell_rules_are_exact_to_degree_five() {
    for mesh in jittered_boxes() {
        for powers in (0..=5).flat_map(|degree| monomials(mesh.dimension, degree)) {
            let along = |axis: usize| {
                let power = powers[axis] + 1;
                (UPPER[axis].powi(power) - LOWER[axis].powi(power)) / f64::from(power)
            };
            let total = (0..mesh.cells.len()).map(|cell| integrate(&mesh, cell, powers));
            assert_close(total.sum(), (0..mesh.dimension).map(along).product());
        }
    }
}

/// On a warped face the area vector's slope uses up one degree, so a rule is exact for a flux of
/// degree `order - 2` at even orders, and of `order - 1` at odd ones.
#[test]
fn face_rules_obey_the_divergence_theorem() {
    for mesh in jittered_boxes() {
        for order in 1..=6 {
            for powers in monomials(mesh.dimension, (order - 1) / 2 * 2) {
                let derivative = [(powers[0] - 1).max(0), powers[1], powers[2]];
                for cell in 0..mesh.cells.len() {
                    let inside = f64::from(powers[0]) * integrate(&mesh, cell, derivative);
                    assert_close(outflow(&mesh, cell, powers, order), inside);
                }
            }
        }
    }
}
