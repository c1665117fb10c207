//! Has the driver compile kernels, each on a thread of its own. With its cache empty some take seconds.

use std::thread::{self, JoinHandle};

use cust::context::CurrentContext;
use cust::link::Linker;
use cust::prelude::{Context, Module};
use cust::sys;
use rustc_hash::FxHashMap;

use crate::error::Result;

/// Each kernel's name and PTX, from `build.rs`.
const PTX: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/ptx.rs"));

#[derive(Default)]
pub struct Modules {
    loaded: FxHashMap<&'static str, Module>,
    loading: FxHashMap<&'static str, JoinHandle<Option<Module>>>,
}

fn ptx(name: &str) -> &'static str {
    let found = PTX.iter().find(|(known, _)| *known == name);
    found.expect("every kernel has PTX").1
}

impl Modules {
    /// A failure here is met again, and reported, when the kernel is asked for.
    pub fn anticipate(&mut self, name: &'static str, context: &Context) {
        if self.loaded.contains_key(name) || self.loading.contains_key(name) {
            return;
        }
        let context = context.clone();
        let load = move || {
            CurrentContext::set_current(&context).ok()?;
            // The driver compiles only one module at a time, but any number of linkers' inputs.
            let mut linker = Linker::new().ok()?;
            linker.add_ptx(format!("{}\0", ptx(name))).ok()?;
            Module::from_cubin(linker.complete().ok()?, &[]).ok()
        };
        self.loading.extend(
            thread::Builder::new()
                .spawn(load)
                .map(|thread| (name, thread)),
        );
    }

    /// Waits for every module in progress, as none may be loaded during a graph's capture.
    pub fn settle(&mut self) {
        let finished = |(name, thread): (_, JoinHandle<_>)| Some((name, thread.join().ok()??));
        self.loaded
            .extend(self.loading.drain().filter_map(finished));
    }

    pub fn function(&mut self, name: &'static str) -> Result<sys::CUfunction> {
        if !self.loaded.contains_key(name) {
            let early = self
                .loading
                .remove(name)
                .and_then(|thread| thread.join().ok()?);
            self.loaded.insert(
                name,
                early.map_or_else(|| Module::from_ptx(ptx(name), &[]), Ok)?,
            );
        }
        Ok(self.loaded[name].get_function(name)?.to_raw())
    }
}

impl Drop for Modules {
    fn drop(&mut self) {
        self.settle();
    }
}
