//! Brings a rank the rows or entries that it reads and others own.

use eider_linear::kernels;
use eider_linear::transfer::{Distributed, TransferArguments};

use super::graph::Lists;
use super::{launch, work};
use crate::backend::{Arguments, Device, Peer, Slice, Traffic, Transfer, Work, arguments};
use crate::error::Result;

/// An array of which each rank has a range.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub own: &'a Slice<f64>,
    pub width: usize,
    /// Where each rank's items begin, and where the last one's end.
    pub offsets: &'a [u32],
}

/// Lists of an array's items.
pub struct Fetch {
    pub from: Arguments<Distributed>,
    pub starts: Slice<u32>,
    /// As indices into `from`.
    pub items: Slice<u32>,
    packing: Arguments<TransferArguments>,
    packed: usize,
    sent: Slice<u64>,
    received: Slice<u64>,
    peers: Vec<Peer>,
}

impl Fetch {
    /// Collective.
    pub fn new(
        Shared {
            own,
            width,
            offsets,
        }: Shared,
        lists: &Lists<u32>,
        device: &Device,
    ) -> Result<Self> {
        let world = device.world();
        let range = offsets[world.rank()]..offsets[world.rank() + 1];
        assert_eq!(
            own.len(),
            range.len() * width,
            "the array is this rank's range"
        );
        let mut foreign: Vec<_> = lists
            .items
            .iter()
            .copied()
            .filter(|item| !range.contains(item))
            .collect();
        foreign.sort_unstable();
        foreign.dedup();
        let mut wanted = vec![Vec::new(); world.size()];
        for &item in &foreign {
            let owner = offsets.partition_point(|&offset| offset <= item) - 1;
            wanted[owner].push(item - offsets[owner]);
        }
        let counts: Vec<_> = wanted.iter().map(Vec::len).collect();
        let asked = world.all_to_all(wanted)?;
        let peers = (0..world.size()).map(|rank| Peer {
            rank,
            sent: width * asked[rank].len(),
            received: width * counts[rank],
        });
        let local = |item: &u32| match foreign.binary_search(item) {
            Ok(place) => (range.len() + place) as u32,
            Err(_) => item - range.start,
        };

        let packed = Lists::singles(asked.concat());
        let (sent, received) = (
            device.zeroed::<f64>(width * packed.count())?,
            device.zeroed::<f64>(width * foreign.len())?,
        );
        let from = arguments!(Distributed {
            own: *own,
            received,
            width
        });
        Ok(Self {
            starts: device.upload(&lists.starts)?,
            items: device.upload(&lists.items.iter().map(local).collect::<Vec<_>>())?,
            packing: arguments!(TransferArguments {
                from,
                starts: device.upload(&packed.starts)?,
                sources: device.upload(&packed.items)?,
                to: sent
            }),
            packed: packed.count(),
            from,
            sent: sent.cast(),
            received: received.cast(),
            peers: peers.filter(|peer| peer.sent + peer.received > 0).collect(),
        })
    }

    pub fn exchange(&self) -> Work {
        let transfer = Transfer {
            before: vec![launch(kernels::transfer(), &self.packing, self.packed)],
            traffic: Traffic::Swap {
                sent: self.sent.clone(),
                received: self.received.clone(),
                peers: self.peers.clone(),
            },
            after: Vec::new(),
        };
        Work::Overlap(transfer, Vec::new())
    }

    /// Writes the sum of each list.
    pub fn sum_into(&self, to: &Slice<f64>) -> [Work; 2] {
        let arguments = arguments!(TransferArguments {
            from: self.from,
            starts: self.starts,
            sources: self.items,
            to: *to
        });
        [
            self.exchange(),
            work(kernels::transfer(), &arguments, self.starts.len() - 1),
        ]
    }
}
