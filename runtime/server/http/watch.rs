//! The routes for whoever runs the service: health and metrics.

use axum::response::Response;
use http::StatusCode;
use http::request::Parts;
use serde_json::json;

use crate::Problem;
use crate::contract::Auth;
use crate::problem::Kind;
use crate::server::Credentials;
use crate::server::engine::Engine;

pub(super) const READY: &str = "/_ops/health";
pub(super) const ALIVE: &str = "/_ops/health/live";
pub(super) const METRICS: &str = "/_ops/metrics";
const METRICS_SCOPE: &str = "ops:metrics";

/// It asks nothing of the store, since restarting the process would not mend that.
pub(super) fn alive() -> Response {
    super::json(StatusCode::OK, r#"{"alive":true}"#)
}

pub(super) async fn ready(engine: &Engine) -> Response {
    let mut reason = engine.running.is_closed().then_some("stopping");
    #[cfg(feature = "store")]
    if reason.is_none() && !engine.store_answers().await {
        reason = Some("store");
    }
    let (status, body) = match reason.take() {
        None => (StatusCode::OK, json!({"alive": true, "ready": true})),
        Some(reason) => (
            StatusCode::SERVICE_UNAVAILABLE,
            json!({"alive": true, "ready": false, "reason": reason}),
        ),
    };
    super::json(status, body.to_string())
}

/// The counts are of all callers together, so not every caller may see them, and no tenant's.
pub(super) async fn metrics(engine: &Engine, head: &Parts) -> Result<Response, Problem> {
    let auth = &engine.contract.service.auth;
    if !matches!(auth, Auth::None) {
        let credentials = Credentials::of_request(auth, head);
        let caller = (engine.bearer(&credentials).await?).ok_or(Kind::Unauthenticated)?;
        caller.require_scopes(&[METRICS_SCOPE])?;
        if caller.tenant().is_some() {
            let detail = "The metrics are of all tenants, so they need a caller that has none.";
            return Err(Problem::forbidden(detail));
        }
    }
    let media_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    let page = engine.metrics_text().await?;
    Ok(super::typed(StatusCode::OK, media_type, page.into()))
}
