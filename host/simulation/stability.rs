//! Finds out whether a run's steps are too large, by trying smaller ones.
//!
//! TENO holds an instability at a finite size, so the run does not fail. And where the stable range
//! ends depends on the scheme, the mesh and the flow. But noise that the steps feed dies away under
//! smaller ones, while the flow itself does not.

use eider_core::clock::{Clock, Marching, Status};
use eider_core::gas::Primitive;
use eider_core::math::{add_scaled, length, scale, subtract};
use eider_core::sum;

use crate::case::{Case, StepSize};
use crate::error::{Error, Result};
use crate::ranks::Reduction;
use crate::solver::{Solver, bookmark, go_back, largest_in_cells};

/// Every scheme is stable up to this Courant number, and a trial takes the second.
const SAFE_COURANT: f64 = 1.0;
const TRIAL_COURANT: f64 = 0.8;
/// A trial covers this many of the run's steps, but takes no more than the second count of its own.
const TRIAL_STEPS: u64 = 8;
const MOST_TRIAL_STEPS: f64 = 40.0;
/// That of the steps which measure the roughness.
const PROBE_COURANT: f64 = 0.4;
/// Small steps must calm one of [`Roughness::sizes`] by its factor. Shocks in stable runs reach about 2.
const CALMING: [f64; 2] = [3.5, 8.0];
/// Below this, noise does no harm yet.
const LEAST_ROUGHNESS: f64 = 1e-8;
/// The steps between checks double from the first count to the second.
const INTERVALS: [u64; 2] = [32, 1024];

/// The first step after this one at which a run is checked.
pub fn next_check(step: u64) -> u64 {
    let interval = (step + 1)
        .next_power_of_two()
        .clamp(INTERVALS[0], INTERVALS[1]);
    (step + 1).next_multiple_of(interval)
}

/// The third differences in time of the cells' states, over small steps and as a share of them.
/// They are large for noise, and next to nothing for a flow that the mesh resolves.
#[derive(Clone, Copy)]
struct Roughness {
    /// Their sum, and the largest, which finds noise in a few cells.
    sizes: [f64; 2],
    /// The cell with that largest, if this rank owns it.
    cell: Option<usize>,
    stable_dt: f64,
}

/// Collective: the error to give if the run is unstable. It leaves the run as it was.
pub fn find_fault(case: &Case, solver: &mut dyn Solver) -> Result<Option<Error>> {
    let clock = *solver.clock();
    // With a fixed `dt`, the number is 0 until this job has taken a step.
    if clock.courant > 0.0 && clock.courant <= SAFE_COURANT
        || case.mhd.is_some()
        || case.is_implicit()
    {
        return Ok(None);
    }
    let bookmark = bookmark(solver)?;
    let mut roughness_after = |steps: u64, courant: f64| -> Result<_> {
        let roughness = if take_steps(solver, steps, StepSize::Cfl(courant))? {
            measure(solver)?
        } else {
            None
        };
        go_back(solver, &bookmark).map(|()| roughness)
    };
    let Some(now) = roughness_after(0, TRIAL_COURANT)? else {
        return Ok(None);
    };
    let courant = if clock.courant > 0.0 {
        clock.courant
    } else {
        clock.fixed_dt / now.stable_dt
    };
    if courant <= SAFE_COURANT || now.sizes[1] < LEAST_ROUGHNESS {
        return Ok(None);
    }
    let span = TRIAL_STEPS as f64 * courant;
    let steps = (span / TRIAL_COURANT).ceil().min(MOST_TRIAL_STEPS);
    let Some(calm) = roughness_after(steps as u64, TRIAL_COURANT.min(span / steps))? else {
        return Ok(None);
    };
    let is_calmed = |sizes: [f64; 2], norm: usize| sizes[norm] > CALMING[norm] * calm.sizes[norm];
    if !(0..CALMING.len()).any(|norm| is_calmed(now.sizes, norm)) {
        return Ok(None);
    }
    // The flow may be calming down anyway.
    let going_on = roughness_after(TRIAL_STEPS, courant)?
        .map_or([f64::INFINITY; 2], |roughness| roughness.sizes);
    let is_fed = |norm: usize| {
        is_calmed(now.sizes, norm)
            && is_calmed(going_on, norm)
            && going_on[norm] > 0.5 * now.sizes[norm]
    };
    if !(0..CALMING.len()).any(is_fed) {
        return Ok(None);
    }
    let key = if clock.cfl > 0.0 { "cfl" } else { "dt" };
    let fault = |cell| {
        Error::run(format!(
            "`{key}` is too large, and the run is unstable: after step {}, there is noise around {} that smaller steps remove",
            clock.step,
            solver.mesh().describe_cell(cell)
        ))
        .at(&case.place)
        .help(format!("lower `{key}` in [time], and run from the start: the Courant number is {courant:.2}, and `cfl` is safe up to {SAFE_COURANT}"))
    };
    Ok(solver
        .world()
        .agree(now.cell.map(fault).map_or(Ok(()), Err))
        .err())
}

/// Says whether they could all be taken.
fn take_steps(solver: &mut dyn Solver, steps: u64, size: StepSize) -> Result<bool> {
    let clock = *solver.clock();
    let (cfl, fixed_dt) = size.cfl_and_dt();
    let last_step = clock.step + steps;
    solver.timekeeper_mut().set(Clock {
        status: if steps > 0 {
            Status::Running
        } else {
            Status::Finished
        },
        cfl,
        fixed_dt,
        courant: cfl,
        end: f64::INFINITY,
        last_step,
        pause_time: f64::INFINITY,
        marching: if clock.is_steady() {
            Marching::Steady { tolerance: 0.0 }
        } else {
            Marching::InTime
        },
        ..clock
    })?;
    while solver.clock().is_running() {
        solver.advance(last_step - solver.clock().step)?;
    }
    Ok(solver.clock().status == Status::Finished)
}

/// There are none if a step fails.
fn measure(solver: &mut dyn Solver) -> Result<Option<Roughness>> {
    let start = solver.read_out()?.states;
    let mut thirds = vec![[0.0; 5]; start.len()];
    let mut size = StepSize::Cfl(PROBE_COURANT);
    for weight in [3.0, -3.0, 1.0] {
        if !take_steps(solver, 1, size)? {
            return Ok(None);
        }
        // A difference needs even steps.
        if !solver.clock().is_steady() {
            size = StepSize::Fixed(solver.clock().dt);
        }
        let states = solver.read_out()?.states;
        let changes = start
            .iter()
            .zip(&states)
            .map(|(&from, &to)| relative_change(from, to));
        for (third, change) in thirds.iter_mut().zip(changes) {
            *third = add_scaled(*third, weight, change);
        }
    }
    let thirds: Vec<_> = thirds.into_iter().map(length).collect();
    let mut total = sum::limbs(thirds.iter().copied());
    solver.world().reduce(&mut total, Reduction::Sum)?;
    let (largest, cell) = largest_in_cells(solver, &thirds)?;
    Ok(Some(Roughness {
        sizes: [sum::value(&total), largest],
        cell,
        stable_dt: solver.clock().dt / PROBE_COURANT,
    }))
}

fn relative_change(from: Primitive<3>, to: Primitive<3>) -> [f64; 5] {
    let [x, y, z] = scale(1.0 / from.rt().sqrt(), subtract(to.velocity, from.velocity));
    [
        to.density / from.density - 1.0,
        to.pressure / from.pressure - 1.0,
        x,
        y,
        z,
    ]
}
