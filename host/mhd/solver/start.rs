//! Lays out a plasma's blocks and gives them their initial state.

use std::rc::Rc;

use eider_mhd::cells::INTEGRALS;
use eider_mhd::storage::BlockShape;

use super::{PlasmaSolver, is_in_box, probes};
use crate::backend::Device;
use crate::case::Case;
use crate::error::{Error, Result};
use crate::mesh;
use crate::mhd::blocks::{self, Blocks, lattice};
use crate::mhd::fields;
use crate::mhd::forest::Forest;
use crate::mhd::grid::{Grid, Ground};
use crate::mhd::launches::Inputs;
use crate::mhd::monitors::{CellCount, DrivingForce, Largest};
use crate::mhd::refinement::Refinement;
use crate::mhd::sides::Sides;
use crate::mhd::stages::Route;
use crate::monitors::Integrals;
use crate::ranks::{PartitionStats, World};
use crate::solver::Monitor;
use crate::time::{Explicit, Timekeeper};

impl PlasmaSolver {
    /// The cells of a case with `[mhd]`, and the bytes that one GPU needs for them. Blocks count only
    /// if `where` asks for them.
    pub fn predict(case: &Case) -> Result<(u64, usize)> {
        if let Some(refine) = &case.refine {
            let (base, device) = (
                blocks::first_block(case, refine),
                Device::cpu(&World::alone()),
            );
            let count = Refinement::new(refine, base)?
                .first_forest(None)?
                .leaves
                .len();
            let bytes = count as f64 * fields::bytes_of_block(&base, &device);
            return Ok(((count * base.cells()) as u64, bytes as usize));
        }
        let block = Blocks::new(lattice(case), 1)?.block(case, 0);
        let bytes = blocks::bytes(case, &block, Route::all(case, &block)[0]);
        Ok((block.cells() as u64, bytes as usize))
    }

    /// Those that can take a case with `[mhd]`.
    pub fn routes(case: &Case) -> Result<&'static [Route]> {
        Ok(Route::all(
            case,
            &Blocks::new(lattice(case), 1)?.block(case, 0),
        ))
    }

    /// Collective. The case must have `[mhd]`.
    pub fn new(case: &Rc<Case>, device: &Device) -> Result<Self> {
        let routes = Self::routes(case)?;
        let fastest = if device.is_gpu() { 0 } else { routes.len() - 1 };
        Self::by_route(case, device, routes[fastest])
    }

    pub fn by_route(case: &Rc<Case>, device: &Device, route: Route) -> Result<Self> {
        let (world, plasma) = (device.world(), case.mhd.expect("the case has [mhd]"));
        let connection = device
            .connect(case.parallel.carrier)
            .map_err(|error| error.at(&case.place))?;
        let time = Timekeeper::new(case, device)?;
        let ground = |base: BlockShape| -> Result<_> {
            Ok(Ground {
                case: case.clone(),
                device: device.clone(),
                sides: Sides::new(case, &base)?,
                inputs: Rc::new(Inputs::new(case, plasma.solver, device)?),
                base,
                route,
            })
        };
        let (grid, ground, refinement) = if let Some(refine) = &case.refine {
            let base = blocks::first_block(case, refine);
            let refinement = Refinement::new(refine, base)?;
            let (forest, ground) = (refinement.first_forest(Some(device))?, ground(base)?);
            let grid = refine_initial_state(&ground, &refinement, forest, &time)?;
            (grid, ground, Some(refinement))
        } else {
            let at_mesh = |error: Error| error.at(&case.mesh.place);
            let cut = Blocks::new(lattice(case), world.size()).map_err(at_mesh)?;
            let block = cut.block(case, world.rank());
            blocks::check_fit(&block, blocks::bytes(case, &block, route), device)
                .map_err(at_mesh)?;
            let ground = ground(block)?;
            (ground.uniform(&cut, &time)?, ground, None)
        };
        check_probes(case, &ground.base)?;
        let of_scalars = case
            .scalars
            .iter()
            .map(|scalar| format!("mass_{}", scalar.name));
        let names = INTEGRALS.map(String::from).into_iter().chain(of_scalars);
        let integrals = Integrals::new(names.collect(), ground.base.volume(), device)?;
        let (sums, largest) = (integrals.sums.clone(), Largest::new(&ground.base, device)?);
        let mut monitors: Vec<Box<dyn Monitor>> =
            vec![Box::new(integrals), Box::new(largest.clone())];
        if let Some(drive) = &ground.inputs.drive {
            monitors.push(Box::new(DrivingForce(drive.numbers.clone())));
        }
        if refinement.is_some() {
            monitors.push(Box::new(CellCount));
        }
        monitors.push(Box::new(probes(case, &grid)));
        let mut solver = Self {
            partition_stats: PartitionStats::new(
                world,
                "blocks",
                grid.rank_counts(),
                connection.into_words(),
            )?,
            first_leaves: (grid.share.as_ref())
                .map_or(Vec::new(), |share| share.forest.leaves.clone()),
            work: [0; 2],
            ground,
            grid,
            refinement,
            monitors,
            // The step needs the floors, which need the initial state.
            integrator: Explicit::new(Vec::new(), device)?,
            time,
            sums,
            largest,
        };
        solver.time.reset(case)?;
        device.launch([solver.grid.launches.initial_state()])?;
        solver.judge_initial_state()?;
        solver.prepare()?;
        solver.hold_mass_flux()?;
        Ok(solver)
    }
}

/// Splits blocks until the initial state is smooth on each, or on the finest level.
fn refine_initial_state(
    ground: &Ground,
    refinement: &Refinement,
    forest: Forest,
    time: &Timekeeper,
) -> Result<Grid> {
    let (device, mut forest) = (&ground.device, forest);
    loop {
        let grid = device.world().agree(ground.refined(forest, None, time))?;
        let Some(share) = grid
            .share
            .as_ref()
            .filter(|_| refinement.interval().is_some())
        else {
            return Ok(grid);
        };
        device.launch([grid.launches.initial_state()])?;
        let verdicts = grid.judge_roughness(refinement, device)?;
        let wanted = refinement.wanted_levels(share, &verdicts, 0.0, device.world())?;
        let never_less = wanted
            .iter()
            .zip(&share.forest.leaves)
            .map(|(&wanted, leaf)| wanted.max(leaf.level));
        match share.forest.adapted(&Vec::from_iter(never_less)) {
            Some(leaves) => forest = refinement.forest(leaves, Some(device))?,
            None => return Ok(grid),
        }
    }
}

fn check_probes(case: &Case, base: &BlockShape) -> Result<()> {
    let Some(probe) = (case.output.probes.iter()).find(|&&probe| !is_in_box(case, base, probe))
    else {
        return Ok(());
    };
    let problem = format!(
        "the probe at {} is outside the mesh",
        mesh::describe(&probe[..base.dimension])
    );
    Err(Error::input(problem)
        .at(&case.output.place)
        .help("move it between `lower` and `upper`"))
}
