//! Where kernels run: the host's own cores, or a GPU.

#[cfg(target_os = "linux")]
pub mod allocator;
mod arguments;
mod connection;
mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
mod growing;
mod launch;
mod limits;
mod pages;
mod profile;
mod room;
mod slice;
mod teams;
pub mod trace;
mod work;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use crate::error::{Error, Result};
use crate::ranks::World;
use room::Room;

pub(crate) use arguments::arguments;
pub use arguments::{Arguments, Bind, Kept};
pub use connection::Carrier;
pub use growing::{Arena, Growing};
pub use launch::{Constants, Launch, Timing};
pub use limits::{Limits, hash_of_limit_kernels};
pub use profile::{KernelFigures, Profile, describe_kernels};
pub use slice::Slice;
pub use teams::Teams;
pub use work::{Peer, Traffic, Transfer, Work};

/// Where a run computes. The choice never changes its bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DeviceChoice {
    /// A GPU if there is one, else the CPU
    #[default]
    Auto,
    /// The CPU
    Cpu,
    /// A GPU, or an error
    Gpu,
}

/// In bytes.
struct Memory {
    total: usize,
    /// By any process, if there is a driver that counts it.
    used: Option<usize>,
    /// What makes the total less than the machine has.
    limit: Option<&'static str>,
}

/// Memory and launches on one processor. Work is done in the order that it is asked for.
trait Backend {
    fn name(&self) -> String;
    fn is_gpu(&self) -> bool;
    /// Whether the kernels that use FP64 tensor cores can run.
    fn runs_tensor_kernels(&self) -> bool;
    /// Zeroed memory, aligned to a cache line.
    fn allocate(&self, bytes: usize) -> Result<*mut u8>;
    fn reserve(&self, bytes: usize) -> Result<Box<dyn growing::Reservation>>;
    fn memory(&self) -> Memory;
    /// For one team.
    fn most_scratch_words(&self) -> usize;
    fn processors(&self) -> usize;
    /// # Safety
    /// The arguments are those of one live allocation.
    unsafe fn free(&self, address: *mut u8, bytes: usize);
    /// # Safety
    /// Both ranges are valid, the first on the device and the second on the host.
    unsafe fn write(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()>;
    /// # Safety
    /// Both ranges are valid, the first on the host and the second on the device.
    unsafe fn read(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()>;
    /// Collective: gets ready for transfers, or says why this carrier cannot take them.
    fn connect(&self, carrier: Carrier, world: &World) -> Result<()>;
    /// See [`Device::as_if_new`].
    fn set_salt(&self, _salt: u128) {}
    /// See [`Device::expect`].
    fn expect(&self, _kernel: &'static str, _constants: &Constants) {}
    fn prepare(&self, work: Vec<Work>, world: &World) -> Result<Box<dyn Program>>;
    /// Starts work that has no transfers and is needed only once.
    fn launch(&self, work: Vec<Work>, world: &World) -> Result<()>;
    fn wait(&self) -> Result<()>;
    /// See [`Device::aside`].
    fn aside(&self) -> Box<dyn Backend>;
}

/// Work made ready to run many times. If it has transfers, run it in [`World::in_lockstep`].
pub trait Program {
    /// Starts the launches. Reading a buffer waits for them.
    fn run(&self) -> Result<()>;
    /// Runs the launches and transfers one by one, and times each.
    fn profile(&self) -> Result<Vec<Timing>>;
}

/// A handle on one processor, which keeps count of what it was used for.
#[derive(Clone)]
pub struct Device(Rc<Shared>);

struct Shared {
    backend: Box<dyn Backend>,
    world: World,
    usage: Rc<Usage>,
}

#[derive(Default)]
struct Usage {
    bytes: Cell<usize>,
    peak_bytes: Cell<usize>,
    kernels: RefCell<BTreeSet<&'static str>>,
}

impl Device {
    fn new(backend: Box<dyn Backend>, world: &World) -> Self {
        Self(Rc::new(Shared {
            backend,
            world: world.clone(),
            usage: Rc::default(),
        }))
    }

    /// The same processor, for work that neither waits for this handle's nor holds it up.
    /// Each sees what the other wrote only after that one's [`Self::wait`], or a read through it.
    pub fn aside(&self) -> Self {
        Self(Rc::new(Shared {
            backend: self.0.backend.aside(),
            world: self.world().clone(),
            usage: self.0.usage.clone(),
        }))
    }

    pub fn wait(&self) -> Result<()> {
        self.0.backend.wait()
    }

    /// The CPU, with the threads of the current rayon pool.
    pub fn cpu(world: &World) -> Self {
        Self::new(Box::new(cpu::Cpu(Room::alone())), world)
    }

    /// Collective: the device, and a line that names it and says why `auto` has done without a GPU.
    pub fn open(choice: DeviceChoice, world: &World) -> Result<(Self, String)> {
        let opened = (choice != DeviceChoice::Cpu).then(|| open_gpu(world.place_on_node().rank));
        let (gpu, reason) = opened
            .transpose()
            .map_or_else(|reason| (None, Some(reason)), |gpu| (gpu, None));
        // A job that fell back to CPUs for one broken node would hold all its GPUs idle for days.
        let others_have_gpus = world.any(gpu.is_some())?;
        let why = reason.as_deref().unwrap_or("--device is cpu there");
        world.agree(match gpu {
            None if others_have_gpus => {
                let (rank, machine) = (world.rank(), rustix::system::uname());
                Err(Error::run(format!("some ranks have a GPU, but not all: {why}"))
                    .at(format!("rank {rank}, on {}", machine.nodename().to_string_lossy()))
                    .help("leave that machine out of the job, or run every rank with --device cpu"))
            }
            None if choice == DeviceChoice::Gpu => {
                Err(Error::input(format!("no GPU can be used: {why}"))
                    .at("--device gpu")
                    .help(
                        "use `--device auto` to fall back to the CPU, which gives the same result",
                    ))
            }
            _ => Ok(()),
        })?;
        let backend = match gpu {
            Some(gpu) => gpu,
            None => Box::new(cpu::Cpu(Room::shared(world)?)),
        };
        let because = reason.map_or(String::new(), |reason| format!(", because {reason}"));
        let description = format!("device: {}{because}", backend.name());
        Ok((Self::new(backend, world), description))
    }

    /// The ranks whose devices work with this one.
    pub fn world(&self) -> &World {
        &self.0.world
    }

    pub fn name(&self) -> String {
        self.0.backend.name()
    }

    pub fn is_gpu(&self) -> bool {
        self.0.backend.is_gpu()
    }

    pub fn runs_tensor_kernels(&self) -> bool {
        self.0.backend.runs_tensor_kernels()
    }

    /// The bytes that buffers hold now.
    pub fn bytes(&self) -> usize {
        self.0.usage.bytes.get()
    }

    pub fn peak_bytes(&self) -> usize {
        self.0.usage.peak_bytes.get()
    }

    /// The most bytes that buffers could hold, with those that they hold now.
    pub fn capacity(&self) -> usize {
        let Memory { total, used, .. } = self.0.backend.memory();
        used.map_or(total, |used| total - used + self.bytes())
    }

    /// Says that the device has room for this much, and why not for more.
    pub fn describe_room(&self, bytes: f64) -> String {
        let limit = self.0.backend.memory().limit;
        let under = limit.map_or(String::new(), |limit| {
            format!(" under the limit of {limit}")
        });
        format!(
            "the {} has room for {}{under}",
            self.name(),
            describe_bytes(bytes)
        )
    }

    /// What a GPU's driver counts as used, with its own needs and those of other processes.
    pub fn driver_bytes(&self) -> Option<usize> {
        self.0.backend.memory().used
    }

    pub fn most_scratch_words(&self) -> usize {
        self.0.backend.most_scratch_words()
    }

    /// A CPU's threads, or a GPU's multiprocessors.
    pub fn processors(&self) -> usize {
        self.0.backend.processors()
    }

    fn count_allocation(&self, bytes: usize) {
        self.0.usage.bytes.set(self.bytes() + bytes);
        self.0
            .usage
            .peak_bytes
            .set(self.peak_bytes().max(self.bytes()));
    }

    fn count_release(&self, bytes: usize) {
        self.0.usage.bytes.set(self.bytes() - bytes);
    }

    /// Does some work as on a machine's first run, when a GPU's driver has compiled nothing yet.
    pub fn as_if_new<T>(&self, work: impl FnOnce() -> T) -> T {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
        self.0.backend.set_salt(now.as_nanos());
        let result = work();
        self.0.backend.set_salt(0);
        result
    }

    /// Says which kernels are to come, so that a GPU's driver compiles them side by side meanwhile.
    pub fn expect(&self, kernels: impl IntoIterator<Item = &'static str>, constants: Constants) {
        kernels
            .into_iter()
            .for_each(|name| self.0.backend.expect(name, &constants));
    }

    /// Starts launches that are needed only once.
    pub fn launch(&self, launches: impl IntoIterator<Item = Launch>) -> Result<()> {
        self.0.backend.launch(self.accept(launches)?, self.world())
    }

    /// The names of the kernels that have been given work.
    pub fn kernels_used(&self) -> BTreeSet<&'static str> {
        self.0.usage.kernels.borrow().clone()
    }

    pub fn prepare(&self, work: impl IntoIterator<Item: Into<Work>>) -> Result<Box<dyn Program>> {
        self.0.backend.prepare(self.accept(work)?, self.world())
    }

    fn accept(&self, work: impl IntoIterator<Item: Into<Work>>) -> Result<Vec<Work>> {
        let trimmed = |work: Work| work.trimmed(self.world());
        let work: Vec<_> = work.into_iter().map(Into::into).flat_map(trimmed).collect();
        let names = work
            .iter()
            .flat_map(Work::launches)
            .map(|launch| launch.name);
        self.0.usage.kernels.borrow_mut().extend(names);
        for launch in work.iter().flat_map(Work::launches) {
            (launch.chosen.iter()).try_for_each(|teams| teams.upload(self))?;
        }
        for allocation in work.iter().flat_map(Work::allocations) {
            assert_eq!(
                allocation.device.is_gpu(),
                self.is_gpu(),
                "work keeps to one processor's memory"
            );
            allocation.back()?;
        }
        Ok(work)
    }
}

#[cfg(feature = "cuda")]
fn open_gpu(place: usize) -> std::result::Result<Box<dyn Backend>, String> {
    Ok(Box::new(cuda::Gpu::open(place)?))
}

#[cfg(not(feature = "cuda"))]
fn open_gpu(_: usize) -> std::result::Result<Box<dyn Backend>, String> {
    Err("this binary was built without GPU support, which `make gpu` adds".into())
}

/// Does `work` while another thread starts the GPU's driver, which takes a good part of a second.
pub fn while_gpu_wakes<T>(choice: DeviceChoice, world: &World, work: impl FnOnce() -> T) -> T {
    let place = world.place_on_node().rank;
    std::thread::scope(|scope| {
        if choice != DeviceChoice::Cpu {
            // The driver keeps a context only while someone holds it.
            scope.spawn(move || std::mem::forget(open_gpu(place)));
        }
        work()
    })
}

/// Runs `work` inside a named range that NVIDIA's profilers show.
pub fn in_range<T>(name: &str, work: impl FnOnce() -> T) -> T {
    #[cfg(feature = "cuda")]
    nvtx::range_push!("{name}");
    #[cfg(not(feature = "cuda"))]
    let _ = name;
    let result = work();
    #[cfg(feature = "cuda")]
    nvtx::range_pop!();
    result
}

pub fn describe_bytes(bytes: f64) -> String {
    if bytes < 1e9 {
        format!("{:.1} MB", bytes / 1e6)
    } else {
        format!("{:.1} GB", bytes / 1e9)
    }
}
