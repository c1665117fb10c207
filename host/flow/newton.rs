//! Implicit steps by Newton's method, with GMRES on differences of the true residual.
//!
//! A steady step is one iteration in pseudo-time (Kelley and Keyes 1998). A step in time is the
//! L-stable scheme of two stages of Alexander (1977), which needs nothing of the step before.

use eider_core::math::largest_noted;
use std::f64::consts::FRAC_1_SQRT_2;

use eider_core::clock::{Clock, Status, counter};
use eider_flow::implicit::Control;

use super::implicit::Programs;
use crate::backend::Timing;
use crate::error::Result;

use crate::ranks::Reduction;
use crate::time::{Integrator, Timekeeper};

/// How often a steady step is tried again, and what its Courant numbers are multiplied by each time.
const MOST_RETRIES: usize = 16;
const RETREAT: f64 = 0.1;
/// The shares of a direction that are tried.
const SHARES: [f64; 3] = [1.0, 0.5, 0.25];

/// GMRES stops at the first share of the residual. A step is poor above the second, and is not tried above the third.
const FORCING: f64 = 0.1;
const POOR: f64 = 0.3;
const USELESS: f64 = 0.9;
/// A trial may leave this many times the residual that it began with, because a shock that moves always leaves some.
const MOST_GROWTH: f64 = 10.0;
/// If it leaves under the first of a pair, the Courant numbers are multiplied by the second.
const GROWTHS: [[f64; 2]; 3] = [[0.3, 2.0], [0.8, 1.5], [3.0, 1.2]];
const SHRINKAGE: f64 = 0.7;
/// The same after a poor or a partial step.
const SETBACK: f64 = 0.5;
/// A cell's own falls if it is left with this share of the whole mesh's norm.
const TOLERATED_SHARE: f64 = 0.2;
/// For the fastest gas at a residual of 1. No gas counts as faster than the Mach number.
const CAUTIOUS_COURANT: f64 = 40.0;
const FAST_MACH: f64 = 0.4;
/// Under SST, a shock that meets a wall needs this share of that.
const SST_CAUTION: f64 = 0.2;

/// The share of a step in time that each stage takes implicitly.
const IMPLICIT_SHARE: f64 = 1.0 - FRAC_1_SQRT_2;
/// A stage is solved when its residual has fallen to the first share. If the iterations run out, the second will do.
const STAGE_TOLERANCES: [f64; 2] = [1e-5, 1e-3];
const MOST_STAGE_ITERATIONS: usize = 12;
const STAGE_FORCING: f64 = 3e-3;
const MOST_HALVINGS: u64 = 10;
/// A cell's weighted residual is no better known than this.
const ROUND_OFF: f64 = 1e-14;

pub struct Newton {
    pub programs: Programs,
    pub total_cells: u64,
    pub has_sst: bool,
}

impl Integrator for Newton {
    fn advance(&self, time: &mut Timekeeper, attempts: u64) -> Result<()> {
        time.world.clone().in_lockstep(|| {
            for _ in 0..attempts {
                if self.begin(time)? {
                    self.attempt(time)?;
                }
            }
            self.empty_lists(time)
        })
    }

    /// It times one iteration of GMRES, which is most of a step.
    fn profile(&self, time: &mut Timekeeper) -> Result<Vec<Timing>> {
        time.world.clone().in_lockstep(|| {
            let programs = &self.programs;
            self.begin(time)?;
            programs.control.write(
                0,
                &[Control {
                    courant_factor: 1.0,
                    begins: 1,
                    ..Control::default()
                }],
            )?;
            let mut timings = programs.linearise_start.profile()?;
            timings.extend(programs.factor.profile()?);
            timings.extend(programs.gmres.profile()?);
            self.empty_lists(time).map(|()| timings)
        })
    }
}

impl Newton {
    /// Those of troubled cells and shocks, which an explicit update would have emptied.
    fn empty_lists(&self, time: &Timekeeper) -> Result<()> {
        [counter::TROUBLED, counter::IN_SHOCK]
            .into_iter()
            .try_for_each(|list| time.counters.write(list, &[0]))
    }

    /// Says whether there is a step to take.
    fn begin(&self, time: &mut Timekeeper) -> Result<bool> {
        if time.now.is_running() {
            self.empty_lists(time)?;
            self.programs.begin.run()?;
            time.read()?;
        }
        Ok(time.now.is_running())
    }

    fn attempt(&self, time: &mut Timekeeper) -> Result<()> {
        let is_solved = if time.now.is_steady() {
            self.step_in_pseudo_time(time)?
        } else {
            self.step_in_time(time)?
        };
        let mut bad_boundary = time.counters.read(counter::BAD_BOUNDARY, 1)?;
        time.world.reduce_at_once(&mut bad_boundary, Reduction::Min);
        if is_solved || bad_boundary != [u64::MAX] {
            self.programs.finish.run()?;
            return time.read();
        }
        let now = time.now;
        time.set(if now.is_steady() || now.halvings == MOST_HALVINGS {
            Clock {
                status: Status::NonPhysical,
                ..now
            }
        } else {
            Clock {
                halvings: now.halvings + 1,
                repeated_steps: now.repeated_steps + 1,
                ..now
            }
        })
    }

    /// The norm of what this share of the direction lacks.
    fn try_share(&self, control: Control, share: f64) -> Result<f64> {
        self.programs
            .control
            .write(0, &[Control { share, ..control }])?;
        self.programs.trial.run()?;
        self.programs.gmres.norm()
    }

    /// The first share whose norm is within a bound, with that norm.
    fn search_line(&self, control: Control, bound: f64) -> Result<Option<(f64, f64)>> {
        for share in SHARES {
            let norm = self.try_share(control, share)?;
            if norm <= bound {
                return Ok(Some((share, norm)));
            }
        }
        Ok(None)
    }

    fn noise(&self) -> f64 {
        ROUND_OFF * (self.total_cells as f64).sqrt()
    }

    fn step_in_pseudo_time(&self, time: &mut Timekeeper) -> Result<bool> {
        let (programs, mut control) = (
            &self.programs,
            Control {
                courant_factor: 1.0,
                begins: 1,
                ..Control::default()
            },
        );
        for retry in 0..MOST_RETRIES {
            if retry > 0 {
                control.courant_factor *= RETREAT;
                self.begin(time)?;
            }
            programs.control.write(0, &[control])?;
            programs.fastest.write(0, &[u64::MAX])?;
            programs.linearise_start.run()?;
            programs.factor.run()?;
            let norm = programs.gmres.norm()?;
            let unsolved = programs.gmres.solve(norm, FORCING)?;
            let found = if unsolved < USELESS {
                self.search_line(control, MOST_GROWTH * norm + self.noise())?
            } else {
                None
            };
            let Some((share, left)) = found else { continue };

            let growth = GROWTHS
                .iter()
                .find(|[bound, _]| left < bound * norm)
                .map_or(SHRINKAGE, |[_, growth]| *growth);
            control.courant_factor *= if unsolved > POOR || share < 1.0 {
                SETBACK
            } else {
                growth
            };
            control.tolerated = TOLERATED_SHARE * norm + self.noise();
            control.most_courant = if left < (1.3 * unsolved + 0.01) * norm {
                f64::MAX
            } else {
                self.cautious_courant(time)?
            };
            programs.control.write(0, &[control])?;
            let repeated_steps = time.now.repeated_steps + retry as u64;
            return time
                .set(Clock {
                    repeated_steps,
                    ..time.now
                })
                .map(|()| true);
        }
        Ok(false)
    }

    /// The most for a step that was not linear. Far from the solution, larger ones lead to flows that no transient would.
    fn cautious_courant(&self, time: &Timekeeper) -> Result<f64> {
        let mut fastest = self.programs.fastest.read_all()?;
        time.world.reduce_at_once(&mut fastest, Reduction::Min);
        let mach = largest_noted(fastest[0]);
        let share = if self.has_sst && mach > 1.0 {
            SST_CAUTION
        } else {
            1.0
        };
        Ok(
            share * CAUTIOUS_COURANT
                / (mach.min(FAST_MACH) * time.now.residual * time.now.residual),
        )
    }

    fn step_in_time(&self, time: &mut Timekeeper) -> Result<bool> {
        let (whole, mut is_solved) = (time.now, true);
        let control = Control {
            per_step: 1.0 / (IMPLICIT_SHARE * whole.dt),
            ..Control::default()
        };
        self.programs.control.write(0, &[Control::default()])?;
        self.programs.linearise_start.run()?;
        for (share, extrapolation) in [(IMPLICIT_SHARE, 0.0), (1.0, 1.0 / IMPLICIT_SHARE - 1.0)] {
            time.set(Clock {
                dt: share * whole.dt,
                ..whole
            })?;
            is_solved = is_solved
                && self.solve_stage(Control {
                    extrapolation,
                    ..control
                })?;
        }
        Ok(is_solved)
    }

    /// It starts from the state that was linearised last, and ends with its solution as that.
    fn solve_stage(&self, control: Control) -> Result<bool> {
        let programs = &self.programs;
        self.try_share(control, 0.0)?;
        programs.control.write(
            0,
            &[Control {
                begins: 1,
                ..control
            }],
        )?;
        programs.linearise_trial.run()?;
        let first = programs.gmres.norm()?;
        let ([tight, loose], mut norm) = (
            STAGE_TOLERANCES.map(|share| share * first + self.noise()),
            first,
        );
        for iteration in 0..MOST_STAGE_ITERATIONS {
            if norm <= tight {
                break;
            }
            if iteration % 3 == 0 {
                programs.factor.run()?;
            }
            programs
                .gmres
                .solve(norm, STAGE_FORCING.max(0.5 * tight / norm))?;
            if self.search_line(control, norm)?.is_none() {
                return self.try_share(control, 0.0).map(|_| norm <= loose);
            }
            programs.linearise_trial.run()?;
            norm = programs.gmres.norm()?;
        }
        Ok(norm <= loose)
    }
}
