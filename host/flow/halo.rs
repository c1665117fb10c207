//! Which cells' states pass between which ranks.

use eider_core::parallel::View;
use eider_flow::halo::{HaloArguments, HaloRow};
use eider_flow::kernels;

use super::launch::{StageArguments, launch};
use crate::backend::{Arguments, Device, Peer, Slice, Traffic, Transfer, arguments};
use crate::error::Result;
use crate::fields::FieldStore;
use crate::mesh::{Face, Mesh};
use crate::tables::CellTables;

pub struct Halo {
    rows: Arguments<View<HaloRow>>,
    peers: Vec<Peer>,
    sent: Parcel,
    received: Parcel,
}

struct Parcel {
    slots: Slice<u32>,
    words: Slice<u64>,
}

impl Halo {
    /// Collective: asks each rank for those of its cells that kernels here read.
    pub fn new(
        mesh: &Mesh,
        tables: &CellTables,
        fields: &FieldStore,
        device: &Device,
    ) -> Result<Self> {
        let (world, slots) = (device.world(), &tables.numbering.slots);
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
        Self::of_cells(
            mesh,
            slots,
            |slot| is_read[slot],
            &fields.halo_rows(),
            device,
        )
    }

    /// Collective: asks for some rows of the cells in some slots.
    pub fn of_cells(
        mesh: &Mesh,
        slots: &[u32],
        is_read: impl Fn(usize) -> bool,
        rows: &[Arguments<HaloRow>],
        device: &Device,
    ) -> Result<Self> {
        let world = device.world();
        let mut wanted = vec![Vec::new(); world.size()];
        for (cell, &owner) in (mesh.owned..).zip(&mesh.owners) {
            if is_read(slots[cell] as usize) {
                wanted[owner as usize].push(cell);
            }
        }
        let ids = |cells: &Vec<usize>| cells.iter().map(|&cell| mesh.global_ids[cell]).collect();
        let asked: Vec<Vec<u64>> = world.all_to_all(wanted.iter().map(ids).collect())?;

        let words = rows.len();
        let peers = (0..world.size()).map(|rank| Peer {
            rank,
            sent: words * asked[rank].len(),
            received: words * wanted[rank].len(),
        });
        let owned_slot = |id: &u64| {
            let cell = mesh.global_ids[..mesh.owned].binary_search(id);
            slots[cell.expect("a rank is asked for its own cells")]
        };
        let parcel = |slots: Vec<u32>| -> Result<_> {
            Ok(Parcel {
                slots: device.upload(&slots)?,
                words: device.zeroed(words * slots.len())?,
            })
        };
        Ok(Self {
            rows: device.upload_each(rows)?,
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
    pub fn transfer(&self, at: &StageArguments) -> Transfer {
        let copy = |kernel, parcel: &Parcel| {
            let arguments = arguments!(HaloArguments {
                state: at.state,
                rows: self.rows,
                slots: parcel.slots,
                words: parcel.words
            });
            vec![launch("halo", kernel, &arguments, parcel.words.len())]
        };
        Transfer {
            before: copy(kernels::pack_halo(), &self.sent),
            traffic: Traffic::Swap {
                sent: self.sent.words.clone(),
                received: self.received.words.clone(),
                peers: self.peers.clone(),
            },
            after: copy(kernels::unpack_halo(), &self.received),
        }
    }
}
