//! Fetches the cells round a rank's own, layer by layer.
//!
//! A rank asks for a junction: a node together with its periodic copies. Every other rank that owns
//! cells there sends those that it has not sent before.

mod junctions;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::elements::{Elements, arrange, find};
use super::parcel::Parcels;
use super::seam::Seam;
use super::together::{Directory, everyones};
use crate::error::Result;
use crate::ranks::World;
use junctions::Junctions;

/// Where the kinds of cells and nodes end, as in [`super::Mesh`].
pub(super) struct Halo {
    pub owned: usize,
    pub reconstructed: usize,
    pub whole_nodes: usize,
    pub owners: Vec<u32>,
}

impl Halo {
    pub fn none(elements: &Elements) -> Self {
        Self {
            owned: elements.cells.len(),
            reconstructed: elements.cells.len(),
            whole_nodes: elements.nodes.len(),
            owners: Vec::new(),
        }
    }

    /// Collective: adds the cells at the nodes of the owned ones, before any are joined.
    pub fn first_layer(directory: &Directory, elements: &mut Elements) -> Result<Self> {
        let mut growth = Growth::new(directory, None, elements);
        if directory.world.size() > 1 {
            let junctions = Junctions::new(elements);
            growth.fetch(elements, junctions, directory.shared()?)?;
        }
        Ok(growth.halo)
    }

    /// Takes the first layer away again, and returns its cells' global ids.
    pub fn remove(self, elements: &mut Elements) -> Vec<u64> {
        elements.nodes.truncate(self.whole_nodes);
        elements.global_nodes.truncate(self.whole_nodes);
        elements.families.truncate(self.whole_nodes);
        elements.cells.truncate(self.owned);
        elements.global_ids.split_off(self.owned)
    }
}

struct Growth<'a> {
    directory: &'a Directory<'a>,
    seam: Option<&'a Seam>,
    /// Its whole nodes are those of the owned cells, until the end.
    halo: Halo,
    /// The other nodes, by global number.
    new_nodes: FxHashMap<u64, u32>,
    /// Ranks, and the owned cells that they have been sent, with the turns of each.
    sent: FxHashSet<(u32, u32, i32)>,
}

impl<'a> Growth<'a> {
    fn new(directory: &'a Directory, seam: Option<&'a Seam>, elements: &Elements) -> Self {
        Self {
            directory,
            seam,
            halo: Halo::none(elements),
            new_nodes: FxHashMap::default(),
            sent: FxHashSet::default(),
        }
    }

    /// Collective: adds the cells at the junctions with these keys.
    fn fetch(
        &mut self,
        elements: &mut Elements,
        junctions: Junctions,
        keys: Vec<u64>,
    ) -> Result<()> {
        let (world, own_nodes) = (self.directory.world, self.halo.whole_nodes);
        let around = |key: u64| {
            self.seam
                .map_or_else(|| vec![(0, key)], |seam| seam.around(key))
        };
        let requests = keys
            .into_iter()
            .flat_map(around)
            .map(|(turns, key)| [key, world.rank() as u64, turns as u64]);
        let mut copies = BTreeMap::from([(0, vec![Vec::new(); world.size()])]);
        for [key, rank, turns] in self
            .directory
            .post(requests.collect(), |request| request[0])?
        {
            if rank as usize != world.rank() || turns != 0 {
                let junction = junctions.with_key(&elements.global_nodes[..own_nodes], key);
                let cells = junctions.cells(junction).iter().copied();
                let owned = cells.filter(|&cell| (cell as usize) < self.halo.owned);
                let lists = copies
                    .entry(turns as i64)
                    .or_insert_with(|| vec![Vec::new(); world.size()]);
                lists[rank as usize].extend(
                    owned.filter(|&cell| self.sent.insert((rank as u32, cell, turns as i32))),
                );
            }
        }
        drop(junctions);
        for turns in BTreeSet::from_iter(everyones(world, copies.keys().copied().collect())?) {
            let mut parcels = Parcels::pack(
                elements,
                copies
                    .remove(&turns)
                    .unwrap_or_else(|| vec![Vec::new(); world.size()]),
            );
            if let Some(seam) = self.seam.filter(|_| turns != 0) {
                parcels = parcels.turned(seam, turns, elements.sides().per_cell);
            }
            let parcels = parcels.deliver(world)?;
            self.halo.owners.extend(parcels.senders());
            parcels.unpack(elements, |elements, node| {
                find(&elements.global_nodes[..own_nodes], node.number).unwrap_or_else(|| {
                    let entry = self.new_nodes.entry(node.number);
                    *entry.or_insert_with(|| node.append_to(elements) as u32) as usize
                })
            })?;
        }
        Ok(())
    }
}

/// Collective: adds the whole halo, and puts cells and nodes in their final order.
///
/// It is enough to test the cells of the first layer: a path from an owned cell to the edge of the
/// halo passes one of them, whose ball on reaching that edge lies within the owned cell's.
pub(super) fn grow(
    world: &World,
    elements: &mut Elements,
    seam: Option<&Seam>,
    reach: usize,
) -> Result<Halo> {
    let mut junctions = Junctions::new(elements);
    let keys = junctions
        .all()
        .map(|junction| junctions::key(elements, junction));
    let directory = Directory::new(world, keys)?;
    let mut growth = Growth::new(&directory, seam, elements);
    let owned = growth.halo.owned;
    let mut is_whole = vec![true; elements.nodes.len()];
    let mut keys = directory.shared()?;
    if let Some(seam) = seam {
        keys.extend(
            junctions
                .all()
                .map(|junction| junctions::key(elements, junction))
                .filter(|&key| seam.has(key)),
        );
    }
    growth.fetch(elements, junctions, keys)?;
    junctions = Junctions::new(elements);
    let reconstructed = find_reconstructed(elements, &junctions, owned);

    let mut unsure: Vec<_> = (owned as u32..elements.cells.len() as u32).collect();
    loop {
        is_whole.resize(elements.nodes.len(), false);
        let wanted = junctions.lacking(elements, &is_whole, reach, &mut unsure);
        if !world.any(!wanted.is_empty())? {
            break;
        }
        wanted
            .iter()
            .for_each(|&junction| is_whole[junction as usize] = true);
        let keys = wanted
            .iter()
            .map(|&junction| junctions::key(elements, junction));
        let keys = keys.collect();
        growth.fetch(elements, junctions, keys)?;
        junctions = Junctions::new(elements);
    }

    let mut halo = growth.halo;
    drop((growth.new_nodes, growth.sent));
    let nodes = 0..elements.nodes.len() as u32;
    let (mut nodes, others): (Vec<_>, Vec<_>) =
        nodes.partition(|&node| is_whole[junctions.of(node) as usize]);
    drop(junctions);
    halo.whole_nodes = nodes.len();
    nodes.extend(others);
    elements.arrange_nodes(&nodes);

    halo.reconstructed += reconstructed.iter().filter(|&&is| is).count();
    let mut order: Vec<_> = (0..halo.owners.len() as u32).collect();
    order.sort_unstable_by_key(|&place| {
        let comes_later = reconstructed.get(place as usize) != Some(&true);
        (comes_later, elements.global_ids[owned + place as usize])
    });
    arrange(&mut halo.owners, 0, &order);
    order.iter_mut().for_each(|place| *place += owned as u32);
    elements.arrange_cells(owned, &order);
    Ok(halo)
}

/// Whether each cell after the owned ones shares a face with one, or a junction with an open face of one.
fn find_reconstructed(elements: &Elements, junctions: &Junctions, owned: usize) -> Vec<bool> {
    let sides_of = |cell: usize| elements.sides_of(cell);
    let faces_owned_cell = |side: u32| {
        let key = elements.face_key(side).0;
        let cells = junctions
            .cells(junctions.of(key.lowest_node() as u32))
            .iter();
        let cells = cells
            .map(|&cell| cell as usize)
            .filter(|&cell| cell < owned);
        cells
            .flat_map(sides_of)
            .any(|other| elements.face_key(other).0 == key)
    };
    let layer = owned..elements.cells.len();
    let mut found: Vec<_> = layer
        .map(|cell| sides_of(cell).any(faces_owned_cell))
        .collect();
    for mark in &elements.marks {
        match (elements.sides().side(mark.side).cell as usize).checked_sub(owned) {
            None if mark.is_open() => {
                let nodes = elements.face_nodes(mark.side);
                let cells = nodes.flat_map(|node| junctions.cells(junctions.of(node as u32)));
                for place in cells.filter_map(|&cell| (cell as usize).checked_sub(owned)) {
                    found[place] = true;
                }
            }
            Some(place) if !mark.is_open() => {
                let (across, _) = elements.sides().split_global(mark.across);
                found[place] |= find(&elements.global_ids[..owned], across).is_some();
            }
            _ => {}
        }
    }
    found
}
