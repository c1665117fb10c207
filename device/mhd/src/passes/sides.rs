//! The states on the two sides of a run of faces.

use eider_core::math::{add, add_scaled, scale, subtract};
use eider_core::parallel::VECTOR_WIDTH;

use super::Pass;
use crate::characteristic::Basis;
use crate::reconstruction::{Reconstruction, linear, parabolic, weno_z};
use crate::runs::{Run, each_lane, gather, in_lane, unrolled};
use crate::storage::{component, row, turned};

/// The places of these in a [`crate::riemann::Side`].
const DENSITY: usize = 0;
const PRESSURE: usize = 4;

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
            for layer in 0..N / 2 {
                for (side, place, fall) in [(0, N / 2 - 1 - layer, -fall), (1, N / 2 + layer, fall)]
                {
                    let own = &mut cells[place];
                    let column = add_scaled(passed[side], 0.5, own[DENSITY]);
                    own[PRESSURE] = add_scaled(own[PRESSURE], -fall, column);
                    passed[side] = add(passed[side], own[DENSITY]);
                }
            }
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

    #[inline(always)]
    pub(super) fn sides_of_scalar(&self, row: usize, faces: Faces) -> [Run; 2] {
        if self.block.reconstruction.has_three_stages() {
            return self.of_high_order(&gather(
                #[inline(always)]
                |place| self.input.run(row, faces.cell::<6>(place)),
            ));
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
