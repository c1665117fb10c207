//! The reactions of a flow's cells, some of which busy ranks lend to idle ones.

use eider_chemistry::migration::{MigrationArguments, words_per_reactor};
use eider_flow::kernels;
use eider_flow::mixture::split::SplitArguments;

use super::launch::{StageArguments, launch};
use crate::backend::{Device, Peer, Slice, Traffic, Transfer, Work, arguments};
use crate::chemistry::{Mechanism, Reactors, Settings};
use crate::error::Result;
use crate::mesh::Mesh;

const PHASE: &str = "chemistry";
/// Nothing is lent unless the busiest rank is this far above the mean.
const WORTH_LENDING: f64 = 1.1;

pub struct Chemistry {
    dimension: usize,
    species: usize,
    owned: usize,
    /// The places after the owned cells' for those of other ranks. Every rank has as many.
    room: usize,
    frozen_below: f64,
    reactors: Reactors,
    load_balance: Option<LoadBalance>,
}

/// Which reactors pass between ranks in each step. Where a cell reacts never changes its bits.
struct LoadBalance {
    /// With the words that go each way on the way out.
    peers: Vec<Peer>,
    lent: Parcel,
    borrowed: Parcel,
}

struct Parcel {
    places: Slice<u32>,
    words: Slice<u64>,
}

impl Chemistry {
    pub fn new(
        mechanism: &Mechanism,
        settings: &Settings,
        mesh: &Mesh,
        device: &Device,
    ) -> Result<Self> {
        let room = Self::room(mesh, device.world().size());
        Ok(Self {
            dimension: mesh.dimension,
            species: mechanism.species_count(),
            owned: mesh.owned,
            room,
            frozen_below: settings.frozen_below,
            reactors: Reactors::new(mechanism, settings, mesh.owned + room, device)?,
            load_balance: None,
        })
    }

    pub fn room(mesh: &Mesh, ranks: usize) -> usize {
        if ranks == 1 {
            0
        } else {
            (mesh.total_cells as usize).div_ceil(2 * ranks)
        }
    }

    /// Writes the level that the flow's stage starts from.
    pub fn work(&self, at: &StageArguments) -> Vec<Work> {
        let split = arguments!(SplitArguments {
            flow: at.flow,
            batch: self.reactors.batch,
            frozen_below: self.frozen_below,
        });
        let over_cells = |kernel| Work::from(launch(PHASE, kernel, &split, self.owned));
        let borrowed = self
            .load_balance
            .as_ref()
            .map_or(0, |load_balance| load_balance.borrowed.places.len());
        let mut work = vec![over_cells(kernels::fill_reactors(self.dimension))];
        work.extend(self.load_balance.iter().map(|load_balance| {
            self.transfer(
                &load_balance.lent,
                &load_balance.borrowed,
                load_balance.peers.clone(),
            )
        }));
        work.extend(
            self.reactors
                .launches(self.owned + borrowed)
                .into_iter()
                .map(Work::from),
        );
        if let Some(LoadBalance {
            peers,
            lent,
            borrowed,
        }) = &self.load_balance
        {
            let back = peers.iter().map(|peer| Peer {
                sent: peer.received,
                received: peer.sent,
                ..*peer
            });
            work.push(self.transfer(borrowed, lent, back.collect()));
        }
        work.push(over_cells(kernels::empty_reactors(self.dimension)));
        work
    }

    fn transfer(&self, from: &Parcel, to: &Parcel, peers: Vec<Peer>) -> Work {
        let copy = |kernel, Parcel { places, words }: &Parcel| {
            let arguments = arguments!(MigrationArguments {
                batch: self.reactors.batch,
                species: self.species,
                places: *places,
                words: *words
            });
            vec![launch(PHASE, kernel, &arguments, places.len())]
        };
        let transfer = Transfer {
            before: copy(eider_chemistry::kernels::pack_reactors(), from),
            traffic: Traffic::Swap {
                sent: from.words.clone(),
                received: to.words.clone(),
                peers,
            },
            after: copy(eider_chemistry::kernels::unpack_reactors(), to),
        };
        Work::Overlap(transfer, Vec::new())
    }

    /// Collective: plans loans from what each cell last cost. Says whether the work has changed.
    pub fn balance(&mut self, device: &Device) -> Result<bool> {
        let (world, costs) = (device.world(), self.reactors.costs.read(0, self.owned)?);
        let loads = world.gather(costs.iter().copied().map(u64::from).sum::<u64>())?;
        let deals = deals(&loads);
        if deals.is_empty() {
            return Ok(self.load_balance.take().is_some());
        }
        // The dearest cells move the most work for their bytes.
        let mut cells: Vec<_> = (0..self.owned as u32).collect();
        cells.sort_by_key(|&cell| std::cmp::Reverse(costs[cell as usize]));
        let (mut cells, mut lent) = (cells.into_iter().peekable(), vec![Vec::new(); world.size()]);
        for &(_, borrower, mut cost) in deals.iter().filter(|deal| deal.0 == world.rank()) {
            let wanted: u64 = deals
                .iter()
                .filter(|deal| deal.1 == borrower)
                .map(|deal| deal.2)
                .sum();
            let room = (self.room as u128 * u128::from(cost) / u128::from(wanted)) as usize;
            // A cell that costs more than the whole deal must not hold up those behind it.
            while cells
                .next_if(|&cell| u64::from(costs[cell as usize]) > cost)
                .is_some()
            {}
            while lent[borrower].len() < room
                && let Some(cell) =
                    cells.next_if(|&cell| (1..=cost).contains(&costs[cell as usize].into()))
            {
                cost -= u64::from(costs[cell as usize]);
                lent[borrower].push(cell);
            }
        }
        let counts: Vec<Vec<u64>> =
            world.all_to_all(lent.iter().map(|cells| vec![cells.len() as u64]).collect())?;
        let (counts, words): (Vec<_>, _) = (
            counts.iter().map(|count| count[0] as usize).collect(),
            words_per_reactor(self.species),
        );
        let peers = (0..world.size()).map(|rank| Peer {
            rank,
            sent: words * lent[rank].len(),
            received: words * counts[rank],
        });
        let parcel = |places: Vec<u32>| -> Result<_> {
            Ok(Parcel {
                words: device.zeroed(words * places.len())?,
                places: device.upload(&places)?,
            })
        };
        self.load_balance = Some(LoadBalance {
            peers: peers.filter(|peer| peer.sent + peer.received > 0).collect(),
            lent: parcel(lent.concat())?,
            borrowed: parcel((self.owned as u32..).take(counts.iter().sum()).collect())?,
        });
        Ok(true)
    }
}

/// Each lender, borrower and cost that would bring every rank to the mean load.
fn deals(loads: &[u64]) -> Vec<(usize, usize, u64)> {
    let (mean, mut deals) = (
        loads.iter().sum::<u64>().div_ceil(loads.len() as u64),
        Vec::new(),
    );
    if loads
        .iter()
        .all(|&load| load as f64 <= WORTH_LENDING * mean as f64)
    {
        return deals;
    }
    let (mut loads, mut borrower) = (loads.to_vec(), 0);
    for lender in 0..loads.len() {
        while loads[lender] > mean {
            let cost = (loads[lender] - mean).min(mean.saturating_sub(loads[borrower]));
            if cost == 0 {
                borrower += 1;
                continue;
            }
            (loads[lender], loads[borrower]) = (loads[lender] - cost, loads[borrower] + cost);
            deals.push((lender, borrower, cost));
        }
    }
    deals
}

#[cfg(test)]
mod tests {
    use super::deals;

    #[test]
    fn deals_bring_each_rank_to_the_mean() {
        assert_eq!(deals(&[0, 90, 0, 30]), [(1, 0, 30), (1, 2, 30)]);
        assert_eq!(deals(&[70, 45, 5]), [(0, 2, 30), (1, 2, 5)]);
        assert!(deals(&[100, 105, 95]).is_empty() && deals(&[0, 0]).is_empty());
    }
}
