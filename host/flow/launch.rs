//! The arguments of a flow's kernels, and the one place where they are trusted with its arrays.

use eider_core::clock::{Stage, StageCoefficients};
use eider_core::gas::Gas;
use eider_core::parallel::Kernel;
use eider_flow::boundary::{Boundaries, Boundary};
use eider_flow::multirate::Tiers;
use eider_flow::viscous::ViscousStates;
use eider_flow::{Flow, Model};
use eider_layout::arrays::FaceStates;
use eider_layout::face_means::FaceMeans;
use eider_layout::mesh::Mesh;
use eider_layout::state::State;

use super::due::{Due, Items};
use super::fields::{
    ACOUSTICS, CELLS_IN_SHOCK, FACE_MEANS, FACE_STATES, FLUXES, LOCAL_STEPS, MIXTURE, PRESCRIBED,
    PRESSURE_RATIOS, QUADRATICS, SHOCKED, STATE, VARIANCES, VISCOUS_FLUXES, VISCOUS_SHARES,
    VISCOUS_STATES,
};
use crate::backend::{Arguments, Bind, Launch, Slice, arguments};
use crate::case::Case;
use crate::fields::FieldStore;
use crate::time::Timekeeper;

/// What kernels are given in one stage.
#[derive(Clone)]
pub struct StageArguments {
    pub stage: Stage,
    pub mesh: Arguments<Mesh>,
    pub state: Arguments<State>,
    pub flow: Arguments<Flow>,
    /// Where the reconstruction puts its ratios of pressures, if the fluxes are to keep those that they have.
    pub spare_ratios: Option<Slice<f32>>,
    /// In a multirate tick at which some tiers rest.
    pub due: Option<Due>,
}

impl StageArguments {
    /// For a first stage.
    pub fn new(
        case: &Case,
        fields: &FieldStore,
        time: &Timekeeper,
        mesh: Arguments<Mesh>,
        model: Arguments<Model>,
        conditions: Slice<Boundary>,
    ) -> Self {
        let (stage, extents) = (Stage::First, fields.extents);
        let state = arguments!(State {
            stage,
            coefficients: StageCoefficients::EULER,
            clock: time.clock,
            counters: time.counters,
            gas: Gas::new(case.gas.gamma),
            species: case.species().len(),
            reacts: case.chemistry().is_some(),
            slots: extents.slots,
            levels: fields.array(STATE),
            mixture_states: fields.array(MIXTURE),
            face_states: arguments!(FaceStates {
                values: fields.array(FACE_STATES),
                points_per_cell: extents.points_per_cell
            }),
            face_means: arguments!(FaceMeans {
                means: fields.array(FACE_MEANS),
                faces_per_cell: extents.faces_per_cell,
                quadratics: fields.array(QUADRATICS),
                shares: fields.array(VISCOUS_SHARES),
            }),
            variances: fields.array(VARIANCES),
            pressure_ratios: fields.array(PRESSURE_RATIOS),
            lists_shocks: case.mixture.is_none(),
            cells_in_shock: fields.array(CELLS_IN_SHOCK),
        });
        let flow = arguments!(Flow {
            mesh,
            state,
            model,
            boundaries: arguments!(Boundaries {
                faces: conditions,
                prescribed: fields.array(PRESCRIBED),
                acoustics: fields.array(ACOUSTICS)
            }),
            fluxes: fields.array(FLUXES),
            viscous_fluxes: fields.array(VISCOUS_FLUXES),
            viscous_states: arguments!(ViscousStates {
                pairs: fields.array(VISCOUS_STATES),
                cells: fields.stride(VISCOUS_STATES)
            }),
            shocked: fields.array(SHOCKED),
            local_steps: fields.array(LOCAL_STEPS),
            tiers: arguments!(Tiers {
                of_cells: Slice::empty(),
                of_faces: Slice::empty(),
                beats: Slice::empty()
            }),
        });
        Self {
            stage,
            mesh,
            state,
            flow,
            spare_ratios: None,
            due: None,
        }
    }

    pub fn at(&self, stage: Stage, coefficients: StageCoefficients) -> Self {
        Self {
            stage,
            ..self.with(arguments!(State {
                stage,
                coefficients,
                ..self.state
            }))
        }
    }

    /// For a look at the solution.
    pub fn observing(&self) -> Self {
        self.at(Stage::Observe, StageCoefficients::EULER)
    }

    /// For work that ends before the fluxes between cells, which would empty the list of shocks.
    pub fn without_shock_list(&self) -> Self {
        self.with(arguments!(State {
            lists_shocks: false,
            ..self.state
        }))
    }

    /// For the reconstruction.
    pub fn sensing(&self) -> Self {
        match &self.spare_ratios {
            Some(spare) => self.with(arguments!(State {
                pressure_ratios: *spare,
                lists_shocks: false,
                ..self.state
            })),
            None => self.clone(),
        }
    }

    /// A launch over these items, without the teams that have none due.
    pub fn where_due(&self, launch: Launch, items: &[Items]) -> Launch {
        match &self.due {
            Some(due) => due.narrow(launch, items),
            None => launch,
        }
    }

    fn with(&self, state: Arguments<State>) -> Self {
        Self {
            flow: arguments!(Flow { state, ..self.flow }),
            state,
            ..self.clone()
        }
    }
}

/// Every field has the size that its spec gives it for the mesh's extents, and every index comes from
/// the same mesh's numbering. Neither can be changed from outside `flow`.
pub(super) fn launch<A: Sync + 'static>(
    phase: &'static str,
    kernel: Kernel<A>,
    arguments: &impl Bind<A>,
    items: usize,
) -> Launch {
    // SAFETY: as above.
    unsafe { Launch::new(phase, kernel, arguments, items) }
}
