//! Has the driver compile kernels, each on a thread of its own.
//!
//! `cuModuleLoad` takes one at a time. Libraries are compiled side by side, and cached alike.

use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::ptr::null_mut;
use std::thread::JoinHandle;

use cust::context::{Context, CurrentContext};
use cust::sys;
use rustc_hash::FxHashMap;

use super::chosen::with_chosen_teams;
use super::{check, driver};
use crate::backend::launch::Variant;
use crate::error::{Error, Result};

/// Each kernel's name and PTX, from `build.rs`.
const PTX: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/ptx.rs"));
/// Starting early saves a launch about a microsecond, and costs each of its teams a little.
pub const MOST_EARLY_TEAMS: u32 = 4096;
/// The first CUDA with libraries.
const LIBRARY_DRIVER: (i32, i32) = (12, 0);

/// All that a kernel's text is made from.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Source {
    name: &'static str,
    variant: Variant,
    salt: u128,
}

pub struct Modules {
    /// Whether a kernel may be started before the one that it follows has ended. It then waits for that.
    pub start_early: bool,
    /// It goes into each kernel's text, so a new one misses the driver's cache.
    pub salt: Cell<u128>,
    has_libraries: bool,
    compiling: RefCell<FxHashMap<Source, JoinHandle<Result<Loaded>>>>,
    loaded: RefCell<FxHashMap<Source, Loaded>>,
    context: Context,
}

struct Loaded {
    library: Option<driver::Handle>,
    module: sys::CUmodule,
    function: sys::CUfunction,
}

// SAFETY: the driver's handles belong to no thread.
unsafe impl Send for Loaded {}

impl Modules {
    pub fn new(context: Context, driver: (i32, i32), start_early: bool) -> Self {
        Self {
            start_early,
            salt: Cell::new(0),
            has_libraries: driver >= LIBRARY_DRIVER,
            compiling: RefCell::default(),
            loaded: RefCell::default(),
            context,
        }
    }

    fn source(&self, name: &'static str, variant: &Variant) -> Source {
        Source {
            name,
            variant: variant.clone(),
            salt: self.salt.get(),
        }
    }

    pub fn begin(&self, name: &'static str, variant: &Variant) -> Result<()> {
        let source = self.source(name, variant);
        let mut compiling = self.compiling.borrow_mut();
        if self.loaded.borrow().contains_key(&source) || compiling.contains_key(&source) {
            return Ok(());
        }
        let ptx = self.ptx(&source);
        let (context, has_libraries) = (self.context.clone(), self.has_libraries);
        let thread = std::thread::Builder::new().spawn(move || {
            CurrentContext::set_current(&context)?;
            Loaded::new(name, ptx, has_libraries)
        });
        compiling.insert(source.clone(), thread.map_err(Error::run)?);
        Ok(())
    }

    /// Waits for it to be compiled.
    pub fn function(&self, name: &'static str, variant: &Variant) -> Result<sys::CUfunction> {
        self.begin(name, variant)?;
        let source = self.source(name, variant);
        let mut loaded = self.loaded.borrow_mut();
        if let Some(thread) = self.compiling.borrow_mut().remove(&source) {
            loaded.insert(
                source.clone(),
                thread.join().expect("loading does not panic")?,
            );
        }
        Ok(loaded[&source].function)
    }

    fn ptx(&self, source: &Source) -> String {
        let (_, ptx) = PTX
            .iter()
            .find(|(known, _)| *known == source.name)
            .expect("every kernel has PTX");
        let mut ptx = ptx.replacen(
            "// inlay",
            source.variant.inlay.as_deref().unwrap_or_default(),
            1,
        );
        if !source.variant.constants.0.is_empty() {
            let folded = |line: &str| source.fold(line).unwrap_or_else(|| line.into()) + "\n";
            ptx = ptx.lines().map(folded).collect();
        }
        if source.variant.has_chosen_teams {
            ptx = with_chosen_teams(&ptx);
        }
        if self.start_early {
            let entry = ptx.find("\n.maxnreg").expect("every kernel has a cap");
            let body = entry + ptx[entry..].find('{').expect("and a body") + 1;
            let wait = format!(
                "{{ .reg .u32 teams; .reg .pred is_early; mov.u32 teams, %nctaid.x;
                setp.le.u32 is_early, teams, {MOST_EARLY_TEAMS};
                @is_early griddepcontrol.wait; @is_early griddepcontrol.launch_dependents; }}"
            );
            ptx.insert_str(body, &wait);
            ptx = ptx.replacen(".target sm_70", ".target sm_90", 1);
        }
        if source.variant.is_uncapped {
            ptx = ptx.replacen("\n.maxnreg", "\n.maxnreg 255 //", 1);
        }
        ptx + &format!("\n// {}", source.salt)
    }
}

impl Source {
    /// A move in place of a line that loads one of the constants.
    fn fold(&self, line: &str) -> Option<String> {
        let (bits, operands) = line.trim().strip_prefix("ld.param.b")?.split_once(' ')?;
        let (register, place) = operands.trim().split_once(", [")?;
        let place = place.strip_prefix(self.name)?.strip_prefix("_param_0")?;
        let offset = match place.strip_suffix("];")? {
            "" => 0,
            offset => offset.parse().ok()?,
        };
        let byte = |index| self.variant.constants.0.get(&(offset + index)).copied();
        let mut bytes = (0..bits.parse::<usize>().ok()? / 8).rev().map(byte);
        let value = bytes.try_fold(0, |value, byte| Some(value << 8 | u64::from(byte?)))?;
        let width = match register.trim_end_matches(char::is_numeric) {
            "%rs" => 16,
            "%r" => 32,
            "%rd" => 64,
            _ => return None,
        };
        Some(format!("mov.b{width} {register}, {value:#x};"))
    }
}

impl Drop for Modules {
    fn drop(&mut self) {
        // The process must not end while a thread is in the driver.
        for (_, thread) in self.compiling.take() {
            drop(thread.join());
        }
    }
}

impl Loaded {
    fn new(name: &str, ptx: String, as_library: bool) -> Result<Self> {
        let [name, ptx] = [name.into(), ptx].map(|text| CString::new(text).expect("it is text"));
        let (image, mut loaded) = (
            ptx.as_ptr().cast(),
            Self {
                library: None,
                module: null_mut(),
                function: null_mut(),
            },
        );
        // SAFETY: the driver copies the text, and there are no options.
        unsafe {
            if as_library {
                let mut library = null_mut();
                check(driver::cuLibraryLoadData(
                    &mut library,
                    image,
                    null_mut(),
                    null_mut(),
                    0,
                    null_mut(),
                    null_mut(),
                    0,
                ))?;
                loaded.library = Some(library);
                check(driver::cuLibraryGetModule(
                    (&raw mut loaded.module).cast(),
                    library,
                ))?;
            } else {
                check(sys::cuModuleLoadDataEx(
                    &mut loaded.module,
                    image,
                    0,
                    null_mut(),
                    null_mut(),
                ))?;
            }
            check(sys::cuModuleGetFunction(
                &mut loaded.function,
                loaded.module,
                name.as_ptr(),
            ))?;
        }
        Ok(loaded)
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: programs keep the modules that they run.
        unsafe {
            if let Some(library) = self.library {
                driver::cuLibraryUnload(library);
            } else if !self.module.is_null() {
                sys::cuModuleUnload(self.module);
            }
        }
    }
}
