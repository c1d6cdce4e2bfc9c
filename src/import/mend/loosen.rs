//! Takes as little as it can out of a schema that the validator refuses.

use std::collections::BTreeSet;

use opgen::json::pointer_step;
use serde_json::{Value, json};

use crate::diagnostic::{Code, Diagnostic, quote};
use crate::import::Notes;
use crate::import::draft::{AT, origin};
use crate::import::schema::{constraints, is_limit};
use crate::model::resolve::conjuncts;
use crate::model::schema::{HOLDS_LIST, HOLDS_MAP, HOLDS_ONE, list, required, target};
use crate::model::{Definitions, Schema};

/// What a schema that no value satisfies gives up, a group to a round, the likeliest cause first.
const SUSPECTS: [fn(&str) -> bool; 5] = [
    |keyword| matches!(keyword, "enum" | "const"),
    is_limit,
    |keyword| keyword == "type",
    |keyword| keyword == "required",
    |_| true,
];

/// A finding's place within a schema.
pub struct Culprit<'a> {
    /// The JSON pointers of the schemas around it, the outermost first.
    schemas: Vec<String>,
    /// The steps from the innermost of them: a keyword, and the way into its value.
    rest: &'a [String],
}

impl<'a> Culprit<'a> {
    pub fn of(mut rest: &'a [String]) -> Self {
        let (mut schemas, mut pointer) = (vec![String::new()], String::new());
        loop {
            let holds = |keywords: &[&str], step: &String| keywords.contains(&step.as_str());
            let (way, after) = match rest {
                [keyword, ..] if holds(&HOLDS_ONE, keyword) => rest.split_at(1),
                [keyword, _, ..] if holds(&HOLDS_LIST, keyword) || holds(&HOLDS_MAP, keyword) => {
                    rest.split_at(2)
                }
                _ => return Self { schemas, rest },
            };
            pointer.extend(way.iter().map(|step| format!("/{}", pointer_step(step))));
            schemas.push(pointer.clone());
            rest = after;
        }
    }

    /// The same for all findings about one keyword, or one example, of one schema.
    pub fn below(&self, owner: &[&String]) -> Vec<String> {
        let steps = owner.iter().copied().chain(self.schemas.last());
        let each_item = self
            .rest
            .first()
            .is_some_and(|keyword| keyword == "examples");
        steps
            .chain(self.rest.iter().take(if each_item { 2 } else { 1 }))
            .cloned()
            .collect()
    }

    /// A branch that no value takes adds nothing to its union. Loosened, it would open it.
    fn drop_branch(&self, root: &mut Schema, why: &str, notes: &mut Notes) -> bool {
        let last = self.schemas.last().and_then(|it| it.rsplit_once('/'));
        let Some((union, Ok(index))) = last.map(|(union, index)| (union, index.parse::<usize>()))
        else {
            return false;
        };
        let branches = root.pointer_mut(union).and_then(Value::as_array_mut);
        let is_choice = union.ends_with("/oneOf") || union.ends_with("/anyOf");
        let Some(branches) = branches.filter(|it| is_choice && it.len() > 1 && index < it.len())
        else {
            return false;
        };
        notes.change(
            origin(&branches.remove(index)),
            format!("the branch is left out: {why}"),
        );
        true
    }

    /// False if there is nothing left to take out.
    pub fn mend(
        &self,
        root: &mut Schema,
        finding: &Diagnostic,
        definitions: &mut Definitions,
        notes: &mut Notes,
    ) -> bool {
        let why = &finding.message;
        let mut schemas = self.schemas.iter().rev();
        if finding.code == Code::InvalidPattern && self.rest.is_empty() {
            // The fault is in a key. What it matched would now count as additional.
            let holder = schemas.nth(1).and_then(|pointer| root.pointer_mut(pointer));
            let keywords = |key: &str| matches!(key, "patternProperties" | "additionalProperties");
            return holder.is_some_and(|schema| remove(schema, keywords, why, notes));
        }
        if finding.code == Code::EmptySchema && self.drop_branch(root, why, notes) {
            return true;
        }
        let keyword = self.rest.first();
        let whole = matches!(finding.code, Code::EmptySchema | Code::UndeclaredRequired);
        // A list's item has the place of its first key, so such a fault may be further out.
        schemas.take(if whole { 2 } else { 1 }).any(|pointer| {
            let Some(schema) = root.pointer_mut(pointer) else {
                return false;
            };
            match (finding.code, keyword) {
                (Code::UndeclaredRequired, _) => undeclared(schema, definitions, why, notes),
                (Code::InvalidExample, _) => example(schema, self.rest.get(1), why, notes),
                (Code::InvalidDefault, _) => {
                    let mut undefault =
                        |part: &mut Schema| remove(part, |k| k == "default", why, notes);
                    undefault(schema) || each_part(schema, definitions, &mut undefault)
                }
                (Code::UnknownKeyword, Some(keyword)) => set_aside(schema, keyword, notes),
                (Code::EmptySchema, _) | (_, None) => empty(schema, definitions, why, notes),
                (_, Some(keyword)) => remove(schema, |key| key == keyword, why, notes),
            }
        })
    }
}

fn example(schema: &mut Schema, index: Option<&String>, why: &str, notes: &mut Notes) -> bool {
    let index = index.and_then(|index| index.parse::<usize>().ok());
    let at = origin(schema).to_owned();
    let (Some(Value::Array(examples)), Some(index)) = (schema.get_mut("examples"), index) else {
        return false;
    };
    if index >= examples.len() {
        return false;
    }
    examples.remove(index);
    notes.change(&at, format!("an example is left out: {why}"));
    if examples.is_empty()
        && let Some(members) = schema.as_object_mut()
    {
        members.shift_remove("examples");
    }
    true
}

fn remove(schema: &mut Schema, goes: impl Fn(&str) -> bool, why: &str, notes: &mut Notes) -> bool {
    let at = origin(schema).to_owned();
    let Some(members) = schema.as_object_mut() else {
        return false;
    };
    let before = members.len();
    members.retain(|keyword, _| {
        if goes(keyword) {
            let what = format!("{} is left out: {why}", quote(keyword));
            notes.change(&format!("{at}/{}", pointer_step(keyword)), what);
        }
        !goes(keyword)
    });
    members.len() < before
}

fn set_aside(schema: &mut Schema, keyword: &str, notes: &mut Notes) -> bool {
    let Some(value) = schema.as_object_mut().and_then(|s| s.shift_remove(keyword)) else {
        return false;
    };
    let aside = format!("x-{keyword}");
    let what = format!(
        "{} is no keyword, so it is {}",
        quote(keyword),
        quote(&aside)
    );
    notes.change(
        &format!("{}/{}", origin(schema), pointer_step(keyword)),
        what,
    );
    schema[aside] = value;
    true
}

fn empty(schema: &mut Schema, definitions: &Definitions, why: &str, notes: &mut Notes) -> bool {
    if *schema == false {
        *schema = json!({});
        notes.change("", format!("the schema `false` admits any value: {why}"));
        return true;
    }
    // A member is endless if it must hold the definition that is being mended, which is out.
    let endless = |name: &str| {
        let (mut pending, mut seen) = (vec![&schema["properties"][name]], BTreeSet::new());
        while let Some(inner) = pending.pop() {
            if let Some(key) = target(inner).filter(|key| seen.insert(*key)) {
                let Some(next) = definitions.get(key) else {
                    return key != crate::model::ARTIFACT;
                };
                pending.push(next);
            }
            pending.extend(list(inner, "allOf"));
            pending.extend(required(inner).map(|name| &inner["properties"][name]));
        }
        false
    };
    let endless = required(schema).filter(|name| endless(name));
    let endless: Vec<String> = endless.map(str::to_owned).collect();
    if release(schema, &endless, why, notes) {
        return true;
    }
    let judging: Vec<String> = constraints(schema).map(str::to_owned).collect();
    SUSPECTS.iter().any(|suspect| {
        let goes = |keyword: &str| suspect(keyword) && judging.iter().any(|own| own == keyword);
        remove(schema, goes, why, notes)
    })
}

fn release(schema: &mut Schema, names: &[String], why: &str, notes: &mut Notes) -> bool {
    for name in names {
        let what = format!("{} is not required: {why}", quote(name));
        notes.change(&format!("{}/required", origin(schema)), what);
    }
    if let Some(Value::Array(listed)) = schema.get_mut("required") {
        listed.retain(|name| !names.iter().any(|released| name == released));
        if listed.is_empty()
            && !names.is_empty()
            && let Some(members) = schema.as_object_mut()
        {
            members.shift_remove("required");
        }
    }
    !names.is_empty()
}

/// Stops requiring a name that no part declares, or else opens the parts that shut one out.
fn undeclared(schema: &mut Schema, all: &mut Definitions, why: &str, notes: &mut Notes) -> bool {
    let parts = conjuncts(schema, all);
    let declared = |name: &&str| {
        parts
            .iter()
            .any(|part| part["properties"].get(name).is_some())
    };
    let unknown = required(schema).filter(|name| !declared(name));
    let unknown: Vec<String> = unknown.map(str::to_owned).collect();
    release(schema, &unknown, why, notes)
        || each_part(schema, all, &mut |part| {
            let closed = part["additionalProperties"] == false;
            if closed {
                let at = format!("{}/additionalProperties", origin(part));
                notes.change(&at, format!("the object is open: {why}"));
                part["additionalProperties"] = true.into();
            }
            closed
        })
}

/// Calls `change` on each conjunct of a schema, and says whether it changed any.
fn each_part(
    schema: &mut Schema,
    all: &mut Definitions,
    change: &mut impl FnMut(&mut Schema) -> bool,
) -> bool {
    let key = target(schema).map(str::to_owned);
    let mut changed = change(schema);
    let parts = schema.get_mut("allOf").and_then(Value::as_array_mut);
    for part in parts.into_iter().flatten() {
        changed |= each_part(part, all, change);
    }
    if let Some((key, mut part)) = key.and_then(|key| all.remove_entry(&key)) {
        changed |= each_part(&mut part, all, change);
        all.insert(key, part);
    }
    changed
}

/// The last resort for a definition: it says nothing.
pub fn admit_all(schema: &mut Schema, why: &str, notes: &mut Notes) -> bool {
    remove(schema, |keyword| keyword != AT, why, notes)
}
