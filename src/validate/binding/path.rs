//! Path templates.

use percent_encoding::percent_decode_str;

use crate::diagnostic::{Code, Location, quote};
use crate::model::names::RESOURCE_METADATA;
use crate::model::template::{self, Part};
use crate::validate::records::Author;
use crate::validate::report::Report;

pub(super) struct Template<'a> {
    pub text: &'a str,
    pub at: &'a Location,
    /// The wire names, without a `+`.
    pub parameters: Vec<&'a str>,
    /// The same for any two templates that a request or OpenAPI could not tell apart.
    pub outline: String,
}

/// What is wrong with a template, and the remedy.
type Fault = (&'static str, &'static str);

const UNBALANCED: Fault = ("has an unmatched brace", "write a parameter as `{name}`");

pub(super) fn read<'a>(
    text: &'a str,
    at: &'a Location,
    author: Author,
    report: &mut Report,
) -> Option<Template<'a>> {
    let (parameters, outline) = match parse(text) {
        Ok(parsed) => parsed,
        Err((fault, help)) => {
            let message = format!("the path {} {fault}", quote(text));
            return report.refuse(Code::InvalidPath, at, message, help);
        }
    };
    if outline.split('/').nth(1) == Some("_ops") && author != Author::Opgen {
        return report.reserved(text, at, "`/_ops` is for the built-in operations");
    }
    if matches!(author, Author::User(auth) if auth.oauth().is_some())
        && format!("{outline}/").starts_with(&format!("{RESOURCE_METADATA}/"))
    {
        return report.reserved(text, at, "a service with `oauth` names its issuer there");
    }
    if outline.trim_end_matches('/') == "/mcp" {
        return report.reserved(text, at, "MCP is served at `/mcp`");
    }
    Some(Template {
        text,
        at,
        parameters,
        outline,
    })
}

fn parse(text: &str) -> Result<(Vec<&str>, String), Fault> {
    if !text.starts_with('/') {
        return Err((
            "does not start with `/`",
            "write only the path: a host goes in `servers`",
        ));
    }
    if text.contains("//") || text.split('/').any(is_dots) {
        let help = "remove it: clients and proxies would change the path";
        return Err(("has an empty, `.` or `..` segment", help));
    }
    let (mut outline, mut parameters, mut spanning) = (String::new(), Vec::new(), 0);
    for part in template::parts(text) {
        let (name, spans) = match part {
            Part::Literal(text) => {
                outline += &literal(text)?;
                continue;
            }
            Part::Parameter { name, .. } if name.contains('{') => return Err(UNBALANCED),
            Part::Parameter { name, spans } => (name, spans),
        };
        spanning += usize::from(spans);
        if name.is_empty() || name.contains(|c: char| "/?#".contains(c) || c.is_control()) {
            return Err(("has a parameter with no usable name", UNBALANCED.1));
        }
        if outline.ends_with("{}") {
            return Err((
                "has two parameters with nothing between them",
                "put a literal there",
            ));
        }
        if parameters.contains(&name) {
            return Err(("has one parameter twice", "give each its own field"));
        }
        parameters.push(name);
        outline += "{}";
    }
    if spanning > 1 {
        return Err((
            "has two parameters that span segments",
            "keep the `+` on only one",
        ));
    }
    Ok((parameters, outline))
}

fn is_dots(segment: &str) -> bool {
    matches!(
        &*percent_decode_str(segment).decode_utf8_lossy(),
        "." | ".."
    )
}

/// A literal in one spelling, however it is escaped.
fn literal(text: &str) -> Result<String, Fault> {
    if text.contains(['{', '}']) {
        return Err(UNBALANCED);
    }
    if text.contains(['?', '#']) {
        let help = "remove it: a field that is not in the path goes in the query or the body";
        return Err(("has a query or a fragment", help));
    }
    let escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    let unsafe_character = |c: char| c.is_whitespace() || c.is_control() || "\\\"<>".contains(c);
    if text.contains(unsafe_character) || !text.split('%').skip(1).all(escape) {
        let help = "write a parameter as `{name}`, and percent-encode any other such character";
        return Err(("has a character that a URL can't hold", help));
    }
    let segments = text.split('/').map(|segment| {
        let plain = percent_decode_str(segment).decode_utf8_lossy();
        plain
            .replace('%', "%25")
            .replace('/', "%2F")
            .replace('{', "%7B")
    });
    Ok(segments.collect::<Vec<_>>().join("/"))
}
