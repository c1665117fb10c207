//! A reaction's equation, such as `2 OH (+M) <=> H2O2 (+M)`.

use super::yaml::Node;
use crate::error::Result;

const MOST_TERMS: usize = 100;

pub struct Equation<'a> {
    /// The reactants, then the products, by name.
    pub sides: [Vec<(&'a str, f64)>; 2],
    pub is_reversible: bool,
    pub third_body: ThirdBody<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ThirdBody<'a> {
    None,
    /// `+ M`.
    Any,
    /// `(+M)`, or `(+NAME)`.
    Bracketed(&'a str),
}

pub fn parse(node: &Node) -> Result<Equation<'_>> {
    let fault = |problem: &str| {
        node.error(format!("the equation {node} {problem}"))
            .help("write it like `2 OH + M <=> H2O2 + M`, with every space")
    };
    let words: Vec<_> = node.text()?.split_whitespace().collect();
    let is_arrow = |word: &&str| matches!(*word, "<=>" | "=" | "=>");
    let [left, right] = words.split(is_arrow).collect::<Vec<_>>()[..] else {
        return Err(fault("must have one <=>, = or =>"));
    };
    let ((reactants, third_body), (products, other)) =
        (side(left).map_err(fault)?, side(right).map_err(fault)?);
    if third_body != other {
        return Err(fault("must have the same third body on both sides"));
    }
    // A lumped step may take back some of a species that it does not depend on.
    let is_reversible = words[left.len()] != "=>";
    let mut with_orders = reactants
        .iter()
        .chain(products.iter().filter(|_| is_reversible));
    if with_orders.any(|&(_, amount)| amount < 0.0) {
        return Err(fault(
            "has a negative coefficient, which only a product of => may have",
        ));
    }
    Ok(Equation {
        sides: [reactants, products],
        is_reversible,
        third_body,
    })
}

type Side<'a> = (Vec<(&'a str, f64)>, ThirdBody<'a>);

fn side<'a>(words: &[&'a str]) -> std::result::Result<Side<'a>, &'static str> {
    let (words, mut third_body) = match words {
        [rest @ .., "(+", last] if last.ends_with(')') => {
            (rest, ThirdBody::Bracketed(&last[..last.len() - 1]))
        }
        [rest @ .., last] if last.starts_with("(+") && last.ends_with(')') => {
            (rest, ThirdBody::Bracketed(&last[2..last.len() - 1]))
        }
        _ => (words, ThirdBody::None),
    };
    let mut terms = Vec::new();
    for term in words.split(|word| *word == "+") {
        match *term {
            ["M"] if third_body == ThirdBody::None => third_body = ThirdBody::Any,
            ["M"] => return Err("has two third bodies on one side"),
            [name] => terms.push((name, 1.0)),
            [amount, name] => {
                let amount = crate::input::number(amount).filter(|amount| amount.abs() <= 1e6);
                terms.push((
                    name,
                    amount.ok_or("has a term whose coefficient is not a number")?,
                ));
            }
            _ => return Err("has a term that is not a species with an optional coefficient"),
        }
    }
    match terms.len() {
        0 => Err("has a side with no species"),
        1..=MOST_TERMS => Ok((terms, third_body)),
        _ => Err("has too many terms"),
    }
}
