//! Names the memory that each load and store of a kernel reaches.
//!
//! Rust has one kind of pointer, so its PTX reaches all memory by generic addresses. Those are slow
//! for shared memory, and `ptxas` may not move any such load past any store. But only `cvta` makes
//! a pointer to shared or local memory, so following its result through the registers tells the
//! kinds apart. An access that is left in doubt stays generic, which is always right.

use std::collections::HashMap;

/// A set of the origins that a value may have.
type Origins = u8;
const SHARED: Origins = 1;
const LOCAL: Origins = 2;
/// A number, or an address in global memory.
const PLAIN: Origins = 4;
const WINDOWS: Origins = SHARED | LOCAL;

const SCRATCH: &str = "cvta.shared.u64";
const ACCESSES: [&str; 4] = ["ld", "st", "atom", "red"];
const SPACES: [&str; 5] = [".global", ".shared", ".local", ".const", ".param"];

struct Instruction<'a> {
    /// With its modifiers, as in `ld.v2.b32`.
    opcode: &'a str,
    results: Vec<&'a str>,
    address: Option<&'a str>,
    /// Registers and constants.
    operands: Vec<&'a str>,
}

impl<'a> Instruction<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim().strip_suffix(';')?;
        let unguarded = match line.strip_prefix('@') {
            Some(guarded) => guarded.split_once(char::is_whitespace)?.1,
            None => line,
        };
        let (opcode, rest) = unguarded.trim().split_once(char::is_whitespace)?;
        let words = |text: &'a str| {
            let words = text.split([',', '{', '}', '|', ' ', '\t']);
            words.filter(|word| !word.is_empty()).collect()
        };
        let (results, address, operands) = match rest.split_once('[') {
            Some((results, rest)) => {
                let (address, operands) = rest.split_once(']')?;
                (results, address.split('+').next(), operands)
            }
            None => {
                let end = if rest.trim().starts_with('{') {
                    '}'
                } else {
                    ','
                };
                let (results, operands) = rest.split_once(end)?;
                (results, None, operands)
            }
        };
        Some(Self {
            opcode,
            results: words(results),
            address,
            operands: words(operands),
        })
    }

    fn name(&self) -> &'a str {
        self.opcode.split('.').next().unwrap_or_default()
    }

    fn generic_address(&self) -> Option<&'a str> {
        let has_space = SPACES.iter().any(|space| self.opcode.contains(space));
        self.address
            .filter(|_| ACCESSES.contains(&self.name()) && !has_space)
    }
}

#[derive(Clone, Default, PartialEq)]
struct Flow<'a> {
    registers: HashMap<&'a str, Origins>,
    /// Of the addresses that were stored on the stack, and of those that were stored elsewhere.
    on_stack: Origins,
    escaped: Origins,
}

impl<'a> Flow<'a> {
    /// Takes no account of the order of the instructions.
    fn of(instructions: &[Instruction<'a>]) -> Self {
        let mut flow = Self::default();
        for result in instructions
            .iter()
            .flat_map(|instruction| &instruction.results)
        {
            flow.registers.insert(result, 0);
        }
        loop {
            let before = flow.clone();
            instructions
                .iter()
                .for_each(|instruction| flow.follow(instruction));
            if flow == before {
                return flow;
            }
        }
    }

    fn origins(&self, operand: &str) -> Origins {
        self.registers.get(operand).copied().unwrap_or(PLAIN)
    }

    fn follow(&mut self, instruction: &Instruction<'a>) {
        let Instruction {
            opcode, operands, ..
        } = instruction;
        let any = |operands: &[&str]| {
            operands
                .iter()
                .fold(0, |all, operand| all | self.origins(operand))
        };
        let windows = any(operands) & WINDOWS;
        let origins = match (instruction.name(), &operands[..]) {
            _ if instruction.address.is_some() => self.follow_access(instruction, windows),
            ("cvta", _) if *opcode == SCRATCH => SHARED,
            ("cvta", _) if opcode.starts_with("cvta.local") => LOCAL,
            ("setp", _) => PLAIN,
            ("mov", [_]) if instruction.results.len() == 1 => any(operands),
            ("selp", [first, second, _]) => any(&[first, second]),
            ("add", [first, second]) => windows | self.origins(first) & self.origins(second),
            ("sub", [base, offset]) if self.origins(offset) & WINDOWS == 0 => self.origins(base),
            ("mad", [first, second, base]) if any(&[first, second]) & WINDOWS == 0 => {
                self.origins(base)
            }
            _ => windows | PLAIN,
        };
        for result in &instruction.results {
            *self.registers.entry(result).or_default() |= origins;
        }
    }

    /// Notes what is stored, and gives what may be loaded.
    fn follow_access(&mut self, instruction: &Instruction, stored: Origins) -> Origins {
        let is_on_stack = instruction.opcode.contains(".local");
        let may_be_on_stack = instruction
            .generic_address()
            .is_some_and(|address| self.origins(address) & LOCAL != 0);
        if is_on_stack {
            self.on_stack |= stored;
        } else {
            self.escaped |= stored;
        }
        PLAIN
            | self.escaped
            | if is_on_stack || may_be_on_stack {
                self.on_stack
            } else {
                0
            }
    }
}

/// The same entry, with the space named wherever it is certain.
pub fn name_spaces(entry: &str) -> String {
    let instructions: Vec<_> = entry.lines().filter_map(Instruction::parse).collect();
    let flow = Flow::of(&instructions);
    // Scratch changes to its own kind of address either for all its uses or for none.
    let is_clear = |address| flow.origins(address) == SHARED || flow.origins(address) & SHARED == 0;
    let names_shared = (flow.escaped | flow.on_stack) & SHARED == 0
        && instructions
            .iter()
            .filter_map(|instruction| instruction.address)
            .all(is_clear);
    let rewrite = |line: &str| {
        let instruction = Instruction::parse(line)?;
        if instruction.opcode == SCRATCH && names_shared {
            return Some(line.replacen(SCRATCH, "mov.u64", 1));
        }
        let space = match flow.origins(instruction.generic_address()?) {
            PLAIN => "global",
            SHARED if names_shared => "shared",
            _ => return None,
        };
        let name = instruction.name();
        Some(line.replacen(&format!("{name}."), &format!("{name}.{space}."), 1))
    };
    entry
        .lines()
        .map(|line| rewrite(line).unwrap_or_else(|| line.to_owned()) + "\n")
        .collect()
}

#[cfg(test)]
mod tests {
    use super::name_spaces;

    /// Each row is a line, and the space that it should gain.
    fn check(rows: &[(&str, &str)]) {
        let start = "ld.param.b64 %rd1, [arguments];\ncvta.shared.u64 %rd2, team_scratch;\n";
        let lines: String = rows.iter().map(|(line, _)| format!("{line}\n")).collect();
        let named = name_spaces(&(start.to_owned() + &lines));
        for ((line, space), found) in rows.iter().zip(named.lines().skip(2)) {
            assert_eq!(found, line.replacen('.', &format!("{space}."), 1));
        }
        let uses_shared = rows.iter().any(|(_, space)| *space == ".shared");
        assert_eq!(named.contains("cvta.shared"), !uses_shared);
    }

    #[test]
    fn addresses_are_followed_through_sums_and_loops() {
        check(&[
            ("mov.b64 %rd3, %rd2;", ""),
            ("@%p1 ld.v2.b64 {%rd5, %rd6}, [%rd3+-16];", ".shared"),
            ("add.s64 %rd3, %rd5, %rd3;", ""),
            ("mad.wide.u32 %rd4, %r1, 8, %rd1;", ""),
            ("st.b64 [%rd4], %rd6;", ".global"),
            ("atom.add.u64 %rd7, [%rd3], %rd6;", ".shared"),
        ]);
    }

    #[test]
    fn a_choice_between_spaces_leaves_all_scratch_generic() {
        check(&[
            ("selp.b64 %rd3, %rd1, %rd2, %p1;", ""),
            ("ld.b64 %rd4, [%rd3];", ""),
            ("ld.b64 %rd5, [%rd2];", ""),
            ("ld.b64 %rd6, [%rd1];", ".global"),
        ]);
    }

    #[test]
    fn an_address_that_was_stored_may_come_back() {
        check(&[
            ("st.local.b64 [%SPL], %rd2;", ""),
            ("ld.local.b64 %rd3, [%SPL];", ""),
            ("ld.b64 %rd4, [%rd3];", ""),
            ("ld.b64 %rd5, [%rd1];", ".global"),
            ("ld.b64 %rd6, [%rd5];", ".global"),
        ]);
    }
}
