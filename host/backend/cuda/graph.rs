//! A program on a GPU: one CUDA graph, unless the host has a part in its transfers.

use std::ptr::null_mut;
use std::rc::Rc;
use std::time::Duration;

use cust::event::{Event, EventFlags};
use cust::sys;

use super::check;
use super::link::Link;
use super::queue::Queue;
use crate::backend::{Launch, Program, Timing, Work};
use crate::error::Result;

/// `CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY`: kernels keep the priority of their streams.
const KEEP_PRIORITIES: u64 = 8;

pub struct Graph {
    queue: Rc<Queue>,
    work: Vec<Work>,
    executable: Option<sys::CUgraphExec>,
}

impl Graph {
    pub(super) fn new(queue: Rc<Queue>, work: Vec<Work>) -> Result<Self> {
        // Modules cannot be loaded during a capture.
        queue.load(&work)?;
        let is_local = !work.iter().any(|work| matches!(work, Work::Overlap(..)));
        let can_capture = is_local
            || queue
                .link
                .borrow()
                .as_ref()
                .is_some_and(Link::can_be_captured);
        let mut graph = Self {
            queue,
            work,
            executable: None,
        };
        // Teams that wait would keep NCCL's kernels off the card.
        graph
            .queue
            .starts_early
            .set(is_local && graph.queue.modules.start_early);
        let captured = can_capture.then(|| graph.capture());
        graph.queue.starts_early.set(false);
        graph.executable = captured.transpose()?;
        Ok(graph)
    }

    fn capture(&self) -> Result<sys::CUgraphExec> {
        let stream = self.queue.stream.as_inner();
        let (mut captured, mut executable) = (null_mut(), null_mut());
        // SAFETY: the capture is ended whatever happens in it, and its graph is used only if it succeeded.
        unsafe {
            check(sys::cuStreamBeginCapture_v2(
                stream,
                sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
            ))?;
            let launched = self.enqueue();
            let ended = check(sys::cuStreamEndCapture(stream, &mut captured));
            launched.and(ended)?;
            let made = sys::cuGraphInstantiateWithFlags(&mut executable, captured, KEEP_PRIORITIES);
            sys::cuGraphDestroy(captured);
            check(made)?;
        }
        Ok(executable)
    }

    fn enqueue(&self) -> Result<()> {
        self.work
            .iter()
            .try_for_each(|work| self.queue.enqueue(work))
    }
}

impl Program for Graph {
    fn run(&self) -> Result<()> {
        match self.executable {
            // SAFETY: the graph is live, and its owner keeps its buffers alive.
            Some(graph) => {
                check(unsafe { sys::cuGraphLaunch(graph, self.queue.stream.as_inner()) })
            }
            None => self.enqueue(),
        }
    }

    fn profile(&self) -> Result<Vec<Timing>> {
        let (queue, stream) = (&self.queue, &self.queue.stream);
        let mark = |timing: Timing| -> Result<_> {
            let event = Event::new(EventFlags::DEFAULT)?;
            event.record(stream)?;
            Ok((timing, event))
        };
        // An event costs microseconds, so a run of like launches has only one.
        let timed = |run: &[&Launch]| {
            run.iter()
                .try_for_each(|launch| queue.launch_alone(launch, stream))?;
            mark(Timing::of_run(run))
        };
        let mark_traffic = || mark(Timing::of_traffic(Duration::ZERO));
        let mut marks = vec![mark_traffic()];
        let is_local = |work: &Work| !matches!(work, Work::Overlap(..));
        for run in self
            .work
            .chunk_by(|first, second| is_local(first) && is_local(second))
        {
            let Work::Overlap(transfer, meanwhile) = &run[0] else {
                let launches: Vec<_> = run.iter().flat_map(Work::launches).collect();
                let like = launches.chunk_by(|first, second| first.label == second.label);
                marks.extend(like.map(timed));
                continue;
            };
            marks.extend(transfer.before.iter().map(|launch| timed(&[launch])));
            queue.pass(&transfer.traffic, stream, || Ok(()))?;
            marks.push(mark_traffic());
            marks.extend(
                meanwhile
                    .iter()
                    .chain(&transfer.after)
                    .flat_map(Launch::parts)
                    .map(|launch| timed(&[launch])),
            );
        }
        let marks = marks.into_iter().collect::<Result<Vec<_>>>()?;
        stream.synchronize()?;
        let between = |[(_, start), (timing, end)]: &[(Timing, Event); 2]| {
            let milliseconds = end.elapsed_time_f32(start)?.max(0.0);
            Ok(Timing {
                time: Duration::from_secs_f32(milliseconds / 1e3),
                ..*timing
            })
        };
        marks.array_windows().map(between).collect()
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if let Some(executable) = self.executable {
            // SAFETY: the driver lets a launch in flight finish first.
            unsafe { sys::cuGraphExecDestroy(executable) };
        }
    }
}
