//! Puts launches and transfers in a GPU's streams.

use std::cell::{Cell, RefCell};
use std::ptr::null_mut;
use std::rc::Rc;

use cust::error::CudaResult;
use cust::event::{Event, EventFlags};
use cust::prelude::{Context, Stream, StreamFlags};
use cust::stream::StreamWaitEventFlags;
use cust::sys;

use super::link::Link;
use super::modules::{MOST_EARLY_TEAMS, Modules};
use super::{check, driver};
use crate::backend::{Launch, Traffic, Work, in_range};
use crate::error::Result;

/// Lower numbers come first, and the driver clamps this to the first that it has.
const FIRST_PRIORITY: i32 = -100;
/// A kernel must ask for any more.
const USUAL_SHARED_BYTES: u32 = 48 * 1024;

/// What programs share with their GPU. The fields are in the order that they must be dropped.
pub struct Queue {
    pub link: RefCell<Option<Link>>,
    pub modules: Rc<Modules>,
    /// Whether launches are to start early, which they do only within a graph.
    pub starts_early: Cell<bool>,
    pub stream: Rc<Stream>,
    /// For transfers, which must not queue behind the large kernels that hide them.
    side_stream: Rc<Stream>,
    /// The same for a launch's companions.
    companion_streams: Rc<[Stream; 2]>,
    context: Rc<Context>,
}

impl Queue {
    pub fn new(context: Context, modules: Modules) -> CudaResult<Self> {
        let urgent = || Stream::new(StreamFlags::NON_BLOCKING, Some(FIRST_PRIORITY));
        Ok(Self {
            link: RefCell::default(),
            modules: modules.into(),
            starts_early: Cell::new(false),
            stream: Stream::new(StreamFlags::NON_BLOCKING, None)?.into(),
            side_stream: urgent()?.into(),
            companion_streams: [urgent()?, urgent()?].into(),
            context: context.into(),
        })
    }

    /// A queue for launches on the side stream.
    pub fn aside(&self) -> Self {
        Self {
            link: RefCell::default(),
            modules: self.modules.clone(),
            starts_early: Cell::new(false),
            stream: self.side_stream.clone(),
            side_stream: self.stream.clone(),
            companion_streams: self.companion_streams.clone(),
            context: self.context.clone(),
        }
    }

    /// Waits until no kernel can be using memory that is to be freed.
    pub fn drain(&self) {
        // A GPU that fails here has failed before, and that error is the one to report.
        let _ = (self.stream.synchronize(), self.side_stream.synchronize());
    }

    /// Compiles the kernels that are new, side by side.
    pub fn load(&self, work: &[Work]) -> Result<()> {
        let launches = || work.iter().flat_map(Work::launches);
        launches().try_for_each(|launch| self.modules.begin(launch.name, &launch.variant))?;
        launches().try_for_each(|launch| self.function(launch).map(drop))
    }

    fn function(&self, launch: &Launch) -> Result<sys::CUfunction> {
        if let Some(&function) = launch.function.get() {
            return Ok(function);
        }
        let function = self.modules.function(launch.name, &launch.variant)?;
        Ok(*launch.function.get_or_init(|| function))
    }

    pub fn enqueue(&self, work: &Work) -> Result<()> {
        let (main, side) = (&self.stream, &self.side_stream);
        let launch_each = |launches: &[Launch], stream: &Stream| {
            let mut launches = launches.iter();
            launches.try_for_each(|launch| self.launch(launch, stream))
        };
        match work {
            Work::Launch(launch) => self.launch(launch, main),
            Work::Overlap(transfer, meanwhile) => {
                follow(side, main)?;
                launch_each(&transfer.before, side)?;
                self.pass(&transfer.traffic, side, || launch_each(meanwhile, main))?;
                launch_each(&transfer.after, side)?;
                follow(main, side)
            }
        }
    }

    pub fn pass(
        &self,
        traffic: &Traffic,
        stream: &Stream,
        meanwhile: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let link = self.link.borrow();
        let link = link
            .as_ref()
            .expect("a device is connected before it is used");
        in_range("exchange", || link.pass(traffic, stream, meanwhile))
    }

    pub fn launch(&self, launch: &Launch, stream: &Stream) -> Result<()> {
        let companions = || {
            launch
                .companions
                .iter()
                .zip(self.companion_streams.iter().cycle())
        };
        for (companion, own) in companions() {
            follow(own, stream)?;
            self.launch_alone(companion, own)?;
        }
        self.launch_alone(launch, stream)?;
        companions().try_for_each(|(_, own)| follow(stream, own))
    }

    pub fn launch_alone(&self, launch: &Launch, stream: &Stream) -> Result<()> {
        let function = self.function(launch)?;
        let (teams, lanes) = (launch.task.teams as u32, launch.task.shape.lanes as u32);
        let shared_bytes = (launch.task.shape.scratch_words * size_of::<f64>()) as u32;
        if shared_bytes > USUAL_SHARED_BYTES {
            let most = sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // Another thread may be launching it with more.
            // SAFETY: the function is loaded.
            check(unsafe { sys::cuFuncSetAttribute(function, most, self.modules.scratch_bytes) })?;
        }
        let chosen = launch.chosen.as_ref().and_then(|teams| teams.on_gpu.get());
        let mut list = chosen.map_or(null_mut(), |numbers| numbers.start());
        // The driver reads only as many as the kernel has.
        let mut parameters = [
            launch.task.call.arguments().cast_mut(),
            (&raw mut list).cast(),
        ];
        let config = driver::LaunchConfig {
            grid: [teams, 1, 1],
            block: [lanes, 1, 1],
            shared_bytes,
            stream: stream.as_inner().cast(),
            attributes: &driver::START_EARLY,
            attribute_count: (self.starts_early.get() && teams <= MOST_EARLY_TEAMS).into(),
        };
        // SAFETY: `Launch::new` matched the arguments to the kernel.
        let status = in_range(launch.phase, || unsafe {
            driver::cuLaunchKernelEx(
                &config,
                function.cast(),
                parameters.as_mut_ptr(),
                null_mut(),
            )
        });
        check(status)
    }
}

/// Has one stream wait for what is now in another.
fn follow(follower: &Stream, leader: &Stream) -> Result<()> {
    let event = Event::new(EventFlags::DISABLE_TIMING)?;
    event.record(leader)?;
    Ok(follower.wait_event(event, StreamWaitEventFlags::DEFAULT)?)
}
