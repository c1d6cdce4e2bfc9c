//! Which tokens are refused, and which are not.

use ring::hmac;
use serde_json::json;

use super::issuer::{AUDIENCE, Issuer, encoded, key, now};
use super::{Site, challenged, tool_call};
use crate::state::shop::code;

#[tokio::test]
async fn each_bad_token_is_refused_on_rest_and_mcp() {
    let (site, stranger) = (Site::open().await, Issuer::start().await);
    let issuer = &site.issuer;
    let with_hmac = |secret: &[u8]| {
        let text = issuer.unsigned(json!({"alg": "HS256"}), json!({}));
        format!(
            "{text}.{}",
            encoded(hmac::sign(
                &hmac::Key::new(hmac::HMAC_SHA256, secret),
                text.as_bytes()
            ))
        )
    };
    let (public, good) = (key(1).verifying_key(), issuer.token(json!({})));
    let own_key = json!({"kty": "OKP", "crv": "Ed25519", "x": encoded(key(9).verifying_key())});
    let plain = |claims| issuer.signed(1, json!({"typ": "JWT"}), claims);
    let cases = [
        (
            "is not signed with a key of the issuer's",
            vec![
                issuer.signed(9, json!({}), json!({})),
                issuer.signed(
                    9,
                    json!({"kid": null, "jwk": own_key, "jku": format!("{}/keys", stranger.url)}),
                    json!({}),
                ),
                issuer.signed(1, json!({"alg": "ES256"}), json!({})),
                issuer.signed(1, json!({"kid": "2"}), json!({})),
                format!(
                    "{}.{}",
                    issuer.unsigned(json!({}), json!({"sub": "eve"})),
                    good.rsplit('.').next().unwrap()
                ),
                format!("{}.", issuer.unsigned(json!({}), json!({}))),
            ],
        ),
        (
            "is not signed with a public-key algorithm that the service knows",
            vec![
                format!("{}.", issuer.unsigned(json!({"alg": "none"}), json!({}))),
                format!("{}.", issuer.unsigned(json!({"alg": null}), json!({}))),
                with_hmac(public.as_bytes()),
                with_hmac(encoded(public).as_bytes()),
                issuer.signed(1, json!({"crit": ["b64"], "b64": false}), json!({})),
            ],
        ),
        ("has expired", vec![issuer.token(json!({"exp": now() - 1}))]),
        (
            "has no expiry",
            vec![
                issuer.token(json!({"exp": null})),
                issuer.token(json!({"exp": "99999999999"})),
            ],
        ),
        (
            "is not valid yet",
            vec![
                issuer.token(json!({"nbf": now() + 300})),
                issuer.token(json!({"nbf": "0"})),
            ],
        ),
        (
            "is for another audience",
            [
                json!(null),
                json!([]),
                json!("https://127.0.0.1:3"),
                json!(format!("{AUDIENCE}/other")),
                json!(format!("{AUDIENCE}0")),
            ]
            .map(|it| issuer.token(json!({"aud": it})))
            .into(),
        ),
        (
            "is from another issuer",
            vec![
                stranger.token(json!({})),
                issuer.token(json!({"iss": null})),
                issuer.token(json!({"iss": [issuer.url]})),
            ],
        ),
        (
            "names no tenant in the claim `org_id`",
            [
                json!(null),
                json!(""),
                json!(["acme"]),
                json!("a\nb"),
                json!(true),
            ]
            .map(|it| issuer.token(json!({"org_id": it})))
            .into(),
        ),
        (
            "has no `sub` that can name a caller",
            [
                json!(null),
                json!(""),
                json!("anonymous"),
                json!("a\u{0}"),
                json!("a".repeat(256)),
            ]
            .map(|it| issuer.token(json!({"sub": it})))
            .into(),
        ),
        (
            "is no access token",
            vec![
                plain(json!({"aud": "console", "scope": null, "client_id": null})),
                plain(
                    json!({"aud": ["console", AUDIENCE], "azp": "console", "scope": null, "client_id": null}),
                ),
                plain(json!({"azp": AUDIENCE, "scope": null, "client_id": null})),
                plain(json!({"nonce": "n"})),
                plain(json!({"at_hash": "h"})),
                plain(json!({"token_use": "id"})),
                plain(json!({"typ": "ID"})),
                plain(json!({"typ": "Refresh"})),
                issuer.signed(1, json!({"typ": "logout+jwt"}), json!({})),
            ],
        ),
        (
            "is bound to a key, and the service takes only bearer tokens",
            vec![issuer.token(json!({"cnf": {"jkt": "k"}}))],
        ),
        (
            "is no JWT",
            vec![
                "opgen_0".into(),
                "..".into(),
                "e30.W10.".into(),
                format!("{good}.more"),
                issuer.token(json!({"pad": "a".repeat(32 << 10)})),
            ],
        ),
    ];
    let metadata = format!("{}/.well-known/oauth-protected-resource", site.server.url);
    let challenge = (
        401,
        format!(r#"Bearer error="invalid_token", resource_metadata="{metadata}""#),
    );
    for (why, tokens) in cases {
        for (position, token) in tokens.iter().enumerate() {
            let (server, problem) = (
                site.server.with_token(token),
                site.who(token).await.unwrap_err(),
            );
            assert_eq!(
                (&problem["code"], &problem["detail"]),
                (
                    &json!("unauthenticated"),
                    &json!(format!("The token {why}."))
                ),
                "{position}"
            );
            assert_eq!(server.mcp("who", json!({})).await, Err(problem));
            assert_eq!(challenged(server.request("GET /who")).await, challenge);
            assert_eq!(challenged(tool_call(&server, "who")).await, challenge);
        }
    }
    assert_eq!(stranger.state().requests, 0);
    assert_eq!(code(site.who(&good).await), "ok");
}

#[tokio::test]
async fn tokens_are_taken_as_issuers_really_write_them() {
    let site = Site::open().await;
    for (header, claims) in [
        (
            json!({"typ": "application/at+JWT", "kid": null}),
            json!({"aud": format!("{AUDIENCE}/"), "nbf": now() + 2}),
        ),
        (
            json!({"typ": "JWT"}),
            json!({"aud": [AUDIENCE, "userinfo"], "client_id": null, "azp": "host"}),
        ),
        (
            json!({"typ": null}),
            json!({"scope": null, "scp": ["notes"], "client_id": null, "cid": "host"}),
        ),
        (
            json!({"typ": "JWT"}),
            json!({"typ": "Bearer", "nonce": "n", "scope": " notes "}),
        ),
        (
            json!({"typ": null}),
            json!({"token_use": "access", "exp": now() as f64 + 600.5}),
        ),
    ] {
        let who = site.who(&site.issuer.signed(1, header, claims)).await;
        assert_eq!(
            who,
            Ok(
                json!({"name": "ada", "tenant": "acme", "kind": "agent", "scopes": ["notes"], "claims": {}})
            )
        );
    }
    assert_eq!(
        site.who(&site.issuer.token(json!({"org_id": 42})))
            .await
            .unwrap()["tenant"],
        "42"
    );
}

#[tokio::test]
async fn no_change_to_a_good_token_passes() {
    let (site, mut random) = (Site::open().await, fastrand::Rng::with_seed(18));
    let good = site.issuer.token(json!({}));
    for _ in 0..300 {
        let (mut token, at) = (good.clone(), random.usize(..good.len()));
        let other = random.choice(["", ".", "=", "A", "g", "_", "AA"]).unwrap();
        token.replace_range(at..=at, other);
        let expected = if token == good {
            "ok"
        } else {
            "unauthenticated"
        };
        assert_eq!(code(site.who(&token).await), expected, "{token}");
    }
}
