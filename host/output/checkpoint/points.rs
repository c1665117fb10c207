//! What boundaries remember on faces of nine points, for a scheme that takes four.

use eider_core::geometry::FaceRule;

use crate::fields::{KEYS_PER_FACE, Table, point_key};

/// The table, with rows for the smaller rule beside those of the larger. They are from the biquadratic through those.
pub fn with_fewer_points(table: Table) -> Table {
    let [from, to] = [6, 4].map(|order| FaceRule::new(4, order));
    let key_in_face = |rule: FaceRule, point| point_key(0, 0, rule.point_count(), point);
    let lagrange = |node: f64, at: f64| {
        let others = (0..3)
            .map(|other| from.point(other).u)
            .filter(|&other| other != node);
        others
            .map(|other| (at - other) / (node - other))
            .product::<f64>()
    };
    let mut found = Table {
        names: table.names.clone(),
        ..Table::default()
    };
    for (first, &key) in table.keys.iter().enumerate() {
        let face = key - key % KEYS_PER_FACE;
        let larger = (0..from.point_count()).map(|point| face + key_in_face(from, point));
        if larger.eq(table.keys[first..].iter().copied().take(from.point_count())) {
            for point in 0..to.point_count() {
                let term = |source: usize, column: usize| {
                    let (node, at) = (from.point(source), to.point(point));
                    lagrange(node.u, at.u)
                        * lagrange(node.v, at.v)
                        * table.row(first + source)[column]
                };
                let value = |column| {
                    (0..from.point_count())
                        .map(|source| term(source, column))
                        .sum::<f64>()
                };
                found.keys.push(face + key_in_face(to, point));
                found.values.extend((0..table.names.len()).map(value));
            }
        }
        found.keys.push(key);
        found.values.extend(table.row(first));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_biquadratic_is_kept() {
        let table = |order| {
            let rule = FaceRule::new(4, order);
            let points = 0..rule.point_count();
            let value = |point| {
                let at = rule.point(point);
                3.0 + at.u - 2.0 * at.v * at.v * (1.0 + at.u * at.u)
            };
            Table {
                names: vec!["pressure".into()],
                keys: points
                    .clone()
                    .map(|point| point_key(7, 2, rule.point_count(), point))
                    .collect(),
                values: points.map(value).collect(),
            }
        };
        let (found, [fewer, stored]) = (with_fewer_points(table(6)), [5, 6].map(table));
        assert_eq!(found.keys, [fewer.keys, stored.keys].concat());
        let exact = [fewer.values, stored.values].concat();
        assert!(
            found
                .values
                .iter()
                .zip(exact)
                .all(|(found, exact)| (found - exact).abs() < 1e-14)
        );
    }
}
