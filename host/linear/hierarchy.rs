//! Plans the levels of multigrid from the whole mesh, so that they do not depend on the partition.
//!
//! The leader plans, and gives each line to the rank that has its first row. Every row and entry
//! has a number in which each rank's are one range.

use bytemuck::{Pod, Zeroable};

use super::graph::{Graph, Link, Lists};
use crate::error::{Error, Result};
use crate::ranks::World;

/// A level is the last if it has no more rows than this,
const COARSEST_ROWS: usize = 12;
/// or if the next would keep more than this share of them.
const MOST_KEPT: f64 = 0.8;

/// What one of a row's blocks multiplies.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Coupling {
    cell: u32,
    /// How strongly the two are coupled, in any unit.
    weight: f32,
}

impl Coupling {
    /// For a block that is not used.
    pub const NONE: Self = Self {
        cell: u32::MAX,
        weight: 0.0,
    };

    pub fn new(global_id: u64, weight: f32) -> Self {
        Self {
            cell: global_id as u32,
            weight,
        }
    }
}

/// This rank's rows.
pub struct Pattern {
    pub blocks_per_row: usize,
    /// Each row's in turn, with that of its own cell first.
    pub couplings: Vec<Coupling>,
}

/// One level, or one rank's part of it, with a list for each row unless it says otherwise.
#[derive(Default)]
pub struct Plan {
    /// Where each rank's rows begin and the last one's end, and the same for entries.
    pub row_offsets: Vec<u32>,
    pub entry_offsets: Vec<u32>,
    /// The row's colour, its position in its line, and the length of that.
    pub places: Lists<u32>,
    pub columns: Lists<u32>,
    /// The finer level's rows that it sums.
    pub members: Lists<u32>,
    /// By entry: the finer level's entries that it sums.
    pub sources: Lists<u32>,
    /// By row of the finer level: the row that it is a member of.
    pub parents: Lists<u32>,
}

/// A level's rows in an order that the mesh alone decides.
struct Rows {
    graph: Graph,
    owners: Vec<u32>,
    numbers: Vec<u32>,
    /// The column and the number of each.
    entries: Lists<[u32; 2]>,
}

/// Collective: this rank's part of each level. The first is the pattern's own, and has only offsets.
pub fn plan(pattern: Pattern, dimension: usize, world: &World) -> Result<Vec<Plan>> {
    let (counts, blocks) = (
        world.gather(pattern.couplings.len() as u64)?,
        pattern.blocks_per_row as u32,
    );
    if counts.iter().sum::<u64>() >= u32::MAX.into() {
        return Err(Error::input(format!(
            "implicit steps take at most {} cells of this kind",
            u32::MAX / blocks
        ))
        .help("use fewer cells, or set  method = \"explicit\"  in [time]")
        .known_to_all());
    }
    let entry_offsets = offsets(counts.iter().map(|&count| count as u32));
    let row_offsets = entry_offsets.iter().map(|offset| offset / blocks).collect();
    let mut parts = vec![Plan {
        row_offsets,
        entry_offsets,
        ..Plan::default()
    }];
    let mut outgoing = vec![Vec::new(); world.size()];
    outgoing[0] = pattern.couplings;
    let given = world.all_to_all(outgoing)?;
    let mut next = world.is_root().then(|| {
        let rows = Rows::of_cells(&given, blocks as usize);
        (Lists::singles(rows.graph.numbers().collect()), rows)
    });
    drop(given);
    while world.any(next.is_some())? {
        let mut whole = Plan::default();
        if let Some((groups, finer)) = next.take() {
            let (rows, lines);
            (whole, rows, lines) = finer.coarsened(&groups, world.size());
            let (groups, count) = (rows.graph.aggregates(&lines, dimension), rows.graph.count());
            let goes_on = count > COARSEST_ROWS
                && lines.count() > 1
                && (groups.count() as f64) < MOST_KEPT * count as f64;
            next = goes_on.then_some((groups, rows));
        }
        parts.push(whole.deal(&parts[parts.len() - 1], world)?);
    }
    Ok(parts)
}

fn offsets(counts: impl IntoIterator<Item = u32>) -> Vec<u32> {
    let mut offsets = vec![0];
    for count in counts {
        offsets.push(offsets[offsets.len() - 1] + count);
    }
    offsets
}

impl Rows {
    fn of_cells(by_rank: &[Vec<Coupling>], blocks: usize) -> Self {
        let of_ranks = (0..)
            .zip(by_rank)
            .flat_map(|(rank, list)| list.chunks(blocks).map(move |row| (rank, row)));
        let mut listed: Vec<(u32, (u32, &[Coupling]))> = (0..).zip(of_ranks).collect();
        listed.sort_unstable_by_key(|(_, (_, row))| row[0].cell);
        let mut rows = Self {
            graph: Graph::default(),
            owners: Vec::new(),
            numbers: Vec::new(),
            entries: Lists::default(),
        };
        for (number, (owner, row)) in listed {
            let used = (number * blocks as u32..)
                .zip(row)
                .filter(|(_, coupling)| coupling.cell != Coupling::NONE.cell);
            rows.graph.push(used.clone().map(|(_, coupling)| Link {
                to: coupling.cell,
                weight: coupling.weight,
            }));
            rows.entries
                .push(used.map(|(entry, coupling)| [coupling.cell, entry]));
            rows.owners.push(owner);
            rows.numbers.push(number);
        }
        rows
    }

    /// The level that has a row for each group, and its lines.
    fn coarsened(&self, groups: &Lists<u32>, ranks: usize) -> (Plan, Self, Lists<u32>) {
        let (graph, group_of) = (self.graph.merged(groups), groups.inverse());
        let lines = graph.lines();
        let colours = graph.merged(&lines).colours();
        let owner = |line: u32| self.owners[groups[lines[line][0]][0] as usize];
        let mut order: Vec<_> = lines.numbers().collect();
        order.sort_by_key(|&line| (owner(line), colours[line as usize]));

        let (mut owners, mut numbers, mut counts) = (
            vec![0; graph.count()],
            vec![0; graph.count()],
            vec![0; ranks],
        );
        let in_order = order
            .iter()
            .flat_map(|&line| lines[line].iter().map(move |&row| (line, row as usize)));
        for (number, (line, row)) in (0..).zip(in_order) {
            (owners[row], numbers[row]) = (owner(line), number);
            counts[owner(line) as usize] += 1;
        }

        let mut plan = Plan {
            row_offsets: offsets(counts),
            ..Plan::default()
        };
        let mut columns = Lists::default();
        for &line in &order {
            let members = &lines[line];
            for (position, &row) in members.iter().enumerate() {
                let beside = [position.wrapping_sub(1), position + 1]
                    .map(|place| members.get(place).copied());
                let others = graph[row]
                    .iter()
                    .map(|link| link.to)
                    .filter(|&to| !beside.contains(&Some(to)));
                columns.push(
                    [row]
                        .into_iter()
                        .chain(beside.into_iter().flatten())
                        .chain(others),
                );
                plan.places.push([
                    colours[line as usize],
                    position as u32,
                    members.len() as u32,
                ]);
                plan.members.push(
                    groups[row]
                        .iter()
                        .map(|&member| self.numbers[member as usize]),
                );
                let listed = &columns[numbers[row as usize]];
                plan.columns
                    .push(listed.iter().map(|&column| numbers[column as usize]));
                for &column in listed {
                    let finer = groups[row].iter().flat_map(|&member| &self.entries[member]);
                    plan.sources.push(
                        finer
                            .filter(|[to, _]| group_of[*to as usize] == column)
                            .map(|&[_, entry]| entry),
                    );
                }
            }
        }
        plan.entry_offsets = plan
            .row_offsets
            .iter()
            .map(|&row| columns.starts[row as usize])
            .collect();
        let mut parents = vec![0; self.numbers.len()];
        for (&number, &group) in self.numbers.iter().zip(&group_of) {
            parents[number as usize] = numbers[group as usize];
        }
        plan.parents = Lists::singles(parents);

        let mut entries = Lists::default();
        for &number in &numbers {
            entries.push(
                columns[number]
                    .iter()
                    .zip(columns.starts[number as usize]..)
                    .map(|(&column, entry)| [column, entry]),
            );
        }
        (
            plan,
            Self {
                graph,
                owners,
                numbers,
                entries,
            },
            lines,
        )
    }
}

impl Plan {
    /// Collective: gives each rank its part of the leader's plan.
    fn deal(self, finer: &Self, world: &World) -> Result<Self> {
        let row_offsets = world.broadcast(0, self.row_offsets)?;
        let entry_offsets = world.broadcast(0, self.entry_offsets)?;
        let deal = |lists: Lists<u32>, offsets: &[u32]| -> Result<_> {
            let (mut starts, mut items) = (
                vec![Vec::new(); world.size()],
                vec![Vec::new(); world.size()],
            );
            for rank in (0..world.size()).filter(|_| world.is_root()) {
                let own = &lists.starts[offsets[rank] as usize..=offsets[rank + 1] as usize];
                starts[rank] = own.iter().map(|start| start - own[0]).collect();
                items[rank] = lists.items[own[0] as usize..own[own.len() - 1] as usize].to_vec();
            }
            Ok(Lists {
                starts: world.all_to_all(starts)?.swap_remove(0),
                items: world.all_to_all(items)?.swap_remove(0),
            })
        };
        Ok(Self {
            places: deal(self.places, &row_offsets)?,
            columns: deal(self.columns, &row_offsets)?,
            members: deal(self.members, &row_offsets)?,
            sources: deal(self.sources, &entry_offsets)?,
            parents: deal(self.parents, &finer.row_offsets)?,
            row_offsets,
            entry_offsets,
        })
    }
}
