//! The validator's errors as faults: each points at its member and none quotes a value.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Error;

use crate::Fault;
use crate::wire::child_pointer;

/// Keeps the answer small however much is wrong.
pub(crate) const MOST_FAULTS: usize = 200;
const MOST_ALTERNATIVES: usize = 8;
pub(crate) const MOST_CHARACTERS: usize = 1000;

pub(super) fn describe<'a>(errors: impl Iterator<Item = ValidationError<'a>>) -> Vec<Fault> {
    let faults = errors.flat_map(|error| faults(&error));
    faults.take(MOST_FAULTS).collect()
}

fn faults(error: &ValidationError<'_>) -> Vec<Fault> {
    let at = error.instance_path().as_str();
    let of_member = |name: &str, detail: &str| Fault {
        pointer: child_pointer(at, name),
        detail: detail.to_owned(),
    };
    let detail = match error.kind() {
        Error::Required { property } => {
            return vec![of_member(property.as_str().unwrap_or(""), "is required")];
        }
        Error::AdditionalProperties { unexpected }
        | Error::UnevaluatedProperties { unexpected } => {
            let unknown = unexpected.iter().take(MOST_FAULTS);
            return unknown.map(|name| of_member(name, UNKNOWN)).collect();
        }
        Error::FalseSchema => match error.instance().as_object() {
            // An object that may have no member at all is reported as a whole.
            Some(members) if closes_its_own_object(error) => {
                let unknown = members.keys().take(MOST_FAULTS);
                return unknown.map(|name| of_member(name, UNKNOWN)).collect();
            }
            _ => "is not allowed".to_owned(),
        },
        Error::AnyOf { context } | Error::OneOfNotValid { context } => return union(at, context),
        Error::OneOfMultipleValid { .. } => {
            "fits more than one alternative, and must fit exactly one".to_owned()
        }
        Error::PropertyNames { error } => format!("has a name that {}", predicate(error)),
        _ => predicate(error),
    };
    vec![fault(at, &detail)]
}

const UNKNOWN: &str = "is not a known field";

fn closes_its_own_object(error: &ValidationError<'_>) -> bool {
    let keyword = error.schema_path().as_str();
    keyword.ends_with("/additionalProperties")
        && !keyword.ends_with("/properties/additionalProperties")
}

fn fault(pointer: &str, detail: &str) -> Fault {
    Fault {
        pointer: pointer.to_owned(),
        detail: detail.chars().take(MOST_CHARACTERS).collect(),
    }
}

/// A sentence about the value, without its subject.
fn predicate(error: &ValidationError<'_>) -> String {
    match error.kind() {
        Error::Constant { expected_value } => format!("must be {expected_value}"),
        Error::Enum { options } => format!("must be one of {options}"),
        Error::Format { format } => format!("is not a valid {format}"),
        Error::Contains => "has no item of the kind that it must contain".to_owned(),
        Error::Not { schema } => format!("must not fit {schema}"),
        Error::AdditionalItems { limit } => format!("has more than {limit} items"),
        Error::UnevaluatedItems { .. } => "has items that are not allowed".to_owned(),
        Error::BacktrackLimitExceeded { .. } => "takes too long to match its pattern".to_owned(),
        _ => error.masked_with("").to_string().trim_start().to_owned(),
    }
}

/// Reports the alternative that the value was plainly meant to be, else what each one lacks.
fn union(at: &str, branches: &[Vec<ValidationError<'static>>]) -> Vec<Fault> {
    let is_wrong_type = |error: &ValidationError<'_>| {
        matches!(error.kind(), Error::Type { .. }) && error.instance_path().as_str() == at
    };
    let is_wrong_tag = |error: &ValidationError<'_>| {
        let single = match error.kind() {
            Error::Enum { options } => options.get(1).is_none(),
            kind => matches!(kind, Error::Constant { .. }),
        };
        let parent = error.instance_path().as_str().rsplit_once('/');
        single && parent.is_some_and(|(parent, _)| parent == at)
    };
    let rules_out = |error: &ValidationError<'_>| is_wrong_type(error) || is_wrong_tag(error);
    let mut likely = branches.iter().filter(|it| !it.iter().any(rules_out));
    if let (Some(meant), None) = (likely.next(), likely.next()) {
        return meant.iter().flat_map(faults).take(MOST_FAULTS).collect();
    }
    let reasons = branches
        .iter()
        .take(MOST_ALTERNATIVES)
        .filter_map(|errors| {
            let telling = errors.iter().find(|it| rules_out(it)).or(errors.first())?;
            let Fault { pointer, detail } = faults(telling).into_iter().next()?;
            let member = pointer.strip_prefix(at)?.strip_prefix('/').unwrap_or("it");
            Some(format!("{member} {detail}"))
        });
    let reasons = reasons.collect::<Vec<_>>().join("; or ");
    vec![fault(
        at,
        &format!("fits none of the alternatives: {reasons}"),
    )]
}
