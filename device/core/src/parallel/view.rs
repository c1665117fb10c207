//! Arrays as kernels see them.

use super::target;

/// The address and length of an array in the memory of whichever processor runs the kernel.
///
/// Only [`Self::new`] makes one, and its caller answers for every use: kernels check no index,
/// except in the host's debug builds. The host itself holds checked slices in their place.
#[repr(C)]
pub struct View<T> {
    pointer: *mut T,
    length: usize,
}

impl<T> Clone for View<T> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<T> Copy for View<T> {}
// SAFETY: see the contract of `View::new`.
unsafe impl<T: Send + Sync> Send for View<T> {}
// SAFETY: see the contract of `View::new`.
unsafe impl<T: Send + Sync> Sync for View<T> {}

impl<T: Copy> View<T> {
    /// Where its length lies within it.
    pub const LENGTH_OFFSET: usize = core::mem::offset_of!(Self, length);

    /// # Safety
    /// The memory must outlive every use of the view, kernels must not race on it or index past
    /// `length`, and a view of memory that is borrowed immutably must only be read.
    #[inline(always)]
    pub const unsafe fn new(pointer: *mut T, length: usize) -> Self {
        Self { pointer, length }
    }

    /// For libraries that move the array.
    pub fn start(self) -> *mut T {
        self.pointer
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    #[inline(always)]
    fn address(self, index: usize) -> *mut T {
        debug_assert!(index < self.length);
        // SAFETY: in bounds by the contract of `new`.
        unsafe { self.pointer.add(index) }
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> T {
        // SAFETY: by the contract of `new`.
        unsafe { self.address(index).read() }
    }

    /// Reads a part of an element. An index into a copy of it would go through a GPU's stack.
    #[inline(always)]
    pub fn get_with<U>(self, index: usize, read: impl FnOnce(&T) -> U) -> U {
        // SAFETY: by the contract of `new`.
        read(unsafe { &*self.address(index) })
    }

    #[inline(always)]
    pub fn set(self, index: usize, value: T) {
        // SAFETY: by the contract of `new`.
        unsafe { self.address(index).write(value) }
    }

    /// `N` neighbouring elements.
    #[inline(always)]
    pub fn get_many<const N: usize>(self, first: usize) -> [T; N] {
        // SAFETY: by the contract of `new`.
        unsafe { self.part(first, N).pointer.cast::<[T; N]>().read() }
    }

    #[inline(always)]
    pub fn set_many<const N: usize>(self, first: usize, values: [T; N]) {
        // SAFETY: by the contract of `new`.
        unsafe { self.part(first, N).pointer.cast::<[T; N]>().write(values) }
    }

    #[inline(always)]
    pub fn part(self, first: usize, length: usize) -> Self {
        debug_assert!(first + length <= self.length);
        Self {
            pointer: self.pointer.wrapping_add(first),
            length,
        }
    }

    /// Everything from `first` on.
    #[inline(always)]
    pub fn from(self, first: usize) -> Self {
        self.part(first, self.length.wrapping_sub(first))
    }

    /// As [`Self::from`], but empty if that is past the end.
    #[inline(always)]
    pub fn skip(self, count: usize) -> Self {
        Self {
            pointer: self.pointer.wrapping_add(count),
            length: self.length.saturating_sub(count),
        }
    }

    /// As [`Self::prefetch`], for loops that cannot spare the comparison.
    #[inline(always)]
    pub fn prefetch_anywhere(self, index: usize) {
        target::prefetch(self.pointer.wrapping_add(index).cast());
    }

    /// Asks for an element, which may be past the end, to be brought into the cache.
    #[inline(always)]
    pub fn prefetch(self, index: usize) {
        if index < self.length {
            target::prefetch(self.address(index).cast());
        }
    }
}

impl<T: bytemuck::Pod> View<T> {
    /// The same memory as elements of another type, for which it must be aligned.
    #[inline(always)]
    pub fn cast<U: bytemuck::Pod>(self) -> View<U> {
        let pointer = self.pointer.cast::<U>();
        debug_assert!(self.length == 0 || pointer.is_aligned());
        View {
            pointer,
            length: self.length * size_of::<T>() / size_of::<U>(),
        }
    }
}

impl<T: target::Streamed> View<T> {
    /// `N` neighbouring elements that will not be wanted again soon, so caches let go of them first.
    #[inline(always)]
    pub fn stream<const N: usize>(self, first: usize) -> [T; N] {
        // SAFETY: by the contract of `new`.
        unsafe { T::read_once(self.part(first, N).pointer) }
    }
}

impl View<f64> {
    /// Splits `length` elements of any plain type off the front of scratch memory.
    #[inline(always)]
    pub fn take<T: bytemuck::Pod>(&mut self, length: usize) -> View<T> {
        const { assert!(align_of::<T>() <= align_of::<f64>()) };
        let words = (length * size_of::<T>()).div_ceil(size_of::<f64>());
        let pointer = self.part(0, words).pointer.cast();
        *self = self.from(words);
        View { pointer, length }
    }
}

/// Only integers have atomic operations, because their results do not depend on the order.
impl View<u64> {
    /// Adds with wrapping, and returns the value before.
    #[inline(always)]
    pub fn atomic_add(self, index: usize, value: u64) -> u64 {
        // SAFETY: by the contract of `new`.
        unsafe { target::atomic_add(self.address(index), value) }
    }

    #[inline(always)]
    pub fn atomic_or(self, index: usize, bits: u64) {
        // SAFETY: by the contract of `new`.
        unsafe { target::atomic_or(self.address(index), bits) }
    }

    /// Stores the value if the element is zero, and returns what was there.
    #[inline(always)]
    pub fn atomic_claim(self, index: usize, value: u64) -> u64 {
        // SAFETY: by the contract of `new`.
        unsafe { target::atomic_claim(self.address(index), value) }
    }

    #[inline(always)]
    pub fn atomic_min(self, index: usize, value: u64) {
        // SAFETY: by the contract of `new`.
        unsafe { target::atomic_min(self.address(index), value) }
    }
}
