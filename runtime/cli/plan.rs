//! The file that `ops plans prepare` takes, in YAML or JSON.

use clap::{Arg, ArgMatches};
use serde_json::{Map, Value};

use super::{Console, usage};
use crate::Problem;

const FILE: &str = "plan:file";

/// What the command of the operation `id` takes besides its fields.
pub(super) fn argument(id: &str) -> Option<Arg> {
    let help = "The plan as a YAML or JSON file, or - for standard input";
    (id == "ops.plans.prepare").then(|| Arg::new(FILE).value_name("FILE").help(help))
}

/// The members of the plan, if the arguments name a file.
pub(super) fn read(
    matches: Option<&ArgMatches>,
    console: &mut Console,
) -> Result<Map<String, Value>, Problem> {
    let Some(file) = matches.and_then(|it| it.try_get_one::<String>(FILE).ok()?) else {
        return Ok(Map::new());
    };
    let text = match file.as_str() {
        "-" => std::io::read_to_string(&mut console.stdin),
        file => std::fs::read_to_string(file),
    };
    let plan = text.map_err(|it| it.to_string()).and_then(|it| parse(&it));
    plan.map_err(|why| usage(format!("{file}: {why}")))
}

/// As records are read: `no` and `007` are text.
pub(super) fn parse(text: &str) -> Result<Map<String, Value>, String> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        lowercase_radix_prefixes_only: true,
        allow_numeric_underscores: false,
        reject_unsupported_tags: true,
        // A snippet could show a secret.
        with_snippet: false,
    };
    match serde_saphyr::from_str_with_options(text, options) {
        Ok(Value::Object(members)) => Ok(members),
        Ok(_) => Err("the file must hold a mapping, such as `nodes: […]`".to_owned()),
        Err(error) => Err(error.render_with_formatter(&serde_saphyr::UserMessageFormatter)),
    }
}
