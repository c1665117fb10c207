//! Bounds an expression over a box of positions and a span of time, by interval arithmetic.

use eider_core::expression::{Instruction, Operation, SLOTS};
use eider_core::math::Vector;

/// The least and the greatest.
pub type Interval = [f64; 2];

const ANY: Interval = [f64::NEG_INFINITY, f64::INFINITY];

/// It holds every value that is a number between two corners, to within rounding. It may hold many more.
pub fn bounds(program: &[Instruction], corners: [Vector; 2], times: Interval) -> Interval {
    let (mut slots, mut result) = ([[0.0; 2]; SLOTS], ANY);
    for instruction in program {
        let (operation, operands, target) = instruction.parts();
        result = match instruction.as_constant() {
            Some(value) => [value; 2],
            None => {
                let operands = operands.map(|slot| slots[usize::from(slot)]);
                apply(operation, operands, corners, times)
            }
        };
        slots[usize::from(target)] = result;
    }
    result
}

fn apply(
    operation: Operation,
    [a, b, c]: [Interval; 3],
    corners: [Vector; 2],
    times: Interval,
) -> Interval {
    let at = |operands| operation.apply(operands, corners[0], times[0]);
    let (has_zero, is_one) = (
        |[low, high]: Interval| low <= 0.0 && high >= 0.0,
        |[low, high]: Interval| low == high,
    );
    match operation {
        Operation::X | Operation::Y | Operation::Z => {
            corners.map(|corner| operation.apply([0.0; 3], corner, times[0]))
        }
        Operation::Time => times,
        Operation::Sin | Operation::Cos => {
            let (middle, reach) = (at([0.5 * (a[0] + a[1]); 3]), 0.5 * (a[1] - a[0]));
            [(middle - reach).max(-1.0), (middle + reach).min(1.0)]
        }
        Operation::Equal | Operation::NotEqual
            if a[0] <= b[1] && b[0] <= a[1] && !(is_one(a) && is_one(b)) =>
        {
            [0.0, 1.0]
        }
        Operation::Tan | Operation::Asin | Operation::Acos if !is_one(a) => ANY,
        Operation::Atan2 if has_zero(a) && b[0] <= 0.0 => {
            [-std::f64::consts::PI, std::f64::consts::PI]
        }
        Operation::Divide if has_zero(b) => ANY,
        Operation::Power if a[0] <= 0.0 && !(is_one(b) && (b[0] >= 0.0 || a[1] < 0.0)) => ANY,
        // On each side of zero, the rest only rise or only fall with each operand.
        _ => {
            let turns = |[low, high]: Interval| [low, high, 0.0_f64.max(low).min(high)];
            let pairs = turns(a).into_iter().flat_map(|a| turns(b).map(|b| (a, b)));
            let values = pairs.flat_map(|(a, b)| c.map(|c| at([a, b, c])));
            let [low, high] = values.fold([f64::NAN; 2], |[low, high], value| {
                [value.min(low), value.max(high)]
            });
            if low.is_nan() { ANY } else { [low, high] }
        }
    }
}
