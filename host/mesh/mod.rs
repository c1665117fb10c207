//! Meshes: read or generated, checked, and connected.

mod assemble;
mod buckets;
mod build;
mod cells;
mod column;
mod connect;
mod curves;
mod declared;
mod distance;
mod elements;
mod face_key;
mod face_lists;
mod file;
mod fingerprint;
mod gauss;
mod generate;
mod halo;
mod locate;
mod motion;
mod parcel;
mod partition;
mod patch;
mod periodic;
mod periods;
mod points;
mod polytope;
mod quadrature;
mod report;
mod rotation;
mod seam;
#[cfg(test)]
mod tests;
mod together;

use std::path::Path;

use eider_core::geometry::{CellGeometry, FaceGeometry};
use eider_core::math::{Vector, add_scaled, dot, subtract};

use crate::case::{MeshSettings, MeshSource, Partitioner};
use crate::error::Result;
use crate::ranks::World;
use build::Shaping;
use face_lists::FaceLists;

pub use cells::{CellView, Cells, Detail};
pub use column::{Column, Standing};
pub use declared::Declared;
pub use distance::distances_to;
pub use generate::Tiling;
pub use locate::{find_cells, locate};
pub use patch::Patch;
pub use periods::Periods;
pub use points::{AXES, Bounds, describe, number};
pub use quadrature::CellRule;
pub use report::{Report, boundary_entries, likely_condition};
pub use rotation::Rotation;
pub use seam::SeamFace;
pub use together::ordered;

/// The name of the boundary that holds the open faces in no other.
pub const UNTAGGED: &str = "untagged";

/// How a mesh is shared among ranks.
#[derive(Clone, Copy)]
pub struct Spread<'a> {
    pub world: &'a World,
    pub partitioner: Partitioner,
    /// A number of cells, given the dimension. Around each reconstructed cell, a rank holds whole
    /// layers of vertex neighbours until they have more cells than this, or the mesh has no more.
    pub reach: &'a dyn Fn(usize) -> usize,
    /// Whether the boundary is curved, as only a scheme above second order needs.
    pub is_curved: bool,
}

/// Collective: reads or generates this rank's part of the mesh of a case.
pub fn load_part(settings: &MeshSettings, spread: Spread) -> Result<Mesh> {
    let is_curved = spread.is_curved && settings.feature_angle > 0.0;
    let part = || match &settings.source {
        MeshSource::File { path, scale } => read_part(path, *scale, Some(settings), spread),
        MeshSource::Box(lattice) => {
            let (elements, given) = generate::generate(spread.world, lattice, is_curved)?;
            let pairs = generate::name_periodic_sides(lattice, &settings.periodic);
            build::check(elements, Vec::new(), spread)?.finish(
                &pairs,
                Shaping {
                    given,
                    feature_angle: None,
                },
            )
        }
    };
    spread
        .world
        .agree(part().map_err(|error| error.at(&settings.place)))
}

/// Reads or generates the whole mesh of a case.
pub fn load(settings: &MeshSettings, is_curved: bool) -> Result<Mesh> {
    alone(|spread| {
        load_part(
            settings,
            Spread {
                is_curved,
                ..spread
            },
        )
    })
}

/// Reads a file as it is, with no sides joined.
pub fn read(path: &Path) -> Result<Mesh> {
    alone(|spread| read_part(path, 1.0, None, spread))
}

fn read_part(
    path: &Path,
    factor: f64,
    settings: Option<&MeshSettings>,
    spread: Spread,
) -> Result<Mesh> {
    let mut contents = file::read(spread.world, path)?;
    let scaled = |vector: Vector| eider_core::math::scale(factor, vector);
    contents
        .elements
        .nodes
        .iter_mut()
        .for_each(|node| *node = scaled(*node));
    contents
        .given
        .iter_mut()
        .for_each(|face| face.transform(scaled));
    connect_file(contents, &path.display().to_string(), settings, spread)
}

fn connect_file(
    contents: file::Contents,
    name: &str,
    settings: Option<&MeshSettings>,
    spread: Spread,
) -> Result<Mesh> {
    let file::Contents {
        elements,
        groups,
        given,
        declared,
    } = contents;
    let angle = settings.map_or(MeshSettings::FEATURE_ANGLE, |settings| {
        settings.feature_angle
    });
    let shaping = match spread.is_curved && angle > 0.0 && elements.dimension > 1 {
        true => Shaping {
            given,
            feature_angle: Some(angle.to_radians()),
        },
        false => Shaping::default(),
    };
    let pairs = settings.map_or(Vec::new(), |settings| declared.pairs_to_join(settings));
    let checked = build::check(elements, groups, spread).map_err(|error| error.at(name))?;
    Ok(Mesh {
        declared,
        ..checked.finish(&pairs, shaping)?
    })
}

fn alone(load: impl FnOnce(Spread) -> Result<Mesh>) -> Result<Mesh> {
    let spread = Spread {
        world: &World::alone(),
        partitioner: Partitioner::MultiJagged,
        reach: &|_| 0,
        is_curved: true,
    };
    load(spread)
}

/// One rank's part of a connected, checked mesh: its own cells first, then its halo.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub dimension: usize,
    /// Corner nodes that some cell uses. Coordinates beyond the dimension are zero.
    pub nodes: Vec<Vector>,
    /// Each node's number in the whole mesh, which has no gaps.
    pub global_nodes: Vec<u64>,
    pub total_nodes: u64,
    /// The nodes before this have all their cells and periodic copies here.
    pub whole_nodes: usize,
    /// For each node, the next of its periodic copies in a ring, or the node itself.
    pub next_twin: Vec<u32>,
    pub cells: Cells,
    /// Each cell's place in the mesh file, or in the box with x fastest, counted from 0.
    /// It ascends over the owned cells. Those of [rotated copies](Self::source_of) come after the last.
    pub global_ids: Vec<u64>,
    pub total_cells: u64,
    /// Whether any rank has one.
    pub has_polyhedra: bool,
    /// How many of the cells this rank advances.
    pub owned: usize,
    /// The owned cells and those right after them, whose face states this rank needs too: the
    /// cells across its faces, and those at the nodes of its open faces.
    pub reconstructed: usize,
    /// The rank that advances each cell after the owned ones.
    pub owners: Vec<u32>,
    pub volumes: Vec<f64>,
    pub centroids: Vec<Vector>,
    pub faces: Vec<Face>,
    pub cell_faces: FaceLists,
    /// Groups of open faces, sorted by name. Faces in no group are in `untagged`. A face may be
    /// in several groups. Faces joined periodically are in none.
    pub boundaries: Vec<Boundary>,
    pub declared: Declared,
    /// That of a periodic sector, whose halo goes on into its copies.
    pub rotation: Option<Rotation>,
    /// Those of owned cells.
    pub seam_faces: Vec<SeamFace>,
    /// How many of the whole mesh's curved faces were left straight, as their cells are too thin.
    pub straightened_faces: u64,
    /// That of a plasma.
    pub tiling: Option<Tiling>,
}

/// A face as one of its cells sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Side {
    pub cell: u32,
    /// The face's number in the cell's shape, or among its facets.
    pub face: u8,
}

/// Of two sides, `left` has the lower (global id, face number). A periodic face has both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Face {
    pub left: Side,
    pub right: Option<Side>,
}

impl Face {
    pub fn sides(self) -> impl Iterator<Item = Side> {
        [self.left].into_iter().chain(self.right)
    }
}

#[derive(Clone, Debug)]
pub struct Boundary {
    pub name: String,
    pub faces: Vec<u32>,
}

impl Mesh {
    /// That of a cell that has no [`Detail`].
    pub fn cell_geometry(&self, cell: usize) -> CellGeometry {
        CellGeometry::new(&self.cells[cell], |node| self.nodes[node as usize])
    }

    /// That of a cell in the thin layers on a curved wall.
    pub fn column(&self, cell: usize) -> Option<&Column> {
        self.cells.detail(cell)?.column.as_ref()
    }

    pub fn standing(&self, cell: usize) -> Option<Standing<'_>> {
        let (view, pillars) = (self.cells.view(cell), &self.cells.detail(cell)?.pillars);
        Some(Standing::new(
            (view, &self.nodes),
            self.column(cell)?,
            pillars,
        ))
    }

    /// A rule for any cell, which is exact up to this degree.
    pub fn cell_rule(&self, cell: usize, degree: usize) -> CellRule {
        if let Some(standing) = self.standing(cell) {
            return standing
                .rule(Standing::points_for_degree(degree), self.volumes[cell])
                .0;
        }
        if self.cells.detail(cell).is_some() {
            return CellRule::new(self.cells.view(cell), &self.nodes, degree);
        }
        let (geometry, count) = (
            self.cell_geometry(cell),
            CellGeometry::points_for_degree(degree),
        );
        CellRule {
            origin: geometry.origin,
            points: (0..geometry.point_count(count))
                .map(|index| geometry.point(count, index))
                .collect(),
        }
    }

    /// The same for the cell as it would be if any wall that it stands on were flat.
    pub fn unbent_rule(&self, cell: usize, degree: usize) -> CellRule {
        match self.standing(cell) {
            Some(standing) => standing.unbent_rule(self.centroids[cell]),
            None => self.cell_rule(cell, degree),
        }
    }

    /// The face where this side's cell has it, with its area vector pointing out of that cell.
    #[inline(always)]
    pub fn face_geometry(&self, side: Side) -> FaceGeometry {
        let cell = self.cells.view(side.cell as usize);
        match cell.bulges() {
            [] => cell.straight_face(side.face.into(), &self.nodes),
            _ => self.patch(side).geometry(),
        }
    }

    /// The way from a cell's centroid to the centre of a face, as it would be if any wall that it stands on were flat.
    #[inline(always)]
    pub fn way_to_face(&self, side: Side, [centroid, centre]: [Vector; 2]) -> Vector {
        let way = subtract(centre, centroid);
        match self.standing(side.cell as usize) {
            Some(standing) => standing.unbent(way, standing.face_height(side.face.into())),
            None => way,
        }
    }

    /// The part of that way along the wall, for a facet of a polyhedron that lies on or over it. The facet's tilt would
    /// turn that part into more depth than the cell has.
    pub fn way_aside(&self, side: Side) -> Option<Vector> {
        let cell = side.cell as usize;
        let standing = (self.standing(cell)).filter(|it| it.is_off_axis(side.face))?;
        let way = subtract(self.face_geometry(side).centre, self.centroids[cell]);
        let normal = standing.column.normal;
        Some(add_scaled(way, -dot(way, normal), normal))
    }

    pub fn patch(&self, side: Side) -> Patch {
        Patch::new(
            self.cells.view(side.cell as usize),
            side.face.into(),
            &self.nodes,
        )
    }

    pub fn face_nodes(&self, side: Side) -> impl Iterator<Item = u32> + Clone {
        self.cells
            .view(side.cell as usize)
            .face_nodes(side.face.into())
    }

    pub fn owns_face(&self, face: u32) -> bool {
        (self.faces[face as usize].left.cell as usize) < self.owned
    }

    /// How many turns of the sector's rotation lead to a cell, and the global id of the one that it copies.
    pub fn source_of(&self, cell: usize) -> (i64, u64) {
        seam::source_of(self.global_ids[cell], self.total_cells)
    }

    /// The cell with a global id that some other rank knows to be this one's.
    pub fn owned_cell(&self, id: u64) -> usize {
        self.global_ids[..self.owned]
            .binary_search(&id)
            .expect("a rank is asked for its own cells")
    }

    pub fn faces_of(&self, cell: usize) -> impl Iterator<Item = u32> {
        self.cell_faces
            .of(cell)
            .iter()
            .copied()
            .filter(|&face| face != u32::MAX)
    }

    /// A node and its periodic copies.
    pub fn twins(&self, node: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(node), move |&twin| {
            Some(self.next_twin[twin as usize]).filter(|&next| next != node)
        })
    }

    /// Collective: those of every rank's cells.
    pub fn whole_bounds(&self, world: &World) -> Result<Bounds> {
        let nodes = self.cells.nodes_of_first(self.owned);
        let own = Bounds::new(nodes.map(|node| self.nodes[node as usize]));
        Ok(Bounds::new(
            world.gather([own.lower, own.upper])?.into_iter().flatten(),
        ))
    }

    /// Makes a whole mesh, for output, of its nodes and cells alone.
    pub fn numbered(self) -> Self {
        let (total_nodes, total_cells) = (self.nodes.len() as u64, self.cells.len() as u64);
        Self {
            global_nodes: (0..total_nodes).collect(),
            total_nodes,
            global_ids: (0..total_cells).collect(),
            total_cells,
            owned: self.cells.len(),
            ..self
        }
    }

    /// A position, for messages.
    pub fn describe(&self, position: Vector) -> String {
        points::describe(&position[..self.dimension])
    }

    /// A cell by its place in the output and in space, for messages.
    pub fn describe_cell(&self, cell: usize) -> String {
        format!(
            "cell {} at {}",
            self.global_ids[cell],
            self.describe(self.centroids[cell])
        )
    }

    #[cfg(test)]
    pub fn boundary(&self, name: &str) -> Option<&Boundary> {
        self.boundaries.iter().find(|group| group.name == name)
    }
}
