//! Failures as RFC 9457 problems, and the one table of their statuses and exit codes.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::terms::Effect;
use crate::json::{LONGEST_NAME, LONGEST_TEXT, MOST_FAULTS, child_pointer, clip};

const RETRY_AFTER: &str = "retryAfter";

/// Declares the built-in problems: variant, code, HTTP status, CLI exit status, source and title.
macro_rules! kinds {
    ($($kind:ident $code:literal $status:literal $exit:literal $source:ident $title:literal)+) => {
        /// A problem that the runtime itself defines.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind { $($kind),+ }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind),+];

            pub fn row(self) -> Row {
                match self {
                    $(Self::$kind => Row {
                        code: $code, status: $status, exit: $exit, source: Source::$source, title: $title
                    }),+
                }
            }
        }
    };
}

pub struct Row {
    pub code: &'static str,
    pub status: u16,
    /// The status that the CLI exits with.
    pub exit: u8,
    pub source: Source,
    pub title: &'static str,
}

/// Who gives a problem.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// A record may list it in `errors`, and its handler return it, with no definition.
    Record,
    /// No record can take its code, so a caller can trust it.
    Server,
    /// A client, for a foreign server's answer. It has that answer's status, and exits by it.
    Client,
}

kinds! {
    InvalidInput "invalid_input" 400 2 Record "The input is not valid"
    IdempotencyKeyRequired "idempotency_key_required" 400 2 Server "This call needs an idempotency key"
    TooLarge "too_large" 413 2 Server "The request is too large"
    UnsupportedMediaType "unsupported_media_type" 415 2 Server "The body's media type is not accepted"
    MethodNotAllowed "method_not_allowed" 405 2 Server "The path does not take this method"
    Unauthenticated "unauthenticated" 401 3 Server "A valid token is needed"
    Forbidden "forbidden" 403 3 Record "The caller may not do this"
    NotFound "not_found" 404 4 Record "Not found"
    ApprovalDenied "approval_denied" 403 3 Server "The approval was denied"
    ApprovalExpired "approval_expired" 403 3 Server "The approval has expired"
    Conflict "conflict" 409 5 Record "This conflicts with the current state"
    PreconditionFailed "precondition_failed" 412 6 Record "The version that the call names is not the current one"
    AlreadyDelivered "already_delivered" 409 5 Server "The secret was already delivered"
    IdempotencyKeyReused "idempotency_key_reused" 422 5 Server "The key was used for another call"
    OverBudget "over_budget" 402 6 Server "The budget does not cover this call"
    ApprovalRequired "approval_required" 409 7 Server "A person must approve this call"
    OutcomeUnknown "outcome_unknown" 500 8 Server "The call may or may not have taken effect"
    InProgress "in_progress" 409 9 Server "A call with this key is still running"
    RateLimited "rate_limited" 429 9 Record "Too many calls"
    Unavailable "unavailable" 503 9 Record "The service is unavailable"
    Internal "internal" 500 1 Server "Internal error"
    NotImplemented "not_implemented" 501 1 Server "Not implemented"
    UnexpectedStatus "unexpected_status" 0 6 Client "The server refused the call"
}

/// Why a call failed. Every interface shows the same one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem(pub(crate) Box<Members>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Members {
    #[serde(rename = "type")]
    pub(crate) uri: String,
    pub(crate) code: String,
    pub(crate) status: u16,
    pub(crate) title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) detail: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) errors: Vec<Fault>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) data: Option<Value>,
    /// The declared error that a foreign server's answer is, by its status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) declared: Option<String>,
    /// The scopes with which the same call would get further. A challenge carries them.
    #[serde(skip)]
    pub(crate) scopes: Vec<String>,
}

/// One thing that is wrong with an input.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fault {
    /// A JSON pointer into the input.
    pub pointer: String,
    pub detail: String,
}

impl Problem {
    /// The input is wrong at `pointer`, in a way that its schema can't say.
    pub fn invalid_input(pointer: impl Into<String>, detail: impl Into<String>) -> Self {
        let (pointer, detail) = (pointer.into(), detail.into());
        Self::faults(vec![Fault { pointer, detail }])
    }

    pub fn forbidden(detail: impl Into<String>) -> Self {
        Kind::Forbidden.because(detail)
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Kind::NotFound.because(detail)
    }

    pub fn conflict(detail: impl Into<String>) -> Self {
        Kind::Conflict.because(detail)
    }

    pub fn precondition_failed(detail: impl Into<String>) -> Self {
        Kind::PreconditionFailed.because(detail)
    }

    /// Promises that nothing happened, so the caller may repeat the call with the same key.
    pub fn rate_limited(detail: impl Into<String>) -> Self {
        Kind::RateLimited.because(detail)
    }

    /// Promises that nothing happened, so the caller may repeat the call with the same key.
    pub fn unavailable(detail: impl Into<String>) -> Self {
        Kind::Unavailable.because(detail)
    }

    /// For a handler that is not written yet. Promises that nothing happened.
    pub fn not_implemented() -> Self {
        Kind::NotImplemented.into()
    }

    /// A failure that the caller can do nothing about. `cause` is logged and never sent.
    ///
    /// From a mutation it is answered as `outcome_unknown`, since the effect may have happened.
    pub fn internal(cause: impl fmt::Display) -> Self {
        Kind::Internal.because(cause.to_string())
    }

    pub fn code(&self) -> &str {
        &self.0.code
    }

    /// The HTTP status.
    pub fn status(&self) -> u16 {
        self.0.status
    }

    pub fn title(&self) -> &str {
        &self.0.title
    }

    pub fn detail(&self) -> Option<&str> {
        self.0.detail.as_deref()
    }

    /// The faults of an invalid input.
    pub fn errors(&self) -> &[Fault] {
        &self.0.errors
    }

    /// A declared error's data, or the body of an error from a server that opgen did not make.
    pub fn data(&self) -> Option<&Value> {
        self.0.data.as_ref()
    }

    /// The status that the CLI exits with.
    pub(crate) fn exit_code(&self) -> u8 {
        let own = self.kind().filter(|it| it.row().source != Source::Client);
        match (own, self.status()) {
            (Some(kind), _) => kind.row().exit,
            (None, 400) => 2,
            (None, 401 | 403) => 3,
            (None, 404) => 4,
            (None, 409) => 5,
            (None, _) => 6,
        }
    }

    pub(crate) fn new(code: &str, status: u16, title: &str) -> Self {
        Self(Box::new(Members {
            uri: format!("urn:opgen:problem:{code}"),
            code: code.to_owned(),
            status,
            title: title.to_owned(),
            detail: None,
            errors: Vec::new(),
            data: None,
            declared: None,
            scopes: Vec::new(),
        }))
    }

    /// The problem that a body is, if a server of opgen's wrote it.
    pub(crate) fn own(body: &Value) -> Option<Self> {
        let code = body.get("code")?.as_str()?;
        (body["type"] == Self::new(code, 0, "").0.uri).then(|| Self::deserialize(body).ok())?
    }

    /// Whether it is the declared error of this name. An unknown outcome passes for nothing else.
    #[doc(hidden)]
    pub fn is(&self, name: &str) -> bool {
        self.code() == name
            || (self.0.declared.as_deref() == Some(name)
                && self.kind() != Some(Kind::OutcomeUnknown))
    }

    /// The first of `faults`, cut short, so that the answer is small whatever the input holds.
    pub(crate) fn faults(faults: Vec<Fault>) -> Self {
        const MOST_BYTES: usize = 32 << 10;
        let mut problem = Self::from(Kind::InvalidInput);
        let mut bytes = 0;
        for Fault { pointer, detail } in faults.into_iter().take(MOST_FAULTS) {
            let names = Vec::from_iter(pointer.split('/').map(|it| clip(it, LONGEST_NAME)));
            let pointer = clip(&names.join("/"), LONGEST_TEXT).into_owned();
            let detail = clip(&detail, LONGEST_TEXT).into_owned();
            bytes += pointer.len() + detail.len();
            if bytes > MOST_BYTES {
                break;
            }
            problem.0.errors.push(Fault { pointer, detail });
        }
        problem
    }

    /// Worded for every interface, since all of them give the same problem.
    pub(crate) fn key_required() -> Self {
        Kind::IdempotencyKeyRequired.because(
            "Give a new key for a new call and the same key for a repeat: the header \
             `Idempotency-Key`, the tool argument `idempotencyKey` or the flag `--idempotency-key`.",
        )
    }

    /// Whether the same call may well pass later.
    pub(crate) fn is_passing(&self) -> bool {
        matches!(self.kind(), Some(Kind::Unavailable | Kind::RateLimited))
    }

    /// Advises a repeat after a second.
    pub(crate) fn for_a_moment(self) -> Self {
        self.for_a_while(Duration::from_secs(1))
    }

    /// Advises a repeat after this time, in whole seconds.
    pub(crate) fn for_a_while(self, wait: Duration) -> Self {
        let seconds = wait
            .as_secs()
            .saturating_add((wait.subsec_nanos() > 0).into());
        self.with_data(serde_json::json!({RETRY_AFTER: seconds}))
    }

    /// The seconds after which a repeat is advised.
    pub(crate) fn retry_after(&self) -> Option<u64> {
        self.data()
            .filter(|_| self.is_passing())?
            .get(RETRY_AFTER)?
            .as_u64()
    }

    /// The approval that its call waits for.
    pub(crate) fn awaited_approval(&self) -> Option<&str> {
        let waits = matches!(self.kind(), Some(Kind::ApprovalRequired | Kind::InProgress));
        self.data().filter(|_| waits)?.get("approvalId")?.as_str()
    }

    /// Whether another token is the remedy.
    pub(crate) fn is_challenge(&self) -> bool {
        self.kind() == Some(Kind::Unauthenticated) || !self.0.scopes.is_empty()
    }

    pub(crate) fn with_data(mut self, data: Value) -> Self {
        self.0.data = Some(data);
        self
    }

    pub(crate) fn kind(&self) -> Option<Kind> {
        Kind::from_code(self.code())
    }
}

impl Kind {
    pub fn from_code(code: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| it.row().code == code)
    }

    /// Those that a record may list with no definition.
    pub fn of_records() -> impl Iterator<Item = Row> {
        Self::ALL
            .iter()
            .map(|it| it.row())
            .filter(|it| it.source == Source::Record)
    }

    /// What the status of a foreign server's error means.
    pub fn of_status(status: u16, effect: Effect) -> Self {
        match status {
            400 | 422 => Self::InvalidInput,
            401 => Self::Unauthenticated,
            403 => Self::Forbidden,
            404 | 410 => Self::NotFound,
            405 => Self::MethodNotAllowed,
            409 | 412 => Self::Conflict,
            413 | 414 | 431 => Self::TooLarge,
            415 => Self::UnsupportedMediaType,
            429 => Self::RateLimited,
            501 => Self::NotImplemented,
            // A proxy gives 408 and 503 also after it has passed the request on.
            408 | 500.. if effect == Effect::Mutation => Self::OutcomeUnknown,
            408 | 502..=504 => Self::Unavailable,
            500.. => Self::Internal,
            _ => Self::UnexpectedStatus,
        }
    }

    /// For a call that ended in a way that says nothing of its effect.
    pub(crate) fn unknown(mutation: bool) -> Self {
        if mutation {
            Self::OutcomeUnknown
        } else {
            Self::Internal
        }
    }

    pub(crate) fn because(self, detail: impl Into<String>) -> Problem {
        let mut problem = Problem::from(self);
        problem.0.detail = Some(detail.into());
        problem
    }
}

impl From<Kind> for Problem {
    fn from(kind: Kind) -> Self {
        let Row {
            code,
            status,
            title,
            ..
        } = kind.row();
        Self::new(code, status, title)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {}",
            self.code(),
            self.detail().unwrap_or(self.title())
        )?;
        self.errors()
            .iter()
            .try_for_each(|fault| match fault.pointer.as_str() {
                "" => write!(f, "; {}", fault.detail),
                pointer => write!(f, "; {pointer}: {}", fault.detail),
            })
    }
}

impl std::error::Error for Problem {}

/// A fault in one of the input's fields.
pub(crate) fn fault(field: &str, detail: impl Into<String>) -> Fault {
    Fault {
        pointer: child_pointer("", field),
        detail: detail.into(),
    }
}
