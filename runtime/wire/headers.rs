//! The headers whose values have a syntax of their own: cookies, file names, links and entity tags.

use http::HeaderMap;
use percent_encoding::{
    AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode,
};

const NOT_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
const NOT_IN_COOKIES: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b',').add(b';').add(b'\\');

/// Empty if there is none, or if it is not UTF-8.
pub(crate) fn text(headers: &HeaderMap, name: impl http::header::AsHeaderName) -> &str {
    let value = headers
        .get(name)
        .and_then(|it| str::from_utf8(it.as_bytes()).ok());
    value.unwrap_or_default()
}

pub(crate) fn lines<'h>(
    headers: &'h HeaderMap,
    name: &str,
) -> impl DoubleEndedIterator<Item = &'h str> + use<'h> {
    headers
        .get_all(name)
        .into_iter()
        .filter_map(|it| str::from_utf8(it.as_bytes()).ok())
}

fn value_of<'h>(pair: &'h str, name: &str) -> Option<&'h str> {
    let (key, value) = pair.split_once('=')?;
    (key.trim() == name).then(|| value.trim().trim_matches('"'))
}

/// A request's cookie, still escaped.
pub(crate) fn cookie<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    lines(headers, "cookie")
        .flat_map(|it| it.split(';'))
        .find_map(|pair| value_of(pair, name))
}

/// The value that a response gives a cookie, still escaped.
pub(super) fn set_cookie<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    lines(headers, "set-cookie")
        .rev()
        .find_map(|line| value_of(line.split(';').next()?, name))
}

/// Escapes only what a cookie can't hold, since many servers undo no escape.
pub(crate) fn cookie_value(text: &str) -> String {
    utf8_percent_encode(text, NOT_IN_COOKIES).to_string()
}

/// A `Content-Disposition` that names a file.
pub(crate) fn attachment(label: &str) -> String {
    format!(
        "attachment; filename*=UTF-8''{}",
        utf8_percent_encode(label, NOT_IN_NAMES)
    )
}

/// The file's name in a `Content-Disposition`.
pub(crate) fn file_name(disposition: &str) -> Option<String> {
    let parameter = |name: &str| {
        let mut parameters = unquoted_split(disposition, ';').filter_map(|it| it.split_once('='));
        Some(
            parameters
                .find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?
                .1
                .trim(),
        )
    };
    let extended = parameter("filename*").and_then(|it| it.splitn(3, '\'').nth(2));
    let extended = extended.and_then(|it| percent_decode_str(it).decode_utf8().ok());
    extended.map(String::from).or_else(|| {
        let written = parameter("filename")?;
        let quoted = written
            .strip_prefix('"')
            .and_then(|it| it.strip_suffix('"'));
        Some(quoted.unwrap_or(written).replace("\\\"", "\""))
    })
}

/// The target of the link whose relation is `next`.
pub(crate) fn next_link(headers: &HeaderMap) -> Option<&str> {
    lines(headers, "link")
        .flat_map(|line| unquoted_split(line, ','))
        .find_map(|link| {
            let (target, parameters) = link.trim().strip_prefix('<')?.split_once('>')?;
            let mut parameters =
                unquoted_split(parameters, ';').filter_map(|it| it.split_once('='));
            let (_, relations) =
                parameters.find(|(key, _)| key.trim().eq_ignore_ascii_case("rel"))?;
            let mut relations = relations.trim().trim_matches('"').split(' ');
            relations
                .any(|it| it.eq_ignore_ascii_case("next"))
                .then_some(target)
        })
}

/// Whether a list such as `If-Match` holds names `current`. Only a `strong` comparison minds `W/`.
pub(crate) fn names_tag(list: &str, current: &str, strong: bool) -> bool {
    let bare = |tag: &str| match tag.trim().strip_prefix("W/") {
        Some(_) if strong => None,
        weak => Some(weak.unwrap_or(tag.trim()).trim_matches('"').to_owned()),
    };
    let current = bare(current);
    list.trim() == "*"
        || (current.is_some() && unquoted_split(list, ',').any(|it| bare(it) == current))
}

/// Splits where `separator` is neither in quotes nor in angle brackets.
fn unquoted_split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut closer, mut escaped) = (None, false);
    text.split(move |character| {
        match (closer, character) {
            _ if std::mem::take(&mut escaped) => {}
            (Some('"'), '\\') => escaped = true,
            (Some(end), _) => closer = Some(end).filter(|end| *end != character),
            (None, '"') => closer = Some('"'),
            (None, '<') => closer = Some('>'),
            (None, _) => return character == separator,
        }
        false
    })
}
