//! Which cells' states pass between which ranks.

use eider_device::flow::halo::{HaloArguments, words_per_cell};
use eider_device::flow::storage::Flow;
use eider_device::kernels;
use eider_device::parallel::View;

use crate::backend::{Launch, Peer, Store, Traffic, Transfer};
use crate::error::Result;
use crate::mesh::{Face, Mesh};
use crate::tables::CellTables;

pub struct Halo {
    dimension: usize,
    peers: Vec<Peer>,
    sent: Parcel,
    received: Parcel,
}

#[derive(Clone, Copy)]
struct Parcel {
    slots: View<u32>,
    words: View<u64>,
}

impl Halo {
    /// Collective: asks each rank for those of its cells that kernels here read.
    pub fn new(
        mesh: &Mesh,
        tables: &CellTables,
        species: usize,
        store: &mut Store,
    ) -> Result<Self> {
        let (world, slots) = (store.device.world().clone(), &tables.numbering.slots);
        let mut is_read = tables.is_read.clone();
        // A troubled cell takes its waves from the states on both sides of each face.
        let is_reconstructed = |face: &&Face| {
            face.sides()
                .any(|side| (side.cell as usize) < mesh.reconstructed)
        };
        for face in mesh
            .faces
            .iter()
            .filter(|_| world.size() > 1)
            .filter(is_reconstructed)
        {
            for side in face.sides() {
                is_read[slots[side.cell as usize] as usize] = true;
            }
        }
        let mut wanted = vec![Vec::new(); world.size()];
        for (cell, &owner) in (mesh.owned..).zip(&mesh.owners) {
            if is_read[slots[cell] as usize] {
                wanted[owner as usize].push(cell);
            }
        }
        let ids = |cells: &Vec<usize>| cells.iter().map(|&cell| mesh.global_ids[cell]).collect();
        let asked: Vec<Vec<u64>> = world.all_to_all(wanted.iter().map(ids).collect())?;

        let words = words_per_cell(mesh.dimension, species);
        let peers = (0..world.size()).map(|rank| Peer {
            rank,
            sent: words * asked[rank].len(),
            received: words * wanted[rank].len(),
        });
        let owned_slot = |id: &u64| {
            let cell = mesh.global_ids[..mesh.owned].binary_search(id);
            slots[cell.expect("a rank is asked for its own cells")]
        };
        let mut parcel = |slots: Vec<u32>| -> Result<_> {
            Ok(Parcel {
                slots: store.upload(&slots)?,
                words: store.zeroed(words * slots.len())?,
            })
        };
        Ok(Self {
            dimension: mesh.dimension,
            peers: peers.filter(|peer| peer.sent + peer.received > 0).collect(),
            sent: parcel(asked.iter().flatten().map(owned_slot).collect())?,
            received: parcel(wanted.iter().flatten().map(|&cell| slots[cell]).collect())?,
        })
    }

    /// The number of cells that arrive in each stage.
    pub fn cells(&self) -> usize {
        self.received.slots.len()
    }

    pub fn peers(&self) -> usize {
        self.peers.len()
    }

    /// Brings in the halo of the states that a stage starts from.
    pub fn transfer(&self, flow: Flow) -> Transfer {
        let launch = |kernel, Parcel { slots, words }| {
            let arguments = HaloArguments { flow, slots, words };
            vec![Launch::new("halo", kernel, arguments, slots.len())]
        };
        Transfer {
            before: launch(kernels::pack_halo(self.dimension), self.sent),
            traffic: Traffic::Swap {
                sent: self.sent.words,
                received: self.received.words,
                peers: self.peers.clone(),
            },
            after: launch(kernels::unpack_halo(self.dimension), self.received),
        }
    }
}
