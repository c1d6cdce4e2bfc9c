//! Handlers of the built-in operations that describe the contract.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::schema::reachable;
use super::table::Returned;
use super::{Context, Table};
use crate::Problem;
use crate::operation::{NoInput, Operation};

/// The input of an operation about one thing.
#[derive(Deserialize)]
pub(crate) struct Id {
    pub id: String,
}

impl Table {
    pub(crate) fn built_in<I, R>(
        &mut self,
        id: &'static str,
        handler: impl Fn(Context, I) -> R + Clone + Send + Sync + 'static,
    ) where
        I: DeserializeOwned + Send + 'static,
        R: Future<Output = Returned> + Send + 'static,
    {
        let method = move |_, context, input| handler(context, input);
        self.add(Operation::new(id), &Arc::new(()), method);
    }
}

pub(crate) fn register(table: &mut Table) {
    let catalog = Arc::new(Catalog::default());
    let list = |catalog: Arc<Catalog>, context, NoInput {}| async move { catalog.list(&context) };
    table.add(Operation::new("ops.list"), &catalog, list);
    let describe = move |context, Id { id }| std::future::ready(catalog.describe(&context, &id));
    table.built_in("ops.describe", describe);
}

/// The descriptors with all that `contract.json` says of them, read on first use.
#[derive(Default)]
struct Catalog(OnceLock<Result<BTreeMap<String, Value>, Problem>>);

impl Catalog {
    fn descriptors(&self, context: &Context) -> Result<&BTreeMap<String, Value>, Problem> {
        #[derive(Deserialize)]
        struct Document {
            operations: Vec<Value>,
        }
        let read = self.0.get_or_init(|| {
            let engine = context.engine();
            let document: Document =
                serde_json::from_str(engine.documents.contract).map_err(Problem::internal)?;
            let ids = engine.contract.operations.iter().map(|it| it.id.clone());
            Ok(ids.zip(document.operations).collect())
        });
        read.as_ref().map_err(Problem::clone)
    }

    fn list(&self, context: &Context) -> Returned {
        let operations: Vec<_> = self.descriptors(context)?.values().collect();
        Ok(json!({"operations": operations}))
    }

    /// One descriptor, with the definitions that it refers to.
    fn describe(&self, context: &Context, id: &str) -> Returned {
        let found = self.descriptors(context)?.get(id).cloned();
        let mut descriptor =
            found.ok_or_else(|| Problem::not_found("No operation has this id."))?;
        let definitions = reachable(context.engine().contract, &descriptor);
        if let Some(members) = descriptor
            .as_object_mut()
            .filter(|_| !definitions.is_empty())
        {
            members.insert("$defs".into(), definitions.into());
        }
        Ok(descriptor)
    }
}
