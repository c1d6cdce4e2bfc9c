//! The issuer's keys: found, kept, rotated and out of reach.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::json;

use super::Site;
use crate::state::shop::{code, eventually};

fn signed_with(site: &Site, number: u8) -> String {
    site.issuer
        .signed(number, json!({"kid": number.to_string()}), json!({}))
}

#[tokio::test]
async fn keys_are_fetched_once_and_a_rotation_is_followed_at_once() {
    let site = Site::open().await;
    let (old, new) = (signed_with(&site, 1), signed_with(&site, 2));
    assert_eq!(site.issuer.state().requests, 0);
    assert!(
        join_all((0..20).map(|_| site.who(&old)))
            .await
            .iter()
            .all(Result::is_ok)
    );
    assert_eq!(site.issuer.state().requests, 2);
    site.issuer.state().keys = vec![2];
    assert!(
        join_all((0..20).map(|_| site.who(&new)))
            .await
            .iter()
            .all(Result::is_ok)
    );
    assert_eq!(site.issuer.state().requests, 4);
    assert_eq!(code(site.who(&old).await), "unauthenticated");
}

#[tokio::test]
async fn unknown_keys_do_not_flood_the_issuer() {
    let (site, began) = (Site::open().await, Instant::now());
    let tokens = Vec::from_iter((2..200).map(|it| signed_with(&site, it)));
    for some in tokens.chunks(10) {
        let answers = join_all(some.iter().map(|it| site.who(it))).await;
        assert!(answers.into_iter().all(|it| code(it) == "unauthenticated"));
    }
    let fetches = site.issuer.state().requests as u64 / 2;
    assert!(fetches <= 2 + began.elapsed().as_secs() / 5, "{fetches}");
    site.issuer.state().keys.push(2);
    eventually(async || site.who(&tokens[0]).await.ok()).await;
}

#[tokio::test]
async fn an_issuer_that_is_down_gives_unavailable_until_it_is_back() {
    let (site, began) = (Site::open().await, Instant::now());
    let token = signed_with(&site, 1);
    site.issuer.state().is_down = true;
    for _ in 0..20 {
        assert_eq!(code(site.who(&token).await), "unavailable");
        assert_eq!(
            code(site.server.with_token(&token).mcp("who", json!({})).await),
            "unavailable"
        );
    }
    assert!(site.issuer.state().requests as u64 <= 1 + began.elapsed().as_secs() / 5);
    site.issuer.state().is_down = false;
    eventually(async || site.who(&token).await.ok()).await;

    site.issuer.state().is_down = true;
    assert_eq!(code(site.who(&signed_with(&site, 2)).await), "unavailable");
    assert_eq!(code(site.who(&token).await), "ok");
}

#[tokio::test]
async fn a_withdrawn_key_is_dropped_and_old_ones_are_not_trusted() {
    let pass = async |minutes: u64| {
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(minutes * 60)).await;
        tokio::time::resume();
    };
    let site = Site::open().await;
    let (old, new) = (signed_with(&site, 1), signed_with(&site, 2));
    assert_eq!(code(site.who(&old).await), "ok");
    site.issuer.state().keys = vec![2];
    pass(6).await;
    eventually(async || (code(site.who(&old).await) == "unauthenticated").then_some(())).await;
    site.issuer.state().is_down = true;
    pass(14).await;
    assert_eq!(code(site.who(&new).await), "ok");
    pass(2).await;
    assert_eq!(code(site.who(&new).await), "unavailable");
}

#[tokio::test]
async fn discovery_has_two_places_and_believes_neither_blindly() {
    let site = Site::open().await;
    site.issuer.state().path = "/.well-known/oauth-authorization-server/realm";
    assert_eq!(code(site.who(&signed_with(&site, 1)).await), "ok");
    for (member, value) in [
        ("issuer", "https://127.0.0.1:3"),
        ("token_endpoint", "javascript:void(0)"),
    ] {
        let site = Site::open().await;
        site.issuer.state().described[member] = value.into();
        assert_eq!(code(site.who(&signed_with(&site, 1)).await), "unavailable");
        assert_eq!(site.issuer.state().requests, 1);
    }
}
