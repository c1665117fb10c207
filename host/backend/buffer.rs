//! Typed arrays in a device's memory.

use std::any::Any;

use eider_device::parallel::View;

use super::{Device, Growing};
use crate::error::Result;

pub struct Buffer<T> {
    device: Device,
    address: *mut T,
    length: usize,
}

impl<T: Copy> Buffer<T> {
    /// Zero bytes must be a valid `T`, unless every element is written before it is read.
    pub fn zeroed(device: &Device, length: usize) -> Result<Self> {
        let bytes = Self::bytes_for(length);
        let address = device.0.backend.allocate(bytes)?.cast();
        device.count_allocation(bytes);
        Ok(Self {
            device: device.clone(),
            address,
            length,
        })
    }

    pub fn from_slice(device: &Device, values: &[T]) -> Result<Self> {
        let buffer = Self::zeroed(device, values.len())?;
        buffer.write(0, values)?;
        Ok(buffer)
    }

    /// For kernel arguments only: the address may be a GPU's.
    pub fn view(&self) -> View<T> {
        // SAFETY: whoever prepares a program keeps its buffers alive.
        unsafe { View::new(self.address, self.length) }
    }

    pub fn write(&self, first: usize, values: &[T]) -> Result<()> {
        assert!(first + values.len() <= self.length);
        let to = self.address.wrapping_add(first).cast();
        // SAFETY: the range is inside the allocation.
        unsafe {
            self.device
                .0
                .backend
                .write(to, values.as_ptr().cast(), size_of_val(values))
        }
    }

    pub fn read(&self, first: usize, count: usize) -> Result<Vec<T>> {
        assert!(first + count <= self.length);
        // SAFETY: the range is inside the allocation.
        unsafe { self.device.read(self.view().part(first, count)) }
    }

    pub fn read_all(&self) -> Result<Vec<T>> {
        self.read(0, self.length)
    }
}

impl<T> Buffer<T> {
    /// No backend can allocate nothing.
    fn bytes_for(length: usize) -> usize {
        length.saturating_mul(size_of::<T>()).max(1)
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        let bytes = Self::bytes_for(self.length);
        self.device.count_release(bytes);
        // SAFETY: this buffer owns the allocation.
        unsafe { self.device.0.backend.free(self.address.cast(), bytes) }
    }
}

/// Keeps alive the buffers that only kernels use.
pub struct Store {
    pub device: Device,
    buffers: Vec<Box<dyn Any>>,
}

impl Store {
    pub fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
            buffers: Vec::new(),
        }
    }

    pub fn keep<T: Copy + 'static>(&mut self, buffer: Buffer<T>) -> View<T> {
        let view = buffer.view();
        self.buffers.push(Box::new(buffer));
        view
    }

    pub fn keep_grown<T: Copy + 'static>(&mut self, array: Growing<T>) -> View<T> {
        let view = array.view();
        self.buffers.push(Box::new(array));
        view
    }

    pub fn upload<T: Copy + 'static>(&mut self, values: &[T]) -> Result<View<T>> {
        Ok(self.keep(Buffer::from_slice(&self.device, values)?))
    }

    /// Takes new memory only if the values do not fit in an idle array of the same device.
    pub fn upload_over<T: Copy + 'static>(
        &mut self,
        idle: View<f64>,
        values: &[T],
    ) -> Result<View<T>> {
        const { assert!(align_of::<T>() <= align_of::<f64>()) };
        let (to, bytes) = (idle.start(), size_of_val(values));
        if bytes > idle.len() * size_of::<f64>() {
            return self.upload(values);
        }
        // SAFETY: the range is inside the idle array, and aligned for the values.
        unsafe {
            let backend = &self.device.0.backend;
            backend.write(to.cast(), values.as_ptr().cast(), bytes)?;
            Ok(View::new(to.cast(), values.len()))
        }
    }

    pub fn zeroed<T: Copy + 'static>(&mut self, length: usize) -> Result<View<T>> {
        Ok(self.keep(Buffer::zeroed(&self.device, length)?))
    }
}
