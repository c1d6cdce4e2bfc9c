//! The functions that a rule has, and what each takes and gives.

use serde_json::Value;

use super::compare::Project;
use super::mistake::{Checked, Mistake, computed, plain, require};
use super::satisfy::Claim;
use super::shape::Shape;
use crate::diagnostic::quote;
use crate::model::Kinds;

const FUNCTIONS: [&str; 16] = [
    "size",
    "contains",
    "startsWith",
    "endsWith",
    "matches",
    "lowerAscii",
    "upperAscii",
    "trim",
    "int",
    "double",
    "string",
    "bool",
    "dyn",
    "type",
    "orValue",
    "hasValue",
];
const MACROS: [&str; 6] = ["has", "all", "exists", "exists_one", "filter", "map"];

pub(super) fn call<'a>(
    project: Project<'a, '_>,
    name: &str,
    is_method: bool,
    operands: &[Shape<'a>],
) -> Checked<'a> {
    let (by, definitions) = (quote(name), &project.types.definitions);
    let texts = || {
        operands.iter().try_for_each(|it| {
            require(
                it,
                Kinds::STRING,
                &by,
                "it needs strings; `in` says whether a list has an item",
            )
        })
    };
    let scalar = |it| {
        require(
            it,
            Kinds::NUMBER | Kinds::STRING | Kinds::BOOLEAN,
            &by,
            "it needs a number, a string or a bool",
        )
    };
    let folded = |fold: fn(&str) -> String| {
        Ok((
            Shape {
                folded: Some(fold),
                ..Shape::of(Kinds::STRING)
            },
            Claim::Unknown,
        ))
    };
    match (name, is_method, operands) {
        ("size", _, [it]) => require(
            it,
            Kinds::STRING | Kinds::ARRAY | Kinds::OBJECT,
            &by,
            "it needs a string, a list or a map",
        )
        .map(|()| (it.size(definitions), Claim::Unknown)),
        ("contains" | "startsWith" | "endsWith", true, [whole, part]) => {
            texts()?;
            match whole
                .folded
                .zip(part.literal.as_ref().and_then(Value::as_str))
                .is_some_and(|(fold, text)| fold(text) != text)
            {
                true => Err(Mistake::new(
                    format!("this string can never hold {}", part.name()),
                    "write it in the case that the string is turned to",
                )),
                false => plain(Kinds::BOOLEAN),
            }
        }
        ("matches", _, [_, pattern]) => {
            texts()?;
            let text = pattern
                .literal
                .as_ref()
                .and_then(Value::as_str)
                .ok_or_else(|| {
                    Mistake::new(
                        "the pattern of `matches` is not spelt out",
                        "write it as a string, so that no caller chooses it",
                    )
                })?;
            let why = |it: regex::Error| {
                it.to_string()
                    .lines()
                    .last()
                    .unwrap_or_default()
                    .trim_start_matches("error: ")
                    .to_owned()
            };
            let refusal = |it| {
                Mistake::new(
                    format!("{} is no pattern: {}", quote(text), why(it)),
                    "write it in RE2's syntax, which has no look-around",
                )
            };
            regex::Regex::new(text)
                .map_err(refusal)
                .and(plain(Kinds::BOOLEAN))
        }
        ("lowerAscii", true, [_]) => texts().and(folded(str::to_ascii_lowercase)),
        ("upperAscii", true, [_]) => texts().and(folded(str::to_ascii_uppercase)),
        ("trim", true, [it]) => texts().and(it.folded.map_or(plain(Kinds::STRING), folded)),
        ("int", false, [it]) => scalar(it).and(plain(Kinds::INTEGER)),
        ("double", false, [it]) => scalar(it).and(plain(Kinds::FRACTION)),
        ("string", false, [it]) => scalar(it).and(plain(Kinds::STRING)),
        ("bool", false, [it]) => scalar(it).and(plain(Kinds::BOOLEAN)),
        ("dyn" | "type", false, [_]) => plain(Kinds::ANY),
        ("hasValue", true, [it]) | ("orValue", true, [it, _]) if !it.is_optional => {
            Err(Mistake::new(
                format!("{by} can't take {}", it.described()),
                "it follows an optional member, as in `input.?note.orValue('')`",
            ))
        }
        ("hasValue", true, [_]) => plain(Kinds::BOOLEAN),
        ("orValue", true, [it, other])
            if !computed(it.kinds).has(computed(other.kinds)) && other.kinds != Kinds::NULL =>
        {
            Err(Mistake::new(
                format!(
                    "{} can't stand in for {}",
                    other.described(),
                    it.described()
                ),
                "give `orValue` a value of the field's type; a double is written `0.0`",
            ))
        }
        ("orValue", true, [it, other]) => {
            let schemas = if other.literal.is_some() {
                it.schemas.clone()
            } else {
                Vec::new()
            };
            let otherwise = other.literal.clone().map(|mut it| {
                opgen::json::normalise(&mut it);
                Box::new(it)
            });
            Ok((
                Shape {
                    schemas,
                    otherwise,
                    ..Shape::of(it.kinds | other.kinds)
                },
                Claim::Unknown,
            ))
        }
        _ if FUNCTIONS.contains(&name) || MACROS.contains(&name) => Err(Mistake::new(
            format!("{by} is not called in this way"),
            "`opgen explain invalid-rule` shows each function",
        )),
        _ => Err(Mistake::new(
            format!("a rule has no function {by}"),
            match project
                .report
                .nearest(name, FUNCTIONS.into_iter().chain(MACROS))
            {
                Some(right) => format!("did you mean {}?", quote(right)),
                None => "`opgen explain invalid-rule` lists the functions".to_owned(),
            },
        )),
    }
}
