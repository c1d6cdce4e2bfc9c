//! Takes the gateway's credentials out of what an upstream says. Many repeat the request in an error.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde_json::Value;

const HIDDEN: &str = "(hidden)";
/// A shorter password may be a plain word, which a success must keep.
const TELLING: usize = 12;
/// A shorter part of one would be found in any text.
const SHORTEST_PART: usize = 5;

/// Each credential in every spelling that it travels in, the longest first.
#[derive(Default)]
pub(super) struct Credentials(Vec<String>);

impl Credentials {
    pub fn add(&mut self, secret: &str) {
        // Of `token abc` and of `user:abc` the last part is secret by itself, and of `abc:x` the first.
        let after = [' ', ':'].map(|by| secret.split_once(by).map(|it| it.1.trim()));
        let key = secret.split_once(':').filter(|(user, password)| {
            user.len() > password.len() && user.len() >= TELLING && !user.contains('@')
        });
        let parts = after
            .into_iter()
            .flatten()
            .chain(key.map(|it| it.0))
            .filter(|it| it.len() >= SHORTEST_PART);
        for text in parts.chain([secret]) {
            let escaped = crate::wire::pair("", text).split_off(1);
            let mut pieces = escaped.split('%');
            let start = pieces.next().unwrap_or_default().to_owned();
            let in_lower_case = pieces.fold(start, |text, it| {
                format!("{text}%{}{}", it[..2].to_lowercase(), &it[2..])
            });
            self.0.extend([
                text.to_owned(),
                text.replace('/', "\\/"),
                crate::wire::headers::cookie_value(text),
                escaped,
                in_lower_case,
            ]);
        }
        self.0.extend(
            [secret.to_owned(), format!("{secret}:")].map(|it| BASE64_STANDARD_NO_PAD.encode(it)),
        );
        self.0.sort_by(|a, b| (b.len(), b).cmp(&(a.len(), a)));
        self.0.dedup();
    }

    /// Whether a success holds one.
    pub fn are_in(&self, text: &str) -> bool {
        self.0
            .iter()
            .any(|it| it.len() >= TELLING && text.contains(it))
    }

    /// The same once its escapes are undone.
    pub fn are_within(&self, value: &Value) -> bool {
        value.as_str().is_some_and(|it| self.are_in(it))
            || crate::json::parts(value).any(|(_, it)| self.are_within(it))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For a log or an error.
    pub fn without(&self, mut text: String) -> String {
        self.hide(&mut text, 0);
        text
    }

    pub fn hide_in_error(&self, value: &mut Value) {
        self.hide_within(value, 0);
    }

    pub fn hide_in_success(&self, value: &mut Value) {
        self.hide_within(value, TELLING);
    }

    fn hide(&self, text: &mut String, shortest: usize) {
        for secret in self.0.iter().filter(|it| it.len() >= shortest) {
            if text.len() >= secret.len() && text.contains(secret) {
                *text = text.replace(secret, HIDDEN);
            }
        }
    }

    fn hide_within(&self, value: &mut Value, shortest: usize) {
        match value {
            Value::String(text) => self.hide(text, shortest),
            Value::Array(items) => items
                .iter_mut()
                .for_each(|it| self.hide_within(it, shortest)),
            Value::Object(members) => {
                let tells = |name: &String| {
                    self.0.iter().any(|it| {
                        it.len() >= shortest && name.len() >= it.len() && name.contains(it)
                    })
                };
                if members.keys().any(tells) {
                    *members = std::mem::take(members)
                        .into_iter()
                        .map(|(name, it)| (self.without(name), it))
                        .collect();
                }
                members
                    .values_mut()
                    .for_each(|it| self.hide_within(it, shortest));
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}
