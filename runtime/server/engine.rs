//! A started service, and the one path of every call, whichever interface it came by.

use std::sync::Arc;
use std::time::Instant;

use tracing::Instrument;

use super::metrics::Metrics;
use super::oauth::SignIn;
use super::state::State;
use crate::app::Reach;
use crate::calls::outcome::{self, Outcome};
use crate::calls::{
    Answer, Calls, Endpoint, Interface, Invocation, Request, Room, Slots, otlp, request_id, stream,
    too_deep, trace,
};
use crate::contract::problem::Kind;
use crate::operation::OwnedDocuments;
use crate::{Caller, Limits, Problem};

pub(crate) struct Engine {
    pub calls: Arc<Calls>,
    pub state: State,
    pub sign_in: Option<Arc<SignIn>>,
    pub documents: OwnedDocuments,
    pub mcp_discovery: bool,
    pub max_result: usize,
    pub metrics: Metrics,
    pub slots: Slots,
    pub streams: Slots,
    pub room: Room,
}

impl Engine {
    pub fn limits(&self) -> &Limits {
        &self.calls.app.limits
    }

    pub async fn call(self: &Arc<Self>, endpoint: &Arc<Endpoint>, mut request: Request) -> Answer {
        let (duties, span) = (&endpoint.duties, request_id::span(&request.id));
        let is_nested = matches!(request.interface, Interface::Toolbox | Interface::Handler);
        let kind = if is_nested { "internal" } else { "server" };
        request.trace = trace::follow(&span, request.trace.take(), kind, || {
            endpoint.id().to_owned()
        });
        if duties.may_be_dropped() {
            return self.logged(endpoint, request).instrument(span).await;
        }
        let mut slot = Vec::new();
        // A toolbox's or a handler's call is part of one that runs, and a built-in one may be what ends an overload.
        let is_exempt = is_nested || endpoint.descriptor().is_built_in();
        if request.input.is_ok() && !is_exempt {
            match self.slots.take(request.caller.as_ref()).await {
                Ok(taken) => slot = taken,
                Err(refusal) => request.input = Err(refusal),
            }
        }
        // On a task of its own, so that a dropped connection does not cancel it.
        let (engine, endpoint) = (Arc::clone(self), Arc::clone(endpoint));
        let call = async move {
            let _slot = slot;
            engine.logged(&endpoint, request).await
        };
        let ended = self.calls.running.spawn(call.instrument(span)).await;
        ended.unwrap_or_else(|_| Err(Kind::unknown(duties.mutates).into()).into())
    }

    async fn logged(&self, endpoint: &Arc<Endpoint>, request: Request) -> Answer {
        let started = Instant::now();
        let (operation, interface) = (endpoint.id(), request.interface);
        let caller = request.caller.as_ref().map(|it| it.name().to_owned());
        let tenant = (request.caller.as_ref()).and_then(|it| it.tenant().map(str::to_owned));
        let answer = self.steps(endpoint, request).await;
        let answer = answer.unwrap_or_else(|refusal| Err(refusal).into());
        let (elapsed, problem) = (started.elapsed(), answer.result.as_ref().err());
        (self.metrics).count(operation, interface, elapsed, problem);
        let facts = [
            ("opgen.operation", operation),
            ("opgen.interface", interface.word()),
            ("opgen.caller", caller.as_deref().unwrap_or_default()),
            ("opgen.tenant", tenant.as_deref().unwrap_or_default()),
        ];
        otlp::describe(&tracing::Span::current(), &facts, problem);
        let code = problem.map_or("ok", Problem::code);
        macro_rules! log {
            ($level:ident) => {
                tracing::$level!(
                    operation,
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
        if endpoint.duties.mutates {
            log!(info);
        } else {
            log!(debug);
        }
        answer
    }

    /// An error is a refusal: the handler did not run.
    async fn steps(&self, endpoint: &Arc<Endpoint>, request: Request) -> Result<Answer, Problem> {
        let (duties, limits) = (&endpoint.duties, self.limits());
        if !duties.is_open_on(request.interface) {
            return Err(Kind::NotFound.into());
        }
        let mut caller = duties.authorise(match request.interface {
            Interface::Rest | Interface::Handler => request.caller,
            Interface::Mcp => request.caller.map(|it| it.confined_to(Reach::McpTools)),
            Interface::Toolbox => request.caller.map(Caller::into_agent),
        })?;
        (caller.trace, caller.watcher) = (request.trace, request.watcher);
        let mut input = request.input?;
        if let Some(fault) = too_deep(&input, limits.max_depth) {
            return Err(Problem::faults(vec![fault]));
        }
        let literals = crate::wire::literal::settle(&mut input);
        let (mut input, faults) = endpoint.as_sent(input);
        let mut key = duties.honour(request.key)?;
        if request.interface == Interface::Handler {
            // No caller's key has this character, so none can keep a task from starting.
            // The oldest id lets one key start several jobs, and outlasts a rename.
            let record = endpoint.descriptor();
            let job = record.formerly.first().unwrap_or(&record.id);
            key = key.map(|key| format!("\t{job}\t{key}"));
        }
        (endpoint.input).make_room_for_defaults(&input, &mut limits.room_for_defaults())?;
        if duties.is_run {
            let sent = (input, faults, literals);
            return self
                .state
                .run(endpoint, caller, key, (request.id, request.origin), sent)
                .await;
        }

        literals.refuse_rounded()?;
        let (bound, _) = (self.calls.examine(endpoint, &caller, &mut input, faults)).await?;
        let (pass, mut slot) = (endpoint.pass(&caller, None)?, Vec::new());
        if duties.is_stream {
            slot = self.streams.take(Some(&caller)).await?;
        }
        self.state.count_call(endpoint, &caller).await?;
        let invocation = Invocation::new(endpoint.position, caller, request.id, None);
        if self.calls.asks_admission(endpoint) {
            self.calls.admit(&invocation, &input).await?;
        }
        pass.use_up();
        let result = match outcome::run(
            &self.calls,
            bound,
            &invocation,
            self.calls.time_for(endpoint),
        )
        .await
        {
            Outcome::Succeeded(_) if duties.is_stream => {
                let items = stream::judged(&self.calls, &invocation, slot);
                match request.interface {
                    Interface::Rest => {
                        return Ok(Answer {
                            items: Some(items),
                            ..Ok(Default::default()).into()
                        });
                    }
                    Interface::Mcp | Interface::Toolbox | Interface::Handler => {
                        crate::tools::gather(items).await
                    }
                }
            }
            Outcome::Succeeded(output) => Ok(output),
            Outcome::Failed(problem)
            | Outcome::NothingHappened(problem)
            | Outcome::Unsettled(problem) => Err(problem),
            Outcome::Unknown => Err(Kind::unknown(duties.mutates).into()),
        };
        Ok(result.into())
    }
}
