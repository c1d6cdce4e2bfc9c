//! One connection, which keeps its statements prepared unless it goes through a pooler.
//!
//! A pooler may change the server's session between two transactions, and the names of prepared
//! statements with it. It shows itself by refusing or dropping the options of a new connection.

use std::collections::HashMap;

use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Config, Error, Statement};
use tokio_util::task::TaskTracker;

use super::url::Target;

pub(super) type Sent<T> = Result<T, Error>;

/// A plan that is made while a table is small must serve when it has grown.
const OPTIONS: &str = "-c enable_seqscan=off -c jit=off";
const HAS_OPTIONS: &str = "SELECT FROM pg_settings WHERE name = 'jit' AND source = 'client'";

pub(super) struct Link {
    pub client: Client,
    pub is_direct: bool,
    prepared: HashMap<String, Statement>,
}

impl Link {
    pub async fn open(target: &Target, drivers: &TaskTracker, may_be_direct: bool) -> Sent<Self> {
        let connect = async |config: &Config| {
            let (client, driver) = config.connect(target.tls.clone()).await?;
            drivers.spawn(driver);
            Ok::<_, Error>(Self {
                client,
                is_direct: false,
                prepared: HashMap::new(),
            })
        };
        if may_be_direct {
            let (mut config, own) = (target.config.clone(), target.config.get_options());
            match connect(config.options(format!("{OPTIONS} {}", own.unwrap_or_default()))).await {
                Ok(mut link) => {
                    link.is_direct = !link.client.query_typed(HAS_OPTIONS, &[]).await?.is_empty();
                    return Ok(link);
                }
                Err(error) if !refuses_options(&error) => return Err(error),
                Err(_) => {}
            }
        }
        connect(&target.config).await
    }

    /// `None` if it must be sent without a name.
    pub async fn prepare(&mut self, text: &str, types: &[Type]) -> Sent<Option<Statement>> {
        if self.is_direct && !self.prepared.contains_key(text) {
            let statement = self.client.prepare_typed(text, types).await?;
            self.prepared.insert(text.to_owned(), statement);
        }
        Ok(self.prepared.get(text).cloned())
    }
}

fn refuses_options(error: &Error) -> bool {
    [
        SqlState::PROTOCOL_VIOLATION,
        SqlState::FEATURE_NOT_SUPPORTED,
    ]
    .iter()
    .any(|it| Some(it) == error.code())
}
