//! Comparing the final states of two runs.

use std::fmt::{self, Display};
use std::path::Path;

use super::checkpoint::Checkpoint;
use super::layout::{self, CHECKPOINTS, SUMMARY};
use super::summary::Ending;
use crate::error::{Error, Result};
use crate::fields::Table;

/// How two states compare. It displays as a report, with no newline at the end.
#[derive(Clone, Debug)]
pub struct Difference {
    /// Whether the states have the same mesh and the same bits.
    pub identical: bool,
    remarks: Vec<String>,
    norms: Vec<Norms>,
}

/// Compares two output folders, two checkpoints, or one of each.
pub fn diff(a: &Path, b: &Path) -> Result<Difference> {
    let (a, b) = (State::read(a)?, State::read(b)?);
    let mut difference = Difference {
        identical: false,
        remarks: [&a.remark, &b.remark]
            .into_iter()
            .flatten()
            .cloned()
            .collect(),
        norms: Vec::new(),
    };
    if let Some(reason) = mesh_difference(&a, &b) {
        difference
            .remarks
            .push(format!("the meshes differ: {reason}"));
        return Ok(difference);
    }
    if (a.step, a.time) != (b.step, b.time) {
        difference.remarks.push(format!(
            "the first is at step {}, time {:?}, and the second at step {}, time {:?}",
            a.step, a.time, b.step, b.time
        ));
    }
    if let (Some(a), Some(b)) = (&a.checkpoint, &b.checkpoint) {
        if a.header.identity.gas != b.header.identity.gas {
            difference.remarks.push(
                "the gases differ, so equal states have unequal pressures or temperatures".into(),
            );
        }
        if a.variables() != b.variables() {
            let [a, b] = [a, b].map(|checkpoint| checkpoint.variables().join(", "));
            let remark = format!("the variables differ: {a} against {b}");
            difference.remarks.push(remark);
            return Ok(difference);
        }
        let norms = Norms::of_each_variable(a, b)?;
        difference.identical = norms.iter().all(|norms| norms.differing_cells == 0);
        if !difference.identical {
            difference.norms = norms;
        }
    } else {
        difference.identical = a.hash == b.hash;
    }
    difference.remarks.push(if difference.identical {
        format!("state_hash {}", a.hash)
    } else {
        format!("state_hash {} against {}", a.hash, b.hash)
    });
    Ok(difference)
}

fn mesh_difference(a: &State, b: &State) -> Option<String> {
    if a.cells != b.cells {
        return Some(format!("{} cells against {}", a.cells, b.cells));
    }
    let (a, b) = (a.checkpoint.as_ref()?, b.checkpoint.as_ref()?);
    let (a, b) = (&a.header.identity, &b.header.identity);
    let (first, second) = (a.dimension, b.dimension);
    if first != second {
        return Some(format!("{first}D against {second}D"));
    }
    let (first, second) = (a.mesh_fingerprint, b.mesh_fingerprint);
    (first != second)
        .then(|| format!("as many cells, but fingerprint {first:016x} against {second:016x}"))
}

/// As much as is known of a final state.
struct State {
    step: u64,
    time: f64,
    cells: u64,
    hash: String,
    checkpoint: Option<Checkpoint>,
    /// Why this is less than the whole final state.
    remark: Option<String>,
}

impl State {
    fn read(path: &Path) -> Result<Self> {
        match path.metadata() {
            Ok(metadata) if metadata.is_dir() => Self::of_folder(path),
            Ok(_) => Self::of_checkpoint(path),
            Err(cause) => Err(cannot_compare(path, cause)),
        }
    }

    fn of_checkpoint(path: &Path) -> Result<Self> {
        let checkpoint = Checkpoint::open(path)?;
        let header = &checkpoint.header;
        Ok(Self {
            step: header.run_state.step,
            time: header.run_state.time,
            cells: header.identity.cell_count,
            hash: checkpoint.state_hash()?,
            checkpoint: Some(checkpoint),
            remark: None,
        })
    }

    fn of_folder(root: &Path) -> Result<Self> {
        let Some(ending) = Ending::read(&root.join(SUMMARY))? else {
            return Self::of_unfinished_run(root);
        };
        let checkpoint = root.join(CHECKPOINTS.name(ending.steps));
        if checkpoint.exists() {
            return Self::of_checkpoint(&checkpoint);
        }
        Ok(Self {
            step: ending.steps,
            time: ending.time,
            cells: ending.cells,
            hash: ending.state_hash,
            checkpoint: None,
            remark: Some(format!(
                "norms are not available: {} has no final checkpoint, so its state_hash stands in",
                root.display()
            )),
        })
    }

    fn of_unfinished_run(root: &Path) -> Result<Self> {
        let names = layout::reserved_entries(root).map_err(|cause| cannot_compare(root, cause))?;
        let steps = names.iter().filter_map(|name| CHECKPOINTS.number(name));
        let Some(step) = steps.max() else {
            return Err(cannot_compare(
                root,
                "it holds no finished run and no checkpoint",
            ));
        };
        let remark = format!(
            "{} has not finished, so its checkpoint of step {step} stands in",
            root.display()
        );
        Ok(Self {
            remark: Some(remark),
            ..Self::of_checkpoint(&root.join(CHECKPOINTS.name(step)))?
        })
    }
}

fn cannot_compare(path: &Path, cause: impl Display) -> Error {
    Error::input(format!("cannot compare this path: {cause}"))
        .at(path.display())
        .help("name a run's output folder, such as out/sod, or one of its checkpoints")
}

/// Norms of one variable's difference. Every cell weighs the same: checkpoints hold no volumes.
#[derive(Clone, Debug, Default)]
struct Norms {
    name: String,
    cells: usize,
    differing_cells: usize,
    sum: f64,
    sum_of_squares: f64,
    largest: f64,
}

impl Norms {
    fn of_each_variable(a: &Checkpoint, b: &Checkpoint) -> Result<Vec<Self>> {
        let named = |name: &String| Self {
            name: name.clone(),
            ..Self::default()
        };
        let mut norms: Vec<_> = a.variables().iter().map(named).collect();
        for (a, b) in a.conserved_slabs().zip(b.conserved_slabs()) {
            let (a, b) = (a?, b?);
            for (variable, norms) in norms.iter_mut().enumerate() {
                norms.add(&a, &b, variable);
            }
        }
        Ok(norms)
    }

    fn add(&mut self, a: &Table, b: &Table, variable: usize) {
        self.cells += a.keys.len();
        let pairs = a.column(variable).zip(b.column(variable));
        for (a, b) in pairs.filter(|(a, b)| a.to_bits() != b.to_bits()) {
            let gap = (a - b).abs();
            self.differing_cells += 1;
            self.sum += gap;
            self.sum_of_squares += gap * gap;
            // Unlike `f64::max`, the total order does not hide a NaN.
            self.largest = std::cmp::max_by(self.largest, gap, f64::total_cmp);
        }
    }
}

impl Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if self.identical {
            "identical"
        } else {
            "not identical"
        })?;
        for remark in &self.remarks {
            write!(formatter, "\n  {remark}")?;
        }
        if !self.norms.is_empty() {
            write!(
                formatter,
                "\n\n{:<10} {:>11} {:>11} {:>11} {:>16}",
                "field", "L1", "L2", "max", "differing cells"
            )?;
        }
        for norms in &self.norms {
            write!(
                formatter,
                "\n{:<10} {:>11.3e} {:>11.3e} {:>11.3e} {:>16}",
                norms.name,
                norms.sum / norms.cells as f64,
                (norms.sum_of_squares / norms.cells as f64).sqrt(),
                norms.largest,
                norms.differing_cells
            )?;
        }
        Ok(())
    }
}
