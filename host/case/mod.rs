//! Case files: read, checked and turned into settings.

mod document;
mod expression;
mod keys;
mod overrides;
mod pairs;
mod plane;
mod profile;
mod reader;
mod schema;
mod settings;
pub mod states;
mod tables;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};
use document::Node;
use expression::Scope;
use pairs::Facts;
use reader::Section;
use tables::state::Fluid;
use tables::{
    boundary, composition, eddies, gas, mesh, origin, output, plasma, rans, reference, run,
    scalars, sources,
};

pub use expression::{Cue, Interval, bounds};
pub use plane::Plane;
pub use profile::Profile;
pub use schema::schema;
pub use settings::*;
pub use tables::AXES;
pub use tables::eddies::{Eddies, Spectrum};
pub use tables::origin::Origin;
pub use tables::output::{Output, Region, Sample, SnapshotLayout};
pub use tables::plasma::{Plasma, Refine};
pub use tables::sources::Sources;

/// It also stops a mesh that is named in place of a case from being read whole.
const LARGEST_FILE_MIB: usize = 1;

/// Reads the case file at `path`. Each of `overrides` is a `--set` argument, such as `time.steps=10`.
pub fn load(path: &Path, overrides: &[String]) -> Result<Case> {
    let place = path.display().to_string();
    let text = read_case(path)?;
    parse(
        &text,
        &place,
        path.parent().unwrap_or(Path::new("")),
        overrides,
    )
}

/// Reads a case from `text`, as if from a file called `name` whose paths start from `folder`.
pub fn parse(text: &str, name: &str, folder: &Path, overrides: &[String]) -> Result<Case> {
    let mut document = Node::parse(text, name)?;
    for argument in overrides {
        overrides::apply(&mut document, argument)?;
    }
    origin::inherit_state(&mut document, folder)?;
    keys::check_known("", &document, &scalars::names(&document))?;
    let definitions = document
        .member("define")
        .map(|table| table.entries().to_vec());
    let scope = Scope::new(definitions.as_deref().unwrap_or_default())?;

    let mut root = Section::new(String::new(), &mut document, &scope)?;
    if definitions.is_some() {
        root.table("define")?;
    }
    let mut case = read_tables(root, name, folder)?;
    keys::check_used("", &mut document)?;
    scope.check_overrides_used(&definitions.unwrap_or_default())?;
    let dimension = match &case.mesh.source {
        MeshSource::Box(settings) => Some(settings.cells.len()),
        MeshSource::File { .. } => None,
    };
    case.check(Some(&document), dimension)?;
    case.filled_in = document.to_document();
    Ok(case)
}

impl Case {
    /// Refuses features, velocities, periodic axes and probes that a mesh of this dimension cannot have.
    /// A box is checked on reading, but the dimension of a mesh file is known only later.
    pub fn check_dimension(&self, dimension: usize) -> Result<()> {
        self.check(None, Some(dimension))
    }

    /// That of the viscous terms, or 2 if there are none.
    pub fn viscous_order(&self) -> usize {
        if self.is_viscous() {
            self.scheme.viscous_order
        } else {
            2
        }
    }

    /// At second order, facets cost no accuracy.
    pub fn has_curved_boundaries(&self) -> bool {
        self.order() > 2
    }

    fn check(&self, document: Option<&Node>, dimension: Option<usize>) -> Result<()> {
        let facts = Facts {
            case: self,
            document,
            dimension,
        };
        facts.check_pairs()?;
        let Some(dimension) = dimension else {
            return Ok(());
        };
        mesh::check_dimension(&self.mesh, dimension)?;
        // A plasma's velocity has three components in any dimension.
        if self.mhd.is_none() {
            boundary::check_dimension(self, dimension)?;
        }
        reference::check_dimension(self, dimension)?;
        let pushed_axes = if self.mhd.is_some() { 3 } else { dimension };
        self.sources
            .check_dimension(pushed_axes, self.mesh.axisymmetric)?;
        self.output.check_dimension(dimension)
    }
}

fn read_tables(mut root: Section, file: &str, folder: &Path) -> Result<Case> {
    let mut mesh = mesh::mesh(root.table("mesh")?, folder)?;
    let mhd = plasma::plasma(&mut root)?;
    let mixture = if mhd.is_some() {
        None
    } else {
        gas::mixture(&mut root, folder)?
    };
    let (gas, transport) = match (mhd, &mixture) {
        (Some(plasma), _) => (plasma.gas, None),
        (_, Some(_)) => (gas::MIXTURE_GAS, None),
        _ => (
            gas::gas(root.table("gas")?)?,
            gas::transport(root.table("gas")?)?,
        ),
    };
    let rans = root.optional_table("rans", rans::rans)?;
    let (scheme, usual_cfl) = if mhd.is_some() {
        (plasma::UNUSED_SCHEME, 0.3)
    } else {
        (
            run::scheme(root.table("scheme")?, rans, mixture.is_some())?,
            0.8,
        )
    };
    let mechanism = mixture.as_ref().map(|mixture| &*mixture.mechanism);
    let scalars = match mhd {
        Some(_) => scalars::scalars(root.table("mhd")?, &plasma::RESERVED, None, None)?,
        None => scalars::scalars(root.table("gas")?, &[], mechanism, rans)?,
    };
    let refine = match mhd {
        Some(plasma) => {
            root.optional_table("refine", |table| plasma::refine(table, plasma, &scalars))?
        }
        None => None,
    };
    let fluid = Fluid {
        gas,
        scalars: &scalars,
        mechanism,
        is_magnetised: mhd.is_some(),
        is_refined: refine.is_some(),
        isothermal_rt: mhd
            .filter(|plasma| plasma.physics.is_isothermal)
            .map(|plasma| plasma.physics.pressure_per_density),
        rans: rans.map(|rans| rans.model).filter(|_| mhd.is_none()),
    };
    let les = root.optional_table("les", gas::les)?;
    let entry = |table| boundary::boundary(table, fluid);
    let mut warnings = mechanism.map_or(Vec::new(), |mechanism| mechanism.notes.clone());
    let origin = Origin::read(&mut root.table("initial")?, folder)?;
    let (initial, profile) = fluid.initial(root.table("initial")?, folder, &mut warnings)?;
    let boundaries = root
        .tables("boundary")?
        .into_iter()
        .map(entry)
        .collect::<Result<Vec<_>>>()?;
    mesh.with_conditions
        .extend(boundaries.iter().flat_map(|entry| entry.on.clone()));
    let time = run::time(root.table("time")?, usual_cfl, scheme)?;
    let streams = mechanism.map(|mechanism| composition::any_streams(&mut root, mechanism));
    let reacts = mixture
        .as_ref()
        .is_some_and(|mixture| mixture.chemistry.is_some());
    Ok(Case {
        origin,
        eddies: eddies::eddies(&mut root.table("initial")?, Some(folder))?,
        reference: reference::reference(&mut root, fluid, &initial, &boundaries)?,
        rans,
        name: stem(file).to_owned(),
        place: file.to_owned(),
        sources: sources::sources(&mut root, &mesh, fluid)?,
        mesh,
        gas,
        transport,
        subgrid: les.map(|(model, _)| model),
        thickening: les.and_then(|(_, thickening)| thickening),
        initial,
        profile,
        boundaries,
        scheme,
        mhd,
        refine,
        time,
        output: output::output(
            root.table("output")?,
            (fluid, reacts),
            time,
            streams.transpose()?.flatten(),
        )?,
        parallel: run::parallel(root.table("parallel")?)?,
        filled_in: String::new(),
        warnings,
        scalars,
        mixture,
    })
}

/// The stem names the output folder, so it may not be `.` or `..`.
fn stem(file: &str) -> &str {
    let stem = Path::new(file).file_stem().and_then(|stem| stem.to_str());
    stem.filter(|stem| !matches!(*stem, "." | ".."))
        .unwrap_or("case")
}

fn read_case(path: &Path) -> Result<String> {
    read_text(
        path,
        "case file",
        LARGEST_FILE_MIB,
        "give the path of a .toml file",
    )
}

fn read_text(path: &Path, what: &str, most_mib: usize, remedy: &str) -> Result<String> {
    let (mut bytes, most) = (Vec::new(), most_mib << 20);
    File::open(path)
        .and_then(|file| file.take(most as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| {
            Error::input(format!("cannot read the {what}: {error}"))
                .at(path.display())
                .help(remedy)
        })?;
    if bytes.len() > most {
        return Err(
            Error::input(format!("a {what} may hold at most {most_mib} MiB"))
                .at(path.display())
                .help("if this is a mesh, name it in a case:  [mesh]  file = \"...\""),
        );
    }
    // UTF-16 without a byte-order mark can pass for UTF-8, but for its zero bytes.
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let text = valid.split('\0').next().unwrap_or_default();
    if text.len() < bytes.len() {
        let line = 1 + text.matches('\n').count();
        return Err(Error::input(format!("the {what} is not UTF-8 text"))
            .at(format!("{}:{line}", path.display()))
            .help("save it with the encoding UTF-8"));
    }
    Ok(text.to_owned())
}
