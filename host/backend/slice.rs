//! Typed arrays in a device's memory, which the host can only copy to and from.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use bytemuck::{NoUninit, Pod, Zeroable};
use eider_core::parallel::View;

use super::growing::Reservation;
use super::{Arguments, Device};
use crate::error::Result;

/// Memory that is given back when the last slice or launch that holds it is dropped.
pub(super) struct Allocation {
    pub device: Device,
    pub bytes: Cell<usize>,
    pub memory: Memory,
}

pub(super) enum Memory {
    Whole(*mut u8),
    Reserved(RefCell<Box<dyn Reservation>>),
}

impl Allocation {
    /// Puts memory behind every slice of it.
    pub fn back(&self) -> Result<()> {
        match &self.memory {
            Memory::Whole(_) => Ok(()),
            Memory::Reserved(reservation) => reservation.borrow_mut().map(self.bytes.get()),
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.device.count_release(self.bytes.get());
        if let Memory::Whole(address) = self.memory {
            // SAFETY: this value owns the memory.
            unsafe { self.device.0.backend.free(address, self.bytes.get()) }
        }
    }
}

/// A range of an allocation, which it keeps alive. Every range is checked.
pub struct Slice<T> {
    owner: Option<Rc<Allocation>>,
    start: *mut T,
    length: usize,
}

impl<T> Clone for Slice<T> {
    fn clone(&self) -> Self {
        Self {
            owner: self.owner.clone(),
            ..*self
        }
    }
}

impl Device {
    pub fn zeroed<T: Copy + Zeroable>(&self, length: usize) -> Result<Slice<T>> {
        // SAFETY: zeros are valid.
        unsafe { self.allocate(length) }
    }

    pub fn upload<T: Copy>(&self, values: &[T]) -> Result<Slice<T>> {
        // SAFETY: every element is written before the slice is handed out.
        let slice = unsafe { self.allocate(values.len()) }?;
        slice.write(0, values).map(|()| slice)
    }

    /// # Safety
    /// Zero bytes are a valid `T`, or every element is written before it is read.
    unsafe fn allocate<T: Copy>(&self, length: usize) -> Result<Slice<T>> {
        let bytes = length.saturating_mul(size_of::<T>());
        if bytes == 0 {
            return Ok(Slice {
                length,
                ..Slice::empty()
            });
        }
        let address = self.0.backend.allocate(bytes)?;
        self.count_allocation(bytes);
        let owner = Rc::new(Allocation {
            device: self.clone(),
            bytes: bytes.into(),
            memory: Memory::Whole(address),
        });
        // SAFETY: it is the whole allocation, and the caller answers for the values.
        Ok(unsafe { Slice::new(Some(owner), address.cast(), length) })
    }
}

impl<T: Copy> Slice<T> {
    /// # Safety
    /// The range is aligned, inside what the owner backs, and holds valid values whenever it is read.
    pub(super) unsafe fn new(owner: Option<Rc<Allocation>>, start: *mut T, length: usize) -> Self {
        Self {
            owner,
            start,
            length,
        }
    }

    pub fn empty() -> Self {
        Self {
            owner: None,
            start: std::ptr::dangling_mut(),
            length: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub fn part(&self, first: usize, length: usize) -> Self {
        assert!(
            first
                .checked_add(length)
                .is_some_and(|end| end <= self.length),
            "a part lies within its slice"
        );
        Self {
            owner: self.owner.clone(),
            start: self.start.wrapping_add(first),
            length,
        }
    }

    /// Everything from `first` on.
    pub fn from(&self, first: usize) -> Self {
        self.part(first, self.length.saturating_sub(first))
    }

    pub fn write(&self, first: usize, values: &[T]) -> Result<()> {
        let to = self.part(first, values.len());
        let Some(owner) = to.owner else {
            return Ok(());
        };
        owner.back()?;
        // SAFETY: the range is inside the allocation.
        unsafe {
            owner.device.0.backend.write(
                to.start.cast(),
                values.as_ptr().cast(),
                size_of_val(values),
            )
        }
    }

    pub fn read(&self, first: usize, count: usize) -> Result<Vec<T>> {
        let (from, mut values) = (self.part(first, count), Vec::<T>::with_capacity(count));
        if let Some(owner) = from.owner {
            owner.back()?;
            let (to, bytes) = (values.as_mut_ptr().cast(), count * size_of::<T>());
            // SAFETY: the range is inside the allocation, and the copy fills the vector with valid values.
            unsafe {
                owner.device.0.backend.read(to, from.start.cast(), bytes)?;
                values.set_len(count);
            }
        }
        Ok(values)
    }

    pub fn read_all(&self) -> Result<Vec<T>> {
        self.read(0, self.length)
    }

    /// # Safety
    /// The view is used only while the memory is kept and backed, and only where it can be reached.
    pub(super) unsafe fn view(&self) -> View<T> {
        // SAFETY: the caller's contract.
        unsafe { View::new(self.start, self.length) }
    }

    /// For libraries that move the array.
    pub(super) fn start(&self) -> *mut T {
        self.start
    }

    pub(super) fn owner(&self) -> Option<&Rc<Allocation>> {
        self.owner.as_ref()
    }
}

impl<T: Pod> Slice<T> {
    /// The same memory as elements of another type, for which it must be aligned.
    pub fn cast<U: Pod>(&self) -> Slice<U> {
        let (start, length) = (
            self.start.cast::<U>(),
            self.length * size_of::<T>() / size_of::<U>(),
        );
        if length == 0 {
            return Slice::empty();
        }
        assert!(
            start.is_aligned(),
            "a slice is aligned for what it is cast to"
        );
        Slice {
            owner: self.owner.clone(),
            start,
            length,
        }
    }
}

impl Slice<f64> {
    /// Puts values in this idle array for one launch, or in new memory if they do not fit.
    pub fn lend_to<T: NoUninit>(
        &self,
        values: &[T],
        device: &Device,
    ) -> Result<Arguments<View<T>>> {
        const { assert!(align_of::<T>() <= align_of::<f64>()) };
        let slice = if size_of_val(values) > self.length * size_of::<f64>() {
            device.upload(values)?
        } else {
            // SAFETY: it is inside this slice and aligned. Any bytes are numbers, and the host never
            // reads these as `T`.
            let lent = unsafe { Slice::new(self.owner.clone(), self.start.cast(), values.len()) };
            lent.write(0, values).map(|()| lent)?
        };
        Ok(slice.sealed())
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;
    use crate::backend::Growing;
    use crate::ranks::World;

    #[test]
    fn a_part_keeps_its_memory_and_no_range_leaves_it() {
        let device = Device::cpu(&World::alone());
        let part = device.upload(&[1_u64, 2, 3, 4]).unwrap().part(1, 2);
        assert_eq!((part.read_all().unwrap(), device.bytes()), (vec![2, 3], 32));
        for (first, count) in [(0, 3), (3, 0), (usize::MAX, 2)] {
            assert!(catch_unwind(AssertUnwindSafe(|| part.read(first, count))).is_err());
        }
        drop(part);
        assert_eq!(device.bytes(), 0);
    }

    #[test]
    fn what_a_growing_array_has_promised_can_be_read_at_once() {
        let mut array = Growing::<u32>::new(&Device::cpu(&World::alone()), 1 << 22).unwrap();
        let first = array.promise(1 << 21);
        let slice = array.slice();
        drop(array);
        assert_eq!((first, slice.read((1 << 21) - 1, 1).unwrap()), (0, vec![0]));
    }
}
