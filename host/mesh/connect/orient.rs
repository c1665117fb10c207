//! Winds each cell to a positive volume, and refuses cells that are flat or twisted.
//!
//! Turning a cell round could hide a fold, so matching the faces checks the neighbours later.

use eider_core::geometry::{Cell, CellGeometry, FaceGeometry, Shape};
use eider_core::math::{Vector, cross, length, max, subtract};
use multiversion::multiversion;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::mesh::elements::Elements;
use crate::mesh::together::first_fault;
use crate::mesh::{CellView, Cells, quadrature};
use crate::ranks::World;

/// A cell whose thickness is below this share of its length is flat.
const FLATNESS: f64 = 1e-10;

const CELLS_PER_TASK: usize = 4096;

#[derive(Clone, Copy)]
enum Defect {
    Collapsed,
    Flat,
    Twisted,
}

/// The volumes and centroids of cells.
#[derive(Default)]
pub(in crate::mesh) struct Measures {
    pub volumes: Vec<f64>,
    pub centroids: Vec<Vector>,
}

/// Collective.
pub(in crate::mesh) fn orient_and_measure(
    world: &World,
    elements: &mut Elements,
) -> Result<Measures> {
    let marked = elements.marks.iter();
    let marked: Vec<_> = marked.map(|mark| elements.face_key(mark.side).0).collect();
    let mut volumes = vec![0.0; elements.cells.len()];
    let mut centroids = vec![[0.0; 3]; elements.cells.len()];
    let first_defect = (
        elements.cells.par_chunks_mut(CELLS_PER_TASK),
        volumes.par_chunks_mut(CELLS_PER_TASK),
        centroids.par_chunks_mut(CELLS_PER_TASK),
    )
        .into_par_iter()
        .enumerate()
        .find_map_first(|(task, (cells, volumes, centroids))| {
            let (index, defect) = measure_all(&elements.nodes, cells, volumes, centroids)?;
            Some((task * CELLS_PER_TASK + index, defect))
        });
    let polytopes: Vec<_> = elements.cells.detailed().collect();
    let measures: Vec<_> = polytopes
        .par_iter()
        .map(|&cell| quadrature::measure(elements.cells.view(cell), &elements.nodes))
        .collect();
    for (&cell, measure) in polytopes.iter().zip(measures) {
        (volumes[cell], centroids[cell]) = measure;
    }
    let flat = polytopes
        .into_iter()
        .find(|&cell| volumes[cell] <= 0.0)
        .map(|cell| (cell, Defect::Flat));
    let first_defect = first_defect
        .into_iter()
        .chain(flat)
        .min_by_key(|&(cell, _)| cell);
    let fault = first_defect.map(|(cell, defect)| {
        let what = match defect {
            Defect::Collapsed => "has two corners in the same place",
            Defect::Flat => "has zero volume",
            Defect::Twisted => "is tangled: it folds over itself",
        };
        let error = Error::input(format!("{} {what}", elements.describe_cell(cell)));
        (
            elements.global_ids[cell],
            error.help(elements.remedy_for_bad_cells()),
        )
    });
    first_fault(world, fault)?;
    // Turning a cell round renumbers its faces.
    for (index, key) in marked.into_iter().enumerate() {
        let cell = elements.sides().side(elements.marks[index].side).cell as usize;
        let side = elements
            .sides_of(cell)
            .find(|&side| elements.face_key(side).0 == key);
        elements.marks[index].side = side.expect("a cell keeps its faces");
    }
    elements.marks.sort_unstable();
    Ok(Measures { volumes, centroids })
}

impl Measures {
    /// Measures the cells that have not been, those with a node that has moved, and those that may have changed shape.
    pub fn update(&mut self, elements: &Elements, moved: &[usize]) {
        let known = self.volumes.len();
        if known == elements.cells.len()
            && moved.is_empty()
            && elements.cells.detailed().next().is_none()
        {
            return;
        }
        let mut has_moved = vec![false; elements.nodes.len()];
        moved.iter().for_each(|&node| has_moved[node] = true);
        self.volumes.resize(elements.cells.len(), 0.0);
        self.centroids.resize(elements.cells.len(), [0.0; 3]);
        let cells = (&elements.cells[..], &mut self.volumes, &mut self.centroids).into_par_iter();
        let cells = cells.enumerate().with_min_len(CELLS_PER_TASK);
        cells.for_each(|(index, (cell, volume, centroid))| {
            let view = elements.cells.view(index);
            if view.detail.is_some() {
                (*volume, *centroid) = quadrature::measure(view, &elements.nodes);
            } else if index >= known || view.corners.iter().any(|&node| has_moved[node as usize]) {
                (*volume, *centroid) = volume_and_centroid(&elements.nodes, cell);
            }
        });
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn volume_and_centroid(nodes: &[Vector], cell: &Cell) -> (f64, Vector) {
    CellGeometry::new(cell, |node| nodes[node as usize]).volume_and_centroid()
}

/// The volume and centroid of a cell that is sound and has not turned inside out.
pub(in crate::mesh) fn measure_as_wound(
    nodes: &[Vector],
    cells: &Cells,
    cell: usize,
) -> Option<(f64, Vector)> {
    if cells.detail(cell).is_some() {
        return Some(quadrature::measure(cells.view(cell), nodes))
            .filter(|&(volume, _)| volume > 0.0);
    }
    let mut oriented = cells[cell];
    measure(nodes, &mut oriented)
        .ok()
        .filter(|_| oriented == cells[cell])
}

/// A standard cell wound to a positive volume, if it is sound.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(in crate::mesh) fn oriented(nodes: &[Vector], mut cell: Cell) -> Option<Cell> {
    measure(nodes, &mut cell).ok().map(|_| cell)
}

/// Stops at the first defect. Built twice because without FMA each `fma` is a library call.
#[multiversion(targets("x86_64+avx2+fma"))]
fn measure_all(
    nodes: &[Vector],
    cells: &mut [Cell],
    volumes: &mut [f64],
    centroids: &mut [Vector],
) -> Option<(usize, Defect)> {
    for (index, cell) in cells
        .iter_mut()
        .enumerate()
        .filter(|(_, cell)| !cell.shape.is_polytope())
    {
        match measure(nodes, cell) {
            Ok(measures) => (volumes[index], centroids[index]) = measures,
            Err(defect) => return Some((index, defect)),
        }
    }
    None
}

#[inline(always)]
fn measure(nodes: &[Vector], cell: &mut Cell) -> std::result::Result<(f64, Vector), Defect> {
    let position = |node: u32| nodes[node as usize];
    let mut geometry = CellGeometry::new(cell, position);
    let (mut volume, mut centroid) = geometry.volume_and_centroid();
    if volume < 0.0 {
        reverse(cell);
        geometry = CellGeometry::new(cell, position);
        (volume, centroid) = geometry.volume_and_centroid();
    }
    if is_crossed_quadrilateral(nodes, cell) {
        Err(Defect::Twisted)
    } else if is_flat(nodes, cell, volume) {
        Err(Defect::Flat)
    } else if has_coincident_corners(nodes, cell) {
        Err(Defect::Collapsed)
    } else if cell.shape.dimension() == 3 && has_negative_jacobian(&geometry) {
        Err(Defect::Twisted)
    } else {
        Ok((volume, centroid))
    }
}

/// Mirrors the order of the corners. For prisms this is also the step from SU2's order to Gmsh's.
fn reverse(cell: &mut Cell) {
    let swaps: &[(usize, usize)] = match cell.shape {
        Shape::Line => &[(0, 1)],
        Shape::Triangle | Shape::Tetrahedron => &[(1, 2)],
        Shape::Quadrilateral | Shape::Pyramid => &[(1, 3)],
        Shape::Prism => &[(1, 2), (4, 5)],
        Shape::Hexahedron => &[(1, 3), (5, 7)],
        Shape::Polygon | Shape::Polyhedron => &[],
    };
    for &(first, second) in swaps {
        cell.nodes.swap(first, second);
    }
}

#[inline(always)]
fn is_flat(nodes: &[Vector], cell: &Cell, volume: f64) -> bool {
    let position = |node: u32| nodes[node as usize];
    let mut size = 0.0;
    for &node in CellView::new(cell, None).corners {
        for offset in subtract(position(node), position(cell.nodes[0])) {
            size = max(size, offset.abs());
        }
    }
    let cube: f64 = (0..cell.shape.dimension()).map(|_| size).product();
    if volume > FLATNESS * cube {
        return false;
    }
    // A needle has little volume for its length, yet is thick for the size of its faces.
    let largest_area = (0..cell.shape.faces().len())
        .map(|face| length(FaceGeometry::new(cell, face, position).area))
        .fold(0.0, max);
    volume <= max(FLATNESS * size * largest_area, f64::EPSILON * cube)
}

#[inline(always)]
fn has_coincident_corners(nodes: &[Vector], cell: &Cell) -> bool {
    let corners = CellView::new(cell, None).corners;
    (1..corners.len()).any(|later| {
        let position = nodes[corners[later] as usize];
        let mut earlier = corners[..later].iter();
        earlier.any(|&node| nodes[node as usize] == position)
    })
}

/// A concave quadrilateral turns against the others at one corner, and a bow tie at two.
#[inline(always)]
fn is_crossed_quadrilateral(nodes: &[Vector], cell: &Cell) -> bool {
    let corner = |index: usize| nodes[cell.nodes[index % 4] as usize];
    let edge = |index: usize| subtract(corner(index + 1), corner(index));
    let turns_right = |&index: &usize| cross(edge(index), edge(index + 1))[2] < 0.0;
    cell.shape == Shape::Quadrilateral && (0..4).filter(turns_right).count() == 2
}

#[inline(always)]
fn has_negative_jacobian(geometry: &CellGeometry) -> bool {
    let mut negative = false;
    for index in 0..8 {
        negative |= geometry.point(2, index).volume < 0.0;
    }
    negative
}
