//! The size of the discovery listing and the search's hits, on a tool list from elsewhere.

use hosting_api::runtime::generated::Documents;
use serde_json::{Value, json};

use super::names;
use crate::support::{self, Server};

#[tokio::test]
#[ignore = "needs a tool list: run benches/discovery/measure"]
async fn on_a_tool_list() {
    let given = |name| std::env::var(name).expect("run benches/discovery/measure");
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().to_str().unwrap();
    for command in [&["import", &given("OPGEN_TOOLS")][..], &["build"]] {
        crate::support::opgen(root.as_ref(), command);
    }
    let read = |name| {
        &*std::fs::read_to_string(format!("{root}/generated/{name}"))
            .unwrap()
            .leak()
    };
    let documents = Documents {
        contract: read("contract.json"),
        tools: read("mcp.json"),
        openapi: read("openapi.json"),
        ..hosting_api::DOCUMENTS
    };
    let serve = async |discovery| {
        let service = support::service(documents, async |_, _| Ok(Value::Null));
        let service = service.store(format!("sqlite:{root}/store.db"));
        let server = Server::start(documents, service.mcp_discovery(discovery)).await;
        let listed = server.rpc("tools/list", json!({})).await["result"].take();
        (server, names(&listed), listed.to_string().len())
    };
    let ((_, tools, full), (server, _, small)) = (serve(false).await, serve(true).await);
    let share = 100.0 * small as f64 / full as f64;
    println!(
        "{} tools: {full} bytes listed, {small} with discovery ({share:.2}%)",
        tools.len()
    );

    for file in given("OPGEN_PHRASES").lines() {
        let text = std::fs::read_to_string(file).unwrap();
        let lines = text
            .lines()
            .filter(|line| !line.starts_with('#') && !line.is_empty());
        let mut ranks = Vec::new();
        for (tool, phrase) in lines.map(|line| line.split_once('\t').expect(line)) {
            assert!(tools.contains(&tool.to_owned()), "the list has no `{tool}`");
            let found = server
                .mcp("ops_search", json!({"query": phrase, "limit": 5}))
                .await;
            let found = names(&found.unwrap());
            let rank = found.iter().position(|name| name == tool);
            if rank.is_none() {
                println!("  missed {tool}: {phrase:?} gave {}", found.join(", "));
            }
            ranks.push(rank);
        }
        let within = |most| ranks.iter().flatten().filter(|rank| **rank < most).count();
        let (all, five, first) = (ranks.len(), within(5), within(1));
        println!("{file}: of {all} phrases, {five} in the first five and {first} first");
    }
}
