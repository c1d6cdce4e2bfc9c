//! What a service has only while some operation needs it.

use super::schema::get;
use super::{Approval, Descriptor, Encoding, Schema, Terms, Timing};

pub type Test = fn(&Terms) -> bool;
pub type SchemaTest = fn(&Schema) -> bool;

/// The records in `templates/builtins/` that policies ask for.
pub const BUILT_INS: [(&str, Test); 5] = [
    ("tasks", |it| it.task == Timing::Durable || it.workflow),
    ("approvals", |it| it.approval == Approval::PolicyMayRequire),
    ("receipts", |it| it.leaves_receipt() || it.workflow),
    ("plans", |it| it.workflow),
    ("budget", |it| it.cost.is_some()),
];

pub fn is_multipart(op: &Descriptor) -> bool {
    op.rest().is_some_and(|it| it.takes(Encoding::Multipart))
}

/// The runtime's features that judge some keywords, and whether a schema has one of those.
pub const KEYWORDS: [(&str, SchemaTest); 2] = [
    ("formats", |it| {
        get(it, "format").or(get(it, "multipleOf")).is_some()
    }),
    ("patterns", |it| {
        get(it, "pattern")
            .or(get(it, "patternProperties"))
            .is_some()
    }),
];

/// Whether a schema has one of the formats that need Unicode's tables for domain names.
pub fn is_idn(schema: &Schema) -> bool {
    matches!(
        get(schema, "format").and_then(Schema::as_str),
        Some("idn-email" | "idn-hostname")
    )
}
