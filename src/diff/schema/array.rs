//! Compares what two schemas say of a list's items.

use super::bounds::{self, Difference};
use super::fact::Shift;
use super::variant::stated;
use super::{Graph, Mode, Parts};
use crate::model::Schema;
use crate::model::schema::list;

pub const KEYWORDS: [&str; 5] = [
    "items",
    "maxItems",
    "minItems",
    "prefixItems",
    "uniqueItems",
];

impl<'a> Graph<'a> {
    pub(super) fn arrays(&mut self, old: &[&'a Schema], new: &[&'a Schema]) {
        let lengths = old
            .iter()
            .chain(new)
            .map(|it| list(it, "prefixItems").len());
        for at in 0..lengths.max().unwrap_or(0) {
            let step = format!("/prefixItems/{at}");
            self.descend(Mode::Whole, item(old, at), item(new, at), &step);
        }
        let items = (stated(old, "items"), stated(new, "items"));
        self.descend(Mode::Whole, items.0, items.1, "/items");

        let mut found = bounds::counts(old, new, &["minItems", "maxItems"]);
        let [was, is] = [old, new].map(|parts| parts.iter().any(|it| it["uniqueItems"] == true));
        found.extend(Shift::of(is && !was, was && !is).map(|shift| {
            let text = match is {
                true => "may no longer repeat an item",
                false => "may now repeat an item",
            };
            Difference::new(&["uniqueItems"], shift, text.to_owned())
        }));
        for it in found {
            self.tell(
                self.edited(old, new, it.keywords),
                it.shift,
                it.code,
                it.text,
            );
        }
    }
}

/// The schemas for the item at an index.
fn item<'a>(parts: &[&'a Schema], at: usize) -> Parts<'a> {
    let own = |part: &&'a Schema| list(part, "prefixItems").get(at).or(part.get("items"));
    parts.iter().filter_map(own).collect()
}
