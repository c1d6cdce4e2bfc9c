//! What a schema says of one place in its values, for judging a value that is not known yet.

use serde_json::{Map, Value, json};

use crate::calls::Schema;
use crate::contract::resolve::{Order, Resolver, candidates, named};
use crate::contract::schema::choices;
use crate::contract::{Contract, Kinds};
use crate::json::{Step, child_pointer};
use crate::wire::Slot;

/// How many places one comparison or one stand-in visits, since a schema may be recursive.
const MOST_PLACES: usize = 64;

pub(crate) struct Shape<'a> {
    contract: &'a Contract,
    slot: Slot<'a>,
    /// The schemas that may apply here, and those of them that always do.
    possible: Vec<&'a Value>,
    certain: Vec<&'a Value>,
}

impl Schema {
    /// `None` if the schema knows no such place.
    pub fn shape_at<'a>(&'a self, path: &'a [String]) -> Option<Shape<'a>> {
        let slot = Slot::new(&self.contract, self.root());
        let root = Shape::new(&self.contract, slot, vec![self.root()], vec![self.root()]);
        path.iter()
            .try_fold(root, |shape, token| shape.child(token))
    }
}

impl<'a> Shape<'a> {
    fn new(
        contract: &'a Contract,
        slot: Slot<'a>,
        possible: Vec<&'a Value>,
        certain: Vec<&'a Value>,
    ) -> Self {
        let resolver = || Resolver::new(&contract.definitions, Order::Nearest);
        Self {
            contract,
            slot,
            possible: resolver().with(possible, |it| Vec::from_iter(choices(it).flatten())),
            certain: resolver().all(certain),
        }
    }

    fn kinds(&self) -> Kinds {
        self.slot.kinds()
    }

    pub fn is_list(&self) -> bool {
        self.kinds().without(Kinds::NULL) == Kinds::ARRAY
    }

    /// An object that lists its members has only those, unless it says that it may have more.
    fn child(&self, token: &'a str) -> Option<Self> {
        let (step, slot) = match token.parse() {
            Ok(index) if self.kinds().has(Kinds::ARRAY) => {
                (Step::Item(index), self.slot.item(index))
            }
            _ => (Step::Member(token), self.slot.member(token)),
        };
        let of = |schema: &&'a Value| {
            Vec::from_iter(
                candidates(schema, step)
                    .into_iter()
                    .filter(|it| **it != false),
            )
        };
        let possible = Vec::from_iter(self.possible.iter().flat_map(of));
        if matches!(step, Step::Member(_)) && possible.is_empty() && self.members().next().is_some()
        {
            return None;
        }
        let is_certain = |schema: &&&Value| {
            named(schema, step).is_some() || schema.get("patternProperties").is_none()
        };
        let certain = self
            .certain
            .iter()
            .filter(is_certain)
            .flat_map(of)
            .collect();
        let child = Self::new(self.contract, slot, possible, certain);
        (child.kinds() != Kinds::NONE).then_some(child)
    }

    fn members(&self) -> impl Iterator<Item = &'a String> {
        let listed = (self.possible.iter().copied()).filter_map(|it| it["properties"].as_object());
        listed.flat_map(Map::keys)
    }

    fn required(&self) -> impl Iterator<Item = &'a str> {
        let listed = (self.certain.iter().copied()).filter_map(|it| it["required"].as_array());
        listed.flatten().filter_map(Value::as_str)
    }

    /// All that a value here can be, if the schema lists that.
    fn values(&self) -> Option<&'a [Value]> {
        self.certain.iter().copied().find_map(|it| {
            let only = it.get("const").map(std::slice::from_ref);
            only.or_else(|| Some(it["enum"].as_array()?.as_slice()))
        })
    }

    /// Why values of this shape don't fit `target`. One that fits only at times is let pass.
    pub fn misfit(&self, target: &Self) -> Option<String> {
        self.misfit_at(target, "", &mut { MOST_PLACES })
    }

    fn misfit_at(&self, target: &Self, at: &str, left: &mut usize) -> Option<String> {
        *left = left.checked_sub(1)?;
        let it = match at {
            "" => "it".to_owned(),
            at => format!("its {at}"),
        };
        let (given, wanted) = (self.kinds(), target.kinds());
        let shared = (given & wanted).without(Kinds::NULL);
        if shared == Kinds::NONE && !(given == Kinds::NULL && wanted.has(given)) {
            let (given, wanted) = (given.names().join(" or "), wanted.names().join(" or "));
            return Some(format!(
                "{it} is of type {given}, and must be of type {wanted}"
            ));
        }
        if let Some((given, wanted)) = self.values().zip(target.values())
            && !given.iter().any(|value| wanted.contains(value))
        {
            return Some(format!("{it} is never one of {}", json!(wanted)));
        }
        let mut below = |token: &'a str| {
            let (given, wanted) = (self.child(token)?, target.child(token)?);
            given.misfit_at(&wanted, &child_pointer(at, token), left)
        };
        if shared == Kinds::ARRAY {
            return below("0");
        }
        if shared != Kinds::OBJECT {
            return None;
        }
        if let Some(name) = target.required().find(|name| self.child(name).is_none()) {
            return Some(format!("{it} lacks the required member `{name}`"));
        }
        let refused = |name: &&'a str| target.slot.member(name).kinds() == Kinds::NONE;
        if let Some(name) = self.required().find(refused) {
            return Some(format!(
                "{it} has the member `{name}`, which is not allowed"
            ));
        }
        self.members().find_map(|name| below(name))
    }

    /// A value of the right type, to stand where the true one is not known yet.
    pub fn stand_in(&self) -> Value {
        self.stand_in_within(&mut { MOST_PLACES })
    }

    fn stand_in_within(&self, left: &mut usize) -> Value {
        let default = self.certain.iter().find_map(|it| it.get("default"));
        if let Some(value) = default.or_else(|| self.values()?.first()) {
            return value.clone();
        }
        *left = left.saturating_sub(1);
        let plain = [json!(""), json!(0), json!(false), json!([]), json!({})];
        match plain.into_iter().find(|it| self.kinds().has(Kinds::of(it))) {
            Some(Value::Object(_)) if *left > 0 => {
                let member = |name| Some((name, self.child(name)?.stand_in_within(left)));
                self.required().filter_map(member).collect()
            }
            found => found.unwrap_or_default(),
        }
    }
}
