//! `opgen serve`, with no compiler at hand, in front of an upstream that records what it is sent.

mod agents;
mod guarded;
mod kills;
mod outcomes;
mod recorder;
mod requests;
mod sign_in;
mod traces;
mod transfers;

use std::fs::{self, File};
use std::process::{Child, Command};
use std::sync::LazyLock;

use hosting_api::runtime::generated::Documents;
use recorder::Recorder;
use tempfile::TempDir;

use crate::example::{hosted, run};
use crate::state::backend::Backend;
use crate::state::customer::Customer;
use crate::state::shop::{eventually, text};
use crate::support::{Server, compile, parse};

const RECORDS: &str = include_str!("api.yaml");
const SETTINGS: &str = "name: fixture
upstream: {auth: [{header: X-Key}, {query: sudo}], callerHeader: X-Caller, tenantHeader: X-Tenant}
";
const CREDENTIAL: &str = "upstream/secret+4711";
static DOCUMENTS: LazyLock<Documents> = LazyLock::new(|| compile(SETTINGS, RECORDS));

/// A folder of records, and its store.
struct Home {
    folder: TempDir,
    backend: Backend,
}

/// A process of `opgen serve`.
struct Gateway {
    child: Child,
    log: std::path::PathBuf,
    server: Server,
}

impl Home {
    async fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self {
            backend: Backend::chosen(folder.path()).await,
            folder,
        }
    }

    async fn with(settings: &str, records: &str) -> Self {
        let home = Self::empty().await;
        fs::create_dir(home.folder.path().join("operations")).unwrap();
        home.write("opgen.yaml", settings);
        home.write("operations/api.yaml", records);
        home
    }

    fn write(&self, path: &str, text: &str) {
        fs::write(self.folder.path().join(path), text).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = hosted(self.folder.path(), line.trim());
        command
            .env("FIXTURE_STORE", &self.backend.store)
            .env("FIXTURE_ARTIFACTS", "files");
        command
    }

    fn serve(&self, upstream: &str, flags: &str) -> Command {
        let mut command = self.command(&format!(
            "serve --listen 127.0.0.1:0 --upstream {upstream} {flags}"
        ));
        command.env("FIXTURE_UPSTREAM_TOKEN", CREDENTIAL);
        command
    }

    async fn start(&self, command: &mut Command) -> Gateway {
        let log = self
            .folder
            .path()
            .join(format!("{:x}.log", fastrand::u64(..)));
        let mut child = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
        let url = eventually(async || {
            let said = fs::read_to_string(&log).unwrap();
            assert!(child.try_wait().unwrap().is_none(), "{said}");
            Some(
                said.split_once("listening on ")?
                    .1
                    .split_once('\n')?
                    .0
                    .to_owned(),
            )
        });
        let server = Server::at(*DOCUMENTS, url.await);
        Gateway { child, log, server }
    }

    fn customer(&self, gateway: &Gateway, flags: &str) -> Customer {
        let made = run(&mut self.command(&format!("admin tokens create {flags}")));
        assert_eq!(made.status, 0, "{made:?}");
        let made = parse(&made.stdout);
        let token = text(&made["token"]);
        Customer {
            server: gateway.server.with_token(&token),
            token_id: text(&made["id"]),
            token,
        }
    }
}

impl Gateway {
    fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// The usual records, served, and an agent with 100 credits.
struct Front {
    gateway: Gateway,
    home: Home,
    upstream: Recorder,
    bot: Customer,
}

impl Front {
    async fn open(flags: &str) -> Self {
        Self::of(
            Home::with(SETTINGS, RECORDS).await,
            Recorder::listening(),
            flags,
        )
        .await
    }

    async fn of(home: Home, upstream: Recorder, flags: &str) -> Self {
        let gateway = home.start(&mut home.serve(&upstream.url(), flags)).await;
        let bot = home.customer(&gateway, "--name bot --kind agent --budget 100");
        Self {
            gateway,
            home,
            upstream,
            bot,
        }
    }

    async fn misfits(&self, operation: &str) -> Option<String> {
        let scraper = self.home.customer(
            &self.gateway,
            "--name scraper --kind agent --scope ops:metrics",
        );
        let page = scraper.server.page("GET /_ops/metrics").await;
        let series = format!("opgen_upstream_misfits_total{{operation=\"{operation}\"}} ");
        page.lines()
            .find_map(|it| Some(it.strip_prefix(&series)?.to_owned()))
    }
}
