//! The example's image actions: a file goes in, and a file and a log come out.

use base64::prelude::{BASE64_STANDARD, Engine};
use hosting_api::images::{ResizeError, ResizeInput};
use hosting_api::runtime::ClientConfig;
use serde_json::{Value, json};

use super::{Site, download, reference, upload};
use crate::example::Example;
use crate::support::{answer, outcome, parse, with_json};

pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const BLUE: [u8; 4] = [0, 0, 255, 255];
const LOG: [&str; 3] = [
    "Read photo.png, 4x2.",
    "Resized it to 2x1.",
    "Wrote resized.png.",
];

pub fn png(width: u32, dots: &[[u8; 4]]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, dots.len() as u32 / width);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(dots.as_flattened()).unwrap();
    writer.finish().unwrap();
    file
}

pub fn photo() -> Vec<u8> {
    png(4, &[RED, RED, RED, BLUE].repeat(2))
}

fn resized() -> Vec<u8> {
    png(2, &[RED, [127, 0, 127, 255]])
}

#[tokio::test]
async fn over_rest() {
    let example = Example::start();
    let server = example.as_holder_of(&example.agent);
    let image = reference(&upload(&server, "photo.png", photo()).await);
    let request = server
        .request("POST /v1/images/resize")
        .header("idempotency-key", "1");
    let request = with_json(request, &json!({"image": image, "width": 2}));
    let response = request.send().await.unwrap();
    let receipt = response.headers()["receipt-id"].to_str().unwrap();
    let receipt = answer(server.request(&format!("GET /_ops/receipts/{receipt}")))
        .await
        .unwrap();
    assert_eq!(
        (&receipt["log"], &receipt["price"]),
        (&json!(LOG), &json!(2))
    );
    let picture = parse(&response.text().await.unwrap());
    assert_eq!(download(&server, &picture["image"]).await, Ok(resized()));
    let reviewer = example.as_holder_of(&example.person);
    assert_eq!(download(&reviewer, &picture["image"]).await, Ok(resized()));
}

#[tokio::test]
async fn over_mcp() {
    let example = Example::start();
    let server = example.as_holder_of(&example.agent);
    let image = reference(&upload(&server, "photo.png", photo()).await);
    let arguments = json!({"image": image, "width": 2, "idempotencyKey": "1"});
    let call = json!({"name": "resize_image", "arguments": arguments});
    let content = server.rpc("tools/call", call).await["result"]["content"].take();
    let receipt = parse(content[1]["text"].as_str().unwrap());
    let receipt = server.mcp("ops_receipts_get", json!({"id": receipt["receiptId"]}));
    assert_eq!(receipt.await.unwrap()["log"], json!(LOG));
    let read = server
        .rpc("resources/read", json!({"uri": content[2]["uri"]}))
        .await;
    let file = &read["result"]["contents"][0];
    assert_eq!(file["mimeType"], "image/png");
    assert_eq!(file["blob"], BASE64_STANDARD.encode(resized()));
}

#[test]
fn through_the_cli_where_a_repeat_is_a_replay() {
    let example = Example::start();
    let path = |name| example.data_file().with_file_name(name);
    let cli = |line: &str| example.cli(&example.agent, line);
    std::fs::write(path("photo.png"), photo()).unwrap();
    let line = "images resize --image @photo.png --width 2 --idempotency-key 1 --save-to out";
    let (first, again) = (cli(line), cli(line));
    assert_eq!(std::fs::read(path("out/resized.png")).unwrap(), resized());
    assert_eq!(outcome(&again), outcome(&first));
    let told: Vec<Value> = again.stderr.lines().map(parse).collect();
    assert_eq!(told[0]["replayed"], true);
    let receipt = cli(&format!(
        "ops receipts get {}",
        told[0]["receiptId"].as_str().unwrap()
    ));
    assert_eq!(outcome(&receipt).unwrap()["log"], json!(LOG));
    assert_eq!(outcome(&cli("ops budget")), Ok(json!({"remaining": 98})));

    std::fs::write(path("photo.png"), resized()).unwrap();
    assert_eq!(
        outcome(&cli(line)).unwrap_err()["code"],
        "idempotency_key_reused"
    );
}

#[tokio::test]
async fn the_typed_client_is_told_of_a_file_that_is_no_image() {
    let example = Example::start();
    let config = ClientConfig::new(&example.url).token(&example.agent);
    let client = hosting_api::Client::new(config).unwrap();
    let too_wide = png(4097, &[RED; 4097]);
    for (key, content) in [("1", &b"text"[..]), ("2", &photo()[..50]), ("3", &too_wide)] {
        let input = ResizeInput {
            image: client.upload("a.png", "image/png", content).await.unwrap(),
            width: 2,
            height: None,
            label: None,
        };
        let refused = client.images().resize(&input, key).await;
        assert_eq!(refused, Err(ResizeError::UnreadableImage));
    }
}

#[tokio::test]
async fn the_mock_takes_an_upload_or_an_example_s_file_and_gives_one() {
    let site = Site::start(hosting_api::DOCUMENTS, hosting_api::mock()).await;
    std::fs::write(site.path("photo.png"), photo()).unwrap();
    let (uploaded, out) = (format!("@{}", site.path("photo.png")), site.path("out"));
    let resize = async |image: &str, key: &str| {
        let line = ["images", "resize", "--image", image, "--width", "320"];
        let line = [&line[..], &["--idempotency-key", key, "--save-to", &out]].concat();
        outcome(&site.server.cli(&line).await)
    };
    let image = json!({"id": "artifact_resized", "label": "resized.png", "mediaType": "image/png"});
    assert_eq!(resize(&uploaded, "1").await.unwrap()["image"], image);
    assert_eq!(resize("artifact_photo", "2").await.unwrap()["image"], image);
    assert_eq!(super::entries(&out), ["resized-2.png", "resized.png"]);
    assert_eq!(
        resize("artifact_other", "3").await.unwrap_err()["code"],
        "not_found"
    );
}

#[tokio::test]
async fn a_program_in_code_mode_downloads_and_does_not_upload() {
    let example = Example::start();
    let server = example.as_holder_of(&example.agent);
    let file = upload(&server, "a.txt", "abc").await;
    let minted = server
        .rest("POST /_ops/code-mode/token", json!({"maxCalls": 5}))
        .await;
    let program = server.with_token(minted.unwrap()["token"].as_str().unwrap());
    assert_eq!(download(&program, &file).await.unwrap(), b"abc");
    let refused = program.client().upload("b.txt", "text/plain", "abc").await;
    assert_eq!(refused.unwrap_err().code(), "forbidden");
}

#[tokio::test]
async fn a_plan_chains_the_two_actions() {
    let example = Example::start();
    let server = example.as_holder_of(&example.agent);
    let mut draft = include_str!("../../../examples/hosting/plans/thumbnail.yaml").to_owned();
    for (name, content) in [("PHOTO", png(1, &[RED])), ("LOGO", png(1, &[BLUE]))] {
        let file = upload(&server, name, content).await;
        draft = draft.replace(name, file["id"].as_str().unwrap());
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("plan.yaml");
    std::fs::write(&file, draft).unwrap();
    let plan = server
        .cli(&["ops", "plans", "prepare", file.to_str().unwrap()])
        .await;
    let plan = outcome(&plan).unwrap();
    assert_eq!(plan["price"], 5);
    let (id, digest) = (
        plan["id"].as_str().unwrap(),
        plan["digest"].as_str().unwrap(),
    );
    let line = format!("ops plans apply {id} --digest {digest} --idempotency-key 1 --wait");
    let plan = outcome(&server.cli(&Vec::from_iter(line.split(' '))).await).unwrap();
    let mut dots = vec![RED; 320 * 320];
    dots[8] = BLUE;
    let made = download(&server, &plan["nodes"][1]["output"]["image"]).await;
    assert!(made == Ok(png(320, &dots)));
}
