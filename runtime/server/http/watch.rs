//! The routes for whoever runs the service: health and metrics.

use axum::response::Response;
use http::StatusCode;
use http::request::Parts;
use serde_json::json;

use crate::contract::problem::Kind;
use crate::contract::{Auth, Contract, Descriptor};
use crate::server::engine::Engine;
use crate::server::respond;
use crate::{Credentials, Problem};

pub(super) const READY: &str = "/_ops/health";
pub(super) const ALIVE: &str = "/_ops/health/live";
pub(super) const METRICS: &str = "/_ops/metrics";
const METRICS_SCOPE: &str = "ops:metrics";

/// It asks nothing of the store, since restarting the process would not mend that.
pub(super) fn alive() -> Response {
    respond::json(StatusCode::OK, r#"{"alive":true}"#)
}

pub(super) async fn ready(engine: &Engine) -> Response {
    let reason = match engine.calls.running.is_closed() {
        true => Some("stopping"),
        false => (!engine.state.is_usable().await).then_some("store"),
    };
    let (status, body) = match reason {
        None => (StatusCode::OK, json!({"alive": true, "ready": true})),
        Some(reason) => (
            StatusCode::SERVICE_UNAVAILABLE,
            json!({"alive": true, "ready": false, "reason": reason}),
        ),
    };
    respond::json(status, body.to_string())
}

/// The counts are of all callers together, so not every caller may see them, and no tenant's.
pub(super) async fn metrics(engine: &Engine, head: &Parts) -> Result<Response, Problem> {
    let auth = &engine.calls.contract.service.auth;
    let mut is_insider = false;
    if !matches!(auth, Auth::None) {
        let credentials = Credentials::of_request(auth, head);
        let caller = (engine.calls.app.bearer(&credentials).await?).ok_or(Kind::Unauthenticated)?;
        caller.require_scopes(&[vec![METRICS_SCOPE]])?;
        is_insider = caller.is_insider();
        if caller.tenant().is_some() {
            let detail = "The metrics are of all tenants, so they need a caller that has none.";
            return Err(Problem::forbidden(detail));
        }
    }
    let media_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    let (mut registry, mut page) = (engine.metrics.registry(), String::new());
    engine.state.add_gauges(&mut registry).await;
    prometheus_client::encoding::text::encode(&mut page, &registry).map_err(Problem::internal)?;
    if !is_insider {
        page = without_internal(&page, &engine.calls.contract);
    }
    Ok(respond::typed(StatusCode::OK, media_type, page.into()))
}

fn without_internal(page: &str, contract: &Contract) -> String {
    let operation =
        |line: &str| contract.operation(line.split_once("operation=\"")?.1.split_once('"')?.0);
    let lines = page.split_inclusive('\n');
    lines
        .filter(|line| !operation(line).is_some_and(Descriptor::is_internal))
        .collect()
}
