//! The operator's commands, which work on the store itself.

use std::io::Write;

use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, Subcommand, ValueEnum, value_parser};
use serde_json::{Value, json};

use super::open::open_store;
use crate::app::{Settings, Tenancy, is_tenant};
use crate::contract::{Auth, Contract, ServiceInfo};
use crate::store::{IfAbsent, Owner, Selection, Store, Turn, Tx};
use crate::{CallerKind, StartError};

/// What the store's integers can hold.
const MOST_CREDITS: u64 = i64::MAX.unsigned_abs();

#[derive(Subcommand)]
enum Admin {
    /// Create, list, extend and revoke the stored tokens
    #[command(subcommand)]
    Tokens(Tokens),
    /// Limit what a caller or a tenant may spend
    #[command(subcommand)]
    Budgets(Budgets),
    /// Give tenants what was stored with none
    #[command(subcommand)]
    Tenants(Tenants),
    /// List and delete the stored files

    #[command(subcommand)]
    Files(super::admin_files::Files),
    /// Replace the key that signs receipts
    #[command(subcommand)]
    Keys(Keys),
    /// Prepare the store without serving
    #[command(subcommand)]
    Store(Tables),
}

#[derive(Subcommand)]
enum Tables {
    /// Create the store's tables, or bring them up to date
    Migrate,
}

#[derive(Subcommand)]
enum Keys {
    /// Sign with a new key from now on. The earlier keys still verify
    Rotate,
}

#[derive(Subcommand)]
enum Tokens {
    /// Print a new token. It is shown only this once
    Create(NewToken),
    /// List the tokens' ids and holders
    List,
    /// Add scopes to a token
    Grant {
        id: String,
        /// A scope to add; repeat it for more
        #[arg(long = "scope", value_name = "SCOPE", required = true)]
        scopes: Vec<String>,
    },
    /// End a token, and with it the tasks that it has queued
    Revoke { id: String },
}

#[derive(Args)]
struct NewToken {
    /// The caller. Tokens of one tenant and name share keys, tasks, files and a budget
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    name: String,
    /// The caller's tenant
    #[arg(long, value_parser = tenant)]
    tenant: Option<String>,
    /// Only a human can approve a call
    #[arg(long)]
    kind: HolderKind,
    /// A scope that the token holds; repeat it for more
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Vec<String>,
    /// Set the caller's budget too
    #[arg(long, value_name = "CREDITS", value_parser = value_parser!(u64).range(..=MOST_CREDITS))]
    budget: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum HolderKind {
    Agent,
    Human,
}

#[derive(Subcommand)]
enum Budgets {
    /// Set the credits that a caller or a tenant has from now on, reserved ones included
    #[command(allow_missing_positional = true)]
    Set {
        /// The caller. Without one, the budget is the tenant's, for all its callers together
        #[arg(required_unless_present = "tenant")]
        name: Option<String>,
        #[arg(value_parser = value_parser!(u64).range(..=MOST_CREDITS))]
        credits: u64,
        /// The caller's tenant
        #[arg(long, value_parser = tenant)]
        tenant: Option<String>,
    },
}

#[derive(Subcommand)]
enum Tenants {
    /// Count, for each name, what has no tenant
    Unassigned,
    /// Move tokens, budgets, keys, tasks, approvals, plans, receipts and files into a tenant
    Assign {
        #[arg(value_parser = tenant)]
        tenant: String,
        #[command(flatten)]
        whose: Whose,
    },
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Whose {
    /// Those of this caller
    #[arg(long)]
    name: Option<String>,
    /// Only the calls of this credential id, where several tenants have one name
    #[arg(long, value_name = "ID")]
    credential: Option<String>,
    /// Only this file
    #[arg(long, value_name = "ID")]
    file: Option<String>,
    /// Those of every caller
    #[arg(long)]
    all: bool,
}

fn tenant(id: &str) -> Result<String, &'static str> {
    (is_tenant(id).then(|| id.to_owned()))
        .ok_or("a tenant is not empty and has no control character")
}

/// Adds these commands, `--store` and `--engine` to the server's command line.
pub(crate) fn extend(command: Command, contract: &Contract) -> Command {
    let info = &contract.service;
    let store = Arg::new("store")
        .long("store")
        .global(true)
        .env(info.variable("STORE"))
        .hide_env_values(true)
        .value_name("URL")
        .help(format!(
            "Where state is kept: sqlite:PATH or postgres://… [default: sqlite:{}.db]",
            info.name
        ));
    let engine = Arg::new("engine")
        .long("engine")
        .global(true)
        .env(info.variable("ENGINE"))
        .hide_env_values(true)
        .value_name("URL")
        .help("What delivers tasks: temporal://HOST:PORT/NAMESPACE [default: leases on the store]");
    let command = Admin::augment_subcommands(command).args([store, engine]);
    command.mut_subcommand("files", |it| it.hide(!contract.has_artifacts()))
}

/// Runs the command if it is one of these, and says whether it was.
pub(crate) async fn run(
    settings: &Settings,
    contract: &Contract,
    matches: &ArgMatches,
) -> Result<bool, StartError> {
    let info = &contract.service;
    let Ok(command) = Admin::from_arg_matches(matches) else {
        return Ok(false);
    };
    if matches!(command, Admin::Tokens(_)) {
        settings.refuse_unused_tokens(contract)?;
    }
    command.refuse_wrong_tenant(settings, info)?;
    let absent = match command {
        Admin::Tokens(Tokens::Create(_)) | Admin::Store(Tables::Migrate) => IfAbsent::Create,
        _ => IfAbsent::Fail,
    };
    let store = open_store(settings, info, absent).await?;
    let done = execute(&store, command).await;
    writeln!(std::io::stdout(), "{}", done?)
        .map_err(|error| StartError(format!("can't write the result: {error}")))?;
    Ok(true)
}

impl Admin {
    /// Such a command would report success and bind no caller, or hide what it assigns.
    fn refuse_wrong_tenant(
        &self,
        settings: &Settings,
        info: &ServiceInfo,
    ) -> Result<(), StartError> {
        let (named, limits_a_caller) = match self {
            // A token with no tenant still reads the metrics.
            Self::Tokens(Tokens::Create(new)) => (new.tenant.is_some(), new.budget.is_some()),
            Self::Budgets(Budgets::Set { tenant, .. }) => (tenant.is_some(), true),
            Self::Tenants(Tenants::Assign { .. }) => (true, false),
            _ => return Ok(()),
        };
        let tenancy = info.auth.oauth().map_or(settings.tenancy, Tenancy::of);
        let why = match tenancy {
            _ if named && info.auth == Auth::None => {
                "this service has no tenants: opgen.yaml says `auth: none`"
            }
            Tenancy::Never if named => {
                "this service has no tenants: it says `.tenants(false)` or `tenant: none`"
            }
            Tenancy::Always if !named && limits_a_caller => {
                "every caller of this service has a tenant; give --tenant"
            }
            _ => return Ok(()),
        };
        Err(StartError(why.into()))
    }
}

/// It is not repeated, since it may be the token itself.
fn no_token() -> StartError {
    StartError("no token has this id; see `tokens list`".into())
}

async fn execute(store: &Store, command: Admin) -> Result<Value, StartError> {
    match command {
        Admin::Tokens(Tokens::Create(new)) => {
            let kind = match new.kind {
                HolderKind::Agent => CallerKind::Agent,
                HolderKind::Human => CallerKind::Human,
            };
            let (tenant, name) = (new.tenant, new.name);
            let owner = Owner { tenant, name };
            let holder = owner.caller(kind).with_scopes(new.scopes);
            let creating = store.write(Turn::whole(), async move |tx| {
                if let Some(credits) = new.budget {
                    tx.set_budget(&owner, credits).await?;
                }
                tx.create_token(&holder).await
            });
            let (id, token) = creating.await?;
            Ok(json!({"id": id, "token": token}))
        }
        Admin::Tokens(Tokens::List) => Ok(json!({"tokens": store.tokens().await?})),
        Admin::Tokens(Tokens::Grant { id, scopes }) => {
            store
                .write(Turn::whole(), async move |tx| {
                    let scopes = tx.grant(&id, &scopes).await?.ok_or_else(no_token)?;
                    Ok(json!({"id": id, "scopes": scopes}))
                })
                .await
        }
        Admin::Tokens(Tokens::Revoke { id }) => {
            store
                .write(Turn::whole(), async move |tx| {
                    match tx.revoke_token(&id).await? {
                        true => Ok(json!({"id": id, "revoked": true})),
                        false => Err(no_token()),
                    }
                })
                .await
        }
        Admin::Keys(Keys::Rotate) => {
            let id = store.write(Turn::whole(), async |tx| tx.add_signing_key().await);
            Ok(json!({"id": id.await?}))
        }
        Admin::Budgets(Budgets::Set {
            name: Some(name),
            credits,
            tenant,
        }) => {
            let owner = Owner { tenant, name };
            let whose = owner.clone();
            store
                .write(Turn::whole(), async move |tx| {
                    tx.set_budget(&whose, credits).await
                })
                .await?;
            let mut set = json!({"name": owner.name, "remaining": store.remaining(&owner).await?});
            if let Some(tenant) = owner.tenant {
                set["tenant"] = tenant.into();
            }
            Ok(set)
        }
        Admin::Budgets(Budgets::Set {
            name: None,
            credits,
            tenant,
        }) => {
            let tenant =
                tenant.ok_or_else(|| StartError("give a caller's name or --tenant".into()))?;
            let whose = tenant.clone();
            store
                .write(Turn::whole(), async move |tx| {
                    tx.set_tenant_budget(&whose, credits).await
                })
                .await?;
            Ok(json!({"tenant": tenant, "remaining": store.remaining_of_tenant(&tenant).await?}))
        }
        Admin::Tenants(Tenants::Unassigned) => Ok(json!({"unassigned": store.unassigned().await?})),
        Admin::Tenants(Tenants::Assign { tenant, whose }) => {
            store
                .write(Turn::whole(), async move |tx| {
                    assign(tx, &tenant, &whose).await
                })
                .await
        }

        Admin::Files(files) => files.execute(store).await,
        Admin::Store(Tables::Migrate) => Ok(json!({"migrated": true})),
    }
}

async fn assign(tx: &mut Tx, tenant: &str, whose: &Whose) -> Result<Value, StartError> {
    let selection = match (&whose.name, &whose.credential, &whose.file) {
        (Some(name), ..) => Selection::Name(name),
        (_, Some(id), _) => Selection::Credential(id),
        (.., Some(id)) => Selection::File(id),
        (None, None, None) => Selection::All,
    };
    if let Selection::Credential(id) = selection
        && let Some(name) = tx.would_lift_budget(tenant, id).await?
    {
        return Err(StartError(format!(
            "this token would leave its budget behind, and have none; first run `budgets set \
             --tenant {tenant} {name} CREDITS`"
        )));
    }
    if tx.has_running(&selection).await? {
        let why = "one of these calls is running, so nothing was assigned; try again when it ends";
        return Err(StartError(why.into()));
    }
    let moved = tx.assign(tenant, &selection).await?;
    if moved.values().all(|count| *count == 0) {
        let why = "there is nothing of that to assign; see `tenants unassigned`";
        return Err(StartError(why.into()));
    }
    Ok(json!({"tenant": tenant, "assigned": moved}))
}
