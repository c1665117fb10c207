//! Arrays that grow in place, so that neither a copy nor a guess at their size is needed.

use std::rc::Rc;

use bytemuck::Pod;
use eider_core::parallel::View;

use super::arguments::list_of;
use super::slice::{Allocation, Memory};
use super::{Arguments, Bind, Device, Slice};
use crate::error::Result;

/// A range of addresses that has no memory behind it at first.
pub(super) trait Reservation {
    fn start(&self) -> *mut u8;
    /// Backs at least this much of the range. New memory is zeroed.
    fn map(&mut self, bytes: usize) -> Result<()>;
}

pub struct Growing<T> {
    allocation: Rc<Allocation>,
    start: *mut T,
    length: usize,
}

impl<T: Pod> Growing<T> {
    /// An empty array that may grow to this length, if the device has the memory.
    pub fn new(device: &Device, most: usize) -> Result<Self> {
        let bytes = most.saturating_mul(size_of::<T>()).min(device.capacity());
        let reservation = device.0.backend.reserve(bytes.max(1))?;
        Ok(Self {
            start: reservation.start().cast(),
            allocation: Rc::new(Allocation {
                device: device.clone(),
                bytes: 0.into(),
                memory: Memory::Reserved(reservation.into()),
            }),
            length: 0,
        })
    }

    /// Adds zeros, and gives the index of the first. They get their memory when the array is next
    /// used, as that costs a GPU's driver about a millisecond.
    pub fn promise(&mut self, count: usize) -> usize {
        let first = self.length;
        self.length = first.strict_add(count);
        self.allocation
            .bytes
            .set(self.length.strict_mul(size_of::<T>()));
        self.allocation
            .device
            .count_allocation(count * size_of::<T>());
        first
    }

    pub fn len(&self) -> usize {
        self.length
    }

    /// All that it holds now. It stays valid as the array grows.
    pub fn slice(&self) -> Slice<T> {
        // SAFETY: the allocation backs this much, and any bytes are valid.
        unsafe { Slice::new(Some(self.allocation.clone()), self.start, self.length) }
    }
}

/// Memory for arrays that live for a short while, and are given back together.
pub struct Arena {
    memory: Growing<u8>,
    used: usize,
}

impl Arena {
    const ALIGNMENT: usize = 128;

    pub fn new(device: &Device, most_bytes: usize) -> Result<Self> {
        let memory = Growing::new(device, most_bytes)?;
        Ok(Self { memory, used: 0 })
    }

    /// In bytes.
    pub fn used(&self) -> usize {
        self.used
    }

    /// Gives back the arrays that were taken since this much was used.
    ///
    /// # Safety
    /// None of them is read, or given to a launch, once another has been taken.
    pub unsafe fn rewind(&mut self, used: usize) {
        self.used = used.min(self.used).next_multiple_of(Self::ALIGNMENT);
    }

    fn take_bytes(&mut self, bytes: usize) -> Slice<u8> {
        let first = self.used;
        self.used = first.strict_add(bytes).next_multiple_of(Self::ALIGNMENT);
        self.memory
            .promise(self.used.saturating_sub(self.memory.length));
        self.memory.slice().part(first, bytes)
    }

    /// Arrays of one length, which hold anything at first.
    pub fn take_many<T: Pod>(&mut self, arrays: usize, length: usize) -> Vec<Slice<T>> {
        let bytes = length.strict_mul(size_of::<T>());
        let stride = bytes.next_multiple_of(Self::ALIGNMENT);
        let all = self.take_bytes(arrays.strict_mul(stride));
        (0..arrays)
            .map(|array| all.part(array * stride, bytes).cast())
            .collect()
    }

    pub fn upload<T: Copy>(&mut self, values: &[T]) -> Result<Slice<T>> {
        const { assert!(align_of::<T>() <= Self::ALIGNMENT) };
        let bytes = self.take_bytes(size_of_val(values));
        // SAFETY: no other live slice has these bytes, and every element is written at once.
        let slice =
            unsafe { Slice::new(bytes.owner().cloned(), bytes.start().cast(), values.len()) };
        slice.write(0, values).map(|()| slice)
    }

    /// For a kernel that takes a list of jobs, each with arrays of its own.
    pub fn upload_jobs<A: Copy>(
        &mut self,
        jobs: impl IntoIterator<Item: Bind<A>>,
    ) -> Result<Arguments<View<A>>> {
        list_of(jobs, |jobs| self.upload(jobs))
    }
}
