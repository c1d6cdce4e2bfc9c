//! The id that ties a request to its log lines, its task and its receipt.

use http::{HeaderMap, HeaderName};

pub(crate) const HEADER: HeaderName = HeaderName::from_static("x-request-id");
/// Of its span.
pub(crate) const TARGET: &str = module_path!();

const LONGEST: usize = 128;

/// The id that a caller or a proxy gave, if it is safe to log. Otherwise a new one.
pub(crate) fn of(headers: &HeaderMap) -> String {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:=/+".contains(&byte);
    let given = headers.get(HEADER).and_then(|id| id.to_str().ok());
    given
        .filter(|id| (1..=LONGEST).contains(&id.len()) && id.bytes().all(plain))
        .map_or_else(new, str::to_owned)
}

pub(crate) fn new() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// Puts the id on every line that is logged within it, a handler's own included.
///
/// Of the highest level, so that a filter which shows only errors still shows whose they are.
pub(crate) fn span(id: &str) -> tracing::Span {
    use tracing::field::Empty;
    tracing::error_span!("request", id = %id, trace = Empty, otel.name = Empty, otel.kind = Empty)
}
