//! `mock`, `serve`, `call` and `admin`: the runtime's own programs, over records that are compiled in memory.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::OnceLock;

use opgen::Service;
use opgen::hosted::{self, Documents, Listing, OwnedDocuments};
use tokio::sync::mpsc::Receiver;

use super::report::Report;
use super::{STACK_BYTES, Shared, project};
use crate::diagnostic::Code;
use crate::emit::{self, Defect, Emitter};
use crate::failure::Failure;
use crate::{Compiled, compile_with, load};

const ADMIN: &str = "opgen admin";

/// Which documents a service has, and what answers its calls.
type Kind = (Emitter, fn(OwnedDocuments) -> Service);

pub struct Hosted {
    root: PathBuf,
    shared: Shared,
    arguments: Vec<OsString>,
    /// The way up to the root.
    up: String,
    /// The default store. It stays when a later record renames the service.
    store: OnceLock<String>,
}

impl Hosted {
    /// Paths in the arguments are relative to `-C`.
    pub fn enter(shared: &Shared, arguments: &[OsString]) -> Result<Self, Failure> {
        let (root, folder) = (project::root(shared)?, &shared.folder);
        let here = std::env::set_current_dir(folder).and_then(|()| Path::new(".").canonicalize());
        let here = here.map_err(|it| Failure::io("enter", folder, &it))?;
        Ok(Self {
            up: "../".repeat(here.ancestors().take_while(|it| *it != root).count()),
            store: OnceLock::new(),
            root,
            shared: shared.clone(),
            arguments: arguments.to_vec(),
        })
    }

    pub fn mock(self, watch: bool, report: &mut Report) -> Result<ExitCode, Failure> {
        let (services, arguments) =
            self.in_turn((emit::served, hosted::untyped_mock), watch, report)?;
        Ok(hosted::serve_mock("opgen mock", ADMIN, services, arguments))
    }

    pub fn serve(self, watch: bool, report: &mut Report) -> Result<ExitCode, Failure> {
        let (services, arguments) =
            self.in_turn((emit::relayed, hosted::gateway), watch, report)?;
        Ok(hosted::serve_gateway(
            "opgen serve",
            ADMIN,
            services,
            arguments,
        ))
    }

    /// The service that the records give, and with `watch` each later one. With the server's arguments.
    fn in_turn(
        mut self,
        kind: Kind,
        watch: bool,
        report: &mut Report,
    ) -> Result<(Receiver<Service>, Vec<OsString>), Failure> {
        let mut arguments = std::mem::take(&mut self.arguments);
        // After a flag of the server's, clap leaves this one unread too.
        let watch = arguments.extract_if(.., |it| it == "--watch").count() > 0 || watch;
        let (root, format) = (self.root.clone(), self.shared.format);
        let (sender, services) = tokio::sync::mpsc::channel(1);
        let send = move |report: &mut Report| {
            let service = self.service(kind, report)?;
            // Whoever runs a gateway may never run `build`.
            let mut warnings = Report::new(format);
            warnings.set_root(&self.root);
            std::mem::swap(warnings.diagnostics(), report.diagnostics());
            if !warnings.diagnostics().is_empty() {
                warnings.finish(Ok(()));
            }
            let _stopping = sender.blocking_send(service);
            Ok(())
        };
        if watch {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            (thread.spawn(move || project::watch(&root, format, send))).map_err(Defect::from)?;
        } else {
            send(report)?;
        }
        Ok((services, arguments))
    }

    pub fn call(self, report: &mut Report) -> Result<ExitCode, Failure> {
        let (owned, _) = self.documents(emit::documents, report)?;
        // The process ends with the command.
        let texts = [owned.contract, owned.tools, owned.openapi];
        let [contract, tools, openapi] = texts.map(|it| &*it.into_owned().leak());
        let documents = Documents::of_client(contract, tools, openapi);
        Ok(hosted::cli_as(
            Some("opgen call"),
            documents,
            self.arguments,
        ))
    }

    pub fn admin(self, report: &mut Report) -> Result<ExitCode, Failure> {
        let service = self.service((emit::documents, hosted::untyped_mock), report)?;
        Ok(hosted::administer(ADMIN, service, self.arguments))
    }

    fn service(&self, (emit, make): Kind, report: &mut Report) -> Result<Service, Failure> {
        let (documents, name) = self.documents(emit, report)?;
        let store = (self.store).get_or_init(|| format!("sqlite:{}{name}.db", self.up));
        Ok(make(documents).store(store))
    }

    /// With the service's name.
    fn documents(
        &self,
        emit: Emitter,
        report: &mut Report,
    ) -> Result<(OwnedDocuments, String), Failure> {
        report.set_root(&self.root);
        let (sources, findings) = (load::project(&self.root)?, report.diagnostics());
        let Compiled { mut files, model } =
            compile_with(emit, &sources, self.shared.deny_warnings, findings)?;
        // Only a server shows any warning, and only of a rule that does not do what it says.
        findings.retain(|it| matches!(it.code, Code::DeadRule | Code::UnguardedRule));
        let pages = files.extract_if(.., |path, _| path.starts_with("console/"));
        let pages = pages.filter(|(path, _)| !path.ends_with(".rs"));
        let console = pages
            .map(|(path, text)| (path.replacen("console/", "", 1), text.into()))
            .collect();
        let mut take = |path: &str| files.remove(path).map(Cow::Owned);
        let mut public = |name| take(&format!("{}{name}", emit::PUBLIC));
        let public = public("contract.json").map(|contract| Listing {
            contract,
            tools: public("mcp.json").unwrap_or_default(),
            openapi: public("openapi.json").unwrap_or_default(),
            llms_txt: public("llms.txt"),
        });
        let documents = OwnedDocuments {
            public,
            contract: take("contract.json").unwrap_or_default(),
            tools: take("mcp.json").unwrap_or_default(),
            openapi: take("openapi.json").unwrap_or_default(),
            llms_txt: take("llms.txt"),
            console,
        };
        Ok((documents, model.contract.service.name))
    }
}
