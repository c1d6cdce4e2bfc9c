//! Defaults: whether a schema brings one, and whether it satisfies that schema.

use super::{Types, Values, cycles, keywords};
use crate::diagnostic::Code;
use crate::load::Node;
use crate::model::Schema;
use crate::model::resolve::conjuncts;
use crate::model::schema::{list, properties, target};

impl Types {
    /// Queues a schema's default, or one that it inherits and may have ruled out.
    pub(super) fn check_default<'n>(
        &self,
        schema: &Schema,
        node: &impl Fn() -> &'n Node,
        values: &mut Values,
    ) {
        let (default, what) = if schema.get("default").is_some() {
            (schema.get("default"), "the default")
        } else if schema.get("allOf").is_some() || keywords::judging(schema).nth(1).is_some() {
            let mut parts = conjuncts(schema, &self.definitions).into_iter().rev();
            (
                parts.find_map(|part| part.get("default")),
                "the inherited default",
            )
        } else {
            return;
        };
        if let Some(default) = default {
            let (slot, node) = (values.schema(schema), node().nearest("/default"));
            values.expect_any(
                slot,
                vec![default.clone()],
                node,
                Code::InvalidDefault,
                what,
            );
        }
    }

    /// Whether the server fills in a default for this schema or for a member of it.
    pub fn has_default(&self, schema: &Schema) -> bool {
        let defaulted = self.defaulted.get_or_init(|| {
            let keys = cycles::leading_to(&self.definitions, states_default);
            keys.into_iter().map(str::to_owned).collect()
        });
        let mut targets = Vec::new();
        states_default(schema, &mut targets) || targets.iter().any(|key| defaulted.contains(*key))
    }
}

/// Whether a schema or a member states a default. If not, `targets` are where one may come from.
fn states_default<'a>(schema: &'a Schema, targets: &mut Vec<&'a str>) -> bool {
    targets.extend(target(schema));
    let members = properties(schema).map(|(_, member)| member);
    let mut inner = list(schema, "allOf").iter().chain(members);
    schema.get("default").is_some() || inner.any(|inner| states_default(inner, targets))
}
