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

/// A response header: the percent-encoded JSON of the reference to the file that the body is.
pub(crate) const FILE: &str = "opgen-artifact";
/// A response header that names the declared error whose data the body is.
pub(crate) const ERROR: &str = "opgen-error";
/// A request header that stands for `Cookie`, which a page's script can't set.
pub(crate) const COOKIE: &str = "opgen-cookie";
/// In a request it asks for 200 in place of a redirect, which a page's script can't read. In the
/// response it has the true status.
pub(crate) const STATUS: &str = "opgen-status";
