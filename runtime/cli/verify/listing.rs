//! Every tool of a running server, whether it lists them or offers discovery in their place.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::cli::rpc::rpc;
use crate::contract::problem::Kind;
use crate::tools::{DESCRIBE, MOST_RESULTS, SEARCH};
use crate::{Client, Problem};

pub(crate) type Named = BTreeMap<String, Value>;

pub(super) fn tools(list: &Value) -> Named {
    let tools = list["tools"].as_array().into_iter().flatten();
    let named = tools.filter_map(|tool| Some((tool["name"].as_str()?.to_owned(), tool.clone())));
    named.collect()
}

pub(super) async fn served(client: &Client) -> Result<Named, Problem> {
    let listed = match rpc(client, "tools/list", json!({})).await {
        Err(problem) if problem.kind() == Some(Kind::NotFound) => Named::new(),
        other => tools(&other?),
    };
    if !listed.contains_key(SEARCH) {
        return Ok(listed);
    }
    let mut found = Named::new();
    loop {
        let offset = found.len();
        let page = json!({"offset": offset, "limit": MOST_RESULTS});
        for name in tools(&call(client, SEARCH, page).await?).into_keys() {
            let tool = call(client, DESCRIBE, json!({"name": name})).await?;
            found.insert(name, tool);
        }
        if found.len() == offset {
            return Ok(found);
        }
    }
}

async fn call(client: &Client, tool: &str, arguments: Value) -> Result<Value, Problem> {
    let call = json!({"name": tool, "arguments": arguments});
    let mut result = rpc(client, "tools/call", call).await?;
    match result.get_mut("structuredContent") {
        Some(content) => Ok(content.take()),
        None => Err(Problem::internal(format!("`{tool}` gave no answer")).with_data(result)),
    }
}
