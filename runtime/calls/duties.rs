//! What a record's terms oblige the server to do.
//!
//! A key of [`Terms`] that is not taken apart here does not compile. Nor does one that goes into no
//! duty, or a duty that no step reads.

#![deny(unused_variables)]
#![cfg_attr(feature = "store", deny(dead_code))]

use super::request::Interface;
use crate::contract::problem::Kind;
use crate::contract::{
    Approval, Descriptor, Effect, Idempotency, Programmatic, RateLimit, Rules, Stage, Terms, Timing,
};
use crate::{Caller, CallerKind, Problem};

pub(crate) struct Duties {
    pub mutates: bool,
    key: Idempotency,
    pub is_task: bool,
    pub is_stream: bool,
    pub may_need_approval: bool,
    pub cost: Option<u64>,
    pub rules: Rules,
    pub rate_limit: Option<RateLimit>,
    /// The header in which an upstream takes a key. Without one, a mutation is never sent to it twice.
    pub upstream_key: Option<String>,
    /// Whether its output must be neither stored nor cached.
    pub is_secret: bool,
    /// Whether a call by a program uses up one of its token's.
    pub is_counted: bool,
    pub may_be_planned: bool,
    pub recovers: bool,
    pub is_run: bool,
    pub leaves_receipt: bool,
    is_hidden: bool,
    is_job: bool,
    needs_token: bool,
    needs_person: bool,
    bars_programs: bool,
    /// A caller must hold one of these sets.
    scopes: Vec<Vec<String>>,
    stage: Stage,
}

impl Duties {
    pub fn of(op: &Descriptor) -> Self {
        let (terms, is_job) = (&op.policy, op.rest().is_none());
        let Terms {
            effect,
            idempotency,
            task,
            stream,
            approval,
            programmatic,
            stage,
            // `scope_sets` has both.
            scopes: _,
            any_scopes: _,
            audience,
            anonymous,
            secret,
            recover,
            cost,
            rules,
            rate_limit,
            upstream_key,
            workflow,
            // Hints for an agent's host, which oblige the server to nothing.
            destructive: _,
            open_world: _,
        } = terms.clone();
        let (may_need_approval, needs_person) = match approval {
            Approval::Never => (false, false),
            Approval::PolicyMayRequire => (true, false),
            Approval::HumanOnly => (false, true),
        };
        let (is_counted, bars_programs) = match programmatic {
            Programmatic::Read => (false, false),
            Programmatic::Bounded => (true, false),
            Programmatic::DirectOnly => (false, true),
        };
        let sets = Terms {
            audience: Default::default(),
            ..terms.clone()
        };
        let sets = sets.scope_sets();
        Self {
            mutates: effect == Effect::Mutation,
            key: idempotency,
            is_task: task == Timing::Durable,
            is_stream: stream,
            may_need_approval,
            cost,
            rules,
            rate_limit,
            upstream_key,
            is_secret: secret,
            is_counted,
            may_be_planned: workflow,
            recovers: recover,
            is_run: terms.is_run(),
            leaves_receipt: terms.leaves_receipt(),
            // No caller can ask for a job, so a handler may start an internal one for an outsider.
            is_hidden: !audience.is_public() && !is_job,
            is_job,
            needs_token: !anonymous,
            needs_person,
            bars_programs,
            scopes: sets
                .iter()
                .map(|it| it.iter().map(ToString::to_string).collect())
                .collect(),
            stage,
        }
    }

    /// Whether it is a read that keeps no state, which can end wherever it is.
    pub fn may_be_dropped(&self) -> bool {
        !self.mutates && !self.is_run
    }

    pub fn is_open_on(&self, interface: Interface) -> bool {
        match interface {
            Interface::Rest => !self.is_job,
            Interface::Handler => self.is_task,
            Interface::Toolbox => self.stage >= Stage::Agentic,
            Interface::Mcp => self.stage == Stage::Mcp,
        }
    }

    /// Whether this caller may call the operation at all.
    pub fn authorise(&self, caller: Option<Caller>) -> Result<Caller, Problem> {
        if self.is_hidden && !caller.as_ref().is_some_and(Caller::is_insider) {
            return Err(Kind::NotFound.into());
        }
        let caller = caller.or_else(|| (!self.needs_token).then(Caller::anonymous));
        let caller = caller.ok_or(Kind::Unauthenticated)?;
        if self.needs_person && caller.kind() != CallerKind::Human {
            return Err(Problem::forbidden("Only a person may call this operation."));
        }
        if self.bars_programs && caller.code_token().is_some() {
            let detail = "A program in code mode may not call a `direct_only` operation.";
            return Err(Problem::forbidden(detail));
        }
        caller.require_scopes(&self.scopes)?;
        Ok(caller)
    }

    /// The call's key. One that would be ignored is refused, or its sender would think a repeat safe.
    pub fn honour(&self, key: Option<String>) -> Result<Option<String>, Problem> {
        match key {
            None if self.key == Idempotency::Optional => Ok(None),
            _ if self.key.takes_key() => crate::tools::well_formed_key(key).map(Some),
            Some(_) if self.mutates => Err(Kind::InvalidInput.because(
                "This operation takes no idempotency key: every call of it runs, a repeat too. \
                 Nothing was done. Send the call without the key.",
            )),
            _ => Ok(None),
        }
    }
}
