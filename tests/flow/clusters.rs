//! Launchers and limits, as schedulers set them.

use tempfile::tempdir;

use crate::support::case::Case;
use crate::support::check_all;
use crate::support::process::{Process, in_shell};
use crate::support::restart::files;
use crate::support::run::Run;

fn attempt_after(preamble: &str, case: &Case) -> Run {
    let folder = tempdir().unwrap();
    let process = Process::run(&mut in_shell(preamble, &case.run_command(folder.path())));
    Run { process, folder }
}

fn tetrahedra(side: usize) -> Case {
    Case::blank()
        .table(
            "mesh",
            format!("cells = [{side}, {side}, {side}], upper = 1, shape = 'tet', jitter = 0.1"),
        )
        .table("initial", "rho = 1, p = '1 + x'")
        .sides("symmetry", "")
        .table("time", "steps = 1")
}

#[test]
fn processes_that_mpi_does_not_join_are_refused_before_they_write() {
    let case = Case::example("sod").set("time.steps", 1);
    check_all(["SLURM_STEP_NUM_TASKS=4", "PMI_SIZE=2"], |variable| {
        let run = attempt_after(&format!("export {variable}"), &case);
        let run = run.expect(2, &["started several processes", variable]);
        assert!(files(run.folder.path()).is_empty());
    });
    let alone = [
        "SLURM_NTASKS=4",
        "SLURM_STEP_NUM_TASKS=1",
        "SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=40000",
    ];
    check_all(alone, |variables| {
        attempt_after(&format!("export {variables}"), &case).expect(0, &[]);
    });
}

#[test]
fn a_limit_on_addresses_counts_only_what_is_used() {
    const ONE_GIGABYTE: &str = "ulimit -v 1000000";
    let case = tetrahedra(4).threads(16);
    assert_eq!(
        attempt_after(ONE_GIGABYTE, &case)
            .expect(0, &[])
            .state_hash(),
        case.run().state_hash()
    );
    attempt_after(ONE_GIGABYTE, &tetrahedra(24))
        .expect(2, &["the case needs", "under the limit of `ulimit -v`"]);
}

#[test]
#[cfg(feature = "mpi")]
fn a_rank_has_every_core_unless_the_user_binds_it() {
    let cores = std::thread::available_parallelism().unwrap().get();
    let device = |options: &[&str]| {
        let folder = tempdir().unwrap();
        let mut command = std::process::Command::new("mpirun");
        command.envs([
            ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
            ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ]);
        // The shell stays between the launcher and the rank, as a job's wrapper does.
        command.args(options).args([
            "-np",
            "1",
            "sh",
            "-c",
            "\"$@\"; exit",
            "sh",
            env!("CARGO_BIN_EXE_eider"),
        ]);
        command
            .args(["run", "cases/sod.toml", "--device", "cpu", "--output"])
            .arg(folder.path());
        Run {
            process: Process::run(&mut command),
            folder,
        }
        .expect(0, &[])
        .summary()["device"]
            .to_string()
    };
    assert!(device(&[]).contains(&format!("({cores} thread")));
    assert!(device(&["--bind-to", "hwthread"]).contains("(1 thread)"));
}

#[test]
#[cfg(feature = "mpi")]
fn the_manuals_scripts_run_and_a_job_out_of_time_queues_itself_again() {
    use crate::support::process::with_mpi;

    let page = include_str!("../../docs/clusters.md").replace("--device gpu", "--device cpu");
    let scripts: Vec<_> = (page.split("```sh\n").skip(1))
        .map(|rest| rest.split("```").next().unwrap())
        .collect();
    let run = |script: &str| {
        let folder = tempdir().unwrap();
        std::fs::write(
            folder.path().join("case.toml"),
            include_str!("../../cases/sod.toml"),
        )
        .unwrap();
        let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_eider"))
            .parent()
            .unwrap();
        let slurm = r#"PATH=$0:$PATH SLURM_JOB_ID=7; scontrol() { echo "scontrol $*"; }"#;
        let mut shell = with_mpi("bash");
        shell
            .args(["-c", &format!("{slurm}\n{script}")])
            .arg(binaries);
        Process::run(shell.current_dir(folder.path()))
    };
    for script in &scripts {
        run(script).expect(0, &["done: "]);
    }
    let job = scripts.iter().find(|script| script.contains("#SBATCH"));
    let too_short = job.unwrap().replace("14100", "0.1 --set time.end=1e9");
    run(&too_short).expect(3, &["scontrol requeue 7"]);
}
