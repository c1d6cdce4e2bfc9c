//! From another API's description to a gateway, by the three commands.

use serde_json::{Value, json};

use super::recorder::Recorder;
use super::{CREDENTIAL, Front, Home};
use crate::example::run;
use crate::state::shop::code;

#[tokio::test]
async fn an_imported_api_holds_an_agents_mutations_until_a_rule_says_otherwise() {
    let home = Home::empty().await;
    home.write("api.yaml", include_str!("../../cases/import/guarded.yaml"));
    assert_eq!(
        run(&mut home.command("import --guard api.yaml --name fixture")).status,
        0
    );
    let front = Front::of(home, Recorder::listening(), "--watch").await;
    let (bot, upstream) = (&front.bot, &front.upstream);
    let ada = front.home.customer(
        &front.gateway,
        "--name ada --kind human --scope ops:approve",
    );

    assert_eq!(
        code(
            front
                .gateway
                .server
                .rest("GET /v1/status", Value::Null)
                .await
        ),
        "unauthenticated"
    );
    bot.server
        .rest("GET /v1/status", Value::Null)
        .await
        .unwrap();
    let heard = upstream.one();
    assert_eq!(
        (
            &*heard.line,
            heard.header("x-api-key"),
            heard.header("authorization")
        ),
        ("GET /v1/status", Some(CREDENTIAL), None)
    );
    bot.server
        .rest("GET /v1/files/a/b.txt", Value::Null)
        .await
        .unwrap();
    assert_eq!(
        upstream.one().line,
        "GET /v1/files/a/b.txt?key=upstream%2Fsecret%2B4711"
    );

    let jar = json!({"name": "jam", "size": 2});
    assert_eq!(
        code(
            bot.server
                .mcp("add_jar", json!({"name": "jam", "Size": 9}))
                .await
        ),
        "invalid_input"
    );
    assert_eq!(
        code(bot.server.mcp("add_jar", jar.clone()).await),
        "approval_required"
    );
    assert_eq!(upstream.take().len(), 0);
    assert_eq!(ada.inbox().await[0]["rule"], "caller.kind == 'agent'");
    ada.judge("approve").await;
    bot.server.mcp("add_jar", jar.clone()).await.unwrap();
    assert_eq!(upstream.one().body, jar.to_string());
    let console = front
        .gateway
        .server
        .request("GET /_ops/console/")
        .send()
        .await
        .unwrap();
    assert_eq!(console.status(), 200);

    let record = front
        .home
        .folder
        .path()
        .join("operations/jars/add-jar.yaml");
    let edited = std::fs::read_to_string(&record).unwrap() + "rules: {hold: input.size > 5}\n";
    std::fs::write(record, edited).unwrap();
    crate::state::shop::eventually(async || {
        front
            .gateway
            .log()
            .contains("serving the changed records")
            .then_some(())
    })
    .await;
    assert!(
        front.gateway.log().contains("warning[unguarded-rule]"),
        "{}",
        front.gateway.log()
    );
    assert_eq!(code(bot.server.mcp("add_jar", jar).await), "ok");
    assert_eq!(
        code(
            bot.server
                .mcp("add_jar", json!({"name": "jam", "size": 6}))
                .await
        ),
        "approval_required"
    );
}

#[tokio::test]
async fn an_operation_without_a_record_is_out_of_a_parameters_reach() {
    for (flags, deleted) in [("", Some("operations/danger")), ("--tag jars", None)] {
        let home = Home::empty().await;
        home.write("api.yaml", include_str!("../../cases/import/guarded.yaml"));
        assert_eq!(
            run(&mut home.command(&format!("import --guard api.yaml --name fixture {flags}")))
                .status,
            0
        );
        deleted
            .into_iter()
            .for_each(|it| std::fs::remove_dir_all(home.folder.path().join(it)).unwrap());
        let front = Front::of(home, Recorder::listening(), "").await;
        let ada = front
            .home
            .customer(&front.gateway, "--name ada --kind human");
        for id in [
            "purge",
            "PURGE",
            "purge.json",
            "%70urge",
            "1:smash",
            "1%3ASmash",
        ] {
            let problem = ada
                .server
                .rest(&format!("POST /v1/jars/{id}"), json!({}))
                .await
                .unwrap_err();
            assert_eq!(
                problem["errors"],
                json!([{"pointer": "/id", "detail": "makes a path that the API would take for another"}]),
                "{id}"
            );
        }
        // A default would reset what the update leaves out.
        ada.server
            .rest("POST /v1/jars/1:a", json!({"name": "fig"}))
            .await
            .unwrap();
        let heard = front.upstream.one();
        assert_eq!(
            [heard.line, heard.body],
            ["POST /v1/jars/1%3Aa", r#"{"name":"fig"}"#]
        );
    }
}
