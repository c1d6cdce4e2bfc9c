//! The example as a user runs it: the server and the CLI, each a process of its own.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use hosting_api::DOCUMENTS;
use hosting_api::runtime::testing::CliRun;
use tempfile::TempDir;

use crate::support::{Server, opgen_command, parse};

/// What serves the example's records, and what calls and administers it.
#[derive(Clone, Copy, PartialEq)]
pub enum Programs {
    Compiled,
    CompiledMock,
    /// The compiled server, with `opgen call` and `opgen admin`.
    Hosted,
    /// `opgen` alone.
    HostedMock,
}

/// Runs each of these tests, which take an [`Example`], with each of these programs.
#[macro_export]
macro_rules! with_each {
    ($($module:ident: $programs:ident),+; $tests:tt) => {
        $($crate::with_each!($module $programs $tests);)+
    };
    ($module:ident $programs:ident [$($test:ident),+ $(,)?]) => {
        mod $module {
            use $crate::example::{Example, Programs};
            $(#[test]
            fn $test() {
                super::$test(Example::of(Programs::$programs));
            })+
        }
    };
}

pub struct Example {
    pub url: String,
    /// The token of an agent with 100 credits.
    pub agent: String,
    /// The token of a person who holds every scope.
    pub person: String,
    server: Child,
    pub home: TempDir,
    programs: Programs,
}

impl Example {
    pub fn start() -> Self {
        Self::of(Programs::Compiled)
    }

    pub fn of(programs: Programs) -> Self {
        let home = tempfile::tempdir().unwrap();
        if programs.is_hosted() {
            copy_records(home.path());
        }
        let token = |flags: &str| {
            let made = programs
                .admin(home.path(), &format!("tokens create {flags}"))
                .output();
            let made = parse(&String::from_utf8(made.unwrap().stdout).unwrap());
            made["token"].as_str().unwrap().to_owned()
        };
        let agent = token("--name agent --kind agent --budget 100");
        let person = token("--name person --kind human --scope ops:approve --scope secrets:write");
        let (server, url) = serve(programs, home.path());
        Self {
            url,
            agent,
            person,
            server,
            home,
            programs,
        }
    }

    /// Kills the server and starts another on the same files.
    pub fn restart(&mut self) {
        self.kill();
        (self.server, self.url) = serve(self.programs, self.home.path());
    }

    /// The server's process id.
    #[cfg(target_os = "linux")]
    pub fn id(&self) -> u32 {
        self.server.id()
    }

    fn kill(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }

    pub fn as_holder_of(&self, token: &str) -> Server {
        Server::at(DOCUMENTS, self.url.clone()).with_token(token)
    }

    /// The handlers' own database.
    pub fn data_file(&self) -> PathBuf {
        self.home.path().join("hosting-data.db")
    }

    /// The user's configuration folder, at a place where Linux and macOS both look.
    pub fn configuration(&self) -> PathBuf {
        self.home.path().join("Library/Application Support")
    }

    /// The CLI with no variables of its own. No argument in `line` holds a space.
    pub fn command(&self, line: &str) -> Command {
        let mut command = match self.programs.is_hosted() {
            true => hosted(self.home.path(), "call"),
            false => Command::new(env!("CARGO_BIN_EXE_tested-cli")),
        };
        for variable in ["HOSTING_BASE_URL", "HOSTING_TOKEN", "HOSTING_PROFILE"] {
            command.env_remove(variable);
        }
        command
            .args(line.split_whitespace())
            .current_dir(&self.home)
            .env("HOME", self.home.path())
            .env("XDG_CONFIG_HOME", self.configuration())
            .stdin(Stdio::null());
        command
    }

    pub fn admin(&self, line: &str) -> CliRun {
        run(&mut self.programs.admin(self.home.path(), line))
    }

    pub fn cli(&self, token: &str, line: &str) -> CliRun {
        let variables = [("HOSTING_BASE_URL", &*self.url), ("HOSTING_TOKEN", token)];
        run(self.command(line).envs(variables))
    }
}

impl Drop for Example {
    fn drop(&mut self) {
        self.kill();
    }
}

pub fn run(command: &mut Command) -> CliRun {
    let output = command.output().unwrap();
    CliRun {
        status: output.status.code().unwrap().try_into().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// A folder with `opgen.yaml`, the records and nothing else.
fn copy_records(home: &Path) {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    std::fs::copy(repository.join("opgen.yaml"), home.join("opgen.yaml")).unwrap();
    std::fs::create_dir(home.join("operations")).unwrap();
    for file in repository.join("operations").read_dir().unwrap() {
        let file = file.unwrap();
        std::fs::copy(file.path(), home.join("operations").join(file.file_name())).unwrap();
    }
}

/// `opgen`, with no other program to be found and no variable set.
pub fn hosted(home: &Path, line: &str) -> Command {
    let mut command = opgen_command();
    command
        .env_clear()
        .env("PATH", "")
        .args(line.split(' '))
        .current_dir(home);
    command
}

impl Programs {
    fn is_hosted(self) -> bool {
        matches!(self, Self::Hosted | Self::HostedMock)
    }

    fn admin(self, home: &Path, line: &str) -> Command {
        match self.is_hosted() {
            true => hosted(home, &format!("admin {line}")),
            false => self.compiled(home, line),
        }
    }

    fn compiled(self, home: &Path, line: &str) -> Command {
        let mut command = Command::new(match self {
            Self::CompiledMock => env!("CARGO_BIN_EXE_tested-mock"),
            _ => env!("CARGO_BIN_EXE_tested-server"),
        });
        command.args(line.split(' ')).current_dir(home);
        command
            .env_remove("HOSTING_STORE")
            .env_remove("HOSTING_ARTIFACTS")
            .env_remove("HOSTING_DATA");
        command
    }
}

fn serve(programs: Programs, home: &Path) -> (Child, String) {
    let mut command = match programs {
        Programs::HostedMock => hosted(home, "mock --listen 127.0.0.1:0"),
        _ => programs.compiled(home, "serve --listen 127.0.0.1:0"),
    };
    let mut server = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(server.stderr.take().unwrap())
        .lines()
        .map_while(Result::ok);
    let url = log.find_map(|line| Some(line.strip_prefix("listening on ")?.to_owned()));
    // A full pipe would stop the server.
    std::thread::spawn(move || log.for_each(drop));
    (server, url.expect("the server did not start"))
}
