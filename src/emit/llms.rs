//! `llms.txt`: an index of the contract for language models, in the format of llmstxt.org.
//!
//! Its links are relative to where it is served, so they hold on any host and under any prefix.

use indexmap::IndexMap;
use serde_json::json;

use super::{Defect, Output, markdown, template};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Approval, Auth, Descriptor, Effect, Idempotency, Model, Rest, Subject, Timing};

/// The heading of the last section, which only an insider gets.
pub const INTERNAL: &str = "Internal operations";

const LONGEST_NOTE: usize = 200;

pub fn index(model: &Model, output: &mut Output) -> Result<(), Defect> {
    let contract = &model.contract;
    let service = &contract.service;
    let own = contract.user_operations();
    for op in own.filter(|op| op.rest().is_some_and(|it| it.path == "/llms.txt")) {
        output.diagnostics.push(Diagnostic::new(
            Code::ReservedName,
            (model.origins).locate(&Subject::Operation(op.id.clone()), "/bindings/rest"),
            "`/llms.txt` is reserved: `emit: [llms-txt]` serves its index there".to_owned(),
            "choose another path, or remove `llms-txt` from `emit`",
        ));
    }

    let mut sections = IndexMap::<String, Vec<_>>::new();
    let mut listed = Vec::from_iter(
        contract
            .operations
            .iter()
            .filter_map(|op| Some((op, op.rest()?))),
    );
    listed.sort_by_key(|(op, _)| (op.is_internal(), op.is_built_in()));
    for (op, rest) in listed {
        let heading = match op.group() {
            _ if op.is_internal() => INTERNAL.to_owned(),
            Some("ops") => "Built-in operations".to_owned(),
            Some(group) => format!("Operations: {}", markdown::cell(group)),
            None => "Operations".to_owned(),
        };
        let link = json!({"name": markdown::cell(&op.id), "id": op.id, "note": note(op, rest)});
        sections.entry(heading).or_default().push(link);
    }
    let about = service.description.as_deref().unwrap_or_default();
    let about = one_line(about).unwrap_or_else(|| "An HTTP API.".to_owned());
    let tools = contract.operations.iter().filter_map(Descriptor::mcp_tool);
    let view = json!({
        // A heading drops the `#` signs at its end.
        "title": markdown::cell(&service.title).replace('#', "\\#"),
        "about": about,
        "version": markdown::code(&service.version),
        "name": service.name,
        "servers": Vec::from_iter(service.servers.iter().map(|url| markdown::code(url))),
        "token": token(&service.auth).as_deref().map(markdown::code).unwrap_or_default(),
        "has_tools": tools.count() > 0,
        "sections": Vec::from_iter(sections),
    });
    let text = template::render("llms.txt", view)?;
    output.files.insert("llms.txt".to_owned(), text);
    Ok(())
}

fn token(auth: &Auth) -> Option<String> {
    Some(match auth {
        Auth::None => return None,
        Auth::Any { any } => token(any.first()?)?,
        Auth::All { all } => Vec::from_iter(all.iter().filter_map(token)).join(" and "),
        Auth::Query { query } => format!("?{query}=TOKEN"),
        Auth::Cookie { cookie } => format!("Cookie: {cookie}=TOKEN"),
        Auth::Bearer | Auth::Oauth(_) => "Authorization: Bearer TOKEN".to_owned(),
        Auth::Basic => "Authorization: Basic CREDENTIALS".to_owned(),
        Auth::Header { header, prefix } if prefix.is_empty() => format!("{header}: TOKEN"),
        Auth::Header { header, prefix } => format!("{header}: {prefix} TOKEN"),
    })
}

/// Where the operation is on each interface, what a caller must expect, and what it is for.
fn note(op: &Descriptor, rest: &Rest) -> String {
    let (policy, deprecation) = (&op.policy, op.deprecated.details());
    let mut facts = vec![markdown::code(&rest.route())];
    facts.extend((op.mcp_tool()).map(|tool| format!("tool {}", markdown::code(tool))));
    let command = op.command().map(|cli| cli.path.join(" "));
    facts.extend(command.map(|words| format!("command {}", markdown::code(&words))));
    if let Some(details) = deprecation {
        facts.push("deprecated".to_owned());
        facts.extend(details.sunset.map(|day| format!("may be gone from {day}")));
        facts.extend(
            details
                .successor
                .iter()
                .map(|id| format!("replaced by {}", markdown::code(id))),
        );
    }
    let rules = [
        (policy.effect == Effect::Read, "reads only"),
        (policy.anonymous, "needs no token"),
        (policy.idempotency == Idempotency::Required, "needs a key"),
        (policy.idempotency == Idempotency::Optional, "takes a key"),
        (policy.task == Timing::Durable, "answers with a task"),
        (
            policy.approval == Approval::PolicyMayRequire,
            "may need approval",
        ),
        (policy.approval == Approval::HumanOnly, "for people only"),
        (policy.stream, "streams"),
        (policy.cost.is_some(), "costs credits"),
        (policy.rate_limit.is_some(), "has a rate limit"),
    ];
    facts.extend(rules.iter().filter(|it| it.0).map(|it| it.1.to_owned()));
    let about = op.description.as_deref().or(op.title.as_deref());
    match about.and_then(|text| one_line(&first_sentence(text))) {
        Some(about) => format!("{about} ({})", facts.join(", ")),
        None => facts.join(", "),
    }
}

fn one_line(text: &str) -> Option<String> {
    let words: Vec<&str> = text.split_whitespace().collect();
    markdown::lines(&words.join(" ")).pop()
}

fn first_sentence(text: &str) -> String {
    let lines = text.trim().lines();
    let paragraph = lines.take_while(|line| !line.trim().is_empty());
    let mut sentence = String::new();
    for word in paragraph.flat_map(str::split_whitespace) {
        sentence.extend([" ", word]);
        let abbreviation = matches!(word.trim_start_matches('('), "e.g." | "i.e.");
        if word.ends_with(['.', '!', '?', '。']) && !abbreviation {
            break;
        }
    }
    match sentence.char_indices().nth(LONGEST_NOTE) {
        Some((end, _)) => format!("{}…", &sentence[..end]),
        None => sentence,
    }
}
