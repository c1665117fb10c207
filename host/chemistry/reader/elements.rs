//! A phase's elements and their atomic weights.

use super::files::Files;
use super::yaml::Node;
use crate::error::Result;

/// IUPAC's standard atomic weights, as Cantera 3.2 has them, then two isotopes and the electron.
#[rustfmt::skip]
const WEIGHTS: [(&str, f64); 87] = [
    ("H", 1.008), ("He", 4.002602), ("Li", 6.94), ("Be", 9.0121831), ("B", 10.81), ("C", 12.011),
    ("N", 14.007), ("O", 15.999), ("F", 18.998403163), ("Ne", 20.1797), ("Na", 22.98976928), ("Mg", 24.305),
    ("Al", 26.9815384), ("Si", 28.085), ("P", 30.973761998), ("S", 32.06), ("Cl", 35.45), ("Ar", 39.95),
    ("K", 39.0983), ("Ca", 40.078), ("Sc", 44.955908), ("Ti", 47.867), ("V", 50.9415), ("Cr", 51.9961),
    ("Mn", 54.938043), ("Fe", 55.845), ("Co", 58.933194), ("Ni", 58.6934), ("Cu", 63.546), ("Zn", 65.38),
    ("Ga", 69.723), ("Ge", 72.63), ("As", 74.921595), ("Se", 78.971), ("Br", 79.904), ("Kr", 83.798),
    ("Rb", 85.4678), ("Sr", 87.62), ("Y", 88.90584), ("Zr", 91.224), ("Nb", 92.90637), ("Mo", 95.95),
    ("Ru", 101.07), ("Rh", 102.90549), ("Pd", 106.42), ("Ag", 107.8682), ("Cd", 112.414), ("In", 114.818),
    ("Sn", 118.71), ("Sb", 121.76), ("Te", 127.6), ("I", 126.90447), ("Xe", 131.293), ("Cs", 132.90545196),
    ("Ba", 137.327), ("La", 138.90547), ("Ce", 140.116), ("Pr", 140.90766), ("Nd", 144.242), ("Sm", 150.36),
    ("Eu", 151.964), ("Gd", 157.25), ("Tb", 158.925354), ("Dy", 162.5), ("Ho", 164.930328), ("Er", 167.259),
    ("Tm", 168.934218), ("Yb", 173.045), ("Lu", 174.9668), ("Hf", 178.49), ("Ta", 180.94788), ("W", 183.84),
    ("Re", 186.207), ("Os", 190.23), ("Ir", 192.217), ("Pt", 195.084), ("Au", 196.96657), ("Hg", 200.592),
    ("Tl", 204.38), ("Pb", 207.2), ("Bi", 208.9804), ("Th", 232.0377), ("Pa", 231.03588), ("U", 238.02891),
    ("D", 2.0141017781), ("Tr", 3.016049282), ("E", 0.0005485799088728283),
];

pub struct Elements {
    /// Each symbol, with its weight.
    pub listed: Vec<(String, f64)>,
    /// The file's own `elements`, if the phase lists none and so takes those that its species use.
    open: Option<Vec<Node>>,
}

impl Elements {
    pub fn read(phase: &Node, files: &mut Files) -> Result<Self> {
        let local = files.optional_section("elements")?;
        let Some(list) = phase.get("elements") else {
            return Ok(Self {
                listed: Vec::new(),
                open: Some(local),
            });
        };
        let mut elements = Self {
            listed: Vec::new(),
            open: None,
        };
        for item in list.list()? {
            if !item.is_map() {
                elements.add(item, &local)?;
                continue;
            }
            for (source, symbols) in item.entries()? {
                let section = if source.text()? == "default" {
                    Vec::new()
                } else {
                    files.section(source, source.text()?)?.entries
                };
                for symbol in symbols.list()? {
                    elements.add(symbol, &section)?;
                }
            }
        }
        Ok(elements)
    }

    /// The number of an element, if the phase has it.
    pub fn find(&mut self, symbol: &Node) -> Result<Option<usize>> {
        match (self.position(symbol.text()?), self.open.clone()) {
            (None, Some(local)) => self.add(symbol, &local).map(Some),
            (found, _) => Ok(found),
        }
    }

    fn position(&self, symbol: &str) -> Option<usize> {
        self.listed
            .iter()
            .position(|(known, _)| known.eq_ignore_ascii_case(symbol))
    }

    fn add(&mut self, symbol: &Node, defined: &[Node]) -> Result<usize> {
        let text = symbol.text()?;
        if let Some(index) = self.position(text) {
            return Ok(index);
        }
        let is_it = |entry: &&Node| entry.get("symbol").and_then(Node::as_text) == Some(text);
        let weight = if let Some(entry) = defined.iter().find(is_it) {
            entry.expect_keys(
                "an element",
                &["symbol", "atomic-weight", "atomic-number", "entropy298"],
            )?;
            entry.require("atomic-weight")?.at_least_zero()?
        } else {
            let known = WEIGHTS
                .iter()
                .find(|(known, _)| known.eq_ignore_ascii_case(text));
            let unknown = || {
                symbol
                    .error(format!("the element {symbol} is not known"))
                    .help("give its `symbol` and `atomic-weight` in a section named `elements`")
            };
            known.ok_or_else(unknown)?.1
        };
        self.listed.push((text.into(), weight));
        Ok(self.listed.len() - 1)
    }
}
