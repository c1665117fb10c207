//! The numbers of tables, which are stored in either precision and always used in double.

use bytemuck::Pod;
use eider_core::parallel::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Precision {
    Double,
    Single,
}

impl Precision {
    /// The words of four bytes that a number takes.
    #[inline(always)]
    pub const fn words(self) -> usize {
        match self {
            Self::Double => 2,
            Self::Single => 1,
        }
    }
}

/// A type that tables are stored in.
pub trait Real: Pod + Default + Into<f64> {}
impl Real for f32 {}
impl Real for f64 {}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reals {
    /// They must be aligned for the precision.
    pub words: View<f32>,
    pub precision: Precision,
}

impl Reals {
    #[inline(always)]
    pub fn new(words: View<f32>, precision: Precision) -> Self {
        Self { words, precision }
    }

    #[inline(always)]
    pub fn of_doubles(values: View<f64>) -> Self {
        Self::new(values.cast(), Precision::Double)
    }

    /// For a kernel that is compiled for one precision.
    #[inline(always)]
    pub fn stored_as<R: Real>(self) -> View<R> {
        debug_assert_eq!(size_of::<R>(), self.precision.words() * size_of::<f32>());
        self.words.cast()
    }

    /// Everything from `first` on.
    #[inline(always)]
    pub fn from(self, first: usize) -> Self {
        Self::new(
            self.words.from(first * self.precision.words()),
            self.precision,
        )
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> f64 {
        match self.precision {
            Precision::Double => self.stored_as::<f64>().get(index),
            Precision::Single => self.stored_as::<f32>().get(index).into(),
        }
    }

    /// Rounds to the nearest number that can be stored.
    #[inline(always)]
    pub fn set(self, index: usize, value: f64) {
        match self.precision {
            Precision::Double => self.stored_as::<f64>().set(index, value),
            Precision::Single => self.stored_as::<f32>().set(index, value as f32),
        }
    }
}
