//! Where the application gets its [`Admin`].

use super::admin::Admin;
use super::context::Context;
use super::engine::Engine;
use super::state::open::open_admin;
use crate::store::IfAbsent;
use crate::{Problem, Service, StartError, Worker};

fn of(engine: &Engine) -> Result<Admin, Problem> {
    (engine.state.admin.clone())
        .ok_or_else(|| Problem::internal("this service keeps no state, so it has no store"))
}

impl Worker {
    /// Take this before [`run`](Self::run). It fails in a service that has no store.
    pub fn admin(&self) -> Result<Admin, Problem> {
        of(&self.0)
    }
}

impl Context {
    /// It fails in a service that has no store.
    pub fn admin(&self) -> Result<Admin, Problem> {
        let mut admin = of(&self.engine)?;
        admin.asker = self.call_key().unwrap_or_default().to_owned();
        Ok(admin)
    }
}

impl Service {
    /// Opens the store that exists, and the place of the files, for a program that serves nothing.
    pub async fn admin(self) -> Result<Admin, StartError> {
        open_admin(&self.settings, &self.contract()?, IfAbsent::Fail, true).await
    }
}
