//! Choices and type lists: enums with a variant for each alternative.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::{Conjunction, Lowered, Lowering, Site, object};
use crate::emit::rust::items::{Body, Type, Union, Variant};
use crate::emit::rust::names::Wish;
use crate::model::Kinds;
use crate::model::schema::{self, Schema};

/// How many variants several choices in one schema may multiply to.
const MOST_COMBINATIONS: usize = 256;

const CLASSES: [(Kinds, &str); 5] = [
    (Kinds::BOOLEAN, "boolean"),
    (Kinds::NUMBER, "number"),
    (Kinds::STRING, "string"),
    (Kinds::ARRAY, "list"),
    (Kinds::OBJECT, "object"),
];

/// One way to satisfy a union.
struct Alternative<'a> {
    all: Conjunction<'a>,
    kinds: Kinds,
    branch: Option<&'a Schema>,
    step: String,
    members: Members<'a>,
}

/// What tells an object from the other alternatives.
#[derive(Default)]
struct Members<'a> {
    declared: IndexSet<&'a str>,
    required: IndexSet<&'a str>,
    closed: bool,
    /// The members that can have only a few values, with those values.
    listed: IndexMap<&'a str, IndexSet<&'a Value>>,
}

impl Members<'_> {
    fn tags(&self, tag: Option<&str>) -> Option<&IndexSet<&Value>> {
        self.listed.get(tag?)
    }

    /// Whether no value of this one can be read as the other.
    fn excludes(&self, other: &Self, tag: Option<&str>) -> bool {
        let tagged = tag.is_some_and(|tag| self.required.contains(tag))
            && self
                .tags(tag)
                .zip(other.tags(tag))
                .is_some_and(|(a, b)| a.is_disjoint(b));
        tagged || (self.closed && !other.required.is_subset(&self.declared))
    }
}

impl<'a> Lowering<'a> {
    /// The first choice that decides what a value holds, and not only which members it must have.
    pub(super) fn deciding_choice(
        &self,
        all: &Conjunction<'a>,
        kinds: Kinds,
    ) -> Option<(usize, &'a [Schema])> {
        let single = matches!(kinds, Kinds::OBJECT | Kinds::ARRAY);
        let declares = |branch: &Schema| {
            let keywords = [
                "$ref",
                "properties",
                "additionalProperties",
                "patternProperties",
            ];
            let more = ["items", "prefixItems", "contains", "unevaluatedItems"];
            let mut found = false;
            schema::walk(branch, &mut |inner| {
                found |= keywords
                    .iter()
                    .chain(&more)
                    .any(|keyword| inner.get(keyword).is_some());
            });
            found
        };
        all.choices()
            .find(|(_, branches)| !single || branches.iter().any(declares))
    }

    pub(super) fn union_of_branches(
        &mut self,
        all: &Conjunction<'a>,
        (index, branches): (usize, &'a [Schema]),
        kinds: Kinds,
        site: &Site,
    ) -> Lowered {
        let combinations = all
            .choices()
            .fold(1, |n: usize, (_, b)| n.saturating_mul(b.len()));
        if combinations > MOST_COMBINATIONS.max(branches.len()) {
            return Lowered::Plain(self.fall_back(site, "its unions combine into too many types"));
        }
        let mut alternatives: Vec<Alternative> = Vec::new();
        for (position, branch) in self.live(branches, kinds) {
            let chosen = all.choosing(index, branch);
            let own = chosen.domain(&self.domains).kinds() & kinds;
            // Scalars of one type differ only in their constraints, so they share a variant.
            let scalar = CLASSES[..3].iter().find(|(class, _)| own.within(*class));
            let twin = scalar.and_then(|(class, _)| {
                alternatives
                    .iter_mut()
                    .find(|other| other.kinds.within(*class))
            });
            match twin {
                _ if own == Kinds::NONE => {}
                Some(twin) => {
                    (twin.all, twin.kinds, twin.branch) = (all.clone(), twin.kinds | own, None);
                }
                None => {
                    let step = format!("/oneOf/{position}");
                    alternatives.push(self.alternative(chosen, own, Some(branch), step));
                }
            }
        }
        self.union(alternatives, false, site)
    }

    pub(super) fn union_of_kinds(
        &mut self,
        all: &Conjunction<'a>,
        kinds: Kinds,
        site: &Site,
    ) -> Lowered {
        // With no `type`, only the kinds that the schema speaks of are worth a variant.
        let untyped = kinds == Kinds::ANY.without(Kinds::NULL);
        let spoken = |class| match class {
            Kinds::OBJECT => all.states_any(&["properties", "additionalProperties"]),
            Kinds::ARRAY => all.states_any(&["items"]),
            _ => false,
        };
        let classes = CLASSES.iter().filter(|(class, _)| kinds.has(*class));
        let alternatives: Vec<_> = classes
            .filter(|(class, _)| !untyped || spoken(*class))
            .map(|(class, word)| {
                self.alternative(all.clone(), kinds & *class, None, format!("/type/{word}"))
            })
            .collect();
        match (alternatives.is_empty(), all.has_structure()) {
            (true, true) => Lowered::Plain(self.fall_back(site, "it states no type")),
            (true, false) => Lowered::Plain(Type::Any),
            (false, _) => self.union(alternatives, untyped, site),
        }
    }

    fn alternative(
        &self,
        all: Conjunction<'a>,
        kinds: Kinds,
        branch: Option<&'a Schema>,
        step: String,
    ) -> Alternative<'a> {
        let mut members = Members::default();
        if kinds == Kinds::OBJECT {
            let whole = all.expanded(&self.model.contract.definitions);
            members.declared = object::member_names(&whole);
            members.required = whole.own().flat_map(schema::required).collect();
            members.closed = object::is_closed(&whole);
            for &name in &members.declared {
                let domain = object::member(&whole, name).domain(&self.domains);
                if domain.open == Kinds::NONE && !domain.listed.is_empty() {
                    members.listed.insert(name, domain.listed);
                }
            }
        }
        Alternative {
            all,
            kinds,
            branch,
            step,
            members,
        }
    }

    fn union(&mut self, alternatives: Vec<Alternative<'a>>, untyped: bool, site: &Site) -> Lowered {
        let tag = tag(&alternatives);
        let overlap = |a: &Alternative, b: &Alternative| {
            let shared = a.kinds & b.kinds;
            shared.has(Kinds::ARRAY)
                || (shared.has(Kinds::OBJECT) && !a.members.excludes(&b.members, tag))
        };
        let pairs = alternatives
            .iter()
            .flat_map(|a| alternatives.iter().map(move |b| (a, b)));
        let open = untyped
            || pairs
                .into_iter()
                .any(|(a, b)| !std::ptr::eq(a, b) && overlap(a, b));

        let mut variants: Vec<Variant> = Vec::new();
        let mut types = HashSet::new();
        for alternative in &alternatives {
            let name = alternative.name(tag);
            let mut inner = site.inside(&name, &alternative.step);
            inner = alternative.branch.into_iter().fold(inner, Site::named_by);
            let of = self.lower(alternative.all.clone(), alternative.kinds, &inner, None);
            if of == Type::Any {
                return Lowered::Plain(of);
            }
            let tags: Vec<Value> = alternative
                .members
                .tags(tag)
                .into_iter()
                .flatten()
                .map(|&v| v.clone())
                .collect();
            if types.insert((of.clone(), tags.clone())) {
                let chosen = alternative
                    .branch
                    .and_then(|branch| branch["x-rust-name"].as_str());
                variants.push(Variant {
                    wish: Wish {
                        identity: alternative.step.clone(),
                        ..Wish::new(&name, chosen)
                    },
                    doc: Conjunction::of(alternative.branch).description(),
                    of,
                    tags,
                });
            }
        }
        match variants.as_slice() {
            [] => Lowered::Plain(Type::path("()")),
            [only] if !untyped => Lowered::Plain(only.of.clone()),
            _ => Lowered::New(Body::Union(Union {
                variants,
                tag: tag.map(str::to_owned),
                open,
            })),
        }
    }
}

/// The member whose listed values differ among the most alternatives.
fn tag<'a>(alternatives: &[Alternative<'a>]) -> Option<&'a str> {
    let mut firsts: IndexMap<&str, HashSet<&Value>> = IndexMap::new();
    for (name, values) in alternatives.iter().flat_map(|a| &a.members.listed) {
        firsts.entry(name).or_default().extend(values.first());
    }
    let best = firsts
        .into_iter()
        .rev()
        .max_by_key(|(_, values)| values.len())?;
    (best.1.len() > 1).then_some(best.0)
}

impl Alternative<'_> {
    fn name(&self, tag: Option<&str>) -> String {
        let branch = Conjunction::of(self.branch);
        let only_tag = self.members.tags(tag).filter(|tags| tags.len() == 1);
        let mut required = branch.own().flat_map(schema::required);
        let class = CLASSES.iter().find(|(class, _)| self.kinds.within(*class));
        let name = (branch.references().next())
            .or(only_tag.and_then(|tags| tags.first()?.as_str()))
            .or(branch.text("title"))
            .or(required.next())
            .or((self.kinds == Kinds::INTEGER).then_some("integer"))
            .or(class.map(|(_, word)| *word));
        name.unwrap_or("mixed").to_owned()
    }
}
