//! Which cells' states pass between which ranks, and into the copies of a periodic sector.

use bytemuck::Pod;
use eider_core::math::Matrix;
use eider_core::parallel::View;
use eider_flow::halo::{HaloArguments, HaloRow, TurnArguments};
use eider_flow::kernels;

use super::fields::FLUXES;
use super::launch::{StageArguments, launch};
use crate::backend::{Arguments, Device, Launch, Peer, Slice, Traffic, Transfer, Work, arguments};
use crate::error::Result;
use crate::fields::FieldStore;
use crate::mesh::{Face, Mesh, Side};
use crate::tables::CellTables;

pub struct Halo {
    dimension: usize,
    rows: Arguments<View<HaloRow>>,
    vectors: Slice<u32>,
    sign: f64,
    peers: Vec<Peer>,
    sent: Parcel,
    received: Parcel,
    /// What this rank gives itself, as it is taken and as it is put back.
    copied: [Parcel; 2],
}

/// The words that pass for each cell or face.
pub struct Rows {
    pub rows: Vec<Arguments<HaloRow>>,
    /// The first of each vector's.
    pub vectors: Vec<u32>,
}

struct Parcel {
    slots: Slice<u32>,
    words: Slice<u64>,
    /// By slot. There are none unless some is of a rotated copy.
    rotations: Slice<Matrix>,
}

/// Something that a rank asks another for, where it goes, and how many turns it makes on the way.
#[derive(Clone, Copy)]
struct Request<K> {
    key: K,
    slot: u32,
    turns: i64,
}

impl Halo {
    /// Collective: asks each rank for those of its cells that kernels here read.
    pub fn new(
        mesh: &Mesh,
        tables: &CellTables,
        fields: &FieldStore,
        device: &Device,
    ) -> Result<Self> {
        let (slots, mut is_read) = (&tables.numbering.slots, tables.is_read.clone());
        // A troubled cell takes its waves from the states on both sides of each face.
        let is_reconstructed = |face: &&Face| {
            face.sides()
                .any(|side| (side.cell as usize) < mesh.reconstructed)
        };
        for face in mesh
            .faces
            .iter()
            .filter(|_| !mesh.owners.is_empty())
            .filter(is_reconstructed)
        {
            for side in face.sides() {
                is_read[slots[side.cell as usize] as usize] = true;
            }
        }
        // The momentum follows the density, in the first field.
        Self::of_cells(
            mesh,
            slots,
            |slot| is_read[slot],
            Rows {
                rows: fields.halo_rows(),
                vectors: vec![1],
            },
            device,
        )
    }

    /// Collective: asks for some rows of the cells in some slots.
    pub fn of_cells(
        mesh: &Mesh,
        slots: &[u32],
        is_read: impl Fn(usize) -> bool,
        rows: Rows,
        device: &Device,
    ) -> Result<Self> {
        let mut wanted = vec![Vec::new(); device.world().size()];
        for (cell, &owner) in (mesh.owned..)
            .zip(&mesh.owners)
            .filter(|&(cell, _)| is_read(slots[cell] as usize))
        {
            let (turns, key) = mesh.source_of(cell);
            wanted[owner as usize].push(Request {
                key,
                slot: slots[cell],
                turns,
            });
        }
        Self::asking(mesh, wanted, |id| slots[mesh.owned_cell(id)], rows, device)
    }

    /// Collective: gives the second side of a periodic sector the fluxes of the first, so that nothing is
    /// lost between them. `order` has the mesh's number for each of the kernels' faces.
    pub fn of_seam(
        mesh: &Mesh,
        order: &[u32],
        fields: &FieldStore,
        device: &Device,
    ) -> Result<Self> {
        let mut places = vec![0; mesh.faces.len()];
        order
            .iter()
            .zip(0..)
            .for_each(|(&face, place)| places[face as usize] = place);
        let face_of =
            |side: Side| mesh.cell_faces.of(side.cell as usize)[usize::from(side.face)] as usize;
        let mut wanted = vec![Vec::new(); device.world().size()];
        for seam in &mesh.seam_faces {
            let (face, key) = (face_of(seam.side), [seam.source.0, seam.source.1.into()]);
            let copy = mesh.faces[face]
                .right
                .expect("the halo closes the seam")
                .cell as usize;
            wanted[mesh.owners[copy - mesh.owned] as usize].push(Request {
                key,
                slot: places[face],
                turns: 1,
            });
        }
        let place = |[id, face]: [u64; 2]| {
            places[face_of(Side {
                cell: mesh.owned_cell(id) as u32,
                face: face as u8,
            })]
        };
        let rows = Rows {
            rows: fields.whole_rows(&[FLUXES]),
            vectors: vec![1],
        };
        // On both sides the sector's own cell is on the left.
        Ok(Self {
            sign: -1.0,
            ..Self::asking(mesh, wanted, place, rows, device)?
        })
    }

    fn asking<K: Pod>(
        mesh: &Mesh,
        mut wanted: Vec<Vec<Request<K>>>,
        slot_of: impl Fn(K) -> u32,
        rows: Rows,
        device: &Device,
    ) -> Result<Self> {
        let (world, width) = (device.world(), rows.rows.len());
        let own = std::mem::take(&mut wanted[world.rank()]);
        let asked = world.all_to_all(
            wanted
                .iter()
                .map(|list| list.iter().map(|request| request.key).collect())
                .collect(),
        )?;
        let peers = (0..world.size()).map(|rank| Peer {
            rank,
            sent: width * asked[rank].len(),
            received: width * wanted[rank].len(),
        });
        let taken = |keys: Vec<K>| -> Result<_> {
            let slots: Vec<_> = keys.into_iter().map(&slot_of).collect();
            Ok(Parcel {
                slots: device.upload(&slots)?,
                words: device.zeroed(width * slots.len())?,
                rotations: Slice::empty(),
            })
        };
        let put = |requests: &[Request<K>], words: Slice<u64>| -> Result<_> {
            let rotation = mesh
                .rotation
                .filter(|_| requests.iter().any(|request| request.turns != 0));
            let rotations = requests
                .iter()
                .filter_map(|request| Some(rotation?.matrix(request.turns)));
            let slots = Vec::from_iter(requests.iter().map(|request| request.slot));
            Ok(Parcel {
                slots: device.upload(&slots)?,
                words,
                rotations: device.upload(&Vec::from_iter(rotations))?,
            })
        };
        let (from_here, from_others) = (
            taken(own.iter().map(|request| request.key).collect())?,
            wanted.concat(),
        );
        let to_here = put(&own, from_here.words.clone())?;
        Ok(Self {
            dimension: mesh.dimension,
            rows: device.upload_each(&rows.rows)?,
            vectors: device.upload(&rows.vectors)?,
            sign: 1.0,
            peers: peers.filter(|peer| peer.sent + peer.received > 0).collect(),
            sent: taken(asked.concat())?,
            received: put(&from_others, device.zeroed(width * from_others.len())?)?,
            copied: [from_here, to_here],
        })
    }

    /// The number of cells that arrive from other ranks in each stage.
    pub fn cells(&self) -> usize {
        self.received.slots.len()
    }

    pub fn peers(&self) -> usize {
        self.peers.len()
    }

    /// Brings in the halo of the states that a stage starts from, while some launches that need none run.
    pub fn work(&self, at: &StageArguments, meanwhile: Vec<Launch>) -> Vec<Work> {
        let copy = |kernel, parcel: &Parcel| {
            let arguments = arguments!(HaloArguments {
                state: at.state,
                rows: self.rows,
                slots: parcel.slots,
                words: parcel.words
            });
            launch("halo", kernel, &arguments, parcel.words.len())
        };
        let unpack = |parcel: &Parcel| {
            let arguments = arguments!(TurnArguments {
                words: parcel.words,
                rotations: parcel.rotations,
                vectors: self.vectors,
                dimension: self.dimension,
                sign: self.sign
            });
            [
                launch(
                    "halo",
                    kernels::turn_halo(),
                    &arguments,
                    parcel.rotations.len(),
                ),
                copy(kernels::unpack_halo(), parcel),
            ]
        };
        let transfer = Transfer {
            before: vec![copy(kernels::pack_halo(), &self.sent)],
            traffic: Traffic::Swap {
                sent: self.sent.words.clone(),
                received: self.received.words.clone(),
                peers: self.peers.clone(),
            },
            after: unpack(&self.received).into(),
        };
        let own = [copy(kernels::pack_halo(), &self.copied[0])]
            .into_iter()
            .chain(unpack(&self.copied[1]));
        own.map(Work::from)
            .chain([Work::Overlap(transfer, meanwhile)])
            .collect()
    }
}
