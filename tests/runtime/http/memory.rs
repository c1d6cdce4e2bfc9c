//! The server's peak memory under a large multipart upload, and an endless stream to a slow reader.
#![cfg(target_os = "linux")]

use std::time::Duration;

use hosting_api::releases::{DownloadInput, UploadInput};
use hosting_api::runtime::Artifact;

use super::DOCUMENTS;
use crate::example::{client, with_service};
use crate::files::memory::{GIB, assert_small};
use crate::server::process::Program;
use crate::state::customer::Customer;

#[tokio::test]
#[ignore = "moves 1 GiB each way"]
async fn a_gibibyte_in_a_multipart_body_takes_under_100_mebibytes() {
    let (example, service_id) = with_service().await;
    let path = example.data_file().with_file_name("large");
    std::fs::File::create(&path).unwrap().set_len(GIB).unwrap();
    let agent = client(&example, &example.agent);
    let releases = agent.releases();
    let input = UploadInput {
        service_id: service_id.clone(),
        bundle: Artifact::from_path(&path),
        note: None,
    };
    let release = releases.upload(&input, None).await.unwrap();
    assert_small(example.id(), "multipart upload");
    let file = releases
        .download(&DownloadInput { service_id })
        .await
        .unwrap();
    assert_eq!((file.bytes, file.sha256), (GIB, release.sha256));
    assert_small(example.id(), "and its download");
    assert_small(std::process::id(), "the client");
}

#[tokio::test]
#[ignore = "reads for half a minute"]
async fn an_endless_stream_to_a_slow_reader_takes_under_100_mebibytes() {
    let program = Program::new(*DOCUMENTS);
    let process = program.start(program.serve("").env(super::IS_DEPOT, "1"));
    let flags = "--name ada --kind agent --scope depot";
    let ada = Customer::new(&program, &process.server().await, flags);
    let mut response = ada.server.request("GET /flow").send().await.unwrap();
    for _ in 0..300 {
        response.chunk().await.unwrap().unwrap();
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    assert_small(process.child.id(), "endless stream");
}
