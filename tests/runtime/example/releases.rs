//! The example's upload, download and stream with the typed client, and its webhook's guard.

use futures_util::StreamExt;
use hosting_api::releases::{DownloadInput, UploadInput};
use hosting_api::runtime::Artifact;
use hosting_api::services::WatchInput;
use hosting_api::types::Status;
use serde_json::json;

use super::{client, with_service};
use crate::state::shop::code;

#[tokio::test]
async fn a_release_goes_up_and_comes_down_and_its_service_is_watched() {
    let (example, service_id) = with_service().await;
    let (agent, bytes) = (client(&example, &example.agent), Vec::from_iter(0..=255));
    let input = UploadInput {
        service_id: service_id.clone(),
        bundle: Artifact::from_bytes("site.tar", "application/x-tar", bytes.clone()),
        note: None,
    };
    let release = agent.releases().upload(&input, Some("k")).await.unwrap();
    assert_eq!(
        agent.releases().upload(&input, Some("k")).await.unwrap(),
        release
    );

    let input = DownloadInput {
        service_id: service_id.clone(),
    };
    let (file, mut content) = (agent.releases().download(&input).await.unwrap(), Vec::new());
    agent.download(&file, &mut content).await.unwrap();
    assert_eq!(
        (&*file.label, file.sha256, content),
        ("site.tar", release.sha256, bytes)
    );

    let sightings = agent
        .services()
        .watch(&WatchInput { service_id })
        .await
        .unwrap();
    let statuses: Vec<_> = sightings.map(|it| it.unwrap().status).collect().await;
    assert_eq!(statuses, [Status::Active]);

    let unsigned = json!({"project_id": "p1", "credits": 5});
    let server = example.as_holder_of(&example.agent);
    assert_eq!(
        code(server.rest("POST /v1/webhooks/payments", unsigned).await),
        "forbidden"
    );
}
