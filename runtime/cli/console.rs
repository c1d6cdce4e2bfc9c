//! What a command sees of the world around it, and how it prints.

use std::fmt::Display;
use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::Problem;
use crate::contract::problem::Kind;

type Variables<'a> = dyn Fn(&str) -> Option<String> + Send + 'a;

pub(crate) struct Console<'a> {
    /// What usage calls the program, if not by the service's name.
    pub program: Option<&'static str>,
    pub stdin: Box<dyn Read + Send + 'a>,
    pub stdout: Box<dyn Write + Send + 'a>,
    pub stderr: Box<dyn Write + Send + 'a>,
    /// Whether a person is at a terminal.
    pub attended: bool,
    /// Whether the standard output is a terminal, and so no place for a file.
    pub shows: bool,
    pub variables: Box<Variables<'a>>,
    /// The user's configuration folder.
    pub configuration: Option<PathBuf>,
}

impl Console<'_> {
    pub fn of_process() -> Self {
        Self {
            program: None,
            stdin: Box::new(io::stdin()),
            stdout: Box::new(io::stdout()),
            stderr: Box::new(io::stderr()),
            attended: io::stdin().is_terminal() && io::stderr().is_terminal(),
            shows: io::stdout().is_terminal(),
            variables: Box::new(|name| Some(std::env::var_os(name)?.to_string_lossy().into())),
            configuration: dirs::config_dir(),
        }
    }

    pub fn print(&mut self, output: &Value) -> Result<(), Problem> {
        self.write(format!("{output:#}\n").as_bytes())
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Problem> {
        self.offer(bytes).map(drop)
    }

    /// Says whether anyone still reads.
    pub fn offer(&mut self, bytes: &[u8]) -> Result<bool, Problem> {
        match self
            .stdout
            .write_all(bytes)
            .and_then(|()| self.stdout.flush())
        {
            // A reader such as `head` may leave early.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Problem::internal(
                format!("The command ran, but its output can't be written: {error}"),
            )),
            written => Ok(written.is_ok()),
        }
    }

    /// A line on stderr. There is nowhere to report that it failed.
    pub fn tell(&mut self, line: impl Display) {
        let _ = self.stderr.write_all(format!("{line}\n").as_bytes());
    }

    /// Prints a problem, as one line unless a person reads it, and gives the exit status.
    pub fn fail(&mut self, problem: &Problem) -> u8 {
        match self.attended {
            true => self.tell(format_args!("{:#}", json!(problem))),
            false => self.tell(json!(problem)),
        }
        problem.exit_code()
    }
}

/// The command was not used as it must be.
pub(super) fn usage(detail: impl Into<String>) -> Problem {
    Kind::InvalidInput.because(detail)
}
