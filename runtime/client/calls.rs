//! Calling an operation, with its own types or with JSON.

use futures_util::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::exchange::Sending;
use super::{Answer, Client, answer, into_typed};
use crate::contract::{Descriptor, Timing};
use crate::operation::{Operation, OperationError};
use crate::types::local::passing;
use crate::wire::{self};
use crate::{Items, Problem, Task};

impl Client {
    #[doc(hidden)]
    pub async fn call<I: Serialize, O: DeserializeOwned, E: OperationError>(
        &self,
        operation: Operation<I, O, E>,
        input: &I,
        key: Option<&str>,
    ) -> Result<O, E> {
        let called = self.typed(operation.id, input, key).await;
        called.map_err(E::from_problem)
    }

    #[doc(hidden)]
    pub async fn start<I: Serialize, O, E: OperationError>(
        &self,
        operation: Operation<I, O, E>,
        input: &I,
        key: Option<&str>,
    ) -> Result<Task<O, E>, E> {
        let started = self.typed(operation.id, input, key).await;
        started.map_err(E::from_problem)
    }

    #[doc(hidden)]
    pub async fn stream<I: Serialize, O: DeserializeOwned + Send + 'static, E: OperationError>(
        &self,
        operation: Operation<I, O, E>,
        input: &I,
    ) -> Result<Items<O, E>, E> {
        let op = self.operation(operation.id).map_err(E::from_problem)?;
        let (sending, effect) = (
            sending(input, None).map_err(E::from_problem)?,
            op.policy.effect,
        );
        let items = self.items(op, sending).await.map_err(E::from_problem)?;
        Ok(Items::new(items.map(move |item| {
            item.and_then(|it| into_typed(it, effect))
                .map_err(E::from_problem)
        })))
    }

    async fn typed<T: DeserializeOwned>(
        &self,
        id: &str,
        input: &impl Serialize,
        key: Option<&str>,
    ) -> Result<T, Problem> {
        let op = self.operation(id)?;
        let Answer { result, file, .. } = self.answer(op, sending(input, key)?).await;
        // A foreign server may send a body where the record has no output.
        let silent = op.output_schema.is_none() && op.policy.task == Timing::Immediate;
        let output = result.map(|it| if silent { Value::Null } else { it })?;
        let contents = file
            .and_then(|it| Some((it.id, it.held.0?)))
            .into_iter()
            .collect();
        passing(contents, || into_typed(output, op.policy.effect)).0
    }

    pub(crate) async fn send(
        &self,
        op: &Descriptor,
        input: Map<String, Value>,
        key: Option<&str>,
    ) -> Answer {
        self.answer(
            op,
            Sending {
                input,
                key,
                ..Sending::default()
            },
        )
        .await
    }

    pub(crate) async fn answer(&self, op: &Descriptor, sending: Sending<'_>) -> Answer {
        match (wire::route_of(op), self.open(op, sending).await) {
            (Ok(rest), Ok(received)) => Answer::read(&self.0.contract, (op, rest), received).await,
            (Err(problem), _) | (_, Err(problem)) => Err(problem).into(),
        }
    }

    /// The items of an operation that has `stream: true`.
    pub(crate) async fn items(
        &self,
        op: &Descriptor,
        sending: Sending<'_>,
    ) -> Result<Items<Value>, Problem> {
        let mut received = self.open(op, sending).await?;
        if !received.status.is_success() {
            return Err(answer::failure(&self.0.contract, op, &mut received).await);
        }
        Ok(Items::new(received.items(wire::route_of(op)?)))
    }
}

fn sending<'a>(input: &impl Serialize, key: Option<&'a str>) -> Result<Sending<'a>, Problem> {
    let (input, contents) = passing(Default::default(), || serde_json::to_value(input));
    let input = input
        .and_then(serde_json::from_value)
        .map_err(|error| Problem::invalid_input("", error.to_string()))?;
    Ok(Sending {
        input,
        key,
        contents,
        ..Sending::default()
    })
}
