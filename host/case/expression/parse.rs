//! The grammar of expressions.

use std::collections::BTreeMap;
use std::rc::Rc;

use eider_core::expression::Operation;

use super::term::Term;
use super::token::{Kind, Token, error_at};
use crate::error::{Error, Result};
use crate::input::suggestion;

const DEEPEST_NESTING: usize = 200;

/// Name, operation and number of arguments.
pub const FUNCTIONS: &[(&str, Operation, usize)] = &[
    ("if", Operation::Select, 3),
    ("sin", Operation::Sin, 1),
    ("cos", Operation::Cos, 1),
    ("tan", Operation::Tan, 1),
    ("asin", Operation::Asin, 1),
    ("acos", Operation::Acos, 1),
    ("atan", Operation::Atan, 1),
    ("atan2", Operation::Atan2, 2),
    ("sinh", Operation::Sinh, 1),
    ("cosh", Operation::Cosh, 1),
    ("tanh", Operation::Tanh, 1),
    ("exp", Operation::Exp, 1),
    ("log", Operation::Log, 1),
    ("sqrt", Operation::Sqrt, 1),
    ("abs", Operation::Abs, 1),
    ("min", Operation::Min, 2),
    ("max", Operation::Max, 2),
    ("floor", Operation::Floor, 1),
];

/// From the loosest binding to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Precedence {
    Whole,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Sign,
    Power,
}

pub const OPERATORS: &[(&str, Operation, Precedence)] = &[
    ("||", Operation::Or, Precedence::Or),
    ("&&", Operation::And, Precedence::And),
    ("<", Operation::Less, Precedence::Comparison),
    ("<=", Operation::LessOrEqual, Precedence::Comparison),
    (">", Operation::Greater, Precedence::Comparison),
    (">=", Operation::GreaterOrEqual, Precedence::Comparison),
    ("==", Operation::Equal, Precedence::Comparison),
    ("!=", Operation::NotEqual, Precedence::Comparison),
    ("+", Operation::Add, Precedence::Sum),
    ("-", Operation::Subtract, Precedence::Sum),
    ("*", Operation::Multiply, Precedence::Product),
    ("/", Operation::Divide, Precedence::Product),
    ("^", Operation::Power, Precedence::Power),
];

pub type Names = BTreeMap<String, Rc<Term>>;

/// The term that `tokens`, which were split from `source`, spell. `declared` holds further names to
/// offer in place of an unknown one.
pub fn parse(source: &str, tokens: &[Token], names: &Names, declared: &[&str]) -> Result<Rc<Term>> {
    let mut parser = Parser {
        source,
        tokens,
        names,
        declared,
        nesting: 0,
    };
    let term = parser.expression(Precedence::Whole)?;
    let next = parser.tokens[0];
    let remedy = match (next.kind, next.text) {
        (Kind::End, _) => return Ok(term),
        (_, ",") => "write decimals with a point, and a list as [a, b] outside the quotes",
        (_, ")") => "remove it, or open a bracket before it",
        _ => "put an operator such as * between two values; numbers are in SI and take no unit",
    };
    Err(parser.expected("an operator").help(remedy))
}

struct Parser<'a> {
    source: &'a str,
    /// What is left to read. The final `Kind::End` is never taken.
    tokens: &'a [Token<'a>],
    names: &'a Names,
    declared: &'a [&'a str],
    nesting: usize,
}

impl Parser<'_> {
    /// Reads operands joined by operators that bind tighter than `context`.
    fn expression(&mut self, context: Precedence) -> Result<Rc<Term>> {
        if self.nesting == DEEPEST_NESTING {
            let problem = format!("nesting deeper than {DEEPEST_NESTING}");
            return Err(self
                .error(self.tokens[0], &problem)
                .help("name its parts in [define]"));
        }
        self.nesting += 1;
        let mut left = self.operand()?;
        let mut previous = Precedence::Whole;
        loop {
            let token = self.tokens[0];
            let operator = OPERATORS.iter().find(|(symbol, ..)| *symbol == token.text);
            let Some(&(_, operation, precedence)) = operator.filter(|found| found.2 > context)
            else {
                break;
            };
            if precedence == Precedence::Comparison && previous == precedence {
                return Err(self
                    .error(token, "chained comparison")
                    .help("write a < b && b < c"));
            }
            self.advance();
            // Reading an exponent as if it followed a sign makes `^` associate to the right.
            let right = self.expression(match precedence {
                Precedence::Power => Precedence::Sign,
                other => other,
            })?;
            left = Term::apply(operation, vec![left, right])?;
            previous = precedence;
        }
        self.nesting -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Rc<Term>> {
        let token = self.tokens[0];
        if let Kind::Number(value) = token.kind {
            self.advance();
            Ok(Term::constant(value))
        } else if token.kind == Kind::Name {
            self.advance();
            if self.take("(") {
                self.call(token)
            } else {
                self.name(token)
            }
        } else if self.take("(") {
            let term = self.expression(Precedence::Whole)?;
            self.close()?;
            Ok(term)
        } else if self.take("+") {
            self.expression(Precedence::Sign)
        } else if self.take("-") {
            Term::apply(Operation::Negate, vec![self.expression(Precedence::Sign)?])
        } else if self.take("!") {
            Term::apply(Operation::Not, vec![self.expression(Precedence::Sign)?])
        } else {
            Err(self
                .expected("a value")
                .help("put a number, a name or a bracket here"))
        }
    }

    fn name(&self, token: Token) -> Result<Rc<Term>> {
        let name = token.text;
        if let Some(term) = self.names.get(name) {
            return Ok(term.clone());
        }
        let remedy = if FUNCTIONS.iter().any(|function| function.0 == name) {
            format!("it is a function: write {name}(...)")
        } else {
            let mut valid: Vec<&str> = self.names.keys().map(String::as_str).collect();
            valid.extend(
                self.declared
                    .iter()
                    .filter(|name| !self.names.contains_key(**name)),
            );
            format!("add it to [define], or {}", suggestion(name, &valid))
        };
        Err(self
            .error(token, &format!("unknown name {name:?}"))
            .help(remedy))
    }

    fn call(&mut self, token: Token) -> Result<Rc<Term>> {
        let name = token.text;
        let Some(&(_, operation, wanted)) = FUNCTIONS.iter().find(|found| found.0 == name) else {
            let remedy = if self.names.contains_key(name) {
                format!("to multiply, write {name}*(...)")
            } else {
                let valid: Vec<&str> = FUNCTIONS.iter().map(|function| function.0).collect();
                suggestion(name, &valid)
            };
            return Err(self
                .error(token, &format!("unknown function {name:?}"))
                .help(remedy));
        };
        let mut arguments = vec![self.expression(Precedence::Whole)?];
        while self.take(",") {
            arguments.push(self.expression(Precedence::Whole)?);
        }
        self.close()?;
        if arguments.len() != wanted {
            let problem = format!("wrong number of arguments for {name}");
            let remedy = format!("write {name}({})", ["a", "b", "c"][..wanted].join(", "));
            return Err(self.error(token, &problem).help(remedy));
        }
        Term::apply(operation, arguments)
    }

    fn close(&mut self) -> Result<()> {
        if self.take(")") {
            return Ok(());
        }
        Err(self
            .expected("\")\"")
            .help("close the bracket, or put an operator here"))
    }

    fn take(&mut self, symbol: &str) -> bool {
        let found = self.tokens[0].text == symbol;
        if found {
            self.advance();
        }
        found
    }

    fn advance(&mut self) {
        self.tokens = &self.tokens[1..];
    }

    fn expected(&self, wanted: &str) -> Error {
        let token = self.tokens[0];
        let found = match token.kind {
            Kind::End => "the end".to_owned(),
            _ => format!("{:?}", token.text),
        };
        self.error(token, &format!("expected {wanted} but found {found}"))
    }

    fn error(&self, token: Token, problem: &str) -> Error {
        error_at(self.source, token.offset, problem)
    }
}
