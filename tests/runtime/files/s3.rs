//! Files in a real S3-compatible store, shared by two servers.

use serde_json::json;

use super::{DOCUMENTS, Names, download, entries, handle, reference, upload};
use crate::state::shop::{eventually, text};
use crate::support::{Server, answer, service, with_json};

#[tokio::test]
#[ignore = "needs tests/interop/checks/s3"]
async fn what_one_server_keeps_another_reads() {
    // Without these, the client would look for Amazon's hosts.
    let endpoint = std::env::var("AWS_ENDPOINT").unwrap();
    assert!(endpoint.starts_with("http://127.0.0.1:"), "{endpoint}");
    std::env::var("AWS_SECRET_ACCESS_KEY").unwrap();

    let home = tempfile::tempdir().unwrap();
    let start = async || {
        let service = service(*DOCUMENTS, handle)
            .store(format!("sqlite:{}/store.db", home.path().display()))
            .artifacts("s3://files/of/this/test")
            .authenticator(Names)
            .tenants(false);
        Server::start(*DOCUMENTS, service).await.with_token("owner")
    };
    let (first, second) = (start().await, start().await);

    // The largest takes several parts of a multipart upload.
    for content in [Vec::new(), b"abc".to_vec(), b"abcde".repeat(2_500_000)] {
        let uploaded = upload(&first, "a.txt", content.clone()).await;
        assert!(download(&second, &uploaded).await == Ok(content.clone()));
        let stranger = download(&second.with_token("other"), &uploaded).await;
        assert_eq!(stranger, Err("not_found".to_owned()));

        let shout = with_json(
            second.request("POST /shout"),
            &json!({"text": reference(&uploaded)}),
        );
        let task = answer(shout.header("idempotency-key", content.len())).await;
        let result = format!("GET /_ops/tasks/{}/result", text(&task.unwrap()["id"]));
        let result = eventually(async || answer(first.request(&result)).await.ok()).await;
        assert!(download(&first, &result["output"]).await == Ok(content.to_ascii_uppercase()));
    }
    let local = entries(home.path());
    assert!(
        local.iter().all(|it| it.starts_with("store.db")),
        "{local:?}"
    );
}
