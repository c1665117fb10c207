//! What a new user does, away from the checkout.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::check_all;
use crate::support::process::{Process, eider};

fn run_in(folder: &Path, line: &str) -> Process {
    Process::run(eider(&line.split_whitespace().collect::<Vec<_>>()).current_dir(folder))
}

#[test]
fn three_commands_give_a_picture() {
    let folder = tempfile::tempdir().unwrap();
    for line in ["new sod", "run sod.toml", "plot out/sod --to sod.png"] {
        run_in(folder.path(), line).expect(0, &[]);
    }
    assert!(
        fs::read(folder.path().join("sod.png"))
            .unwrap()
            .starts_with(b"\x89PNG")
    );
    run_in(folder.path(), "new sod").expect(2, &["sod.toml", "--to"]);
    run_in(folder.path(), "new sdo").expect(2, &["no example", "sod"]);
}

#[test]
fn every_example_without_a_mesh_file_is_built_in_and_stands_alone() {
    let (folder, cases) = (
        tempfile::tempdir().unwrap(),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("cases"),
    );
    let (listed, files) = (
        run_in(folder.path(), "new").stdout,
        fs::read_dir(cases)
            .unwrap()
            .map(|entry| entry.unwrap().path()),
    );
    let is_alone = |file: &PathBuf| {
        file.extension().unwrap() == "toml"
            && !fs::read_to_string(file).unwrap().contains("\nfile =")
    };
    check_all(files.filter(is_alone), |file| {
        let name = file.file_stem().unwrap().to_str().unwrap();
        assert!(listed.contains(name));
        run_in(folder.path(), &format!("new {name}")).expect(0, &[]);
        run_in(folder.path(), &format!("check --memory {name}.toml")).expect(0, &["device memory"]);
    });
}

#[test]
fn every_command_shows_an_example() {
    let help = Process::run(&mut eider(&["--help"])).stdout;
    let commands = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    check_all(commands.filter(|&command| command != "help"), |command| {
        Process::run(&mut eider(&[command, "--help"]))
            .expect(0, &["Example: ", &format!("eider {command}")]);
    });
    Process::run(&mut eider(&["completions", "bash"])).expect(0, &["--restart"]);
}

#[test]
fn the_schema_lists_keys_and_choices() {
    let schema = Process::run(&mut eider(&["schema"])).json();
    let choices = |pointer: &str| {
        schema
            .pointer(&format!("/properties/{pointer}/anyOf/0/enum"))
            .unwrap()
            .to_string()
    };
    assert!(
        choices("scheme/properties/flux").contains("hlld")
            && choices("boundary/items/properties/type").contains("farfield")
    );
    assert!(
        schema
            .pointer("/properties/les/properties/thickened_flame/properties/T_burnt")
            .is_some()
    );
}

#[test]
fn the_case_files_in_the_manual_run() {
    let (folder, root) = (
        tempfile::tempdir().unwrap(),
        Path::new(env!("CARGO_MANIFEST_DIR")),
    );
    let pages = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([root.join("README.md")]);
    let pages: Vec<_> = pages
        .filter_map(|page| fs::read_to_string(page).ok())
        .collect();
    let blocks = pages
        .iter()
        .flat_map(|page| page.split("```toml\n").skip(1))
        .filter_map(|rest| rest.split("```").next());
    let cases: Vec<_> = blocks
        .filter(|block| block.contains("[time]") && !block.contains("file ="))
        .collect();
    assert!(cases.len() >= 3);
    check_all(cases, |case| {
        fs::write(folder.path().join("case.toml"), case).unwrap();
        run_in(
            folder.path(),
            "run case.toml --overwrite --device cpu --set time.steps=5",
        )
        .expect(0, &["done: 5 steps"]);
    });
}
