//! Splits the text of an expression into numbers, names and symbols.

use crate::error::{Error, Result};

const LONGEST_TEXT: usize = 65_536;
/// How many characters a message quotes on each side of a fault.
const CONTEXT: usize = 30;

/// Longer symbols stand before their prefixes.
const SYMBOLS: &[&str] = &[
    "<=", ">=", "==", "!=", "&&", "||", "<", ">", "!", "+", "-", "*", "/", "^", "(", ")", ",",
];

/// What people bring from other languages, and what to write in its place.
const FOREIGN: &[(&str, &str)] = &[
    ("**", "write powers with ^"),
    ("=", "compare with ==, <= or >="),
    ("&", "write && for \"and\""),
    ("|", "write || for \"or\", and abs(a) for a magnitude"),
    ("?", "write if(condition, a, b)"),
    ("%", "write a - b*floor(a/b) for a remainder"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Number(f64),
    Name,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// In bytes from the start of the expression.
    pub offset: usize,
}

/// The tokens of `source`, of which the last is `Kind::End`.
pub fn split(source: &str) -> Result<Vec<Token<'_>>> {
    if source.len() > LONGEST_TEXT {
        return Err(
            Error::input(format!("an expression is longer than {LONGEST_TEXT} bytes"))
                .help("name its parts in [define]"),
        );
    }
    let mut tokens = Vec::new();
    let mut rest = source.trim_start();
    while !rest.is_empty() {
        let token = token_at(source, source.len() - rest.len())?;
        rest = rest[token.text.len()..].trim_start();
        tokens.push(token);
    }
    tokens.push(Token {
        kind: Kind::End,
        text: "",
        offset: source.len(),
    });
    Ok(tokens)
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

/// An error that says where in `source` the problem lies, and quotes the text around it.
pub fn error_at(source: &str, offset: usize, problem: &str) -> Error {
    let before = source[..offset].chars().count();
    let skipped = before.saturating_sub(CONTEXT);
    let mut characters = source.chars().skip(skipped);
    let quoted: String = characters.by_ref().take(2 * CONTEXT).collect();
    let head = if skipped > 0 { "..." } else { "" };
    let tail = if characters.next().is_some() {
        "..."
    } else {
        ""
    };
    let excerpt = format!("{head}{quoted}{tail}");
    Error::input(format!(
        "{problem} at character {} of {excerpt:?}",
        before + 1
    ))
}

fn token_at(source: &str, offset: usize) -> Result<Token<'_>> {
    let rest = &source[offset..];
    let token = |kind, length| {
        Ok(Token {
            kind,
            text: &rest[..length],
            offset,
        })
    };
    if rest.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        let text = &rest[..number_length(rest)];
        return match crate::input::number(text) {
            Some(value) => token(Kind::Number(value), text.len()),
            None => Err(error_at(source, offset, "unreadable number")
                .help("write numbers like 2, 0.5 or 1e-3, below 1e308")),
        };
    }
    if let length @ 1.. = name_length(rest) {
        return token(Kind::Name, length);
    }
    let foreign = FOREIGN.iter().find(|(symbol, _)| rest.starts_with(symbol));
    let symbol = SYMBOLS.iter().find(|symbol| rest.starts_with(*symbol));
    match symbol {
        Some(symbol) if symbol.len() > foreign.map_or(0, |(other, _)| other.len()) => {
            token(Kind::Symbol, symbol.len())
        }
        _ => {
            let first = &rest[..rest.ceil_char_boundary(1)];
            let general = (
                first,
                "use + - * / ^, comparisons, && || ! and round brackets",
            );
            let (found, remedy) = foreign.unwrap_or(&general);
            Err(error_at(source, offset, &format!("unexpected {found:?}")).help(remedy))
        }
    }
}

fn prefix_length(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(belongs).len()
}

fn name_length(text: &str) -> usize {
    if text.starts_with(char::is_numeric) {
        return 0;
    }
    prefix_length(text, |letter| letter.is_alphanumeric() || letter == '_')
}

/// A `d` starts an exponent only if digits follow it, so `30deg` is a number and then a name.
fn number_length(text: &str) -> usize {
    let mantissa = prefix_length(text, |digit| digit.is_ascii_digit() || digit == '.');
    let Some(exponent) = text[mantissa..].strip_prefix(['e', 'E', 'd', 'D']) else {
        return mantissa;
    };
    let unsigned = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    match prefix_length(unsigned, |digit| digit.is_ascii_digit()) {
        0 => mantissa,
        digits => text.len() - unsigned.len() + digits,
    }
}
