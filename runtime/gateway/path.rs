//! Keeps a parameter in its place in the path, as an upstream will read that.
//!
//! Many servers undo escapes before they route, and some ignore case.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::Fault;
use crate::contract::problem::fault;
use crate::contract::{Contract, Place, Rest, template};
use crate::wire::{self, Found, Routes};

pub(super) struct Paths {
    /// The records' routes, and then the reserved ones.
    routes: Routes,
    templates: Vec<Option<(String, String)>>,
    takes_slashes: bool,
}

/// A path or a template with no escapes but those that keep its segments apart, in lower case.
fn plain(path: &str) -> String {
    let segments = path.split('/').map(|it| {
        percent_decode_str(it)
            .decode_utf8_lossy()
            .to_ascii_lowercase()
            .replace('%', "%25")
            .replace('/', "%2F")
    });
    Vec::from_iter(segments).join("/")
}

impl Paths {
    pub fn new(contract: &Contract, takes_slashes: bool) -> Self {
        let own = contract.operations.iter().map(|op| {
            op.rest()
                .filter(|_| !op.is_built_in())
                .map(|it| (it.method.word(), it.path.as_str()))
        });
        let reserved = contract
            .service
            .upstream
            .iter()
            .flat_map(|it| &it.reserved)
            .map(|it| it.split_once(' '));
        let templates = Vec::from_iter(own.chain(reserved).map(|it| {
            it.map(|(method, path)| (method.to_owned(), template::folded_outline(&plain(path))))
        }));
        let routes = Routes::of(
            templates
                .iter()
                .map(|it| it.as_ref().map(|(method, path)| (&**method, &**path))),
        );
        Self {
            routes,
            templates,
            takes_slashes,
        }
    }

    /// Of the request for `target` that this input gives the operation at `position`.
    pub fn faults(
        &self,
        (position, rest): (usize, &Rest),
        input: &Value,
        target: &str,
    ) -> Vec<Fault> {
        let fields = || rest.fields.iter().filter(|(_, it)| it.place == Place::Path);
        let own = fields().filter_map(|(field, it)| {
            Some(fault(
                field,
                self.escape(rest, &it.name, &wire::joined(&input[field]))?,
            ))
        });
        let faults = Vec::from_iter(own);
        if !faults.is_empty()
            || fields().next().is_none()
            || self.leads_here((position, rest), input, target)
        {
            return faults;
        }
        fields()
            .map(|(field, _)| fault(field, "makes a path that the API would take for another"))
            .collect()
    }

    fn escape(&self, rest: &Rest, parameter: &str, text: &str) -> Option<&'static str> {
        let spans = template::parameters(&rest.path).any(|it| it == (parameter, true));
        if text.contains('\0') {
            Some("is part of a URL's path, so it can't hold a NUL")
        } else if text
            .split(['/', '\\'])
            .any(|it| matches!(it.split(';').next(), Some("." | "..")))
        {
            Some("is part of a URL's path, so no segment of it can be `.` or `..`")
        } else if !self.takes_slashes && (text.contains('\\') || (text.contains('/') && !spans)) {
            Some(
                "is one segment of a URL's path, so it can't hold `/` or `\\`; the gateway's operator can write `{name+}` in its record",
            )
        } else {
            None
        }
    }

    /// Rails reads `/users/search.json` as `/users/search`.
    fn is_fixed_but_for_a_suffix(&self, rest: &Rest, path: &str) -> bool {
        let stem = path
            .rsplit_once('.')
            .filter(|(_, suffix)| rest.path.ends_with('}') && !suffix.contains('/'));
        match stem.map(|(stem, _)| self.routes.find(rest.method.word(), stem)) {
            Some(Found::Operation { index, .. }) => self.templates[index]
                .as_ref()
                .is_some_and(|(_, it)| !it.ends_with('}')),
            _ => false,
        }
    }

    fn leads_here(&self, (position, rest): (usize, &Rest), input: &Value, target: &str) -> bool {
        let path = plain(target.split('?').next().unwrap_or_default());
        let Found::Operation { index, params } = self.routes.find(rest.method.word(), &path) else {
            return false;
        };
        // In `{name}.{kind}` a dot could move a part of one to the other.
        let is_read_back = |((name, _), (_, read)): ((&str, bool), &(String, String))| {
            let given = rest.field_in_path(name).and_then(|it| input[it].as_str());
            let read = percent_decode_str(read).decode_utf8_lossy();
            given.is_none_or(|it| {
                it.to_ascii_lowercase().trim_matches('"') == read.trim_matches('"')
            })
        };
        self.templates[index] == self.templates[position]
            && !self.is_fixed_but_for_a_suffix(rest, &path)
            && template::parameters(&rest.path)
                .zip(&params)
                .all(is_read_back)
    }
}
