//! The manual's commands, run as a reader would type them.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::support::process::Process;
use crate::support::run::read_column;
use crate::support::{assert_near, check_all};

/// Saves the files that a page gives, and runs its commands that need no cluster, profiler or build.
fn follow(page: &Path, folder: &Path) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    symlink(root.join("cases"), folder.join("cases")).unwrap();
    fs::copy(root.join("cases/sod.toml"), folder.join("case.toml")).unwrap();
    let text = fs::read_to_string(page).unwrap();
    for [prose, block] in text.split("```").collect::<Vec<_>>().as_chunks().0 {
        let (language, block) = block.split_once('\n').unwrap();
        let name = prose
            .trim_end()
            .strip_suffix("`:")
            .and_then(|prose| prose.rsplit_once("Save this as `"));
        if let Some((_, name)) = name {
            fs::write(folder.join(name), block).unwrap();
        }
        let is_command = |line: &&str| {
            language == "sh" && (line.starts_with("eider ") || line.starts_with("gmsh "))
        };
        for line in block.lines().filter(is_command) {
            let script = format!("eider() {{ \"$0\" \"$@\"; }}; {line}");
            let mut shell = Command::new("sh");
            Process::run(
                shell
                    .args(["-c", &script, env!("CARGO_BIN_EXE_eider")])
                    .current_dir(folder),
            )
            .expect(0, &[]);
        }
    }
}

#[test]
fn every_page_can_be_followed() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = files.filter(|file| file.is_file() && !file.ends_with("tutorial.md"));
    check_all(pages.chain([root.join("README.md")]), |page| {
        follow(&page, tempfile::tempdir().unwrap().path())
    });
}

#[test]
fn the_tutorial_ends_with_the_drag_of_a_cylinder() {
    let folder = tempfile::tempdir().unwrap();
    follow(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/tutorial.md"),
        folder.path(),
    );
    let history = fs::read_to_string(folder.path().join("out/bow/history.csv")).unwrap();
    // Modified Newtonian theory, which is good to a few percent at Mach 3.
    let drag = read_column(&history, "body_fx").pop().unwrap();
    assert_near("the drag", drag / (1.0 + 2.0 / 3.0 * 11.06), 1.0, 0.05);
}
