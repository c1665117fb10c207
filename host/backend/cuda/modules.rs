//! Has the driver compile kernels, each on a thread of its own.
//!
//! `cuModuleLoad` takes one at a time. Libraries are compiled side by side, and cached alike.

use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, Weak};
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
    /// The most that the card gives a team.
    pub scratch_bytes: i32,
    has_libraries: bool,
    threads: RefCell<Vec<JoinHandle<()>>>,
    own: RefCell<FxHashMap<Source, Arc<Compilation>>>,
    context: Context,
}

struct Loaded {
    library: Option<driver::Handle>,
    module: sys::CUmodule,
    function: sys::CUfunction,
}

// SAFETY: the driver's handles belong to no thread.
unsafe impl Send for Loaded {}
// SAFETY: as above.
unsafe impl Sync for Loaded {}

type Compilation = OnceLock<Result<Loaded>>;
/// By the address of the context.
type Compilations = FxHashMap<(usize, Source), Weak<Compilation>>;

/// So that threads which share a card compile each kernel once between them.
static IN_USE: LazyLock<Mutex<Compilations>> = LazyLock::new(Mutex::default);

impl Modules {
    pub fn new(
        context: Context,
        driver: (i32, i32),
        start_early: bool,
        scratch_bytes: i32,
    ) -> Self {
        Self {
            start_early,
            scratch_bytes,
            salt: Cell::new(0),
            has_libraries: driver >= LIBRARY_DRIVER,
            threads: RefCell::default(),
            own: RefCell::default(),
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
        let mut own = self.own.borrow_mut();
        if own.contains_key(&source) {
            return Ok(());
        }
        let mut all = IN_USE.lock().expect("no thread panics with the lock");
        let key = (self.context.as_raw().addr(), source.clone());
        if let Some(shared) = all.get(&key).and_then(Weak::upgrade) {
            own.insert(source, shared);
            return Ok(());
        }
        let (ptx, compilation) = (self.ptx(&source), Arc::new(Compilation::new()));
        let (context, has_libraries) = (self.context.clone(), self.has_libraries);
        let result = compilation.clone();
        let thread = std::thread::Builder::new().spawn(move || {
            result.get_or_init(|| {
                CurrentContext::set_current(&context)?;
                Loaded::new(name, ptx, has_libraries)
            });
        });
        self.threads.borrow_mut().push(thread.map_err(Error::run)?);
        all.retain(|_, other| other.strong_count() > 0);
        all.insert(key, Arc::downgrade(&compilation));
        own.insert(source, compilation);
        Ok(())
    }

    /// Waits for it to be compiled.
    pub fn function(&self, name: &'static str, variant: &Variant) -> Result<sys::CUfunction> {
        self.begin(name, variant)?;
        (self.threads.borrow_mut()).retain(|thread| !thread.is_finished());
        match self.own.borrow()[&self.source(name, variant)].wait() {
            Ok(loaded) => Ok(loaded.function),
            Err(error) => Err(error.clone()),
        }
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
        for thread in self.threads.take() {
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
