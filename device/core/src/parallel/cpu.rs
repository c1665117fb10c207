//! The parallel primitives on a CPU, where one thread plays every lane of a team in turn.

use core::sync::atomic::{AtomicU64, Ordering};

use super::{GROUPS, Lane, Lanes, PARTS, WARP};
use crate::math::{INVERTIBLE, LEAST_RADICAND, add_scaled};

/// How many independent values one task should carry, to fill the processor's vectors.
pub const VECTOR_WIDTH: usize = 8;
/// The lanes of a warp whose values one thread holds.
pub const HELD_LANES: usize = WARP;

/// A loop's count, hidden from the GPU's compiler so that it does not unroll the loop.
#[inline(always)]
pub fn rolled(count: usize) -> usize {
    count
}

/// The value, hidden from the GPU's compiler so that it keeps no register for what follows from it.
#[inline(always)]
pub fn afresh(value: usize) -> usize {
    value
}

/// For each lane, the first and the second of the pair that it reads.
#[inline(always)]
pub fn unzip(pair: impl Fn(Lane) -> [f64; 2]) -> [Lanes<f64>; 2] {
    let mut halves = [Lanes::all(0.0); 2];
    for lane in (0..WARP).step_by(2) {
        let [first, second] = transpose([pair(Lane(lane)), pair(Lane(lane + 1))]);
        halves[0].0[lane..lane + 2].copy_from_slice(&first);
        halves[1].0[lane..lane + 2].copy_from_slice(&second);
    }
    halves
}

/// The first and the second of each group's pair.
///
/// # Safety
/// `IS_WIDE` may be set only if [`super::Team::has_wide_registers`].
#[inline(always)]
pub unsafe fn unzip_groups<const IS_WIDE: bool>(pairs: [[f64; 2]; GROUPS]) -> [[f64; GROUPS]; 2] {
    #[cfg(target_arch = "x86_64")]
    if IS_WIDE {
        use core::arch::x86_64::*;
        let pairs: [__m128d; GROUPS] = bytemuck::cast(pairs);
        // SAFETY: the caller's contract, and any bits are numbers.
        return unsafe {
            let mut rows = [_mm512_setzero_pd(); 2];
            for odd in 0..2 {
                let low = _mm256_set_m128d(pairs[2 + odd], pairs[odd]);
                let high = _mm256_set_m128d(pairs[6 + odd], pairs[4 + odd]);
                rows[odd] = _mm512_insertf64x4::<1>(_mm512_castpd256_pd512(low), high);
            }
            let [even, odd] = [settled(rows[0]), settled(rows[1])];
            let halves = [_mm512_unpacklo_pd(even, odd), _mm512_unpackhi_pd(even, odd)];
            core::mem::transmute::<[__m512d; 2], [[f64; GROUPS]; 2]>(halves)
        };
    }
    let mut halves = [[0.0; GROUPS]; 2];
    for group in (0..GROUPS).step_by(2) {
        let [first, second] = transpose([pairs[group], pairs[group + 1]]);
        halves[0][group..group + 2].copy_from_slice(&first);
        halves[1][group..group + 2].copy_from_slice(&second);
    }
    halves
}

/// Hides how a vector was made. The compiler would turn two shuffles of it into eight.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
#[inline]
fn settled(mut vector: core::arch::x86_64::__m512d) -> core::arch::x86_64::__m512d {
    // SAFETY: there is no instruction.
    unsafe {
        core::arch::asm!("/* {} */", inout(zmm_reg) vector, options(pure, nomem, nostack, preserves_flags));
    }
    vector
}

/// The compiler would move the four values one by one.
#[inline(always)]
fn transpose(rows: [[f64; 2]; 2]) -> [[f64; 2]; 2] {
    #[cfg(target_arch = "x86_64")]
    {
        use core::arch::x86_64::{__m128d, _mm_unpackhi_pd, _mm_unpacklo_pd};
        let [upper, lower]: [__m128d; 2] = bytemuck::cast(rows);
        // SAFETY: every such processor has these.
        bytemuck::cast(unsafe { [_mm_unpacklo_pd(upper, lower), _mm_unpackhi_pd(upper, lower)] })
    }
    #[cfg(not(target_arch = "x86_64"))]
    [[rows[0][0], rows[1][0]], [rows[0][1], rows[1][1]]]
}

/// # Safety
/// Only a GPU's version asks anything of its caller.
pub unsafe fn run_inlay(_: super::View<f64>) {
    unreachable!("only a GPU's driver compiles code at run time");
}

#[inline(always)]
pub(crate) fn inverse_in_range(value: f64) -> f64 {
    1.0 / value
}

#[inline(always)]
pub(crate) fn inverse(value: f64) -> f64 {
    let is_in_range = (value.abs() >= INVERTIBLE.start) & (value.abs() < INVERTIBLE.end);
    let inverse = 1.0 / value;
    if is_in_range { inverse } else { f64::NAN }
}

#[inline(always)]
pub(crate) fn sqrt(value: f64) -> f64 {
    let root = value.sqrt();
    if value.abs() < LEAST_RADICAND {
        0.0_f64.copysign(value)
    } else if value == f64::INFINITY {
        f64::NAN
    } else {
        root
    }
}

#[inline(always)]
pub(super) fn tasks(count: usize, _lanes: usize) -> impl Iterator<Item = usize> {
    0..count
}

#[inline(always)]
pub(super) fn is_root() -> bool {
    true
}

#[inline(always)]
pub(super) fn one_each(
    first: usize,
    per_team: usize,
    _lanes_each: usize,
    count: usize,
) -> impl Iterator<Item = usize> {
    first..count.min(first + per_team)
}

#[inline(always)]
pub(super) fn lanes() -> impl Iterator<Item = Lane> {
    (0..WARP).map(Lane)
}

#[inline(always)]
pub(super) fn parts() -> impl Iterator<Item = usize> {
    0..PARTS
}

#[inline(always)]
pub(super) fn groups() -> impl Iterator<Item = usize> {
    0..GROUPS
}

#[inline(always)]
pub(super) fn team_barrier() {}

#[inline(always)]
pub(super) fn team_any(holds: bool) -> bool {
    holds
}

#[inline(always)]
pub(super) fn warp_barrier() {}

#[inline(always)]
pub(super) fn prefetch(_address: *const u8) {
    // SAFETY: a hint with no visible effect, which every such processor has.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}

#[inline(always)]
pub(super) unsafe fn atomic_add(address: *mut u64, value: u64) -> u64 {
    // SAFETY: the caller passes a live, aligned word.
    unsafe { AtomicU64::from_ptr(address) }.fetch_add(value, Ordering::Relaxed)
}

#[inline(always)]
pub(super) unsafe fn atomic_min(address: *mut u64, value: u64) {
    // SAFETY: the caller passes a live, aligned word.
    let word = unsafe { AtomicU64::from_ptr(address) };
    if value < word.load(Ordering::Relaxed) {
        word.fetch_min(value, Ordering::Relaxed);
    }
}

#[inline(always)]
pub(super) unsafe fn atomic_or(address: *mut u64, bits: u64) {
    // SAFETY: the caller passes a live, aligned word.
    let word = unsafe { AtomicU64::from_ptr(address) };
    if word.load(Ordering::Relaxed) & bits != bits {
        word.fetch_or(bits, Ordering::Relaxed);
    }
}

#[inline(always)]
pub(super) unsafe fn atomic_claim(address: *mut u64, value: u64) -> u64 {
    // SAFETY: the caller passes a live, aligned word.
    let word = unsafe { AtomicU64::from_ptr(address) };
    match word.load(Ordering::Relaxed) {
        0 => word
            .compare_exchange(0, value, Ordering::Relaxed, Ordering::Relaxed)
            .unwrap_or_else(|held| held),
        held => held,
    }
}

#[inline(always)]
pub(super) fn from_part(values: &Lanes<f64>, part: usize) -> Lanes<f64> {
    let mut result = Lanes::all(0.0);
    for receiver in 0..PARTS {
        for group in 0..GROUPS {
            result[Lane::new(group, receiver)] = values[Lane::new(group, part)];
        }
    }
    result
}

#[inline(always)]
pub(super) fn multiply(sum: &mut [Lanes<f64>; 2], left: &Lanes<f64>, right: &Lanes<f64>) {
    let (left, _) = left.0.as_chunks::<GROUPS>();
    for column in 0..GROUPS {
        let (rows, _) = sum[column % 2].0.as_chunks_mut::<GROUPS>();
        let mut values = rows[column / 2];
        for inner in 0..PARTS {
            values = add_scaled(values, right[Lane::new(column, inner)], left[inner]);
        }
        rows[column / 2] = values;
    }
}

#[inline(always)]
pub(super) fn multiply_two(
    sums: &mut [[Lanes<f64>; 2]; 2],
    lefts: [&Lanes<f64>; 2],
    right: &Lanes<f64>,
) {
    multiply(&mut sums[0], lefts[0], right);
    multiply(&mut sums[1], lefts[1], right);
}

/// A type that [`super::View::stream`] can read.
pub trait Streamed: Copy {
    /// # Safety
    /// The elements must be live.
    #[inline(always)]
    unsafe fn read_once<const N: usize>(first: *const Self) -> [Self; N] {
        // SAFETY: the caller's contract.
        unsafe { first.cast::<[Self; N]>().read() }
    }
}

impl Streamed for u32 {}
impl Streamed for f64 {}
