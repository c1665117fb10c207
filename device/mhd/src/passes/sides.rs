//! The states on the two sides of a run of faces.

use eider_core::math::{add, add_scaled, max, quick_inverse, scale, subtract};
use eider_core::parallel::VECTOR_WIDTH;
use eider_core::unrolled;

use super::Pass;
use crate::characteristic::Basis;
use crate::reconstruction::{Reconstruction, linear, minmod, parabolic, weno_z};
use crate::runs::{Run, each_lane, gather, in_lane};
use crate::storage::{component, row, turned};

/// The places of these in a [`crate::riemann::Side`].
const DENSITY: usize = 0;
const PRESSURE: usize = 4;

/// Far more than a smooth scalar needs, however short the step.
const MOST_ROOM: f64 = 16.0;

/// The numbers of a side, or of a cell in the axes of a face.
type State = [Run; 7];

/// The lower faces across an axis of a run of cells.
#[derive(Clone, Copy)]
pub(super) struct Faces {
    pub axis: usize,
    pub cell: usize,
    pub stride: usize,
}

impl Faces {
    /// The cell at a place in a stencil of `N`.
    #[inline(always)]
    fn cell<const N: usize>(self, place: usize) -> usize {
        self.cell + place * self.stride - N / 2 * self.stride
    }
}

impl Pass {
    #[inline(always)]
    pub(super) fn sides(&self, faces: Faces) -> [State; 2] {
        let (block, input) = (&self.block, self.input);
        let fall =
            component(block.physics.gravity, faces.axis) * component(block.spacing, faces.axis);
        let mut sides = [[[0.0; VECTOR_WIDTH]; 7]; 2];
        if block.reconstruction.has_three_stages() {
            sides = self.by_waves(&mut self.stencil(faces, fall), faces);
        } else if block.is_predictor() {
            sides = self.stencil(faces, fall);
        } else {
            let cells: [_; 4] = self.stencil(faces, fall);
            unrolled!(7, |item| {
                [sides[0][item], sides[1][item]] = each_lane(
                    #[inline(always)]
                    |lane| {
                        linear([
                            cells[0][item][lane],
                            cells[1][item][lane],
                            cells[2][item][lane],
                            cells[3][item][lane],
                        ])
                    },
                );
            });
        }
        if fall != 0.0 || block.reconstruction.has_three_stages() {
            unrolled!(2, |side| {
                let cell = faces.cell::<2>(side);
                let own = [
                    input.run(row::DENSITY, cell),
                    input.run(row::PRESSURE, cell),
                ];
                let found = [sides[side][DENSITY], sides[side][PRESSURE]];
                [sides[side][DENSITY], sides[side][PRESSURE]] = each_lane(
                    #[inline(always)]
                    |lane| {
                        let [density, pressure] = in_lane(&found, lane);
                        if (density > 0.0) & (pressure > 0.0) {
                            [density, pressure]
                        } else {
                            in_lane(&own, lane)
                        }
                    },
                );
                if block.physics.is_isothermal {
                    sides[side][DENSITY] = scale(
                        1.0 / block.physics.pressure_per_density,
                        sides[side][PRESSURE],
                    );
                }
            });
        }
        sides
    }

    /// The cells round the faces. Each pressure lacks the weight of the gas between its cell and the
    /// face, so that gas at rest has no jump there (Käppeli and Mishra 2016). `fall` is gravity times the spacing.
    #[inline(always)]
    fn stencil<const N: usize>(&self, faces: Faces, fall: f64) -> [State; N] {
        let (input, axis, mut cells) = (self.input, faces.axis, [[[0.0; VECTOR_WIDTH]; 7]; N]);
        unrolled!(N, |place| {
            let cell = faces.cell::<N>(place);
            cells[place] = [
                input.run(row::DENSITY, cell),
                input.run(row::VELOCITY + axis, cell),
                input.run(row::VELOCITY + turned(axis, 1), cell),
                input.run(row::VELOCITY + turned(axis, 2), cell),
                input.run(row::PRESSURE, cell),
                input.field_run(turned(axis, 1), cell),
                input.field_run(turned(axis, 2), cell),
            ];
        });
        if fall != 0.0 {
            let mut passed = [[0.0; VECTOR_WIDTH]; 2];
            unrolled!(N / 2, |layer| {
                take_off_weight(&mut cells[N / 2 - 1 - layer], &mut passed[0], -fall);
                take_off_weight(&mut cells[N / 2 + layer], &mut passed[1], fall);
            });
        }
        cells
    }

    /// Each wave is reconstructed alone. Limiting the variables themselves would ring behind shocks.
    #[inline(always)]
    fn by_waves(&self, cells: &mut [State; 6], faces: Faces) -> [State; 2] {
        let (input, gamma) = (self.input, self.block.gas.gamma);
        let (behind, ahead) = (faces.cell::<2>(0), faces.cell);
        let middle: State = gather(
            #[inline(always)]
            |item| scale(0.5, add(cells[2][item], cells[3][item])),
        );
        // That of the cells is positive, whatever weight is taken off it.
        let pressure = scale(
            0.5,
            add(
                input.run(row::PRESSURE, behind),
                input.run(row::PRESSURE, ahead),
            ),
        );
        let normal = scale(
            0.5,
            add(
                input.field_run(faces.axis, behind),
                input.field_run(faces.axis, ahead),
            ),
        );
        let bases = each_lane(
            #[inline(always)]
            |lane| {
                let field = [normal[lane], middle[5][lane], middle[6][lane]];
                Basis::new(middle[DENSITY][lane], gamma * pressure[lane], field).0
            },
        );
        unrolled!(6, |place| {
            cells[place] = each_lane(
                #[inline(always)]
                |lane| {
                    Basis(in_lane(&bases, lane)).waves(subtract(
                        in_lane(&cells[place], lane),
                        in_lane(&middle, lane),
                    ))
                },
            );
        });
        let mut sides = [[[0.0; VECTOR_WIDTH]; 7]; 2];
        unrolled!(7, |wave| {
            [sides[0][wave], sides[1][wave]] = self.of_high_order(&gather(
                #[inline(always)]
                |place| cells[place][wave],
            ));
        });
        unrolled!(2, |side| {
            sides[side] = each_lane(
                #[inline(always)]
                |lane| {
                    add(
                        in_lane(&middle, lane),
                        Basis(in_lane(&bases, lane)).change(in_lane(&sides[side], lane)),
                    )
                },
            );
        });
        sides
    }

    #[inline(always)]
    fn of_high_order(&self, means: &[Run; 6]) -> [Run; 2] {
        macro_rules! by {
            ($method:ident) => {
                each_lane(
                    #[inline(always)]
                    |lane| {
                        let [a, b, c, d, e, f] = in_lane(means, lane);
                        [$method([a, b, c, d, e]), $method([f, e, d, c, b])]
                    },
                )
            };
        }
        if self.block.reconstruction == Reconstruction::Ppm {
            by!(parabolic)
        } else {
            by!(weno_z)
        }
    }

    /// How many times its rise from the cell before a scalar may rise again to a face, and the cell
    /// still keep within its neighbours' values. `rate` is that at which mass leaves through the face.
    #[inline(always)]
    fn room_to_rise(&self, cell: usize, axis: usize, rate: Run) -> Run {
        let (block, densities) = (&self.block, self.input.run(row::DENSITY, cell));
        let across = gather::<2>(
            #[inline(always)]
            |steps| {
                let other = turned(axis, steps + 1);
                scale(
                    block.steps_along(other).1,
                    self.input.run(row::VELOCITY + other, cell),
                )
            },
        );
        let [room] = each_lane(
            #[inline(always)]
            |lane| {
                let loss = rate[lane].abs() * quick_inverse(densities[lane])
                    + (across[0][lane].abs() + across[1][lane].abs());
                [max(
                    quick_inverse(max(self.clock.dt * loss, 1.0 / MOST_ROOM)) - 1.0,
                    0.0,
                )]
            },
        );
        room
    }

    /// `mass` is the flux of that, over the spacing. High orders have the limiter of Leonard (1991), as
    /// their own would let a scalar overshoot where the density falls steeply.
    #[inline(always)]
    pub(super) fn sides_of_scalar(&self, row: usize, faces: Faces, mass: Run) -> [Run; 2] {
        if self.block.reconstruction.has_three_stages() {
            let means = gather(
                #[inline(always)]
                |place| self.input.run(row, faces.cell::<6>(place)),
            );
            let mut sides = self.of_high_order(&means);
            unrolled!(2, |side| {
                let room = self.room_to_rise(faces.cell::<2>(side), faces.axis, mass);
                let [before, own, after] = [means[1 + 3 * side], means[2 + side], means[3 - side]];
                [sides[side]] = each_lane(
                    #[inline(always)]
                    |lane| {
                        let most = minmod(
                            room[lane] * (own[lane] - before[lane]),
                            after[lane] - own[lane],
                        );
                        [own[lane] + minmod(sides[side][lane] - own[lane], most)]
                    },
                );
            });
            return sides;
        }
        let means: [_; 4] = gather(
            #[inline(always)]
            |place| self.input.run(row, faces.cell::<4>(place)),
        );
        if self.block.is_predictor() {
            return [means[1], means[2]];
        }
        each_lane(
            #[inline(always)]
            |lane| linear(in_lane(&means, lane)),
        )
    }
}

/// `passed` is the sum of the densities between the cell and the face, to which it adds its own.
#[inline(always)]
fn take_off_weight(cell: &mut State, passed: &mut Run, fall: f64) {
    let column = add_scaled(*passed, 0.5, cell[DENSITY]);
    cell[PRESSURE] = add_scaled(cell[PRESSURE], -fall, column);
    *passed = add(*passed, cell[DENSITY]);
}
