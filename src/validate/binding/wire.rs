//! Decides where in a request each input field travels, and under what name.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::Shape;
use super::path::Template;
use crate::diagnostic::{Code, Location, quote};
use crate::load::Node;
use crate::model::{Auth, Encoding, Idempotency, Method, Place, Spelling, WireField};
use crate::validate::read::{Keys, every};
use crate::validate::record_schema::keys;
use crate::validate::records::{Author, Context};
use crate::validate::report::Report;
use crate::validate::schema::may_be;

/// What a binding says about the fields.
pub(super) struct Stated<'a> {
    /// The field that is the whole body.
    pub body: Option<(&'a str, &'a Location)>,
    fields: BTreeMap<&'a str, Departure<'a>>,
}

/// One entry of `fields`.
struct Departure<'a> {
    node: &'a Node,
    place: Option<Place>,
    name: Option<&'a str>,
    explode: bool,
    style: Option<Spelling>,
}

type Route<'a> = (Method, &'a Template<'a>, Encoding);

impl<'a> Stated<'a> {
    pub fn read(keys: &Keys<'a>, shape: &Shape, report: &mut Report) -> Option<Self> {
        let body = keys.optional("body", |node| {
            let name = report.text(node)?;
            shape
                .input_field(name, &node.at, report)
                .map(|_| (name, &node.at))
        });
        let fields = keys.or("fields", BTreeMap::new(), |node| {
            every(report.map(node)?.iter().map(|entry| {
                let departure = Departure::read(&entry.value, report);
                shape.input_field(&entry.key, &entry.at, report)?;
                Some((&*entry.key, departure?))
            }))
        });
        Some(Self {
            body: body?,
            fields: fields?,
        })
    }

    pub fn resolve(
        &self,
        route: Route,
        own_auth: Option<&Auth>,
        shape: &Shape,
        cx: &mut Context,
    ) -> Option<IndexMap<String, WireField>> {
        let (before, template) = (cx.report.errors, route.1);
        let names = shape.fields()?.keys();
        let fields = names.map(|field| (field.clone(), self.place(field, route)));
        let fields: IndexMap<String, WireField> = fields.collect();
        self.check_body(route, shape, cx);
        let mut taken = BTreeMap::new();
        let auth = own_auth.unwrap_or(match cx.author {
            Author::User(auth) => auth,
            Author::Opgen => &Auth::Bearer,
        });
        for (field, wire) in &fields {
            self.check(field, wire, route, shape, cx);
            self.check_free(field, wire, template, (auth, shape), cx.report);
            let name = match wire.place {
                Place::Header => wire.name.to_ascii_lowercase(),
                _ => wire.name.clone(),
            };
            if let Some(first) = taken.insert((wire.place, name), field) {
                self.clash([first, field], wire, template, cx.report);
            }
        }
        for parameter in &template.parameters {
            if !taken.contains_key(&(Place::Path, (*parameter).to_owned())) {
                unbound(parameter, &fields, template, cx.report);
            }
        }
        let segments = template.text.split('/');
        let colons = segments.filter_map(|segment| segment.strip_prefix(':'));
        for name in colons.filter(|name| fields.contains_key(*name)) {
            let message = format!(
                "{} is a literal, not a parameter",
                quote(&format!(":{name}"))
            );
            let help = format!("write {}", quote(&format!("{{{name}}}")));
            cx.report.add(Code::InvalidPath, template.at, message, help);
        }
        (cx.report.errors == before).then_some(fields)
    }

    fn place(&self, field: &str, (method, template, _): Route) -> WireField {
        let stated = self.fields.get(field);
        let name = stated.and_then(|stated| stated.name).unwrap_or(field);
        let default = match self.body {
            Some((body, _)) if body == field => Place::Body,
            _ if template.parameters.contains(&name) => Place::Path,
            Some(_) => Place::Query,
            None => method.default_place(),
        };
        let place = stated.and_then(|stated| stated.place).unwrap_or(default);
        let style = stated.and_then(|stated| stated.style);
        let joined_anyway =
            style.is_none() && matches!(place, Place::Path | Place::Header | Place::Cookie);
        WireField {
            place,
            name: name.to_owned(),
            style,
            explode: joined_anyway || stated.is_none_or(|stated| stated.explode),
        }
    }

    /// The place of a key in a field's entry, or else of the path.
    fn at<'s>(&'s self, field: &str, key: &str, template: &Template<'s>) -> &'s Location {
        let stated = self.fields.get(field).map(|stated| stated.node);
        stated.map_or(template.at, |node| &node.get(key).unwrap_or(node).at)
    }

    fn check_body(&self, (method, _, encoding): Route, shape: &Shape, cx: &mut Context) {
        let Some((field, at)) = self.body else { return };
        let parts = shape.field(field).and_then(|schema| cx.types.parts(schema));
        if matches!(method, Method::Get | Method::Head) {
            no_body(method, at, cx.report);
        } else if encoding.is_pairs() && parts.is_some_and(|p| !may_be(&p, "object")) {
            let message = format!("{} is no object, so it can't be a whole form", quote(field));
            cx.report.add(
                Code::InvalidBinding,
                at,
                message,
                "remove `body` or `encoding`",
            );
        }
    }

    fn check(&self, field: &str, wire: &WireField, route: Route, shape: &Shape, cx: &mut Context) {
        let (method, template, encoding) = route;
        let at = |key| self.at(field, key, template);
        let is_body = self.body.map(|(body, _)| body == field);
        let in_json = wire.place == Place::Body && encoding.is_json();
        let in_path = template.parameters.contains(&wire.name.as_str());
        let (code, key, fault, help) = match wire.place {
            Place::Path if !in_path => (
                Code::PathParameter,
                "in",
                "is `in: path`, but the path has no such parameter",
                "add the parameter to the path, or set `name` to one that is there",
            ),
            Place::Path if !shape.requires(field) => (
                Code::PathParameter,
                "in",
                "is in the path, but is not required",
                "add it to the input's `required`",
            ),
            place if is_body.is_some_and(|is_body| is_body != (place == Place::Body)) => (
                Code::InvalidBinding,
                "in",
                "is placed against `body`, which makes one field the whole body",
                "remove `in`, or remove `body`",
            ),
            Place::Body if is_body.is_none() && matches!(method, Method::Get | Method::Head) => {
                return no_body(method, at("in"), cx.report);
            }
            Place::Path | Place::Header | Place::Cookie
                if wire.style == Some(Spelling::DeepObject) =>
            {
                (
                    Code::InvalidBinding,
                    "style",
                    "is a `deepObject`, which only a query or a form can hold",
                    "choose another `style`, or add `in: query`",
                )
            }
            Place::Body if wire.style.is_some() && (is_body.is_some() || !encoding.is_pairs()) => (
                Code::InvalidBinding,
                "style",
                "is no part of a form, so `style` has no meaning",
                "remove `style`, or add `in: query`",
            ),
            Place::Header | Place::Cookie => return,
            _ if in_json && !wire.explode => (
                Code::InvalidBinding,
                "explode",
                "is in a JSON body, where `explode` has no meaning",
                "remove `explode`, or add `in: query`",
            ),
            _ if !in_json && wire.name.is_empty() => (
                Code::InvalidBinding,
                "name",
                "has an empty name, which only a JSON body can carry",
                "give it a `name` under `fields`",
            ),
            _ => return,
        };
        let message = format!("the field {} {fault}", quote(field));
        cx.report.add(code, at(key), message, help);
    }

    /// Checks that a field's name is one that it may have there, and that no credential or key takes it.
    fn check_free(
        &self,
        field: &str,
        wire: &WireField,
        template: &Template,
        (auth, shape): (&Auth, &Shape),
        report: &mut Report,
    ) -> Option<()> {
        let (name, at) = (&wire.name, self.at(field, "name", template));
        match wire.place {
            Place::Header => {
                let keyed = shape.stated.idempotency.is_some_and(Idempotency::takes_key);
                let taken = auth
                    .schemes()
                    .filter_map(Auth::header)
                    .chain(keyed.then_some("idempotency-key"));
                report.header(name, at, &Vec::from_iter(taken))
            }
            Place::Query if auth.takes_query(name) => {
                report.reserved(name, at, "`auth` puts a credential there")
            }
            Place::Cookie if auth.takes_cookie(name) => {
                report.reserved(name, at, "`auth` puts a credential there")
            }
            Place::Cookie => report.cookie(name, at),
            Place::Path | Place::Query | Place::Body => Some(()),
        }
    }

    fn clash(&self, pair: [&str; 2], wire: &WireField, template: &Template, report: &mut Report) {
        let [first, second] = pair.map(quote);
        let (name, place) = (quote(&wire.name), wire.place.word());
        let message = format!("{first} and {second} are both {name} in the {place}");
        let help = "give one of them another `name` or `in` under `fields`";
        let stated = pair
            .iter()
            .rev()
            .filter(|field| self.fields.contains_key(*field));
        let mut places = stated.map(|field| self.at(field, "name", template));
        let at = places.next().unwrap_or(template.at);
        let found = report.add(Code::InvalidBinding, at, message, help);
        places.for_each(|other| found.also(other, "first used here"));
    }
}

impl<'a> Departure<'a> {
    fn read(node: &'a Node, report: &mut Report) -> Option<Self> {
        let keys = report.keys(node, "a field's binding", keys!(WireField))?;
        let place = keys.optional("in", |node| report.word(node, Place::WORDS));
        let name = keys.optional("name", |node| report.text(node));
        let style = keys.optional("style", |node| report.word(node, Spelling::WORDS));
        let explode = keys.or("explode", true, |node| report.boolean(node));
        Some(Self {
            node,
            place: place?,
            name: name?,
            explode: explode?,
            style: style?,
        })
    }
}

fn no_body(method: Method, at: &Location, report: &mut Report) {
    let message = format!("a {} request has no body", method.word());
    let help = "use POST, which a read may do too, or put the field in the query";
    report.add(Code::InvalidBinding, at, message, help);
}

fn unbound(
    parameter: &str,
    fields: &IndexMap<String, WireField>,
    template: &Template,
    report: &mut Report,
) {
    let otherwise = "add it to the input's `properties` and `required`";
    let help = match fields.get(parameter) {
        Some(_) => "`fields` moves or renames the field of that name: undo that".into(),
        None => report.suggest(parameter, fields.keys().map(String::as_str), otherwise),
    };
    let message = format!(
        "no input field fills the path's parameter {}",
        quote(parameter)
    );
    report.add(Code::PathParameter, template.at, message, help);
}
