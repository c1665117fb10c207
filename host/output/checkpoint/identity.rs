//! What a checkpoint must have in common with a case, and how to say that it does not.

use xxhash_rust::xxh3::xxh3_64;

use crate::case::{Case, MeshSource};
use crate::error::Result;
use crate::mesh::Mesh;
use crate::ranks::World;

/// The mesh and the gas of a whole run.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub dimension: u64,
    pub cell_count: u64,
    pub mesh_fingerprint: u64,
    /// Version 1 does not know it.
    pub outline: Option<Outline>,
    pub gas: Substance,
}

/// What the cells alone do not say of a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outline {
    /// Faces that have one cell. Joining sides periodically lowers this.
    pub boundary_faces: u64,
    pub open_fingerprint: u64,
    pub is_axisymmetric: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Substance {
    Perfect {
        gamma: f64,
        gas_constant: f64,
    },
    Mixture {
        species: Vec<String>,
        data_hash: u64,
    },
}

impl Identity {
    /// Collective.
    pub fn new(case: &Case, mesh: &Mesh, world: &World) -> Result<Self> {
        let (mut boundary_faces, mut open_fingerprint) = (0, 0_u64);
        let open = mesh.faces.iter().filter(|face| face.right.is_none());
        for side in open.map(|face| face.left) {
            if (side.cell as usize) < mesh.owned {
                let words = [mesh.global_ids[side.cell as usize], side.face.into()];
                let hash = xxh3_64(words.map(u64::to_le_bytes).as_flattened());
                boundary_faces += 1;
                open_fingerprint = open_fingerprint.wrapping_add(hash);
            }
        }
        // A plasma's mesh has no faces, so its sides are counted from the case.
        if let (Some(_), MeshSource::Box(lattice), true) =
            (case.mhd, &case.mesh.source, world.is_root())
        {
            let is_open = |axis: &usize| !case.mesh.periodic.iter().any(|seam| seam.joins(*axis));
            for axis in (0..mesh.dimension).filter(is_open) {
                boundary_faces +=
                    2 * (lattice.cells.iter().product::<usize>() / lattice.cells[axis]) as u64;
                open_fingerprint += 1 << axis;
            }
        }
        Ok(Self {
            dimension: mesh.dimension as u64,
            cell_count: mesh.total_cells,
            mesh_fingerprint: world.sum(mesh.fingerprint())?,
            outline: Some(Outline {
                boundary_faces: world.sum(boundary_faces)?,
                open_fingerprint: world.sum(open_fingerprint)?,
                is_axisymmetric: case.mesh.axisymmetric,
            }),
            gas: Substance::of(case),
        })
    }

    /// How this, a checkpoint's, differs from a case's.
    pub fn difference(&self, case: &Self) -> Option<String> {
        let mesh = self.mesh_difference(case);
        let gas = self.gas.difference(&case.gas);
        let mesh = mesh.map(|how| format!("another mesh: {how}"));
        let gas = gas.map(|how| format!("another gas: {how}"));
        (mesh.into_iter().chain(gas)).reduce(|mesh, gas| format!("{mesh}; and for {gas}"))
    }

    fn mesh_difference(&self, case: &Self) -> Option<String> {
        let (own, other) = (self.dimension, case.dimension);
        if own != other {
            return Some(format!(
                "its dimension is {own}D, and the case's is {other}D"
            ));
        }
        let (own, other) = (self.cell_count, case.cell_count);
        if own != other {
            return Some(format!("it has {own} cells, and the case has {other}"));
        }
        if self.mesh_fingerprint != case.mesh_fingerprint {
            return Some("it has as many cells, but other node positions or cell order".into());
        }
        let (own, other) = (self.outline?, case.outline?);
        if (own.boundary_faces, own.open_fingerprint)
            != (other.boundary_faces, other.open_fingerprint)
        {
            return Some(format!(
                "other sides are `periodic`, which leaves {} boundary faces against the case's {}",
                own.boundary_faces, other.boundary_faces
            ));
        }
        let (own, other) = (own.is_axisymmetric, other.is_axisymmetric);
        (own != other).then(|| format!("`axisymmetric` is {own} in it, and {other} in the case"))
    }
}

impl Substance {
    pub fn of(case: &Case) -> Self {
        match &case.mixture {
            Some(mixture) => Self::Mixture {
                species: case.species().into_iter().map(String::from).collect(),
                data_hash: mixture.mechanism.fingerprint(),
            },
            None => Self::Perfect {
                gamma: case.gas.gamma,
                gas_constant: case.gas.gas_constant,
            },
        }
    }

    pub fn difference(&self, case: &Self) -> Option<String> {
        let (own, other) = (self.describe(), case.describe());
        if own != other {
            return Some(format!("it has {own}, and the case has {other}"));
        }
        (self != case).then(|| "it has the same species, but other data for them".into())
    }

    fn describe(&self) -> String {
        match self {
            Self::Perfect {
                gamma,
                gas_constant,
            } => format!("gamma = {gamma} and R = {gas_constant}"),
            Self::Mixture { species, .. } => format!("the species [{}]", species.join(", ")),
        }
    }
}
