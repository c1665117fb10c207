//! Averages the means over time along some axes too. All here is collective.

use std::collections::BTreeMap;

use super::samples::to_leader;
use crate::case::AXES;
use crate::error::Result;
use crate::fields::{CellData, MEANS, Readout, STRESSES};
use crate::mesh::{Bounds, Mesh};
use crate::ranks::World;

/// A centroid is rounded to this share of its cell's height, itself rounded down to a power of two.
const GRAIN: f64 = 1.0 / 16.0;
/// A layer takes the centroids up to this many such heights above its first.
const THICKNESS: f64 = 0.75;

/// The layers of cells that share their coordinates along the remaining axes. On an irregular mesh they are bins about a cell high.
pub struct Layers {
    remaining: Vec<usize>,
    /// Each owned cell's, along each of those.
    of_cells: Vec<[u64; 2]>,
}

impl Layers {
    pub fn new(mesh: &Mesh, over: &[usize], world: &World) -> Result<Self> {
        let remaining: Vec<_> = (0..mesh.dimension)
            .filter(|axis| !over.contains(axis))
            .collect();
        let mut of_cells = vec![[0; 2]; mesh.owned];
        for (place, &axis) in remaining.iter().enumerate() {
            let rounded = |cell: usize| {
                let bounds = Bounds::new(
                    mesh.cells
                        .corners(cell)
                        .iter()
                        .map(|&node| mesh.nodes[node as usize]),
                );
                // The margin keeps round-off from deciding for a height that is a power of two.
                let height = libm::scalbn(
                    1.0,
                    libm::ilogb(1.01 * (bounds.upper[axis] - bounds.lower[axis])),
                );
                [
                    (mesh.centroids[cell][axis] / (GRAIN * height)).round() * (GRAIN * height),
                    height,
                ]
            };
            let own: Vec<_> = (0..mesh.owned).map(rounded).collect();
            let all = distinct(to_leader(world, distinct(own.clone()).into_iter())?);
            let (mut starts, mut end) = (Vec::new(), f64::MIN);
            for [centre, height] in all {
                if centre >= end {
                    starts.push(centre);
                    end = centre + THICKNESS * height;
                }
            }
            let starts = world.broadcast(0, starts)?;
            for (layers, [centre, _]) in of_cells.iter_mut().zip(own) {
                layers[place] = starts.partition_point(|&start| start <= centre) as u64;
            }
        }
        Ok(Self {
            remaining,
            of_cells,
        })
    }

    /// The remaining coordinates, and then the means with these names. Only the leader's have values.
    pub fn profile(
        &self,
        mesh: &Mesh,
        names: &[String],
        cells: &Readout,
        world: &World,
    ) -> Result<Vec<CellData>> {
        let coordinate = |&axis: &usize| {
            CellData::numbers(
                AXES[axis],
                mesh.centroids[..mesh.owned]
                    .iter()
                    .map(|centroid| centroid[axis]),
            )
        };
        let mut fields: Vec<_> = self.remaining.iter().map(coordinate).collect();
        fields.extend(names.iter().map(|name| cells.named(name)));
        // A layer is summed by one rank, in the order of its cells' global ids.
        let mut outgoing = vec![Vec::new(); world.size()];
        for (cell, &[one, other]) in self.of_cells.iter().enumerate() {
            let words = &mut outgoing[(one + other) as usize % world.size()];
            words.extend([
                other as f64,
                one as f64,
                mesh.global_ids[cell] as f64,
                cells.volumes[cell],
            ]);
            words.extend(fields.iter().flat_map(|field| field.of(cell)));
        }
        let width: usize = fields.iter().map(|field| field.components).sum();
        let (words, mut layers) = (
            world.all_to_all(outgoing)?.concat(),
            BTreeMap::<_, Vec<_>>::new(),
        );
        for record in words.chunks_exact(4 + width) {
            layers
                .entry([record[0], record[1]].map(|key| key as u64))
                .or_default()
                .push(&record[2..]);
        }
        let rows = layers.into_iter().flat_map(|(key, mut members)| {
            members.sort_unstable_by_key(|record| record[0] as u64);
            key.map(|key| key as f64)
                .into_iter()
                .chain(combine(&fields, &members))
        });
        let rows = to_leader(world, rows)?;
        let mut rows: Vec<_> = rows.chunks_exact(2 + width).collect();
        rows.sort_unstable_by_key(|row| [row[0] as u64, row[1] as u64]);
        let mut first = 2;
        for field in &mut fields {
            field.values = rows
                .iter()
                .flat_map(|row| &row[first..first + field.components])
                .copied()
                .collect();
            first += field.components;
        }
        Ok(fields)
    }
}

fn distinct(mut pairs: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    pairs.sort_unstable_by(|one, other| {
        one[0]
            .total_cmp(&other[0])
            .then(one[1].total_cmp(&other[1]))
    });
    pairs.dedup();
    pairs
}

/// One layer's row. Each member has its id, its volume and then its values. What their means differ by counts as fluctuation.
fn combine(fields: &[CellData], members: &[&[f64]]) -> Vec<f64> {
    let column = |name: &str| {
        let before = fields.iter().take_while(|field| field.name != name);
        2 + before.map(|field| field.components).sum::<usize>()
    };
    let [density, pressure, _, rms, _, favre, stress] = MEANS.map(column);
    let mean = |is_by_mass: bool, value: &dyn Fn(&[f64]) -> f64| {
        let weight = |member: &[f64]| member[1] * if is_by_mass { member[density] } else { 1.0 };
        let sum: f64 = members
            .iter()
            .map(|member| weight(member) * value(member))
            .sum();
        sum / members.iter().map(|member| weight(member)).sum::<f64>()
    };
    let is_favre = |index: usize| (favre..favre + 3).contains(&index);
    let mut row: Vec<_> = (0..members[0].len())
        .map(|index| mean(is_favre(index), &|member| member[index]))
        .collect();
    row[rms] = mean(false, &|member| {
        member[rms].powi(2) + (member[pressure] - row[pressure]).powi(2)
    })
    .sqrt();
    for (index, (one, other)) in STRESSES.into_iter().enumerate() {
        let departure = |member: &[f64], axis: usize| member[favre + axis] - row[favre + axis];
        row[stress + index] = mean(true, &|member| {
            member[stress + index] + departure(member, one) * departure(member, other)
        });
    }
    row.split_off(2)
}
