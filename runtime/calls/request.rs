//! A call and its answer, as every interface hands them over.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::invocation::Streamed;
use super::slots::Space;
use crate::app::{Trace, Watcher};
use crate::{Caller, Problem};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Interface {
    Rest,
    Mcp,
    Toolbox,
    /// A handler, or the application, that starts a task.
    Handler,
}

impl Interface {
    pub fn word(self) -> &'static str {
        match self {
            Self::Rest => "rest",
            Self::Mcp => "mcp",
            Self::Toolbox => "toolbox",
            Self::Handler => "handler",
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
    pub trace: Option<Trace>,
    pub watcher: Option<Watcher>,
    pub origin: Origin,
    #[expect(dead_code, reason = "it is held until the call ends")]
    pub space: Space,
}

/// How a task was enqueued.
#[derive(Default)]
pub(crate) struct Origin {
    pub parent: Option<Parent>,
    pub delay: Duration,
}

/// The call whose handler enqueued a task. One that keeps no state has no id.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Parent {
    pub operation: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
}

pub(crate) struct Answer {
    /// The output, `null` where there is none, or a task's view.
    pub result: Result<Value, Problem>,
    pub receipt: Option<String>,
    pub replayed: bool,
    /// The items of a stream, for REST. Another interface gets a list of them as the output.
    pub items: Option<Streamed>,
}

impl From<Result<Value, Problem>> for Answer {
    fn from(result: Result<Value, Problem>) -> Self {
        Self {
            result,
            receipt: None,
            replayed: false,
            items: None,
        }
    }
}
