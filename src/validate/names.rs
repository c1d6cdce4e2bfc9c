//! What each kind of name may look like.

use super::read::every;
use super::records::Author;
use super::report::Report;
use crate::diagnostic::{Code, Location, quote};
use crate::load::Node;
use crate::model::reserved::FRAMING_HEADERS;
use crate::model::{MediaTypes, media};

/// Whether a text is not empty and has only ASCII letters, digits and these others.
pub(super) fn made_of(text: &str, others: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || others.contains(c);
    !text.is_empty() && text.chars().all(allowed)
}

/// Whether a text is words of `[A-Za-z][A-Za-z0-9_-]*` joined by dots.
pub(super) fn is_id(text: &str) -> bool {
    let starts_well = |word: &str| word.starts_with(|c: char| c.is_ascii_alphabetic());
    let mut words = text.split('.');
    words.all(|word| starts_well(word) && made_of(word, "_-"))
}

/// Whether a text is a token of HTTP.
pub(super) fn is_token(text: &str) -> bool {
    made_of(text, "!#$%&'*+-.^_`|~")
}

/// The key of the definition with this name.
pub(super) fn definition_key(name: &str) -> String {
    let mut key = String::with_capacity(name.len());
    for c in name.chars() {
        if c.is_ascii_alphanumeric() || "._-".contains(c) {
            key.push(c);
        } else {
            key.push_str(&format!("_u{:x}_", u32::from(c)));
        }
    }
    key
}

impl Report {
    pub fn invalid_name<T>(
        &mut self,
        name: &str,
        at: &Location,
        what: &str,
        help: &str,
    ) -> Option<T> {
        let message = format!("{} can't be {what}", quote(name));
        self.refuse(Code::InvalidName, at, message, help)
    }

    pub fn reserved<T>(&mut self, name: &str, at: &Location, why: &str) -> Option<T> {
        let message = format!("{} is reserved", quote(name));
        let help = format!("choose another name: {why}");
        self.refuse(Code::ReservedName, at, message, help)
    }

    pub fn operation_id(&mut self, id: &str, at: &Location, author: Author) -> Option<()> {
        if !is_id(id) {
            let help = "write words of `[A-Za-z][A-Za-z0-9_-]*` joined by dots, as in `jars.list`";
            self.invalid_name(id, at, "an id", help)
        } else if id.starts_with("ops.") && author != Author::Opgen {
            self.reserved(id, at, "`ops.` is for the built-in operations")
        } else {
            Some(())
        }
    }

    /// Checks a header's name. `taken` are the headers that opgen uses in the same message.
    pub fn header(&mut self, name: &str, at: &Location, taken: &[&str]) -> Option<()> {
        let same = |other: &&str| other.eq_ignore_ascii_case(name);
        if !is_token(name) {
            let help = "use letters, digits and `-`, as in `X-Trace`";
            self.invalid_name(name, at, "a header's name", help)
        } else if FRAMING_HEADERS.iter().any(same) {
            self.reserved(name, at, "HTTP itself uses this header")
        } else if taken.iter().any(same) {
            self.reserved(name, at, "the service itself uses this header")
        } else {
            Some(())
        }
    }

    pub fn cookie(&mut self, name: &str, at: &Location) -> Option<()> {
        is_token(name).then_some(()).or_else(|| {
            self.invalid_name(
                name,
                at,
                "a cookie's name",
                "use letters, digits, `_` and `-`",
            )
        })
    }

    /// One media type or range, or a list of them.
    pub fn media_types(&mut self, node: &Node) -> Option<MediaTypes> {
        let written = match node.is_list() {
            true => self.names(node)?,
            false => vec![(self.text(node)?, &node.at)],
        };
        let types = written.into_iter().map(|(text, at)| {
            let (essence, parameters) = text.split_at(text.find(';').unwrap_or(text.len()));
            let text = match essence.to_ascii_lowercase() {
                short if matches!(&*short, "merge-patch" | "json-patch") => {
                    format!("application/{short}+json")
                }
                essence => essence + parameters,
            };
            media::is_valid(&text.replace('*', "x"))
                .then(|| text.clone())
                .or_else(|| {
                    let message = format!("{} is no media type", quote(&text));
                    self.refuse(
                        Code::InvalidBinding,
                        at,
                        message,
                        "write one such as `image/png`, or a range such as `image/*`",
                    )
                })
        });
        every(types).map(MediaTypes)
    }

    /// Checks the value of `x-rust-name`.
    pub fn rust_name(&mut self, node: &Node) -> Option<()> {
        let name = self.text(node)?;
        // `gen` is a keyword of the 2024 edition, which syn reads as an identifier.
        let plain = made_of(name, "_") && name != "gen";
        if plain && syn::parse_str::<syn::Ident>(name).is_ok() {
            return Some(());
        }
        let help = "use ASCII letters, digits and `_`, with no digit first, and no keyword";
        self.invalid_name(name, &node.at, "a Rust name", help)
    }
}
