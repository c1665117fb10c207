//! An HPCG rating as text: for people, and with the reference's keys for their scripts.

use std::fmt::Display;

use crate::backend::describe_kernels;
use crate::hpcg::validity::MOST_SPECTRAL_ITERATIONS;
use crate::hpcg::{ByKernel, OFFICIAL_SECONDS, REFERENCE_ITERATIONS, Rating};

fn verdict(passed: bool) -> &'static str {
    if passed { "PASSED" } else { "FAILED" }
}

pub fn describe(rating: &Rating) -> String {
    let Rating {
        size: [x, y, z],
        ranks,
        gflops,
        raw_gflops,
        iterations,
        sets,
        ms_per_iteration,
        setup_seconds,
        ..
    } = rating;
    let mut text = format!(
        "{gflops:.2} GFLOP/s on {} x {}, with {x} x {y} x {z} points each",
        ranks.iter().product::<usize>(),
        rating.device
    );
    text += &format!(
        "\n  {raw_gflops:.2} before extra iterations and {setup_seconds:.3} s of setup are charged"
    );
    text += &format!(
        "\n  {sets} sets of {iterations} iterations, at {ms_per_iteration:.3} ms each, to a residual of {:.3e}",
        rating.reproducibility.mean
    );
    let tests = [
        rating.converged,
        rating.spectral.passed,
        rating.symmetry.passed,
        rating.reproducibility.passed,
    ]
    .map(|passed| verdict(passed).to_lowercase());
    text += &format!(
        "\n  convergence {}, spectral {}, symmetry {}, reproducibility {}",
        tests[0], tests[1], tests[2], tests[3]
    );
    text += if rating.conforms {
        "\n  the run conforms to HPCG's rules"
    } else {
        "\n  the run does not conform to HPCG's rules"
    };
    for departure in &rating.departures {
        text += &format!("\n    {departure}");
    }
    text + &describe_kernels(&rating.kernels, rating.limits)
}

pub fn file_name() -> String {
    format!(
        "HPCG-Benchmark_3.1_{}.txt",
        jiff::Timestamp::now().strftime("%Y-%m-%d_%H-%M-%S")
    )
}

/// Lines of `section::key=value`.
struct Report {
    text: String,
    section: String,
}

impl Report {
    fn section(&mut self, name: &str) -> &mut Self {
        self.text += &format!("{name}=\n");
        self.section = name.into();
        self
    }

    fn banner(&mut self, title: &str) -> &mut Self {
        self.section(&format!("########## {title} ##########"))
    }

    fn put(&mut self, key: &str, value: impl Display) -> &mut Self {
        self.text += &format!("{}::{key}={value}\n", self.section);
        self
    }

    fn axes(&mut self, prefix: &str, counts: [usize; 3]) -> &mut Self {
        for (axis, count) in ["x", "y", "z"].into_iter().zip(counts) {
            self.put(&format!("{prefix}{axis}"), count);
        }
        self
    }

    fn kernels(&mut self, prefix: &str, values: [f64; 4]) -> &mut Self {
        for (kernel, value) in ["DDOT", "WAXPBY", "SpMV", "MG"].into_iter().zip(values) {
            self.put(&format!("{prefix}{kernel}"), value);
        }
        self
    }
}

pub fn key_values(rating: &Rating) -> String {
    let mut report = Report {
        text: "HPCG-Benchmark\nversion=3.1\nRelease date=March 28, 2019\n".into(),
        section: String::new(),
    };
    for part in [problem, memory, tests, performance] {
        part(&mut report, rating);
    }
    report.text
}

fn problem(report: &mut Report, rating: &Rating) {
    let (size, ranks) = (rating.size, rating.ranks);
    report
        .section("Machine Summary")
        .put("Distributed Processes", ranks.iter().product::<usize>())
        .put("Threads per processes", rayon::current_num_threads());
    report
        .section("Global Problem Dimensions")
        .axes("Global n", [0, 1, 2].map(|axis| size[axis] * ranks[axis]));
    report.section("Processor Dimensions").axes("np", ranks);
    report
        .section("Local Domain Dimensions")
        .put("nx", size[0])
        .put("ny", size[1])
        .put("Lower ipz", 0)
        .put("Upper ipz", ranks[2] - 1)
        .put("nz", size[2]);
    report.banner("Problem Summary ");
    report
        .section("Setup Information")
        .put("Setup Time", rating.setup_seconds);
    report
        .section("Linear System Information")
        .put("Number of Equations", rating.rows)
        .put("Number of Nonzero Terms", rating.nonzeros);
    let coarse = &rating.details.coarse_levels;
    report
        .section("Multigrid Information")
        .put("Number of coarse grid levels", coarse.len());
    report.section("Multigrid Information::Coarse Grids");
    for (level, [rows, entries, _]) in (1..).zip(coarse) {
        report
            .put("Grid Level", level)
            .put("Number of Equations", rows)
            .put("Number of Nonzero Terms", entries)
            .put("Number of Presmoother Steps", 1)
            .put("Number of Postsmoother Steps", 1);
    }
}

/// The matrix is made in its final form, so no memory and no time go on optimising it.
fn memory(report: &mut Report, rating: &Rating) {
    let total = (rating.device_bytes * rating.ranks.iter().product::<usize>()) as f64;
    let coarse = || rating.details.coarse_levels.iter().map(|[.., bytes]| bytes);
    report.banner("Memory Use Summary ");
    report
        .section("Memory Use Information")
        .put("Total memory used for data (Gbytes)", total / 1e9)
        .put("Memory used for OptimizeProblem data (Gbytes)", 0)
        .put(
            "Bytes per equation (Total memory / Number of Equations)",
            total / rating.rows,
        )
        .put(
            "Memory used for linear system and CG (Gbytes)",
            (total - coarse().sum::<f64>()) / 1e9,
        );
    report.section("Memory Use Information::Coarse Grids");
    for (level, bytes) in (1..).zip(coarse()) {
        report
            .put("Grid Level", level)
            .put("Memory used", bytes / 1e9);
    }
}

fn tests(report: &mut Report, rating: &Rating) {
    let Rating {
        iterations,
        sets,
        spectral,
        symmetry,
        reproducibility,
        ..
    } = rating;
    report.banner("V&V Testing Summary ");
    report
        .section("Spectral Convergence Tests")
        .put("Result", verdict(spectral.passed));
    for (test, name) in ["Unpreconditioned", "Preconditioned"]
        .into_iter()
        .enumerate()
    {
        report
            .section(&format!("Spectral Convergence Tests::{name}"))
            .put(
                "Maximum iteration count",
                spectral.iterations[test].unwrap_or(REFERENCE_ITERATIONS),
            )
            .put("Expected iteration count", MOST_SPECTRAL_ITERATIONS[test]);
    }
    report
        .section("Departure from Symmetry |x'Ay-y'Ax|/(2*||x||*||A||*||y||)/epsilon")
        .put("Result", verdict(symmetry.passed))
        .put(
            "Departure for SpMV",
            format!("{:e}", symmetry.departures[0]),
        )
        .put("Departure for MG", format!("{:e}", symmetry.departures[1]));
    report.banner("Iterations Summary ");
    report
        .section("Iteration Count Information")
        .put("Result", verdict(rating.converged))
        .put("Reference CG iterations per set", REFERENCE_ITERATIONS)
        .put("Optimized CG iterations per set", iterations)
        .put(
            "Total number of reference iterations",
            sets * REFERENCE_ITERATIONS,
        )
        .put("Total number of optimized iterations", sets * iterations);
    report.banner("Reproducibility Summary ");
    report
        .section("Reproducibility Information")
        .put("Result", verdict(reproducibility.passed))
        .put(
            "Scaled residual mean",
            format!("{:e}", reproducibility.mean),
        )
        .put(
            "Scaled residual variance",
            format!("{:e}", reproducibility.variance),
        );
}

fn performance(report: &mut Report, rating: &Rating) {
    let (details, seconds) = (&rating.details, rating.seconds);
    let listed = |ByKernel {
                      ddot,
                      waxpby,
                      spmv,
                      mg,
                  }| [ddot, waxpby, spmv, mg];
    let (flops, times) = (listed(details.flops), listed(details.seconds));
    let without_setup =
        rating.gflops * (1.0 + rating.sets as f64 * rating.setup_seconds / 10.0 / seconds);
    let [read, written] = details.traffic.map(|bytes| bytes / 1e9 / seconds);
    report.banner("Performance Summary (times in sec)");
    report
        .section("Benchmark Time Summary")
        .put("Optimization phase", 0)
        .kernels("", times)
        .put("Total", seconds);
    report
        .section("Floating Point Operations Summary")
        .kernels("Raw ", flops)
        .put("Total", details.flops.total())
        .put(
            "Total with convergence overhead",
            (1e9 * without_setup * seconds).round(),
        );
    report
        .section("GB/s Summary")
        .put("Raw Read B/W", read)
        .put("Raw Write B/W", written)
        .put("Raw Total B/W", read + written)
        .put(
            "Total with convergence and optimization phase overhead",
            (read + written) * rating.gflops / rating.raw_gflops,
        );
    report
        .section("GFLOP/s Summary")
        .kernels(
            "Raw ",
            std::array::from_fn(|kernel| flops[kernel] / 1e9 / times[kernel]),
        )
        .put("Raw Total", rating.raw_gflops)
        .put("Total with convergence overhead", without_setup)
        .put(
            "Total with convergence and optimization phase overhead",
            rating.gflops,
        );
    report
        .section("User Optimization Overheads")
        .put("Optimization phase time (sec)", 0)
        .put("Optimization phase time vs reference SpMV+MG time", 0);
    let reductions = || details.reduction_seconds.iter().copied();
    report
        .section("DDOT Timing Variations")
        .put(
            "Min DDOT MPI_Allreduce time",
            reductions().fold(f64::INFINITY, f64::min),
        )
        .put(
            "Max DDOT MPI_Allreduce time",
            reductions().fold(0.0, f64::max),
        )
        .put(
            "Avg DDOT MPI_Allreduce time",
            reductions().sum::<f64>() / reductions().len() as f64,
        );
    report.section("Final Summary");
    if !rating.conforms {
        report
            .put("HPCG result is", "INVALID.")
            .put("Reason", &rating.departures[0]);
        return;
    }
    report
        .put(
            "HPCG result is VALID with a GFLOP/s rating of",
            rating.gflops,
        )
        .put("HPCG 2.4 rating for historical reasons is", without_setup);
    if seconds < OFFICIAL_SECONDS {
        report
            .put("Results are valid but execution time (sec) is", seconds)
            .put(
                "Official results execution time (sec) must be at least",
                OFFICIAL_SECONDS,
            );
    }
}
