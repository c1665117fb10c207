//! The launches that find the residual of a stage's input, and hand it to a sink.

use std::ops::Range;
use std::rc::Rc;

use eider_core::clock::Stage;
use eider_core::fields::Fields;
use eider_core::parallel::Kernel;
use eider_flow::boundary::points::{BoundaryPoint, PrescribeArguments};
use eider_flow::face_flux::FluxArguments;
use eider_flow::kernels;
use eider_flow::least_mach::MachArguments;
use eider_flow::mixture::soret::SoretArguments;
use eider_flow::residual::StoreArguments;

use super::balance::Balance;
use super::costs::Costs;
use super::due::{Items, Unit};
use super::eddies::TurbulentInlet;
use super::faces::FaceCounts;
use super::halo::Halo;
use super::hold::Hold;
use super::launch::{StageArguments, launch};
use super::multirate::Multirate;
use super::reconstruction::Reconstruction;
use super::sources::{Drive, Prescribed};
use super::specialised::launch_specialised;
use super::turbulence::Closure;
use crate::backend::{Arguments, Launch, Slice, Work, arguments};
use crate::case::Case;
use crate::ranks::Reduction;

/// What becomes of a residual.
pub enum Sink<'a> {
    /// A Runge-Kutta stage, in the same kernel.
    RkUpdate,
    /// A tick of a multirate step.
    Tick(&'a Multirate, usize),
    /// The rates of [`StoreArguments`].
    Store(Slice<f64>),
}

impl Sink<'_> {
    fn takes_every_cell(&self) -> bool {
        match *self {
            Self::Tick(multirate, tick) => multirate.coarsest_due(tick) == 0,
            _ => true,
        }
    }
}

pub struct Residual {
    pub case: Rc<Case>,
    pub dimension: usize,
    pub owned: usize,
    pub faces: FaceCounts,
    pub reconstruction: Reconstruction,
    pub halo: Halo,
    /// That of the fluxes through the sides of a periodic sector.
    pub seam: Option<Halo>,
    pub closure: Option<Closure>,
    pub expressions: Arguments<Fields>,
    pub boundary_points: Slice<BoundaryPoint>,
    pub inlets: Vec<TurbulentInlet>,
    pub prescribed_sources: Option<Prescribed>,
    pub hold: Option<Hold>,
    pub balance: Option<Balance>,
    pub drive: Option<Drive>,
    /// That of [`SoretArguments`].
    pub soret: Slice<f64>,
    /// That of [`MachArguments`].
    pub fastest: Slice<u64>,
    pub costs: Costs,
    /// Whether the kernels for [`Terms::Plain`](eider_flow::residual::Terms) will do.
    pub is_plain: bool,
}

impl Residual {
    /// For the special faces, whose number only the device knows: as many as an H100 runs at once.
    const SPECIAL_TEAMS: usize = 3 * 132;

    pub fn work(&self, at: &StageArguments, sink: &Sink) -> Vec<Work> {
        self.work_around(at, sink, |outer| {
            outer.into_iter().map(Work::from).collect()
        })
    }

    /// `pause` comes once the gradients are known, and must run the launches that it is given. So
    /// they can hide a reduction of its own.
    pub fn work_around(
        &self,
        at: &StageArguments,
        sink: &Sink,
        pause: impl FnOnce(Vec<Launch>) -> Vec<Work>,
    ) -> Vec<Work> {
        let (reconstruction, zones) = (&self.reconstruction, &self.reconstruction.zones);
        let sensing = &at.sensing();
        let mut work = self.gradients(sensing, reconstruction.smooth(sensing, &zones.inner));
        work.extend(pause(reconstruction.smooth(sensing, &zones.outer)));
        let check = || {
            self.at_boundaries(
                kernels::check_boundaries(self.dimension),
                at,
                self.faces.boundary,
            )
        };
        let mut launches = Vec::from_iter(self.boundaries_vary().then(check));
        launches.extend(Launch::together(
            (reconstruction.boundary_viscous_flux(at, self.boundary_faces()))
                .into_iter()
                .chain(reconstruction.viscous_flux(at, self.faces.with_flux)),
        ));
        launches.extend(reconstruction.layer_viscous_flux(at, self.faces.with_flux));
        launches.extend(reconstruction.troubled(sensing));
        launches.extend(self.correct_face_states(sensing));
        launches.extend(self.fluxes(at));
        launches.extend(self.soret_fluxes(at));
        launches.extend(self.model_walls(at));
        work.extend(launches.into_iter().map(Work::from));
        work.extend(self.seam.iter().flat_map(|seam| seam.work(at, Vec::new())));
        // The force is held while some tiers rest.
        let drive = self.drive.iter().filter(|_| sink.takes_every_cell());
        work.extend(drive.flat_map(|drive| drive.find_force(at)));
        work.extend(self.gather(at, sink).into_iter().map(Work::from));
        work
    }

    /// Brings in the halo, and finds the ghosts and gradients. Those of the inner zone, and
    /// `inner_work`, are done while the halo is in flight.
    pub fn gradients(&self, at: &StageArguments, inner_work: Vec<Launch>) -> Vec<Work> {
        let mut work = self.find_least_mach(at);
        work.extend(self.molecular_gradients(at, inner_work));
        work.extend(self.closure.iter().flat_map(|closure| closure.work(at)));
        work
    }

    /// It is held through an implicit step, so that Newton's method does not see it change.
    fn find_least_mach(&self, at: &StageArguments) -> Vec<Work> {
        if !self.case.is_implicit() || !matches!(at.stage, Stage::First | Stage::Observe) {
            return Vec::new();
        }
        let arguments = arguments!(MachArguments {
            flow: at.flow,
            fastest: self.fastest
        });
        let work = |kernel, items| launch("fluxes", kernel, &arguments, items).into();
        vec![
            work(kernels::note_fastest(self.dimension), self.owned),
            Work::reduce(self.fastest.clone(), Reduction::Min, Vec::new()),
            work(kernels::set_least_mach(), 1),
        ]
    }

    /// [`Self::gradients`] without a turbulence model's part.
    pub fn molecular_gradients(&self, at: &StageArguments, inner_work: Vec<Launch>) -> Vec<Work> {
        let reconstruction = &self.reconstruction;
        let (ghosts, zones) = (&reconstruction.ghosts, &reconstruction.zones);
        let mut meanwhile = if self.boundaries_vary() {
            self.prescribe(at)
        } else {
            Vec::new()
        };
        meanwhile.extend(
            self.prescribed_sources.iter().map(|sources| {
                at.where_due(sources.launch(at), &[Unit::Slot.items(0..self.owned)])
            }),
        );
        meanwhile.push(reconstruction.fill_ghosts(at, &ghosts.inner));
        let mut fits = reconstruction.gradients(at, &zones.inner);
        // TENO's smooth pass needs no gradients.
        let last = Launch::together(fits.pop().into_iter().chain(inner_work));
        meanwhile.extend(fits.into_iter().chain(last));
        let outer = [reconstruction.fill_ghosts(at, &ghosts.outer)]
            .into_iter()
            .chain(reconstruction.gradients(at, &zones.outer));
        self.halo
            .work(at, meanwhile)
            .into_iter()
            .chain(outer.map(Work::from))
            .collect()
    }

    /// TENO's, with the boundary's viscous fluxes. It follows [`Self::gradients`].
    pub fn face_states(&self, at: &StageArguments) -> Vec<Launch> {
        let (reconstruction, zones) = (&self.reconstruction, &self.reconstruction.zones);
        let mut launches = reconstruction.smooth(at, &zones.inner);
        launches.extend(reconstruction.smooth(at, &zones.outer));
        launches.extend(reconstruction.boundary_viscous_flux(at, self.boundary_faces()));
        launches.extend(reconstruction.troubled(at));
        launches
    }

    /// It follows [`Self::face_states`].
    pub fn boundary_fluxes_alone(&self, at: &StageArguments) -> Vec<Launch> {
        let mut launches = self.correct_face_states(at);
        launches.push(self.boundary_flux(at));
        launches.extend(self.model_walls(at));
        launches
    }

    fn correct_face_states(&self, at: &StageArguments) -> Vec<Launch> {
        let reconstruction = &self.reconstruction;
        let hold = (self.hold.iter()).map(|hold| hold.launch(reconstruction.tables(), at));
        let balance = (self.balance.iter()).map(|balance| balance.correct(reconstruction, at));
        hold.chain(balance).collect()
    }

    fn model_walls(&self, at: &StageArguments) -> Option<Launch> {
        let kernel = kernels::model_walls(self.dimension);
        self.case.has_modelled_walls().then(|| {
            at.where_due(
                launch("fluxes", kernel, &at.flow, self.faces.boundary),
                &[self.boundary_items()],
            )
        })
    }

    fn soret_fluxes(&self, at: &StageArguments) -> Vec<Launch> {
        let arguments = arguments!(SoretArguments {
            flow: at.flow,
            coefficients: self.soret
        });
        let over = |kernel, items| launch("fluxes", kernel, &arguments, items);
        match self.soret.len().checked_div(2 * self.case.species().len()) {
            None | Some(0) => Vec::new(),
            Some(cells) => vec![
                over(kernels::find_soret_coefficients(), cells),
                over(
                    kernels::add_soret_fluxes(self.dimension),
                    self.faces.with_flux,
                ),
            ],
        }
    }

    fn boundary_faces(&self) -> Range<usize> {
        self.faces.all - self.faces.boundary..self.faces.all
    }

    fn boundary_items(&self) -> Items {
        Unit::Face.items(self.boundary_faces())
    }

    fn boundaries_vary(&self) -> bool {
        self.case
            .boundaries
            .iter()
            .any(|entry| entry.condition.depends_on_time())
    }

    pub fn prescribe(&self, at: &StageArguments) -> Vec<Launch> {
        let given = self.at_boundaries(
            kernels::prescribe_boundaries(),
            at,
            self.boundary_points.len(),
        );
        let eddies = self.inlets.iter().map(|inlet| inlet.stir(at));
        [given].into_iter().chain(eddies).collect()
    }

    fn at_boundaries(
        &self,
        kernel: Kernel<PrescribeArguments>,
        at: &StageArguments,
        items: usize,
    ) -> Launch {
        let arguments = arguments!(PrescribeArguments {
            flow: at.flow,
            fields: self.expressions,
            boundary_points: self.boundary_points
        });
        launch("boundaries", kernel, &arguments, items)
    }

    fn flux_arguments(&self, at: &StageArguments) -> Arguments<FluxArguments> {
        let scheme = self.case.scheme;
        arguments!(FluxArguments {
            flow: at.flow,
            flux: scheme.flux,
            low_mach: scheme.low_mach
        })
    }

    fn boundary_flux(&self, at: &StageArguments) -> Launch {
        let kernel = match self.case.mixture {
            Some(_) => kernels::mixture_boundary_flux,
            None => kernels::boundary_flux,
        };
        let all = launch_specialised(
            &self.case,
            "fluxes",
            kernel(self.dimension),
            &self.flux_arguments(at),
            self.faces.boundary,
        );
        at.where_due(all, &[self.boundary_items()])
    }

    fn fluxes(&self, at: &StageArguments) -> impl Iterator<Item = Launch> {
        let (dimension, faces, mut launches) = (
            self.dimension,
            self.faces.with_flux,
            vec![self.boundary_flux(at)],
        );
        let arguments = self.flux_arguments(at);
        if self.case.mixture.is_some() {
            launches.push(launch_specialised(
                &self.case,
                "fluxes",
                kernels::mixture_flux(dimension),
                &arguments,
                faces,
            ));
        } else {
            let (special, plain) = (
                kernels::special_flux(dimension),
                kernels::interior_flux(dimension, self.case.scheme.flux),
            );
            let at_once = faces.min(Self::SPECIAL_TEAMS * special.shape.items);
            launches.push(launch("fluxes", special, &arguments, at_once));
            let all = launch_specialised(&self.case, "fluxes", plain, &arguments, faces)
                .costing_each(faces, self.costs.flux);
            launches.push(at.where_due(all, &[Unit::Face.items(0..faces)]));
        }
        let of_scalars = || {
            let kernel = kernels::scalar_flux(dimension);
            let all = launch("fluxes", kernel, &at.flow, faces + self.faces.boundary);
            let items = [
                Unit::Face.items(0..faces),
                self.boundary_items().after(faces),
            ];
            at.where_due(all, &items)
        };
        Launch::together(launches)
            .into_iter()
            .chain((!self.case.scalars.is_empty()).then(of_scalars))
    }

    fn gather(&self, at: &StageArguments, sink: &Sink) -> Vec<Launch> {
        let (dimension, cells) = (self.dimension, self.owned);
        let whole = match (sink, &self.case.mixture) {
            (&Sink::Tick(multirate, tick), _) => return multirate.update(at, tick).into(),
            (Sink::RkUpdate, None) => {
                let kernel = if self.is_plain {
                    kernels::update
                } else {
                    kernels::general_update
                };
                launch("update", kernel(dimension), &at.flow, cells)
                    .costing_each(cells, self.costs.update)
            }
            (Sink::RkUpdate, Some(_)) => {
                let kernel = if self.is_plain {
                    kernels::mixture_update
                } else {
                    kernels::general_mixture_update
                };
                launch("update", kernel(dimension), &at.flow, cells)
            }
            (Sink::Store(rates), _) => {
                let arguments = arguments!(StoreArguments {
                    flow: at.flow,
                    rates: rates.part(0, self.equations() * cells)
                });
                launch(
                    "update",
                    kernels::store_residual(dimension),
                    &arguments,
                    cells,
                )
            }
        };
        vec![whole]
    }

    pub fn equations(&self) -> usize {
        self.dimension + 2 + self.case.species().len() + self.case.scalars.len()
    }
}
