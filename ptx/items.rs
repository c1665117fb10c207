//! Takes a PTX module apart into its entries and what they need.

/// A declaration or definition at the top level of the PTX.
pub struct Item<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

/// The header, and the items after it. Each begins with a directive at the start of a line.
pub fn parse(ptx: &str) -> (&str, Vec<Item<'_>>) {
    let directives = [
        "\n.visible ",
        "\n.func ",
        "\n.global ",
        "\n.const ",
        "\n.extern ",
        "\n.weak ",
    ];
    let mut starts: Vec<_> = directives
        .iter()
        .flat_map(|directive| ptx.match_indices(directive))
        .map(|(start, _)| start)
        .collect();
    starts.push(ptx.len());
    starts.sort_unstable();
    let item = |ends: &[usize]| {
        let text = &ptx[ends[0]..ends[1]];
        let first_line = text.trim_start().lines().next().unwrap_or_default();
        let up_to_name = first_line
            .trim_end_matches('(')
            .split(['[', '='])
            .next()
            .unwrap_or_default();
        // A function's result is declared before its name, and may hold a bracket.
        let is_function = first_line.contains(".func ");
        let name = if is_function { first_line } else { up_to_name }
            .split_whitespace()
            .last()
            .unwrap_or_default();
        Item {
            name: name.trim_end_matches(['(', ')', ';']),
            text,
        }
    };
    (&ptx[..starts[0]], starts.windows(2).map(item).collect())
}

/// The items that an entry needs, in their first order.
pub fn needed_by<'a>(entry: &str, items: &[Item<'a>]) -> String {
    let (mut needed, mut unread) = (vec![false; items.len()], vec![entry]);
    while let Some(text) = unread.pop() {
        for (item, needed) in items.iter().zip(&mut needed) {
            if !*needed && text.contains(item.name) {
                *needed = true;
                unread.push(item.text);
            }
        }
    }
    items
        .iter()
        .zip(needed)
        .filter(|(_, needed)| *needed)
        .map(|(item, _)| item.text)
        .collect()
}
