//! The problems of an exchange that gives no answer to use.

use crate::Problem;
use crate::contract::Effect;
use crate::contract::problem::Kind;
use crate::outbound::root_cause;

/// For a success that the client can't use. `internal` would invite a repeat of a mutation.
pub(super) fn unreadable(effect: Effect, detail: String) -> Problem {
    Kind::unknown(effect == Effect::Mutation).because(detail)
}

/// The problem of an exchange that gave no whole response.
pub(super) fn broken(error: reqwest::Error, base_url: &str, effect: Effect) -> Problem {
    // The URL's query may hold an input that must not be logged.
    let error = error.without_url();
    let cause = root_cause(&error);
    if error.is_builder() {
        return Kind::TooLarge.because(format!("The input does not fit in a URL: {cause}"));
    }
    if error.is_connect() {
        return Problem::unavailable(format!("{base_url} was not reached: {cause}"));
    }
    lost(base_url, effect, &cause)
}

pub(super) fn lost(base_url: &str, effect: Effect, cause: &str) -> Problem {
    let kind = match effect {
        Effect::Read => Kind::Unavailable,
        Effect::Mutation => Kind::OutcomeUnknown,
    };
    kind.because(format!(
        "The call was sent to {base_url}, but no answer came: {cause}"
    ))
}

/// The embedded output of the compiler can't be read.
pub(crate) fn damaged(cause: impl std::fmt::Display) -> Problem {
    Problem::internal(format!(
        "The generated files are damaged ({cause}); run `opgen build`"
    ))
}
