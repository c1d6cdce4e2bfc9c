//! The file that `ops plans prepare` takes, in YAML or JSON.

use clap::{Arg, ArgMatches};
use serde_json::{Map, Number, Value};
use serde_saphyr::granit_parser::{Event, Parser};

use super::Console;
use super::console::usage;
use crate::Problem;
use crate::wire::literal;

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

/// As records are read: `no` and `007` are text. The numbers are yet to be settled.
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
    match serde_saphyr::from_str_with_options(&marked(text), options) {
        Ok(Value::Object(members)) => Ok(members),
        Ok(_) => Err("the file must hold a mapping, such as `nodes: […]`".to_owned()),
        Err(error) => Err(error.render_with_formatter(&serde_saphyr::UserMessageFormatter)),
    }
}

/// YAML with each number marked that a float would change.
fn marked(text: &str) -> String {
    let (mut out, mut copied) = (String::new(), 0);
    // For each open mapping, whether its latest node is a key.
    let mut open: Vec<Option<bool>> = Vec::new();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        if matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
            open.pop();
            continue;
        }
        let latest = open.last_mut().and_then(Option::as_mut);
        let is_key = latest.is_some_and(|it| !std::mem::replace(it, !*it));
        match &event {
            Event::SequenceStart { .. } => open.push(None),
            Event::MappingStart { .. } => open.push(Some(false)),
            Event::Scalar { value, style, .. } if style.is_plain() && !is_key => {
                let is_text = matches!(
                    value.trim_start_matches(['-', '+']).as_bytes(),
                    [b'0', b'0'..=b'9', ..]
                );
                if let Some(bytes) = span.byte_range().filter(|_| !is_text)
                    && let Some(before) = text.get(copied..bytes.start)
                    && let Some(before) = match event.tag() {
                        Some(_) => before.trim_end().strip_suffix("!!float"),
                        None => Some(before),
                    }
                    && let Some(marked) = literal::marked(value).or_else(|| as_float(value))
                {
                    out.extend([before, &marked]);
                    copied = bytes.end;
                }
            }
            _ => {}
        }
    }
    out + text.get(copied..).unwrap_or_default()
}

/// YAML's parser refuses `100000000000000000000`, which JSON's reads as the float that it is.
fn as_float(text: &str) -> Option<String> {
    let is_integer = (text.trim_start_matches('-').bytes()).all(|it| it.is_ascii_digit());
    let number = text.parse::<Number>().ok().filter(Number::is_f64)?;
    is_integer.then(|| number.to_string())
}
