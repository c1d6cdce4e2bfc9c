//! The mark that makes a request an agent's, whatever its token.

/// A request header. Only its presence counts, so that no value can raise a caller's kind.
pub(crate) const MARK: &str = "opgen-agent";
/// A response header, `agent`, by which a server says that the mark has reached it.
pub(crate) const MARK_SEEN: &str = "opgen-caller-kind";
