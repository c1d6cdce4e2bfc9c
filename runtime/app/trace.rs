//! A place in a distributed trace, as W3C Trace Context spells it.

use http::HeaderMap;

const TRACEPARENT: &str = "traceparent";
const TRACESTATE: &str = "tracestate";

const PARENT_LENGTH: usize = 55;
const LONGEST_STATE: usize = 512;

/// A `traceparent` of version 0, then its `tracestate`. The store holds the same text.
#[derive(Clone, Debug)]
pub(crate) struct Trace(String);

impl Trace {
    /// `None` unless `parent` is well formed. A `state` that is not is dropped.
    pub fn new(parent: &str, state: Option<&str>) -> Option<Self> {
        let (known, rest) = parent.trim().split_at_checked(PARENT_LENGTH)?;
        let is_hex = |part: &str, length| {
            part.len() == length
                && part
                    .bytes()
                    .all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
        };
        let is_id = |part: &str, length| is_hex(part, length) && part.bytes().any(|it| it != b'0');
        let [version, trace, span, flags] = Vec::from_iter(known.split('-')).try_into().ok()?;
        // A later version may have more parts.
        let ends = rest.is_empty() || (version != "00" && rest.starts_with('-'));
        let is_valid = is_hex(version, 2)
            && version != "ff"
            && is_id(trace, 32)
            && is_id(span, 16)
            && is_hex(flags, 2);
        let state = state.filter(|it| {
            it.len() <= LONGEST_STATE && it.bytes().all(|it| matches!(it, b' '..=b'~'))
        });
        (is_valid && ends).then(|| {
            Self(format!(
                "00-{trace}-{span}-{flags}{}",
                state.unwrap_or_default()
            ))
        })
    }

    pub fn of_request(headers: &HeaderMap) -> Option<Self> {
        let joined = |name| Vec::from_iter(crate::wire::headers::lines(headers, name)).join(",");
        headers.get(TRACEPARENT)?;
        Self::new(&joined(TRACEPARENT), Some(&joined(TRACESTATE)))
    }

    pub fn from_text(text: &str) -> Option<Self> {
        let (parent, state) = text.split_at_checked(PARENT_LENGTH)?;
        Self::new(parent, Some(state))
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn parent(&self) -> &str {
        &self.0[..PARENT_LENGTH]
    }

    /// Of the whole trace.
    pub fn id(&self) -> &str {
        &self.0[3..35]
    }

    /// The headers that carry it on.
    pub fn headers(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let both = [
            (TRACEPARENT, self.parent()),
            (TRACESTATE, &self.0[PARENT_LENGTH..]),
        ];
        both.into_iter().filter(|(_, text)| !text.is_empty())
    }
}
