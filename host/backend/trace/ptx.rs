//! Writes a trace as PTX, for the place that `run_inlay` leaves in a kernel.

use eider_core::number::Bitwise;

use super::{Block, Node, Operation, Trace, Traced};

impl Trace {
    pub fn to_ptx(&self) -> String {
        let most_nodes = self.blocks.iter().map(|block| block.nodes.len()).max();
        let mut lines = vec![
            ".reg .pred holds; .reg .u32 turn;".into(),
            format!(".reg .b64 node<{}>;", most_nodes.unwrap_or(0) + 1),
        ];
        lines.extend(
            self.variables
                .iter()
                .map(|slot| format!(".reg .b64 slot{slot};")),
        );
        lines.push("mov.u32 turn, 0;".into());
        lines.push(self.jump_to(0));
        for (number, block) in self.blocks.iter().enumerate() {
            lines.push(format!("block{number}:"));
            self.write_block(block, &mut lines);
            lines.push("add.u32 turn, turn, 1;".into());
            let mut turns = Vec::from_iter(
                (1..=self.order.len()).filter(|turn| self.order[turn - 1] == number),
            );
            let last = turns.pop().unwrap_or(self.order.len());
            for turn in turns {
                lines.push(format!(
                    "setp.eq.u32 holds, turn, {turn}; @holds {}",
                    self.jump_to(turn)
                ));
            }
            lines.push(self.jump_to(last));
        }
        lines.push("done:".into());
        lines.join("\n")
    }

    fn jump_to(&self, turn: usize) -> String {
        match self.order.get(turn) {
            Some(block) => format!("bra.uni block{block};"),
            None => "bra.uni done;".into(),
        }
    }

    fn write_block(&self, block: &Block, lines: &mut Vec<String>) {
        let word = |slot: u32| format!("[words+{}]", slot as usize * size_of::<f64>());
        for (
            number,
            Node {
                operation,
                operands,
            },
        ) in block.needed_nodes()
        {
            let (to, [a, b, c, d]) = (name(Traced::Node(number)), operands.map(name));
            // With its rounding named, a sum is not fused with a product.
            lines.push(match *operation {
                Operation::Load(slot) if slot < self.words => {
                    format!("ld.shared.f64 {to}, {};", word(slot))
                }
                Operation::Load(slot) => format!("mov.f64 {to}, slot{slot};"),
                Operation::Negate => format!("neg.f64 {to}, {a};"),
                Operation::Abs => format!("abs.f64 {to}, {a};"),
                Operation::Inverse => inverse(&to, &a),
                Operation::Bitwise(Bitwise::Add(bits)) => format!("add.u64 {to}, {a}, {bits:#x};"),
                Operation::Bitwise(Bitwise::And(bits)) => format!("and.b64 {to}, {a}, {bits:#x};"),
                Operation::Bitwise(Bitwise::Or(bits)) => format!("or.b64 {to}, {a}, {bits:#x};"),
                Operation::Bitwise(Bitwise::ShiftLeft(count)) => {
                    format!("shl.b64 {to}, {a}, {count};")
                }
                Operation::Bitwise(Bitwise::ShiftRight(count)) => {
                    format!("shr.u64 {to}, {a}, {count};")
                }
                Operation::Add => format!("add.rn.f64 {to}, {a}, {b};"),
                Operation::Multiply => format!("mul.rn.f64 {to}, {a}, {b};"),
                Operation::Fma => format!("fma.rn.f64 {to}, {a}, {b}, {c};"),
                Operation::IfAbove => {
                    format!("setp.gt.f64 holds, {a}, {b}; selp.f64 {to}, {c}, {d}, holds;")
                }
            });
        }
        for (&slot, &result) in &block.results {
            lines.push(if slot < self.words {
                format!("st.shared.f64 {}, {};", word(slot), name(result))
            } else {
                format!("mov.f64 slot{slot}, {};", name(result))
            });
        }
    }
}

/// The steps of `inverse_in_range`. Unlike `rcp.rn.f64` they have no branch, so several can overlap.
fn inverse(to: &str, value: &str) -> String {
    let one = name(1.0.into());
    format!(
        "{{ .reg .b32 low, high, top; .reg .b64 guess, negated, error;
        mov.b64 {{low, high}}, {value}; add.u32 high, high, 0x300402;
        rcp.approx.ftz.f64 guess, {value}; mov.b64 {{low, top}}, guess; mov.b64 guess, {{high, top}};
        neg.f64 negated, {value}; fma.rn.f64 error, negated, guess, {one};
        fma.rn.f64 error, error, error, error; fma.rn.f64 guess, guess, error, guess;
        fma.rn.f64 error, negated, guess, {one}; fma.rn.f64 {to}, guess, error, guess; }}"
    )
}

fn name(value: Traced) -> String {
    match value {
        Traced::Constant(bits) => format!("0d{bits:016X}"),
        Traced::Node(node) => format!("node{node}"),
    }
}
