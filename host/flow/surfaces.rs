//! Gathers the faces of the boundaries that a case wants to see.

use bytemuck::Zeroable;
use eider_core::math::{length, scale};
use eider_flow::averages::SurfaceMeans;
use eider_flow::boundary::surface::{SurfaceArguments, SurfaceValues};
use eider_flow::kernels;
use rustc_hash::{FxHashMap, FxHashSet};

use super::FlowSolver;
use super::fields::{SURFACE_MEANS, SURFACE_VALUES};
use super::launch::{StageArguments, launch};
use super::setup::Setup;
use crate::backend::{Launch, arguments};
use crate::error::Result;
use crate::fields::{Surface, SurfaceFace};
use crate::monitors::Patch;
use crate::ranks::Reduction;
use crate::solver::Solver;

/// The viscous sublayer ends here. A leading edge always has a few cells beyond it.
const MOST_Y_PLUS: f64 = 5.0;
const MOST_UNRESOLVED_SHARE: f64 = 0.1;

impl Setup {
    /// It follows the fluxes through the boundaries, and has no items if no values are wanted.
    pub fn surface_values(&self, at: &StageArguments) -> Launch {
        let values = self.fields.array::<SurfaceValues>(SURFACE_VALUES);
        let arguments = arguments!(SurfaceArguments {
            flow: at.flow,
            values
        });
        launch(
            "history",
            kernels::surface_values(self.dimension),
            &arguments,
            values.len(),
        )
    }
}

impl FlowSolver {
    /// Collective: a warning, if a turbulence model meets walls with neither fine cells nor a wall function.
    pub(super) fn unresolved_walls(&self) -> Result<Option<String>> {
        if self.case.rans.is_none() {
            return Ok(None);
        }
        self.look()?;
        let values = self
            .setup
            .fields
            .array::<SurfaceValues>(SURFACE_VALUES)
            .read_all()?;
        let mut counts = [0, 0];
        for (&(face, boundary), found) in self.setup.boundary_faces.iter().zip(values) {
            let is_own = (self.mesh.faces[face as usize].left.cell as usize) < self.mesh.owned;
            if is_own && boundary.properties().is_no_slip && !boundary.has_wall_function() {
                counts = [
                    counts[0] + 1,
                    counts[1] + u64::from(found.y_plus > MOST_Y_PLUS),
                ];
            }
        }
        self.world().reduce(&mut counts, Reduction::Sum)?;
        let [all, coarse] = counts;
        Ok((coarse as f64 > MOST_UNRESOLVED_SHARE * all as f64).then(|| {
            format!("y+ is over {MOST_Y_PLUS} at {coarse} of {all} wall faces, so their friction is far too low; refine the mesh there, or give those walls  model = \"equilibrium\"")
        }))
    }

    /// Collective. It follows a look.
    pub(super) fn gather_surface(&self, patch: &Patch) -> Result<Surface> {
        let (mesh, world) = (&self.mesh, self.world());
        let values = self
            .setup
            .fields
            .array::<SurfaceValues>(SURFACE_VALUES)
            .read_all()?;
        let (ambient, per_dynamic) = self
            .case
            .reference
            .map_or((f64::NAN, f64::NAN), |reference| {
                (reference.pressure, 1.0 / reference.dynamic_pressure())
            });
        let means = self
            .setup
            .fields
            .array::<SurfaceMeans>(SURFACE_MEANS)
            .read_all()?;
        let shown = |[pressure, temperature, x, y, z, heat_flux]: [f64; 6]| {
            let ([x, y, z], cp) = (
                scale(per_dynamic, [x, y, z]),
                per_dynamic * (pressure - ambient),
            );
            [
                pressure,
                temperature / self.case.gas.gas_constant,
                cp,
                x,
                y,
                z,
                heat_flux,
            ]
        };
        let mut outgoing = vec![Vec::new(); world.size()];
        for face in &patch.faces {
            let (side, found) = (
                mesh.faces[self.setup.boundary_faces[face.place].0 as usize].left,
                values[face.place],
            );
            let [x, y, z] = found.shear_stress;
            let now = [found.pressure, found.temperature, x, y, z, found.heat_flux];
            // Until they begin, the means are those of the present state alone.
            let mean = match means.get(face.place) {
                Some(&[span, ref mean @ ..]) if span > 0.0 => *mean,
                _ => now,
            };
            let mut row = SurfaceFace {
                key: [mesh.global_ids[side.cell as usize], side.face.into()],
                ..SurfaceFace::zeroed()
            };
            let rest = [found.y_plus, found.heat_flux];
            let values = [
                &face.centre[..],
                &[length(face.area)],
                &shown(now)[..6],
                &rest,
                &shown(mean),
            ];
            row.values.copy_from_slice(&values.concat());
            for (corner, node) in mesh.face_nodes(side).enumerate() {
                (row.nodes[corner], row.corners[corner]) =
                    (mesh.global_nodes[node as usize], mesh.nodes[node as usize]);
                row.corner_count += 1;
            }
            outgoing[0].push(row);
        }
        let mut faces = world.all_to_all(outgoing)?.concat();
        faces.sort_unstable_by_key(|face| face.key);
        Ok(Surface {
            name: patch.name.clone(),
            has_means: self.case.output.average.is_some(),
            faces: if mesh.dimension == 2 {
                chained(faces)
            } else {
                faces
            },
        })
    }
}

/// Puts segments end to end, with the gas on their left. A loop starts where x is largest, as at a trailing edge.
fn chained(faces: Vec<SurfaceFace>) -> Vec<SurfaceFace> {
    let ends: FxHashSet<_> = faces.iter().map(|face| face.nodes[1]).collect();
    let starting_at: FxHashMap<_, usize> =
        faces.iter().map(|face| face.nodes[0]).zip(0..).collect();
    let mut starts: Vec<_> = (0..faces.len()).collect();
    let order = |&index: &usize| {
        let (is_inner, x) = (
            ends.contains(&faces[index].nodes[0]),
            faces[index].corners[0][0],
        );
        (is_inner, if is_inner { -x } else { x })
    };
    starts.sort_by(|one, other| {
        order(one)
            .0
            .cmp(&order(other).0)
            .then(order(one).1.total_cmp(&order(other).1))
    });
    let (mut is_taken, mut chain) = (vec![false; faces.len()], Vec::new());
    for start in starts {
        let mut next = Some(start);
        while let Some(index) = next.filter(|&index| !is_taken[index]) {
            is_taken[index] = true;
            chain.push(faces[index]);
            next = starting_at.get(&faces[index].nodes[1]).copied();
        }
    }
    chain
}
