//! The `tokens`, `budgets` and `keys` commands, which work on the store itself.

use std::io::Write;

use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, Subcommand, ValueEnum, value_parser};
use serde_json::{Value, json};

use super::open_store;
use crate::contract::ServiceInfo;
use crate::store::Store;
use crate::{Caller, CallerKind, Service, StartError};

/// What the store's integers can hold.
const MOST_CREDITS: u64 = i64::MAX.unsigned_abs();

#[derive(Subcommand)]
enum Admin {
    /// Create, list and revoke the stored tokens
    #[command(subcommand)]
    Tokens(Tokens),
    /// Limit what a caller may spend
    #[command(subcommand)]
    Budgets(Budgets),
    /// Replace the key that signs receipts
    #[command(subcommand)]
    Keys(Keys),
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
    /// End a token, and with it the tasks that it has queued
    Revoke { id: String },
}

#[derive(Args)]
struct NewToken {
    /// The caller. Tokens of one name share keys, tasks and a budget
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    name: String,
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
    /// Set the credits that a caller has from now on, reserved ones included
    Set {
        name: String,
        #[arg(value_parser = value_parser!(u64).range(..=MOST_CREDITS))]
        credits: u64,
    },
}

/// Adds these commands, `--store` and `--engine` to the server's command line.
pub(crate) fn extend(command: Command, info: &ServiceInfo) -> Command {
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
    Admin::augment_subcommands(command).args([store, engine])
}

/// Runs the command if it is one of these, and says whether it was.
pub(crate) async fn run(service: &Service, matches: &ArgMatches) -> Result<bool, StartError> {
    let Ok(command) = Admin::from_arg_matches(matches) else {
        return Ok(false);
    };
    if matches!(command, Admin::Tokens(_)) {
        service.refuse_unused_tokens()?;
    }
    let store = open_store(service).await?;
    let done = execute(&store, command).await;
    store.close().await;
    writeln!(std::io::stdout(), "{}", done?)
        .map_err(|error| StartError(format!("can't write the result: {error}")))?;
    Ok(true)
}

async fn execute(store: &Store, command: Admin) -> Result<Value, StartError> {
    match command {
        Admin::Tokens(Tokens::Create(new)) => {
            let kind = match new.kind {
                HolderKind::Agent => CallerKind::Agent,
                HolderKind::Human => CallerKind::Human,
            };
            let holder = Caller::new(new.name, kind).with_scopes(new.scopes);
            let mut tx = store.write().await?;
            let (id, token) = tx.create_token(&holder).await?;
            if let Some(credits) = new.budget {
                tx.set_budget(holder.name(), credits).await?;
            }
            tx.commit().await?;
            Ok(json!({"id": id, "token": token}))
        }
        Admin::Tokens(Tokens::List) => Ok(json!({"tokens": store.tokens().await?})),
        Admin::Tokens(Tokens::Revoke { id }) => {
            let mut tx = store.write().await?;
            if !tx.revoke_token(&id).await? {
                // It is not repeated, since it may be the token itself.
                return Err(StartError("no token has this id; see `tokens list`".into()));
            }
            tx.commit().await?;
            Ok(json!({"id": id, "revoked": true}))
        }
        Admin::Keys(Keys::Rotate) => {
            let mut tx = store.write().await?;
            let id = tx.add_signing_key().await?;
            tx.commit().await?;
            Ok(json!({"id": id}))
        }
        Admin::Budgets(Budgets::Set { name, credits }) => {
            let mut tx = store.write().await?;
            tx.set_budget(&name, credits).await?;
            tx.commit().await?;
            Ok(json!({"name": name, "remaining": store.remaining(&name).await?}))
        }
    }
}
