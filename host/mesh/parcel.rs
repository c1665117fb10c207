//! Sends cells to other ranks, with their nodes and marks.

use bytemuck::{Pod, Zeroable};
use eider_core::geometry::{Cell, Shape};
use eider_core::math::{Vector, apply};

use super::cells::{Bulge, Cells, Detail, Facet};
use super::column::{Column, Pillar};
use super::elements::{Elements, Mark, NONE, find};
use super::seam::Seam;
use crate::error::{Error, Result};
use crate::ranks::World;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PackedCell {
    id: u64,
    shape: u64,
    nodes: [u32; 8],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct PackedNode {
    pub number: u64,
    pub family: u64,
    pub position: Vector,
}

/// A parcel for each rank, or from each. Within one, nodes and sides are numbered from 0.
#[derive(Default)]
pub(super) struct Parcels {
    cells: Vec<Vec<PackedCell>>,
    labels: Vec<Vec<u64>>,
    nodes: Vec<Vec<PackedNode>>,
    marks: Vec<Vec<Mark>>,
    details: Vec<PackedDetails>,
}

/// The [`Detail`]s of one parcel, end to end.
#[derive(Default)]
struct PackedDetails {
    /// Each one's cell, and the lengths of its lists.
    sizes: Vec<[u32; 7]>,
    corners: Vec<u32>,
    polygons: Vec<u8>,
    facets: Vec<Facet>,
    bulges: Vec<Bulge>,
    columns: Vec<Column>,
    pillars: Vec<Pillar>,
}

impl PackedDetails {
    /// Collective.
    fn deliver(mut parcels: Vec<Self>, world: &World) -> Result<Vec<Self>> {
        fn swap<T: Pod>(
            parcels: &mut [PackedDetails],
            world: &World,
            list: fn(&mut PackedDetails) -> &mut Vec<T>,
        ) -> Result<()> {
            let outgoing = parcels
                .iter_mut()
                .map(|parcel| std::mem::take(list(parcel)))
                .collect();
            for (parcel, incoming) in parcels.iter_mut().zip(world.all_to_all(outgoing)?) {
                *list(parcel) = incoming;
            }
            Ok(())
        }
        if world.any(parcels.iter().any(|parcel| !parcel.sizes.is_empty()))? {
            swap(&mut parcels, world, |parcel| &mut parcel.sizes)?;
            swap(&mut parcels, world, |parcel| &mut parcel.corners)?;
            swap(&mut parcels, world, |parcel| &mut parcel.polygons)?;
            swap(&mut parcels, world, |parcel| &mut parcel.facets)?;
            swap(&mut parcels, world, |parcel| &mut parcel.bulges)?;
            swap(&mut parcels, world, |parcel| &mut parcel.columns)?;
            swap(&mut parcels, world, |parcel| &mut parcel.pillars)?;
        }
        Ok(parcels)
    }

    /// For the cells from `first` on, whose nodes have these numbers here.
    fn unpack(self, cells: &mut Cells, first: usize, places: &[u32]) {
        let mut corners = self.corners.into_iter().map(|node| places[node as usize]);
        let (mut polygons, mut facets, mut bulges, mut columns, mut pillars) = (
            self.polygons.into_iter(),
            self.facets.into_iter(),
            self.bulges.into_iter(),
            self.columns.into_iter(),
            self.pillars.into_iter(),
        );
        for [
            cell,
            of_corners,
            of_polygons,
            of_facets,
            of_bulges,
            of_columns,
            of_pillars,
        ] in self
            .sizes
            .into_iter()
            .map(|sizes| sizes.map(|size| size as usize))
        {
            let detail = Detail {
                corners: corners.by_ref().take(of_corners).collect(),
                polygons: polygons.by_ref().take(of_polygons).collect(),
                facets: facets.by_ref().take(of_facets).collect(),
                bulges: bulges.by_ref().take(of_bulges).collect(),
                column: columns.by_ref().take(of_columns).last(),
                pillars: pillars.by_ref().take(of_pillars).collect(),
            };
            cells.set_detail(first + cell, detail);
        }
    }
}

impl Parcels {
    /// `lists` has the cells for each rank.
    pub fn pack(elements: &Elements, lists: Vec<Vec<u32>>) -> Self {
        let mut parcels = Self::default();
        let mut places = vec![NONE; elements.nodes.len()];
        for list in lists {
            let (mut nodes, mut marks, mut details) =
                (Vec::new(), Vec::new(), PackedDetails::default());
            let pack_cell = |(index, &cell): (usize, &u32)| {
                let cell = cell as usize;
                let mut packed = PackedCell {
                    id: elements.global_ids[cell],
                    shape: elements.cells[cell].shape as u64,
                    nodes: [0; 8],
                };
                let view = elements.cells.view(cell);
                let corners = view.corners.iter().map(|&node| {
                    if places[node as usize] == NONE {
                        places[node as usize] = nodes.len() as u32;
                        nodes.push(node as usize);
                    }
                    places[node as usize]
                });
                if view.shape.is_polytope() {
                    details.corners.extend(corners);
                } else {
                    packed
                        .nodes
                        .iter_mut()
                        .zip(corners)
                        .for_each(|(corner, node)| *corner = node);
                }
                if let Some(Detail {
                    corners,
                    polygons,
                    facets,
                    bulges,
                    column,
                    pillars,
                }) = view.detail
                {
                    details.sizes.push(
                        [
                            index,
                            corners.len(),
                            polygons.len(),
                            facets.len(),
                            bulges.len(),
                            column.iter().len(),
                            pillars.len(),
                        ]
                        .map(|size| size as u32),
                    );
                    details.polygons.extend(polygons);
                    details.facets.extend(facets);
                    details.bulges.extend(bulges);
                    details.columns.extend(column);
                    details.pillars.extend(pillars);
                }
                let sides = elements.sides().number(cell, 0)..elements.sides().number(cell + 1, 0);
                for mark in &elements.marks[elements.marks_of(sides.clone())] {
                    let side = elements
                        .sides()
                        .number(index, (mark.side - sides.start) as usize);
                    marks.push(Mark { side, ..*mark });
                }
                packed
            };
            parcels
                .cells
                .push(list.iter().enumerate().map(pack_cell).collect());
            let labels = list
                .iter()
                .filter_map(|&cell| elements.labels.get(cell as usize));
            parcels.labels.push(labels.copied().collect());
            let pack_node = |&node: &usize| {
                places[node] = NONE;
                PackedNode::new(elements, node)
            };
            parcels.nodes.push(nodes.iter().map(pack_node).collect());
            parcels.marks.push(marks);
            parcels.details.push(details);
        }
        parcels
    }

    /// The same cells in another copy of a periodic sector.
    pub fn turned(mut self, seam: &Seam, turns: i64, sides_per_cell: usize) -> Self {
        let (offset, matrix) = (seam.first_id(turns), seam.rotation.matrix(turns));
        self.cells
            .iter_mut()
            .flatten()
            .for_each(|cell| cell.id += offset);
        self.nodes
            .iter_mut()
            .flatten()
            .for_each(|node| *node = seam.turned(*node, turns));
        for mark in self
            .marks
            .iter_mut()
            .flatten()
            .filter(|mark| !mark.is_open())
        {
            mark.across += offset * sides_per_cell as u64;
        }
        for details in &mut self.details {
            for bulge in &mut details.bulges {
                bulge.terms = bulge.terms.map(|term| apply(&matrix, term));
            }
            for column in &mut details.columns {
                column.normal = apply(&matrix, column.normal);
            }
            (details.pillars.iter_mut()).for_each(|pillar| pillar.turn(&matrix));
        }
        self
    }

    /// Collective: returns the parcels for this rank.
    pub fn deliver(self, world: &World) -> Result<Self> {
        Ok(Self {
            cells: world.all_to_all(self.cells)?,
            labels: world.all_to_all(self.labels)?,
            nodes: world.all_to_all(self.nodes)?,
            marks: world.all_to_all(self.marks)?,
            details: PackedDetails::deliver(self.details, world)?,
        })
    }

    /// The rank that each cell is from, in the order of [`Self::unpack`].
    pub fn senders(&self) -> impl Iterator<Item = u32> {
        let parcels = self.cells.iter().zip(0..);
        parcels.flat_map(|(cells, rank)| std::iter::repeat_n(rank, cells.len()))
    }

    /// Appends the cells. `place` gives each node's number here, and adds it if it is new.
    pub fn unpack(
        self,
        elements: &mut Elements,
        mut place: impl FnMut(&mut Elements, &PackedNode) -> usize,
    ) -> Result<()> {
        let count = self.cells.iter().map(Vec::len).sum();
        elements.cells.reserve(count);
        elements.global_ids.reserve(count);
        elements.labels.extend(self.labels.into_iter().flatten());
        for (((cells, nodes), marks), details) in self
            .cells
            .into_iter()
            .zip(self.nodes)
            .zip(self.marks)
            .zip(self.details)
        {
            let places: Vec<_> = nodes
                .iter()
                .map(|node| place(elements, node) as u32)
                .collect();
            if elements.nodes.len().max(elements.cells.len() + cells.len()) > elements.most_cells()
            {
                let message = format!(
                    "a rank has more than {} cells or nodes",
                    elements.most_cells()
                );
                return Err(Error::input(message).help("run on more ranks"));
            }
            let first_cell = elements.cells.len();
            details.unpack(&mut elements.cells, first_cell, &places);
            let first = elements.sides().number(first_cell, 0);
            elements.marks.extend(marks.into_iter().map(|mark| Mark {
                side: first + mark.side,
                ..mark
            }));
            for PackedCell {
                id,
                shape,
                mut nodes,
            } in cells
            {
                let shape = Shape::ALL[shape as usize];
                for node in &mut nodes[..shape.corner_count()] {
                    *node = places[*node as usize];
                }
                elements.cells.push(Cell { shape, nodes });
                elements.global_ids.push(id);
            }
        }
        Ok(())
    }
}

impl PackedNode {
    pub fn new(elements: &Elements, node: usize) -> Self {
        Self {
            number: elements.global_nodes[node],
            family: elements.families[node],
            position: elements.nodes[node],
        }
    }

    /// Returns its number there.
    pub fn append_to(&self, elements: &mut Elements) -> usize {
        elements.nodes.push(self.position);
        elements.global_nodes.push(self.number);
        elements.families.push(self.family);
        elements.nodes.len() - 1
    }
}

/// Collective: moves each cell to the rank given for it.
pub(super) fn migrate(world: &World, elements: &mut Elements, ranks: Vec<u32>) -> Result<()> {
    let mut lists = vec![Vec::new(); world.size()];
    for (rank, cell) in ranks.into_iter().zip(0..) {
        lists[rank as usize].push(cell);
    }
    let parcels = Parcels::pack(elements, lists);
    *elements = Elements {
        dimension: elements.dimension,
        total_cells: elements.total_cells,
        most_facets: elements.most_facets,
        labelling: elements.labelling,
        names: std::mem::take(&mut elements.names),
        ..Elements::default()
    };
    let parcels = parcels.deliver(world)?;

    let mut numbers: Vec<_> = parcels
        .nodes
        .iter()
        .flatten()
        .map(|node| node.number)
        .collect();
    numbers.sort_unstable();
    numbers.dedup();
    elements.nodes = vec![[0.0; 3]; numbers.len()];
    elements.families = vec![0; numbers.len()];
    elements.global_nodes = numbers;
    parcels.unpack(elements, |elements, node| {
        let place = find(&elements.global_nodes, node.number).expect("it was listed");
        (elements.nodes[place], elements.families[place]) = (node.position, node.family);
        place
    })?;
    if !elements.global_ids.is_sorted() {
        let mut order: Vec<_> = (0..elements.cells.len() as u32).collect();
        order.sort_by_key(|&cell| elements.global_ids[cell as usize]);
        elements.arrange_cells(0, &order);
    }
    Ok(())
}
