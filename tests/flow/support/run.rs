//! Reads a run's output folder.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;

use super::case::Case;
use super::differences;
use super::process::Process;

pub struct Run {
    pub process: Process,
    pub folder: TempDir,
}

impl Run {
    /// Runs another case into the same folder.
    pub fn then(self, case: &Case) -> Self {
        let process = Process::run(&mut case.run_command(self.folder.path()));
        Self { process, ..self }
    }

    /// Asserts the exit status, and that each phrase was printed.
    #[track_caller]
    pub fn expect(self, status: i32, phrases: &[&str]) -> Self {
        self.process.expect(status, phrases);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn checkpoint(&self, step: u64) -> PathBuf {
        self.path(&format!("checkpoints/step-{step:010}.h5"))
    }

    pub fn summary(&self) -> Value {
        serde_json::from_str(&self.read("summary.json")).unwrap()
    }

    pub fn state_hash(&self) -> String {
        self.summary()["state_hash"].as_str().unwrap().into()
    }

    pub fn history(&self, column: &str) -> Vec<f64> {
        read_column(&self.read("history.csv"), column)
    }

    /// Of any of its CSV files.
    pub fn column(&self, file: &str, column: &str) -> Vec<f64> {
        read_column(&self.read(file), column)
    }

    pub fn surface(&self, boundary: &str, column: &str) -> Vec<f64> {
        read_column(&self.read(&format!("surfaces/{boundary}.csv")), column)
    }

    /// A surface's column where it first rises through this x.
    pub fn surface_at(&self, boundary: &str, column: &str, x: f64) -> f64 {
        let (places, values) = (self.surface(boundary, "x"), self.surface(boundary, column));
        let row = places
            .windows(2)
            .position(|pair| pair[0] <= x && x < pair[1])
            .unwrap();
        values[row]
            + (values[row + 1] - values[row]) * (x - places[row]) / (places[row + 1] - places[row])
    }

    /// A number of the summary.
    pub fn figure(&self, key: &str) -> f64 {
        self.summary()[key].as_f64().unwrap()
    }

    /// The snapshot that the summary names.
    pub fn solution(&self) -> Snapshot {
        self.snapshot(&self.summary()["solution"])
    }

    /// Every snapshot in the series, with its time there.
    pub fn series(&self) -> Vec<(f64, Snapshot)> {
        self.snapshots().collect()
    }

    /// The same, one at a time, for a long series. Other tests' programs inherit the files that HDF5
    /// has open, and Open MPI 4's `mpirun` aborts if that pushes its sockets past descriptor 1023.
    pub fn snapshots(&self) -> impl Iterator<Item = (f64, Snapshot)> {
        let series: Value = serde_json::from_str(&self.read("solution.vtkhdf.series")).unwrap();
        let open = |entry: Value| {
            (
                entry["time"].as_f64().unwrap(),
                self.snapshot(&entry["name"]),
            )
        };
        series["files"]
            .as_array()
            .unwrap()
            .clone()
            .into_iter()
            .map(open)
    }

    fn snapshot(&self, name: &Value) -> Snapshot {
        self.open(name.as_str().unwrap())
    }

    /// Any of its VTKHDF files.
    pub fn open(&self, name: &str) -> Snapshot {
        Snapshot(hdf5::File::open(self.path(name)).unwrap())
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }
}

/// One column of a CSV text with a header.
pub fn read_column(text: &str, name: &str) -> Vec<f64> {
    let mut rows = text.lines().map(|line| line.split(','));
    let column = rows
        .next()
        .unwrap()
        .position(|title| title == name)
        .unwrap();
    rows.map(|mut row| row.nth(column).unwrap().parse().unwrap())
        .collect()
}

pub struct Snapshot(hdf5::File);

impl Snapshot {
    /// Values by cell. Velocity has three for each.
    pub fn field(&self, name: &str) -> Vec<f64> {
        self.read(&format!("CellData/{name}"))
    }

    /// One component of a field that has so many.
    pub fn component(&self, name: &str, [index, count]: [usize; 2]) -> Vec<f64> {
        self.field(name)
            .into_iter()
            .skip(index)
            .step_by(count)
            .collect()
    }

    /// Of rho times the velocity along an axis.
    pub fn momentum(&self, axis: usize) -> f64 {
        let masses = self.field("rho").into_iter().zip(self.field("volume"));
        let cells = masses.zip(self.component("velocity", [axis, 3]));
        cells
            .map(|((density, volume), speed)| density * volume * speed)
            .sum()
    }

    /// The mean of each cell's corners.
    pub fn centres(&self) -> Vec<[f64; 3]> {
        let (points, nodes) = (
            self.read::<f64>("Points"),
            self.read::<usize>("Connectivity"),
        );
        let centre = |ends: &[usize]| {
            let corners = &nodes[ends[0]..ends[1]];
            let sum = |axis| {
                corners
                    .iter()
                    .map(|node| points[3 * node + axis])
                    .sum::<f64>()
            };
            [0, 1, 2].map(|axis| sum(axis) / corners.len() as f64)
        };
        self.read("Offsets").windows(2).map(centre).collect()
    }

    /// The mean by volume of a scalar field's distance from `expected`.
    pub fn l1_error(&self, name: &str, expected: &[f64]) -> f64 {
        let (found, volumes) = (self.field(name), self.field("volume"));
        let errors = differences(&found, expected).zip(&volumes);
        let integral: f64 = errors.map(|(error, volume)| error.abs() * volume).sum();
        integral / volumes.iter().sum::<f64>()
    }

    pub fn is_positive(&self) -> bool {
        let values = [self.field("rho"), self.field("p")].concat();
        values.iter().all(|&value| value > 0.0 && value.is_finite())
    }

    fn read<T: hdf5::H5Type>(&self, name: &str) -> Vec<T> {
        let dataset = self.0.dataset(&format!("VTKHDF/{name}")).unwrap();
        dataset.read_raw().unwrap()
    }
}
