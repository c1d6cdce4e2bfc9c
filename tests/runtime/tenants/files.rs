//! How long a file stays, who deletes it, and how much a caller and a tenant may keep.

use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{FutureExt, StreamExt, stream};
use serde_json::{Value, json};

use super::{Firm, download, upload};
use crate::state::shop::{code, eventually, text};
use crate::support::answer;

fn blobs(firm: &Firm) -> usize {
    std::fs::read_dir(firm.program.folder().join("files"))
        .unwrap()
        .count()
}

#[tokio::test]
async fn a_file_that_a_call_has_used_or_made_stays_until_it_is_deleted() {
    let mut firm = Firm::open().await;
    let ada = firm.agent("acme");
    let taken = upload(&ada, "taken", "abc").await.unwrap();
    ada.call("pay", "a", json!({"file": taken})).await.unwrap();
    let read = upload(&ada, "read", "abc").await.unwrap();
    ada.call("pay", "b", json!({"fileId": read["id"]}))
        .await
        .unwrap();
    let made = ada.start("export", "c", json!({"note": "abc"})).await;
    let made = ada.result(&made).await["output"].take();
    let unused = upload(&ada, "unused", "abc").await.unwrap();

    let service = firm.service(*super::DOCUMENTS, true).tenants(true);
    firm.deploy(service.limits(|it| it.artifact_retention = Duration::from_millis(1)))
        .await;
    let ada = firm.agent("acme");
    eventually(async || (blobs(&firm) == 3).then_some(())).await;
    assert_eq!(
        download(&ada, &unused["id"]).await.unwrap_err(),
        "not_found"
    );
    for file in [&taken, &read, &made] {
        assert_eq!(download(&ada, &file["id"]).await.unwrap(), "abc");
    }

    let id = text(&taken["id"]);
    assert_eq!(
        ada.server
            .cli(&["ops", "artifacts", "delete", &id])
            .await
            .status,
        0
    );
    assert_eq!(
        code(ada.ops(&format!("DELETE artifacts/{id}")).await),
        "not_found"
    );
    (ada.server
        .mcp("ops_artifacts_delete", json!({"id": read["id"]}))
        .await)
        .unwrap();
    let by_the_handler = json!({"fileId": made["id"], "mode": "delete"});
    ada.call("pay", "d", by_the_handler).await.unwrap();
    assert_eq!(download(&ada, &made["id"]).await.unwrap_err(), "not_found");
    assert_eq!(blobs(&firm), 0);
}

fn over(answer: Result<Value, Value>, whose: &str, quota: u64) {
    let problem = answer.unwrap_err();
    let expected = json!(["too_large", {"quota": quota, "of": whose}]);
    assert_eq!(json!([problem["code"], problem["data"]]), expected);
}

#[tokio::test]
async fn a_caller_and_a_tenant_each_have_a_quota() {
    let firm = Firm::with(|service| {
        service.limits(|it| (it.max_caller_artifacts, it.max_tenant_artifacts) = (10_000, 25_000))
    })
    .await;
    let (ada, content) = (firm.agent("acme"), "x".repeat(5000));
    let first = upload(&ada, "1", &content).await.unwrap();
    upload(&ada, "2", &content).await.unwrap();
    over(upload(&ada, "3", &content).await, "caller", 10_000);
    over(upload(&ada, "empty", "").await, "caller", 10_000);
    over(upload(&ada, "1", &"y".repeat(5000)).await, "caller", 10_000);
    let pieces = stream::iter([Ok::<_, std::io::Error>(content.clone())]);
    let of_no_stated_size = ada.server.request("POST /_ops/artifacts");
    over(
        answer(of_no_stated_size.body(reqwest::Body::wrap_stream(pieces))).await,
        "caller",
        10_000,
    );
    let task = ada.start("export", "k", json!({"note": content})).await;
    over(
        Err(ada.result(&task).await["problem"].take()),
        "caller",
        10_000,
    );
    assert_eq!(upload(&ada, "1", &content).await.as_ref(), Ok(&first));

    let others = Vec::from_iter((0..8).map(|it| firm.holder(&format!("acme/{it}/agent/"))));
    let racing = join_all(others.iter().map(|it| upload(it, "a", &content))).await;
    let (kept, refused): (Vec<_>, Vec<_>) = racing.into_iter().partition(Result::is_ok);
    assert_eq!(kept.len(), 3);
    refused
        .into_iter()
        .for_each(|it| over(it, "tenant", 25_000));
    upload(&firm.agent("globex"), "1", &content).await.unwrap();

    ada.ops(&format!("DELETE artifacts/{}", text(&first["id"])))
        .await
        .unwrap();
    upload(&ada, "3", &content).await.unwrap();
    eventually(async || (blobs(&firm) == 6).then_some(())).await;
}

#[tokio::test]
async fn a_storage_failure_in_a_mutation_does_not_free_its_key() {
    let firm = Firm::open().await;
    let ada = firm.agent("acme");
    let input = json!({"fileId": upload(&ada, "a", "abc").await.unwrap()["id"]});
    std::fs::remove_dir_all(firm.program.folder().join("files")).unwrap();
    for _ in 0..2 {
        assert_eq!(
            code(ada.call("pay", "k", input.clone()).await),
            "outcome_unknown"
        );
    }
    assert_eq!(firm.runs(), 1);
}

#[tokio::test]
async fn files_that_are_being_written_share_the_quota() {
    const MIB: u64 = 1 << 20;
    let firm = Firm::with(|service| service.limits(|it| it.max_tenant_artifacts = 10 * MIB)).await;
    let content = "x".repeat(6 * MIB as usize);
    let (go, wait) = tokio::sync::oneshot::channel();
    let pieces = stream::iter([content.clone()]).chain(stream::once(wait.map(Result::unwrap)));
    let body = reqwest::Body::wrap_stream(pieces.map(Ok::<_, std::io::Error>));
    let slow = firm.agent("acme").server.request("POST /_ops/artifacts");
    let slow = tokio::spawn(answer(slow.body(body)));
    let reserved = "SELECT blob_key FROM opgen_loose_blobs WHERE bytes > 5000000";
    eventually(async || firm.program.backend.texts(reserved).await.pop()).await;

    over(
        upload(&firm.reviewer("acme"), "a", &content).await,
        "tenant",
        10 * MIB,
    );
    upload(&firm.reviewer("acme"), "a", "a small one")
        .await
        .unwrap();
    go.send("!".to_owned()).unwrap();
    assert_eq!(slow.await.unwrap().unwrap()["bytes"], 6 * MIB + 1);
}

#[tokio::test]
async fn the_operator_lists_and_deletes_files() {
    let firm = Firm::with(|service| service.limits(|it| it.max_caller_artifacts = 4096)).await;
    let ada = firm.agent("acme");
    let mut file = upload(&ada, "a", "abc").await.unwrap();
    upload(&firm.reviewer("acme"), "a", "abc").await.unwrap();
    upload(&firm.agent("globex"), "a", "abc").await.unwrap();
    let listed = |flags| {
        firm.program
            .json(&format!("files list --tenant acme {flags}"))["files"]
            .take()
    };
    file["name"] = "ada".into();
    assert_eq!(
        (listed("").as_array().unwrap().len(), listed("--name ada")),
        (2, json!([file]))
    );
    firm.program
        .json(&format!("files delete {}", text(&file["id"])));
    assert_eq!(download(&ada, &file["id"]).await.unwrap_err(), "not_found");
    upload(&ada, "b", "abc").await.unwrap();
}
