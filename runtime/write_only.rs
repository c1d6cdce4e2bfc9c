//! Hides the parts of an input that its schema calls `writeOnly`.

use indexmap::IndexSet;
use serde_json::{Map, Value};

use crate::contract::Contract;
use crate::defaults;
use crate::json::{self, Step, parts};
use crate::validator::{Branches, Budget, Id, Judge, Validator};

/// What is shown in place of a `writeOnly` value.
pub(crate) const HIDDEN: &str = "(hidden)";

pub(crate) struct Secrets {
    root: Id,
    /// The schemas that are `writeOnly` or lead to one that is.
    leading: IndexSet<Id>,
}

impl Secrets {
    /// `None` if no value of the schema has a part to hide.
    pub fn of(validator: &Validator, schema: &Value) -> Option<Self> {
        let (root, leading) = (validator.id(schema)?, validator.leading_to(is_write_only));
        leading.contains(&root).then_some(Self { root, leading })
    }

    /// Only an input that `is_whole` and valid tells which branches apply. In any other, all do.
    ///
    /// `false` if the budget ran out. Whatever was not judged by then is hidden too.
    pub fn hide(
        &self,
        contract: &Contract,
        validator: &Validator,
        shown: &mut Value,
        is_whole: bool,
        budget: &Budget,
    ) -> bool {
        // As the handler gets it: a default may select a branch.
        let mut input = shown.clone();
        json::normalise(&mut input);
        defaults::fill_defaults(
            contract,
            vec![validator.source(self.root)],
            &mut input,
            &mut Vec::new(),
        );
        let mut hider = Hider {
            validator,
            judge: Judge::new(validator, budget),
            leading: &self.leading,
        };
        let root = [self.root];
        let is_valid = is_whole && hider.judge.fits(self.root, &input);
        hider.hide(is_valid.then_some(&root[..]), &root, &input, shown, true);
        !hider.judge.is_stuck()
    }
}

/// An input keeps the names of its fields, since it is an object wherever it is shown.
pub(crate) fn hide_fields(input: &mut Value) {
    let fields = input.as_object_mut().into_iter().flat_map(Map::values_mut);
    fields.for_each(|it| *it = HIDDEN.into());
}

fn is_write_only(schema: &Value) -> bool {
    schema["writeOnly"] == true
}

struct Hider<'s, 'a> {
    validator: &'s Validator<'a>,
    judge: Judge<'s, 'a>,
    leading: &'s IndexSet<Id>,
}

impl Hider<'_, '_> {
    /// `certain` are the schemas that apply to `value`, and `possible` those that any branch has.
    ///
    /// Where the certain ones say nothing, the possible ones decide: a password that is too short
    /// for its own branch may pass as an unknown member of another.
    fn hide(
        &mut self,
        certain: Option<&[Id]>,
        possible: &[Id],
        value: &Value,
        shown: &mut Value,
        is_root: bool,
    ) {
        if !possible.iter().any(|it| self.leading.contains(it)) {
            return;
        }
        let validator = self.validator;
        let is_silent = |id: &Id| {
            let schema = validator.source(*id);
            *schema == true || schema.as_object().is_some_and(Map::is_empty)
        };
        let certain = certain.filter(|it| !it.iter().all(is_silent));
        let certain = certain.map(|it| self.judge.applied(it, value, Branches::Taken));
        let possible = self.judge.applied(possible, value, Branches::All);
        let is_secret = |id: &Id| {
            let names = validator.node(*id).names.filter(|_| value.is_object());
            is_write_only(validator.source(*id))
                || names.is_some_and(|it| self.leading.contains(&it))
        };
        if self.judge.is_stuck() || certain.as_ref().unwrap_or(&possible).iter().any(is_secret) {
            return match is_root {
                true => hide_fields(shown),
                false => *shown = HIDDEN.into(),
            };
        }
        let certain = certain.map(|it| self.with_beside(it, value, Branches::Taken));
        let possible = self.with_beside(possible, value, Branches::None);
        for (step, part) in parts(value) {
            let mut certain =
                (certain.as_ref()).map(|it| self.of_part(it, value, step, part, false));
            let possible = self.of_part(&possible, value, step, part, certain.is_none());
            if let Some(certain) = certain.as_mut().filter(|_| is_root) {
                certain.retain(|it| !self.is_lifted(*it, step, &possible));
            }
            let place = match step {
                Step::Item(index) => shown.get_mut(index),
                Step::Member(name) => shown.get_mut(name),
            };
            match place {
                // Without its patterns, nothing says what this part is.
                Some(place) if self.judge.is_stuck() => *place = HIDDEN.into(),
                Some(place) => self.hide(certain.as_deref(), &possible, part, place, false),
                None => {}
            }
        }
    }

    fn with_beside(
        &mut self,
        schemas: IndexSet<Id>,
        value: &Value,
        branches: Branches,
    ) -> Vec<(Id, Vec<Id>)> {
        let with = |id| (id, self.judge.beside(id, value, branches));
        schemas.into_iter().map(with).collect()
    }

    /// With `any_item`, an item counts as one that `contains` describes even if it does not fit.
    fn of_part(
        &mut self,
        schemas: &[(Id, Vec<Id>)],
        value: &Value,
        step: Step,
        part: &Value,
        any_item: bool,
    ) -> Vec<Id> {
        let mut found = Vec::new();
        for (id, beside) in schemas {
            found.extend(self.judge.of_part(*id, beside, value, step, part));
            let kind = (self.validator.node(*id).contains).filter(|_| value.is_array());
            found.extend(kind.filter(|it| any_item || self.judge.fits(*it, part)));
        }
        found
    }

    /// Whether this is the union of its branches' schemas that the compiler gives such a field.
    fn is_lifted(&self, id: Id, step: Step, possible: &[Id]) -> bool {
        let source = |id: &Id| self.validator.source(*id);
        let keywords = |id: &Id| {
            let all = source(id).as_object().into_iter().flatten();
            Vec::from_iter(all.filter(|(keyword, _)| *keyword != "default"))
        };
        let is_copy = |copy: &Id| (possible.iter()).any(|it| keywords(it) == keywords(copy));
        let branches = &self.validator.node(id).any_of;
        matches!(step, Step::Member(_))
            && source(&id).as_object().is_some_and(|it| it.len() == 1)
            && !branches.is_empty()
            && branches.iter().all(is_copy)
    }
}
