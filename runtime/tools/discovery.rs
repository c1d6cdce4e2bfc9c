//! Three tools that stand in for a catalog: one finds a tool, one shows it, one calls it.

use std::collections::HashMap;

use rmcp::model::{CallToolResult, Tool};
use serde_json::{Map, Value, json};

use super::message::AROUND_THE_INPUT;
use super::result::refusal;
use super::search::Index;
use super::words::summary;
use super::{Arguments, Served, policy};
use crate::contract::problem::fault;
use crate::json::MOST_FAULTS;
use crate::wire::literal;
use crate::{Fault, Problem};

pub(crate) const SEARCH: &str = "ops_search";
pub(crate) const DESCRIBE: &str = "ops_describe";
pub(crate) const INVOKE: &str = "ops_invoke";

pub(crate) const MOST_RESULTS: usize = 50;
const USUAL_RESULTS: usize = 10;
const LONGEST_QUERY: usize = 1000;

/// The tools of `mcp.json`, each tied to its operation.
pub(super) struct Tools {
    pub all: Vec<Tool>,
    /// Only an operation that the contract itself makes a tool is in here.
    pub by_name: HashMap<String, Served>,
}

/// What a `tools/call` asks for.
pub(crate) enum Asked<'a> {
    Call(Served, Arguments),
    Lookup(Lookup<'a>),
    Refused(CallToolResult),
}

pub(super) struct Discovery {
    pub listed: Vec<Tool>,
    index: Index,
    /// The catalog's positions, by each tool's name and by its operation's id.
    positions: HashMap<String, usize>,
}

/// A question about the catalog, which calls no operation.
pub(crate) struct Lookup<'a> {
    /// The best first.
    tools: Vec<&'a Tool>,
    /// The offset and the limit of a search; `None` asks for the one tool's definition.
    page: Option<(usize, usize)>,
}

impl Discovery {
    pub fn new(tools: &[Tool]) -> serde_json::Result<Self> {
        let placed = || tools.iter().enumerate();
        let ids = placed()
            .filter_map(|(at, tool)| Some((policy(tool, "operation")?.as_str()?.to_owned(), at)));
        let names = placed().map(|(at, tool)| (tool.name.to_string(), at));
        Ok(Self {
            listed: serde_json::from_value(definitions(tools))?,
            index: Index::new(tools),
            // Names come last, so that a name beats another operation's id.
            positions: ids.chain(names).collect(),
        })
    }

    /// `None` unless `tool` is one of the three.
    pub fn asked<'a>(&self, catalog: &'a Tools, tool: &str, input: Arguments) -> Option<Asked<'a>> {
        let asked = match tool {
            SEARCH => Given::read(input).and_then(|it| self.search(catalog, it).map(Asked::Lookup)),
            DESCRIBE => {
                Given::read(input).and_then(|it| self.describe(catalog, it).map(Asked::Lookup))
            }
            INVOKE => self.invoke(catalog, input),
            _ => return None,
        };
        Some(asked.unwrap_or_else(|problem| Asked::Refused(refusal(&problem))))
    }

    fn search<'a>(&self, catalog: &'a Tools, mut given: Given) -> Result<Lookup<'a>, Problem> {
        let rule = format!("must be a string of at most {LONGEST_QUERY} characters");
        let query = given.take("query", &rule, |value| {
            text(value).filter(|query| query.chars().count() <= LONGEST_QUERY)
        });
        let rule = format!("must be an integer from 1 to {MOST_RESULTS}");
        let limit = given.take("limit", &rule, |value| {
            count(value).filter(|limit| (1..=MOST_RESULTS).contains(limit))
        });
        let offset = given.take("offset", "must be an integer, 0 or more", count);
        given.finish()?;

        let query = query.as_deref().unwrap_or_default().trim();
        let mut found = match query {
            "" => (0..catalog.all.len()).collect(),
            _ => self.index.ranked(query),
        };
        if let Some(&named) = self.positions.get(query) {
            found.retain(|at| *at != named);
            found.insert(0, named);
        }
        let tools = found.into_iter().filter_map(|at| catalog.all.get(at));
        Ok(Lookup {
            tools: tools.collect(),
            page: Some((offset.unwrap_or(0), limit.unwrap_or(USUAL_RESULTS))),
        })
    }

    fn describe<'a>(&self, catalog: &'a Tools, mut given: Given) -> Result<Lookup<'a>, Problem> {
        let name = given.name();
        given.finish()?;
        Ok(Lookup {
            tools: Vec::from_iter(self.named(catalog, &name)),
            page: None,
        })
    }

    fn invoke<'a>(&self, catalog: &Tools, arguments: Arguments) -> Result<Asked<'a>, Problem> {
        let (own, input) = arguments.split()?;
        let mut given = Given::read(own)?;
        let name = given.name();
        given.take("arguments", "must be an object", |it| {
            it.is_object().then_some(())
        });
        given.finish()?;
        let tool = self.named(catalog, &name);
        let served = tool.and_then(|tool| catalog.by_name.get(tool.name.as_ref()));
        let served = served.ok_or_else(unknown)?;
        Ok(Asked::Call(*served, input))
    }

    fn named<'a>(&self, catalog: &'a Tools, name: &str) -> Option<&'a Tool> {
        catalog.all.get(*self.positions.get(name)?)
    }
}

impl Lookup<'_> {
    /// The answer, if only the tools that pass `served` exist.
    pub fn answer(mut self, served: impl Fn(&Tool) -> bool) -> CallToolResult {
        self.tools.retain(|tool| served(tool));
        let Some((offset, limit)) = self.page else {
            return match self.tools.first() {
                Some(tool) => CallToolResult::structured(json!(tool)),
                None => refusal(&unknown()),
            };
        };
        let page = self.tools.iter().skip(offset).take(limit).map(|tool| {
            let about = tool.description.as_deref().or(tool.title.as_deref());
            json!({"name": tool.name, "summary": summary(about.unwrap_or_default())})
        });
        CallToolResult::structured(json!({
            "tools": page.collect::<Vec<_>>(),
            "total": self.tools.len(),
        }))
    }
}

/// The same for an operation that is no tool as for one that does not exist.
fn unknown() -> Problem {
    Problem::not_found(format!("No tool has this name; {SEARCH} finds them."))
}

/// The arguments of one of the three, which have no descriptor to be validated by.
struct Given {
    input: Map<String, Value>,
    faults: Vec<Fault>,
}

impl Given {
    fn read(arguments: Arguments) -> Result<Self, Problem> {
        let mut input = arguments.parse(AROUND_THE_INPUT)?;
        literal::settle(&mut input).refuse_rounded()?;
        let faults = Vec::new();
        Ok(Self { input, faults })
    }

    /// Some hosts send `null` for an argument that the model left out.
    fn take<T>(&mut self, name: &str, rule: &str, read: impl Fn(Value) -> Option<T>) -> Option<T> {
        let read = read(self.input.shift_remove(name).filter(|it| !it.is_null())?);
        if read.is_none() {
            self.faults.push(fault(name, rule));
        }
        read
    }

    fn name(&mut self) -> String {
        if self.input.get("name").is_none_or(Value::is_null) {
            self.faults.push(fault("name", "is required"));
        }
        (self.take("name", "must be a string", text)).unwrap_or_default()
    }

    fn finish(mut self) -> Result<(), Problem> {
        let unknown = self.input.keys().take(MOST_FAULTS);
        (self.faults).extend(unknown.map(|name| fault(name, "is not a known field")));
        self.faults.sort();
        match self.faults.is_empty() {
            true => Ok(()),
            false => Err(Problem::faults(self.faults)),
        }
    }
}

fn text(value: Value) -> Option<String> {
    serde_json::from_value(value).ok()
}

fn count(mut value: Value) -> Option<usize> {
    crate::json::normalise(&mut value);
    serde_json::from_value(value).ok()
}

/// The three tools. `ops_invoke` is annotated as the most dangerous tool that it reaches.
fn definitions(tools: &[Tool]) -> Value {
    let hints: Vec<Value> = tools.iter().map(|tool| json!(tool.annotations)).collect();
    let all = |hint: &str, value: bool| hints.iter().all(|hints| hints[hint] == value);
    let harmless = json!({
        "readOnlyHint": true,
        "destructiveHint": false,
        "idempotentHint": true,
        "openWorldHint": false,
    });
    let name = json!({"type": "string", "description": "A tool's name, as ops_search gives it."});
    json!([
        {
            "name": SEARCH,
            "description": "Find this service's tools by what they do. Gives names and one-line \
                summaries, the best first. Start here; if nothing fits, try other words.",
            "inputSchema": {
                "type": "object",
                "properties": {
                    "query": {
                        "type": "string",
                        "maxLength": LONGEST_QUERY,
                        "description": "The task in a few words. Leave it out to browse all tools.",
                    },
                    "limit": {
                        "type": "integer",
                        "minimum": 1,
                        "maximum": MOST_RESULTS,
                        "default": USUAL_RESULTS,
                    },
                    "offset": {
                        "type": "integer",
                        "minimum": 0,
                        "description": "How many results to skip.",
                    },
                },
                "additionalProperties": false,
            },
            "annotations": harmless,
        },
        {
            "name": DESCRIBE,
            "description": "Show one tool's whole description, its input and output schemas and \
                its policy. Read it before calling the tool with ops_invoke.",
            "inputSchema": {
                "type": "object",
                "properties": {"name": name},
                "required": ["name"],
                "additionalProperties": false,
            },
            "annotations": harmless,
        },
        {
            "name": INVOKE,
            "description": "Call one tool, and get its result.",
            "inputSchema": {
                "type": "object",
                "properties": {
                    "name": name,
                    "arguments": {
                        "type": "object",
                        "additionalProperties": true,
                        "description": "As the tool's inputSchema says, idempotencyKey included.",
                    },
                },
                "required": ["name"],
                "additionalProperties": false,
            },
            "annotations": {
                "readOnlyHint": all("readOnlyHint", true),
                "destructiveHint": !all("destructiveHint", false),
                "idempotentHint": all("idempotentHint", true),
                "openWorldHint": !all("openWorldHint", false),
            },
        },
    ])
}
