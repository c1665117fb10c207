//! Numbers on the command line.

pub type Parsed = std::result::Result<f64, String>;

pub fn finite(text: &str) -> Parsed {
    text.trim()
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
        .ok_or_else(|| "give a plain number, in SI units".into())
}

pub fn within(text: &str, lowest: f64, highest: f64) -> Parsed {
    Some(finite(text)?)
        .filter(|value| (lowest..=highest).contains(value))
        .ok_or_else(|| format!("give a number from {lowest:e} to {highest:e}"))
}
