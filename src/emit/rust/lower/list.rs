//! Arrays: lists and tuples.

use serde_json::Value;

use super::conjunction::looks_inside;
use super::{Conjunction, Lowering, Site};
use crate::emit::rust::items::Type;
use crate::model::schema::{self, Schema};

/// The standard library's traits stop here.
const LONGEST_TUPLE: usize = 12;

impl<'a> Lowering<'a> {
    pub(super) fn list(&mut self, all: &Conjunction<'a>, site: &Site) -> Type {
        let sometimes = ["contains", "unevaluatedItems", "if", "then", "else", "not"];
        let conditional = sometimes
            .iter()
            .flat_map(|keyword| all.stated(keyword))
            .any(looks_inside)
            || all.states_any(&["const", "enum"]);
        let prefix = all
            .own()
            .map(|schema| schema::list(schema, "prefixItems").len())
            .max();
        let prefix = prefix.unwrap_or(0);

        let item = match (conditional, prefix) {
            (true, _) => self.fall_back(site, "what its items hold depends on a condition"),
            (false, 0) => {
                let mut inner = site.inside("item", "/items");
                inner = all.stated("items").fold(inner, Site::named_by);
                self.any(Conjunction::of(all.stated("items")), &inner)
            }
            (false, _) => return self.tuple(all, prefix, site),
        };
        Type::List(Box::new(item))
    }

    fn tuple(&mut self, all: &Conjunction<'a>, length: usize, site: &Site) -> Type {
        let mut bounds = [all.stated("minItems"), all.stated("maxItems")]
            .map(|bounds| bounds.filter_map(Value::as_u64).map(|bound| bound as usize));
        let full = bounds[0].any(|least| least >= length);
        let closed =
            bounds[1].any(|most| most <= length) || all.stated("items").any(|i| i == false);
        if !(full && closed && length <= LONGEST_TUPLE) {
            let reason = "its items differ by position, and it is no tuple of one fixed length";
            return Type::List(Box::new(self.fall_back(site, reason)));
        }
        let parts: Vec<Type> = (0..length)
            .map(|index| {
                let at = |schema: &'a Schema| {
                    schema::list(schema, "prefixItems")
                        .get(index)
                        .or(schema.get("items"))
                };
                let inner = site.inside(&format!("item {index}"), &format!("/prefixItems/{index}"));
                self.any(Conjunction::of(all.own().filter_map(at)), &inner)
            })
            .collect();
        match parts.as_slice() {
            [only] => Type::List(Box::new(only.clone())),
            _ => Type::Tuple(parts),
        }
    }
}
