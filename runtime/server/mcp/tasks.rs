//! MCP's tasks extension. Each request is a call of a built-in operation, which judges who may make it.

use rmcp::ErrorData;
use rmcp::model::{
    CallToolResult, CreateTaskResult, DetailedTask, ErrorCode, InputResponses, JsonObject, Task,
    TaskPayload,
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::held::input_requests;
use super::visit::Visit;
use crate::contract::Descriptor;
use crate::contract::problem::Kind;
use crate::server::links;
use crate::server::task_facts::TaskFacts;
use crate::tools::{Catalog, Served};
use crate::{Problem, TaskStatus};

const GET: &str = "ops.tasks.get";
pub(super) const RESULT: &str = "ops.tasks.result";
const CANCEL: &str = "ops.tasks.cancel";

/// A task's view, with what the store has besides.
pub(super) struct Seen {
    view: crate::Task,
    facts: TaskFacts,
    /// To the approval that it waits for.
    pub link: Option<String>,
}

impl Seen {
    /// `view` was given to this visit's sender.
    pub async fn of(visit: &Visit<'_>, view: &Value) -> Result<Self, Problem> {
        let view = crate::Task::deserialize(view).map_err(Problem::internal)?;
        let facts = visit.engine.state.task(&view.id).await?;
        let link = facts
            .approval
            .as_ref()
            .and_then(|(id, _)| links::to_approval(visit.engine, visit.head, id));
        Ok(Self { view, facts, link })
    }

    /// It is `working` until [`get`] says more, so that a host which is given it asks for the rest.
    fn task(&self) -> Task {
        let Self { view, facts, link } = self;
        let mut task = Task::new(
            &view.id,
            Default::default(),
            &facts.created_at,
            &facts.changed_at,
        );
        task.ttl_ms = facts.lifetime.map(|it| it.as_millis().min(1 << 53) as u64);
        task.poll_interval_ms = Some(view.poll_after_ms).filter(|it| *it > 0);
        task.status_message = match (view.needs_person, link) {
            (true, Some(link)) => Some(format!("It waits for a person's approval: {link}")),
            (true, None) => Some("It waits for a person's approval.".into()),
            (false, _) => facts.progress.as_ref().map(ToString::to_string),
        };
        task
    }

    pub fn created(&self) -> CreateTaskResult {
        CreateTaskResult::new(self.task())
    }
}

fn refused(visit: &Visit, problem: &Problem) -> ErrorData {
    visit.error(problem, ErrorCode::INVALID_PARAMS)
}

async fn seen(visit: &Visit<'_>, id: &str) -> Result<Seen, Problem> {
    Seen::of(visit, &visit.ask(GET, id).await?).await
}

pub(super) async fn get(
    visit: &Visit<'_>,
    catalog: &Catalog,
    id: &str,
) -> Result<DetailedTask, ErrorData> {
    let seen = seen(visit, id).await.map_err(|it| refused(visit, &it))?;
    let contract = &visit.engine.calls.contract;
    let unannounced = seen
        .facts
        .approval
        .as_ref()
        .filter(|(_, is_announced)| !is_announced && visit.opens_links());
    let asking = unannounced
        .zip(seen.link.as_ref())
        .and_then(|((id, _), link)| {
            input_requests(contract.current_id(&seen.facts.operation), id, link)
        });
    let payload = match (seen.view.status, asking) {
        (TaskStatus::Cancelled, _) => TaskPayload::Cancelled,
        _ if seen.view.done => {
            let ending = visit
                .ask(RESULT, id)
                .await
                .map_err(|it| refused(visit, &it))?;
            let op = contract.operation(&seen.facts.operation);
            // A task that was begun over REST may have no tool.
            let served = [op, contract.operation(RESULT)]
                .into_iter()
                .find_map(|op| catalog.served(op?));
            let served = served.ok_or_else(|| refused(visit, &Kind::NotFound.into()))?;
            ended(visit, served.of_task(), op, ending)
        }
        (_, Some(input_requests)) => TaskPayload::InputRequired { input_requests },
        (_, None) => TaskPayload::Working,
    };
    Ok(DetailedTask::new(seen.task(), payload))
}

/// As the tool would have answered at once. `op` is gone if its record is.
fn ended(visit: &Visit, served: Served, op: Option<&Descriptor>, mut ending: Value) -> TaskPayload {
    let (state, contract) = (&visit.engine.state, &visit.engine.calls.contract);
    let links = contract
        .operation(RESULT)
        .map(|it| state.files.links(it, &ending));
    let receipt = ending["receiptId"].as_str().map(str::to_owned);
    let answer = match Problem::deserialize(&ending["problem"]) {
        Ok(problem) if matches!(problem.kind(), Some(Kind::Internal | Kind::OutcomeUnknown)) => {
            let error = ErrorData::internal_error(problem.to_string(), Some(json!(problem)));
            return TaskPayload::Failed {
                error: members(error),
            };
        }
        Ok(problem) => Err(problem),
        Err(_) => Ok(ending["output"].take()),
    };
    let mut result: CallToolResult = served.answer(
        op.is_none_or(|it| it.output_schema.is_some()),
        answer,
        receipt,
        false,
    );
    result.content.extend(links.into_iter().flatten());
    TaskPayload::Completed {
        result: members(result),
    }
}

fn members(object: impl serde::Serialize) -> JsonObject {
    serde_json::from_value(json!(object)).unwrap_or_default()
}

/// Whatever the host answers, it is only not asked again.
pub(super) async fn update(
    visit: &Visit<'_>,
    id: &str,
    responses: &InputResponses,
) -> Result<(), ErrorData> {
    let noting = async {
        let answered = seen(visit, id)
            .await?
            .facts
            .approval
            .filter(|(id, _)| responses.contains_key(id));
        match (answered, visit.sender().await) {
            (Some((id, _)), Ok(Some(caller))) => {
                visit.engine.state.mark_announced(caller, &id).await
            }
            _ => Ok(()),
        }
    };
    noting.await.map_err(|it| refused(visit, &it))
}

pub(super) async fn cancel(visit: &Visit<'_>, id: &str) -> Result<(), ErrorData> {
    visit
        .ask(CANCEL, id)
        .await
        .map(drop)
        .map_err(|it| refused(visit, &it))
}
