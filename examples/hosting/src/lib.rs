//! The handlers of a small hosting service, a file for each group of operations.
//!
//! None of them checks a token, a scope, a key, an approval or the form of its input: the records
//! declare those, and the runtime has seen to them before a handler runs.

mod database;
mod domains;
mod images;
mod payments;
mod pixels;
mod pricing;
mod projects;
mod releases;
mod services;
mod staff;

use std::path::PathBuf;

use database::Database;
use hosting_api::runtime::Service;

/// What the handlers share.
struct App {
    database: Database,
    /// What the payment provider signs with. Without it, no payment is taken.
    webhook_secret: Option<String>,
}

/// The service, with its projects in the file `data`.
pub fn service(data: impl Into<PathBuf>) -> Service {
    let database = Database::at(data.into());
    let webhook_secret = std::env::var("HOSTING_WEBHOOK_SECRET")
        .ok()
        .filter(|it| !it.is_empty());
    hosting_api::service(App {
        database,
        webhook_secret,
    })
    .policy(pricing::Pricing)
}
