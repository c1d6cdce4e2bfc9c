//! The files that a call's input names.

use std::collections::HashMap;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::access::visible;
use super::keeper::{Files, no_artifact};
use crate::calls::{Endpoint, InputFiles, Resolved};
use crate::store::{Owner, Relation, Turn, Use};
use crate::validator::Budget;
use crate::wire::artifacts::places;
use crate::{Caller, Fault, Problem};

#[async_trait]
impl InputFiles for Files {
    async fn resolve(
        &self,
        endpoint: &Endpoint,
        caller: &Caller,
        input: &mut Value,
        budget: &Budget,
    ) -> Result<Resolved, Problem> {
        let mut resolved = Resolved::default();

        // A default may name an artifact too.
        let filled = endpoint.input.filled(input);
        let schema = &endpoint.descriptor().input_schema;
        let places = places(
            &self.access.contract,
            schema,
            &filled,
            &endpoint.input.branch_test(budget),
        );
        let with_id = |place: String| {
            let id = filled.pointer(&place)?.get("id")?.as_str()?.to_owned();
            Some((place, id))
        };
        let named: Vec<_> = places.into_iter().filter_map(with_id).collect();
        drop(filled);
        let mut found = HashMap::new();
        for (place, id) in &named {
            if !found.contains_key(id) {
                let Some(kept) = visible(self, caller, id).await? else {
                    let (mut problem, pointer, detail) =
                        (no_artifact(), place.clone(), "names no artifact".into());
                    problem.0.errors.push(Fault { pointer, detail });
                    resolved.missing = Some(problem);
                    break;
                };
                found.insert(id, json!(kept.artifact));
                resolved.ids.push(id.to_owned());
            }
            if let Some(Value::Object(sent)) = input.pointer_mut(place)
                && let Some(Value::Object(known)) = found.get(id)
            {
                sent.extend(known.clone());
            }
        }
        Ok(resolved)
    }

    async fn keep(
        &self,
        mut ids: Vec<String>,
        endpoint: &Endpoint,
        caller: &Caller,
        price: u64,
    ) -> Result<(), Problem> {
        let call = Use {
            caller: caller.name().to_owned(),
            operation: endpoint.id().to_owned(),
            price,
            relation: Relation::Took,
        };
        // In one order, or two callers who share files could each wait for the other's.
        ids.sort();
        let lasts = self.are_lasting();
        let examples = Vec::from_iter(ids.iter().map(|id| self.examples.contains_key(id)));
        self.store
            .write(Turn::of(&Owner::of(caller)), async move |tx| {
                for (id, is_example) in ids.iter().zip(&examples) {
                    let is_there = if lasts {
                        tx.make_lasting(id).await?
                    } else {
                        tx.renew_artifact(id).await?
                    };
                    if is_there {
                        tx.add_use(id, &call).await?;
                    } else if !is_example {
                        return Err(no_artifact());
                    }
                }
                Ok(())
            })
            .await
    }
}
