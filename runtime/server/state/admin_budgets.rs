//! The operator's `budgets` command.

use clap::{Args, Subcommand, value_parser};
use serde_json::{Value, json};

use crate::app::is_tenant;
use crate::store::MOST_CREDITS;
use crate::{Account, Admin, Balance, Problem};

#[derive(Subcommand)]
pub(super) enum Budgets {
    /// Set the credits that a caller or a tenant has from now on, reserved ones included
    #[command(allow_missing_positional = true)]
    Set {
        #[command(flatten)]
        whose: Whose,
        #[arg(value_parser = value_parser!(u64).range(..=MOST_CREDITS))]
        credits: u64,
    },
    /// Add credits, once for a key
    #[command(allow_missing_positional = true)]
    Add {
        #[command(flatten)]
        whose: Whose,
        credits: u64,
        /// Such as the id of a payment. A repeat with it adds nothing
        #[arg(long)]
        key: String,
    },
    /// Show a budget's credits, and how many are reserved
    Show(Whose),
    /// List a budget's changes, oldest first
    Ledger {
        #[command(flatten)]
        whose: Whose,
        /// Only the entries after this number, such as the `next` of a page
        #[arg(long, value_name = "NUMBER", default_value_t = 0)]
        after: u64,
        #[arg(long, default_value_t = 1000, value_parser = value_parser!(u32).range(1..))]
        limit: u32,
    },
}

#[derive(Args)]
pub(super) struct Whose {
    /// The caller. Without one, the budget is the tenant's, for all its callers together
    #[arg(required_unless_present = "tenant")]
    name: Option<String>,
    /// The caller's tenant
    #[arg(long, value_parser = tenant)]
    tenant: Option<String>,
}

impl From<Whose> for Account {
    fn from(Whose { name, tenant }: Whose) -> Self {
        Self { tenant, name }
    }
}

pub(super) fn tenant(id: &str) -> Result<String, &'static str> {
    (is_tenant(id).then(|| id.to_owned()))
        .ok_or("a tenant is not empty and has no control character")
}

async fn balance(admin: &Admin, account: &Account) -> Result<Balance, Problem> {
    let balance = admin.balance(account).await?;
    balance.ok_or_else(|| Problem::not_found("there is no such budget"))
}

impl Budgets {
    pub(super) async fn execute(self, admin: &Admin) -> Result<Value, Problem> {
        match self {
            Self::Set { whose, credits } => {
                let account = whose.into();
                admin.set_credits(&account, credits).await?;
                let remaining = match account.name {
                    Some(_) => admin.store.remaining(&account.owner()).await?,
                    None => admin.balance(&account).await?.map(|it| it.remaining),
                };
                let set = [
                    ("name", json!(account.name)),
                    ("remaining", json!(remaining)),
                    ("tenant", json!(account.tenant)),
                ];
                Ok(set.into_iter().filter(|it| !it.1.is_null()).collect())
            }
            Self::Add {
                whose,
                credits,
                key,
            } => Ok(json!(
                admin.add_credits(&whose.into(), credits, &key).await?
            )),
            Self::Show(whose) => Ok(json!(balance(admin, &whose.into()).await?)),
            Self::Ledger {
                whose,
                after,
                limit,
            } => {
                let account = whose.into();
                balance(admin, &account).await?;
                let entries = admin.ledger(&account, after, limit).await?;
                let mut page = json!({"entries": entries});
                if let Some(last) = entries.get(limit as usize - 1) {
                    page["next"] = last.number.into();
                }
                Ok(page)
            }
        }
    }
}
