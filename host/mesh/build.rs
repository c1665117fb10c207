//! The steps from a slice of raw elements to a rank's part. They are the same on any number of
//! ranks, but one that is alone moves no cells and keeps what it has worked out.

use super::connect::{self, Group, Measures, NamedFaces, Partners, SortedSides};
use super::elements::Elements;
use super::halo::{self, Halo};
use super::seam::Seam;
use super::together::{Directory, FirstFault};
use super::{Mesh, Spread, assemble, curves, parcel, partition, periodic, polytope};
use crate::case::{Partitioner, Periodic};
use crate::error::{Error, Result};

/// A rank's own cells, found valid, with their open sides marked.
pub(super) struct Checked<'a> {
    spread: Spread<'a>,
    elements: Elements,
    total_nodes: u64,
    /// Empty if cells have moved since.
    measures: Measures,
    partners: Partners,
    /// The global ids of the cells after the owned ones that `partners` refers to.
    neighbours: Vec<u64>,
}

/// What curves a boundary. With neither it stays faceted.
#[derive(Default)]
pub(super) struct Shaping {
    /// This rank's share of the faces whose shapes are known.
    pub given: Vec<curves::GivenFace>,
    /// In radians, if the others' are to be recovered.
    pub feature_angle: Option<f64>,
}

/// Collective. The ranks may begin with any cells.
pub(super) fn check(mut elements: Elements, groups: Vec<Group>, spread: Spread) -> Result<Checked> {
    let world = spread.world;
    connect::check_coordinates(world, &elements)?;
    let named = NamedFaces::new(world, &elements, groups);
    elements.drop_unused_nodes();
    polytope::cut_alike(world, &mut elements, named.keys())?;
    let mut measures = connect::orient_and_measure(world, &mut elements)?;
    if world.size() > 1 {
        let centroids = std::mem::take(&mut measures).centroids;
        let ranks = partition::by_place(world, spread.partitioner, &elements, centroids)?;
        parcel::migrate(world, &mut elements, ranks)?;
    }

    let directory = Directory::new(world, elements.global_nodes.iter().copied())?;
    // With every cell at its nodes, a rank can judge its own cells' faces by itself.
    let layer = Halo::first_layer(&directory, &mut elements)?;
    let (partners, marks) = connect::pair_and_mark(&directory, &elements, &layer, named)?;
    let neighbours = layer.remove(&mut elements);
    elements.marks = marks;
    connect::check_hanging_nodes(world, &elements)?;
    elements.labels = Vec::new();
    let total_nodes = directory.close_gaps(&mut elements.global_nodes)?;
    connect::check_seams(world, &elements)?;
    Ok(Checked {
        spread,
        elements,
        total_nodes,
        measures,
        partners,
        neighbours,
    })
}

impl Checked<'_> {
    /// Collective: joins the periodic sides, curves the others, and adds the halo.
    pub fn finish(self, pairs: &[Periodic], shaping: Shaping) -> Result<Mesh> {
        let (world, mut elements) = (self.spread.world, self.elements);
        let (mut partners, mut measures) = (self.partners, self.measures);
        let source = curves::Source::new(world, &elements, shaping.given, shaping.feature_angle)?;
        let (joins, mut moved) = periodic::join(world, &mut elements, pairs)?;
        let straightened_faces = curves::attach(world, &mut elements, source, &joins)?;
        let seam = Seam::new(world, &elements, &joins, self.total_nodes)?;
        if elements.total_cells < world.size() as u64 {
            let (cells, ranks) = (elements.total_cells, world.size());
            let message = format!("there are {ranks} ranks, but the mesh has only {cells} cell(s)");
            return Err(Error::input(message).help("run on fewer ranks, or use a finer mesh"));
        }
        let (mut halo, mut seam_faces) = (Halo::none(&elements), Vec::new());
        if world.size() > 1 || seam.is_some() {
            if world.size() > 1 && self.spread.partitioner == Partitioner::Graph {
                let ranks = partition::by_graph(world, &elements, partners, &self.neighbours)?;
                parcel::migrate(world, &mut elements, ranks)?;
            } else {
                drop(partners);
            }
            (moved, measures) = (Vec::new(), Measures::default());
            if let Some(seam) = &seam {
                seam_faces = seam.unmark(&mut elements);
            }
            let reach = (self.spread.reach)(elements.dimension);
            halo = halo::grow(world, &mut elements, seam.as_ref(), reach)?;
            partners = SortedSides::new(&elements, &mut FirstFault::new()).partners;
        }
        measures.update(&elements, &moved);
        Ok(Mesh {
            rotation: seam.map(|seam| seam.rotation),
            seam_faces,
            straightened_faces,
            ..assemble::assemble(world, elements, halo, partners, measures, self.total_nodes)?
        })
    }
}
