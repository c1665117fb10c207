//! An HPCG rating as text: for people, and with the reference's keys for their scripts.

use crate::hpcg::validity::MOST_SPECTRAL_ITERATIONS;
use crate::hpcg::{REFERENCE_ITERATIONS, Rating};
use crate::profile::describe_kernels;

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

pub fn key_values(rating: &Rating) -> String {
    const SYMMETRY: &str = "Departure from Symmetry |x'Ay-y'Ax|/(2*||x||*||A||*||y||)/epsilon";
    let mut text = String::from("HPCG-Benchmark\nversion=3.1\n");
    let mut section = |name: &str, pairs: &[(&str, String)]| {
        text += &format!("{name}=\n");
        pairs
            .iter()
            .for_each(|(key, value)| text += &format!("{name}::{key}={value}\n"));
    };
    let axes = |keys: [&'static str; 3], count: &dyn Fn(usize) -> usize| {
        [0, 1, 2].map(|axis| (keys[axis], count(axis).to_string()))
    };
    let (
        Rating {
            size,
            ranks,
            iterations,
            sets,
            spectral,
            symmetry,
            reproducibility,
            ..
        },
        number,
    ) = (rating, |value: f64| value.to_string());
    let spectral_count = |test: usize| {
        spectral.iterations[test]
            .unwrap_or(REFERENCE_ITERATIONS)
            .to_string()
    };
    let charged =
        rating.gflops * (1.0 + *sets as f64 * rating.setup_seconds / 10.0 / rating.seconds);
    section(
        "Machine Summary",
        &[
            (
                "Distributed Processes",
                ranks.iter().product::<usize>().to_string(),
            ),
            (
                "Threads per processes",
                rayon::current_num_threads().to_string(),
            ),
        ],
    );
    section(
        "Global Problem Dimensions",
        &axes(["Global nx", "Global ny", "Global nz"], &|axis| {
            size[axis] * ranks[axis]
        }),
    );
    section(
        "Processor Dimensions",
        &axes(["npx", "npy", "npz"], &|axis| ranks[axis]),
    );
    section(
        "Local Domain Dimensions",
        &axes(["nx", "ny", "nz"], &|axis| size[axis]),
    );
    section(
        "Setup Information",
        &[("Setup Time", number(rating.setup_seconds))],
    );
    section(
        "Linear System Information",
        &[
            ("Number of Equations", number(rating.rows)),
            ("Number of Nonzero Terms", number(rating.nonzeros)),
        ],
    );
    section(
        "Memory Use Information",
        &[(
            "Total memory used for data (Gbytes)",
            number(1e-9 * (rating.device_bytes * ranks.iter().product::<usize>()) as f64),
        )],
    );
    section(
        "Spectral Convergence Tests",
        &[
            ("Result", verdict(spectral.passed).into()),
            (
                "Unpreconditioned::Maximum iteration count",
                spectral_count(0),
            ),
            (
                "Unpreconditioned::Expected iteration count",
                MOST_SPECTRAL_ITERATIONS[0].to_string(),
            ),
            ("Preconditioned::Maximum iteration count", spectral_count(1)),
            (
                "Preconditioned::Expected iteration count",
                MOST_SPECTRAL_ITERATIONS[1].to_string(),
            ),
        ],
    );
    section(
        SYMMETRY,
        &[
            ("Result", verdict(symmetry.passed).into()),
            (
                "Departure for SpMV",
                format!("{:e}", symmetry.departures[0]),
            ),
            ("Departure for MG", format!("{:e}", symmetry.departures[1])),
        ],
    );
    section(
        "Iteration Count Information",
        &[
            ("Result", verdict(rating.converged).into()),
            (
                "Reference CG iterations per set",
                REFERENCE_ITERATIONS.to_string(),
            ),
            ("Optimized CG iterations per set", iterations.to_string()),
            (
                "Total number of reference iterations",
                (sets * REFERENCE_ITERATIONS).to_string(),
            ),
            (
                "Total number of optimized iterations",
                (sets * iterations).to_string(),
            ),
        ],
    );
    section(
        "Reproducibility Information",
        &[
            ("Result", verdict(reproducibility.passed).into()),
            (
                "Scaled residual mean",
                format!("{:e}", reproducibility.mean),
            ),
            (
                "Scaled residual variance",
                format!("{:e}", reproducibility.variance),
            ),
        ],
    );
    section(
        "Benchmark Time Summary",
        &[
            ("Optimization phase", "0".into()),
            ("Total", number(rating.seconds)),
        ],
    );
    section(
        "GFLOP/s Summary",
        &[
            ("Raw Total", number(rating.raw_gflops)),
            ("Total with convergence overhead", number(charged)),
            (
                "Total with convergence and optimization phase overhead",
                number(rating.gflops),
            ),
        ],
    );
    if rating.conforms {
        section(
            "Final Summary",
            &[
                (
                    "HPCG result is VALID with a GFLOP/s rating of",
                    number(rating.gflops),
                ),
                ("HPCG 2.4 rating for historical reasons is", number(charged)),
                (
                    "Results are valid but execution time (sec) is",
                    number(rating.seconds),
                ),
            ][..if rating.departures.is_empty() { 2 } else { 3 }],
        );
    } else {
        section(
            "Final Summary",
            &[
                ("HPCG result is", "INVALID.".into()),
                ("Reason", rating.departures[0].clone()),
            ],
        );
    }
    text
}
