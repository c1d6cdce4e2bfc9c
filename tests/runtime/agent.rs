//! The agent example's limits, with a scripted model: a loopback server that says what it is told to.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::StatusCode;
use axum::routing::post;
use hosting_api::runtime::testing::TestService;
use hosting_api::runtime::{Account, Caller, CallerKind};
use serde_json::{Value, json};
use tidy_api::lists::{TIDY, TidyError, TidyInput};
use tidy_api::types::Quality;
use tidy_server::Model;

use crate::support::{listen, parse};

const LIST: &str = "pear\nApple\npear\nfig\n";

struct Tidied {
    /// The list, if the job succeeded.
    list: Option<String>,
    log: Vec<String>,
    spent: u64,
    requests: Vec<Value>,
}

/// Each turn of the `script` names the tools to call. `down` is a 503, `refused` a 401 and `garbled` no tool call. After the script the model only talks.
async fn tidy(script: &[&str], budget: i64, max_turns: i64) -> Tidied {
    let script = Arc::new(Mutex::new(VecDeque::from_iter(
        script.iter().map(ToString::to_string),
    )));
    let requests = Arc::<Mutex<Vec<Value>>>::default();
    let heard = Arc::clone(&requests);
    let scripted = async move |body: String| {
        heard.lock().unwrap().push(parse(&body));
        let call = |tool| json!({"id": "1", "type": "function", "function": {"name": format!("lines_{tool}"), "arguments": r#"{"file": "list"}"#}});
        let message = match script.lock().unwrap().pop_front() {
            Some(turn) if turn == "down" => return Err(StatusCode::SERVICE_UNAVAILABLE),
            Some(turn) if turn == "refused" => return Err(StatusCode::UNAUTHORIZED),
            Some(turn) if turn == "garbled" => {
                json!({"role": "assistant", "tool_calls": [{"id": 1}]})
            }
            Some(turn) => {
                json!({"role": "assistant", "tool_calls": Value::from_iter(turn.split(' ').map(call))})
            }
            None => json!({"role": "assistant", "content": "It is all done."}),
        };
        Ok(json!({"choices": [{"message": message}]}).to_string())
    };
    let url = listen(axum::Router::new().route("/chat/completions", post(scripted))).await;
    let service = tidy_server::service(Model {
        url,
        name: "scripted".into(),
        key: None,
    });
    let service = TestService::start(service.limits(|it| it.backoff = Duration::from_millis(10)))
        .await
        .unwrap();
    let ada = Caller::new("ada", CallerKind::Human);
    let (admin, account) = (service.worker().admin().unwrap(), Account::from(&ada));
    admin.add_credits(&account, 100, "k").await.unwrap();

    let input = TidyInput {
        list: service
            .upload(&ada, "fruit.txt", "text/plain", LIST)
            .await
            .unwrap(),
        request: "Tidy it.".into(),
        expect: vec![Quality::Sorted, Quality::Unique],
        budget: Some(budget),
        max_turns: Some(max_turns),
    };
    let (list, log, spent) = match service.call(&ada, TIDY, &input, None).await {
        Ok(output) => (
            Some(service.download(&ada, &output.list).await.unwrap()),
            output.log,
            output.spent,
        ),
        Err(TidyError::GaveUp(report)) => (None, report.log, report.spent),
        Err(other) => panic!("{other}"),
    };
    assert_eq!(
        admin.balance(&account).await.unwrap().unwrap().remaining,
        100 - spent as u64
    );
    let requests = std::mem::take(&mut *requests.lock().unwrap());
    Tidied {
        list: list.map(|it| String::from_utf8(it).unwrap()),
        log,
        spent: spent as u64,
        requests,
    }
}

#[tokio::test]
async fn the_model_sees_labels_and_allowed_tools_and_a_retry_repeats_no_turn() {
    let tidied = tidy(&["truncate sort", "down", "deduplicate"], 5, 8).await;
    assert_eq!(
        (tidied.list.as_deref(), tidied.spent),
        (Some("Apple\nfig\npear\n"), 2)
    );
    assert_eq!(
        tidied.log,
        [
            "lines_truncate: forbidden: This tool is not allowed.",
            "lines_sort: wrote 4 lines",
            "check: There are repeated lines.",
            "lines_deduplicate: wrote 3 lines",
            "check: passed",
        ]
    );
    let [first, failed, retried] = &tidied.requests[..] else {
        panic!("{:?}", tidied.requests)
    };
    assert_eq!(failed, retried);
    let tools = first["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["function"]["name"]);
    assert_eq!(
        Vec::from_iter(tools),
        ["lines_deduplicate", "lines_lowercase", "lines_sort"]
    );
    assert!(!retried.to_string().contains("pear"));
}

#[tokio::test]
async fn it_stops_at_its_budget() {
    let tidied = tidy(&["sort sort deduplicate", "deduplicate"], 2, 8).await;
    assert_eq!(
        (tidied.list, tidied.spent, tidied.requests.len()),
        (None, 2, 1)
    );
    assert_eq!(
        tidied.log[2],
        "lines_deduplicate: forbidden: The job's budget is spent."
    );
}

#[tokio::test]
async fn it_takes_no_models_word_and_stops_at_its_number_of_turns() {
    let tidied = tidy(&["garbled"], 5, 3).await;
    assert_eq!(
        (tidied.list, tidied.spent, tidied.requests.len()),
        (None, 0, 3)
    );
    assert_eq!(tidied.log, ["check: The lines are not sorted."; 3]);
}

#[tokio::test]
async fn a_job_whose_model_fails_for_good_reports_what_it_has_spent() {
    for script in [&["sort", "refused"][..], &["sort", "down", "down", "down"]] {
        let tidied = tidy(script, 5, 8).await;
        assert_eq!(
            (tidied.list, tidied.spent, tidied.requests.len()),
            (None, 1, script.len())
        );
        assert!(
            tidied.log[2].starts_with("model: The model did not answer: HTTP status"),
            "{:?}",
            tidied.log
        );
    }
}
