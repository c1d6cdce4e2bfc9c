//! Whatever is called compatible is so, with the validator as the judge.
//!
//! `OPGEN_DIFF_PAIRS` sets how many pairs of random schemas are tried.

use fastrand::Rng;
use serde_json::{Value, json};

use super::Class;
use super::schema::{Direction, Graph};
use crate::model::Contract;
use crate::model::schema::{children_mut, walk};

const NAMES: [&str; 3] = ["a", "b", "k"];
const TYPES: [&str; 7] = [
    "string", "integer", "number", "boolean", "null", "array", "object",
];

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

fn value(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 6 } else { 13 }) {
        0 | 1 => json!(pick(
            rng,
            &["", "a", "b", "ab", "aaa", "2026-01-31", "a@b.co"]
        )),
        2 | 3 => json!(rng.i8(-1..5)),
        4 => json!(pick(rng, &[0.5, 1.5, 2.0])),
        5 => pick(rng, &[json!(null), json!(true), json!(false)]),
        6 | 7 => (0..rng.u8(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..4))
            .map(|_| (pick(rng, &["a", "b", "k", "z"]), value(rng, depth - 1)))
            .collect(),
    }
}

/// `inside` is whether a member or an item lies between here and a definition's top, since only
/// then may a reference lead back to it.
fn schema(rng: &mut Rng, depth: u8, inside: bool) -> Value {
    let mut made = match rng.u8(..12) {
        0 => return json!(rng.bool()),
        1 | 2 if inside => return json!({"$ref": pick(rng, &["#/$defs/A", "#/$defs/B"])}),
        3 | 4 if depth > 0 => {
            let tagged = (0..rng.u8(1..4)).map(|_| {
                let fields =
                    json!({"k": {"const": rng.u8(..3)}, "a": schema(rng, depth - 1, true)});
                json!({"type": "object", "required": ["k"], "properties": fields})
            });
            json!({"oneOf": tagged.collect::<Value>()})
        }
        5..9 => json!({"type": pick(rng, &TYPES)}),
        _ => json!({}),
    };
    for _ in 0..rng.u8(..4) {
        set_keyword(rng, &mut made, depth, inside);
    }
    made
}

fn set_keyword(rng: &mut Rng, holder: &mut Value, depth: u8, inside: bool) {
    let inner = |rng: &mut Rng| schema(rng, depth.saturating_sub(1), true);
    let beside = |rng: &mut Rng| schema(rng, depth.saturating_sub(1), inside);
    let counts = [
        "minLength",
        "maxLength",
        "minItems",
        "maxItems",
        "minProperties",
        "maxProperties",
    ];
    let bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];
    let (keyword, argument) = match rng.u8(..if depth == 0 { 13 } else { 30 }) {
        0 => ("type", json!(pick(rng, &TYPES))),
        1 => (
            "type",
            json!([pick(rng, &TYPES[..4]), pick(rng, &TYPES[4..])]),
        ),
        2 => ("enum", (0..rng.u8(1..5)).map(|_| value(rng, 1)).collect()),
        3 => ("const", value(rng, 0)),
        4 | 5 => (pick(rng, &counts), json!(rng.u8(..4))),
        6 => (pick(rng, &bounds), json!(f64::from(rng.i8(-1..7)) / 2.0)),
        7 => ("multipleOf", json!(pick(rng, &[0.5, 1.0, 2.0, 3.0, 4.0]))),
        8 => ("pattern", json!(pick(rng, &["^a", "b$"]))),
        9 => ("format", json!(pick(rng, &["date", "email", "unknown"]))),
        10 => ("required", json!([pick(rng, &NAMES)])),
        11 => ("uniqueItems", json!(rng.bool())),
        12 => (
            "dependentRequired",
            json!({pick(rng, &NAMES): [pick(rng, &NAMES)]}),
        ),
        13..17 => (
            "properties",
            json!({pick(rng, &NAMES): inner(rng), pick(rng, &NAMES): inner(rng)}),
        ),
        17 | 18 => (
            pick(rng, &["additionalProperties", "unevaluatedProperties"]),
            json!(false),
        ),
        19 | 20 => (pick(rng, &["items", "additionalProperties"]), inner(rng)),
        21 => (
            pick(
                rng,
                &[
                    "contains",
                    "propertyNames",
                    "unevaluatedItems",
                    "unevaluatedProperties",
                ],
            ),
            inner(rng),
        ),
        22 => (
            "prefixItems",
            (0..rng.u8(1..3)).map(|_| inner(rng)).collect(),
        ),
        23 => (
            "patternProperties",
            json!({pick(rng, &["^a", "^[bz]"]): inner(rng)}),
        ),
        24 => (pick(rng, &["not", "if", "then", "else"]), beside(rng)),
        25 => ("dependentSchemas", json!({pick(rng, &NAMES): beside(rng)})),
        _ => (
            pick(rng, &["anyOf", "oneOf", "allOf"]),
            (0..rng.u8(1..4)).map(|_| beside(rng)).collect(),
        ),
    };
    holder[keyword] = argument;
}

/// One edit, somewhere in a schema.
fn edit(rng: &mut Rng, edited: &mut Value) {
    let mut count = 0;
    walk(edited, &mut |_| count += 1);
    if rng.usize(..count) > 0 {
        let mut children = children_mut(edited);
        let at = rng.usize(..children.len());
        return edit(rng, children[at]);
    }
    let keys = Vec::from_iter(
        edited
            .as_object()
            .into_iter()
            .flat_map(|it| it.keys().cloned()),
    );
    if keys.is_empty() {
        *edited = schema(rng, 1, false);
        return;
    }
    let key = pick(rng, &keys);
    let members = edited.as_object_mut().unwrap();
    match (rng.u8(..8), &mut members[&key]) {
        (0..3, Value::Array(items)) if items.len() > 1 => drop(items.swap_remove(0)),
        (0..3, Value::Object(named)) if key == "properties" => {
            drop(named.remove(pick(rng, &NAMES)))
        }
        (0..3, Value::Number(number)) if key != "multipleOf" => *number = rng.u8(..4).into(),
        (0..4, _) => drop(members.remove(&key)),
        (4, _) => {
            let union = pick(rng, &["anyOf", "oneOf", "allOf"]);
            *edited = json!({union: [edited.take(), schema(rng, 1, false)]});
        }
        _ => set_keyword(rng, edited, 1, false),
    }
}

fn contract(types: &Value) -> Contract {
    let service = json!({"name": "", "version": "", "title": "", "auth": {"scheme": "none"}});
    let contract =
        json!({"format": 1, "service": service, "operations": [], "errors": {}, "$defs": types});
    serde_json::from_value(contract).unwrap()
}

/// Whether the change from one `A` to the other is called compatible, as an input and an output.
fn compatible(old: &Value, new: &Value) -> [bool; 2] {
    let (old, new) = (contract(old), contract(new));
    let mut graph = Graph::new(&old, &new);
    let root = graph.root(&old.definitions["A"], &new.definitions["A"]);
    let findings = graph.finish();
    [Direction::Input, Direction::Output].map(|direction| {
        let mut facts = findings.of(root).into_iter();
        facts.all(|fact| fact.verdict(direction).0 == Class::Compatible)
    })
}

#[test]
fn what_is_called_compatible_refuses_no_value() {
    let pairs = std::env::var("OPGEN_DIFF_PAIRS").map_or(1500, |it| it.parse().unwrap());
    let mut rng = Rng::with_seed(0);
    let values: Vec<Value> = (0..300).map(|_| value(&mut rng, 2)).collect();
    let (mut called, mut sampled, mut one_way, mut refuted) = (0, 0, 0, 0);
    for seed in 0..pairs {
        let rng = &mut Rng::with_seed(seed);
        let mut old = json!({"A": schema(rng, 2, false), "B": schema(rng, 1, false)});
        let mut new = old.clone();
        for _ in 0..rng.u8(1..3) {
            let name = pick(rng, &["A", "A", "A", "B"]);
            edit(rng, &mut new[name]);
        }
        if rng.bool() {
            std::mem::swap(&mut old, &mut new);
        }
        let [before, after] = [&old, &new].map(|types| {
            let options = jsonschema::draft202012::options().should_validate_formats(true);
            let validator = options
                .build(&json!({"$ref": "#/$defs/A", "$defs": types}))
                .unwrap();
            Vec::from_iter(values.iter().map(|value| validator.is_valid(value)))
        });
        let [input, output] = compatible(&old, &new);
        for (compatible, way, from, to) in [
            (input, "input", &before, &after),
            (output, "output", &after, &before),
        ] {
            let lost = (0..values.len())
                .find(|at| from[*at] && !to[*at])
                .map(|at| &values[at]);
            refuted += u64::from(lost.is_some());
            if compatible {
                assert!(
                    lost.is_none(),
                    "seed {seed}, as an {way}: {}\n{old}\n{new}",
                    json!(lost)
                );
                called += 1;
                one_way += u64::from(before != after);
                sampled += from.iter().map(|valid| u64::from(*valid)).sum::<u64>();
            }
        }
    }
    println!(
        "{pairs} pairs, each both ways: {called} called compatible, {one_way} of them with a \
         sampled difference; {sampled} values confirmed; {refuted} others refuted by a value"
    );
    assert!(called > pairs * 2 / 3 && one_way > pairs / 10 && refuted > pairs / 5);
    assert!(sampled > called * 20);
}
