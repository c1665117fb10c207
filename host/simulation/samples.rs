//! Finds the cells of slices and lines, and gathers their fields. All here is collective.

use eider_core::geometry::{Cell, Shape};
use eider_core::math::{Vector, add, add_scaled, cross, length, scale, subtract};
use rustc_hash::FxHashMap;

use crate::case::{AXES, Case, Plane, Region, Sample};
use crate::error::{Error, Result};
use crate::fields::{CellData, Readout};
use crate::mesh::{Bounds, Detail, Mesh, number};
use crate::output::Sampled;
use crate::ranks::World;
use crate::solver::Solver;

/// As a share of the section of the box round a cell.
const SLIVER: f64 = 1e-6;

pub struct Sampler {
    /// This rank's, in the order that it sends them.
    cells: Vec<usize>,
    /// The rest is the leader's. For each row of the output, its place among all that the ranks send.
    order: Vec<usize>,
    places: Places,
}

enum Places {
    Slice(Box<Mesh>),
    /// Each point, and then how far along the line it is.
    Line(Vec<[f64; 4]>),
}

/// Refuses a slice or a line that misses the mesh.
pub fn check_samples(case: &Case, solver: &dyn Solver) -> Result<()> {
    (case.output.samples.iter()).try_for_each(|sample| Sampler::new(sample, solver).map(drop))
}

impl Sampler {
    pub fn new(sample: &Sample, solver: &dyn Solver) -> Result<Self> {
        let (mesh, world) = (solver.mesh(), solver.world());
        // Each has its key, its cell and its corners.
        let found: Vec<(u64, usize, Vec<Vector>)> = match sample.region {
            Region::Slice(plane) => {
                let bounds = mesh.whole_bounds(&world)?;
                let cut = plane.nudged([bounds.lower[plane.axis], bounds.upper[plane.axis]]);
                let section = |cell| {
                    Some((
                        mesh.global_ids[cell],
                        cell,
                        section(&mesh, cell, cut?, plane)?,
                    ))
                };
                (0..mesh.owned).filter_map(section).collect()
            }
            Region::Line {
                ends: [from, to],
                points,
            } => {
                let point = |index: usize| {
                    add_scaled(from, index as f64 / (points - 1) as f64, subtract(to, from))
                };
                let points: Vec<_> = (0..points).map(point).collect();
                let cells = solver.locate(&points)?.into_iter().zip(points).zip(0..);
                cells
                    .filter_map(|((cell, point), key)| Some((key, cell?, vec![point])))
                    .collect()
            }
        };
        if !world.any(!found.is_empty())? {
            let bounds = mesh.whole_bounds(&world)?;
            let extent = |axis: usize| {
                format!(
                    "{} runs from {} to {}",
                    AXES[axis],
                    number(bounds.lower[axis]),
                    number(bounds.upper[axis])
                )
            };
            let extents: Vec<_> = (0..mesh.dimension).map(extent).collect();
            return Err(Error::input("the slice or line misses the mesh")
                .at(&sample.place)
                .help(format!("the mesh's {}", extents.join(", and "))));
        }
        let heads = to_leader(
            &world,
            found
                .iter()
                .map(|(key, _, corners)| [*key, corners.len() as u64]),
        )?;
        let mut corners = to_leader(
            &world,
            found.iter().flat_map(|(.., corners)| corners.clone()),
        )?
        .into_iter();
        let outlines: Vec<Vec<_>> = (heads
            .iter()
            .map(|&[_, count]| corners.by_ref().take(count as usize).collect()))
        .collect();
        let mut order: Vec<_> = (0..heads.len()).collect();
        order.sort_unstable_by_key(|&place| heads[place]);
        let outlines = order.iter().map(|&place| &outlines[place][..]);
        Ok(Self {
            cells: found.into_iter().map(|(_, cell, _)| cell).collect(),
            places: match sample.region {
                Region::Slice(_) => Places::Slice(Box::new(mesh_of(outlines))),
                Region::Line {
                    ends: [from, _], ..
                } => Places::Line(
                    (outlines
                        .flatten()
                        .map(|&point @ [x, y, z]| [x, y, z, length(subtract(point, from))]))
                    .collect(),
                ),
            },
            order,
        })
    }

    /// Only the leader's has any values.
    pub fn gather(&self, names: &[String], cells: &Readout, world: &World) -> Result<Sampled<'_>> {
        let mut fields = Vec::new();
        for name in names {
            let field = cells.named(name);
            let values = to_leader(
                world,
                self.cells.iter().flat_map(|&cell| field.of(cell)).copied(),
            )?;
            let received = CellData { values, ..field };
            let values = self
                .order
                .iter()
                .flat_map(|&place| received.of(place))
                .copied()
                .collect();
            fields.push(CellData { values, ..received });
        }
        Ok(match &self.places {
            Places::Slice(mesh) => Sampled::Slice(mesh, fields),
            Places::Line(points) => {
                let column = |(index, name)| {
                    CellData::numbers(name, points.iter().map(|point: &[f64; 4]| point[index]))
                };
                let places = ["x", "y", "z", "distance"]
                    .into_iter()
                    .enumerate()
                    .map(column);
                Sampled::Line(places.chain(fields).collect())
            }
        })
    }
}

pub(super) fn to_leader<T: bytemuck::Pod>(
    world: &World,
    values: impl Iterator<Item = T>,
) -> Result<Vec<T>> {
    let mut outgoing = vec![Vec::new(); world.size()];
    outgoing[0].extend(values);
    Ok(world.all_to_all(outgoing)?.concat())
}

/// Where the edges of a cell cross `cut`, in order round it, and moved back to the plane that was asked for.
fn section(mesh: &Mesh, cell: usize, cut: Plane, asked: Plane) -> Option<Vec<Vector>> {
    let (view, mut corners) = (mesh.cells.view(cell), Vec::new());
    let is_above = |&node: &u32| cut.is_below(mesh.nodes[node as usize]);
    if !view.corners.iter().any(is_above) || view.corners.iter().all(is_above) {
        return None;
    }
    for face in 0..view.face_count() {
        let nodes = view.face_nodes(face);
        for (below, above) in nodes.clone().zip(nodes.cycle().skip(1)) {
            if !is_above(&below) && is_above(&above) {
                let mut crossing =
                    cut.crossing(mesh.nodes[below as usize], mesh.nodes[above as usize]);
                crossing[cut.axis] = asked.position;
                corners.push(crossing);
            }
        }
    }
    let middle = scale(
        1.0 / corners.len() as f64,
        corners.iter().copied().fold([0.0; 3], add),
    );
    let [across, up] = cut.axes();
    let angle =
        |corner: &Vector| libm::atan2(corner[up] - middle[up], corner[across] - middle[across]);
    corners.sort_by(|one, other| angle(one).total_cmp(&angle(other)));
    // A cell that only touches the plane has a sliver of the one that is moved off it.
    let fan = corners.windows(2).map(|pair| match mesh.dimension {
        2 => length(subtract(pair[1], pair[0])),
        _ => length(cross(
            subtract(pair[0], corners[0]),
            subtract(pair[1], corners[0]),
        )),
    });
    let bounds = Bounds::new(view.corners.iter().map(|&node| mesh.nodes[node as usize]));
    let sides = (0..mesh.dimension)
        .filter(|&axis| axis != cut.axis)
        .map(|axis| bounds.upper[axis] - bounds.lower[axis]);
    (fan.sum::<f64>() > SLIVER * sides.product::<f64>()).then_some(corners)
}

/// With as much of a mesh as a snapshot takes.
fn mesh_of<'a>(outlines: impl Iterator<Item = &'a [Vector]>) -> Mesh {
    let (mut numbers, mut mesh) = (FxHashMap::default(), Mesh::default());
    for outline in outlines {
        let mut number = |&corner: &Vector| {
            *numbers.entry(corner.map(f64::to_bits)).or_insert_with(|| {
                mesh.nodes.push(corner);
                mesh.nodes.len() as u32 - 1
            })
        };
        let corners: Vec<_> = outline.iter().map(&mut number).collect();
        let shapes = [Shape::Line, Shape::Triangle, Shape::Quadrilateral];
        match shapes.get(corners.len() - 2) {
            Some(&shape) => {
                let nodes = std::array::from_fn(|corner| corners.get(corner).copied().unwrap_or(0));
                mesh.cells.push(Cell { shape, nodes });
            }
            None => mesh.cells.push_polytope(
                Shape::Polygon,
                Detail {
                    corners,
                    ..Detail::default()
                },
            ),
        }
    }
    mesh.numbered()
}
