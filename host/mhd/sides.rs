//! The condition on each side of the box, and what it makes of the places beyond.

use std::rc::Rc;

use eider_flow::boundary::BoundaryKind;
use eider_mhd::storage::{BlockShape, side_bit};

use crate::case::{BoundaryEntry, Case, Expression, StateFields, side_names};
use crate::error::{Error, Result};
use crate::input::suggestion;

/// By axis, the lower and the upper side's entry among the case's boundaries, unless it is periodic.
pub struct Sides {
    case: Rc<Case>,
    whole: [usize; 3],
    entries: Vec<Option<[usize; 2]>>,
}

/// Where a place takes its state from.
pub struct Source {
    /// It is a cell of the box, unless there is a `state`.
    pub place: [isize; 3],
    /// A bit for each axis that it is mirrored along.
    pub mirrors: u32,
    pub state: Option<Prescribed>,
}

#[derive(Clone, Copy)]
pub struct Prescribed {
    pub entry: usize,
    pub axis: usize,
    pub is_upper: bool,
}

impl Sides {
    pub fn new(case: &Rc<Case>, block: &BlockShape) -> Result<Self> {
        let is_open = |axis: &usize| !block.is_periodic[*axis];
        let open: Vec<_> = (0..block.dimension)
            .filter(is_open)
            .flat_map(side_names)
            .collect();
        check_names(case, &open)?;
        let both = |axis: usize| {
            let entries = is_open(&axis).then(|| {
                let [lower, upper] = side_names(axis).map(|name| entry_of(case, &name));
                Ok([lower?, upper?])
            });
            entries.transpose()
        };
        let entries: Vec<_> = (0..block.dimension).map(both).collect::<Result<_>>()?;
        for (index, entry) in case.boundaries.iter().enumerate() {
            let is_used = entries.iter().flatten().any(|pair| pair.contains(&index));
            if !is_used && entry.on != ["*"] {
                return Err(unused(entry));
            }
        }
        Ok(Self {
            case: case.clone(),
            whole: block.whole,
            entries,
        })
    }

    /// A bit for each of the block's sides that has such a condition.
    pub fn bits(&self, block: &BlockShape, kind: BoundaryKind) -> u32 {
        let mut bits = 0;
        for (axis, entries) in self.entries.iter().enumerate() {
            let first = block.origin[axis];
            let is_outer = [first == 0, first + block.size[axis] == self.whole[axis]];
            for (side, &entry) in entries.iter().flatten().enumerate() {
                if is_outer[side] && self.case.boundaries[entry].condition.kind == kind {
                    bits |= side_bit(axis, side);
                }
            }
        }
        bits
    }

    pub fn source(&self, place: [isize; 3]) -> Source {
        let mut source = Source {
            place,
            mirrors: 0,
            state: None,
        };
        for (axis, entries) in self.entries.iter().enumerate() {
            let (index, count) = (&mut source.place[axis], self.whole[axis] as isize);
            while !(0..count).contains(index) {
                let is_upper = *index >= 0;
                let Some(entry) = entries.map(|pair| pair[usize::from(is_upper)]) else {
                    *index = index.rem_euclid(count);
                    break;
                };
                match self.case.boundaries[entry].condition.kind {
                    BoundaryKind::State => {
                        source.state.get_or_insert(Prescribed {
                            entry,
                            axis,
                            is_upper,
                        });
                        break;
                    }
                    BoundaryKind::Symmetry => {
                        source.mirrors ^= 1 << axis;
                        *index = if is_upper { 2 * count } else { 0 } - 1 - *index;
                    }
                    _ => *index = (*index).clamp(0, count - 1),
                }
            }
        }
        source
    }
}

/// Whether the state of some side depends on time.
pub fn vary(case: &Case) -> bool {
    let mut entries = case.boundaries.iter().zip(states(case).split_off(1));
    entries.any(|(entry, state)| {
        entry.condition.given.is_some() && state.listed().any(|field| field.depends_on_time)
    })
}

/// The initial state, and then one for each boundary entry. An entry that gives no field has the
/// initial one.
pub fn states(case: &Case) -> Vec<StateFields> {
    let none = vec![Expression::constant(0.0); 6];
    let given = case
        .boundaries
        .iter()
        .map(|entry| entry.condition.given.as_ref().unwrap_or(&case.initial));
    let with_field = |state: &StateFields| {
        let choices = [&state.magnetism, &case.initial.magnetism];
        let magnetism = choices.into_iter().find(|fields| !fields.is_empty());
        StateFields {
            magnetism: magnetism.unwrap_or(&none).clone(),
            ..state.clone()
        }
    };
    [&case.initial]
        .into_iter()
        .chain(given)
        .map(with_field)
        .collect()
}

fn check_names(case: &Case, open: &[String]) -> Result<()> {
    for entry in &case.boundaries {
        if let Some(name) = entry
            .on
            .iter()
            .find(|&name| name != "*" && !open.contains(name))
        {
            let open: Vec<_> = open.iter().map(String::as_str).collect();
            let remedy = if open.is_empty() {
                "every side is periodic, so remove the entry".into()
            } else {
                suggestion(name, &open)
            };
            return Err(Error::input(format!("the mesh has no boundary \"{name}\""))
                .at(&entry.place)
                .help(remedy));
        }
    }
    Ok(())
}

fn entry_of(case: &Case, name: &str) -> Result<usize> {
    let names_it = |entry: &BoundaryEntry| entry.on.iter().any(|on| on == "*" || on == name);
    case.boundaries.iter().position(names_it).ok_or_else(|| {
        Error::input(format!("the boundary \"{name}\" has no condition"))
            .at(&case.place)
            .help(format!(
                "add\n    [[boundary]]\n    on = \"{name}\"\n    type = \"transmissive\""
            ))
    })
}

fn unused(entry: &BoundaryEntry) -> Error {
    let names: Vec<_> = entry.on.iter().map(|name| format!("{name:?}")).collect();
    Error::input(format!(
        "the entry for {} matches no face, because earlier entries take them all",
        names.join(", ")
    ))
    .at(&entry.place)
    .help("a side takes the first entry that names it: move this one up, or remove it")
}
