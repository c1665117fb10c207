//! Collective operations, and how errors pass through them.

use super::*;

#[test]
fn each_rank_gets_the_lists_meant_for_it() {
    World::in_threads(3, |world| {
        let list = |from: usize, to: usize| vec![(10 * from + to) as u16; from + 2 * to];
        let outgoing = (0..3).map(|to| list(world.rank(), to)).collect();
        let expected: Vec<_> = (0..3).map(|from| list(from, world.rank())).collect();
        assert_eq!(world.all_to_all(outgoing).unwrap(), expected);
        let gathered = world.gather([255 - world.rank() as u8; 3]).unwrap();
        assert_eq!(gathered, [[255; 3], [254; 3], [253; 3]]);
        assert_eq!(world.broadcast(2, list(world.rank(), 0)).unwrap(), [20, 20]);
    });
}

#[test]
fn an_error_on_some_ranks_reaches_all_and_they_can_go_on() {
    World::in_threads(4, |world| {
        let work = || {
            world.sum(1)?;
            if world.rank() >= 2 {
                return Err(Error::input(format!("rank {}", world.rank())).help("mend it"));
            }
            world.sum(1)?;
            world.gather(0_u8)
        };
        let error = world.agree(world.agree(work())).unwrap_err();
        assert_eq!(error.to_string(), "error: rank 2\n  help: mend it");
        assert_eq!(world.sum(1).unwrap(), 4);
    });
}
