//! The operator's `files` command, for files whose owners have lost their ids or have left.

use clap::Subcommand;
use serde_json::{Value, json};

use crate::Problem;
use crate::store::{Store, Turn};

#[derive(Subcommand)]
pub(crate) enum Files {
    /// List the files of one tenant, or those with none, the largest first
    List {
        #[arg(long)]
        tenant: Option<String>,
        /// Only this caller's
        #[arg(long)]
        name: Option<String>,
    },
    /// Delete a file for good. A worker removes its content
    Delete { id: String },
}

impl Files {
    pub(crate) async fn execute(self, store: &Store) -> Result<Value, Problem> {
        match self {
            Self::List { tenant, name } => {
                let files = store
                    .artifacts_of(tenant.as_deref(), name.as_deref())
                    .await?;
                let files = files.into_iter().map(|kept| {
                    let mut file = json!(kept.artifact);
                    file["name"] = kept.owner.name.into();
                    file
                });
                Ok(json!({"files": Value::from_iter(files)}))
            }
            Self::Delete { id } => {
                store
                    .write(Turn::whole(), async move |tx| {
                        match tx.remove_artifact(&id, None).await? {
                            Some(_) => Ok(json!({"id": id, "deleted": true})),
                            None => {
                                Err(Problem::not_found("no file has this id; see `files list`"))
                            }
                        }
                    })
                    .await
            }
        }
    }
}
