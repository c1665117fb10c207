//! A launch of only some of a kernel's teams. Its body does not know.

use std::cell::OnceCell;
use std::sync::Arc;

use super::{Device, Slice};
use crate::error::Result;

/// Teams, by the numbers that they have in a whole launch.
pub struct Teams {
    pub(super) numbers: Arc<[u32]>,
    pub(super) on_gpu: OnceCell<Slice<u32>>,
}

impl Teams {
    pub fn new(numbers: impl IntoIterator<Item = u32>) -> Self {
        Self {
            numbers: numbers.into_iter().collect(),
            on_gpu: OnceCell::new(),
        }
    }

    pub(super) fn upload(&self, device: &Device) -> Result<()> {
        if device.is_gpu() && self.on_gpu.get().is_none() {
            let numbers = device.upload(&self.numbers)?;
            self.on_gpu.get_or_init(|| numbers);
        }
        Ok(())
    }
}
