//! The handlers of a small hosting service, a file for each group of operations.
//!
//! None of them checks a token, a scope, a key, an approval or the form of its input: the records
//! declare those, and the runtime has seen to them before a handler runs.

mod database;
mod domains;
mod images;
mod launch;
mod payments;
mod pixels;
mod pricing;
mod projects;
mod releases;
mod services;
mod staff;

use database::Database;
use hosting_api::runtime::Service;

/// What the handlers share.
pub struct App {
    database: Database,
    /// What the payment provider signs with. Without it, no payment is taken.
    webhook_secret: Option<String>,
}

impl App {
    /// `data` is the URL of its own database: `sqlite:PATH` or `postgres://…`.
    pub fn new(data: impl Into<String>) -> Self {
        let webhook_secret = std::env::var("HOSTING_WEBHOOK_SECRET").ok();
        Self {
            database: Database::at(data.into()),
            webhook_secret: webhook_secret.filter(|it| !it.is_empty()),
        }
    }
}

pub fn service(data: impl Into<String>) -> Service {
    hosting_api::service(App::new(data)).policy(pricing::Pricing)
}
