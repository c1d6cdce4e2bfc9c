//! A service before it starts: its settings, and the checks that it must pass.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use tokio_util::task::TaskTracker;

use super::built_in;
use super::context::Host;
use super::engine::Engine;
use super::http::{self, Guard};
use super::metrics::Metrics;
use super::oauth::SignIn;
use super::state::State;
use crate::app::{Address, Everyone, Settings, Tenancy, damaged, setting};
use crate::calls::{Handler, Implementation, Recoverer, Room, Slots, rules};
use crate::contract::{Auth, Contract, Descriptor};
use crate::operation::OwnedDocuments;
use crate::{Authenticator, Caller, Limits, Policy, Recovery, StartError, Worker};

/// A contract with its handlers. Run it with [`main`](Self::main), or embed it with
/// [`start`](Self::start).
#[must_use]
pub struct Service {
    pub(crate) documents: OwnedDocuments,
    /// Or why it can't be read.
    pub(super) contract: Result<Arc<Contract>, String>,
    pub(super) handlers: HashMap<String, Handler>,
    pub(super) recoverers: HashMap<String, Recoverer>,
    pub(super) host: Host,
    pub(crate) settings: Settings,
    pub(super) guard: Guard,
    pub(crate) mcp_discovery: bool,
    /// The size of a tool's result, where an upstream gives it.
    pub(crate) max_result: usize,
}

impl Service {
    pub(crate) fn new(documents: OwnedDocuments, host: Host, is_mock: bool) -> Self {
        Self {
            contract: Contract::parse(&documents.contract).map(Arc::new),
            documents,
            handlers: HashMap::new(),
            recoverers: HashMap::new(),
            host,
            settings: Settings::new(is_mock),
            guard: Guard::default(),
            mcp_discovery: false,
            max_result: crate::tools::USUAL_RESULT_BYTES,
        }
    }

    /// Identifies callers with `authenticator`, in place of the stored tokens.
    pub fn authenticator(mut self, authenticator: impl Authenticator) -> Self {
        self.settings.authenticator = Some(Box::new(authenticator));
        self
    }

    /// Says whether every caller has a [tenant](Caller::with_tenant), or none has.
    ///
    /// A service that keeps state and has its own authenticator must say one or the other.
    pub fn tenants(mut self, has_tenants: bool) -> Self {
        self.settings.tenancy = match has_tenants {
            true => Tenancy::Always,
            false => Tenancy::Never,
        };
        self
    }

    /// Judges calls with `policy`, in place of the one that holds an agent's calls for approval.
    pub fn policy(mut self, policy: impl Policy) -> Self {
        self.settings.policy = Some(Box::new(policy));
        self
    }

    /// Changes limits: `.limits(|limits| limits.max_body = 1 << 20)`.
    pub fn limits(mut self, change: impl FnOnce(&mut Limits)) -> Self {
        change(&mut self.settings.limits);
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

    /// Takes the tokens of this issuer and for this audience, in place of those that `auth.oauth` names.
    pub fn issuer(mut self, issuer: impl Into<String>, audience: impl Into<String>) -> Self {
        (self.settings.issuer, self.settings.audience) =
            (Some(issuer.into()), Some(audience.into()));
        self
    }

    /// Says where callers find the service, with any path that it is nested under. Links begin with it.
    pub fn public_url(mut self, url: impl Into<String>) -> Self {
        self.settings.public_url = Some(url.into());
        self
    }

    /// Tells the webhook at `url` when an approval waits or a task has ended. `secret` is `whsec_…`.
    #[cfg(feature = "webhooks")]
    pub fn notify(mut self, url: impl Into<String>, secret: impl Into<String>) -> Self {
        (self.settings.notify_url, self.settings.notify_secret) =
            (Some(url.into()), Some(secret.into()));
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
        self.settings.store = Some(url.into());
        self
    }

    /// Has the engine at `url` deliver tasks, in place of leases. It is overridden as the store is.
    #[cfg(feature = "store")]
    pub fn engine(mut self, url: impl Into<String>) -> Self {
        self.settings.task_engine = Some(url.into());
        self
    }

    /// Keeps files in this folder or at `s3://BUCKET/PREFIX`, in place of `<NAME>_ARTIFACTS` or
    /// the folder `<name>-artifacts` beside the store.
    #[cfg(feature = "artifacts")]
    pub fn artifacts(mut self, place: impl Into<String>) -> Self {
        self.settings.artifacts = Some(place.into());
        self
    }

    /// Starts the service inside an application: merge or nest the router, and run the worker.
    pub async fn start(self) -> Result<(Router, Worker), StartError> {
        let guard = self.guard.clone();
        let engine = self.assemble(TaskTracker::new()).await?;
        Ok((http::embedded(&engine, guard)?, Worker(engine)))
    }

    pub(crate) fn contract(&self) -> Result<Arc<Contract>, StartError> {
        self.contract
            .clone()
            .map_err(|it| damaged("contract.json", it))
    }

    fn implementation(&mut self, op: &Descriptor) -> Result<Implementation, StartError> {
        let lacks = |what| StartError(format!("`{}` has no {what}", op.id));
        let handler = match op.is_built_in() {
            true => built_in::handler(&self.host),
            false => self
                .handlers
                .remove(&op.id)
                .ok_or_else(|| lacks("handler"))?,
        };
        let recoverer = match self.recoverers.remove(&op.id) {
            None if op.policy.recover && self.settings.is_mock => {
                // An example has no effect.
                let host = self.host.clone();
                Some(Box::new(move || host.bind(async |_| Ok(Recovery::Never))) as Recoverer)
            }
            None if op.policy.recover && self.settings.is_gateway => {
                tracing::warn!(
                    operation = op.id,
                    "a gateway has no application to ask, so `recover` finds nothing"
                );
                None
            }
            None if op.policy.recover => return Err(lacks("recovery")),
            own => own,
        };
        Ok(Implementation { handler, recoverer })
    }

    pub(super) async fn assemble(
        mut self,
        running: TaskTracker,
    ) -> Result<Arc<Engine>, StartError> {
        let contract = self.contract()?;
        if tracing::enabled!(target: "rmcp::service", tracing::Level::TRACE) {
            return Err(StartError(LOGGED_SECRETS.into()));
        }
        super::multipart::require_support(&contract)?;
        rules::require_support(&contract)?;
        let handlers = contract.operations.iter().map(|op| self.implementation(op));
        let (handlers, mut settings) = (handlers.collect::<Result<_, _>>()?, self.settings);
        if contract.service.auth == Auth::None {
            if settings.tenancy == Tenancy::Always {
                return Err(StartError(NO_TENANTS.into()));
            }
            if (settings
                .authenticator
                .replace(Box::new(Everyone(Caller::anonymous()))))
            .is_some()
            {
                return Err(StartError(UNUSED_AUTHENTICATOR.into()));
            }
        }
        let sign_in = SignIn::open(&mut settings, &contract)?;
        let (stated, terms) = (
            setting(&settings.public_url, &contract.service, "PUBLIC_URL"),
            sign_in.as_ref().map(|it| &it.terms),
        );
        settings.address = Address::new(
            stated,
            &contract.service,
            terms,
            !self.documents.console.is_empty(),
        )?;
        let (calls, state) = State::open(settings, &contract, handlers, running).await?;
        let engine = Arc::new(Engine {
            slots: Slots::new(calls.app.limits.max_calls, "calls"),
            streams: Slots::new(calls.app.limits.max_streams, "streams"),
            room: Room::new(calls.app.limits.max_in_flight),
            calls,
            state,
            sign_in,
            documents: self.documents,
            mcp_discovery: self.mcp_discovery,
            max_result: self.max_result,
            metrics: Metrics::new(),
        });
        self.host.0.get_or_init(|| Arc::downgrade(&engine));
        Ok(engine)
    }
}

const UNUSED_AUTHENTICATOR: &str = "the service has an authenticator, but opgen.yaml says \
    `auth: none`, so callers are told to send no token; set `auth`, or drop the authenticator";

const NO_TENANTS: &str = "the service says `.tenants(true)`, but opgen.yaml says `auth: none`, so \
    no caller can have a tenant; set `auth`, or drop that call";
const LOGGED_SECRETS: &str = "the application's log takes the target `rmcp` at the level `trace`, \
    where it holds whole MCP messages with their secrets; add `rmcp=warn` to the log's filter";
