//! Narrows the launches of a multirate tick to the teams that have something due.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::backend::{Launch, Teams};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unit {
    Batch,
    Face,
    /// A cell or a ghost, which is due when its state is read.
    Slot,
}

/// Some of a launch's items, and what they are.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Items {
    unit: Unit,
    units: Range<usize>,
    first: usize,
    per_unit: usize,
}

impl Unit {
    /// The first items, with one for each of these units.
    pub fn items(self, units: Range<usize>) -> Items {
        Items {
            unit: self,
            units,
            first: 0,
            per_unit: 1,
        }
    }
}

impl Items {
    pub fn each(self, per_unit: usize) -> Self {
        Self { per_unit, ..self }
    }

    pub fn after(self, first: usize) -> Self {
        Self { first, ..self }
    }
}

/// The items, how many a team takes, and the coarsest tier that is due.
type Choice = (Vec<Items>, usize, u8);

/// The finest tier that needs each unit.
pub struct Needs {
    batches: Vec<u8>,
    faces: Vec<u8>,
    slots: Vec<u8>,
    chosen: RefCell<FxHashMap<Choice, Rc<Teams>>>,
}

impl Needs {
    pub fn new(batches: Vec<u8>, faces: Vec<u8>, slots: Vec<u8>) -> Self {
        Self {
            batches,
            faces,
            slots,
            chosen: RefCell::default(),
        }
    }

    fn teams(&self, (items, per_team, tier): &Choice) -> Teams {
        let mut teams = Vec::new();
        for items in items {
            let tiers = match items.unit {
                Unit::Batch => &self.batches,
                Unit::Face => &self.faces,
                Unit::Slot => &self.slots,
            };
            let units = tiers[items.units.clone()].iter().enumerate();
            for (unit, _) in units.filter(|&(_, own)| own >= tier) {
                let first = items.first + unit * items.per_unit;
                let last = first + items.per_unit - 1;
                teams.extend((first / per_team) as u32..=(last / per_team) as u32);
            }
        }
        teams.sort_unstable();
        teams.dedup();
        Teams::new(teams)
    }
}

/// The tiers from one on, of which the coarsest is not the first.
#[derive(Clone)]
pub struct Due {
    pub needs: Rc<Needs>,
    pub coarsest: u8,
}

impl Due {
    /// The teams that remain do all their items. What they write for one that is not due is never read.
    pub fn narrow(&self, launch: Launch, items: &[Items]) -> Launch {
        let items = items.iter().filter(|items| items.per_unit > 0).cloned();
        let choice = (items.collect(), launch.items_per_team(), self.coarsest);
        let mut chosen = self.needs.chosen.borrow_mut();
        let teams = (chosen.entry(choice)).or_insert_with_key(|key| Rc::new(self.needs.teams(key)));
        launch.only(teams)
    }
}
