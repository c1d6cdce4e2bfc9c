//! The CLI, run in the test's own process.

use crate::cli::{self, Console};
use crate::operation::Documents;

/// What a command printed, and its exit status.
#[doc(hidden)]
#[derive(Debug)]
pub struct CliRun {
    pub status: u8,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command in this process, with only these variables, no profiles and no input.
#[doc(hidden)]
pub async fn run_cli(
    documents: Documents,
    arguments: Vec<String>,
    variables: &[(&str, &str)],
    on_terminal: bool,
) -> CliRun {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let variable = |name: &str| Some(variables.iter().find(|(key, _)| *key == name)?.1.to_owned());
    let mut console = Console {
        program: None,
        stdin: Box::new(std::io::empty()),
        stdout: Box::new(&mut stdout),
        stderr: Box::new(&mut stderr),
        attended: on_terminal,
        width: on_terminal.then_some(cli::USUAL_WIDTH),
        redraws: false,
        status: None,
        variables: Box::new(variable),
        configuration: None,
    };
    let arguments = arguments.into_iter().map(Into::into).collect();
    let status = cli::run(documents, arguments, &mut console).await;
    drop(console);
    CliRun {
        status,
        stdout: String::from_utf8_lossy(&stdout).into(),
        stderr: String::from_utf8_lossy(&stderr).into(),
    }
}
