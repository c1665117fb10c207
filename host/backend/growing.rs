//! Arrays that grow in place, so that neither a copy nor a guess at their size is needed.

use std::marker::PhantomData;

use eider_device::parallel::View;

use super::Device;
use crate::error::Result;

/// A range of addresses that has no memory behind it at first.
pub(super) trait Reservation {
    fn start(&self) -> *mut u8;
    /// Backs at least this much of the range. New memory is zeroed.
    fn map(&mut self, bytes: usize) -> Result<()>;
}

pub struct Growing<T> {
    reservation: Box<dyn Reservation>,
    device: Device,
    length: usize,
    element: PhantomData<T>,
}

impl<T: Copy> Growing<T> {
    /// An empty array that may grow to this length, if the device has the memory.
    pub fn new(device: &Device, most: usize) -> Result<Self> {
        let bytes = most.saturating_mul(size_of::<T>()).min(device.capacity());
        Ok(Self {
            reservation: device.0.backend.reserve(bytes.max(1))?,
            device: device.clone(),
            length: 0,
            element: PhantomData,
        })
    }

    /// Adds zeros, and gives the index of the first. They have no memory until [`Self::back`].
    pub fn promise(&mut self, count: usize) -> usize {
        self.length += count;
        self.device.count_allocation(count * size_of::<T>());
        self.length - count
    }

    /// Gives memory to all that was promised. A call costs a GPU's driver about a millisecond.
    pub fn back(&mut self) -> Result<()> {
        self.reservation.map(self.length * size_of::<T>())
    }

    /// For kernel arguments only: the address may be a GPU's. It stays valid as the array grows.
    pub fn view(&self) -> View<T> {
        // SAFETY: whoever prepares a program keeps its buffers alive.
        unsafe { View::new(self.reservation.start().cast(), self.length) }
    }

    /// Copies out a part of the array, seen as any type.
    pub fn read<U: Copy>(&self, part: View<U>) -> Result<Vec<U>> {
        assert!(self.holds(part));
        // SAFETY: the part is inside the allocation.
        unsafe { self.device.read(part) }
    }

    pub fn write<U: Copy>(&self, part: View<U>, values: &[U]) -> Result<()> {
        assert!(self.holds(part) && values.len() <= part.len());
        let (to, from) = (part.start().cast(), values.as_ptr().cast());
        // SAFETY: the part is inside the allocation.
        unsafe { self.device.0.backend.write(to, from, size_of_val(values)) }
    }

    fn holds<U: Copy>(&self, part: View<U>) -> bool {
        let offset = part
            .start()
            .addr()
            .wrapping_sub(self.reservation.start().addr());
        offset.saturating_add(part.len() * size_of::<U>()) <= self.length * size_of::<T>()
    }
}

impl<T> Drop for Growing<T> {
    fn drop(&mut self) {
        self.device.count_release(self.length * size_of::<T>());
    }
}

/// Memory for arrays that live for a short while, and are given back together.
pub struct Arena {
    pub memory: Growing<u8>,
    /// The bytes in use. Lowering it gives back the arrays that were taken since.
    pub used: usize,
}

impl Arena {
    const ALIGNMENT: usize = 128;

    pub fn new(device: &Device, most_bytes: usize) -> Result<Self> {
        let memory = Growing::new(device, most_bytes)?;
        Ok(Self { memory, used: 0 })
    }

    /// Arrays of one length, which hold anything at first.
    pub fn take_many<T: Copy>(
        &mut self,
        arrays: usize,
        length: usize,
    ) -> Result<impl ExactSizeIterator<Item = View<T>> + use<T>> {
        let stride = (length * size_of::<T>()).next_multiple_of(Self::ALIGNMENT);
        let first = self.used;
        self.used += arrays * stride;
        if self.used > self.memory.length {
            self.memory.promise(self.used - self.memory.length);
            self.memory.back()?;
        }
        let memory = self.memory.view();
        // SAFETY: each range is inside the allocation, and aligned for any type.
        Ok((0..arrays).map(move |array| unsafe {
            View::new(memory.from(first + array * stride).start().cast(), length)
        }))
    }

    pub fn take<T: Copy>(&mut self, length: usize) -> Result<View<T>> {
        Ok(self.take_many(1, length)?.next().expect("there is one"))
    }

    pub fn upload<T: Copy>(&mut self, values: &[T]) -> Result<View<T>> {
        let view = self.take(values.len())?;
        self.memory.write(view, values)?;
        Ok(view)
    }
}
