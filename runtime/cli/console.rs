//! What a command sees of the world around it, and how it prints.

use std::fmt::Display;
use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;

use serde_json::{Value, json};

use super::status::Status;
use crate::Problem;
use crate::contract::problem::Kind;

pub(crate) const USUAL_WIDTH: usize = 80;

type Variables<'a> = dyn Fn(&str) -> Option<String> + Send + 'a;

pub(crate) struct Console<'a> {
    /// What usage calls the program, if not by the service's name.
    pub program: Option<&'static str>,
    pub stdin: Box<dyn Read + Send + 'a>,
    pub stdout: Box<dyn Write + Send + 'a>,
    pub stderr: Box<dyn Write + Send + 'a>,
    /// Whether a person is at a terminal.
    pub attended: bool,
    /// Its columns, if the standard output is a terminal.
    pub width: Option<usize>,
    /// Whether the process's own stderr is a terminal that can redraw a line.
    pub redraws: bool,
    pub status: Option<Status>,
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
            width: io::stdout().is_terminal().then(|| {
                terminal_size::terminal_size_of(io::stdout())
                    .map_or(USUAL_WIDTH, |it| it.0.0.into())
            }),
            redraws: io::stderr().is_terminal()
                && std::env::var_os("TERM").is_none_or(|it| it != "dumb"),
            status: None,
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
        self.status.iter().for_each(Status::erase);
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
        self.status.iter().for_each(Status::erase);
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

/// A stranger's text, with each character escaped that would command a terminal, but for the `kept`.
pub(super) fn printable(text: &str, kept: &[char]) -> String {
    let mut shown = String::with_capacity(text.len());
    for it in text.chars() {
        let commands =
            it.is_control() || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match commands && !kept.contains(&it) {
            true => shown.extend(it.escape_default()),
            false => shown.push(it),
        }
    }
    shown
}

/// The command was not used as it must be.
pub(super) fn usage(detail: impl Into<String>) -> Problem {
    Kind::InvalidInput.because(detail)
}
