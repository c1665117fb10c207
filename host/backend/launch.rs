//! A kernel bound to its arguments.

use std::ops::Range;
use std::time::Duration;

use eider_device::parallel::{Kernel, TeamShape, View};

pub struct Launch {
    pub(super) name: &'static str,
    pub(super) shape: TeamShape,
    pub(super) teams: usize,
    /// The range that profilers show it in.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    pub(super) phase: &'static str,
    pub(super) call: Box<dyn Call>,
    /// The row of a profile that it counts towards.
    pub(super) label: &'static str,
    cost: Cost,
    /// Launches that need nothing of this one or of each other. A GPU hides them behind it.
    pub(super) companions: Vec<Launch>,
}

/// The least that a launch must do: the bytes to and from memory, and the operations of its formulas.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub bytes: f64,
    pub flops: f64,
}

/// How long a launch or a transfer took.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub name: &'static str,
    pub time: Duration,
    /// It is zero where it has not been counted.
    pub cost: Cost,
}

impl Timing {
    /// Of launches with one label, with no time yet.
    #[cfg(feature = "cuda")]
    pub(super) fn of_run(run: &[&Launch]) -> Self {
        let cost = Cost {
            bytes: run.iter().map(|launch| launch.cost.bytes).sum(),
            flops: run.iter().map(|launch| launch.cost.flops).sum(),
        };
        Self {
            cost,
            ..run[0].took(Duration::ZERO)
        }
    }

    pub(super) fn of_traffic(time: Duration) -> Self {
        Self {
            name: "exchange",
            time,
            cost: Cost::default(),
        }
    }
}

/// Hides the type of the arguments, once the compiler has matched them to the kernel.
pub(super) trait Call: Sync {
    fn run_on_cpu(&self, teams: Range<usize>, count: usize, scratch: View<f64>);
    #[cfg(feature = "cuda")]
    fn arguments(&self) -> *const std::ffi::c_void;
}

impl<A: Sync> Call for (Kernel<A>, A) {
    fn run_on_cpu(&self, teams: Range<usize>, count: usize, scratch: View<f64>) {
        (self.0.run_on_cpu)(&self.1, teams, count, scratch);
    }

    #[cfg(feature = "cuda")]
    fn arguments(&self) -> *const std::ffi::c_void {
        (&raw const self.1).cast()
    }
}

impl Launch {
    /// Enough teams for this many of the kernel's items. With none, the launch is left out.
    pub fn new<A: Sync + 'static>(
        phase: &'static str,
        kernel: Kernel<A>,
        arguments: A,
        items: usize,
    ) -> Self {
        let (name, shape) = (kernel.name, kernel.shape);
        Self {
            name,
            shape,
            teams: items.div_ceil(shape.items),
            phase,
            label: name,
            call: Box::new((kernel, arguments)),
            cost: Cost::default(),
            companions: Vec::new(),
        }
    }

    /// Launches that need nothing of each other, the largest last, as one. Nothing, if none has items.
    pub fn together(launches: impl IntoIterator<Item = Self>) -> Option<Self> {
        let busy = launches.into_iter().filter(|launch| launch.teams > 0);
        let mut companions: Vec<_> = busy.collect();
        let last = companions.pop()?;
        Some(Self { companions, ..last })
    }

    /// Its companions, and then itself.
    pub(super) fn parts(&self) -> impl Iterator<Item = &Self> {
        self.companions.iter().chain([self])
    }

    pub fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    pub fn costing(self, bytes: f64, flops: f64) -> Self {
        Self {
            cost: Cost { bytes, flops },
            ..self
        }
    }

    /// The same from the bytes and flops of each of this many things.
    pub fn costing_each(self, count: usize, [bytes, flops]: [f64; 2]) -> Self {
        self.costing(count as f64 * bytes, count as f64 * flops)
    }

    pub(super) fn took(&self, time: Duration) -> Timing {
        Timing {
            name: self.label,
            time,
            cost: self.cost,
        }
    }

    /// For a kernel whose arguments say how much scratch it takes.
    pub fn with_scratch(mut self, words: usize) -> Self {
        self.shape.scratch_words = words;
        self
    }
}
