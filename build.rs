//! Compiles each family of kernels in `device/` to PTX, one file for each kernel, when the `cuda` feature is on.
//!
//! This file, `ptx/` and `device/core/src/parallel/gpu.rs` are all that know which compiler makes the PTX.

mod ptx {
    pub mod items;
    pub mod spaces;
}

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use ptx::items::{Item, needed_by, parse};
use ptx::spaces::name_spaces;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The crates that have kernels, without their `eider-`.
const FAMILIES: [&str; 8] = [
    "common",
    "tables",
    "teno",
    "flow",
    "linear",
    "chemistry",
    "mhd",
    "hpcg",
];
const ENTRY: &str = "\n.visible .entry ";
/// What each kernel leaves in its body, in `gpu.rs`, to ask for `.maxnreg`.
const REGISTER_CAP: &str = "// register cap ";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CUDA").is_none() {
        return;
    }
    println!("cargo::rerun-if-changed=device");
    println!("cargo::rerun-if-env-changed=EIDER_SKIP_KERNELS");
    let output = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    if let Err(error) = write_kernels(&output) {
        // Cargo shows the nested compiler's messages only if the script fails.
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

/// Writes a file for each kernel, so that a run loads only what it uses, and a list of the files for
/// the host to include.
fn write_kernels(output: &Path) -> Result<()> {
    // The PTX is the same for every profile, so their builds may share a folder.
    let work = env::var_os("EIDER_PTX_DIR").map_or(output.join("target"), PathBuf::from);
    let (folder, mut list) = (output.join("ptx"), String::from("&[\n"));
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir(&folder)?;
    for family in FAMILIES {
        split(&compile(family, &work)?, &folder, &mut list)?;
    }
    Ok(fs::write(output.join("ptx.rs"), list + "]")?)
}

/// Cargo leaves the PTX of a family that has not changed as it is.
fn compile(family: &str, work: &Path) -> Result<String> {
    let ptx = work.join(format!("{family}.ptx"));
    let flags = [
        "-Ctarget-cpu=sm_70",
        "-Ctarget-feature=+ptx78",
        "-Zunstable-options",
        "-Cpanic=immediate-abort",
    ];
    let status = Command::new(env::var_os("CARGO").ok_or("cargo sets CARGO")?)
        .args([
            "rustc",
            &format!("--package=eider-{family}"),
            "--profile=ptx",
            "--target=nvptx64-nvidia-cuda",
        ])
        .args(["-Zbuild-std=core", "--crate-type=staticlib", "--target-dir"])
        .arg(work)
        .arg("--")
        .arg(format!("--emit=asm={}", ptx.display()))
        // An array stays in registers only if every loop over it is unrolled.
        .arg("-Cllvm-args=-unroll-threshold=4000")
        // This pass copies barriers into the arms of branches, which splits warps.
        .arg("-Zmir-enable-passes=-JumpThreading")
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env_remove("RUSTC_WRAPPER")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    if !status.success() {
        return Err("the kernels did not compile to PTX; if the output names a missing library source, run `rustup component add rust-src`".into());
    }
    Ok(fs::read_to_string(ptx)?)
}

fn split(ptx: &str, folder: &Path, list: &mut String) -> Result<()> {
    let (header, items) = parse(ptx);
    let (entries, shared): (Vec<_>, Vec<_>) = items
        .into_iter()
        .partition(|item| item.text.starts_with(ENTRY));
    for Item { name, text } in entries {
        let cap = text
            .split_once(REGISTER_CAP)
            .and_then(|(_, rest)| rest.lines().next())
            .ok_or("a kernel has no register cap")?;
        let entry = name_spaces(text).replacen("\n{", &format!("\n.maxnreg {cap}\n{{"), 1);
        let target = if entry.contains("mma.sync") {
            ".target sm_90"
        } else {
            ".target sm_70"
        };
        let path = folder.join(format!("{name}.ptx"));
        fs::write(
            &path,
            header.replacen(".target sm_70", target, 1) + &needed_by(text, &shared) + &entry,
        )?;
        writeln!(list, "({name:?}, include_str!({path:?})),")?;
    }
    Ok(())
}
