//! Tool calls and their results, as the model vendors' APIs spell them.

use serde_json::{Map, Value, json};

use crate::Problem;
use crate::contract::problem::Kind;
use crate::wire::{MostValues, literal};

#[derive(Clone, Copy)]
enum Shape {
    Anthropic,
    OpenAiChat,
    OpenAiResponses,
}

pub(super) struct ToolCall<'a> {
    shape: Shape,
    pub id: &'a str,
    pub name: &'a str,
    arguments: &'a Value,
}

impl<'a> ToolCall<'a> {
    pub fn read(call: &'a Value) -> Result<Self, Problem> {
        let (shape, id, about, arguments) = match call["type"].as_str() {
            Some("tool_use") => (Shape::Anthropic, "id", call, "input"),
            Some("function_call") => (Shape::OpenAiResponses, "call_id", call, "arguments"),
            _ => (Shape::OpenAiChat, "id", &call["function"], "arguments"),
        };
        let (Some(id), Some(name)) = (call[id].as_str(), about["name"].as_str()) else {
            return Err(Kind::InvalidInput.because(
                "This is no tool call: give one `tool_use` block, one of a message's \
                 `tool_calls`, or one `function_call` item.",
            ));
        };
        Ok(Self {
            shape,
            id,
            name,
            arguments: &about[arguments],
        })
    }

    /// OpenAI's are JSON text, which a model may get wrong.
    pub fn arguments(&self, most: MostValues) -> Result<Map<String, Value>, Problem> {
        let input = match self.arguments {
            Value::Null => return Ok(Map::new()),
            Value::String(text) if text.trim().is_empty() => return Ok(Map::new()),
            Value::String(text) => most.parse(text, "")?,
            parsed => {
                literal::refuse_doubtful(parsed)?;
                parsed.clone()
            }
        };
        match input {
            Value::Object(members) => Ok(members),
            _ => Err(Problem::invalid_input("", "must be an object")),
        }
    }

    pub fn result(&self, answer: &Result<Value, Problem>) -> Value {
        let text = match answer {
            Ok(Value::Null) => "{}".to_owned(),
            Ok(output) => output.to_string(),
            Err(problem) => json!(problem).to_string(),
        };
        let (id, failed) = (self.id, answer.is_err());
        match self.shape {
            Shape::Anthropic => {
                json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed})
            }
            Shape::OpenAiChat => json!({"role": "tool", "tool_call_id": id, "content": text}),
            Shape::OpenAiResponses => {
                json!({"type": "function_call_output", "call_id": id, "output": text})
            }
        }
    }
}

/// The name in a tool's definition.
pub(super) fn name_of(tool: &Value) -> Option<&str> {
    tool.get("function").unwrap_or(tool)["name"].as_str()
}
