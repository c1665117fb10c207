//! What the reader passes over in a mechanism, to tell the user.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

/// A handle on one list, which has each remark once.
#[derive(Clone, Default)]
pub struct Notes(Rc<RefCell<FxHashMap<String, Remark>>>);

struct Remark {
    order: usize,
    first_place: String,
    count: usize,
}

impl Notes {
    pub fn add(&self, place: String, text: String) {
        let mut remarks = self.0.borrow_mut();
        let first = Remark {
            order: remarks.len(),
            first_place: place,
            count: 0,
        };
        remarks.entry(text).or_insert(first).count += 1;
    }

    pub fn lines(&self) -> Vec<String> {
        let remarks = self.0.borrow();
        let mut remarks: Vec<_> = remarks.iter().collect();
        remarks.sort_by_key(|(_, remark)| remark.order);
        let line = |(text, remark): (&String, &Remark)| match remark.count {
            1 => format!("{}: {text}", remark.first_place),
            count => format!("{} and {} more: {text}", remark.first_place, count - 1),
        };
        remarks.into_iter().map(line).collect()
    }
}
