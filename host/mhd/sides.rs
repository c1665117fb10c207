//! The condition on each side of the box, and what it makes of the places beyond.

use std::rc::Rc;

use eider_core::math::Vector;
use eider_flow::boundary::BoundaryKind;
use eider_mhd::storage::{self, BlockShape, side_bit};

use crate::case::{BoundaryEntry, Case, Expression, StateFields, side_names};
use crate::error::{Error, Result};
use crate::input::suggestion;
use crate::mesh;

pub struct Sides {
    case: Rc<Case>,
    /// By axis, unless it is periodic: the entries that may take a face of the lower and of the upper
    /// side, in order.
    entries: Vec<Option<[Vec<usize>; 2]>>,
    are_mixed: bool,
}

/// Where a place takes its state from.
pub struct Source {
    /// It is a cell of the box, unless there is a `state`.
    pub place: [isize; 3],
    /// A bit for each axis that it is mirrored along.
    pub mirrors: u32,
    pub state: Option<Prescribed>,
    /// As in [`eider_mhd::storage::Block::conditions`].
    pub conditions: u8,
}

#[derive(Clone, Copy)]
pub struct Prescribed {
    pub entry: usize,
    pub axis: usize,
    pub is_upper: bool,
}

impl Sides {
    pub fn new(case: &Rc<Case>, base: &BlockShape) -> Result<Self> {
        let is_open = |axis: &usize| !base.is_periodic[*axis];
        let open: Vec<_> = (0..base.dimension)
            .filter(is_open)
            .flat_map(side_names)
            .collect();
        check_names(case, &open)?;
        let both = |axis: usize| {
            let entries = is_open(&axis).then(|| {
                let [lower, upper] = side_names(axis).map(|name| entries_of(case, &name));
                Ok([lower?, upper?])
            });
            entries.transpose()
        };
        let sides = Self {
            case: case.clone(),
            entries: (0..base.dimension).map(both).collect::<Result<_>>()?,
            are_mixed: case
                .boundaries
                .iter()
                .any(|entry| entry.only_where.is_some()),
        };
        sides.check_faces(base).map(|()| sides)
    }

    /// Refuses a face of the base level that has no entry, and an entry that can have no face.
    fn check_faces(&self, base: &BlockShape) -> Result<()> {
        let boundaries = &self.case.boundaries;
        let mut is_used = vec![false; boundaries.len()];
        for (axis, side, entries) in self.each() {
            let mut counts = if self.are_mixed { base.whole } else { [1; 3] };
            counts[axis] = 1;
            for face in 0..counts.iter().product() {
                let place = [
                    face % counts[0],
                    face / counts[0] % counts[1],
                    face / counts[0] / counts[1],
                ];
                let centre = face_centre(base, place.map(usize::cast_signed), axis, side);
                let Some(entry) = self.first_at(entries, centre) else {
                    let whereabouts = format!(" at {}", mesh::describe(&centre[..base.dimension]));
                    return Err(without_condition(
                        &self.case,
                        &side_names(axis)[side],
                        &whereabouts,
                    ));
                };
                is_used[entry] = true;
            }
            // Finer faces may find what those of the base miss.
            if self.case.refine.is_some() {
                entries.iter().for_each(|&entry| is_used[entry] = true);
            }
        }
        let is_idle = |(entry, is_used): &(&BoundaryEntry, bool)| {
            !is_used && (entry.on != ["*"] || entry.only_where.is_some())
        };
        let idle = boundaries.iter().zip(is_used).find(is_idle);
        idle.map_or(Ok(()), |(entry, _)| Err(unused(entry)))
    }

    /// Each side that is not periodic: its axis, 0 or 1, and its entries.
    fn each(&self) -> impl Iterator<Item = (usize, usize, &[usize])> {
        self.entries.iter().enumerate().flat_map(|(axis, pair)| {
            let sides = pair.iter().flatten().enumerate();
            sides.map(move |(side, entries)| (axis, side, &entries[..]))
        })
    }

    fn first_at(&self, entries: &[usize], centre: Vector) -> Option<usize> {
        let applies = |entry: &usize| {
            let only_where = self.case.boundaries[*entry].only_where.as_ref();
            only_where.is_none_or(|field| field.evaluate(centre, 0.0) != 0.0)
        };
        entries.iter().copied().find(applies)
    }

    fn kind(&self, entry: usize) -> BoundaryKind {
        self.case.boundaries[entry].condition.kind
    }

    /// Whether a side may have several conditions.
    pub fn are_mixed(&self) -> bool {
        self.are_mixed
    }

    /// A block's sides, but for its seams.
    pub fn of(&self, block: &BlockShape) -> storage::Sides {
        let mut sides = storage::Sides::default();
        for (axis, side, entries) in self.each() {
            let first = block.origin[axis];
            if [first == 0, first + block.size[axis] == block.whole[axis]][side] {
                let bit_for = |kind| {
                    u32::from(entries.iter().any(|&entry| self.kind(entry) == kind))
                        * side_bit(axis, side)
                };
                sides.ends |= side_bit(axis, side);
                sides.walls |= bit_for(BoundaryKind::Symmetry);
                sides.given |= bit_for(BoundaryKind::State);
            }
        }
        sides
    }

    /// The place is in the whole box, at the block's level.
    pub fn source(&self, block: &BlockShape, place: [isize; 3]) -> Source {
        let mut source = Source {
            place,
            mirrors: 0,
            state: None,
            conditions: 0,
        };
        for (axis, entries) in self.entries.iter().enumerate() {
            let (index, count) = (&mut source.place[axis], block.whole[axis] as isize);
            while !(0..count).contains(index) {
                let is_upper = *index >= 0;
                let Some(entries) = entries.as_ref().map(|pair| &pair[usize::from(is_upper)])
                else {
                    *index = index.rem_euclid(count);
                    break;
                };
                let last = entries[entries.len() - 1];
                let entry = match entries.len() {
                    1 => last,
                    _ => self
                        .first_at(entries, face_centre(block, place, axis, is_upper.into()))
                        .unwrap_or(last),
                };
                let is_first_crossing = u8::from(*index == place[axis]);
                match self.kind(entry) {
                    BoundaryKind::State => {
                        source.conditions |= is_first_crossing << (3 + axis);
                        source.state.get_or_insert(Prescribed {
                            entry,
                            axis,
                            is_upper,
                        });
                        break;
                    }
                    BoundaryKind::Symmetry => {
                        source.conditions |= is_first_crossing << axis;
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

/// That of the face in a side of the box that is nearest to a place.
fn face_centre(block: &BlockShape, place: [isize; 3], axis: usize, side: usize) -> Vector {
    block.position([0, 1, 2].map(|own| {
        let count = block.whole[own] as isize;
        match (own == axis, block.is_periodic[own]) {
            (true, _) => (side * block.whole[own]) as f64,
            (false, true) => place[own].rem_euclid(count) as f64 + 0.5,
            (false, false) => place[own].clamp(0, count - 1) as f64 + 0.5,
        }
    }))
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

/// Up to the first that takes the whole side.
fn entries_of(case: &Case, name: &str) -> Result<Vec<usize>> {
    let mut entries = Vec::new();
    for (index, entry) in case.boundaries.iter().enumerate() {
        if entry.on.iter().any(|on| on == "*" || on == name) {
            entries.push(index);
            if entry.only_where.is_none() {
                break;
            }
        }
    }
    match entries.is_empty() {
        true => Err(without_condition(case, name, "")),
        false => Ok(entries),
    }
}

fn without_condition(case: &Case, name: &str, whereabouts: &str) -> Error {
    Error::input(format!(
        "the boundary \"{name}\" has no condition{whereabouts}"
    ))
    .at(&case.place)
    .help(format!(
        "add\n    [[boundary]]\n    on = \"{name}\"\n    type = \"transmissive\""
    ))
}

fn unused(entry: &BoundaryEntry) -> Error {
    let names: Vec<_> = entry.on.iter().map(|name| format!("{name:?}")).collect();
    let or = entry
        .only_where
        .as_ref()
        .map_or("", |_| " or `where` is 0 on them");
    Error::input(format!(
        "the entry for {} matches no face, because earlier entries take them all{or}",
        names.join(", ")
    ))
    .at(&entry.place)
    .help("a face takes the first entry that matches it: move this one up, or remove it")
}
