//! What is particular to SQLite: its file.

use serde_json::json;
use sqlx::Executor;

use super::shop::{Shop, code, eventually};

#[tokio::test]
async fn a_full_store_is_unavailable_until_there_is_room() {
    let shop = Shop::on_sqlite(|limits| limits.max_store = 512 * 1024).await;
    let ada = shop.customer("--name ada --kind agent --budget 1000");
    let mut other = shop.program.backend.connect().await;
    other
        .execute("CREATE TABLE ballast AS SELECT zeroblob(600000)")
        .await
        .unwrap();
    // The pages that it has still take a few rows.
    let mut accepted = 0;
    let pay = async |key: usize| ada.call("pay", &format!("{key:0200}"), json!({})).await;
    while code(pay(accepted).await) != "unavailable" {
        accepted += 1;
        assert!(accepted < 90, "the store never filled up");
    }
    assert_eq!(shop.runs(), accepted);

    other.execute("DROP TABLE ballast").await.unwrap();
    for key in 0..=accepted {
        let answer = eventually(async || pay(key).await.ok()).await;
        assert_eq!(answer, json!({"run": key + 1}));
    }
    // This one fails in the midst of its transaction.
    let huge = json!({"currency": "x".repeat(1 << 20)});
    assert_eq!(code(ada.call("build", "huge", huge).await), "unavailable");
    let task = ada.start("build", "huge", json!({})).await;
    assert_eq!(ada.result(&task).await["output"]["run"], accepted + 2);
    assert_eq!(ada.remaining().await, 1000 - 10 * (accepted + 2));
}

#[cfg(unix)]
#[tokio::test]
async fn a_store_is_private_to_its_owner() {
    use std::os::unix::fs::PermissionsExt;
    let mut shop = Shop::on_sqlite(|_| {}).await;
    let files =
        ["store.db", "store.db-wal", "store.db-shm"].map(|it| shop.program.folder().join(it));
    let modes = || {
        files
            .each_ref()
            .map(|it| it.metadata().unwrap().permissions().mode() & 0o777)
    };
    assert_eq!(modes(), [0o600; 3]);
    std::fs::set_permissions(&files[0], PermissionsExt::from_mode(0o644)).unwrap();
    shop.restart().await;
    assert_eq!(modes(), [0o600; 3]);
}

#[tokio::test]
async fn any_file_name_serves_and_what_is_no_store_is_refused_with_the_reason() {
    let shop = Shop::on_sqlite(|_| {}).await;
    let folder = shop.program.folder();
    let at = |name: &str| format!("sqlite:{}", folder.join(name).display());
    let start = |store: String| shop.service(shop.server.documents).store(store).start();
    assert!(start(at("new 100%#.db")).await.is_ok());
    assert!(folder.join("new 100%#.db").exists());

    let notes = "These are notes.\n".repeat(100);
    std::fs::write(folder.join("notes.txt"), &notes).unwrap();
    for (store, reason) in [
        (at("notes.txt"), "not a database"),
        (at("no/a.db"), "folder does not exist"),
        ("sqlite::memory:".to_owned(), "must name a file"),
        ("shop.db".to_owned(), "sqlite:PATH"),
    ] {
        let refused = start(store).await.err().unwrap().to_string();
        assert!(refused.contains(reason), "{refused}");
    }
    assert_eq!(
        std::fs::read_to_string(folder.join("notes.txt")).unwrap(),
        notes
    );
}
