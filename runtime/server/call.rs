//! The one path of every call, whichever interface it came by.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;
use serde_json::{Map, Value};
use tracing::Instrument;

use super::caller::Reach;
use super::engine::{Endpoint, Engine};
use super::outcome::{self, Outcome};
use super::request_id;
use super::schema::too_deep;
use super::table::Bound;
use super::{Call, Caller, CallerKind, Context, Credentials, Decision};
use crate::contract::{Approval, Idempotency, Programmatic};
use crate::problem::Kind;
use crate::validator::Budget;
use crate::{Fault, Problem};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Interface {
    Rest,
    Mcp,
    Toolbox,
}

impl Interface {
    pub fn word(self) -> &'static str {
        match self {
            Self::Rest => "rest",
            Self::Mcp => "mcp",
            Self::Toolbox => "toolbox",
        }
    }
}

pub(crate) struct Request {
    pub id: String,
    pub interface: Interface,
    /// `None` without a valid credential.
    pub caller: Option<Caller>,
    /// What the interface could not decode is reported only to a caller who may make the call.
    pub input: Result<Map<String, Value>, Problem>,
    pub key: Option<String>,
}

pub(crate) struct Answer {
    /// The output, `null` where there is none, or a task's view.
    pub result: Result<Value, Problem>,
    pub receipt: Option<String>,
    pub replayed: bool,
}

impl From<Result<Value, Problem>> for Answer {
    fn from(result: Result<Value, Problem>) -> Self {
        Self {
            result,
            receipt: None,
            replayed: false,
        }
    }
}

impl Engine {
    /// The caller of an operation or a transfer.
    pub async fn identify(&self, credentials: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        let caller = self.bearer(credentials).await?;
        caller.map(|it| self.tenancy.vet(it)).transpose()
    }

    /// Whom `credentials` stand for: an agent with MCP's tools, if the bridge sent them.
    pub async fn bearer(&self, credentials: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        #[cfg(feature = "store")]
        if let Some(token) = self.code_token(credentials) {
            return self.program_of(token).await;
        }
        let asking = async { self.authenticator.caller_of(credentials).await };
        let caller = self.consult("authenticator", asking).await?;
        let marked = credentials.headers().contains_key(crate::wire::MARK);
        Ok(match marked {
            true => caller.map(|it| it.confined_to(Reach::McpTools)),
            false => caller,
        })
    }

    pub async fn call(self: &Arc<Self>, endpoint: &Arc<Endpoint>, request: Request) -> Answer {
        let operation = endpoint.descriptor;
        let span = request_id::span(&request.id);
        if !operation.mutates() && !operation.keeps_state() {
            return self.logged(endpoint, request).instrument(span).await;
        }
        // On a task of its own, so that a dropped connection does not cancel it.
        let (engine, endpoint) = (Arc::clone(self), Arc::clone(endpoint));
        let call = async move { engine.logged(&endpoint, request).await };
        let ended = self.running.spawn(call.instrument(span)).await;
        ended.unwrap_or_else(|_| Err(outcome::unknown(operation.mutates())).into())
    }

    async fn logged(self: &Arc<Self>, endpoint: &Arc<Endpoint>, request: Request) -> Answer {
        let started = Instant::now();
        let (operation, interface) = (endpoint.descriptor, request.interface);
        let caller = request.caller.as_ref().map(|it| it.name().to_owned());
        let tenant = (request.caller.as_ref()).and_then(|it| it.tenant().map(str::to_owned));
        let answer = self.steps(endpoint, request).await;
        let answer = answer.unwrap_or_else(|refusal| Err(refusal).into());
        let (elapsed, problem) = (started.elapsed(), answer.result.as_ref().err());
        (self.metrics).count(&operation.id, interface, elapsed, problem);
        let code = problem.map_or("ok", Problem::code);
        macro_rules! log {
            ($level:ident) => {
                tracing::$level!(
                    operation = operation.id,
                    interface = interface.word(),
                    tenant,
                    caller,
                    code,
                    receipt = answer.receipt,
                    replayed = answer.replayed.then_some(true),
                    ?elapsed,
                    "call"
                )
            };
        }
        if operation.mutates() {
            log!(info);
        } else {
            log!(debug);
        }
        answer
    }

    /// An error is a refusal: the handler did not run.
    async fn steps(
        self: &Arc<Self>,
        endpoint: &Arc<Endpoint>,
        request: Request,
    ) -> Result<Answer, Problem> {
        let caller = match request.interface {
            Interface::Rest => request.caller,
            Interface::Mcp => request.caller.map(|it| it.confined_to(Reach::McpTools)),
            Interface::Toolbox => request.caller.map(Caller::into_agent),
        };
        let caller = endpoint.authorise(caller)?;
        let mut input = request.input?;
        if let Some(fault) = too_deep(&input, self.limits.max_depth) {
            return Err(Problem::faults(vec![fault]));
        }
        let literals = crate::wire::literal::settle(&mut input);
        let (mut input, faults) = endpoint.as_sent(input);
        let key = endpoint.honoured(request.key)?;
        (endpoint.input).make_room_for_defaults(&input, &mut self.limits.room_for_defaults())?;

        #[cfg(feature = "store")]
        let claim = super::state::Claim::of(endpoint, &caller, key, &input, &request.id);
        #[cfg(feature = "store")]
        let claim = claim.map(|it| it.or_with_floats(&mut input, &literals));
        #[cfg(feature = "store")]
        if let Some(claim) = &claim
            && let Some(known) = self.replay(claim).await.transpose()
        {
            return known.or_else(|refusal| literals.refuse_rounded().and(Err(refusal)));
        }

        literals.refuse_rounded()?;
        let (bound, decision) = self.examine(endpoint, &caller, &mut input, faults).await?;

        #[cfg(feature = "store")]
        if let Some(claim) = claim {
            return self.admit(claim, decision, &input, bound).await;
        }
        #[cfg(feature = "store")]
        self.count_call(endpoint.descriptor, &caller).await?;
        // A service whose records could lead here does not start without the store.
        #[cfg(not(feature = "store"))]
        if key.is_some() || decision.needs_approval {
            return Err(Kind::Internal.into());
        }

        let context = Context::new(self, endpoint, caller, request.id, None);
        Ok(
            match outcome::run(bound, &context, self.limits.timeout).await {
                Outcome::Succeeded(output) => Ok(output),
                Outcome::Failed(problem) | Outcome::NothingHappened(problem) => Err(problem),
                Outcome::Unknown => Err(outcome::unknown(endpoint.descriptor.mutates())),
            }
            .into(),
        )
    }

    /// Validates an input and puts it to the policy, for a direct call and a plan's node alike.
    pub async fn examine(
        &self,
        endpoint: &Endpoint,
        caller: &Caller,
        input: &mut Value,
        faults: Vec<Fault>,
    ) -> Result<(Bound, Decision), Problem> {
        let budget = &Budget::default();
        #[cfg(feature = "artifacts")]
        let files = self
            .resolve_artifacts(endpoint, caller, input, budget)
            .await?;
        let bound = endpoint.accept(input, faults, budget)?;
        #[cfg(feature = "artifacts")]
        files.refuse_missing()?;
        #[cfg(feature = "store")]
        super::state::require_storable(endpoint, input)?;
        let decision = self.decide(endpoint, caller, input).await?;
        #[cfg(feature = "artifacts")]
        self.use_artifacts(files, endpoint, caller, decision.price)
            .await?;
        Ok((bound, decision))
    }

    /// Asks the policy. The decision has a price exactly if the record has a cost.
    pub async fn decide(
        &self,
        endpoint: &Endpoint,
        caller: &Caller,
        input: &Value,
    ) -> Result<Decision, Problem> {
        let operation = endpoint.descriptor;
        let call = Call {
            operation: &operation.id,
            caller,
            input,
            may_require_approval: operation.approval == Approval::PolicyMayRequire,
            cost: operation.cost,
        };
        self.ask_policy(call).await
    }

    pub async fn ask_policy(&self, call: Call<'_>) -> Result<Decision, Problem> {
        let asking = async { self.policy.decision(&call).await };
        let mut decision = self.consult("policy", asking).await?;
        if decision.needs_approval && !call.may_require_approval {
            return Err(Problem::forbidden(
                "The policy wants this call approved, and the operation takes no approval.",
            ));
        }
        decision.price = call.cost.map(|cost| decision.price.unwrap_or(cost));
        Ok(decision)
    }

    /// Awaits the application's authenticator or policy, which may hang, panic or fail.
    pub async fn consult<T>(
        &self,
        who: &str,
        asking: impl Future<Output = Result<T, Problem>>,
    ) -> Result<T, Problem> {
        let asking = AssertUnwindSafe(asking).catch_unwind();
        let cause = match tokio::time::timeout(self.limits.timeout, asking).await {
            Ok(Ok(Ok(found))) => return Ok(found),
            Ok(Ok(Err(problem))) => match problem.kind() {
                Some(Kind::Internal) | None => problem.to_string(),
                Some(_) => return Err(problem),
            },
            Ok(Err(_)) => "it panicked".to_owned(),
            Err(_) => return Err(Problem::unavailable(format!("The {who} timed out."))),
        };
        tracing::error!(cause, "the {who} failed");
        Err(Kind::Internal.into())
    }
}

impl Endpoint {
    /// Whether this caller may call the operation at all.
    pub fn authorise(&self, caller: Option<Caller>) -> Result<Caller, Problem> {
        let operation = self.descriptor;
        let caller = caller
            .or_else(|| operation.anonymous.then(Caller::anonymous))
            .ok_or(Kind::Unauthenticated)?;
        if operation.approval == Approval::HumanOnly && caller.kind() != CallerKind::Human {
            return Err(Problem::forbidden("Only a person may call this operation."));
        }
        if operation.programmatic == Programmatic::DirectOnly && caller.code_token().is_some() {
            let detail = "A program in code mode may not call a `direct_only` operation.";
            return Err(Problem::forbidden(detail));
        }
        caller.require_scopes(&operation.scopes)?;
        Ok(caller)
    }

    /// The call's key. One that would be ignored is refused, or its sender would think a repeat safe.
    fn honoured(&self, key: Option<String>) -> Result<Option<String>, Problem> {
        let operation = self.descriptor;
        match operation.idempotency {
            Idempotency::Required => operation.key(key),
            Idempotency::None if key.is_some() && operation.mutates() => Err(Kind::InvalidInput
                .because(
                    "This operation takes no idempotency key: every call of it runs, a repeat too. \
                     Nothing was done. Send the call without the key.",
                )),
            Idempotency::None => Ok(None),
        }
    }

    /// Validates the input, fills in its defaults and decodes it for the handler.
    fn accept(
        &self,
        input: &mut Value,
        mut faults: Vec<Fault>,
        budget: &Budget,
    ) -> Result<Bound, Problem> {
        faults.extend(self.input.faults(input, budget)?);
        if !faults.is_empty() {
            faults.sort();
            faults.dedup();
            return Err(Problem::faults(faults));
        }
        self.bind(input)
    }

    pub fn bind(&self, input: &mut Value) -> Result<Bound, Problem> {
        self.input.fill_defaults(input);
        // The user's own Rust types run here.
        std::panic::catch_unwind(AssertUnwindSafe(|| (self.handler)(input)))
            .unwrap_or_else(|_| Err(Kind::Internal.into()))
    }
}
