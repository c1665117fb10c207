//! The times that no step may pass, because a source or a boundary value changes suddenly there.
//!
//! The axis of time is halved again and again, from the left. So they depend on the case alone.

use std::iter::Peekable;

use crate::case::{Case, Cue, Interval, StepSize, bounds};

/// No run is longer, and none feels a shorter time.
const LONGEST: f64 = 1e20;
const SHORTEST: f64 = 1e-30;
/// A jump is located to this share of its time.
const PRECISION: f64 = 1e-7;
/// The exponential of less counts as zero.
const NEGLIGIBLE: f64 = -20.0;
/// A cue is dropped after this many halvings in vain. Bounds cannot tell that `t - t > 0` never switches.
const MOST_HALVINGS: usize = 100_000;

pub struct Landings(Vec<Peekable<Search>>);

impl Landings {
    /// A fixed step is the user's own choice, and has none.
    pub fn new(case: &Case) -> Self {
        let is_free = matches!(case.time.step_size, StepSize::Cfl(_));
        let mut cues = Vec::new();
        for cue in case.forcing().flat_map(|field| &field.cues) {
            if is_free && !cues.contains(&cue) {
                cues.push(cue);
            }
        }
        let search = |cue: &Cue| Search {
            cue: cue.clone(),
            waiting: vec![[0.0, LONGEST]],
            found: None,
        };
        Self(cues.into_iter().map(|cue| search(cue).peekable()).collect())
    }

    /// The first that is later than a time, which may not be before that of an earlier call.
    pub fn after(&mut self, time: f64) -> f64 {
        let first = |search: &mut Peekable<Search>| {
            while search.next_if(|&landing| landing <= time).is_some() {}
            search.peek().copied()
        };
        (self.0.iter_mut().filter_map(first)).fold(f64::INFINITY, f64::min)
    }
}

/// Gives both ends of each span that a step should cover by itself.
struct Search {
    cue: Cue,
    /// The earliest is last.
    waiting: Vec<Interval>,
    /// The end of the span whose start was given last.
    found: Option<f64>,
}

enum Change {
    None,
    Gentle,
    Sudden,
}

impl Search {
    fn values(&self, span: Interval) -> Interval {
        let (Cue::Switch(program) | Cue::Exponent(program)) = &self.cue;
        bounds(program, [[0.0; 3]; 2], span)
    }

    fn change(&self, span: Interval) -> Change {
        let [low, high] = self.values(span);
        match self.cue {
            _ if low == high => Change::None,
            Cue::Exponent(_) if high < NEGLIGIBLE => Change::None,
            // The tails of a pulse matter less than its peak.
            Cue::Exponent(_) if high - low < 0.03 + 0.125 * high.abs() => Change::Gentle,
            _ => Change::Sudden,
        }
    }
}

impl Iterator for Search {
    type Item = f64;

    fn next(&mut self) -> Option<f64> {
        if let Some(end) = self.found.take() {
            return Some(end);
        }
        for _ in 0..MOST_HALVINGS {
            let span @ [start, end] = self.waiting.pop()?;
            let (width, middle) = (end - start, 0.5 * (start + end));
            match self.change(span) {
                Change::None => {}
                // A jump at the very start has no time to be located to a share of.
                Change::Sudden if start == 0.0 && end < SHORTEST => return Some(end),
                _ if end < SHORTEST => {}
                Change::Gentle => {
                    self.found = Some(end);
                    return Some(start);
                }
                Change::Sudden if width > PRECISION * end => {
                    self.waiting.extend([[middle, end], [start, middle]]);
                }
                Change::Sudden if self.values([start; 2]) == self.values([end; 2]) => {}
                Change::Sudden => {
                    self.found = Some(end);
                    // The time of a step's last stage may be rounded up.
                    return Some(start - width);
                }
            }
        }
        None
    }
}
