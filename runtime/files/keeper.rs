//! Where a service's files are kept, and what is known of each.

use std::collections::HashMap;
use std::path::Path;

use tokio_util::task::TaskTracker;

use super::bucket::Bucket;
use super::examples;
use crate::app::{Settings, setting};
use crate::calls::Slots;
use crate::contract::ServiceInfo;
use crate::contract::problem::Kind;
use crate::runs::Access;
use crate::store::{Kept, Store};
use crate::{Artifact, Caller, Limits, Problem, StartError};

pub(crate) struct Files {
    pub bucket: Bucket,
    /// In the mock, the files that the records' examples name.
    pub(super) examples: HashMap<String, Artifact>,
    pub(super) store: Store,
    pub access: Access,
    pub limits: Limits,
    pub uploads: Slots,
    pub running: TaskTracker,
}

const NO_PLACE: &str = "the store is on another machine, and files in this one's working folder \
    would be lost with it and unseen by other servers; give --artifacts s3://BUCKET/PREFIX, or a \
    lasting folder that all servers share";

/// The folder or the URL of the bucket.
pub(crate) fn place(
    settings: &Settings,
    info: &ServiceInfo,
    store: &Store,
) -> Result<String, StartError> {
    match setting(&settings.artifacts, info, "ARTIFACTS") {
        Some(place) => Ok(place),
        None if store.is_local() => {
            let store = setting(&settings.store, info, "STORE").unwrap_or_default();
            let file = store
                .strip_prefix("sqlite://")
                .or(store.strip_prefix("sqlite:"));
            let folder = Path::new(file.unwrap_or_default())
                .with_file_name(format!("{}-artifacts", info.name));
            Ok(folder.to_string_lossy().into_owned())
        }
        None => Err(StartError(NO_PLACE.into())),
    }
}

impl Files {
    pub fn open(
        place: &str,
        is_mock: bool,
        access: Access,
        running: TaskTracker,
    ) -> Result<Self, StartError> {
        Ok(Self {
            bucket: Bucket::open(place, &access.app.limits)?,
            uploads: Slots::new(access.app.limits.max_uploads, "uploads"),
            examples: if is_mock {
                examples::of(&access.contract)
            } else {
                HashMap::new()
            },
            store: access.store.clone(),
            limits: access.app.limits.clone(),
            access,
            running,
        })
    }

    /// Whether a file that a call has used stays until it is deleted. A gateway's are only on their way.
    pub(super) fn are_lasting(&self) -> bool {
        !self.access.app.is_gateway
    }

    pub(super) async fn kept(&self, id: &str) -> Result<Option<Kept>, Problem> {
        match self.examples.get(id) {
            Some(example) => Ok(Some(examples::kept(example))),
            None => Ok(self.store.artifact(id).await?),
        }
    }

    /// An id in a plain string has passed no check, so a handler is kept to its caller's tenant.
    pub(super) async fn kept_for(
        &self,
        caller: &Caller,
        id: &str,
    ) -> Result<Option<Kept>, Problem> {
        Ok((self.kept(id).await?)
            .filter(|it| it.owner.shares_tenant_with(caller) || examples::is_example(it)))
    }
}

pub(crate) fn no_artifact() -> Problem {
    Problem::not_found("No artifact has this id.")
}

/// For a failure that a handler may pass on. `unavailable` from a mutation would promise that
/// nothing has happened, which only the handler knows.
pub(crate) fn unpromised(in_mutation: bool, problem: Problem) -> Problem {
    match in_mutation && problem.kind() == Some(Kind::Unavailable) {
        true => Problem::internal(problem),
        false => problem,
    }
}
