//! The example as a user runs it: the server and the CLI, each a process of its own.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use hosting_api::DOCUMENTS;
use hosting_api::runtime::testing::CliRun;
use tempfile::TempDir;

use crate::support::{Server, parse};

pub struct Example {
    pub url: String,
    /// The token of an agent with 100 credits.
    pub agent: String,
    /// The token of a person who holds every scope.
    pub person: String,
    server: Child,
    home: TempDir,
}

impl Example {
    pub fn start() -> Self {
        let home = tempfile::tempdir().unwrap();
        let token = |flags: &str| {
            let made = server(&home, &format!("tokens create {flags}")).output();
            let made = parse(&String::from_utf8(made.unwrap().stdout).unwrap());
            made["token"].as_str().unwrap().to_owned()
        };
        let agent = token("--name agent --kind agent --budget 100");
        let person = token("--name person --kind human --scope ops:approve --scope secrets:write");
        let (server, url) = serve(&home);
        Self {
            url,
            agent,
            person,
            server,
            home,
        }
    }

    /// Kills the server and starts another on the same files.
    pub fn restart(&mut self) {
        self.kill();
        (self.server, self.url) = serve(&self.home);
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
        self.home.path().join("hosting.json")
    }

    /// The user's configuration folder, at a place where Linux and macOS both look.
    pub fn configuration(&self) -> PathBuf {
        self.home.path().join("Library/Application Support")
    }

    /// The CLI with no variables of its own. No argument in `line` holds a space.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hosting-cli"));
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

fn server(home: &TempDir, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hosting-server"));
    command.args(line.split(' ')).current_dir(home);
    command
        .env_remove("HOSTING_STORE")
        .env_remove("HOSTING_ARTIFACTS")
        .env_remove("HOSTING_DATA");
    command
}

fn serve(home: &TempDir) -> (Child, String) {
    let mut command = server(home, "serve --listen 127.0.0.1:0");
    let mut server = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(server.stderr.take().unwrap())
        .lines()
        .map_while(Result::ok);
    let url = log.find_map(|line| Some(line.strip_prefix("listening on ")?.to_owned()));
    // A full pipe would stop the server.
    std::thread::spawn(move || log.for_each(drop));
    (server, url.expect("the server did not start"))
}
