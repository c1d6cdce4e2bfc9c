//! The same calls give the same JSON over REST, over MCP and through the CLI.

use serde_json::{Value, json};

use super::Example;
use crate::support::{answer, outcome, with_json};

/// One call, as each interface spells it.
struct Call {
    rest: (&'static str, Value),
    mcp: (&'static str, Value),
    cli: &'static str,
    key: Option<&'static str>,
    /// The output, or the problem's code.
    gives: Result<Value, &'static str>,
}

fn shop(description: Option<&str>) -> Result<Value, &'static str> {
    let mut project = json!({"id": "p1", "name": "shop", "region": "us-east", "budget": 200});
    if let Some(description) = description {
        project["description"] = description.into();
    }
    Ok(project)
}

fn calls() -> Vec<Call> {
    let create = |input: Value, cli, key, gives| Call {
        rest: ("POST /v1/projects", input.clone()),
        mcp: ("create_project", input),
        cli,
        key,
        gives,
    };
    let update = |body: Value, cli, gives| {
        let mut arguments = body.clone();
        arguments["project_id"] = "p1".into();
        let (rest, mcp) = (
            ("PATCH /v1/projects/p1", body),
            ("update_project", arguments),
        );
        Call {
            rest,
            mcp,
            cli,
            key: None,
            gives,
        }
    };
    let plain = |line, tool, arguments, cli, gives| Call {
        rest: (line, Value::Null),
        mcp: (tool, arguments),
        cli,
        key: None,
        gives,
    };
    let named = || json!({"name": "shop"});
    let first = || json!({"project_id": "p1"});
    vec![
        create(
            json!({"name": "shop", "description": "Hats"}),
            "projects create shop --description Hats",
            Some("a"),
            shop(Some("Hats")),
        ),
        create(
            named(),
            "projects create shop",
            Some("b"),
            Err("name_taken"),
        ),
        create(
            named(),
            "projects create shop",
            Some("a"),
            Err("idempotency_key_reused"),
        ),
        create(
            named(),
            "projects create shop",
            None,
            Err("idempotency_key_required"),
        ),
        create(
            json!({"region": "moon", "budget": -1}),
            "projects create --region moon --budget -1",
            Some("c"),
            Err("invalid_input"),
        ),
        update(
            named(),
            "projects update p1 --name shop",
            shop(Some("Hats")),
        ),
        update(
            json!({"description": "null"}),
            "projects update p1 --description null",
            shop(Some("null")),
        ),
        update(
            json!({"description": null}),
            "projects update p1 --null description",
            shop(None),
        ),
        update(
            json!({"name": null}),
            "projects update p1 --null name",
            Err("invalid_input"),
        ),
        plain(
            "GET /v1/domains?query=shop&endings=dev",
            "search_domains",
            json!({"query": "shop", "endings": ["dev"]}),
            "domains search shop --endings dev",
            Ok(json!({"domains": [{"name": "shop.dev", "available": true, "price": 14}]})),
        ),
        plain(
            "GET /v1/projects?limit=many",
            "list_projects",
            json!({"limit": "many"}),
            "projects list --limit many",
            Err("invalid_input"),
        ),
        plain(
            "DELETE /v1/projects/p1",
            "delete_project",
            first(),
            "projects delete p1",
            Ok(Value::Null),
        ),
        plain(
            "GET /v1/projects/p1",
            "get_project",
            first(),
            "projects get p1",
            Err("not_found"),
        ),
    ]
}

/// Each interface has a server of its own, so that no answer is a replay of another's.
#[tokio::test]
async fn every_interface_gives_equal_json() {
    let [for_rest, for_mcp, for_cli] = std::array::from_fn(|_| Example::start());
    let rest = for_rest.as_holder_of(&for_rest.agent);
    let mcp = for_mcp.as_holder_of(&for_mcp.agent);
    for call in calls() {
        let ((line, body), (tool, mut arguments)) = (call.rest, call.mcp);
        let (mut request, mut command) = (rest.request(line), call.cli.to_owned());
        if !body.is_null() {
            request = with_json(request, &body);
        }
        if let Some(key) = call.key {
            request = request.header("idempotency-key", key);
            arguments["idempotencyKey"] = key.into();
            command += &format!(" --idempotency-key {key}");
        }
        let over_rest = answer(request).await;
        assert_eq!(mcp.mcp(tool, arguments).await, over_rest, "{command}");
        assert_eq!(
            outcome(&for_cli.cli(&for_cli.agent, &command)),
            over_rest,
            "{command}"
        );
        let given = over_rest.map_err(|problem| problem["code"].clone());
        assert_eq!(given, call.gives.map_err(Value::from), "{command}");
    }
}
