//! The launches that make ghosts, gradients and face states of a stage's input.

use std::ops::Range;
use std::rc::Rc;

use eider_core::clock::Stage;
use eider_core::geometry::width;
use eider_core::parallel::{GROUPS, Kernel};
use eider_flow::boundary::ghosts::{Ghost, GhostArguments, Reflection};
use eider_flow::gradients::GradientArguments;
use eider_flow::implicit::blend::BlendArguments;
use eider_flow::kernels;
use eider_flow::limiter::Limiter;
use eider_flow::mixture::teno::SpeciesArguments;
use eider_flow::unbent::Unbent;
use eider_layout::reals::Precision;
use eider_layout::selection::Troubled;
use eider_layout::table::{GRADIENT_ORDER, Tables};
use eider_teno::{TenoArguments, kernels as teno};
use rayon::prelude::*;

use super::costs::Costs;
use super::due::Unit;
use super::fields::TROUBLED;
use super::launch::{StageArguments, launch};
use super::measure::Measure;
use super::specialised::launch_specialised;
use super::unbent;
use crate::backend::{Arguments, Device, Launch, Slice, arguments};
use crate::case::{self, Case, Flux};
use crate::error::Result;
use crate::fields::FieldStore;
use crate::mesh::Mesh;
use crate::tables::{CellTables, Zone, Zones};

const PHASE: &str = "reconstruction";

pub fn limiter(case: &Case) -> Limiter {
    match case.scheme.reconstruction {
        case::Reconstruction::Muscl { limiter } => limiter,
        _ => Limiter::Venkatakrishnan,
    }
}

pub fn smooth_own(case: &Case, dimension: usize) -> Kernel<TenoArguments> {
    match case.scheme.precision(dimension) {
        Precision::Double => teno::smooth_own(dimension, case.order()),
        Precision::Single => teno::smooth_own_single(dimension, case.order()),
    }
}

pub struct Reconstruction {
    case: Rc<Case>,
    dimension: usize,
    reconstructed: usize,
    pub batches: usize,
    pub zones: Zones,
    pub ghosts: Ghosts,
    gradient_tables: Arguments<Tables>,
    teno_tables: Option<Arguments<Tables>>,
    /// Those of [`GradientArguments`].
    frames: Slice<f64>,
    pub widths: Slice<f64>,
    curvatures: Slice<f64>,
    unbent: Arguments<Unbent>,
    has_unbent: bool,
    troubled: Slice<Troubled>,
    /// The troubled pass works through its cells in rounds, with at most this many teams.
    pub troubled_teams: usize,
    /// That of [`Arrays`](super::Arrays).
    pub lifts_caps: bool,
    costs: Costs,
}

pub struct Ghosts {
    pub first_slot: usize,
    /// Those of owned cells, which come first, and the rest.
    pub inner: Range<usize>,
    pub outer: Range<usize>,
    pub list: Slice<Ghost>,
    pub reflections: Slice<Reflection>,
}

impl Reconstruction {
    /// As many as an H100 runs at once.
    const TROUBLED_TEAMS: usize = 8 * 132;

    pub fn new(
        case: &Rc<Case>,
        (mesh, measure): (&Mesh, &Measure),
        tables: &CellTables,
        ghosts: Ghosts,
        fields: &FieldStore,
        costs: Costs,
        device: &Device,
    ) -> Result<Self> {
        let (numbering, of_cell) = (&tables.numbering, &tables.frames);
        let components =
            (0..mesh.dimension).flat_map(|row| (0..=row).map(move |column| (row, column)));
        let mut frames = Vec::with_capacity(components.clone().count() * mesh.reconstructed);
        for (row, column) in components {
            let cells = numbering.cells.par_iter();
            frames.par_extend(cells.map(|&cell| of_cell[cell as usize].matrix[row][column]));
        }
        let curvatures = if measure.is_axisymmetric {
            numbering.by_slot(|cell| 1.0 / measure.centroids[cell][1])
        } else {
            Vec::new()
        };
        Ok(Self {
            case: case.clone(),
            dimension: mesh.dimension,
            reconstructed: mesh.reconstructed,
            batches: tables.batches,
            zones: tables.zones.clone(),
            ghosts,
            gradient_tables: tables.gradients.clone(),
            teno_tables: tables.teno.clone(),
            frames: device.upload(&frames)?,
            widths: device
                .upload(&numbering.by_slot(|cell| width(mesh.dimension, mesh.volumes[cell])))?,
            curvatures: device.upload(&curvatures)?,
            unbent: unbent::upload((case, mesh), tables, device)?,
            has_unbent: tables.are_unbent.contains(&true),
            troubled: fields.array(TROUBLED),
            troubled_teams: Self::TROUBLED_TEAMS,
            lifts_caps: true,
            costs,
        })
    }

    /// Whether a stage needs gradients, other than for MUSCL.
    fn keeps_gradients(&self, at: &StageArguments) -> bool {
        let case = &self.case;
        // At first order nothing else finds the pressures around a cell.
        let for_shocks = case.scheme.flux == Flux::Hybrid || case.order() == 1;
        for_shocks || case.is_viscous() || case.is_nonreflecting() || at.stage == Stage::Observe
    }

    pub fn fill_ghosts(&self, at: &StageArguments, ghosts: &Range<usize>) -> Launch {
        let arguments = arguments!(GhostArguments {
            flow: at.flow,
            first_slot: self.ghosts.first_slot + ghosts.start,
            ghosts: self.ghosts.list.part(ghosts.start, ghosts.len()),
            reflections: self.ghosts.reflections,
        });
        let (kernel, first) = (kernels::fill_ghosts(self.dimension), self.ghosts.first_slot);
        let all = launch("boundaries", kernel, &arguments, ghosts.len());
        at.where_due(
            all,
            &[Unit::Slot.items(first + ghosts.start..first + ghosts.end)],
        )
    }

    fn fit(
        &self,
        kernel: Kernel<GradientArguments>,
        at: &StageArguments,
        batches: Range<usize>,
    ) -> Launch {
        let all = launch_specialised(
            &self.case,
            PHASE,
            kernel,
            &self.fitting(at, &self.gradient_tables, &batches),
            batches.len() * GROUPS,
        );
        at.where_due(all, &[Unit::Batch.items(batches).each(GROUPS)])
    }

    fn fitting(
        &self,
        at: &StageArguments,
        tables: &Arguments<Tables>,
        batches: &Range<usize>,
    ) -> Arguments<GradientArguments> {
        arguments!(GradientArguments {
            flow: at.flow,
            tables: *tables,
            first_batch: batches.start,
            batch_count: batches.len(),
            frames: self.frames,
            widths: self.widths,
            curvatures: self.curvatures,
            unbent: self.unbent,
            limiter: limiter(&self.case),
            flux: self.case.scheme.flux
        })
    }

    /// For a kernel over every cell, with the tables of the face states.
    pub fn whole_fit(&self, at: &StageArguments) -> Arguments<GradientArguments> {
        self.fitting(at, self.tables(), &(0..self.batches))
    }

    /// Those of the face states.
    pub fn tables(&self) -> &Arguments<Tables> {
        self.teno_tables.as_ref().unwrap_or(&self.gradient_tables)
    }

    /// All that leads from the halo to the face states, with the boundaries as they were last prescribed.
    pub fn face_states_alone(&self, at: &StageArguments) -> Vec<Launch> {
        let mut launches =
            vec![self.fill_ghosts(at, &(self.ghosts.inner.start..self.ghosts.outer.end))];
        for zone in [&self.zones.inner, &self.zones.outer] {
            launches.extend(
                self.gradients(at, zone)
                    .into_iter()
                    .chain(self.smooth(at, zone)),
            );
        }
        launches.extend(self.troubled(at));
        launches
    }

    /// With MUSCL they give the face states too.
    pub fn gradients(&self, at: &StageArguments, zone: &Zone) -> Vec<Launch> {
        let (dimension, is_muscl) = (self.dimension, self.case.order() == GRADIENT_ORDER);
        let fit = |kernel| self.fit(kernel, at, zone.batches());
        let (batch_slots, mut launches) = (zone.batches().len() * GROUPS, Vec::new());
        if self.case.scalars.len() > self.case.rans.map_or(0, |rans| rans.model.variables()) {
            launches.push(fit(kernels::scalar_slopes(dimension)));
        }
        let muscl = |kernel| {
            fit(kernel)
                .labelled(kernels::muscl(dimension).name)
                .costing_each(batch_slots, self.costs.muscl)
        };
        launches.extend(match (is_muscl, self.keeps_gradients(at)) {
            (true, false) => Some(muscl(kernels::muscl(dimension))),
            (true, true) => Some(muscl(kernels::muscl_with_gradients(dimension))),
            (false, true) => Some(
                fit(kernels::gradients(dimension)).costing_each(batch_slots, self.costs.gradients),
            ),
            (false, false) => None,
        });
        if self.case.has_modelled_walls() {
            launches.push(fit(kernels::mix_wall_cells(dimension)));
        }
        if self.case.mixture.is_some() && (is_muscl || self.case.is_viscous()) {
            launches.push(fit(kernels::species_slopes(dimension)));
        }
        launches
    }

    /// Of fourth order, at the first faces.
    pub fn viscous_flux(&self, at: &StageArguments, faces: usize) -> Option<Launch> {
        let all = self.over_faces(kernels::viscous_flux, at, 0..faces)?;
        Some(all.costing_each(faces, self.costs.viscous))
    }

    /// It comes before the troubled pass, while face states are the central polynomials'.
    pub fn boundary_viscous_flux(
        &self,
        at: &StageArguments,
        faces: Range<usize>,
    ) -> Option<Launch> {
        self.over_faces(kernels::boundary_viscous_flux, at, faces)
    }

    /// It follows [`Self::viscous_flux`], and comes before the troubled pass too.
    pub fn layer_viscous_flux(&self, at: &StageArguments, faces: usize) -> Option<Launch> {
        let launch = || self.over_faces(kernels::layer_viscous_flux, at, 0..faces);
        self.has_unbent.then(launch)?
    }

    fn over_faces(
        &self,
        kernel: fn(usize) -> Kernel<GradientArguments>,
        at: &StageArguments,
        faces: Range<usize>,
    ) -> Option<Launch> {
        (self.case.viscous_order() == 4).then(|| {
            let (kernel, arguments) = (kernel(self.dimension), self.whole_fit(at));
            let all = launch_specialised(&self.case, "fluxes", kernel, &arguments, faces.len());
            at.where_due(all, &[Unit::Face.items(faces)])
        })
    }

    fn teno(
        &self,
        at: &StageArguments,
        tables: &Arguments<Tables>,
        batches: &Range<usize>,
    ) -> Arguments<TenoArguments> {
        arguments!(TenoArguments {
            mesh: at.mesh,
            state: at.state,
            tables: *tables,
            first_batch: batches.start,
            batch_count: batches.len(),
            troubled: self.troubled,
        })
    }

    pub fn smooth(&self, at: &StageArguments, zone: &Zone) -> Vec<Launch> {
        let (Some(tables), order) = (&self.teno_tables, self.case.order()) else {
            return Vec::new();
        };
        let pass = |kernel, batches: &Range<usize>| {
            launch(
                PHASE,
                kernel,
                &self.teno(at, tables, batches),
                batches.len(),
            )
            .costing_each(batches.len() * GROUPS, self.costs.smooth)
        };
        let shared = pass(teno::smooth_shared(self.dimension, order), &zone.tensor);
        let shared = if self.lifts_caps {
            shared.uncapped_if_small()
        } else {
            shared
        };
        let own = pass(smooth_own(&self.case, self.dimension), &zone.plain);
        vec![
            at.where_due(shared, &[Unit::Batch.items(zone.tensor.clone())]),
            at.where_due(own, &[Unit::Batch.items(zone.plain.clone())]),
        ]
    }

    /// Finishes TENO's face states. A mixture first gives them its own energy and species.
    pub fn troubled(&self, at: &StageArguments) -> Vec<Launch> {
        let Some(tables) = &self.teno_tables else {
            return Vec::new();
        };
        let species = self.case.mixture.as_ref().map(|_| {
            let arguments = arguments!(SpeciesArguments {
                flow: at.flow,
                tables: *tables,
                troubled: self.troubled
            });
            launch(
                PHASE,
                kernels::species_teno(self.dimension),
                &arguments,
                self.batches * GROUPS,
            )
        });
        let pass = if self.case.is_implicit() {
            let arguments = arguments!(BlendArguments {
                slopes: self.fitting(at, &self.gradient_tables, &(0..0)),
                teno_tables: *tables,
                troubled: self.troubled,
                counts: at.stage == Stage::Last,
            });
            self.in_rounds(kernels::blend_troubled(self.dimension), &arguments)
        } else {
            self.in_rounds(
                teno::troubled(self.dimension, self.case.order()),
                &self.teno(at, tables, &(0..0)),
            )
        };
        species.into_iter().chain([pass]).collect()
    }

    fn in_rounds<A: Copy + Sync + 'static>(
        &self,
        kernel: Kernel<A>,
        arguments: &Arguments<A>,
    ) -> Launch {
        let cells = self
            .reconstructed
            .min(self.troubled_teams * kernel.shape.items);
        launch(PHASE, kernel, arguments, cells)
    }
}
