//! The expression language, and the names that `[define]` adds to it.

mod bounds;
mod compile;
mod cues;
mod parse;
mod term;
#[cfg(test)]
mod tests;
mod token;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::PI;
use std::rc::Rc;

use eider_core::expression::Operation;

use super::document::{Entry, Node, Value};
use crate::error::{Error, Result};
use crate::input::nearest;
use parse::Names;
use token::Token;

pub use bounds::{Interval, bounds};
pub use compile::compile;
pub use cues::Cue;
pub use term::Term;

const DEEPEST_DEFINITION: usize = 200;

const CONSTANTS: [(&str, f64); 4] = [
    ("pi", PI),
    ("deg", PI / 180.0),
    ("atm", 101_325.0),
    ("bar", 1e5),
];

const VARIABLES: [(&str, Operation); 4] = [
    ("x", Operation::X),
    ("y", Operation::Y),
    ("z", Operation::Z),
    ("t", Operation::Time),
];

/// Every name that an expression may use.
pub struct Scope {
    names: Names,
    mentioned: RefCell<BTreeSet<String>>,
}

impl Scope {
    /// The built-in names and those of `definitions`, which may refer to each other in any order.
    pub fn new(definitions: &[Entry]) -> Result<Self> {
        let constants = CONSTANTS.map(|(name, value)| (name.to_owned(), Term::constant(value)));
        let variables =
            VARIABLES.map(|(name, variable)| (name.to_owned(), Term::variable(variable)));
        let mut scope = Self {
            names: constants.into_iter().chain(variables).collect(),
            mentioned: RefCell::default(),
        };
        for Entry { key, node, .. } in definitions {
            if scope.names.contains_key(key) {
                let problem = format!("{key:?} is built in and cannot be defined");
                return Err(node.error(problem).help("choose another name"));
            }
            if !token::is_name(key) {
                return Err(node
                    .error(format!("{key:?} cannot be a name in expressions"))
                    .help("use letters, digits and _, and start with a letter"));
            }
        }
        let mut resolver = Resolver {
            definitions: definitions
                .iter()
                .map(|entry| (&*entry.key, &entry.node))
                .collect(),
            declared: definitions.iter().map(|entry| &*entry.key).collect(),
            path: Vec::new(),
        };
        for entry in definitions {
            resolver.define(&entry.key, &mut scope)?;
        }
        Ok(scope)
    }

    /// The number or expression that `node` holds. `key` names it in messages.
    pub fn term(&self, key: &str, node: &Node) -> Result<Rc<Term>> {
        self.term_offering(key, node, &[])
    }

    /// Refuses a name given by `--set` that nothing has used, which is most likely misspelt.
    /// A file may keep spare names.
    pub fn check_overrides_used(&self, definitions: &[Entry]) -> Result<()> {
        let mentioned = self.mentioned.borrow();
        let idle =
            |entry: &&Entry| entry.node.origin.is_override && !mentioned.contains(&entry.key);
        let Some(Entry { key, node, .. }) = definitions.iter().find(idle) else {
            return Ok(());
        };
        let keys = definitions.iter().map(|entry| &*entry.key);
        let others: Vec<&str> = keys.filter(|other| other != key).collect();
        let remedy = match nearest(key, &others) {
            Some(name) => format!("did you mean \"{name}\"?"),
            None => "use it in an expression, or remove it".to_owned(),
        };
        Err(node
            .error(format!("no expression uses define.{key}"))
            .help(remedy))
    }

    fn term_offering(&self, key: &str, node: &Node, declared: &[&str]) -> Result<Rc<Term>> {
        match &node.value {
            Value::Integer(value) => Ok(Term::constant(*value as f64)),
            Value::Float(value) => Ok(Term::constant(*value)),
            Value::Text(source) => {
                let tokens = tokens_of(node)?;
                let names = tokens
                    .iter()
                    .filter(|token| self.names.contains_key(token.text));
                self.mentioned
                    .borrow_mut()
                    .extend(names.map(|token| token.text.to_owned()));
                parse::parse(source, &tokens, &self.names, declared)
                    .map_err(|error| node.locate(error))
            }
            _ => Err(node
                .mismatch(key, "a number")
                .help("write a number, or an expression in quotes")),
        }
    }
}

fn tokens_of(node: &Node) -> Result<Vec<Token<'_>>> {
    match &node.value {
        Value::Text(source) => token::split(source).map_err(|error| node.locate(error)),
        _ => Ok(Vec::new()),
    }
}

/// Adds definitions to a scope, each after those that it uses.
struct Resolver<'a> {
    definitions: BTreeMap<&'a str, &'a Node>,
    declared: Vec<&'a str>,
    /// The names being defined, each waiting for the next.
    path: Vec<&'a str>,
}

impl<'a> Resolver<'a> {
    fn define(&mut self, name: &'a str, scope: &mut Scope) -> Result<()> {
        let node = match self.definitions.get(name) {
            Some(&node) if !scope.names.contains_key(name) => node,
            _ => return Ok(()),
        };
        self.check_path(name).map_err(|error| node.locate(error))?;
        self.path.push(name);
        // A name before a bracket is a function's, even if it is defined too.
        for pair in tokens_of(node)?
            .windows(2)
            .filter(|pair| pair[1].text != "(")
        {
            self.define(pair[0].text, scope)?;
        }
        self.path.pop();
        let term = scope.term_offering(&format!("define.{name}"), node, &self.declared)?;
        scope.names.insert(name.to_owned(), term);
        Ok(())
    }

    fn check_path(&self, name: &str) -> Result<()> {
        if let Some(start) = self.path.iter().position(|waiting| *waiting == name) {
            let cycle = self.path[start..].join(" -> ");
            return Err(
                Error::input(format!("definitions form a cycle: {cycle} -> {name}"))
                    .help("give one of them a value that does not use the others"),
            );
        }
        if self.path.len() == DEEPEST_DEFINITION {
            let problem =
                format!("definitions wait on each other more than {DEEPEST_DEFINITION} deep");
            return Err(Error::input(problem).help("define names before they are used"));
        }
        Ok(())
    }
}
