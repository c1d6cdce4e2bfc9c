//! A tool call, and the form of its answer: a result, a task, or a request to open a link.

use rmcp::ErrorData;
use rmcp::model::{CallToolResponse, InputResponses};

use super::held::Held;
use super::tasks::Seen;
use super::visit::Visit;
use super::watch::Running;
use crate::app::Watcher;
use crate::calls::Answer;
use crate::tools::{self, Arguments, Served};

/// `responses` are there if the host repeats a call that asked for input.
pub(super) async fn call(
    running: &Running,
    visit: &Visit<'_>,
    served: Served,
    input: Arguments,
    responses: Option<InputResponses>,
) -> Result<CallToolResponse, ErrorData> {
    let engine = visit.engine;
    let (endpoint, watcher) = (
        &engine.calls.endpoints[served.operation],
        Watcher::default(),
    );
    let call = || {
        running.follow(
            visit,
            endpoint,
            &watcher,
            visit.call_tool(endpoint, input.clone(), &watcher),
        )
    };
    let mut answer = call().await;
    if let Some(held) = answer.result.as_ref().err().and_then(Held::of) {
        match responses {
            None if visit.opens_links() => return held.elicit(visit, endpoint.id()),
            Some(responses) if held.is_decided(visit, &responses).await => {
                answer = Box::pin(call()).await
            }
            _ => {}
        }
    }
    let Answer {
        result,
        receipt,
        replayed,
        ..
    } = answer;
    let (op, output) = (endpoint.descriptor(), result.as_ref().ok());
    let (mut links, mut seen) = (Vec::new(), None);
    match output {
        // A durable call answers with its task. Should the store fail now, the view still names it.
        Some(view)
            if endpoint.duties.is_task && (visit.has_tasks() || view["needsPerson"] == true) =>
        {
            seen = Seen::of(visit, view).await.ok()
        }
        Some(_) if endpoint.duties.is_task => {}
        Some(output)
            if op.is_built_in()
                || endpoint
                    .output
                    .as_ref()
                    .is_some_and(|it| it.has_artifacts()) =>
        {
            links = engine.state.files.links(op, output);
        }
        _ => {}
    }
    if let Some(seen) = seen.as_ref().filter(|_| visit.has_tasks()) {
        return Ok(seen.created().into());
    }
    let mut result = served.result(op, result, receipt, replayed);
    // Last, so that the receipt stays the second block.
    result.content.extend(links);
    if let Some(link) = seen.and_then(|it| it.link) {
        tools::add_approval_link(&mut result, link);
    }
    Ok(result.into())
}
