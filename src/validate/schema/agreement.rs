//! The validator against independent implementations, on seeded random schemas and patterns.

use fastrand::Rng;
use opgen::validator::{Budget, Patterns, Validator};
use serde_json::{Map, Value, json};

use crate::model::Definitions;

const NAMES: [&str; 4] = ["a", "b", "ab", "x1"];

fn pick<T: Clone>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())].clone()
}

fn value(rng: &mut Rng, depth: usize) -> Value {
    match rng.usize(..if depth == 0 { 1 } else { 4 }) {
        0 => json!([null, true, 0, 1, 2, 1.5, "", "a", "ab", [], {}])[rng.usize(..11)].clone(),
        1 => (0..rng.usize(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..4))
            .map(|_| (pick(rng, &NAMES), value(rng, depth - 1)))
            .collect(),
    }
}

/// `may_refer` is false until the schema has stepped into a part, so that no reference loops.
fn schema(rng: &mut Rng, depth: usize, may_refer: bool) -> Value {
    if depth == 0 || rng.usize(..8) == 0 {
        return match rng.usize(..6) {
            0 if may_refer => json!({"$ref": "#/$defs/Root"}),
            1 => rng.bool().into(),
            2 => json!({"const": value(rng, 0)}),
            3 => json!({"required": [pick(rng, &NAMES)]}),
            4 => json!({"pattern": pick(rng, &["^a", "(?<!a)b", "1$"])}),
            _ => json!({"type": pick(rng, &["object", "array", "string", "integer"])}),
        };
    }
    let same = |rng: &mut Rng| schema(rng, depth - 1, may_refer);
    let part = |rng: &mut Rng| schema(rng, depth - 1, true);
    let parts = [
        "additionalProperties",
        "contains",
        "items",
        "propertyNames",
        "unevaluatedItems",
        "unevaluatedProperties",
    ];
    let mut keywords = Map::new();
    for _ in 0..rng.usize(1..4) {
        let more = match rng.usize(..12) {
            0 | 1 => json!({pick(rng, &["allOf", "anyOf", "oneOf"]): [same(rng), same(rng)]}),
            2 => json!({"if": same(rng), pick(rng, &["then", "else"]): same(rng)}),
            3 => json!({"not": same(rng)}),
            4 => json!({"dependentSchemas": {pick(rng, &NAMES): same(rng)}}),
            5 => json!({"properties": {pick(rng, &NAMES): part(rng), "a": part(rng)}}),
            6 => json!({"patternProperties": {pick(rng, &["^a", "b$", r"\d"]): part(rng)}}),
            7 => json!({"prefixItems": [part(rng)], "uniqueItems": rng.bool()}),
            8 => json!({pick(rng, &["minContains", "maxContains"]): rng.usize(..3)}),
            _ => json!({pick(rng, &parts): part(rng)}),
        };
        keywords.extend(more.as_object().unwrap().clone());
    }
    keywords.into()
}

#[test]
fn verdicts_are_those_of_jsonschema() {
    let rng = &mut Rng::with_seed(1);
    let mut verdicts = [0, 0];
    for _ in 0..1500 {
        let definitions = Definitions::from([("Root".to_owned(), schema(rng, 3, false))]);
        let whole = json!({"$ref": "#/$defs/Root", "$defs": definitions});
        let theirs = jsonschema::draft202012::new(&whole).unwrap();
        let ours = Validator::new([&whole], &definitions, &mut Patterns::default()).unwrap();
        for _ in 0..30 {
            let value = value(rng, 3);
            let is_valid = ours
                .flaws(&whole, &value, 10, &Budget::default())
                .unwrap()
                .is_empty();
            assert_eq!(is_valid, theirs.is_valid(&value), "{value} in {whole}");
            verdicts[usize::from(is_valid)] += 1;
        }
    }
    assert!(verdicts.iter().all(|it| *it > 10_000), "{verdicts:?}");
}

#[test]
fn each_assertion_is_judged_and_worded_as_by_jsonschema() {
    let rng = &mut Rng::with_seed(1);
    let numbers = json!([
        0,
        1,
        2,
        -1,
        1.5,
        -0.5,
        1e300,
        -1e300,
        1e20,
        u64::MAX,
        u64::MAX - 1,
        i64::MIN,
        i64::MAX,
        9007199254740992_u64,
        9007199254740993_u64,
        18446744073709551616.0,
        -9223372036854777856.0
    ]);
    let number = |rng: &mut Rng| pick(rng, numbers.as_array().unwrap());
    let any = |rng: &mut Rng| match rng.usize(..5) {
        0 | 1 => number(rng),
        2 => "é🙂a"[..pick(rng, &[0, 2, 6, 7])].into(),
        _ => value(rng, 1),
    };
    let (definitions, mut verdicts) = (Definitions::new(), [0, 0]);
    for _ in 0..3000 {
        let end = pick(rng, &["min", "max"]);
        let types = ["null", "boolean", "number", "string", "array", "object"];
        let (schema, has_own_words) = match rng.usize(..8) {
            0 => (
                json!({"type": pick(rng, &[&types[..], &["integer"]].concat())}),
                false,
            ),
            1 => (
                json!({"type": [types[rng.usize(..3)], types[rng.usize(3..6)]]}),
                false,
            ),
            2 => (
                json!({format!("{end}{}", pick(rng, &["Length", "Items", "Properties"])): rng.usize(..4)}),
                false,
            ),
            3 => (json!({format!("{end}imum"): number(rng)}), false),
            4 => (
                json!({pick(rng, &["exclusiveMinimum", "exclusiveMaximum"]): number(rng)}),
                false,
            ),
            5 => (json!({"enum": [any(rng), any(rng), any(rng)]}), true),
            6 => (json!({"const": any(rng)}), true),
            _ => (
                json!({"dependentRequired": {pick(rng, &NAMES): [pick(rng, &NAMES)]}}),
                true,
            ),
        };
        let theirs = jsonschema::draft202012::new(&schema).unwrap();
        let ours = Validator::new([&schema], &definitions, &mut Patterns::default()).unwrap();
        for _ in 0..20 {
            let value = any(rng);
            let flaw = ours
                .flaws(&schema, &value, 1, &Budget::default())
                .unwrap()
                .pop();
            let error = theirs
                .validate(&value)
                .err()
                .map(|it| it.masked_with("").to_string());
            // Here an integer has 64 bits.
            let flaw = flaw.filter(|it| !it.detail.contains("64-bit"));
            assert_eq!(flaw.is_some(), error.is_some(), "{value} in {schema}");
            verdicts[usize::from(flaw.is_some())] += 1;
            if let Some((flaw, error)) = flaw.zip(error).filter(|_| !has_own_words) {
                assert_eq!(flaw.detail, error.trim_start());
            }
        }
    }
    assert!(verdicts.iter().all(|it| *it > 10_000), "{verdicts:?}");
}

fn pattern(rng: &mut Rng, depth: usize) -> String {
    let atoms = [
        "a", "b", "é", ".", r"\w", r"\W", r"\d", r"\s", r"\S", "[^a]", r"[\w-]",
    ];
    let terms = (0..rng.usize(1..4)).map(|_| {
        let atom = match rng.usize(..if depth == 0 { 6 } else { 10 }) {
            0 => return pick(rng, &["^", "$", r"\b", r"\B"]).to_owned(),
            1..6 => pick(rng, &atoms).to_owned(),
            // No group can be empty, since regress never ends on some loops of such groups.
            6 => format!("(?:.{}|{}a)", pattern(rng, depth - 1), pattern(rng, 0)),
            7 => format!(r"(?:(.{}){}\1)", pattern(rng, depth - 1), pattern(rng, 0)),
            _ => {
                let kind = pick(rng, &["=", "!", "<=", "<!"]);
                return format!("(?{kind}{})", pattern(rng, depth - 1));
            }
        };
        atom + pick(rng, &["", "", "", "*", "+", "?", "*?", "{2}", "{1,2}?"])
    });
    terms.collect()
}

#[test]
fn matches_are_those_of_an_ecmascript_engine() {
    let rng = &mut Rng::with_seed(1);
    let characters = [
        'a', 'a', 'b', 'é', '1', '٣', '-', ' ', '\n', '\r', '\u{feff}', '\u{85}',
    ];
    for _ in 0..1500 {
        let (pattern, mut ours) = (pattern(rng, 2), Patterns::default());
        let theirs = regress::Regex::with_flags(&pattern, "u").unwrap();
        assert!(ours.compile(&pattern).is_some(), "{pattern}");
        for _ in 0..30 {
            let text = String::from_iter((0..rng.usize(..7)).map(|_| pick(rng, &characters)));
            let matches = theirs.find(&text).is_some();
            assert_eq!(
                ours.matches(&pattern, &text),
                matches,
                "{text:?} in {pattern}"
            );
        }
    }
}
