//! The kernel that moves vectors and blocks between levels, and into messages.

use eider_core::parallel::{Team, TeamShape, VECTOR_WIDTH, View};

pub const TRANSFER_SHAPE: TeamShape = TeamShape {
    items: 32,
    ..TeamShape::THREADS.narrow()
};

/// Items of one width: this rank's own, and then those that others have sent.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Distributed {
    pub own: View<f64>,
    pub received: View<f64>,
    pub width: usize,
}

impl Distributed {
    #[inline(always)]
    pub(crate) fn item(&self, index: u32) -> View<f64> {
        let first = index as usize * self.width;
        match first.checked_sub(self.own.len()) {
            None => self.own.part(first, self.width),
            Some(first) => self.received.part(first, self.width),
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TransferArguments {
    pub from: Distributed,
    /// Where each result's terms start in `sources`, and where the last one's end.
    pub starts: View<u32>,
    pub sources: View<u32>,
    pub to: View<f64>,
}

/// Makes each result the sum of its terms, in their order.
#[inline(always)]
pub fn transfer(arguments: &TransferArguments, team: Team) {
    let (results, width) = (team.each(arguments.starts.len() - 1), arguments.from.width);
    if VECTOR_WIDTH == 1 {
        for task in team.tasks(results.len() * width) {
            let (result, word) = (task as u32 / width as u32, task as u32 % width as u32);
            add_up::<1>(arguments, results.start + result as usize, word as usize);
        }
        return;
    }
    const RUN: usize = 4;
    for result in results {
        for run in 0..width / RUN {
            add_up::<RUN>(arguments, result, run * RUN);
        }
        for word in width - width % RUN..width {
            add_up::<1>(arguments, result, word);
        }
    }
}

#[inline(always)]
fn add_up<const N: usize>(arguments: &TransferArguments, result: usize, word: usize) {
    // A negative zero is the one number that adds nothing, not even to a zero's sign.
    let ([start, end], mut sum) = (arguments.starts.get_many(result), [-0.0; N]);
    for term in start..end {
        let source = arguments.from.item(arguments.sources.get(term as usize));
        sum = eider_core::math::add(sum, source.get_many(word));
    }
    arguments
        .to
        .set_many(result * arguments.from.width + word, sum);
}
