//! A client of the REST interface. It never retries and follows no redirect.

mod answer;
mod artifacts;
mod config;
mod task;

use std::fmt;
use std::sync::Arc;

pub(crate) use answer::{Answer, damaged};
pub use config::ClientConfig;
use config::Connection;
use http::{HeaderName, HeaderValue, Method};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::contract::problem::Kind;
use crate::contract::{Contract, Descriptor, Effect, Timing};
use crate::operation::{Documents, Operation, OperationError};
use crate::wire::{self, Routes};
use crate::{Problem, Task, json};

/// Calls a service over REST, whether opgen made its server or not. Clones share connections.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    contract: Contract,
    routes: Routes,
    connection: Connection,
}

/// A client for the service that `documents` describe.
pub fn client(documents: Documents, config: ClientConfig) -> Result<Client, Problem> {
    let contract = Contract::parse(documents.contract).map_err(damaged)?;
    let routes = Routes::new(&contract);
    Client::new(contract, routes, config)
}

impl Client {
    /// `contract` needs only the operations that will be called; `routes` all their rivals.
    pub(crate) fn new(
        contract: Contract,
        routes: Routes,
        config: ClientConfig,
    ) -> Result<Self, Problem> {
        Ok(Self(Arc::new(Shared {
            connection: config.connect(&contract.service)?,
            contract,
            routes,
        })))
    }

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

    async fn typed<T: DeserializeOwned>(
        &self,
        id: &str,
        input: &impl Serialize,
        key: Option<&str>,
    ) -> Result<T, Problem> {
        let op = self.operation(id)?;
        let input = serde_json::to_value(input).and_then(serde_json::from_value);
        let input = input.map_err(|error| Problem::invalid_input("", error.to_string()))?;
        let output = self.send(op, input, key).await.result?;
        // A foreign server may send a body where the record has no output.
        let silent = op.output_schema.is_none() && op.policy.task == Timing::Immediate;
        let output = if silent { Value::Null } else { output };
        into_typed(output, op.policy.effect)
    }

    pub(crate) fn contract(&self) -> &Contract {
        &self.0.contract
    }

    pub(crate) fn operation(&self, id: &str) -> Result<&Descriptor, Problem> {
        let found = self.0.contract.operation(id);
        found.ok_or_else(|| Problem::not_found(format!("The contract has no operation `{id}`")))
    }

    pub(crate) async fn send(
        &self,
        op: &Descriptor,
        input: Map<String, Value>,
        key: Option<&str>,
    ) -> Answer {
        let request = match self.prepare(op, input, key) {
            Ok(request) => request,
            Err(problem) => return problem.into(),
        };
        let response = match self.exchange(request, op.policy.effect).await {
            Ok(response) => response,
            Err(problem) => return problem.into(),
        };
        let mut answer = Answer::read(&response, op.policy.effect);
        if let Ok(output) = &mut answer.result {
            wire::read_response_headers(&self.0.contract, op, response.headers(), output);
            json::normalise_foreign(output);
        }
        answer
    }

    pub(crate) fn prepare(
        &self,
        op: &Descriptor,
        input: Map<String, Value>,
        key: Option<&str>,
    ) -> Result<reqwest::Request, Problem> {
        let encoded = wire::encode(&self.0.contract, &self.0.routes, op, input)?;
        let method = wire::route_of(op)?.method.word().parse().map_err(damaged)?;
        let mut request = self.request(method, &encoded.target)?;
        request.headers_mut().extend(encoded.headers);
        if let Some(key) = key {
            let name = HeaderName::from_static("idempotency-key");
            request.headers_mut().insert(name, key_header(key)?);
        }
        *request.body_mut() = encoded.body.map(Into::into);
        Ok(request)
    }

    /// A request with the caller's credential, for a path under the base URL.
    pub(crate) fn request(
        &self,
        method: Method,
        target: &str,
    ) -> Result<reqwest::Request, Problem> {
        let connection = &self.0.connection;
        let url = format!("{}{target}", connection.base_url).parse();
        let url = url.map_err(|error| Problem::invalid_input("", format!("{error}")))?;
        let mut request = reqwest::Request::new(method, url);
        request.headers_mut().extend(connection.credential.clone());
        Ok(request)
    }

    /// Sends a request and reads the whole response, whatever its status.
    pub(crate) async fn exchange(
        &self,
        request: reqwest::Request,
        effect: Effect,
    ) -> Result<http::Response<Vec<u8>>, Problem> {
        let connection = &self.0.connection;
        let broke = |error| answer::broken(error, &connection.base_url, effect);
        let mut received = connection.http.execute(request).await.map_err(broke)?;
        let mut response = http::Response::new(Vec::new());
        *response.status_mut() = received.status();
        *response.headers_mut() = std::mem::take(received.headers_mut());
        *response.body_mut() = received.bytes().await.map_err(broke)?.into();
        Ok(response)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Client");
        fields.field("base_url", &self.0.connection.base_url);
        fields.finish_non_exhaustive()
    }
}

fn into_typed<T: DeserializeOwned>(output: Value, effect: Effect) -> Result<T, Problem> {
    T::deserialize(&output).map_err(|error| {
        // `internal` would invite a repeat of a mutation that the server has accepted.
        let kind = match effect {
            Effect::Read => Kind::Internal,
            Effect::Mutation => Kind::OutcomeUnknown,
        };
        let detail = format!("The server's answer does not fit the contract: {error}");
        kind.because(detail).with_data(output)
    })
}

/// A key goes bare, unless a server would trim or unquote it, or no header can hold it.
fn key_header(key: &str) -> Result<HeaderValue, Problem> {
    let plain = key.trim() == key && !key.starts_with('"') && !key.contains(char::is_control);
    let text = match plain {
        true => key.to_owned(),
        false => Value::from(key).to_string().replace('\x7f', "\\u007f"),
    };
    HeaderValue::from_bytes(text.as_bytes()).map_err(Problem::internal)
}
