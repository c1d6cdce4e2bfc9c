//! The headers and the path by which opgen's own clients and servers know each other.

pub(crate) const OPENAPI: &str = "/_ops/openapi.json";
/// The request header that makes a call an agent's, whatever its token.
///
/// Only its presence counts, so that no value can raise a caller's kind.
pub(crate) const MARK: &str = "opgen-agent";
/// A response header, `agent`, by which a server says that the mark has reached it.
pub(crate) const MARK_SEEN: &str = "opgen-caller-kind";

/// A response header, `internal`, on a document that lacks no operation since an insider asked.
pub(crate) const AUDIENCE: &str = "opgen-audience";
