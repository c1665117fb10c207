//! Moves a solution from one forest's blocks to another's, and from rank to rank.

use eider_core::clock::Stage;
use eider_mhd::kernels;
use eider_mhd::levels::parcels::{Cargo, Parcel};
use eider_mhd::levels::regrid::{Piece, RegridArguments};
use eider_mhd::levels::roughness::RoughnessArguments;

use super::grid::Grid;
use super::launches::{launch, run};
use super::links::{Mail, Share};
use super::refinement::Refinement;
use crate::backend::{Device, Slice, Traffic, Transfer, Work, arguments};
use crate::error::Result;
use crate::ranks::Reduction;

/// What becomes of an old block, or of a part of it.
#[derive(Clone, Copy)]
enum Change {
    Kept,
    /// It makes this child.
    Split(u32),
    /// It is this child of the new block.
    Merged(u32),
}

struct Move {
    old: usize,
    new: usize,
    change: Change,
}

fn moves(old: &Share, new: &Share) -> Vec<Move> {
    let (children, mut moves) = (old.forest.roots.children(), Vec::new());
    for (number, &leaf) in old.forest.leaves.iter().enumerate() {
        let mut add = |leaf, change| {
            let found = new.forest.number(leaf).map(|new| Move {
                old: number,
                new,
                change,
            });
            moves.extend(found);
        };
        add(leaf, Change::Kept);
        children
            .clone()
            .for_each(|child| add(leaf.child(child), Change::Split(child)));
        if let Some(parent) = leaf.parent() {
            let child = (0..3).map(|axis| (leaf.place[axis] % 2) << axis).sum();
            add(parent, Change::Merged(child));
        }
    }
    moves
}

impl Grid {
    /// Collective: the verdict on each owned block. It also brings the ghosts up to date.
    pub fn judge_roughness(&self, refinement: &Refinement, device: &Device) -> Result<Vec<u64>> {
        let (settings, count) = (&refinement.settings, self.blocks.len());
        let (largest, verdicts) = (
            device.upload(&vec![u64::MAX; settings.on.len()])?,
            device.zeroed(count)?,
        );
        let arguments = arguments!(RoughnessArguments {
            block: self.launches.block(Stage::Observe),
            variables: device.upload(&settings.on)?,
            largest,
            threshold: settings.threshold,
            margin: refinement.margin(),
            verdicts
        });
        let mut work = self.launches.fill_ghosts();
        if settings
            .on
            .iter()
            .any(|variable| variable.is_relative_to_largest())
        {
            work.push(launch("regrid", kernels::mhd_find_largest(), &arguments, count).into());
            work.push(Work::reduce(largest, Reduction::Min, Vec::new()));
        }
        work.push(launch("regrid", kernels::mhd_judge_roughness(), &arguments, count).into());
        run(work, device)?;
        verdicts.read_all()
    }

    /// Collective. The ghosts must be up to date. The two grids may have the same arrays.
    pub fn hand_over(&self, next: &Self, device: &Device) -> Result<()> {
        let (Some(old), Some(new)) = (&self.share, &next.share) else {
            unreachable!("only blocks are regridded");
        };
        let (base, world) = (&self.launches.shape, device.world());
        let (rank, rows) = (world.rank(), Cargo::Cells.words_per_cell(base));
        let (whole, half) = (
            base.size.map(|count| count as u32),
            base.size.map(|count| count.div_ceil(2) as u32),
        );
        let mut moves = moves(old, new);
        // What stays on this rank comes after the messages.
        let order = |peer: usize| (peer == rank, peer);
        let (mut outgoing, mut incoming) = (Mail::new(world.size()), Mail::new(world.size()));
        let (mut splits, mut merges, mut staying) = (Vec::new(), Vec::new(), Vec::new());
        let arrival = |step: &Move, word: usize| {
            let (child, size) = match step.change {
                Change::Merged(child) => (child, half),
                Change::Kept | Change::Split(_) => (0, whole),
            };
            let corner = [0, 1, 2].map(|axis| ((child >> axis & 1) * half[axis]) as usize);
            let cell = new.numbers[&step.new] * base.slots + base.cell(corner);
            Parcel { cell, word, size }
        };
        moves.sort_by_key(|step| order(new.owners[step.new]));
        for step in moves.iter().filter(|step| old.owners[step.old] == rank) {
            let (number, peer) = (old.numbers[&step.old], new.owners[step.new]);
            let size = if matches!(step.change, Change::Merged(_)) {
                half
            } else {
                whole
            };
            let (block, word) = (number as u32, outgoing.reserve(peer, size, rows));
            match step.change {
                Change::Kept => outgoing.parcels.push(Parcel {
                    cell: number * base.slots + base.first,
                    word,
                    size,
                }),
                Change::Split(child) => splits.push(Piece { block, child, word }),
                Change::Merged(child) => merges.push(Piece { block, child, word }),
            }
            staying.extend((peer == rank).then(|| arrival(step, word)));
        }
        moves.retain(|step| new.owners[step.new] == rank && old.owners[step.old] != rank);
        moves.sort_by_key(|step| old.owners[step.old]);
        for step in &moves {
            let parcel = arrival(step, incoming.words);
            incoming.reserve(old.owners[step.old], parcel.size, rows);
            incoming.parcels.push(parcel);
        }
        let (sent, received) = (
            self.spare_words(outgoing.words, device)?,
            device.zeroed(incoming.words)?,
        );
        let remake = |kernel, pieces: &[Piece]| -> Result<_> {
            let arguments = arguments!(RegridArguments {
                block: self.launches.block(Stage::Observe),
                neighbours: self.launches.links().neighbours,
                pieces: device.upload(pieces)?,
                words: sent
            });
            Ok(Work::from(launch(
                "regrid",
                kernel,
                &arguments,
                pieces.len(),
            )))
        };
        let shift =
            |grid: &Self, parcels: &[Parcel], words: &Slice<u64>, is_packing| -> Result<_> {
                let parcels = device.upload(parcels)?;
                Ok(Work::from(grid.launches.move_parcels(
                    (Stage::Observe, Cargo::Cells),
                    &parcels,
                    words,
                    is_packing,
                )))
            };
        let transfer = Transfer {
            before: Vec::new(),
            traffic: Traffic::Swap {
                sent: sent.clone(),
                received: received.clone(),
                peers: outgoing.peers(&incoming, rank),
            },
            after: Vec::new(),
        };
        let work = vec![
            shift(self, &outgoing.parcels, &sent, true)?,
            remake(kernels::mhd_split_blocks(), &splits)?,
            remake(kernels::mhd_merge_blocks(), &merges)?,
            Work::Overlap(transfer, Vec::new()),
            shift(next, &staying, &sent, false)?,
            shift(next, &incoming.parcels, &received, false)?,
        ];
        run(work, device)
    }

    /// Between steps the array of fluxes is free.
    fn spare_words(&self, count: usize, device: &Device) -> Result<Slice<u64>> {
        let fluxes = &self.launches.stages.fluxes;
        if count <= fluxes.len() {
            Ok(fluxes.cast().part(0, count))
        } else {
            device.zeroed(count)
        }
    }
}
