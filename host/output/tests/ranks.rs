//! Files are the same however the cells are shared among ranks.

use std::fs;
use std::path::Path;

use hdf5::Group;
use tempfile::tempdir;

use super::{CHECKPOINT, assert_fails, blank, case, cells, identity, solution};
use crate::error::Fault;
use crate::fields::{Solution, Table, flow_variables, point_key};
use crate::mesh::{self, Mesh};
use crate::output::stream::Rows;
use crate::output::{CellData, Folder, Identity, Occasion, Restart, hdf};
use crate::ranks::World;

const SNAPSHOT: &str = "snapshots/solution-000000.vtkhdf";

/// Scatters cells over all ranks but the second, which has none.
fn is_own(world: &World, cell: u64) -> bool {
    let rank = (cell * cell / 7) as usize % world.size();
    world.rank() == if rank == 1 { 0 } else { rank }
}

fn whole_mesh() -> Mesh {
    let keys = ["mesh={ cells = [7, 5, 4], upper = 1, shape = 'mixed', jitter = 0.1 }".into()];
    let text = &case().filled_in;
    let case = crate::case::parse(text, "box.toml", Path::new(""), &keys).unwrap();
    mesh::load(&case.mesh, false).unwrap()
}

/// As much of a rank's part as snapshots need, with its nodes numbered backwards.
fn part(world: &World, whole: &Mesh) -> Mesh {
    let mut mesh = whole.clone();
    mesh.global_ids.sort_by_key(|&id| !is_own(world, id));
    mesh.owned = mesh.global_ids.partition_point(|&id| is_own(world, id));
    for (cell, &id) in mesh.cells.iter_mut().zip(&mesh.global_ids) {
        *cell = whole.cells[id as usize];
        cell.nodes = cell.nodes.map(|node| whole.nodes.len() as u32 - 1 - node);
    }
    mesh.nodes.reverse();
    mesh.global_nodes.reverse();
    mesh
}

fn numbers(group: &Group, name: &str) -> Vec<f64> {
    group.dataset(name).unwrap().read_raw().unwrap()
}

#[test]
fn a_snapshot_has_the_meshs_order_on_any_ranks() {
    let whole = whole_mesh();
    let velocity = |&id: &u64| [id as f64, 0.5, -(id as f64)];
    let grids = [1, 2, 5].map(|size| {
        let root = tempdir().unwrap();
        World::in_threads(size, |world| {
            let mesh = part(world, &whole);
            let field = CellData {
                name: "velocity".into(),
                components: 3,
                values: mesh.global_ids[..mesh.owned]
                    .iter()
                    .flat_map(velocity)
                    .collect(),
            };
            let mut folder = Folder::create(world, root.path(), false, &case()).unwrap();
            folder.write_snapshot(&mesh, 0.0, &[field]).unwrap();
        });
        let file = hdf5::File::open(root.path().join(SNAPSHOT)).unwrap();
        let grid = file.group("VTKHDF").unwrap();
        let velocities: Vec<_> = whole.global_ids.iter().flat_map(velocity).collect();
        assert_eq!(numbers(&grid, "CellData/velocity"), velocities);
        let (nodes, cells) = crate::output::grid::read(&grid).unwrap();
        assert!(nodes == whole.nodes && cells == whole.cells);
        ["NumberOfConnectivityIds", "Offsets"].map(|name| numbers(&grid, name))
    });
    let corners = whole.cells.views().map(|cell| cell.corners.len());
    assert_eq!(grids[0][0], [corners.sum::<usize>() as f64]);
    assert_eq!(grids[0][1].last(), grids[0][0].last());
    assert!(grids.iter().all(|grid| *grid == grids[0]));
}

fn large_solution() -> Solution {
    let values = |count: u32| (0..count).map(|index| 1.0 / f64::from(index + 1)).collect();
    let points = |cell| (0..3).map(move |point| point_key(cell, 2, 3, point));
    Solution {
        surface: Table::default(),
        conserved: cells(flow_variables(2), values(4 * 700)),
        auxiliary: cells(vec!["T".into()], values(700)),
        boundary: Table {
            names: vec!["pressure".into(), "speed".into()],
            keys: (0..700).step_by(7).flat_map(points).collect(),
            values: values(2 * 300),
        },
        ..solution()
    }
}

fn share(world: &World, whole: &Solution) -> Solution {
    let share = |table: &Table, keys_per_cell: u64| {
        let rows =
            (0..table.keys.len()).filter(|&row| is_own(world, table.keys[row] / keys_per_cell));
        Table {
            names: table.names.clone(),
            keys: rows.clone().map(|row| table.keys[row]).collect(),
            values: rows.flat_map(|row| table.row(row)).copied().collect(),
        }
    };
    Solution {
        blocks: Table::default(),
        surface: Table::default(),
        run_state: whole.run_state,
        conserved: share(&whole.conserved, 1),
        auxiliary: share(&whole.auxiliary, 1),
        boundary: share(&whole.boundary, point_key(1, 0, 0, 0)),
    }
}

#[test]
fn a_checkpoint_of_some_ranks_is_read_by_others() {
    let whole = large_solution();
    let identity = Identity {
        cell_count: 700,
        ..identity()
    };
    let hash = whole.conserved.hash(&World::alone()).unwrap();
    for (writers, readers) in [(1, 4), (3, 1), (5, 3)] {
        let root = tempdir().unwrap();
        World::in_threads(writers, |world| {
            let mut folder = Folder::create(world, root.path(), false, &case()).unwrap();
            let part = share(world, &whole);
            folder
                .write_checkpoint(&identity, &part, 0.0, Occasion::Milestone)
                .unwrap();
            assert_eq!(part.conserved.hash(world).unwrap(), hash);
        });
        let file = crate::output::hdf::open(&root.path().join(CHECKPOINT)).unwrap();
        let energy: Vec<_> = whole.conserved.column(3).collect();
        assert_eq!(numbers(&file, "cells/energy"), energy);
        World::in_threads(readers, |world| {
            let restart = Restart::latest(world, root.path(), |_, why| panic!("{why}"));
            let (restart, expected) = (restart.unwrap().unwrap(), share(world, &whole));
            let mut found = blank(&expected);
            restart.fill(&identity, &mut found).unwrap();
            assert_eq!(found, expected);
        });
    }
}

#[test]
fn a_failure_in_the_middle_of_a_stream_is_one_error_on_every_rank() {
    let root = tempdir().unwrap();
    World::in_threads(3, |world| {
        let keys: Vec<_> = (0..2000).filter(|&key| is_own(world, key)).collect();
        let rows = Rows {
            keys: &keys,
            spacing: 1,
            width: 0,
            write: &|_, _| (),
        };
        let outcome = hdf::write(world, &root.path().join("file.h5"), |_| {
            rows.gather(world, |rows| match rows[0].key {
                0 => Ok(()),
                _ => Err("the disk broke".into()),
            })
        });
        assert_fails(
            outcome,
            Fault::Run,
            "cannot write the output: the disk broke",
        );
        assert_eq!(world.sum(1).unwrap(), 3);
    });
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 0);
}
