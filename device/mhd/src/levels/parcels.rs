//! Boxes of cells on their way between the arrays and the messages of ranks.

use eider_core::parallel::{Team, View};

use crate::passes::{FluxLayout, flux_row};
use crate::storage::{Block, BlockShape, Level, offset, row};

/// In a message it has each of its rows in turn, with x fastest.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Parcel {
    /// Where its first cell is in the arrays, and its first word in the messages.
    pub cell: usize,
    pub word: usize,
    pub size: [u32; 3],
}

impl Parcel {
    #[inline(always)]
    pub fn cells(&self) -> usize {
        (self.size[0] * self.size[1] * self.size[2]) as usize
    }

    #[inline(always)]
    pub fn place(&self, number: usize) -> [usize; 3] {
        let (number, [x, y, _]) = (number as u32, self.size);
        [
            (number % x) as usize,
            (number / x % y) as usize,
            (number / x / y) as usize,
        ]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Cargo {
    /// What ghosts need of the stage's input, with the marks.
    Ghosts,
    /// Every row of that.
    Cells,
    /// Those that levels must agree on.
    Fluxes,
}

impl Cargo {
    #[inline(always)]
    fn rows(self, shape: &BlockShape) -> usize {
        match self {
            Self::Ghosts => shape.ghost_rows(),
            Self::Cells => shape.rows(),
            Self::Fluxes => shape.flux_rows() - flux_row::EDGES,
        }
    }

    pub fn words_per_cell(self, shape: &BlockShape) -> usize {
        self.rows(shape) + usize::from(self == Self::Ghosts)
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ParcelArguments {
    pub block: Block,
    pub layout: FluxLayout,
    pub fluxes: View<f64>,
    pub parcels: View<Parcel>,
    pub words: View<u64>,
    pub cargo: Cargo,
    /// Whether they go into the messages, or come out.
    pub is_packing: bool,
}

#[inline(always)]
pub fn move_parcels(arguments: &ParcelArguments, team: Team) {
    let (block, cargo) = (&arguments.block, arguments.cargo);
    let Some((_, input)) = block.stage_input() else {
        return;
    };
    let fluxes = Level {
        values: arguments.fluxes,
        length: arguments.layout.length,
    };
    let (level, strides) = match cargo {
        Cargo::Fluxes => (fluxes, arguments.layout.strides),
        Cargo::Ghosts | Cargo::Cells => (input, block.strides),
    };
    let (parcel, rows) = (arguments.parcels.get(team.index), cargo.rows(block));
    for number in team.tasks(parcel.cells()) {
        let cell = offset(parcel.cell, parcel.place(number), strides);
        let word = |index: usize| parcel.word + index * parcel.cells() + number;
        for index in 0..rows {
            let row = match cargo {
                Cargo::Ghosts => row::of_ghost(index),
                Cargo::Cells => index,
                Cargo::Fluxes => flux_row::EDGES + index,
            };
            if arguments.is_packing {
                arguments
                    .words
                    .set(word(index), level.get(row, cell).to_bits());
            } else {
                level.set(row, cell, f64::from_bits(arguments.words.get(word(index))));
            }
        }
        if cargo == Cargo::Ghosts && arguments.is_packing {
            arguments
                .words
                .set(word(rows), block.marks().get(cell).into());
        } else if cargo == Cargo::Ghosts {
            block
                .marks()
                .set(cell, arguments.words.get(word(rows)) as u32);
        }
    }
}
