//! A kernel bound to its arguments.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use eider_core::parallel::{Kernel, TeamShape, View};

use super::{Bind, Kept, Teams};

pub struct Launch {
    pub(super) name: &'static str,
    pub(super) variant: Variant,
    /// A GPU's function for it, once that has been looked up.
    #[cfg(feature = "cuda")]
    pub(super) function: std::cell::OnceCell<cust::sys::CUfunction>,
    pub(super) task: Task,
    pub(super) kept: Kept,
    /// Its teams, unless it has all.
    pub(super) chosen: Option<Rc<Teams>>,
    /// The range that profilers show it in.
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    pub(super) phase: &'static str,

    /// The row of a profile that it counts towards.
    pub(super) label: &'static str,
    cost: Cost,
    /// Launches that need nothing of this one or of each other. A GPU hides them behind it.
    pub(super) companions: Vec<Launch>,
}

/// What a GPU's kernel is given before the driver compiles it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    /// The PTX for its `run_inlay`.
    pub inlay: Option<Arc<str>>,
    pub constants: Constants,
    /// Whether it may use more registers than its shape says.
    pub is_uncapped: bool,
    /// Whether it takes a list of its teams.
    pub has_chosen_teams: bool,
}

/// Bytes of a kernel's arguments, by their offsets.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Constants(pub(super) BTreeMap<usize, u8>);

impl Constants {
    pub fn with(mut self, offset: usize, value: impl bytemuck::NoUninit) -> Self {
        self.0
            .extend((offset..).zip(bytemuck::bytes_of(&value).iter().copied()));
        self
    }
}

/// The part of a launch that a CPU's threads share.
pub(super) struct Task {
    pub shape: TeamShape,
    pub teams: usize,
    /// Their numbers, unless those count from zero.
    pub numbers: Option<Arc<[u32]>>,
    pub call: Box<dyn Call>,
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
    /// # Safety
    /// The launch has been accepted by a CPU, and the scratch is what its shape asks for.
    unsafe fn run_on_cpu(&self, teams: Range<usize>, count: usize, scratch: View<f64>);
    fn arguments(&self) -> *const std::ffi::c_void;
}

impl<A: Sync> Call for (Kernel<A>, A) {
    unsafe fn run_on_cpu(&self, teams: Range<usize>, count: usize, scratch: View<f64>) {
        // SAFETY: the caller's contract, and that of `Launch::new`.
        unsafe { (self.0.run_on_cpu)(&self.1, teams, count, scratch) };
    }

    fn arguments(&self) -> *const std::ffi::c_void {
        (&raw const self.1).cast()
    }
}

impl Launch {
    /// Enough teams for this many of the kernel's items. With none, the launch is left out.
    ///
    /// # Safety
    /// The arrays must be as long as the kernel takes them to be for these arguments and items, and
    /// the indices in them must lie within the arrays that they are for. Kernels check neither.
    pub unsafe fn new<A: Sync + 'static>(
        phase: &'static str,
        kernel: Kernel<A>,
        arguments: &impl Bind<A>,
        items: usize,
    ) -> Self {
        let (name, shape, mut kept) = (kernel.name, kernel.shape, Kept::default());
        // SAFETY: the launch holds `kept`.
        let call = Box::new((kernel, unsafe { arguments.bind(&mut kept) }));
        Self {
            name,
            variant: Variant::default(),
            #[cfg(feature = "cuda")]
            function: Default::default(),
            task: Task {
                shape,
                teams: items.div_ceil(shape.items),
                numbers: None,
                call,
            },
            kept,
            chosen: None,
            phase,
            label: name,
            cost: Cost::default(),
            companions: Vec::new(),
        }
    }

    /// Launches that need nothing of each other, the largest last, as one. Nothing, if none has items.
    pub fn together(launches: impl IntoIterator<Item = Self>) -> Option<Self> {
        let busy = launches.into_iter().filter(|launch| launch.task.teams > 0);
        let mut companions: Vec<_> = busy.collect();
        let last = companions.pop()?;
        Some(Self { companions, ..last })
    }

    /// Its companions, and then itself.
    pub(super) fn parts(&self) -> impl Iterator<Item = &Self> {
        self.companions.iter().chain([self])
    }

    /// Has a GPU's kernel compiled for the values of some arguments. Each new set of values costs a compilation.
    ///
    /// # Safety
    /// No constant lies in the arguments' padding, or past their end.
    pub unsafe fn specialised(mut self, constants: Constants) -> Self {
        let arguments = self.task.call.arguments().cast::<u8>();
        for (&offset, &byte) in &constants.0 {
            // SAFETY: the caller's contract.
            assert_eq!(
                unsafe { arguments.add(offset).read() },
                byte,
                "byte {offset} for {}",
                self.name
            );
        }
        self.variant.constants = constants;
        self
    }

    /// A cap on registers only slows a launch that a GPU runs all at once without it.
    pub fn uncapped_if_small(mut self) -> Self {
        /// Those of an H100.
        const UNCAPPED_LANES: usize = 132 * 256;
        let Task { shape, teams, .. } = self.task;
        self.variant.is_uncapped =
            shape.registers < TeamShape::THREADS.registers && teams * shape.lanes <= UNCAPPED_LANES;
        self
    }

    pub fn items_per_team(&self) -> usize {
        self.task.shape.items
    }

    /// Leaves out the other teams. The kernel must not share its work out by the count of teams.
    pub fn only(mut self, teams: &Rc<Teams>) -> Self {
        let (numbers, all) = (&teams.numbers, self.task.teams);
        assert!(
            numbers.is_sorted_by(|a, b| a < b) && numbers.iter().all(|&team| (team as usize) < all)
        );
        if numbers.len() < all {
            self.task.teams = numbers.len();
            self.task.numbers = Some(numbers.clone());
            self.chosen = Some(teams.clone());
            self.variant.has_chosen_teams = true;
        }
        self
    }

    pub fn with_inlay(mut self, inlay: Arc<str>) -> Self {
        self.variant.inlay = Some(inlay);
        self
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
}
