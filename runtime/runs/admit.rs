//! Replays a call whose key is known, and begins the run of any other.

use std::sync::Arc;

use serde_json::{Value, json};

use super::code_mode::Count;
use super::ending::{end_if_lapsed, has_lapsed};
use super::gate::{Gate, gate};
use super::recovery::{Asker, recover};
use super::renames::{approvals_of, known_id};
use super::shown::answer_of;
use super::{Runs, attempt};
use crate::calls::{Answer, Bound, Endpoint, Origin};
use crate::contract::names::APPLY_PLAN;
use crate::contract::problem::Kind;
use crate::store::{
    ApprovalStatus, Excuse, Hashes, Owner, Plan, Reader, Role, Run, Stored, Time, Turn, Tx, hash,
    hash_sorted,
};
use crate::validator::Budget;
use crate::wire::literal::Literals;
use crate::{Caller, CallerKind, Decision, Problem};

/// A call that keeps state, as far as it is known before validation.
pub(crate) struct Claim {
    endpoint: Arc<Endpoint>,
    caller: Caller,
    owner: Owner,
    key: Option<String>,
    request_id: String,
    origin: Origin,
    sent_hash: String,
    filled_hash: String,
    /// What `sent_hash` is for a run whose long numbers were hashed as floats.
    float_hash: Option<String>,
    /// Whether it has a number that was rounded, so that the other hashes are of another input.
    is_rounded: bool,
}

impl Claim {
    pub fn new(
        endpoint: &Arc<Endpoint>,
        caller: &Caller,
        key: Option<String>,
        (request_id, origin): (String, Origin),
        (sent, literals): (&mut Value, &Literals),
    ) -> Self {
        let filled_hash = hash_sorted(&endpoint.input.filled_view(sent));
        Self {
            endpoint: Arc::clone(endpoint),
            caller: caller.clone(),
            owner: Owner::of(caller),
            key,
            request_id,
            origin,
            sent_hash: hash(sent),
            filled_hash,
            float_hash: literals.as_floats(sent, hash),
            is_rounded: literals.has_rounded(),
        }
    }

    /// Either spelling counts, so that a retry still matches after the defaults have changed.
    fn repeats(&self, run: &Run) -> bool {
        let known = |hash: &String| *hash == run.hashes.sent || *hash == run.hashes.filled;
        let as_written = !self.is_rounded && (known(&self.sent_hash) || known(&self.filled_hash));
        let as_floats = !run.hashes.exact && self.float_hash.iter().any(known);
        as_written || as_floats
    }

    fn run(&self, plan: Option<&Plan>, shown: &Value, now: Time) -> Run {
        let duties = &self.endpoint.duties;
        let role = match plan {
            Some(plan) => Role::Plan(plan.id.clone()),
            None if duties.is_task => Role::Task,
            None => Role::Call,
        };
        let mut run = Run::new(role, self.endpoint.id(), &self.caller, now);
        (run.key, run.request_id) = (self.key.clone(), self.request_id.clone());
        (run.mutation, run.receipted) = (duties.mutates, duties.leaves_receipt);
        run.parent = self.origin.parent.clone();

        run.hashes = Hashes {
            sent: self.sent_hash.clone(),
            filled: self.filled_hash.clone(),
            shown: hash(shown),
            exact: true,
        };
        run
    }
}

/// The answer that the key already has, if it is known.
pub(crate) async fn replay(runs: &Arc<Runs>, claim: &Claim) -> Result<Option<Answer>, Problem> {
    let (store, Some(key)) = (&runs.store, &claim.key) else {
        return Ok(None);
    };
    let mut known = store.run_with_key(&claim.owner, key).await?;
    if let Some(run) = known
        .as_ref()
        .filter(|it| has_lapsed(runs, it, store.now()))
    {
        end_if_lapsed(runs, run).await?;
        known = store.run_with_key(&claim.owner, key).await?;
    }
    if let Some(run) = known
        .as_ref()
        .filter(|it| it.is_recovering() && !it.is_task())
    {
        // Only a true repeat may be shown what the recovery finds.
        repeat(runs, store, claim, run.clone()).await??;
        if run.due_at() <= Some(store.now())
            && let Some(answer) = Box::pin(recover(runs, run, Asker::Other)).await?
            && answer.result.is_ok()
        {
            return Ok(Some(Answer {
                replayed: true,
                ..answer
            }));
        }
        known = store.run_with_key(&claim.owner, key).await?;
    }
    match known {
        Some(run) => repeat(runs, store, claim, run).await?.map(Some),
        None => Ok(None),
    }
}

/// Claims the key, uses the approval and reserves the price, all or none. Then it runs an
/// immediate call, and leaves a durable one to the worker.
pub(crate) async fn admit(
    runs: &Arc<Runs>,
    claim: Claim,
    decision: Decision,
    input: Value,
    bound: Bound,
) -> Result<Answer, Problem> {
    let pass = match claim.endpoint.pass(&claim.caller, claim.key.as_ref()) {
        Ok(pass) => pass,
        // A call with this key may have taken the last place since the key was looked for.
        Err(refusal) => return replay(runs, &claim).await?.ok_or(refusal),
    };
    let shown = claim
        .endpoint
        .input
        .masked(&input, true, &Budget::default())?;
    let plan = match claim.endpoint.id() == APPLY_PLAN {
        true => Some(runs.planner.to_apply(runs, &claim.caller, &input).await?),
        false => None,
    };
    let mut run = claim.run(plan.as_ref(), &shown, runs.store.now());
    let live = (!run.is_task()).then(|| runs.leases.enter(&run)).flatten();
    let (endpoint, caller) = (Arc::clone(&claim.endpoint), claim.caller.clone());
    let mut turn = Turn::of(&claim.owner).admitting();
    let is_free = decision.price.unwrap_or(0) == 0 && Count::of(&endpoint, &caller).is_none();
    if is_free && !decision.needs_approval && !run.is_task() {
        turn = turn.only(run.key.as_ref().unwrap_or(&run.id));
    }
    let unadmitted =
        (!run.is_task() && runs.calls.asks_admission(&endpoint)).then(|| input.clone());
    let admission = Admission {
        claim,
        draft: run.clone(),
        decision,
        input,
        shown,
        plan,
    };
    let admitted = runs.write(turn, async move |runs, tx| admission.write(runs, tx).await);
    match (admitted.await, live) {
        (Ok(Admitted::Running(run)), live) => {
            let live = live.ok_or(Kind::Internal)?;
            pass.use_up();
            Ok(attempt::make(runs, live, (&endpoint, caller), *run, (bound, unadmitted)).await)
        }
        (Ok(Admitted::Answered(answer)), live) => {
            if answer
                .as_ref()
                .is_ok_and(|it| !it.replayed && it.result.is_ok())
            {
                pass.use_up();
            }
            if live.is_none() {
                runs.wake.notify_one();
            }
            answer
        }
        (Err(refusal), Some(live)) if runs.leases.has_begun(&run.id) => {
            run.begin_attempt(runs.store.now(), Excuse::None);
            attempt::withdraw(runs, live, run, refusal.clone());
            Err(refusal)
        }
        (Err(refusal), _) => Err(refusal),
    }
}

struct Admission {
    claim: Claim,
    draft: Run,
    decision: Decision,
    input: Value,
    shown: Value,
    plan: Option<Plan>,
}

enum Admitted {
    /// Its handler is to start.
    Running(Box<Run>),
    Answered(Result<Answer, Problem>),
}

impl Admission {
    async fn write(&self, runs: &Runs, tx: &mut Tx) -> Result<Admitted, Problem> {
        let Self {
            claim,
            draft,
            decision,
            input,
            shown,
            plan,
        } = self;
        tx.refuse_if_erased(&claim.caller).await?;
        if let Some(key) = &claim.key
            && let Some(run) = tx.run_with_key(&claim.owner, key).await?
        {
            return Ok(Admitted::Answered(repeat(runs, tx, claim, run).await?));
        }
        let mut run = draft.beget(draft.id.clone(), draft.role.clone(), tx.now);
        let mut decision = *decision;
        if !claim.origin.delay.is_zero() {
            let due = tx.now.plus(claim.origin.delay);
            run.queue(due);
            // It is judged afresh when it is due. An approval from now could expire before that.
            (run.not_before, decision.needs_approval) = (Some(due), false);
        }
        if decision.needs_approval
            && let Some(twin) = waiting_twin(runs, tx, &run).await?
        {
            return Ok(Admitted::Answered(Ok(answer_of(twin, true))));
        }
        if run.is_task() {
            require_room(runs, tx, &run.owner).await?;
        }
        let count = Count::of(&claim.endpoint, &claim.caller);
        if let Some(count) = &count {
            count.take(tx).await?;
        }
        let refusal = match gate(runs, tx, &mut run, decision, (input, shown)).await? {
            Gate::Refused(problem) => Some(problem),
            Gate::Waiting if !run.is_task() => {
                let problem = Kind::ApprovalRequired
                    .because("Nothing was done. Repeat the call once a person has approved it.");
                Some(problem.with_data(json!({"approvalId": run.approval_id})))
            }
            Gate::Waiting | Gate::Open => None,
        };
        if let Some(problem) = refusal {
            if let Some(count) = &count {
                count.give_back(tx).await?;
            }
            // What became of the approval is kept. The run, and so the key, is not.
            return Ok(Admitted::Answered(Err(problem)));
        }
        if !run.is_task() {
            run.note_recovery(claim.endpoint.recoverer.is_some());
            runs.leases.begin_attempt(tx, &mut run).await?;
            return Ok(Admitted::Running(Box::new(run)));
        }
        if let Some(plan) = plan {
            begin_plan(runs, tx, plan, &mut run).await?;
        } else {
            tx.save(&run).await?;
            tx.keep_input(&run.id, input, shown != input).await?;
        }
        tx.step = Some("task");
        Ok(Admitted::Answered(Ok(answer_of(run, false))))
    }
}

/// Only a new task is refused, never a retry, or a node of a plan that has begun.
async fn require_room(runs: &Runs, tx: &mut Tx, owner: &Owner) -> Result<(), Problem> {
    let ((own, shared), limits) = (tx.queued(owner).await?, &runs.limits);
    for (queued, most, whose) in [
        (own, limits.max_caller_queue, "caller"),
        (shared, limits.max_tenant_queue, "tenant"),
    ] {
        if queued >= most {
            let detail = format!("The {whose} has {most} tasks queued already.");
            return Err(Problem::rate_limited(detail).for_a_moment());
        }
    }
    Ok(())
}

async fn repeat(
    runs: &Runs,
    reader: &Reader,
    claim: &Claim,
    run: Run,
) -> Stored<Result<Answer, Problem>> {
    if run.owner != claim.owner {
        // It is from before the name had a tenant, so it may be this caller's or a namesake's.
        let kind = if run.mutation {
            Kind::OutcomeUnknown
        } else {
            Kind::Conflict
        };
        return Ok(Err(kind.because(
            "A caller of this name used the key before it had a tenant. The call is not run again, \
             and its answer is not shown until the operator assigns it to a tenant.",
        )));
    }
    let operation = known_id(&runs.calls.contract, reader, &run.operation).await?;
    Ok(
        match operation == claim.endpoint.id() && claim.repeats(&run) {
            true => Ok(answer_of(run, true)),
            false => Err(Kind::IdempotencyKeyReused.into()),
        },
    )
}

/// The task of the same call that already waits for a person. Only a call with no key finds one.
async fn waiting_twin(runs: &Runs, tx: &mut Tx, run: &Run) -> Result<Option<Run>, Problem> {
    if !run.is_task() {
        return Ok(None);
    }
    let approvals = tx.approvals_like(run).await?;
    let approvals = approvals_of(&runs.calls.contract, tx, &run.operation, approvals)
        .await?
        .into_iter();
    let mut pending =
        approvals.filter(|it| it.status == ApprovalStatus::Pending && it.expires_at > tx.now);
    match pending.find_map(|approval| approval.task_id) {
        Some(id) => Ok(tx.run(&id).await?),
        None => Ok(None),
    }
}

/// Makes `task` the one that applies the plan, saves it, and starts the first nodes.
async fn begin_plan(runs: &Runs, tx: &mut Tx, plan: &Plan, task: &mut Run) -> Result<(), Problem> {
    if !tx.mark_applied(&plan.id).await? {
        return Err(match tx.task_of_plan(&plan.id).await? {
            Some(first) => Problem::conflict("The plan was applied already.")
                .with_data(json!({"taskId": first.id})),
            None => Problem::conflict("The plan has expired. Prepare it again."),
        });
    }
    if plan.kind == CallerKind::Agent {
        task.kind = CallerKind::Agent;
    }
    task.follow(false);
    tx.save(task).await?;
    runs.planner.advance(runs, tx, &plan.id).await
}
