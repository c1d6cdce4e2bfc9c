//! The example as a process that a test can trap, with its own data in the chosen kind of database.

use std::process::Command;

use hosting_api::DOCUMENTS;

use crate::server::process::{HOSTING_DATA, Program, run};
use crate::state::backend::Backend;
use crate::state::customer::Customer;
use crate::state::shop::text;
use crate::support::{Server, parse};

pub struct Hosting {
    pub program: Program,
    pub data: Backend,
}

impl Hosting {
    pub async fn new() -> Self {
        let program = Program::on_chosen_backend(DOCUMENTS).await;
        Self {
            data: Backend::for_data(program.folder()).await,
            program,
        }
    }

    pub fn command(&self, line: &str) -> Command {
        let (mut command, backend) = (self.program.command(line), &self.program.backend);
        command.envs([
            (HOSTING_DATA, &*self.data.store),
            ("HOSTING_STORE", &backend.store),
            ("HOSTING_ENGINE", &backend.engine),
            ("HOSTING_ARTIFACTS", "files"),
        ]);
        command
    }

    pub fn serve(&self, flags: &str) -> Command {
        self.command(&format!("serve --listen 127.0.0.1:0 {flags}"))
    }

    pub fn admin(&self, line: &str) -> serde_json::Value {
        let ran = run(&mut self.command(line));
        assert_eq!(ran.status, Some(0), "{ran:?}");
        parse(&ran.stdout)
    }

    /// A person who holds every scope, at no server yet.
    pub fn customer(&self, flags: &str) -> Customer {
        let made = self.admin(&format!(
            "tokens create --kind human --scope secrets:write --scope ops:internal {flags}"
        ));
        Customer {
            server: Server::at(DOCUMENTS, String::new()),
            token: text(&made["token"]),
            token_id: text(&made["id"]),
        }
    }
}
