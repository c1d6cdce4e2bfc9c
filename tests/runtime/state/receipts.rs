//! Each accountable run leaves a receipt that verifies offline.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ed25519_dalek::{Signature, VerifyingKey};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::shop::{Shop, mode, text};

fn hash(text: &str) -> String {
    let hex = Sha256::digest(text)
        .into_iter()
        .map(|byte| format!("{byte:02x}"));
    format!("sha256:{}", hex.collect::<Vec<_>>().concat())
}

#[tokio::test]
async fn a_receipt_verifies_offline_and_no_changed_one_does() {
    let mut shop = Shop::open().await;
    let ada = shop.agent();
    let input = json!({"card": {"pin": "1234"}, "amount": 9_007_199_254_740_993_u64});
    let task = ada.start("build", "k", input).await;
    let id = text(&ada.result(&task).await["receiptId"]);
    shop.restart().await;
    let ada = shop.moved(&ada);
    let receipt = ada.ops(&format!("GET receipts/{id}")).await.unwrap();
    let input = r#"{"amount":9007199254740993,"card":{"pin":"(hidden)"},"currency":"EUR"}"#;
    let expected = json!({
        "id": id, "service": "fixture", "operation": "build", "caller": "ada",
        "callerKind": "agent", "taskId": task, "outcome": "succeeded",
        "inputHash": hash(input), "answerHash": hash(r#"{"run":1}"#), "price": 10,
        "log": ["charged the card"], "providerReference": "order-7",
        "requestId": receipt["requestId"],
        "time": receipt["time"], "keyId": receipt["keyId"], "signature": receipt["signature"],
    });
    assert_eq!(receipt, expected);

    let keys = shop
        .server
        .rest("GET /_ops/keys", Value::Null)
        .await
        .unwrap();
    assert_eq!(keys["keys"][0]["kid"], receipt["keyId"]);
    let bytes = |value: &Value| URL_SAFE_NO_PAD.decode(text(value)).unwrap();
    let key = VerifyingKey::from_bytes(&bytes(&keys["keys"][0]["x"]).try_into().unwrap());
    let mut signed = receipt.clone();
    let signature = signed.as_object_mut().unwrap().remove("signature").unwrap();
    signed.sort_all_objects();
    let signature = Signature::from_slice(&bytes(&signature)).unwrap();
    key.unwrap()
        .verify_strict(signed.to_string().as_bytes(), &signature)
        .unwrap();

    let is_valid = async |receipt: &Value| {
        let verdict = ada
            .server
            .mcp("ops_receipts_verify", json!({"receipt": receipt}))
            .await;
        verdict.unwrap()["valid"] == true
    };
    assert!(is_valid(&receipt).await);
    let members = receipt.as_object().unwrap().keys().map(String::as_str);
    for member in members.chain(["approver"]) {
        let mut changed = receipt.clone();
        changed[member] = json!("other");
        assert!(!is_valid(&changed).await, "{member}");
    }
}

#[tokio::test]
async fn a_declared_error_has_a_receipt_and_a_refusal_has_none() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    let receipt_of = async |operation, input: Value| {
        let response = ada
            .request(operation, &input.to_string(), input)
            .send()
            .await
            .unwrap();
        Some(
            response
                .headers()
                .get("receipt-id")?
                .to_str()
                .unwrap()
                .to_owned(),
        )
    };
    let id = receipt_of("pay", mode("declined")).await.unwrap();
    let receipt = ada.ops(&format!("GET receipts/{id}")).await.unwrap();
    assert_eq!(
        (&receipt["outcome"], &receipt["price"]),
        (&json!("failed"), &json!(0))
    );

    assert_eq!(receipt_of("pay", mode("busy")).await, None);
    assert_eq!(receipt_of("pay", json!({"amount": "x"})).await, None);
    assert_eq!(receipt_of("buy", json!({})).await, None);
    let issued = shop
        .program
        .backend
        .texts("SELECT id FROM opgen_receipts")
        .await;
    assert_eq!(issued, [id]);
}
