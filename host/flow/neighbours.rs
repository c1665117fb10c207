//! Passes small numbers between halo cells and their owners, on the host.

use std::ops::Range;

use crate::error::Result;
use crate::mesh::Mesh;
use crate::ranks::World;

pub struct Neighbours<'a> {
    world: &'a World,
    /// By rank: places in the range of halo cells, and the owned cells that it has in its own.
    borrowed: Vec<Vec<usize>>,
    lent: Vec<Vec<usize>>,
}

impl<'a> Neighbours<'a> {
    /// Collective, as its methods are.
    pub fn new(mesh: &Mesh, cells: Range<usize>, world: &'a World) -> Result<Self> {
        let mut borrowed = vec![Vec::new(); world.size()];
        for (place, cell) in cells.clone().enumerate() {
            borrowed[mesh.owners[cell - mesh.owned] as usize].push(place);
        }
        let ids = pick(&borrowed, |place| mesh.source_of(cells.start + place).1);
        let owned = |ids: Vec<u64>| ids.into_iter().map(|id| mesh.owned_cell(id)).collect();
        Ok(Self {
            world,
            borrowed,
            lent: world.all_to_all(ids)?.into_iter().map(owned).collect(),
        })
    }

    /// The halo cells' values, from those of the owned cells.
    pub fn fetch(&self, owned: &[u8]) -> Result<Vec<u8>> {
        let arrived = self
            .world
            .all_to_all(pick(&self.lent, |cell| owned[cell]))?;
        let mut values = vec![0; self.borrowed.iter().map(Vec::len).sum()];
        for (&place, value) in self.borrowed.iter().flatten().zip(arrived.concat()) {
            values[place] = value;
        }
        Ok(values)
    }

    /// Raises each owned cell's value to the largest that it has in any halo.
    pub fn raise(&self, owned: &mut [u8], halo: &[u8]) -> Result<()> {
        let arrived = self
            .world
            .all_to_all(pick(&self.borrowed, |place| halo[place]))?;
        for (&cell, value) in self.lent.iter().flatten().zip(arrived.concat()) {
            owned[cell] = owned[cell].max(value);
        }
        Ok(())
    }
}

/// The values of a cell and of those beside it that have one.
pub fn around(mesh: &Mesh, values: &[u8], cell: usize) -> impl Iterator<Item = u8> {
    let sides = (mesh.faces_of(cell)).flat_map(|face| mesh.faces[face as usize].sides());
    sides.filter_map(|side| values.get(side.cell as usize).copied())
}

fn pick<T>(lists: &[Vec<usize>], value: impl Fn(usize) -> T) -> Vec<Vec<T>> {
    let values = |list: &Vec<usize>| list.iter().map(|&index| value(index)).collect();
    lists.iter().map(values).collect()
}
