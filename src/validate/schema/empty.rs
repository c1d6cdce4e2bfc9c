//! Finds schemas that no value satisfies. It may miss one, but it never blames a sound one.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use serde_json::{Map, Number, Value};

use super::keywords::judging;
use super::{Types, Values};
use crate::diagnostic::{Code, quote};
use crate::load::Node;
use crate::model::integers::IntegerRange;
use crate::model::schema::get;
use crate::model::schema::{JSON_TYPES, choices, list, properties, required, target};
use crate::model::{Domain, Domains, Kinds, Schema};
use crate::validate::report::Report;

enum Reason<'a> {
    Conflict(String),
    /// A required name that a closed object lacks.
    Undeclared(&'a str),
}

/// Whether the types and listed values of these conjuncts admit a JSON type.
pub fn may_be(parts: &[&Schema], name: &str) -> bool {
    let admits = |part: &&Schema| Kinds::named(name).within(Domain::own(part).kinds());
    parts.iter().all(admits)
}

/// Reports a schema that is empty by its own doing. False if it is empty or has an error.
pub(super) fn check<'n>(
    schema: &Schema,
    types: &Types,
    node: &impl Fn() -> &'n Node,
    values: &mut Values,
    report: &mut Report,
) -> bool {
    let Some(parts) = types.parts(schema) else {
        return false;
    };
    let Some(why) = reason(&parts, types, 0) else {
        queue_listed_values(schema, node, values);
        return true;
    };
    let is_empty = |inner: &Schema| {
        let parts = types.parts(inner);
        parts.is_some_and(|parts| reason(&parts, types, 0).is_some())
    };
    let referred = target(schema).and_then(|key| types.definitions.get(key));
    let inherited = list(schema, "allOf").iter().chain(referred);
    if inherited.chain(choices(schema).flatten()).any(is_empty) {
        return false;
    }
    match why {
        Reason::Undeclared(name) => undeclared(name, &parts, node(), report),
        Reason::Conflict(why) => {
            let message = format!("no value satisfies this schema: {why}");
            let help = "loosen or remove one of the constraints";
            report.add(Code::EmptySchema, &node().at, message, help);
        }
    }
    false
}

pub(super) fn undeclared(name: &str, parts: &[&Schema], node: &Node, report: &mut Report) {
    let mut listed = node.get("required").into_iter().flat_map(Node::items);
    let at = &listed
        .find(|item| item.text() == Some(name))
        .unwrap_or(node)
        .at;
    let fields = parts.iter().flat_map(|part| properties(part));
    let fields: Vec<&str> = fields.map(|(field, _)| field.as_str()).collect();
    let help = if fields.contains(&name) {
        "`additionalProperties: false` refuses the fields of the other parts: move it out".into()
    } else {
        report.suggest(
            name,
            fields,
            "add it to `properties`, or remove it from `required`",
        )
    };
    let message = format!(
        "{} is required, but the object has no such field",
        quote(name)
    );
    report.add(Code::UndeclaredRequired, at, message, help);
}

/// Leaves it to the validator whether any listed value passes the schema's other keywords.
fn queue_listed_values<'n>(schema: &Schema, node: &impl Fn() -> &'n Node, values: &mut Values) {
    let listed: Vec<&Value> = list(schema, "enum")
        .iter()
        .chain(get(schema, "const"))
        .collect();
    let mut further = judging(schema).filter(|keyword| *keyword != "type");
    if !listed.is_empty() && further.nth(1).is_some() {
        let (slot, listed) = (values.schema(schema), listed.into_iter().cloned().collect());
        values.expect_any(slot, listed, node(), Code::EmptySchema, "each listed value");
    }
}

/// Why no value satisfies all of these conjuncts. `depth` counts the members that led to them.
fn reason<'a>(parts: &[&'a Schema], types: &'a Types, depth: usize) -> Option<Reason<'a>> {
    let conflict = |why: &str| Some(Reason::Conflict(why.to_owned()));
    // `false` is the deliberate way to forbid a member.
    if parts.iter().any(|part| **part == false) {
        return None;
    }
    let domains = Domains::new(&types.definitions);
    let mut domain = Domain::of_kinds(Kinds::ANY);
    for part in parts {
        let unions = choices(part).map(|branches| domains.of_any(branches));
        domain = unions.fold(domain.and(Domain::own(part)), Domain::and);
        let negated = get(part, "not").filter(|inner| inner.get("type").is_some());
        if negated.is_some_and(|inner| admits_all(inner, domain.kinds())) {
            return conflict("`not` excludes its type");
        }
        let branches = list(part, "oneOf");
        if branches.len() > 1 && branches.windows(2).all(|pair| pair.first() == pair.last()) {
            return conflict("every branch of `oneOf` is the same");
        }
    }
    let kinds = domain.kinds();
    // Other types may pass, but nobody means to require a field only to refuse every object.
    if let (true, Some(Reason::Undeclared(name))) = (kinds.has(Kinds::OBJECT), object_reason(parts))
    {
        return Some(Reason::Undeclared(name));
    }
    if kinds == Kinds::NONE {
        return conflict("its types or listed values exclude each other");
    }
    let possible = JSON_TYPES.into_iter().filter(|name| match *name {
        "number" => Kinds::NUMBER.within(kinds),
        _ => kinds.has(Kinds::named(name)),
    });
    let mut reasons = possible.map(|name| match name {
        "string" => crossed(parts, "minLength", "maxLength"),
        "array" => array_reason(parts),
        "object" => object_reason(parts).or_else(|| member_reason(parts, types, depth)),
        "number" => number_reason(parts),
        "integer" => number_reason(parts).or_else(|| integer_reason(parts)),
        _ => None,
    });
    let first = reasons.next()??;
    reasons.all(|reason| reason.is_some()).then_some(first)
}

/// Whether a schema states only types, and these kinds are among them.
fn admits_all(schema: &Schema, kinds: Kinds) -> bool {
    let alone = schema.as_object().is_some_and(|members| members.len() == 1);
    alone && kinds != Kinds::NONE && kinds.within(Domain::own(schema).kinds())
}

/// A required member for which the conjuncts give schemas that exclude each other.
fn member_reason<'a>(parts: &[&'a Schema], types: &'a Types, depth: usize) -> Option<Reason<'a>> {
    if depth > 0 || parts.len() < 2 {
        return None;
    }
    parts
        .iter()
        .flat_map(|part| required(part))
        .find_map(|name| {
            let given = parts.iter().filter_map(|part| part["properties"].get(name));
            let given: Vec<_> = given
                .map(|schema| types.parts(schema))
                .collect::<Option<_>>()?;
            let sound = |parts: &Vec<&'a Schema>| reason(parts, types, depth + 1).is_none();
            let clash = given.len() > 1 && given.iter().all(sound) && !sound(&given.concat());
            clash.then(|| Reason::Conflict(format!("its parts disagree about {}", quote(name))))
        })
}

fn bounds<'a>(parts: &[&'a Schema], keyword: &str) -> impl Iterator<Item = &'a Number> {
    parts
        .iter()
        .filter_map(move |part| get(part, keyword)?.as_number())
}

fn compare(a: &Number, b: &Number) -> Ordering {
    match (a.as_i128(), b.as_i128()) {
        (Some(a), Some(b)) => a.cmp(&b),
        _ => a
            .as_f64()
            .partial_cmp(&b.as_f64())
            .unwrap_or(Ordering::Equal),
    }
}

fn crossed(parts: &[&Schema], low: &str, high: &str) -> Option<Reason<'static>> {
    let floor = bounds(parts, low).max_by(|a, b| compare(a, b))?;
    let ceiling = bounds(parts, high).min_by(|a, b| compare(a, b))?;
    let exclusive = low.starts_with("exclusive") || high.starts_with("exclusive");
    let order = compare(floor, ceiling);
    (order.is_gt() || exclusive && order.is_eq())
        .then(|| Reason::Conflict(format!("`{low}` is {floor} and `{high}` is {ceiling}")))
}

fn number_reason(parts: &[&Schema]) -> Option<Reason<'static>> {
    ["minimum", "exclusiveMinimum"].iter().find_map(|low| {
        let mut highs = ["maximum", "exclusiveMaximum"].iter();
        highs.find_map(|high| crossed(parts, low, high))
    })
}

fn integer_reason(parts: &[&Schema]) -> Option<Reason<'static>> {
    let rounded = |keyword: &'static str, round: fn(f64) -> f64, step: i128| {
        bounds(parts, keyword).filter_map(move |n| {
            let whole = n.as_i128().or(n.as_f64().map(|n| round(n) as i128));
            whole.map(|whole| whole.saturating_add(step))
        })
    };
    let (low, high) = IntegerRange::of(parts).limits();
    let lows = rounded("minimum", f64::ceil, 0).chain(rounded("exclusiveMinimum", f64::floor, 1));
    let highs = rounded("maximum", f64::floor, 0).chain(rounded("exclusiveMaximum", f64::ceil, -1));
    let (low, high) = (
        lows.fold(low.into(), i128::max),
        highs.fold(high.into(), i128::min),
    );
    let steps = bounds(parts, "multipleOf").filter_map(Number::as_i128);
    let mut steps = steps.filter(|step| *step > 0);
    (low > high || steps.any(|step| high - high.rem_euclid(step) < low))
        .then(|| Reason::Conflict("no 64-bit integer is within its bounds".to_owned()))
}

/// Whether a schema is one of the deliberate ways to say "nothing".
pub(super) fn forbids(schema: &Schema) -> bool {
    let negated = &schema["not"];
    *schema == false || *negated == true || negated.as_object().is_some_and(Map::is_empty)
}

fn array_reason(parts: &[&Schema]) -> Option<Reason<'static>> {
    let fewest = bounds(parts, "minItems").filter_map(Number::as_u64).max();
    let own = parts.iter().find_map(|part| {
        let room = list(part, "prefixItems").len() as u64;
        if forbids(&part["items"]) && fewest > Some(room) {
            let why = "`minItems` asks for more items than `items` admits";
            return Some(Reason::Conflict(why.to_owned()));
        }
        get(part, "contains")?;
        crossed(&[part], "minContains", "maxContains")
    });
    own.or_else(|| crossed(parts, "minItems", "maxItems"))
}

fn object_reason<'a>(parts: &[&'a Schema]) -> Option<Reason<'a>> {
    let names: BTreeSet<&str> = parts.iter().flat_map(|part| required(part)).collect();
    for part in parts {
        let closed = get(part, "additionalProperties").is_some_and(|it| it == false)
            && get(part, "patternProperties").is_none_or(Schema::is_null);
        let mut fewest = bounds(parts, "minProperties").filter_map(Number::as_u64);
        if closed && fewest.any(|fewest| fewest > properties(part).count() as u64) {
            let why = "`minProperties` asks for more members than it admits";
            return Some(Reason::Conflict(why.to_owned()));
        }
        for name in &names {
            match part["properties"].get(name) {
                None if closed => return Some(Reason::Undeclared(name)),
                Some(member) if forbids(member) => {
                    let why = format!("{} is both required and forbidden", quote(name));
                    return Some(Reason::Conflict(why));
                }
                _ => {}
            }
        }
    }
    let mut limits = bounds(parts, "maxProperties").filter_map(Number::as_u64);
    if limits.any(|limit| limit < names.len() as u64) {
        let why = "it requires more members than `maxProperties` allows";
        return Some(Reason::Conflict(why.to_owned()));
    }
    crossed(parts, "minProperties", "maxProperties")
}
