//! Reads the result of MCP's `tools/list`.

use heck::ToKebabCase;
use serde_json::{Value, json};

use super::draft::{Draft, Members, Record, takes_key};
use super::names::{self, Taken};
use super::part::Part;
use super::schema::{Dialect, Schemas};
use super::{Notes, Selection};
use crate::diagnostic::quote;
use crate::model::names::{KEY_ARGUMENT, OUTPUT_KEY, POLICY_KEY};
use crate::model::resolve::conjuncts;

const READ: [&str; 7] = [
    "name",
    "title",
    "description",
    "inputSchema",
    "outputSchema",
    "annotations",
    "_meta",
];

struct Reader<'a> {
    schemas: Schemas<'a>,
    ids: Taken,
    tools: Taken,
    commands: Taken,
}

pub fn read(tools: &Part, selection: &Selection, notes: &mut Notes) -> Draft {
    let mut reader = Reader {
        schemas: Schemas::new(Dialect::Plain),
        ids: Taken::default(),
        tools: Taken::default(),
        commands: Taken::default(),
    };
    let mut operations = Vec::new();
    let is_valid = |tool: &Part| {
        tool.text("name")
            .is_some_and(|name| names::tool(&name) == name)
    };
    // A name that must be mended may not take that of another tool.
    let (valid, others): (Vec<_>, Vec<_>) = tools.items().partition(is_valid);
    for tool in valid.iter().chain(&others) {
        let own_id = tool.value["_meta"][POLICY_KEY]["operation"].as_str();
        match tool.text("name") {
            // The build adds the built-in tools again.
            _ if own_id.is_some_and(|id| id.starts_with("ops.")) => {}
            Some(name) if !selection.wants(&[], "", &name) => {}
            Some(name) => operations.push(reader.tool(&name, tool, notes)),
            None => notes.skip(&tool.at, "the tool has no name"),
        }
    }
    Draft {
        routes: Vec::new(),
        settings: Members::from_iter([("name".to_owned(), "my-service".into())]),
        types: reader.schemas.finish(notes),
        errors: Default::default(),
        operations,
        own: false,
        is_partial: selection.is_partial(),
    }
}

impl<'a> Reader<'a> {
    fn tool(&mut self, written: &str, tool: &Part<'a>, notes: &mut Notes) -> Record {
        let name = self.tools.claim(&names::tool(written), "_");
        if name != written {
            let what = format!(
                "the name is repeated or can't be a tool's, so it is {}",
                quote(&name)
            );
            notes.change(&tool.get("name").at, what);
        }
        let (hints, stated) = (tool.get("annotations"), &tool.value["_meta"][POLICY_KEY]);
        let word = names::word(&name, "tool");
        let id = stated["operation"].as_str().map(str::to_owned);
        let id = id.unwrap_or_else(|| format!("tools.{word}"));

        let mut record = Record::new(written, &tool.at);
        record.set("id", self.ids.claim(&id, "_"));
        record.set_some("title", tool.text("title").or(hints.text("title")));
        record.set_some("description", tool.text("description"));
        let reads = hints.flag("readOnlyHint") == Some(true);
        record.decide(reads, stated);
        record.keep(stated, true, &["operation", "wrapped", "taskWrapped"]);
        for (hint, key, usual) in [
            ("destructiveHint", "destructive", !reads),
            ("openWorldHint", "openWorld", true),
        ] {
            record.set_some(key, hints.flag(hint).filter(|hint| *hint != usual));
        }
        if !reads && hints.flag("idempotentHint") == Some(true) && stated.is_null() {
            let what = "the hint is left out: only `idempotency: required`, with its key, sets it";
            notes.change(&hints.get("idempotentHint").at, what);
        }
        record.set("inputSchema", self.input(tool, stated, notes));
        record.set("outputSchema", self.output(tool, stated, notes));
        let command = names::unreserved(word).to_kebab_case();
        let command = self.commands.claim(&command, "-");
        let bindings = json!({"rest": format!("POST /tools/{name}"), "mcp": name, "cli": command});
        record.set("bindings", bindings);
        tool.leave_rest(&READ, notes);
        tool.get("_meta")
            .leave_rest(&[POLICY_KEY, OUTPUT_KEY], notes);
        record
    }

    fn input(&mut self, tool: &Part<'a>, stated: &Value, notes: &mut Notes) -> Value {
        let mut input = self.schemas.read(&tool.get("inputSchema"), notes);
        let parts = conjuncts(&input, &self.schemas.types.definitions);
        let limits = ["additionalProperties", "unevaluatedProperties"];
        let says = |part: &&Value| limits.iter().any(|keyword| part.get(keyword).is_some());
        // A record's input is closed unless it says otherwise, and a tool's is open.
        if input.is_object() && !parts.iter().any(says) {
            input["additionalProperties"] = true.into();
        }
        if takes_key(stated) {
            if let Some(Value::Object(fields)) = input.get_mut("properties") {
                fields.shift_remove(KEY_ARGUMENT);
            }
            if let Some(Value::Array(required)) = input.get_mut("required") {
                required.retain(|name| name != KEY_ARGUMENT);
            }
        }
        input
    }

    fn output(&mut self, tool: &Part<'a>, stated: &Value, notes: &mut Notes) -> Value {
        // A durable tool describes its task, and says nothing of the task's result.
        if stated["task"] == "durable" {
            return json!({});
        }
        let of_gateway = Some(tool.get("_meta").get(OUTPUT_KEY)).filter(Part::is_stated);
        let output = self
            .schemas
            .read(&of_gateway.unwrap_or(tool.get("outputSchema")), notes);
        if stated["stream"] == true {
            return output["properties"]["items"]
                .get("items")
                .cloned()
                .unwrap_or(json!({}));
        }
        let wrapped = output["properties"].get("result");
        let wrapped = wrapped.filter(|_| stated["wrapped"] == true).cloned();
        wrapped.unwrap_or(output)
    }
}
