//! A client of the REST interface. It never retries and follows no redirect.

mod answer;
mod artifacts;
mod calls;
mod config;
mod content;
mod destination;
mod exchange;
mod failures;
mod meter;
mod receive;
mod task;

use std::fmt;
use std::sync::Arc;

pub(crate) use answer::{Answer, ErrorBody, success_body};
pub use config::ClientConfig;
use config::Connection;
pub(crate) use config::variable_for;
pub(crate) use content::{FileSource, Outgoing};
pub(crate) use destination::origin;
pub(crate) use exchange::Sending;
pub(crate) use failures::damaged;
pub(crate) use meter::{Meter, Transfer};
pub(crate) use receive::Received;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::contract::{Contract, Descriptor, Effect};
use crate::operation::Documents;
use crate::types::{Misfit, from_value};
use crate::wire::Routes;
use crate::{Fault, Problem};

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
            connection: config.connect(&contract)?,
            contract,
            routes,
        })))
    }

    pub(crate) fn contract(&self) -> &Contract {
        &self.0.contract
    }

    /// The base URL of the operations that have this `server`, or none.
    pub(crate) fn base_url(&self, server: Option<&str>) -> Result<String, Problem> {
        Ok(self.0.connection.destination(server)?.base_url.clone())
    }

    pub(crate) fn operation(&self, id: &str) -> Result<&Descriptor, Problem> {
        let found = self.0.contract.operation(id);
        found.ok_or_else(|| Problem::not_found(format!("The contract has no operation `{id}`")))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Client");
        fields.field("base_url", &self.0.connection.main.base_url);
        fields.finish_non_exhaustive()
    }
}

fn into_typed<T: DeserializeOwned>(output: Value, effect: Effect) -> Result<T, Problem> {
    from_value(&output).map_err(|Misfit { pointer, cause }| {
        let place = if pointer.is_empty() {
            String::new()
        } else {
            format!(" at {pointer}")
        };
        let mut problem = failures::unreadable(
            effect,
            format!("The server's answer does not fit the contract{place}: {cause}"),
        );
        problem.0.errors.push(Fault {
            pointer,
            detail: cause,
        });
        problem.with_data(output)
    })
}
