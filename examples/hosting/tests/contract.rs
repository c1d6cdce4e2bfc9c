//! The contract test, with the caller, the files and the data that the examples need.

use hosting_api::runtime::testing::ContractTest;
use hosting_api::runtime::{Caller, CallerKind};
use serde_json::json;

fn photo() -> Vec<u8> {
    let mut file = Vec::new();
    let mut image = png::Encoder::new(&mut file, 4, 2);
    image.set_color(png::ColorType::Rgba);
    image
        .write_header()
        .unwrap()
        .write_image_data(&[255; 32])
        .unwrap();
    file
}

#[test]
fn the_service_keeps_its_contract() {
    let folder = tempfile::tempdir().unwrap();
    let service = hosting_server::service(format!("sqlite:{}/data.db", folder.path().display()));

    ContractTest::new(service)
        .caller(Caller::new("ada", CallerKind::Human))
        .file("artifact_photo", "image/png", photo())
        .file("artifact_resized", "image/png", photo())
        .file("artifact_logo", "image/png", photo())
        .file("artifact_bundle", "application/x-tar", b"bundle".to_vec())
        .before("projects.delete", async |set_up| {
            let project = set_up
                .call("projects.create", json!({"name": "old"}))
                .await?;
            set_up.input["project_id"] = project["id"].clone();
            Ok(())
        })
        .before("staff.suspend", async |set_up| {
            let project = set_up
                .call("projects.create", json!({"name": "spam"}))
                .await?;
            set_up.input["project_id"] = project["id"].clone();
            Ok(())
        })
        .run()
        .unwrap();
}
