//! Gives each open face the first `[[boundary]]` entry that matches it.

use eider_flow::boundary::BoundaryKind;
use eider_tables::Mirrored;
use rustc_hash::FxHashMap;

use super::inlets;
use crate::case::{BoundaryEntry, Case};
use crate::error::{Error, Result};
use crate::input::nearest;
use crate::mesh::{Boundary, Mesh, likely_condition};
use crate::ranks::{Reduction, World};

const EVERY_BOUNDARY: &str = "*";

/// The index of each open face's entry.
pub struct Conditions(FxHashMap<u32, usize>);

impl Conditions {
    /// Collective.
    pub fn assign(case: &Case, mesh: &Mesh, world: &World) -> Result<Self> {
        let (mut entries, names) = (FxHashMap::default(), BoundaryNames::new(mesh));
        for (index, entry) in case.boundaries.iter().enumerate() {
            for name in &entry.on {
                let named = if name == EVERY_BOUNDARY {
                    &mesh.boundaries[..]
                } else {
                    std::slice::from_ref(names.find(name).map_err(|error| error.at(&entry.place))?)
                };
                for &face in named.iter().flat_map(|boundary| &boundary.faces) {
                    if applies(mesh, entry, face)? {
                        entries.entry(face).or_insert(index);
                    }
                }
            }
        }
        let left = |boundary: &Boundary| -> Vec<_> {
            let is_owned =
                |&face: &u32| (mesh.faces[face as usize].left.cell as usize) < mesh.owned;
            let faces = boundary.faces.iter().copied().filter(is_owned);
            faces.filter(|face| !entries.contains_key(face)).collect()
        };
        let left: Vec<_> = mesh.boundaries.iter().map(left).collect();
        let mut counts: Vec<_> = left.iter().map(|faces| faces.len() as u64).collect();
        world.reduce(&mut counts, Reduction::Sum)?;
        if let Some(index) = counts.iter().position(|&count| count > 0) {
            let refusal = |&face| without_condition(case, mesh, index, counts[index], face);
            world.agree(left[index].first().map(refusal).map_or(Ok(()), Err))?;
        }
        let conditions = Self(entries);
        conditions.check_all_used(case, mesh, world)?;
        inlets::check_directions(case, mesh, &conditions, world)?;
        Ok(conditions)
    }

    /// Collective. A plain `"*"` may find nothing left, as it asks for whatever there is.
    fn check_all_used(&self, case: &Case, mesh: &Mesh, world: &World) -> Result<()> {
        let mut uses = vec![0; case.boundaries.len()];
        self.0.values().for_each(|&entry| uses[entry] = 1);
        world.reduce(&mut uses, Reduction::Max)?;
        let is_idle = |&(entry, uses): &(&BoundaryEntry, u64)| {
            uses == 0 && (entry.on != [EVERY_BOUNDARY] || entry.only_where.is_some())
        };
        let Some((entry, _)) = case.boundaries.iter().zip(uses).find(is_idle) else {
            return Ok(());
        };
        let is_named = |boundary: &&Boundary| {
            (entry.on.iter()).any(|name| name == EVERY_BOUNDARY || *name == boundary.name)
        };
        let faces = mesh
            .boundaries
            .iter()
            .filter(is_named)
            .flat_map(|boundary| &boundary.faces);
        let wanted = faces.filter(|&&face| applies(mesh, entry, face).unwrap_or(false));
        let taker = wanted.map(|&face| self.entry(face) as u64).min();
        let taker = world.combine(taker.unwrap_or(u64::MAX), Reduction::Min)?;
        let remedy = match (case.boundaries.get(taker as usize), &entry.only_where) {
            (Some(taker), _) => format!(
                "the first entry that matches a face takes it, so move this one above that at {}, or remove it",
                taker.place
            ),
            (None, Some(_)) => "its `where` holds at the centre of no face; `eider check` on the mesh gives the bounds".into(),
            (None, None) => "the mesh has no such faces, so remove the entry".into(),
        };
        Err(Error::input(format!(
            "the [[boundary]] entry on {:?} matches no face",
            entry.on.join(", ")
        ))
        .at(&entry.place)
        .help(remedy)
        .known_to_all())
    }

    /// The boundary faces of this rank's own cells, each with its entry.
    pub fn owned<'a>(&'a self, mesh: &'a Mesh) -> impl Iterator<Item = (u32, usize)> {
        let faces = self.0.iter().map(|(&face, &entry)| (face, entry));
        faces.filter(|&(face, _)| (mesh.faces[face as usize].left.cell as usize) < mesh.owned)
    }

    /// Tells which fits may have images behind a boundary face.
    pub fn mirrored(&self, case: &Case) -> impl Fn(u32) -> Mirrored + Sync {
        let mirrored = |kind: BoundaryKind| {
            let properties = kind.properties();
            let sticks = properties.is_no_slip && !properties.is_modelled;
            if properties.is_transparent {
                Mirrored::Nothing
            } else if properties.brings_gas() {
                Mirrored::AtInlet
            } else if sticks && case.viscous_order() == 4 {
                Mirrored::AtNoSlipWall
            } else {
                Mirrored::All
            }
        };
        let of_entries: Vec<_> = case
            .boundaries
            .iter()
            .map(|entry| mirrored(entry.condition.kind))
            .collect();
        move |face| of_entries[self.entry(face)]
    }

    pub fn entry(&self, face: u32) -> usize {
        self.0[&face]
    }
}

fn names(mesh: &Mesh) -> String {
    let names: Vec<_> = mesh
        .boundaries
        .iter()
        .map(|boundary| boundary.name.as_str())
        .collect();
    if names.is_empty() {
        "none".into()
    } else {
        names.join(", ")
    }
}

/// Looks up a mesh's open boundaries.
pub struct BoundaryNames<'a> {
    mesh: &'a Mesh,
    by_name: FxHashMap<&'a str, &'a Boundary>,
}

impl<'a> BoundaryNames<'a> {
    pub fn new(mesh: &'a Mesh) -> Self {
        let entry = |boundary: &'a Boundary| (boundary.name.as_str(), boundary);
        let by_name = mesh.boundaries.iter().map(entry).collect();
        Self { mesh, by_name }
    }

    pub fn find(&self, name: &str) -> Result<&'a Boundary> {
        self.by_name.get(name).copied().ok_or_else(|| {
            let known: Vec<_> = self.by_name.keys().copied().collect();
            let guess = nearest(name, &known)
                .map_or(String::new(), |near| format!("did you mean \"{near}\"? "));
            Error::input(format!("the mesh has no open boundary \"{name}\"")).help(format!(
                "{guess}the open boundaries are: {}; periodic and internal ones do not count",
                names(self.mesh)
            ))
        })
    }
}

fn applies(mesh: &Mesh, entry: &BoundaryEntry, face: u32) -> Result<bool> {
    let Some(test) = &entry.only_where else {
        return Ok(true);
    };
    let side = mesh.faces[face as usize].left;
    // A curved face is judged where its corners are, and a rotated copy where its original is.
    let (centre, turns) = (
        mesh.patch(side).straight.centre,
        mesh.source_of(side.cell as usize).0,
    );
    let centre = mesh
        .rotation
        .map_or(centre, |rotation| rotation.place(-turns, centre));
    let value = test.evaluate(centre, 0.0);
    if value.is_nan() {
        return Err(Error::input(format!(
            "`where` is not a number at {}",
            mesh.describe(centre)
        ))
        .at(&entry.place)
        .help("write a test that has a value on the whole boundary, such as \"x > 0.5\""));
    }
    Ok(value != 0.0)
}

fn without_condition(case: &Case, mesh: &Mesh, boundary: usize, count: u64, first: u32) -> Error {
    let name = &mesh.boundaries[boundary].name;
    let (count, verb) = if count == 1 {
        ("1 face".into(), "has")
    } else {
        (format!("{count} faces"), "have")
    };
    let centre = mesh.face_geometry(mesh.faces[first as usize].left).centre;
    let guess = match likely_condition(mesh, name) {
        Some("wall") | None if case.is_viscous() => "wall",
        Some("wall") | None => "symmetry",
        Some(other) => other,
    };
    Error::input(format!(
        "{count} of boundary \"{name}\" {verb} no condition, the first at {}",
        mesh.describe(centre)
    ))
    .at(format!("{} (boundaries: {})", case.place, names(mesh)))
    .help(format!(
        "add  [[boundary]]  on = {name:?}  type = \"{guess}\"  or another type"
    ))
}
