//! `@FILE` and `--save-to`.

use std::fs;

use serde_json::json;

use super::{Site, entries};
use crate::support::outcome;

#[tokio::test]
async fn a_label_steers_no_path_and_overwrites_no_file() {
    let site = Site::fixture(|it| it).await;
    let (out, outside) = (site.path("deep/out"), site.path("outside"));
    fs::create_dir_all(&out).unwrap();
    fs::write(format!("{out}/mine.txt"), "mine").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, format!("{out}/link")).unwrap();
    #[cfg(not(unix))]
    fs::create_dir(format!("{out}/link")).unwrap();
    let (long, cut) = ("é".repeat(250) + ".png", "é".repeat(100) + ".png");
    let cases = [
        ("../up.txt", "up.txt"),
        (&outside, "outside"),
        ("..\\back.txt", "back.txt"),
        ("C:drive", "C_drive"),
        ("..", "file"),
        ("a/", "file-2"),
        (".profile", "profile"),
        ("-rf", "rf"),
        ("nul.txt", "_nul.txt"),
        ("mine.txt", "mine-2.txt"),
        ("link", "link-2"),
        (&long, &cut),
    ];
    let input = json!({"labels": cases.map(|(label, _)| label)}).to_string();
    let ran = site
        .server
        .cli(&["make", "--input-json", &input, "--save-to", &out])
        .await;
    assert_eq!(
        (ran.status, ran.stderr.lines().count()),
        (0, cases.len()),
        "{ran:?}"
    );
    for (label, name) in cases {
        assert_eq!(fs::read_to_string(format!("{out}/{name}")).unwrap(), label);
    }
    assert_eq!(entries(&out).len(), cases.len() + 2);
    assert_eq!(entries(site.path("deep")), ["out"]);
    assert!(!fs::exists(outside).unwrap());
    assert_eq!(
        fs::read_to_string(format!("{out}/mine.txt")).unwrap(),
        "mine"
    );
}

#[tokio::test]
async fn only_a_typed_artifact_field_uploads() {
    let site = Site::fixture(|it| it).await;
    let cli = async |arguments: &[&str]| outcome(&site.server.cli(arguments).await);
    fs::write(site.path("a.txt"), "abc").unwrap();
    let file = format!("@{}", site.path("a.txt"));
    let as_data = json!({"one": file}).to_string();
    let missing = format!("@{}", site.path("missing"));
    let folder = format!("@{}", site.path(""));
    for arguments in [
        &["echo", "--input-json", &as_data][..],
        &["echo", "--one", &missing],
        &["echo", "--one", &folder],
        &["echo", "--one", &file, "--save-to", &file[1..]],
        &[
            "shout",
            "--text",
            &file,
            "--idempotency-key",
            "1",
            "--save-to",
            &folder[1..],
        ],
    ] {
        assert_eq!(cli(arguments).await.unwrap_err()["code"], "invalid_input");
    }
    cli(&["echo", "--one", &file, "--dry-run"]).await.unwrap();
    assert_eq!(site.blobs(), 0);

    let tree = json!({"below": [{"file": file}]}).to_string();
    let echoed = cli(&["echo", "--many", &file, "--tree", &tree, "--note", &file]).await;
    let echoed = echoed.unwrap();
    let artifact = &echoed["many"][0];
    assert_eq!(
        (&artifact["label"], &artifact["mediaType"]),
        (&json!("a.txt"), &json!("text/plain"))
    );
    assert_eq!(echoed["tree"]["below"][0]["file"], *artifact);
    assert_eq!(echoed["note"], file);
    let by_id = cli(&["echo", "--one", artifact["id"].as_str().unwrap()]).await;
    assert_eq!(by_id.unwrap()["one"], *artifact);
}

#[tokio::test]
async fn a_task_s_file_is_saved_when_it_ends_or_later() {
    let site = Site::fixture(|it| it).await;
    let cli = async |arguments: &[&str]| outcome(&site.server.cli(arguments).await).unwrap();
    fs::write(site.path("a.txt"), "abc").unwrap();
    let (file, out) = (format!("@{}", site.path("a.txt")), site.path("out"));
    let shout = ["shout", "--text", &file, "--idempotency-key", "1"];
    let task = cli(&shout).await;
    cli(&[&shout[..], &["--wait", "--save-to", &out]].concat()).await;
    cli(&[
        "ops",
        "tasks",
        "result",
        task["id"].as_str().unwrap(),
        "--save-to",
        &out,
    ])
    .await;
    for name in ["loud.txt", "loud-2.txt"] {
        assert_eq!(fs::read_to_string(format!("{out}/{name}")).unwrap(), "ABC");
    }
}
