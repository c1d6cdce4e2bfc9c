//! Why a command stopped, and the status that it exits with.

use std::fmt::Display;
use std::path::Path;

use crate::emit::Defect;

#[derive(Debug)]
pub enum Failure {
    /// Drift, or a change that `diff` refuses. The report has the details.
    Refused,
    Usage(String),
    /// The report has the diagnostics.
    Invalid,
    Disk(String),
    Defect(Defect),
}

impl Failure {
    pub fn io(verb: &str, path: &Path, error: &impl Display) -> Self {
        Self::Disk(format!("could not {verb} {}: {error}", path.display()))
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Refused => 1,
            Self::Usage(_) => 2,
            Self::Invalid => 3,
            Self::Disk(_) | Self::Defect(_) => 4,
        }
    }

    /// What the report does not say already.
    pub fn message(&self) -> Option<String> {
        match self {
            Self::Refused | Self::Invalid => None,
            Self::Usage(message) | Self::Disk(message) => Some(message.clone()),
            Self::Defect(defect) => Some(format!(
                "could not make the output, through a fault in opgen: {defect}"
            )),
        }
    }
}

impl From<Defect> for Failure {
    fn from(defect: Defect) -> Self {
        Self::Defect(defect)
    }
}

impl From<crate::load::Unreadable> for Failure {
    fn from(unreadable: crate::load::Unreadable) -> Self {
        Self::io("read", &unreadable.path, &unreadable.source)
    }
}
