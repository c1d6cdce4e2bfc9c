//! A call's answer as a tool result.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use rmcp::model::{CallToolResult, ContentBlock, MetaObject, ResourceContents};
use serde_json::{Value, json};

use super::abridge::within;
use crate::Problem;
use crate::contract::{Descriptor, Timing};

#[derive(Clone, Copy)]
pub(crate) struct Served {
    pub(super) position: usize,
    /// Its place among the contract's operations.
    pub operation: usize,
    /// Whether the output goes inside `{"result": …}`.
    pub(super) wrapped: bool,
    /// The same for the output of its task.
    pub(super) task_wrapped: bool,
    pub(super) most_bytes: Option<usize>,
}

impl Served {
    /// For the output that its task ends with.
    pub fn of_task(self) -> Self {
        Self {
            wrapped: self.task_wrapped,
            ..self
        }
    }

    /// `beside` is the size of what else the result has.
    fn bounded(self, value: Value, beside: usize) -> Value {
        match self.most_bytes {
            Some(most) => within(value, most.saturating_sub(beside)),
            None => value,
        }
    }

    pub fn result(
        self,
        op: &Descriptor,
        answer: Result<Value, Problem>,
        receipt: Option<String>,
        replayed: bool,
    ) -> CallToolResult {
        let has_output = op.output_schema.is_some() || op.policy.task == Timing::Durable;
        self.answer(has_output, answer, receipt, replayed)
    }

    pub fn answer(
        self,
        has_output: bool,
        answer: Result<Value, Problem>,
        receipt: Option<String>,
        replayed: bool,
    ) -> CallToolResult {
        let mut result = match answer {
            Ok(Value::Null) if !has_output => CallToolResult::success(vec![text(json!({}))]),
            Ok(output) if output.is_object() && !self.wrapped => {
                CallToolResult::structured(self.bounded(output, 0))
            }
            // Clients refuse anything but an object, whatever a foreign server may have sent.
            Ok(output) => {
                CallToolResult::structured(self.bounded(Value::from_iter([("result", output)]), 0))
            }
            Err(mut problem) => {
                let data = problem.0.data.take();
                problem.0.data =
                    data.map(|it| self.bounded(it, json!(problem).to_string().len() + 8));
                refusal(&problem)
            }
        };
        let mut meta = MetaObject::new();
        if let Some(id) = receipt {
            result.content.push(text(json!({"receiptId": id})));
            meta.insert("dev.opgen/receiptId".into(), id.into());
        }
        if replayed {
            meta.insert("dev.opgen/replayed".into(), true.into());
        }
        result.with_meta((!meta.is_empty()).then_some(meta))
    }
}

/// Adds the link to the approval that a task waits for, which its view has no room for.
pub(crate) fn add_approval_link(result: &mut CallToolResult, link: String) {
    result.content.push(text(json!({"approvalUrl": link})));
    result
        .meta
        .get_or_insert_default()
        .insert("dev.opgen/approvalUrl".into(), link.into());
}

/// Structured content here would make some clients check it against the output schema.
pub(crate) fn refusal(problem: &Problem) -> CallToolResult {
    CallToolResult::error(vec![text(json!(problem))])
}

/// A file as a resource: text if it is that, and otherwise base64.
pub(crate) fn contents(uri: &str, media_type: &str, content: &[u8]) -> ResourceContents {
    let is_text = media_type.starts_with("text/") || media_type.contains("json");
    let contents = match std::str::from_utf8(content) {
        Ok(text) if is_text => ResourceContents::text(text, uri),
        _ => ResourceContents::blob(BASE64_STANDARD.encode(content), uri),
    };
    match media_type.is_empty() {
        true => contents,
        false => contents.with_mime_type(media_type),
    }
}

fn text(value: Value) -> ContentBlock {
    ContentBlock::text(value.to_string())
}
