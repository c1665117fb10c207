//! The kernel that finds the mean of each monomial over each cell of a pool.

use eider_core::geometry::CellGeometry;
use eider_core::math::{Vector, fma, multiply};
use eider_core::parallel::{Team, TeamShape, VECTOR_WIDTH, View, rolled};
use eider_layout::basis::{MAX_DEGREE, Powers};

use crate::RUN;
use crate::fit::FitJob;
use crate::key::{Key, components};
use crate::room::FitRoom;
use crate::topology::Topology;

pub const SHAPE: TeamShape = TeamShape::warps(1, 0);

type Block = [f64; VECTOR_WIDTH];
const ZERO: Block = [0.0; VECTOR_WIDTH];
/// By the powers of z, y and x. A GPU keeps those in use in registers.
type Sums = [[[Block; MAX_DEGREE + 1]; MAX_DEGREE + 1]; MAX_DEGREE + 1];

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MomentArguments {
    pub topology: Topology,
    pub jobs: View<FitJob>,
}

impl FitRoom {
    pub fn moment_words(self, entries: usize) -> usize {
        self.columns as usize * entries.next_multiple_of(RUN)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Moments {
    values: View<f64>,
    stride: usize,
}

impl Moments {
    #[inline(always)]
    pub fn new(values: View<f64>, key: &Key) -> Self {
        Self {
            values,
            stride: key.entries.len().next_multiple_of(RUN),
        }
    }

    #[inline(always)]
    pub fn get(self, coefficient: usize, entry: usize) -> f64 {
        self.values.get(coefficient * self.stride + entry)
    }

    /// An entry's centroid, relative to that of the pool's own cell.
    #[inline(always)]
    pub fn offset(self, dimension: usize, entry: usize) -> Vector {
        let mut offset = [0.0; 3];
        for axis in 0..3 {
            if axis < dimension {
                offset[axis] = self.get(axis, entry) - self.get(axis, 0);
            }
        }
        offset
    }
}

#[inline(always)]
pub fn integrate_moments<const D: usize>(arguments: &MomentArguments, team: Team) {
    let job = arguments.jobs.get(team.index);
    let key = Key::read(job.key);
    let (moments, last) = (Moments::new(job.moments, &key), key.entries.len() - 1);
    let degree = key.header.highest_degree();
    for block in team.tasks(key.entries.len().div_ceil(VECTOR_WIDTH)) {
        let (first, mut cubes) = (block * VECTOR_WIDTH, [[ZERO; 3]; 8]);
        for item in 0..VECTOR_WIDTH {
            let cube = key.cube::<D>(&arguments.topology, (first + item).min(last));
            for vertex in 0..8 {
                for axis in 0..components(D) {
                    cubes[vertex][axis][item] = cube[vertex % (1 << D)][axis];
                }
            }
        }
        let per_direction = CellGeometry::points_for_degree(degree);
        let rules = Rules {
            key: &key,
            topology: &arguments.topology,
            first,
        };
        // A test of the degree among the sums would keep a GPU from overlapping them.
        let sums = match degree {
            ..=2 => integrate::<D, 2>(&cubes, per_direction, &rules),
            3 | 4 => integrate::<D, 4>(&cubes, per_direction, &rules),
            _ => integrate::<D, MAX_DEGREE>(&cubes, per_direction, &rules),
        };
        write_means::<D>(&sums, degree, moments, first);
    }
}

#[inline(always)]
fn integrate<const D: usize, const DEGREE: usize>(
    cubes: &[[Block; 3]; 8],
    per_direction: usize,
    rules: &Rules,
) -> Sums {
    let mut sums = [[[ZERO; MAX_DEGREE + 1]; MAX_DEGREE + 1]; MAX_DEGREE + 1];
    let count = |axis: usize| if axis < D { rolled(per_direction) } else { 1 };
    for z in 0..count(2) {
        for y in 0..count(1) {
            for x in 0..count(0) {
                let (at, weight) = CellGeometry::reference_point(D, per_direction, [x, y, z]);
                add_point::<D, DEGREE>(&mut sums, cubes, at, weight);
            }
        }
    }
    for point in 0..rolled(rules.longest()) {
        let (shares, offsets) = rules.point(point);
        add_monomials::<D, DEGREE>(&mut sums, shares, offsets);
    }
    sums
}

/// Those of a block of entries. An entry adds only zeros for the cube or the rule that it lacks.
struct Rules<'a> {
    key: &'a Key,
    topology: &'a Topology,
    first: usize,
}

impl Rules<'_> {
    #[inline(always)]
    fn length(&self, item: usize) -> usize {
        let entry = self.first + item;
        if entry < self.key.entries.len() {
            self.key.rule_length(self.topology, entry)
        } else {
            0
        }
    }

    #[inline(always)]
    fn longest(&self) -> usize {
        (0..VECTOR_WIDTH).fold(0, |longest, item| longest.max(self.length(item)))
    }

    #[inline(always)]
    fn point(&self, point: usize) -> (Block, [Block; 3]) {
        let (mut shares, mut offsets) = (ZERO, [ZERO; 3]);
        for item in 0..VECTOR_WIDTH {
            if point < self.length(item) {
                let point = self.key.rule_point(self.topology, self.first + item, point);
                shares[item] = point.volume;
                for axis in 0..3 {
                    offsets[axis][item] = point.offset[axis];
                }
            }
        }
        (shares, offsets)
    }
}

/// Whether a monomial is wanted. The bound that the compiler can see lets it drop the others.
#[inline(always)]
fn is_wanted<const D: usize>([x, y, z]: [usize; 3], degree: usize) -> bool {
    (D > 1 || y == 0) && (D > 2 || z == 0) && x + y + z <= MAX_DEGREE && x + y + z <= degree
}

#[inline(always)]
fn add_point<const D: usize, const DEGREE: usize>(
    sums: &mut Sums,
    cubes: &[[Block; 3]; 8],
    at: Vector,
    weight: f64,
) {
    let (mut shares, mut offsets) = (ZERO, [ZERO; 3]);
    for item in 0..VECTOR_WIDTH {
        let mut cube = [[0.0; 3]; 8];
        for vertex in 0..8 {
            for axis in 0..components(D) {
                cube[vertex][axis] = cubes[vertex][axis][item];
            }
        }
        let point = CellGeometry::from_cube(D, cube).map(at, weight);
        // A flipped cube has a negative volume, whose sign cancels in the mean.
        shares[item] = point.volume * if D == 2 { point.offset[2] } else { 1.0 };
        for axis in 0..D {
            offsets[axis][item] = point.offset[axis];
        }
    }
    add_monomials::<D, DEGREE>(sums, shares, offsets);
}

#[inline(always)]
fn add_monomials<const D: usize, const DEGREE: usize>(
    sums: &mut Sums,
    shares: Block,
    offsets: [Block; 3],
) {
    let powers = Powers::new(offsets);
    for z in 0..MAX_DEGREE + 1 {
        for y in 0..MAX_DEGREE + 1 {
            if !is_wanted::<D>([0, y, z], DEGREE) {
                break;
            }
            let factors = multiply(multiply(powers.power(1, y), powers.power(2, z)), shares);
            for x in 0..MAX_DEGREE + 1 {
                if !is_wanted::<D>([x, y, z], DEGREE) {
                    break;
                }
                let (values, sum) = (powers.power(0, x), &mut sums[z][y][x]);
                for item in 0..VECTOR_WIDTH {
                    sum[item] = fma(values[item], factors[item], sum[item]);
                }
            }
        }
    }
}

/// In the order of [`eider_layout::basis::exponents`].
#[inline(always)]
fn write_means<const D: usize>(sums: &Sums, degree: usize, moments: Moments, first: usize) {
    let mut place = first;
    for total in 1..MAX_DEGREE + 1 {
        for z in 0..MAX_DEGREE + 1 {
            for y in 0..MAX_DEGREE + 1 {
                if y + z > total || !is_wanted::<D>([total - y - z, y, z], degree) {
                    break;
                }
                moments.values.set_many(place, sums[z][y][total - y - z]);
                place += moments.stride;
            }
        }
    }
    for coefficient in 0..rolled((place - first) / moments.stride) {
        let place = first + coefficient * moments.stride;
        let mut means: Block = moments.values.get_many(place);
        for item in 0..VECTOR_WIDTH {
            means[item] /= sums[0][0][0][item];
        }
        moments.values.set_many(place, means);
    }
}
