//! Launches captured as one CUDA graph.

use std::ptr::null_mut;
use std::rc::Rc;
use std::time::Duration;

use cust::event::{Event, EventFlags};
use cust::sys;

use super::{Queue, check};
use crate::backend::{Launch, Program, in_range};
use crate::error::Result;

pub struct Graph {
    queue: Rc<Queue>,
    launches: Vec<Launch>,
    executable: sys::CUgraphExec,
}

impl Graph {
    pub(super) fn capture(queue: Rc<Queue>, launches: Vec<Launch>) -> Result<Self> {
        // Modules cannot be loaded during a capture.
        for launch in &launches {
            queue.function(launch.name)?;
        }
        let stream = queue.stream.as_inner();
        let (mut graph, mut captured) = (
            Self {
                queue,
                launches,
                executable: null_mut(),
            },
            null_mut(),
        );
        // SAFETY: the capture is ended whatever happens in it, and its graph is used only if it succeeded.
        unsafe {
            check(sys::cuStreamBeginCapture_v2(
                stream,
                sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
            ))?;
            let launched = graph.launch_each(|| Ok(()));
            let ended = check(sys::cuStreamEndCapture(stream, &mut captured));
            launched.and(ended)?;
            let made = sys::cuGraphInstantiateWithFlags(&mut graph.executable, captured, 0);
            sys::cuGraphDestroy(captured);
            check(made)?;
        }
        Ok(graph)
    }

    fn launch_each(&self, mut after_each: impl FnMut() -> Result<()>) -> Result<()> {
        for phase in self
            .launches
            .chunk_by(|first, second| first.phase == second.phase)
        {
            in_range(phase[0].phase, || {
                phase
                    .iter()
                    .try_for_each(|launch| self.launch(launch).and_then(|()| after_each()))
            })?;
        }
        Ok(())
    }

    fn launch(&self, launch: &Launch) -> Result<()> {
        let function = self.queue.function(launch.name)?;
        let (teams, lanes) = (launch.teams as u32, launch.shape.lanes as u32);
        let shared_bytes = (launch.shape.scratch_words * size_of::<f64>()) as u32;
        let (stream, mut parameters) = (
            self.queue.stream.as_inner(),
            [launch.call.arguments().cast_mut()],
        );
        // SAFETY: `Launch::new` matched the arguments to the kernel.
        check(unsafe {
            sys::cuLaunchKernel(
                function,
                teams,
                1,
                1,
                lanes,
                1,
                1,
                shared_bytes,
                stream,
                parameters.as_mut_ptr(),
                null_mut(),
            )
        })
    }
}

impl Program for Graph {
    fn run(&self) -> Result<()> {
        // SAFETY: the graph is live, and its owner keeps its buffers alive.
        check(unsafe { sys::cuGraphLaunch(self.executable, self.queue.stream.as_inner()) })
    }

    fn profile(&self) -> Result<Vec<(&'static str, Duration)>> {
        let mut events = Vec::new();
        let mut mark = || {
            let event = Event::new(EventFlags::DEFAULT)?;
            event.record(&self.queue.stream)?;
            events.push(event);
            Ok(())
        };
        mark()?;
        self.launch_each(mark)?;
        self.queue.stream.synchronize()?;
        let timed = |(launch, ends): (&Launch, &[Event])| {
            Ok((
                launch.name,
                Duration::from_secs_f32(ends[1].elapsed_time_f32(&ends[0])?.max(0.0) / 1e3),
            ))
        };
        self.launches
            .iter()
            .zip(events.windows(2))
            .map(timed)
            .collect()
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if !self.executable.is_null() {
            // SAFETY: the driver lets a launch in flight finish first.
            unsafe { sys::cuGraphExecDestroy(self.executable) };
        }
    }
}
