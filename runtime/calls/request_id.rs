//! The id that ties a request to its log lines, its task and its receipt.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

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

/// It is no secret, so a keyed hash of a count does for it, and spares each request a system call.
pub(crate) fn new() -> String {
    static KEYS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let count = COUNT.fetch_add(1, Ordering::Relaxed);
    let [high, low] = [false, true].map(|half| KEYS.hash_one((count, half)));
    let bytes = uuid::Uuid::from_u64_pair(high, low).into_bytes();
    uuid::Builder::from_random_bytes(bytes)
        .into_uuid()
        .to_string()
}

/// Puts the id on every line that is logged within it, a handler's own included.
///
/// Of the highest level, so that a filter which shows only errors still shows whose they are.
pub(crate) fn span(id: &str) -> tracing::Span {
    use tracing::field::Empty;
    tracing::error_span!("request", id = %id, trace = Empty, otel.name = Empty, otel.kind = Empty)
}
