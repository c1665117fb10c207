//! Advice for a name that is not known.

/// Comparing costs the product of two lengths, and nobody mistypes a name this long.
const LONGEST_COMPARED: usize = 64;
const MOST_LISTED: usize = 24;

/// The valid name that `given` is most likely a slip for, if one is close.
pub fn nearest<'a>(given: &str, valid: &[&'a str]) -> Option<&'a str> {
    let given = given.to_lowercase();
    let length = given.chars().count();
    if length > LONGEST_COMPARED {
        return None;
    }
    let tolerance = length.div_ceil(3).min(length.saturating_sub(1));
    let distance = |name: &'a str| {
        let lower = name.to_lowercase();
        let edits = strsim::osa_distance(&given, &lower);
        let share_a_stem = length.min(lower.chars().count()) >= 3
            && (lower.starts_with(&given) || given.starts_with(&lower));
        (edits <= tolerance || share_a_stem).then_some((edits, name))
    };
    let closest = valid
        .iter()
        .copied()
        .filter(|name| name.len() <= 4 * LONGEST_COMPARED)
        .filter_map(distance)
        .min();
    closest.map(|(_, name)| name)
}

/// Offers the nearest valid name, or lists them if none is close.
pub fn suggestion(given: &str, valid: &[&str]) -> String {
    if let Some(name) = nearest(given, valid) {
        return format!("did you mean \"{name}\"?");
    }
    let listed = valid[..valid.len().min(MOST_LISTED)].join(", ");
    let more = if valid.len() > MOST_LISTED {
        ", ..."
    } else {
        ""
    };
    format!("use one of: {listed}{more}")
}
