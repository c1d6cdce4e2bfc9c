//! Whether a request's sender may know of the internal operations.

use crate::{Caller, Problem};

/// What the authenticator has made of a request.
pub(super) type Identified = Result<Option<Caller>, Problem>;

pub(super) fn is_insider(sender: &Identified) -> bool {
    matches!(sender, Ok(Some(caller)) if caller.is_insider())
}

/// Why the authenticator could not tell. A sender that it has refused is an outsider.
pub(super) fn outage(sender: &Identified) -> Option<&Problem> {
    sender.as_ref().err().filter(|it| it.is_passing())
}
