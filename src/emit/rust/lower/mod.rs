//! The normalising pass: from any schema to a few kinds of Rust type.
//!
//! One rule keeps it lossless: a type may hold more values than its schema admits, since the
//! validator enforces the constraints, but it holds every member that the schema names.

mod conjunction;
mod list;
mod object;
mod scalar;
mod union;

use std::collections::{BTreeMap, HashMap, HashSet};

use conjunction::Conjunction;

use super::items::{Body, Item, ItemId, Module, Type};
use super::names::{self, Wish};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::schema::Schema;
use crate::model::{ARTIFACT, Domains, Kinds, Model, Subject};

/// How many types one record's schema may give rise to. Combined unions multiply.
const MOST_TYPES: usize = 20_000;

/// Where a schema stands, and so what its type is called.
#[derive(Clone)]
pub struct Site {
    pub module: Module,
    pub wish: Wish,
    pub subject: Subject,
    pub pointer: String,
}

impl Site {
    /// The same site, under the name that the schema chooses if it does.
    fn named_by(mut self, schema: &Schema) -> Self {
        if let Some(name) = schema["x-rust-name"].as_str() {
            (self.wish.text, self.wish.chosen) = (name.to_owned(), true);
        }
        self
    }

    fn inside(&self, word: &str, step: &str) -> Self {
        let text = [&self.wish.text, " ", &names::words(word)].concat();
        let identity = [&self.wish.identity, step].concat();
        Self {
            wish: Wish {
                text,
                chosen: false,
                identity,
            },
            pointer: [&self.pointer, step].concat(),
            module: self.module,
            subject: self.subject.clone(),
        }
    }

    fn member(&self, name: &str) -> Self {
        let pointer = format!("/properties/{}", opgen::json::pointer_step(name));
        self.inside(name, &pointer)
    }
}

/// What a schema becomes: a type that exists already, or a new item.
enum Lowered {
    Plain(Type),
    New(Body),
}

/// Some kinds of the values of some places in the contract.
type Key = (Kinds, Vec<(u8, usize)>);

pub struct Lowering<'a> {
    model: &'a Model,
    domains: Domains<'a>,
    items: Vec<Item>,
    /// Each definition's item. It stands for the definition's values other than null.
    defined: BTreeMap<&'a str, ItemId>,
    started: HashSet<&'a str>,
    known: HashMap<Key, Type>,
    /// Items that were met again inside themselves, and so need a name whatever they become.
    reentered: HashSet<ItemId>,
    budget: usize,
    warnings: Vec<Diagnostic>,
}

impl<'a> Lowering<'a> {
    /// Lowers the user's definitions, and the built-in ones that the user's records reach.
    pub fn new(model: &'a Model, keys: impl IntoIterator<Item = &'a str>) -> Self {
        let mut lowering = Self {
            model,
            domains: Domains::new(&model.contract.definitions),
            items: Vec::new(),
            defined: BTreeMap::new(),
            started: HashSet::new(),
            known: HashMap::new(),
            reentered: HashSet::new(),
            budget: 0,
            warnings: Vec::new(),
        };
        for key in keys {
            let id = lowering.declare(&lowering.site_of(key), Body::Unused);
            lowering.defined.insert(key, id);
        }
        for key in lowering.defined.clone().into_keys() {
            lowering.budget = MOST_TYPES;
            lowering.define(key);
        }
        lowering
    }

    pub fn declare(&mut self, site: &Site, body: Body) -> ItemId {
        let (module, wish) = (site.module, site.wish.clone());
        self.items.push(Item {
            module,
            wish,
            doc: None,
            body,
        });
        self.items.len() - 1
    }

    /// The type of an output or of an error's data.
    pub fn schema(&mut self, schema: &'a Schema, site: Site) -> Type {
        self.budget = MOST_TYPES;
        self.any(Conjunction::of([schema]), &site.named_by(schema))
    }

    /// The type of an input, which is one struct whatever relates its fields.
    pub fn input(&mut self, schema: &'a Schema, site: Site) -> Type {
        self.budget = MOST_TYPES;
        let site = site.named_by(schema);
        let all = Conjunction::of([schema]);
        match self.object(&all, &site) {
            Lowered::Plain(plain) => plain,
            Lowered::New(body) => {
                let id = self.declare(&site, body);
                self.items[id].doc = all.description();
                Type::Item(id)
            }
        }
    }

    pub fn finish(mut self) -> (Vec<Item>, Vec<Diagnostic>) {
        let mut state = HashMap::new();
        for id in 0..self.items.len() {
            self.break_alias_cycles(id, &mut state);
        }
        (self.items, self.warnings)
    }

    /// Rust allows no alias that contains itself: one of each such cycle becomes a newtype.
    fn break_alias_cycles(&mut self, id: ItemId, finished: &mut HashMap<ItemId, bool>) {
        let Body::Alias(of) = &self.items[id].body else {
            return;
        };
        let of = of.clone();
        match finished.get(&id) {
            Some(true) => {}
            Some(false) => self.items[id].body = Body::Newtype(of),
            None => {
                finished.insert(id, false);
                for inner in of.items() {
                    self.break_alias_cycles(inner, finished);
                }
                finished.insert(id, true);
            }
        }
    }

    fn site_of(&self, key: &str) -> Site {
        let site = Site {
            module: Module::Types,
            wish: Wish::new(key, None),
            subject: Subject::Definition(key.to_owned()),
            pointer: String::new(),
        };
        site.named_by(&self.model.contract.definitions[key])
    }

    fn define(&mut self, key: &'a str) {
        if !self.started.insert(key) {
            return;
        }
        let id = self.defined[key];
        let all = Conjunction::of(self.model.contract.definitions.get(key));
        self.items[id].doc = all.description();
        let of = match self.model.options.rust_types.get(key) {
            Some(path) => Type::path(path),
            None if key == ARTIFACT => Type::path("runtime::Artifact"),
            None => {
                let kinds = all.domain(&self.domains).kinds().without(Kinds::NULL);
                self.lower(all, kinds, &self.site_of(key), Some(id))
            }
        };
        if of != Type::Item(id) {
            self.items[id].body = Body::Alias(of);
        }
    }

    /// The type of all of a schema's values, null included.
    fn any(&mut self, all: Conjunction<'a>, site: &Site) -> Type {
        let kinds = all.domain(&self.domains).kinds();
        match self.lower(all, kinds.without(Kinds::NULL), site, None) {
            of if of == Type::Any || kinds == Kinds::NULL || !kinds.has(Kinds::NULL) => of,
            of => Type::Nullable(Box::new(of)),
        }
    }

    /// The type of a schema's values of some kinds, of which null is not one.
    fn lower(
        &mut self,
        all: Conjunction<'a>,
        kinds: Kinds,
        site: &Site,
        own: Option<ItemId>,
    ) -> Type {
        if kinds == Kinds::NONE {
            return Type::path("()");
        }
        let doc = all.description();
        let all = match self.resolve(all, kinds) {
            Ok(all) => all,
            Err(defined) => return Type::Item(defined),
        };
        let key = (kinds, all.identity());
        if let Some(known) = self.known.get(&key) {
            self.reentered.extend(known.items());
            return known.clone();
        }
        if self.budget == 0 {
            return self.fall_back(site, "its unions combine into too many types");
        }
        self.budget -= 1;

        let id = own.unwrap_or_else(|| self.declare(site, Body::Unused));
        self.items[id].doc = doc;
        self.known.insert(key.clone(), Type::Item(id));
        self.items[id].body = match self.shape(&all, kinds, site) {
            Lowered::New(body) => body,
            Lowered::Plain(of) if self.reentered.contains(&id) => Body::Alias(of),
            Lowered::Plain(of) => {
                self.known.insert(key, of.clone());
                return of;
            }
        };
        Type::Item(id)
    }

    /// Removes references and choices that leave no choice, or finds the definition that it is.
    fn resolve(
        &mut self,
        mut all: Conjunction<'a>,
        kinds: Kinds,
    ) -> Result<Conjunction<'a>, ItemId> {
        loop {
            let forced = all.choices().find_map(|(index, branches)| {
                let mut live = self.live(branches, kinds);
                let (_, only) = live.next()?;
                live.next().is_none().then_some((index, only))
            });
            if let Some((index, branch)) = forced {
                all = all.choosing(index, branch);
                continue;
            }
            if let Some(key) = all.sole_reference() {
                // A definition that states no type says less than the type stated beside it.
                let typed = self.domains.of_definition(key).kinds() != Kinds::ANY;
                if typed || kinds == Kinds::ANY.without(Kinds::NULL) {
                    return Err(self.defined[key]);
                }
            }
            let keys: Vec<&str> = all.references().collect();
            if keys.is_empty() {
                // An artifact has no room for another member, so the other parts only narrow it.
                let artifact = self.model.contract.definitions.get(ARTIFACT);
                if artifact.is_some_and(|it| all.own().any(|part| std::ptr::eq(part, it))) {
                    return Err(self.defined[ARTIFACT]);
                }
                return Ok(all);
            }
            // So that an inherited member's type is named after the definition that declares it.
            keys.into_iter().for_each(|key| self.define(key));
            all = all.expanded(&self.model.contract.definitions);
        }
    }

    /// The branches that admit a value of these kinds, with their indexes.
    fn live(
        &self,
        branches: &'a [Schema],
        kinds: Kinds,
    ) -> impl Iterator<Item = (usize, &'a Schema)> {
        let branches = branches.iter().enumerate();
        branches.filter(move |(_, branch)| self.domains.of(branch).kinds().has(kinds))
    }

    fn shape(&mut self, all: &Conjunction<'a>, kinds: Kinds, site: &Site) -> Lowered {
        if let Some(scalar) = self.scalar(all, kinds) {
            return scalar;
        }
        match (self.deciding_choice(all, kinds), kinds) {
            (Some(choice), _) => self.union_of_branches(all, choice, kinds, site),
            (None, Kinds::OBJECT) => self.object(all, site),
            (None, Kinds::ARRAY) => Lowered::Plain(self.list(all, site)),
            (None, _) => self.union_of_kinds(all, kinds, site),
        }
    }

    fn fall_back(&mut self, site: &Site, reason: &str) -> Type {
        let location = self.model.origins.locate(&site.subject, &site.pointer);
        self.warnings.push(Diagnostic::new(
            Code::ValueFallback,
            location,
            format!("this schema becomes `serde_json::Value`: {reason}"),
            "state it with `type`, `properties` and `oneOf`, or make it a definition and name \
             your own type for it under `rust.types`",
        ));
        Type::Any
    }
}
