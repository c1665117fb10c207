//! The run that a case starts from: its cells, each with a limited linear profile.

use eider_core::math::{Matrix, Vector, add, add_outer, add_scaled, cross, dot, scale, subtract};
use rayon::prelude::*;

use super::overlap::{Moments, Outline};
use super::total;
use crate::case::{Case, Origin};
use crate::error::Result;
use crate::fields::{Solution, Table, flow_variables};
use crate::mesh::{self, Bounds, Mesh, Side, Spread};
use crate::output::{Identity, Restart, Substance};
use crate::ranks::World;
use crate::tables::NodeCells;

/// A cell's amounts in unit volume are its density, three components of momentum, its energy, and then those that the mass carries.
pub const ENERGY: usize = 4;
pub const FIRST_TRANSPORTED: usize = 5;

/// A profile may pass its neighbours' means by this share of an amount's size. Otherwise the noise in one
/// amount would flatten them all, which are limited together so that a contact keeps its pressure.
const OVERSHOOT: f64 = 1e-4;
/// The most of the pressure that a profile's own motion may take.
const MOST_MOTION: f64 = 0.1;

pub struct Source {
    mesh: Mesh,
    is_revolved: bool,
    pub dimension: usize,
    pub step: u64,
    pub time: f64,
    /// Their names in a checkpoint. The species come first.
    pub transported: Vec<String>,
    pub species: usize,
    /// By cell of the mesh, the halo's too.
    amounts: Vec<Vec<f64>>,
    pressures: Vec<f64>,
    node_cells: NodeCells,
    /// Those of the whole mesh.
    pub bounds: Bounds,
    pub volume: f64,
    pub totals: Vec<f64>,
}

/// One of its cells.
pub struct Donor {
    pub id: u64,
    pub outline: Outline,
    pub bounds: Bounds,
    pub centroid: Vector,
    pub means: Vec<f64>,
    pub slopes: Vec<Vector>,
}

impl Source {
    /// For a case whose mesh has this dimension.
    pub fn load(case: &Case, origin: &Origin, dimension: usize, world: &World) -> Result<Self> {
        let old = world.agree(origin.case())?;
        check_kinds(&old, case, origin)?;
        let restart = match origin.path.is_file() {
            true => Some(Restart::from_file(world, &origin.path, None)?),
            false => Restart::last(world, &origin.path)?,
        };
        let restart = restart.ok_or_else(|| {
            origin
                .refusal(format!("{} has no sound checkpoint", origin.path.display()))
                .help("let that run end, with  snapshots = true  in its [output]")
        })?;
        let spread = Spread {
            world,
            partitioner: old.parallel.partitioner,
            reach: &|_| 0,
            is_curved: old.has_curved_boundaries(),
        };
        let mesh = mesh::load_part(&old.mesh, spread)?;
        if mesh.dimension > dimension {
            return Err(origin
                .refusal(format!(
                    "the run to start from is {}D, but the mesh is {dimension}D",
                    mesh.dimension
                ))
                .help("start from a run of as many dimensions, or fewer"));
        }
        let transported = old.transported_names(["Y_", ""]);
        let (amounts, pressures) = read(&old, &mesh, &transported, &restart, world)?;
        let volume_of = |cell: usize| match old.mesh.axisymmetric {
            true => std::f64::consts::TAU * mesh.volumes[cell] * mesh.centroids[cell][1],
            false => mesh.volumes[cell],
        };
        let total_of = |index: usize| {
            total(
                (0..mesh.owned).map(|cell| volume_of(cell) * amounts[cell][index]),
                world,
            )
        };
        Ok(Self {
            is_revolved: old.mesh.axisymmetric,
            dimension: mesh.dimension,
            step: restart.run_state.step,
            time: restart.run_state.time,
            species: old.species().len(),
            bounds: mesh.whole_bounds(world)?,
            volume: total((0..mesh.owned).map(volume_of), world)?,
            totals: (0..FIRST_TRANSPORTED + transported.len())
                .map(total_of)
                .collect::<Result<_>>()?,
            node_cells: NodeCells::new(&mesh),
            transported,
            amounts,
            pressures,
            mesh,
        })
    }

    /// Gives each rank the cells that come within a share of their size of its bounds.
    pub fn send_to(&self, own: Bounds, reach: f64, world: &World) -> Result<Vec<Donor>> {
        let ranks: Vec<_> = (world.gather([own.lower, own.upper])?.into_iter())
            .map(|[lower, upper]| Bounds { lower, upper })
            .collect();
        let (mut kept, mut outgoing) = (Vec::new(), vec![Vec::new(); world.size()]);
        let donors: Vec<_> = (0..self.mesh.owned)
            .into_par_iter()
            .map(|cell| self.donor(cell))
            .collect();
        for donor in donors {
            let bounds = donor.bounds.widened(reach * donor.bounds.diagonal());
            for rank in
                (0..world.size()).filter(|&rank| rank != world.rank() && ranks[rank].meets(&bounds))
            {
                donor.pack(&mut outgoing[rank]);
            }
            kept.extend(own.meets(&bounds).then_some(donor));
        }
        for words in world.all_to_all(outgoing)? {
            let mut words = words.into_iter();
            while words.len() > 0 {
                kept.push(Donor::unpack(&mut words, self.dimension, self.totals.len()));
            }
        }
        Ok(kept)
    }

    fn donor(&self, cell: usize) -> Donor {
        let (outline, means) = (Outline::of(&self.mesh, cell), self.amounts[cell].clone());
        let moments = Moments::of(&outline.simplices(), self.is_revolved);
        let (centroid, neighbours) = (
            scale(1.0 / moments.volume, moments.first),
            self.neighbours(cell),
        );
        let slopes = self.slopes(cell, &neighbours);
        let offsets: Vec<_> = outline
            .corners()
            .map(|corner| subtract(corner, centroid))
            .collect();
        // Those across its faces alone would not bound even a linear profile on a triangle.
        let at_corners = self
            .mesh
            .cells
            .corners(cell)
            .iter()
            .flat_map(|&node| self.node_cells.of(node));
        let around = at_corners
            .map(|&other| other as usize)
            .filter(|&other| self.mesh.source_of(other).0 == 0);
        let around: Vec<_> = around
            .chain(neighbours.iter().map(|&(other, _)| other))
            .collect();
        let share = self.limit(cell, &around, &slopes, &offsets);
        Donor {
            id: self.mesh.global_ids[cell],
            bounds: Bounds::new(outline.corners()),
            outline,
            centroid,
            means,
            slopes: slopes
                .into_iter()
                .map(|slope| scale(share, slope))
                .collect(),
        }
    }

    /// The cells across its faces and how far they are, but for those beyond the side of a sector.
    fn neighbours(&self, cell: usize) -> Vec<(usize, Vector)> {
        let mesh = &self.mesh;
        let to_face = |side: Side| {
            subtract(
                mesh.face_geometry(side).centre,
                mesh.centroids[side.cell as usize],
            )
        };
        let across = |(number, face): (usize, u32)| {
            let own = Side {
                cell: cell as u32,
                face: number as u8,
            };
            let other = mesh.faces[face as usize]
                .sides()
                .find(|&side| side != own)?;
            (mesh.source_of(other.cell as usize).0 == 0)
                .then(|| (other.cell as usize, subtract(to_face(own), to_face(other))))
        };
        mesh.faces_of(cell).enumerate().filter_map(across).collect()
    }

    /// By least squares. There are none if the neighbours do not span the mesh's directions.
    fn slopes(&self, cell: usize, neighbours: &[(usize, Vector)]) -> Vec<Vector> {
        let mut normal: Matrix = [[0.0; 3]; 3];
        for &(_, offset) in neighbours {
            normal = add_outer(normal, 1.0 / dot(offset, offset), offset);
        }
        (self.dimension..3).for_each(|axis| normal[axis][axis] = 1.0);
        let cofactors =
            [(1, 2), (2, 0), (0, 1)].map(|(one, other)| cross(normal[one], normal[other]));
        let determinant = dot(normal[0], cofactors[0]);
        let slope = |(index, own): (usize, &f64)| {
            let sum = neighbours.iter().fold([0.0; 3], |sum, &(other, offset)| {
                add_scaled(
                    sum,
                    (self.amounts[other][index] - own) / dot(offset, offset),
                    offset,
                )
            });
            cofactors.map(|row| {
                if determinant > 1e-3 {
                    dot(row, sum) / determinant
                } else {
                    0.0
                }
            })
        };
        self.amounts[cell].iter().enumerate().map(slope).collect()
    }

    /// The share of the slopes that keeps the corners within the neighbours' means (Barth and Jespersen 1989).
    fn limit(
        &self,
        cell: usize,
        neighbours: &[usize],
        slopes: &[Vector],
        offsets: &[Vector],
    ) -> f64 {
        let (means, pressure, mut share) = (&self.amounts[cell], self.pressures[cell], 1.0_f64);
        for (index, (&mean, &slope)) in means.iter().zip(slopes).enumerate() {
            let is_species = (FIRST_TRANSPORTED..FIRST_TRANSPORTED + self.species).contains(&index);
            let slack = OVERSHOOT
                * match index {
                    1..ENERGY => (means[0] * pressure).sqrt(),
                    ENERGY => pressure,
                    _ if is_species => means[0],
                    _ => mean.abs(),
                };
            let around = neighbours.iter().map(|&other| self.amounts[other][index]);
            let (least, most) = (
                around.clone().fold(mean, f64::min),
                around.fold(mean, f64::max),
            );
            let least = if is_species {
                (least - slack).max(0.0)
            } else {
                least - slack
            };
            for change in offsets
                .iter()
                .map(|&offset| dot(slope, offset))
                .filter(|&change| change != 0.0)
            {
                share =
                    share.min((if change > 0.0 { most + slack } else { least } - mean) / change);
            }
        }
        let is_calm = |&offset: &Vector| {
            let change = |index: usize| share * dot(slopes[index], offset);
            let slip = [1, 2, 3].map(|index| change(index) - means[index] / means[0] * change(0));
            // What the energy gains beyond the motion's is heat, which the formation of species may hide.
            let velocity = scale(1.0 / means[0], [means[1], means[2], means[3]]);
            let motion = dot(velocity, add(slip, scale(0.5 * change(0), velocity)));
            dot(slip, slip) < 2.0 * MOST_MOTION * pressure * (means[0] + change(0))
                && (self.species > 0 || change(ENERGY) - motion > -0.5 * pressure)
        };
        if offsets.iter().all(is_calm) {
            share.max(0.0)
        } else {
            0.0
        }
    }
}

/// Refuses a run whose state would mean something else in the case.
fn check_kinds(old: &Case, case: &Case, origin: &Origin) -> Result<()> {
    let (problem, remedy) = if old.mhd.is_some() {
        (
            "the run to start from has [mhd]".into(),
            "start from a run of a gas",
        )
    } else if old.mesh.axisymmetric != case.mesh.axisymmetric {
        (
            "only one of this case and the run to start from is axisymmetric".into(),
            "make both so, or neither",
        )
    } else if let Some(how) = Substance::of(old).difference(&Substance::of(case)) {
        (
            format!("the run to start from is of another gas: {how}"),
            "use its [gas], of which the viscosity and the scalars may change",
        )
    } else {
        return Ok(());
    };
    Err(origin.refusal(problem).help(remedy))
}

/// The amounts and the pressure of each cell. A rotated copy has those of the cell that it copies.
fn read(
    old: &Case,
    mesh: &Mesh,
    transported: &[String],
    restart: &Restart,
    world: &World,
) -> Result<(Vec<Vec<f64>>, Vec<f64>)> {
    let (dimension, ids) = (
        mesh.dimension,
        (0..mesh.cells.len()).map(|cell| mesh.source_of(cell).1),
    );
    let mut keys: Vec<_> = ids.clone().collect();
    keys.sort_unstable();
    keys.dedup();
    let blank = |names: Vec<String>| Table {
        values: vec![0.0; names.len() * keys.len()],
        keys: keys.clone(),
        names,
    };
    let mut solution = Solution {
        conserved: blank([&flow_variables(dimension), transported].concat()),
        auxiliary: blank(vec!["p".into()]),
        ..Solution::default()
    };
    restart.fill(&Identity::new(old, mesh, world)?, &mut solution)?;
    let of_cell = |id| {
        let place = keys.partition_point(|&key| key < id);
        let (row, mut amounts) = (solution.conserved.row(place), vec![0.0; FIRST_TRANSPORTED]);
        amounts[..=dimension].copy_from_slice(&row[..=dimension]);
        amounts[ENERGY] = row[dimension + 1];
        amounts.extend(row[dimension + 2..].iter().map(|value| row[0] * value));
        let momentum = [amounts[1], amounts[2], amounts[3]];
        let pressure = match old.mixture {
            Some(_) => solution.auxiliary.values[place],
            None => {
                (old.gas.gamma - 1.0) * (amounts[ENERGY] - 0.5 * dot(momentum, momentum) / row[0])
            }
        };
        (amounts, pressure)
    };
    Ok(ids.map(of_cell).unzip())
}

impl Donor {
    fn pack(&self, words: &mut Vec<f64>) {
        words.extend([self.id as f64, self.outline.faces.len() as f64]);
        for face in &self.outline.faces {
            words.push(face.len() as f64);
            words.extend(face.as_flattened());
        }
        words.extend(
            self.centroid
                .iter()
                .chain(&self.means)
                .chain(self.slopes.as_flattened()),
        );
    }

    fn unpack(words: &mut impl Iterator<Item = f64>, dimension: usize, amounts: usize) -> Self {
        fn next<const N: usize>(words: &mut impl Iterator<Item = f64>) -> [f64; N] {
            std::array::from_fn(|_| words.next().expect("a rank sends whole cells"))
        }
        let [id, faces] = next(words);
        let face = |_| {
            let [corners] = next(words);
            (0..corners as usize).map(|_| next(words)).collect()
        };
        let faces = (0..faces as usize).map(face).collect();
        let outline = Outline { dimension, faces };
        Self {
            id: id as u64,
            bounds: Bounds::new(outline.corners()),
            outline,
            centroid: next(words),
            means: words.take(amounts).collect(),
            slopes: (0..amounts).map(|_| next(words)).collect(),
        }
    }
}
