//! Credits, ledgers and tokens.

use futures_util::future::join_all;
use hosting_api::runtime::{Account, Caller, CallerKind, Context, Problem};
use serde_json::json;

use crate::handlers::stall::{Diary, Stall, fails_once, service, unknown};
use crate::state::shop::{code, mode};

async fn open() -> Stall {
    Stall::open(service(&Diary::default(), fails_once, unknown)).await
}

#[tokio::test]
async fn credits_are_added_once_for_a_key_by_the_handle_and_the_command_alike() {
    let (stall, ada) = (open().await, Account::caller_in("acme", "ada"));
    assert_eq!(stall.admin.balance(&ada).await, Ok(None));
    let racing = join_all((0..8).map(|_| stall.admin.add_credits(&ada, 50, "payment 1"))).await;
    assert!(
        racing.iter().all(|it| it.is_ok() && *it == racing[0]),
        "{racing:?}"
    );
    let added = stall
        .program
        .json("budgets add --tenant acme ada 5 --key p2");
    assert_eq!(
        added,
        json!(stall.admin.add_credits(&ada, 5, "p2").await.unwrap())
    );
    let other = stall
        .program
        .run("budgets add --tenant acme ada 6 --key p2");
    assert_eq!(
        (other.status, other.stderr.trim()),
        (
            Some(1),
            "error: this key has added 5 credits already, and not 6"
        )
    );
    stall.program.json("budgets set --tenant acme ada 20");
    assert_eq!(
        stall.ledger(&ada).await,
        json!([["grant", 50], ["grant", 5], ["set", -35]])
    );

    let page = stall
        .program
        .json("budgets ledger --tenant acme ada --after 1 --limit 1");
    assert_eq!(page, json!({"entries": [added], "next": 2}));
    let shown = stall.program.json("budgets show --tenant acme ada");
    assert_eq!(
        shown,
        json!({"credits": 20, "reserved": 0, "remaining": 20})
    );
    assert_eq!(
        stall.program.run("budgets show ada").stderr.trim(),
        "error: there is no such budget"
    );
}

#[tokio::test]
async fn what_would_bind_nobody_or_overflow_is_refused() {
    let (stall, ada) = (open().await, Account::caller("ada"));
    stall.admin.add_credits(&ada, 1, "k").await.unwrap();
    for (account, credits, key, why) in [
        (Account::tenant(""), 1, "k", "a tenant is not empty"),
        (Account::caller_in("acme", ""), 1, "k", "a caller's name"),
        (ada.clone(), 1, "", "a key has 1 to 255 bytes"),
        (
            ada.clone(),
            i64::MAX as u64,
            "more",
            "a budget holds at most",
        ),
        (ada.clone(), u64::MAX, "more", "a budget holds at most"),
    ] {
        let refusal = stall
            .admin
            .add_credits(&account, credits, key)
            .await
            .unwrap_err();
        assert_eq!(refusal.code(), "invalid_input");
        assert!(refusal.detail().unwrap().starts_with(why), "{refusal}");
    }
    assert_eq!(stall.ledger(&ada).await, json!([["grant", 1]]));
}

#[tokio::test]
async fn ledgers_add_up_while_a_tenants_callers_spend_and_its_budget_is_changed() {
    let (stall, acme) = (open().await, Account::tenant("acme"));
    stall.admin.set_credits(&acme, 200).await.unwrap();
    let mut callers = vec![stall.agent("acme").await];
    for name in ["bob", "cy", "di"] {
        callers.push(
            stall
                .holder(&Caller::new(name, CallerKind::Agent).with_tenant("acme"))
                .await,
        );
    }
    let mut rng = fastrand::Rng::with_seed(7);
    let moves =
        Vec::from_iter((0..120).map(|key: u32| (key.to_string(), rng.usize(..6), rng.u64(..40))));
    let made = moves
        .iter()
        .map(async |(key, who, credits)| match callers.get(*who) {
            Some(caller) => code(caller.call("pay", key, mode("ok")).await),
            None if *who == 4 => stall
                .admin
                .add_credits(&acme, *credits, key)
                .await
                .map(|_| String::new())
                .unwrap(),
            None => stall
                .admin
                .set_credits(&acme, credits * 10)
                .await
                .map(|()| String::new())
                .unwrap(),
        });
    let paid = join_all(made).await.iter().filter(|it| *it == "ok").count();
    let ledger = stall.ledger(&acme).await;
    assert_eq!(
        ledger
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it[0] == "charge")
            .count(),
        paid
    );
    assert!(paid > 0);
    stall.ledger(&Account::caller_in("acme", "ada")).await;
}

#[tokio::test]
async fn a_handler_makes_a_token_which_ends_when_it_is_revoked() {
    let signing_up = async |_, context: Context, _| {
        let holder = Caller::new("new", CallerKind::Human).with_tenant("initech");
        let made = context.admin()?.create_token(&holder).await?;
        assert!(!format!("{made:?}").contains(&made.token));
        Ok::<_, Problem>(json!({"run": 1, "password": format!("{} {}", made.id, made.token)}))
    };
    let stall = Stall::open(service(&Diary::default(), signing_up, unknown)).await;
    let made = stall
        .agent("acme")
        .await
        .call("rotate", "k", mode("ok"))
        .await
        .unwrap();
    let (id, token) = made["password"].as_str().unwrap().split_once(' ').unwrap();
    let ask = async || {
        code(
            stall
                .server
                .with_token(token)
                .rest("GET /_ops/budget", json!(null))
                .await,
        )
    };
    assert_eq!(ask().await, "ok");
    stall.admin.revoke_token(id).await.unwrap();
    assert_eq!(ask().await, "unauthenticated");
    assert_eq!(
        stall.admin.revoke_token(token).await.unwrap_err().code(),
        "not_found"
    );
}
