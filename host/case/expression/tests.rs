//! The meaning of expressions, their errors and their limits.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::parse::{FUNCTIONS, OPERATORS};
use super::*;
use crate::case::Expression;

const POSITION: [f64; 3] = [3.0, -2.0, 0.5];
const TIME: f64 = 7.0;

fn build(definitions: &str, source: &str) -> Result<Expression> {
    let document = Node::parse(definitions, "define.toml")?;
    let node = document.origin.holding(source.into());
    compile(&*Scope::new(document.entries())?.term("key", &node)?)
}

/// `expected` is the value at `POSITION` and `TIME`, or a part of the error.
#[track_caller]
fn check(definitions: &str, source: &str, expected: std::result::Result<f64, &str>) {
    let outcome = build(definitions, source).map(|built| built.evaluate(POSITION, TIME));
    match (outcome, expected) {
        (Ok(value), Ok(wanted)) => {
            assert!(
                (value - wanted).abs() <= 1e-15 * wanted.abs(),
                "{source} = {value}, not {wanted}"
            )
        }
        (Err(error), Err(part)) => assert!(error.to_string().contains(part), "{source}: {error}"),
        (outcome, _) => panic!("{source} gave {outcome:?}, not {expected:?}"),
    }
}

fn joined(
    range: std::ops::Range<usize>,
    separator: &str,
    item: impl Fn(usize) -> String,
) -> String {
    range.map(item).collect::<Vec<_>>().join(separator)
}

#[test]
fn values() {
    for (source, value) in [
        ("1/6", 1.0 / 6.0),
        ("1 + 2*x - y/4", 7.5),
        ("x - y - z", 4.5),
        ("t/x/z", 14.0 / 3.0),
        ("-x^2", -9.0),
        ("y^3", -8.0),
        ("2^x^2", 512.0),
        ("2^-1", 0.5),
        ("2^-x*4", 0.5),
        ("y^17", -131_072.0),
        ("4^z", 2.0),
        ("0^0", 1.0),
        ("x*-y + +1 - -1", 8.0),
        ("1e-3 + .5 + 1. + 1d-3 + 2.D+1 + 1E2", 121.502),
        ("\tx\r\n+ 1 ", 4.0),
        ("180*deg/pi + atm - bar", 1326.0),
        ("(x < 3) + 2*(x <= 3) + 4*(x > 3) + 8*(x >= 3)", 10.0),
        ("(x == 3) + 2*(x != 3) + 4*!x + 8*!0", 9.0),
        ("x > 0 || y > 0 && z > 1", 1.0),
        ("x + 1 > 3 && y", 1.0),
        ("if(y > 0, sqrt(y), 4) + if(y, 1, log(y))", 5.0),
        (
            "sin(z) + 2*cos(z) + 4*tan(z)",
            0.5_f64.sin() + 2.0 * 0.5_f64.cos() + 4.0 * 0.5_f64.tan(),
        ),
        (
            "sinh(z) + 2*cosh(z) + 4*tanh(z)",
            0.5_f64.sinh() + 2.0 * 0.5_f64.cosh() + 4.0 * 0.5_f64.tanh(),
        ),
        ("(asin(z) + 2*acos(z) + 4*atan(2*z))/deg", 330.0),
        ("atan2(z, -z)/deg", 135.0),
        ("exp(z)*log(x)", 0.5_f64.exp() * 3.0_f64.ln()),
        ("sqrt(x + 1) + abs(y) + floor(-z)", 3.0),
        ("min(x, y) + 10*max(x, y)", 28.0),
    ] {
        check("", source, Ok(value));
    }
}

#[test]
fn errors() {
    for (source, part) in [
        ("", "expected a value but found the end at character 1"),
        ("1 + * 2", "found \"*\" at character 5 of \"1 + * 2\""),
        ("(1 + 2", "expected \")\""),
        ("1 + 2)", "open a bracket"),
        ("30deg", "put an operator such as *"),
        ("1,5", "write decimals with a point"),
        ("1.2.3", "unreadable number"),
        ("1e999", "unreadable number"),
        ("x**2", "write powers with ^"),
        ("x = 2", "compare with =="),
        ("ρ × 2", "unexpected \"×\" at character 3"),
        ("0 < x < 1", "write a < b && b < c"),
        ("2*PI", "did you mean \"pi\"?"),
        ("sqr(2)", "did you mean \"sqrt\"?"),
        ("温度", "use one of: atm, bar"),
        ("sin", "write sin(...)"),
        ("x(2)", "write x*(...)"),
        ("if(x, 1)", "write if(a, b, c)"),
    ] {
        check("", source, Err(part));
    }
}

#[test]
fn definitions() {
    for (definitions, source, expected) in [
        ("a = 'b*b + c'\nb = 'c + x'\nc = 2", "a - b", Ok(22.0)),
        ("max = 'max(x, y)'", "max(max, 1)", Ok(3.0)),
        (
            "a = 'b'\nb = '1 + c'\nc = 'b'",
            "1",
            Err("cycle: b -> c -> b\n  --> define.toml:2"),
        ),
        ("a = 'sped'\nspeed = 1", "1", Err("did you mean \"speed\"?")),
        ("pi = 3", "1", Err("\"pi\" is built in")),
        ("a-b = 3", "1", Err("cannot be a name")),
        ("a = [1]", "1", Err("define.a must be a number")),
    ] {
        check(definitions, source, expected);
    }
}

#[test]
fn limits() {
    let chain = |length| {
        joined(0..length, "\n", |n| {
            format!("a{n} = '(a{0} + a{0})/2'", n + 1)
        }) + &format!("\na{length} = 'x'")
    };
    let many = joined(0..40, "\n", |n| format!("a{n} = 'x + {n}'"));
    let sum = joined(0..40, "+", |n| format!("a{n}"));
    let ladder = joined(0..100, "", |n| format!("if(t < {n}, {n}, ")) + "0" + &")".repeat(100);
    let row = format!("({})", joined(0..1000, "+", |_| "x".into()));
    for (definitions, source, expected) in [
        (chain(150), "a0".to_owned(), Ok(3.0)),
        (chain(300), "a0".to_owned(), Err("more than 200 deep")),
        (many.clone(), sum.clone(), Ok(900.0)),
        (many, format!("({sum})*({sum})"), Err("more than 32 values")),
        (String::new(), ladder, Ok(8.0)),
        (String::new(), "x+".repeat(2000) + "x", Ok(6003.0)),
        (
            String::new(),
            "x+".repeat(2001) + "x",
            Err("more than 2000 operations"),
        ),
        (
            String::new(),
            vec![row; 11].join("+"),
            Err("more than 20000 instructions"),
        ),
        (
            String::new(),
            "(".repeat(5000),
            Err("nesting deeper than 200"),
        ),
        (
            String::new(),
            "-".repeat(5000),
            Err("nesting deeper than 200"),
        ),
        (
            String::new(),
            "1+".repeat(40_000),
            Err("longer than 65536 bytes"),
        ),
    ] {
        check(&definitions, &source, expected);
    }
}

#[test]
fn folding_leaves_one_instruction() {
    for source in ["2*sin(30*deg)^2", "if(2 > 1, 0.5, t)"] {
        let built = build("", source).unwrap();
        assert_eq!(
            (built.instructions.len(), built.depends_on_time),
            (1, false)
        );
    }
}

/// A random tree over `leaves`, as its text and the value found by applying each operation directly.
fn tree(leaves: Vec<(String, f64)>) -> impl Strategy<Value = (String, f64)> + Clone {
    let apply = |operation: Operation, operands| operation.apply(operands, POSITION, TIME);
    let number = (0.0..4.0).prop_map(|value: f64| (format!("{value:e}"), value));
    prop_oneof![1 => number, 3 => select(leaves)].prop_recursive(5, 48, 3, move |inner| {
        let operands = [inner.clone(), inner.clone(), inner];
        let call = (select(FUNCTIONS), operands.clone()).prop_map(
            move |((name, operation, count), operands)| {
                let arguments = joined(0..count, ", ", |index| operands[index].0.clone());
                (
                    format!("{name}({arguments})"),
                    apply(operation, operands.map(|operand| operand.1)),
                )
            },
        );
        let infix =
            (select(OPERATORS), operands).prop_map(move |((symbol, operation, _), [a, b, _])| {
                (
                    format!("({} {symbol} {})", a.0, b.0),
                    apply(operation, [a.1, b.1, 0.0]),
                )
            });
        prop_oneof![call, infix]
    })
}

/// The text of a definition of `shared`, and a tree that uses it.
fn tree_with_shared_part() -> impl Strategy<Value = (String, (String, f64))> {
    let variables = VARIABLES
        .map(|(name, variable)| (name.to_owned(), variable.apply([0.0; 3], POSITION, TIME)));
    tree(variables.to_vec()).prop_flat_map(move |(text, value)| {
        let leaves = [variables.to_vec(), vec![("shared".to_owned(), value); 4]].concat();
        (Just(format!("shared = '{text}'")), tree(leaves))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(1000) })]

    #[test]
    fn compiling_changes_no_bit((definition, (source, direct)) in tree_with_shared_part()) {
        let value = build(&definition, &source).unwrap().evaluate(POSITION, TIME);
        prop_assert!(value.to_bits() == direct.to_bits() || value.is_nan() && direct.is_nan());
    }

    #[test]
    fn bounds_hold_the_value_of_every_operation(reaches in [[0.0..5.0, 0.0..5.0], [0.0..5.0, 0.0..5.0], [0.0..2.0, 0.0..2.0]]) {
        let corner = |side: usize, sign: f64| [0, 1, 2].map(|axis| POSITION[axis] + sign * reaches[axis][side]);
        let (corners, leaves) = ([corner(0, -1.0), corner(1, 1.0)], ["x", "y", "z", "3", "(-2)"]);
        for (a, b) in leaves[..3].iter().flat_map(|a| leaves.map(|b| (*a, b))) {
            let calls = FUNCTIONS.iter().map(|&(name, _, count)| format!("{name}({})", [a, b, "z"][..count].join(", ")));
            for source in calls.chain(OPERATORS.iter().map(|(symbol, ..)| format!("{a} {symbol} {b}"))) {
                let built = build("", &source).unwrap();
                let ([low, high], value) = (bounds(&built.instructions, corners, [TIME - 0.5, TIME]), built.evaluate(POSITION, TIME));
                prop_assert!(value.is_nan() || (low..=high).contains(&value), "{source} = {value}, not in {low} to {high}");
            }
        }
    }

    #[test]
    fn any_text_compiles_or_is_refused_with_its_position(source in "([-+*/^()<>=!&|,.de1xρ× ]|if\\(|sin\\(){0,12}") {
        if let Err(error) = build("", &source) {
            prop_assert!(error.to_string().contains(" at character "), "{error}");
        }
    }
}
