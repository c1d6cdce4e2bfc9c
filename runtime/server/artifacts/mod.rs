//! Files: who may see one, and the step of the call path that looks up those of an input.
//!
//! [`write`] and [`read`] move their content to and from the [`bucket`], and [`sweep`] removes what
//! is old or was never finished.

mod bucket;
mod examples;
mod nodes;
mod read;
mod resources;
mod sweep;
mod write;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::{Value, json};

use super::engine::{Endpoint, Engine};
use super::schema::Schema;
use super::state::setting;
use super::{Caller, Service, StartError};
use crate::store::Kept;
use crate::wire::artifacts::places;
use crate::{Artifact, Fault, Problem};
use bucket::Bucket;
pub(super) use bucket::flag;
pub(super) use examples::without_artifacts;
pub use read::ArtifactReader;
pub(super) use resources::with_links;
pub use write::ArtifactWriter;
pub(super) use write::{LABEL_CHARACTERS, is_media_type};

pub(crate) struct Artifacts {
    bucket: Bucket,
    /// In the mock, the files that the records' examples name.
    examples: HashMap<String, Artifact>,
    /// Validators of the branches that inputs have met, by the branch's address.
    branches: Mutex<HashMap<usize, Arc<Schema>>>,
}

/// `None` for a service whose records use no artifact.
pub(super) fn open(service: &Service) -> Result<Option<Artifacts>, StartError> {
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
    let place = setting(&service.artifacts, info, "ARTIFACTS").unwrap_or_else(beside_the_store);
    Ok(Some(Artifacts {
        bucket: Bucket::open(&place)?,
        examples: match service.table.is_mock {
            true => examples::of(contract),
            false => HashMap::new(),
        },
        branches: Mutex::default(),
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

    /// The artifact, if `viewer` owns it or may review one of its owner's calls with it.
    async fn visible(&self, viewer: &Caller, id: &str) -> Result<Option<Kept>, Problem> {
        let Some(kept) = self.kept(id).await? else {
            return Ok(None);
        };
        if kept.owner == viewer.name() || examples::is_example(&kept) {
            return Ok(Some(kept));
        }
        for (operation, price) in self.store()?.artifact_uses(id).await? {
            if self.may_see(viewer, &operation, &kept.owner, price).await? {
                return Ok(Some(kept));
            }
        }
        Ok(None)
    }

    /// Puts what the store knows of each artifact in place of what the caller said of it.
    ///
    /// Validation follows, so a record's limits on `bytes` or `mediaType` judge the real file.
    pub(super) async fn resolve_artifacts(
        &self,
        endpoint: &Endpoint,
        caller: &Caller,
        input: &mut Value,
    ) -> Result<Resolved, Problem> {
        let mut resolved = Resolved::default();
        let Some(artifacts) = self.artifacts.as_ref() else {
            return Ok(resolved);
        };
        if !endpoint.input.has_artifacts() {
            return Ok(resolved);
        }
        // A default may name an artifact too.
        let mut filled = input.clone();
        endpoint.input.fill_defaults(&mut filled);
        let schema = &endpoint.descriptor.input_schema;
        let places = places(self.contract, schema, &filled, &|branch, value| {
            let mut known = (artifacts.branches.lock()).unwrap_or_else(PoisonError::into_inner);
            let entry = known.entry(std::ptr::from_ref(branch).addr());
            let new = || Arc::new(Schema::new(self.contract, branch));
            let branch = Arc::clone(entry.or_insert_with(new));
            drop(known);
            branch.faults(value).is_ok_and(|faults| faults.is_empty())
        });
        let mut found = HashMap::new();
        for place in places {
            let Some(id) = filled.pointer(&place).and_then(|it| it.get("id")?.as_str()) else {
                continue;
            };
            if !found.contains_key(id) {
                let Some(kept) = self.visible(caller, id).await? else {
                    resolved.missing = Some(place);
                    break;
                };
                found.insert(id, json!(kept.artifact));
                resolved.ids.push(id.to_owned());
            }
            if let Some(Value::Object(sent)) = input.pointer_mut(&place)
                && let Some(Value::Object(known)) = found.get(id)
            {
                sent.extend(known.clone());
            }
        }
        Ok(resolved)
    }

    /// Keeps a call's artifacts for longer, and shows them to whoever may review the call.
    pub(super) async fn use_artifacts(
        &self,
        resolved: Resolved,
        endpoint: &Endpoint,
        caller: &Caller,
        price: Option<u64>,
    ) -> Result<(), Problem> {
        if resolved.ids.is_empty() {
            return Ok(());
        }
        let (operation, price) = (&endpoint.descriptor.id, price.unwrap_or(0));
        let mut tx = self.store()?.write_for(caller.name()).await?;
        for id in &resolved.ids {
            tx.use_artifact(id, caller.name(), operation, price).await?;
        }
        Ok(tx.commit().await?)
    }
}
