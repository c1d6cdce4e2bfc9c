//! A job in which a model works on a file with the service's own tools.

mod agent;
mod check;
mod lines;
mod model;

pub use model::Model;
use tidy_api::runtime::Service;

struct App {
    model: Model,
}

pub fn service(model: Model) -> Service {
    tidy_api::service(App { model }).policy(agent::WithinBudget)
}
