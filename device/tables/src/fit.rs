//! The kernel that chooses a key's central and sector stencils, and drafts its table.

use eider_core::geometry::MAX_FACES;
use eider_core::parallel::{PARTS, Team, TeamShape, View, rolled};
use eider_layout::basis::{SECTOR_DEGREE, coefficient_count};
use eider_layout::table::{GRADIENT_ORDER, Layout};

use crate::MAX_POOL;
use crate::MAX_SECTOR;
use crate::SECTOR_OVERLAP;
use crate::draft::Draft;
use crate::key::Key;
use crate::least_squares::LeastSquares;
use crate::moments::Moments;

use crate::request::sector_size;
use crate::room::FitRoom;

pub const SHAPE: TeamShape = TeamShape {
    lanes: 96,
    scratch_words: 0,
    items: 1,
    registers: 168,
    is_wide: true,
};

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FitJob {
    pub key: View<f64>,
    pub moments: View<f64>,
    pub draft: View<f64>,
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Fitted {
    /// The smallest that holds the table.
    pub layout: Layout,
    pub degree: u16,
    /// With the cells that only sectors use.
    pub stencil_size: u16,
}

#[derive(Clone, Copy, Debug)]
#[repr(C, u16)]
pub enum Outcome {
    NeedsRoom,
    /// A larger pool may do better.
    Retry,
    Table(Fitted),
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct FitArguments {
    pub room: FitRoom,
    pub jobs: View<FitJob>,
    /// Only the jobs that need room are done.
    pub outcomes: View<Outcome>,
}

impl FitRoom {
    pub fn scratch_words(self) -> usize {
        let labels = 2 * MAX_POOL + MAX_FACES * MAX_SECTOR + Fit::SIZES;
        LeastSquares::scratch_words(self) + labels / 4
    }
}

#[inline(always)]
pub fn fit_tables(arguments: &FitArguments, team: Team) {
    if !matches!(arguments.outcomes.get(team.index), Outcome::NeedsRoom) {
        return;
    }
    let (job, mut scratch) = (arguments.jobs.get(team.index), team.scratch);
    let key = Key::read(job.key);
    let columns = coefficient_count(key.header.dimension as usize, key.header.highest_degree());
    let moments = Moments::new(job.moments, &key);
    let fit = Fit {
        solver: LeastSquares::new(team, &mut scratch, arguments.room, &key, moments, columns),
        key,
        most_rows: arguments.room.rows as usize,
        draft: Draft::new(job.draft, arguments.room.layout),
        neighbours: scratch.take(MAX_POOL),
        notes: scratch.take(MAX_POOL),
        cones: scratch.take(MAX_FACES * MAX_SECTOR),
        sizes: scratch.take(Fit::SIZES),
    };
    let (size, degree) = match fit.choose(team) {
        Ok(central) => central,
        Err(outcome) => {
            if team.is_root() {
                arguments.outcomes.set(team.index, outcome);
            }
            return;
        }
    };
    fit.draft.write_cell(team, &key, fit.solver.means);
    for entry in team.tasks(key.entries.len()) {
        let is_central = (1..size + 1).contains(&entry);
        fit.notes.set(
            entry,
            if is_central {
                entry as u16 - 1
            } else {
                u16::MAX
            },
        );
        if is_central {
            fit.draft.picks.set(entry - 1, entry as u16);
        }
    }
    team.barrier();
    if team.is_root() {
        arguments
            .outcomes
            .set(team.index, Outcome::Table(fit.finish(size, degree)));
    }
}

struct Fit {
    key: Key,
    most_rows: usize,
    solver: LeastSquares,
    draft: Draft,
    /// Every entry but the cell's own.
    neighbours: View<u16>,
    /// For each entry: first a bit for each cone that holds it, and last its place in the stencil.
    notes: View<u16>,
    /// For each face, the nearest entries that the centroid sees through it.
    cones: View<u16>,
    /// Those of the cones, and then those of the sectors, which are the cones' first entries.
    sizes: View<u16>,
}

impl Fit {
    const SIZES: usize = 2 * MAX_FACES;

    #[inline(always)]
    fn sector_faces(&self) -> usize {
        if self.key.header.order as usize == GRADIENT_ORDER {
            0
        } else {
            self.key.header.faces as usize
        }
    }

    /// Fits each sector and then the central stencil, whose size and degree it returns.
    #[inline(always)]
    fn choose(&self, team: Team) -> Result<(usize, usize), Outcome> {
        let (header, layout) = (self.key.header, self.draft.layout);
        let (dimension, faces, is_last) = (
            header.dimension as usize,
            self.sector_faces(),
            header.is_last != 0,
        );
        self.find_cones(team);
        // Counting first spares the fits of a pool that cannot do.
        if !is_last
            && (0..faces).any(|face| usize::from(self.sizes.get(face)) < sector_size(dimension))
        {
            return Err(Outcome::Retry);
        }
        // One loop takes every kind of stencil, so that the kernel holds one copy of the solver.
        let (mut face, mut degree) = (0, header.degree as usize);
        while degree > 0 {
            let is_sector = face < faces;
            let fit_degree = if is_sector { SECTOR_DEGREE } else { degree };
            let columns = coefficient_count(dimension, fit_degree);
            let (entries, least, most, first, length) = if is_sector {
                let cone = self
                    .cones
                    .part(face * MAX_SECTOR, self.sizes.get(face).into());
                (
                    cone,
                    sector_size(dimension),
                    MAX_SECTOR,
                    layout.sector(face, 0, 0),
                    columns,
                )
            } else {
                let entries = self.neighbours.part(0, self.key.entries.len() - 1);
                let least = self.least_central(entries.len(), degree, columns);
                (
                    entries,
                    least,
                    self.most_rows,
                    0,
                    layout.coefficients.into(),
                )
            };

            let least_independence = if is_sector {
                0.0
            } else {
                header.least_independence
            };
            let size = self.grow(team, entries, least..most, fit_degree, least_independence)?;
            if size == 0 && !is_last {
                return Err(Outcome::Retry);
            }
            self.draft
                .write_weights(team, &self.solver, first, size, length, columns);
            if is_sector && team.is_root() {
                self.sizes.set(MAX_FACES + face, size as u16);
            }
            team.barrier();
            if is_sector {
                face += 1;
            } else if size > 0 {
                return Ok((size, degree));
            } else {
                degree -= 1;
            }
        }
        Ok((0, 0))
    }

    #[inline(always)]
    fn least_central(&self, neighbours: usize, degree: usize, columns: usize) -> usize {
        let header = self.key.header;
        if header.order as usize != GRADIENT_ORDER {
            return header.cells_per_coefficient as usize * columns;
        }
        // A gradient takes its whole pool, which must leave a quadratic a few cells to spare.
        let spare = if degree > 1 && header.dimension > 1 {
            columns / 2
        } else {
            0
        };
        neighbours.max(columns + spare)
    }

    #[inline(always)]
    fn find_cones(&self, team: Team) {
        let (key, faces) = (&self.key, self.sector_faces());
        for entry in team.tasks(key.entries.len()) {
            let offset = self
                .solver
                .moments
                .offset(key.header.dimension as usize, entry);
            self.notes.set(entry, key.cones(offset, SECTOR_OVERLAP));
            self.neighbours.set(entry, entry as u16 + 1);
        }
        team.barrier();
        for face in team.tasks(faces) {
            let mut count = 0;
            for entry in 1..key.entries.len() {
                if count < MAX_SECTOR && self.notes.get(entry) >> face & 1 != 0 {
                    self.cones.set(face * MAX_SECTOR + count, entry as u16);
                    count += 1;
                }
            }
            self.sizes.set(face, count as u16);
        }
        team.barrier();
    }

    /// Fits to the nearest of `entries`, in whole shells, until the fit is sound. Returns how many
    /// it took, or zero. The range runs from the fewest allowed to the most that there is room for.
    #[inline(always)]
    fn grow(
        &self,
        team: Team,
        entries: View<u16>,
        sizes: core::ops::Range<usize>,
        degree: usize,
        least_independence: f64,
    ) -> Result<usize, Outcome> {
        let shell = |member: usize| self.key.entries.get(entries.get(member).into()).shell;
        let mut size = sizes.start;
        while size <= entries.len() {
            while size < entries.len() && shell(size) == shell(size - 1) {
                size += 1;
            }
            if size > sizes.end {
                return Err(Outcome::NeedsRoom);
            }
            if self
                .solver
                .solve(team, entries.part(0, size), degree, least_independence)
            {
                return Ok(size);
            }
            // Each try costs a factorisation, so grow by more than one cell.
            size = (size + size / 8).min(entries.len()).max(size + 1);
        }
        Ok(0)
    }

    /// Adds to the stencil the cells that only sectors use, and writes the labels that say where.
    #[inline(always)]
    fn finish(&self, size: usize, degree: usize) -> Fitted {
        let (draft, layout) = (&self.draft, self.draft.layout);
        draft.labels.set(Layout::CENTRAL_SIZE, size as u16);
        let (mut stencil_size, mut sector_width) = (size as u16, 0);
        for face in 0..rolled(layout.faces.into()) {
            let members = if face < self.sector_faces() {
                self.sizes.get(MAX_FACES + face)
            } else {
                0
            };
            draft.labels.set(layout.sector_size(face), members);
            sector_width = members.max(sector_width);
            for member in 0..members.into() {
                let entry = self.cones.get(face * MAX_SECTOR + member);
                if self.notes.get(entry.into()) == u16::MAX {
                    self.notes.set(entry.into(), stencil_size);
                    draft.picks.set(stencil_size.into(), entry);
                    stencil_size += 1;
                }
                draft.labels.set(
                    layout.sector_entry(face, member),
                    self.notes.get(entry.into()),
                );
            }
        }
        let layout = Layout {
            width: size.max(1).next_multiple_of(PARTS) as u16,
            faces: self.key.header.faces as u8,
            sector_width,
            points: self.key.header.points as u16,
            // A linear fit is worse than the gradients' own.
            sides: if layout.sides > 0 && degree > 1 {
                self.key.sides()
            } else {
                0
            },
            ..layout
        };
        Fitted {
            layout,
            degree: degree as u16,
            stencil_size,
        }
    }
}
