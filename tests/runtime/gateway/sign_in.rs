//! A gateway that takes an issuer's tokens.

use serde_json::json;

use super::recorder::{Recorder, json as reply};
use super::{CREDENTIAL, Home};
use crate::sign_in::OAUTH;
use crate::sign_in::issuer::{AUDIENCE, Issuer};
use crate::state::shop::code;

const RECORDS: &str =
    "{id: who, effect: read, outputSchema: {type: object}, bindings: {rest: GET /who, mcp: who}}";

#[tokio::test]
async fn the_upstream_is_told_who_calls_and_never_the_token() {
    let (issuer, upstream) = (Issuer::start().await, Recorder::listening());
    let named = "upstream: {callerHeader: X-Caller, tenantHeader: X-Tenant}";
    let home = Home::with(&format!("name: fixture\nauth: {OAUTH}\n{named}"), RECORDS).await;
    let flags = format!("--issuer {} --audience {AUDIENCE}", issuer.url);
    let gateway = home.start(&mut home.serve(&upstream.url(), &flags)).await;
    let who = async |claims| {
        code(
            gateway
                .server
                .with_token(&issuer.token(claims))
                .mcp("who", json!({}))
                .await,
        )
    };
    upstream.will([reply(200, "{}")]);
    assert_eq!(
        [who(json!({"aud": "unused"})).await, who(json!({})).await],
        ["unauthenticated", "ok"]
    );
    let heard = upstream.one();
    let headers = ["authorization", "x-caller", "x-tenant"].map(|it| heard.header(it).unwrap());
    assert_eq!(headers, [&format!("Bearer {CREDENTIAL}"), "ada", "acme"]);
}
