//! What the ticks of a multirate step need on the device.

use std::rc::Rc;

use eider_core::clock::{Stage, StageCoefficients};
use eider_core::parallel::GROUPS;
use eider_flow::boundary::ghosts::Ghost;
use eider_flow::multirate::{Beat, ReachArguments, STAGES, TickArguments, Tiers};
use eider_flow::{Flow, kernels};
use eider_layout::mesh::{Faces, Mesh as DeviceMesh};

use super::due::{Due, Needs, Unit};
use super::faces::UploadedFaces;
use super::fields::TIER_HISTORY;
use super::launch::{StageArguments, launch};
use super::neighbours::Neighbours;
use super::tiers::TierPlan;
use crate::backend::{Arguments, Device, Launch, Slice, arguments};
use crate::error::Result;
use crate::fields::FieldStore;
use crate::mesh::Mesh;
use crate::solver::MultirateCounts;
use crate::tables::CellTables;

pub struct Multirate {
    tiers: usize,
    gain: f64,
    /// That of [`Arrays`](super::Arrays).
    skips_idle: bool,
    dimension: usize,
    owned: usize,
    on_device: Arguments<Tiers>,
    /// By tick, then by tier.
    beats: Slice<Beat>,
    history: Slice<f64>,
    troubled_ever: Slice<u64>,
    needs: Rc<Needs>,
    /// For each tier but the first, with only the safeguards that are due with it.
    meshes: Vec<Arguments<DeviceMesh>>,
}

impl Multirate {
    /// Collective.
    pub fn new(
        plan: &TierPlan,
        (mesh, tables): (&Mesh, &CellTables),
        (faces, ghosts): (&UploadedFaces, &[Ghost]),
        (on_device, fields): (&Arguments<DeviceMesh>, &FieldStore),
        device: &Device,
    ) -> Result<Self> {
        let (numbering, counts) = (&tables.numbering, faces.counts);
        let (own, face_cells) = (
            numbering.by_slot(|cell| plan.of_cells[cell]),
            faces.cells.read_all()?,
        );
        let (mut of_faces, mut reconstructs) = (vec![0; counts.all], own.clone());
        for face in (0..counts.with_flux).chain(counts.all - counts.boundary..counts.all) {
            let cells = face_cells[face].map(|cell| cell as usize);
            // The right side of a boundary face only lends it a state.
            let sides = if face < counts.with_flux { 2 } else { 1 };
            of_faces[face] = (cells[..sides].iter()).fold(0, |tier, &cell| own[cell].max(tier));
            for cell in cells {
                reconstructs[cell] = reconstructs[cell].max(of_faces[face]);
            }
        }
        let mut batches = vec![0; tables.batches];
        for (&cell, &tier) in numbering.cells.iter().zip(&reconstructs) {
            let batch = &mut batches[numbering.batch_slots[cell as usize] as usize / GROUPS];
            *batch = tier.max(*batch);
        }
        let slots = reach((mesh, tables), &reconstructs, ghosts, device)?;
        let finest = plan.finest_around(mesh);
        let of_cells = numbering.by_slot(|cell| [plan.of_cells[cell], finest[cell]]);
        let guarded = faces.guarded.read_all()?;
        let mesh_of = |tier: u8| {
            let due = guarded
                .iter()
                .filter(|&&face| of_faces[face as usize] >= tier);
            let faces = arguments!(Faces {
                guarded: device.upload(&Vec::from_iter(due.copied()))?,
                ..faces.on_device
            });
            Ok(arguments!(DeviceMesh {
                faces,
                ..*on_device
            }))
        };
        let count = plan.count as u32;
        let beats = (0..STAGES.pow(count))
            .flat_map(|tick| (0..count).map(move |tier| Beat::new(tier, count, tick)));
        Ok(Self {
            tiers: plan.count,
            gain: plan.gain,
            skips_idle: true,
            dimension: mesh.dimension,
            owned: mesh.owned,
            on_device: arguments!(Tiers {
                of_cells: device.upload(&of_cells[..mesh.owned])?,
                of_faces: device.upload(&of_faces)?,
                beats: Slice::empty(),
            }),
            beats: device.upload(&Vec::from_iter(beats))?,
            history: fields.array(TIER_HISTORY),
            troubled_ever: device.zeroed(1)?,
            meshes: (1..count as u8).map(mesh_of).collect::<Result<_>>()?,
            needs: Rc::new(Needs::new(batches, of_faces, slots)),
        })
    }

    pub fn skipping_idle(self, skips_idle: bool) -> Self {
        Self { skips_idle, ..self }
    }

    pub fn counts(&self) -> MultirateCounts {
        MultirateCounts {
            substeps: (self.ticks() / STAGES) as u64,
            gain: self.gain,
        }
    }

    pub fn ticks(&self) -> usize {
        STAGES.pow(self.tiers as u32)
    }

    /// At the end of the step every tier is, as at its start.
    pub fn coarsest_due(&self, tick: usize) -> u8 {
        let rests = |&power: &u32| !tick.is_multiple_of(STAGES.pow(power));
        (1..self.tiers as u32).filter(rests).count() as u8
    }

    fn due(&self, coarsest: u8) -> Option<Due> {
        (coarsest > 0 && self.skips_idle).then(|| Due {
            needs: self.needs.clone(),
            coarsest,
        })
    }

    /// The arguments of a tick, from those of a first stage.
    pub fn at(&self, first: &StageArguments, tick: usize) -> StageArguments {
        let stage = match tick {
            0 => Stage::First,
            _ if tick + 1 < self.ticks() => Stage::Middle,
            _ => Stage::Last,
        };
        let coefficients = StageCoefficients {
            time: tick as f64 / self.ticks() as f64,
            ..StageCoefficients::EULER
        };
        let (at, coarsest) = (first.at(stage, coefficients), self.coarsest_due(tick));
        let tiers = arguments!(Tiers {
            beats: self.beats.part(tick * self.tiers, self.tiers),
            ..self.on_device
        });
        let mesh = match usize::from(coarsest).checked_sub(1) {
            Some(index) => self.meshes[index].clone(),
            None => at.mesh.clone(),
        };
        StageArguments {
            flow: arguments!(Flow {
                tiers,
                mesh,
                ..at.flow
            }),
            mesh,
            due: self.due(coarsest),
            ..at
        }
    }

    /// They follow the fluxes of a tick.
    pub fn update(&self, at: &StageArguments, tick: usize) -> [Launch; 2] {
        let next_due = self.coarsest_due(tick + 1);
        let arguments = arguments!(TickArguments {
            flow: at.flow,
            history: self.history,
            troubled_ever: self.troubled_ever,
            is_first: tick == 0,
            next_due,
        });
        let kernel = kernels::take_tick(self.dimension);
        let mut update = launch("update", kernel, &arguments, self.owned);
        if let Some(due) = self.due(next_due.min(self.coarsest_due(tick))) {
            update = due.narrow(update, &[Unit::Slot.items(0..self.owned)]);
        }
        [update, launch("update", kernels::end_tick(), &arguments, 1)]
    }
}

/// Collective: the finest tier that reads each slot, on any rank, given that which reconstructs each.
fn reach(
    (mesh, tables): (&Mesh, &CellTables),
    reconstructs: &[u8],
    ghosts: &[Ghost],
    device: &Device,
) -> Result<Vec<u8>> {
    let (numbering, cells) = (&tables.numbering, mesh.cells.len());
    let (reach, tiers) = (
        device.upload(&vec![!0_u64; cells + ghosts.len()])?,
        device.upload(reconstructs)?,
    );
    let spread = |stencils: &Arguments<_>| {
        let arguments = arguments!(ReachArguments {
            tables: *stencils,
            tiers,
            reach
        });
        let batch_slots = tables.batches * GROUPS;
        launch("setup", kernels::spread_tiers(), &arguments, batch_slots)
    };
    device.launch(tables.teno.iter().chain([&tables.gradients]).map(spread))?;
    let mut slots: Vec<_> = reach.read_all()?.iter().map(|&word| !word as u8).collect();
    // A troubled cell and a wall's model also look across faces.
    for (&cell, &tier) in numbering.cells.iter().zip(reconstructs) {
        let faces = mesh.faces_of(cell as usize);
        for side in faces.flat_map(|face| mesh.faces[face as usize].sides()) {
            let slot = &mut slots[numbering.slots[side.cell as usize] as usize];
            *slot = tier.max(*slot);
        }
    }
    for (index, ghost) in ghosts.iter().enumerate() {
        slots[ghost.source as usize] = slots[cells + index].max(slots[ghost.source as usize]);
    }
    let mut by_cell = Vec::from_iter(numbering.slots.iter().map(|&slot| slots[slot as usize]));
    let (owned, halo) = by_cell.split_at_mut(mesh.owned);
    Neighbours::new(mesh, mesh.owned..cells, device.world())?.raise(owned, halo)?;
    for (&slot, &tier) in numbering.slots.iter().zip(&*owned) {
        slots[slot as usize] = tier;
    }
    Ok(slots)
}
