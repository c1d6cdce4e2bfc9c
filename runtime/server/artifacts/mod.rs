//! Files, and the step of the call path that looks up those of an input.
//!
//! [`write`] and [`read`] move their content to and from the [`bucket`], [`access`] says who may
//! see one, and [`remove`] ends them.

mod access;
mod admin;
mod bucket;
mod examples;
mod nodes;
mod quota;
mod read;
mod remove;
mod resources;
mod write;

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Value, json};

use super::engine::{Endpoint, Engine};
use super::state::{State, setting};
use super::{Caller, Service, StartError};
use crate::problem::Kind;
use crate::store::{Kept, Owner, Role, Store, Use};
use crate::validator::Budget;
use crate::wire::artifacts::places;
use crate::{Artifact, Fault, Problem};
pub(super) use admin::Files;
use bucket::Bucket;
pub(super) use bucket::flag;
pub(super) use examples::without_artifacts;
pub use read::ArtifactReader;
pub(super) use remove::register;
pub(super) use resources::with_links;
pub use write::ArtifactWriter;
pub(super) use write::{LABEL_CHARACTERS, is_media_type};

pub(crate) struct Artifacts {
    bucket: Bucket,
    /// In the mock, the files that the records' examples name.
    examples: HashMap<String, Artifact>,
}

const NO_PLACE: &str = "the store is on another machine, and files in this one's working folder \
    would be lost with it and unseen by other servers; give --artifacts s3://BUCKET/PREFIX, or a \
    lasting folder that all servers share";

/// `None` for a service whose records use no artifact.
pub(super) fn open(service: &Service, state: &State) -> Result<Option<Artifacts>, StartError> {
    let contract = service.contract()?;
    if !contract.has_artifacts() {
        return Ok(None);
    }
    let info = &contract.service;
    let beside_the_store = || {
        let store = setting(&service.store, info, "STORE").unwrap_or_default();
        let file = store
            .strip_prefix("sqlite://")
            .or(store.strip_prefix("sqlite:"));
        let folder =
            Path::new(file.unwrap_or_default()).with_file_name(format!("{}-artifacts", info.name));
        folder.to_string_lossy().into_owned()
    };
    let place = match setting(&service.artifacts, info, "ARTIFACTS") {
        Some(place) => place,
        None if state.opened.as_ref().is_none_or(Store::is_local) => beside_the_store(),
        None => return Err(StartError(NO_PLACE.into())),
    };
    Ok(Some(Artifacts {
        bucket: Bucket::open(&place)?,
        examples: match service.table.is_mock {
            true => examples::of(contract),
            false => HashMap::new(),
        },
    }))
}

/// The artifacts of an input.
#[derive(Default)]
pub(super) struct Resolved {
    ids: Vec<String>,
    /// The first that the caller can't see.
    missing: Option<String>,
}

impl Resolved {
    /// It comes after validation, so that an input's other faults are all told at once.
    pub fn refuse_missing(&self) -> Result<(), Problem> {
        let Some(pointer) = &self.missing else {
            return Ok(());
        };
        let mut problem = no_artifact();
        problem.0.errors.push(Fault {
            pointer: pointer.clone(),
            detail: "names no artifact".into(),
        });
        Err(problem)
    }
}

fn no_artifact() -> Problem {
    Problem::not_found("No artifact has this id.")
}

/// For a failure that a handler may pass on. `unavailable` from a mutation would promise that
/// nothing has happened, which only the handler knows.
fn unpromised(in_mutation: bool, problem: Problem) -> Problem {
    match in_mutation && problem.kind() == Some(Kind::Unavailable) {
        true => Problem::internal(problem),
        false => problem,
    }
}

impl Engine {
    fn artifacts(&self) -> Result<&Artifacts, Problem> {
        let unused = || Problem::internal("no record uses `ops.Artifact`, so no files are kept");
        self.artifacts.as_ref().ok_or_else(unused)
    }

    async fn kept(&self, id: &str) -> Result<Option<Kept>, Problem> {
        match self.artifacts()?.examples.get(id) {
            Some(example) => Ok(Some(examples::kept(example))),
            None => Ok(self.store()?.artifact(id).await?),
        }
    }

    /// Puts what the store knows of each artifact in place of what the caller said of it.
    ///
    /// Validation follows, so a record's limits on `bytes` or `mediaType` judge the real file.
    pub(super) async fn resolve_artifacts(
        &self,
        endpoint: &Endpoint,
        caller: &Caller,
        input: &mut Value,
        budget: &Budget,
    ) -> Result<Resolved, Problem> {
        let mut resolved = Resolved::default();
        if self.artifacts.is_none() || !endpoint.input.has_artifacts() {
            return Ok(resolved);
        }
        // A default may name an artifact too.
        let filled = endpoint.input.filled(input);
        let schema = &endpoint.descriptor.input_schema;
        let places = places(
            self.contract,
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
                let Some(kept) = self.visible(caller, id).await? else {
                    resolved.missing = Some(place.clone());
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

    /// Keeps a call's artifacts until they are deleted, and shows them to whoever may review the call.
    pub(super) async fn use_artifacts(
        &self,
        mut resolved: Resolved,
        endpoint: &Endpoint,
        caller: &Caller,
        price: Option<u64>,
    ) -> Result<(), Problem> {
        if resolved.ids.is_empty() {
            return Ok(());
        }
        let call = Use {
            caller: caller.name().to_owned(),
            operation: endpoint.descriptor.id.clone(),
            price: price.unwrap_or(0),
            role: Role::Took,
        };
        // In one order, or two callers who share files could each wait for the other's.
        resolved.ids.sort();
        let mut tx = self.store()?.write_for(&Owner::of(caller)).await?;
        for id in &resolved.ids {
            if tx.make_lasting(id).await? {
                tx.add_use(id, &call).await?;
            } else if !self.artifacts()?.examples.contains_key(id) {
                return Err(no_artifact());
            }
        }
        Ok(tx.commit().await?)
    }
}
