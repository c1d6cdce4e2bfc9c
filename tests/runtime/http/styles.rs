//! The spellings of other APIs: each as OpenAPI's table has it, and a property over them all.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::state::shop::text;
use crate::support::{echo, outcome, untyped};
use crate::wire::record;

fn schemas() -> [Value; 3] {
    [
        json!({"type": "string"}),
        json!({"type": "array", "items": {"type": "string"}}),
        json!({"type": "object", "properties": {"x": {"type": "string"}, "y": {"type": "string"}}}),
    ]
}

/// A field's binding, and how `"5"`, `["a", "b"]` and `{"x": "1", "y": "2"}` travel.
fn table() -> Vec<(Value, [&'static str; 3])> {
    let query = |style| json!({"in": "query", "style": style});
    vec![
        (query("plain"), ["?v=5", "?v=a&v=b", "?x=1&y=2"]),
        (
            json!({"in": "query", "style": "plain", "explode": false}),
            ["?v=5", "?v=a,b", "?v=x,1,y,2"],
        ),
        (
            query("spaceDelimited"),
            ["?v=5", "?v=a%20b", "?v=x%201%20y%202"],
        ),
        (
            query("pipeDelimited"),
            ["?v=5", "?v=a%7Cb", "?v=x%7C1%7Cy%7C2"],
        ),
        (
            query("tabDelimited"),
            ["?v=5", "?v=a%09b", "?v=x%091%09y%092"],
        ),
        (
            query("deepObject"),
            ["?v=5", "?v%5B0%5D=a&v%5B1%5D=b", "?v%5Bx%5D=1&v%5By%5D=2"],
        ),
        (
            query("json"),
            [
                "?v=%225%22",
                "?v=%5B%22a%22%2C%22b%22%5D",
                "?v=%7B%22x%22%3A%221%22%2C%22y%22%3A%222%22%7D",
            ],
        ),
        (json!({"style": "plain"}), ["/5", "/a,b", "/x=1,y=2"]),
        (
            json!({"style": "plain", "explode": false}),
            ["/5", "/a,b", "/x,1,y,2"],
        ),
        (
            json!({"in": "header", "style": "plain"}),
            ["5", "a,b", "x=1,y=2"],
        ),
        (
            json!({"in": "cookie", "style": "plain", "explode": false}),
            ["v=5", "v=a,b", "v=x,1,y,2"],
        ),
    ]
}

fn records() -> String {
    let mut records = String::new();
    for (row, (field, _)) in table().into_iter().enumerate() {
        for (column, schema) in schemas().into_iter().enumerate() {
            let id = format!("r{row}c{column}");
            let tail = if field["in"].is_null() { "/{v}" } else { "" };
            let rest =
                json!({"method": "GET", "path": format!("/{id}{tail}"), "fields": {"v": field}});
            records += &record(&id, &json!({"v": schema}), &rest);
        }
    }
    records
}

#[tokio::test]
async fn each_style_is_written_as_its_table_says() {
    let server = echo(&records()).await;
    for (row, (_, forms)) in table().into_iter().enumerate() {
        for (column, value) in [json!("5"), json!(["a", "b"]), json!({"x": "1", "y": "2"})]
            .into_iter()
            .enumerate()
        {
            let (id, input) = (format!("r{row}c{column}"), json!({"v": value}));
            let sent = outcome(
                &server
                    .cli(&["--dry-run", "--input-json", &input.to_string(), &id])
                    .await,
            )
            .unwrap();
            let header = sent["headers"].get("v").or(sent["headers"].get("cookie"));
            let url = text(&sent["url"]);
            let form = header.map_or(url.split_once(&id).unwrap().1, |it| it.as_str().unwrap());
            assert_eq!(form, forms[column], "{id}");
            let answered = server.client().call(untyped(&id), &input, None).await;
            assert_eq!(answered.unwrap()["input"], input, "{id}");
        }
    }
}

#[tokio::test]
async fn a_styled_value_arrives_as_it_was_or_is_not_sent() {
    const PIECES: [&str; 20] = [
        "a", "5", "null", "true", "\"", "[", "]", "{}", ",", "|", " ", "\t", "=", "&", ";", "%2C",
        "+", "/", "é", ".",
    ];
    let (server, mut rng) = (echo(&records()).await, Rng::with_seed(16));
    let (client, mut carried) = (server.client(), 0);
    for _ in 0..1500 {
        let (row, column) = (rng.usize(..table().len()), rng.usize(..3));
        let mut text =
            || String::from_iter((0..rng.usize(..3)).map(|_| PIECES[rng.usize(..PIECES.len())]));
        let values = [
            json!(text()),
            json!([text(), text()]),
            json!({"x": text(), "y": text()}),
        ];
        let (id, input) = (format!("r{row}c{column}"), json!({"v": values[column]}));
        match client.call(untyped(&id), &input, None).await {
            Ok(answered) => {
                assert_eq!(answered["input"], input, "{id}");
                carried += 1;
            }
            Err(problem) => assert!(
                problem.to_string().contains("/v"),
                "{id} {input}: {problem}"
            ),
        }
    }
    assert!(carried > 1200, "only {carried} could travel");
}
