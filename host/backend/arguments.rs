//! Kernel arguments, put together without the host ever holding a [`View`].
//!
//! A view checks nothing, and may be of a GPU's memory. So [`arguments!`] takes a [`Slice`] for each,
//! and seals the result together with the memory that it needs.

use std::rc::Rc;

use eider_core::parallel::View;
use smallvec::SmallVec;

use super::slice::Allocation;
use super::{Device, Slice};
use crate::error::Result;

/// The allocations that some views are of. Setup makes millions of these, with few in each.
#[derive(Clone, Default)]
pub struct Kept(pub(super) SmallVec<[Rc<Allocation>; 4]>);

impl Kept {
    #[inline(always)]
    pub(super) fn add(&mut self, allocation: &Rc<Allocation>) {
        if !self.0.iter().any(|known| Rc::ptr_eq(known, allocation)) {
            self.0.push(allocation.clone());
        }
    }
}

/// An `A` that only a kernel can look into.
#[derive(Clone)]
pub struct Arguments<A> {
    value: A,
    kept: Kept,
}

impl<A: Copy> Arguments<A> {
    /// For [`arguments!`].
    pub fn new(value: A, kept: Kept) -> Self {
        Self { value, kept }
    }

    /// For calling a kernel's functions on the host.
    ///
    /// # Safety
    /// The value is used only while `self` lives, and as a kernel may use it.
    pub unsafe fn on_host(&self) -> A {
        let is_at_hand = |kept: &Rc<Allocation>| !kept.device.is_gpu() && kept.back().is_ok();
        assert!(
            self.kept.0.iter().all(is_at_hand),
            "the arrays are in the host's memory"
        );
        self.value
    }
}

impl<T: Copy> Arguments<View<T>> {
    /// For a CPU's kernels to read the host's own array.
    ///
    /// # Safety
    /// Only a CPU is given it, for launches that write nothing to it and end while it is borrowed.
    pub unsafe fn borrowing(values: &[T]) -> Self {
        // SAFETY: the caller's contract.
        Self::new(
            unsafe { View::new(values.as_ptr().cast_mut(), values.len()) },
            Kept::default(),
        )
    }
}

impl<T: Copy> Slice<T> {
    pub fn sealed(&self) -> Arguments<View<T>> {
        let mut kept = Kept::default();
        // SAFETY: the view goes straight into arguments that keep its memory.
        Arguments::new(unsafe { self.bind(&mut kept) }, kept)
    }
}

impl Device {
    /// For a kernel that takes a list, each item of which has arrays of its own.
    pub fn upload_each<A: Copy>(&self, items: &[Arguments<A>]) -> Result<Arguments<View<A>>> {
        list_of(items.iter().cloned(), |items| self.upload(items))
    }
}

pub(super) fn list_of<A: Copy>(
    items: impl IntoIterator<Item: Bind<A>>,
    upload: impl FnOnce(&[A]) -> Result<Slice<A>>,
) -> Result<Arguments<View<A>>> {
    let mut kept = Kept::default();
    // SAFETY: the items go only into an array that the host cannot read, and that holds `kept`.
    unsafe {
        let items: Vec<_> = items.into_iter().map(|item| item.bind(&mut kept)).collect();
        Ok(Arguments::new(upload(&items)?.bind(&mut kept), kept))
    }
}

/// What can stand for a `T` in a kernel's arguments.
pub trait Bind<T> {
    /// # Safety
    /// The result goes only into [`Arguments`] or a launch that holds `kept`.
    unsafe fn bind(&self, kept: &mut Kept) -> T;
}

impl<T: Copy> Bind<T> for T {
    unsafe fn bind(&self, _: &mut Kept) -> T {
        *self
    }
}

impl<T: Copy> Bind<View<T>> for Slice<T> {
    #[inline(always)]
    unsafe fn bind(&self, kept: &mut Kept) -> View<T> {
        if let Some(owner) = self.owner() {
            kept.add(owner);
        }
        // SAFETY: the caller's contract, and a launch backs what it keeps.
        unsafe { self.view() }
    }
}

impl<T: Copy, const N: usize> Bind<[View<T>; N]> for [Slice<T>; N] {
    unsafe fn bind(&self, kept: &mut Kept) -> [View<T>; N] {
        // SAFETY: the caller's contract.
        self.each_ref().map(|slice| unsafe { slice.bind(kept) })
    }
}

impl<A: Copy> Bind<A> for Arguments<A> {
    #[inline(always)]
    unsafe fn bind(&self, kept: &mut Kept) -> A {
        for allocation in &self.kept.0 {
            kept.add(allocation);
        }
        self.value
    }
}

/// Makes [`Arguments`] from a struct expression. Each field is borrowed, and may be a plain value, a
/// [`Slice`] for a view, or other `Arguments`.
macro_rules! arguments {
    ($type:ident { $($field:ident $(: $value:expr)?,)* ..$base:expr }) => {{
        let mut kept = $crate::backend::Kept::default();
        let value = $type {
            $($field: arguments!(@bind kept $($value,)? $field),)*
            ..arguments!(@bind kept $base, base)
        };
        $crate::backend::Arguments::new(value, kept)
    }};
    ($type:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {{
        let mut kept = $crate::backend::Kept::default();
        let value = $type { $($field: arguments!(@bind kept $($value,)? $field),)* };
        $crate::backend::Arguments::new(value, kept)
    }};
    (@bind $kept:ident $value:expr $(, $unused:ident)?) => {
        match &$value {
            // SAFETY: the result goes into the arguments that hold `kept`.
            given => unsafe { $crate::backend::Bind::bind(given, &mut $kept) },
        }
    };
}
pub(crate) use arguments;
