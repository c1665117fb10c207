//! Numbers as spreadsheets of any country write them.

/// What may stand between thousands, besides a point or a comma.
const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// An item with at most one mark, and whether the item alone shows that to be its decimal mark.
fn ungrouped(item: &str) -> (String, bool) {
    let item = item.replace('−', "-");
    for spacer in SPACERS.into_iter().chain([',', '.']) {
        let whole_end = item
            .rfind(['.', ','])
            .filter(|&at| !item[at..].starts_with(spacer));
        let (whole, fraction) = item.split_at(whole_end.unwrap_or(item.len()));
        let groups = whole.split(spacer).count();
        let is_evident = SPACERS.contains(&spacer) || groups > 2 || !fraction.is_empty();
        if is_evident && is_in_thousands(whole, spacer) {
            return (whole.replace(spacer, "") + fraction, true);
        }
    }
    let is_clear = !(is_in_thousands(&item, ',') || is_in_thousands(&item, '.'));
    (item, is_clear)
}

fn is_in_thousands(text: &str, spacer: char) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let Some((first, rest)) = text.trim_start_matches(['+', '-']).split_once(spacer) else {
        return false;
    };
    (1..=3).contains(&first.len())
        && is_digits(first)
        && !first.starts_with('0')
        && rest
            .split(spacer)
            .all(|group| group.len() == 3 && is_digits(group))
}

/// A comma counts as a decimal mark. [`Marks`] tells whether that is right.
pub fn parse(item: &str) -> Option<f64> {
    item.parse()
        .ok()
        .or_else(|| crate::input::number(&ungrouped(item).0.replace(',', ".")))
}

pub fn is_number(item: &str) -> bool {
    parse(item).is_some()
}

/// The decimal marks that a file has shown.
#[derive(Default)]
pub struct Marks {
    has_points: bool,
    has_clear_commas: bool,
    /// The line and the text of the first number whose comma may stand between thousands.
    doubtful: Option<(usize, String)>,
}

impl Marks {
    pub fn note(&mut self, line: usize, item: &str) {
        if item.parse::<f64>().is_ok() {
            self.has_points |= item.contains('.');
        } else if is_number(item) {
            let (text, is_clear) = ungrouped(item);
            self.has_points |= text.contains('.');
            self.has_clear_commas |= is_clear && text.contains(',');
            if !is_clear {
                self.doubtful.get_or_insert((line, item.into()));
            }
        }
    }

    pub fn are_mixed(&self) -> bool {
        self.has_points && (self.has_clear_commas || self.doubtful.is_some())
    }

    /// A number that may be a thousand times larger than it is read.
    pub fn doubt(self) -> Option<(usize, String)> {
        self.doubtful.filter(|_| !self.has_clear_commas)
    }
}
