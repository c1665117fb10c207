//! The host's modules stand in layers: none imports from one that imports from it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

fn name(path: &Path) -> String {
    path.file_name().unwrap().to_str().unwrap().into()
}

/// The first word after each `crate::`, outside comments.
fn imports(path: &Path) -> BTreeSet<String> {
    if path.is_dir() {
        return entries(path).flat_map(|path| imports(&path)).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let paths = code.flat_map(|line| line.split("crate::").skip(1));
    let words = |rest: &str| -> Vec<String> {
        let listed = rest
            .strip_prefix('{')
            .map_or(vec![rest], |list| list.split(", ").collect());
        let word = |item: &str| {
            item.chars()
                .take_while(|&letter| letter.is_alphanumeric() || letter == '_')
                .collect()
        };
        listed.into_iter().map(word).collect()
    };
    paths.flat_map(words).collect()
}

#[test]
fn the_host_has_no_loose_files_and_no_cycles() {
    let (folders, files): (Vec<_>, Vec<_>) =
        entries(Path::new("host")).partition(|path| path.is_dir());
    let files: BTreeSet<_> = files.iter().map(|file| name(file)).collect();
    assert_eq!(files, ["lib.rs", "main.rs"].map(String::from).into());

    let mut left: BTreeMap<_, _> = folders
        .iter()
        .map(|folder| (name(folder), imports(folder)))
        .collect();
    for solver in ["flow", "mhd", "hpcg"] {
        let others = ["flow", "mhd", "hpcg"]
            .into_iter()
            .filter(|&other| other != solver);
        assert_eq!(
            others.clone().find(|&other| left[solver].contains(other)),
            None,
            "in {solver}"
        );
    }
    while !left.is_empty() {
        let is_lowest = |(module, used): &(&String, &BTreeSet<String>)| {
            used.iter()
                .all(|other| other == *module || !left.contains_key(other))
        };
        let Some((lowest, _)) = left.iter().find(is_lowest) else {
            panic!("some of these import each other: {left:?}");
        };
        left.remove(&lowest.clone());
    }
}
