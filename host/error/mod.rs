//! Errors that say what is wrong, where, and how to put it right.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// What Eider's functions return.
pub type Result<T> = std::result::Result<T, Error>;

/// Whose fault an error is, which decides the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    /// The run failed: exit status 1.
    Run,
    /// The input or usage is wrong: exit status 2.
    Input,
}

/// Its text is that of the command line: what is wrong, where, and the remedy.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    /// Whether the input or the run is to blame.
    pub fault: Fault,
    /// Whether every rank has this error, so that none is waiting to hear of it.
    pub(crate) is_known_to_all: bool,
    message: String,
    place: Option<String>,
    help: Option<String>,
}

impl Error {
    pub(crate) fn input(message: impl Display) -> Self {
        Self::new(Fault::Input, message)
    }

    pub(crate) fn run(message: impl Display) -> Self {
        Self::new(Fault::Run, message)
    }

    fn new(fault: Fault, message: impl Display) -> Self {
        Self {
            fault,
            is_known_to_all: false,
            message: message.to_string(),
            place: None,
            help: None,
        }
    }

    /// Says where the error is, such as `case.toml:12`, unless a more exact place is known.
    pub(crate) fn at(mut self, place: impl Display) -> Self {
        self.place.get_or_insert_with(|| place.to_string());
        self
    }

    /// What is wrong, without the place and the remedy.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn known_to_all(mut self) -> Self {
        self.is_known_to_all = true;
        self
    }

    /// For one that comes from a world of this rank alone, inside a larger one.
    pub(crate) fn known_here_alone(mut self) -> Self {
        self.is_known_to_all = false;
        self
    }

    /// Says what to do about the error.
    pub(crate) fn help(mut self, remedy: impl Display) -> Self {
        self.help = Some(remedy.to_string());
        self
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "error: {}", self.message)?;
        if let Some(place) = &self.place {
            write!(formatter, "\n  --> {place}")?;
        }
        if let Some(help) = &self.help {
            write!(formatter, "\n  help: {help}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
