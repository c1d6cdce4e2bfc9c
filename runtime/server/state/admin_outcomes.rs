//! The operator's `outcomes` command.

use clap::{ArgGroup, Subcommand, value_parser};
use serde_json::{Value, json};

use crate::{Admin, Problem, Recovery};

#[derive(Subcommand)]
pub(super) enum Outcomes {
    /// List the calls that may or may not have had their effect
    List {
        /// Only those after this id, such as the `next` of a page
        #[arg(long, value_name = "ID")]
        after: Option<String>,
        #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(1..))]
        limit: u32,
    },
    /// Say what came of one, and print the receipt that corrects its first
    #[command(group = ArgGroup::new("verdict").required(true).args(["happened", "never"]))]
    Settle {
        id: String,
        /// It succeeded, and stays charged
        #[arg(long)]
        happened: bool,
        /// What a repeat gets from now on, if the operation has an output that is no secret
        #[arg(long, value_name = "JSON", conflicts_with = "never", value_parser = |text: &str| text.parse::<Value>())]
        output: Option<Value>,
        /// It has had no effect and never will. Its price is refunded, and its key is free
        #[arg(long)]
        never: bool,
        /// For the receipt, which its caller can read
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
}

impl Outcomes {
    pub(super) async fn execute(self, admin: &Admin) -> Result<Value, Problem> {
        match self {
            Self::List { after, limit } => {
                let outcomes = admin.unknown_outcomes(after.as_deref(), limit).await?;
                let mut page = json!({"outcomes": outcomes});
                if let Some(last) = outcomes.get(limit as usize - 1) {
                    page["next"] = last.id.as_str().into();
                }
                Ok(page)
            }
            Self::Settle {
                id,
                happened,
                output,
                reason,
                ..
            } => {
                let verdict = match happened {
                    true => Recovery::Happened(output.unwrap_or_default()),
                    false => Recovery::Never,
                };
                let receipt = admin.settle(&id, verdict, reason.as_deref()).await?;
                Ok(json!({"id": id, "receipt": receipt}))
            }
        }
    }
}
