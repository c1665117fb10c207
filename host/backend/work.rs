//! What a program is made of: launches, and transfers between ranks.

use std::rc::Rc;

use eider_core::parallel::View;

use super::slice::Allocation;
use super::{Launch, Slice};
use crate::ranks::{Message, Reduction, World};

pub enum Work {
    Launch(Launch),
    /// The launches run while the transfer is in flight, and must not touch what it does.
    Overlap(Transfer, Vec<Launch>),
}

pub struct Transfer {
    pub before: Vec<Launch>,
    pub traffic: Traffic,
    pub after: Vec<Launch>,
}

pub enum Traffic {
    /// Each peer has the next range of both arrays.
    Swap {
        sent: Slice<u64>,
        received: Slice<u64>,
        peers: Vec<Peer>,
    },
    /// Combines the words with those of every other rank, in place.
    Reduce(Slice<u64>, Reduction),
}

/// A rank, and the number of words that go each way.
#[derive(Clone, Copy, Debug)]
pub struct Peer {
    pub rank: usize,
    pub sent: usize,
    pub received: usize,
}

impl From<Launch> for Work {
    fn from(launch: Launch) -> Self {
        Self::Launch(launch)
    }
}

impl Work {
    pub fn reduce(words: Slice<u64>, reduction: Reduction, meanwhile: Vec<Launch>) -> Self {
        let transfer = Transfer {
            before: Vec::new(),
            traffic: Traffic::Reduce(words, reduction),
            after: Vec::new(),
        };
        Self::Overlap(transfer, meanwhile)
    }

    pub(super) fn launches(&self) -> Vec<&Launch> {
        match self {
            Self::Launch(launch) => launch.parts().collect(),
            Self::Overlap(transfer, meanwhile) => {
                let lists = [&transfer.before, meanwhile, &transfer.after];
                lists
                    .into_iter()
                    .flatten()
                    .flat_map(Launch::parts)
                    .collect()
            }
        }
    }

    pub(super) fn allocations(&self) -> impl Iterator<Item = &Rc<Allocation>> {
        let moved = match self {
            Self::Launch(_) => None,
            Self::Overlap(transfer, _) => Some(transfer.traffic.slices()),
        };
        let kept = self
            .launches()
            .into_iter()
            .flat_map(|launch| &launch.kept.0);
        kept.chain(moved.into_iter().flatten().filter_map(Slice::owner))
    }

    /// The same without launches that have no items, and without the transfer on one rank.
    pub(super) fn trimmed(self, world: &World) -> Vec<Self> {
        let busy =
            |launches: Vec<Launch>| launches.into_iter().filter(|launch| launch.task.teams > 0);
        match self {
            Self::Launch(launch) => busy(vec![launch]).map(Self::Launch).collect(),
            Self::Overlap(_, meanwhile) if world.size() == 1 => {
                busy(meanwhile).map(Self::Launch).collect()
            }
            Self::Overlap(transfer, meanwhile) => {
                let transfer = Transfer {
                    before: busy(transfer.before).collect(),
                    after: busy(transfer.after).collect(),
                    ..transfer
                };
                vec![Self::Overlap(transfer, busy(meanwhile).collect())]
            }
        }
    }
}

impl Traffic {
    /// The words that leave, and those that are overwritten.
    fn slices(&self) -> [&Slice<u64>; 2] {
        match self {
            Self::Swap { sent, received, .. } => [sent, received],
            Self::Reduce(words, _) => [words, words],
        }
    }

    /// The same, for a backend that has accepted the traffic to take addresses from.
    pub(super) fn arrays(&self) -> (View<u64>, View<u64>) {
        // SAFETY: the traffic keeps them, and this module and `cuda` use them while they hold it.
        self.slices().map(|slice| unsafe { slice.view() }).into()
    }

    /// Passes the traffic through MPI, from and to these arrays in place of its own.
    ///
    /// # Safety
    /// The arrays are live and as long as [`Self::arrays`], MPI can reach them, and nothing else
    /// uses them. For a reduction they are one array, in the host's memory.
    pub(super) unsafe fn pass(
        &self,
        world: &World,
        (sent, received): (View<u64>, View<u64>),
        meanwhile: &mut dyn FnMut(),
    ) {
        match self {
            Self::Swap { peers, .. } => {
                let [sends, receives] = messages(peers, sent, received);
                // SAFETY: the caller's contract, and the peers agreed on the lengths in setup.
                unsafe { world.swap(&sends, &receives, meanwhile) }
            }
            Self::Reduce(_, reduction) => {
                meanwhile();
                // SAFETY: the caller's contract.
                let words = unsafe { std::slice::from_raw_parts_mut(sent.start(), sent.len()) };
                world.reduce_at_once(words, *reduction);
            }
        }
    }
}

/// Those that are sent, and those that are received.
pub(super) fn messages(peers: &[Peer], sent: View<u64>, received: View<u64>) -> [Vec<Message>; 2] {
    let split = |mut words: View<u64>, length: fn(&Peer) -> usize| {
        let next = |peer: &Peer| {
            assert!(length(peer) <= words.len(), "the messages fit their array");
            let address = words.start().cast();
            words = words.from(length(peer));
            Message {
                peer: peer.rank,
                address,
                bytes: length(peer) * size_of::<u64>(),
            }
        };
        let messages = peers.iter().map(next);
        messages.filter(|message| message.bytes > 0).collect()
    };
    [
        split(sent, |peer| peer.sent),
        split(received, |peer| peer.received),
    ]
}
