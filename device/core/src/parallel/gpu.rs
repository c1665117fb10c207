//! The parallel primitives on an NVIDIA GPU. Every GPU intrinsic that Eider uses is here.

use core::arch::{asm, global_asm, nvptx};

use super::{GROUPS, Lane, Lanes, PARTS, Team, TeamShape, View, WARP};
use crate::math::{LEAST_RADICAND, fma};

/// How many independent values one task should carry, to fill the processor's vectors.
pub const VECTOR_WIDTH: usize = 1;
/// The lanes of a warp whose values one thread holds.
pub const HELD_LANES: usize = 1;

/// A loop's count, hidden from the GPU's compiler so that it does not unroll the loop.
#[inline(always)]
pub fn rolled(count: usize) -> usize {
    let one: u32;
    // SAFETY: reads a special register, which is 1 in every launch.
    unsafe { asm!("mov.u32 {}, %nctaid.z;", out(reg32) one, options(pure, nomem, nostack)) };
    (count as u32 * one) as usize
}

/// The value, hidden from the compiler so that it keeps no register for what follows from it.
#[inline(always)]
pub fn afresh(value: usize) -> usize {
    let mut value = value as u32;
    // SAFETY: does nothing.
    unsafe { asm!("/* {} */", inout(reg32) value, options(nomem, nostack)) };
    value as usize
}

/// For each lane, the first and the second of the pair that it reads.
#[inline(always)]
pub fn unzip(pair: impl Fn(Lane) -> [f64; 2]) -> [Lanes<f64>; 2] {
    let mut halves = [Lanes::all(0.0); 2];
    for lane in lanes() {
        [halves[0][lane], halves[1][lane]] = pair(lane);
    }
    halves
}

/// The first and the second of each group's pair.
///
/// # Safety
/// Only a CPU's version asks anything of its caller.
#[inline(always)]
pub unsafe fn unzip_groups<const IS_WIDE: bool>(pairs: [[f64; 2]; GROUPS]) -> [[f64; GROUPS]; 2] {
    [0, 1].map(|half| pairs.map(|pair| pair[half]))
}

/// The sign, the exponent and the first 20 bits of the fraction.
#[inline(always)]
fn high_word(value: f64) -> u32 {
    (value.to_bits() >> 32) as u32
}

/// A guess at 1/x or 1/sqrt(x), good to 20 bits, from the high word of x. The caller chooses its low word.
macro_rules! guess {
    ($instruction:literal, $high:expr, $low:expr) => {{
        let guess: f64;
        // SAFETY: arithmetic.
        unsafe { asm!(concat!($instruction, " {}, {};"), out(reg64) guess, in(reg64) f64::from_bits(u64::from($high) << 32), options(pure, nomem, nostack)) };
        f64::from_bits(guess.to_bits() & !0xffff_ffff | u64::from($low))
    }};
}

/// [`quick_inverse`](crate::math::quick_inverse), by the steps of `rcp.rn.f64`, and so as exact.
#[inline(always)]
pub(crate) fn inverse(value: f64) -> f64 {
    // In single precision the high word is finite below 2^1017, so one instruction tests the range.
    let high = f32::from_bits(high_word(value));
    let high = core::f32::math::mul_add(high, 0.0, high).to_bits();
    // Only a fraction of all ones feels the low word (Markstein 1990), and this one rounds it rightly.
    let guess = guess!("rcp.approx.ftz.f64", high, high.wrapping_add(0x30_0402));
    let error = fma(-value, guess, 1.0);
    let better = fma(guess, fma(error, error, error), guess);
    fma(better, fma(-value, better, 1.0), better)
}

pub(crate) use inverse as inverse_in_range;

/// [`quick_sqrt`](crate::math::quick_sqrt), by the steps of `sqrt.rn.f64`.
#[inline(always)]
pub(crate) fn sqrt(value: f64) -> f64 {
    let size: f32;
    // SAFETY: arithmetic. The compiler's own `abs` would not merge with the comparison.
    unsafe {
        asm!("abs.f32 {}, {};", out(reg32) size, in(reg32) f32::from_bits(high_word(value)), options(pure, nomem, nostack));
    }
    // The guess for infinity is next to nothing, and takes a tiny value to zero.
    let is_tiny = size < f32::from_bits(high_word(LEAST_RADICAND));
    let high = high_word(if is_tiny { f64::INFINITY } else { value });
    let guess = guess!("rsqrt.approx.ftz.f64", high, high);
    let error = fma(value, -(guess * guess), 1.0);
    let inverse = fma(fma(error, 0.375, 0.5), guess * error, guess);
    let root = value * inverse;
    fma(fma(root, -root, value), 0.5 * inverse, root)
}

global_asm!(".extern .shared .align 16 .b8 team_scratch[];");

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: ends the kernel with an error that the host reports.
    unsafe { nvptx::trap() }
}

/// The calling thread's team. `build.rs` turns the comment into the kernel's register cap.
///
/// # Safety
/// The launch reserves `shape.scratch_words` words of shared memory, or as many as its arguments
/// call for.
#[inline(always)]
pub unsafe fn enter<const REGISTERS: usize>(shape: TeamShape) -> Team {
    let scratch: *mut f64;
    // SAFETY: the caller's contract.
    unsafe {
        asm!("// register cap {}", const REGISTERS, options(nomem, nostack));
        asm!("cvta.shared.u64 {}, team_scratch;", out(reg64) scratch, options(pure, nomem, nostack));
        Team {
            index: nvptx::_block_idx_x() as usize,
            count: nvptx::_grid_dim_x() as usize,
            shape,
            scratch: View::new(scratch, shape.scratch_words),
            has_wide_registers: false,
        }
    }
}

/// Runs the code that the host puts in place of the comment as it loads the kernel.
///
/// # Safety
/// The launch has an inlay, and `words` is as much of the scratch as that uses.
#[inline(always)]
pub unsafe fn run_inlay(words: View<f64>) {
    // SAFETY: the caller's contract.
    unsafe {
        asm!("{{ .reg .b64 words; cvta.to.shared.u64 words, {};", "// inlay", "}}", in(reg64) words.start(), options(nostack))
    }
}

#[inline(always)]
fn thread() -> usize {
    // SAFETY: reads a special register.
    unsafe { nvptx::_thread_idx_x() as usize }
}

#[inline(always)]
pub(super) fn tasks(count: usize, lanes: usize) -> impl Iterator<Item = usize> {
    let mut next = thread();
    core::iter::from_fn(move || {
        let task = next;
        next += lanes;
        (task < count).then_some(task)
    })
}

#[inline(always)]
pub(super) fn is_root() -> bool {
    thread() == 0
}

#[inline(always)]
pub(super) fn one_each(
    first: usize,
    _per_team: usize,
    lanes_each: usize,
    count: usize,
) -> impl Iterator<Item = usize> {
    let mut offset = (thread() / lanes_each) as u32;
    if lanes_each == WARP {
        // SAFETY: every lane of the warp gets here. This changes nothing, but tells the assembler
        // that the lanes agree, so that it leaves out its code for a warp that has split.
        unsafe {
            asm!("shfl.sync.idx.b32 {0}, {0}, 0, 31, -1;", inout(reg32) offset, options(nomem, nostack))
        };
    }
    let item = first + offset as usize;
    (item < count).then_some(item).into_iter()
}

#[inline(always)]
pub(super) fn lanes() -> impl Iterator<Item = Lane> {
    let lane = thread() % WARP;
    core::iter::once(Lane::new(lane / PARTS, lane % PARTS))
}

#[inline(always)]
pub(super) fn parts() -> impl Iterator<Item = usize> {
    core::iter::once(thread() % PARTS)
}

#[inline(always)]
pub(super) fn groups() -> impl Iterator<Item = usize> {
    core::iter::once(thread() % WARP / PARTS)
}

#[inline(always)]
pub(super) fn team_barrier() {
    // rustc may copy a barrier into both arms of a branch that lanes disagree on. `bar.sync` then
    // hangs, whereas this form lets lanes arrive by different ways.
    // SAFETY: kernels call this from every lane of the team.
    unsafe { asm!("barrier.sync 0;", options(nostack)) }
}

#[inline(always)]
pub(super) fn team_any(holds: bool) -> bool {
    let any: u32;
    // SAFETY: kernels call this from every lane of the team.
    unsafe {
        asm!(
            "{{ .reg .pred own, any; setp.ne.u32 own, {}, 0; barrier.red.or.pred any, 0, own; selp.u32 {}, 1, 0, any; }}",
            in(reg32) u32::from(holds), out(reg32) any, options(nostack)
        )
    };
    any != 0
}

#[inline(always)]
pub(super) fn warp_barrier() {
    // SAFETY: kernels call this from every lane of the warp.
    unsafe { asm!("bar.warp.sync -1;", options(nostack)) }
}

#[inline(always)]
pub(super) fn prefetch(address: *const u8) {
    // SAFETY: a hint with no visible effect.
    unsafe { asm!("prefetch.global.L2 [{}];", in(reg64) address, options(readonly, nostack)) }
}

#[inline(always)]
pub(super) unsafe fn atomic_add(address: *mut u64, value: u64) -> u64 {
    let before;
    // SAFETY: the caller passes a live, aligned word.
    unsafe {
        asm!("atom.add.u64 {}, [{}], {};", out(reg64) before, in(reg64) address, in(reg64) value, options(nostack));
    }
    before
}

#[inline(always)]
pub(super) unsafe fn atomic_min(address: *mut u64, value: u64) {
    // SAFETY: the caller passes a live, aligned word. A stale read only costs an atomic.
    unsafe {
        if value < address.read_volatile() {
            asm!("red.min.u64 [{}], {};", in(reg64) address, in(reg64) value, options(nostack));
        }
    }
}

#[inline(always)]
pub(super) unsafe fn atomic_or(address: *mut u64, bits: u64) {
    // SAFETY: the caller passes a live, aligned word. A stale read only costs an atomic.
    unsafe {
        if address.read_volatile() & bits != bits {
            asm!("red.or.b64 [{}], {};", in(reg64) address, in(reg64) bits, options(nostack));
        }
    }
}

#[inline(always)]
pub(super) unsafe fn atomic_claim(address: *mut u64, value: u64) -> u64 {
    // SAFETY: the caller passes a live, aligned word, which changes only from zero.
    unsafe {
        let mut held = address.read_volatile();
        if held == 0 {
            asm!("atom.cas.b64 {}, [{}], 0, {};", out(reg64) held, in(reg64) address, in(reg64) value, options(nostack));
        }
        held
    }
}

#[inline(always)]
pub(super) fn from_part(values: &Lanes<f64>, part: usize) -> Lanes<f64> {
    let result;
    // SAFETY: kernels call this from every lane of the warp. 0x1c1f asks for groups of four.
    unsafe {
        asm!(
            "{{ .reg .b32 low, high; mov.b64 {{low, high}}, {value};",
            "shfl.sync.idx.b32 low, low, {part}, 0x1c1f, -1;",
            "shfl.sync.idx.b32 high, high, {part}, 0x1c1f, -1;",
            "mov.b64 {result}, {{low, high}}; }}",
            result = out(reg64) result,
            value = in(reg64) values.0[0],
            part = in(reg32) part as u32,
            options(nomem, nostack),
        );
    }
    Lanes([result])
}

#[inline(always)]
pub(super) fn multiply(sum: &mut [Lanes<f64>; 2], left: &Lanes<f64>, right: &Lanes<f64>) {
    let [first, second] = sum;
    // SAFETY: kernels call this from every lane of the warp.
    unsafe {
        asm!(
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {{{0}, {1}}}, {{{2}}}, {{{3}}}, {{{0}, {1}}};",
            inout(reg64) first.0[0],
            inout(reg64) second.0[0],
            in(reg64) left.0[0],
            in(reg64) right.0[0],
            options(nomem, nostack),
        );
    }
}

#[inline(always)]
pub(super) fn multiply_two(
    sums: &mut [[Lanes<f64>; 2]; 2],
    lefts: [&Lanes<f64>; 2],
    right: &Lanes<f64>,
) {
    let [[first, second], [third, fourth]] = sums;
    // SAFETY: kernels call this from every lane of the warp.
    unsafe {
        asm!(
            "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64",
            "{{{0}, {1}, {2}, {3}}}, {{{4}, {5}}}, {{{6}}}, {{{0}, {1}, {2}, {3}}};",
            inout(reg64) first.0[0],
            inout(reg64) second.0[0],
            inout(reg64) third.0[0],
            inout(reg64) fourth.0[0],
            in(reg64) lefts[0].0[0],
            in(reg64) lefts[1].0[0],
            in(reg64) right.0[0],
            options(nomem, nostack),
        );
    }
}

/// A type that [`View::stream`] can read.
pub trait Streamed: Copy {
    /// # Safety
    /// The elements must be live, in global memory, and not written by this kernel.
    unsafe fn read_once<const N: usize>(first: *const Self) -> [Self; N];
}

macro_rules! streamed {
    ($type:ty, $register:ident, $instruction:literal) => {
        impl Streamed for $type {
            #[inline(always)]
            unsafe fn read_once<const N: usize>(first: *const Self) -> [Self; N] {
                core::array::from_fn(|index| {
                    let value;
                    // SAFETY: the caller's contract.
                    unsafe { asm!($instruction, out($register) value, in(reg64) first.add(index), options(pure, readonly, nostack)) };
                    value
                })
            }
        }
    };
}
streamed!(u32, reg32, "ld.global.cs.b32 {}, [{}];");
streamed!(f64, reg64, "ld.global.cs.b64 {}, [{}];");
