//! Seeded random schemas, and values that the validator finds valid.
//!
//! `OPGEN_SEED` and `OPGEN_SCHEMAS` choose another batch, or a larger one.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::echo::Case;

const NAMES: [&str; 16] = [
    "a", "b", "c", "A", "type", "self", "Self", "max_rows", "maxRows", "+1", "-1", "", "größe",
    "extra", "a b", "$ref",
];
const DEFINITIONS: usize = 2;

pub fn cases() -> Vec<Case> {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let mut rng = Rng::with_seed(setting("OPGEN_SEED", 1));
    let all = (0..).filter_map(|number| case(&mut rng, number));
    all.take(setting("OPGEN_SCHEMAS", 30) as usize).collect()
}

fn case(rng: &mut Rng, number: usize) -> Option<Case> {
    let mut maker = Maker {
        rng,
        prefix: format!("R{number}d"),
        types: Map::new(),
    };
    for index in 0..DEFINITIONS {
        let definition = maker.container(1);
        maker
            .types
            .insert(format!("{}{index}", maker.prefix), definition);
    }
    let schema = maker.schema(3);
    let values = (0..12).filter_map(|_| maker.valid_value(&schema, 8));
    let accept: Vec<Value> = values.collect();
    let name = format!("random {number} with {}", json!(maker.types));
    let types = maker.types;
    let builds = !types.values().chain([&schema]).any(repeats_a_branch);
    (builds && !accept.is_empty()).then_some(Case {
        name,
        types,
        schema,
        accept,
        ..Case::default()
    })
}

/// The build refuses a `oneOf` whose branches are all the same.
fn repeats_a_branch(part: &Value) -> bool {
    let same = |all: &Vec<Value>| all.iter().all(|branch| *branch == all[0]);
    let members = part.as_object().into_iter().flat_map(Map::values);
    let mut inner = members.chain(part.as_array().into_iter().flatten());
    part["oneOf"].as_array().is_some_and(same) || inner.any(repeats_a_branch)
}

struct Maker<'a> {
    rng: &'a mut Rng,
    prefix: String,
    types: Map<String, Value>,
}

impl Maker<'_> {
    fn pick<T: Clone>(&mut self, from: &[T]) -> T {
        from[self.rng.usize(..from.len())].clone()
    }

    fn names(&mut self) -> Vec<&'static str> {
        let count = self.rng.usize(1..5);
        // Mostly from the first few, so that the branches of a union share members.
        let pool = if self.rng.bool() {
            &NAMES[..4]
        } else {
            &NAMES[..]
        };
        self.rng.choose_multiple(pool.iter().copied(), count)
    }

    fn reference(&mut self) -> Value {
        json!({"$ref": format!("#/$defs/{}{}", self.prefix, self.rng.usize(..DEFINITIONS))})
    }

    fn schema(&mut self, depth: usize) -> Value {
        let Some(below) = depth.checked_sub(1) else {
            return self.leaf();
        };
        let keyword = self.pick(&["oneOf", "anyOf"]);
        match self.rng.usize(..10) {
            0 => self.leaf(),
            1 => json!({"anyOf": [self.schema(below), {"type": "null"}]}),
            2 => json!({keyword: [self.schema(below), self.schema(below), self.leaf()]}),
            3 => json!({keyword: [self.object(below), self.object(below)]}),
            4 => {
                let mut branches = [self.object(below), self.object(below)];
                for (branch, tag) in branches.iter_mut().zip([json!("x"), json!(2)]) {
                    branch["properties"]["tag"] = json!({"const": tag});
                }
                json!({keyword: branches})
            }
            5 => {
                let more = json!({"type": "object", "properties": {"added": self.schema(below)}});
                let base = if self.rng.bool() {
                    self.reference()
                } else {
                    self.object(below)
                };
                let fits = base.get("additionalProperties").is_none() && base["type"] == "object";
                if fits {
                    json!({"allOf": [base, more]})
                } else {
                    base
                }
            }
            6 => {
                let parts = [self.schema(below), self.leaf()];
                json!({"type": "array", "prefixItems": parts, "items": false, "minItems": self.rng.usize(1..3)})
            }
            _ => self.container(below),
        }
    }

    fn container(&mut self, depth: usize) -> Value {
        match self.rng.usize(..5) {
            0 => json!({"type": "array", "items": self.schema(depth)}),
            1 => json!({"type": "object", "additionalProperties": self.schema(depth)}),
            _ => self.object(depth),
        }
    }

    fn object(&mut self, depth: usize) -> Value {
        let members: Map<_, _> = self
            .names()
            .into_iter()
            .map(|name| (name.to_owned(), self.schema(depth)))
            .collect();
        // A required reference could leave a definition with no finite value.
        let plain = members
            .iter()
            .filter(|(_, member)| !member.to_string().contains("#/$defs"));
        let required: Vec<&String> = plain
            .map(|(name, _)| name)
            .filter(|_| self.rng.bool())
            .collect();
        let mut object = json!({"type": "object", "required": required, "properties": members});
        match self.rng.usize(..10) {
            0 => object["additionalProperties"] = json!(false),
            1 => object["additionalProperties"] = json!(true),
            2 => object["additionalProperties"] = self.leaf(),
            3 => object["type"] = json!(["object", "null"]),
            4 => drop(object.as_object_mut().unwrap().shift_remove("type")),
            _ => {}
        }
        object
    }

    fn leaf(&mut self) -> Value {
        match self.rng.usize(..8) {
            0 => self.reference(),
            1 => json!({"enum": self.names()}),
            _ => self.pick(&[
                json!({}),
                json!({"type": "null"}),
                json!({"type": "boolean"}),
                json!({"type": "integer"}),
                json!({"type": "integer", "minimum": 0}),
                json!({"type": "integer", "maximum": 0}),
                json!({"type": "number"}),
                json!({"type": "string"}),
                json!({"type": "string", "maxLength": 1}),
                json!({"type": "string", "format": "uuid"}),
                json!({"type": "string", "format": "date-time"}),
                json!({"type": ["string", "integer", "null"]}),
                json!({"enum": ["a", 1, null, true]}),
            ]),
        }
    }

    fn valid_value(&mut self, schema: &Value, depth: usize) -> Option<Value> {
        let validator = jsonschema::options()
            .should_validate_formats(true)
            .build(&json!({"$defs": self.types, "allOf": [schema]}))
            .unwrap();
        self.value(schema, depth)
            .filter(|value| validator.is_valid(value))
    }

    /// A value with only members that the schema declares. It may well be invalid.
    fn value(&mut self, schema: &Value, depth: usize) -> Option<Value> {
        let depth = depth.checked_sub(1)?;
        let list = |keyword: &str| schema[keyword].as_array();
        if let Some(name) = schema["$ref"].as_str() {
            return self.value(
                &self.types[name.trim_start_matches("#/$defs/")].clone(),
                depth,
            );
        } else if let Some(value) = schema.get("const") {
            return Some(value.clone());
        } else if let Some(values) = list("enum") {
            return Some(self.pick(values));
        } else if let Some(branches) = list("oneOf").or(list("anyOf")) {
            let branch = self.pick(branches);
            // Under a branch that it fails, a value's members are not declared.
            return self.valid_value(&branch, depth);
        } else if let Some(parts) = list("allOf") {
            let parts: Option<Vec<Value>> =
                parts.iter().map(|part| self.value(part, depth)).collect();
            return Some(
                parts?
                    .iter()
                    .flat_map(|part| part.as_object().unwrap().clone())
                    .collect(),
            );
        }
        let any = ["object", "object", "array", "string", "number", "null"].map(Value::from);
        let kind = schema["type"].as_str().map(Value::from);
        let kind = kind.unwrap_or_else(|| self.pick(list("type").map_or(&any[..], Vec::as_slice)));
        Some(match (kind.as_str()?, schema["format"].as_str()) {
            ("null", _) => Value::Null,
            ("boolean", _) => self.rng.bool().into(),
            ("integer", _) => self
                .pick(&[0, -1, 7, i64::MIN, i64::MAX, (1 << 53) + 1])
                .into(),
            ("number", _) => self.pick(&[json!(0.1), json!(-2.5e-7), json!(3), json!(i64::MAX)]),
            (_, Some("uuid")) => "123e4567-e89b-12d3-a456-426614174000".into(),
            (_, Some(_)) => self
                .pick(&["2026-03-01T10:00:00-09:30", "2026-03-01T10:00:00.250Z"])
                .into(),
            ("string", _) => self.pick(&NAMES).into(),
            ("array", _) => {
                let same =
                    vec![schema.get("items").cloned().unwrap_or(json!({})); self.rng.usize(..3)];
                list("prefixItems")
                    .unwrap_or(&same)
                    .iter()
                    .filter_map(|item| self.value(item, depth))
                    .collect()
            }
            _ => self.members(schema, depth),
        })
    }

    fn members(&mut self, schema: &Value, depth: usize) -> Value {
        let mut members = schema["properties"]
            .as_object()
            .cloned()
            .unwrap_or_default();
        if let Some(others) = schema
            .get("additionalProperties")
            .filter(|others| **others != false)
        {
            members.insert("other".to_owned(), others.clone());
        }
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        members.retain(|name, _| required.contains(&json!(name)) || self.rng.usize(..3) > 0);
        members
            .iter()
            .filter_map(|(name, member)| Some((name.clone(), self.value(member, depth)?)))
            .collect()
    }
}
