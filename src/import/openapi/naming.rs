//! An operation's id, tool and command.

use std::collections::HashMap;

use heck::{ToKebabCase, ToSnakeCase};

use super::Route;
use crate::import::names::{self, LONGEST, Taken};

#[derive(Default)]
pub struct Names {
    ids: Taken,
    tools: Taken,
    commands: Taken,
    /// How many operations would have each tool's name without their group.
    short_tools: HashMap<String, usize>,
}

pub struct Named {
    pub id: String,
    pub tool: String,
    pub command: String,
}

impl Names {
    pub fn new(routes: &[Route]) -> Self {
        let mut names = Self::default();
        for route in routes {
            let tool = wanted(route).1.to_snake_case();
            *names.short_tools.entry(tool).or_default() += 1;
        }
        names
    }

    pub fn claim(&mut self, route: &Route) -> Named {
        let (group, name) = wanted(route);
        let id = self.ids.claim(&format!("{group}.{name}"), "_");
        let name = id.split_once('.').map_or(&*id, |(_, name)| name);
        let short = name.to_snake_case();
        // `list` alone tells a model nothing.
        let telling = short.contains('_') && self.short_tools.get(&short) == Some(&1);
        let tool = names::tool(&if telling { short } else { id.to_snake_case() });
        let tool = match self.tools.has(&tool) {
            true => names::cut(&tool, LONGEST),
            false => &tool,
        };
        let command = format!("{} {}", group.to_kebab_case(), name.to_kebab_case());
        Named {
            tool: self.tools.claim(tool, "_"),
            command: self.commands.claim(&command, "-"),
            id,
        }
    }
}

/// The group and the rest of the id. The path stands in for a missing tag or `operationId`.
fn wanted(route: &Route) -> (String, String) {
    let is_prefix = |segment: &&str| {
        let version = segment.strip_prefix('v').unwrap_or(segment);
        matches!(*segment, "" | "api") || version.starts_with(|c: char| c.is_ascii_digit())
    };
    let segments: Vec<&str> = route.path.split('/').skip_while(is_prefix).collect();
    let id = route.operation.text("operationId").unwrap_or_else(|| {
        let words = segments.join("_").replace('{', "by_");
        format!("{}_{}", route.method, names::plain(&words, "")).to_snake_case()
    });
    let dotted = id.split_once('.').filter(|(_, rest)| !rest.is_empty());
    let tag = route.operation.value["tags"][0].as_str();
    let literal = segments
        .iter()
        .copied()
        .find(|segment| !segment.contains('{'));
    let group = tag.or(dotted.map(|(first, _)| first)).or(literal);
    let name = dotted.filter(|(first, _)| Some(*first) == group);
    let name = name.map_or(&*id, |(_, rest)| rest);
    let is_word = |text: &str| names::word(text, "op") == text;
    let name = match name.split('.').all(is_word) {
        true => name.to_owned(),
        false => names::word(name, "op"),
    };
    let group = names::word(group.unwrap_or_default(), "api");
    (
        names::unreserved(names::cut(&group, LONGEST).to_owned()),
        name,
    )
}
