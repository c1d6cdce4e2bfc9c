//! A service before it starts: its settings, and the checks that it must pass.

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};

use axum::Router;
use tokio_util::task::TaskTracker;

use super::auth::{AnyAuthenticator, Everyone};
use super::engine::{Endpoint, Engine};
use super::http::{self, Guard};
use super::policy::{AnyPolicy, DefaultPolicy};
use super::schema::Schema;
use super::start_error::damaged;
use super::tenancy::Tenancy;
use super::{Authenticator, Caller, Limits, Policy, StartError, Table, Worker, builtins, command};
use crate::contract::{Auth, Contract, Descriptor};

/// A contract with its handlers. Run it with [`main`](Self::main), or embed it with
/// [`start`](Self::start).
#[must_use]
pub struct Service {
    pub(crate) table: Table,
    pub(crate) authenticator: Option<Box<dyn AnyAuthenticator>>,
    pub(crate) policy: Box<dyn AnyPolicy>,
    pub(crate) limits: Limits,
    pub(crate) tenancy: Tenancy,
    pub(crate) guard: Guard,
    pub(crate) mcp_discovery: bool,
    #[cfg(feature = "store")]
    pub(crate) store: Option<String>,
    #[cfg(feature = "store")]
    pub(crate) task_engine: Option<String>,
    #[cfg(feature = "artifacts")]
    pub(crate) artifacts: Option<String>,
}

impl Service {
    pub(crate) fn new(mut table: Table) -> Self {
        builtins::register(&mut table);
        #[cfg(feature = "store")]
        super::state::register(&mut table);
        #[cfg(feature = "artifacts")]
        super::artifacts::register(&mut table);
        Self {
            table,
            authenticator: None,
            policy: Box::new(DefaultPolicy),
            limits: Limits::default(),
            tenancy: Tenancy::Unstated,
            guard: Guard::default(),
            mcp_discovery: false,
            #[cfg(feature = "store")]
            store: None,
            #[cfg(feature = "store")]
            task_engine: None,
            #[cfg(feature = "artifacts")]
            artifacts: None,
        }
    }

    /// Identifies callers with `authenticator`, in place of the stored tokens.
    pub fn authenticator(mut self, authenticator: impl Authenticator) -> Self {
        self.authenticator = Some(Box::new(authenticator));
        self
    }

    /// Says whether every caller has a [tenant](Caller::with_tenant), or none has.
    ///
    /// A service that keeps state and has its own authenticator must say one or the other.
    pub fn tenants(mut self, has_tenants: bool) -> Self {
        self.tenancy = match has_tenants {
            true => Tenancy::Always,
            false => Tenancy::Never,
        };
        self
    }

    /// Judges calls with `policy`, in place of the one that holds an agent's calls for approval.
    pub fn policy(mut self, policy: impl Policy) -> Self {
        self.policy = Box::new(policy);
        self
    }

    /// Changes limits: `.limits(|limits| limits.max_body = 1 << 20)`.
    pub fn limits(mut self, change: impl FnOnce(&mut Limits)) -> Self {
        change(&mut self.limits);
        self
    }

    /// Answers to this host name too, or to any with `*`.
    ///
    /// `localhost`, IP addresses and the hosts of the contract's `servers` need no mention.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.guard.hosts.push(host.into());
        self
    }

    /// Answers pages of another origin, such as `https://app.example.com`, or of any with `*`.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.guard.origins.push(origin.into());
        self
    }

    /// Has MCP list `ops_search`, `ops_describe` and `ops_invoke` in place of the tools.
    ///
    /// In [`main`](Self::main), `--mcp-discovery` turns this on too.
    pub fn mcp_discovery(mut self, on: bool) -> Self {
        self.mcp_discovery = on;
        self
    }

    /// Keeps state at `url`, such as `sqlite:data/app.db`, in place of `sqlite:<name>.db`.
    ///
    /// In [`main`](Self::main) the flag and `<NAME>_STORE` override it. [`start`](Self::start) reads
    /// that variable only if this was not called.
    #[cfg(feature = "store")]
    pub fn store(mut self, url: impl Into<String>) -> Self {
        self.store = Some(url.into());
        self
    }

    /// Has the engine at `url` deliver tasks, in place of leases. It is overridden as the store is.
    #[cfg(feature = "store")]
    pub fn engine(mut self, url: impl Into<String>) -> Self {
        self.task_engine = Some(url.into());
        self
    }

    /// Keeps files in this folder or at `s3://BUCKET/PREFIX`, in place of `<NAME>_ARTIFACTS` or
    /// the folder `<name>-artifacts` beside the store.
    #[cfg(feature = "artifacts")]
    pub fn artifacts(mut self, place: impl Into<String>) -> Self {
        self.artifacts = Some(place.into());
        self
    }

    /// Runs the server's command line on an async runtime of its own, and blocks until it ends.
    pub fn main(self) -> ExitCode {
        self.main_from(std::env::args_os())
    }

    /// Like [`main`](Self::main), with these arguments. The first is the program's name.
    #[doc(hidden)]
    pub fn main_from(self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        command::main(self, arguments.into_iter().map(Into::into).collect())
    }

    /// Starts the service inside an application: merge or nest the router, and run the worker.
    pub async fn start(self) -> Result<(Router, Worker), StartError> {
        let guard = self.guard.clone();
        let engine = self.assemble().await?;
        Ok((http::embedded(&engine, guard)?, Worker(engine)))
    }

    /// Parsed once in a process, however many services are made from it.
    pub(crate) fn contract(&self) -> Result<&'static Contract, StartError> {
        static PARSED: Mutex<Vec<(&str, &Contract)>> = Mutex::new(Vec::new());
        let text = self.table.documents.contract;
        let mut parsed = PARSED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, contract)) = parsed.iter().find(|(known, _)| *known == text) {
            return Ok(contract);
        }
        let contract = serde_json::from_str(text).map_err(|it| damaged("contract.json", it))?;
        let contract = &*Box::leak(Box::new(contract));
        parsed.push((text, contract));
        Ok(contract)
    }

    /// Tokens that were minted for such a service would open nothing.
    pub(crate) fn refuse_unused_tokens(&self) -> Result<(), StartError> {
        let why = if self.authenticator.is_some() {
            "it has its own authenticator"
        } else if self.contract()?.service.auth == Auth::None {
            "opgen.yaml says `auth: none`"
        } else {
            return Ok(());
        };
        Err(StartError(format!(
            "this service uses no stored tokens: {why}"
        )))
    }

    pub(crate) async fn assemble(mut self) -> Result<Arc<Engine>, StartError> {
        let contract = self.contract()?;
        refuse_unenforced(contract)?;
        if tracing::enabled!(target: "rmcp::service", tracing::Level::TRACE) {
            return Err(StartError(LOGGED_SECRETS.into()));
        }
        let endpoints = contract.operations.iter().map(|descriptor| {
            let id = descriptor.id.as_str();
            let handler = self.table.handlers.remove(id);
            let handler = handler.ok_or_else(|| StartError(format!("`{id}` has no handler")))?;
            Ok(Arc::new(Endpoint::new(contract, descriptor, handler)))
        });
        let endpoints = endpoints.collect::<Result<_, StartError>>()?;
        let authenticator = match (self.authenticator.take(), &contract.service.auth) {
            (_, Auth::None) if self.tenancy == Tenancy::Always => {
                return Err(StartError(NO_TENANTS.into()));
            }
            (None, Auth::None) => Some(Box::new(Everyone(Caller::anonymous())) as _),
            (Some(_), Auth::None) => return Err(StartError(UNUSED_AUTHENTICATOR.into())),
            (own, _) => own,
        };

        #[cfg(feature = "store")]
        let (state, authenticator) = super::state::open(&self, authenticator).await?;
        #[cfg(not(feature = "store"))]
        let authenticator = authenticator.ok_or_else(|| no_authenticator(&contract.service))?;

        let error_data = contract.errors.iter().filter_map(|(code, error)| {
            let schema = Schema::new(contract, error.data_schema.as_ref()?);
            Some((code.as_str(), schema))
        });
        Ok(Arc::new(Engine {
            #[cfg(feature = "artifacts")]
            artifacts: super::artifacts::open(&self, &state)?,
            contract,
            documents: self.table.documents,
            endpoints,
            error_data: error_data.collect(),
            authenticator,
            policy: self.policy,
            limits: self.limits,
            tenancy: self.tenancy,
            mcp_discovery: self.mcp_discovery,
            metrics: super::metrics::Metrics::new(),
            running: TaskTracker::new(),
            #[cfg(feature = "store")]
            state,
        }))
    }
}

const UNUSED_AUTHENTICATOR: &str = "the service has an authenticator, but opgen.yaml says \
    `auth: none`, so callers are told to send no token; set `auth`, or drop the authenticator";

const NO_TENANTS: &str = "the service says `.tenants(true)`, but opgen.yaml says `auth: none`, so \
    no caller can have a tenant; set `auth`, or drop that call";
const LOGGED_SECRETS: &str = "the application's log takes the target `rmcp` at the level `trace`, \
    where it holds whole MCP messages with their secrets; add `rmcp=warn` to the log's filter";

#[cfg(not(feature = "store"))]
pub(crate) fn no_authenticator(service: &crate::contract::ServiceInfo) -> StartError {
    StartError(format!(
        "callers must send a token, and nothing in this server can check one. Do one of these:
  - use stored tokens: in the server's Cargo.toml, add `features = [\"tokens\"]` to `{}-api` under
    [dependencies], then run the server with `tokens create --name NAME --kind human`
  - use your own login: call `.authenticator(…)` on the service
  - need no token: set `auth: none` in opgen.yaml and run `opgen build`",
        service.name
    ))
}

/// A service never runs while ignoring something that a record declares.
fn refuse_unenforced(contract: &Contract) -> Result<(), StartError> {
    if contract.has_artifacts() && cfg!(not(feature = "artifacts")) {
        let why = "the records use `ops.Artifact`; turn on the runtime's `artifacts` feature";
        return Err(StartError(why.into()));
    }
    let unkept = |it: &&Descriptor| it.keeps_state() && cfg!(not(feature = "store"));
    match contract.operations.iter().find(unkept) {
        Some(operation) => Err(StartError(format!(
            "`{}` needs the store for its key, task, approval or cost; turn on the runtime's \
             `store` feature",
            operation.id
        ))),
        None => Ok(()),
    }
}
