//! The pairs of features that do not run together. Every other pair does.

use eider_flow::boundary::BoundaryKind;

use super::document::Node;
use super::{
    BoundaryEntry, BoxSettings, BoxShape, Case, Condition, Flux, MeshSource, Precision,
    Reconstruction, StepSize,
};
use crate::error::{Error, Result};

/// Two features, and what to do about having both.
#[rustfmt::skip]
const INCOMPATIBLE: &[(Feature, Feature, &str)] = &[
    (MHD, UNEVEN_MESH, "MHD runs on a box of lines, quads or hexes: give only cells, lower, upper and periodic axes"),
    (MHD, FLOW_BOUNDARY, "give each side the type slip, transmissive or state, or make it periodic"),
    (MHD, LES, "MHD has no model of eddies: remove [les]"),
    (MHD, STEADY, "MHD runs in true time: remove steady"),
    (MHD, FORCES, "remove forces"),
    (MHD, PROFILE, "give the initial state as expressions"),
    (MHD, RANS, "MHD has no model of eddies: remove [rans]"),
    (MHD, IMPLICIT, "MHD takes explicit steps: remove method"),
    (MHD, SURFACES, "remove surfaces"),
    (MHD, SPONGE, "remove it"),
    (MHD, ORIGIN, "give the initial state as expressions"),
    (MHD, RANDOM_TURBULENCE, "give the velocity as expressions"),
    (MHD, AVERAGE, "remove [output.average]"),
    (RANDOM_TURBULENCE, ONE_DIMENSION, "eddies need two dimensions or three: remove turbulence"),
    (RANDOM_TURBULENCE, AXISYMMETRIC, "eddies are not rings: use a 3D mesh, or remove turbulence"),
    (STEADY, TURBULENT_INLET, "eddies are unsteady: remove one of the two"),
    (STEADY, UNSTEADY_SOURCE, "a steady run has no time: take t out of the source's values"),
    (STEADY, AVERAGE, "a steady run has no time to average over: remove one of the two"),
    (STEADY, TIMED_SAMPLES, "a steady run has no time: remove every; the last state is always written"),
    (STEADY, WALL_MODEL, "it is for a flow that resolves its eddies: add [rans], or remove model"),
    (RANS, INVISCID, "give gas.viscosity, or gas.transport for a mixture, or remove [rans]"),
    (RANS, LES, "each is a model of the eddies: remove one of the two"),
    (WALL, INVISCID, "use type = \"slip\" for a wall without friction, or give gas.viscosity, or gas.transport for a mixture"),
    (LES, INVISCID, "give gas.viscosity, or gas.transport for a mixture, or remove [les]"),
    (EDDIES, AXISYMMETRIC, "eddies are three-dimensional: use a 3D mesh, or remove [les]"),
    (EDDIES, NOT_3D, "eddies are three-dimensional: use a 3D mesh, or remove [les]"),
    (AXISYMMETRIC, NOT_2D, "use a 2D mesh, with x along the axis and y as the radius"),
    (AXISYMMETRIC, PERIODIC_IN_Y, "y is the radius: give those boundaries conditions instead"),
    (STEADY, END, "a steady run has no time: remove end, and limit it with steps or tolerance"),
    (STEADY, FIXED_STEP, "each cell takes its own step: use cfl in place of dt"),
    (STEADY, TIMED_SNAPSHOTS, "a steady run has no time: remove every; the last state is always written"),
    (STEADY, LES, "eddies are unsteady: remove one of the two"),
    (STEADY, NONREFLECTING, "its relaxation needs true time: remove nonreflecting, or use type = \"farfield\""),
    (STEADY, UNSTEADY_BOUNDARY, "a steady run has no time: take t out of the boundary's values"),
    (STEADY, HYBRID, "it has too little dissipation to converge: choose another flux, such as \"hllc\""),
    (STEADY, REACTIONS, "reactions need true time: set  enabled = false  in [chemistry], or remove steady"),
    (IMPLICIT, REACTIONS, "reactions are split from explicit steps: remove method, or set  enabled = false  in [chemistry]"),
    (IMPLICIT, DOUBLE_FLUX, "a cell's choice of energy belongs to an explicit step: remove one of the two"),
    (IMPLICIT, NONREFLECTING, "it follows sound waves, which implicit steps do not: use type = \"farfield\", or remove method"),
    (DOUBLE_FLUX, ONE_GAS, "it is for mixtures: give gas.mechanism, or remove double_flux"),
    (THICKENED_FLAME, ONE_GAS, "a flame needs gas.mechanism"),
    (SINGLE_TABLES, NOT_TENO, "only TENO has large tables: remove tables"),
    (FOURTH_ORDER_VISCOSITY, BELOW_FOURTH_ORDER, "its gradients are those of the reconstruction: use teno4 or above, or remove viscous_order"),
    (FOURTH_ORDER_VISCOSITY, RANS, "a model's eddy viscosity is of second order: remove viscous_order"),
    (FOURTH_ORDER_VISCOSITY, MIXTURE, "a mixture diffuses at second order: remove viscous_order"),
];

struct Feature {
    name: &'static str,
    /// Where the case asks for it, if it does.
    find: fn(&Facts) -> Option<String>,
}

const WALL: Feature = Feature {
    name: "a boundary of type \"wall\"",
    find: |facts| facts.boundary(|condition| condition.kind.properties().is_no_slip),
};
const NONREFLECTING: Feature = Feature {
    name: "a nonreflecting boundary",
    find: |facts| facts.boundary(|condition| condition.kind.properties().is_nonreflecting),
};
const UNSTEADY_BOUNDARY: Feature = Feature {
    name: "a boundary value that depends on t",
    find: |facts| facts.boundary(Condition::depends_on_time),
};
const SPONGE: Feature = Feature {
    name: "[[sponge]]",
    find: |facts| Some(facts.case.sources.sponges.first()?.state.place.clone()),
};
const UNSTEADY_SOURCE: Feature = Feature {
    name: "a source that depends on t",
    find: |facts| facts.case.sources.varying(),
};
const ORIGIN: Feature = Feature {
    name: "initial.from",
    find: |facts| Some(facts.case.origin.as_ref()?.place.clone()),
};
const TURBULENT_INLET: Feature = Feature {
    name: "an inlet with turbulence",
    find: |facts| facts.boundary(|condition| condition.eddies.is_some()),
};
const RANDOM_TURBULENCE: Feature = Feature {
    name: "random turbulence",
    find: |facts| {
        let initial = facts
            .case
            .eddies
            .as_ref()
            .map(|eddies| eddies.place.clone());
        initial.or_else(|| (TURBULENT_INLET.find)(facts))
    },
};
const WALL_MODEL: Feature = Feature {
    name: "a wall model without [rans]",
    find: |facts| facts.boundary(|condition| condition.kind == BoundaryKind::ModelledWall),
};
const AVERAGE: Feature = Feature {
    name: "[output.average]",
    find: |facts| Some(facts.case.output.average.as_ref()?.place.clone()),
};
const TIMED_SAMPLES: Feature = Feature {
    name: "a slice or a line with `every`",
    find: |facts| {
        let (output, mut samples) = (&facts.case.output, facts.case.output.samples.iter());
        Some(
            samples
                .find(|sample| sample.every != output.every)?
                .place
                .clone(),
        )
    },
};
const ONE_DIMENSION: Feature = Feature {
    name: "a 1D mesh",
    find: |facts| (facts.dimension? == 1).then(|| facts.case.mesh.place.clone()),
};
const INVISCID: Feature = Feature {
    name: "a gas without viscosity",
    find: |facts| facts.key("gas", !facts.case.is_viscous()),
};
const LES: Feature = Feature {
    name: "[les]",
    find: |facts| facts.key("les", facts.case.subgrid.is_some()),
};
/// A thickened flame is of use in any dimension. The sub-grid model then acts in 3D alone.
const EDDIES: Feature = Feature {
    name: LES.name,
    find: |facts| (LES.find)(facts).filter(|_| facts.case.thickening.is_none()),
};
const THICKENED_FLAME: Feature = Feature {
    name: "[les.thickened_flame]",
    find: |facts| facts.key("les.thickened_flame", facts.case.thickening.is_some()),
};
const ONE_GAS: Feature = Feature {
    name: "a gas without a mechanism",
    find: |facts| facts.key("gas", facts.case.mixture.is_none()),
};
const REACTIONS: Feature = Feature {
    name: "a mechanism that reacts",
    find: |facts| facts.key("gas.mechanism", facts.case.chemistry().is_some()),
};
const DOUBLE_FLUX: Feature = Feature {
    name: "scheme.double_flux",
    find: |facts| facts.key("scheme.double_flux", facts.case.scheme.double_flux),
};
const MHD: Feature = Feature {
    name: "[mhd]",
    find: |facts| facts.key("mhd", facts.case.mhd.is_some()),
};
const UNEVEN_MESH: Feature = Feature {
    name: "a mesh that is not a plain box",
    find: |facts| {
        let mesh = &facts.case.mesh;
        let is_plain = |lattice: &BoxSettings| {
            matches!(
                lattice.shape,
                BoxShape::Line | BoxShape::Quad | BoxShape::Hex
            ) && lattice.jitter == 0.0
                && lattice.map.is_none()
        };
        let joins_axes = mesh
            .periodic
            .iter()
            .all(|periodic| (0..3).any(|axis| periodic.joins(axis)));
        facts.key(
            "mesh",
            !(matches!(&mesh.source, MeshSource::Box(lattice) if is_plain(lattice)) && joins_axes)
                || mesh.axisymmetric,
        )
    },
};
const FLOW_BOUNDARY: Feature = Feature {
    name: "a boundary of the type wall, farfield, inlet or outlet",
    find: |facts| {
        let is_plain = |entry: &&BoundaryEntry| {
            matches!(
                entry.condition.kind,
                BoundaryKind::Symmetry | BoundaryKind::Transmissive | BoundaryKind::State
            )
        };
        Some(
            facts
                .case
                .boundaries
                .iter()
                .find(|entry| !is_plain(entry))?
                .place
                .clone(),
        )
    },
};
const FORCES: Feature = Feature {
    name: "output.forces",
    find: |facts| facts.key("output.forces", !facts.case.output.forces.is_empty()),
};
const PROFILE: Feature = Feature {
    name: "initial.profile",
    find: |facts| {
        Some(
            facts
                .document?
                .member("initial")?
                .member("profile")?
                .origin
                .place
                .to_string(),
        )
    },
};
const AXISYMMETRIC: Feature = Feature {
    name: "mesh.axisymmetric",
    find: |facts| facts.key("mesh.axisymmetric", facts.case.mesh.axisymmetric),
};
const PERIODIC_IN_Y: Feature = Feature {
    name: "a mesh that is periodic in y",
    find: |facts| {
        facts.key(
            "mesh.periodic",
            facts
                .case
                .mesh
                .periodic
                .iter()
                .any(|periodic| periodic.joins(1)),
        )
    },
};
const NOT_2D: Feature = Feature {
    name: "a mesh that is not 2D",
    find: |facts| facts.dimension_other_than(2),
};
const NOT_3D: Feature = Feature {
    name: "a mesh that is not 3D",
    find: |facts| facts.dimension_other_than(3),
};
const HYBRID: Feature = Feature {
    name: "scheme.flux = \"hybrid\"",
    find: |facts| facts.key("scheme.flux", facts.case.scheme.flux == Flux::Hybrid),
};
const SINGLE_TABLES: Feature = Feature {
    name: "scheme.tables = \"f32\"",
    find: |facts| {
        facts.key(
            "scheme.tables",
            facts.case.scheme.tables == Some(Precision::Single),
        )
    },
};
const NOT_TENO: Feature = Feature {
    name: "a reconstruction other than TENO",
    find: |facts| {
        let is_teno = matches!(
            facts.case.scheme.reconstruction,
            Reconstruction::Teno { .. }
        );
        facts.key("scheme.reconstruction", !is_teno)
    },
};
const STEADY: Feature = Feature {
    name: "time.steady",
    find: |facts| facts.key("time.steady", facts.case.time.steady.is_some()),
};
const IMPLICIT: Feature = Feature {
    name: "time.method = \"implicit\"",
    find: |facts| facts.key("time.method", facts.case.is_implicit()),
};
const RANS: Feature = Feature {
    name: "[rans]",
    find: |facts| facts.key("rans", facts.case.rans.is_some()),
};
const FOURTH_ORDER_VISCOSITY: Feature = Feature {
    name: "scheme.viscous_order = 4",
    find: |facts| facts.key("scheme.viscous_order", facts.case.viscous_order() == 4),
};
const BELOW_FOURTH_ORDER: Feature = Feature {
    name: "a reconstruction below fourth order",
    find: |facts| facts.key("scheme.reconstruction", facts.case.order() < 4),
};
const MIXTURE: Feature = Feature {
    name: "gas.mechanism",
    find: |facts| facts.key("gas.mechanism", facts.case.mixture.is_some()),
};
const SURFACES: Feature = Feature {
    name: "output.surfaces",
    find: |facts| facts.key("output.surfaces", !facts.case.output.surfaces.is_empty()),
};
const END: Feature = Feature {
    name: "time.end",
    find: |facts| facts.key("time.end", facts.case.time.end.is_some()),
};
const FIXED_STEP: Feature = Feature {
    name: "time.dt",
    find: |facts| {
        let is_fixed = matches!(facts.case.time.step_size, StepSize::Fixed(_));
        facts.key("time.dt", is_fixed)
    },
};
const TIMED_SNAPSHOTS: Feature = Feature {
    name: "output.every",
    find: |facts| facts.key("output.every", facts.case.output.every.is_some()),
};

/// What is known of a case so far.
pub struct Facts<'a> {
    pub case: &'a Case,
    /// It gives the lines of keys, and is at hand only while the case is read.
    pub document: Option<&'a Node>,
    /// That of a mesh file is known only once the mesh is read.
    pub dimension: Option<usize>,
}

impl Facts<'_> {
    /// Refuses the first incompatible pair that the case has.
    pub fn check_pairs(&self) -> Result<()> {
        for (first, second, remedy) in INCOMPATIBLE {
            if let (Some(one), Some(other)) = ((first.find)(self), (second.find)(self)) {
                let mut places = vec![one, other];
                places.dedup();
                let problem = format!("{} cannot be used with {}", first.name, second.name);
                return Err(Error::input(problem).at(places.join(" and ")).help(remedy));
            }
        }
        Ok(())
    }

    /// The place of the dotted `name`, if the feature `is_present`.
    fn key(&self, name: &str, is_present: bool) -> Option<String> {
        let descend = |root| name.split('.').try_fold(root, Node::member);
        is_present.then(|| match self.document.and_then(descend) {
            Some(node) => node.origin.place.to_string(),
            None => self.case.place.clone(),
        })
    }

    fn boundary(&self, test: fn(&Condition) -> bool) -> Option<String> {
        let passes = |entry: &&BoundaryEntry| test(&entry.condition);
        Some(self.case.boundaries.iter().find(passes)?.place.clone())
    }

    fn dimension_other_than(&self, wanted: usize) -> Option<String> {
        (self.dimension? != wanted).then(|| self.case.mesh.place.clone())
    }
}
