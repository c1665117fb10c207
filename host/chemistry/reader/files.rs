//! The mechanism's file, and those that its phase takes sections from.

use std::env;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::notes::Notes;
use super::units::Units;
use super::yaml::{self, Node};
use crate::error::{Error, Result};
use crate::input::{as_utf8, nearest};

/// In bytes.
const LARGEST_FILE: usize = 32 << 20;
const MOST_FILES: usize = 32;

pub struct Files {
    pub root: Node,
    pub notes: Notes,
    folder: PathBuf,
    others: Vec<(String, Node)>,
    /// The names of the root's sections that have been read.
    used: Vec<String>,
}

/// A list of entries, and the units in force there.
pub struct Section {
    pub entries: Vec<Node>,
    pub units: Units,
}

/// Reads UTF-8, or UTF-16 with a byte order mark. Other bytes can be in remarks alone.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| {
            as_utf8(file)
                .take(LARGEST_FILE as u64 + 1)
                .read_to_end(&mut bytes)
        })
        .map_err(|error| {
            Error::input(format!(
                "cannot read the mechanism {}: {error}",
                path.display()
            ))
            .help("check the path")
        })?;
    if bytes.len() > LARGEST_FILE {
        return Err(Error::input(format!(
            "{} is over {} MB, too large for a mechanism",
            path.display(),
            LARGEST_FILE >> 20
        )));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn document(text: &str, path: &Path, notes: &Notes) -> Result<Node> {
    let (text, file) = (
        text.trim_start_matches('\u{feff}'),
        path.display().to_string(),
    );
    // The parser would take it for the end of the file.
    if let Some(place) = text.find('\0') {
        let line = 1 + text[..place].matches('\n').count();
        return Err(Error::input("the file holds a zero byte")
            .at(format!("{file}:{line}"))
            .help("save it as UTF-8 text"));
    }
    // Remarks taken over from Chemkin files may hold form feeds and the like, which YAML forbids.
    let text = text.replace(
        |letter: char| letter.is_control() && !"\t\r\n".contains(letter),
        " ",
    );
    let root = yaml::parse(&text, &file, notes)?;
    let entries = root.entries().map_err(|_| {
        root.error("this is not a Cantera YAML mechanism")
            .help("convert Chemkin and CTI files with Cantera's ck2yaml and cti2yaml")
    })?;
    // A section may have any name, but a slip in this one would change every rate.
    for (key, value) in entries {
        if value.is_map() && key.text()? != "units" && nearest(key.text()?, &["units"]).is_some() {
            key.note(format!(
                "the key {key} is ignored, as in Cantera; did you mean \"units\"?"
            ));
        }
    }
    Ok(root)
}

impl Files {
    pub fn new(text: &str, path: &Path) -> Result<Self> {
        let notes = Notes::default();
        Ok(Self {
            root: document(text, path, &notes)?,
            notes,
            folder: path.parent().unwrap_or(Path::new("")).into(),
            others: Vec::new(),
            used: Vec::new(),
        })
    }

    /// The section `name`, or `file/name` of another file, that `asker` asks for.
    pub fn section(&mut self, asker: &Node, name: &str) -> Result<Section> {
        let (root, name) = match name.rsplit_once('/') {
            Some((file, name)) => (
                self.other(file).map_err(|error| error.at(asker.place()))?,
                name,
            ),
            None => {
                self.used.push(name.into());
                (self.root.clone(), name)
            }
        };
        let missing = || {
            asker
                .error(format!("{} has no section \"{name}\"", root.file()))
                .help("add it, or check that the file is whole")
        };
        let (mut entries, mut units) = (
            root.get(name).ok_or_else(missing)?.list()?,
            Units::SI.within(&root)?,
        );
        if let [first, rest @ ..] = entries
            && first.get("units").is_some()
            && first.entries()?.len() == 1
        {
            (entries, units) = (rest, units.within(first)?);
        }
        Ok(Section {
            entries: entries.to_vec(),
            units,
        })
    }

    pub fn optional_section(&mut self, name: &str) -> Result<Vec<Node>> {
        match self.root.get(name).cloned() {
            Some(section) => Ok(self.section(&section, name)?.entries),
            None => Ok(Vec::new()),
        }
    }

    /// The names of the sections of reactions that have not been read.
    pub fn unused_reactions(&self) -> Vec<&Node> {
        let holds_reactions = |section: &Node| {
            section
                .list()
                .is_ok_and(|items| items.iter().any(|item| item.get("equation").is_some()))
        };
        let is_used = |key: &Node| self.used.iter().any(|used| key.as_text() == Some(used));
        let entries = self.root.entries().unwrap_or_default().iter();
        entries
            .filter(|(key, section)| !is_used(key) && holds_reactions(section))
            .map(|(key, _)| key)
            .collect()
    }

    fn other(&mut self, file: &str) -> Result<Node> {
        if let Some((_, root)) = self.others.iter().find(|(known, _)| known == file) {
            return Ok(root.clone());
        } else if self.others.len() == MOST_FILES {
            return Err(Error::input(format!(
                "the phase draws on over {MOST_FILES} files"
            )));
        }
        let data = env::var_os("CANTERA_DATA").unwrap_or_default();
        let folders = [self.folder.clone()]
            .into_iter()
            .chain(env::split_paths(&data));
        let found = folders
            .map(|folder| folder.join(file))
            .find(|path| path.exists());
        let path = found.unwrap_or_else(|| self.folder.join(file));
        let text = read_text(&path).map_err(|error| {
            error.help("put it beside the file that names it, or list its folder in CANTERA_DATA")
        })?;
        let root = document(&text, &path, &self.notes)?;
        self.others.push((file.into(), root.clone()));
        Ok(root)
    }
}
