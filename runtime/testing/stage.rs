//! The service under test, and the calls that put data in it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::client::Sending;
use crate::contract::{Descriptor, Timing};
use crate::operation::Documents;
use crate::{Client, Problem, wire};

const TASK_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) type Answer = Result<Value, Problem>;

pub(super) struct Stage {
    pub documents: Documents,
    /// Whether a tool is called through `ops_invoke`.
    pub discovery: bool,
    pub url: String,
    pub client: Client,
    /// By the ids that the examples know them by.
    pub files: BTreeMap<String, File>,
}

pub(super) struct File {
    pub media_type: String,
    pub content: Vec<u8>,
}

/// What a function given to [`ContractTest::before`](super::ContractTest::before) works with.
pub struct SetUp<'a> {
    /// The example's input. What it holds afterwards is sent.
    pub input: Value,
    /// Which of the operation's examples it is, counted from 1.
    pub example: usize,
    pub(super) stage: &'a Stage,
}

impl SetUp<'_> {
    /// Calls an operation as the test's caller, with a new key, and gives its output or its task's.
    pub async fn call(&self, operation: &str, mut input: Value) -> Result<Value, Problem> {
        let op = self.stage.client.operation(operation)?;
        self.stage.upload_given(op, &mut input).await?;
        let key = new_key(op);
        self.stage
            .over_rest(op, fields(input)?, key.as_deref())
            .await
    }
}

impl Stage {
    pub async fn over_rest(
        &self,
        op: &Descriptor,
        input: Map<String, Value>,
        key: Option<&str>,
    ) -> Answer {
        if op.policy.stream {
            let sending = Sending {
                input,
                ..Sending::default()
            };
            return crate::tools::gather(self.client.items(op, sending).await?).await;
        }
        let answer = self.client.send(op, input, key).await;
        self.finish(op, answer.result).await
    }

    /// A task's result in place of its view.
    pub async fn finish(&self, op: &Descriptor, answer: Answer) -> Answer {
        let view = answer?;
        let Some(id) = view["id"]
            .as_str()
            .filter(|_| op.policy.task == Timing::Durable)
        else {
            return Ok(view);
        };
        let followed = self.client.follow(id, op.policy.effect, false, |_, _| {});
        let ended = tokio::time::timeout(TASK_TIMEOUT, followed).await;
        ended
            .map_err(|_| Problem::unavailable("The task did not end within a minute"))?
            .result
    }

    /// Uploads each file of an example's input, and gives the ids of those that got a stand-in.
    pub async fn upload_all(
        &self,
        op: &Descriptor,
        input: &mut Value,
    ) -> Result<Vec<String>, Problem> {
        let mut stand_ins = Vec::new();
        for place in self.upload_given(op, input).await? {
            if let Some(file) = input.pointer_mut(&place) {
                stand_ins.push(text(file, "id").to_owned());
                let media_type = text(file, "mediaType").to_owned();
                self.upload(file, &media_type, b"A stand-in.\n").await?;
            }
        }
        Ok(stand_ins)
    }

    /// Uploads the files whose content the user gave, and gives a pointer to each of the others.
    async fn upload_given(
        &self,
        op: &Descriptor,
        input: &mut Value,
    ) -> Result<Vec<String>, Problem> {
        let contract = self.client.contract();
        let mut others = Vec::new();
        for place in wire::artifacts::likely_places(contract, &op.input_schema, input) {
            let Some(file) = input.pointer_mut(&place).filter(|it| it.is_object()) else {
                continue;
            };
            match self.files.get(text(file, "id")) {
                Some(given) => self.upload(file, &given.media_type, &given.content).await?,
                None => others.push(place),
            }
        }
        Ok(others)
    }

    async fn upload(
        &self,
        file: &mut Value,
        media_type: &str,
        content: &[u8],
    ) -> Result<(), Problem> {
        let uploaded = self.client.upload(text(file, "label"), media_type, content);
        file["id"] = uploaded.await?.id.into();
        Ok(())
    }
}

fn text<'a>(file: &'a Value, member: &str) -> &'a str {
    file[member].as_str().unwrap_or_default()
}

pub(super) fn fields(input: Value) -> Result<Map<String, Value>, Problem> {
    match input {
        Value::Object(fields) => Ok(fields),
        _ => Err(Problem::invalid_input("", "must be an object")),
    }
}

pub(super) fn new_key(op: &Descriptor) -> Option<String> {
    op.policy
        .idempotency
        .takes_key()
        .then(|| uuid::Uuid::new_v4().to_string())
}
