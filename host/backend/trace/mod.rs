//! Turns a function of [`Number`](eider_core::number::Number)s and numbered slots into straight-line code, by running it.

mod ptx;
mod traced;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

pub use traced::Traced;
use traced::{Node, Operation};

/// The slots of the block that is being traced.
#[derive(Default)]
pub struct Tracer(RefCell<BTreeMap<u32, Traced>>);

impl Tracer {
    pub fn load(&self, slot: u32) -> Traced {
        let stored = self.0.borrow().get(&slot).copied();
        stored.unwrap_or_else(|| Traced::of(Operation::Load(slot), []))
    }

    pub fn store(&self, slot: u32, value: Traced) {
        self.0.borrow_mut().insert(slot, value);
    }
}

/// Code with no branch. It stores its results once it has loaded all that it needs.
pub struct Block {
    nodes: Vec<Node>,
    results: BTreeMap<u32, Traced>,
}

impl Block {
    pub fn trace(function: impl FnOnce(&Tracer)) -> Self {
        let tracer = Tracer::default();
        function(&tracer);
        let (nodes, mut results) = (traced::take_nodes(), tracer.0.take());
        results.retain(|&slot, value| {
            value
                .node()
                .is_none_or(|node| nodes[node].operation != Operation::Load(slot))
        });
        Self { nodes, results }
    }

    /// Those that some result depends on, with their numbers.
    fn needed_nodes(&self) -> impl Iterator<Item = (usize, &Node)> {
        let mut is_needed = vec![false; self.nodes.len()];
        for node in self.results.values().filter_map(Traced::node) {
            is_needed[node] = true;
        }
        for (number, node) in self.nodes.iter().enumerate().rev() {
            for operand in node.operands.iter().filter_map(Traced::node) {
                is_needed[operand] |= is_needed[number];
            }
        }
        self.nodes
            .iter()
            .enumerate()
            .filter(move |&(number, _)| is_needed[number])
    }
}

/// Blocks, and the order to run them in, which may repeat some.
pub struct Trace {
    blocks: Vec<Block>,
    order: Vec<usize>,
    /// The slots below this are words of the caller's. The rest are the trace's own variables.
    pub words: u32,
    variables: BTreeSet<u32>,
}

impl Trace {
    pub fn new(mut blocks: Vec<Block>, order: Vec<usize>, words: u32) -> Self {
        let nodes = blocks.iter().flat_map(|block| &block.nodes);
        let variables: BTreeSet<_> = nodes
            .filter_map(|node| match node.operation {
                Operation::Load(slot) if slot >= words => Some(slot),
                _ => None,
            })
            .collect();
        for block in &mut blocks {
            block
                .results
                .retain(|slot, _| *slot < words || variables.contains(slot));
        }
        Self {
            blocks,
            order,
            words,
            variables,
        }
    }

    /// What a GPU does with it.
    #[cfg(test)]
    pub fn run(&self, words: &mut [f64]) {
        let mut slots: BTreeMap<_, _> = (0..).zip(words.iter().copied()).collect();
        for block in self.order.iter().map(|&number| &self.blocks[number]) {
            let mut values = vec![f64::NAN; block.nodes.len()];
            let value = |values: &[f64], traced: Traced| match traced {
                Traced::Constant(bits) => f64::from_bits(bits),
                Traced::Node(node) => values[node],
            };
            for (number, node) in block.needed_nodes() {
                values[number] = match node.operation {
                    Operation::Load(slot) => slots[&slot],
                    operation => {
                        operation.apply(node.operands.map(|operand| value(&values, operand)))
                    }
                };
            }
            slots.extend(
                block
                    .results
                    .iter()
                    .map(|(&slot, &result)| (slot, value(&values, result))),
            );
        }
        for (word, value) in words.iter_mut().zip(slots.into_values()) {
            *word = value;
        }
    }
}
