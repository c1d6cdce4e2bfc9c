//! The operator's commands, which work on the store itself.

use std::io::Write;
use std::sync::Arc;

use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, Subcommand, ValueEnum, value_parser};
use serde_json::{Value, json};

use super::admin_budgets::{Budgets, tenant};
use super::admin_outcomes::Outcomes;
use super::open::open_admin;
use crate::app::Settings;
use crate::contract::Contract;
use crate::store::{IfAbsent, MOST_CREDITS, Owner, Selection, Turn, Tx};
use crate::{Account, Admin, CallerKind, Problem, StartError};

#[derive(Subcommand)]
enum Order {
    /// Create, list, extend and revoke the stored tokens
    #[command(subcommand)]
    Tokens(Tokens),
    /// Set, add to and read what a caller or a tenant may spend
    #[command(subcommand)]
    Budgets(Budgets),
    /// List and settle the calls whose outcome is unknown
    #[command(subcommand)]
    Outcomes(Outcomes),
    /// Delete for good all that is stored of a caller or a tenant, files included
    Erase(Erasure),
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
    /// Print only the token, for a shell to keep
    #[arg(long)]
    bare: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum HolderKind {
    Agent,
    Human,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("whose").required(true).multiple(true).args(["name", "tenant"]))]
struct Erasure {
    /// The caller. Without one, the whole tenant
    #[arg(long)]
    name: Option<String>,
    #[arg(long, value_parser = tenant)]
    tenant: Option<String>,
    /// Confirm it, since it can't be undone
    #[arg(long, required = true)]
    yes: bool,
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
    let command = Order::augment_subcommands(command).args([store, engine]);
    command.mut_subcommand("files", |it| it.hide(!contract.has_artifacts()))
}

/// Runs the command if it is one of these, and says whether it was.
pub(crate) async fn run(
    settings: &Settings,
    contract: &Arc<Contract>,
    matches: &ArgMatches,
) -> Result<bool, StartError> {
    let Ok(command) = Order::from_arg_matches(matches) else {
        return Ok(false);
    };
    if matches!(command, Order::Tokens(_)) {
        settings.refuse_unused_tokens(contract)?;
    }

    let absent = match command {
        Order::Tokens(Tokens::Create(_)) | Order::Store(Tables::Migrate) => IfAbsent::Create,
        _ => IfAbsent::Fail,
    };
    let admin = open_admin(
        settings,
        contract,
        absent,
        matches!(command, Order::Erase(_)),
    )
    .await?;
    let is_bare = matches!(&command, Order::Tokens(Tokens::Create(it)) if it.bare);
    let done = execute(&admin, command)
        .await
        .map_err(|it| StartError(it.detail().unwrap_or(it.title()).to_owned()))?;
    let bare = done["token"].as_str().filter(|_| is_bare);
    writeln!(
        std::io::stdout(),
        "{}",
        bare.map_or_else(|| done.to_string(), str::to_owned)
    )
    .map_err(|error| StartError(format!("can't write the result: {error}")))?;
    Ok(true)
}

async fn execute(admin: &Admin, command: Order) -> Result<Value, Problem> {
    let store = &admin.store;
    match command {
        Order::Tokens(Tokens::Create(new)) => {
            let kind = match new.kind {
                HolderKind::Agent => CallerKind::Agent,
                HolderKind::Human => CallerKind::Human,
            };
            let (tenant, name) = (new.tenant, new.name);
            let holder = Owner { tenant, name }.caller(kind).with_scopes(new.scopes);
            Ok(json!(admin.create_token_with(&holder, new.budget).await?))
        }
        Order::Tokens(Tokens::List) => Ok(json!({"tokens": store.tokens().await?})),
        Order::Tokens(Tokens::Grant { id, scopes }) => {
            store
                .write(Turn::whole(), async move |tx| {
                    let scopes = tx.grant(&id, &scopes).await?.ok_or_else(Admin::no_token)?;
                    Ok(json!({"id": id, "scopes": scopes}))
                })
                .await
        }
        Order::Tokens(Tokens::Revoke { id }) => {
            admin.revoke_token(&id).await?;
            Ok(json!({"id": id, "revoked": true}))
        }
        Order::Keys(Keys::Rotate) => {
            let id = store.write(Turn::whole(), async |tx| tx.add_signing_key().await);
            Ok(json!({"id": id.await?}))
        }
        Order::Budgets(budgets) => budgets.execute(admin).await,
        Order::Outcomes(outcomes) => outcomes.execute(admin).await,
        Order::Erase(Erasure { name, tenant, .. }) => {
            Ok(json!(admin.erase(&Account { tenant, name }).await?))
        }
        Order::Tenants(Tenants::Unassigned) => Ok(json!({"unassigned": store.unassigned().await?})),
        Order::Tenants(Tenants::Assign { tenant, whose }) => {
            admin.check_tenant(Some(&tenant))?;
            store
                .write(Turn::whole(), async move |tx| {
                    assign(tx, &tenant, &whose).await
                })
                .await
        }

        Order::Files(files) => files.execute(store).await,
        Order::Store(Tables::Migrate) => Ok(json!({"migrated": true})),
    }
}

async fn assign(tx: &mut Tx, tenant: &str, whose: &Whose) -> Result<Value, Problem> {
    let selection = match (&whose.name, &whose.credential, &whose.file) {
        (Some(name), ..) => Selection::Name(name),
        (_, Some(id), _) => Selection::Credential(id),
        (.., Some(id)) => Selection::File(id),
        (None, None, None) => Selection::All,
    };
    if let Selection::Credential(id) = selection
        && let Some(name) = tx.would_lift_budget(tenant, id).await?
    {
        return Err(Problem::conflict(format!(
            "this token would leave its budget behind, and have none; first run `budgets set \
             --tenant {tenant} {name} CREDITS`"
        )));
    }
    if tx.has_running(&selection).await? {
        let why = "one of these calls is running, so nothing was assigned; try again when it ends";
        return Err(Problem::conflict(why));
    }
    let moved = tx.assign(tenant, &selection).await?;
    if moved.values().all(|count| *count == 0) {
        let why = "there is nothing of that to assign; see `tenants unassigned`";
        return Err(Problem::conflict(why));
    }
    Ok(json!({"tenant": tenant, "assigned": moved}))
}
