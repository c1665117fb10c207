//! Judges a plasma's initial state, and says where and why a step failed.

use eider_core::clock::{Status, counter};
use eider_mhd::cells::largest;
use eider_mhd::ghosts::place_of_ghost;

use super::PlasmaSolver;
use crate::case::states::non_physical;
use crate::case::{Expression, side_names};
use crate::error::{Error, Result};
use crate::mesh;
use crate::ranks::Reduction;
use crate::solver::Solver;

/// The floors that a case does not set, as a share of the largest initial density and pressure, so that
/// units do not matter.
const FLOOR: f64 = 3.5e-18;
/// Round-off in the curl of a potential stays far below this.
const MOST_DIVERGENCE: f64 = 1e-10;
const BOUNDARY_REMEDY: &str = "density and pressure must stay positive, and every value finite, \
    up to two cells beyond the side, or four with ppm and wenoz; without `B`, that goes for the field of [initial] too";

impl PlasmaSolver {
    /// Refuses a state that is not physical or not divergence-free, and sets the floors from it.
    pub(super) fn judge_initial_state(&mut self) -> Result<()> {
        let failed = self.least_counter(counter::FAILED_CELL)?;
        let place = &self.ground.case.initial.place;
        if failed != u64::MAX {
            return Err(non_physical(format!("in {}", self.describe_cell(failed)))
                .at(place)
                .known_to_all());
        }
        self.look()?;
        let most = self.largest.read(&self.world())?;
        let ghost = self.least_counter(counter::BAD_BOUNDARY)?;
        if ghost != u64::MAX {
            let (whereabouts, place) = self.describe_ghost(ghost);
            return Err(
                Error::input(format!("the state is not physical {whereabouts}"))
                    .at(place)
                    .help(BOUNDARY_REMEDY)
                    .known_to_all(),
            );
        }
        let divergence = self.largest.relative_divergence(most);
        if divergence > MOST_DIVERGENCE {
            return Err(Error::input(format!("the initial field is not divergence-free: |div B| dx / |B| reaches {divergence:.1e}"))
                .at(place)
                .help("give the part of the field that varies as the curl of a potential, A = [Ax, Ay, Az]; along periodic axes the field must be periodic")
                .known_to_all());
        }
        let base = &mut self.ground.base;
        for (floor, index) in base
            .floors
            .iter_mut()
            .zip([largest::DENSITY, largest::PRESSURE])
        {
            let follows_density = index == largest::PRESSURE && base.physics.is_isothermal;
            if *floor == 0.0 && !follows_density {
                *floor = FLOOR * most[index];
            }
        }
        self.grid.launches.shape.floors = base.floors;
        Ok(())
    }

    fn least_counter(&self, counter: usize) -> Result<u64> {
        let own = self.time.counters.read_all()?[counter];
        self.world().combine(own, Reduction::Min)
    }

    fn describe_cell(&self, global_id: u64) -> String {
        format!(
            "cell {global_id} at {}",
            mesh::describe(&self.grid.centre(global_id))
        )
    }

    /// Words for where a ghost of a `state` is, and the place of its entry in the case.
    fn describe_ghost(&self, number: u64) -> (String, &str) {
        let (shape, place) = place_of_ghost(&self.ground.base, number);
        let source = self.ground.sides.source(&shape, place);
        let state = source.state.expect("only a state can be at fault");
        let centre = shape.position(place.map(|index| index as f64 + 0.5));
        let whereabouts = format!(
            "on the boundary \"{}\", at {}",
            side_names(state.axis)[usize::from(state.is_upper)],
            mesh::describe(&centre[..shape.dimension])
        );
        (whereabouts, &self.ground.case.boundaries[state.entry].place)
    }

    pub(super) fn explain_failure(&self) -> Result<()> {
        let clock = self.clock();
        if clock.status == Status::BadBoundary {
            let (whereabouts, place) = self.describe_ghost(clock.failed_cell);
            let when = format!("step {} (from t = {:e})", clock.step + 1, clock.time);
            return Err(Error::run(format!(
                "the state is not physical {whereabouts}, in {when}"
            ))
            .at(place)
            .help(BOUNDARY_REMEDY)
            .known_to_all());
        }
        self.time.check(&self.ground.case, |cell, when| {
            let (sources, mut centre) = (&self.ground.case.sources, self.grid.centre(cell));
            centre.resize(3, 0.0);
            let is_undefined = |field: &Expression| {
                let value = |share: f64| {
                    field.evaluate(
                        [centre[0], centre[1], centre[2]],
                        clock.time + share * clock.dt,
                    )
                };
                ![0.0, 0.5, 1.0]
                    .into_iter()
                    .all(|share| value(share).is_finite())
            };
            if sources.body.iter().flatten().any(is_undefined) {
                let problem = format!(
                    "the force or the heat is not finite in {}, in {when}",
                    self.describe_cell(cell)
                );
                return Err(Error::run(problem)
                    .at(sources.place.as_deref().unwrap_or_default())
                    .help("bound its expression, as with max(y, 0) under a root"));
            }
            Err(Error::run(format!(
                "{when} is unstable in {}, at a Courant number of {:.2}",
                self.describe_cell(cell),
                clock.courant
            ))
            .help("lower `cfl` or `dt` in [time], and check the boundary values near that cell"))
        })
    }
}
