//! `llms.txt`: its form, its links and its route.

use serde_json::{Value, json};

use super::read;
use crate::example::Example;
use crate::support::{self, OPEN, Server, compile, parse};

/// The URL of each link, from a file that has exactly the parts that llmstxt.org gives it.
fn links(text: &str) -> Vec<&str> {
    let mut sections = text.split("\n## ");
    let mut head = sections
        .next()
        .unwrap()
        .lines()
        .filter(|line| !line.is_empty());
    assert!(head.next().unwrap().starts_with("# "), "{text}");
    assert!(head.next().unwrap().starts_with("> "), "{text}");
    assert!(head.all(|line| !line.starts_with(['#', '>'])), "{text}");
    let items = sections.flat_map(|section| section.lines().skip(2));
    let urls = items.map(|item| {
        let link = item.strip_prefix("- [").and_then(|it| it.split_once("): "));
        link.expect(item).0.split_once("](").expect(item).1
    });
    urls.collect()
}

#[tokio::test]
async fn the_example_serves_its_index_and_every_link_leads_somewhere() {
    let example = Example::start();
    let served = example.as_holder_of("none").request("GET /llms.txt");
    let served = served.send().await.unwrap();
    assert_eq!(
        served.headers()["content-type"],
        "text/plain; charset=utf-8"
    );
    let text = served.text().await.unwrap();
    assert_eq!(text, include_str!("../../../generated/llms.txt"));

    let contract = parse(hosting_api::DOCUMENTS.public.unwrap().contract);
    assert_eq!(
        links(&text).len(),
        contract["operations"].as_array().unwrap().len() + 1
    );
    let agent = example.as_holder_of(&example.agent);
    for link in links(&text) {
        agent
            .rest(&format!("GET /{link}"), Value::Null)
            .await
            .expect(link);
    }
    let posted = agent.rest("POST /llms.txt", Value::Null).await;
    assert_eq!(posted.unwrap_err()["code"], "method_not_allowed");
}

#[test]
fn a_users_text_stays_text() {
    let prose = "# Head <b>bold</b> [a](https://a.example)\n## Section\n- [b](c): {{ d }} #";
    let settings = json!({
        "name": "fixture", "auth": "none", "emit": ["llms-txt"], "title": prose, "description": prose,
    });
    let text = compile(&settings.to_string(), &read("add", prose))
        .llms_txt
        .unwrap();
    let operations =
        ["add", "ops.describe", "ops.list", "ops.me"].map(|id| format!("_ops/operations/{id}"));
    assert_eq!(links(text)[1..], operations);
    let escaped = r"\# Head \<b\>bold\</b\> \[a\](https\://a.example)";
    assert_eq!(text.matches(escaped).count(), 3, "{text}");
    assert!(
        text.lines().next().unwrap().ends_with(r"{{ d }} \#"),
        "{text}"
    );
}

#[tokio::test]
async fn the_index_is_served_only_if_asked_for_and_takes_no_path_from_an_operation() {
    let get = async |settings: &str, records: &str| {
        let documents = compile(settings, records);
        let service = support::service(documents, async |_, input| Ok(input));
        let server = Server::start(documents, service).await;
        let response = server.request("GET /llms.txt").send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    };
    let emitting = format!("{OPEN}emit: [llms-txt]\n");
    assert_eq!(get(OPEN, &read("add", "Adds.")).await.0, 404);
    assert!(
        get(&emitting, &read("add", "Adds."))
            .await
            .1
            .starts_with("# ")
    );
    let any_name = r#"
id: file
effect: read
inputSchema: {type: object, required: [name], properties: {name: string}}
outputSchema: {type: object}
bindings: {rest: "GET /{name}"}
"#;
    assert_eq!(get(&emitting, any_name).await.1, r#"{"name":"llms.txt"}"#);
}
