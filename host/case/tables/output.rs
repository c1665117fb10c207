//! Reads `[output]`.

use eider_core::math::Vector;

use super::composition::streams;
use super::mesh::AXES;
use super::run::point;
use super::state::Fluid;
use crate::case::keys::{Keys, only};
use crate::case::reader::{POSITIVE, Range, Section, Setting};
use crate::case::{Method, Plane, Time};
use crate::chemistry::{Mechanism, Stoichiometric};
use crate::error::{Error, Result};
use crate::fields::{Contents, MIXTURE_FRACTION};

#[rustfmt::skip]
pub const KEYS: &[Keys] = &[
    Keys::of("output", &[
        "every", "fields", "history_every", "checkpoint_every", "checkpoint_seconds", "keep_checkpoints", "snapshots", "forces", "surfaces", "probes",
        "average", "slice", "line", "fuel", "oxidiser", "layout",
    ]).with(&[
        only(&["layout"], &["snapshots"], "[mhd], and snapshots = true"),
        only(&["every", "fields"], &["snapshots"], "snapshots = true"),
        only(&["fuel", "oxidiser"], &[], "a mechanism"),
    ]),
    Keys::of("output.average", &["from", "over"]),
    Keys::of("output.slice", &["at", "every", "fields"]),
    Keys::of("output.line", &["from", "to", "points", "every", "fields"]),
];

pub(super) const LAYOUTS: &[(&str, SnapshotLayout)] = &[
    ("cells", SnapshotLayout::Cells),
    ("blocks", SnapshotLayout::Blocks),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SnapshotLayout {
    /// An unstructured grid.
    Cells,
    /// Boxes of cells on their levels, with no nodes.
    Blocks,
}

const ALL_FRACTIONS: &str = "Y";
const MOST_POINTS: u64 = 1_000_000;

#[derive(Clone, Debug)]
pub struct Output {
    /// Time between snapshots.
    pub every: Option<f64>,
    /// The names of those in snapshots.
    pub fields: Vec<String>,
    /// Those of every field that the case has.
    pub known_fields: Vec<String>,
    /// Those of its means over time.
    pub means: Vec<String>,
    /// Steps between rows of the history, at least 1.
    pub history_every: u64,
    /// Steps between checkpoints, at least 1.
    pub checkpoint_every: Option<u64>,
    /// The most wall time between them.
    pub checkpoint_seconds: f64,
    /// How many are kept, at least 1, unless all are.
    pub keep_checkpoints: Option<usize>,
    pub snapshots: bool,
    pub layout: SnapshotLayout,
    /// Names of boundaries, each given once.
    pub forces: Vec<String>,
    pub surfaces: Vec<String>,
    /// Missing coordinates are zero.
    pub probes: Vec<Vector>,
    /// The fewest coordinates that a probe was given with.
    pub shortest_probe: Option<usize>,
    pub average: Option<Average>,
    /// The slices, and then the lines.
    pub samples: Vec<Sample>,
    /// The two ends of the mixture fraction.
    pub streams: Option<Stoichiometric>,
    /// Where `[output]` stands, as `file:line`.
    pub place: String,
}

#[derive(Clone, Debug)]
pub struct Average {
    pub from: f64,
    /// The axes that the profile is a mean along. With none there is no profile.
    pub over: Vec<usize>,
    pub place: String,
}

/// A part of the mesh that is written by itself.
#[derive(Clone, Debug)]
pub struct Sample {
    pub region: Region,
    /// Among those of its kind.
    pub number: usize,
    pub every: Option<f64>,
    pub fields: Vec<String>,
    pub place: String,
}

#[derive(Clone, Copy, Debug)]
pub enum Region {
    Slice(Plane),
    Line { ends: [Vector; 2], points: usize },
}

impl Output {
    /// Each time between outputs that the case gives.
    pub fn intervals(&self) -> impl Iterator<Item = f64> {
        let of_samples = self.samples.iter().filter_map(|sample| sample.every);
        self.every.into_iter().chain(of_samples)
    }

    pub fn has_profile(&self) -> bool {
        (self.average.as_ref()).is_some_and(|average| !average.over.is_empty())
    }

    /// Refuses points that lack a coordinate of a mesh of this dimension, and whatever leaves its line or plane.
    pub fn check_dimension(&self, dimension: usize) -> Result<()> {
        let beyond = |points: &[Vector]| {
            (dimension..AXES.len()).find(|&axis| points.iter().any(|point| point[axis] != 0.0))
        };
        let refusal = |problem: String, place: &str| {
            Error::input(format!("{problem}, but the mesh is {dimension}D")).at(place)
        };
        let (axes, lacking) = (
            AXES[..dimension].join(", "),
            self.shortest_probe.filter(|&length| length < dimension),
        );
        let of_probe = (lacking.map(|axis| format!("no {}", AXES[axis])))
            .or(beyond(&self.probes).map(|axis| format!("a {}", AXES[axis])));
        if let Some(problem) = of_probe {
            let problem = format!("a point of output.probes has {problem} coordinate");
            return Err(
                refusal(problem, &self.place).help(format!("write  probes = [[{axes}], ...]"))
            );
        }
        for Sample { region, place, .. } in &self.samples {
            match *region {
                Region::Slice(plane) if plane.axis >= dimension || dimension == 1 => {
                    return Err(refusal(format!("a slice is at {plane}"), place)
                        .help("remove it, as a snapshot shows the whole mesh, or give a line"));
                }
                Region::Line { ends, .. } if beyond(&ends).is_some() => {
                    return Err(refusal(
                        "a line has an end with a further coordinate".into(),
                        place,
                    )
                    .help(format!("write  from = [{axes}]  and  to = [{axes}]")));
                }
                _ => {}
            }
        }
        match &self.average {
            Some(Average { over, place, .. }) if over.iter().any(|&axis| axis >= dimension) => Err(
                refusal("output.average.over names a further axis".into(), place)
                    .help(format!("choose among {axes}")),
            ),
            _ => Ok(()),
        }
    }
}

/// The names that a list of fields may hold.
struct Names {
    usual: Vec<String>,
    all: Vec<String>,
    fractions: Vec<String>,
    means: Vec<String>,
    /// It is offered where it cannot be had, so that the refusal can say why.
    lacks_streams: bool,
}

impl Names {
    /// The means are added unless the table names some of them.
    fn read(&self, table: &mut Section, usual: &[String]) -> Result<Vec<String>> {
        let offered = (self.all.iter().map(String::as_str))
            .chain((!self.fractions.is_empty()).then_some(ALL_FRACTIONS))
            .chain(self.lacks_streams.then_some(MIXTURE_FRACTION));
        let choices: Vec<_> = offered.map(|name| (name, name)).collect();
        let list = table.or_list("fields", usual.iter().map(String::as_str));
        let given = list.distinct_list(1..=usize::MAX, |item| item.choice(&choices))?;
        if self.lacks_streams && given.contains(&MIXTURE_FRACTION) {
            return Err((list.node.error("a mixture fraction needs its two streams"))
                .help("add to [output], for example,  fuel = \"CH4\"  and  oxidiser = \"O2:1, N2:3.76\""));
        }
        Ok(self.expanded(&given))
    }

    /// Puts the name of each mass fraction in place of that for all.
    fn expanded(&self, names: &[impl AsRef<str>]) -> Vec<String> {
        let names: Vec<_> = names.iter().map(AsRef::as_ref).collect();
        let has_all = names.contains(&ALL_FRACTIONS);
        let expand = |&name: &&str| match name {
            ALL_FRACTIONS => self.fractions.clone(),
            _ if has_all && name.starts_with("Y_") => Vec::new(),
            _ => vec![name.to_owned()],
        };
        let has_means = self.means.iter().any(|mean| names.contains(&&**mean));
        let means = self.means.iter().filter(|_| !has_means).cloned();
        names.iter().flat_map(expand).chain(means).collect()
    }
}

/// `streams` are those of some state, which the table may replace.
pub fn output(
    mut table: Section,
    (fluid, reacts): (Fluid, bool),
    time: Time,
    mut given_streams: Option<Stoichiometric>,
) -> Result<Output> {
    if let Some(mechanism) = fluid.mechanism
        && (table.get("fuel").is_some() || table.get("oxidiser").is_some())
    {
        given_streams = Some(streams(&mut table, mechanism)?);
    }
    let average = table.optional_table("average", |table| average(table, time))?;
    let contents = Contents {
        is_magnetised: fluid.is_magnetised,
        is_refined: fluid.is_refined,
        is_turbulent: fluid.rans.is_some(),
        reacts,
        has_streams: given_streams.is_some(),
        species: fluid.mechanism.map_or(Vec::new(), Mechanism::species_names),
        scalars: fluid
            .scalars
            .iter()
            .map(|scalar| &scalar.name[..])
            .collect(),
    };
    let means = average.as_ref().map_or(Vec::new(), |_| contents.means());
    let names = Names {
        usual: contents.usual(ALL_FRACTIONS),
        all: [contents.all(), means.clone()].concat(),
        fractions: contents.fractions(),
        lacks_streams: fluid.mechanism.is_some() && given_streams.is_none(),
        means,
    };
    let probes = table.or_list::<f64>("probes", []).items();
    let is_iterated = time.steady.is_some() && time.method == Method::Implicit;
    let mut output = Output {
        snapshots: table.or("snapshots", true).flag()?,
        layout: SnapshotLayout::Cells,
        every: None,
        fields: names.expanded(&names.usual),
        known_fields: names.all.clone(),
        means: names.means.clone(),
        history_every: (table.or("history_every", if is_iterated { 1 } else { 10 })).count(1)?,
        checkpoint_every: table.optional("checkpoint_every", |steps| steps.count(1))?,
        checkpoint_seconds: table.or("checkpoint_seconds", 900).number(POSITIVE)?,
        keep_checkpoints: kept_checkpoints(&table.or("keep_checkpoints", 3))?,
        forces: table
            .or_list::<&str>("forces", [])
            .distinct_list(0..=usize::MAX, Setting::text)?,
        surfaces: table
            .or_list::<&str>("surfaces", [])
            .distinct_list(0..=usize::MAX, Setting::text)?,
        probes: probes.iter().map(point).collect::<Result<_>>()?,
        shortest_probe: probes.iter().map(|probe| probe.items().len()).min(),
        average,
        samples: Vec::new(),
        streams: given_streams,
        place: table.place(),
    };
    if output.snapshots {
        output.every = table.optional("every", |time| time.number(POSITIVE))?;
        output.fields = names.read(&mut table, &names.usual)?;
        if fluid.is_magnetised && (fluid.is_refined || table.get("layout").is_some()) {
            output.layout = table.or("layout", "blocks").choice(LAYOUTS)?;
        }
    }
    type ReadRegion = fn(&mut Section) -> Result<Region>;
    for (key, region) in [("slice", slice as ReadRegion), ("line", line)] {
        for (number, mut entry) in table.tables(key)?.into_iter().enumerate() {
            output.samples.push(Sample {
                region: region(&mut entry)?,
                number,
                every: (entry.optional("every", |time| time.number(POSITIVE))?).or(output.every),
                fields: names.read(&mut entry, &output.fields)?,
                place: entry.place(),
            });
        }
    }
    Ok(output)
}

fn average(mut table: Section, time: Time) -> Result<Average> {
    let axes = [0, 1, 2].map(|axis| (AXES[axis], axis));
    let given = table.or("from", 0);
    let from = given.number(Range::AtLeast(0.0))?;
    // A short trial of a long case sets `steps`, and need not reach the means.
    if time.steps.is_none() && time.end.is_some_and(|end| from >= end) {
        return Err((given.node.error("the run ends before its means begin"))
            .help("make output.average.from less than time.end"));
    }
    Ok(Average {
        from,
        over: (table.or_list::<&str>("over", []))
            .distinct_list(0..=3, |item| item.choice(&axes))?,
        place: table.place(),
    })
}

fn slice(table: &mut Section) -> Result<Region> {
    let given = table.require("at", "\"z=0.5\"")?;
    let text = given.text().unwrap_or_default();
    let axis_and_rest = text
        .split_once('=')
        .and_then(|(name, rest)| Some((AXES.iter().position(|axis| *axis == name.trim())?, rest)));
    let (axis, rest) = axis_and_rest.ok_or_else(|| {
        given
            .must_be("a plane")
            .help("give x, y or z and a number, as in z=0.5")
    })?;
    let position = Setting {
        node: given.node.origin.holding(rest.into()),
        ..given
    }
    .number(Range::Any)?;
    Ok(Region::Slice(Plane { axis, position }))
}

fn line(table: &mut Section) -> Result<Region> {
    let ends = [
        point(&table.require("from", "[0, 0]")?)?,
        point(&table.require("to", "[1, 0]")?)?,
    ];
    let given = table.or("points", 100);
    match given.count(2)? {
        points @ ..=MOST_POINTS => Ok(Region::Line {
            ends,
            points: points as usize,
        }),
        _ => Err(given
            .must_be(format!("at most {MOST_POINTS}"))
            .help("give fewer")),
    }
}

fn kept_checkpoints(setting: &Setting) -> Result<Option<usize>> {
    if setting.choice(&[("all", ())]).is_ok() {
        return Ok(None);
    }
    let count = setting
        .count(1)
        .map_err(|error| error.help("give a count of at least 1, or \"all\""))?;
    Ok(Some(count as usize))
}
